"""The AUC that the search maximises and that every report quotes.

The AUC taken apart: where each sample stands among its rivals of other classes.

These placements give the ROC curve and DeLong's variance.

Intervals after a cross-validated search, for a difference in AUC, and on a held-out set.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask, compiled
from mirsieve.core.estimate import UNKNOWN, Estimate, Z, proportion
from mirsieve.outcomes.base import mean_concordance
from mirsieve.outcomes.intervals import (
    FEWEST_FOR_NORMAL,
    INFLATION,
    after_search,
    score_limits,
    variance_shape,
)
from mirsieve.outcomes.predictions import Predictions, totals

_BLOCK = 1 << 15  # scores worked on at once, few enough to stay in the cache


def log_odds(logits: Floats) -> Floats:
    """Each class against the rest: (..., samples, classes) to (..., classes, samples).

    Of two classes only the last is returned, since the other mirrors it.
    """
    if logits.shape[-1] == 2:
        return (logits[..., 1] - logits[..., 0])[..., None, :]
    odds = np.array(logits.mT, np.float64, order="C")
    candidates = odds.reshape(-1, *odds.shape[-2:])
    step = 1 + _BLOCK // max(candidates[0].size, 1)
    for start in range(0, len(candidates), step):
        _against_the_rest(candidates[start : start + step])
    return odds


def concordance(
    logits: Floats, y: Ints, weights: Floats, batches: Ints | None = None
) -> tuple[Floats, Floats]:
    """Weighted pairs in the right order (..., classes), and all pairs (classes,).

    A pair is a sample of the class and one of another class, from one batch if there are batches.
    Ties count half. Scores that are NaN give NaN.
    """
    odds = log_odds(logits)
    rows = np.ascontiguousarray(odds, np.float64).reshape(-1, *odds.shape[-2:])
    strata = np.zeros(len(y), np.intp) if batches is None else batches
    wins, pairs, below = (
        np.zeros(rows.shape[:2]),
        np.zeros(rows.shape[1]),
        np.zeros(strata.max() + 1),
    )
    codes = y - (len(pairs) == 1)
    _count_pairs(rows, rows.argsort(axis=-1), codes, weights, strata, below, wins, pairs)
    return wins.reshape(odds.shape[:-1]), pairs


def auc(logits: Floats, y: Ints, weights: Floats, batches: Ints | None = None) -> float:
    """One-against-rest AUC of log-probabilities (samples, classes), each up to a constant.

    >>> logits = np.array([[0, -2.0], [0, 1.0], [0, 0.5], [0, 3.0]])
    >>> auc(logits, np.array([0, 0, 1, 1]), np.ones(4))
    0.75
    """
    return float(mean_concordance(*concordance(logits, y, weights, batches)))


def _against_the_rest(logits: Floats) -> None:
    """In place, on (candidates, classes, samples)."""
    logits -= logits.max(axis=1, keepdims=True)
    # The top class's rivals are added up without it, or they would be lost in rounding.
    top = logits == 0
    shares = np.exp(np.maximum(logits, -700.0))
    shares -= top
    rest = shares.sum(axis=1, keepdims=True) - shares
    rest += top.sum(axis=1, keepdims=True, dtype=np.int32) - top
    logits -= np.log(rest, out=rest)


@compiled
def _count_pairs(
    odds: Floats,
    order: Ints,
    y: Ints,
    weights: Floats,
    strata: Ints,
    below: Floats,
    wins: Floats,
    pairs: Floats,
) -> None:
    n_candidates, n_classes, n = odds.shape
    for code in range(n_classes):
        for candidate in range(n_candidates):
            values, rising = odds[candidate, code], order[candidate, code]
            for stratum in range(len(below)):
                below[stratum] = 0.0
            twice_won, start = 0.0, 0
            while start < n:
                end = start + 1
                while end < n and values[rising[end]] == values[rising[start]]:
                    end += 1
                if end == start + 1:
                    i = rising[start]
                    twice_won += 2 * (y[i] == code) * weights[i] * below[strata[i]]
                    below[strata[i]] += (y[i] != code) * weights[i]
                    start = end
                    continue
                # Counting the rivals below a tie, and then below or in it, gives a tie half.
                for at in range(start, end):
                    i = rising[at]
                    twice_won += (y[i] == code) * weights[i] * below[strata[i]]
                for at in range(start, end):
                    i = rising[at]
                    below[strata[i]] += (y[i] != code) * weights[i]
                for at in range(start, end):
                    i = rising[at]
                    twice_won += (y[i] == code) * weights[i] * below[strata[i]]
                start = end
            wins[candidate, code] = np.nan if np.isnan(values[rising[-1]]) else twice_won / 2
        for i in range(n):
            pairs[code] += (y[i] == code) * weights[i] * below[strata[i]]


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


_RATE_UPWARD_INFLATION = 3.0  # a better panel and a luckier threshold; set by simulation
_RESAMPLES = 500


def paired_difference(first: Predictions, second: Predictions) -> Estimate:
    """The first's AUC less the second's, on the same rows.

    The variance is DeLong's for paired curves, by patient, inflated as for one AUC. Half a
    patient's worth of doubt is added, since two perfect results do not prove two models equal.
    """
    a, b = Area.of(first), Area.of(second)
    gap = a.value - b.value
    if math.isnan(gap):
        return UNKNOWN
    variance = a.rows.variance(a.influence() - b.influence())
    inflation = INFLATION if first.after_search else 1.0
    reach = Z * math.sqrt(inflation * variance + (_patient_shares(a).max() / 2) ** 2)
    return Estimate(gap, max(gap - reach, -1.0), min(gap + reach, 1.0))


def auc_after_search(area: Area) -> Estimate:
    """The mean over outer folds, with an interval for the final panel's true AUC."""
    if math.isnan(area.value):
        return UNKNOWN
    return after_search(area.value, _variance_scale(area), _per_pair(area))


def share_after_search(value: float, n: float) -> Estimate:
    """Wilson's interval for a success rate among ``n`` patients, widened for the search."""
    share = proportion(value, n / INFLATION)
    return Estimate(share.value, share.low, proportion(value, n / _RATE_UPWARD_INFLATION).high)


def of_fixed_panel(areas: Sequence[Area], seed: int) -> list[Estimate]:
    """On a held-out set, for the whole AUC followed by any classes' own.

    The variance is DeLong's, or a bootstrap's if any patient has several rows. Where a normal
    approximation fails, at 0 or 1 or with few patients, it is widened to the score interval.
    """
    rows = areas[0].rows
    if np.bincount(rows.patients).max() == 1:
        variances = [rows.variance(area.influence()) for area in areas]
    else:
        variances = _bootstrap_variances(rows, seed)[: len(areas)]
    return [_normal(area, variance) for area, variance in zip(areas, variances, strict=True)]


def _normal(area: Area, variance: float) -> Estimate:
    if math.isnan(value := area.value):
        return UNKNOWN
    low, high = value - Z * math.sqrt(variance), value + Z * math.sqrt(variance)
    few = _patient_shares(area).max() > 1 / FEWEST_FOR_NORMAL + 1e-9
    if few or low <= 0 or high >= 1 or high - low < 1e-6:
        least, most = score_limits(value, _variance_scale(area), _per_pair(area))
        low, high = min(low, least), max(high, most)
    return Estimate(value, max(low, 0.0), min(high, 1.0))


def _bootstrap_variances(rows: Predictions, seed: int) -> list[float]:
    """Patients are redrawn among those with samples in the same classes."""
    held = np.zeros((rows.patients.max() + 1, rows.scores.shape[1]), bool)
    held[rows.patients, rows.strata] = True
    kinds = np.unique(held, axis=0, return_inverse=True)[1].ravel()
    line, sizes = np.argsort(kinds, kind="stable"), np.bincount(kinds)
    starts, rng = (sizes.cumsum() - sizes)[kinds], np.random.default_rng([seed, 5])
    aucs = []
    for _ in range(_RESAMPLES):
        drawn = line[starts + (rng.random(len(kinds)) * sizes[kinds]).astype(np.intp)]
        weights = rows.weights * np.bincount(drawn, minlength=len(kinds))[rows.patients]
        wins, pairs = concordance(rows.scores, rows.strata, weights, rows.batches)
        aucs.append([mean_concordance(wins, pairs), *wins / np.where(pairs > 0, pairs, np.nan)])
    defined = (own[~np.isnan(own)] for own in np.transpose(aucs))
    return [float(own.var()) if len(own) else 0.0 for own in defined]


def _patient_shares(area: Area) -> Floats:
    """How much of the AUC rests on each patient in each class: 1 / m, of m against one class.

    A patient is a rival of every other class, but cannot be on the wrong side of them all at
    once, so these shares are averaged rather than added.
    """
    rows = area.rows
    n_others = max(sum(part.compared.any() for part in area.parts) - 1, 1)
    shares = np.zeros(len(rows.strata))
    for part, own in zip(area.parts, area.shares, strict=True):
        shares += np.where(part.positive, own, own / n_others)
    return totals(rows.patients * rows.scores.shape[1] + rows.strata, shares)


def _variance_scale(area: Area) -> float:
    """1 / m + 1 / n, or more if a few misplaced patients make DeLong's variance the larger."""
    observed = area.rows.by_patient(area.influence()).sum(axis=0)
    shares = _patient_shares(area)
    return float(max(shares @ shares, observed @ observed / max(variance_shape(area.value), 1e-9)))


def _per_pair(area: Area) -> float:
    """1 / mn, of m patients against n."""
    total = 0.0
    for part, shares in zip(area.parts, area.shares, strict=True):
        if shares.any():
            sides = (
                totals(area.rows.patients, shares * side)
                for side in (part.positive, ~part.positive)
            )
            total += math.prod(side @ side / side.sum() for side in sides)
    return total
