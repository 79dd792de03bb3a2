"""The AUC taken apart: where each sample stands among its rivals of other classes.

These placements give the ROC curve and DeLong's variance.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.outcomes.base import mean_concordance
from mirsieve.outcomes.classes.auc import concordance, log_odds
from mirsieve.outcomes.predictions import Predictions

_STEPS = 2000  # false-positive rates are rounded up to one in so many, which never flatters


@dataclass(frozen=True, eq=False)
class Roc:
    """The corners of a ROC curve, from (0, 0) to (1, 1), to be joined by straight lines."""

    false_positive_rate: Floats
    sensitivity: Floats

    @property
    def area(self) -> float:
        """Under the curve."""
        return float(np.trapezoid(self.sensitivity, self.false_positive_rate))


@dataclass(frozen=True, eq=False)
class Placements:
    """One class against the rest. A row's rivals are the other side, in its fold and batch."""

    positive: Mask
    lost: Floats  # the share of a row's rivals that are on the wrong side of it
    tied: Floats
    shares: Floats  # its share of its fold's pairs: in a fold with any, each side's add up to 1
    compared: Mask  # (folds,) whether there is any pair


@dataclass(frozen=True, eq=False)
class Area:
    """A mean of AUCs over classes and then over folds."""

    rows: Predictions
    parts: tuple[Placements, ...]
    counts: list[tuple[Floats, Floats]]  # each fold's wins and pairs, for each part

    @classmethod
    def of(cls, rows: Predictions) -> Area:
        """Of every class against the rest; of two classes, the last."""
        odds = log_odds(rows.scores)
        strata = np.unique(
            rows.folds * (rows.batches.max() + 1) + rows.batches, return_inverse=True
        )
        codes = range(len(odds) == 1, rows.scores.shape[1])
        parts = (
            _place(rows, own, rows.strata == code, strata[1])
            for code, own in zip(codes, odds, strict=True)
        )
        counts = [
            concordance(rows.scores[own], rows.strata[own], rows.weights[own], rows.batches[own])
            for own in (rows.folds == fold for fold in np.unique(rows.folds))
        ]
        return cls(rows, tuple(parts), counts)

    def by_class(self) -> list[Area]:
        """Each class's own."""
        return [
            Area(self.rows, (part,), [(wins[[at]], pairs[[at]]) for wins, pairs in self.counts])
            for at, part in enumerate(self.parts)
        ]

    @cached_property
    def shares(self) -> list[Floats]:
        """For each class, every row's share of the whole. Each side's add up to 1 in all."""
        n_classes = np.sum([part.compared for part in self.parts], axis=0)
        share = 1 / np.maximum(n_classes * np.count_nonzero(n_classes), 1)
        return [part.shares * share[self.rows.folds] for part in self.parts]

    @cached_property
    def value(self) -> float:
        """The AUC; NaN if no fold has a pair to compare."""
        found = [mean_concordance(wins, pairs) for wins, pairs in self.counts if pairs.any()]
        return round(float(np.mean(found)), 10) if found else np.nan

    def influence(self) -> Floats:
        """Each row's part in the AUC's error."""
        total = np.zeros(len(self.rows.strata))
        for part, shares in zip(self.parts, self.shares, strict=True):
            if shares.any():
                lost = part.lost + part.tied / 2
                total += shares * (np.average(lost, weights=shares) - lost)
        return total

    def curve(self) -> Roc:
        """The folds' and batches' curves, averaged at each false-positive rate. Empty if none."""
        jumps, bends = np.zeros((2, _STEPS + 1))
        for part, shares in zip(self.parts, self.shares, strict=True):
            start = _step(part.lost[part.positive])
            end = _step((part.lost + part.tied)[part.positive])
            height = shares[part.positive]
            slope = np.where(end > start, height / np.maximum(end - start, 1), 0.0)
            jumps += np.bincount(start, height * (end == start), _STEPS + 1)
            bends += np.bincount(start, slope, _STEPS + 1) - np.bincount(end, slope, _STEPS + 1)
        corners = np.flatnonzero((jumps > 0) | (bends != 0))
        if not len(corners):
            return Roc(np.empty(0), np.empty(0))
        corners = np.union1d(corners, [0, _STEPS])
        tops = jumps.cumsum() + np.append(0.0, bends.cumsum().cumsum()[:-1])
        heights = np.column_stack([tops - jumps, tops])[corners].ravel()
        return Roc(np.repeat(corners / _STEPS, 2), heights.round(10).clip(0, 1))


def _step(rates: Floats) -> Ints:
    steps: Ints = np.ceil(rates * _STEPS - 1e-6).astype(np.intp)
    return steps


def _place(rows: Predictions, scores: Floats, positive: Mask, strata: Ints) -> Placements:
    order = np.lexsort((scores, strata))
    ranked = scores[order]
    changes = (ranked[1:] != ranked[:-1]) | (np.diff(strata[order]) != 0)
    tie = np.empty(len(order), np.intp)
    tie[order] = np.append(0, changes.cumsum())

    def standing(weights: Floats) -> Floats:
        """The weight below each row, level with it, and in all of its stratum."""
        level, whole = np.bincount(tie, weights), np.bincount(strata, weights)
        below = (level.cumsum() - level)[tie] - (whole.cumsum() - whole)[strata]
        return np.array([below, level[tie], whole[strata]])

    below, level, rivals = np.where(
        positive, standing(rows.weights * ~positive), standing(rows.weights * positive)
    )
    wrong = np.where(positive, rivals - below - level, below)
    pairs = np.bincount(rows.folds, rows.weights * rivals) / 2
    divisor = np.where(rivals > 0, rivals, np.inf)
    shares = rows.weights * rivals / np.where(pairs > 0, pairs, 1.0)[rows.folds]
    # Rounding removes what the running sums left over, so that a perfect split is exactly 1.
    return Placements(positive, (wrong / divisor).round(12), level / divisor, shares, pairs > 0)
