"""The AUC: counted quickly for the search, and taken apart for ROC curves and intervals.

With more than two classes it is the mean over classes, each against the rest. Samples are compared
only within their batch, and the AUC of a cross-validation is the mean over its folds.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask, compiled
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.outcomes.base import mean_concordance
from mirsieve.outcomes.concordance import tie_codes
from mirsieve.outcomes.intervals import (
    FEWEST_FOR_NORMAL,
    concordance_after_search,
    concordance_difference,
    inflation,
    score_limits,
    variance_shape,
)
from mirsieve.outcomes.predictions import Predictions, crossed, totals

_BLOCK = 1 << 15  # scores worked on at once, few enough to stay in the cache
_GRID = 2000  # false-positive rates are rounded up to one in so many, which never flatters
_RESAMPLES = 500  # of the bootstrap, which then errs by about 3% in a standard error


# Counting pairs


def auc(logits: Floats, y: Ints, weights: Floats, batches: Ints | None = None) -> float:
    """One-against-rest AUC of log-probabilities (samples, classes), each up to a constant.

    >>> logits = np.array([[0, -2.0], [0, 1.0], [0, 0.5], [0, 3.0]])
    >>> auc(logits, np.array([0, 0, 1, 1]), np.ones(4))
    0.75
    """
    return float(mean_concordance(*concordance(logits, y, weights, batches)))


def concordance(
    logits: Floats, y: Ints, weights: Floats, batches: Ints | None = None
) -> tuple[Floats, Floats]:
    """The weight of concordant pairs (..., classes), and of all pairs (classes,).

    A pair is a sample of the class and one of another class, from one batch if there are batches.
    Ties count half. Scores that are NaN give NaN. Of two classes only the last is counted.
    """
    odds = log_odds(logits)
    candidates = np.ascontiguousarray(odds, np.float64).reshape(-1, *odds.shape[-2:])
    strata = np.zeros(len(y), np.intp) if batches is None else batches
    wins, pairs = np.zeros(candidates.shape[:2]), np.zeros(candidates.shape[1])
    below = np.zeros(strata.max() + 1)
    codes = y - 1 if len(pairs) == 1 else y
    _count_pairs(
        candidates, candidates.argsort(axis=-1), codes, weights, strata, below, wins, pairs
    )
    return wins.reshape(odds.shape[:-1]), pairs


def log_odds(logits: Floats) -> Floats:
    """Each class's log-odds against the rest: (..., samples, classes) to (..., classes, samples).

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


def log_odds_by_class(logits: Floats) -> dict[int, Floats]:
    """The `log_odds` of (samples, classes), by the code of their class."""
    odds = log_odds(logits)
    return {1: odds[0]} if len(odds) == 1 else dict(enumerate(odds))


def _against_the_rest(logits: Floats) -> None:
    """Turn log-probabilities (candidates, classes, samples) into log-odds, in place."""
    logits -= logits.max(axis=1, keepdims=True)
    # The other classes are added up without the top one, or they would be lost in rounding.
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
    """Fill in ``wins`` and ``pairs`` by one pass over the samples in rising ``order`` of score.

    ``below`` is working space: the weight of the other side passed so far, in each stratum.
    """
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
                # Counting the other side below a tie, and then below or in it, gives a tie half.
                for position in range(start, end):
                    i = rising[position]
                    twice_won += (y[i] == code) * weights[i] * below[strata[i]]
                for position in range(start, end):
                    i = rising[position]
                    below[strata[i]] += (y[i] != code) * weights[i]
                for position in range(start, end):
                    i = rising[position]
                    twice_won += (y[i] == code) * weights[i] * below[strata[i]]
                start = end
            wins[candidate, code] = np.nan if np.isnan(values[rising[-1]]) else twice_won / 2
        for i in range(n):
            pairs[code] += (y[i] == code) * weights[i] * below[strata[i]]


# Placements and the ROC curve


@dataclass(frozen=True, eq=False)
class Roc:
    """The corners of a ROC curve, from (0, 0) to (1, 1), to be joined by straight lines."""

    false_positive_rate: Floats
    sensitivity: Floats

    @property
    def area(self) -> float:
        """The area under the curve."""
        return float(np.trapezoid(self.sensitivity, self.false_positive_rate))


@dataclass(frozen=True, eq=False)
class Placements:
    """DeLong's placement values for one class against the rest.

    Each row is compared with the rows of the other side in its fold and batch.
    """

    positive: Mask
    discordant: Floats  # the share of the other side that is in the wrong order with a row
    tied: Floats  # the share that has the same score
    shares: Floats  # its share of its fold's pairs: in a fold with any, each side's add up to 1
    compared: Mask  # (folds,) whether there is any pair


@dataclass(frozen=True, eq=False)
class Area:
    """An AUC as a mean over classes and then folds, with the placements that it is made of."""

    rows: Predictions
    parts: tuple[Placements, ...]
    counts: list[tuple[Floats, Floats]]  # each fold's wins and pairs, for each part

    @classmethod
    def of(cls, rows: Predictions) -> Area:
        """Place every class against the rest; of two classes, only the last."""
        strata = np.unique(crossed(rows.folds, rows.batches), return_inverse=True)[1]
        parts = tuple(
            _placements(rows, odds, rows.strata == code, strata)
            for code, odds in log_odds_by_class(rows.scores).items()
        )
        counts = []
        for fold in np.unique(rows.folds):
            tested = rows.take(rows.folds == fold)
            counts.append(concordance(tested.scores, tested.strata, tested.weights, tested.batches))
        return cls(rows, parts, counts)

    def by_class(self) -> list[Area]:
        """The AUC of each class alone against the rest."""
        return [
            Area(self.rows, (part,), [(wins[[code]], pairs[[code]]) for wins, pairs in self.counts])
            for code, part in enumerate(self.parts)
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
        fold_aucs = [mean_concordance(wins, pairs) for wins, pairs in self.counts if pairs.any()]
        return round(float(np.mean(fold_aucs)), 10) if fold_aucs else np.nan

    def influence(self) -> Floats:
        """Each row's contribution to the AUC's error; their squares add up to DeLong's variance."""
        total = np.zeros(len(self.rows.strata))
        for part, shares in zip(self.parts, self.shares, strict=True):
            if shares.any():
                discordant = part.discordant + part.tied / 2
                total += shares * (np.average(discordant, weights=shares) - discordant)
        return total

    def curve(self) -> Roc:
        """The folds' and batches' curves, averaged at each false-positive rate. Empty if none."""
        # A positive row raises the curve by its share: at once where it ties with no negative row
        # (a jump), and otherwise along a slope from `start` to `end` (two bends).
        jumps, bends = np.zeros((2, _GRID + 1))
        for part, shares in zip(self.parts, self.shares, strict=True):
            start = _grid_steps(part.discordant[part.positive])
            end = _grid_steps((part.discordant + part.tied)[part.positive])
            height = shares[part.positive]
            slope = np.where(end > start, height / np.maximum(end - start, 1), 0.0)
            jumps += np.bincount(start, height * (end == start), _GRID + 1)
            bends += np.bincount(start, slope, _GRID + 1) - np.bincount(end, slope, _GRID + 1)
        corners = np.flatnonzero((jumps > 0) | (bends != 0))
        if not len(corners):
            return Roc(np.empty(0), np.empty(0))
        corners = np.union1d(corners, [0, _GRID])
        tops = jumps.cumsum() + np.append(0.0, bends.cumsum().cumsum()[:-1])
        heights = np.column_stack([tops - jumps, tops])[corners].ravel()
        return Roc(np.repeat(corners / _GRID, 2), heights.round(10).clip(0, 1))


def _placements(rows: Predictions, scores: Floats, positive: Mask, strata: Ints) -> Placements:
    """Place each row among the rows of the other side in its stratum."""
    order = np.lexsort((scores, strata))
    tie = np.empty(len(order), np.intp)
    tie[order] = tie_codes(strata[order], scores[order])

    def weights_around(weights: Floats) -> Floats:
        """The weight below each row, tied with it, and in all of its stratum."""
        in_tie, in_stratum = np.bincount(tie, weights), np.bincount(strata, weights)
        below = (in_tie.cumsum() - in_tie)[tie] - (in_stratum.cumsum() - in_stratum)[strata]
        return np.array([below, in_tie[tie], in_stratum[strata]])

    of_negatives = weights_around(rows.weights * ~positive)
    of_positives = weights_around(rows.weights * positive)
    below, tied, others = np.where(positive, of_negatives, of_positives)
    discordant = np.where(positive, others - below - tied, below)
    pairs = np.bincount(rows.folds, rows.weights * others) / 2
    divisor = np.where(others > 0, others, np.inf)
    return Placements(
        positive=positive,
        # Rounding removes what the running sums left over, so that a perfect split is exactly 1.
        discordant=(discordant / divisor).round(12),
        tied=tied / divisor,
        shares=rows.weights * others / np.where(pairs > 0, pairs, 1.0)[rows.folds],
        compared=pairs > 0,
    )


def _grid_steps(rates: Floats) -> Ints:
    """False-positive rates as whole steps of the grid, rounded up."""
    steps: Ints = np.ceil(rates * _GRID - 1e-6).astype(np.intp)
    return steps


# Intervals


def auc_after_search(area: Area) -> Estimate:
    """The mean over outer folds, with an interval for the final panel's true AUC."""
    if math.isnan(area.value):
        return UNKNOWN
    return concordance_after_search(area.value, _variance_scale(area), _per_pair(area))


def of_fixed_panel(areas: Sequence[Area], seed: int) -> list[Estimate]:
    """Intervals for a locked panel's AUC, followed by those of any single classes.

    The variance is DeLong's, or a bootstrap's if any patient has several rows.
    """
    rows = areas[0].rows
    if np.bincount(rows.patients).max() == 1:
        variances = [rows.variance(area.influence()) for area in areas]
    else:
        variances = _bootstrap_variances(rows, seed)[: len(areas)]
    return [
        _locked_interval(area, variance) for area, variance in zip(areas, variances, strict=True)
    ]


def delong(area: Area) -> Estimate:
    """A fixed score's AUC with DeLong's interval, a patient's rows being one cluster."""
    return _locked_interval(area, area.rows.variance(area.influence()))


def paired_difference(first: Predictions, second: Predictions) -> Estimate:
    """The first's AUC minus the second's on the same rows, by DeLong's paired variance."""
    first_area, second_area = Area.of(first), Area.of(second)
    gap = first_area.value - second_area.value
    if math.isnan(gap):
        return UNKNOWN
    variance = first.variance(first_area.influence() - second_area.influence())
    return concordance_difference(
        gap, inflation(first) * variance, _patient_shares(first_area).max()
    )


def _locked_interval(area: Area, variance: float) -> Estimate:
    """The normal interval, widened to the score interval near 0 or 1 or with few patients."""
    if math.isnan(value := area.value):
        return UNKNOWN
    low, high = value - Z * math.sqrt(variance), value + Z * math.sqrt(variance)
    has_few_patients = _patient_shares(area).max() > 1 / FEWEST_FOR_NORMAL + 1e-9
    if has_few_patients or low <= 0 or high >= 1 or high - low < 1e-6:
        least, most = score_limits(value, _variance_scale(area), _per_pair(area))
        low, high = min(low, least), max(high, most)
    return Estimate(value, max(low, 0.0), min(high, 1.0))


def _bootstrap_variances(rows: Predictions, seed: int) -> list[float]:
    """The variance of the mean AUC and then of each class's, by resampling whole patients.

    Each patient is replaced by one drawn from those with samples in the same classes.
    """
    has_class = np.zeros((rows.patients.max() + 1, rows.scores.shape[1]), bool)
    has_class[rows.patients, rows.strata] = True
    groups = np.unique(has_class, axis=0, return_inverse=True)[1].ravel()
    by_group, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
    starts = (sizes.cumsum() - sizes)[groups]
    rng = np.random.default_rng([seed, 5])
    # The scores are the same in every resample, so they are sorted once.
    odds = np.ascontiguousarray(log_odds(rows.scores), np.float64)[None]
    order, codes = odds.argsort(axis=-1), rows.strata - (odds.shape[1] == 1)
    wins, pairs = np.zeros((2, _RESAMPLES, 1, odds.shape[1]))
    below, group_sizes = np.zeros(rows.batches.max() + 1), sizes[groups]
    for won, compared in zip(wins, pairs[:, 0], strict=True):
        drawn = by_group[starts + (rng.random(len(groups)) * group_sizes).astype(np.intp)]
        weights = rows.weights * np.bincount(drawn, minlength=len(groups))[rows.patients]
        _count_pairs(odds, order, codes, weights, rows.batches, below, won, compared)
    by_class = wins[:, 0] / np.where(pairs[:, 0] > 0, pairs[:, 0], np.nan)
    n_classes = np.isfinite(by_class).sum(axis=1)
    means = np.nansum(by_class, axis=1) / np.where(n_classes > 0, n_classes, np.nan)
    aucs = np.column_stack([means, by_class])
    defined = (draws[~np.isnan(draws)] for draws in aucs.T)
    return [float(draws.var()) if len(draws) else 0.0 for draws in defined]


def _variance_scale(area: Area) -> float:
    """1 / m + 1 / n, or more if a few misplaced patients make DeLong's variance the larger."""
    observed = area.rows.by_patient(area.influence()).sum(axis=0)
    shares = _patient_shares(area)
    return float(max(shares @ shares, observed @ observed / max(variance_shape(area.value), 1e-9)))


def _per_pair(area: Area) -> float:
    """The term 1 / mn of the AUC's variance, for m patients against n, generalised to weights."""
    total = 0.0
    for part, shares in zip(area.parts, area.shares, strict=True):
        if shares.any():
            sides = (
                totals(area.rows.patients, shares * side)
                for side in (part.positive, ~part.positive)
            )
            total += math.prod(side @ side / side.sum() for side in sides)
    return total


def _patient_shares(area: Area) -> Floats:
    """How much of the AUC rests on each patient in each class: 1 / m, of m against one class.

    A patient is among the rest for every other class, but cannot be on the wrong side of them all
    at once, so those shares are averaged rather than added.
    """
    rows = area.rows
    n_others = max(sum(part.compared.any() for part in area.parts) - 1, 1)
    shares = np.zeros(len(rows.strata))
    for part, class_shares in zip(area.parts, area.shares, strict=True):
        shares += np.where(part.positive, class_shares, class_shares / n_others)
    return totals(rows.patients * rows.scores.shape[1] + rows.strata, shares)
