"""R squared, the mean absolute error and the rank correlation, with their intervals.

After a search they are for the final panel, which learns from more patients than any fold's, and
so they leave more room on the better side.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.outcomes.numeric.repeats import centred, crossed, each_repeat, inflation
from mirsieve.outcomes.predictions import Predictions, totals

# These were set by simulation, and benchmarks/outcomes_honesty.py checks them on other draws.
_LUCK = 3.0  # over the number of patients: the share of variance that a chance calibration moves
_ROOM = 3.0  # over its root: how far above the estimate the truth may lie, in Fisher's z
_RANK_ROOM = 1.35  # how many times as far a rank correlation's interval reaches up as down


@dataclass(frozen=True, eq=False)
class _Errors:
    """Squared errors, and squared deviations from the mean, summed for each patient."""

    missed: Floats
    spread: Floats

    @classmethod
    def of(cls, predictions: Predictions, values: Floats, *, rescale: bool) -> Self:
        weights, groups = predictions.weights, crossed(predictions.repeats, predictions.batches)
        deviations = centred(values, groups, weights)
        errors = values - predictions.scores[:, 0]
        if rescale:
            scores = centred(predictions.scores[:, 0], groups, weights)
            slope = float((weights * scores) @ deviations / ((weights * scores) @ scores or 1.0))
            errors = deviations - max(slope, 0.0) * scores
        elif predictions.batches.any():
            errors = centred(errors, groups, weights)
        missed, spread = (_by_patient(predictions, own**2) for own in (errors, deviations))
        n = len(missed)
        return cls(missed * (n - 1) / max(n - 2, 1) if rescale else missed, spread)

    @property
    def unexplained(self) -> float:
        total = self.spread.sum()
        return float(self.missed.sum() / total) if total > 0 else np.nan

    @property
    def influence(self) -> Floats:
        """Each patient's part in the error of `unexplained`."""
        parts: Floats = (self.missed - self.unexplained * self.spread) / self.spread.sum()
        return parts


def r_squared(predictions: Predictions, values: Floats) -> Estimate:
    """Within batches. Where only the scores' order can be judged, it is that of their best line.

    The interval is taken on the log of the unexplained share, which cannot fall below 0.
    """
    errors = _Errors.of(predictions, values, rescale=predictions.calls is None)
    left, n = errors.unexplained, len(errors.missed)
    if math.isnan(left):
        return UNKNOWN
    reach = min(_reach(predictions, errors.influence / max(left, 1e-300), _LUCK), 10.0)
    high = 1 - left * math.exp(-reach)
    if predictions.after_search:
        # Near zero the errors hardly vary, and so say nothing of a weak signal that was missed.
        correlation = math.sqrt(min(max(1 - left * math.exp(-_LUCK / n), 0.0), 1 - 1e-12))
        high = max(high, math.tanh(math.atanh(correlation) + _ROOM / math.sqrt(n)) ** 2)
    return Estimate(1 - left, 1 - left * math.exp(reach), high)


def mean_absolute_error(predictions: Predictions, values: Floats, r2: Estimate) -> Estimate:
    """After a search it may be smaller by as much as ``r2`` may be larger."""
    of_patients = _by_patient(predictions, np.abs(values - predictions.scores[:, 0]))
    mean = float(of_patients.mean())
    reach = _reach(predictions, (of_patients / (mean or 1.0) - 1) / len(of_patients))
    least = math.exp(-reach)
    if predictions.after_search and r2.value < 1:
        least = min(least, math.sqrt((1 - r2.high) / (1 - r2.value)))
    return Estimate(mean, mean * least, mean * math.exp(reach))


def rank_correlation(predictions: Predictions, values: Floats) -> Estimate:
    """Of ranks within folds and batches, with Fisher's interval."""
    weights = predictions.weights
    groups = crossed(predictions.folds, predictions.batches)
    a, b = (
        centred(
            np.asarray(pd.Series(own).groupby(groups).rank(pct=True), np.float64), groups, weights
        )
        for own in (values, predictions.scores[:, 0])
    )
    spread = math.sqrt((weights @ a**2) * (weights @ b**2))
    if spread < 1e-12:
        return UNKNOWN
    value = float((weights * a) @ b / spread)
    rows, own = next(each_repeat(predictions))
    freedom = max(own.sum() - len(np.unique(groups[rows])) - 2, 1)
    reach = Z * math.sqrt(inflation(predictions) * (1 + value**2 / 2) / freedom)
    middle = math.atanh(min(max(value, -1 + 1e-9), 1 - 1e-9))
    above = reach * (_RANK_ROOM if predictions.after_search else 1.0)
    low, high = math.tanh(middle - reach), math.tanh(middle + above)
    return Estimate(value, min(low, value), max(high, value))


def difference(first: Predictions, second: Predictions, values: Floats) -> Estimate:
    """In R squared. If only the order of either's scores can be judged, both get their line."""
    rescale = first.calls is None or second.calls is None
    a, b = (_Errors.of(own, values, rescale=rescale) for own in (first, second))
    gap = b.unexplained - a.unexplained
    if math.isnan(gap):
        return UNKNOWN
    reach = _reach(first, a.influence - b.influence, _LUCK * a.unexplained)
    return Estimate(gap, gap - reach, gap + reach)


def _by_patient(predictions: Predictions, values: Floats) -> Floats:
    return totals(
        np.unique(predictions.patients, return_inverse=True)[1], predictions.weights * values
    )


def _reach(predictions: Predictions, influence: Floats, luck: float = 0.0) -> float:
    """Half the width of a 95% interval, from each patient's part in the error."""
    n = len(influence)
    variance = inflation(predictions) * (influence @ influence) * n / max(n - 2, 1)
    variance += (luck / n) ** 2 if predictions.after_search else 0.0
    return float(stdtrit(max(n - 2, 1), 0.975) * np.sqrt(variance))
