import numpy as np
import pytest

from mirsieve.core.errors import InputError
from mirsieve.learn.forward import SHORTLIST
from mirsieve.learn.models.guided import GRID, guided_regression


def problem(n, p, n_targets, seed=0):
    rng = np.random.default_rng(seed)
    weights = rng.uniform(0.5, 1.5, n)
    x = rng.normal(size=(n, p)) + 0.5 * rng.normal(size=(n, 1))
    targets = x[:, :6] @ rng.normal(size=(6, n_targets)) + rng.normal(size=(n, n_targets))
    root = np.sqrt(weights / weights.sum())[:, None]
    basis = np.linalg.qr(root * np.hstack([np.ones((n, 1)), targets]))[0]
    return x, (basis[:, 1:] / root).T, weights


def slow_fit(x, targets, weights, quality, size, guidance, focus, penalty, error, shift):
    """Solve the guide exactly, and try every candidate by a full regression."""
    share = weights / weights.sum()
    scores = ((targets * share @ x) ** 2).sum(axis=0) / x.var(axis=0) * quality
    pool = np.argsort(-scores)[:SHORTLIST]
    x = (x - share @ x)[:, pool]
    covariance, products, variance = x.T * share @ x + shift, (targets * share @ x).T, share @ x**2
    explained, doubt = (products**2).sum(axis=1) / variance, quality[pool].mean() / quality[pool]
    penalties = 1.5 * (explained**focus).mean() / explained**focus * doubt
    guide = np.linalg.solve(covariance + np.diag(penalties), products)
    noise = (products - covariance @ guide) * (1 + 0.1 * len(pool) / weights.sum())
    goals = products - guidance * noise
    ridge = (penalty / weights.sum() * (1 - explained) + error * explained) * variance * doubt

    def regression(columns):
        block = covariance[np.ix_(columns, columns)] + np.diag(ridge[columns])
        fitted = np.linalg.solve(block, goals[columns])
        return (fitted * goals[columns]).sum(), fitted

    order = []
    for _ in range(size):
        others = set(range(len(pool))) - set(order)
        order.append(max(others, key=lambda j: regression([*order, j])[0]))
    return pool[order].tolist(), regression(order)[1].T


@pytest.mark.parametrize(("n", "p", "n_targets"), [(24, 230, 1), (50, 15, 1), (36, 20, 3)])
def test_equals_a_slow_search(n, p, n_targets):
    x, targets, weights = problem(n, p, n_targets)
    quality = np.random.default_rng(1).uniform(0.3, 1, p)
    found = guided_regression(x, targets, weights, np.array([2, 5]), quality=quality)
    for number, setting in enumerate(GRID):
        for at, size in enumerate((2, 5)):
            order, fitted = slow_fit(x, targets, weights, quality, size, **setting)
            assert found.columns[number, :size].tolist() == order
            np.testing.assert_allclose(found.weights[number, at, :, :size], fitted, atol=3e-3)
            centred = x[:, order] - np.average(x[:, order], axis=0, weights=weights)
            np.testing.assert_allclose(found.predict(x)[number, at], fitted @ centred.T, atol=2e-2)


def test_clinical_columns_get_their_least_squares_weights():
    x, targets, weights = problem(60, 40, 1)
    found = guided_regression(
        x[:, :2], targets, weights, np.array([2]), n_forced=2, n_clinical=2
    ).weights[:, 0, 0]
    root = np.sqrt(weights)
    design = np.column_stack([x[:, :2], np.ones(60)]) * root[:, None]
    expected = np.linalg.lstsq(design, targets[0] * root)[0][:2]
    np.testing.assert_allclose(found, [expected, expected], atol=1e-4)


def test_a_shift_of_all_levels_hardly_moves_the_score():
    rng = np.random.default_rng(0)
    target = np.repeat([-1.0, 1.0], 100)
    x = rng.normal(size=(200, 60)) + np.outer(target, np.repeat([0.7, -0.4, 0], [20, 8, 32]))
    settings = [{"shift": 0.0}, {}]
    found = guided_regression(x, target[None], np.ones(200), np.array([10]), settings).weights
    exposed, usual = np.abs(found[:, 0, 0].sum(axis=1)) / np.abs(found[:, 0, 0]).sum(axis=1)
    assert usual < 0.6 * exposed


@pytest.mark.parametrize("setting", [{"guidance": 2}, {"penalty": -1}, {"shift": np.nan}])
def test_refuses_settings_out_of_range(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        guided_regression(*problem(20, 8, 1), np.array([2]), [setting])
