"""Figures of how far a classifier's probabilities can be trusted and used."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.report.figures.boxes import Boxes
from mirsieve.report.figures.canvas import SIDE, Chart, chart, legend, square, styled, width_of
from mirsieve.report.figures.class_lines import ClassLines
from mirsieve.report.figures.colours import BLUE, FAINT, INK, MUTED, class_colour, has_colour_each
from mirsieve.report.figures.labels import fitted, widest
from mirsieve.report.figures.marks import CHANCE, log_ticks, name_rows, tick_label
from mirsieve.report.figures.performance import Measured, lines_of, performance_of
from mirsieve.report.formatting import significant

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result
    from mirsieve.outcomes.calibration import ClassCalibration
    from mirsieve.outcomes.classes.probabilities import Curves, NetBenefit

RARE = 0.05  # below this prevalence, everything happens near zero, and axes are logarithmic
_ODDS_TICKS = np.array([1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999])


def _curves(result: Measured) -> tuple[Sequence[Curves], ClassLines | None]:
    found = performance_of(result)
    if not found.curves:
        raise InputError("This figure needs samples of at least two classes.")
    return found.curves, lines_of(found) if found.class_auc else None


@styled()
def probabilities(result: Result, *, ax: Axes | None = None) -> Chart:
    """Out-of-fold probabilities by true class: of the positive one of two, or else the true one."""
    found, table = performance_of(result), result.predictions
    classes = found.classes
    two, k = len(classes) == 2, len(classes)
    table = table[table["repeat"] == table["repeat"].min()]
    rare = two and min(found.prevalence) < RARE
    room = min(widest(classes), 0.27 * width_of(ax))
    title = f"Probability of {fitted(classes[1], 1.2) if two else 'the true class'}"
    height = max(SIDE - 0.12, 0.15 * k)
    figure, axes = chart(title, "True class", height=height, left=room + 0.32, top=0.24, ax=ax)
    name_rows(axes, classes, room)
    boxes = Boxes(0.2 if two else 0.26, 3000 // k)
    place = _log_odds if rare else np.asarray
    for row, name in enumerate(classes):
        own = table.loc[table["label"] == name, f"p_{classes[1] if two else name}"].to_numpy()
        boxes.add(place(own), row, class_colour(row) if has_colour_each(k) else BLUE)
    boxes.draw(axes)
    low, high = axes.dataLim.intervalx + np.array([-0.3, 0.3]) if rare else (-0.02, 1.02)
    if two:
        threshold = cast("ClassCalibration", result.panel.calibration).probability_threshold
        at = float(place(threshold))
        low, high = min(low, at), max(high, at)
        axes.axvline(at, c=INK, lw=1, ls=(0, (4, 2)))
        x = np.clip(at, low + 0.2 * (high - low), high - 0.2 * (high - low))
        axes.text(x, -0.55, f"threshold {significant(threshold)}", ha="center")
    if rare:
        ticks = _ODDS_TICKS[:: 2 if high - low > 14 else 1]
        axes.set_xticks(_log_odds(ticks), list(map(tick_label, ticks)))
    axes.set_xlim(low, high)
    return figure


def _log_odds(probabilities: ArrayLike) -> Floats:
    within = np.clip(probabilities, _ODDS_TICKS[0], _ODDS_TICKS[-1])
    return np.asarray(np.log(within / (1 - within)))


@styled()
def calibration(result: Measured, *, ax: Axes | None = None) -> Chart:
    """Predicted probabilities against how often they came true."""
    curves, lines = _curves(result)
    name = "the class" if lines else fitted(curves[0].name, 1.3)
    key = lines.key() if lines else []
    figure, axes = square(f"Predicted probability of {name}", "Observed share", key, ax=ax)
    axes.plot([1e-9, 1], [1e-9, 1], **CHANCE)
    if lines:
        bins = {own.name: (own.calibration.predicted, own.calibration.observed) for own in curves}
        legend(axes, lines.draw(axes, bins, marker="o"), key)
        return figure
    only, floor = curves[0].calibration, 0.0
    x, y = only.predicted, only.observed
    if curves[0].prevalence < RARE:
        floor = max(min(x.min(), curves[0].prevalence) / 2, curves[0].prevalence / 100)
        top = min(1.5 * max(x.max(), only.high.max()), 1.1)
        axes.set(xlim=(floor, top), ylim=(floor, top))
        log_ticks(axes, "x")
        log_ticks(axes, "y")
        axes.tick_params(labelsize=8)
    x, y, low, high = np.maximum([x, y, only.low, only.high], floor)  # none seen: on the axis
    axes.plot(x, y, "o-", c=BLUE, lw=1.6, ms=4.5, clip_on=False)
    axes.vlines(x, low, high, colors=BLUE, lw=1, alpha=0.5)
    return figure


@styled()
def precision_recall(result: Measured, *, ax: Axes | None = None) -> Chart:
    """The share of positive calls that are right, against the share of positives found."""
    curves, lines = _curves(result)
    key = lines.key() if lines else []
    of = "" if lines else f" ({fitted(curves[0].name, 1.6)})"
    figure, axes = square(f"Sensitivity{of}", "PPV", key, ax=ax)
    steps = {
        own.name: (
            np.r_[0, own.precision_recall.recall].repeat(2)[1:-1],
            own.precision_recall.precision.repeat(2),
        )
        for own in curves
    }
    if lines:
        legend(axes, lines.draw(axes, steps), key)
        return figure
    axes.plot(*steps[curves[0].name], c=BLUE)
    axes.axhline(curves[0].prevalence, **CHANCE)
    if curves[0].prevalence < RARE:
        axes.set_ylim(curves[0].prevalence / 2, 1.1)
        log_ticks(axes, "y")
    return figure


def decision_axes(prevalence: float, key: Sequence[str], ax: Axes | None) -> tuple[Chart, Axes]:
    """Empty axes for decision curves, whose net benefit is at most ``prevalence``."""
    left = 0.66 if prevalence >= RARE else 0.8
    figure, axes = chart(
        "Threshold probability", "Net benefit", height=SIDE - 0.18, left=left, key=key, ax=ax
    )
    axes.set(xlim=(0, 1), ylim=(-0.15 * prevalence, 1.08 * prevalence))
    if prevalence < RARE:
        axes.set_xlim(prevalence / 5, 1)
        log_ticks(axes)
    return figure, axes


def without_a_test(axes: Axes, benefit: NetBenefit) -> list[Line2D]:
    """The decision curves of acting on all and on none."""
    everyone = axes.plot(benefit.thresholds, benefit.everyone, c=MUTED, lw=1, ls=(0, (4, 2)))
    return [*everyone, axes.axhline(0, c=FAINT, lw=1, zorder=1)]


@styled()
def decision_curve(result: Measured, *, ax: Axes | None = None) -> Chart:
    """The net benefit of acting on the panel, by the probability at which one would act."""
    curves, lines = _curves(result)
    key = [*lines.key(), "act on none"] if lines else ["panel", "act on all", "act on none"]
    figure, axes = decision_axes(max(own.prevalence for own in curves), key, ax)
    benefits = {own.name: (own.decision.thresholds, own.decision.panel) for own in curves}
    if lines:
        handles = [*lines.draw(axes, benefits), axes.axhline(0, c=MUTED, lw=1, zorder=1)]
    else:
        handles = axes.plot(*benefits[curves[0].name], c=BLUE, zorder=3)
        handles += without_a_test(axes, curves[0].decision)
    legend(axes, handles, key)
    return figure
