"""Sections that every outcome has where the sheet allows: subgroups and clinical variables."""

from __future__ import annotations

from functools import partial

from mirsieve.core.estimate import Estimate
from mirsieve.core.wording import listed
from mirsieve.evaluate.results import Checked
from mirsieve.report.figures import clinical
from mirsieve.report.formatting import cell, heading, percent, signed, with_interval
from mirsieve.report.view import Exhibit, Listing, Section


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
