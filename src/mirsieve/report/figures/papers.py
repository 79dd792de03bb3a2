"""A figure of what papers found."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from mirsieve.report.figures.canvas import Chart, chart, legend, styled
from mirsieve.report.figures.colours import BLUE, RED
from mirsieve.report.figures.labels import widest
from mirsieve.report.figures.marks import bars, name_rows

if TYPE_CHECKING:
    from mirsieve.workflows.literature import Literature

_MOST_CANCERS = 12


@styled()
def literature(found: Literature, *, ax: Axes | None = None) -> Chart:
    """Reports of the miRNAs being up or down in each cancer; the disease's own are in bold."""
    table = found.by_cancer
    matched = table["matched"]
    table = table[(np.arange(len(table)) < _MOST_CANCERS) | (matched & (matched.cumsum() <= 6))]
    key, names = ["found down", "found up"], list(table.index) or ["no papers"]
    room = min(widest(names, bold=True), 2.1)
    figure, axes = chart("Reports", height=0.2 * len(names), left=room + 0.12, key=key, ax=ax)
    down, up, rows = table["down"].to_numpy(), table["up"].to_numpy(), np.arange(len(table))
    legend(axes, [bars(axes, rows, 0, down, BLUE), bars(axes, rows, down, down + up, RED)], key)
    axes.set_xlim(0, 1.03 * (down + up).max(initial=1))
    axes.locator_params("x", integer=True)
    name_rows(axes, names, room, bold=list(table["matched"]))
    return figure
