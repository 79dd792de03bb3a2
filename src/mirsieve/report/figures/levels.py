"""The levels of a panel's miRNAs, or of ranked ones, in each class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest
from mirsieve.mirnas.names import match_names
from mirsieve.report.figures.boxes import box_grid
from mirsieve.report.figures.canvas import Chart
from mirsieve.workflows.rank import RankResult

if TYPE_CHECKING:
    import pandas as pd

    from mirsieve.workflows.result import Result

_TOP = 8


def box_plots(result: Result | RankResult, mirnas: str | Sequence[str] = ()) -> Chart:
    """Box plots by class of a panel's markers, the top of a ranking, or the ``mirnas`` named."""
    cohort, unit = result.cohort, "normalised level (log2)"
    if isinstance(result, RankResult):
        values, shown = result.values, list(result.table.index[:_TOP])
        if result.as_stored:
            unit = "Ct (lower is more RNA)" if cohort.scale == "ct" else "level as stored"
    else:
        values, shown = result.levels, list(result.levels)
    if wanted := [mirnas] if isinstance(mirnas, str) else list(mirnas):
        found = match_names(wanted, values.columns)
        for name in wanted:
            if name not in found:
                raise InputError(_why_not(name, result, list(values)))
        shown = list(dict.fromkeys(found[name] for name in wanted))
    return box_grid(values[shown], cast("pd.Series[str]", cohort.labels), cohort.classes, unit)


def _why_not(name: str, result: Result | RankResult, known: Sequence[object]) -> str:
    if not match_names([name], result.cohort.expression.columns):
        return f"There is no miRNA {name!r} to plot. {closest(name, known)}"
    if isinstance(result, RankResult):
        return f"{name!r} is undetected or constant, so it was not ranked. Plot another miRNA."
    return f"{name!r} is not a marker of the panel. Plot it from a ranking of the cohort."
