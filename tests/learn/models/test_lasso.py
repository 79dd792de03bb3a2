from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

from mirsieve.core.errors import InputError
from mirsieve.learn.models.base import Training
from mirsieve.learn.models.lasso import Lasso
from mirsieve.learn.models.logistic import ELASTIC_NET, LASSO

FIXTURES = Path(__file__).parent / "fixtures"


def simulated(n_classes, n_forced=0):
    rng = np.random.default_rng(0)
    y = np.arange(70) % n_classes
    x = rng.normal(size=(70, 200)) + rng.normal(size=(70, 1))
    x[:, 10:20] += rng.normal(size=(n_classes, 10))[y] * 0.6
    return Training(x, y, rng.uniform(0.5, 1.5, 70), n_classes, n_forced)


@pytest.mark.parametrize("n_forced", [0, 1])
@pytest.mark.parametrize("l1_ratio", [1, 0.5])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_coefficients_match_glmnet(n_classes, l1_ratio, n_forced):
    data = np.loadtxt(FIXTURES / "glmnet_data.csv", delimiter=",", skiprows=1)
    paths = np.loadtxt(FIXTURES / "glmnet_paths.csv", delimiter=",", skiprows=1)
    paths = paths[(paths[:, :3] == [n_classes, l1_ratio, n_forced]).all(axis=1)]
    y = np.minimum(data[:, 0], n_classes - 1).astype(int)
    training = Training(data[:, 2:], y, data[:, 1], n_classes, n_forced)
    penalties = np.unique(paths[:, 3])[::-1]
    assert len(penalties) == 3
    for penalty, fit in zip(
        penalties, Lasso(training, l1_ratio).at_penalties(penalties), strict=True
    ):
        expected = paths[paths[:, 3] == penalty, 4:].T
        expected = expected * [-0.5, 0.5] if n_classes == 2 else expected
        found = np.zeros_like(expected)
        found[0], found[fit.columns + 1] = fit.intercepts, fit.weights
        assert fit.columns.tolist() == np.flatnonzero(expected[1:].any(axis=1)).tolist()
        for coefficients in (found, expected):  # unpenalised terms are fixed only up to a shift
            coefficients[: n_forced + 1] -= coefficients[: n_forced + 1].mean(axis=1, keepdims=True)
        np.testing.assert_allclose(found, expected, atol=3e-3)


@pytest.mark.parametrize("l1_ratio", [1, 0.5])
def test_screening_misses_no_mirna(l1_ratio):
    training, penalties = simulated(3), np.geomspace(0.4, 0.01, 40)
    shares = training.weights / training.weights.sum()
    for penalty, fit in zip(
        penalties, Lasso(training, l1_ratio).at_penalties(penalties), strict=True
    ):
        chances = softmax(training.x[:, fit.columns] @ fit.weights + fit.intercepts, axis=1)
        slopes = (training.x.T * shares) @ (np.eye(3)[training.y] - chances)
        slopes[fit.columns] -= penalty * (1 - l1_ratio) * fit.weights
        assert np.abs(slopes).max() < penalty * l1_ratio + 1e-4


@pytest.mark.parametrize("model", [LASSO, ELASTIC_NET])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_size_is_filled_and_a_copy_takes_no_place(model, n_classes):
    training = simulated(n_classes)
    training.x[:, 100:] = training.x[:, :100]
    for size in range(1, 16):
        columns, scorer = model.fit(training, size, {})
        assert len(columns) == size
        assert columns.max() < 100
        assert scorer.weights.any(axis=1).all()


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("separation", [0, 20])
def test_forced_mirnas_are_kept_and_counted(n_classes, separation):
    training = simulated(n_classes, n_forced=2)
    training.x[:, 0] += separation * training.y
    scores = LASSO.path(training, training.x, np.array([1, 2, 5]), LASSO.grid)
    assert np.isnan(scores[0]).all()
    assert np.isfinite(scores[1:]).all()
    assert LASSO.fit(training, 2, {})[0].tolist() == [0, 1]
    assert LASSO.fit(training, 5, {})[0][:2].tolist() == [0, 1]
    with pytest.raises(InputError, match="cannot hold the 2"):
        LASSO.fit(training, 1, {})


def test_nothing_to_learn_gives_the_class_shares():
    y = np.repeat([0, 1], [3, 9])
    columns, scorer = LASSO.fit(Training(np.full((12, 4), 0.7), y, np.ones(12), 2), 2, {})
    chances = softmax(scorer.scores(np.full((1, len(columns)), 5.0)))
    np.testing.assert_allclose(chances, [[0.25, 0.75]], atol=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_single_precision_and_the_rough_path_stay_near_the_fine_one(n_classes):
    training, sizes = simulated(n_classes), np.array([10, 30])
    single = replace(training, x=training.x.astype(np.float32, order="F"))
    fine = LASSO.path(training, training.x, sizes, LASSO.grid)
    np.testing.assert_allclose(LASSO.path(single, training.x, sizes, LASSO.grid), fine, atol=1e-3)
    rough = LASSO.rough_path(single, training.x, sizes, LASSO.grid)
    for exact, near in zip(fine, rough, strict=True):
        assert np.corrcoef(exact.ravel(), near.ravel())[0, 1] > 0.95
