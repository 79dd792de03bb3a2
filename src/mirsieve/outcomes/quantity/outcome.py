"""A quantity behind the `Outcome` protocol: how a panel is learned and calibrated.

The score is fitted by least squares, and a line then puts it on the quantity's scale. How it is
judged is in `agreement`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.analyses import SearchOptions, ThresholdOptions
from mirsieve.core.options.words import Ranking
from mirsieve.core.wording import counted, listed
from mirsieve.learn.models.scorers import Linear
from mirsieve.learn.univariate import Evidence, evidence
from mirsieve.outcomes.base import Terms
from mirsieve.outcomes.calibration import Calibration, QuantityCalibration
from mirsieve.outcomes.concordance import Lifetimes, MeanConcordance
from mirsieve.outcomes.intervals import adjusted_effects
from mirsieve.outcomes.numeric import NumericOutcome, guided, quantiles, shrunk_slope
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.quantity.agreement import (
    Agreement,
    difference,
    evaluate,
    least_squares,
    partial_correlations,
)
from mirsieve.study.cohort import Measurements

_PATIENTS_PER_FOLD = 4  # sixteen for a nested search, which needs at least four folds
_MOST_STRATA = 4
_LEAST_STRATUM = 10  # patients


@dataclass(frozen=True, eq=False)
class Quantity(NumericOutcome):
    """Each row's number."""

    values: Floats
    grades: dict[float, str]  # the name of each value, if they are a few grades

    kind = "a quantity"
    measure = QuantityCalibration.measure
    # Set by trial on the benchmark data.
    default_model = guided(
        {
            "guidance": 0.25,
            "focus": 1.0,
            "penalty": 40.0,
            "error": 0.0,
            "shift": 0.0,
            "shortlist": 400.0,
        }
    )

    @classmethod
    def of(cls, measured: Measurements, patients: Ints) -> Self:
        """Stratify by up to four ranges of the values, cut by each patient's lowest."""
        values, grades = measured.values, measured.grades
        lowest = np.full(patients.max() + 1, np.inf)
        np.minimum.at(lowest, patients, values)
        cuts = _cuts(np.sort(lowest[np.unique(patients)]))
        strata = np.searchsorted(cuts, values)
        names = []
        for stratum in range(len(cuts) + 1):
            ends = np.unique(values[strata == stratum])[[0, -1]].tolist()
            end_names = dict.fromkeys(grades.get(end, f"{end:g}") for end in ends)
            names.append(f"{measured.name} {' to '.join(end_names)}")
        return cls(measured.name, strata, tuple(names), values, grades)

    @property
    def tail(self) -> float:
        """Winsorise only a sample or two, as a miRNA's extremes predict the quantity's."""
        return max(0.01, min(2 / len(self.values), 0.05))

    @property
    def terms(self) -> Terms:
        noun = "the grade" if self.grades else "the quantity"
        return Terms("predict", self.name, noun, "concordance", "linear regression", "slope")

    @property
    def codes(self) -> Ints:
        return np.unique(self.values, return_inverse=True)[1]

    def take(self, rows: Ints) -> Self:
        return replace(self, strata=self.strata[rows], values=self.values[rows])

    def columns(self) -> dict[str, NDArray[Any]]:
        return {"observed": self.values}

    def lifetimes(self, weights: Floats, batches: Ints | None = None) -> Lifetimes:
        return Lifetimes.of(-self.values, np.ones(len(weights), bool), weights, batches)

    def raw_target(self, weights: Floats) -> Floats:
        return self.values

    def ends(self, weights: Floats) -> Floats:
        """The lowest third and the highest."""
        values = self.values
        low, high = quantiles(values, weights, [1 / 3, 2 / 3])
        thirds = [values <= low, values >= high] if low < high else [values < low, values > high]
        # Where most rows share the lowest or the highest value, they are that third.
        return np.array([third if third.any() else values == low for third in thirds], np.float64)

    def require(self, patients: Ints, least: int) -> None:
        n_patients, needed = len(np.unique(patients)), _PATIENTS_PER_FOLD * least
        if n_patients < needed:
            raise InputError(
                f"A quantity needs at least {counted(needed, 'patient')}, but {self.name} is known "
                f"for {n_patients:,}. Loosen `where=`, or add samples."
            )
        levels, counts = np.unique(self.values, return_counts=True)
        usual = levels[counts.argmax()]
        if (n_others := len(np.unique(patients[self.values != usual]))) < least:
            raise InputError(
                f"{self.name} is {self.grades.get(usual, f'{usual:g}')} in all but "
                f"{counted(n_others, 'patient')}, and at least {least} must differ. Choose another "
                "`quantity=`, or loosen `where=`."
            )

    def evidence(self, x: Floats, weights: Floats, method: Ranking) -> Evidence:
        """The t test of each column's correlation, whatever the ``method``."""
        constant = np.ones((len(x), 1))
        *_, statistics, p_values = partial_correlations(x, self.values[:, None], weights, constant)
        return evidence(statistics, lambda: p_values)

    def regress(self, x: Floats, weights: Floats) -> Linear:
        slopes, _ = least_squares(x, self.values, weights, np.zeros(len(x), np.intp), penalty=1.0)
        intercept = np.average(self.values - x @ slopes, weights=weights)
        return Linear(weights=slopes[:, None], intercepts=np.array([intercept]))

    def calibrate(
        self, scores: Floats, weights: Floats, options: ThresholdOptions
    ) -> QuantityCalibration:
        """Fit a line to the scores, and the margin that holds 95% of its errors."""
        score = scores[:, 0]
        slopes, errors = least_squares(scores, self.values, weights, np.zeros(len(score), np.intp))
        spread = float(score.std() / (self.values.std() or 1.0))
        slope = shrunk_slope(float(slopes[0]), float(errors[0]), spread)
        residuals = self.values - slope * score
        intercept = np.average(residuals, weights=weights)
        # The k-th of n errors has on average k / (n + 1) of all errors below it.
        share = min(0.95 * (1 + 1 / weights.sum()), 1.0)
        absolute_errors = np.abs(residuals - intercept)
        return QuantityCalibration(
            slope=slope,
            intercepts=np.array([intercept]),
            margin=float(quantiles(absolute_errors, weights, [share])[0]),
            grades=tuple(self.grades.values()),
            grade_values=np.array(list(self.grades), np.float64),
        )

    def evaluate(self, predictions: Predictions, seed: int) -> Agreement:
        renumbered = self._in_grades_of(predictions.calibrations)
        pairs = MeanConcordance.of(
            predictions, renumbered.lifetimes(predictions.weights, predictions.batches)
        )
        return evaluate(
            predictions, renumbered.values, self.name, renumbered.grades, pairs.estimate
        )

    def _in_grades_of(self, calibrations: Sequence[Calibration]) -> Self:
        """Renumber the grades as the panel numbered them, if it knows every one by name."""
        panel = calibrations[0] if calibrations else None
        if not isinstance(panel, QuantityCalibration) or not self.grades:
            return self
        panel_names = map(str.casefold, panel.grades)
        number_of = dict(zip(panel_names, panel.grade_values.tolist(), strict=True))
        if any(name.casefold() not in number_of for name in self.grades.values()):
            return self
        grades = {number_of[name.casefold()]: name for name in self.grades.values()}
        grade_of_row = np.searchsorted(list(self.grades), self.values)
        values = np.array(list(grades))[grade_of_row]
        return replace(self, values=values, grades=dict(sorted(grades.items())))

    def difference(self, first: Predictions, second: Predictions) -> Estimate:
        return difference(first, second, self.values)

    def effects(self, predictions: Predictions, covariates: Floats) -> list[Estimate]:
        def regression(terms: Floats, rows: Ints, weights: Floats) -> tuple[Floats, Floats]:
            return least_squares(terms, self.values[rows], weights, predictions.batches[rows])

        return adjusted_effects(predictions, covariates, regression)

    def methods(self, search: SearchOptions, calibration: Calibration) -> Iterator[str]:
        if named := [
            f"{name} as {value:g}" for value, name in self.grades.items() if name != f"{value:g}"
        ]:
            yield f"Grades were taken as numbers: {listed(named, 12)}."
        yield (
            "Candidates were compared by their concordance (the share of pairs of patients put in "
            "the right order), and a line fitted to the inner out-of-fold scores put the score on "
            f"the scale of {self.name}."
        )
        yield (
            "R squared is one less the mean squared error of the outer out-of-fold predictions "
            f"over the variance of {self.name}."
        )


def _cuts(rising: Floats) -> list[float]:
    """The upper ends of ranges that hold about equally many of the values, ties together."""
    n = len(rising)
    n_strata = int(np.clip(n // (2 * _LEAST_STRATUM), 1, _MOST_STRATA))
    least, cuts, n_assigned = max(_LEAST_STRATUM, n / 10), [], 0
    for cut in rising[np.arange(1, n_strata) * n // n_strata - 1].tolist():
        below = int(rising.searchsorted(cut, "right"))
        if min(below - n_assigned, n - below) >= least:
            cuts.append(cut)
            n_assigned = below
    return cuts
