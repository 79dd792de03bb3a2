"""The tables that programs for counting small RNA reads write."""

from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath

import numpy as np

from mirsieve.study.cells.text import is_numeral, is_text
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.records import NotExpressionError, names_apart


def mirdeep2(grid: Grid) -> Grid | None:
    """In miRDeep2 a mature miRNA has a row for each precursor, and each row counts the same reads.

    A run with ``-W`` shares the reads out instead, which shows as fractions.
    """
    if grid.keys[1:4] != ["read count", "precursor", "total"]:
        return None
    samples = {
        column: name
        for column, name in enumerate(grid.header)
        if column > 3 and name and not name.endswith(("(norm)", ".norm."))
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


_MIRTOP_RAW = ["seq", "mir", "mism", "add", "t5", "t3"]
_MIRTOP_COUNTS = ["UID", "Read", "miRNA", "Variant"]


def mirtop(grid: Grid) -> Grid | None:
    """A row for each isomiR, described by columns of which some are numeric."""
    header = grid.header
    layout = next(
        (start for start in (_MIRTOP_RAW, _MIRTOP_COUNTS) if header[: len(start)] == start), None
    )
    if layout is None:
        return None
    samples = {
        column: name
        for column, name in enumerate(header)
        if column >= len(layout) and name and not name.startswith("iso_")
    }
    return replace(
        grid,
        format="mirtop isomiR table",
        feature_column=header.index("mir" if layout is _MIRTOP_RAW else "miRNA"),
        samples=samples,
        scale="counts",
        merge="sum",
        omits_zeros=True,
    ).noting("Summed the isomiRs of each miRNA.")


def featurecounts(grid: Grid) -> Grid | None:
    """Six columns describe the feature; the rest are headed by the paths of alignments."""
    if grid.keys[:6] != ["geneid", "chr", "start", "end", "strand", "length"]:
        return None
    rest = list(range(6, len(grid.header)))
    columns = [
        column for column, cells in zip(rest, grid.probe(rest).T, strict=True) if not is_text(cells)
    ]
    headings = {column: grid.header[column] for column in columns if grid.header[column]}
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


def qiaseq(grid: Grid) -> Grid | None:
    """Each sample has a column of molecules (UMIs) and one of reads. The piRNAs come last."""
    samples = {
        column: name[:-5] for column, name in enumerate(grid.header) if name.endswith("-UMIs")
    }
    if not samples:
        return None
    grid = replace(grid, format="QIAseq summary", feature_column=0, samples=samples, scale="counts")
    is_mirna = np.cumsum(grid.column(0) == "piRNA") == 0
    return grid.noting("Read the UMI columns, not the reads.").keeping(
        is_mirna, "Set aside the piRNAs."
    )


@lru_cache(maxsize=20_000)  # every sample's file lists much the same ids
def _excerpt_name(reference_id: str) -> str:
    """An id is name:accession:genus:species:name, and several are joined by bars."""
    return "/".join(sorted(match.partition(":")[0] for match in reference_id.split("|")))


def excerpt(grid: Grid) -> Grid | None:
    """One sample's mature miRNAs, with a read that fits several shared out among them.

    exceRpt writes the same fields for precursors, tRNAs and the rest, so only a file's name tells
    them apart: ``SAMPLE/readCounts_miRNAmature_sense.txt``, or the same with ``SAMPLE_`` before it.
    """
    if grid.header[:1] != ["ReferenceID"] or "multimapAdjustedReadCount" not in grid.header:
        return None
    sample, is_named, library = grid.path.name.partition("readCounts_")
    if is_named and not library.startswith("miRNAmature_sense"):
        raise NotExpressionError(
            f"{grid.name} holds exceRpt's counts of something other than mature miRNAs. "
            "Give the files readCounts_miRNAmature_sense.txt."
        )
    names = list(map(_excerpt_name, grid.column(0).tolist()))
    name = (sample.rstrip("_.-") or grid.path.parent.name) if is_named else ""
    return replace(
        grid,
        format="exceRpt read counts",
        feature_column=0,
        feature_names=np.array(names, dtype=object),
        samples={grid.header.index("multimapAdjustedReadCount"): name},
        scale="counts",
        merge="sum",
        omits_zeros=True,
    ).noting("Read the column 'multimapAdjustedReadCount'.")
