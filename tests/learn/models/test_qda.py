import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from mirsieve.core.errors import InputError
from mirsieve.learn.models.base import Training
from mirsieve.learn.models.discriminant import QDA


@pytest.mark.parametrize("widest", [0, 6])
@pytest.mark.parametrize("reg_param", [0, 0.3, 1])
def test_matches_scikit_learn_however_unequal_the_scales(reg_param, widest):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=150)
    x = (rng.normal(size=(150, 8)) + y[:, None] / 2) * np.logspace(0, widest, 8)
    peer = QuadraticDiscriminantAnalysis(reg_param=reg_param).fit(x, y)
    training = Training(x, y, np.ones(150), 3)
    scores = QDA.path(training, x, np.array([8]), [{"reg_param": reg_param}])[0, 0]
    np.testing.assert_allclose(softmax(scores, axis=1), peer.predict_proba(x), atol=1e-7)


def test_a_small_class_has_its_density_in_the_full_space():
    rng = np.random.default_rng(1)
    x, test, weights = rng.normal(size=(24, 9)), rng.normal(size=(5, 9)), rng.uniform(1, 2, 24)
    y = np.repeat([0, 1], [4, 20])
    scores = QDA.path(Training(x, y, weights, 2), test, np.array([9]), [{"reg_param": 0.2}])[0, 0]
    for label in (0, 1):
        own, shares = x[y == label], weights[y == label]
        covariance = 0.8 * np.cov(own.T, aweights=shares, ddof=0) + 0.2 * np.eye(9)
        density = multivariate_normal(np.average(own, 0, shares), covariance).logpdf(test)
        expected = density + np.log(shares.sum() / weights.sum()) + 4.5 * np.log(2 * np.pi)
        np.testing.assert_allclose(scores[:, label], expected)


@pytest.mark.parametrize("fault", ["few samples", "constant", "identical"])
def test_a_singular_class_is_never_scored(fault):
    x = np.random.default_rng(2).normal(size=(30, 4))
    y = (np.arange(30) >= (4 if fault == "few samples" else 13)).astype(int)
    if fault != "few samples":
        x[y == 0, 3] = 0.1 if fault == "constant" else x[y == 0, 1]
    training = Training(x, y, np.ones(30), 2)
    scores = QDA.path(training, x, np.array([3, 4]), [{}, {"reg_param": 0.1}])
    assert np.isnan(scores[1, 0]).all()
    assert np.isfinite(scores[0]).all()
    assert np.isfinite(scores[1, 1]).all()
    with pytest.raises(InputError, match="Raise reg_param"):
        QDA.fit(training, 4, {})
