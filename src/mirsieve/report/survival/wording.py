"""Times in years or months, whatever the sheet had, and p-values."""

import math
from dataclasses import dataclass
from typing import Self

from mirsieve.core.options.outcomes import DAYS_IN, TimeUnit
from mirsieve.report.formatting import fixed, significant

_LEAST_SPAN: dict[TimeUnit, float] = {"years": 3, "months": 3, "days": 0}


@dataclass(frozen=True)
class TimeAxis:
    """The unit in which times are shown."""

    unit: TimeUnit | None
    length: float  # of that unit, in the sheet's own

    @classmethod
    def of(cls, longest: float, unit: TimeUnit | None) -> Self:
        """The longest unit of which ``longest`` holds a few.

        >>> TimeAxis.of(1670, "days").written(1670)
        '4.6 years'
        """
        if unit is None:
            return cls(None, 1.0)
        days = longest * DAYS_IN[unit]
        shown = next(name for name, least in _LEAST_SPAN.items() if days >= least * DAYS_IN[name])
        return cls(shown, DAYS_IN[shown] / DAYS_IN[unit])

    def written(self, time: float) -> str:
        """With its unit. A median that is NaN was not reached."""
        if math.isnan(time):
            return "not reached"
        return f"{significant(time / self.length)} {self.unit or ''}".strip()


def p_value(p: float) -> str:
    """``p = 0.025``. Far out in its tail, a large-sample test is no longer exact."""
    return "p < 0.0001" if p < 1e-4 else f"p = {fixed(p, 4) if p < 1e-3 else significant(p)}"
