"""The table of results of Fluidigm's Biomark."""

import numpy as np

from mirsieve.core.wording import counted
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.rows import Cells


def table_results(name: str, cells: Cells, starts: list[str]) -> Grid | None:
    """A heading takes two rows. A chamber that failed has a Ct of 999 if nothing was amplified."""
    top = starts.index("Chamber") + 1 if "Chamber" in starts else 0
    if not top or starts[top : top + 1] != ["ID"]:
        return None
    pairs = zip(cells.row(top - 1), cells.row(top), strict=False)
    header = [f"{above} {below}".strip() for above, below in pairs]
    grid = Grid(name, "Fluidigm table", header, cells, np.arange(top + 1, len(cells.widths)))
    if not {"Ct Value", "Ct Call"} <= set(header):
        return grid
    values, calls = grid.text([header.index("Ct Value"), header.index("Ct Call")]).T
    is_poor = (calls == "Fail") & np.array([not value.startswith("999") for value in values], bool)
    evidence = f"Left out {counted(is_poor.sum(), 'chamber')} with a Ct that the software failed."
    return grid.keeping(~is_poor, evidence)
