"""Figures of how well a classifier tells the classes apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from matplotlib.axes import Axes

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted
from mirsieve.outcomes.base import Evaluation
from mirsieve.outcomes.classes.performance import Performance
from mirsieve.report.figures.canvas import (
    SIDE,
    WIDTH,
    Chart,
    chart,
    corner_legend,
    square,
    styled,
    width_of,
)
from mirsieve.report.figures.class_lines import ClassLines
from mirsieve.report.figures.colours import AMOUNT, BLUE, DARK, INK
from mirsieve.report.figures.labels import FONT_SIZE, all_fitted, widest
from mirsieve.report.figures.marks import CHANCE, name_columns, name_rows
from mirsieve.report.formatting import area, percent, with_interval

MOST_FULLY_LABELLED = 12  # classes of a confusion matrix


@runtime_checkable
class Measured(Protocol):
    """What a figure of performance takes: a `Judged`, a prediction, or a model of a comparison."""

    @property
    def performance(self) -> Evaluation | None: ...


def performance_of(result: Measured, *, calls: bool = True) -> Performance:
    """A result's performance, if it has what a figure needs."""
    found = result.performance
    if found is None:
        raise InputError("This figure needs the samples' true classes. Give them with a label.")
    if not isinstance(found, Performance):
        raise InputError("This figure is for classes, and this result's outcome is another kind.")
    if calls and not found.has_calls:
        raise InputError("This figure needs calls, and there are only scores. Recalibrate first.")
    return found


def lines_of(found: Performance) -> ClassLines:
    """How to draw each of more than two classes."""
    return ClassLines(found.classes, [auc.value for auc in found.class_auc])


def roc_axes(classes: Sequence[str], ax: Axes | None) -> tuple[Chart, Axes]:
    """Empty axes for ROC curves. Of two classes, each is named beside its rate."""
    x, y = "1 \N{MINUS SIGN} specificity", "Sensitivity"
    if len(classes) == 2:
        negative, positive = all_fitted(classes, 1.6)
        x, y = f"{x} ({negative})", f"{y} ({positive})"
    figure, axes = square(x, y, ax=ax)
    axes.plot([0, 1], [0, 1], **CHANCE)
    return figure, axes


@styled()
def roc(result: Measured, *, ax: Axes | None = None) -> Chart:
    """The ROC curve of all predictions pooled; for more classes, also each against the rest."""
    found = performance_of(result, calls=False)
    figure, axes = roc_axes(found.classes, ax)
    x, y = found.roc.false_positive_rate, found.roc.sensitivity
    auc = f"AUC {with_interval(found.auc)}"
    if not found.class_roc:
        curve = axes.plot(x, y, c=BLUE, lw=2, zorder=3)
        axes.fill(np.r_[x, 1], np.r_[y, 0], fc=BLUE, alpha=0.07)
        point = 1 - found.specificity.value, found.sensitivity.value
        axes.plot(*point, "o", c=INK, ms=7, mec="white", mew=1, zorder=4)
        if (within := found.roc_within_batches) is None:
            axes.text(0.98, 0.04, auc, ha="right", weight="bold")
            return figure
        dashed = axes.plot(within.false_positive_rate, within.sensitivity, "--", c=INK, lw=1.1)
        names = [f"Within batches, {auc}", f"Ignoring batch, AUC {area(found.roc.area)}"]
        corner_legend(axes, [*dashed, *curve], names)
        return figure
    lines, aucs = lines_of(found), dict(zip(found.classes, found.class_auc, strict=True))
    curves = [(curve.false_positive_rate, curve.sensitivity) for curve in found.class_roc]
    handles = axes.plot(x, y, c=INK, lw=2, zorder=3)
    handles += lines.draw(axes, dict(zip(found.classes, curves, strict=True)))
    labels = zip(all_fitted(lines.named, 1.25, 7.5), lines.named, strict=True)
    key = lines.key([f"{text}, {area(aucs[name].value)}" for text, name in labels])
    corner_legend(axes, handles, [f"Mean {auc}", *key])
    return figure


def _shares(found: Performance) -> Floats:
    """Rows that agree with each class's reported rate, although the patients are rounded."""
    right = np.array([one.value for one in found.class_accuracy])
    wrong = found.confusion * (1 - np.eye(len(right)))
    spread = np.where(wrong.any(axis=1, keepdims=True), wrong, 1 - np.eye(len(right)))
    shares: Floats = np.diag(right) + spread * ((1 - right) / spread.sum(axis=1))[:, None]
    return shares


@styled()
def confusion(result: Measured, *, ax: Axes | None = None) -> Chart:
    """What the patients of each class were called, as numbers and as shares of that class."""
    found = performance_of(result)
    names, k, patients = found.classes, len(found.classes), found.confusion
    shares = _shares(found)
    size = FONT_SIZE if k <= MOST_FULLY_LABELLED else min(7.0, 140 / k)
    room = min(widest(names, size), 0.27 * width_of(ax))
    side = min(width_of(ax) - room - 0.45, SIDE if k <= MOST_FULLY_LABELLED else WIDTH, 1.25 * k)
    upright = room if widest(names, size) > side / k - 0.04 and k > 3 else 0.0
    left, bottom = room + 0.32, max(upright, 0.14) + 0.32
    figure, axes = chart(
        "Called", "True class", height=side, left=left, right=0.1, bottom=bottom, equal=True, ax=ax
    )
    axes.spines[["left", "bottom"]].set_visible(False)
    edges = np.arange(k + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap=AMOUNT, vmin=0, vmax=1, ec="white", lw=min(2, 8 / k))
    name_rows(axes, names, room, size)
    name_columns(axes, names, upright, size)
    cell = axes.bbox.width / figure.dpi / k
    size = min(size, 0.85 * cell / widest([f"{patients.max():.0f}"], 1))
    # With many classes, only the cells that hold something are worth their ink.
    least = 0.05 if k > MOST_FULLY_LABELLED else 0
    for row, column in np.argwhere((shares >= least) & ((patients > 0) | (k <= 6))):
        share, number = shares[row, column], round(patients[row, column])
        ink = {"color": "white" if share > DARK else INK, "ha": "center", "va": "center"}
        if k <= 3:
            axes.text(column, row - 0.08, percent(share), ink, size=13, weight="bold")
            axes.text(column, row + 0.15, counted(number, "patient"), ink, size=8 if k > 2 else 9)
        else:
            axes.text(column, row, str(number), ink, size=size)
    return figure
