"""R squared, the mean absolute error and the rank correlation, with their intervals.

After a search they are for the final panel, which learns from more patients than any fold's, and
so they leave more room on the better side.

Weighted least squares with standard errors. A row's weight is its share of a patient.

How closely predicted values agreed with the observed, in patients the panel had not seen.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.learn.adjustment import residuals
from mirsieve.outcomes.intervals import centred, crossed, each_repeat, inflation, wald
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


def least_squares(
    x: Floats, y: Floats, weights: Floats, batches: Ints, penalty: float = 0.0
) -> tuple[Floats, Floats]:
    """The slopes of ``x`` (rows, terms) within batches, and their errors: infinite if untold.

    ``penalty`` is in patients' worth of each term's variance.

    >>> x, y = np.array([[0.0], [1], [2], [3]]), np.array([0.0, 2, 2, 4])
    >>> np.round(least_squares(x, y, np.ones(4), np.zeros(4, int)), 3).tolist()
    [[1.2], [0.283]]
    """
    terms = centred(x, batches, weights)
    y, units = centred(y, batches, weights), terms.std(axis=0)
    units[units <= 1e-12 * np.abs(x).max(axis=0)] = np.inf
    terms /= units
    inverse = np.linalg.inv((terms.T * weights) @ terms + (penalty + 1e-9) * np.eye(len(units)))
    slopes = inverse @ ((terms.T * weights) @ y)
    freedom = weights.sum() - len(np.unique(batches)) - len(units)
    noise = weights @ (y - terms @ slopes) ** 2 / max(freedom, 1)
    is_told = (inverse.diagonal() < 1e5) & (freedom > 0)
    return slopes / units, np.where(is_told, np.sqrt(noise * inverse.diagonal()) / units, np.inf)


def partial_correlations(x: Floats, target: Floats, weights: Floats, design: Floats) -> Floats:
    """(5, columns): each column's correlation with ``target`` (rows, 1) given the ``design``, its
    limits by Fisher, and the t statistic and p-value that lm gives. NaN for a constant column.
    """
    x, y = residuals(x, design, weights), residuals(target, design, weights)[:, 0]
    spreads, target_spread = np.sqrt(weights @ x**2), np.sqrt(weights @ y**2)
    spreads = np.where((spreads > 1e-9) & (target_spread > 1e-9), spreads * target_spread, np.nan)
    correlations = ((weights * y) @ x / spreads).clip(-1 + 1e-15, 1 - 1e-15)
    freedom = max(weights.sum() - np.linalg.matrix_rank(design) - 1, 1)
    statistics = correlations * np.sqrt(freedom / (1 - correlations**2))
    middle, reach = np.arctanh(correlations), Z / np.sqrt(max(freedom - 1, 1e-9))
    limits = np.tanh([middle - reach, middle + reach])
    return np.vstack([correlations, limits, statistics, 2 * stdtr(freedom, -np.abs(statistics))])


@dataclass(frozen=True, eq=False)
class Agreement:
    """Each patient counts once. All but the absolute errors compare within batches."""

    name: str
    grades: dict[float, str]
    n_patients: int
    r2: Estimate
    rank_correlation: Estimate  # Spearman's
    concordance: Estimate  # the share of pairs of patients that were put in the right order
    is_rescaled: bool  # only the scores' order could be judged, so a line was fitted to them
    mean_absolute_error: Estimate  # unknown if rescaled
    error_of_mean: float  # the same of giving everyone the mean
    observed: Floats  # of each sample
    predicted: Floats  # in the first repeat
    # Of a locked panel: the slope of observed on predicted, and the mean of their difference.
    calibration_slope: Estimate = UNKNOWN
    calibration_intercept: Estimate = UNKNOWN

    exceptions = ()

    @property
    def headline(self) -> Estimate:
        """R squared."""
        return self.r2

    def in_words(self) -> str:
        """How far off the predictions were."""
        ranks = f"{self.rank_correlation.value:.2f}"
        if self.is_rescaled:
            return f"Only the order of the scores could be judged: a rank correlation of {ranks}."
        unit = " grades" if self.grades else ""
        return (
            f"Predictions were off by {_amount(self.mean_absolute_error.value)}{unit} on average, "
            f"against {_amount(self.error_of_mean)} for giving everyone the mean."
        )

    def metrics(self) -> dict[str, Any]:
        """Every known figure."""
        names = ["r2", "mean_absolute_error", "rank_correlation", "concordance"]
        names += ["calibration_slope", "calibration_intercept"]
        return {name: one for name in names if (one := getattr(self, name)).known}

    def tables(self) -> dict[str, pd.DataFrame]:
        """For grades, the quartiles of the predictions in each."""
        rows = {
            name: [len(own), *np.quantile(own, [0.25, 0.5, 0.75])]
            for value, name in self.grades.items()
            if len(own := self.predicted[self.observed == value])
        }
        columns = ["n_samples", "lower_quartile", "median", "upper_quartile"]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
        return {"score_by_grade": table.rename_axis("grade")} if rows else {}


def evaluate(
    predictions: Predictions,
    values: Floats,
    name: str,
    grades: dict[float, str],
    concordance: Estimate,
) -> Agreement:
    """``values`` has a row for each of the predictions'."""
    weights, scores = predictions.weights, predictions.scores[:, 0]
    rescale, first = predictions.calls is None, predictions.repeats == predictions.repeats.min()
    r2 = r_squared(predictions, values)
    found = Agreement(
        name=name,
        grades=grades,
        n_patients=len(np.unique(predictions.patients)),
        r2=r2,
        rank_correlation=rank_correlation(predictions, values),
        concordance=concordance,
        is_rescaled=rescale,
        mean_absolute_error=UNKNOWN if rescale else mean_absolute_error(predictions, values, r2),
        error_of_mean=float(
            np.average(np.abs(values - np.average(values, weights=weights)), weights=weights)
        ),
        observed=values[first],
        predicted=scores[first],
    )
    if rescale or predictions.after_search:
        return found
    slopes, errors = least_squares(predictions.scores, values, weights, predictions.batches)
    bias = np.average(values - scores, weights=weights)
    variance = np.average((values - scores - bias) ** 2, weights=weights)
    error = np.sqrt(variance / (found.n_patients - 1)) if found.n_patients > 1 else np.inf
    return replace(
        found, calibration_slope=wald(slopes[0], errors[0]), calibration_intercept=wald(bias, error)
    )


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"
