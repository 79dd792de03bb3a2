"""Box plots by class, one small plot for each miRNA.

A strip of them shares one bare Axes, measured in inches, and a few collections: Matplotlib's own
box plots and ticks take several times as long to draw.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import MaxNLocator

from mirsieve.core.arrays import Floats
from mirsieve.report.figures.canvas import WIDTH, Chart, styled
from mirsieve.report.figures.style import (
    BLUE,
    FAINT,
    MUTED,
    all_fitted,
    class_colour,
    fitted,
    has_colour_each,
    widest,
)
from mirsieve.report.formatting import significant

_TITLE, _FOOT, _GAP = 0.26, 0.44, 0.26  # inches
_MOST_DOTS = 12_000
_SMALL = 8.0


@styled()
def box_grid(
    values: pd.DataFrame, labels: pd.Series[str], classes: Sequence[str], unit: str
) -> Chart:
    """A box for each class and column of ``values``, whose rows find their ``labels`` by id."""
    k, n = len(classes), values.shape[1]
    pitch = 0.36 if k <= 2 else 0.24 if has_colour_each(k) else 0.14
    size = _SMALL + has_colour_each(k)
    left, strip = min(widest(classes, size), 1.6) + 0.12, _TITLE + k * pitch + _FOOT
    fits_two = widest(map(str, values), bold=True) < (WIDTH - left) / 2 - 0.1
    across = 2 if n > 1 and fits_two else 1
    span, n_strips = (WIDTH - left) / across - _GAP, -(-n // across)
    titles = all_fitted(list(values), span + _GAP - 0.1, bold=True)
    names = all_fitted(classes, left - 0.12, size)
    members = [np.flatnonzero(labels.loc[values.index] == name) for name in classes]
    middles = _TITLE + (np.arange(k) + 0.5) * pitch
    colours = [class_colour(row) if has_colour_each(k) else BLUE for row in range(k)]
    figure = Chart(figsize=(WIDTH, n_strips * strip), dpi=100)
    figure.in_strips = True
    for number in range(n_strips):
        place = (0, 1 - (number + 1) / n_strips, 1, 1 / n_strips)
        axes = figure.add_axes(place, xlim=(0, WIDTH), ylim=(strip, 0))
        axes.set_axis_off()
        for middle, name in zip(middles, names, strict=True):
            axes.text(left - 0.08, middle, name, ha="right", va="center", size=size)
        boxes, rules = Boxes(0.31 * pitch, _MOST_DOTS // (k * n)), []
        for at in range(n)[number * across :][:across]:
            x, levels = left + at % across * (span + _GAP), values.iloc[:, at].to_numpy(np.float64)
            low, high = _limits(levels)
            axes.text(x, _TITLE - 0.06, titles[at], weight="bold")
            for rows, middle, colour in zip(members, middles, colours, strict=True):
                boxes.add(x + (levels[rows] - low) / (high - low) * span, middle, colour)
            rules += _ruler(axes, (x, _TITLE + k * pitch + 0.02), span, (low, high), unit)
        boxes.draw(axes)
        axes.add_collection(LineCollection(rules, colors=FAINT, linewidths=0.7), autolim=False)
        for artist in (*axes.lines, *axes.collections):
            artist.set_clip_on(False)  # so that a strip needs nothing from outside itself
    return figure


class Boxes:
    """Level boxes, gathered and then drawn at once: quartiles, median and Tukey's whiskers."""

    def __init__(self, half_height: float, most_dots: int) -> None:
        self._half, self._most_dots = half_height, max(most_dots, 2)
        self._rng = np.random.default_rng(0)
        self._outlines: list[Floats] = []
        self._whiskers: list[Floats] = []
        self._medians: list[Floats] = []
        self._colours: list[str] = []
        self._dots: dict[str, list[Floats]] = {}

    def add(self, values: Floats, y: float, colour: str) -> None:
        """One box. Too many values are shown by evenly spaced ones, the extremes among them."""
        values = np.sort(values[np.isfinite(values)])
        if not len(values):
            return
        (box,) = boxplot_stats(values)
        low, median, high = box["q1"], box["med"], box["q3"]
        top, bottom = y - self._half, y + self._half
        self._outlines.append(np.array([[low, top], [high, top], [high, bottom], [low, bottom]]))
        ends = [box["whislo"], low, np.nan, high, box["whishi"]]
        self._whiskers.append(np.column_stack([ends, np.full(5, y)]))
        self._medians.append(np.array([[median, top], [median, bottom]]))
        self._colours.append(colour)
        shown = np.linspace(0, len(values) - 1, min(len(values), self._most_dots)).astype(int)
        jitter = self._rng.uniform(-1.1, 1.1, len(shown)) * self._half
        self._dots.setdefault(colour, []).append(np.column_stack([values[shown], y + jitter]))

    def draw(self, axes: Axes) -> None:
        """Put every box on an Axes."""
        hair = 2e-3 * self._half
        size = (
            3.0
            if max((len(part) for own in self._dots.values() for part in own), default=0) < 100
            else 2.1
        )
        for colour, parts in self._dots.items():
            # One path of round-ended specks is a tenth the work of a marker for each value.
            specks = (np.concatenate(parts)[:, None] + [[0, 0], [0, hair], [np.nan, 0]]).reshape(
                -1, 2
            )
            (dots,) = axes.plot(
                *specks.T,
                c=colour,
                lw=size,
                alpha=0.45,
                solid_capstyle="round",
                snap=False,
                zorder=1,
            )
            dots.get_path().should_simplify = False
        edges = to_rgba_array(self._colours)
        for collection in (
            PolyCollection(self._outlines, fc=(1, 1, 1, 0.4), ec=edges, lw=0.9),
            LineCollection(self._whiskers, colors=edges, linewidths=0.9),
            LineCollection(self._medians, colors=edges * [0.7, 0.7, 0.7, 1], linewidths=2),
        ):
            axes.add_collection(collection, autolim=False)


def _limits(levels: Floats) -> tuple[float, float]:
    known = levels[np.isfinite(levels)]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    margin = 0.03 * (high - low) or 1.0
    return low - margin, high + margin


def _ruler(
    axes: Axes, start: tuple[float, float], span: float, limits: tuple[float, float], unit: str
) -> list[Floats]:
    """Write the numbers and the unit of a small plot's axis, and return its lines."""
    (x, y), (low, high) = start, limits
    lines = [np.array([[x, y], [x + span, y]])]
    locator = MaxNLocator(5 if max(-low, high) < 1e4 else 3, steps=[1, 2, 5, 10])
    for tick in locator.tick_values(low, high):
        if low <= tick <= high:
            at = x + (tick - low) / (high - low) * span
            lines.append(np.array([[at, y], [at, y + 0.035]]))
            text = significant(round(float(tick), 12), 4)
            axes.text(at, y + 0.15, text, ha="center", size=_SMALL, color=MUTED)
    text = fitted(unit, span + _GAP, _SMALL)
    axes.text(x + span / 2, y + 0.29, text, ha="center", size=_SMALL, color=MUTED)
    return lines
