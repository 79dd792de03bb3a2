"""Figures of what the miRNAs add to clinical variables, and of performance in subgroups."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from matplotlib.axes import Axes

from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.evaluate.results import Checked
from mirsieve.outcomes.classes.performance import Performance
from mirsieve.outcomes.survival.prognosis import Prognosis
from mirsieve.report.figures.canvas import Chart, corner_legend, legend, styled
from mirsieve.report.figures.classes import decision_axes, roc_axes, without_a_test
from mirsieve.report.figures.forest import Row, forest
from mirsieve.report.figures.style import AMBER, BLUE, INK
from mirsieve.report.formatting import area, heading, ratio, with_interval

if TYPE_CHECKING:
    import pandas as pd

    from mirsieve.evaluate.checks.covariates import Covariates
    from mirsieve.outcomes.classes.auc import Roc
    from mirsieve.outcomes.classes.probabilities import NetBenefit

_MODELS = {"clinical": "Clinical", "panel": "miRNAs", "both": "Both"}
_STYLES: dict[str, dict[str, Any]] = {
    "clinical": {"c": AMBER, "lw": 1.4},
    "panel": {"c": BLUE, "lw": 1.4},
    "both": {"c": INK, "lw": 2},
}


def covariates_of(result: Checked) -> Covariates:
    """What the check of clinical variables found. Refuses a result that has none."""
    if (check := result.check("covariates")) is None:
        raise InputError("This figure needs clinical variables: `covariates=` or `include=`.")
    details: Covariates = check.details
    return details


@dataclass(frozen=True)
class ModelCurves:
    """What a model's lines are drawn from: two classes, or an event by some time."""

    auc: Estimate
    roc: Roc
    benefit: NetBenefit | None
    prevalence: float
    classes: tuple[str, ...] = ()
    when: str = ""  # " at 5 years"


def curves_of(result: Checked) -> dict[str, ModelCurves]:
    """The curves of each of the three models that has any. Survival's are at its last horizon."""
    curves = {}
    for key, performance in covariates_of(result).models.items():
        if isinstance(performance, Performance):
            benefit = performance.curves[0].decision if len(performance.curves) == 1 else None
            roc = performance.roc_within_batches or performance.roc
            curves[key] = ModelCurves(
                performance.auc, roc, benefit, performance.prevalence[-1], performance.classes
            )
        elif isinstance(performance, Prognosis) and performance.horizons:
            last = performance.horizons[-1]
            when = f" at {last.name}"
            curves[key] = ModelCurves(last.auc, last.roc, last.decision, last.prevalence, when=when)
    return curves


@styled()
def clinical_roc(result: Checked, *, ax: Axes | None = None) -> Chart:
    """ROC curves of the clinical variables alone, of the miRNAs alone, and of both."""
    if "both" not in (models := curves_of(result)):
        raise InputError("This figure needs classes, or survival with enough follow-up.")
    figure, axes = roc_axes(models["both"].classes, ax)
    lines = [
        axes.plot(model.roc.false_positive_rate, model.roc.sensitivity, **_STYLES[key])[0]
        for key, model in models.items()
    ]
    names = [f"{_MODELS[key]}, {with_interval(model.auc)}" for key, model in models.items()]
    corner_legend(axes, lines, names)
    return figure


@styled()
def clinical_decision_curve(result: Checked, *, ax: Axes | None = None) -> Chart:
    """Decision curves of the same three models."""
    models = curves_of(result)
    benefits = {key: model.benefit for key, model in models.items() if model.benefit}
    if "both" not in benefits:
        raise InputError("This figure needs probabilities of two classes, or of survival.")
    key = [*(_MODELS[name] for name in benefits), "treat all", "treat none"]
    figure, axes = decision_axes(models["both"].prevalence, key, ax)
    lines = [
        axes.plot(benefit.thresholds, benefit.panel, **_STYLES[name])[0]
        for name, benefit in benefits.items()
    ]
    legend(axes, [*lines, *without_a_test(axes, benefits["both"])], key)
    return figure


def clinical_effects(result: Checked, *, ax: Axes | None = None) -> Chart:
    """Odds ratios, hazard ratios or slopes: of the miRNAs' score alone, and with clinical terms."""
    table, effect = covariates_of(result).effects, result.outcome.terms.effect
    if table.empty:
        raise InputError("This figure needs a panel with one score, and so at most two classes.")
    rows = []
    for adjusted, part in table.groupby("adjusted"):
        rows.append(Row("Adjusted" if adjusted else "Alone"))
        rows += map(Row, part["term"], _estimates(part))
    is_ratio = result.outcome.measure.key != "r2"  # a quantity's effects are slopes
    return forest(rows, heading(effect), reference=int(is_ratio), log=is_ratio, write=ratio, ax=ax)


def subgroups(result: Checked, *, ax: Axes | None = None) -> Chart:
    """The headline measure within each group of patients, beside that of all."""
    table, overall = result.subgroups.table, result.performance.headline
    if table.empty:
        raise InputError("There are no subgroups. Name a column of the sheet with `subgroups=`.")
    rows = [Row(f"All ({result.cohort.patients.nunique():,})", overall, strong=True)]
    for column, part in table.groupby("column", sort=False):
        names = (
            f"{group} ({n:,})" for group, n in zip(part["group"], part["n_patients"], strict=True)
        )
        rows += [Row(str(column)), *map(Row, names, _estimates(part))]
    return forest(rows, result.outcome.measure.name, reference=overall.value, write=area, ax=ax)


def _estimates(table: pd.DataFrame) -> list[Estimate]:
    return list(map(Estimate, table["value"], table["low"], table["high"]))
