"""Marks that several figures share (names, ticks, bars, dots), each drawn in the quickest way."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from mirsieve.core.arrays import Floats, Mask
from mirsieve.report.figures.canvas import legend
from mirsieve.report.figures.style import (
    FAINT,
    FONT_SIZE,
    MUTED,
    all_shortened,
    class_colour,
    class_marker,
    shortened,
)
from mirsieve.report.formatting import significant

# The dashed line that marks chance, or perfect agreement.
CHANCE: dict[str, Any] = {"c": FAINT, "lw": 1, "ls": (0, (3, 3)), "zorder": 1}


_MOST_VECTORS = 2500  # dots in a figure; more would bloat its SVG


def name_rows(
    axes: Axes,
    names: Sequence[str],
    room: float,
    size: float = FONT_SIZE,
    bold: Sequence[bool] = (),
) -> None:
    """Write a name left of each of the rows 0, 1, ..., top down: much quicker than ticks."""
    axes.set(yticks=[], ylim=(len(names) - 0.5, -0.5))
    x = -0.06 * axes.figure.dpi / axes.bbox.width
    style = {"transform": axes.get_yaxis_transform(), "ha": "right", "va": "center", "size": size}
    for row, text in enumerate(all_shortened(names, room, size)):
        if bold and bold[row]:
            axes.text(x, row, shortened(text, room, size, bold=True), style, weight="bold")
        else:
            axes.text(x, row, text, style)


def name_columns(axes: Axes, names: Sequence[str], room: float, size: float = FONT_SIZE) -> None:
    """Write a name below each of the columns 0, 1, ..., turned on end if given ``room``."""
    axes.set(xticks=[], xlim=(-0.5, len(names) - 0.5))
    y = -0.06 * axes.figure.dpi / axes.bbox.height
    pitch = axes.bbox.width / axes.figure.dpi / len(names)
    turn: dict[str, Any] = {"ha": "center", "va": "top"}
    if room:
        turn = {"ha": "right", "va": "center", "rotation": 90, "rotation_mode": "anchor"}
    for column, text in enumerate(all_shortened(names, room or pitch, size)):
        axes.text(column, y, text, transform=axes.get_xaxis_transform(), size=size, **turn)


def tick_label(value: float) -> str:
    """A round number, as short as it can be: ``0.0001``, ``10⁻⁵``."""
    if 9e-5 < value < 1:
        return f"{value:g}"
    return significant(value, 3).removeprefix("1.0\N{MULTIPLICATION SIGN}")


def log_ticks(axes: Axes, which: Literal["x", "y"] = "x") -> None:
    """Make an axis logarithmic, with as many plain numbers on it as there is room for."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    inches = (axes.bbox.width if which == "x" else axes.bbox.height) / axes.figure.dpi
    low, high = axis.get_view_interval()
    decade = inches / np.log10(high / low)
    steps = (1, 2, 5) if decade > 1.1 else (1, 3) if decade > 0.55 else (1,)
    axis.set_major_locator(LogLocator(subs=steps, numticks=9 if decade > 0.4 else 4))
    axis.set_major_formatter(lambda value, _: tick_label(value))
    axis.set_minor_locator(NullLocator())


def colour_key(axes: Axes, image: ScalarMappable, title: str, below: float = 0.22) -> None:
    """A horizontal colour bar, so many inches ``below`` a plot, ending where the plot does."""
    width, height = np.divide(axes.bbox.size, axes.figure.dpi)
    bar = axes.inset_axes((1 - 1.7 / width, -below / height, 1.6 / width, 0.08 / height))
    scale = axes.figure.colorbar(
        image, bar, orientation="horizontal", ticks=MaxNLocator(4, steps=[1, 2, 5, 10])
    )
    bar.text(-0.05, 0.5, title, transform=bar.transAxes, ha="right", va="center", size=8)
    bar.tick_params(labelsize=8)
    scale.outline.set_visible(False)


def dendrogram(axes: Axes, tree: Floats, room: float) -> None:
    """Draw SciPy's linkage of a heat map's rows, in ``room`` inches to its right."""
    from scipy.cluster import hierarchy  # slow to import, and few reports need it

    links = hierarchy.dendrogram(tree, no_plot=True)
    rows, depths = np.array(links["icoord"]) / 10 - 0.5, np.array(links["dcoord"])
    x = 1 + (0.03 + room * depths / (depths.max() or 1)) * axes.figure.dpi / axes.bbox.width
    lines = LineCollection(list(np.dstack([x, rows])), colors=MUTED, lw=0.6, clip_on=False)
    lines.set_transform(axes.get_yaxis_transform())
    axes.add_collection(lines, autolim=False)


def bars(axes: Axes, rows: ArrayLike, start: ArrayLike, end: ArrayLike, colour: str) -> Artist:
    """Horizontal bars as one artist. The Axes' limits are left to the caller."""
    y, x0, x1 = np.broadcast_arrays(rows, start, end)
    corners = np.array([[x0, y - 0.34], [x1, y - 0.34], [x1, y + 0.34], [x0, y + 0.34]])
    shapes = PolyCollection(list(corners.transpose(2, 0, 1)), fc=colour, lw=0)
    return axes.add_collection(shapes, autolim=False)


def auc_curve(
    axes: Axes, x: ArrayLike, auc: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str
) -> Artist:
    """A line in its band. The axis spans at least 0.1, so that trifling differences look so."""
    x, auc, low, high = np.array([x, auc, low, high], dtype=np.float64)
    axes.fill_between(x, low, high, fc=colour, alpha=0.14)
    if len(x) == 1:
        axes.vlines(x, low, high, colors=colour, alpha=0.3, lw=8)
    (line,) = axes.plot(x, auc, c=colour, marker="o" if len(x) == 1 else "")
    top = min(axes.dataLim.y1 + 0.02, 1.005)
    axes.set_ylim(min(axes.dataLim.y0 - 0.02, top - 0.1), top)
    return line


def dots(axes: Axes, x: Floats, y: Floats, rows: Mask, colour: str, marker: str = "o") -> Line2D:
    """Draw some ``rows`` of the points, rasterised if there are very many in all."""
    size = float(np.clip(16 / max(len(x), 1) ** 0.22, 2.2, 6))
    style = {"marker": marker, "ms": size, "c": colour, "alpha": 0.7}
    (line,) = axes.plot(x[rows], y[rows], ls="", rasterized=len(x) > _MOST_VECTORS, **style)  # type: ignore[arg-type]
    return line


def dots_by_group(
    axes: Axes, x: Floats, y: Floats, groups: Sequence[Mask], key: Sequence[str]
) -> None:
    """A colour and a shape for each group, with the smaller groups on top, named by ``key``."""
    handles = []
    for position, rows in enumerate(groups):
        colour, marker = class_colour(position), class_marker(position)
        dots(axes, x, y, rows, colour, marker).set_zorder(3 - rows.mean())
        handles.append(Line2D([], [], ls="", marker=marker, ms=5.5, c=colour))
    if key:
        legend(axes, handles, key)
