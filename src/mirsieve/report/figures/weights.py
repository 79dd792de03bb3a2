"""How much each member of a linear panel counts."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from mirsieve.core.errors import InputError
from mirsieve.report.figures.canvas import Chart, chart, styled, width_of
from mirsieve.report.figures.colours import BLUE, MUTED, RED
from mirsieve.report.figures.labels import widest
from mirsieve.report.figures.marks import bars, name_rows
from mirsieve.report.figures.names import shown

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result

MOST_WEIGHTS = 20


@styled()
def weights(result: Result, *, ax: Axes | None = None) -> Chart:
    """The change in a linear panel's score for a standard deviation of each of its terms."""
    panel = result.panel
    form = panel.linear_form()
    if form is None or len(panel.classes) > 2:
        raise InputError("This figure needs a linear panel with one score. Draw its box plots.")
    spreads = np.hstack([*(one.spread for one in panel.clinical), panel.training.deviations])
    per_unit = panel.calibration.reported(np.vstack([form.clinical, form.weights]), panel.classes)
    effects = per_unit[""] * spreads
    kept = np.argsort(-np.abs(effects), kind="stable")[:MOST_WEIGHTS]
    kept = kept[np.argsort(-effects[kept], kind="stable")]
    terms = [*panel.clinical_terms, *shown(result.cohort, panel.markers)]
    names, effects = [terms[at] for at in kept], effects[kept]
    size = 8.5 if len(names) <= 14 else 7.5
    room = min(widest(names, size), 0.42 * width_of(ax))
    figure, axes = chart(
        "Change in score per SD", height=0.2 * max(len(names), 3), left=room + 0.12, ax=ax
    )
    name_rows(axes, names, room, size)
    spare = max(axes.bbox.height / figure.dpi / 0.35 - len(names), 0) / 2  # so that bars stay thin
    axes.set_ylim(len(names) - 0.5 + spare, -0.5 - spare)
    axes.spines["left"].set_visible(False)
    for rows, colour in ((effects > 0, RED), (effects <= 0, BLUE)):
        bars(axes, np.flatnonzero(rows), 0, effects[rows], colour)
    axes.axvline(0, c=MUTED, lw=0.7)
    margin = 0.05 * np.abs(effects).max() or 1.0
    axes.set_xlim(effects.min(initial=0) - margin, effects.max(initial=0) + margin)
    axes.locator_params("x", nbins=5)
    return figure
