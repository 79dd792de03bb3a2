import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from mirsieve.learn.newton import fit_logistic


@pytest.mark.parametrize("n_classes", [2, 4])
def test_soft_targets_an_offset_and_a_shared_slope_reach_a_general_optimisers_minimum(n_classes):
    rng = np.random.default_rng(n_classes)
    design = np.column_stack([np.ones(60), rng.normal(size=(60, 2))])
    targets, weights = rng.dirichlet(np.full(n_classes, 0.3), 60), rng.uniform(0.5, 2, 60)
    scores, offset = rng.normal(size=targets.shape) + 2 * targets, 3 * rng.normal(size=60)

    def loss(parameters):
        logits = parameters[-1] * scores
        logits[:, 1:] += design @ parameters[:-1].reshape(-1, 3).T + offset[:, None]
        return -weights @ (targets * log_softmax(logits, axis=1)).sum(axis=1)

    expected = minimize(loss, np.zeros(3 * n_classes - 2), jac="3-point", tol=1e-9).x
    fit = fit_logistic(design, targets, weights, offset=offset, class_scores=scores)
    assert fit.converged.all()
    np.testing.assert_allclose(np.append(fit.coefficients, fit.slope), expected, atol=1e-5)


def test_a_perfect_split_under_a_slight_penalty_is_scikit_learns():
    x, y = np.array([[-3.0], [-1.0], [1.0], [2.0]]), np.array([0, 0, 1, 1])
    design, penalties = np.column_stack([np.ones(4), x]), np.array([[0, 1e-6], [0, 1.0]])
    fit = fit_logistic(design, np.eye(2)[y], np.ones(4), penalties=penalties)
    assert fit.converged.all()
    for coefficients, cost in zip(fit.coefficients[:, 0], (1e6, 1.0), strict=True):
        peer = LogisticRegression(C=cost, solver="newton-cholesky", tol=1e-14).fit(x, y)
        np.testing.assert_allclose(coefficients, np.append(peer.intercept_, peer.coef_), atol=1e-5)


def test_identical_and_empty_columns_leave_the_fitted_odds_alone():
    rng = np.random.default_rng(0)
    design = np.column_stack([np.ones(50), rng.normal(size=50)])
    targets = np.eye(2)[rng.integers(2, size=50)]
    padded = np.column_stack([design, design[:, 1], np.zeros(50)])
    plain, redundant = (
        x @ fit_logistic(x, targets, np.ones(50)).coefficients[0, 0] for x in (design, padded)
    )
    np.testing.assert_allclose(redundant, plain, atol=1e-8)
