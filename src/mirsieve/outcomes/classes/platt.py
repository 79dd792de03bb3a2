"""Learning probabilities and a threshold from scores of samples that the model had not seen."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.outcomes.classes.calibration import ClassCalibration, softmax

_LEAST_SLOPE = 0.01  # per standard deviation of the scores: no evidence, but the order survives


def calibrate(
    scores: Floats,
    y: Ints,
    weights: Floats,
    *,
    prevalence: Floats | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
) -> ClassCalibration:
    """Fit one slope, and an intercept for each class, to ``scores`` (samples, classes).

    Classes weigh equally, and labels are softened as by Platt (1999), so that a perfect split of
    a few samples does not give certainty. The prevalence is by default that of ``y``.
    """
    totals = np.bincount(y, weights).astype(np.float64)
    slope, intercepts = _logistic(scores, y, weights / totals[y], totals)
    margins = slope * (scores[:, 1] - scores[:, 0]) + intercepts[1] - intercepts[0]
    threshold = 0.0
    if sensitivity is not None:
        threshold = _cut(margins[y == 1], weights[y == 1], sensitivity)
    elif specificity is not None:
        threshold = -_cut(-margins[y == 0], weights[y == 0], specificity)
    mix = totals / totals.sum() if prevalence is None else prevalence
    return ClassCalibration(
        slope=slope,
        intercepts=intercepts,
        prevalence=mix,
        threshold=threshold,
        sensitivity=sensitivity,
        specificity=specificity,
        prevalence_given=prevalence is not None,
    )


def _cut(margins: Floats, weights: Floats, share: float) -> float:
    """The value above which ``share`` of new patients like these are expected."""
    order = np.argsort(margins)
    # The k-th of n values has on average k / (n + 1) of the population below it.
    below = np.cumsum(weights[order]) / (weights.sum() + 1)
    return float(np.interp(1 - share, below, margins[order])) - 1e-9


def _logistic(scores: Floats, y: Ints, weights: Floats, totals: Floats) -> tuple[float, Floats]:
    n_classes = len(totals)
    shares = weights / weights.sum()
    centred = scores - scores.mean(axis=1, keepdims=True)
    level = shares @ centred
    unit = float(np.sqrt(shares @ ((centred - level) ** 2).mean(axis=1))) or 1.0
    z = (centred - level) / unit
    doubt = 1 / (totals[y, None] + 2)
    own = np.eye(n_classes)[y]
    targets = own * (1 - doubt) + (1 - own) * doubt / (n_classes - 1)

    def fitted(point: Floats) -> tuple[Floats, float]:
        p = softmax(point[0] * z + point[1:])
        return p, float(-shares @ (targets * np.log(p + 1e-300)).sum(axis=1))

    point = np.zeros(n_classes + 1)
    p, loss = fitted(point)
    for _ in range(50):
        errors, weighted = (p - targets) * shares[:, None], p * shares[:, None]
        around = z - (p * z).sum(axis=1, keepdims=True)
        curvature = np.empty((n_classes + 1, n_classes + 1))
        curvature[0, 0] = (weighted * around**2).sum()
        curvature[0, 1:] = curvature[1:, 0] = (weighted * around).sum(axis=0)
        curvature[1:, 1:] = np.diag(weighted.sum(axis=0)) - weighted.T @ p
        gradient = np.append((errors * z).sum(), errors.sum(axis=0))
        step = np.linalg.solve(curvature + 1e-9 * np.eye(n_classes + 1), gradient)
        if gradient @ step < 1e-14:
            break
        while (trial := fitted(point - step))[1] > loss and np.abs(step).max() > 1e-9:
            step /= 2
        point -= step
        p, loss = trial
    if point[0] < _LEAST_SLOPE:
        point = np.append(_LEAST_SLOPE, np.zeros(n_classes))
    slope = float(point[0]) / unit
    intercepts = point[1:] - slope * level
    return slope, intercepts - intercepts.mean()
