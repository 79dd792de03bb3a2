"""How numbers, times and names are written, in pages and figures alike."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import TYPE_CHECKING, Self
from weakref import WeakKeyDictionary

from mirsieve.core import wording
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.outcomes import DAYS_IN, TimeUnit
from mirsieve.core.wording import counted
from mirsieve.mirnas import proper_names
from mirsieve.outcomes import intervals

if TYPE_CHECKING:
    from mirsieve.study.cohort import Cohort


MINUS, NONE = "\N{MINUS SIGN}", "\N{EN DASH}"

# Not allowed in XML or UTF-8, or able to reorder the text around them.
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SPELLINGS = {"auc": "AUC", "mirna": "miRNA", "mirnas": "miRNAs", "ppv": "PPV", "npv": "NPV"}


# A time axis is in the first of these units of which the longest time holds this many.
_LEAST_SPAN: dict[TimeUnit, float] = {"years": 3, "months": 3, "days": 0}
# Each cohort's miRBase names, looked up once.
_MIRBASE_NAMES: WeakKeyDictionary[Cohort, dict[str, str]] = WeakKeyDictionary()


def printable(text: object) -> str:
    """Text with a visible mark in place of each control character."""
    return _UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", str(text))


def fixed(value: float | None, digits: int = 2, sign: str = "") -> str:
    """``0.74``; with ``sign="+"``, ``+0.74``; a dash where there is no number."""
    if value is None or math.isnan(value):
        return NONE
    return f"{value:{sign}z,.{digits}f}".replace("-", MINUS).replace("inf", "∞")


def signed(difference: float) -> str:
    """A difference that always shows its side of zero, or a dash."""
    return NONE if math.isnan(difference) else intervals.signed(difference).replace("-", MINUS)


def area(value: float | None) -> str:
    """An AUC as the verdict writes it, or a dash."""
    return NONE if value is None or math.isnan(value) else wording.area(value).replace("-", MINUS)


def percent(value: float | None) -> str:
    """A share as the verdict writes it, or a dash. Only none is 0%.

    >>> percent(0.738), percent(0.999), percent(0.002)
    ('74%', '99.9%', '0.2%')
    """
    if value is None or math.isnan(value):
        return NONE
    if 1e-5 < value < 0.01:
        return f"{significant(100 * value, 1)}%"
    return wording.percent(value).replace(".0%", "%")


def significant(value: float | None, digits: int = 2) -> str:
    """A number of any size, such as a p-value, to some significant digits."""
    if value is None or not math.isfinite(value):
        return fixed(value)
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        whole = abs(value) >= 10 ** (digits - 1)
        return fixed(value, 0) if whole else f"{value:.{digits}g}".replace("-", MINUS)
    mantissa, exponent = f"{value:.1e}".split("e")
    power = str(int(exponent)).translate(_SUPERSCRIPTS)
    return f"{fixed(float(mantissa), 1)}\N{MULTIPLICATION SIGN}10{power}"


def p_cell(p: float) -> str:
    """A p-value in a column headed P. Below 0.001, a large-sample test is not exact.

    >>> p_cell(0.0004), p_cell(0.0496), p_cell(0.5)
    ('<0.001', '0.0496', '0.50')
    """
    if p < 0.001:
        return "<0.001"
    if 0.0495 <= p < 0.05:  # which would round to the other side of 0.05
        return fixed(math.floor(p * 1e4) / 1e4, 4)
    return fixed(p, 3 if p < 0.1 else 2)


def p_value(p: float) -> str:
    """The same in a sentence: ``p = 0.025``, or ``p < 0.001``."""
    return "p < 0.001" if p < 0.001 else f"p = {p_cell(p)}"


def ratio(value: float | None) -> str:
    """An effect of any size: two decimals where those say enough."""
    if value is None or not 0.001 <= abs(value) < 100:
        return significant(value)
    return fixed(value, 2 if abs(value) >= 0.0995 else 3 if abs(value) >= 0.00995 else 4)


def with_interval(estimate: Estimate, write: Callable[[float], str] = area) -> str:
    """``0.74 (0.68 to 0.80)``."""
    if not estimate.known:
        return NONE
    return wording.with_interval(estimate, write, named=False)


def with_ci(estimate: Estimate, write: Callable[[float], str] = area) -> str:
    """``0.74 (95% CI 0.68 to 0.80)``, for a sentence of a paper."""
    if not estimate.known:
        return "not estimable"
    return f"{write(estimate.value)} (95% CI {write(estimate.low)} to {write(estimate.high)})"


def cell(value: object) -> str:
    """A value in a table: whole numbers in full, other numbers to three digits, text as it is."""
    if isinstance(value, Integral):
        return fixed(int(value), 0)
    if isinstance(value, Real):
        return significant(float(value), 3)
    return NONE if value is None else str(value)


def heading(name: object) -> str:
    """A column's name as a heading: ``balanced_accuracy`` is ``Balanced accuracy``."""
    text = " ".join(_SPELLINGS.get(word, word) for word in str(name).split("_"))
    return text if text.startswith("miRNA") else text[:1].upper() + text[1:]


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
        axis_unit = next(
            name for name, least in _LEAST_SPAN.items() if days >= least * DAYS_IN[name]
        )
        return cls(axis_unit, DAYS_IN[axis_unit] / DAYS_IN[unit])

    def written(self, time: float) -> str:
        """With its unit. A median that is NaN was not reached."""
        if math.isnan(time):
            return "not reached"
        return f"{significant(time / self.length)} {self.unit or ''}".strip()


def display_names(cohort: Cohort, names: Iterable[object]) -> list[str]:
    """miRBase's name for each of these that is one of the cohort's miRNAs; others as they are."""
    if cohort not in _MIRBASE_NAMES:
        _MIRBASE_NAMES[cohort] = proper_names(list(cohort.expression.columns))
    return [_MIRBASE_NAMES[cohort].get(name, name) for name in map(str, names)]


def headcount(cohort: Cohort) -> str:
    """``36 samples of 30 patients``, or only the patients if each gave one."""
    n_samples, n_patients = len(cohort.expression), cohort.patients.nunique()
    if n_samples == n_patients:
        return counted(n_patients, "patient")
    return f"{counted(n_samples, 'sample')} of {counted(n_patients, 'patient')}"


def is_paired(cohort: Cohort) -> bool:
    """Whether any patient gave samples of two classes."""
    labels = cohort.labels
    return labels is not None and bool(labels.groupby(cohort.patients).nunique().max() > 1)


def level_unit(cohort: Cohort) -> str:
    """The unit of normalised values, which claims a direction or a base only if it is known."""
    units = cohort.units
    if not units.direction_known:
        return "normalised value"
    base = {2: "log2", 10: "log10", math.e: "ln", None: "log"}[units.log_base]
    return f"normalised level ({base})"
