"""Box plots by class, one small plot for each miRNA.

A strip of them shares one bare Axes, measured in inches, and a few collections: Matplotlib's own
box plots and ticks take several times as long to draw.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import MaxNLocator

from mirsieve.core.arrays import Floats, Ints
from mirsieve.report.figures.canvas import WIDTH, Chart, styled
from mirsieve.report.figures.style import (
    BLUE,
    FAINT,
    MUTED,
    all_shortened,
    class_colour,
    has_colour_each,
    shortened,
    text_width,
)
from mirsieve.report.formatting import significant

_TITLE, _FOOT, _GAP = 0.26, 0.44, 0.26  # inches above, below and between the small plots
_MOST_DOTS = 12_000  # in a whole figure, to keep its SVG small
_MOST_LINES = 100  # between pairs, in one small plot; more would hide each other
_NO_PAIRS: Ints = np.empty((0, 2), np.intp)
_SMALL = 8.0  # font size


@styled()
def box_grid(
    values: pd.DataFrame,
    labels: pd.Series[str],
    classes: Sequence[str],
    unit: str,
    patients: pd.Series[str] | None = None,
) -> Chart:
    """A box for each class and column of ``values``, whose rows find their ``labels`` by id.

    With ``patients``, a line joins a patient's samples of different classes.
    """
    n_classes, n_plots = len(classes), values.shape[1]
    values = values.sort_index()  # so that tied values get the same dots in any order of rows
    pairs = _NO_PAIRS if patients is None else paired_rows(values.index, labels, classes, patients)
    if has_colour_each(n_classes):
        colours = [class_colour(row) for row in range(n_classes)]
        row_height, size = 0.36 if n_classes <= 2 else 0.24, _SMALL + 1
    else:
        colours = [BLUE] * n_classes
        row_height, size = 0.14, _SMALL
    half_box = 0.31 * row_height
    if len(pairs):
        row_height *= 1.5  # room between the boxes, to see which way the lines lean

    left = min(text_width(classes, size), 1.6) + 0.12
    fits_two = text_width(map(str, values), bold=True) < (WIDTH - left) / 2 - 0.1
    per_strip = 2 if n_plots > 1 and fits_two else 1
    plot_width, n_strips = (WIDTH - left) / per_strip - _GAP, math.ceil(n_plots / per_strip)
    foot = _TITLE + n_classes * row_height
    strip_height = foot + _FOOT
    middles = _TITLE + (np.arange(n_classes) + 0.5) * row_height

    titles = all_shortened(list(values), plot_width + _GAP - 0.1, bold=True)
    names = all_shortened(classes, left - 0.12, size)
    class_rows = [np.flatnonzero(labels.loc[values.index] == name) for name in classes]
    figure = Chart(figsize=(WIDTH, n_strips * strip_height), dpi=100)
    figure.in_strips = True
    for strip in range(n_strips):
        place = (0, 1 - (strip + 1) / n_strips, 1, 1 / n_strips)
        axes = figure.add_axes(place, xlim=(0, WIDTH), ylim=(strip_height, 0))
        axes.set_axis_off()
        for middle, name in zip(middles, names, strict=True):
            axes.text(left - 0.08, middle, name, ha="right", va="center", size=size)
        boxes, rules = Boxes(half_box, _MOST_DOTS // (n_classes * n_plots)), []
        for column in range(strip * per_strip, min((strip + 1) * per_strip, n_plots)):
            x = left + column % per_strip * (plot_width + _GAP)
            levels = values.iloc[:, column].to_numpy(np.float64)
            low, high = _limits(levels)
            axes.text(x, _TITLE - 0.06, titles[column], weight="bold")
            dots = np.full((len(levels), 2), np.nan)
            dots[:, 0] = x + (levels - low) / (high - low) * plot_width
            for rows, middle, colour in zip(class_rows, middles, colours, strict=True):
                dots[rows, 1] = boxes.add(dots[rows, 0], middle, colour)
            if len(pairs):
                _join(axes, dots[pairs])
            rules += _ruler(axes, (x, foot + 0.02), plot_width, (low, high), unit)
        boxes.draw(axes)
        axes.add_collection(LineCollection(rules, colors=FAINT, linewidths=0.7), autolim=False)
        for artist in (*axes.lines, *axes.collections):
            artist.set_clip_on(False)  # so that a strip needs nothing from outside itself
    return figure


def paired_rows(
    samples: pd.Index, labels: pd.Series[str], classes: Sequence[str], patients: pd.Series[str]
) -> Ints:
    """Positions (pairs, 2) of samples that share a patient, each with one of the next class.

    >>> labels = pd.Series(["normal", "tumour", "tumour", "normal"])
    >>> patients = pd.Series(["ann", "bob", "ann", "cy"])
    >>> paired_rows(labels.index, labels, ["normal", "tumour"], patients).tolist()
    [[0, 2]]
    """
    class_of = pd.Index(classes).get_indexer(pd.Index(labels.loc[samples]))
    patient_of = pd.factorize(patients.loc[samples], sort=True)[0]
    order = np.lexsort((class_of, patient_of))
    order = order[class_of[order] >= 0]
    is_pair = (np.diff(patient_of[order]) == 0) & (np.diff(class_of[order]) > 0)
    return np.column_stack([order[:-1][is_pair], order[1:][is_pair]])


def _join(axes: Axes, ends: Floats) -> None:
    """A line for each pair of dots (pairs, 2, 2); of very many, for evenly spaced ones."""
    ends = ends[np.isfinite(ends).all(axis=(1, 2))]
    ends = ends[:: max(math.ceil(len(ends) / _MOST_LINES), 1)]
    lines = LineCollection(list(ends), colors=MUTED, linewidths=0.45, alpha=0.4, zorder=0)
    axes.add_collection(lines, autolim=False)


class Boxes:
    """Horizontal boxes, gathered and then drawn at once: quartiles, median and Tukey's whiskers."""

    def __init__(self, half_height: float, most_dots: int) -> None:
        self._half, self._most_dots = half_height, max(most_dots, 2)
        self._rng = np.random.default_rng(0)
        self._outlines: list[Floats] = []
        self._whiskers: list[Floats] = []
        self._medians: list[Floats] = []
        self._colours: list[str] = []
        self._dots: dict[str, list[Floats]] = {}

    def add(self, values: Floats, y: float, colour: str) -> Floats:
        """One box; gives the height of each value's dot.

        Too many values are shown by evenly spaced ones, the extremes among them.
        """
        heights = np.full(len(values), np.nan)
        order = np.argsort(values, kind="stable")
        order = order[np.isfinite(values[order])]
        if not len(order):
            return heights
        values = values[order]
        (box,) = boxplot_stats(values)
        low, median, high = box["q1"], box["med"], box["q3"]
        top, bottom = y - self._half, y + self._half
        self._outlines.append(np.array([[low, top], [high, top], [high, bottom], [low, bottom]]))
        ends = [box["whislo"], low, np.nan, high, box["whishi"]]
        self._whiskers.append(np.column_stack([ends, np.full(5, y)]))
        self._medians.append(np.array([[median, top], [median, bottom]]))
        self._colours.append(colour)
        kept = np.linspace(0, len(values) - 1, min(len(values), self._most_dots)).astype(int)
        heights[order] = y + self._rng.uniform(-1.1, 1.1, len(values)) * self._half
        dots = np.column_stack([values, heights[order]])
        self._dots.setdefault(colour, []).append(dots[kept])
        return heights

    def draw(self, axes: Axes) -> None:
        """Put every box on an Axes."""
        hair = 2e-3 * self._half
        counts = [len(part) for parts in self._dots.values() for part in parts]
        size = 3.0 if max(counts, default=0) < 100 else 2.1
        for colour, parts in self._dots.items():
            # One path of round-ended specks is a tenth the work of a marker for each value.
            start_end_break = np.array([[0, 0], [0, hair], [np.nan, 0]])
            specks = (np.concatenate(parts)[:, None] + start_end_break).reshape(-1, 2)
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
    """The range of the known levels, with a margin."""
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
            tick_x = x + (tick - low) / (high - low) * span
            lines.append(np.array([[tick_x, y], [tick_x, y + 0.035]]))
            text = significant(round(float(tick), 12), 4)
            axes.text(tick_x, y + 0.15, text, ha="center", size=_SMALL, color=MUTED)
    text = shortened(unit, span + _GAP, _SMALL)
    axes.text(x + span / 2, y + 0.29, text, ha="center", size=_SMALL, color=MUTED)
    return lines
