"""Agilent's Feature Extraction and GeneView files, one for each array."""

from dataclasses import replace

import numpy as np

from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.rows import Cells

_SIGNAL = "gTotalGeneSignal"


def feature_extraction(name: str, cells: Cells, starts: list[str]) -> Grid | None:
    """The spots follow the scan's parameters and statistics."""
    if "FEPARAMS" not in starts or "FEATURES" not in starts:
        return None
    top = starts.index("FEATURES")
    return Grid(name, "Agilent array", cells.row(top), cells, np.arange(top + 1, len(cells.widths)))


def gene_signals(grid: Grid) -> Grid | None:
    """Every spot of a miRNA repeats its total signal. ``ControlType`` is 0 for all but controls."""
    header = grid.header
    named = next((name for name in ("SystematicName", "GeneName") if name in header), None)
    if _SIGNAL not in header or named is None:
        return None
    names = grid.column(header.index(named))
    controls = []
    if "ControlType" in header:
        controls = names[grid.column(header.index("ControlType")) != "0"].tolist()
    return replace(
        grid,
        format="Agilent array",
        feature_column=header.index(named),
        feature_names=names,
        samples={header.index(_SIGNAL): ""},
        scale="linear",
        merge="max",
        controls=frozenset(controls),
    ).noting(f"Read the column {_SIGNAL!r}.")
