"""A file to the grids in it, by its content."""

from collections.abc import Callable
from functools import partial

from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.containers.text import text_grid
from mirsieve.readers.table import NotExpressionError
from mirsieve.study.containers.archives import File
from mirsieve.study.containers.data_frames import FORMATS, h5ad_grid
from mirsieve.study.containers.r_data import r_grids
from mirsieve.study.containers.workbooks import worksheets

_R = (b"RDX2", b"RDX3", b"RDA2\n", b"RDA3\n", b"X\n\0", b"A\n2\n", b"A\n3\n")
_PICKLE = (*(b"\x80%c" % protocol for protocol in range(2, 6)), b"ccopy_reg\n", b"cpandas.")
_REFUSED = {
    _PICKLE: "a Python pickle, and loading one can run any code. If you trust it, load it "
    "yourself and save the table with to_csv or to_parquet.",
    (b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd"): "packed as 7z, RAR or Zstandard. "
    "Unpack it, or pack it as zip or gzip.",
    (b"<!DOCTYPE", b"<!doctype", b"<html", b"<table"): "a web page, which a failed download can "
    "leave. If it shows the table, save that as a CSV or a workbook.",
    (b'{"', b'[{"'): "JSON. Give the table as a CSV or a workbook.",
    (b"%PDF-",): "a PDF. Give the table as a CSV or a workbook.",
}


def grids(file: File, encoding: str | None) -> dict[str, Callable[[], Grid]]:
    """The tables in a file by name, unopened, so that a fault in one does not hide the others."""
    if file.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return worksheets(file)
    if file.data.startswith(_R):
        return r_grids(file)
    return {file.name: partial(_only_grid, file, encoding)}


def _only_grid(file: File, encoding: str | None) -> Grid:
    if file.data.startswith(b"\x89HDF"):
        return h5ad_grid(file)
    for format in FORMATS:
        if file.data.startswith(format.starts):
            return format.grid(file)
    for starts, what in _REFUSED.items():
        if file.data.startswith(starts):
            raise NotExpressionError(f"{file.name} is {what}")
    return text_grid(file, encoding)
