"""TCGA's Biotab clinical files."""

from dataclasses import replace

from mirsieve.readers.table import SampleTable, note


def clinical(sheet: SampleTable) -> SampleTable | None:
    """Under the header come the columns' other names and their ``CDE_ID`` numbers."""
    top = sheet.rows.head(2).to_numpy(str)
    is_code = [all(cell.startswith("CDE_ID") for cell in row) for row in top]
    if not any(is_code):
        return None
    ids = [name for name in ("bcr_sample_barcode", "bcr_patient_barcode") if name in sheet.rows]
    return SampleTable(
        sheet.rows.iloc[is_code.index(True) + 1 :].reset_index(drop=True),
        replace(sheet.source, format="TCGA Biotab"),
        ids[0] if ids else None,
        (*sheet.decisions, note("Skipped the extra header rows.")),
    )
