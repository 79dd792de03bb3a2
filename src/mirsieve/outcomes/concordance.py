"""Harrell's C: of two patients whose order is known, how often the first to fail scored higher.

Survival and quantities are both judged by it; a quantity counts as a time that is never censored.
`Lifetimes` sorts the times once, `concordance` counts pairs for the search, and `MeanConcordance`
gives the estimate over folds with its interval.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints, Mask, compiled
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.outcomes.intervals import (
    INFLATION,
    concordance_after_search,
    concordance_difference,
    score_limits,
    variance_shape,
)
from mirsieve.outcomes.predictions import Predictions, crossed, totals

_FEWEST_FOR_VARIANCE = 20  # events; with fewer, the observed variance is too noisy to use alone


@dataclass(frozen=True, eq=False)
class RiskSets:
    """Who was at risk at each event, as positions among the sorted rows.

    Rows are sorted by stratum, then by time, with events before the censored. For event ``e``,
    rows ``first[e]:end[e]`` were at risk, and rows ``after[e]:end[e]`` outlived it.
    """

    order: Ints  # (rows,) sorts the rows
    events: Ints  # (events,) the position of each event
    first: Ints  # (events,) the position of the first event tied with it
    after: Ints  # (events,) one past the last event tied with it
    end: Ints  # (events,) one past the last row of its stratum


@dataclass(frozen=True, eq=False)
class Lifetimes:
    """Censored times with weights. Rows are compared only within their stratum."""

    times: Floats
    events: Mask
    weights: Floats
    strata: Ints

    @classmethod
    def of(
        cls, times: Floats, events: Mask, weights: Floats | None = None, strata: Ints | None = None
    ) -> Self:
        """Build one; by default with equal weights, in one stratum."""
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
        ties = tie_codes(strata, times, events)
        positions = np.flatnonzero(events)
        return RiskSets(
            order=order,
            events=positions,
            first=ties.searchsorted(ties[positions]),
            after=ties.searchsorted(ties[positions], "right"),
            end=strata.searchsorted(strata[positions], "right"),
        )


@dataclass(frozen=True, eq=False)
class MeanConcordance:
    """The mean over folds of C within batches. Arrays are (repeats, patients)."""

    value: float
    influence: Floats  # each patient's contribution to its error (the infinitesimal jackknife)
    leverage: Floats  # the same for a score that is noise, in units of its rank
    is_after_search: bool
    n_events: int

    @classmethod
    def of(cls, predictions: Predictions, lifetimes: Lifetimes) -> Self:
        """Compare rows within folds and batches. ``lifetimes`` has the predictions' rows."""
        folds, repeats, patients = predictions.folds, predictions.repeats, predictions.patients
        within_folds = replace(lifetimes, strata=crossed(folds, lifetimes.strata))
        won, compared = pairs_by_row(predictions.scores[:, 0], within_folds)
        pairs = totals(folds, compared) / 2
        has_pairs = pairs > 0
        fold_values = totals(folds, won)[has_pairs] / 2 / pairs[has_pairs]
        value = round(float(fold_values.mean()), 10) if has_pairs.any() else np.nan

        # Every fold with pairs weighs the same in the mean, however many it has.
        pair_shares = np.zeros_like(pairs)
        pair_shares[has_pairs] = 1 / (pairs[has_pairs] * has_pairs.sum())
        shape = (repeats.max() + 1, patients.max() + 1)

        def by_patient(parts: Floats) -> Floats:
            cells = crossed(repeats, patients)
            return totals(cells, parts * pair_shares[folds], shape[0] * shape[1]).reshape(shape)

        later, earlier = comparable_weights(within_folds) * within_folds.weights
        return cls(
            value=value,
            influence=by_patient(won - value * compared),
            leverage=by_patient(later - earlier),
            is_after_search=predictions.after_search,
            n_events=len(np.unique(patients[lifetimes.events])),
        )

    @property
    def estimate(self) -> Estimate:
        """C with a score interval. After a search it is for the panel found on all the patients."""
        if np.isnan(self.value):
            return UNKNOWN
        # Two estimates of what 1 / m + 1 / n is to an AUC: from these scores, and from the design.
        variance = (self.influence.sum(axis=0) ** 2).sum()
        observed_scale = float(variance / max(variance_shape(self.value), 1e-9))
        design_scale = float((self.leverage.sum(axis=0) ** 2).sum())
        scale = max(design_scale, observed_scale)
        if self.is_after_search:
            return concordance_after_search(self.value, scale)
        if self.n_events >= _FEWEST_FOR_VARIANCE and 0.05 < self.value < 0.95:
            scale = observed_scale or scale
        return Estimate(self.value, *score_limits(self.value, scale))

    def minus(self, other: Self) -> Estimate:
        """The difference in C from another score of the same rows, with a paired interval."""
        variance = len(self.influence) * float(((self.influence - other.influence) ** 2).sum())
        return concordance_difference(
            self.value - other.value,
            variance * (INFLATION if self.is_after_search else 1.0),
            patient_share=1 / max(self.n_events, 1),
        )


# Counting pairs


def concordance(scores: Floats, lifetimes: Lifetimes) -> tuple[Floats, float]:
    """The weight of concordant pairs for each row of ``scores`` (..., samples), and of all pairs.

    Tied scores count half, and events at one time are no pair. Scores that are NaN give NaN.

    >>> lifetimes = Lifetimes.of(np.array([1.0, 2, 3, 4]), np.array([True, False, True, False]))
    >>> concordance(np.array([[9.0, 1, 2, 3]]), lifetimes)
    (array([3.]), 4.0)
    """
    sets, candidates = lifetimes.risk_sets, scores.reshape(-1, scores.shape[-1])
    ordered = np.ascontiguousarray(candidates.take(sets.order, axis=1), np.float64)
    wins = _count_wins(ordered, lifetimes.weights[sets.order], sets.events, sets.after, sets.end)
    wins = wins.reshape(scores.shape[:-1])
    # Each pair is counted from both of its rows, hence the half.
    pairs = comparable_weights(lifetimes).sum(axis=0) @ lifetimes.weights / 2
    return np.where(np.isfinite(scores.sum(axis=-1)), wins, np.nan), float(pairs)


def pairs_by_row(scores: Floats, lifetimes: Lifetimes) -> tuple[Floats, Floats]:
    """For each row, the weight of the concordant pairs that it is in, and of all its pairs."""
    weights = lifetimes.weights
    return weights * _concordant_weights(scores, lifetimes), weights * comparable_weights(
        lifetimes
    ).sum(axis=0)


def gehan_scores(lifetimes: Lifetimes) -> Floats:
    """The share of its stratum that surely outlived a row, minus the share that it outlived.

    A score's covariance with these is Gehan's statistic, which counts the same pairs as C.

    >>> gehan_scores(Lifetimes.of(np.array([1.0, 2, 3, 4]), np.array([True, False, True, False])))
    array([ 0.75, -0.25,  0.  , -0.5 ])
    """
    later, earlier = comparable_weights(lifetimes)
    scores: Floats = (later - earlier) / np.bincount(lifetimes.strata, lifetimes.weights)[
        lifetimes.strata
    ]
    return scores


def comparable_weights(lifetimes: Lifetimes) -> Floats:
    """(2, rows): the weight known to have outlived each row, and to have failed before it."""
    sets = lifetimes.risk_sets
    weights, n_rows = lifetimes.weights[sets.order], len(sets.order)
    later, earlier = np.zeros((2, n_rows))
    onward = sums_from(weights)
    later[sets.order[sets.events]] = onward[sets.after] - onward[sets.end]
    # An event counts for every row from `after` up to `end`: step up at one, and down at the other.
    event_weights = weights[sets.events]
    steps_up = np.bincount(sets.after, event_weights, n_rows + 1)
    steps_down = np.bincount(sets.end, event_weights, n_rows + 1)
    earlier[sets.order] = (steps_up - steps_down)[:n_rows].cumsum()
    return np.round([later, earlier], 10)  # rounding error of the sums must not count as a pair


def _concordant_weights(scores: Floats, lifetimes: Lifetimes) -> Floats:
    """For each row, the weight of the other rows with which it forms a concordant pair."""
    sets = lifetimes.risk_sets
    ordered = np.ascontiguousarray(scores.reshape(-1, scores.shape[-1])[:, sets.order], np.float64)
    credits = np.empty_like(ordered)
    credits[:, sets.order] = _count_concordant(
        ordered, lifetimes.weights[sets.order], sets.events, sets.after, sets.end
    )
    return credits.reshape(scores.shape)


@compiled
def _count_concordant(
    scores: Floats, weights: Floats, events: Ints, after: Ints, end: Ints
) -> Floats:
    # Going through every pair is faster than sorting, up to thousands of rows: it vectorises.
    credits = np.zeros_like(scores)
    for candidate in range(len(scores)):
        for event in range(len(events)):
            i, later = events[event], slice(after[event], end[event])
            score, weight, won = scores[candidate, i], weights[i], 0.0
            later_scores, later_weights, later_credits = (
                scores[candidate, later],
                weights[later],
                credits[candidate, later],
            )
            for j in range(len(later_scores)):
                credit = 0.5 * (score > later_scores[j]) + 0.5 * (score >= later_scores[j])
                won += credit * later_weights[j]
                later_credits[j] += credit * weight
            credits[candidate, i] += won
    return credits


@compiled
def _count_wins(scores: Floats, weights: Floats, events: Ints, after: Ints, end: Ints) -> Floats:
    """As `_count_concordant` but only the totals, which is much quicker as nothing is stored."""
    wins = np.zeros(len(scores))
    for candidate in range(len(scores)):
        for event in range(len(events)):
            i, later = events[event], slice(after[event], end[event])
            score, twice_won = scores[candidate, i], 0.0
            later_scores, later_weights = scores[candidate, later], weights[later]
            for j in range(len(later_scores)):
                other, weight = later_scores[j], later_weights[j]
                twice_won += (weight if score > other else 0.0) + (
                    weight if score >= other else 0.0
                )
            wins[candidate] += weights[i] * twice_won / 2
    return wins


def tie_codes(*keys: NDArray[Any]) -> Ints:
    """Number the runs of sorted rows that are equal in all ``keys``.

    >>> tie_codes(np.array([0, 0, 0, 1]), np.array([5.0, 5, 7, 7])).tolist()
    [0, 0, 1, 2]
    """
    starts_run = np.logical_or.reduce([key[1:] != key[:-1] for key in keys])
    return np.append(0, starts_run.cumsum())


def sums_from(values: Floats) -> Floats:
    """The sum of the rows from each position on, with a last row of zeros."""
    sums = np.zeros((len(values) + 1, *values.shape[1:]))
    np.cumsum(values[::-1], axis=0, out=sums[-2::-1])
    return sums
