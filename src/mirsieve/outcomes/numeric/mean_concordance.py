"""Harrell's C over folds, with the interval that an AUC has."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.outcomes.intervals import INFLATION, after_search, score_limits, variance_shape
from mirsieve.outcomes.numeric.concordance import pairs_by_row, rivals
from mirsieve.outcomes.numeric.lifetimes import Lifetimes
from mirsieve.outcomes.numeric.repeats import crossed
from mirsieve.outcomes.predictions import Predictions, totals

_FEWEST_FOR_VARIANCE = 20  # events, from which the pairs' own spread can be trusted


@dataclass(frozen=True, eq=False)
class MeanConcordance:
    """The mean over folds of C within batches. Arrays are (repeats, patients)."""

    value: float
    influence: Floats  # each patient's part in its error, as in the infinitesimal jackknife
    leverage: Floats  # the same for a score that is noise, in units of its rank
    is_after_search: bool
    n_events: int

    @classmethod
    def of(cls, predictions: Predictions, lifetimes: Lifetimes) -> Self:
        """``lifetimes`` has a row for each of the predictions'."""
        folds, repeats, patients = predictions.folds, predictions.repeats, predictions.patients
        within = replace(lifetimes, strata=crossed(folds, lifetimes.strata))
        won, compared = pairs_by_row(predictions.scores[:, 0], within)
        pairs = totals(folds, compared) / 2
        shares = np.divide(
            1, pairs * np.count_nonzero(pairs), np.zeros_like(pairs), where=pairs > 0
        )
        of_folds = totals(folds, won) / 2 / pairs.clip(1e-300)
        value = round(float(of_folds[pairs > 0].mean()), 10) if pairs.any() else np.nan
        later, earlier = rivals(within) * within.weights

        def by_patient(parts: Floats) -> Floats:
            n_repeats, n_patients = repeats.max() + 1, patients.max() + 1
            summed = totals(
                crossed(repeats, patients), parts * shares[folds], n_repeats * n_patients
            )
            return summed.reshape(n_repeats, n_patients)

        influence, leverage = by_patient(won - value * compared), by_patient(later - earlier)
        n_events = len(np.unique(patients[lifetimes.events]))
        return cls(value, influence, leverage, predictions.after_search, n_events)

    @property
    def estimate(self) -> Estimate:
        """After a search, the interval is for the panel found on all the patients."""
        if np.isnan(self.value):
            return UNKNOWN
        observed = (self.influence.sum(axis=0) ** 2).sum() / max(variance_shape(self.value), 1e-9)
        scale = max(float((self.leverage.sum(axis=0) ** 2).sum()), float(observed))
        if self.is_after_search:
            return after_search(self.value, scale)
        is_known = (
            self.n_events >= _FEWEST_FOR_VARIANCE and 0.05 < self.value < 0.95 and observed > 0
        )
        return Estimate(self.value, *score_limits(self.value, observed if is_known else scale))

    def less(self, other: Self) -> Estimate:
        """The difference from another score of the same rows."""
        gap = self.value - other.value
        if np.isnan(gap):
            return UNKNOWN
        variance = len(self.influence) * ((self.influence - other.influence) ** 2).sum()
        # Half an event's worth of doubt, since two equal results do not prove two scores equal.
        doubt = (0.5 / self.n_events) ** 2
        reach = Z * float(np.sqrt((INFLATION if self.is_after_search else 1) * variance + doubt))
        return Estimate(gap, max(gap - reach, -1.0), min(gap + reach, 1.0))
