import numpy as np
import pytest
from scipy.stats import spearmanr

from mirsieve.guess.statistics import clear_correlation, rank_correlations


def test_rank_correlations_are_spearmans():
    rows = np.random.default_rng(0).poisson(3, (6, 40)).astype(float)
    expected = [spearmanr(row, rows[0]).statistic for row in rows[1:]]
    assert rank_correlations(rows[1:], rows[0]) == pytest.approx(expected)


def test_a_clear_correlation_is_that_of_the_complete_pairs():
    first, noise = np.random.default_rng(1).normal(size=(2, 60))
    second = noise - 2 * first
    first[:5] = second[-5:] = np.nan
    expected = spearmanr(first, second, nan_policy="omit").statistic
    assert clear_correlation(first, second) == pytest.approx(expected)


def test_few_constant_or_unrelated_values_show_nothing():
    first, second = np.random.default_rng(2).normal(size=(2, 60))
    assert clear_correlation(first[:8], first[:8]) is None
    assert clear_correlation(first, np.ones(60)) is None
    assert clear_correlation(first, second) is None
