"""What figures and tables call a cohort's patients, its miRNAs and their levels."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from mirsieve.core.wording import counted
from mirsieve.mirnas import proper_names

if TYPE_CHECKING:
    from mirsieve.study.cohort import Cohort

_PROPER: WeakKeyDictionary[Cohort, dict[str, str]] = WeakKeyDictionary()


def shown(cohort: Cohort, names: Iterable[object]) -> list[str]:
    """miRBase's name for each of these that is one of the cohort's miRNAs; others as they are."""
    if cohort not in _PROPER:
        _PROPER[cohort] = proper_names(list(cohort.expression.columns))
    return [_PROPER[cohort].get(name, name) for name in map(str, names)]


def headcount(cohort: Cohort) -> str:
    """``36 samples of 30 patients``, or only the patients if each gave one."""
    n_samples, n_patients = len(cohort.expression), cohort.patients.nunique()
    if n_samples == n_patients:
        return counted(n_patients, "patient")
    return f"{counted(n_samples, 'sample')} of {counted(n_patients, 'patient')}"


def level_unit(cohort: Cohort) -> str:
    """The unit of normalised values, which claims a direction or a base only if it is known."""
    units = cohort.units
    if not units.direction_known:
        return "normalised value"
    base = {2: "log2", 10: "log10", math.e: "ln", None: "log"}[units.log_base]
    return f"normalised level ({base})"
