"""What each program or portal means by its files.

A recogniser returns None for another producer's file, and the first to return something wins.
"""

from collections.abc import Callable

import numpy as np

from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.rows import Cells
from mirsieve.readers.layout.header import find_header
from mirsieve.readers.producers import (
    agilent,
    biotab,
    cbioportal,
    featurecounts,
    firehose,
    fluidigm,
    gdc,
    geo,
    measures,
    mirdeep2,
    mirtop,
    nanostring,
    qiagen,
    qpcr,
    samtools,
    xena,
)
from mirsieve.readers.table import SampleTable

# Text in sections, of which one is the table.
_SECTIONED: tuple[Callable[[str, list[str]], Grid | None], ...] = (
    geo.series_matrix,
    geo.platform,
    nanostring.rcc,
)
# Tables that no ordinary header tops, known by the first cells of their first rows.
_HEADED: tuple[Callable[[str, Cells, list[str]], Grid | None], ...] = (
    agilent.feature_extraction,
    fluidigm.table_results,
    nanostring.collector,
)
EXPRESSION: tuple[Callable[[Grid], Grid | None], ...] = (
    geo.refuse_platform,
    gdc.isoforms,
    gdc.mirnas,
    gdc.tcgabiolinks,
    firehose.mirseq,
    xena.mature_strands,
    mirdeep2.quantifier,
    mirtop.isomirs,
    featurecounts.counts,
    samtools.idxstats,
    qiagen.summary,
    agilent.gene_signals,
    nanostring.probes,
    qpcr.assay_table,
    measures.several_measures,
)
# Clinical tables with patients in columns, and in rows.
SIDEWAYS: tuple[Callable[[Grid], SampleTable | None], ...] = (firehose.clinical,)
CLINICAL: tuple[Callable[[SampleTable], SampleTable | None], ...] = (
    gdc.clinical,
    gdc.sample_sheet,
    biotab.clinical,
    cbioportal.clinical,
)


def sectioned(name: str, lines: list[str]) -> Grid | None:
    """The table among a known producer's sections of text."""
    return next(filter(None, (recognise(name, lines) for recognise in _SECTIONED)), None)


def headed(name: str, format: str, cells: Cells) -> Grid:
    """Cells under their header, where their producer puts it or else where it is found."""
    rows = np.arange(min(len(cells.widths), 40))
    starts = cells.text(rows, np.array([0]))[:, 0].tolist() if len(rows) else []
    known = (recognise(name, cells, starts) for recognise in _HEADED)
    return next(filter(None, known), None) or find_header(name, format, cells)
