"""Which sections a fit or a validation has, and those that all kinds of outcome share.

What differs by outcome is in the modules `classes`, `survival` and `quantity`, each a `View`.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from mirsieve.core.estimate import Estimate
from mirsieve.core.wording import listed
from mirsieve.evaluate.results import Checked
from mirsieve.report.content import classes, quantity, survival
from mirsieve.report.content.blocks import Exhibit, Listing, Number, ReportSection
from mirsieve.report.content.standard import standard_sections
from mirsieve.report.content.studies import studies_section
from mirsieve.report.figures import clinical
from mirsieve.report.figures.forest import marker_effects
from mirsieve.report.formatting import (
    NONE,
    cell,
    fixed,
    headcount,
    heading,
    percent,
    signed,
    with_interval,
)

if TYPE_CHECKING:
    from mirsieve.evaluate.evaluation import Judged
    from mirsieve.evaluate.results import Result, ValidationResult
    from mirsieve.workflows.recalibrate import Recalibration

# The metrics that a recalibration can change, and how each is written.
_COMPARED: dict[str, Callable[[float], str]] = {
    "sensitivity": percent,
    "specificity": percent,
    "balanced_accuracy": percent,
    "calibration_slope": fixed,
    "calibration_intercept": fixed,
    "mean_absolute_error": fixed,
}


class View(Protocol):
    """What a module must have to describe one kind of outcome.

    ``judged`` is the record of a fit, its holdout, a validation or a recalibration.
    """

    MAIN_FIGURE: tuple[str, ...]  # exhibits' names; the first three that exist are used

    def subject(self, judged: Judged) -> str:
        """What is predicted, to follow "miRNA panel for"."""

    def outcome_summary(self, judged: Judged) -> str:
        """The patients by outcome: "302 early, 204 late", "160 events, median follow-up ..."."""

    def numbers(self, judged: Judged) -> list[Number]:
        """Three for the first screen, from the headline on."""

    def sections(self, judged: Judged) -> list[ReportSection]:
        """The first has the key ``performance``, and is all that is shown of a holdout."""

    def answers(self, result: Result) -> dict[str, str]:
        """Sentences: facts by their names in checklist.tsv; and how a ``score`` is read."""


def view_of(measure: str) -> View:
    """The view of the outcome whose headline measure has this key."""
    views: dict[str, View] = {"auc": classes, "c_index": survival, "r2": quantity}
    return views[measure]


@dataclass(frozen=True)
class FitSections:
    """A fit's sections: those that answer what was asked, and those to look up."""

    shown: list[ReportSection]  # its performance, then any studies, holdout and clinical variables
    folded: list[ReportSection]

    def in_order(self) -> list[ReportSection]:
        """All of them, as they are read."""
        return [*self.shown, *self.folded]


def fit_sections(result: Result) -> FitSections:
    """The sections on how well a fit did."""
    performance, *later = view_of(result.outcome.measure.key).sections(result)
    shown = performance, studies_section(result), holdout_section(result), clinical_section(result)
    folded = *standard_sections(result), *later, subgroup_section(result)
    return FitSections(list(filter(None, shown)), list(filter(None, folded)))


def validation_sections(result: ValidationResult) -> list[ReportSection]:
    """The sections on how well a panel did in another cohort, in order."""
    performance, *later = view_of(result.outcome.measure.key).sections(result)
    first = performance, clinical_section(result), marker_section(result)
    return list(
        filter(None, [*first, *standard_sections(result), *later, subgroup_section(result)])
    )


def holdout_section(result: Result) -> ReportSection | None:
    """The final panel's performance on the holdout; None without one."""
    if (held := result.holdout) is None:
        return None
    view = view_of(result.outcome.measure.key)
    blocks = [
        replace(block, name=f"holdout_{block.name}") if isinstance(block, Exhibit) else block
        for block in view.sections(held)[0].blocks
    ]
    text = (
        f"{headcount(held.cohort)} ({view.outcome_summary(held)}) were set aside before "
        "anything was learned, and scored once by the final panel."
    )
    return ReportSection("holdout", "On the holdout", blocks, text, view.numbers(held))


def clinical_section(result: Checked) -> ReportSection | None:
    """The clinical variables alone, the miRNAs alone, and both; None without such variables."""
    if result.check("covariates") is None:
        return None
    covariates = clinical.covariates_of(result)
    names = listed(covariates.names, 30)
    estimates = {
        f"{heading(names)} alone": with_interval(covariates.clinical),
        "The miRNAs alone": with_interval(covariates.panel),
        "Both": with_interval(covariates.both),
        "Gain from the miRNAs": with_interval(covariates.gain, signed),
    }
    measure = result.outcome.measure.name
    rows = [{"Model": model, measure: text} for model, text in estimates.items()]
    blocks: list[Exhibit | Listing] = [
        *_clinical_exhibits(result, names),
        Listing("On the same patients", rows),
    ]
    return ReportSection("covariates", "Does it add to what the clinic knows?", blocks)


def _clinical_exhibits(result: Checked, names: str) -> list[Exhibit]:
    """The three models' ROC and decision curves, and each term's effect, where they exist."""
    outcome, exhibits = result.outcome, []
    if both := clinical.curves_of(result).get("both"):
        legend = (
            f"The clinical model includes {names}. All three models were tested on the same "
            "patients; each is labelled with its AUC (95% interval)."
        )
        if len(both.classes) > 2:
            legend += " Curves are means over the classes."
        if both.when:
            legend += " Curves are weighted for censoring."
        draw = partial(clinical.clinical_roc, result)
        exhibits.append(Exhibit("clinical_roc", f"ROC curves{both.when}", draw, legend))
    if both and both.benefit:
        legend = "The miRNAs add net benefit where the combined model lies above the clinical one."
        draw = partial(clinical.clinical_decision_curve, result)
        title = f"Decision curves{both.when}"
        exhibits.append(Exhibit("clinical_decision_curve", title, draw, legend))
    is_survival = outcome.measure.key == "c_index"  # its hazard ratios are shown already
    if not is_survival and not clinical.covariates_of(result).effects.empty:
        legend = (
            f"From {outcome.terms.regression}. The miRNA score is from patients whom the panel had "
            "not seen. A number's effect is per unit, and a category's is against the commonest."
        )
        title = f"{heading(outcome.terms.effect)}s"
        draw = partial(clinical.clinical_effects, result)
        exhibits.append(Exhibit("clinical_effects", title, draw, legend))
    return exhibits


def subgroup_section(result: Checked) -> ReportSection | None:
    """Performance within each subgroup; None where no group is large enough to measure."""
    table, outcome = result.subgroups.table, result.outcome
    if not table["value"].notna().any():
        return None
    rows = []
    for group in table.to_dict("records"):
        row = {
            "Group": f"{group['column']}: {group['group']}",
            "Patients": cell(group["n_patients"]),
        }
        if len(outcome.stratum_names) == 2:
            row[outcome.stratum_names[-1]] = cell(group["n_last"])
        rates = {
            heading(key): percent(group[key])
            for key in ("sensitivity", "specificity")
            if key in group
        }
        rows.append(row | rates)
    legend = (
        "The same predictions within each group, with 95% intervals; numbers of patients are in "
        "brackets. The dashed line is the overall estimate. Some groups may differ by chance."
    )
    if "against" in table:
        legend += " A group of one class is set against all patients of the other."
    if table["value"].isna().any():
        legend += " A dash means too few patients to measure."
    draw = partial(clinical.subgroups, result)
    exhibit = Exhibit("subgroups", f"{outcome.measure.name} by subgroup", draw, legend)
    counts = [Listing("The groups", rows)] if len(rows[0]) > 2 else []  # else the figure has it all
    gist = f"By {listed(table['column'].unique(), 3)}"
    return ReportSection("subgroups", "Does it work for everyone?", [exhibit, *counts], gist=gist)


def marker_section(result: ValidationResult | Recalibration) -> ReportSection:
    """Whether each marker moves in another cohort as it did in development."""
    markers, rows = result.markers, []
    contrasts = markers["of"] + " against " + markers["against"]
    any_renamed = (markers["measured_as"].fillna(markers["name"]) != markers["name"]).any()
    for marker, contrast in zip(markers.to_dict("records"), contrasts, strict=True):
        row = {"Marker": marker["name"]}
        is_absent = marker["match"] == "absent"
        if any_renamed:
            row["Measured as"] = NONE if is_absent else marker["measured_as"]
        if contrasts.nunique() > 1:
            row["Contrast"] = contrast
        agrees = "yes" if marker["agrees"] else "no"
        same = "absent" if is_absent else agrees
        rows.append(row | {"Weight": percent(marker["weight_share"]), "Same way": same})
    between = contrasts.iloc[0] if contrasts.nunique() == 1 else "between its two furthest classes"
    legend = (
        f"Each marker's difference in means, {between}, in standard deviations of its own "
        "cohort. Squares and their 95% intervals are this cohort; rings are the development "
        "cohort, where effects are flattered by the search that chose them."
    )
    note = "A weight is the marker's share in moving the score."
    exhibit = Exhibit(
        "marker_effects", "Effects in both cohorts", partial(marker_effects, result), legend
    )
    blocks: list[Exhibit | Listing] = [exhibit, Listing("The markers", rows, note)]
    n_agreeing = sum(row["Same way"] == "yes" for row in rows)
    gist = f"Same direction in {n_agreeing} of {len(rows)}"
    return ReportSection("markers", "Does each marker hold?", blocks, gist=gist)


def recalibration_changes(result: Recalibration) -> Listing:
    """What the old panel and the new one achieve on the same patients."""
    before, after = result.before.metrics(), result.performance.metrics()

    def text(estimate: Estimate | None, key: str) -> str:
        return NONE if estimate is None else with_interval(estimate, _COMPARED[key])

    rows = [
        {
            "": heading(key),
            "Old panel": text(before.get(key), key),
            "New panel": text(after[key], key),
        }
        for key in _COMPARED
        if key in after
    ]
    note = (
        "The new panel's calls are cross-validated. Its calibration was fitted to these patients, "
        "so only others can test it."
    )
    if result.carried:
        note += " The old panel gives no answers on this platform."
    return Listing("What changed", rows, note)
