"""A cohort's follow-up, or its quantity, in the order of its samples."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.outcomes import TimeUnit
from mirsieve.core.wording import counted


@dataclass(frozen=True, eq=False)
class FollowUp:
    """How long each sample's patient was followed, and whether that ended in the event."""

    name: str  # of the event's column
    columns: tuple[str, ...]  # all that were read
    times: Floats
    events: Mask
    unit: TimeUnit | None  # None where nothing tells
    untimed: tuple[int, int] = (0, 0)  # events, and censored samples, left out for lack of a time
    contradicted: tuple[str, ...] = ()  # samples marked as censored that have a time of the event

    def take(self, rows: Mask | Ints) -> Self:
        """The same for only some samples."""
        return replace(self, times=self.times[rows], events=self.events[rows])

    def in_brief(self) -> str:
        """Events and censored samples in a few words."""
        n_events = int(self.events.sum())
        return (
            f"{self.name}: {counted(n_events, 'event')}, {len(self.events) - n_events:,} censored"
        )


@dataclass(frozen=True, eq=False)
class Measurements:
    """A number for each sample."""

    name: str
    values: Floats
    grades: dict[float, str]  # the name of each value, rising; empty unless they are a few grades

    @property
    def columns(self) -> tuple[str, ...]:
        """All that were read."""
        return (self.name,)

    def take(self, rows: Mask | Ints) -> Self:
        """The same for only some samples."""
        return replace(self, values=self.values[rows])

    def in_brief(self) -> str:
        """The range, or the count of each grade."""
        if not self.grades:
            return f"{self.name}: {self.values.min():g} to {self.values.max():g}"
        counts = (
            f"{grade} {np.count_nonzero(self.values == value):,}"
            for value, grade in self.grades.items()
        )
        return f"{self.name}: {', '.join(counts)}"


NumericOutcome = FollowUp | Measurements
