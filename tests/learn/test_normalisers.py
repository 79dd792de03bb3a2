"""TMM, median of ratios and quantile normalisation, against frozen/normalisation.R."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

from mirsieve.learn.normalisers import MEDIAN_OF_RATIOS, QUANTILE, TMM, _middle

R = json.loads((Path(__file__).parent / "frozen" / "normalisation.json").read_text())
COUNTS, SPARSE = np.array(R["counts"], dtype=float), np.array(R["sparse"], dtype=float)
every_method = pytest.mark.parametrize(
    "method", [TMM, MEDIAN_OF_RATIOS, QUANTILE], ids=["tmm", "ratios", "quantile"]
)
pytestmark = pytest.mark.filterwarnings("error")


def normalised(method, training, values):
    columns, reference = method.learn(training)
    return method.apply(values[:, columns], reference, values)


@pytest.mark.parametrize(("method", "name"), [(TMM, "tmm"), (MEDIAN_OF_RATIOS, "ratios")])
@pytest.mark.parametrize(
    ("case", "values"), [("training", COUNTS[:6]), ("all", COUNTS), ("sparse", SPARSE)]
)
def test_scaling_equals_r_up_to_one_constant(method, name, case, values):
    ours = normalised(method, values[:6], values)
    theirs = values / np.array(R[f"{name}_{case}"])[:, None]
    assert_allclose(ours, theirs * ours.sum() / theirs.sum(), rtol=1e-10)


def test_the_constants_are_as_documented():
    training = COUNTS[:6]
    factors = 1e6 / normalised(TMM, training, training).sum(axis=1)
    theirs = R["tmm_training"] / training.sum(axis=1)
    assert np.isclose(factors, 1).sum() == 1
    assert_allclose(factors / np.exp(np.log(factors).mean()), theirs)
    constant = 1e6 / MEDIAN_OF_RATIOS.learn(training)[1].sum()
    theirs = training / np.array(R["ratios_training"])[:, None]
    assert_allclose(normalised(MEDIAN_OF_RATIOS, training, training), theirs * constant)


def test_quantile_equals_r():
    logs = np.log2(COUNTS[:, :40] + 1)
    theirs = R["quantile_training"] + R["quantile_new"]
    assert_allclose(normalised(QUANTILE, logs[:6], logs), theirs, atol=1e-12)


@pytest.mark.parametrize("trim", [0.05, 0.3])
def test_trimming_follows_mean_ranks(trim):
    rng = np.random.default_rng(0)
    values = np.where(rng.random((200, 30)) < 0.3, np.nan, rng.integers(0, 6, (200, 30)))
    ranks = rankdata(values, axis=1, nan_policy="omit")
    n = np.isfinite(values).sum(axis=1, keepdims=True)
    cut = np.floor(n * trim)
    assert_array_equal(_middle(values, trim), (ranks >= cut + 1) & (ranks <= n - cut))


@every_method
def test_a_value_does_not_depend_on_what_else_is_asked_for(method):
    columns, reference = method.learn(COUNTS[:6])
    together = method.apply(COUNTS[:, columns], reference, COUNTS)
    for row, expected in zip(COUNTS[:, None], together, strict=True):
        assert_array_equal(method.apply(row[:, columns], reference, row[:, 5:9])[0], expected[5:9])


@every_method
def test_order_of_rows_and_columns_is_immaterial(method):
    backwards = normalised(method, COUNTS[::-1, ::-1], COUNTS[:, ::-1])
    assert_allclose(backwards[:, ::-1], normalised(method, COUNTS, COUNTS))


@every_method
@pytest.mark.parametrize(
    "values",
    [SPARSE, np.vstack([COUNTS, np.zeros(90)]), np.eye(4), np.zeros((3, 4)), np.ones((1, 1))],
    ids=["sparse", "empty sample", "nothing shared", "all zero", "one value"],
)
def test_awkward_tables_give_finite_values(method, values):
    assert np.isfinite(normalised(method, values, values)).all()


@pytest.mark.parametrize("method", [TMM, MEDIAN_OF_RATIOS])
def test_one_soaring_mirna_does_not_depress_the_rest(method):
    swamped = COUNTS[7:8].copy()
    swamped[0, swamped.argmax()] += 5 * swamped.sum()
    before, after = (normalised(method, COUNTS[:6], row) for row in (COUNTS[7:8], swamped))
    assert np.median(after) == pytest.approx(np.median(before), rel=0.1)
