"""Telling a file's encoding from a column's name, where the user has typed one beyond ASCII.

A table has too few words for a detector to tell code pages apart. A name that the user gave settles
it, since its bytes differ in each encoding.
"""

import os
from dataclasses import replace

import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.options.reading import ENCODINGS
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study.files.archives import Unpacker, locate
from mirsieve.study.files.inputs import Files, listed_inputs

_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # their text says its own encoding
_HEADER_BYTES = 100_000  # headings lie near the start, and further on bytes could match by chance


def guess_encoding(files: Files, options: LoadOptions, log: Log) -> LoadOptions:
    """The options, with the encoding in which a named column is found, if not the default."""
    names = [name for name in options.named_columns if not name.isascii()]
    if options.encoding is not None or not names:
        return options
    for file_name, start in _starts_of_files(files):
        for name in names:
            if _holds(start, name, "utf-8"):
                continue
            encoding = next((page for page in ENCODINGS if _holds(start, name, page)), None)
            if encoding not in (None, ENCODINGS[0]):
                evidence = f"{file_name} holds {name!r} if it is read as {encoding}."
                log.add("format", evidence, option="encoding", chosen=encoding)
                return replace(options, encoding=encoding)
    return options


def _starts_of_files(files: Files) -> list[tuple[str, bytes]]:
    """The name and first bytes of each file that may be text, the sample sheets first."""
    sources = [*listed_inputs(files.samples), *listed_inputs(files.expression)]
    paths = [locate(os.fspath(path))[0] for path in sources if not isinstance(path, pd.DataFrame)]
    return [
        (file.name, file.data[:_HEADER_BYTES])
        for path in paths
        for file in Unpacker(path).files()
        if not file.data.startswith((_ZIP, _OLD_WORKBOOK))
    ]


def _holds(data: bytes, name: str, encoding: str) -> bool:
    return name.casefold() in data.decode(encoding, errors="replace").casefold()
