"""Probabilities of classes: learning them from scores, and judging them.

They are learned by Platt scaling, and judged by precision-recall, calibration and decision curves
and by a calibration line. The logistic regression behind that line also gives odds ratios.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.estimate import Estimate, proportion
from mirsieve.learn.adjustment import indicators
from mirsieve.learn.newton import fit_logistic
from mirsieve.outcomes.calibration import ClassCalibration
from mirsieve.outcomes.concordance import sums_from
from mirsieve.outcomes.intervals import adjusted_effects, exponentiated, inflation, wald
from mirsieve.outcomes.predictions import Predictions, totals

_LEAST_SLOPE = 0.01  # per standard deviation of the scores: no evidence, but the order survives
_MOST_POINTS = 200  # of a precision-recall curve, which is only drawn
_MOST_BINS, _FEWEST_BINS, _PATIENTS_PER_BIN = 10, 3, 15  # deciles, or fewer in a small study
_MOST_ERROR = 20.0  # a standard error per standard deviation that only a perfect split gives


# Learning probabilities and a threshold, from scores of samples that the model had not seen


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
    class_sizes = np.bincount(y, weights).astype(np.float64)
    slope, intercepts = _platt_scaling(scores, y, weights / class_sizes[y], class_sizes)
    margins = slope * (scores[:, 1] - scores[:, 0]) + intercepts[1] - intercepts[0]
    threshold = 0.0
    if sensitivity is not None:
        threshold = _threshold(margins[y == 1], weights[y == 1], sensitivity)
    elif specificity is not None:
        threshold = -_threshold(-margins[y == 0], weights[y == 0], specificity)
    mix = class_sizes / class_sizes.sum() if prevalence is None else prevalence
    return ClassCalibration(
        slope=slope,
        intercepts=intercepts,
        prevalence=mix,
        threshold=threshold,
        sensitivity=sensitivity,
        specificity=specificity,
        prevalence_given=prevalence is not None,
    )


def _platt_scaling(
    scores: Floats, y: Ints, weights: Floats, class_sizes: Floats
) -> tuple[float, Floats]:
    """The slope and intercepts of a logistic regression of softened labels on the ``scores``."""
    n_classes = len(class_sizes)
    shares = weights / weights.sum()
    contrasts = scores - scores.mean(axis=1, keepdims=True)
    means = shares @ contrasts
    spread = float(np.sqrt(shares @ ((contrasts - means) ** 2).mean(axis=1))) or 1.0

    # A class of n patients gives 1 / (n + 2) of each label to the other classes.
    softening = 1 / (class_sizes[y, None] + 2)
    labels = np.eye(n_classes)[y]
    targets = labels * (1 - softening) + (1 - labels) * softening / (n_classes - 1)

    constant = np.ones((len(y), 1))
    fit = fit_logistic(constant, targets, shares, class_scores=(contrasts - means) / spread)
    slope, intercepts = float(fit.slope[0]), np.append(0.0, fit.coefficients)
    if slope < _LEAST_SLOPE:
        slope, intercepts = _LEAST_SLOPE, np.zeros(n_classes)
    slope /= spread
    intercepts -= slope * means
    return slope, intercepts - intercepts.mean()


def _threshold(margins: Floats, weights: Floats, share: float) -> float:
    """The value above which ``share`` of new patients like these are expected."""
    order = np.argsort(margins)
    # The k-th of n values has on average k / (n + 1) of the population below it.
    below = np.cumsum(weights[order]) / (weights.sum() + 1)
    return float(np.interp(1 - share, below, margins[order])) - 1e-9


# Judging probabilities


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
    """A decision curve: true positives per patient, minus false ones times the threshold's odds."""

    thresholds: Floats
    panel: Floats  # of acting on those whose probability reaches the threshold
    everyone: Floats  # of acting on all; acting on none gives 0


@dataclass(frozen=True, eq=False)
class Curves:
    """The curves and calibration line of one class against the rest, at the assumed prevalence."""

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
    """The curve, the average precision, and each row's influence on that average."""
    rank = np.unique(-scores, return_inverse=True)[1]  # 0 for the highest score
    positives = np.bincount(rank, weights * positive)
    true_calls, calls = positives.cumsum(), np.bincount(rank, weights).cumsum()
    n_positive = true_calls[-1]
    precision, recall_steps = true_calls / calls, positives / n_positive
    average = float(recall_steps @ precision)

    # A row moves the precision at its own score and at every lower one: as a call, and if it is
    # positive as a true call. A positive row also adds a term of its own to the average.
    as_true_call = sums_from(recall_steps / calls)[rank]
    as_call = sums_from(recall_steps * precision / calls)[rank]
    as_term = (precision[rank] - average) / n_positive
    influence = weights * (positive * (as_term + as_true_call) - as_call)

    shown = np.flatnonzero(positives)
    if len(shown) > _MOST_POINTS:
        shown = shown[np.linspace(0, len(shown) - 1, _MOST_POINTS).round().astype(np.intp)]
    return PrecisionRecall(true_calls[shown] / n_positive, precision[shown]), average, influence


def reliability(
    rows: Predictions, probabilities: Floats, positive: Mask, weights: Floats
) -> Reliability:
    """The calibration curve: observed against predicted shares, in bins of probability.

    ``weights`` are at the assumed prevalence.
    """
    n_bins = int(np.clip(rows.n_patients.sum() // _PATIENTS_PER_BIN, _FEWEST_BINS, _MOST_BINS))
    rank = np.unique(probabilities, return_inverse=True)[1]
    mass = np.bincount(rank, rows.weights)
    quantile = ((mass.cumsum() - mass / 2) / mass.sum()).round(9)
    bins = np.unique((quantile * n_bins).astype(np.intp), return_inverse=True)[1][rank]
    bin_weights = totals(bins, weights)
    observed = totals(bins, weights * positive) / bin_weights
    # Unequal weights are worth fewer patients (Kish's effective size).
    sizes = bin_weights**2 / totals(bins, weights**2 / rows.weights)
    shares = list(map(proportion, observed, sizes))
    return Reliability(
        predicted=totals(bins, weights * probabilities) / bin_weights,
        observed=observed,
        low=np.array([share.low for share in shares]),
        high=np.array([share.high for share in shares]),
        n_patients=totals(bins, rows.weights),
    )


def net_benefit(probabilities: Floats, positive: Mask, weights: Floats) -> NetBenefit:
    """The decision curve from 1% to 99%, and lower for a rare class. ``weights`` add up to 1."""
    prevalence = weights[positive].sum()
    thresholds = np.arange(1, 100) / 100
    if prevalence < 0.05:
        thresholds = np.append(np.geomspace(prevalence / 5, 0.01, 20)[:-1], thresholds)
    reached = thresholds.searchsorted(probabilities, side="right")
    true_positives = sums_from(totals(reached, weights * positive, len(thresholds) + 1))[1:-1]
    false_positives = sums_from(totals(reached, weights * ~positive, len(thresholds) + 1))[1:-1]
    odds = thresholds / (1 - thresholds)
    return NetBenefit(
        thresholds, true_positives - false_positives * odds, prevalence - (1 - prevalence) * odds
    )


def calibration_line(
    rows: Predictions, log_odds: Floats, positive: Mask, assumed: float
) -> tuple[Estimate, Estimate]:
    """The calibration slope, ideally 1, and the intercept with the slope held at 1, ideally 0.

    The ``log_odds`` are first shifted from the ``assumed`` share of the class to the observed one.
    """
    observed = rows.weights[positive].sum() / rows.weights.sum()
    shifted = log_odds + np.log(observed / (1 - observed) * (1 - assumed) / assumed)
    weights = rows.weights / inflation(rows)
    slope = coefficients(shifted[:, None], positive, weights)[1]
    return slope, coefficients(np.empty((len(shifted), 0)), positive, weights, shifted)[0]


# Logistic regression on a few columns


def odds_ratios(predictions: Predictions, covariates: Floats) -> list[Estimate]:
    """Odds ratios of two classes within batches, from one logistic regression.

    The first is per standard deviation of the score, and the others per unit of each covariate.
    """

    def regression(terms: Floats, rows: Ints, weights: Floats) -> tuple[Floats, Floats]:
        design = np.hstack([terms, indicators(predictions.batches[rows])])
        slopes, errors = logistic(design, predictions.strata[rows] == 1, weights)
        return slopes[: terms.shape[1]], errors[: terms.shape[1]]

    log_odds = replace(predictions, scores=np.diff(predictions.scores, axis=1))
    logs = adjusted_effects(log_odds, covariates, regression)
    return [exponentiated(log) for log in logs]


def coefficients(
    x: Floats, positive: Mask, weights: Floats, offset: Floats | float = 0.0
) -> list[Estimate]:
    """A logistic regression's intercept and slopes with Wald intervals; unknown if unbounded."""
    design = np.column_stack([np.ones(len(x)), x])
    return list(map(wald, *logistic(design, positive, weights, offset)))


def logistic(
    design: Floats, positive: Mask, weights: Floats, offset: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Unpenalised logistic regression: each column's coefficient and standard error.

    The error is infinite for a column that separates the classes or repeats others.
    """
    spread = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), 1.0)
    scaled = design / spread
    ridge = np.full(len(spread), 1e-8)  # keeps the fit finite when the classes separate
    targets = np.eye(2)[positive.astype(np.intp)]
    fit = fit_logistic(scaled, targets, weights, penalties=ridge[None], offset=offset)
    slopes = fit.coefficients[0, 0]
    fitted = expit(scaled @ slopes + offset)
    information = (scaled.T * weights * fitted * (1 - fitted)) @ scaled + np.diag(ridge)
    errors = np.sqrt(np.linalg.inv(information).diagonal())
    return slopes / spread, np.where(errors < _MOST_ERROR, errors, np.inf) / spread
