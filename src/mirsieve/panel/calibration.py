"""Scores to probabilities and calls, learned from scores of samples that the model had not seen."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.records import Record, Vector

_LEAST_SLOPE = 0.01  # per standard deviation of the scores: no evidence, but the order survives


class Calibration(Record):
    """Class-balanced log-odds are ``slope * scores + intercepts``."""

    slope: float = Field(gt=0)
    intercepts: Vector
    prevalence: Vector  # the mix of classes that probabilities assume
    threshold: float = 0.0  # of two classes, the balanced log-odds from which the last is called
    sensitivity: float | None = Field(None, gt=0, le=1)  # the threshold's target, if any
    specificity: float | None = Field(None, gt=0, le=1)
    prevalence_given: bool = False  # rather than the study's own

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if len(self.intercepts) != len(self.prevalence):
            raise ValueError("intercepts and prevalence differ in length")
        if (self.prevalence <= 0).any() or abs(self.prevalence.sum() - 1) > 1e-6:
            raise ValueError("prevalences must be positive and add up to 1")
        return self

    @property
    def probability_threshold(self) -> float:
        """Of two classes, the probability of the positive one from which it is called."""
        return float(softmax(np.log(self.prevalence) + np.array([0.0, self.threshold]))[1])

    def logits(self, scores: Floats) -> Floats:
        """Log-probabilities up to a constant, (samples, classes), as if classes were balanced."""
        return self.slope * scores + self.intercepts

    def probabilities(self, scores: Floats) -> Floats:
        """(samples, classes), at the stored prevalence."""
        return softmax(self.logits(scores) + np.log(self.prevalence))

    def calls(self, scores: Floats) -> Ints:
        """Each sample's class."""
        logits = self.logits(scores)
        if logits.shape[1] == 2:
            return (logits[:, 1] - logits[:, 0] >= self.threshold).astype(np.intp)
        best: Ints = logits.argmax(axis=1)
        return best


def softmax(logits: Floats) -> Floats:
    """Probabilities along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares


def calibrate(
    scores: Floats,
    y: Ints,
    weights: Floats,
    *,
    prevalence: Floats | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
) -> Calibration:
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
    return Calibration(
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
