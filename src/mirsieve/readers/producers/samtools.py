"""The output of ``samtools idxstats`` for reads aligned to miRNA sequences."""

from dataclasses import replace

from mirsieve.readers.cells.grid import Grid


def idxstats(grid: Grid) -> Grid | None:
    """Name, length, mapped and unmapped reads, with no header, and a last row named ``*``."""
    if grid.header != [""] * 4 or grid.cells.row(grid.rows[-1])[0] != "*":
        return None
    grid = replace(
        grid, format="samtools idxstats", feature_column=0, samples={2: ""}, scale="counts"
    )
    return grid.keeping(grid.rows != grid.rows[-1], "Read the column of mapped reads.")
