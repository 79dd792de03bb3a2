"""The worksheets of xlsx, xls, xlsb and ods files."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from mirsieve.study import limits
from mirsieve.study.cells.rows import TypedCells
from mirsieve.study.cells.text import Texts, as_text, is_text, mirna_share
from mirsieve.study.files.archives import UnpackedFile, reading
from mirsieve.study.files.delimited import table_section
from mirsieve.study.files.grid import Grid, bare_grid
from mirsieve.study.files.producers import sectioned, signed_header

_Cell = tuple[int, int]
Range = tuple[_Cell, _Cell]  # its first and last cells
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def worksheets(file: UnpackedFile) -> dict[str, Callable[[], Grid]]:
    """Each worksheet, unopened, by name."""
    from python_calamine import CalamineWorkbook

    is_ods = b"opendocument" in file.data[:100]
    with reading(file.name, "a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
        ods_ranges = _merged_in_ods(file.data) if is_ods else {}

    def worksheet(title: str) -> Grid:
        name = f"{file.name}:{title}"
        with reading(name, "a worksheet"):
            sheet = book.get_sheet_by_name(title, load_merged_cells=not is_ods)
            limits.check(name, sheet.height * sheet.width, limits.MAX_CELLS, "cells")
            cells = np.array(sheet.to_python(preserve_errors=True), dtype=object, ndmin=2)
        if cells.size and str(cells[0, 0]).startswith("!"):  # GEO's text, opened in a spreadsheet
            lines = ["\t".join(map(as_text, row)) for row in cells]
            if known := sectioned(name, lines):
                return known
        start = sheet.start or (0, 0)
        spread(cells, ods_ranges.get(title, []) if is_ods else sheet.merged_cell_ranges, start)
        frame = pd.DataFrame(cells, dtype=object)
        frame.index += 1 + start[0]
        frame = frame.iloc[table_section([str(cell) for cell in cells[:, :1].flat])]
        filled = TypedCells(frame[(frame != "").any(axis=1)])
        return signed_header(name, filled) or bare_grid(name, "workbook", filled)

    return {f"{file.name}:{title}": partial(worksheet, title) for title in book.sheet_names}


def _merged_in_ods(data: bytes) -> dict[str, list[Range]]:
    """The merged cells of each sheet, which calamine lists only for Excel's formats."""
    content = zipfile.ZipFile(io.BytesIO(data)).read("content.xml")
    ranges: dict[str, list[Range]] = defaultdict(list)
    if b"-spanned" not in content:
        return ranges

    def number(element: ElementTree.Element, of: str) -> int:
        return int(element.get(f"{_TABLE}number-{of}", 1))

    for table in ElementTree.fromstring(content).iter(f"{_TABLE}table"):
        top = 0
        for row in table.iter(f"{_TABLE}table-row"):
            left = 0
            for cell in row:
                height, width = number(cell, "rows-spanned"), number(cell, "columns-spanned")
                if height * width > 1:
                    end = (top + height - 1, left + width - 1)
                    ranges[table.get(f"{_TABLE}name", "")].append(((top, left), end))
                left += number(cell, "columns-repeated")
            top += number(row, "rows-repeated")
    return ranges


def spread(cells: Texts, ranges: Sequence[Range], start: _Cell) -> None:
    """Repeat a merged value in the cells it stands for, unless it is a title or a banner."""
    across = defaultdict(list)
    for (top, left), (bottom, right) in ranges:
        row, column = top - start[0], left - start[1]
        if not (0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]):
            continue
        if left == right:
            cells[row : row + bottom - top + 1, column] = cells[row, column]
        elif top == bottom:
            across[row].append(slice(column, column + right - left + 1))
    for row, spans in across.items():
        if all(span.start for span in spans):  # a banner covers the column of names too
            _spread_across(cells, row, spans)


def _spread_across(cells: Texts, row: int, spans: list[slice]) -> None:
    """Fill the cells that are merged along a row, where they describe the columns below."""
    under = [tuple(map(as_text, cells[row + 1 : row + 2, span].flat)) for span in spans]
    first = under[0]
    if len(spans) > 1 and set(under) == {first} and len(set(first) - {""}) == len(first) > 1:
        _join_subheadings(cells, row, spans, first)
        return
    side = [as_text(cell) for cell in cells[row + 2 : row + 22, 0]]
    is_over_values = not is_text([cell for some in under for cell in some])
    is_heading = len(spans) > 1 and (is_over_values or mirna_share(side) > 0.5)
    for span in spans:
        # Under a heading for each column, it is what those samples share, such as a class.
        if is_heading or (row and (cells[row - 1, span] != "").all()):
            cells[row, span] = cells[row, span.start]


def _join_subheadings(
    cells: Texts, row: int, spans: list[slice], subheadings: Sequence[str]
) -> None:
    """Make one header of two rows, where each name has the same subheadings (Ct and dCt)."""
    tails = [f"rep{tail}" if tail.isdigit() else tail for tail in subheadings]
    for span in spans:
        cells[row + 1, span] = [f"{as_text(cells[row, span.start])} {tail}" for tail in tails]
    is_blank = cells[row + 1] == ""
    cells[row + 1, is_blank] = cells[row, is_blank]
    cells[row] = ""
