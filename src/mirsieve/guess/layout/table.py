"""Guessing the layout of one table: its header, its producer, and whether it is long or wide."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress

from mirsieve.core.arrays import Floats
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.layout import Layout
from mirsieve.guess.layout.draft import Draft
from mirsieve.guess.layout.long import guess_long
from mirsieve.guess.layout.non_samples import find_non_samples, guess_measure
from mirsieve.guess.layout.wide import (
    describes_samples,
    guess_columns,
    guess_orientation,
    guess_rows,
)
from mirsieve.study.cells.text import is_gap, is_numeral, mirna_share
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.header import find_header_row
from mirsieve.study.files.inputs import Opened
from mirsieve.study.files.producers import as_produced, producer_of
from mirsieve.study.files.records import ReadHints
from mirsieve.study.tables.expression import listed_in
from mirsieve.study.tables.layout import chosen_tables
from mirsieve.study.tables.long import read_long, well_names

_MOST_BARE_FILES = 6  # values, names, ids and a few annotations


def draft_layout(grid: Grid, layout: Layout, hints: ReadHints, alike: Sequence[Grid] = ()) -> Draft:
    """Complete the layout of a grid under its header, and of the ``alike`` with that header."""
    draft = Draft(grid, layout, hints, alike)
    # A column of values that the user names overrules a producer's reader.
    is_described = layout.value_column is not None and grid.sheet is None
    if not is_described and layout.shape != "long":
        _apply_producer(draft)
    is_produced = not is_described and (
        draft.layout.producer is not None or grid.samples is not None
    )
    if not is_produced and not is_described and layout.shape in (None, "wide"):
        guess_measure(draft)

    if is_produced or _says_wide(draft.layout) or not guess_long(draft):
        draft.decide(shape="wide")
        guess_orientation(draft)
    if draft.layout.shape == "long":
        _guess_other_names(draft)
    elif draft.layout.samples_in == "rows":
        guess_rows(draft)
    else:
        guess_columns(draft)
    return draft


def _says_wide(layout: Layout) -> bool:
    wide_keys = (layout.measure, layout.samples_in, layout.sample_row, layout.mirna_names)
    return layout.shape == "wide" or (layout.shape is None and any(wide_keys))


def _apply_producer(draft: Draft) -> None:
    """Recognise a producer by its fields, and go on with the grid as its reader gives it."""
    grid = draft.grid
    if grid.samples is None and draft.layout.producer is None and (producer := producer_of(grid)):
        draft.decide(f"The fields are those that {producer} writes.", producer=producer)
    if draft.layout.producer is not None:
        draft.grid = as_produced(grid, draft.layout.producer)


def _guess_other_names(draft: Draft) -> None:
    """In a long table, decide the ids that are blanks, and the assays that describe samples."""
    hints = replace(draft.hints, checks_names=False)
    skipped: dict[str, None] = {}
    mirnas: dict[str, None] = {}
    for grid in (draft.grid, *draft.alike):
        ids, names = (
            list(dict.fromkeys(filter(None, cells))) for cells in well_names(grid, draft.layout)
        )
        mirnas |= dict.fromkeys(names)

        def values(grid: Grid = grid, ids: list[str] = ids) -> Floats:
            return read_long(grid, draft.layout, hints).values.reindex(ids).to_numpy()

        if len(ids) > 1 and draft.layout.skip_rows is None:
            is_skipped = find_non_samples(draft, ids, values, hints.sample_ids)
            skipped |= dict.fromkeys(compress(ids, is_skipped))
    described = (
        list(compress(mirnas, describes_samples(list(mirnas), hints))) if len(mirnas) > 1 else []
    )
    draft.decide(skip_rows=list(skipped) or None, annotations=described or None)


def with_header_row(grid: Grid, layout: Layout) -> Layout:
    """A layout that says where the header of a table is, if its format does not."""
    if not grid.needs_header or layout.header_row is not None:
        return layout
    header_row, first_row = find_header_row(grid)
    return layout.completed(header_row=header_row, first_row=first_row)


def with_names_file(opened: Opened, layout: Layout, hints: ReadHints, log: Log) -> Layout:
    """Fit a table of bare numbers to a list of miRNAs: the layout's, or one in the same folder."""
    if layout.mirna_names is None and not 1 < len(opened.names) <= _MOST_BARE_FILES:
        return layout
    bare, mirna_lists = _bare_tables_and_lists(opened, layout)
    is_folder = opened.path is not None and opened.path.is_dir()
    file = layout.mirna_names or (mirna_lists[0] if is_folder and len(mirna_lists) == 1 else None)
    if len(bare) != 1 or file is None:
        return layout
    grid = opened.grid(bare[0])
    ways = _orientations_that_fit(grid, len(listed_in(file, opened.folder, hints)))
    if not ways:
        return layout
    log.add("format", f"{file} lists as many miRNAs as {grid.name} has.", option="layout")
    return layout.completed(
        tables=tuple(bare) if len(opened.names) > 1 else None,
        mirna_names=file,
        header_row=0,
        samples_in=ways[0] if len(ways) == 1 else None,
    )


def _bare_tables_and_lists(opened: Opened, layout: Layout) -> tuple[list[str], list[str]]:
    """The names of the tables that hold only numbers, and of those that are a column of miRNAs."""
    bare, mirna_lists = [], []
    for name in chosen_tables(opened, layout):
        with suppress(InputError):
            grid = opened.grid(name)
            is_list = grid.needs_header and grid.cells.widths.max() == 1
            if is_list and mirna_share(grid.column(0)) > 0.5:
                mirna_lists.append(name)
            elif not is_list and _has_only_numbers(grid):
                bare.append(name)
    return bare, mirna_lists


def _orientations_that_fit(grid: Grid, n_names: int) -> list[str]:
    """The values of ``samples_in`` that give so many miRNAs, or so many and a heading."""
    n_mirnas = {"rows": int(grid.cells.widths[0]), "columns": len(grid.rows)}
    exact = [way for way, size in n_mirnas.items() if size == n_names]
    return exact or [way for way, size in n_mirnas.items() if size == n_names - 1]


def _has_only_numbers(grid: Grid) -> bool:
    """Whether its first and last rows have no name in them."""
    cells = [*grid.cells.row(0), *grid.cells.row(len(grid.rows) - 1)] if grid.needs_header else []
    return bool(cells) and all(is_numeral(cell) or is_gap(cell) for cell in cells)
