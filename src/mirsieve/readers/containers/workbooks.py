"""The worksheets of xlsx, xls, xlsb and ods files."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from mirsieve.readers import limits
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.rows import TypedCells
from mirsieve.readers.cells.text import as_text
from mirsieve.readers.containers.files import File, reading
from mirsieve.readers.containers.merged import Range, spread
from mirsieve.readers.layout.sections import table_section
from mirsieve.readers.producers import headed, sectioned

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def worksheets(file: File) -> dict[str, Callable[[], Grid]]:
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
        return headed(name, "workbook", TypedCells(frame[(frame != "").any(axis=1)]))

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
