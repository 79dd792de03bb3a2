"""How closely predicted values agreed with the observed, in patients the panel had not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.quantity.intervals import mean_absolute_error, r_squared, rank_correlation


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
    return Agreement(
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


def _amount(value: float) -> str:
    return f"{value:,.0f}" if value >= 9.95 else f"{value:#.2g}"
