"""What QDA, the support vector machines and the logistic models all promise."""

import numpy as np
import pytest
from pydantic import TypeAdapter

from mirsieve.core.errors import InputError
from mirsieve.learn.models.base import Training
from mirsieve.learn.models.discriminant import QDA
from mirsieve.learn.models.logistic import ELASTIC_NET, LASSO, LOGISTIC
from mirsieve.learn.models.scorers import Scorer
from mirsieve.learn.models.svm import LINEAR_SVM, RBF_SVM

MODELS = [QDA, LINEAR_SVM, RBF_SVM, LOGISTIC, LASSO, ELASTIC_NET]
every_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: model.title)


def simulated(n, p, n_classes):
    rng = np.random.default_rng(n + p)
    y = np.arange(n + 15) % n_classes
    x = rng.normal(size=(n + 15, p)) + rng.normal(size=(n_classes, p))[y] / 2
    return Training(x[:n], y[:n], rng.uniform(0.5, 1.5, n), n_classes), x[n:]


def check_path_against_fit(model, training, test, sizes):
    path = model.path(training, test, np.array(sizes), model.grid)
    assert path.shape == (len(sizes), len(model.grid), len(test), training.n_classes)
    assert np.isfinite(path).all()
    for at, size in enumerate(sizes):
        for index, setting in enumerate(model.grid):
            columns, scorer = model.fit(training, size, setting)
            assert len(columns) <= size
            assert scorer.shape == (len(columns), training.n_classes)
            tolerance = 3e-3 if model in (LINEAR_SVM, RBF_SVM) else 1e-6
            scores = scorer.scores(test[:, columns])
            np.testing.assert_allclose(scores, path[at, index], atol=tolerance)


@every_model
@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_path_is_the_fit_at_every_size_and_setting(model, n_classes):
    check_path_against_fit(model, *simulated(60, 12, n_classes), sizes=[7, 1, 2, 12])


@every_model
@pytest.mark.parametrize("n_classes", [2, 3])
def test_constant_identical_and_too_many_mirnas_break_nothing(model, n_classes):
    training, test = simulated(12, 30, n_classes)
    for x in (training.x, test):
        x[:, 0], x[:, 2], x[:, 4] = 0.1, x[:, 1], 0
    check_path_against_fit(model, training, test, sizes=[1, 3, 12, 13, 30])


@every_model
def test_a_weight_counts_as_that_many_copies(model):
    training, test = simulated(40, 5, 3)
    copies = np.arange(40) % 4 // 2 + 1
    weighted = Training(training.x, training.y, copies.astype(float), 3)
    rows = np.repeat(np.arange(40), copies)
    repeated = Training(training.x[rows], training.y[rows], np.ones(len(rows)), 3)
    settings = [{**model.grid[-1], "gamma": 0.2} if model is RBF_SVM else model.grid[-1]]
    scores = [model.path(rows, test, np.array([4]), settings) for rows in (weighted, repeated)]
    np.testing.assert_allclose(*scores, atol=3e-3, equal_nan=False)


@every_model
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_saved_scorer_gives_a_row_the_same_bits_alone_or_in_any_batch(model, n_classes):
    training, test = simulated(60, 20, n_classes)
    columns, scorer = model.fit(training, 20, model.grid[-1])
    loaded = TypeAdapter(Scorer).validate_json(scorer.model_dump_json())
    x = test[:, columns]
    alone = np.vstack([scorer.scores(row[None]) for row in x])
    for batch in (np.ascontiguousarray(x), np.asfortranarray(x)):
        np.testing.assert_array_equal(loaded.scores(batch), alone)
    assert loaded.scores(x[:0]).shape == (0, n_classes)
    assert loaded.holds_samples == (model is RBF_SVM)


@every_model
@pytest.mark.parametrize("value", [-1, np.nan, np.inf])
def test_an_impossible_setting_is_refused_by_name(model, value):
    training, test = simulated(20, 3, 2)
    for name in model.defaults:
        with pytest.raises(InputError, match=f"{name} is {value:g}"):
            model.path(training, test, np.array([2]), [{name: value}])
