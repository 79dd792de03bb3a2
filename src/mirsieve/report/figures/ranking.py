"""Figures of single miRNAs: their ranking here, and what papers found."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.core.wording import closest, quoted
from mirsieve.mirnas import match_mirnas
from mirsieve.report.figures.canvas import Chart, chart, legend, styled
from mirsieve.report.figures.forest import Row, forest
from mirsieve.report.figures.marks import bars, dots, name_rows
from mirsieve.report.figures.style import BLUE, FAINT, MUTED, RED, RULE, all_shortened, text_width
from mirsieve.report.formatting import display_names

if TYPE_CHECKING:
    from mirsieve.workflows.literature import Literature
    from mirsieve.workflows.rank_result import RankResult


FALSE_DISCOVERY_RATE = 0.05
_NAMED, _NAME_SIZE = 8, 7.5  # points named in a volcano plot, and their font size
_LISTED = 12  # rows in the plot of effects


_MOST_CANCERS, _MOST_MATCHED = 12, 6  # drawn: the commonest, and those that match the disease


@styled()
def volcano(result: RankResult, *, ax: Axes | None = None) -> Chart:
    """Each miRNA's effect against its p-value, with the best few named."""
    table, classes = result.table.dropna(subset=["p_value", result.effect]), result.cohort.classes
    x, title = table[result.effect].to_numpy(), result.effect_title
    if result.effect == "hazard_ratio":
        x, title = np.log2(x), "log2 hazard ratio per SD"
    finite = np.isfinite(x)
    reach = 1.1 * np.abs(x[finite]).max(initial=0) or 1.0
    x = np.where(finite, x, np.sign(x) * reach)  # absent from one class: at the edge
    y = -np.log10(np.maximum(table["p_value"].to_numpy(), 1e-300))
    is_significant = table["q_value"].to_numpy() <= FALSE_DISCOVERY_RATE
    groups = {f"q ≤ {FALSE_DISCOVERY_RATE}": (is_significant, RED)}
    units = result.cohort.units
    higher = "higher" if units.direction_known else "higher values"
    if len(classes) == 2:
        groups = {
            f"{higher} in {classes[0]}": (is_significant & (x < 0), BLUE),
            f"{higher} in {classes[1]}": (is_significant & (x >= 0), RED),
        }
    key = list(groups) if is_significant.any() else []
    figure, axes = chart(title, "\N{MINUS SIGN}log10 p", height=3.0, key=key, ax=ax)
    axes.set_ylim(0, 1.08 * y.max(initial=1))
    axes.axvline(0, c=RULE, lw=0.8, zorder=0)
    dots(axes, x, y, ~is_significant, FAINT)
    if key:
        legend(axes, [dots(axes, x, y, *group) for group in groups.values()], key)
    sides = (1,) if len(classes) > 2 else (-1, 1)
    names = all_shortened(display_names(result.cohort, table.index[:_NAMED]), 1.05, _NAME_SIZE)
    share = (text_width(names, _NAME_SIZE) + 0.1) * len(sides) * figure.dpi / axes.bbox.width
    edge = max(_name_points(axes, side, side * x, y, names, 0.08 * reach) for side in sides)
    reach = max(1.05 * reach, edge / (1 - share))
    axes.set_xlim(min(0, sides[0] * reach), reach)
    return figure


def effects(result: RankResult, mirnas: Sequence[str] = ()) -> Chart:
    """The effects, with their intervals, of the top of a ranking or of the ``mirnas`` named."""
    table, is_ratio = result.table.head(_LISTED), result.effect == "hazard_ratio"
    if mirnas:
        matches = match_mirnas(mirnas, list(result.table.index))
        if absent := [name for name in mirnas if name not in matches]:
            raise InputError(
                f"{quoted(absent)} was not ranked. {closest(absent[0], result.table.index)}"
            )
        table = result.table.loc[[matches[name].name for name in mirnas]]
    estimates = (Estimate(*row) for row in table[[result.effect, "low", "high"]].to_numpy())
    rows = list(map(Row, display_names(result.cohort, table.index), estimates))
    return forest(rows, result.effect_title, reference=float(is_ratio), log=is_ratio)


def _name_points(
    axes: Axes, side: int, outward: Floats, y: Floats, names: Sequence[str], gap: float
) -> float:
    """Name those of the first points that lie on a side, in a column just beyond the dots there.

    ``out`` is how far each point lies towards that side. Returns how far out the column is.
    """
    on_side = np.flatnonzero(outward[: len(names)] >= 0 if side > 0 else outward[: len(names)] > 0)
    if not len(on_side):
        return 0.0
    # Each name is at its point's height, or pushed down to a step below the name before it.
    step = 0.047 * axes.get_ylim()[1]
    drops = step * np.arange(len(on_side))
    heights = np.maximum(np.minimum.accumulate(y[on_side] + drops), drops[-1] + step) - drops
    edge = float(outward[y >= min(heights[-1] - step, y[on_side].min())].max()) + gap
    leaders = []
    for point, height in zip(on_side.tolist(), heights, strict=True):
        leaders.append([(side * outward[point], y[point]), (side * (edge - gap / 4), height)])
        align = "left" if side > 0 else "right"
        axes.text(side * edge, height, names[point], ha=align, va="center", size=_NAME_SIZE)
    axes.add_collection(LineCollection(leaders, colors=MUTED, lw=0.4, zorder=1), autolim=False)
    return edge


@styled()
def literature(papers: Literature, *, ax: Axes | None = None) -> Chart:
    """Reports of the miRNAs being up or down in each cancer; the disease's own are in bold."""
    table = papers.by_cancer
    matched = table["matched"]
    is_common = np.arange(len(table)) < _MOST_CANCERS
    is_first_match = matched & (matched.cumsum() <= _MOST_MATCHED)
    table = table[is_common | is_first_match]
    key, names = ["found down", "found up"], list(table.index) or ["no papers"]
    room = min(text_width(names, bold=True), 2.1)
    figure, axes = chart("Reports", height=0.2 * len(names), left=room + 0.12, key=key, ax=ax)
    down, up, rows = table["down"].to_numpy(), table["up"].to_numpy(), np.arange(len(table))
    legend(axes, [bars(axes, rows, 0, down, BLUE), bars(axes, rows, down, down + up, RED)], key)
    axes.set_xlim(0, 1.03 * (down + up).max(initial=1))
    axes.locator_params("x", integer=True)
    name_rows(axes, names, room, bold=list(table["matched"]))
    return figure
