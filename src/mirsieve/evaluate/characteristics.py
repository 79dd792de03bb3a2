"""The patients of several cohorts side by side: a paper's first table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.evaluate.tables import characteristic_rows
from mirsieve.study.clinical import as_written, known_column, typed, usual_columns
from mirsieve.study.cohort import Cohort

_TRAITS = ("age", "sex", "stage", "grade", "smoking")


def characteristics(cohorts: Mapping[str, Cohort], named: Sequence[str]) -> pd.DataFrame:
    """Text for display: a column for each cohort, and a row per ``characteristic`` and ``level``.

    It has the usual traits and the ``named`` columns. Each patient counts once, by the first of
    their samples that has a value. A cell is empty where a cohort's sheet lacks the column.
    """
    columns = _columns_by_characteristic(cohorts, named)
    rows = {}
    for name, by_cohort in columns.items():
        values = [_by_patient(cohorts[cohort], column) for cohort, column in by_cohort.items()]
        ends = np.cumsum([len(part) for part in values])
        groups = np.split(np.arange(ends[-1]), ends[:-1])
        # Typed again, so that the cohorts share one spelling of each category.
        together = as_written(pd.concat(values, ignore_index=True))
        for level, cells in characteristic_rows(together, groups):
            rows[name, level] = dict(zip(by_cohort, cells, strict=True))
    index = pd.MultiIndex.from_tuples(list(rows), names=["characteristic", "level"])
    return pd.DataFrame(list(rows.values()), index, list(cohorts)).fillna("")


def _columns_by_characteristic(
    cohorts: Mapping[str, Cohort], named: Sequence[str]
) -> dict[str, dict[str, pd.Series[Any]]]:
    """Each characteristic's column in each cohort that has one.

    Columns share a row only if they share a name, whatever its case: two sheets' ``stage`` and
    ``t_stage`` are not one thing.
    """
    usual = [
        name
        for trait in _TRAITS
        for cohort in cohorts.values()
        for name in usual_columns(cohort, trait)
    ]
    columns: dict[str, dict[str, pd.Series[Any]]] = {}
    for name in [*usual, *named]:
        known = {title: known_column(cohort, name) for title, cohort in cohorts.items()}
        recorded = {
            title: column
            for title, column in known.items()
            if column is not None and column.notna().any()
        }
        spellings = {str(column.name) for column in recorded.values()}
        if recorded and not spellings & columns.keys():
            columns[min(spellings)] = recorded
    return columns


def _by_patient(cohort: Cohort, column: pd.Series[Any]) -> pd.Series[Any]:
    """Each patient's first known value, in the order of their samples' ids."""
    return typed(column).sort_index().groupby(cohort.patients).first()
