"""Figures of what the miRNAs add to clinical variables, and of performance in subgroups."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

from matplotlib.axes import Axes

from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.outcomes.classes.performance import Performance
from mirsieve.report.figures.canvas import Chart, corner_legend, legend, styled
from mirsieve.report.figures.colours import AMBER, BLUE, INK
from mirsieve.report.figures.forest import Row, forest
from mirsieve.report.figures.performance import roc_axes
from mirsieve.report.figures.probabilities import decision_axes, without_a_test
from mirsieve.report.formatting import area, heading, ratio, with_interval

if TYPE_CHECKING:
    import pandas as pd

    from mirsieve.checks.base import Finding
    from mirsieve.checks.covariates import Covariates
    from mirsieve.outcomes.base import Outcome

MODELS = {"clinical": "Clinical", "panel": "miRNAs", "both": "Both"}
_STYLES: dict[str, dict[str, Any]] = {
    "clinical": {"c": AMBER, "lw": 1.4},
    "panel": {"c": BLUE, "lw": 1.4},
    "both": {"c": INK, "lw": 2},
}


class Checked(Protocol):
    """A fit or a validation."""

    @property
    def outcome(self) -> Outcome: ...

    def check(self, key: str) -> Finding | None: ...


def _covariates(result: Checked) -> Covariates:
    if (found := result.check("covariates")) is None:
        raise InputError("This figure needs clinical variables: `covariates=` or `include=`.")
    details: Covariates = found.details
    return details


def _models(result: Checked) -> dict[str, Performance]:
    models = _covariates(result).models.items()
    if not (found := {key: own for key, own in models if isinstance(own, Performance)}):
        raise InputError("This figure is for classes, and this result's outcome is another kind.")
    return found


@styled()
def clinical_roc(result: Checked, *, ax: Axes | None = None) -> Chart:
    """ROC curves of the clinical variables alone, of the miRNAs alone, and of both."""
    models = _models(result)
    figure, axes = roc_axes(models["both"], (), ax)
    lines = [
        axes.plot(own.roc.false_positive_rate, own.roc.sensitivity, **_STYLES[key])[0]
        for key, own in models.items()
    ]
    corner_legend(
        axes, lines, [f"{MODELS[key]}, {with_interval(own.auc)}" for key, own in models.items()]
    )
    return figure


@styled()
def clinical_decision_curve(result: Checked, *, ax: Axes | None = None) -> Chart:
    """Decision curves of the same three models, for two classes."""
    curves = {key: own.curves[0] for key, own in _models(result).items() if len(own.curves) == 1}
    if "both" not in curves:
        raise InputError("This figure needs probabilities of two classes.")
    key = [*(MODELS[name] for name in curves), "act on all", "act on none"]
    figure, axes = decision_axes(curves["both"].prevalence, key, ax)
    lines = [
        axes.plot(own.decision.thresholds, own.decision.panel, **_STYLES[name])[0]
        for name, own in curves.items()
    ]
    legend(axes, [*lines, *without_a_test(axes, curves["both"].decision)], key)
    return figure


def clinical_effects(result: Checked, *, ax: Axes | None = None) -> Chart:
    """Odds ratios, hazard ratios or slopes: of the miRNAs' score alone, and with clinical terms."""
    table, effect = _covariates(result).effects, result.outcome.terms.effect
    if table.empty:
        raise InputError("This figure needs a panel with one score, and so at most two classes.")
    rows = []
    for adjusted, part in table.groupby("adjusted"):
        rows.append(Row("Adjusted" if adjusted else "Alone"))
        rows += map(Row, part["term"], _estimates(part))
    is_ratio = effect.endswith("ratio")
    return forest(rows, heading(effect), reference=int(is_ratio), log=is_ratio, write=ratio, ax=ax)


def subgroups(result: Any, *, ax: Axes | None = None) -> Chart:
    """The headline measure within each group of patients, beside that of all."""
    table, overall = result.subgroups.table, result.performance.headline
    if table.empty:
        raise InputError("There are no subgroups. Name a column of the sheet with `subgroups=`.")
    rows = [Row(f"All ({result.cohort.patients.nunique():,})", overall, strong=True)]
    for column, part in table.groupby("column", sort=False):
        names = (
            f"{group} ({n:,})" for group, n in zip(part["group"], part["n_patients"], strict=True)
        )
        rows += [Row(column), *map(Row, names, _estimates(part))]
    return forest(rows, result.outcome.measure.name, reference=overall.value, write=area, ax=ax)


def _estimates(table: pd.DataFrame) -> list[Estimate]:
    return list(map(Estimate, table["value"], table["low"], table["high"]))
