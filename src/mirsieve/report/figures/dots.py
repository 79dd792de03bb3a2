"""Scatter plots that stay small however many points they have."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mirsieve.core.arrays import Floats, Mask
from mirsieve.report.figures.canvas import legend
from mirsieve.report.figures.colours import class_colour, class_marker

_MOST_VECTORS = 2500


def dots(axes: Axes, x: Floats, y: Floats, rows: Mask, colour: str, marker: str = "o") -> Line2D:
    """Draw some ``rows`` of the points. They become a picture if there are very many in all."""
    size = float(np.clip(16 / max(len(x), 1) ** 0.22, 2.2, 6))
    style = {"marker": marker, "ms": size, "c": colour, "alpha": 0.7}
    (line,) = axes.plot(x[rows], y[rows], ls="", rasterized=len(x) > _MOST_VECTORS, **style)  # type: ignore[arg-type]
    return line


def dots_by_group(
    axes: Axes, x: Floats, y: Floats, groups: Sequence[Mask], key: Sequence[str]
) -> None:
    """A colour and a shape for each group, with the smaller groups on top, named by ``key``."""
    handles = []
    for at, rows in enumerate(groups):
        colour, marker = class_colour(at), class_marker(at)
        dots(axes, x, y, rows, colour, marker).set_zorder(3 - rows.mean())
        handles.append(Line2D([], [], ls="", marker=marker, ms=5.5, c=colour))
    if key:
        legend(axes, handles, key)
