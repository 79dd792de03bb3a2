"""Figures of classes: how well they are told apart, and how far probabilities can be trusted."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, cast, runtime_checkable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike, NDArray

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted
from mirsieve.outcomes.base import Evaluation
from mirsieve.outcomes.classes.performance import Performance
from mirsieve.report.figures.boxes import Boxes
from mirsieve.report.figures.canvas import (
    SIDE,
    WIDTH,
    Chart,
    chart,
    corner_legend,
    legend,
    square,
    styled,
    width_of,
)
from mirsieve.report.figures.marks import CHANCE, log_ticks, name_columns, name_rows, tick_label
from mirsieve.report.figures.style import (
    AMOUNT,
    BLUE,
    DARK,
    FAINT,
    FONT_SIZE,
    INK,
    MUTED,
    all_shortened,
    class_colour,
    has_colour_each,
    shortened,
    text_width,
)
from mirsieve.report.formatting import area, percent, significant, with_interval

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result
    from mirsieve.outcomes.calibration import ClassCalibration
    from mirsieve.outcomes.classes.probabilities import Curves, NetBenefit


_MOST_NAMED, _WORST = 12, 7  # with more classes than the first, only the worst few are named
MOST_FULLY_LABELLED = 12  # classes of a confusion matrix
RARE = 0.05  # below this prevalence, everything happens near zero, and axes are logarithmic
_ODDS_TICKS = np.array([1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999])


@runtime_checkable
class HasPerformance(Protocol):
    """What a figure of performance takes: a `Judged`, a prediction, or a model of a comparison."""

    @property
    def performance(self) -> Evaluation | None: ...


def performance_of(result: HasPerformance, *, calls: bool = True) -> Performance:
    """A result's performance, if it has what a figure needs."""
    performance = result.performance
    if performance is None:
        raise InputError("This figure needs the samples' true classes. Give them with a label.")
    if not isinstance(performance, Performance):
        raise InputError("This figure is for classes, and this result's outcome is another kind.")
    if calls and not performance.has_calls:
        raise InputError("This figure needs calls, and there are only scores. Recalibrate first.")
    return performance


class ClassLines:
    """A line for each class. Of very many, those with the lowest AUC are named, the rest grey."""

    def __init__(self, classes: Sequence[str], aucs: Sequence[float]) -> None:
        named = list(classes)
        if len(classes) > _MOST_NAMED:
            named = [
                classes[position] for position in sorted(np.argsort(aucs, kind="stable")[:_WORST])
            ]
        self.named, self._n_grey = named, len(classes) - len(named)

    def key(self, names: Sequence[str] = ()) -> list[str]:
        """What a legend says of the lines; ``names`` stand for the named classes' own."""
        others = [f"{self._n_grey} with higher AUCs"] if self._n_grey else []
        return [*(names or self.named), *others]

    def draw(
        self, axes: Axes, curves: Mapping[str, tuple[Floats, Floats]], marker: str = ""
    ) -> list[Line2D]:
        """Draw the classes that have ``curves``, and return a handle for each entry of `key`."""
        lines = []
        for position, name in enumerate(self.named):
            style: dict[str, Any] = {
                "c": class_colour(position),
                "lw": 1.2,
                "marker": marker,
                "ms": 3,
            }
            dashes = "-" if has_colour_each(position + 1) else (0, (2.5, 1.2))
            lines += axes.plot(*curves.get(name, ([], [])), ls=dashes, **style)
        if self._n_grey:
            rest = [np.column_stack(xy) for name, xy in curves.items() if name not in self.named]
            axes.add_collection(LineCollection(rest, colors=FAINT, lw=0.6, zorder=1.5))
            lines.append(Line2D([], [], c=FAINT, lw=0.6))
        return lines


def _class_lines(performance: Performance) -> ClassLines:
    """How to draw each of more than two classes."""
    return ClassLines(performance.classes, [auc.value for auc in performance.class_auc])


def roc_axes(classes: Sequence[str], ax: Axes | None) -> tuple[Chart, Axes]:
    """Empty axes for ROC curves. Of two classes, each is named beside its rate."""
    x, y = "1 \N{MINUS SIGN} specificity", "Sensitivity"
    if len(classes) == 2:
        negative, positive = all_shortened(classes, 1.6)
        x, y = f"{x} ({negative})", f"{y} ({positive})"
    figure, axes = square(x, y, ax=ax)
    axes.plot([0, 1], [0, 1], **CHANCE)
    return figure, axes


@styled()
def roc(result: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """The ROC curve of all predictions pooled; for more classes, also each against the rest."""
    performance = performance_of(result, calls=False)
    figure, axes = roc_axes(performance.classes, ax)
    x, y = performance.roc.false_positive_rate, performance.roc.sensitivity
    auc = f"AUC {with_interval(performance.auc)}"
    if not performance.class_roc:
        curve = axes.plot(x, y, c=BLUE, lw=2, zorder=3)
        axes.fill(np.r_[x, 1], np.r_[y, 0], fc=BLUE, alpha=0.07)
        point = 1 - performance.specificity.value, performance.sensitivity.value
        axes.plot(*point, "o", c=INK, ms=7, mec="white", mew=1, zorder=4)
        if (within := performance.roc_within_batches) is None:
            axes.text(0.98, 0.04, auc, ha="right", weight="bold")
            return figure
        dashed = axes.plot(within.false_positive_rate, within.sensitivity, "--", c=INK, lw=1.1)
        cohort = getattr(result, "cohort", None)
        one, several = cohort.batch_words if cohort else ("batch", "batches")
        names = [f"Within {several}, {auc}", f"Ignoring {one}, AUC {area(performance.roc.area)}"]
        corner_legend(axes, [*dashed, *curve], names)
        return figure
    lines, aucs = (
        _class_lines(performance),
        dict(zip(performance.classes, performance.class_auc, strict=True)),
    )
    curves = [(curve.false_positive_rate, curve.sensitivity) for curve in performance.class_roc]
    handles = axes.plot(x, y, c=INK, lw=2, zorder=3)
    handles += lines.draw(axes, dict(zip(performance.classes, curves, strict=True)))
    labels = zip(all_shortened(lines.named, 1.25, 7.5), lines.named, strict=True)
    key = lines.key([f"{text}, {area(aucs[name].value)}" for text, name in labels])
    corner_legend(axes, handles, [f"Mean {auc}", *key])
    return figure


@styled()
def confusion(result: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """What the patients of each class were called, as numbers and as shares of that class."""
    performance = performance_of(result)
    names, n_classes, patients = (
        performance.classes,
        len(performance.classes),
        performance.confusion,
    )
    shares = _call_shares(performance)
    size = FONT_SIZE if n_classes <= MOST_FULLY_LABELLED else min(7.0, 140 / n_classes)
    room = min(text_width(names, size), 0.27 * width_of(ax))
    side = min(
        width_of(ax) - room - 0.45,
        SIDE if n_classes <= MOST_FULLY_LABELLED else WIDTH,
        1.25 * n_classes,
    )
    upright = room if text_width(names, size) > side / n_classes - 0.04 and n_classes > 3 else 0.0
    left, bottom = room + 0.32, max(upright, 0.14) + 0.32
    figure, axes = chart(
        "Called", "True class", height=side, left=left, right=0.1, bottom=bottom, equal=True, ax=ax
    )
    axes.spines[["left", "bottom"]].set_visible(False)
    edges = np.arange(n_classes + 1) - 0.5
    axes.pcolormesh(
        edges, edges, shares, cmap=AMOUNT, vmin=0, vmax=1, ec="white", lw=min(2, 8 / n_classes)
    )
    name_rows(axes, names, room, size)
    name_columns(axes, names, upright, size)
    _label_cells(axes, patients, shares, size)
    return figure


def _label_cells(axes: Axes, patients: NDArray[np.number], shares: Floats, size: float) -> None:
    """Write in a confusion matrix its counts and, of up to three classes, its shares."""
    n_classes = len(shares)
    cell = axes.bbox.width / axes.figure.dpi / n_classes
    size = min(size, 0.85 * cell / text_width([f"{patients.max():.0f}"], 1))
    # With many classes, only the cells that hold something are worth their ink.
    is_labelled = shares >= (0.05 if n_classes > MOST_FULLY_LABELLED else 0)
    if n_classes > 6:
        is_labelled &= patients > 0
    for row, column in np.argwhere(is_labelled):
        share, number = shares[row, column], round(patients[row, column])
        ink = {"color": "white" if share > DARK else INK, "ha": "center", "va": "center"}
        if n_classes <= 3:
            axes.text(column, row - 0.08, percent(share), ink, size=13, weight="bold")
            axes.text(
                column, row + 0.15, counted(number, "patient"), ink, size=8 if n_classes > 2 else 9
            )
        else:
            axes.text(column, row, str(number), ink, size=size)


def _call_shares(performance: Performance) -> Floats:
    """The share of each true class (row) that was called each class (column).

    The diagonal is the class's reported rate, and the rest of a row is divided as its wrong calls
    are. Shares of the rounded counts would disagree with that rate.
    """
    right = np.array([rate.value for rate in performance.class_accuracy])
    wrong = performance.confusion * (1 - np.eye(len(right)))
    spread = np.where(wrong.any(axis=1, keepdims=True), wrong, 1 - np.eye(len(right)))
    shares: Floats = np.diag(right) + spread * ((1 - right) / spread.sum(axis=1))[:, None]
    return shares


def _curves(result: HasPerformance) -> tuple[Sequence[Curves], ClassLines | None]:
    """Each class's curves and, for more than two classes, how to draw them."""
    performance = performance_of(result)
    if not performance.curves:
        raise InputError("This figure needs samples of at least two classes.")
    return performance.curves, _class_lines(performance) if performance.class_auc else None


@styled()
def probabilities(result: Result, *, ax: Axes | None = None) -> Chart:
    """Out-of-fold probabilities by true class: of the positive one of two, or else the true one."""
    performance, table = performance_of(result), result.predictions
    classes = performance.classes
    is_binary, n_classes = len(classes) == 2, len(classes)
    table = table[table["repeat"] == table["repeat"].min()]
    is_rare = is_binary and min(performance.prevalence) < RARE
    room = min(text_width(classes), 0.27 * width_of(ax))
    title = f"Probability of {shortened(classes[1], 1.2) if is_binary else 'the true class'}"
    height = max(SIDE - 0.12, 0.15 * n_classes)
    figure, axes = chart(title, "True class", height=height, left=room + 0.32, top=0.24, ax=ax)
    name_rows(axes, classes, room)
    boxes = Boxes(0.2 if is_binary else 0.26, 3000 // n_classes)
    place = _log_odds if is_rare else np.asarray
    for row, name in enumerate(classes):
        values = table.loc[
            table["label"] == name, f"p_{classes[1] if is_binary else name}"
        ].to_numpy()
        boxes.add(place(values), row, class_colour(row) if has_colour_each(n_classes) else BLUE)
    boxes.draw(axes)
    low, high = axes.dataLim.intervalx + np.array([-0.3, 0.3]) if is_rare else (-0.02, 1.02)
    if is_binary:
        threshold = cast("ClassCalibration", result.panel.calibration).probability_threshold
        threshold_x = float(place(threshold))
        low, high = min(low, threshold_x), max(high, threshold_x)
        axes.axvline(threshold_x, c=INK, lw=1, ls=(0, (4, 2)))
        x = np.clip(threshold_x, low + 0.2 * (high - low), high - 0.2 * (high - low))
        axes.text(x, -0.55, f"threshold {significant(threshold)}", ha="center")
    if is_rare:
        ticks = _ODDS_TICKS[:: 2 if high - low > 14 else 1]
        axes.set_xticks(_log_odds(ticks), list(map(tick_label, ticks)))
    axes.set_xlim(low, high)
    return figure


def _log_odds(probabilities: ArrayLike) -> Floats:
    within = np.clip(probabilities, _ODDS_TICKS[0], _ODDS_TICKS[-1])
    return np.asarray(np.log(within / (1 - within)))


@styled()
def calibration(result: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """Predicted probabilities against how often they came true."""
    curves, lines = _curves(result)
    name = "the class" if lines else shortened(curves[0].name, 1.3)
    key = lines.key() if lines else []
    figure, axes = square(f"Predicted probability of {name}", "Observed proportion", key, ax=ax)
    axes.plot([1e-9, 1], [1e-9, 1], **CHANCE)
    if lines:
        points = {
            curve.name: (curve.calibration.predicted, curve.calibration.observed)
            for curve in curves
        }
        legend(axes, lines.draw(axes, points, marker="o"), key)
        return figure
    bins, floor = curves[0].calibration, 0.0
    x, y = bins.predicted, bins.observed
    if curves[0].prevalence < RARE:
        floor = max(min(x.min(), curves[0].prevalence) / 2, curves[0].prevalence / 100)
        top = min(1.5 * max(x.max(), bins.high.max()), 1.1)
        axes.set(xlim=(floor, top), ylim=(floor, top))
        log_ticks(axes, "x")
        log_ticks(axes, "y")
        axes.tick_params(labelsize=8)
    x, y, low, high = np.maximum([x, y, bins.low, bins.high], floor)  # none seen: on the axis
    axes.plot(x, y, "o-", c=BLUE, lw=1.6, ms=4.5, clip_on=False)
    axes.vlines(x, low, high, colors=BLUE, lw=1, alpha=0.5)
    return figure


@styled()
def precision_recall(result: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """The share of positive calls that are right, against the share of positives found."""
    curves, lines = _curves(result)
    key = lines.key() if lines else []
    of_class = "" if lines else f" ({shortened(curves[0].name, 1.6)})"
    figure, axes = square(f"Sensitivity{of_class}", "PPV", key, ax=ax)
    steps = {
        curve.name: (
            np.r_[0, curve.precision_recall.recall].repeat(2)[1:-1],
            curve.precision_recall.precision.repeat(2),
        )
        for curve in curves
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
def decision_curve(result: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """The net benefit of acting on the panel, by the probability at which one would act."""
    curves, lines = _curves(result)
    key = [*lines.key(), "treat none"] if lines else ["panel", "treat all", "treat none"]
    figure, axes = decision_axes(max(curve.prevalence for curve in curves), key, ax)
    benefits = {curve.name: (curve.decision.thresholds, curve.decision.panel) for curve in curves}
    if lines:
        handles = [*lines.draw(axes, benefits), axes.axhline(0, c=MUTED, lw=1, zorder=1)]
    else:
        handles = axes.plot(*benefits[curves[0].name], c=BLUE, zorder=3)
        handles += without_a_test(axes, curves[0].decision)
    legend(axes, handles, key)
    return figure
