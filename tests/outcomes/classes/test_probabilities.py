import numpy as np
import pytest
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from mirsieve.outcomes.classes.probabilities import calibrate, coefficients


def drawn(sizes, gap, rng):
    y = np.repeat([0, 1], sizes)
    return np.column_stack([0 * y, 7 * (rng.normal(size=len(y)) + gap * y) + 3]), y


def test_equals_logistic_regression_on_platts_targets():
    scores, y = drawn((60, 20), 1.5, np.random.default_rng(0))
    soft, balance = np.where(y, 21 / 22, 1 / 62), np.where(y, 3, 1)
    peer = LogisticRegression(C=1e12, tol=1e-10).fit(
        np.tile(scores[:, 1:], (2, 1)),
        np.repeat([1, 0], 80),
        np.r_[soft * balance, (1 - soft) * balance],
    )
    logits = calibrate(scores, y, np.ones(80)).rescaled(scores)
    np.testing.assert_allclose(
        np.diff(logits)[:, 0], peer.decision_function(scores[:, 1:]), atol=1e-4
    )


def test_probabilities_follow_the_prevalence_and_calls_do_not():
    scores, y = drawn((1500, 500), 1.5, np.random.default_rng(0))
    own = calibrate(scores, y, np.ones(2000))
    rare = calibrate(scores, y, np.ones(2000), prevalence=np.array([0.99, 0.01]))
    assert own.probabilities(scores)[:, 1].mean() == pytest.approx(0.25, abs=0.01)
    population = np.where(y, 0.01 / 500, 0.99 / 1500)
    assert rare.probabilities(scores)[:, 1] @ population == pytest.approx(0.01, abs=0.002)
    assert (own.calls(scores) == rare.calls(scores)).all()
    assert (
        own.calls(scores) == (own.probabilities(scores)[:, 1] >= own.probability_threshold)
    ).all()


@pytest.mark.parametrize(("target", "code"), [("sensitivity", 1), ("specificity", 0)])
def test_a_target_is_met_on_average_in_new_patients(target, code):
    rng = np.random.default_rng(0)
    new, truth = drawn((4000, 4000), 1.5, rng)
    calls = [
        calibrate(*drawn((25, 25), 1.5, rng), np.ones(50), **{target: 0.9}).calls(new)
        for _ in range(200)
    ]
    assert (np.array(calls)[:, truth == code] == code).mean() == pytest.approx(0.9, abs=0.015)


@pytest.mark.parametrize("gap", [-2, 50])
def test_neither_backward_nor_perfect_scores_give_certainty(gap):
    scores, y = drawn((8, 8), gap, np.random.default_rng(0))
    p = calibrate(scores, y, np.ones(16)).probabilities(scores)[:, 1]
    assert 0.03 < p.min() < p.max() < 0.97
    assert (np.argsort(p) == np.argsort(scores[:, 1])).all()


def test_coefficients_are_scikit_learns_and_a_perfect_split_has_none():
    rng = np.random.default_rng(0)
    x, weights = rng.normal([60, 0], [10, 1], (200, 2)), rng.uniform(0.5, 1, 200)
    y = rng.random(200) < expit(0.05 * (x[:, 0] - 60) - x[:, 1])
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(x, y, weights)
    found = [one.value for one in coefficients(x, y, weights)]
    assert found == pytest.approx([*peer.intercept_, *peer.coef_[0]], abs=1e-5)
    assert not coefficients(x, x[:, 1] > 0, weights)[2].known
