"""What each program or portal means by its files.

A recogniser returns None for another producer's file, and the first to return something wins.
"""

from collections.abc import Callable

from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.producers import (
    biotab,
    cbioportal,
    featurecounts,
    firehose,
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
SECTIONED: tuple[Callable[[str, list[str]], Grid | None], ...] = (
    geo.series_matrix,
    nanostring.rcc,
    qpcr.results,
)
EXPRESSION: tuple[Callable[[Grid], Grid | None], ...] = (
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
    qpcr.assay_table,
    measures.one_sample,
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
