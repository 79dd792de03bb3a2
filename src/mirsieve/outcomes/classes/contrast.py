"""Setting classes against each other, one miRNA at a time."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints
from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.outcomes.classes.screening.catalogue import RANKINGS

_LEAST_PAIRS = 3


def contrast_of(classes: Sequence[str]) -> str | None:
    """What a direction compares; None where there is no single one."""
    return f"{classes[1]} against {classes[0]}" if len(classes) == 2 else None


def paired_patients(
    labels: pd.Series[str], patients: pd.Series[str], nuisance: pd.DataFrame
) -> tuple[pd.Index | None, list[str]]:
    """The patients of a paired test, or None if the design is not paired; and what to say of it.

    Pairing removes a batch or a covariate only where each pair shares it.
    """
    held = labels.groupby(patients).nunique()
    complete = held.index[held == labels.nunique()]
    shared = (nuisance.groupby(patients).nunique().loc[complete] <= 1).all(axis=None)
    if shared and len(complete) >= max(_LEAST_PAIRS, len(held) / 2):
        note = f"The test is paired, within the {len(complete):,} patients who have every class."
        if n_left := len(held) - len(complete):
            note += f" Left out for lacking a class: {counted(n_left, 'patient')}."
        return complete, [note]
    if not (n_shared := int((held > 1).sum())):
        return None, []
    return None, [
        f"Samples in more than one class come from {n_shared:,} of {len(held):,} patients. A "
        "paired test needs half to have every class, each within one batch. Classes were "
        "compared as independent groups, which errs on the side of caution."
    ]


def require_testable(codes: Ints, classes: Sequence[Any], method: str, unit: str) -> None:
    """Refuse classes that the ``method`` cannot test."""
    if method not in RANKINGS:
        raise InputError(f"There is no ranking method {method!r}. {closest(str(method), RANKINGS)}")
    if len(classes) < 2:
        raise InputError(f"Ranking needs two classes, but every sample is {quoted(classes)}.")
    sizes = np.bincount(codes, minlength=len(classes))
    if small := [name for name, size in zip(classes, sizes, strict=True) if size < 2]:
        raise InputError(
            f"Ranking needs at least 2 {unit}s in each class, and there are fewer in "
            f"{quoted(small)}. Leave such a class out, or merge it with another."
        )
