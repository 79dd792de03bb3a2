"""Delimited text, in any encoding."""

import re
from dataclasses import replace

from mirsieve.core.decisions import Decision
from mirsieve.core.mentions import mention
from mirsieve.core.options.reading import ENCODINGS
from mirsieve.readers.cells.grid import SPACED, Grid
from mirsieve.readers.layout.delimited import split_cells, split_lines
from mirsieve.readers.layout.header import find_header
from mirsieve.readers.layout.sections import table_section
from mirsieve.readers.table import NoTableError
from mirsieve.study.containers.archives import File
from mirsieve.study.producers import sectioned, signed_header

_UNICODE = {"utf_8": "UTF-8", "utf_16": "UTF-16"}
# Other scripts come out of cp1252 as runs of accented letters, or as signs that no table has.
_NOT_WESTERN = re.compile(r"[^\0-\x7f]{2,20}|[^\0-\x7f\xa0\xc0-\xff\xb5\xb0\xb1\xae\u2013-\u2122]")
_DELIMITERS = {",": "comma", "\t": "tab", ";": "semicolon", "|": "bar"}


def decoded(file: File, encoding: str | None) -> tuple[str, list[Decision]]:
    """A file's text, and its encoding unless that is ASCII. Lets go of the bytes."""
    from charset_normalizer import from_bytes

    data, file.data = file.data, b""
    # A table has too few words to tell code pages apart, so Unicode comes first, then just one.
    legacy = encoding or ENCODINGS[0]
    matches = from_bytes(data, cp_isolation=[*_UNICODE, legacy], threshold=float("inf"))
    match = max(matches, key=lambda each: each.encoding in _UNICODE, default=None)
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


def text_grid(file: File, encoding: str | None) -> Grid:
    """The table in a text file."""
    text, decisions = decoded(file, encoding)
    lines = split_lines(file.name, text)
    del text
    if known := sectioned(file.name, lines):
        return known.noting(*decisions)
    section = table_section(lines)
    unfinished = section.stop == len(lines) and bool(lines[-1])
    lines[:] = lines[section]
    cells = split_cells(file.name, lines, section.start + 1)
    word = _DELIMITERS.get(cells.delimiter)
    format = f"{word}-separated table" if word else SPACED
    grid = signed_header(file.name, cells) or find_header(file.name, format, cells)
    return replace(grid, unfinished=unfinished).noting(*decisions)
