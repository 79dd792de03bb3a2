"""Newton's method for ridge-penalised multinomial logistic regression."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints, compiled

_TOLERANCE = 1e-9  # of the loss; the last step, taken unchecked, about squares it
_MOST_STEPS = 200


@compiled
def solve(
    design: Floats, y: Ints, weights: Floats, contrasts: Floats, penalties: Floats, fits: Floats
) -> None:
    """Improve ``fits`` (penalties, terms, contrasts) in place; one that fails becomes NaN.

    ``design`` is (terms, samples), and its first term is the unpenalised intercept. Class scores
    are ``design.T @ fit @ contrasts``, where ``contrasts`` is (contrasts, classes).
    """
    chances = np.empty((contrasts.shape[1], len(y)))
    for at in range(len(penalties)):
        fit, penalty, converged = fits[at], penalties[at], False
        loss = _loss(design, y, weights, contrasts, penalty, fit, chances)
        for _ in range(_MOST_STEPS):
            slope, curvature = _derivatives(design, y, weights, contrasts, penalty, fit, chances)
            step, promised = _solve_positive(curvature, slope)
            _move(fit, step, 1.0)
            converged = promised <= _TOLERANCE * loss
            if converged or not np.isfinite(promised):
                break
            length, before = 1.0, loss
            loss = _loss(design, y, weights, contrasts, penalty, fit, chances)
            while loss > before - 1e-4 * length * promised and length > 1e-12:
                length /= 2
                _move(fit, step, -length)
                loss = _loss(design, y, weights, contrasts, penalty, fit, chances)
        if not converged:
            _move(fit, np.zeros(fit.size), np.nan)


@compiled
def _move(fit: Floats, step: Floats, length: float) -> None:
    for a in range(fit.shape[1]):
        for j in range(len(fit)):
            fit[j, a] += length * step[a * len(fit) + j]


@compiled
def _loss(
    design: Floats,
    y: Ints,
    weights: Floats,
    contrasts: Floats,
    penalty: float,
    fit: Floats,
    chances: Floats,
) -> float:
    """The penalised loss. Leaves each class's probability in ``chances`` (classes, samples)."""
    n_classes, n = chances.shape
    scores, loss = np.zeros((n_classes, n)), 0.0
    for j in range(len(design)):
        for k in range(n_classes):
            weight = 0.0
            for a in range(len(contrasts)):
                weight += fit[j, a] * contrasts[a, k]
            if j:
                loss += penalty * weight * weight / 2
            for i in range(n):
                scores[k, i] += weight * design[j, i]
    for i in range(n):
        top, others = 0, 0.0
        for k in range(n_classes):
            top = k if scores[k, i] > scores[top, i] else top
        for k in range(n_classes):
            chances[k, i] = 1.0 if k == top else np.exp(max(scores[k, i] - scores[top, i], -200.0))
            others += 0.0 if k == top else chances[k, i]
        for k in range(n_classes):
            chances[k, i] /= 1 + others
        loss += weights[i] * (np.log1p(others) + (scores[top, i] - scores[y[i], i]))
    return loss


@compiled
def _derivatives(
    design: Floats,
    y: Ints,
    weights: Floats,
    contrasts: Floats,
    penalty: float,
    fit: Floats,
    chances: Floats,
) -> tuple[Floats, Floats]:
    """The downhill slope, and the lower triangle of the curvature, ordered contrast by contrast."""
    (terms, n), (m, n_classes) = design.shape, contrasts.shape
    slope, curvature = np.zeros(m * terms), np.zeros((m * terms, m * terms))
    expected, work, scaled = np.zeros((m, n)), np.empty(n), np.empty((terms, n))
    for a in range(m):
        for k in range(n_classes):
            for i in range(n):
                expected[a, i] += contrasts[a, k] * chances[k, i]
        for i in range(n):
            work[i] = weights[i] * (contrasts[a, y[i]] - expected[a, i])
        for j in range(terms):
            total = -penalty * fit[j, a] if j else 0.0
            for i in range(n):
                total += work[i] * design[j, i]
            slope[a * terms + j] = total
            curvature[a * terms + j, a * terms + j] = penalty if j else 0.0
        for b in range(a + 1):
            for i in range(n):
                work[i] = 0.0
            for k in range(n_classes):
                for i in range(n):
                    spread = (contrasts[a, k] - expected[a, i]) * (contrasts[b, k] - expected[b, i])
                    work[i] += weights[i] * chances[k, i] * spread
            for j in range(terms):
                for i in range(n):
                    scaled[j, i] = work[i] * design[j, i]
            block = np.dot(scaled, design.T)
            for j in range(terms):
                for other in range(terms):
                    curvature[a * terms + j, b * terms + other] += block[j, other]
    return slope, curvature


@compiled
def _solve_positive(matrix: Floats, vector: Floats) -> tuple[Floats, float]:
    """Solve by a Cholesky factor made in place. Also returns the solution's product with vector."""
    solution, product = np.empty(len(vector)), 0.0
    for i in range(len(vector)):
        floor = 1e-13 * matrix[i, i]  # identical miRNAs under a slight penalty can round below zero
        for j in range(i + 1):
            total = matrix[i, j]
            for k in range(j):
                total -= matrix[i, k] * matrix[j, k]
            matrix[i, j] = total / matrix[j, j] if j < i else np.sqrt(max(total, floor))
        total = vector[i]
        for k in range(i):
            total -= matrix[i, k] * solution[k]
        solution[i] = total / matrix[i, i]
        product += solution[i] ** 2
    for i in range(len(vector) - 1, -1, -1):
        solution[i] /= matrix[i, i]
        for k in range(i):
            solution[k] -= matrix[i, k] * solution[i]
    return solution, product
