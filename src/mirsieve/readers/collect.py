"""Every table that fits in a file, a folder or an archive, and the choice among them."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.readers.cells.grid import Grid, frame_grid
from mirsieve.readers.cells.text import mirna_share
from mirsieve.readers.containers.files import Unpacker, locate
from mirsieve.readers.containers.opening import grids
from mirsieve.readers.expression import interpret
from mirsieve.readers.per_sample import stack
from mirsieve.readers.producers import gdc
from mirsieve.readers.samples import holds_expression, sample_sheet
from mirsieve.readers.table import (
    ExpressionTable,
    NoTableError,
    NotExpressionError,
    ReadHints,
    SampleTable,
)

TableSource = str | os.PathLike[str] | pd.DataFrame
_Table = TypeVar("_Table", ExpressionTable, SampleTable)
_NO_HINTS = ReadHints()


def expression_tables(source: TableSource, hints: ReadHints = _NO_HINTS) -> list[ExpressionTable]:
    """Every expression table in a file, folder, archive or DataFrame, the largest first.

    ``file.RData:name`` or ``book.xlsx:sheet`` picks one. Files of one sample each are put together.

    >>> frame = pd.DataFrame({"miRNA": ["miR-21", "miR-16"], "A": [5, 7], "B": [1, 2]})
    >>> expression_tables(frame)[0].values.loc["A"].tolist()
    [5.0, 7.0]
    """
    sheets: list[pd.DataFrame] = []
    faults: list[InputError] = []

    def read(grid: Grid) -> ExpressionTable:
        if gdc.is_sample_sheet(grid):
            sheets.append(sample_sheet(grid, hints).rows)
            raise NotExpressionError(
                f"{grid.name} is a GDC sample sheet. Give the download's folder."
            )
        try:
            return interpret(grid, hints)
        except InputError as error:
            # A fault in miRNA data must not be passed over in favour of some other table.
            if holds_expression(grid) and not isinstance(error, NoTableError):
                faults.append(error)
            raise

    name, tables, passed = _read_all(source, read)
    if faults:
        raise faults[0]
    shares = [mirna_share(list(table.values.columns)) for table in tables]
    tables = [each for each, share in zip(tables, shares, strict=True) if share >= max(shares) / 2]
    singles = [table for table in tables if table.per_sample]
    _check_none_lost(singles, passed)
    if len(singles) > 1:
        whole = stack(singles)
        skipped = [f"Passed over, as no sample's file: {quoted(passed)}."] if passed else []
        whole = replace(
            whole,
            source=replace(singles[0].source, name=name),
            notes=(*whole.notes, *([] if sheets else skipped)),
        )
        tables = [whole, *(table for table in tables if not table.per_sample)]
    if sheets:
        tables = [gdc.name_samples(table, pd.concat(sheets)) for table in tables]
    return _counts_first(sorted(tables, key=lambda table: -table.values.size))


def sample_tables(source: TableSource, hints: ReadHints = _NO_HINTS) -> list[SampleTable]:
    """Every sample sheet in a file, folder, archive or DataFrame, the fullest first.

    >>> sample_tables(pd.DataFrame({"id": ["007"], "relapse": [1]}))[0].rows.iloc[0].tolist()
    ['007', '1']
    """
    _, tables, _ = _read_all(source, lambda grid: sample_sheet(grid, hints))
    return sorted(tables, key=lambda table: -int(table.rows.notna().to_numpy().sum()))


def _read_all(
    source: TableSource, read: Callable[[Grid], _Table]
) -> tuple[str, list[_Table], dict[str, InputError]]:
    """The source's name, the tables that could be read, and why each other one could not."""
    if isinstance(source, pd.DataFrame):
        return "the DataFrame", [read(frame_grid("the DataFrame", "DataFrame", source))], {}
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
    path, wanted = locate(os.fspath(source))
    unpacker = Unpacker(path)
    tables: list[_Table] = []
    passed: dict[str, InputError] = {}
    names = []
    for file in unpacker.files():
        for name, opened in grids(file).items():
            names.append(name.removeprefix(f"{unpacker.name}:"))
            if wanted in (None, names[-1]):
                try:
                    tables.append(read(replace(opened(), path=file.path)))
                except InputError as error:
                    passed[name] = error.with_traceback(None)
    if wanted is not None and names and wanted not in names:
        raise InputError(f"{unpacker.name} has no table {wanted!r}. {closest(wanted, names)}")
    if not tables:
        faults = [error for error in passed.values() if not isinstance(error, NoTableError)]
        if faults or len(passed) == 1:
            raise (faults or list(passed.values()))[0]
        first = f" For one: {next(iter(passed.values()))}" if passed else " Check the path."
        raise InputError(f"{unpacker.name} holds no table that fits.{first}")
    if len(names) == 1:  # its path inside an archive says nothing more, and can be very long
        tables = [replace(tables[0], source=replace(tables[0].source, name=unpacker.name))]
    tables = [replace(each, source=replace(each.source, sha256=unpacker.sha256)) for each in tables]
    return unpacker.name, tables, passed


def _check_none_lost(singles: list[ExpressionTable], passed: dict[str, InputError]) -> None:
    """Refuse a folder in which what looks like one more sample's file is empty or damaged."""
    endings = {PurePosixPath(table.source.name).suffix for table in singles}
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
    note = (
        f"{counted(len(tables), 'table')} have the same samples and features; "
        f"{whole[0].source.name} was read, since it holds the raw counts."
    )
    return [replace(whole[0], notes=(*whole[0].notes, note))]
