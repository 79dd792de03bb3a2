"""How closely predicted values agreed with the observed, in patients the panel had not seen."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.outcomes.numeric.repeats import centred, crossed, each_repeat, inflation
from mirsieve.outcomes.predictions import Predictions, totals

# After a search, in units of the log of unexplained variance times the number of patients. They
# were set by simulation, which benchmarks/outcomes.py repeats.
_LUCK = 2.5  # how far a calibration that is itself noise moves the error
_LEARNING = 0.12  # the share of what is explained that the final panel's extra patients may add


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
        names = ("r2", "mean_absolute_error", "rank_correlation", "concordance")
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
    return Agreement(
        name=name,
        grades=grades,
        n_patients=len(np.unique(predictions.patients)),
        r2=_r2(predictions, _Errors.of(predictions, values, rescale=rescale)),
        rank_correlation=_rank_correlation(predictions, values),
        concordance=concordance,
        is_rescaled=rescale,
        mean_absolute_error=UNKNOWN if rescale else _mean(predictions, np.abs(values - scores)),
        error_of_mean=float(
            np.average(np.abs(values - np.average(values, weights=weights)), weights=weights)
        ),
        observed=values[first],
        predicted=scores[first],
    )


def difference(first: Predictions, second: Predictions, values: Floats) -> Estimate:
    """In R squared. If only the order of either's scores can be judged, both get their line."""
    rescale = first.calls is None or second.calls is None
    a, b = (_Errors.of(own, values, rescale=rescale) for own in (first, second))
    gap = b.unexplained - a.unexplained
    if math.isnan(gap):
        return UNKNOWN
    reach = _reach(first, a.influence - b.influence, _LUCK * a.unexplained)
    return Estimate(gap, gap - reach, gap + reach)


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"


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


def _r2(predictions: Predictions, errors: _Errors) -> Estimate:
    """The interval is taken on the log of the unexplained share, which cannot fall below 0."""
    left = errors.unexplained
    if math.isnan(left):
        return UNKNOWN
    reach = min(_reach(predictions, errors.influence / max(left, 1e-300), _LUCK), 10.0)
    room = _LEARNING * max(-math.log(max(left, 1e-9)), 0.0) if predictions.after_search else 0.0
    return Estimate(1 - left, 1 - left * math.exp(reach), 1 - left * math.exp(-reach - room))


def _mean(predictions: Predictions, errors: Floats) -> Estimate:
    of_patients = _by_patient(predictions, errors)
    mean = float(of_patients.mean())
    reach = _reach(predictions, (of_patients / (mean or 1.0) - 1) / len(of_patients))
    return Estimate(mean, mean * math.exp(-reach), mean * math.exp(reach))


def _rank_correlation(predictions: Predictions, values: Floats) -> Estimate:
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
    return Estimate(
        value, min(math.tanh(middle - reach), value), max(math.tanh(middle + reach), value)
    )
