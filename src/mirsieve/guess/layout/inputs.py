"""Guessing the layout of each input: which of its tables hold the values, and how they fit."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided
from mirsieve.core.options.layout import Layout
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import quoted
from mirsieve.guess.layout.choice import TableSearch, belong_together, choose_tables, table_patterns
from mirsieve.guess.layout.draft import Draft
from mirsieve.guess.layout.headings import names_measure
from mirsieve.guess.layout.sheets import guess_sheets
from mirsieve.guess.layout.table import draft_layout, with_header_row, with_names_file
from mirsieve.guess.samples.join import id_columns, joins
from mirsieve.guess.statistics import evenly_spaced
from mirsieve.study.cells.columns import find_column
from mirsieve.study.files.grid import Grid, without_ignored
from mirsieve.study.files.header import DIGITS, row_numbers, with_found_header
from mirsieve.study.files.inputs import Files, Opened
from mirsieve.study.files.producers import producer_of, tcga
from mirsieve.study.files.records import (
    ExpressionTable,
    NoTableError,
    NotExpressionError,
    ReadHints,
    SampleTable,
)
from mirsieve.study.tables.expression import under_header
from mirsieve.study.tables.layout import (
    chosen_tables,
    given_layouts,
    hints_of,
    layout_answer,
    read_input,
    sheets_beside,
)
from mirsieve.study.tables.sheets import read_sheets
from mirsieve.study.values.units import Expected


def guess_layout(files: Files, options: LoadOptions, expected: Expected, log: Log) -> LoadOptions:
    """The options with ``layout`` and ``sheet_layout`` completed.

    Sample sheets come first, since their ids show where a table's samples are.
    """
    hints = hints_of(options, expected)
    sheets = []
    if sheet_files := files.open_samples(options.encoding):
        hints = replace(hints, sheet_layout=guess_sheets(sheet_files, hints, log))
        sheets = read_sheets(sheet_files, hints)
    hints = replace(hints, sample_ids=frozenset().union(*map(_possible_ids, chain(*sheets))))

    def is_meant(table: ExpressionTable) -> bool:
        """Whether a table has the outcome, or joins the first sheet."""
        return _has_outcome(table, options) or any(
            _joins(table, sheet, options) for sheet in chain(*sheets[:1])
        )

    inputs = files.open_expression(options.encoding)
    layouts = _guess_inputs(inputs, given_layouts(options, len(inputs)), hints, log, is_meant)
    if not sheet_files:
        if len(inputs) == 1:
            layouts = [_with_sheet_beside(inputs[0], layouts[0], hints, options, log)]
        if beside := sheets_beside(inputs, layouts):
            hints = replace(hints, sheet_layout=guess_sheets(beside, hints, log))
    plain = [layout.plain() for layout in layouts]
    layout = plain[0] if len(set(layouts)) == 1 else plain
    return replace(options, layout=layout, sheet_layout=hints.sheet_layout)


def _guess_inputs(
    inputs: Sequence[Opened],
    given: Sequence[Layout],
    hints: ReadHints,
    log: Log,
    is_meant: Callable[[ExpressionTable], bool],
) -> list[Layout]:
    """The layout of each input, with whether they are parts of one table."""
    singles = SingleTables.of(inputs, hints)
    layouts = []
    for position, (opened, layout) in enumerate(zip(inputs, given, strict=True), 1):
        number = None if singles.are_alike else position
        layouts.append(guess_input(opened, layout, hints, log, number, is_meant, singles))
    if len(inputs) == 1 or all(layout.together is not None for layout in layouts):
        return layouts
    tables = [read_input(*pair, hints, Log()) for pair in zip(inputs, layouts, strict=True)]
    if together := belong_together(tables):
        evidence = "The inputs are parts of one table: each holds a sample, or some of the assays."
        log.add("format", evidence, option="layout")
    return [layout.completed(together=together) for layout in layouts]


@dataclass
class SingleTables:
    """The inputs of one table each, such as samples' files that are given one by one."""

    grids: list[Grid] = field(default_factory=list)  # under their headers
    are_alike: bool = True  # so that one answer holds for all inputs
    drafts: dict[Hashable, Draft] = field(default_factory=dict)  # each is guessed only once

    @classmethod
    def of(cls, inputs: Sequence[Opened], hints: ReadHints) -> "SingleTables":
        """Those among these inputs."""
        if len(inputs) == 1:
            return cls()
        grids = []
        for opened in [opened for opened in inputs if len(opened.names) == 1]:
            with suppress(InputError):
                grid = with_found_header(opened.grid(opened.names[0]))
                grids.append(without_ignored(grid, hints))
        starts = {tuple(grid.header[:-1]) for grid in grids}  # the last may be a sample's id
        return cls(grids, len(grids) == len(inputs) and len(starts) == 1)


def guess_input(
    opened: Opened,
    given: Layout,
    hints: ReadHints,
    log: Log,
    number: int | None = None,
    is_meant: Callable[[ExpressionTable], bool] = lambda table: False,
    singles: SingleTables | None = None,
) -> Layout:
    """Complete the layout of one file, folder, archive or DataFrame.

    Parameters
    ----------
    number
        Its place among several inputs, for the answers to questions.
    is_meant
        Whether a table is the one that the sample sheet and the options speak of.
    singles
        The other inputs, with the layouts that have been guessed for them.
    """
    try:
        read_input(opened, given, hints, Log())
    except Undecided:
        pass
    else:
        return given
    if given.parts is not None:
        parts = (guess_input(opened, part, hints, log, number) for part in given.parts)
        return replace(given, parts=tuple(replace(part, skip_tables=None) for part in parts))

    search = TableSearch(opened, with_names_file(opened, given, hints, log), hints)
    is_one_file = opened.is_single and opened.path is not None
    gdc_sheets = _draft_all(search, singles if singles and is_one_file else SingleTables())
    if not search.drafts:
        raise opened.nothing_fits(list(search.errors.values()))
    if len(opened.names) == 1:
        names, layout = opened.names, search.drafts[opened.names[0]].layout
    else:
        names = choose_tables(search, is_meant)
        layout = _assembled(search, names, gdc_sheets)

    _record(search, names, number, log)
    return layout


def _record(search: TableSearch, names: list[str], number: int | None, log: Log) -> None:
    """Log the questions and the evidence of the search, and of the tables that it chose."""
    drafts = {id(search.drafts[name]): search.drafts[name] for name in names}.values()
    sources: list[TableSearch | Draft] = [search, *drafts]
    for source in sources:
        for text, choices in source.questions:
            answers = [layout_answer(*choice, search.hints, number) for choice in choices]
            log.ask("layout", text, answers)
        for evidence in source.evidence:
            log.add("format", evidence, option="layout")
    for warning in chain(*(draft.warnings for draft in drafts)):
        log.add("format", warning, option="layout", sure=False)


def _draft_all(search: TableSearch, singles: SingleTables) -> list[str]:
    """Guess each table's layout, once for all that are alike. Returns the GDC's sample sheets."""
    opened, hints = search.opened, search.hints
    alike: defaultdict[Hashable, list[str]] = defaultdict(list)
    layouts, gdc_sheets = {}, []
    by_top_row: dict[Hashable, Layout] = {}
    for name in chosen_tables(opened, search.given.completed(tables=("*",))):
        try:
            layouts[name] = _with_header_row(opened.grid(name), search.given, by_top_row)
            grid = search.grids[name] = under_header(opened.grid(name), layouts[name], hints)
            if tcga.is_sample_sheet(grid):
                gdc_sheets.append(name)
                raise NotExpressionError(
                    f"{grid.name} is a GDC sample sheet. Give the download's folder."
                )
            alike[layouts[name], _signature(grid)].append(name)
        except InputError as error:
            search.errors[name] = error

    for key, names in alike.items():
        for position, name in enumerate(names):
            grid = search.grids[name]
            others = [search.grids[other] for other in names[position + 1 :]]
            others += [
                other
                for other in singles.grids
                if other.header == grid.header and other.path != grid.path
            ]
            try:
                draft = singles.drafts.get(key) or draft_layout(grid, layouts[name], hints, others)
            except InputError as error:
                search.errors[name] = error
                continue
            if draft.is_one_sample or draft.layout.shape == "long":
                singles.drafts[key] = draft
                search.drafts |= dict.fromkeys(names[position:], draft)
                break
            search.drafts[name] = draft  # a wide table has rows of its own to set aside
    return gdc_sheets


def _with_header_row(grid: Grid, given: Layout, by_top_row: dict[Hashable, Layout]) -> Layout:
    """A top row that is one file's header is that of every file that starts with it."""
    if not grid.needs_header:
        return given
    number = int(row_numbers(grid.cells)[0])
    top_row = (number, *grid.cells.row(0))
    layout = by_top_row.get(top_row) or with_header_row(grid, given)
    if layout.header_row == number:
        by_top_row[top_row] = layout
    return layout


def _signature(grid: Grid) -> Hashable:
    """What tables of one layout share. A sample's file may head its one column with the id."""
    some_rows = np.append(evenly_spaced(grid.rows, 40), grid.rows[-1])
    producer = producer_of(replace(grid, rows=some_rows)) if grid.samples is None else None
    is_headed_by_id = len(grid.header) == 2 and not names_measure(grid.header[1])
    header = grid.header[:-1] if is_headed_by_id or producer else grid.header
    return grid.format, producer, len(grid.header), *header


def _assembled(search: TableSearch, names: list[str], gdc_sheets: list[str]) -> Layout:
    """The layout of an input of several tables, of which these are read."""
    by_layout: defaultdict[Layout, list[str]] = defaultdict(list)
    for name in names:
        by_layout[search.drafts[name].layout].append(name)
    parts = tuple(
        replace(part, tables=tuple(table_patterns(search.opened, members)), skip_tables=None)
        for part, members in by_layout.items()
    )
    layout = replace(search.given, parts=parts)
    if len(parts) == 1:
        layout = replace(parts[0], tables=search.given.tables or parts[0].tables)
    layout = replace(layout, skip_tables=_skipped_tables(search, [*names, *gdc_sheets]))
    return layout.completed(sheet_tables=tuple(gdc_sheets) or None)


def _skipped_tables(search: TableSearch, used: list[str]) -> tuple[str, ...] | None:
    """The value of ``skip_tables``: what was given, and the tables that are not used."""
    opened, given, taken = search.opened, search.given, set(used)
    unread = [name for name in opened.names if name not in taken]
    if given.tables is not None:
        # The reader asks if many tables like the chosen ones are left without a word.
        chosen = search.grids[used[0]]
        unread = [name for name in unread if _differs(opened, name, chosen, search.hints)]
    refusals = [
        error for error in map(search.errors.get, unread) if isinstance(error, NoTableError)
    ]
    search.evidence += [f"No expression table: {error}" for error in refusals[:3]]
    skipped = tuple(dict.fromkeys([*(given.skip_tables or ()), *table_patterns(opened, unread)]))
    return ("*",) if "*" in skipped else skipped or None


def _differs(opened: Opened, name: str, chosen: Grid, hints: ReadHints) -> bool:
    try:
        grid = under_header(opened.grid(name), with_header_row(opened.grid(name), Layout()), hints)
        return _signature(grid) != _signature(chosen)
    except InputError:
        return True


def _possible_ids(sheet: SampleTable) -> set[str]:
    """The values of a sheet's id-like columns; and its headings, if it may lie sideways."""
    headings = set(map(str, sheet.rows.columns[1:]))
    is_sideways = all(map(DIGITS.search, headings)) and len(headings) > len(sheet.rows)
    return (headings if is_sideways else set()).union(*id_columns(sheet.rows).values())


def _has_outcome(table: ExpressionTable, options: LoadOptions) -> bool:
    outcome = next(iter(options.outcome_columns), None)
    return bool(outcome and find_column(outcome, table.annotations.columns))


def _joins(table: ExpressionTable, sheet: SampleTable, options: LoadOptions) -> bool:
    return table.has_ids and joins(table.values.index, table.annotations, sheet, options)


def _with_sheet_beside(
    opened: Opened, layout: Layout, hints: ReadHints, options: LoadOptions, log: Log
) -> Layout:
    """A workbook or R file may hold the sample sheet next to the values."""
    if len(opened.names) == 1 or layout.sheet_tables is not None:
        return layout
    unread = _unread_tables(opened, layout)
    if len(opened.names) - len(unread) > 1:
        return layout
    if _has_outcome(table := read_input(opened, layout, hints, Log()), options):
        return layout
    names = [name for name in unread if _is_sheet_of(table, opened.only([name]), hints, options)]
    if not names:
        return layout
    log.add("format", f"The samples are described in {quoted(names)}.", option="layout")
    skipped = tuple(name for name in layout.skip_tables or () if name not in names)
    return replace(layout, sheet_tables=tuple(names), skip_tables=skipped or None)


def _unread_tables(opened: Opened, layout: Layout) -> list[str]:
    read = {name for part in layout.parts or (layout,) for name in chosen_tables(opened, part)}
    return [name for name in opened.names if name not in read]


def _is_sheet_of(
    table: ExpressionTable, other: Opened, hints: ReadHints, options: LoadOptions
) -> bool:
    """Whether another table can be read as a sample sheet, and joins this one."""
    try:
        sheet_layout = guess_sheets([other], replace(hints, sheet_layout=None), Log())
        sheets = read_sheets([other], replace(hints, sheet_layout=sheet_layout))
        return _joins(table, sheets[0][0], options)
    except InputError:
        return False
