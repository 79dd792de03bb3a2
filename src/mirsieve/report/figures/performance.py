"""Figures of how well a classifier tells the classes apart."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.report.figures.canvas import WIDTH, Chart, chart, legend, styled
from mirsieve.report.figures.colours import (
    AMOUNT,
    BLUE,
    DARK,
    FAINT,
    INK,
    class_colour,
    has_colour_each,
)
from mirsieve.report.figures.labels import FONT_SIZE, all_fitted, widest
from mirsieve.report.figures.marks import CHANCE, name_columns, name_rows
from mirsieve.report.formatting import area, percent, with_interval

if TYPE_CHECKING:
    from mirsieve.validation.performance import Performance

SIDE = 2.8  # inches, of a square plot


class Judged(Protocol):
    """What `fit` or `predict` returns, a fit's ``holdout``, or a rung of a comparison."""

    @property
    def performance(self) -> Performance | None: ...


def performance_of(result: Judged, *, calls: bool = True) -> Performance:
    """A result's performance, if it has what a figure needs."""
    found = result.performance
    if found is None:
        raise InputError("This figure needs the samples' true classes. Give them with a label.")
    if calls and not found.has_calls:
        raise InputError("This figure needs calls, and there are only scores. Recalibrate first.")
    return found


def square(xlabel: str, ylabel: str, key: Sequence[str] = ()) -> tuple[Chart, Axes]:
    """A plot of one share against another."""
    margin = (WIDTH - SIDE) / 2
    figure, axes = chart(xlabel, ylabel, height=SIDE, left=0.58, right=2 * margin - 0.58, key=key)
    axes.set(xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    return figure, axes


def class_key(names: Sequence[str]) -> list[str]:
    """What a legend says of `class_lines`."""
    return list(names) if has_colour_each(len(names)) else [f"each of {len(names)} classes"]


def class_lines(
    axes: Axes, curves: Sequence[tuple[Floats, Floats]], marker: str = ""
) -> list[Line2D]:
    """A line for each class, in its colour while there are enough. Returns those to name."""
    coloured = has_colour_each(len(curves))
    width = 1.8 if len(curves) == 1 else 1.2 if coloured else 0.7
    lines = [
        axes.plot(
            x, y, c=class_colour(at) if coloured else FAINT, lw=width, marker=marker, ms=2.5 * width
        )[0]
        for at, (x, y) in enumerate(curves)
    ]
    return lines if coloured else lines[:1]


@styled()
def roc(result: Judged) -> Chart:
    """The ROC curve whose area is the AUC; for more classes, also each against the rest."""
    found = performance_of(result, calls=False)
    each = [
        (f"{name} ({area(auc.value)})", (curve.false_positive_rate, curve.sensitivity))
        for name, auc, curve in zip(
            all_fitted(found.classes, 2.8), found.class_auc, found.class_roc, strict=False
        )
    ]
    key = ["mean", *class_key([name for name, _ in each])] if each else []
    figure, axes = square("1 \N{MINUS SIGN} specificity", "Sensitivity", key)
    axes.plot([0, 1], [0, 1], **CHANCE)
    x, y = found.roc.false_positive_rate, found.roc.sensitivity
    mean = axes.plot(x, y, c=INK if each else BLUE, lw=2, zorder=3)
    if each:
        legend(axes, mean + class_lines(axes, [curve for _, curve in each]), key)
    else:
        axes.fill(np.r_[x, 1], np.r_[y, 0], fc=BLUE, alpha=0.07)
        axes.plot(
            1 - found.specificity.value,
            found.sensitivity.value,
            "o",
            c=INK,
            ms=7,
            mec="white",
            mew=1,
            zorder=4,
        )
    axes.text(0.98, 0.04, f"AUC {with_interval(found.auc)}", ha="right", weight="bold")
    return figure


@styled()
def confusion(result: Judged) -> Chart:
    """What the patients of each class were called, as shares of that class."""
    found = performance_of(result)
    names, k = found.classes, len(found.classes)
    totals = found.confusion.sum(axis=1, keepdims=True)
    shares = found.confusion / np.where(totals > 0, totals, np.nan)
    size = FONT_SIZE if k <= 12 else min(7.0, 170 / k)
    room = min(widest(names, size), 1.3)
    side = min(WIDTH - room - 0.45, SIDE if k <= 12 else WIDTH, 1.25 * k)
    upright = room * (widest(names, size) > side / k and k > 3)
    left = room + 0.34
    figure, axes = chart(
        "Called",
        "True class",
        height=side,
        left=left,
        right=WIDTH - left - side,
        bottom=max(upright, 0.14) + 0.34,
    )
    axes.spines[["left", "bottom"]].set_visible(False)
    edges = np.arange(k + 1) - 0.5
    axes.pcolormesh(edges, edges, shares, cmap=AMOUNT, vmin=0, vmax=1, ec="white", lw=min(2, 8 / k))
    name_rows(axes, names, room, size)
    name_columns(axes, names, upright, size)
    # With many classes, only the cells that hold something are worth their ink.
    for row, column in np.argwhere(shares >= (0 if k <= 6 else 0.005 if k <= 12 else 0.05)):
        share = shares[row, column]
        ink = {"color": "white" if share > DARK else INK, "ha": "center", "va": "center"}
        if k <= 3:
            number = round(found.confusion[row, column], 1)  # a mean over repeats
            patients = f"{number:,.10g} patient{'s' * bool(number != 1)}"
            axes.text(column, row - 0.08, percent(share), ink, size=13, weight="bold")
            axes.text(column, row + 0.14, patients, ink, size=7.5)
        else:
            text = percent(share) if k <= 8 else f"{100 * share:.0f}"
            axes.text(column, row, text, ink, size=min(size, 38 * side / k))
    return figure
