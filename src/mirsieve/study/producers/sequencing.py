"""The tables that programs for counting small RNA reads write."""

from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np

from mirsieve.study.cells.text import is_numeral, is_text
from mirsieve.study.grid import Grid
from mirsieve.study.tables import names_apart


def quantifier(grid: Grid) -> Grid | None:
    """A mature miRNA has a row for each precursor, and each row counts the same reads.

    A run with ``-W`` shares the reads out instead, which shows as fractions.
    """
    if grid.keys[1:4] != ["read count", "precursor", "total"]:
        return None
    samples = {
        at: name
        for at, name in enumerate(grid.header)
        if at > 3 and name and not name.endswith(("(norm)", ".norm."))
    }
    is_weighted = any(
        is_numeral(total) and total.replace(",", ".").partition(".")[2].strip("0")
        for total in grid.column(1)
    )
    how = "the sum, since the run was weighted" if is_weighted else "the largest count"
    return replace(
        grid,
        format="miRDeep2 quantifier table",
        feature_column=0,
        samples=samples,
        scale="counts",
        merge="sum" if is_weighted else "max",
    ).noting(
        "Set aside the read_count, total and (norm) columns.",
        f"For a miRNA with several precursors, took {how}.",
    )


_ISOMIRS = ["seq", "mir", "mism", "add", "t5", "t3"]
_COUNTS = ["UID", "Read", "miRNA", "Variant"]


def isomirs(grid: Grid) -> Grid | None:
    """A row for each isomiR, described by columns of which some are numeric."""
    header = grid.header
    layout = next((start for start in (_ISOMIRS, _COUNTS) if header[: len(start)] == start), None)
    if layout is None:
        return None
    samples = {
        at: name
        for at, name in enumerate(header)
        if at >= len(layout) and name and not name.startswith("iso_")
    }
    return replace(
        grid,
        format="mirtop isomiR table",
        feature_column=header.index("mir" if layout is _ISOMIRS else "miRNA"),
        samples=samples,
        scale="counts",
        merge="sum",
        omits_zeros=True,
    ).noting("Summed the isomiRs of each miRNA.")


def counts(grid: Grid) -> Grid | None:
    """Six columns describe the feature; the rest are headed by the paths of alignments."""
    if grid.keys[:6] != ["geneid", "chr", "start", "end", "strand", "length"]:
        return None
    rest = list(range(6, len(grid.header)))
    columns = [at for at, cells in zip(rest, grid.probe(rest).T, strict=True) if not is_text(cells)]
    headings = {at: grid.header[at] for at in columns if grid.header[at]}
    paths = [PurePosixPath(heading) for heading in headings.values()]
    names = names_apart(paths, len(paths)) or headings.values()
    if [name.casefold() for name in names] in (["count"], ["counts"]):
        names = [""]
    return replace(
        grid,
        format="featureCounts table",
        feature_column=0,
        samples=dict(zip(headings, names, strict=True)),
        scale="counts",
    ).noting("Set aside the Chr, Start, End, Strand and Length columns.")


def idxstats(grid: Grid) -> Grid | None:
    """Name, length, mapped and unmapped reads, with no header, and a last row named ``*``."""
    if grid.header != [""] * 4 or grid.cells.row(grid.rows[-1])[0] != "*":
        return None
    grid = replace(
        grid, format="samtools idxstats", feature_column=0, samples={2: ""}, scale="counts"
    )
    return grid.keeping(grid.rows != grid.rows[-1], "Read the column of mapped reads.")


def summary(grid: Grid) -> Grid | None:
    """Each sample has a column of molecules (UMIs) and one of reads. The piRNAs come last."""
    samples = {at: name[:-5] for at, name in enumerate(grid.header) if name.endswith("-UMIs")}
    if not samples:
        return None
    grid = replace(grid, format="QIAseq summary", feature_column=0, samples=samples, scale="counts")
    is_mirna = np.cumsum(grid.column(0) == "piRNA") == 0
    return grid.noting("Read the UMI columns, not the reads.").keeping(
        is_mirna, "Set aside the piRNAs."
    )
