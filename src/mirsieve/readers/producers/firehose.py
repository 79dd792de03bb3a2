"""The Broad Institute's Firehose runs of TCGA."""

from dataclasses import replace

from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.table import SampleTable, Source

_BARCODE = "patient.bcr_patient_barcode"


def mirseq(grid: Grid) -> Grid | None:
    """Each barcode heads three columns, which a second header row tells apart."""
    if grid.keys[:1] != ["hybridization ref"] or not len(grid.rows):
        return None
    measures = grid.cells.row(grid.rows[0])[: len(grid.header)]
    samples = {at: grid.header[at] for at, name in enumerate(measures) if name == "read_count"}
    if not samples:
        return None
    note = "Read the read_count columns, not the reads per million."
    grid = grid.keeping(grid.rows != grid.rows[0], note)
    return replace(
        grid, format="Firehose miRSeq", feature_column=0, samples=samples, scale="counts"
    )


def clinical(grid: Grid) -> SampleTable | None:
    """Patients are in columns. ``clin.merged`` has no header, and its ids are one of the rows."""
    fields = [grid.header[0], *grid.column(0)]
    if fields[0] != "Hybridization REF" and _BARCODE not in fields:
        return None
    id_column = _BARCODE if _BARCODE in fields else "bcr_patient_barcode"
    rows = grid.sideways().drop(columns="Composite Element REF", errors="ignore")
    return SampleTable(
        rows.rename(columns={"Hybridization REF": id_column}),
        Source(grid.name, "Firehose clinical table", ""),
        id_column,
        grid.noting("Patients are in columns.").decisions,
    )
