"""Lay out the four sheets of panel.xlsx: Samples, Assays, Panel and Working."""

from datetime import datetime
from io import BytesIO

from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from mirsieve.mirnas import assay_targets, proper_names
from mirsieve.panel import Panel
from mirsieve.panel.notes import track_record_notes
from mirsieve.report.workbook.formulas import (
    ROW,
    SAMPLES,
    WORKING,
    Column,
    Constants,
    answers,
    working,
)

N_SAMPLES = 96  # the wells of a plate
HEADER = 4  # the row of the headings, from 0


def workbook_bytes(panel: Panel) -> bytes | None:
    """The workbook of a linear assay panel; None for any other. One panel gives the same bytes."""
    form = panel.linear_form()
    if form is None or not panel.is_assay or not panel.direction_known:
        return None
    file = BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": "miRNA panel", "created": datetime(2000, 1, 1)})
        samples, assays, numbers, steps = map(
            book.add_worksheet, (SAMPLES, "Assays", "Panel", WORKING)
        )
        heading = book.add_format({"bold": True, "text_wrap": True, "align": "center", "bottom": 1})
        names, constants = list(proper_names(_assayed(panel)).values()), Constants(numbers)
        work = working(panel, form, names, constants)
        results = answers(panel, work, constants)

        inputs = ["sample", *names, *(variable.name for variable in panel.clinical)]
        _write_inputs(book, samples, inputs, heading)
        result = book.add_format({"num_format": "0.000", "align": "right"})
        _write_columns(samples, len(inputs), results, heading, result)
        flag = len(inputs) + len(results)
        _write_columns(samples, flag, [Column("flag", work.flag)], heading, None)
        samples.set_column(flag, flag, 36)
        for row, line in enumerate(_instructions(panel)):
            samples.write_string(row, 0, line, book.add_format({"bold": row == 0}))

        _write_columns(steps, 0, work.columns, heading, result)
        steps.write_string(0, 0, "Each row works out the same row of Samples. Change nothing here.")
        _write_assays(assays, panel, heading)
        numbers.set_column(0, 0, 40)
        numbers.set_column(
            1, len(inputs) + 8, 17, book.add_format({"num_format": "0.0000", "align": "right"})
        )
    return file.getvalue()


def _assayed(panel: Panel) -> list[str]:
    """The members that the panel's platform measures, under their names there."""
    return [there for name in panel.mirnas if (there := panel.measured_as.get(name, name))]


def _instructions(panel: Panel) -> list[str]:
    """The lines above the samples: a title, what to paste, and any warnings."""
    lines = [
        f"Panel: {panel.in_brief()}. For research only.",
        "Paste a sample into each shaded row: its id, then its Cts in this order. Leave a Ct "
        "blank, or as Undetermined, if it was not detected. For more rows, copy the last one down "
        "here and in Working.",
    ]
    warnings = []
    if panel.normaliser.scale != "ct":
        warnings.append(
            "The panel was not trained on qPCR, so its threshold does not carry over and there are "
            "only scores. Recalibrate it on labelled Cts to get calls."
        )
    warnings += [note.text for note in track_record_notes(panel) if note.warns]
    return [*lines, " ".join(warnings)]


def _write_inputs(book: Workbook, sheet: Worksheet, headings: list[str], style: Format) -> None:
    """The shaded cells into which the user pastes."""
    shade = {"bg_color": "#FFF8E1", "border": 1, "border_color": "#E0E0E0"}
    number, text = book.add_format(shade), book.add_format(shade | {"num_format": "@"})
    for column, heading in enumerate(headings):
        sheet.write_string(HEADER, column, heading, style)
        for row in range(HEADER + 1, HEADER + 1 + N_SAMPLES):
            sheet.write_blank(row, column, None, number if column else text)
    sheet.set_column(0, len(headings) - 1, 17)
    sheet.freeze_panes(HEADER + 1, 1)


def _write_columns(
    sheet: Worksheet, first: int, columns: list[Column], heading: Format, style: Format | None
) -> None:
    """Each column's heading and formulas, from the column ``first`` on."""
    sheet.set_column(first, first + len(columns) - 1, 17)
    for position, column in enumerate(columns, start=first):
        sheet.write_string(HEADER, position, column.heading, heading)
        for row in range(HEADER + 1, HEADER + 1 + N_SAMPLES):
            # With no result stored, every spreadsheet works it out on opening.
            sheet.write_formula(row, position, column.formula.replace(ROW, str(row + 1)), style, "")


def _write_assays(sheet: Worksheet, panel: Panel, heading: Format) -> None:
    """What to order: each miRNA with its role, accession and sequence."""
    targets = assay_targets(_assayed(panel), "precursor" if panel.precursors else "mature")
    rows = [["miRNA", "Role", "Assay for", "miRBase accession", "Sequence, 5' to 3'"]]
    for name, proper_name in proper_names(_assayed(panel)).items():
        entry = targets.get(name)
        facts = [entry.name, entry.accession, entry.sequence] if entry else []
        rows.append([proper_name, "reference" if name in panel.references else "marker", *facts])
    for row, texts in enumerate(rows):
        for column, text in enumerate(texts):
            sheet.write_string(row, column, text, None if row else heading)
    sheet.set_column(0, 3, 20)
    sheet.set_column(4, 4, 34)
