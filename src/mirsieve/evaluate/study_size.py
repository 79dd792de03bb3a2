"""The fewest patients with whom a validation study would reach its aim."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from mirsieve.core.arrays import Floats
from mirsieve.outcomes.precision import Precision

MOST_PATIENTS = 10**6
_FEWEST_IN_STRATUM = 10  # below which no interval can be trusted to be as planned
_DEVIATES = ndtri((np.arange(100) + 0.5) / 100)  # of a hundred equally likely studies


@dataclass(frozen=True, eq=False)
class PlannedStudy:
    """A cohort that is yet to be collected. A size is None if no study would do."""

    precision: Precision
    shares: Floats  # of its strata
    rarest: float  # the share of the patients that limits it
    has_events: bool

    def for_width(self, value: float, width: float) -> int | None:
        """So many that half of such studies get an interval no wider."""
        return self._fewest(lambda n: bool(np.median(np.diff(self._intervals(value, n))) <= width))

    def to_beat(self, value: float, rival: float, power: float) -> int | None:
        """So many that a share ``power`` of such studies get an interval above the rival."""
        return self._fewest(lambda n: (self._intervals(value, n)[:, 0] > rival).mean() >= power)

    def events(self, n_patients: int | None) -> int | None:
        """The cases or events among so many."""
        return round(n_patients * self.shares[-1]) if n_patients and self.has_events else None

    def _intervals(self, value: float, n: int) -> Floats:
        observed = np.clip([self.precision.quantile(value, n, z) for z in _DEVIATES], 0, 1)
        return np.array([self.precision.limits(estimate, n) for estimate in observed])

    def _fewest(self, suffices: Callable[[int], bool]) -> int | None:
        sizes = range(math.ceil(_FEWEST_IN_STRATUM / self.rarest - 1e-9), MOST_PATIENTS)
        position = bisect_left(sizes, True, key=suffices)
        return sizes[position] if position < len(sizes) else None
