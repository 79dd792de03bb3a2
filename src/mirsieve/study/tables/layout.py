"""Reading a cohort's inputs as their layouts say, and accounting for every table in them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Answer, Log
from mirsieve.core.errors import InputError, Undecided
from mirsieve.core.options.layout import NONE, Layout, layouts_of, merged_layout
from mirsieve.core.options.reading import ReadingOptions
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import options_of
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.header import with_found_header
from mirsieve.study.files.inputs import Files, Opened, matching
from mirsieve.study.files.producers import tcga
from mirsieve.study.files.producers.clinical import plain_sheet
from mirsieve.study.files.records import (
    ExpressionTable,
    ReadHints,
    SampleTable,
    Tables,
    shown,
)
from mirsieve.study.tables.expression import read_table, under_header
from mirsieve.study.tables.long import well_names
from mirsieve.study.tables.sheets import read_sheets
from mirsieve.study.tables.stacking import stack
from mirsieve.study.tables.wide import marked_columns, sample_headings
from mirsieve.study.values.units import Expected

FLAGS = ("mirna_column", "sample_column", "value_column")  # keys that are options too
_Table = TypeVar("_Table", ExpressionTable, SampleTable)


def read_tables(files: Files, options: LoadOptions, expected: Expected, log: Log) -> Tables:
    """Every input, read as ``options.layout`` says. Raises `Undecided` where it says too little."""
    hints = hints_of(options, expected)
    inputs = files.open_expression(options.encoding)
    layouts = given_layouts(options, len(inputs))
    tables = [
        read_input(opened, layout, hints, log, number if len(inputs) > 1 else None)
        for number, (opened, layout) in enumerate(zip(inputs, layouts, strict=True), start=1)
    ]
    sheet_files = files.open_samples(options.encoding) or sheets_beside(inputs, layouts)
    sheets = [
        [_named(sheet, "the sample sheet") if opened.path is None else sheet for sheet in in_file]
        for opened, in_file in zip(sheet_files, read_sheets(sheet_files, hints), strict=True)
    ]
    _check_ignored(tables, [sheet for in_file in sheets for sheet in in_file], hints)
    return Tables(_together_or_apart(tables, inputs, layouts), sheets)


def _together_or_apart(
    tables: list[ExpressionTable], inputs: list[Opened], layouts: list[Layout]
) -> list[ExpressionTable]:
    """The inputs' tables as one, if all are samples or plates of it, and else each with a name."""
    if len(tables) == 1:
        return [_named(tables[0], "the expression table")] if inputs[0].path is None else tables
    if any(layout.together is None and layout.shape != "per_sample" for layout in layouts):
        raise Undecided("layout")
    if any(layout.together is False for layout in layouts):
        return _told_apart(tables, inputs)
    return [stack(tables)]


def hints_of(options: LoadOptions, expected: Expected) -> ReadHints:
    """The options that bear on reading a table, with the names that the others give a role."""
    assays = {*expected.names, *expected.names.values()}
    assays.update(options.reference_names or ())
    return ReadHints(
        **{name: getattr(options, name) for name in options_of(ReadingOptions)},
        annotation_names=frozenset(options.named_columns),
        assays=frozenset(assays - {NONE}),
    )


def given_layouts(options: ReadingOptions, n_inputs: int) -> list[Layout]:
    """Each input's layout, in which the options for single columns override its keys."""
    flags = {key: getattr(options, key) for key in FLAGS if getattr(options, key) is not None}
    return [Layout.of(layout.plain() | flags) for layout in layouts_of(options.layout, n_inputs)]


def layout_answer(
    meaning: str, keys: Mapping[str, Any], options: ReadingOptions, number: int | None
) -> Answer:
    """An answer that adds keys to the layout of the only input, or of the one with this number."""
    if number is None and all(key in FLAGS and isinstance(keys[key], str) for key in keys):
        return Answer(meaning, keys)
    numbered = {key if number is None else f"{number}.{key}": value for key, value in keys.items()}
    return Answer(meaning, {"layout": merged_layout(options.layout, numbered)})


def read_input(
    opened: Opened, layout: Layout, hints: ReadHints, log: Log, number: int | None = None
) -> ExpressionTable:
    """The one table that a file, folder, archive or DataFrame holds, or that its tables make."""
    tables = _read_parts(opened, layout, hints, log, number)
    table = stacked_members(opened, [tables[name] for name in opened.names if name in tables])
    if len(tables) > 1:
        table = replace(table, source=replace(table.source, name=opened.name, sha256=opened.sha256))
    sheet_names = matching(opened, layout.sheet_tables or ())
    if gdc_sheets := [grid for name in sheet_names if (grid := gdc_sheet(opened, name))]:
        rows = [plain_sheet(grid).rows for grid in gdc_sheets]
        table = tcga.name_samples(table, pd.concat(rows))
    unread = [name for name in opened.names if name not in tables and name not in sheet_names]
    _ask_about_unread(opened, layout, len(tables), unread, hints, log, number)
    return table.noting(*_set_aside(opened, unread))


def _read_parts(
    opened: Opened, layout: Layout, hints: ReadHints, log: Log, number: int | None
) -> dict[str, ExpressionTable]:
    """Each table that the layout, or one of its parts, is for, by its name in the input."""
    shared = {key: value for key, value in vars(layout).items() if key != "parts"}
    parts = [part.completed(**shared) for part in layout.parts or (layout,)]
    if len(opened.names) > 1 and any(part.tables is None for part in parts):
        raise Undecided("layout")
    checking, lax = (replace(hints, checks_names=checks) for checks in (True, False))
    tables = {}
    for part in parts:
        names = chosen_tables(opened, part)
        for name in names:
            tables[name] = read_member(opened, name, part, checking if name == names[0] else lax)
        for text, answers in _unexplained(opened.grid(names[0]), part, hints):
            log.ask("layout", text, [layout_answer(*answer, hints, number) for answer in answers])
    return tables


def read_member(opened: Opened, name: str, layout: Layout, hints: ReadHints) -> ExpressionTable:
    """One of an input's tables, which is read once however often it is asked for."""
    of_table = replace(layout, tables=None, skip_tables=None, sheet_tables=None, together=None)
    key = (name, of_table, hints.decimal, tuple(hints.ignored), hints.annotation_names)
    if key not in opened.tables:
        table = read_table(opened.grid(name), of_table, hints, opened.folder)
        opened.tables[key] = replace(table, source=opened.source(table.source))
    return opened.tables[key]


def stacked_members(opened: Opened, tables: list[ExpressionTable]) -> ExpressionTable:
    """Tables that `read_member` gave, put together once however often that is asked for."""
    key = tuple(map(id, tables))  # the input keeps them, so their ids are never reused
    if key not in opened.tables:
        opened.tables[key] = stack(tables)
    return opened.tables[key]


def chosen_tables(opened: Opened, layout: Layout) -> list[str]:
    """The names of the tables that a layout is for."""
    if layout.tables is None:
        return opened.names
    for pattern in layout.tables:
        if not matching(opened, [pattern]):
            raise InputError(
                f"{opened.name} has no table {pattern!r}, which `layout=` names. "
                f"{closest(pattern, opened.names)}"
            )
    # A bare * among those to skip stands for all the others.
    patterns = [*(layout.skip_tables or ()), *(layout.sheet_tables or ())]
    skipped = set(matching(opened, [pattern for pattern in patterns if pattern != "*"]))
    names = [name for name in matching(opened, layout.tables) if name not in skipped]
    if not names:
        raise InputError(f"`layout=` skips every table that it names in {opened.name}.")
    return names


def gdc_sheet(opened: Opened, name: str) -> Grid | None:
    """A table if it is the GDC's list of which sample each file holds."""
    grid = with_found_header(opened.grid(name))
    return grid if tcga.is_sample_sheet(grid) else None


def sheets_beside(inputs: Sequence[Opened], layouts: Sequence[Layout]) -> list[Opened]:
    """The sample sheets that lie in the same workbook, folder or R file as the values."""
    beside = []
    for opened, layout in zip(inputs, layouts, strict=True):
        names = matching(opened, layout.sheet_tables or ())
        if names := [name for name in names if gdc_sheet(opened, name) is None]:
            beside.append(opened.only(names))
    return beside


def _set_aside(opened: Opened, unread: list[str]) -> list[str]:
    notes = []
    if unread:
        notes.append(
            f"Set aside {len(unread):,} of the {len(opened.names):,} tables in {opened.name}, as "
            f"the layout says: {quoted(unread)}."
        )
    if opened.paperwork:
        notes.append(
            f"Set aside {counted(len(opened.paperwork), 'file')} of a kind that holds no table: "
            f"{quoted(opened.paperwork, 3)}."
        )
    return notes


def _ask_about_unread(
    opened: Opened,
    layout: Layout,
    n_read: int,
    unread: list[str],
    hints: ReadHints,
    log: Log,
    number: int | None,
) -> None:
    """Ask if the layout says nothing of most of the tables that were given."""
    skipped = set(matching(opened, layout.skip_tables or ()))
    unexplained = [name for name in unread if name not in skipped]
    if len(unexplained) <= n_read:
        return
    text = (
        f"The layout reads {n_read:,} of the {len(opened.names):,} tables in {opened.name}, and "
        f"says nothing of {quoted(unexplained, 3)}. Are they meant to be left out?"
    )
    answers = [
        layout_answer("Leave them out", {"skip_tables": [*skipped, "*"]}, hints, number),
        layout_answer("Read them all in the same way", {"tables": ["*"]}, hints, number),
    ]
    log.ask("layout", text, answers)


def _unexplained(
    grid: Grid, layout: Layout, hints: ReadHints
) -> list[tuple[str, list[tuple[str, dict[str, Any]]]]]:
    """A question, with its answers, if most columns or rows go unread and no key says to."""
    if layout.measure is not None:
        grid = under_header(grid, layout, hints)
        is_unread = ~marked_columns(grid, layout.skip, replace(hints, checks_names=False))
        is_unread[list(read := sample_headings(grid, None, layout.measure))] = False
        if is_unread.sum() > len(read) + 1:  # the one is the miRNAs' column
            others = [*(layout.skip or ()), *np.array(grid.header)[is_unread].tolist()]
            text = (
                f"The measure {layout.measure!r} fits {len(read):,} of the {len(grid.header):,} "
                f"columns of {grid.name}. Are the others meant to be left out?"
            )
            return [(text, [("Leave them out", {"skip": list(filter(None, others))})])]
    elif layout.shape == "long" and layout.fill_down is None:
        grid = under_header(grid, layout, hints)
        ids, mirnas = well_names(grid, layout)
        if 2 * (n_unnamed := int(((ids == "") | (mirnas == "")).sum())) > len(ids):
            columns = [*(layout.sample_column or ()), layout.mirna_column]
            named = [column for column in columns if column != NONE]
            text = (
                f"{n_unnamed:,} of the {len(ids):,} rows of {grid.name} lack a sample or a miRNA."
            )
            fill = ("A name holds for the rows under it", {"fill_down": named})
            return [(text, [fill, ("They are unused wells", {"fill_down": [NONE]})])]
    return []


def _check_ignored(
    tables: Sequence[ExpressionTable], sheets: Sequence[SampleTable], hints: ReadHints
) -> None:
    """Each table drops the ignored columns that it has, so a mistyped name shows only now."""
    decisions = [decision for table in tables for decision in table.decisions]
    decisions += [decision for sheet in sheets for decision in sheet.decisions]
    ignored = {decision.chosen for decision in decisions if decision.option == "ignore_columns"}
    for name in hints.ignored:
        if name not in ignored:
            headings = [str(heading) for sheet in sheets for heading in sheet.rows.columns]
            headings += [*tables[0].values.index, *tables[0].values, *tables[0].annotations]
            raise InputError(
                f"No table has a column {name!r}, which `ignore_columns=` names. "
                f"{closest(name, headings)} For a sample in a row, use `leave_out=`."
            )


def _named(table: _Table, name: str) -> _Table:
    return replace(table, source=replace(table.source, name=name))


def _told_apart(tables: list[ExpressionTable], inputs: list[Opened]) -> list[ExpressionTable]:
    """Messages need to tell DataFrames, and files of one name, from each other."""
    tally = Counter(table.source.name for table in tables)
    names = []
    for number, (table, opened) in enumerate(zip(tables, inputs, strict=True), start=1):
        name = table.source.name
        if opened.path is None:
            name = f"table {number}"
        elif tally[name] > 1:
            name = shown(str(opened.path)) + name.removeprefix(opened.name)
        if name in names:
            raise InputError(f"{name} is given twice. Give each table once.")
        names.append(name)
    return list(map(_named, tables, names))
