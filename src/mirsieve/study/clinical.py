"""Columns of the sample sheet as clinical variables."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.words import Names, split_names
from mirsieve.core.wording import counted, listed
from mirsieve.mirnas import match_mirnas
from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.study.cells.columns import (
    column_numbers,
    find_column,
    no_column,
    numbers_or_none,
    texts,
    unified,
)
from mirsieve.study.cells.text import heading_words, is_placeholder
from mirsieve.study.cohort import Cohort

_MOST_CATEGORIES = 30  # more different texts are ids or free text
BOUND_SIGNS = "<>=≤≥ "  # before a number that is a limit of detection or a cap
_FEW_VALUES = 5  # so few may be codes for categories, of which -1 can be one
# What surveys and registries write for "not known", "refused" or "not asked".
MISSING_CODES = (
    *(9, 99, 777, 888, 997, 998, 999, 7777, 8888, 9998, 9999, 99999, 999999),
    *(-1, -7, -8, -9, -77, -88, -99, -999, -9999),
)
# Names only choose what a table describes; no result rests on them.
_USUAL = {
    "age": r"\bage\b",
    "sex": r"\b(?:sex|gender)\b",
    "stage": r"\bstage\b",
    "grade": r"\bgrade\b",
    "smoking": r"\bsmok",
    "site": r"^(?:(?:tissue source|study|collection) )?(?:site|cent(?:re|er)|hospital)\b",
}


def usual_columns(cohort: Cohort, *traits: str) -> list[str]:
    """For each trait that papers describe, the plainest column that holds it, if any."""
    sheet, columns = cohort.sheet, []
    names = sorted(sheet.columns, key=lambda name: (len(name), name))
    for trait in traits:
        fitting = [name for name in names if re.search(_USUAL[trait], heading_words(name))]
        if not set(fitting) & set(cohort.outcome_columns):
            varied = (name for name in fitting if sheet[name].nunique() > 1)
            columns += [name for name in varied if 3 * sheet[name].count() > len(sheet)][:1]
    return columns


def known_column(cohort: Cohort, name: str) -> pd.Series | None:
    """A column of the sheet, or one such as a protein that stood among the miRNAs."""
    if (column := find_column(name, cohort.sheet.columns)) is not None:
        return cohort.sheet[column]
    if cohort.controls is None or (column := find_column(name, cohort.controls.columns)) is None:
        return None
    return cohort.controls[column].replace(-np.inf, np.nan)


def named_column(cohort: Cohort, name: str) -> pd.Series | None:
    """`known_column`, for a result that rests on it: an ambiguous ``1.705`` is asked about."""
    column = known_column(cohort, name)
    if column is None or (values := as_written(column)).dtype.kind == "f":
        return column
    bare = [None if pd.isna(text) else _without_bounds(text) for text in values]
    if not all(text is None or re.fullmatch(r"-?\d+([.,]\d{3})?", text) for text in bare):
        return column
    numbers = column_numbers(bare, name, cohort.options.sheet_decimal or cohort.options.decimal)
    return pd.Series(numbers, column.index, name=column.name)


def clinical_names(cohort: Cohort, names: Names) -> list[str]:
    """Those of the ``names`` that are clinical variables rather than miRNAs."""
    others = [name for name in split_names(names) if not looks_like_mirna(name)]
    measured = match_mirnas(others, cohort.expression.columns) if others else {}
    return [name for name in others if name not in measured]


def clinical_table(cohort: Cohort, names: Iterable[str], option: str) -> pd.DataFrame:
    """The named columns, as numbers or as text. Refuses those that cannot serve."""
    columns = {}
    for name in names:
        if (written := named_column(cohort, name)) is None:
            raise no_column(name, list(cohort.sheet.columns), "The sample sheet", option)
        column, values = str(written.name), typed(written)
        if column in cohort.outcome_columns:
            raise InputError(f"{mention(option)}: {column!r} is the outcome itself. Leave it out.")
        if values.nunique() < 2:
            raise InputError(f"{mention(option)}: {column!r} does not vary here. Leave it out.")
        if values.dtype.kind != "f" and values.nunique() > _MOST_CATEGORIES:
            raise InputError(
                f"{mention(option)}: {column!r} holds {values.nunique():,} different texts, such "
                "as "
                f"{values.dropna().min()!r}. Give numbers, or at most {_MOST_CATEGORIES} "
                "categories."
            )
        columns[column] = values
    return pd.DataFrame(columns, index=cohort.sheet.index).sort_index(axis=1)


def typed(column: pd.Series) -> pd.Series:
    """`as_written`, with a gap for a code such as 999 that lies far from all the other numbers."""
    values = as_written(column)
    return values.mask(missing_codes_in(values.to_numpy())) if values.dtype.kind == "f" else values


def missing_codes_in(numbers: Floats) -> Mask:
    """The values that are a usual code for "not known", and lie far from all the others.

    >>> missing_codes_in(np.array([41.0, 88, 99, 999])).tolist()
    [False, False, False, True]
    """
    is_code = np.isin(numbers, MISSING_CODES)
    others = np.unique(numbers[~is_code & ~np.isnan(numbers)])
    if len(others) < 2:
        return np.zeros(len(numbers), bool)
    is_far = np.abs(numbers) > 2 * np.abs(others).max()
    is_positive_amount = others[0] >= 0 and len(others) > _FEW_VALUES
    return np.asarray(is_code & (is_far | (is_positive_amount & (numbers < 0))))


def missing_code_notes(cohort: Cohort, names: Iterable[str]) -> list[str]:
    """A sentence for each of these variables in which `typed` takes a number for "not known"."""
    notes = []
    for name in dict.fromkeys(names):
        column = named_column(cohort, name)
        if column is None or (values := as_written(column)).dtype.kind != "f":
            continue
        if len(codes := values[missing_codes_in(values.to_numpy())]):
            others = values.drop(codes.index)
            notes.append(
                f"In {name}, {listed(f'{code:g}' for code in sorted(set(codes)))} was read as not "
                f"known ({counted(len(codes), 'sample')}), since the other values run from "
                f"{others.min():g} to {others.max():g}."
            )
    return notes


def as_written(column: pd.Series, least_share: float = 0.9) -> pd.Series:
    """Numbers where that share of the known values are such, and else text in one spelling.

    A capped value, such as ``>89`` or ``90+``, counts as its cap.
    """
    if column.dtype.kind == "f":
        return column
    values = unified(texts(column))
    bare = [value and _without_bounds(value) for value in values]
    if (numbers := numbers_or_none(bare, least_share=least_share)) is not None:
        return pd.Series(numbers, column.index, name=column.name)
    # "None" and "-" are answers where the question is a treatment or a stain.
    gaps = {text for text in set(values) if text and is_placeholder(text)}
    gaps -= {text for text in gaps if text.casefold() in ("none", "-")}
    known = [None if value in gaps else value for value in values]
    return pd.Series(known, column.index, object, name=column.name)


def _without_bounds(text: str) -> str:
    return text.lstrip(BOUND_SIGNS).rstrip("+")
