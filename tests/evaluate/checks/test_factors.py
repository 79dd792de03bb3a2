import numpy as np
import pandas as pd
import pytest

from mirsieve.evaluate.checks.factors import Association, binned


def p_value(levels, y):
    return Association.to(np.eye(y.max() + 1)[y], np.arange(len(y))).p_value(levels)


@pytest.mark.parametrize(
    ("n", "n_levels", "shares"), [(60, 20, [0.8, 0.2]), (90, 4, [0.5, 0.3, 0.2])]
)
def test_association_p_is_uniform_under_shuffling_even_when_sparse(n, n_levels, shares):
    rng = np.random.default_rng(0)
    levels, y = rng.integers(n_levels, size=n), rng.choice(len(shares), n, p=shares)
    p = np.array([p_value(levels, rng.permutation(y)) for _ in range(2000)])
    assert (p < 0.5).mean() == pytest.approx(0.5, abs=0.05)
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.015)
    assert (p < 0.01).mean() < 0.02


def test_a_level_for_each_patient_or_one_for_all_says_nothing():
    y = np.arange(12) % 2
    assert p_value(np.arange(12), y) == p_value(y * 0, y) == 1


def test_bins_are_equally_full_and_keep_gaps_apart():
    levels = binned(np.append(np.arange(100.0), np.nan))
    assert pd.Series(levels).value_counts(sort=False).tolist() == [20] * 5 + [1]


def test_the_p_value_of_a_skewed_number_is_that_of_shuffling():
    rng = np.random.default_rng(0)
    test = Association.to(rng.exponential(size=(80, 1)), np.arange(80))
    levels = rng.integers(10, size=80)
    p = np.array([test.p_value(rng.permutation(levels)) for _ in range(2000)])
    assert (p < 0.5).mean() == pytest.approx(0.5, abs=0.05)
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.015)


def test_the_trend_test_of_classes_is_kruskal_and_walliss():
    from scipy.stats import kruskal

    y = np.arange(45) % 3
    values = (np.random.default_rng(0).normal(size=45) + 0.4 * y).round(1)
    found = Association.to(np.eye(3)[y], np.arange(45)).trend_p_value(values)
    assert np.isclose(found, kruskal(*(values[y == code] for code in range(3))).pvalue)
