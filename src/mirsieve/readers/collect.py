"""Every table that fits in a file, a folder or an archive, and the choice among them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Generic, TypeVar

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Decision
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.guess.sheets import holds_expression, sample_sheet
from mirsieve.readers.expression import interpret
from mirsieve.readers.stacking import belong_together, stack
from mirsieve.study.cells.text import mirna_share
from mirsieve.study.grid import Grid, without_ignored
from mirsieve.study.header import with_found_header
from mirsieve.study.inputs import TableSource, open_source
from mirsieve.study.producers.tcga import is_sample_sheet, name_samples
from mirsieve.study.tables import (
    ExpressionTable,
    NoTableError,
    NotExpressionError,
    ReadHints,
    SampleTable,
    note,
)

_Table = TypeVar("_Table", ExpressionTable, SampleTable)
_NO_HINTS = ReadHints()


@dataclass(frozen=True)
class _Found(Generic[_Table]):
    name: str  # of the source
    tables: list[_Table]
    passed: dict[str, InputError]  # why each other table could not be read


@dataclass(frozen=True)
class _Fault:
    """A table of miRNAs that could not be read."""

    grid: Grid
    error: InputError


def expression_tables(source: TableSource, hints: ReadHints = _NO_HINTS) -> list[ExpressionTable]:
    """Every expression table in a file, folder, archive or DataFrame, the largest first.

    ``file.RData:name`` or ``book.xlsx:sheet`` picks one. Files of one sample or one plate each are
    put together.

    >>> frame = pd.DataFrame({"miRNA": ["miR-21", "miR-16"], "A": [5, 7], "B": [1, 2]})
    >>> expression_tables(frame)[0].values.loc["A"].tolist()
    [5.0, 7.0]
    """
    sheets: list[pd.DataFrame] = []
    faults: list[_Fault] = []
    headers: set[tuple[str, ...]] = set()  # of the tables that were read
    refused: dict[tuple[str, ...], InputError] = {}  # the others, by theirs

    def read(grid: Grid) -> ExpressionTable:
        if is_sample_sheet(grid):
            sheets.append(sample_sheet(grid, hints).rows)
            raise NotExpressionError(
                f"{grid.name} is a GDC sample sheet. Give the download's folder."
            )
        try:
            table = interpret(grid, hints)
        except InputError as error:
            is_fault = not isinstance(error, NoTableError) or error.option is not None
            if is_fault and len(grid.rows) and holds_expression(grid):
                faults.append(_Fault(grid, error))
            refused.setdefault(tuple(grid.header), error)
            raise
        headers.add(tuple(grid.header))
        return table

    found = _read_all(source, read, hints)
    shares = [mirna_share(list(table.values.columns)) for table in found.tables]
    if faults and not max(shares):
        raise faults[0].error
    tables = [
        table for table, share in zip(found.tables, shares, strict=True) if share >= max(shares) / 2
    ]
    parts = [table for table in tables if table.per_sample or table.is_plate]
    if len(tables) > 1 and belong_together(tables):
        parts = tables
    _check_none_lost(parts, found.passed)
    if parts and (alike := [refused[header] for header in refused if header in headers]):
        raise alike[0]
    passed_over = [_passed_over(fault, tables, is_whole=not parts) for fault in faults]
    if len(parts) > 1:
        if unread := [] if sheets else found.passed.keys() - {each.grid.name for each in faults}:
            passed_over.append(note(f"Passed over, as no sample's file: {quoted(sorted(unread))}."))
        whole = replace(stack(parts), source=replace(parts[0].source, name=found.name))
        tables = [whole, *(table for table in tables if not any(table is part for part in parts))]
    tables = [replace(table, decisions=(*table.decisions, *passed_over)) for table in tables]
    if sheets:
        tables = [name_samples(table, pd.concat(sheets)) for table in tables]
    return _counts_first(sorted(tables, key=lambda table: -table.values.size))


def sample_tables(source: TableSource, hints: ReadHints = _NO_HINTS) -> list[SampleTable]:
    """Every sample sheet in a file, folder, archive or DataFrame, the fullest first.

    >>> sample_tables(pd.DataFrame({"id": ["007"], "relapse": [1]}))[0].rows.iloc[0].tolist()
    ['007', '1']
    """
    found = _read_all(source, lambda grid: sample_sheet(grid, hints), hints)
    return sorted(found.tables, key=lambda table: -int(table.rows.notna().to_numpy().sum()))


def _read_all(
    source: TableSource, read: Callable[[Grid], _Table], hints: ReadHints
) -> _Found[_Table]:
    opened = open_source(source, hints.encoding)
    tables: list[_Table] = []
    passed: dict[str, InputError] = {}
    for name in opened.names:
        try:
            table = read(without_ignored(with_found_header(opened.grid(name)), hints))
            tables.append(replace(table, source=opened.source(table.source)))
        except InputError as error:
            passed[f"{opened.name}:{name}"] = error
    if not tables:
        raise opened.nothing_fits(list(passed.values()))
    return _Found(opened.name, tables, passed)


def _passed_over(fault: _Fault, tables: list[ExpressionTable], is_whole: bool) -> Decision:
    """A sound table stands in for a faulty one only if that is a copy of it, or a scrap."""
    grid, error = fault.grid, fault.error
    side = max(grid.text(list(range(min(6, len(grid.header))))).T, key=mirna_share)
    names = {*grid.header, *side} - {""}

    def outweighs(table: ExpressionTable) -> bool:
        lacked = names.difference(table.values.index, table.values.columns, table.annotations)
        is_scrap = 2 * len(grid.rows) * len(grid.header) < table.values.size
        return len(lacked) <= 1 + len(names) / 20 or is_scrap

    if not isinstance(error, NoTableError) and not (is_whole and any(map(outweighs, tables))):
        if not is_whole:
            raise error
        others = [table.source.name for table in tables]
        raise InputError(
            f"{error} If another table is meant, name it: {quoted(others)}.",
            option="expression",
            alternatives=others,
        ) from error
    # An instrument's workbook holds its curves and its setup beside the results.
    book = grid.name.rpartition(":")[0]
    is_beside = isinstance(error, NoTableError) and any(
        table.source.name.startswith(f"{book}:") and grid.format == "workbook" for table in tables
    )
    cause = str(error).partition(". ")[0]
    return Decision("format", f"Passed over a table that cannot be read: {cause}.", sure=is_beside)


def _check_none_lost(parts: list[ExpressionTable], passed: dict[str, InputError]) -> None:
    """Refuse a folder in which what looks like one more sample's file is empty or unreadable."""
    endings = {PurePosixPath(table.source.name).suffix for table in parts} - {""}
    for name, error in passed.items():
        if PurePosixPath(name).suffix in endings and not isinstance(error, NotExpressionError):
            raise error


def _counts_first(tables: list[ExpressionTable]) -> list[ExpressionTable]:
    """Of several versions of one table, keep only the raw counts."""
    first = tables[0].values
    if len(tables) == 1 or not all(
        table.values.index.equals(first.index) and table.values.columns.equals(first.columns)
        for table in tables
    ):
        return tables
    whole = [table for table in tables if not (np.nan_to_num(table.values.to_numpy()) % 1).any()]
    if len(whole) != 1:
        return tables
    name = whole[0].source.name
    evidence = (
        f"{counted(len(tables), 'table')} have the same samples and features; "
        f"{name} was read, since it holds the raw counts."
    )
    others = tuple(table.source.name for table in tables if table is not whole[0])
    decision = Decision("format", evidence, "expression", name, others)
    return [replace(whole[0], decisions=(*whole[0].decisions, decision))]
