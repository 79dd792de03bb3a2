"""Parquet, Feather, SPSS, Stata and AnnData files."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.study import limits
from mirsieve.study.cells.text import mirna_share
from mirsieve.study.containers.archives import File, needing, reading
from mirsieve.study.grid import Grid, frame_grid, matrix_grid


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


def h5ad_grid(file: File) -> Grid:
    """The values and the sample sheet of an h5ad file."""
    with needing(file.name, "h5ad"):
        import h5py
        from anndata.io import read_elem

    with reading(file.name, "an h5ad file"), h5py.File(io.BytesIO(file.data)) as store:
        limits.check_shape(
            file.name, *store["X"].attrs.get("shape", getattr(store["X"], "shape", ()))
        )
        obs, var, stored = (read_elem(store[key]) for key in ("obs", "var", "X"))
        matrix = np.asarray(stored.toarray() if hasattr(stored, "toarray") else stored)
        choices = [var.index, *(var[column] for column in var)]
        names = max((list(map(str, names)) for names in choices), key=mirna_share)
        values = pd.DataFrame(matrix.T, index=names, columns=obs.index)
    return matrix_grid(file.name, "AnnData", values, obs)
