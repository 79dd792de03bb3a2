import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mirsieve.learn import prune
from mirsieve.learn.prune import prune_correlated

pytestmark = pytest.mark.filterwarnings("error")


def correlated(seed, n=30, p=40, gaps=0.0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3)) @ rng.normal(size=(3, p)) + rng.normal(size=(n, p)) * rng.random(p)
    return np.where(rng.random(x.shape) < gaps, np.nan, x)


def slow_prune(x, cutoff, absolute):
    frame = pd.DataFrame(x)
    while True:
        r = np.nan_to_num(frame.corr(min_periods=3).to_numpy())
        r = np.abs(r) if absolute else r
        np.fill_diagonal(r, 0)
        if r.max() <= cutoff:
            return frame.columns.to_numpy()
        pair = np.unravel_index(r.argmax(), r.shape)
        worse = max(pair, key=lambda j: (round(r[j].mean(), 12), -frame.iloc[:, j].mean()))
        frame = frame.drop(columns=frame.columns[worse])


@pytest.mark.parametrize("absolute", [True, False])
@pytest.mark.parametrize("gaps", [0.0, 0.2, 0.7])
@pytest.mark.parametrize("cutoff", [0.1, 0.5, 0.9])
def test_equals_recomputing_everything(absolute, gaps, cutoff, monkeypatch):
    monkeypatch.setattr(prune, "_ROWS", 7)
    monkeypatch.setattr(prune, "_COLUMNS", 16)
    for seed in range(4):
        x = correlated(seed, gaps=gaps)
        kept = prune_correlated(x, cutoff, absolute).kept
        assert_array_equal(np.flatnonzero(kept), slow_prune(x, cutoff, absolute))


@pytest.mark.parametrize("absolute", [True, False])
def test_the_stand_in_is_the_closest_kept_mirna(absolute):
    x = correlated(0, p=300)
    pruning = prune_correlated(x, 0.75, absolute)
    r, columns = np.corrcoef(x.T), np.arange(300)
    closeness = np.where(pruning.kept, np.abs(r) if absolute else r, -np.inf)
    assert_array_equal(pruning.stand_in, closeness.argmax(axis=1))
    assert_allclose(pruning.correlation, r[columns, pruning.stand_in], atol=1e-9)


def test_column_order_is_immaterial_even_with_ties():
    rng = np.random.default_rng(0)
    x = np.hstack([correlated(1), np.eye(30)[:, rng.integers(0, 5, 20)] * rng.random(20)])
    kept = prune_correlated(x).kept
    for _ in range(5):
        order = rng.permutation(60)
        assert_array_equal(prune_correlated(x[:, order]).kept, kept[order])


def test_one_of_several_copies_stays():
    x = np.tile(correlated(0, p=1), 3)
    assert prune_correlated(x).stand_in.tolist() == [0, 0, 0]
    assert prune_correlated(x, precedence=np.array([2, 0, 1])).stand_in.tolist() == [1, 1, 1]


def test_constant_and_empty_mirnas_change_nothing():
    x = correlated(0)
    idle = np.tile([0.1, 0.1, np.nan], (30, 1))
    kept = prune_correlated(np.hstack([x, idle])).kept
    assert_array_equal(kept, [*prune_correlated(x).kept, True, True, True])
    assert prune_correlated(idle).kept.all()


def test_memory_is_well_under_one_correlation_matrix_however_many_pairs_are_close():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20, 1)) + 0.1 * rng.normal(size=(20, 2000))
    tracemalloc.start()
    kept = prune_correlated(x).kept
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert kept.sum() == 1
    assert peak < 0.5 * 8 * 2000**2
