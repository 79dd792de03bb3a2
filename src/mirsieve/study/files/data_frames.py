"""Parquet, Feather, SPSS, Stata and AnnData files."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.wording import quoted
from mirsieve.mirnas.names import is_control, looks_like_mirna
from mirsieve.study import limits
from mirsieve.study.cells.text import as_text, mirna_share
from mirsieve.study.files.archives import UnpackedFile, needing, reading
from mirsieve.study.files.grid import Grid, frame_grid, matrix_grid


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

    frame, about = read_sav(stream)
    return _labelled(frame, about.variable_value_labels, about.column_names_to_labels)


def _stata(name: str, stream: io.BytesIO) -> pd.DataFrame:
    # pandas's own labelling refuses two codes with one label, and turns half a scale into words.
    reader: Any = pd.read_stata(stream, iterator=True, convert_categoricals=False)
    with reader:
        frame = reader.read()
        label_sets = reader.value_labels()
        set_names = reader._lbllist  # pandas has no public way
        value_labels = {
            column: label_sets.get(set_name, {})
            for column, set_name in zip(frame.columns, set_names, strict=True)
        }
        return _labelled(frame, value_labels, reader.variable_labels())


def _labelled(
    frame: pd.DataFrame,
    value_labels: Mapping[Any, Mapping[Any, str]],
    variable_labels: Mapping[str, str | None],
) -> pd.DataFrame:
    """Codes as their labels; and miRNAs by their labels, where the variables' names are not."""
    for column, labels in value_labels.items():
        if labels and column in frame:
            frame[column] = _decoded(frame[column], labels)
    titles = {column: title for column, title in variable_labels.items() if title}
    if mirna_share(list(titles.values())) <= 0.5 or mirna_share(list(titles)) > 0.5:
        return frame
    assays = {
        column: title
        for column, title in titles.items()
        if looks_like_mirna(title) or is_control(title)
    }
    return frame.rename(columns=assays)


def _decoded(codes: "pd.Series[Any]", labels: Mapping[Any, str]) -> "pd.Series[Any]":
    """Classes in the order of their codes. A scale with a few points labelled stays numbers."""
    present = sorted(codes.dropna().unique())
    unlabelled = [code for code in present if code not in labels]
    if codes.dtype.kind in "fiu" and len(unlabelled) > len(present) / 2:
        kept = {code: label for code, label in labels.items() if _is_off_scale(code, unlabelled)}
        return codes.astype(object).map(lambda code: kept.get(code, code))
    names = {code: labels.get(code, as_text(code)) for code in present}
    classes = pd.CategoricalDtype(list(dict.fromkeys(names.values())), ordered=True)
    return codes.map(names).astype(classes)


def _is_off_scale(code: float, scale: list[float]) -> bool:
    """Whether a labelled code stands for no measurement, as -9 or 999 for "refused" does."""
    low, high = float(scale[0]), float(scale[-1])
    spread = high - low
    least = 0 if low >= 0 else low - spread
    return code == 99 or not least <= code <= high + spread


@dataclass(frozen=True)
class Format:
    """One of these kinds of file."""

    name: str
    starts: tuple[bytes, ...]
    read: Callable[[str, io.BytesIO], pd.DataFrame]

    def grid(self, file: UnpackedFile) -> Grid:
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


def h5ad_grids(file: UnpackedFile, wanted: str | None = None) -> dict[str, Callable[[], Grid]]:
    """An AnnData file's ``X``, unopened. Its layers are offered once a table is ``wanted``."""
    grids: dict[str, Callable[[], Grid]] = {file.name: partial(h5ad_grid, file)}
    if wanted is not None:
        with _hdf5(file) as store:
            for layer in store.get("layers", ()):
                grids[f"{file.name}:{layer}"] = partial(h5ad_grid, file, layer)
    return grids


def h5ad_grid(file: UnpackedFile, layer: str | None = None) -> Grid:
    """The values in ``X`` or in a layer, with ``obs`` as their sample sheet."""
    with needing(file.name, "h5ad"):
        from anndata.io import read_elem

    with _hdf5(file) as store:
        layers = [f"{file.name}:{other}" for other in store.get("layers", ())]
        if layer is None and layers and "X" not in store:
            raise InputError(f"{file.name} has no X. Name a layer: {quoted(layers)}.")
        stored = store["X"] if layer is None else store["layers"][layer]
        limits.check_shape(file.name, *stored.attrs.get("shape", getattr(stored, "shape", ())))
        obs, var, matrix = map(read_elem, (store["obs"], store["var"], stored))
        matrix = np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix)
        choices = [var.index, *(var[column] for column in var)]
        names = max((list(map(str, names)) for names in choices), key=mirna_share)
        values = pd.DataFrame(matrix.T, index=names, columns=obs.index)
    if layer is not None:
        return matrix_grid(f"{file.name}:{layer}", "AnnData", values, obs)
    grid = matrix_grid(file.name, "AnnData", values, obs)
    return grid.noting(f"Read X. To read a layer, name it: {quoted(layers)}.") if layers else grid


@contextmanager
def _hdf5(file: UnpackedFile) -> Iterator[Any]:
    with needing(file.name, "h5ad"):
        import h5py

    with reading(file.name, "an h5ad file"), h5py.File(io.BytesIO(file.data)) as store:
        yield store
