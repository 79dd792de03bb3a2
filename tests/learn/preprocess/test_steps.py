import numpy as np
import pytest

from mirsieve.core.errors import InputError
from mirsieve.learn.balance import balanced, without_batch_effects
from mirsieve.learn.detection import detected
from mirsieve.learn.normalise import METHODS, learn_normaliser
from mirsieve.learn.references import stable_references
from mirsieve.learn.standardise import learn_standardiser


@pytest.fixture
def counts(study):
    return study.counts.to_numpy(dtype=float, copy=True)


def normalised(values, scale, *method):
    return learn_normaliser(values, scale, "low", *method).apply(values)


def test_counts_rpm_and_frequencies_give_the_same_logs(counts):
    shares = counts / counts.sum(axis=1, keepdims=True)
    expected = np.log2(shares * 1e6 + 1)
    for values, scale in ((counts, "counts"), (shares * 1e6, "linear"), (shares, "linear")):
        np.testing.assert_allclose(normalised(values, scale), expected, atol=1e-9)


def test_the_pseudocount_of_shallow_libraries_is_one_read(counts):
    rng = np.random.default_rng(0)
    shallow = rng.multinomial(2000, counts / counts.sum(axis=1, keepdims=True)).astype(float)
    # One read is 500 per million, and the nearest power of two 512.
    np.testing.assert_allclose(normalised(shallow / 2000, "linear"), np.log2(shallow * 500 + 512))


def test_logs_are_left_alone_and_cts_are_turned_over():
    cts = np.random.default_rng(0).uniform(18, 33, (6, 40))
    np.testing.assert_array_equal(normalised(cts, "log"), cts)
    np.testing.assert_allclose(normalised(cts, "ct"), cts.mean(axis=1, keepdims=True) - cts)
    expected = cts[:, [2, 5]].mean(axis=1, keepdims=True) - cts
    np.testing.assert_allclose(normalised(cts, "ct", "reference", [2, 5]), expected)
    with pytest.raises(InputError, match="needs counts or linear"):
        normalised(cts, "ct", "tmm")


def test_an_undetected_assay_does_not_shift_the_global_mean():
    cts = np.linspace(18, 33, 40) + np.arange(6.0)[:, None] / 4
    cts[0, -1] = np.nan
    logs = normalised(cts, "ct")
    np.testing.assert_allclose(logs[0, :-1], logs[1, :-1], atol=0.01)


@pytest.mark.parametrize("method", METHODS)
def test_every_method_treats_a_row_alone(counts, method):
    counts[3, 4] = np.nan
    normaliser = learn_normaliser(counts[10:], "counts", "impute", method, [0, 1])
    alone = np.vstack([normaliser.apply(counts[[row]]) for row in range(10)])
    np.testing.assert_array_equal(alone, normaliser.apply(counts)[:10])


def test_gaps_are_low_or_average_as_declared():
    logs = np.array([[5.0], [7.0], [9.0], [np.nan]])
    assert learn_standardiser(logs, "low", 0)[0].fill == [4]
    assert learn_standardiser(logs, "impute", 0)[0].fill == [7]


def test_standardising_equals_a_slow_version_and_skips_copies_and_constants():
    logs = np.random.default_rng(0).standard_t(2, (50, 6)) * [1, 2, 3, 4, 5, 0]
    logs[:, 4] = logs[:, 1]
    standardiser, usable = learn_standardiser(logs, "low", 0.1)
    assert usable.tolist() == [0, 1, 2, 3]
    tamed = np.clip(logs, *np.sort(logs, axis=0)[[5, -6]])[:, :4]
    spread = np.sqrt(0.6 * tamed.var(axis=0) + 0.4 * np.median(tamed.var(axis=0)))
    np.testing.assert_allclose(
        standardiser.apply(logs)[:, :4], (tamed - tamed.mean(axis=0)) / spread
    )


@pytest.mark.parametrize(
    ("scale", "nothing"), [("counts", 0), ("log", 0), ("ct", 40), ("ct", np.nan)]
)
def test_what_a_table_did_not_detect_is_dropped(scale, nothing):
    values = np.random.default_rng(0).uniform(20, 30, (20, 3))
    values[2:, 1] = nothing
    assert detected(values, scale, "low").tolist() == [True, False, True]


@pytest.mark.parametrize("how", ["weights", "oversample"])
def test_balancing_evens_the_classes_and_keeps_every_row(how):
    y = np.repeat([0, 1, 2], [30, 10, 5])
    weights = balanced(y, np.ones(45), how, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(y, weights), 15)
    assert weights.min() > 0
    assert (len(set(weights[y == 2])) > 1) == (how == "oversample")


def test_batch_effects_go_and_class_effects_stay():
    batches, y = np.repeat([0, 1], 20), np.repeat([0, 1, 0, 1], [16, 4, 4, 16])
    x = np.column_stack([3.0 * batches, 2.0 * y + 3.0 * batches])
    adjusted = without_batch_effects(x, np.eye(2)[y], batches, np.ones(40))
    np.testing.assert_allclose(adjusted - adjusted[0], np.column_stack([0 * y, 2 * y]), atol=1e-9)


def test_references_are_the_steady_abundant_mirnas_whatever_was_loaded():
    rng = np.random.default_rng(0)
    logs = rng.normal(0, 1, (40, 60)) + np.linspace(5, 15, 60)
    logs[:, [2, 45, 50]] = rng.normal([5, 12, 13], 0.05, (40, 3))
    logs += rng.normal(0, 3, (40, 1))
    assert stable_references(logs, "log", "low", np.arange(60)).tolist() == [45, 50]
