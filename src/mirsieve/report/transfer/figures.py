"""A panel and its markers in the cohort that found them, and in another."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from mirsieve.core.estimate import Estimate
from mirsieve.report.figures.canvas import Chart, styled
from mirsieve.report.figures.colours import AMBER
from mirsieve.report.figures.forest import Row, forest
from mirsieve.report.formatting import area, heading

if TYPE_CHECKING:
    from mirsieve.evaluate.results import ValidationResult
    from mirsieve.workflows.recalibrate import Recalibration

_MOST_MARKERS = 40


@styled()
def both_cohorts(result: ValidationResult, *, ax: Axes | None = None) -> Chart:
    """The headline figure in development, in any holdout and in this cohort."""
    measure, validation = result.outcome.measure, result.panel.validation
    figures = {"Development": result.development}
    if validation is not None and validation.holdout is not None:
        figures["Its holdout"] = validation.holdout.headline
    rows = [Row(name, figure) for name, figure in figures.items() if figure.known]
    rows.append(Row("This cohort", result.performance.headline, strong=True))
    return forest(rows, heading(measure.name), reference=measure.chance, write=area, ax=ax)


@styled()
def marker_effects(result: ValidationResult | Recalibration, *, ax: Axes | None = None) -> Chart:
    """Each marker's effect here, with a ring where it was in development."""
    markers = result.markers.head(_MOST_MARKERS)
    rows = [
        Row(marker["name"], Estimate(marker["effect"], marker["low"], marker["high"]))
        for marker in markers.to_dict("records")
    ]
    figure = forest(rows, "Difference, in SD", reference=0, ax=ax)
    (ax or figure.axes[0]).scatter(
        markers["development_effect"], range(len(rows)), s=34, fc="none", ec=AMBER, lw=1.3, zorder=2
    )
    return figure
