"""miRDeep2's ``miRNAs_expressed_all_samples`` table."""

from dataclasses import replace

from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.text import is_numeral


def quantifier(grid: Grid) -> Grid | None:
    """A mature miRNA has a row for each precursor, and each row counts the same reads.

    A run with ``-W`` shares the reads out instead, which shows as fractions.
    """
    if grid.keys[1:4] != ["read count", "precursor", "total"]:
        return None
    samples = {
        at: name
        for at, name in enumerate(grid.header)
        if at > 3 and name and not name.endswith(("(norm)", ".norm."))
    }
    is_weighted = any(
        is_numeral(total) and total.replace(",", ".").partition(".")[2].strip("0")
        for total in grid.column(1)
    )
    how = "the sum, since the run was weighted" if is_weighted else "the largest count"
    return replace(
        grid,
        format="miRDeep2 quantifier table",
        feature_column=0,
        samples=samples,
        scale="counts",
        merge="sum" if is_weighted else "max",
    ).noting(
        "Set aside the read_count, total and (norm) columns.",
        f"For a miRNA with several precursors, took {how}.",
    )
