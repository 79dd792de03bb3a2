"""What the checks for confounding found, as a status and a line. None where one does not apply."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mirsieve.core.mentions import mention
from mirsieve.core.wording import area, listed
from mirsieve.validation.factors import Factor
from mirsieve.validation.technical import names_tables
from mirsieve.workflows.findings import Finding

if TYPE_CHECKING:
    from mirsieve.workflows.result import Result

_NOTABLE_LOSS = 0.05  # of AUC


def confounder(result: Result) -> str | None:
    """What, if anything, may account for most of the panel's accuracy."""
    if result.batches and result.batches.confounded:
        return "batch"
    if result.technical.serious:
        return result.technical.serious[0].name
    blood = result.haemolysis
    if blood and blood.factor and blood.follows_classes and blood.factor.explains_panel:
        return "haemolysis"
    return None


def batches(result: Result) -> Finding | None:
    """What the batches alone give, and the panel within, across and beyond them."""
    if (found := result.batches) is None:
        return None
    factor = found.factor
    alone = f"Batch alone predicts the class with an AUC of {area(factor.auc_alone)}."
    held = "No batch could be held out whole."
    if found.auc_held_out is not None:
        held = f"With whole batches held out, the AUC is {area(found.auc_held_out)}."
    if found.confounded:
        return "warning", (
            "Too few patients share a batch with another class, so biology and batch cannot be "
            f"told apart: the AUC includes any batch effect. {alone} {held}"
        )
    if not found.within:
        return "note", (
            f"The {len(factor.counts):,} batches are too small to compare samples within, so they "
            f"were ignored. They do not clearly follow the classes. {alone} {held}"
        )
    loses = found.auc_held_out is not None and found.auc_held_out < result.performance.auc.low
    return "warning" if loses else "note" if factor.follows_classes() else "ok", (
        f"Samples were compared within each of {len(factor.counts):,} batches; ignoring batch, "
        f"the AUC is {area(factor.auc_across)}. {alone} {held}"
    )


def technical(result: Result) -> Finding | None:
    """Technical factors that follow the classes. Beside batches, only those that undo the panel."""
    found = result.technical
    if names_tables(result.cohort, result.panel.label):
        return "warning", (
            "The classes are the input tables, so any difference in how those were made counts "
            "as signal."
        )
    if result.batches and (result.batches.confounded or not found.serious):
        return None
    if not found.factors:
        return "note", (
            "No batch, plate, site or the like divides these samples, so batch effects could not "
            "be checked. If there were batches, name their column with `batch=`."
        )
    if not found.flagged:
        names = listed((factor.name for factor in found.factors), joiner="or")
        return "ok", f"The classes show no clear link to {names}."
    worst = min(found.serious or found.flagged, key=lambda factor: factor.auc_within or 0.0)
    line = f"The classes differ in {listed(one.name for one in found.flagged)}. {_effect(worst)}"
    if worst.name in result.cohort.sheet and worst.separable:
        line += f" To allow for it, fit again with {mention('batch', worst.name)}."
    return "warning" if found.serious or _loses(worst) else "note", line


def haemolysis(result: Result) -> Finding | None:
    """Haemolysed samples, and the panel's exposure to them."""
    if (found := result.haemolysis) is None:
        return None
    n_affected = int(found.table["haemolysed"].sum())
    parts = ["The samples seem to come from blood."]
    if found.factor is None:
        parts.append("Without miR-451a and miR-23a, haemolysis cannot be measured.")
    else:
        parts.append(
            f"By the red-cell ratio (miR-451a over miR-23a), {n_affected or 'none'} of "
            f"{len(found.table):,} {'stand' if n_affected > 1 else 'stands'} out as haemolysed."
        )
        if found.follows_classes:
            parts.append(f"The classes differ in that ratio. {_effect(found.factor)}")
    if found.members:
        parts.append(f"In the panel and known to rise with haemolysis: {listed(found.members)}.")
    if found.follows_classes or (n_affected and found.members):
        return "warning", " ".join(parts)
    return "note" if n_affected or found.members or not found.factor else "ok", " ".join(parts)


def _loses(factor: Factor) -> bool:
    return (factor.auc_within or 0.0) < factor.auc_across - _NOTABLE_LOSS


def _effect(factor: Factor) -> str:
    alone = f"Alone, {factor.name} predicts the class with an AUC of {area(factor.auc_alone)}"
    if factor.auc_within is None:
        return f"{alone}, and the classes overlap too little in it to be compared fairly."
    return f"{alone}; with it held equal, the panel's AUC is {area(factor.auc_within)}."
