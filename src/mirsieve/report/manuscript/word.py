"""A draft as a Word file: the text, then the tables, the figures and the supplement.

Every piece of text goes in through `_add_text`, as a plain run.
"""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, cast

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Emu, Inches, Mm, Pt, RGBColor

from mirsieve.report.figures.style import text_width
from mirsieve.report.formatting import printable
from mirsieve.report.manuscript.draft import Draft, Figure, ForAuthors, Heading, Table, Text

if TYPE_CHECKING:
    from docx.document import Document
    from docx.oxml.xmlchemy import BaseOxmlElement
    from docx.styles.style import ParagraphStyle
    from docx.table import _Row
    from docx.text.paragraph import Paragraph
    from docx.text.run import Run

Lines = list[str]  # of one cell

_PAGE, _MARGIN = (Mm(210), Mm(297)), Mm(20)  # A4
_WIDTH, _TALLEST = 170 / 25.4, 7.5  # inches: between the margins; of a figure above its legend
_FONT = "Arial"  # as wide as the figures' font, so that `text_width` measures cells too
_CELL_SIZE, _CELL_PADDING, _INDENT = 8.5, 0.09, 0.12  # points, then inches
_CELL_MARGIN = "55"  # twentieths of a point on each side, within that padding
# Room to spare: for a cell on one line, and so that no word breaks in a wider stand-in for Arial.
_USUAL_EXCESS, _WORST_EXCESS = 1.04, 1.25
_INTERVAL = re.compile(r"\(\S+ to \S+\)")
_MOST_UNBROKEN = 32  # rows of a table that is kept on one page
# For each style: its size, whether it is bold, and the space before and after it, in points.
_STYLES = {
    "Normal": (10.5, False, 0, 0),
    "Body Text": (10.5, False, 0, 8),
    "Title": (15, True, 0, 12),
    "Heading 1": (13, True, 16, 6),
    "Heading 2": (10.5, True, 10, 4),
    "Caption": (9.5, False, 14, 5),
    "Table Text": (_CELL_SIZE, False, 1.5, 1.5),
    "Table Note": (8, False, 4, 10),
}


def word_file(draft: Draft, pictures: Mapping[Figure, bytes]) -> bytes:
    """The content of manuscript.docx. ``pictures`` holds each figure as a PNG file."""
    document = _blank_document()
    _add_sentences(document.add_paragraph(style="Title"), draft.title)
    for block in draft.body:
        if isinstance(block, Heading):
            _add_text(document.add_heading(level=block.level), block.text)
        else:
            _add_sentences(document.add_paragraph(style="Body Text"), block.sentences)
    parts = {
        "Tables": draft.numbered(Table, supplementary=False),
        "Figures": draft.numbered(Figure, supplementary=False),
        "Supplementary figures": draft.numbered(Figure, supplementary=True),
        "Supplementary tables": draft.numbered(Table, supplementary=True),
    }
    for title, exhibits in parts.items():
        if exhibits:
            document.add_heading(title, 1).paragraph_format.page_break_before = True
        for exhibit, label in exhibits.items():
            if isinstance(exhibit, Table):
                _add_table(document, label, exhibit)
            else:
                _add_figure(document, label, exhibit, pictures[exhibit])
    return _without_dates(document)


def _blank_document() -> Document:
    """An A4 document in black and white, with page numbers and no author."""
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    section = document.sections[0]
    section.page_width, section.page_height = _PAGE
    section.left_margin = section.right_margin = _MARGIN
    section.top_margin = section.bottom_margin = _MARGIN
    for name, (size, is_bold, before, after) in _STYLES.items():
        if name not in document.styles:
            document.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = cast("ParagraphStyle", document.styles[name])
        for theme_setting in style.element.xpath(".//w:rFonts | .//w:pBdr"):
            theme_setting.getparent().remove(theme_setting)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.bold = _FONT, Pt(size), is_bold
        font.color.rgb = RGBColor(0, 0, 0)
        spacing.space_before, spacing.space_after = Pt(before), Pt(after)
        spacing.line_spacing = 1.35 if name == "Body Text" else 1.0
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    page_number = _element("w:fldSimple", instr="PAGE")
    page_number.append(footer.add_run("1").element)
    footer._p.append(page_number)
    return document


def _element(tag: str, **attributes: str) -> BaseOxmlElement:
    """An element of Word's XML, for what python-docx has no property."""
    return OxmlElement(tag, {qn(f"w:{name}"): value for name, value in attributes.items()})


def _add_text(paragraph: Paragraph, text: str, *, bold: bool = False) -> Run:
    """Add text on one line, with a visible mark for each control character."""
    run = paragraph.add_run(printable(text).replace("\n", " ").replace("\t", " "))
    run.bold = bold or None
    return run


def _add_sentences(paragraph: Paragraph, sentences: Sequence[Text]) -> None:
    for position, sentence in enumerate(sentences):
        if position:
            _add_text(paragraph, " ")
        if isinstance(sentence, ForAuthors):
            run = _add_text(paragraph, f"[Authors: {sentence.text}]")
            run.font.highlight_color = WD_COLOR_INDEX.YELLOW
        else:
            _add_text(paragraph, sentence)


def _add_figure(document: Document, label: str, figure: Figure, png: bytes) -> None:
    """The picture at its own size or as large as fits, with its legend below."""
    paragraph = document.add_paragraph()
    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
    paragraph.paragraph_format.keep_with_next = True
    paragraph.paragraph_format.space_before = Pt(18)
    picture = paragraph.add_run().add_picture(io.BytesIO(png))
    scale = min(1.0, Inches(_WIDTH) / picture.width, Inches(_TALLEST) / picture.height)
    picture.width, picture.height = (
        Emu(int(scale * picture.width)),
        Emu(int(scale * picture.height)),
    )
    picture._inline.docPr.set("descr", printable(figure.title))
    legend = document.add_paragraph(style="Caption")
    legend.paragraph_format.keep_together = True
    _add_text(legend, f"{label}. {figure.title}.", bold=True)
    _add_text(legend, f" {figure.legend}")


def _add_table(document: Document, label: str, table: Table) -> None:
    """A table with three rules, as journals set it. Its headings repeat on each page."""
    caption = document.add_paragraph(style="Caption")
    caption.paragraph_format.keep_with_next = True
    _add_text(caption, f"{label}. {table.title}", bold=True)
    grid = document.add_table(0, len(table.headings))
    grid.autofit = False
    margins = _element("w:tblCellMar")
    margins.extend(_element(f"w:{side}", w=_CELL_MARGIN, type="dxa") for side in ("left", "right"))
    grid._tbl.tblPr.insert_element_before(margins, "w:tblLook")
    widths = _column_widths(table)
    for column, width in zip(grid.columns, widths, strict=True):
        column.width = Inches(width)
    is_short = len(table.rows) <= _MOST_UNBROKEN and not table.is_prose
    headings, *rows = _as_laid_out(table, widths)
    header = grid.add_row()
    _fill_row(header, headings, table, bold=True, keep=True, rules=("top", "bottom"))
    header._tr.get_or_add_trPr().append(_element("w:tblHeader"))
    is_indented = False
    for number, cells in enumerate(rows, 1):
        row, is_last = grid.add_row(), number == len(rows)
        is_heading = len(cells) == 1 < len(headings)
        if is_heading:
            row.cells[0].merge(row.cells[-1])
        keep = bool(table.note) if is_last else is_short or is_heading
        _fill_row(row, cells, table, bold=is_heading, keep=keep, rules=("bottom",) * is_last)
        if is_indented and not is_heading and not table.is_prose:
            row.cells[0].paragraphs[0].paragraph_format.left_indent = Inches(_INDENT)
        is_indented |= is_heading
    note = document.add_paragraph(style="Table Note")
    note.paragraph_format.keep_together = True
    _add_text(note, table.note)


def _as_laid_out(table: Table, widths: Sequence[float]) -> list[list[Lines]]:
    """The lines of each cell, from the headings down.

    In a column too narrow for one of its intervals, all go below their estimates.
    """
    rows = [table.headings, *table.rows]
    laid_out = [[[text] for text in row] for row in rows]
    for column in range(1, 0 if table.is_prose else len(widths)):
        cells = [row[column] for row in laid_out if len(row) > 1]
        for part in cells[:1], cells[1:]:
            if _needed([lines[0] for lines in part]) > widths[column]:
                for lines in part:
                    estimate, bracket, interval = lines[0].partition(" (")
                    lines[:] = [f"{estimate} ", f"({interval}"] if bracket else [estimate]
    return laid_out


def _fill_row(
    row: _Row, cells: Sequence[Lines], table: Table, *, bold: bool, keep: bool, rules: Sequence[str]
) -> None:
    """Write a row's cells. With ``keep``, it stays on the same page as what follows it."""
    row._tr.get_or_add_trPr().append(_element("w:cantSplit"))
    for position, (cell, lines) in enumerate(zip(row.cells, cells, strict=False)):
        paragraph = cell.paragraphs[0]
        paragraph._p.style = "TableText"  # by its id, since a look-up by name takes a millisecond
        paragraph.paragraph_format.keep_with_next = keep
        if position and not table.is_prose:
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        for line in lines[:-1]:
            _add_text(paragraph, line, bold=bold).add_break()
        _add_text(paragraph, lines[-1], bold=bold)
        if rules:
            borders = _element("w:tcBorders")
            borders.extend(_element(f"w:{side}", val="single", sz="6") for side in rules)
            cell._tc.get_or_add_tcPr().append(borders)


def _needed(texts: Sequence[str], excess: float = _USUAL_EXCESS, *, bold: bool = False) -> float:
    """The width in inches of a cell that holds any of these texts on one line."""
    return excess * text_width(texts, _CELL_SIZE, bold=bold) + _CELL_PADDING


def _column_widths(table: Table) -> list[float]:
    """Inches for each column. Where the table is too wide, cells wrap, and only between words."""
    columns = zip(table.headings, *(row for row in table.rows if len(row) > 1), strict=True)
    whole, least = [], []
    for heading, *cells in columns:
        words = [word for text in cells for word in text.split()]
        of_heading = _needed(heading.split(), _WORST_EXCESS, bold=True)
        intervals = [] if table.is_prose else _INTERVAL.findall(" ".join(cells))
        least.append(max(of_heading, _needed(words, _WORST_EXCESS), _needed(intervals)))
        whole.append(max(least[-1], _needed(cells)))
    widest, narrowest = np.array(whole), np.array(least)
    if not table.is_prose:
        widest[0], narrowest[0] = widest[0] + _INDENT, narrowest[0] + _INDENT
    if widest.sum() <= _WIDTH:
        widths = widest + (_WIDTH - widest.sum()) / len(widest)
    elif narrowest.sum() < _WIDTH:
        slack = widest - narrowest
        widths = narrowest + slack * (_WIDTH - narrowest.sum()) / slack.sum()
    else:  # the first column is the one that can best be broken
        narrowest[0] = max(_WIDTH - narrowest[1:].sum(), min(narrowest[0], 1.2))
        widths = narrowest * _WIDTH / narrowest.sum()
    return [float(width) for width in widths]


def _without_dates(document: Document) -> bytes:
    """The document's file, whose bytes do not depend on when it was written."""
    dated, undated = io.BytesIO(), io.BytesIO()
    document.save(dated)
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return undated.getvalue()
