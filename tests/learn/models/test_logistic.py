import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from mirsieve.learn.models.base import Training
from mirsieve.learn.models.logistic import LOGISTIC


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(("n", "p", "widest"), [(80, 6, 0), (80, 6, 3), (16, 25, 0)])
def test_matches_scikit_learn(n, p, widest, n_classes):
    rng = np.random.default_rng(0)
    y, weights = np.arange(n) % n_classes, rng.uniform(0.5, 2, n)
    x = (1 + rng.normal(size=(n, p)) + rng.normal(size=(n_classes, p))[y]) * np.logspace(
        0, widest, p
    )
    test, sizes, costs = x + rng.normal(size=x.shape), [1, 3, p], [0.01, 1, 30]
    training = Training(x, y, weights, n_classes)
    path = LOGISTIC.path(training, test, np.array(sizes), [{"C": cost} for cost in costs])
    for size, by_cost in zip(sizes, path, strict=True):
        for cost, scores in zip(costs, by_cost, strict=True):
            peer = LogisticRegression(C=cost, solver="newton-cholesky", tol=1e-11)
            expected = peer.fit(x[:, :size], y, weights).predict_proba(test[:, :size])
            np.testing.assert_allclose(softmax(scores, axis=1), expected, atol=1e-5)
