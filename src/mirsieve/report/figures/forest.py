"""Estimates with their intervals, one above another.

A panel and its markers in the cohort that found them, and in another.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from mirsieve.core.estimate import Estimate
from mirsieve.report.figures.canvas import Chart, chart, styled, width_of
from mirsieve.report.figures.marks import CHANCE, log_ticks, name_rows
from mirsieve.report.figures.style import AMBER, BLUE, INK, fitted, widest
from mirsieve.report.formatting import area, fixed, heading, with_interval

if TYPE_CHECKING:
    from mirsieve.evaluate.results import ValidationResult
    from mirsieve.workflows.recalibrate import Recalibration


_SPAN = 0.32  # the least share of the width for the intervals; text shrinks to leave that
_BEHIND = {"fc": "white", "ec": "none", "pad": 1}
_FURTHEST = 100  # a ratio's interval is cut off this many times above or below the reference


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
    given = {at: row.estimate for at, row in enumerate(rows) if row.estimate}
    known = {at: estimate for at, estimate in given.items() if estimate.known}
    numbers = {at: with_interval(estimate, write) for at, estimate in given.items()}
    names = [row.name if row.estimate else "" for row in rows]
    bold, width = [row.strong for row in rows], width_of(ax)
    ems = max(widest([name], 1, bold=own) for name, own in zip(names, bold, strict=True))
    number_ems, span = widest(numbers.values(), 1), _SPAN * width
    size = float(np.clip((width - span - 0.3) / (ems + number_ems), 7, 8.5))
    right = min(number_ems * size, 1.5) + 0.13
    room = min(ems * size + 0.06, width - right - span - 0.1)
    figure, axes = chart(xlabel, height=0.22 * len(rows), left=room + 0.1, right=right, ax=ax)
    name_rows(axes, names, room + 0.03, size, bold=bold)
    place, inch = axes.get_yaxis_transform(), axes.figure.dpi / axes.bbox.width
    for at, row in enumerate(rows):
        if not row.estimate:  # a heading may run across the plot
            text = fitted(row.name, width - 0.1, size, bold=True)
            style = {"va": "center", "size": size, "weight": "bold", "bbox": _BEHIND}
            axes.text(-(room + 0.07) * inch, at, text, style, transform=place)
    axes.spines["left"].set_visible(False)
    ends = np.array([[own.low, own.value, own.high] for own in known.values()]).reshape(-1, 3)
    if log:
        ends = ends.clip(reference / _FURTHEST, reference * _FURTHEST)
    colours = [INK if rows[at].strong else BLUE for at in known]
    axes.axvline(reference, **CHANCE)
    axes.hlines(list(known), ends[:, 0], ends[:, 2], colors=colours, lw=1.3)
    axes.scatter(ends[:, 1], list(known), s=22, c=colours, marker="s", lw=0, zorder=3)
    if log:
        log_ticks(axes)
    else:
        axes.locator_params("x", nbins=max(int(2.6 / inch), 3))
    for at, text in numbers.items():
        fitting = min(size, (right - 0.12) / widest([text], 1))
        axes.text(1 + 0.1 * inch, at, text, transform=place, va="center", size=fitting)
    return figure


_MOST_MARKERS = 40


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
