"""NanoString nCounter: RCC files, the RCC Collector's workbook, and tables of probe classes."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.readers.cells.columns import numbers_or_none
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.rows import Cells
from mirsieve.readers.cells.text import heading_words
from mirsieve.readers.layout.delimited import split_cells
from mirsieve.readers.layout.header import find_header
from mirsieve.readers.table import ExpressionTable, ReadHints, note

_CLASS_COLUMNS = ("code class", "class name", "class")
_NAME_COLUMNS = ("name", "probe name", "gene name")


def rcc(name: str, lines: list[str]) -> Grid | None:
    """One sample's counts."""
    if not lines[0].startswith("<Header>"):
        return None
    tags = [line.strip(", \r") for line in lines]
    if "<Code_Summary>" in tags and "</Code_Summary>" in tags:
        begin, end = tags.index("<Code_Summary>") + 1, tags.index("</Code_Summary>")
        grid = find_header(name, "NanoString RCC", split_cells(name, lines[begin:end], begin + 1))
        if "Count" in grid.header and (known := probes(grid)):
            samples = {grid.header.index("Count"): ""}
            return replace(known, format=grid.format, samples=samples, scale="counts")
    raise InputError(
        f"{name} has no complete <Code_Summary> section of probes and counts, so it seems to be "
        "cut off. Copy it again."
    )


def collector(name: str, cells: Cells, starts: list[str]) -> Grid | None:
    """The lanes' attributes come first, and the header over the counts names no sample."""
    keys = [heading_words(start) for start in starts]
    if "code class" not in keys or "file name" not in keys[: keys.index("code class")]:
        return None
    top = keys.index("code class")
    named = [heading for heading in cells.row(top) if heading]
    lanes = [
        cells.row(keys.index(key))[len(named) :]
        for key in ("sample id", "file name")
        if key in keys
    ]
    ids = next(
        (ids for ids in lanes if len(set(ids) - {""}) == sum(map(bool, lanes[-1]))), lanes[-1]
    )
    return Grid(
        name, "NanoString table", [*named, *ids], cells, np.arange(top + 1, len(cells.widths))
    )


def probes(grid: Grid) -> Grid | None:
    """Endogenous probes are the features, and those of every other class are controls."""
    kind, named = (
        next((grid.keys.index(key) for key in keys if key in grid.keys), None)
        for keys in (_CLASS_COLUMNS, _NAME_COLUMNS)
    )
    if kind is None or named is None:
        return None
    classes = pd.Index(grid.column(kind))
    is_endogenous = classes.str.fullmatch(r"(?i)endogenous\w*")
    if not is_endogenous.any():
        return None
    written = [probe.partition("|") for probe in grid.column(named)]
    names = np.array([name for name, _, _ in written], dtype=object)
    factors = numbers_or_none([factor for _, _, factor in written], least_share=0.5)
    grid = replace(
        grid,
        format="NanoString table",
        feature_column=named,
        feature_names=names,
        controls=frozenset(names[~is_endogenous]).difference(names[is_endogenous]),
        amend=None
        if factors is None
        else partial(_corrected, dict(zip(names, factors, strict=True))),
    )
    others = sorted(set(classes[~is_endogenous]) - {""})
    return grid.noting(f"Kept as controls the classes {quoted(others, 8)}.") if others else grid


def _corrected(
    factors: dict[str, float], table: ExpressionTable, hints: ReadHints
) -> ExpressionTable:
    """A miRNA probe's own background is its factor times the count of POS_A."""
    values = table.values.to_numpy()
    shares = np.nan_to_num([factors.get(name, 0.0) for name in table.values.columns])
    is_pos_a = table.values.columns.str.startswith("POS_A")
    is_raw = not np.nansum(values % 1)
    if hints.as_stored or not (shares.any() and is_pos_a.any() and is_raw):
        return table
    corrected = np.maximum(values - values[:, [is_pos_a.argmax()]] * shares, 0)
    evidence = (
        f"Subtracted the background of {counted((shares > 0).sum(), 'probe')}: "
        "the factor in each one's name, times the count of POS_A."
    )
    return replace(
        table,
        values=pd.DataFrame(corrected, table.values.index, table.values.columns),
        scale="counts",
        decisions=(*table.decisions, note(evidence)),
    )
