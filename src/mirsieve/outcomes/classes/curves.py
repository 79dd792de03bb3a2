"""How good one class's probabilities are: precision-recall, calibration and decision curves."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.estimate import Estimate, proportion
from mirsieve.outcomes.predictions import Predictions, totals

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
