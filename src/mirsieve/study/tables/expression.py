"""One grid to one expression table, as its layout says."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError, Undecided
from mirsieve.core.options.layout import Layout
from mirsieve.core.options.words import LEAST_TYPICAL_CT, Missing, Scale
from mirsieve.core.wording import counted, quoted
from mirsieve.study.cells.cycles import measured_cts, says_ct, says_cycles, says_difference
from mirsieve.study.cells.numerals import Numbers
from mirsieve.study.files.grid import Grid, without_ignored
from mirsieve.study.files.header import with_header
from mirsieve.study.files.inputs import open_source
from mirsieve.study.files.producers import as_produced
from mirsieve.study.files.records import Caption, ExpressionTable, NoTableError, ReadHints
from mirsieve.study.tables.long import extracted, read_long
from mirsieve.study.tables.wide import (
    Contents,
    check_size,
    named_columns,
    samples_in_columns,
    samples_in_rows,
)

_BETWEEN_WORDS = str.maketrans("_.()[]", "      ")


def read_table(
    grid: Grid, layout: Layout, hints: ReadHints, folder: Path | None = None
) -> ExpressionTable:
    """Read a grid as expression values. Files that the layout names are looked for in ``folder``.

    Raises `Undecided` if the layout lacks a key that its shape needs.
    """
    if not is_complete(layout, grid):
        raise Undecided("layout")
    grid = under_header(grid, layout, hints)
    if layout.producer is not None:
        grid = as_produced(grid, layout.producer)
    if layout.shape == "long":
        return _table(read_long(grid, layout, hints), layout, hints)
    if layout.value_column is not None and grid.sheet is None:
        grid = _one_sample(grid, layout)
    read = samples_in_rows if layout.samples_in == "rows" else samples_in_columns
    return _table(_renamed(read(grid, layout, hints), layout, hints, folder), layout, hints)


def is_complete(layout: Layout, grid: Grid) -> bool:
    """Whether a layout has every key that reading this grid needs."""
    needed: list[object] = [layout.shape, layout.header_row if grid.needs_header else 0]
    is_marked = layout.producer is not None or grid.samples is not None
    if layout.shape == "long":
        needed += [layout.mirna_column, layout.sample_column, layout.value_column]
    elif layout.shape == "per_sample" and not is_marked:
        needed += [layout.mirna_column, layout.value_column]
    elif layout.samples_in == "rows":
        needed += [layout.sample_column]
    elif not is_marked:
        needed += [layout.samples_in, layout.mirna_column]
    return None not in needed


def under_header(grid: Grid, layout: Layout, hints: ReadHints) -> Grid:
    """The grid under the layout's header, without the columns to ignore."""
    grid = with_header(grid, layout.header_row or 0, layout.first_row, layout.last_row)
    if not len(grid.rows) or not grid.header:
        advice = "Give the file that holds the miRNA levels."
        if grid.sheet is not None:
            advice = (
                "Give it with `samples=`, and the study's supplementary table as the expression."
            )
        raise NoTableError(f"{grid.name} has a header but no values. {advice}")
    return without_ignored(grid, hints)


def _one_sample(grid: Grid, layout: Layout) -> Grid:
    """The grid with its one column of values marked as a sample that its file names."""
    columns = named_columns(grid, layout.value_column, "value_column")
    if layout.shape != "per_sample" or len(columns) != 1:
        raise InputError(
            "`value_column=` names the values of a long table, or one column of a sample's file, "
            f"and `layout=` gives {grid.name} the shape {layout.shape!r}. Change or remove one."
        )
    measure = grid.header[columns[0]]
    scale: Scale | None = "ct" if says_ct(measure) else None
    return replace(grid, samples={columns[0]: ""}, scale=scale).captioned(measure)


def _renamed(contents: Contents, layout: Layout, hints: ReadHints, folder: Path | None) -> Contents:
    """Take names and annotations from separate files, and apply the patterns."""
    values, grid = contents.values, contents.grid

    def lines(file: str, count: int, noun: str) -> list[str]:
        cells = listed_in(file, folder, hints)
        if len(cells) not in (count, count + 1):  # the one more is a heading
            raise InputError(
                f"{file}, which `layout=` names, has {counted(len(cells), 'line')} for the "
                f"{counted(count, noun)} in {grid.name}. Give a line for each."
            )
        return cells[-count:]

    if layout.mirna_names is not None:
        values.columns = pd.Index(lines(layout.mirna_names, values.shape[1], "miRNA"))
    if layout.sample_names is not None:
        values.index = pd.Index(lines(layout.sample_names, len(values), "sample"))
    for file in layout.annotation_files or ():
        cells = lines(file, len(values), "sample")
        contents.annotations[Path(file).stem] = pd.Series(cells, dtype=object)
    if layout.mirna_pattern is not None:
        values.columns = pd.Index(extracted(values.columns, layout.mirna_pattern, grid.name))
    if layout.sample_pattern is not None:
        values.index = pd.Index(extracted(values.index, layout.sample_pattern, grid.name))
    return replace(contents, has_ids=contents.has_ids or layout.sample_names is not None)


def listed_in(file: str, folder: Path | None, hints: ReadHints) -> list[str]:
    """The first cell of each line of a file, or its one line's cells."""
    beside = None if folder is None else folder / file
    opened = open_source(beside if beside and beside.exists() else file, hints.encoding)
    grid = opened.grid(opened.names[0])
    return grid.cells.row(0) if len(grid.rows) == 1 else grid.column(0).tolist()


def _table(contents: Contents, layout: Layout, hints: ReadHints) -> ExpressionTable:
    """The values, with what the file itself says about them."""
    numbers, values, annotations = contents.numbers, contents.values, contents.annotations
    grid = contents.grid.noting(*numbers.decisions)
    check_size(grid, *values.shape)
    if len(annotations.columns):
        grid = grid.noting(f"Kept as annotations, not as features: {quoted(annotations.columns)}.")
    if (is_log_of_zero := values.to_numpy() == -np.inf).any():
        values = values.mask(is_log_of_zero)
        grid = replace(grid, missing="low").noting("Read -Inf as not detected.")
    missing = _meaning_of_gaps(grid, numbers, values)
    annotations.index = values.index
    if grid.sheet is not None:
        annotations = _with_sheet(annotations, grid.sheet, layout.sample_pattern, grid.name)
    captions, is_ct = _captions(grid, values)
    in_rows = layout.samples_in == "rows" and layout.shape == "wide"
    table = ExpressionTable(
        values,
        annotations,
        grid.source,
        "rows" if in_rows else "columns",
        has_ids=contents.has_ids,
        scale=grid.scale or ("ct" if is_ct or numbers.no_ct else None),
        missing=missing,
        not_run=contents.not_run if np.any(contents.not_run) else None,
        captions=captions,
        decisions=grid.decisions,
        per_sample=len(values) == 1 and not in_rows,
        omits_zeros=grid.omits_zeros,
    )
    return _controls_apart(grid.amend(table, hints) if grid.amend else table, grid)


def _meaning_of_gaps(grid: Grid, numbers: Numbers, values: pd.DataFrame) -> Missing | None:
    """What the producer or the cells say that gaps mean. Refuses a table of unexplained gaps."""
    if grid.missing is not None:
        return grid.missing
    if numbers.no_ct or numbers.not_detected:
        return "low"
    if np.isnan(numbers.values[0]).all() and values.isna().to_numpy().all():  # one row is quick
        raise NoTableError(f"{grid.name} has names but no values. Give the table that holds them.")
    return None


def _with_sheet(
    annotations: pd.DataFrame, sheet: pd.DataFrame, sample_pattern: str | None, source: str
) -> pd.DataFrame:
    """The annotations, after the other columns of the sheet that came with the values."""
    sheet = sheet.set_index(sheet.columns[0])
    sheet.index = pd.Index(extracted(sheet.index, sample_pattern, source))
    sheet = sheet[~sheet.index.duplicated()].reindex(annotations.index)
    return pd.concat([sheet.drop(columns=annotations, errors="ignore"), annotations], axis=1)


def _captions(grid: Grid, values: pd.DataFrame) -> tuple[tuple[Caption, ...], bool]:
    """The words around the values, and whether their own headings call them Ct."""
    ids, mirnas = (side[:: len(side) // 20 + 1].tolist() for side in (values.index, values.columns))
    shared = [Caption("heading", _shared_words(side)) for side in (ids, mirnas)]
    if _are_cycles(ids, values.to_numpy()):
        shared.append(Caption("heading", "Ct"))
    headings = [[caption.text] for caption in grid.captions if caption.place == "heading"]
    is_ct = any(_are_cycles(texts, values.to_numpy()) for texts in [*headings, mirnas])
    return tuple(caption for caption in (*shared, *grid.captions) if caption.text), is_ct


def _shared_words(names: Sequence[str]) -> str:
    """The words that all names hold, as ``S1 (log2 RPM)`` and ``S2 (log2 RPM)`` do."""
    first, *others = (name.translate(_BETWEEN_WORDS).split() for name in names)
    shared = " ".join(word for word in first if all(word in words for words in others))
    # Whether Ct is meant takes the values to tell, so that is settled here.
    return shared if others and not says_cycles(shared) else ""


def _are_cycles(headings: Sequence[str], values: Floats) -> bool:
    """Whether headings say Ct and the values allow it: CT may as well stand for "control"."""
    ct_headings = [heading for heading in headings if says_cycles(heading)]
    if len(ct_headings) <= 0.7 * len(headings):
        return False
    known = measured_cts(values)
    middle, high = np.quantile(known, [0.5, 0.95]) if known.size else (np.inf, 0)
    is_numbered = (
        len(ct_headings) > 1
        and not says_difference(ct_headings[0])
        and ct_headings[0][-1].isdigit()
    )
    return bool(high <= 50 and (middle >= LEAST_TYPICAL_CT or not is_numbered))


def _controls_apart(table: ExpressionTable, grid: Grid) -> ExpressionTable:
    if not grid.controls:
        return table
    is_control = table.values.columns.isin(grid.controls)
    check_size(grid, len(table.values), int((~is_control).sum()))
    return replace(
        table,
        values=table.values.loc[:, ~is_control],
        controls=table.values.loc[:, is_control],
    )
