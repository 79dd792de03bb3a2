"""Sections that every outcome has where the sheet allows: subgroups and clinical variables."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Protocol

from mirsieve.core.estimate import Estimate
from mirsieve.core.wording import listed
from mirsieve.evaluate.results import Checked
from mirsieve.report.content import classes, quantity, survival
from mirsieve.report.content.blocks import Exhibit, Listing, Number, Section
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

_COMPARED = (
    ("sensitivity", "specificity", "balanced_accuracy"),
    ("calibration_slope", "calibration_intercept", "mean_absolute_error"),
)


class View(Protocol):
    """``judged`` is the record of a fit, its holdout, a validation or a recalibration."""

    MAIN_FIGURE: tuple[str, ...]  # exhibits' names; the first three that exist are used

    def subject(self, judged: Judged) -> str:
        """What is predicted, to follow "miRNA panel for"."""

    def census(self, judged: Judged) -> str:
        """The patients by outcome: "302 early, 204 late", "160 events, median follow-up ..."."""

    def numbers(self, judged: Judged) -> list[Number]:
        """Three for the first screen, from the headline on."""

    def sections(self, judged: Judged) -> list[Section]:
        """The first has the key ``performance``, and is all that is shown of a holdout."""

    def answers(self, result: Result) -> dict[str, str]:
        """Sentences: facts by their names in checklist/checklist.tsv; and how a ``score`` is read."""


def view_of(measure: str) -> View:
    """The view of the outcome whose headline measure has this key."""
    views: dict[str, View] = {"auc": classes, "c_index": survival, "r2": quantity}
    return views[measure]


def holdout_section(result: Result) -> Section | None:
    if (held := result.holdout) is None:
        return None
    view = view_of(result.outcome.measure.key)
    blocks = [
        replace(one, name=f"holdout_{one.name}") if isinstance(one, Exhibit) else one
        for one in view.sections(held)[0].blocks
    ]
    text = (
        f"{headcount(held.cohort)} ({view.census(held)}) were set aside before anything was "
        "learned, and scored once by the final panel."
    )
    return Section("holdout", "On the holdout", blocks, text, view.numbers(held))


def subgroup_section(result: Checked) -> Section | None:
    """Of a fit or a validation. None where no group is large enough to measure."""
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
        "The same predictions, judged within each group; its patients are in brackets. The dashed "
        "line is the figure for all. Among many groups, some differ by chance."
    )
    if table["value"].isna().any():
        legend += " A dash means too few patients to measure."
    draw = partial(clinical.subgroups, result)
    exhibit = Exhibit("subgroups", f"{outcome.measure.name} by subgroup", draw, legend)
    counts = [Listing("The groups", rows)] if len(rows[0]) > 2 else []  # else the figure has it all
    return Section("subgroups", "Does it work for everyone?", [exhibit, *counts])


def clinical_section(result: Checked) -> Section | None:
    """Of a fit or a validation. None without clinical variables."""
    if result.check("covariates") is None:
        return None
    found, outcome = clinical.covariates_of(result), result.outcome
    names = listed(found.names, 30)
    models = f"Clinical is {names}. All three models were tested on the same patients."
    blocks: list[Exhibit | Listing] = []
    if both := clinical.curves_of(result).get("both"):
        legend = f"{models} Each is named with its AUC; curves pool any folds."
        if len(both.classes) > 2:
            legend += " Curves are means over the classes."
        if both.when:
            legend += " They are for the event by that time, weighted for censoring."
        draw = partial(clinical.clinical_roc, result)
        blocks.append(Exhibit("clinical_roc", f"ROC curves{both.when}", draw, legend))
    if both and both.benefit:
        legend = "The miRNAs add to decisions where the line of both lies above the clinical one."
        draw = partial(clinical.clinical_decision_curve, result)
        blocks.append(
            Exhibit("clinical_decision_curve", f"Decision curves{both.when}", draw, legend)
        )
    if not found.effects.empty and outcome.measure.key != "c_index":  # whose view has them
        legend = (
            f"From {outcome.terms.regression}. The miRNA score is from patients whom the panel had "
            "not seen. A number's effect is per unit, and a category's is against the commonest."
        )
        title = f"{heading(outcome.terms.effect)}s"
        draw = partial(clinical.clinical_effects, result)
        blocks.append(Exhibit("clinical_effects", title, draw, legend))
    figures: dict[str, Estimate] = {
        f"{heading(names)} alone": found.clinical,
        "The miRNAs alone": found.panel,
        "Both": found.both,
    }
    texts = {name: with_interval(one) for name, one in figures.items()}
    texts["Gain from the miRNAs"] = with_interval(found.gain, signed)
    rows = [{"Model": name, outcome.measure.name: text} for name, text in texts.items()]
    blocks.append(Listing("On the same patients", rows))
    return Section("covariates", "Does it add to what the clinic knows?", blocks)


def marker_section(result: ValidationResult | Recalibration) -> Section:
    markers, rows = result.markers, []
    contrasts = markers["of"] + " against " + markers["against"]
    for marker, contrast in zip(markers.to_dict("records"), contrasts, strict=True):
        row = {"Marker": marker["name"]}
        is_absent = marker["match"] == "absent"
        if (markers["measured_as"].fillna(markers["name"]) != markers["name"]).any():
            row["Measured as"] = NONE if is_absent else marker["measured_as"]
        if contrasts.nunique() > 1:
            row["Contrast"] = contrast
        same = "absent" if is_absent else "yes" if marker["agrees"] else "no"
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
    return Section(
        "markers", "Does each marker hold?", [exhibit, Listing("The markers", rows, note)]
    )


def recalibration_changes(result: Recalibration) -> Listing:
    """What the old panel and the new one achieve on the same patients."""
    before, after = result.before.metrics(), result.performance.metrics()
    rates, others = _COMPARED
    writers = dict.fromkeys(rates, percent) | dict.fromkeys(others, fixed)

    def text(found: Estimate | None, key: str) -> str:
        return NONE if found is None else with_interval(found, writers[key])

    rows = [
        {
            "": heading(key),
            "Old panel": text(before.get(key), key),
            "New panel": text(after[key], key),
        }
        for key in writers
        if key in after
    ]
    note = (
        "The new panel's calls are cross-validated. Its calibration was fitted to these patients, "
        "so only others can test it."
    )
    if result.carried:
        note += " The old panel gives no answers on this platform."
    return Listing("What changed", rows, note)
