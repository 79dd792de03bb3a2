"""Figures that set the cohorts of a study together."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from mirsieve.report.figures.canvas import Chart, corner_legend, styled
from mirsieve.report.figures.classes import performance_of, roc_axes
from mirsieve.report.figures.forest import Row, forest
from mirsieve.report.figures.style import all_shortened, class_colour
from mirsieve.report.formatting import area, with_interval

if TYPE_CHECKING:
    from mirsieve.evaluate.evaluation import Judged

_NAME_WIDTH, _NAME_SIZE = 1.0, 8  # inches and points, of a cohort's name in a legend


@styled()
def cohort_rocs(cohorts: Mapping[str, Judged], *, ax: Axes | None = None) -> Chart:
    """Each cohort's ROC curve with its AUC. Those from cross-validation are dashed."""
    figure, axes = roc_axes(next(iter(cohorts.values())).outcome.classes, ax)
    handles, key = [], []
    names = all_shortened(list(cohorts), _NAME_WIDTH, _NAME_SIZE)
    for position, (name, judged) in enumerate(zip(names, cohorts.values(), strict=True)):
        performance = performance_of(judged, calls=False)
        curve = performance.roc_within_batches or performance.roc
        handles += axes.plot(
            curve.false_positive_rate,
            curve.sensitivity,
            c=class_colour(position),
            ls=(0, (3, 1.2)) if judged.cross_validated else "-",
            lw=1.6,
            clip_on=False,
        )
        key.append(f"{name}, {with_interval(performance.auc)}")
    corner_legend(axes, handles, key)
    return figure


@styled()
def cohort_forest(cohorts: Mapping[str, Judged], *, ax: Axes | None = None) -> Chart:
    """Each cohort's headline with its interval, under how it was tested."""
    rows = []
    for title, is_cross_validated in (("Cross-validation", True), ("Final panel", False)):
        group = [
            Row(name, judged.performance.headline)
            for name, judged in cohorts.items()
            if judged.cross_validated == is_cross_validated
        ]
        rows += [Row(title), *group] if group else []
    measure = next(iter(cohorts.values())).outcome.measure
    return forest(rows, measure.name, reference=measure.chance, write=area, ax=ax)
