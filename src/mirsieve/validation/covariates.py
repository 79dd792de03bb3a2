"""Columns of the sample sheet as clinical variables."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from mirsieve.cohort.cohort import Cohort
from mirsieve.cohort.samples.columns import distinct, find_column, no_column, texts, unified
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Names, split_names

_DECIMAL_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)[\d.]*,\d+")
_MOST_LEVELS = 30


def covariate_table(cohort: Cohort, wanted: Names) -> pd.DataFrame:
    """The named columns of the sheet, as numbers or as text. Refuses those that cannot serve."""
    columns = {}
    for name in split_names(wanted):
        column = find_column(name, cohort.sheet.columns)
        if column is None:
            raise no_column(name, list(cohort.sheet.columns), "The sample sheet", "covariates")
        if column == cohort.label:
            raise InputError(f"`covariates=`: {column!r} is the label itself. Leave it out.")
        values = columns[column] = typed(cohort.sheet[column])
        if values.nunique() < 2:
            raise InputError(f"`covariates=`: {column!r} does not vary here. Leave it out.")
        if values.dtype.kind != "f" and values.nunique() > _MOST_LEVELS:
            raise InputError(
                f"`covariates=`: {column!r} holds {values.nunique():,} different texts, such as "
                f"{values.dropna().min()!r}. Give numbers, or at most {_MOST_LEVELS} categories."
            )
    return pd.DataFrame(columns, index=cohort.sheet.index)


def typed(column: pd.Series[str]) -> pd.Series[float] | pd.Series[str]:
    """Numbers where nine in ten known values are such, and otherwise text in one spelling."""
    values = unified(texts(column))
    series = pd.Series(values, index=column.index, dtype=object)
    bare = {text: text.lstrip("<>=≤≥ ").rstrip("+") for text in distinct(values)}
    # If every comma could group thousands, either reading is the same but for its unit.
    is_decimal = any(map(_DECIMAL_COMMA.fullmatch, bare.values()))
    marks = str.maketrans({".": "", ",": "."} if is_decimal else {",": ""})
    plain = series.map(
        {key: text.translate(marks) if "," in text else text for key, text in bare.items()}
    )
    numbers = pd.to_numeric(plain, errors="coerce").astype(np.float64)
    numbers = numbers.where(np.isfinite(numbers))
    return numbers if numbers.count() >= 0.9 * series.count() else series
