"""What may be claimed of a cohort's numbers, and what a panel expects of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.options.words import Scale

SCALE_WORDS: dict[Scale, str] = {
    "counts": "read counts",
    "linear": "linear values",
    "log": "log values",
    "ct": "Ct values",
}
MOST_CYCLES = 50  # no qPCR runs longer, and no log2 abundance comes near
USUAL_CT = 20  # a median from here up is likelier a Ct than a log
ENOUGH_MIRNAS = 10  # for a sample's total or spread to say anything


@dataclass(frozen=True)
class Units:
    """Values stay as stored; this says what a difference between their normalised logs means."""

    direction_known: bool = True  # False: a higher value may mean more RNA or less
    log_base: float | None = 2.0  # of the normalised logs; None where nothing shows it
    anchor: str | None = None  # the study on whose platform the other studies were put

    @property
    def to_log2(self) -> float | None:
        """What turns such a difference into a log2 fold change; None if none can be claimed.

        >>> round(Units(log_base=10).to_log2, 2), Units(direction_known=False).to_log2
        (3.32, None)
        """
        return math.log2(self.log_base) if self.direction_known and self.log_base else None


@dataclass(frozen=True, kw_only=True)
class Expected:
    """What a panel expects of a table to be scored. For training, nothing is expected."""

    scale: Scale | None = None  # settles what the table leaves open, but never overrides it
    names: Mapping[str, str] = field(default_factory=dict)  # a name map: these are features

    @classmethod
    def for_panel(cls, scale: Scale, names: Mapping[str, str] | None = None) -> "Expected":
        """Of a panel that was trained on this scale."""
        return cls(scale=scale, names=names or {})

    @property
    def each_alone(self) -> bool:
        """Whether samples are to be scored, so that none may decide how another is read."""
        return self.scale is not None


def not_run_in(not_run: pd.DataFrame | None, columns: Sequence[str]) -> Mask | None:
    """A cohort's marks for any ``columns``, of which controls have none."""
    if not_run is None:
        return None
    return not_run.reindex(columns=list(columns), fill_value=False).to_numpy(dtype=bool)
