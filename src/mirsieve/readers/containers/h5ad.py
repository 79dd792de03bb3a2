"""AnnData files: ``X`` holds the values and ``obs`` the sample sheet."""

import io

import numpy as np
import pandas as pd

from mirsieve.readers import limits
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.matrices import matrix_grid
from mirsieve.readers.cells.text import mirna_share
from mirsieve.readers.containers.files import File, needing, reading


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
