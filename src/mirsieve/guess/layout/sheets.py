"""Guessing how sample sheets are laid out."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.layout import NONE, Layout, Place
from mirsieve.guess.layout.headings import names_measure, series_of
from mirsieve.guess.layout.table import draft_layout
from mirsieve.study.cells.text import (
    heading_words,
    is_numeral,
    is_placeholder,
    is_text,
    mirna_share,
)
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.header import find_header_row, names_samples, row_numbers
from mirsieve.study.files.inputs import Opened
from mirsieve.study.files.producers.clinical import SHEET_PRODUCERS
from mirsieve.study.files.records import ReadHints
from mirsieve.study.tables.sheets import read_sheet, sheet_layouts, table_layouts, under_header

NAME_COLUMNS = 6  # no producer puts its miRNAs' names further to the right


def guess_sheets(
    inputs: Sequence[Opened], hints: ReadHints, log: Log
) -> dict[str, Any] | list[dict[str, Any]] | None:
    """The value of ``sheet_layout``: what was given, completed for each input."""
    given = sheet_layouts(hints, len(inputs))
    layouts = [
        _input_layout(opened, layout, hints, log).plain()
        for opened, layout in zip(inputs, given, strict=True)
    ]
    if not any(layouts):
        return None
    return layouts[0] if len(layouts) == 1 else layouts


def _input_layout(opened: Opened, given: Layout, hints: ReadHints, log: Log) -> Layout:
    """One table's layout; or of several, a part for each that can be read as a sheet."""
    stated = table_layouts(opened, given)
    if len(stated) == 1 and given.parts is None:
        ((name, layout),) = stated.items()
        return given.completed(**vars(_table_layout(opened.grid(name), layout, hints, log)))
    parts, errors = [], {}
    for name, layout in stated.items():
        try:
            grid = opened.grid(name)
            layout = _table_layout(grid, layout, hints, log)
            read_sheet(grid, layout, hints)
            parts.append(replace(layout, tables=(name,)))
        except InputError as error:
            errors[name] = error
    if not parts:
        raise opened.nothing_fits(list(errors.values()))
    for refusal in errors.values():
        log.add("format", f"Not taken as a sample sheet: {refusal}", option="sheet_layout")
    skipped = (*(given.skip_tables or ()), *errors)
    return replace(given, parts=tuple(parts), skip_tables=skipped or None)


def _table_layout(grid: Grid, layout: Layout, hints: ReadHints, log: Log) -> Layout:
    """The header and producer of one sheet. It may also be a table of levels with annotations."""
    if grid.sheet is not None or layout.shape is not None:
        return layout
    if grid.needs_header and layout.header_row is None:
        header_row, first_row = find_header_row(grid)
        header_row = _under_title(grid, header_row, hints)
        layout = layout.completed(header_row=header_row, first_row=first_row)
    if layout.producer is not None:
        return layout
    body = under_header(grid, layout, hints)
    if holds_expression(body) and not _only_mentions_mirnas(body, hints):
        return draft_layout(body, layout, hints).layout
    producer = next(name for name, kind in SHEET_PRODUCERS.items() if kind.has_fields(body))
    if producer != NONE:
        evidence = f"{grid.name} has the field names of {producer!r}."
        log.add("format", evidence, option="sheet_layout")
        return layout.completed(producer=producer)
    return layout.completed(producer=NONE, skip_rows=_rows_of_no_sample(body))


def _under_title(grid: Grid, header_row: int, hints: ReadHints) -> int:
    """The header's row, where a title with a comma in it is as wide as a narrow sheet.

    The next row is the header if only it has a column that the user named; or if an empty line
    precedes it and it has no digit, while every row under it has. Its cells must not repeat.
    """
    numbers = row_numbers(grid.cells)
    top = int(np.searchsorted(numbers, header_row))
    if not header_row or top + 2 >= len(numbers):
        return header_row
    title, header = grid.cells.row(top), grid.cells.row(top + 1)
    # In a row's first cell, a named column shows a sideways sheet instead.
    is_named = hints.annotation_names.isdisjoint(title) and hints.annotation_names & {*header[1:]}
    body = replace(grid, rows=grid.rows[top + 2 :]).probe(list(range(len(header))))
    is_set_off = numbers[top + 1] > header_row + 1 and not _has_digit(header)
    repeats = len(set(header)) < len(header) or (body == np.array(header, dtype=object)).any()
    is_header = not repeats and (is_named or (is_set_off and all(map(_has_digit, body))))
    return int(numbers[top + 1]) if is_header else header_row


def _has_digit(cells: Iterable[str]) -> bool:
    return any(map(str.isdigit, "".join(cells)))


def holds_expression(grid: Grid) -> bool:
    """Whether miRNAs run along either side."""
    first_columns = list(range(min(NAME_COLUMNS, len(grid.header))))
    return max(map(mirna_share, [grid.header, *grid.probe(first_columns).T])) > 0.5


def _only_mentions_mirnas(grid: Grid, hints: ReadHints) -> bool:
    """A sheet's ids, labels or headings may look like miRNAs: ``miR_7``, ``miR-21 high``."""
    columns = grid.probe(list(range(len(grid.keys)))).T
    numeric = [
        heading
        for heading, cells in zip(grid.header, columns, strict=False)
        if any(cells) and not is_text(cells)
    ]
    if mirna_share(grid.header) > 0.5:
        return mirna_share(numeric) <= 0.5
    if not numeric:
        return True
    ids = grid.column(0)
    if len(set(ids)) <= len(ids) / 2:  # a long table
        return False
    if not hints.annotation_names.isdisjoint(grid.header[1:]) or hints.id_column in grid.header:
        return True
    # Xena heads its miRNAs "sample" too, but has only numbers beside them.
    has_words = len(numeric) < len(columns) - 1
    is_series = len(set(map(series_of, numeric))) <= len(numeric) / 2
    is_measure = any(map(names_measure, numeric))
    has_ids = names_samples(grid.header[0]) or (is_text(columns[0]) and not mirna_share(columns[0]))
    return has_words and has_ids and not is_series and not is_measure


def _rows_of_no_sample(grid: Grid) -> tuple[Place, ...] | None:
    """A row of units under the header, and a total at the foot."""
    rows: list[Place] = []
    if len(grid.rows) > 2 and _starts_with_units(grid):
        rows.append(int(row_numbers(grid.cells)[grid.rows[0]]))
    last = grid.cells.row(grid.rows[-1])[0] if len(grid.rows) else ""
    if heading_words(last) in ("total", "grand total"):
        rows.append(last)
    return tuple(rows) or None


def _starts_with_units(grid: Grid) -> bool:
    """Whether the first row names no sample, and has words only where the others have numbers."""
    top = grid.cells.row(grid.rows[0])[: len(grid.header)]
    if not is_placeholder(top[0]) or not any(top):
        return False
    units = [column for column, cell in enumerate(top) if not is_placeholder(cell)]
    under = replace(grid, rows=grid.rows[1:]).probe(units).T
    return all(
        not is_numeral(top[column]) and any(map(is_numeral, cells)) and not is_text(cells)
        for column, cells in zip(units, under, strict=True)
    )
