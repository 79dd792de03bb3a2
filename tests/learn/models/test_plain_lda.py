import numpy as np
import pytest
from scipy.special import softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from mirsieve.learn.models.base import Training
from mirsieve.learn.models.discriminant import LDA, PLAIN_LDA


def problem(n_mirnas, n_classes):
    rng = np.random.default_rng(n_mirnas)
    y = rng.permutation(np.arange(40) % (n_classes + 1) % n_classes)
    x = rng.normal(size=(50, n_mirnas)) * rng.uniform(0.5, 3, n_mirnas)
    x[:40] += rng.normal(size=(n_classes, n_mirnas))[y] / 2
    return x[:40], y, x[40:]


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("n_mirnas", [1, 12, 39, 200])
def test_it_is_scikit_learns_svd_solver(n_mirnas, n_classes):
    x, y, test = problem(n_mirnas, n_classes)
    training = Training(x, y, np.ones(40), n_classes)
    scores = PLAIN_LDA.path(training, test, np.array([n_mirnas]), [{}])[0, 0]
    expected = LinearDiscriminantAnalysis(solver="svd").fit(x, y)
    # Its versions differ in whether the covariance is over n, or n less the classes.
    gaps = [
        softmax(np.log(expected.priors_) + (scores - np.log(expected.priors_)) * factor, axis=1)
        - expected.predict_proba(test)
        for factor in (1, (40 - n_classes) / 40)
    ]
    assert min(np.abs(gap).max() for gap in gaps) < 1e-6


@pytest.mark.parametrize("n_mirnas", [12, 60])
def test_with_weights_it_is_the_unshrunk_path(n_mirnas):
    x, y, test = problem(n_mirnas, 3)
    training = Training(x, y, np.linspace(0.2, 2, 40), 3)
    ours, theirs = (model.fit(training, n_mirnas, {})[1] for model in (PLAIN_LDA, LDA))
    np.testing.assert_allclose(ours.scores(test), theirs.scores(test), atol=1e-7)
