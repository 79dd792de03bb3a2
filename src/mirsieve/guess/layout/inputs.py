"""Guessing the layout of each input: which of its tables hold the values, and how they fit."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided
from mirsieve.core.options.layout import Layout
from mirsieve.core.options.samples import LoadOptions
from mirsieve.guess.layout.choice import Search, belong_together, choose_tables, table_patterns
from mirsieve.guess.layout.draft import Draft
from mirsieve.guess.layout.headings import NO_MEASURE, measure_rank
from mirsieve.guess.layout.sheets import guess_sheets
from mirsieve.guess.layout.table import draft_layout, with_header_row, with_names_file
from mirsieve.guess.samples.join import id_columns, joins
from mirsieve.study.cells.columns import find_column
from mirsieve.study.files.grid import Grid, without_ignored
from mirsieve.study.files.header import DIGITS, with_found_header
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
    """The options with ``layout`` and ``sheet_layout`` completed."""
    hints = hints_of(options, expected)
    sheet_files = files.open_samples(options.encoding)
    if sheet_files:
        hints = replace(hints, sheet_layout=guess_sheets(sheet_files, hints, log))
    sheets = read_sheets(sheet_files, hints) if sheet_files else []
    ids = [ids for each in sheets for sheet in each for ids in id_columns(sheet.rows).values()]
    ids += [_numbered_headings(sheet) for each in sheets for sheet in each]
    hints = replace(hints, sample_ids=frozenset().union(*ids))

    def is_meant(table: ExpressionTable) -> bool:
        """Whether a table has the outcome, or joins the sheet."""
        first = sheets[0] if sheets else []
        return _has_outcome(table, options) or any(_joins(table, each, options) for each in first)

    inputs = files.open_expression(options.encoding)
    listed = Listed.of(inputs, hints)
    layouts = []
    for position, given in enumerate(given_layouts(options, len(inputs))):
        number = None if listed.are_alike else position + 1
        layouts.append(guess_input(inputs[position], given, hints, log, number, is_meant, listed))
    if len(inputs) > 1 and any(layout.together is None for layout in layouts):
        tables = [read_input(*pair, hints, Log()) for pair in zip(inputs, layouts, strict=True)]
        layouts = [layout.completed(together=belong_together(tables)) for layout in layouts]
    if not sheet_files:
        if len(inputs) == 1:
            layouts = [_with_sheet_beside(inputs[0], layouts[0], hints, options)]
        if beside := sheets_beside(inputs, layouts):
            hints = replace(hints, sheet_layout=guess_sheets(beside, hints, log))
    plain = [layout.plain() for layout in layouts]
    layout = plain[0] if len(set(layouts)) == 1 else plain
    return replace(options, layout=layout, sheet_layout=hints.sheet_layout)


@dataclass
class Listed:
    """The inputs of one table each, such as samples' files that are given one by one."""

    grids: list[Grid] = field(default_factory=list)  # under their headers
    are_alike: bool = True  # so that one answer holds for all inputs
    drafts: dict[Hashable, Draft] = field(default_factory=dict)  # each is guessed only once

    @classmethod
    def of(cls, inputs: Sequence[Opened], hints: ReadHints) -> "Listed":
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
    listed: Listed | None = None,
) -> Layout:
    """Complete the layout of one file, folder, archive or DataFrame.

    Parameters
    ----------
    number
        Its place among several inputs, for the answers to questions.
    is_meant
        Whether a table is the one that the sample sheet and the options speak of.
    listed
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

    search = Search(opened, with_names_file(opened, given, hints, log), hints)
    gdc_sheets = _draft_all(
        search, listed if listed and opened.is_single and opened.path else Listed()
    )
    if not search.drafts:
        raise opened.nothing_fits(list(search.errors.values()))
    if len(opened.names) == 1:
        names, layout = opened.names, search.drafts[opened.names[0]].layout
    else:
        names = choose_tables(search, is_meant)
        layout = _assembled(search, names, gdc_sheets)

    drafts = list({id(search.drafts[name]): search.drafts[name] for name in names}.values())
    for text, choices in [
        *search.questions,
        *(each for draft in drafts for each in draft.questions),
    ]:
        log.ask("layout", text, [layout_answer(*choice, hints, number) for choice in choices])
    for evidence in [*search.evidence, *(each for draft in drafts for each in draft.evidence)]:
        log.add("format", evidence, option="layout")
    for evidence in (each for draft in drafts for each in draft.warnings):
        log.add("format", evidence, option="layout", sure=False)
    return layout


def _draft_all(search: Search, listed: Listed) -> list[str]:
    """Guess each table's layout, once for all that are alike. Returns the GDC's sample sheets."""
    opened, hints = search.opened, search.hints
    alike: defaultdict[Hashable, list[str]] = defaultdict(list)
    layouts, gdc_sheets = {}, []
    for name in chosen_tables(opened, search.given.completed(tables=("*",))):
        try:
            layouts[name] = with_header_row(opened.grid(name), search.given)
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
                each
                for each in listed.grids
                if each.header == grid.header and each.path != grid.path
            ]
            try:
                draft = listed.drafts.get(key) or draft_layout(grid, layouts[name], hints, others)
            except InputError as error:
                search.errors[name] = error
                continue
            if draft.is_one_sample or draft.layout.shape == "long":
                listed.drafts[key] = draft
                search.drafts |= dict.fromkeys(names[position:], draft)
                break
            search.drafts[name] = draft  # a wide table has rows of its own to set aside
    return gdc_sheets


def _signature(grid: Grid) -> Hashable:
    """What tables of one layout share. A sample's file may head its one column with the id."""
    producer = producer_of(grid) if grid.samples is None else None
    is_headed_by_id = len(grid.header) == 2 and measure_rank(grid.header[1]) == NO_MEASURE
    header = grid.header[:-1] if is_headed_by_id or producer else grid.header
    return grid.format, producer, len(grid.header), *header


def _assembled(search: Search, names: list[str], gdc_sheets: list[str]) -> Layout:
    """The layout of an input of several tables, of which these are read."""
    opened, given = search.opened, search.given
    by_layout: defaultdict[Layout, list[str]] = defaultdict(list)
    for name in names:
        by_layout[search.drafts[name].layout].append(name)
    unread = [name for name in opened.names if name not in {*names, *gdc_sheets}]
    if given.tables is not None:
        # The reader asks if many tables like the chosen ones are left without a word.
        unread = [
            name for name in unread if _differs(opened, name, search.grids[names[0]], search.hints)
        ]
    for name in [name for name in unread if isinstance(search.errors.get(name), NoTableError)][:3]:
        search.evidence.append(f"No expression table: {search.errors[name]}")
    if len(by_layout) == 1:
        layout = next(iter(by_layout)).completed(tables=tuple(table_patterns(opened, names)))
    else:
        parts = (
            replace(part, tables=tuple(table_patterns(opened, some)), skip_tables=None)
            for part, some in by_layout.items()
        )
        layout = replace(given, parts=tuple(parts))
    skipped = tuple(dict.fromkeys([*(given.skip_tables or ()), *table_patterns(opened, unread)]))
    layout = replace(layout, skip_tables=("*",) if "*" in skipped else skipped or None)
    return layout.completed(sheet_tables=tuple(gdc_sheets) or None)


def _differs(opened: Opened, name: str, chosen: Grid, hints: ReadHints) -> bool:
    try:
        grid = under_header(opened.grid(name), with_header_row(opened.grid(name), Layout()), hints)
        return _signature(grid) != _signature(chosen)
    except InputError:
        return True


def _numbered_headings(sheet: SampleTable) -> set[str]:
    """The headings of a sheet with a column for each sample, which all have numbers; else none."""
    headings = set(map(str, sheet.rows.columns[1:]))
    return (
        headings if all(map(DIGITS.search, headings)) and len(headings) > len(sheet.rows) else set()
    )


def _has_outcome(table: ExpressionTable, options: LoadOptions) -> bool:
    outcome = next(iter(options.outcome_columns), None)
    return bool(outcome and find_column(outcome, table.annotations.columns))


def _joins(table: ExpressionTable, sheet: SampleTable, options: LoadOptions) -> bool:
    return table.has_ids and joins(table.values.index, table.annotations, sheet, options)


def _with_sheet_beside(
    opened: Opened, layout: Layout, hints: ReadHints, options: LoadOptions
) -> Layout:
    """A workbook or R file may hold the sample sheet next to the values."""
    if len(opened.names) == 1 or layout.sheet_tables is not None:
        return layout
    table = read_input(opened, layout, hints, Log())
    read = {name for part in layout.parts or (layout,) for name in chosen_tables(opened, part)}
    if len(read) > 1 or _has_outcome(table, options):
        return layout
    names = []
    for name in [name for name in opened.names if name not in read]:
        with suppress(InputError):
            only = [opened.only([name])]
            with_sheet = replace(
                hints, sheet_layout=guess_sheets(only, replace(hints, sheet_layout=None), Log())
            )
            names += [name] if _joins(table, read_sheets(only, with_sheet)[0][0], options) else []
    if not names:
        return layout
    skipped = tuple(name for name in layout.skip_tables or () if name not in names)
    return replace(layout, sheet_tables=tuple(names), skip_tables=skipped or None)
