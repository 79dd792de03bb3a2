"""Censored times, sorted once for every statistic that asks who was at risk when."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask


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
