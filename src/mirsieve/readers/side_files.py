"""Small side files, such as lists and name maps, read without any interpretation."""

import os
from collections.abc import Iterator

import pandas as pd

from mirsieve.readers.cells.grid import Grid, frame_grid
from mirsieve.readers.collect import TableSource
from mirsieve.readers.containers.opening import grids
from mirsieve.readers.containers.text import decoded
from mirsieve.study.containers.archives import Unpacker, locate


def plain_text(path: str | os.PathLike[str], encoding: str | None = None) -> str:
    """A file's text, however it is packed or encoded."""
    files = Unpacker(locate(os.fspath(path))[0]).files()
    return "\n".join(decoded(file, encoding)[0] for file in files)


def plain_grids(source: TableSource, encoding: str | None = None) -> Iterator[Grid]:
    """Each table in a file, or a DataFrame, as a header over cells."""
    if isinstance(source, pd.DataFrame):
        yield frame_grid("the DataFrame", "DataFrame", source)
        return
    for file in Unpacker(locate(os.fspath(source))[0]).files():
        yield from (opened() for opened in grids(file, encoding).values())
