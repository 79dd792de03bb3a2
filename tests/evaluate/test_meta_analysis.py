import json
from pathlib import Path

import numpy as np
import pytest

from mirsieve.evaluate.meta_analysis import pool

CASES = json.loads((Path(__file__).parent / "frozen" / "metafor.json").read_text())["cases"]
FIELDS = [name for name in CASES[0] if name not in ("estimates", "variances")]


@pytest.mark.parametrize("name", FIELDS)
def test_columns_with_gaps_equal_metafor(name):
    estimates, variances = np.full((2, 9, len(CASES)), np.nan)
    for column, case in enumerate(CASES):
        rows = np.random.default_rng(column).permutation(9)[: len(case["estimates"])]
        estimates[rows, column], variances[rows, column] = case["estimates"], case["variances"]
    expected = np.array([case[name] for case in CASES], dtype=float)
    np.testing.assert_allclose(getattr(pool(estimates, variances), name), expected, 1e-6, 1e-8)


def test_one_study_is_its_own_summary_and_none_gives_nothing():
    pooled = pool([[1.0, np.nan], [np.nan, 2.0]], [[0.25, 1.0], [1.0, 0.0]])
    assert pooled.n_studies.tolist() == [1, 0]
    assert (pooled.estimate[0], pooled.low[0]) == pytest.approx((1.0, 1 - 1.959964 / 2))
    assert np.isnan([pooled.i2[0], pooled.prediction_low[0]]).all()
    assert np.isnan([getattr(pooled, name)[1] for name in FIELDS]).all()


def test_studies_that_agree_exactly_keep_an_interval():
    pooled = pool([1.0, 1.0, 1.0], [0.03, 0.03, 0.03])
    assert (pooled.error, pooled.tau2) == pytest.approx((0.1, 0.0))
