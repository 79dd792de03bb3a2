import numpy as np
import pytest

from mirsieve.core.errors import InputError
from mirsieve.learn.normalise import METHODS, learn_normaliser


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
