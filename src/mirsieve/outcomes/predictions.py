"""Scores of samples that a model had not seen, in the one form that every metric reads.

Standard errors are built from influence values. A row's influence is its contribution to a
statistic's error, to first order; summed by patient and squared, they give its variance.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.outcomes.calibration import Calibration


@dataclass(frozen=True, eq=False)
class Predictions:
    """A row for each sample and repeat. A held-out set is one fold of one repeat."""

    rows: Ints  # of the data
    scores: Floats  # (rows, scores), as `Calibration.predictor` gives them
    calls: Ints | None  # None where only the order of the scores can be judged
    strata: Ints
    patients: Ints
    weights: Floats  # over all repeats, a patient's rows of one stratum add up to 1
    batches: Ints  # from 1, so that even one batch alone shows as such; 0 without batches
    folds: Ints  # numbered through all repeats
    repeats: Ints
    calibrations: tuple[Calibration, ...]  # each fold's; empty for a model that has none
    after_search: bool  # from cross-validation, rather than from one locked panel
    headline_only: bool = False  # whether other figures may be left unknown, to save time

    def take(self, keep: Mask) -> Predictions:
        """Only the rows to ``keep``. Folds and repeats keep their numbers."""
        return replace(
            self,
            rows=self.rows[keep],
            scores=self.scores[keep],
            calls=None if self.calls is None else self.calls[keep],
            strata=self.strata[keep],
            patients=self.patients[keep],
            weights=self.weights[keep],
            batches=self.batches[keep],
            folds=self.folds[keep],
            repeats=self.repeats[keep],
        )

    def pooled(self, *, within_batches: bool = False) -> Predictions:
        """All folds as one, each score measured from its own fold's threshold.

        A curve that is averaged over folds would give each fold a threshold of its own, placed
        among its few patients, and so overstate the sensitivity at a high specificity.
        """
        scores, zeros = self.scores, np.zeros_like(self.folds)
        if len(self.calibrations) > 1:
            scores = scores - np.array([fold.origin for fold in self.calibrations])[self.folds]
        batches = self.batches if within_batches else zeros
        return replace(self, scores=scores, folds=zeros, batches=batches, calibrations=())

    @cached_property
    def n_patients(self) -> Floats:
        """The number of patients in each stratum."""
        return totals(self.strata, self.weights, self.scores.shape[1]).round(9)

    def weights_at(self, mix: Floats) -> Floats:
        """Weights that add up to each stratum's share in ``mix``."""
        return self.weights * mix[self.strata] / self.n_patients[self.strata]

    def by_patient(self, influence: Floats) -> Floats:
        """Sum the rows' influence values by repeat and patient: (repeats, patients).

        They are centred within each stratum, since a study fixes the sizes of its strata.
        """
        stratum_totals = totals(self.strata, influence)[self.strata]
        sizes = self.n_patients[self.strata]
        deviations = influence - stratum_totals * self.weights / sizes
        unbiased = deviations * np.sqrt(sizes / np.maximum(sizes - 1, 1))
        shape = (self.repeats.max() + 1, self.patients.max() + 1)
        cell = self.repeats * shape[1] + self.patients
        return totals(cell, unbiased, shape[0] * shape[1]).reshape(shape)

    def variance(self, influence: Floats) -> float:
        """The variance of one repeat's statistic, with patients as the independent units."""
        parts = self.by_patient(influence)
        return float((parts**2).sum() * len(parts))


def each_repeat(predictions: Predictions) -> Iterator[tuple[Ints, Floats]]:
    """Each repeat's rows, and weights under which a patient counts once in it."""
    repeats = np.unique(predictions.repeats)
    for repeat in repeats:
        rows = np.flatnonzero(predictions.repeats == repeat)
        yield rows, predictions.weights[rows] * len(repeats)


def standard_scores(predictions: Predictions) -> Floats:
    """(rows, scores) in standard deviations of their fold, as each fold's panel has its own scale.

    The scores of classes are first centred on their mean, since only their differences count.
    """
    scores, folds, weights = predictions.scores, predictions.folds, predictions.weights
    if scores.shape[1] > 1:
        scores = scores - scores.mean(axis=1, keepdims=True)
    deviations = centred(scores, folds, weights)
    squares = totals(folds, weights * (deviations**2).sum(axis=1))
    spreads = np.sqrt(squares / totals(folds, weights).clip(1e-300))
    return deviations / np.where(spreads > 1e-12, spreads, np.inf)[folds, None]


def totals(groups: Ints, weights: Floats, n_groups: int = 0) -> Floats:
    """The sum of the weights in each group."""
    return np.asarray(np.bincount(groups, weights, n_groups), np.float64)


def centred(values: Floats, groups: Ints, weights: Floats) -> Floats:
    """``values`` (rows, ...) minus the weighted mean of each row's group."""
    shares = weights / totals(groups, weights).clip(1e-300)[groups]
    means = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(means, groups, (shares * values.T).T)
    return values - means[groups]


def crossed(first: Ints, second: Ints) -> Ints:
    """A code for each combination of two codes."""
    codes: Ints = first * (second.max() + 1) + second
    return codes
