"""What a model said of samples it had not seen, in the one form that every metric reads."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.outcomes.calibration import Calibration

_BY_ROW = (
    "rows",
    "scores",
    "calls",
    "strata",
    "patients",
    "weights",
    "batches",
    "folds",
    "repeats",
)


def totals(groups: Ints, weights: Floats, n_groups: int = 0) -> Floats:
    """The sum of the weights in each group."""
    return np.asarray(np.bincount(groups, weights, n_groups), np.float64)


@dataclass(frozen=True, eq=False)
class Predictions:
    """A row for each sample and repeat. A held-out set is one fold of one repeat."""

    rows: Ints  # of the data
    scores: Floats  # (rows, scores), as `Calibration.predictor` gives them
    calls: Ints | None  # None where only the order of the scores can be judged
    strata: Ints
    patients: Ints
    weights: Floats  # over all repeats, a patient's rows of one stratum add up to 1
    batches: Ints
    folds: Ints  # numbered through all repeats
    repeats: Ints
    calibrations: tuple[Calibration, ...]  # each fold's; empty for a model that has none
    after_search: bool  # from cross-validation, rather than from one locked panel

    def take(self, keep: Mask) -> Predictions:
        """Only some of the rows. Folds and repeats keep their numbers."""
        arrays = {name: own for name, own in vars(self).items() if name in _BY_ROW}
        kept: dict[str, Any] = {name: own[keep] for name, own in arrays.items() if own is not None}
        return replace(self, **kept)

    def pooled(self, *, within_batches: bool = False) -> Predictions:
        """All folds as one, each score measured from its own fold's threshold.

        A curve that is averaged over folds would give each fold a threshold of its own, placed
        among its few patients, and so overstate the sensitivity at a high specificity.
        """
        scores, nothing = self.scores, np.zeros_like(self.folds)
        if len(self.calibrations) > 1:
            scores = scores - np.array([fold.origin for fold in self.calibrations])[self.folds]
        batches = self.batches if within_batches else nothing
        return replace(self, scores=scores, folds=nothing, batches=batches, calibrations=())

    @cached_property
    def n_patients(self) -> Floats:
        """In each stratum."""
        return totals(self.strata, self.weights, self.scores.shape[1]).round(9)

    def weights_at(self, mix: Floats) -> Floats:
        """Weights that add up to each stratum's share in ``mix``."""
        return self.weights * mix[self.strata] / self.n_patients[self.strata]

    def by_patient(self, influence: Floats) -> Floats:
        """Add up the rows' parts in a statistic's error, (repeats, patients).

        They are centred within each stratum, since a study fixes the sizes of its strata.
        """
        of_stratum = totals(self.strata, influence)[self.strata]
        sizes = self.n_patients[self.strata]
        centred = influence - of_stratum * self.weights / sizes
        unbiased = centred * np.sqrt(sizes / np.maximum(sizes - 1, 1))
        shape = (self.repeats.max() + 1, self.patients.max() + 1)
        cell = self.repeats * shape[1] + self.patients
        return totals(cell, unbiased, shape[0] * shape[1]).reshape(shape)

    def variance(self, influence: Floats) -> float:
        """Of the statistic of one repeat, with patients as the independent units."""
        parts = self.by_patient(influence)
        return float((parts**2).sum() * len(parts))
