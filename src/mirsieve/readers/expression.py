"""A grid to an expression table, whichever way it is laid out."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.options.words import LEAST_TYPICAL_CT
from mirsieve.core.wording import quoted
from mirsieve.readers.layout.long_table import pivoted
from mirsieve.readers.layout.orientation import feature_column
from mirsieve.readers.layout.roles import find_roles
from mirsieve.readers.layout.wide_table import (
    Parts,
    check_size,
    samples_in_columns,
    samples_in_rows,
    without_strays,
)
from mirsieve.readers.producers.measures import several_measures
from mirsieve.study.cells.text import NO_CT_CODES
from mirsieve.study.cycles import says_cycles, says_difference
from mirsieve.study.grid import Grid
from mirsieve.study.producers import as_produced, producer_of
from mirsieve.study.tables import Caption, ExpressionTable, NoTableError, ReadHints, Source

_BETWEEN_WORDS = str.maketrans("_.()[]", "      ")


def interpret(grid: Grid, hints: ReadHints) -> ExpressionTable:
    """Read a grid as expression values."""
    if not len(grid.rows) or not grid.header:
        advice = "Give the file that holds the miRNA levels."
        if grid.sheet is not None:
            advice = (
                "Give it with `samples=`, and the study's supplementary table as the expression."
            )
        raise NoTableError(f"{grid.name} has a header but no values. {advice}")
    grid = _arranged(without_strays(grid), hints)
    column, decisions = feature_column(grid, hints)
    grid = grid.noting(*decisions)
    if column is None:
        table = replace(_table(samples_in_rows(grid, hints)), samples_in="rows")
    else:
        table = _table(samples_in_columns(grid, column, hints))
        table = replace(table, per_sample=len(table.values) == 1)
    if grid.amend:
        table = grid.amend(table, hints)
    return _controls_apart(table, grid)


def _arranged(grid: Grid, hints: ReadHints) -> Grid:
    """As its producer means it, else as its structure shows. The user's columns come first."""
    if hints.value_column and grid.sheet is None:
        grid = replace(grid, samples=None, feature_column=None, feature_names=None)
    elif grid.samples is not None:
        return grid
    elif producer := producer_of(grid):
        return as_produced(grid, producer)
    elif known := several_measures(grid):
        return known
    roles = find_roles(grid, hints)
    return grid if roles is None else pivoted(grid, roles, hints)


def _table(parts: Parts) -> ExpressionTable:
    numbers, values, annotations = parts.numbers, parts.values, parts.annotations
    grid = parts.grid.noting(*numbers.decisions)
    check_size(grid, *values.shape)
    if len(annotations.columns):
        grid = grid.noting(f"Kept as annotations, not as features: {quoted(annotations.columns)}.")
    missing = grid.missing or ("low" if numbers.no_ct or numbers.not_detected else None)
    if (is_log_of_zero := values.to_numpy() == -np.inf).any():
        values, missing = values.mask(is_log_of_zero), "low"
        grid = grid.noting("Read -Inf as not detected.")
    if missing is None and values.iloc[0].isna().all() and values.isna().to_numpy().all():
        raise NoTableError(f"{grid.name} has names but no values. Give the table that holds them.")
    annotations.index = values.index
    if grid.sheet is not None:
        sheet = grid.sheet.set_index(grid.sheet.columns[0])
        sheet = sheet[~sheet.index.duplicated()].reindex(values.index)
        annotations = pd.concat(
            [sheet.drop(columns=annotations, errors="ignore"), annotations], axis=1
        )
    sides = [side[:: len(side) // 20 + 1].tolist() for side in (values.index, values.columns)]
    shared = [Caption("heading", _shared_words(side)) for side in sides]
    if _are_cycles(sides[0], values.to_numpy()):
        shared.append(Caption("heading", "Ct"))
    captions = tuple(each for each in (*shared, *grid.captions) if each.text)
    headings = [[each.text] for each in grid.captions if each.place == "heading"]
    headings.append(sides[1])
    is_ct = numbers.no_ct or any(_are_cycles(each, values.to_numpy()) for each in headings)
    return ExpressionTable(
        values,
        annotations,
        Source(grid.name, grid.format, ""),
        "columns",
        has_ids=parts.has_ids,
        scale=grid.scale or ("ct" if is_ct else None),
        missing=missing,
        captions=captions,
        decisions=grid.decisions,
        omits_zeros=grid.omits_zeros,
    )


def _shared_words(names: Sequence[str]) -> str:
    """The words that all names hold, as ``S1 (log2 RPM)`` and ``S2 (log2 RPM)`` do."""
    first, *others = (name.translate(_BETWEEN_WORDS).split() for name in names)
    shared = " ".join(word for word in first if all(word in words for words in others))
    # Whether Ct is meant takes the values to tell, so that is settled here.
    return shared if others and not says_cycles(shared) else ""


def _are_cycles(headings: Sequence[str], values: Floats) -> bool:
    """Whether headings say Ct and the values allow it: CT may as well stand for "control"."""
    said = [heading for heading in headings if says_cycles(heading)]
    if len(said) <= 0.7 * len(headings):
        return False
    known = values[np.isfinite(values) & ~np.isin(values, (0, *NO_CT_CODES))]
    middle, high = np.quantile(known, [0.5, 0.95]) if known.size else (np.inf, 0)
    is_numbered = len(said) > 1 and not says_difference(said[0]) and said[0][-1].isdigit()
    return bool(high <= 50 and (middle >= LEAST_TYPICAL_CT or not is_numbered))


def _controls_apart(table: ExpressionTable, grid: Grid) -> ExpressionTable:
    if not grid.controls:
        return table
    is_control = table.values.columns.isin(grid.controls)
    check_size(grid, len(table.values), int((~is_control).sum()))
    return replace(
        table,
        values=table.values.loc[:, ~is_control],
        controls=table.values.loc[:, is_control],
    )
