"""Figures of a quantity. Each takes a fit, its holdout or a validation."""

import numpy as np
from matplotlib.axes import Axes

from mirsieve.core.errors import InputError
from mirsieve.outcomes.quantity.agreement import Agreement
from mirsieve.report.figures.boxes import Boxes
from mirsieve.report.figures.canvas import SIDE, Chart, chart, styled, width_of
from mirsieve.report.figures.classes import Measured
from mirsieve.report.figures.marks import CHANCE, dots, name_rows
from mirsieve.report.figures.style import BLUE, INK, fitted, widest
from mirsieve.report.formatting import significant

_PER_GROUP = 15  # samples, at least, behind each mean error
_MOST_GROUPS = 8


def agreement_of(judged: Measured) -> Agreement:
    """Refuses a result of another outcome."""
    found = judged.performance if isinstance(judged, Measured) else None
    if not isinstance(found, Agreement):
        raise InputError("This figure is of a quantity. Give it a result with `quantity=`.")
    return found


def _predicted_title(found: Agreement) -> str:
    return "Score" if found.is_rescaled else f"Predicted {fitted(found.name, 1.9)}"


def _left(found: Agreement) -> float:
    """Inches for the upright axis, whose numbers may be of any size."""
    return 0.4 + max(widest([significant(float(np.abs(found.observed).max()), 3)]), 0.2)


@styled()
def predicted_against_observed(judged: Measured, *, ax: Axes | None = None) -> Chart:
    """Each sample's observed value by its predicted one, about the line of agreement."""
    found = agreement_of(judged)
    observed = f"Observed {fitted(found.name, 1.9)}"
    figure, axes = chart(
        _predicted_title(found), observed, height=SIDE, left=_left(found), equal=True, ax=ax
    )
    dots(axes, found.predicted, found.observed, np.ones(len(found.observed), bool), BLUE)
    if not found.is_rescaled:
        both = np.append(found.predicted, found.observed)
        margin = 0.04 * np.ptp(both) or 1.0
        limits = (both.min() - margin, both.max() + margin)
        axes.plot(limits, limits, **CHANCE)
        axes.set(xlim=limits, ylim=limits)
    return figure


@styled()
def errors(judged: Measured, *, ax: Axes | None = None) -> Chart:
    """Each sample's error by its predicted value, with the mean error of like predictions."""
    found = agreement_of(judged)
    if found.is_rescaled:
        raise InputError("Only the order of these scores can be judged, so they have no errors.")
    figure, axes = chart(
        _predicted_title(found),
        "Observed less predicted",
        height=SIDE,
        left=_left(found) + 0.08,
        ax=ax,
    )
    x, y = found.predicted, found.observed - found.predicted
    axes.axhline(0, **CHANCE)
    dots(axes, x, y, np.ones(len(x), bool), BLUE).set_alpha(0.4)
    if (n_groups := min(len(x) // _PER_GROUP, _MOST_GROUPS)) > 1:
        groups = np.array_split(np.argsort(x, kind="stable"), n_groups)
        means = np.array([(x[rows].mean(), y[rows].mean()) for rows in groups])
        axes.plot(*means.T, "o-", c=INK, lw=1.3, ms=3.5)
    return figure


@styled()
def score_by_grade(judged: Measured, *, ax: Axes | None = None) -> Chart:
    """The predictions in each observed grade, the highest at the top."""
    found = agreement_of(judged)
    if not found.grades:
        raise InputError(f"{found.name} is no grade. Plot predicted against observed instead.")
    values = [value for value in reversed(found.grades) if (found.observed == value).any()]
    names = [f"{found.grades[value]} ({(found.observed == value).sum():,})" for value in values]
    room = min(widest(names), 0.3 * width_of(ax))
    title = "Score" if found.is_rescaled else "Predicted grade, as a number"
    figure, axes = chart(title, "Observed grade (samples)", height=SIDE, left=room + 0.34, ax=ax)
    name_rows(axes, names, room)
    boxes = Boxes(0.26, 3000 // len(values))
    for row, value in enumerate(values):
        boxes.add(found.predicted[found.observed == value], row, BLUE)
    boxes.draw(axes)
    margin = 0.04 * np.ptp(found.predicted) or 1.0
    axes.set_xlim(found.predicted.min() - margin, found.predicted.max() + margin)
    return figure
