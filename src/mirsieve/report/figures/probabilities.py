"""Figures of how far a classifier's probabilities can be trusted and used."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from mirsieve.core.errors import InputError
from mirsieve.report.figures.boxes import Boxes
from mirsieve.report.figures.canvas import Chart, chart, legend, styled
from mirsieve.report.figures.colours import BLUE, FAINT, INK, MUTED, class_colour, has_colour_each
from mirsieve.report.figures.labels import widest
from mirsieve.report.figures.marks import CHANCE, name_rows
from mirsieve.report.figures.performance import (
    SIDE,
    Judged,
    class_key,
    class_lines,
    performance_of,
    square,
)
from mirsieve.report.formatting import fixed

if TYPE_CHECKING:
    from mirsieve.validation.curves import Curves
    from mirsieve.workflows.result import Result


def _curves(result: Judged) -> tuple[Sequence[Curves], list[str]]:
    curves = performance_of(result).curves
    if not curves:
        raise InputError("This figure needs samples of at least two classes.")
    return curves, class_key([own.name for own in curves]) if len(curves) > 1 else []


@styled()
def probabilities(result: Result) -> Chart:
    """Out-of-fold probabilities by true class: of the positive one of two, or else the true one."""
    classes, table = result.panel.classes, result.predictions
    two, k = len(classes) == 2, len(classes)
    table = table[table["repeat"] == table["repeat"].min()]
    room = min(widest(classes), 1.2)
    title = f"Probability of {classes[1] if two else 'the true class'}"
    height = max(SIDE - 0.12, 0.15 * k)
    figure, axes = chart(title, "True class", height=height, left=room + 0.34, top=0.24)
    axes.set_xlim(-0.02, 1.02)
    name_rows(axes, classes, room)
    boxes = Boxes(0.2 if two else 0.26, 3000 // k)
    for row, name in enumerate(classes):
        own = table.loc[table["label"] == name, f"p_{classes[1] if two else name}"]
        boxes.add(own.to_numpy(), row, class_colour(row) if has_colour_each(k) else BLUE)
    boxes.draw(axes)
    if two:
        threshold = result.panel.calibration.probability_threshold
        axes.axvline(threshold, c=INK, lw=1, ls=(0, (4, 2)))
        axes.text(
            np.clip(threshold, 0.15, 0.85),
            -0.56,
            f"threshold {fixed(threshold, 2 if threshold >= 0.01 else 4)}",
            ha="center",
        )
    return figure


@styled()
def calibration(result: Judged) -> Chart:
    """Predicted probabilities against how often they came true."""
    curves, key = _curves(result)
    name = "the class" if key else curves[0].name
    figure, axes = square(f"Predicted probability of {name}", "Observed share", key)
    axes.plot([0, 1], [0, 1], **CHANCE)
    bins = [own.calibration for own in curves]
    lines = class_lines(axes, [(own.predicted, own.observed) for own in bins], marker="o")
    if key:
        legend(axes, lines, key)
    else:
        axes.vlines(bins[0].predicted, bins[0].low, bins[0].high, colors=BLUE, lw=1, alpha=0.5)
    return figure


@styled()
def precision_recall(result: Judged) -> Chart:
    """The share of positive calls that are right, against the share of positives found."""
    curves, key = _curves(result)
    figure, axes = square("Recall (sensitivity)", "Precision (positive predictive value)", key)
    steps = [own.precision_recall for own in curves]
    lines = class_lines(
        axes, [(np.r_[0, own.recall].repeat(2)[1:-1], own.precision.repeat(2)) for own in steps]
    )
    if key:
        legend(axes, lines, key)
    else:
        axes.axhline(curves[0].prevalence, **CHANCE)
    return figure


@styled()
def decision_curve(result: Judged) -> Chart:
    """The net benefit of acting on the panel, by the probability at which one would act."""
    curves, names = _curves(result)
    key = [*names, "act on none"] if names else ["panel", "act on all", "act on none"]
    figure, axes = chart(
        "Threshold probability", "Net benefit", height=SIDE - 0.18, left=0.68, key=key
    )
    top = max(own.prevalence for own in curves)
    axes.set(xlim=(0, 1), ylim=(-0.15 * top, 1.08 * top))
    lines = class_lines(axes, [(own.decision.thresholds, own.decision.panel) for own in curves])
    if not names:
        only = curves[0].decision
        lines += axes.plot(only.thresholds, only.everyone, c=MUTED, lw=1, ls=(0, (4, 2)))
    legend(axes, [*lines, axes.axhline(0, c=FAINT if not names else MUTED, lw=1, zorder=1)], key)
    return figure
