"""A grid to a sample sheet."""

import numpy as np

from mirsieve.core.wording import quoted
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.text import heading_words, is_text, mirna_share, text_frame
from mirsieve.readers.expression import interpret
from mirsieve.readers.layout.axes import names_samples
from mirsieve.readers.producers import CLINICAL, SIDEWAYS
from mirsieve.readers.table import NoTableError, ReadHints, SampleTable, Source


def holds_expression(grid: Grid) -> bool:
    """Whether miRNAs run along either side."""
    sides = [grid.header, *grid.probe(list(range(min(2, len(grid.header))))).T]
    return grid.sheet is None and max(map(mirna_share, sides)) > 0.5


def _only_mentions_mirnas(grid: Grid) -> bool:
    """A sheet's ids or labels may look like miRNAs: ``miR_7``, ``miR-21 high``."""
    if not names_samples(grid.header[0]) or mirna_share(grid.header) > 0.5:
        return False
    # Xena heads its miRNAs "sample" too, but has only numbers beside them; a long table repeats.
    ids, beside = grid.column(0), grid.probe(list(range(1, len(grid.header)))).T
    return len(set(ids)) == len(ids) and any(map(is_text, beside))


def sample_sheet(grid: Grid, hints: ReadHints) -> SampleTable:
    """What a grid says about samples: all of it, or the annotations that lie beside values."""
    source = Source(grid.name, grid.format, "")
    if grid.sheet is not None:
        return SampleTable(grid.sheet, source)
    if not grid.header:
        raise NoTableError(f"{grid.name} has no columns. Give each sample's id and label.")
    if holds_expression(grid) and not _only_mentions_mirnas(grid):
        table = interpret(grid, hints)
        if table.annotations.columns.empty:
            raise NoTableError(
                f"{grid.name} holds miRNA levels and nothing about the samples. "
                "Give a sample sheet: a row for each sample, with its id and its label."
            )
        rows = table.annotations.reset_index(drop=True)
        name = str(table.values.index.name or "sample")
        if table.has_ids and name not in rows:
            rows.insert(0, name, table.values.index.to_numpy(object))
        return SampleTable(rows, source)

    if grid.unfinished:
        is_last = grid.rows == len(grid.cells.widths) - 1
        is_short = grid.cells.widths[grid.rows] < len(grid.header)
        grid.check_width(is_last & is_short & (is_short.sum() == 1))
    if known := next(filter(None, (recognise(grid) for recognise in SIDEWAYS)), None):
        return known
    wanted, first = hints.annotation_names, grid.column(0)
    if wanted.isdisjoint(grid.header) and not wanted.isdisjoint(first):
        return SampleTable(grid.sideways(), source, (*grid.notes, "Samples are in columns."))
    if len(first) and heading_words(first[-1]) in ("total", "grand total"):
        grid = grid.keeping(grid.rows != grid.rows[-1], f"Set aside the row {first[-1]!r}.")
    cells = grid.text(np.arange(len(grid.header)))
    is_used = np.array([bool(name) for name in grid.header], dtype=bool) | (cells != "").any(axis=0)
    names = [name for name, used in zip(grid.header, is_used, strict=True) if used]
    names = [name or (f"column_{at + 1}" if at else "row_name") for at, name in enumerate(names)]
    rows = text_frame(cells[:, is_used], names).dropna(how="all").reset_index(drop=True)
    if rows.empty:
        raise NoTableError(
            f"{grid.name} has a header ({quoted(names)}) but no rows. Give a row for each sample."
        )
    sheet = SampleTable(rows, source, grid.notes)
    return next(filter(None, (recognise(sheet) for recognise in CLINICAL)), sheet)
