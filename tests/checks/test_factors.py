import numpy as np
import pandas as pd
import pytest

from mirsieve.checks.factors import association_p, binned


def table(levels, y):
    counts = np.zeros((levels.max() + 1, y.max() + 1))
    np.add.at(counts, (levels, y), 1)
    return counts


@pytest.mark.parametrize(
    ("n", "n_levels", "shares"), [(60, 20, [0.8, 0.2]), (90, 4, [0.5, 0.3, 0.2])]
)
def test_association_p_is_uniform_under_shuffling_even_when_sparse(n, n_levels, shares):
    rng = np.random.default_rng(0)
    levels, y = rng.integers(n_levels, size=n), rng.choice(len(shares), n, p=shares)
    p = np.array([association_p(table(levels, rng.permutation(y))) for _ in range(2000)])
    assert (p < 0.5).mean() == pytest.approx(0.5, abs=0.05)
    assert (p < 0.05).mean() == pytest.approx(0.05, abs=0.015)
    assert (p < 0.01).mean() < 0.02


def test_a_level_for_each_patient_or_one_for_all_says_nothing():
    y = np.arange(12) % 2
    assert association_p(table(np.arange(12), y)) == association_p(table(y * 0, y)) == 1


def test_bins_are_equally_full_and_keep_gaps_apart():
    levels = binned(np.append(np.arange(100.0), np.nan))
    assert pd.Series(levels).value_counts(sort=False).tolist() == [20] * 5 + [1]
