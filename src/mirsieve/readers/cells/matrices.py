"""Objects that hold a matrix and its sample sheet side by side."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mirsieve.readers.cells.grid import Grid, frame_grid
from mirsieve.study.cells.text import text_frame


def matrix_grid(
    name: str, format: str, values: pd.DataFrame, sheet: pd.DataFrame, id_name: str = "sample"
) -> Grid:
    """A grid of ``values`` (features x samples) with ``sheet``, which has a row for each sample."""
    grid = frame_grid(name, format, values.rename_axis(index="feature"))
    ids = grid.header[1:]
    about = frame_grid(name, format, sheet.set_axis(pd.Index(ids, name=id_name)))
    return replace(
        grid,
        feature_column=0,
        samples=dict(enumerate(ids, start=1)),
        sheet=text_frame(about.text(np.arange(len(about.header))), about.header),
    )
