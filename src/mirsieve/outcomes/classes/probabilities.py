"""Learning probabilities and a threshold from scores of samples that the model had not seen.

How good one class's probabilities are: precision-recall, calibration and decision curves.

Unpenalised logistic regression on a few columns: odds ratios, and calibration as a line.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.estimate import Estimate, proportion
from mirsieve.learn.adjustment import indicators
from mirsieve.outcomes.calibration import ClassCalibration, softmax
from mirsieve.outcomes.intervals import INFLATION, adjusted_effects, wald
from mirsieve.outcomes.predictions import Predictions, totals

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


_MOST_POINTS = 200
_MOST_BINS, _FEWEST_BINS, _PATIENTS_A_BIN = 10, 3, 15


@dataclass(frozen=True, eq=False)
class PrecisionRecall:
    """Each precision holds from the recall before it, or from 0, up to its own."""

    recall: Floats
    precision: Floats


@dataclass(frozen=True, eq=False)
class Reliability:
    """A calibration curve, over bins of about equally many patients."""

    predicted: Floats  # mean probability
    observed: Floats  # share that is of the class, with its 95% interval
    low: Floats
    high: Floats
    n_patients: Floats


@dataclass(frozen=True, eq=False)
class NetBenefit:
    """A decision curve: true positives a patient, less false ones times the threshold's odds."""

    thresholds: Floats
    panel: Floats  # of acting on those whose probability reaches the threshold
    everyone: Floats  # of acting on all; acting on none gives 0


@dataclass(frozen=True, eq=False)
class Curves:
    """One class against the rest, at the prevalence that the probabilities assume."""

    name: str
    prevalence: float
    precision_recall: PrecisionRecall
    calibration: Reliability
    decision: NetBenefit
    calibration_slope: Estimate
    calibration_intercept: Estimate


def precision_recall(
    scores: Floats, positive: Mask, weights: Floats
) -> tuple[PrecisionRecall, float, Floats]:
    """The curve, the average precision, and each row's part in the error of that average."""
    level = np.unique(-scores, return_inverse=True)[1]
    gained = np.bincount(level, weights * positive)
    found, called = gained.cumsum(), np.bincount(level, weights).cumsum()
    precision, gain = found / called, gained / found[-1]
    average = float(gain @ precision)
    # A row counts towards the precision at its own score and at every lower one.
    as_found, as_called = (
        np.cumsum((part / called)[::-1])[::-1][level] for part in (gain, gain * precision)
    )
    own = (precision[level] - average) / found[-1]
    influence = weights * (positive * (own + as_found) - as_called)
    shown = np.flatnonzero(gained)
    if len(shown) > _MOST_POINTS:
        shown = shown[np.linspace(0, len(shown) - 1, _MOST_POINTS).round().astype(np.intp)]
    return PrecisionRecall(found[shown] / found[-1], precision[shown]), average, influence


def reliability(
    rows: Predictions, probabilities: Floats, positive: Mask, weights: Floats
) -> Reliability:
    """Observed against predicted shares. ``weights`` are at the assumed prevalence."""
    n_bins = int(np.clip(rows.n_patients.sum() // _PATIENTS_A_BIN, _FEWEST_BINS, _MOST_BINS))
    level = np.unique(probabilities, return_inverse=True)[1]
    mass = np.bincount(level, rows.weights)
    middle = ((mass.cumsum() - mass / 2) / mass.sum()).round(9)
    bins = np.unique((middle * n_bins).astype(np.intp), return_inverse=True)[1][level]
    whole = totals(bins, weights)
    observed = totals(bins, weights * positive) / whole
    # Unequal weights are worth fewer patients (Kish's effective size).
    sizes = whole**2 / totals(bins, weights**2 / rows.weights)
    shares = list(map(proportion, observed, sizes))
    return Reliability(
        predicted=totals(bins, weights * probabilities) / whole,
        observed=observed,
        low=np.array([share.low for share in shares]),
        high=np.array([share.high for share in shares]),
        n_patients=totals(bins, rows.weights),
    )


def net_benefit(probabilities: Floats, positive: Mask, weights: Floats) -> NetBenefit:
    """At thresholds from 1% to 99%, and lower for a rare class. ``weights`` add up to 1."""
    prevalence = weights[positive].sum()
    thresholds = np.arange(1, 100) / 100
    if prevalence < 0.05:
        thresholds = np.append(np.geomspace(prevalence / 5, 0.01, 20)[:-1], thresholds)
    reached = thresholds.searchsorted(probabilities, side="right")
    true, false = (
        np.bincount(reached, weights * side, len(thresholds) + 1)[::-1].cumsum()[::-1][1:]
        for side in (positive, ~positive)
    )
    odds = thresholds / (1 - thresholds)
    return NetBenefit(thresholds, true - false * odds, prevalence - (1 - prevalence) * odds)


_WIDEST = 20.0  # a standard error per standard deviation that only a perfect split gives


def logistic(
    design: Floats, positive: Mask, weights: Floats, offset: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Each column's coefficient and standard error, which is infinite where it has no limit."""
    spread = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), 1.0)
    scaled = design / spread
    slopes, ridge = np.zeros(len(spread)), 1e-8 * np.eye(len(spread))
    for _ in range(40):
        fitted = expit(scaled @ slopes + offset)
        covariance = np.linalg.inv((scaled.T * weights * fitted * (1 - fitted)) @ scaled + ridge)
        step = covariance @ (scaled.T @ (weights * (positive - fitted)) - ridge @ slopes)
        slopes += step / max(np.abs(scaled @ step).max() / 5, 1.0)
        if np.abs(step).max() < 1e-9:
            break
    errors = np.sqrt(covariance.diagonal())
    return slopes / spread, np.where(errors < _WIDEST, errors, np.inf) / spread


def coefficients(
    x: Floats, positive: Mask, weights: Floats, offset: Floats | float = 0.0
) -> list[Estimate]:
    """The intercept and each column's, with Wald intervals; unknown where they have no limit."""
    design = np.column_stack([np.ones(len(x)), x])
    return list(map(wald, *logistic(design, positive, weights, offset)))


def odds_ratios(predictions: Predictions, covariates: Floats) -> list[Estimate]:
    """Of two classes, within batches: per standard deviation of the score, and per unit of each
    covariate.
    """

    def regression(terms: Floats, rows: Ints, weights: Floats) -> tuple[Floats, Floats]:
        design = np.hstack([terms, indicators(predictions.batches[rows])])
        slopes, errors = logistic(design, predictions.strata[rows] == 1, weights)
        return slopes[: terms.shape[1]], errors[: terms.shape[1]]

    log_odds = replace(predictions, scores=np.diff(predictions.scores, axis=1))
    logs = adjusted_effects(log_odds, covariates, regression)
    return [Estimate(*np.exp(np.minimum([log.value, *log.limits], 700)).tolist()) for log in logs]


def calibration_line(
    rows: Predictions, log_odds: Floats, positive: Mask, assumed: float
) -> tuple[Estimate, Estimate]:
    """The slope, ideally 1, and the intercept at that slope, ideally 0.

    ``assumed`` is the class's share that the ``log_odds`` are judged at.
    """
    observed = rows.weights[positive].sum() / rows.weights.sum()
    here = log_odds + np.log(observed / (1 - observed) * (1 - assumed) / assumed)
    weights = rows.weights / INFLATION if rows.after_search else rows.weights
    slope = coefficients(here[:, None], positive, weights)[1]
    return slope, coefficients(np.empty((len(here), 0)), positive, weights, here)[0]
