"""Censored times, sorted once for every statistic that asks who was at risk when.

Harrell's C: of two patients whose order is known, how often the first to fail scored higher.

Harrell's C over folds, with the interval that an AUC has.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask, compiled
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.outcomes.intervals import (
    INFLATION,
    after_search,
    crossed,
    score_limits,
    variance_shape,
)
from mirsieve.outcomes.predictions import Predictions, totals


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Rows by stratum and time, events before the censored; and positions in that order."""

    order: Ints  # (rows,)
    events: Ints  # (events,) the position of each
    first: Ints  # (events,) of the first event tied with it: the rows at risk begin here
    after: Ints  # (events,) one past the last such event: the rows that outlived it begin here
    end: Ints  # (events,) one past its stratum


@dataclass(frozen=True, eq=False)
class Lifetimes:
    """Rows are compared only within their stratum."""

    times: Floats
    events: Mask
    weights: Floats
    strata: Ints

    @classmethod
    def of(
        cls, times: Floats, events: Mask, weights: Floats | None = None, strata: Ints | None = None
    ) -> Self:
        """By default with equal weights, in one stratum."""
        return cls(
            times,
            events,
            np.ones(len(times)) if weights is None else weights,
            np.zeros(len(times), np.intp) if strata is None else strata,
        )

    def take(self, rows: Ints | Mask) -> Self:
        """Only some rows."""
        return type(self)(
            self.times[rows], self.events[rows], self.weights[rows], self.strata[rows]
        )

    @property
    def n_events(self) -> float:
        """The weight of the events."""
        return float(self.weights @ self.events)

    @cached_property
    def risk_sets(self) -> RiskSets:
        """Who was at risk at each event."""
        order = np.lexsort((~self.events, self.times, self.strata))
        strata, times, events = self.strata[order], self.times[order], self.events[order]
        changes = (strata[1:] != strata[:-1]) | (times[1:] != times[:-1])
        ties = np.append(0, (changes | (events[1:] != events[:-1])).cumsum())
        at = np.flatnonzero(events)
        return RiskSets(
            order=order,
            events=at,
            first=ties.searchsorted(ties[at]),
            after=ties.searchsorted(ties[at], "right"),
            end=strata.searchsorted(strata[at], "right"),
        )


def sums_from(values: Floats) -> Floats:
    """The sum of the rows from each position on, with a last row of zeros."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values[::-1], axis=0, out=sums[-2::-1])
    return sums


def concordance(scores: Floats, lifetimes: Lifetimes) -> tuple[Floats, float]:
    """Weighted pairs in the right order for each row of ``scores`` (..., samples), and all pairs.

    Tied scores count half, and events at one time are no pair. Scores that are NaN give NaN.

    >>> lifetimes = Lifetimes.of(np.array([1.0, 2, 3, 4]), np.array([True, False, True, False]))
    >>> concordance(np.array([[9.0, 1, 2, 3]]), lifetimes)
    (array([3.]), 4.0)
    """
    credits, compared = _credits(scores, lifetimes), rivals(lifetimes).sum(axis=0)
    wins = credits @ lifetimes.weights / 2
    return wins + 0 * scores.sum(axis=-1), float(compared @ lifetimes.weights / 2)


def pairs_by_row(scores: Floats, lifetimes: Lifetimes) -> tuple[Floats, Floats]:
    """The weight of the pairs that each row is in: those in the right order, and all."""
    weights = lifetimes.weights
    return weights * _credits(scores, lifetimes), weights * rivals(lifetimes).sum(axis=0)


def gehan_scores(lifetimes: Lifetimes) -> Floats:
    """The share of its stratum that surely outlived a row, less the share that it outlived.

    A score's covariance with these is Gehan's statistic, which counts the same pairs as C.

    >>> gehan_scores(Lifetimes.of(np.array([1.0, 2, 3, 4]), np.array([True, False, True, False])))
    array([ 0.75, -0.25,  0.  , -0.5 ])
    """
    later, earlier = rivals(lifetimes)
    scores: Floats = (later - earlier) / np.bincount(lifetimes.strata, lifetimes.weights)[
        lifetimes.strata
    ]
    return scores


def rivals(lifetimes: Lifetimes) -> Floats:
    """(2, rows): the weight known to have outlived each row, and to have failed before it."""
    sets = lifetimes.risk_sets
    weights, n = lifetimes.weights[sets.order], len(sets.order)
    onward, own = sums_from(weights), weights[sets.events]
    found = np.zeros((2, n))
    found[0, sets.order[sets.events]] = onward[sets.after] - onward[sets.end]
    steps = np.bincount(sets.after, own, n + 1) - np.bincount(sets.end, own, n + 1)
    found[1, sets.order] = steps[:n].cumsum()
    return found.round(10)  # what running sums leave over must not count as a pair


def _credits(scores: Floats, lifetimes: Lifetimes) -> Floats:
    """For each row, the weight of its rivals that are on the right side of it."""
    sets = lifetimes.risk_sets
    ordered = np.ascontiguousarray(scores.reshape(-1, scores.shape[-1])[:, sets.order], np.float64)
    credits = np.empty_like(ordered)
    credits[:, sets.order] = _count(
        ordered, lifetimes.weights[sets.order], sets.events, sets.after, sets.end
    )
    return credits.reshape(scores.shape)


@compiled
def _count(scores: Floats, weights: Floats, events: Ints, after: Ints, end: Ints) -> Floats:
    # Going through every pair is faster than sorting, up to thousands of rows: it vectorises.
    credits = np.zeros_like(scores)
    for candidate in range(len(scores)):
        for at in range(len(events)):
            i, later = events[at], slice(after[at], end[at])
            own, weight, won = scores[candidate, i], weights[i], 0.0
            theirs, shares, gained = (
                scores[candidate, later],
                weights[later],
                credits[candidate, later],
            )
            for j in range(len(theirs)):
                credit = 0.5 * (own > theirs[j]) + 0.5 * (own >= theirs[j])
                won += credit * shares[j]
                gained[j] += credit * weight
            credits[candidate, i] += won
    return credits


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
