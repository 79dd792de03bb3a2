"""Harrell's C: of two patients whose order is known, how often the first to fail scored higher."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints, compiled
from mirsieve.outcomes.numeric.lifetimes import Lifetimes, sums_from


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
