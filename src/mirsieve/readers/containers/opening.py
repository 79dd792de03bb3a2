"""A file to the grids in it, by its content."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mirsieve.readers import limits
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.rows import TypedCells
from mirsieve.readers.containers.files import File, reading
from mirsieve.readers.containers.h5ad import h5ad_grid
from mirsieve.readers.containers.merged import spread
from mirsieve.readers.containers.r_data import r_grids
from mirsieve.readers.layout.delimited import split_cells, split_lines
from mirsieve.readers.layout.header import find_header
from mirsieve.readers.producers import SECTIONED

# Unopened grids by name, so that a fault in one does not hide the others.
Grids = dict[str, Callable[[], Grid]]

_DELIMITERS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "bar", " ": "space"}


def grids(file: File) -> Grids:
    """The tables in a file."""
    if file.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _worksheets(file)
    if file.data.startswith(
        (b"RDX2", b"RDX3", b"RDA2\n", b"RDA3\n", b"X\n\0", b"A\n2\n", b"A\n3\n")
    ):
        return r_grids(file)
    return {file.name: partial(h5ad_grid if file.data.startswith(b"\x89HDF") else _text, file)}


def _text(file: File) -> Grid:
    lines = split_lines(file.name, file.take_text())
    for recognise in SECTIONED:
        if grid := recognise(file.name, lines):
            return grid
    unfinished = bool(lines[-1])
    cells = split_cells(file.name, lines)
    grid = find_header(file.name, f"{_DELIMITERS[cells.delimiter]}-separated table", cells)
    return replace(grid, unfinished=unfinished)


def _worksheets(file: File) -> Grids:
    from python_calamine import CalamineWorkbook

    with reading(file.name, "a workbook"):
        book = CalamineWorkbook.from_filelike(io.BytesIO(file.data))
    has_merges = b"opendocument" not in file.data[:100]  # calamine cannot list those of an ods

    def worksheet(title: str) -> Grid:
        name = f"{file.name}:{title}"
        with reading(name, "a worksheet"):
            sheet = book.get_sheet_by_name(title, load_merged_cells=has_merges)
            limits.check(name, sheet.height * sheet.width, limits.MAX_CELLS, "cells")
            cells = np.array(sheet.to_python(preserve_errors=True), dtype=object, ndmin=2)
        start = sheet.start or (0, 0)
        spread(cells, sheet.merged_cell_ranges if has_merges else [], start)
        frame = pd.DataFrame(cells, dtype=object)
        frame.index += 1 + start[0]
        return find_header(name, "workbook", TypedCells(frame[(frame != "").any(axis=1)]))

    return {f"{file.name}:{title}": partial(worksheet, title) for title in book.sheet_names}
