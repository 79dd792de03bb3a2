"""A whole manuscript, from its title to its checklist."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from mirsieve.report.content.checklist import checklist
from mirsieve.report.formatting import headcount
from mirsieve.report.manuscript import claims
from mirsieve.report.manuscript.draft import Draft, ForAuthors, Table
from mirsieve.report.manuscript.methods import write_methods
from mirsieve.report.manuscript.results import (
    headline,
    headline_by_cohort,
    holdout_headline,
    write_results,
)
from mirsieve.report.manuscript.standard import adjusted_effect
from mirsieve.report.manuscript.wording import (
    aim,
    called,
    is_survival,
    measure_in_full,
    panel_in_words,
)

if TYPE_CHECKING:
    from mirsieve.workflows.run import StudyResult


def manuscript(result: StudyResult) -> tuple[Draft, pd.DataFrame]:
    """The draft, and its checklist, which says where in the draft each item is reported."""
    draft = Draft(title=claims.title(result))
    _abstract(draft, result)
    draft.section("Introduction")
    draft.write(ForAuthors("give the clinical problem, the test's intended use and your aims."))
    write_methods(draft, result)
    write_results(draft, result)
    draft.section("Discussion")
    draft.write(*claims.conclusions(result), ForAuthors("interpret this beside earlier work."))
    draft.write(
        *claims.limitations(result),
        ForAuthors("add the limits of the design, and what follows for practice and research."),
        reports="limits",
    )
    draft.section("Declarations")
    declare = ForAuthors(
        "give funding, competing interests, registration, the protocol, any involvement of "
        "patients, and where the data, the study file and the panel are deposited."
    )
    items = _checklist(draft, result)
    guidelines = " and ".join(items["guideline"].unique())
    shown = draft.cite(_checklist_table(items))
    draft.write(declare, f"{shown} lists the reporting items of {guidelines}.")
    return draft, items


def _abstract(draft: Draft, result: StudyResult) -> None:
    fit, (verb, target) = result.fit, aim(result.fit)
    tested = [
        f"In {called(name)} ({headcount(validation.cohort)}), {headline(validation)}."
        for name, validation in result.validations.items()
    ]
    size = ""
    if fit.verdict.status != "no evidence":
        size = f"The final panel comprised {panel_in_words(fit.panel)}."
    validated = f", and the final panel in {called(*result.validations)}" if tested else ""
    draft.section("Abstract")
    draft.write(
        "Background:",
        ForAuthors("add the background, design and setting. Check every statement of this draft."),
        reports="abstract",
    )
    draft.write(
        f"Methods: We searched for a panel of microRNAs (miRNAs) to {verb} {target} in "
        f"{headcount(fit.cohort)}.",
        f"The search was tested by nested cross-validation{validated}.",
        f"Performance was measured by {measure_in_full(fit)}.",
    )
    draft.write(
        "Results:",
        size,
        f"In cross-validation, {headline(fit)}.",
        headline_by_cohort(result),
        adjusted_effect(fit) if size else "",
        holdout_headline(fit),
        *tested,
    )
    draft.write("Conclusions:", *claims.conclusions(result))


def _checklist(draft: Draft, result: StudyResult) -> pd.DataFrame:
    """TRIPOD+AI, with STARD for classes and REMARK for survival."""
    guidelines = ["TRIPOD+AI"]
    if result.fit.outcome.classes:
        guidelines.append("STARD 2015")
    elif is_survival(result.fit):
        guidelines.append("REMARK")
    draft.record("title", "Title")
    places = {fact: [f"{place}." for place in places] for fact, places in draft.places.items()}
    return checklist(places, guidelines).rename(columns={"from_this_run": "reported_in"})


def _checklist_table(items: pd.DataFrame) -> Table:
    rows = []
    for guideline, part in items.groupby("guideline", sort=False):
        rows.append([str(guideline)])
        for item in part.to_dict("records"):
            to_add = item["to_add"] or ("" if item["reported_in"] else "Add it, if it applies.")
            rows.append([item["item"], item["asks"], item["reported_in"], to_add])
    note = "The items are paraphrased under their official numbers; submit the official forms."
    if "STARD 2015" in set(items["guideline"]):
        note += " STARD applies if the classes are a diagnosis."
    headings = ["Item", "What is asked", "Where it is reported", "For the authors to add"]
    return Table("Reporting checklist", headings, rows, note, supplementary=True, is_prose=True)
