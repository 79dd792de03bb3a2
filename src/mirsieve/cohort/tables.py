"""Reading the inputs, and choosing among the tables that each holds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from os import fspath
from typing import TypeVar

import pandas as pd

from mirsieve.cohort.samples.keys import find_keys, id_columns
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.reading import ReadingOptions
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.schema import options_of
from mirsieve.core.options.words import split_names
from mirsieve.core.wording import closest
from mirsieve.readers import (
    ExpressionTable,
    ReadHints,
    SampleTable,
    belong_together,
    expression_tables,
    require_id_column,
    sample_tables,
    several_fit,
    shown,
    stack,
)
from mirsieve.study.columns import find_column
from mirsieve.study.inputs import Files
from mirsieve.study.rules import WHERE_FORM, Input, listed, parse_rules
from mirsieve.study.tables import Tables
from mirsieve.study.units import Expected

_Table = TypeVar("_Table", ExpressionTable, SampleTable)


def read_tables(files: Files, options: LoadOptions, expected: Expected, log: Log) -> Tables:
    """Read every input, telling the readers which columns, ids and assays to expect."""
    expression, samples = files.expression, files.samples
    name_map = expected.names
    sources = listed(expression)
    if not sources:
        raise InputError("No expression table was given. Give a file, a folder or a DataFrame.")
    named = [options.label, options.group, options.batch, *options.numeric_columns]
    named += [column for column, _ in parse_rules(options.where, WHERE_FORM)]
    reading = {name: getattr(options, name) for name in options_of(ReadingOptions)}
    hints = ReadHints(**reading, annotation_names=frozenset(filter(None, named)))
    sheets = [
        [_named(table, source, "the sample sheet") for table in sample_tables(source, hints)]
        for source in listed(samples)
    ]
    columns = [ids for tables in sheets for one in tables for ids in id_columns(one.rows).values()]
    assays = frozenset([*name_map, *name_map.values()] if name_map else ())
    hints = replace(hints, sample_ids=frozenset().union(*columns), assays=assays)
    tables = [_choose(expression_tables(source, hints), sheets, options) for source in sources]
    if len(tables) == 1 and not sheets:
        sheets = _sheets_beside(sources[0], tables[0], hints, options)
    _check_columns_found(tables, [one for each in sheets for one in each], options)
    if len(tables) == 1:
        return Tables([_named(tables[0], sources[0], "the expression table")], sheets)
    tables = [stack(tables)] if belong_together(tables) else _told_apart(tables, sources)
    return Tables(tables, sheets)


def _check_columns_found(
    tables: Sequence[ExpressionTable], sheets: Sequence[SampleTable], options: ReadingOptions
) -> None:
    """Each table takes the named columns that it has, so a mistyped name shows only now."""
    headings = [str(name) for sheet in sheets for name in sheet.rows.columns]
    require_id_column(sheets, options)
    decisions = [each for table in tables for each in table.decisions]
    decisions += [each for sheet in sheets for each in sheet.decisions]
    ignored = {each.chosen for each in decisions if each.option == "ignore_columns"}
    for name in split_names(options.ignore_columns):
        if name not in ignored:
            headings += [*tables[0].values.index, *tables[0].values, *tables[0].annotations]
            raise InputError(
                f"No table has a column {name!r}, which `ignore_columns=` names. "
                f"{closest(name, headings)} For a sample in a row, use `leave_out=`."
            )


def _named(table: _Table, source: Input, name: str) -> _Table:
    """Messages need to tell one DataFrame from another."""
    if not isinstance(source, pd.DataFrame):
        return table
    return replace(table, source=replace(table.source, name=name))


def _told_apart(tables: list[ExpressionTable], sources: list[Input]) -> list[ExpressionTable]:
    tally = Counter(table.source.name for table in tables)
    names = [
        f"table {number}"
        if isinstance(source, pd.DataFrame)
        else table.source.name
        if tally[table.source.name] == 1
        else shown(fspath(source))
        for number, (table, source) in enumerate(zip(tables, sources, strict=True), start=1)
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{repeated[0]} is given twice. Give each table once.")
    return [
        replace(table, source=replace(table.source, name=name))
        for table, name in zip(tables, names, strict=True)
    ]


def _joining(
    table: ExpressionTable, sheets: Sequence[SampleTable], options: LoadOptions
) -> list[SampleTable]:
    ids, known = table.values.index, table.annotations
    return [sheet for sheet in sheets if table.has_ids and find_keys(ids, known, sheet, options)]


def _has_outcome(table: ExpressionTable, options: LoadOptions) -> bool:
    outcome = options.label or next(iter(options.numeric_columns), None)
    return bool(outcome and find_column(outcome, table.annotations.columns))


def _choose(
    candidates: list[ExpressionTable], sheets: list[list[SampleTable]], options: LoadOptions
) -> ExpressionTable:
    """The only table of a file that has the outcome or joins the sheet."""
    if len(candidates) > 1:
        fitting = [
            table
            for table in candidates
            if _has_outcome(table, options) or (sheets and _joining(table, sheets[0], options))
        ]
        candidates = fitting or candidates
    if len(candidates) > 1:
        raise several_fit([(table.source, table.values) for table in candidates], "expression")
    return candidates[0]


def _sheets_beside(
    source: Input, table: ExpressionTable, hints: ReadHints, options: LoadOptions
) -> list[list[SampleTable]]:
    """A workbook or R file may hold the sample sheet next to the values."""
    is_part = ":" in table.source.name and not isinstance(source, pd.DataFrame)
    if not is_part or _has_outcome(table, options):
        return []
    try:
        others = sample_tables(source, hints)
    except InputError:
        return []
    found = _joining(
        table, [one for one in others if one.source.name != table.source.name], options
    )
    return [found] if found else []
