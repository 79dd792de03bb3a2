"""The table with which a paper describes its cohort."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints
from mirsieve.search.dataset import Dataset
from mirsieve.study.clinical import known_column, typed, usual_columns
from mirsieve.study.cohort import Cohort

_MOST_LEVELS = 8
_FEWEST_NUMBERS = 6  # fewer distinct numbers are codes


def cohort_table(cohort: Cohort, data: Dataset, covariates: Sequence[str]) -> pd.DataFrame:
    """Samples, patients, and the patients' covariates and usual traits, by stratum and in all."""
    present = np.unique(data.outcome.strata)
    names = [data.outcome.stratum_names[code] for code in present]
    members = [np.flatnonzero(data.outcome.strata == code) for code in present]
    members.append(np.arange(len(data.outcome.strata)))
    patients = [rows[np.unique(data.patients[rows], return_index=True)[1]] for rows in members]
    lines = {
        "Samples": [f"{len(rows):,}" for rows in members],
        "Patients": [f"{len(rows):,}" for rows in patients],
    }
    for column in dict.fromkeys(
        [*usual_columns(cohort, "age", "sex", "stage", "grade", "smoking"), *covariates]
    ):
        lines |= _described(
            column,
            typed(cast("pd.Series", known_column(cohort, column)).iloc[data.origin]),
            patients,
        )
    whole = "All classes" if "All" in data.outcome.stratum_names else "All"
    table = pd.DataFrame.from_dict(lines, orient="index", columns=[*names, whole])
    return table.rename_axis("characteristic")


def _described(
    name: str, values: pd.Series[Any], groups: Sequence[Ints]
) -> Iterator[tuple[str, list[str]]]:
    def shares(has: pd.Series[bool]) -> list[str]:
        marks = has.to_numpy()
        return [f"{marks[rows].sum():,} ({marks[rows].mean():.0%})" for rows in groups]

    numeric = values.dtype.kind == "f"
    if numeric and values.nunique() >= _FEWEST_NUMBERS:
        yield f"{name}, median (quartiles)", [_quartiles(values.iloc[rows]) for rows in groups]
    else:
        tally = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        shown = sorted(tally.index[:_MOST_LEVELS])
        for level in shown:
            yield f"{name}: {level:g}" if numeric else f"{name}: {level}", shares(values == level)
        if len(shown) < len(tally):
            yield f"{name}: all others", shares(values.notna() & ~values.isin(shown))
    if values.isna().any():
        yield f"{name}: not known", shares(values.isna())


def _quartiles(values: pd.Series[float]) -> str:
    if not values.count():
        return ""
    low, median, high = np.nanquantile(values.to_numpy(), [0.25, 0.5, 0.75])
    return f"{median:,.5g} ({low:,.5g} to {high:,.5g})"
