"""What may be claimed of a cohort's numbers."""

import math
from dataclasses import dataclass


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
