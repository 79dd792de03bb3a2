"""Parquet, Feather, SPSS and Stata files, each of which holds one table."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from mirsieve.readers import limits
from mirsieve.readers.cells.grid import Grid, frame_grid
from mirsieve.readers.containers.files import File, needing, reading


def _parquet(name: str, stream: io.BytesIO) -> pd.DataFrame:
    with needing(name, "parquet"):
        from pyarrow import parquet

    about = parquet.read_metadata(stream)
    limits.check(name, about.num_rows * about.num_columns, limits.MAX_CELLS, "cells")
    return pd.read_parquet(stream)


def _feather(name: str, stream: io.BytesIO) -> pd.DataFrame:
    with needing(name, "parquet"):
        return pd.read_feather(stream)


def _spss(name: str, stream: io.BytesIO) -> pd.DataFrame:
    with needing(name, "spss"):
        from pyreadstat import read_sav

    frame: pd.DataFrame = read_sav(stream, apply_value_formats=True, formats_as_category=False)[0]
    return frame


def _stata(name: str, stream: io.BytesIO) -> pd.DataFrame:
    return pd.read_stata(stream)


@dataclass(frozen=True)
class Format:
    """One of these kinds of file."""

    name: str
    starts: tuple[bytes, ...]
    read: Callable[[str, io.BytesIO], pd.DataFrame]

    def grid(self, file: File) -> Grid:
        """Its table. Coded values come as their labels."""
        with reading(file.name, f"a {self.name}"):
            frame = self.read(file.name, io.BytesIO(file.data))
        return frame_grid(file.name, self.name, frame)


_OLD_STATA = [bytes([version, order, 1]) for version in range(110, 116) for order in (1, 2)]
FORMATS = (
    Format("Parquet file", (b"PAR1\x15",), _parquet),
    Format("Feather file", (b"ARROW1\0", b"FEA1\0"), _feather),
    Format("SPSS file", (b"$FL2@", b"$FL3@"), _spss),
    Format("Stata file", (b"<stata_dta>", *_OLD_STATA), _stata),
)
