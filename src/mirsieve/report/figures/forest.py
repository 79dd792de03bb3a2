"""Forest plots (estimates with intervals, one above another), and those of a validation."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from mirsieve.core.estimate import Estimate
from mirsieve.report.figures.canvas import Chart, chart, styled, width_of
from mirsieve.report.figures.marks import CHANCE, log_ticks, name_rows
from mirsieve.report.figures.style import AMBER, BLUE, INK, shortened, text_width
from mirsieve.report.formatting import area, fixed, heading, with_interval

if TYPE_CHECKING:
    from mirsieve.evaluate.results import ValidationResult
    from mirsieve.workflows.recalibrate import Recalibration


_SPAN = 0.32  # the least share of the width for the intervals; text shrinks to leave that
_HEADING_BACKGROUND = {"fc": "white", "ec": "none", "pad": 1}
_FURTHEST = 100  # a ratio's interval is cut off this many times above or below the reference


_MOST_MARKERS = 40


@dataclass(frozen=True)
class Row:
    """A line of a forest plot. One without an estimate is a heading."""

    name: str
    estimate: Estimate | None = None
    strong: bool = False


@styled()
def forest(
    rows: Sequence[Row],
    xlabel: str,
    *,
    reference: float,
    log: bool = False,
    write: Callable[[float], str] = fixed,
    ax: Axes | None = None,
) -> Chart:
    """Each row's name, its interval about a dashed ``reference``, and its numbers."""
    names = [row.name if row.estimate else "" for row in rows]
    numbers = [with_interval(row.estimate, write) if row.estimate else "" for row in rows]
    bold, width = [row.strong for row in rows], width_of(ax)
    size, room, right = _text_layout(names, bold, numbers, width)
    figure, axes = chart(xlabel, height=0.22 * len(rows), left=room + 0.1, right=right, ax=ax)
    axes.spines["left"].set_visible(False)
    name_rows(axes, names, room + 0.03, size, bold=bold)
    place, inch = axes.get_yaxis_transform(), axes.figure.dpi / axes.bbox.width
    for y, row in enumerate(rows):
        if not row.estimate:  # a heading may run across the plot
            text = shortened(row.name, width - 0.1, size, bold=True)
            style = {"va": "center", "size": size, "weight": "bold", "bbox": _HEADING_BACKGROUND}
            axes.text(-(room + 0.07) * inch, y, text, style, transform=place)
    _draw_intervals(axes, rows, reference, log)
    if log:
        log_ticks(axes)
    else:
        axes.locator_params("x", nbins=max(int(2.6 / inch), 3))
    for y, text in enumerate(numbers):
        if text:
            number_size = min(size, (right - 0.12) / text_width([text], 1))
            axes.text(1 + 0.1 * inch, y, text, transform=place, va="center", size=number_size)
    return figure


def _text_layout(
    names: Sequence[str], bold: Sequence[bool], numbers: Sequence[str], width: float
) -> tuple[float, float, float]:
    """The font size, and the inches for the names on the left and the numbers on the right."""
    # Widths at a font size of 1, to which they are proportional.
    pairs = zip(names, bold, strict=True)
    name_width = max(text_width([name], 1, bold=is_bold) for name, is_bold in pairs)
    number_width, span = text_width(numbers, 1), _SPAN * width
    size = float(np.clip((width - span - 0.3) / (name_width + number_width), 7, 8.5))
    right = min(number_width * size, 1.5) + 0.13
    return size, min(name_width * size + 0.06, width - right - span - 0.1), right


def _draw_intervals(axes: Axes, rows: Sequence[Row], reference: float, log: bool) -> None:
    """The line of reference, and a square on its interval for each estimate that is known."""
    known = {y: row.estimate for y, row in enumerate(rows) if row.estimate and row.estimate.known}
    points = np.array(
        [[estimate.low, estimate.value, estimate.high] for estimate in known.values()]
    ).reshape(-1, 3)
    if log:
        points = points.clip(reference / _FURTHEST, reference * _FURTHEST)
    low, value, high = points.T
    colours = [INK if rows[y].strong else BLUE for y in known]
    axes.axvline(reference, **CHANCE)
    axes.hlines(list(known), low, high, colors=colours, lw=1.3)
    axes.scatter(value, list(known), s=22, c=colours, marker="s", lw=0, zorder=3)


@styled()
def both_cohorts(result: ValidationResult, *, ax: Axes | None = None) -> Chart:
    """The headline figure in development, in any holdout and in this cohort."""
    measure, validation = result.outcome.measure, result.panel.validation
    figures = {"Development": result.development}
    if validation is not None and validation.holdout is not None:
        figures["Its holdout"] = validation.holdout.headline
    rows = [Row(name, figure) for name, figure in figures.items() if figure.known]
    rows.append(Row("This cohort", result.performance.headline, strong=True))
    return forest(rows, heading(measure.name), reference=measure.chance, write=area, ax=ax)


@styled()
def marker_effects(result: ValidationResult | Recalibration, *, ax: Axes | None = None) -> Chart:
    """Each marker's effect here, with a ring where it was in development."""
    markers = result.markers.head(_MOST_MARKERS)
    rows = [
        Row(marker["name"], Estimate(marker["effect"], marker["low"], marker["high"]))
        for marker in markers.to_dict("records")
    ]
    figure = forest(rows, "Difference, in SD", reference=0, ax=ax)
    (ax or figure.axes[0]).scatter(
        markers["development_effect"], range(len(rows)), s=34, fc="none", ec=AMBER, lw=1.3, zorder=2
    )
    return figure
