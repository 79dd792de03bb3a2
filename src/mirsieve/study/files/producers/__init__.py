"""What each program or portal means by its files.

A producer is known by its signature or its exact field names. Its function returns None for a
table that lacks them.
"""

from collections.abc import Callable

import numpy as np

from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest, quoted
from mirsieve.study.cells.rows import Cells
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.producers import geo, instruments, sequencing, tcga

# By the names that a study file gives them.
PRODUCERS: dict[str, Callable[[Grid], Grid | None]] = {
    "gdc_isoforms": tcga.isoforms,
    "gdc": tcga.gdc,
    "tcgabiolinks": tcga.tcgabiolinks,
    "firehose": tcga.firehose,
    "xena": tcga.xena,
    "mirdeep2": sequencing.mirdeep2,
    "mirtop": sequencing.mirtop,
    "featurecounts": sequencing.featurecounts,
    "idxstats": sequencing.idxstats,
    "qiaseq": sequencing.qiaseq,
    "excerpt": sequencing.excerpt,
    "agilent": instruments.agilent,
    "nanostring": instruments.nanostring,
    "assay_table": instruments.assay_table,
}
_SIGNATURE_ROWS = 40  # the RCC Collector, whose preamble is the longest, lists some 15 attributes


def producer_of(grid: Grid) -> str | None:
    """The name of the producer whose fields a table has, if any."""
    geo.refuse_platform(grid)
    return next((name for name, read in PRODUCERS.items() if read(grid) is not None), None)


def as_produced(grid: Grid, producer: str) -> Grid:
    """A table with its miRNAs, samples and values marked as the named producer means them."""
    if producer not in PRODUCERS:
        raise InputError(
            f"There is no producer {producer!r}. {closest(producer, PRODUCERS)}", option="layout"
        )
    marked = PRODUCERS[producer](grid)
    if marked is None:
        raise InputError(
            f"{grid.name} lacks the fields that {producer!r} writes: its header starts "
            f"{quoted(grid.header, 4)}. Remove the producer from the layout.",
            option="layout",
        )
    return marked


def sectioned(name: str, lines: list[str]) -> Grid | None:
    """The table in a text that GEO or NanoString wrote in sections, else None."""
    return (
        geo.series_matrix(name, lines) or geo.platform(name, lines) or instruments.rcc(name, lines)
    )


def signed_header(name: str, cells: Cells) -> Grid | None:
    """The table under an instrument's own preamble, else None."""
    rows = np.arange(min(len(cells.widths), _SIGNATURE_ROWS))
    starts = cells.text(rows, np.array([0]))[:, 0].tolist() if len(rows) else []
    return (
        instruments.feature_extraction(name, cells, starts)
        or instruments.fluidigm(name, cells, starts)
        or instruments.rcc_collector(name, cells, starts)
    )
