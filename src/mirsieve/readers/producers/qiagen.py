"""The summary workbook of Qiagen's QIAseq miRNA analysis."""

from dataclasses import replace

import numpy as np

from mirsieve.readers.cells.grid import Grid


def summary(grid: Grid) -> Grid | None:
    """Each sample has a column of molecules (UMIs) and one of reads. The piRNAs come last."""
    samples = {at: name[:-5] for at, name in enumerate(grid.header) if name.endswith("-UMIs")}
    if not samples:
        return None
    grid = replace(grid, format="QIAseq summary", feature_column=0, samples=samples, scale="counts")
    is_mirna = np.cumsum(grid.column(0) == "piRNA") == 0
    return grid.noting("Read the UMI columns, not the reads.").keeping(
        is_mirna, "Set aside the piRNAs."
    )
