"""The miRNA tables of TCGA, as the GDC, Firehose, TCGAbiolinks and UCSC Xena deliver them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.study.files.grid import Grid, matrix_grid
from mirsieve.study.files.records import ExpressionTable

_COUNTS = "Read the read counts, not the reads per million."
_PRECURSORS, _ISOFORMS = "GDC miRNA quantification", "GDC isoform quantification"
_OF_FILES = ["File ID", "File Name", "Sample ID"]


def gdc(grid: Grid) -> Grid | None:
    """One sample's counts for each precursor."""
    if grid.header != ["miRNA_ID", "read_count", "reads_per_million_miRNA_mapped", "cross-mapped"]:
        return None
    grid = replace(grid, format=_PRECURSORS, feature_column=0, samples={1: ""}, scale="counts")
    return grid.noting(_COUNTS)


def isoforms(grid: Grid) -> Grid | None:
    """Observed isoforms. A mature miRNA is the sum of those with its accession.

    The GDC has a file for each sample. Firehose and TCGAbiolinks list all, with their barcodes.
    """
    header = grid.header
    if not {"isoform_coords", "read_count", "miRNA_region"} <= set(header):
        return None
    grid.check_width(grid.cells.widths[grid.rows] < len(header))
    regions = grid.column(header.index("miRNA_region"))
    accessions = np.array([region.partition(",")[2] for region in regions], dtype=object)
    grid = replace(
        grid,
        format=_ISOFORMS,
        feature_column=0,
        feature_names=accessions,
        samples={header.index("read_count"): ""},
        merge="sum",
        omits_zeros=True,
    ).keeping(accessions != "")
    if barcodes := next((name for name in ("SampleId", "barcode") if name in header), None):
        grid = _summed_by_sample(grid, header.index(barcodes))
    evidence = "Summed each mature miRNA's isoforms, and set aside reads outside mature miRNAs."
    return replace(grid, scale="counts").noting(evidence)


def _summed_by_sample(grid: Grid, barcodes: int) -> Grid:
    column = np.array([grid.header.index("read_count")])
    counts = grid.numbers(column, ".")
    grid.check_words(counts, column)
    rows = pd.DataFrame(
        {"miRNA": grid.feature_names, "sample": grid.column(barcodes), "reads": counts.values[:, 0]}
    )
    sums = rows.groupby(["miRNA", "sample"], sort=False)["reads"].sum().unstack(fill_value=0)
    wide = matrix_grid(grid.name, "TCGA isoform table", sums, pd.DataFrame(index=sums.columns))
    return wide.noting(*grid.decisions)


def tcgabiolinks(grid: Grid) -> Grid | None:
    """The quantification files side by side, with the barcode appended to each heading."""
    if not any(key.startswith("reads per million mi") for key in grid.keys):
        return None
    samples = {
        column: name.removeprefix("read_count_")
        for column, name in enumerate(grid.header)
        if name.startswith("read_count_")
    }
    if not samples:
        return None
    return replace(grid, format="TCGAbiolinks table", samples=samples, scale="counts").noting(
        _COUNTS
    )


def is_sample_sheet(grid: Grid) -> bool:
    """Whether this is the sheet that says which sample each file holds."""
    return set(_OF_FILES) <= set(grid.header[:20])


def name_samples(table: ExpressionTable, sheet: pd.DataFrame) -> ExpressionTable:
    """Exchange File IDs, or the names of files moved out of their folders, for sample ids."""
    if table.source.format not in (_PRECURSORS, _ISOFORMS):
        return table
    sheet = sheet.dropna(subset=_OF_FILES)
    row_of = {
        key: row
        for row, (file_id, name) in enumerate(
            zip(sheet["File ID"], sheet["File Name"], strict=True)
        )
        for key in (file_id, name.removesuffix(".txt"))
    }
    if unlisted := [name for name in table.values.index if name not in row_of]:
        raise InputError(
            f"The sample sheet in {table.source.name} lacks {counted(len(unlisted), 'file')}: "
            f"{quoted(unlisted, 3)}. Download the sheet from the same cart as the files."
        )
    rows = sheet.iloc[[row_of[name] for name in table.values.index]]
    # A file made from several portions lists the sample once for each.
    ids = pd.Index([name.partition(",")[0] for name in rows["Sample ID"]], name="Sample ID")
    return replace(
        table,
        values=table.values.set_axis(ids),
        annotations=rows.drop(columns="Sample ID").set_axis(ids),
    ).noting("Named the samples from the GDC sample sheet.")


def firehose(grid: Grid) -> Grid | None:
    """Each barcode heads three columns, which a second header row tells apart."""
    if grid.keys[:1] != ["hybridization ref"] or not len(grid.rows):
        return None
    measures = grid.cells.row(grid.rows[0])[: len(grid.header)]
    samples = {
        column: grid.header[column] for column, name in enumerate(measures) if name == "read_count"
    }
    if not samples:
        return None
    evidence = "Read the read_count columns, not the reads per million."
    grid = grid.keeping(grid.rows != grid.rows[0], evidence)
    return replace(
        grid, format="Firehose miRSeq", feature_column=0, samples=samples, scale="counts"
    )


def xena(grid: Grid) -> Grid | None:
    """Mature miRNAs by accession, as log2(RPM + 1), with NA for one that was not detected."""
    if grid.keys[:1] != ["sample"] or not grid.header[-1].startswith(("TCGA-", "TARGET-")):
        return None
    some = grid.probe([0, len(grid.header) - 1])
    if not all(name.startswith("MIMAT") for name in some[:, 0]) or "NA" not in some[:, 1]:
        return None
    # The scale is left to the values: people undo the logarithm and keep the layout.
    return replace(grid, format="UCSC Xena table", missing="low")
