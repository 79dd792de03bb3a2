"""How a panel for a quantity is judged: how closely predicted values agree with observed ones.

`evaluate` fills an `Agreement` with R squared, the mean absolute error and the rank correlation,
and for a locked panel its calibration line. After a search the intervals are for the final panel,
which learns from more patients than any fold's, so they leave more room on the better side.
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
from mirsieve.outcomes.intervals import inflation, wald
from mirsieve.outcomes.predictions import Predictions, centred, crossed, each_repeat, totals

# Allowances after a search, for n patients. They were set by simulation, and
# benchmarks/outcomes_honesty.py checks them on other draws.
_CALIBRATION_NOISE = 3.0  # over n: the share of variance that chance in the calibration moves
_R2_HEADROOM = 3.0  # over the root of n: how far the truth may exceed the estimate, in Fisher's z
_RANK_HEADROOM = 1.35  # how many times as far a rank correlation's interval reaches up as down


@dataclass(frozen=True, eq=False)
class Agreement:
    """How closely a panel predicted a quantity in patients it had not seen.

    Each patient counts once. All but the absolute errors compare within batches.
    """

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
        return {name: estimate for name in names if (estimate := getattr(self, name)).known}

    def tables(self) -> dict[str, pd.DataFrame]:
        """For grades, the quartiles of the predictions in each."""
        rows = {
            name: [len(predicted), *np.quantile(predicted, [0.25, 0.5, 0.75])]
            for value, name in self.grades.items()
            if len(predicted := self.predicted[self.observed == value])
        }
        columns = ["n_samples", "lower_quartile", "median", "upper_quartile"]
        table = pd.DataFrame.from_dict(rows, orient="index", columns=columns)
        return {"score_by_grade": table.rename_axis("grade")} if rows else {}


def _amount(value: float) -> str:
    """A number in two significant digits, or as a whole number from 10 up."""
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


def evaluate(
    predictions: Predictions,
    values: Floats,
    name: str,
    grades: dict[float, str],
    concordance: Estimate,
) -> Agreement:
    """Judge the scores against the observed ``values``, of which each prediction has one."""
    weights, scores = predictions.weights, predictions.scores[:, 0]
    rescale, first = predictions.calls is None, predictions.repeats == predictions.repeats.min()
    r2 = r_squared(predictions, values)
    agreement = Agreement(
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
        return agreement
    slopes, errors = least_squares(predictions.scores, values, weights, predictions.batches)
    bias = np.average(values - scores, weights=weights)
    variance = np.average((values - scores - bias) ** 2, weights=weights)
    error = np.sqrt(variance / (agreement.n_patients - 1)) if agreement.n_patients > 1 else np.inf
    return replace(
        agreement,
        calibration_slope=wald(slopes[0], errors[0]),
        calibration_intercept=wald(bias, error),
    )


# The metrics and their intervals


@dataclass(frozen=True, eq=False)
class _SumsOfSquares:
    """Each patient's part of the two sums of squares whose ratio is 1 - R squared."""

    residual: Floats  # of the errors
    total: Floats  # of the deviations from the batch's mean

    @classmethod
    def of(cls, predictions: Predictions, values: Floats, *, rescale: bool) -> Self:
        """With ``rescale``, errors are those of the best rising line through the scores."""
        weights, groups = predictions.weights, crossed(predictions.repeats, predictions.batches)
        deviations = centred(values, groups, weights)
        errors = values - predictions.scores[:, 0]
        if rescale:
            scores = centred(predictions.scores[:, 0], groups, weights)
            slope = float((weights * scores) @ deviations / ((weights * scores) @ scores or 1.0))
            errors = deviations - max(slope, 0.0) * scores
        elif predictions.batches.any():
            errors = centred(errors, groups, weights)
        residual = _by_patient(predictions, errors**2)
        if rescale:  # the slope used a degree of freedom
            residual = residual * (len(residual) - 1) / max(len(residual) - 2, 1)
        return cls(residual, _by_patient(predictions, deviations**2))

    @property
    def unexplained(self) -> float:
        """1 - R squared; NaN if the values do not vary."""
        total = self.total.sum()
        return float(self.residual.sum() / total) if total > 0 else np.nan

    @property
    def influence(self) -> Floats:
        """Each patient's contribution to the error of `unexplained`."""
        parts: Floats = (self.residual - self.unexplained * self.total) / self.total.sum()
        return parts


def r_squared(predictions: Predictions, values: Floats) -> Estimate:
    """1 - residual / total sum of squares, within batches.

    Where only the scores' order can be judged, it is that of their best line. The interval is taken
    on the log of the unexplained share, which cannot fall below 0.
    """
    sums = _SumsOfSquares.of(predictions, values, rescale=predictions.calls is None)
    unexplained, n = sums.unexplained, len(sums.residual)
    if math.isnan(unexplained):
        return UNKNOWN
    half_width = min(
        _half_width(predictions, sums.influence / max(unexplained, 1e-300), _CALIBRATION_NOISE),
        10.0,
    )
    high = 1 - unexplained * math.exp(-half_width)
    if predictions.after_search:
        # Near zero the errors hardly vary, and so say nothing of a weak signal that was missed.
        correlation = math.sqrt(
            min(max(1 - unexplained * math.exp(-_CALIBRATION_NOISE / n), 0.0), 1 - 1e-12)
        )
        high = max(high, math.tanh(math.atanh(correlation) + _R2_HEADROOM / math.sqrt(n)) ** 2)
    return Estimate(1 - unexplained, 1 - unexplained * math.exp(half_width), high)


def difference(first: Predictions, second: Predictions, values: Floats) -> Estimate:
    """The first's R squared minus the second's, with a paired interval.

    If only the order of either's scores can be judged, both are rescaled by their best line.
    """
    rescale = first.calls is None or second.calls is None
    first_sums = _SumsOfSquares.of(first, values, rescale=rescale)
    second_sums = _SumsOfSquares.of(second, values, rescale=rescale)
    gap = second_sums.unexplained - first_sums.unexplained
    if math.isnan(gap):
        return UNKNOWN
    influence = first_sums.influence - second_sums.influence
    half_width = _half_width(first, influence, _CALIBRATION_NOISE * first_sums.unexplained)
    return Estimate(gap, gap - half_width, gap + half_width)


def mean_absolute_error(predictions: Predictions, values: Floats, r2: Estimate) -> Estimate:
    """The mean over patients of the absolute error, with an interval on its logarithm.

    After a search it may be smaller by as much as ``r2`` may be larger.
    """
    of_patients = _by_patient(predictions, np.abs(values - predictions.scores[:, 0]))
    mean = float(of_patients.mean())
    half_width = _half_width(predictions, (of_patients / (mean or 1.0) - 1) / len(of_patients))
    least = math.exp(-half_width)
    if predictions.after_search and r2.value < 1:
        least = min(least, math.sqrt((1 - r2.high) / (1 - r2.value)))
    return Estimate(mean, mean * least, mean * math.exp(half_width))


def rank_correlation(predictions: Predictions, values: Floats) -> Estimate:
    """Spearman's correlation within folds and batches, with an interval on Fisher's z."""
    weights = predictions.weights
    groups = crossed(predictions.folds, predictions.batches)

    def centred_ranks(numbers: Floats) -> Floats:
        ranks = pd.Series(numbers).groupby(groups).rank(pct=True)
        return centred(np.asarray(ranks, np.float64), groups, weights)

    observed, predicted = centred_ranks(values), centred_ranks(predictions.scores[:, 0])
    spread = math.sqrt((weights @ observed**2) * (weights @ predicted**2))
    if spread < 1e-12:
        return UNKNOWN
    value = float((weights * observed) @ predicted / spread)

    rows, repeat_weights = next(each_repeat(predictions))
    freedom = max(repeat_weights.sum() - len(np.unique(groups[rows])) - 2, 1)
    below = Z * math.sqrt(inflation(predictions) * (1 + value**2 / 2) / freedom)
    above = below * (_RANK_HEADROOM if predictions.after_search else 1.0)
    fisher_z = math.atanh(min(max(value, -1 + 1e-9), 1 - 1e-9))
    low, high = math.tanh(fisher_z - below), math.tanh(fisher_z + above)
    return Estimate(value, min(low, value), max(high, value))


def _by_patient(predictions: Predictions, values: Floats) -> Floats:
    """The weighted sum of the ``values`` of each patient who has any."""
    return totals(
        np.unique(predictions.patients, return_inverse=True)[1], predictions.weights * values
    )


def _half_width(
    predictions: Predictions, influence: Floats, calibration_noise: float = 0.0
) -> float:
    """Half the width of a 95% t interval, from each patient's influence value."""
    n = len(influence)
    variance = inflation(predictions) * (influence @ influence) * n / max(n - 2, 1)
    variance += (calibration_noise / n) ** 2 if predictions.after_search else 0.0
    return float(stdtrit(max(n - 2, 1), 0.975) * np.sqrt(variance))


# Weighted linear regression


def least_squares(
    x: Floats, y: Floats, weights: Floats, batches: Ints, penalty: float = 0.0
) -> tuple[Floats, Floats]:
    """The slopes of ``y`` on ``x`` (rows, terms) within batches, and their standard errors.

    An error is infinite where the data do not identify the slope. ``penalty`` is a ridge penalty on
    the slopes per standard deviation. A row's weight is its share of a patient.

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
    is_identified = (inverse.diagonal() < 1e5) & (freedom > 0)
    return slopes / units, np.where(
        is_identified, np.sqrt(noise * inverse.diagonal()) / units, np.inf
    )


def partial_correlations(x: Floats, target: Floats, weights: Floats, design: Floats) -> Floats:
    """Each column's correlation with ``target`` (rows, 1), adjusted for the ``design``.

    Returns (5, columns): the correlation, its limits by Fisher's z, and the t statistic and p-value
    that R's lm gives. NaN for a constant column.
    """
    x, y = residuals(x, design, weights), residuals(target, design, weights)[:, 0]
    spreads, target_spread = np.sqrt(weights @ x**2), np.sqrt(weights @ y**2)
    spreads = np.where((spreads > 1e-9) & (target_spread > 1e-9), spreads * target_spread, np.nan)
    correlations = ((weights * y) @ x / spreads).clip(-1 + 1e-15, 1 - 1e-15)
    freedom = max(weights.sum() - np.linalg.matrix_rank(design) - 1, 1)
    statistics = correlations * np.sqrt(freedom / (1 - correlations**2))
    fisher_z, half_width = np.arctanh(correlations), Z / np.sqrt(max(freedom - 1, 1e-9))
    limits = np.tanh([fisher_z - half_width, fisher_z + half_width])
    return np.vstack([correlations, limits, statistics, 2 * stdtr(freedom, -np.abs(statistics))])
