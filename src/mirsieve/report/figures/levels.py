"""The levels of a panel's miRNAs, or of ranked ones, in each class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest
from mirsieve.evaluate.results import Result
from mirsieve.mirnas import match_mirnas
from mirsieve.report.figures.boxes import box_grid
from mirsieve.report.figures.canvas import Chart, chart, styled, width_of
from mirsieve.report.figures.marks import colour_key, dendrogram, name_columns, name_rows
from mirsieve.report.figures.style import DEVIATION, text_width
from mirsieve.report.formatting import display_names, level_unit

if TYPE_CHECKING:
    from mirsieve.workflows.rank_result import RankResult

SCORE_THIRDS = ("low score", "middle", "high score")
MOST_IN_A_CELL = 20  # markers that fit in one plot of the main figure
_TOP = 8  # miRNAs of a ranking that are drawn
_MOST_BOXES = 24  # more become a heat map


def box_plots(result: Result | RankResult, mirnas: str | Sequence[str] = ()) -> Chart:
    """Box plots by class of a panel's markers, the top of a ranking, or the ``mirnas`` named.

    Where more than two classes would need many boxes, and none is named, they are one heat map.
    A fit of survival or a quantity has its samples in thirds of their out-of-fold score.
    Lines join a patient's samples of different classes.
    """
    groups: Sequence[str]
    cohort, unit = result.cohort, level_unit(result.cohort)
    if not isinstance(result, Result):
        values, chosen = result.values, list(result.table.index[:_TOP])
        labels, groups = cast("pd.Series[str]", cohort.labels), cohort.classes
        if result.as_stored:
            is_ct = cohort.scale == "ct" and cohort.units.direction_known
            unit = "Ct (lower is more RNA)" if is_ct else "value as stored"
    else:
        values, chosen = result.levels, list(result.levels)
        labels, groups = _score_groups(result)
    if wanted := [mirnas] if isinstance(mirnas, str) else list(mirnas):
        matches = match_mirnas(wanted, list(values.columns))
        for name in wanted:
            if name not in matches:
                raise InputError(_why_not_plotted(name, result, list(values)))
        chosen = list(dict.fromkeys(matches[name].name for name in wanted))
    values = values[chosen].set_axis(display_names(cohort, chosen), axis=1)
    if not wanted and is_heat_map(len(groups), len(chosen)):
        return class_heat_map(values, labels, groups)
    return box_grid(values, labels, groups, unit, cohort.patients if cohort.classes else None)


def is_heat_map(n_groups: int, n_mirnas: int) -> bool:
    """Whether `box_plots` would have too many boxes to read."""
    return n_groups > 2 and n_groups * n_mirnas > _MOST_BOXES


def marker_heat_map(result: Result, *, ax: Axes | None = None) -> Chart:
    """The median of a panel's markers in each class. On given axes, the first 20 of them."""
    levels = result.levels.iloc[:, : None if ax is None else MOST_IN_A_CELL]
    named = levels.set_axis(display_names(result.cohort, levels), axis=1)
    return class_heat_map(named, *_score_groups(result), ax=ax)


def _score_groups(result: Result) -> tuple[pd.Series[str], Sequence[str]]:
    """Each sample's group, and the groups in order: classes, or else thirds of the score."""
    if result.cohort.labels is not None and result.panel.classes:
        return result.cohort.labels, result.panel.classes
    column = "score" if "score" in result.predictions else "predicted"
    scores = result.predictions.groupby("sample")[column].mean()
    thirds = pd.qcut(scores.rank(method="first"), 3, SCORE_THIRDS)
    return thirds.astype(str), SCORE_THIRDS


@styled()
def class_heat_map(
    values: pd.DataFrame, labels: pd.Series[str], classes: Sequence[str], *, ax: Axes | None = None
) -> Chart:
    """Each class's median of each column of ``values``, with like miRNAs side by side."""
    from scipy.cluster.hierarchy import leaves_list, linkage  # slow to import, and seldom needed

    scaled = (values - values.mean()) / values.std().replace(0, 1)
    medians = scaled.groupby(labels.loc[values.index]).median().reindex(list(classes)).T
    tree = None
    if len(medians) > 2:
        tree = linkage(medians.fillna(0).to_numpy(), "average", optimal_ordering=True)
        medians = medians.iloc[leaves_list(tree)]
    names, width = list(medians.index), width_of(ax)
    below_size = min(8.0, 130 / len(classes))
    below = min(text_width(classes, below_size), 0.75)
    if text_width(classes, below_size) + 0.06 < (0.67 * width - 0.55) / len(classes):
        below = 0.0  # there is room to write them horizontally
    bottom, pitch = max(below, 0.12) + 0.48, 0.15 if len(names) <= 30 else 0.115
    if ax is not None:
        pitch = min(pitch, (ax.bbox.height / ax.figure.dpi - bottom - 0.12) / len(names))
    size = min(8.0, 66 * pitch)
    room = min(text_width(names, size), 0.33 * width)
    figure, axes = chart(
        height=max(pitch * len(names), 0.6), left=room + 0.1, right=0.45, bottom=bottom, ax=ax
    )
    axes.set_axis_off()
    rows, columns = (np.arange(n + 1) - 0.5 for n in medians.shape)
    cells = medians.to_numpy()
    reach = float(np.clip(np.nanmax(np.abs(cells)), 1, 2.5))  # so that trifling differences look so
    image = axes.pcolormesh(columns, rows, cells, cmap=DEVIATION, vmin=-reach, vmax=reach)
    name_rows(axes, names, room, size)
    name_columns(axes, classes, below, below_size)
    if tree is not None:
        dendrogram(axes, tree, 0.35)
    colour_key(axes, image, "Median, in SD", bottom - 0.24)
    return figure


def _why_not_plotted(name: str, result: Result | RankResult, known: Sequence[object]) -> str:
    """The message for a miRNA that was asked for and is not among the result's."""
    if not match_mirnas([name], list(result.cohort.expression.columns)):
        return f"There is no miRNA {name!r} to plot. {closest(name, known)}"
    if not isinstance(result, Result):
        return f"{name!r} is undetected or constant, so it was not ranked. Plot another miRNA."
    return f"{name!r} is not a marker of the panel. Plot it from a ranking of the cohort."
