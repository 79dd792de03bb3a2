"""How closely predicted values agreed with the observed, in patients the panel had not seen."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.outcomes.numeric.repeats import wald
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.quantity.intervals import mean_absolute_error, r_squared, rank_correlation
from mirsieve.outcomes.quantity.regression import least_squares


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
