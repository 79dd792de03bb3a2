"""Reading sample sheets as ``sheet_layout`` describes them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from mirsieve.core.errors import InputError, Undecided
from mirsieve.core.options.layout import Layout, Place, layouts_of
from mirsieve.core.wording import closest, quoted
from mirsieve.study.cells.text import heading_words
from mirsieve.study.files.grid import Grid, without_ignored
from mirsieve.study.files.header import row_numbers, with_header
from mirsieve.study.files.inputs import Opened, matching
from mirsieve.study.files.producers import PRODUCERS
from mirsieve.study.files.producers.clinical import SHEET_PRODUCERS, with_follow_up
from mirsieve.study.files.records import NoTableError, ReadHints, SampleTable
from mirsieve.study.tables.expression import read_table

# The other keys of a layout describe miRNA levels, and apply only with a ``shape``.
_SHEET_KEYS = (
    *("header_row", "first_row", "last_row", "skip_rows", "skip", "producer"),
    *("tables", "skip_tables", "parts"),
)


def read_sheets(inputs: Sequence[Opened], hints: ReadHints) -> list[list[SampleTable]]:
    """For each input, the tables in it that could be its sample sheet, the fullest first."""
    sheets = []
    for opened, layout in zip(inputs, sheet_layouts(hints, len(inputs)), strict=True):
        tables = []
        for name, table_layout in table_layouts(opened, layout).items():
            table = read_sheet(opened.grid(name), table_layout, hints)
            tables.append(replace(table, source=opened.source(table.source), name_in_file=name))
        sheets.append(sorted(tables, key=lambda table: -int(table.rows.notna().to_numpy().sum())))
    every_table = [table for tables in sheets for table in tables]
    return [[with_follow_up(table, every_table) for table in tables] for tables in sheets]


def sheet_layouts(hints: ReadHints, n_inputs: int) -> list[Layout]:
    """What ``sheet_layout`` says of each input."""
    with _about_sheet_layout():
        return layouts_of(hints.sheet_layout, n_inputs) if n_inputs else []


def table_layouts(opened: Opened, layout: Layout) -> dict[str, Layout]:
    """The tables of an input that its layout takes, each with its own part's keys filled in."""
    names = matching(opened, layout.tables) if layout.tables else opened.names
    skipped = matching(opened, layout.skip_tables or ())
    shared = {**vars(layout), "tables": None, "skip_tables": None, "parts": None}
    layouts = {name: Layout(**shared) for name in names if name not in skipped}
    for part in layout.parts or ():
        for name in layouts.keys() & matching(opened, part.tables or ()):
            layouts[name] = replace(part, tables=None).completed(**shared)
    if not layouts:
        listed = quoted(layout.tables or layout.skip_tables or ())
        raise _fault(
            f"leaves no table of {opened.name}, by {listed}. It has {quoted(opened.names)}."
        )
    return layouts


def read_sheet(grid: Grid, layout: Layout, hints: ReadHints) -> SampleTable:
    """What one table says about samples, with the ids that ``id_column`` names, if it has them."""
    if grid.sheet is not None:
        sheet = SampleTable(grid.sheet, grid.source, None, grid.decisions)
    elif layout.shape is not None or layout.producer in PRODUCERS:
        sheet = _beside_values(grid, layout, hints)
    else:
        sheet = _as_produced(_body(grid, layout, hints), layout)
    wanted = [hints.id_column] if isinstance(hints.id_column, str) else hints.id_column or ()
    if len(wanted) != 1:  # with one for each sheet, the join tells which is whose
        return sheet
    words = heading_words(wanted[0])
    alike = [str(name) for name in sheet.rows if words and heading_words(str(name)) == words]
    if not alike:
        return sheet
    return replace(sheet, id_column=wanted[0] if wanted[0] in alike else alike[0])


def under_header(grid: Grid, layout: Layout, hints: ReadHints) -> Grid:
    """A sheet's cells under the header that its layout gives, without the ignored columns."""
    if grid.needs_header and layout.header_row is None:
        raise Undecided("sheet_layout")
    with _about_sheet_layout():
        grid = with_header(grid, layout.header_row or 0, layout.first_row, layout.last_row)
    grid = without_ignored(grid, hints)
    if not grid.header:
        raise NoTableError(f"{grid.name} has no columns. Give each sample's id and label.")
    return grid


def _body(grid: Grid, layout: Layout, hints: ReadHints) -> Grid:
    if others := [key for key in layout.plain() if key not in _SHEET_KEYS]:
        advice = f"Its keys are {quoted(_SHEET_KEYS, len(_SHEET_KEYS))}."
        if others[0] == "samples_in":
            advice = 'For a sheet with a column for each sample, give `sheet_samples_in="columns"`.'
        raise _fault(f"has {others[0]!r}, which describes miRNA levels. {advice}")
    grid = under_header(grid, layout, hints)
    if grid.lacks_final_newline:
        is_last = grid.rows == len(grid.cells.widths) - 1
        is_short = grid.cells.widths[grid.rows] < len(grid.header)
        if is_short.sum() == 1:  # a writer that trims blank cells would have trimmed others too
            grid.check_width(is_last & is_short)
    for place in layout.skip_rows or ():
        grid = _without_row(grid, place)
    if layout.skip:
        columns = [grid.require(place, "sheet_layout") for place in layout.skip]
        evidence = f"Set aside the columns {quoted([grid.label(column) for column in columns])}."
        grid = grid.without(columns).noting(evidence)
    return grid


def _without_row(grid: Grid, place: Place) -> Grid:
    """Without the row that starts with this text, or else has this number in the file."""
    first_cells = grid.column(0)
    is_meant = first_cells == place
    if not is_meant.any() and str(place).isdecimal():
        is_meant = row_numbers(grid.cells)[grid.rows] == int(place)
    if not is_meant.any():
        raise _fault(
            f"skips the row {place!r}, which {grid.name} does not have. "
            f"{closest(str(place), first_cells.tolist())}"
        )
    row = grid.rows[np.argmax(is_meant)]
    cells = quoted([cell for cell in grid.cells.row(row) if cell], 3)
    return grid.keeping(~is_meant, f"Set aside {grid.cells.where(row)}: {cells}.")


def _as_produced(grid: Grid, layout: Layout) -> SampleTable:
    if layout.producer is None:
        raise Undecided("sheet_layout")
    if layout.producer not in SHEET_PRODUCERS:
        nearest = closest(layout.producer, SHEET_PRODUCERS)
        raise _fault(f"has no producer {layout.producer!r}. {nearest}")
    producer = SHEET_PRODUCERS[layout.producer]
    if not producer.has_fields(grid):
        raise _fault(
            f"has the producer {layout.producer!r}, whose fields {grid.name} lacks: its header "
            f"starts {quoted(grid.header, 4)}. Remove the producer."
        )
    return producer.read(grid)


def _beside_values(grid: Grid, layout: Layout, hints: ReadHints) -> SampleTable:
    """The annotations of a table of miRNA levels."""
    table = read_table(grid, layout, hints)
    if table.annotations.columns.empty:
        raise NoTableError(
            f"{grid.name} holds miRNA levels and nothing about the samples. "
            "Give a sample sheet: a row for each sample, with its id and its label."
        )
    rows = table.annotations.reset_index(drop=True)
    name = str(table.values.index.name or "sample")
    if table.has_ids and name not in rows:
        rows.insert(0, name, table.values.index.to_numpy(object))
    return SampleTable(rows, grid.source, decisions=grid.decisions)


def _fault(problem: str) -> InputError:
    return InputError(f"`sheet_layout=` {problem}", option="sheet_layout")


@contextmanager
def _about_sheet_layout() -> Iterator[None]:
    """Sheets share the vocabulary of ``layout``, and its errors but for the option's name."""
    try:
        yield
    except InputError as error:
        if error.option != "layout":
            raise
        message = str(error).replace("`layout=", "`sheet_layout=")
        raise InputError(message, option="sheet_layout") from error
