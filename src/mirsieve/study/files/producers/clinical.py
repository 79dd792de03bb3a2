"""Sample sheets as the GDC, TCGA's Biotab, Firehose and cBioPortal deliver them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.wording import counted, quoted
from mirsieve.study.cells.text import as_text, text_frame
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.producers.tcga import is_sample_sheet
from mirsieve.study.files.records import NoTableError, SampleTable, Source

# Since 2025 the GDC puts the name of a field's table and a dot before it.
_CASE_IDS = ("cases.submitter_id", "case_submitter_id")
_DIAGNOSIS = ("diagnoses.primary_diagnosis", "primary_diagnosis")
_LAST_FOLLOW_UP = ("diagnoses.days_to_last_follow_up", "days_to_last_follow_up")
_VISIT_DAY = ("follow_ups.days_to_follow_up", "days_to_follow_up")
_ABOUT_TREATMENT = ("treatment", "therap", "regimen")  # the older layout has no table names
_GDC_CLINICAL = "GDC clinical table"
_FIREHOSE_CORNER, _FIREHOSE_BARCODE = "Hybridization REF", "patient.bcr_patient_barcode"


def plain_sheet(grid: Grid) -> SampleTable:
    """A table with a row for each sample, as text, without its empty rows and columns."""
    cells = grid.text()
    is_filled = (cells != "").any(axis=0)
    used = [column for column, name in enumerate(grid.header) if name or is_filled[column]]
    names = [
        grid.header[column] or (f"column_{column + 1}" if column else "row_name") for column in used
    ]
    rows = text_frame(cells[:, used], names).dropna(how="all").reset_index(drop=True)
    if rows.empty:
        raise NoTableError(
            f"{grid.name} has a header ({quoted(names)}) but no rows. Give a row for each sample."
        )
    orders = {
        str(name): order
        for name, column in zip(rows.columns, used, strict=True)
        if (order := grid.cells.order(column))
    }
    return SampleTable(rows, grid.source, None, grid.decisions, orders)


def _field(names: Sequence[str], header: Sequence[str] | pd.Index) -> str | None:
    """Whichever of a field's names a header has."""
    return next((name for name in names if name in header), None)


def _is_gdc_clinical(grid: Grid) -> bool:
    return bool(_field(_CASE_IDS, grid.header) and _field(_DIAGNOSIS, grid.header))


def _gdc_clinical(grid: Grid) -> SampleTable:
    """A row for each treatment of each diagnosis, reduced to one for each case."""
    sheet = plain_sheet(replace(grid, format=_GDC_CLINICAL))
    case = _field(_CASE_IDS, grid.header) or ""
    rows = sheet.rows.dropna(subset=case)
    for ending, primary in (("is_primary_disease", "true"), ("classification_of_tumor", "primary")):
        for name in rows.columns[rows.columns.str.endswith(ending)]:
            is_primary = rows[name].map(lambda cell: str(cell).casefold()) == primary
            has_primary = is_primary.groupby(rows[case]).transform("any").astype(bool)
            rows = rows[is_primary | ~has_primary]
    # Rows of one diagnosis differ in their treatments, which then say nothing about the case.
    varies = rows.groupby(case).nunique(dropna=False).gt(1).any()
    dropped = [
        name for name in varies.index[varies] if any(word in name for word in _ABOUT_TREATMENT)
    ]
    rows = rows.drop(columns=dropped).drop_duplicates().reset_index(drop=True)
    evidence = (
        f"Reduced {counted(len(sheet.rows), 'row')} to {len(rows):,}, keeping each case's primary "
        f"diagnosis and leaving out {counted(len(dropped), 'column')} about single treatments."
    )
    return replace(sheet, rows=rows, id_column=case).noting(evidence)


def with_follow_up(sheet: SampleTable, others: Sequence[SampleTable]) -> SampleTable:
    """A GDC clinical table whose last follow-up is no earlier than any visit in follow_up.tsv.

    The GDC lists later visits only there, and for some living patients no others.
    """
    if sheet.source.format != _GDC_CLINICAL:
        return sheet
    for visits in others:
        case, day = _field(_CASE_IDS, visits.rows.columns), _field(_VISIT_DAY, visits.rows.columns)
        if case is None or day is None:
            continue
        last_visits = pd.to_numeric(visits.rows[day], errors="coerce").groupby(visits.rows[case])
        latest = sheet.rows[sheet.id_column].map(last_visits.max())
        column = _field(_LAST_FOLLOW_UP, sheet.rows.columns) or _LAST_FOLLOW_UP[0]
        written = sheet.rows.reindex(columns=[column])[column].astype(object)
        is_later = latest > pd.to_numeric(written, errors="coerce").fillna(-np.inf)
        if is_later.any():
            evidence = (
                f"For {counted(is_later.sum(), 'case')}, {column!r} is the day of the last visit "
                f"in {visits.source.name}, since the clinical table has an earlier day or none."
            )
            rows = sheet.rows.assign(**{column: written.mask(is_later, latest.map(as_text))})
            sheet = replace(sheet, rows=rows).noting(evidence)
    return sheet


def _gdc_sample_sheet(grid: Grid) -> SampleTable:
    """A row for each file of a download."""
    return plain_sheet(replace(grid, format="GDC sample sheet"))


def _n_biotab_headers(grid: Grid) -> int:
    """How many rows under the header hold the columns' other names and ``CDE_ID`` numbers."""
    for count, row in enumerate(grid.rows[:2], start=1):
        if all(cell.startswith("CDE_ID") for cell in grid.cells.row(row)):
            return count
    return 0


def _biotab(grid: Grid) -> SampleTable:
    body = replace(grid, format="TCGA Biotab", rows=grid.rows[_n_biotab_headers(grid) :])
    sheet = plain_sheet(body.noting("Skipped the extra header rows."))
    barcodes = _field(("bcr_sample_barcode", "bcr_patient_barcode"), grid.header)
    return replace(sheet, id_column=barcodes)


def _is_firehose(grid: Grid) -> bool:
    return grid.header[0] in (_FIREHOSE_CORNER, _FIREHOSE_BARCODE) or (
        _FIREHOSE_BARCODE in grid.column(0)
    )


def _firehose(grid: Grid) -> SampleTable:
    """Patients are in columns. ``clin.merged`` has no header, and its ids are one of the rows."""
    rows = grid.sideways().drop(columns="Composite Element REF", errors="ignore")
    id_column = _FIREHOSE_BARCODE if _FIREHOSE_BARCODE in rows else "bcr_patient_barcode"
    return SampleTable(
        rows.rename(columns={_FIREHOSE_CORNER: id_column}),
        Source(grid.name, "Firehose clinical table", ""),
        id_column,
        grid.noting("Patients are in columns.").decisions,
    )


def _cbioportal(grid: Grid) -> SampleTable:
    return replace(plain_sheet(grid), id_column=_field(("SAMPLE_ID", "PATIENT_ID"), grid.header))


@dataclass(frozen=True)
class SheetProducer:
    """How a portal's sheet is known, and how it is read."""

    has_fields: Callable[[Grid], object]
    read: Callable[[Grid], SampleTable]


# By the names that a study file gives them. The last fits any table.
SHEET_PRODUCERS = {
    "firehose_clinical": SheetProducer(_is_firehose, _firehose),
    "gdc_clinical": SheetProducer(_is_gdc_clinical, _gdc_clinical),
    "gdc_sample_sheet": SheetProducer(is_sample_sheet, _gdc_sample_sheet),
    "biotab": SheetProducer(_n_biotab_headers, _biotab),
    "cbioportal": SheetProducer(lambda grid: "PATIENT_ID" in grid.header, _cbioportal),
    "none": SheetProducer(lambda grid: True, plain_sheet),
}
