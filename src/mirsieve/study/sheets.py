"""A grid to a sample sheet."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.reading import ReadingOptions
from mirsieve.core.wording import closest, quoted
from mirsieve.readers.expression import interpret
from mirsieve.readers.layout.measures import NO_MEASURE, measure_rank
from mirsieve.study.cells.text import (
    Texts,
    heading_words,
    is_numeral,
    is_placeholder,
    is_text,
    mirna_share,
    text_frame,
)
from mirsieve.study.grid import Grid
from mirsieve.study.headings import names_samples, series_of
from mirsieve.study.producers import tcga
from mirsieve.study.tables import NoTableError, ReadHints, SampleTable, Source


def holds_expression(grid: Grid) -> bool:
    """Whether miRNAs run along either side."""
    sides = [grid.header, *grid.probe(list(range(min(6, len(grid.header))))).T]
    return max(map(mirna_share, sides)) > 0.5


def _only_mentions_mirnas(grid: Grid, hints: ReadHints) -> bool:
    """A sheet's ids, labels or headings may look like miRNAs: ``miR_7``, ``miR-21 high``."""
    probes = grid.probe(list(range(len(grid.keys)))).T
    numeric = [at for at, cells in enumerate(probes) if any(cells) and not is_text(cells)]
    if mirna_share(grid.header) > 0.5:
        return mirna_share([grid.header[at] for at in numeric]) <= 0.5
    if not numeric:
        return True
    ids = grid.column(0)
    if len(set(ids)) <= len(ids) / 2:  # a long table
        return False
    if not hints.annotation_names.isdisjoint(grid.header[1:]) or hints.id_column in grid.header:
        return True
    # Xena heads its miRNAs "sample" too, but has only numbers beside them.
    has_words = len(numeric) < len(probes) - 1
    is_series = len({series_of(grid.header[at]) for at in numeric}) <= len(numeric) / 2
    is_measure = any(measure_rank(grid.header[at]) < NO_MEASURE for at in numeric)
    has_ids = names_samples(grid.header[0]) or (is_text(probes[0]) and not mirna_share(probes[0]))
    return has_words and has_ids and not is_series and not is_measure


def sample_sheet(grid: Grid, hints: ReadHints) -> SampleTable:
    """What a grid says about samples, with the column of ids that the user names, if it has it."""
    sheet = _described(grid, hints)
    wanted = heading_words(hints.id_column or "")
    alike = [str(name) for name in sheet.rows if wanted and heading_words(str(name)) == wanted]
    if alike:
        return replace(sheet, id_column=hints.id_column if hints.id_column in alike else alike[0])
    return sheet


def _are_units(cells: Texts) -> bool:
    """Whether the first row names no sample, and has words only where the others have numbers."""
    top, under = cells[0], cells[1:41].T
    units = [at for at, cell in enumerate(top) if not is_placeholder(cell)]
    return (
        0 not in units
        and any(top)
        and all(
            not is_numeral(top[at]) and any(map(is_numeral, under[at])) and not is_text(under[at])
            for at in units
        )
    )


def require_id_column(sheets: Sequence[SampleTable], options: ReadingOptions) -> None:
    """Refuse a column of ids that none of the sheets has."""
    wanted = options.id_column
    headings = [str(name) for sheet in sheets for name in sheet.rows.columns]
    if wanted and not sheets:
        raise InputError(
            "`id_column=` names a column of the sample sheet, and there is none. For a column of "
            f"the expression table, give {mention('sample_column', wanted)}."
        )
    if wanted and heading_words(wanted) not in map(heading_words, headings):
        raise InputError(
            f"{sheets[0].source.name} has no column {wanted!r}. {closest(wanted, headings)} "
            "Choose one with `id_column=`.",
            alternatives=headings,
        )


def _described(grid: Grid, hints: ReadHints) -> SampleTable:
    """All of a sheet, or the annotations that lie beside values."""
    source = Source(grid.name, grid.format, "")
    if grid.sheet is not None:
        return SampleTable(grid.sheet, source, decisions=grid.decisions)
    if not grid.header:
        raise NoTableError(f"{grid.name} has no columns. Give each sample's id and label.")
    if holds_expression(grid) and not _only_mentions_mirnas(grid, hints):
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
        return SampleTable(rows, source, decisions=grid.decisions)

    if grid.unfinished:
        is_last = grid.rows == len(grid.cells.widths) - 1
        is_short = grid.cells.widths[grid.rows] < len(grid.header)
        grid.check_width(is_last & is_short & (is_short.sum() == 1))
    if known := tcga.firehose_clinical(grid):
        return known
    wanted, first = hints.annotation_names, grid.column(0)
    if wanted.isdisjoint(grid.header) and not wanted.isdisjoint(first):
        decisions = grid.noting("Samples are in columns.").decisions
        return SampleTable(grid.sideways(), source, decisions=decisions)
    if len(first) and heading_words(first[-1]) in ("total", "grand total"):
        grid = grid.keeping(grid.rows != grid.rows[-1], f"Set aside the row {first[-1]!r}.")
    cells = grid.text(np.arange(len(grid.header)))
    if len(cells) > 2 and _are_units(cells):
        grid, cells = grid.noting("Skipped the row of units under the header."), cells[1:]
    is_used = np.array([bool(name) for name in grid.header], dtype=bool) | (cells != "").any(axis=0)
    names = [name for name, used in zip(grid.header, is_used, strict=True) if used]
    names = [name or (f"column_{at + 1}" if at else "row_name") for at, name in enumerate(names)]
    rows = text_frame(cells[:, is_used], names).dropna(how="all").reset_index(drop=True)
    if rows.empty:
        raise NoTableError(
            f"{grid.name} has a header ({quoted(names)}) but no rows. Give a row for each sample."
        )
    sheet = SampleTable(rows, source, decisions=grid.decisions)
    return (
        tcga.gdc_clinical(sheet)
        or tcga.gdc_sample_sheet(sheet)
        or tcga.biotab(sheet)
        or tcga.cbioportal(sheet)
        or sheet
    )
