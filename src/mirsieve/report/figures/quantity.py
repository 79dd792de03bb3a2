"""Figures of a quantity. Each takes a fit, its holdout or a validation."""

import numpy as np
from matplotlib.axes import Axes

from mirsieve.core.errors import InputError
from mirsieve.outcomes.quantity.agreement import Agreement
from mirsieve.report.figures.boxes import Boxes
from mirsieve.report.figures.canvas import SIDE, Chart, chart, styled, width_of
from mirsieve.report.figures.classes import HasPerformance
from mirsieve.report.figures.marks import CHANCE, dots, name_rows
from mirsieve.report.figures.style import BLUE, INK, shortened, text_width
from mirsieve.report.formatting import significant

_PER_GROUP = 15  # samples, at least, behind each mean error
_MOST_GROUPS = 8  # mean errors on the line


def agreement_of(judged: HasPerformance) -> Agreement:
    """A result's agreement of predicted with observed values. Refuses any other outcome."""
    agreement = judged.performance if isinstance(judged, HasPerformance) else None
    if not isinstance(agreement, Agreement):
        raise InputError("This figure is of a quantity. Give it a result with `quantity=`.")
    return agreement


def _predicted_title(agreement: Agreement) -> str:
    return "Score" if agreement.is_rescaled else f"Predicted {shortened(agreement.name, 1.9)}"


def _left_margin(agreement: Agreement) -> float:
    """Inches for the upright axis, whose numbers may be of any size."""
    return 0.4 + max(text_width([significant(float(np.abs(agreement.observed).max()), 3)]), 0.2)


@styled()
def predicted_against_observed(judged: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """Each sample's observed value by its predicted one, about the line of agreement."""
    agreement = agreement_of(judged)
    observed = f"Observed {shortened(agreement.name, 1.9)}"
    figure, axes = chart(
        _predicted_title(agreement),
        observed,
        height=SIDE,
        left=_left_margin(agreement),
        equal=True,
        ax=ax,
    )
    dots(
        axes, agreement.predicted, agreement.observed, np.ones(len(agreement.observed), bool), BLUE
    )
    if not agreement.is_rescaled:
        both = np.append(agreement.predicted, agreement.observed)
        margin = 0.04 * np.ptp(both) or 1.0
        limits = (both.min() - margin, both.max() + margin)
        axes.plot(limits, limits, **CHANCE)
        axes.set(xlim=limits, ylim=limits)
    return figure


@styled()
def errors(judged: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """Each sample's error by its predicted value, with the mean error of like predictions."""
    agreement = agreement_of(judged)
    if agreement.is_rescaled:
        raise InputError("Only the order of these scores can be judged, so they have no errors.")
    figure, axes = chart(
        _predicted_title(agreement),
        "Observed less predicted",
        height=SIDE,
        left=_left_margin(agreement) + 0.08,
        ax=ax,
    )
    x, y = agreement.predicted, agreement.observed - agreement.predicted
    axes.axhline(0, **CHANCE)
    dots(axes, x, y, np.ones(len(x), bool), BLUE).set_alpha(0.4)
    if (n_groups := min(len(x) // _PER_GROUP, _MOST_GROUPS)) > 1:
        groups = np.array_split(np.argsort(x, kind="stable"), n_groups)
        means = np.array([(x[rows].mean(), y[rows].mean()) for rows in groups])
        axes.plot(*means.T, "o-", c=INK, lw=1.3, ms=3.5)
    return figure


@styled()
def score_by_grade(judged: HasPerformance, *, ax: Axes | None = None) -> Chart:
    """The predictions in each observed grade, the highest at the top."""
    agreement = agreement_of(judged)
    if not agreement.grades:
        raise InputError(f"{agreement.name} is no grade. Plot predicted against observed instead.")
    values = [value for value in reversed(agreement.grades) if (agreement.observed == value).any()]
    names = [
        f"{agreement.grades[value]} ({(agreement.observed == value).sum():,})" for value in values
    ]
    room = min(text_width(names), 0.3 * width_of(ax))
    title = "Score" if agreement.is_rescaled else "Predicted grade, as a number"
    figure, axes = chart(title, "Observed grade (samples)", height=SIDE, left=room + 0.34, ax=ax)
    name_rows(axes, names, room)
    boxes = Boxes(0.26, 3000 // len(values))
    for row, value in enumerate(values):
        boxes.add(agreement.predicted[agreement.observed == value], row, BLUE)
    boxes.draw(axes)
    margin = 0.04 * np.ptp(agreement.predicted) or 1.0
    axes.set_xlim(agreement.predicted.min() - margin, agreement.predicted.max() + margin)
    return figure
