import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from mirsieve.learn.models.base import Training
from mirsieve.learn.models.discriminant import LDA


def problem(n, p, n_classes, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    x = (rng.normal(size=(n + 9, p)) + rng.normal(size=(n + 9, 1))) * rng.uniform(0.1, 30, p) + 50
    x[:n] += rng.normal(size=(n_classes, p))[y]
    return x[:n], y, x[n:]


def slow_scores(x, y, weights, test, shrinkage):
    means = np.array([np.average(x[y == c], axis=0, weights=weights[y == c]) for c in np.unique(y)])
    residuals = x - means[y]
    pooled = (residuals.T * weights) @ residuals / weights.sum()
    inverse = np.linalg.inv((1 - shrinkage) * pooled + shrinkage * np.diag(np.diag(pooled)))
    distances = [[(row - mean) @ inverse @ (row - mean) for mean in means] for row in test]
    return np.log(np.bincount(y, weights)) - np.array(distances) / 2


def contrasts(scores):
    return scores - scores[..., :1]


@pytest.mark.parametrize(("n", "p", "n_classes"), [(60, 12, 2), (45, 10, 3), (12, 25, 2)])
def test_shrunk_path_equals_a_slow_loop_over_sizes(n, p, n_classes):
    x, y, test = problem(n, p, n_classes)
    weights = np.random.default_rng(1).uniform(0.3, 2, n)
    training, sizes = Training(x, y, weights, n_classes), np.arange(1, p + 1)
    settings = [{"shrinkage": value} for value in (0.1, 0.6, 1.0)]
    path = LDA.path(training, test, sizes, settings)
    for size in sizes:
        for at, setting in enumerate(settings):
            slow = slow_scores(x[:, :size], y, weights, test[:, :size], setting["shrinkage"])
            np.testing.assert_allclose(contrasts(path[size - 1, at]), contrasts(slow), atol=1e-8)
            columns, scorer = LDA.fit(training, size, setting)
            np.testing.assert_allclose(
                scorer.scores(test[:, columns]), path[size - 1, at], atol=1e-8
            )


@pytest.mark.filterwarnings("ignore:Variables are collinear")
def test_copies_constants_and_more_mirnas_than_samples_predict_as_scikit_learn():
    x, y, test = problem(14, 20, 2)
    for table in (x, test):
        table[:, 3], table[:, 5] = table[:, 0], 7.0
    sizes = np.arange(1, 21)
    path = LDA.path(Training(x, y, np.ones(14), 2), test, sizes, [{}])
    for size in sizes:
        peer = LinearDiscriminantAnalysis().fit(x[:, :size], y)
        assert (path[size - 1, 0].argmax(axis=1) == peer.predict(test[:, :size])).all()
