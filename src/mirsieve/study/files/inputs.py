"""The files that were given, opened once: every table in them, as a grid of cells."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from mirsieve.core.decisions import Decision
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.reading import ENCODINGS
from mirsieve.core.wording import closest, quoted
from mirsieve.study.cells.text import wildcard
from mirsieve.study.files.archives import UnpackedFile, Unpacker, locate
from mirsieve.study.files.data_frames import FORMATS, h5ad_grids
from mirsieve.study.files.delimited import split_cells, split_lines, table_section
from mirsieve.study.files.grid import SPACED, Grid, bare_grid, frame_grid
from mirsieve.study.files.header import with_found_header
from mirsieve.study.files.producers import sectioned, signed_header
from mirsieve.study.files.r_data import r_grids
from mirsieve.study.files.records import (
    Caption,
    ExpressionTable,
    NoTableError,
    NotExpressionError,
    Source,
)
from mirsieve.study.files.workbooks import worksheets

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
_UNICODE = {"utf_8": "UTF-8", "utf_16": "UTF-16"}
# Other scripts come out of cp1252 as runs of accented letters, or as signs that no table has.
_NOT_WESTERN = re.compile(r"[^\0-\x7f]{2,20}|[^\0-\x7f\xa0\xc0-\xff\xb5\xb0\xb1\xae\u2013-\u2122]")
_DELIMITERS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "bar"}

TableSource = str | os.PathLike[str] | pd.DataFrame
Inputs = TableSource | Sequence[TableSource]


@dataclass(frozen=True, eq=False)
class Opened:
    """The tables in one file, folder, archive or DataFrame. Each is parsed at most once."""

    name: str  # as messages show it
    openers: dict[str, Callable[[], Grid]]  # by the names that a layout gives the tables
    path: Path | None = None  # None for a DataFrame
    sha256: str = ""
    is_single: bool = True  # it holds one table, whose name inside it says nothing more
    paperwork: Sequence[str] = ()  # files that are no tables, going by their names
    tables: dict[Hashable, ExpressionTable] = field(default_factory=dict)  # as read so far
    _grids: dict[str, Grid | InputError] = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        """The tables' names."""
        return list(self.openers)

    @property
    def folder(self) -> Path | None:
        """Where the files that its layout names are looked for."""
        return self.path if self.path is None or self.path.is_dir() else self.path.parent

    def grid(self, name: str) -> Grid:
        """A table's cells."""
        if name not in self._grids:
            try:
                self._grids[name] = self.openers[name]()
            except InputError as error:
                self._grids[name] = error
        grid = self._grids[name]
        if isinstance(grid, InputError):
            raise grid.with_traceback(None)
        return grid

    def only(self, names: Iterable[str]) -> "Opened":
        """This input with only some of its tables."""
        return replace(self, openers={name: self.openers[name] for name in names})

    def source(self, grid: Grid | Source) -> Source:
        """Where one of its tables came from."""
        return Source(self.name if self.is_single else grid.name, grid.format, self.sha256)

    def nothing_fits(self, errors: Sequence[InputError]) -> InputError:
        """The error that best explains why none of its tables could be read."""
        faults = [error for error in errors if not isinstance(error, NoTableError) or error.option]
        if faults or len(errors) == 1:
            return (faults or errors)[0]
        if errors:
            return InputError(f"{self.name} holds no table that fits. For one: {errors[0]}")
        held = f"only {quoted(self.paperwork, 3)}" if self.paperwork else "no file"
        return InputError(f"{self.name} holds {held}. Give a table, such as a CSV or a workbook.")


@dataclass(frozen=True, eq=False)
class Files:
    """A cohort's files or DataFrames, and what has been made of them so far."""

    expression: Inputs
    samples: Inputs | None = None
    places: Mapping[str, str] = field(default_factory=dict)  # of each key in a study file
    _opened: dict[tuple[str, str | None], list[Opened]] = field(default_factory=dict, repr=False)

    def open_expression(self, encoding: str | None) -> list[Opened]:
        """The inputs that hold the values."""
        if not listed_inputs(self.expression):
            raise InputError("No expression table was given. Give a file, a folder or a DataFrame.")
        return self._open("expression", encoding)

    def open_samples(self, encoding: str | None) -> list[Opened]:
        """The sample sheets."""
        return self._open("samples", encoding)

    def _open(self, role: str, encoding: str | None) -> list[Opened]:
        if (role, encoding) not in self._opened:
            sources = listed_inputs(getattr(self, role))
            self._opened[role, encoding] = [open_source(source, encoding) for source in sources]
        return self._opened[role, encoding]


def listed_inputs(inputs: Inputs | None) -> list[TableSource]:
    """One input, several or none, as a list."""
    if inputs is None:
        return []
    several = inputs if isinstance(inputs, Sequence) and not isinstance(inputs, str) else [inputs]
    return [source.to_frame() if isinstance(source, pd.Series) else source for source in several]


def matching(opened: Opened, patterns: Sequence[str]) -> list[str]:
    """The input's tables that have one of these names, in which ``*`` stands for any text."""
    exact = set(patterns)
    loose = [wildcard(pattern) for pattern in patterns if "*" in pattern]
    return [
        name
        for name in opened.names
        if name in exact or any(pattern.fullmatch(name) for pattern in loose)
    ]


def open_source(source: TableSource, encoding: str | None = None) -> Opened:
    """List the tables in a path or DataFrame. ``book.xlsx:sheet`` narrows them to one."""
    if isinstance(source, pd.DataFrame):
        name = "the DataFrame"
        return Opened(name, {name: partial(frame_grid, name, "DataFrame", source)})
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"Expected a path or a DataFrame, not {type(source).__name__}.")
    path, wanted = locate(os.fspath(source))
    unpacker = Unpacker(path)
    openers: dict[str, Callable[[], Grid]] = {
        name.removeprefix(f"{unpacker.name}:"): partial(_captioned, opener, file, name)
        for file in unpacker.files()
        for name, opener in grids(file, encoding, wanted).items()
    }
    is_single = len(openers) == 1
    opened = Opened(unpacker.name, openers, path, unpacker.sha256, is_single, unpacker.skipped)
    if not openers:
        raise opened.nothing_fits([])
    if wanted is not None and wanted not in openers:
        raise InputError(f"{unpacker.name} has no table {wanted!r}. {closest(wanted, openers)}")
    return opened if wanted is None else opened.only([wanted])


def _captioned(opener: Callable[[], Grid], file: UnpackedFile, name: str) -> Grid:
    grid = opener()
    sheet = Caption("sheet", name.removeprefix(file.name)[1:])
    captions = (*grid.captions, sheet, Caption("file", file.path.name))
    return replace(grid, path=file.path, captions=captions)


def plain_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """A side file's text, however it is packed or encoded."""
    files = Unpacker(locate(os.fspath(path))[0]).files()
    return "\n".join(decoded(file, encoding)[0] for file in files)


def plain_grids(source: TableSource, encoding: str | None = None) -> Iterator[Grid]:
    """Each table in a side file, such as a name map, as a header over cells."""
    opened = open_source(source, encoding)
    return (with_found_header(opened.grid(name)) for name in opened.names)


def decoded(file: UnpackedFile, encoding: str | None) -> tuple[str, list[Decision]]:
    """A file's text, and its encoding unless that is ASCII. Lets go of the bytes."""
    from charset_normalizer import from_bytes

    data, file.data = file.data, b""
    # A table has too few words to tell code pages apart, so Unicode comes first, then just one.
    legacy = encoding or ENCODINGS[0]
    matches = from_bytes(data, cp_isolation=[*_UNICODE, legacy], threshold=float("inf"))
    match = max(matches, key=lambda candidate: candidate.encoding in _UNICODE, default=None)
    if b"\0" in data[:4096] if match is None else "\0" in str(match):
        raise NoTableError(
            f"{file.name} is not text, nor any other kind of table that can be read. "
            "Save the table as CSV in UTF-8, or as a workbook."
        )
    others = tuple(name for name in ENCODINGS if name != legacy)
    if match is None:
        raise NoTableError(
            f"{file.name} is neither Unicode nor {legacy} text. Name its encoding, as in "
            f"{mention('encoding', others[0])}, or save it as CSV in UTF-8.",
            alternatives=others,
        )
    text = str(match)
    if match.encoding in _UNICODE:
        evidence = f"The text is in {_UNICODE[match.encoding]}."
        return text, [] if len(text) == len(data) else [Decision("format", evidence)]
    evidence = f"The text was read as {legacy}."
    if odd := _NOT_WESTERN.search(text):
        near = text[max(odd.start() - 20, 0) : odd.end() + 20]
        word = re.findall(rf"\w*{re.escape(odd[0])}\w*", near)[0]
        evidence = f"The text was read as {legacy}, which gives {word!r}."
    is_sure = bool(encoding) or not odd
    return text, [Decision("format", evidence, "encoding", legacy, others, is_sure)]


def text_grid(file: UnpackedFile, encoding: str | None) -> Grid:
    """The table in a text file."""
    text, decisions = decoded(file, encoding)
    lines = split_lines(file.name, text)
    del text
    if known := sectioned(file.name, lines):
        return known.noting(*decisions)
    section = table_section(lines)
    lacks_final_newline = section.stop == len(lines) and bool(lines[-1])
    lines[:] = lines[section]
    cells = split_cells(file.name, lines, section.start + 1)
    word = _DELIMITERS.get(cells.delimiter)
    format = f"{word}-separated table" if word else SPACED
    grid = signed_header(file.name, cells) or bare_grid(file.name, format, cells)
    return replace(grid, lacks_final_newline=lacks_final_newline).noting(*decisions)


def grids(
    file: UnpackedFile, encoding: str | None, wanted: str | None
) -> dict[str, Callable[[], Grid]]:
    """The tables in a file by name, unopened, so that a fault in one does not hide the others."""
    if file.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return worksheets(file)
    if file.data.startswith(_R):
        return r_grids(file, wanted)
    if file.data.startswith(b"\x89HDF"):
        return h5ad_grids(file, wanted)
    return {file.name: partial(_only_grid, file, encoding)}


def _only_grid(file: UnpackedFile, encoding: str | None) -> Grid:
    for format in FORMATS:
        if file.data.startswith(format.starts):
            return format.grid(file)
    for starts, what in _REFUSED.items():
        if file.data.startswith(starts):
            raise NotExpressionError(f"{file.name} is {what}")
    return text_grid(file, encoding)
