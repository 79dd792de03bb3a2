import numpy as np
import pytest
from sklearn.svm import SVC

from mirsieve.core.errors import InputError
from mirsieve.learn.models.base import Training
from mirsieve.learn.models.scorers import Linear, worst_margins
from mirsieve.learn.models.svm import LINEAR_SVM, RBF_SVM


def simulated(n_classes, n=90):
    rng = np.random.default_rng(n_classes)
    y = rng.integers(n_classes, size=n)
    x = 3 + rng.normal(size=(n, 6)) + rng.normal(size=(n_classes, 6))[y] * 0.7
    return Training(x, y, rng.uniform(0.5, 2, n), n_classes), 3 + rng.normal(size=(60, 6))


@pytest.mark.parametrize("n_classes", [2, 3, 4])
@pytest.mark.parametrize(
    ("model", "kernel", "extra"),
    [(LINEAR_SVM, "linear", {}), (RBF_SVM, "rbf", {}), (RBF_SVM, "rbf", {"gamma": 0.03})],
)
def test_matches_svc(model, kernel, extra, n_classes):
    training, test = simulated(n_classes)
    settings = [{"C": cost, **extra} for cost in (3, 0.05, 1)]
    path = model.path(training, test, np.array([2, 6]), settings)
    for size, by_setting in zip([2, 6], path, strict=True):
        for setting, scores in zip(settings, by_setting, strict=True):
            peer = SVC(kernel=kernel, tol=1e-6, decision_function_shape="ovo", **setting)
            peer.fit(training.x[:, :size], training.y, sample_weight=training.weights)
            margins = peer.decision_function(test[:, :size])
            margins = margins[:, None] if n_classes == 2 else -margins
            np.testing.assert_allclose(scores, worst_margins(margins, n_classes), atol=5e-3)
            clear = scores.max(axis=1) > 5e-3
            assert clear.mean() > 0.7
            assert (scores.argmax(axis=1) == peer.predict(test[:, :size]))[clear].all()


def test_balanced_weights_with_every_sample_at_its_bound_put_the_boundary_midway():
    x = np.array([-1.0, -1.1, -2.0, 1.0, 1.1, 1.2, 1.3, 1.4, 1.5, 2.0])[:, None]
    y = (x[:, 0] > 0).astype(int)
    training = Training(x, y, 5 / np.bincount(y)[y], 2)
    _, scorer = LINEAR_SVM.fit(training, 1, {"C": 0.003})
    assert isinstance(scorer, Linear)
    np.testing.assert_allclose(scorer.intercepts, 0, atol=1e-9)


def test_gamma_factor_multiplies_the_scale_gamma():
    training, _ = simulated(2)
    _, scorer = RBF_SVM.fit(training, 4, {"gamma_factor": 0.5})
    assert scorer.gamma == pytest.approx(0.5 / (4 * training.x[:, :4].var()))


def test_a_machine_that_does_not_converge_is_never_scored():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 3)) * [1e6, 1e3, 1]
    training = Training(x, np.arange(30) % 2, np.ones(30), 2)
    assert np.isnan(LINEAR_SVM.path(training, x, np.array([3]), [{"C": 100}])).all()
    with pytest.raises(InputError, match="Lower C"):
        LINEAR_SVM.fit(training, 3, {"C": 100})
