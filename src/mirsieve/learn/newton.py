"""Newton's method for logistic regression: the ridge model, calibration and odds ratios use it.

The model is the multinomial logit with the first class as reference. For class k > 0,

    log(p[k] / p[0]) = offset + design @ coefficients[k - 1] + slope * (scores[k] - scores[0]),

and the fit minimises the weighted cross-entropy plus any ridge penalty. A step is halved until it
lowers that loss enough (Armijo's rule). A search makes thousands of small fits, so the loops are
compiled, which also lets them run on several threads.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mirsieve.core.arrays import Floats, Mask, awaits_compiling, compiled, compiled_in_order

_TOLERANCE = 1e-10  # of the loss; the last step, taken unchecked, about squares it
_ARMIJO = 1e-4  # the usual share of its predicted gain that a step must deliver
_JITTER = 1e-13  # of the Hessian's diagonal, so that identical columns do not make it singular
_MOST_STEPS = 200
_MOST_HALVINGS = 40


@dataclass(frozen=True)
class LogisticFit:
    """One fit for each penalty."""

    coefficients: Floats  # (penalties, classes - 1, terms): log-odds against the first class
    slope: Floats  # (penalties,) on the class scores; 0 if there were none
    converged: Mask  # (penalties,); where False, the numbers are those of the last step


def fit_logistic(
    design: Floats,
    targets: Floats,
    weights: Floats,
    *,
    penalties: Floats | None = None,
    offset: Floats | float = 0.0,
    class_scores: Floats | None = None,
    start: Floats | None = None,
) -> LogisticFit:
    """Regress ``targets`` (samples, classes), whose rows add up to 1, on ``design``.

    ``design`` is (samples, terms) and includes any intercept. ``penalties`` is (penalties, terms):
    each adds half of itself times the squares of a term's coefficients, as scikit-learn counts
    them. ``offset`` (samples,) is added to the log-odds. ``class_scores`` (samples, classes) is a
    predictor with a value for each class and one shared slope. ``start`` is like `coefficients`.

    >>> targets = np.eye(2)[[0, 1, 1, 1]]
    >>> np.exp(fit_logistic(np.ones((4, 1)), targets, np.ones(4)).coefficients).round(6)
    array([[[3.]]])
    """
    (n, n_terms), n_classes = design.shape, targets.shape[1]
    penalties = np.zeros((1, n_terms)) if penalties is None else penalties
    terms = np.array(design.T, np.float64, order="C")
    scores = np.zeros((n_classes, n))
    if class_scores is not None:
        scores[:] = class_scores.T - class_scores.T[0]
    weighted_targets = np.ascontiguousarray(targets.T * weights, np.float64)
    samples = _Samples(
        terms, scores, np.zeros(n) + offset, np.array(weights, np.float64), weighted_targets
    )
    # The coefficients, class by class, and then the slope.
    parameters = np.zeros((len(penalties), (n_classes - 1) * n_terms + 1))
    if start is not None:
        parameters[:, :-1] = start.reshape(len(start), -1)
    size = parameters.shape[1]
    work = np.empty((n_classes + 3, n)), np.empty((size + 3, size))
    converged = [
        _minimise(samples, np.array(penalty, np.float64), fitted, *work)
        for penalty, fitted in zip(penalties, parameters, strict=True)
    ]
    coefficients = parameters[:, :-1].reshape(len(penalties), n_classes - 1, n_terms)
    return LogisticFit(coefficients, parameters[:, -1], np.array(converged))


def compile_ahead() -> None:
    """On the first run after installing, compile the loops for another process to load."""
    if awaits_compiling(_minimise):
        fit_logistic(np.ones((2, 1)), np.eye(2), np.ones(2))


class _Samples(NamedTuple):
    """What is fitted. Every array ends in an axis of samples."""

    terms: Floats  # (terms, samples)
    scores: Floats  # (classes, samples), less the first class's
    offset: Floats
    weights: Floats
    weighted_targets: Floats  # (classes, samples)


@compiled
def dot(a: Floats, b: Floats) -> float:
    """The inner product, for compiled callers."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled_in_order
def _minimise(
    samples: _Samples, penalty: Floats, parameters: Floats, by_sample: Floats, by_parameter: Floats
) -> bool:
    """Improve ``parameters`` in place, and say whether they converged. The rest is work space."""
    probabilities, hessian = by_sample[3:], by_parameter[3:]
    gradient, step, last = by_parameter[0], by_parameter[1], by_parameter[2]
    loss = _loss(samples, penalty, parameters, probabilities)
    for _ in range(_MOST_STEPS):
        _derivatives(samples, probabilities, gradient, hessian, by_sample)
        _add_ridge(penalty, parameters, len(probabilities), gradient, hessian)
        _solve(hessian, gradient, step)
        gain, length, last_loss = dot(gradient, step), 1.0, loss
        for a in range(len(step)):
            last[a] = parameters[a]
        for _ in range(_MOST_HALVINGS):
            for a in range(len(step)):
                parameters[a] = last[a] - length * step[a]
            if not gain > _TOLERANCE * last_loss:
                return not np.isnan(gain)
            loss = _loss(samples, penalty, parameters, probabilities)
            if not loss > last_loss - _ARMIJO * length * gain:
                break
            length /= 2
    return False


@compiled_in_order
def _loss(samples: _Samples, penalty: Floats, parameters: Floats, probabilities: Floats) -> float:
    """The penalised cross-entropy. It also fills in the ``probabilities`` (classes, samples)."""
    terms, scores, offset, weights, weighted_targets = samples
    (n_classes, n), n_terms, loss = scores.shape, len(terms), 0.0
    logits = probabilities
    for k in range(n_classes):
        for i in range(n):
            logits[k, i] = offset[i] + parameters[-1] * scores[k, i] if k else 0.0
    for a in range(n_terms):
        total = 0.0
        for k in range(1, n_classes):
            coefficient = parameters[(k - 1) * n_terms + a]
            total += coefficient
            loss += penalty[a] * coefficient * coefficient / 2
            for i in range(n):
                logits[k, i] += coefficient * terms[a, i]
        # Of several classes none is special: coefficients are penalised about their mean.
        loss -= penalty[a] * total * total * (n_classes > 2) / n_classes / 2
    for i in range(n):
        top = 0
        for k in range(1, n_classes):
            top = k if logits[k, i] > logits[top, i] else top
        # Leaving out the top class's 1 keeps the digits of the tiny loss of a perfect split.
        highest, others = logits[top, i], 0.0
        for k in range(n_classes):
            loss += weighted_targets[k, i] * (highest - logits[k, i])
            odds = 0.0 if k == top else np.exp(logits[k, i] - highest)
            probabilities[k, i], others = odds, others + odds
        probabilities[top, i] = 1.0
        loss += weights[i] * np.log1p(others)
        for k in range(n_classes):
            probabilities[k, i] /= 1 + others
    return loss


@compiled_in_order
def _derivatives(
    samples: _Samples, probabilities: Floats, gradient: Floats, hessian: Floats, work: Floats
) -> None:
    """Fill in the cross-entropy's ``gradient``, and the upper triangle of its ``hessian``."""
    terms, scores, _, weights, weighted_targets = samples
    (n_classes, n), n_terms = scores.shape, len(terms)
    errors, covariances, expected = work[0], work[1], work[2]
    for i in range(n):
        expected[i] = 0.0
        for k in range(1, n_classes):
            expected[i] += probabilities[k, i] * scores[k, i]
    gradient[-1] = hessian[-1, -1] = 0.0
    for k in range(1, n_classes):
        first = (k - 1) * n_terms
        for i in range(n):
            errors[i] = weights[i] * probabilities[k, i] - weighted_targets[k, i]
            covariances[i] = weights[i] * probabilities[k, i] * (scores[k, i] - expected[i])
        gradient[-1] += dot(errors, scores[k])
        hessian[-1, -1] += dot(covariances, scores[k])
        for a in range(n_terms):
            gradient[first + a] = dot(errors, terms[a])
            hessian[first + a, -1] = dot(covariances, terms[a])
        for other in range(k, n_classes):
            second = (other - 1) * n_terms
            for a in range(n_terms):
                for i in range(n):
                    share = probabilities[k, i] * ((other == k) - probabilities[other, i])
                    covariances[i] = weights[i] * share * terms[a, i]
                for b in range(a, n_terms):
                    product = dot(covariances, terms[b])
                    hessian[first + a, second + b] = hessian[first + b, second + a] = product


@compiled_in_order
def _add_ridge(
    penalty: Floats, parameters: Floats, n_classes: int, gradient: Floats, hessian: Floats
) -> None:
    """Add the derivatives of the penalty in `_loss`."""
    n_terms = len(penalty)
    for row in range(len(parameters) - 1):
        term = row % n_terms
        for column in range(term, len(parameters) - 1, n_terms):
            curvature = penalty[term] * ((row == column) - (n_classes > 2) / n_classes)
            gradient[row] += curvature * parameters[column]
            hessian[row, column] += curvature


@compiled_in_order
def _solve(hessian: Floats, gradient: Floats, step: Floats) -> None:
    """Solve ``hessian @ step = gradient`` by elimination, which uses up the upper triangle."""
    size = len(step)
    for a in range(size):
        step[a] = gradient[a]
        hessian[a, a] += _JITTER * hessian[a, a] + 1e-100
    for a in range(size):
        for b in range(a + 1, size):
            factor, pivot_row, row = hessian[a, b] / hessian[a, a], hessian[a, b:], hessian[b, b:]
            step[b] -= factor * step[a]
            for c in range(len(row)):
                row[c] -= factor * pivot_row[c]
    for a in range(size - 1, -1, -1):
        step[a] = (step[a] - dot(hessian[a, a + 1 :], step[a + 1 :])) / hessian[a, a]
