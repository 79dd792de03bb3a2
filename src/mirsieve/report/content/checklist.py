"""The items of TRIPOD+AI (2024) and REMARK, by their own numbers and in our words.

checklist.tsv names the ``facts`` that answer each item, and what is ``left`` even with all of them.

What a fit can tell a reporting guideline. A fact that the run lacks is left out.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Collection, Mapping
from importlib.resources import files
from typing import TYPE_CHECKING

import pandas as pd

from mirsieve.core.options.words import split_names
from mirsieve.core.wording import counted, listed
from mirsieve.report.content.paper import exclusions, flow_boxes
from mirsieve.report.content.sections import view_of
from mirsieve.report.formatting import area, headcount, percent, shown, with_interval

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result


ANSWERED, IN_PART, OPEN = "answered", "in part", "for the authors"


def checklist(facts: Mapping[str, str], guidelines: Collection[str]) -> pd.DataFrame:
    """A row for each item. It is answered only if the run has every fact that it needs.

    >>> row = checklist({"gaps": "None."}, ["TRIPOD+AI"]).set_index("item").loc["11"]
    >>> row["status"], row["from_this_run"]
    ('in part', 'None.')
    """
    lines = files(__package__).joinpath("checklist.tsv").read_text("utf-8").splitlines()
    rows = []
    for item in csv.DictReader(lines, delimiter="\t", restval=""):
        if item["guideline"] not in guidelines:
            continue
        needed, left = item["facts"].split(), item["left"]
        known = [facts[key] for key in needed if facts.get(key)]
        status = OPEN
        if known:
            status = IN_PART if left or len(known) < len(needed) else ANSWERED
        if status == IN_PART and not left:
            left = "Add what this run did not cover."
        elif needed and not known:
            left = ""  # it would speak of an answer that is not there
        own = {name: item[name] for name in ("guideline", "item", "topic", "asks")}
        rows.append(own | {"status": status, "from_this_run": " ".join(known), "to_add": left})
    return pd.DataFrame(rows)


_OF_QUALITY = ("batches", "technical", "level", "gaps", "spike_ins", "haemolysis", "outliers")


def fit_checklist(result: Result, *, saved: bool) -> pd.DataFrame:
    """TRIPOD+AI, and for survival REMARK too. ``saved`` is whether there is a panel.json."""
    key = result.outcome.measure.key
    facts = _of_data(result) | _of_panel(result, saved) | _of_evidence(result)
    guidelines = ["TRIPOD+AI", "REMARK"] if key == "c_index" else ["TRIPOD+AI"]
    return checklist(facts | view_of(key).answers(result), guidelines)


def _of_data(result: Result) -> dict[str, str]:
    cohort, view = result.cohort, view_of(result.outcome.measure.key)
    data = f"{headcount(cohort)} ({view.census(result)})"
    numbers = (
        f"Tuning and testing shared {data}, in {result.n_folds} outer folds; the final panel was"
        " fitted to them all."
    )
    if held := result.holdout:
        numbers += f" The holdout had {headcount(held.cohort)} ({view.census(held)})."
    reasons = [f"{n:,} ({reason})" for reason, n in exclusions(cohort).items()]
    share = result.levels.isna().to_numpy().mean()
    gaps = "The panel's markers had no missing values."
    if share:
        filled = "below the lowest level" if cohort.missing == "low" else "to the mean"
        gaps = f"The {percent(share)} of marker values that were missing were set {filled}."
    if result.panel.clinical:
        gaps += " A missing clinical value took the training mean."
    sources = [f"{source.name} ({source.format})" for source in cohort.sources]
    described = listed(
        dict.fromkeys(re.split("[:,]", row)[0] for row in result.cohort_table.index), 20
    )
    stages = "; ".join(box.title for box in flow_boxes(result))
    return {
        "balance": "" if cohort.classes else "The outcome is not a class, so this does not apply.",
        "data": f"The analysis had {data}.",
        "numbers": numbers,
        "sources": f"Read from {listed(sources)}." if sources else "",
        "exclusions": f"Samples left out: {listed(reasons, 8)}."
        if reasons
        else "No measured sample was left out.",
        "gaps": gaps,
        "flow": f"{stages}. See figures/flow.svg.",
        "characteristics": f"tables/cohort.csv gives: {described}.",
    }


def _of_panel(result: Result, saved: bool) -> dict[str, str]:
    panel, cohort, recipe = result.panel, result.cohort, result.recipe
    clinical = [variable.name for variable in panel.clinical]
    members = f"The panel: {listed([*shown(cohort, panel.markers), *clinical], 60)}."
    if panel.references:
        members += f" References: {listed(shown(cohort, panel.references), 30)}."
    measured, size = (counted(n, "miRNA") for n in (cohort.expression.shape[1], len(panel.mirnas)))
    candidates = f"The table's {measured}, filtered within each training set."
    if only := split_names(recipe.only):
        candidates = f"Given to this run: {listed(shown(cohort, only), 60)}."
    for names, fate in ((recipe.include, "Always included"), (recipe.exclude, "Excluded")):
        if split_names(names):
            candidates += f" {fate}: {listed(shown(cohort, split_names(names)), 30)}."
    subject = view_of(result.outcome.measure.key).subject(result)
    tested = "by nested cross-validation" + (" and on a holdout" if result.holdout else "")
    model = (
        ["Its equation is in the report and tables/equation.csv."] if panel.linear_form() else []
    )
    if saved:
        model.append("panel.json holds the whole model, and scores new samples.")
    return {
        "aim": f"A panel of {size} for {subject} was developed, and tested {tested}.",
        "members": members,
        "candidates": candidates,
        "model": " ".join(model),
        "needs": f"Scoring a sample needs the levels of {counted(len(panel.inputs), 'miRNA')}"
        + (f", and {listed(clinical)}." if clinical else "."),
        "poor_input": "Scoring flags a sample that lacks values or is unlike the training ones."
        if saved
        else "",
        "software": f"mirsieve {result.provenance.versions['mirsieve']} (MIT licence), with seed "
        f"{result.provenance.seed}; summary.json has every option.",
    }


def _of_evidence(result: Result) -> dict[str, str]:
    name, parts = result.outcome.measure.name, result.methods_parts
    looked = [one.title.lower() for one in result.checks if one.key in _OF_QUALITY]
    doubts = [one.title.lower() for one in result.checks if one.status == "warning"]
    limits = "No other cohort was tested."
    if doubts:
        limits += f" These checks gave a warning: {listed(doubts, 20)}."
    scoring = "Each fold's own panel scored the patients left out of that fold."
    facts = {key: parts[key] for key in ("preparation", "search", "validation")}
    if held := result.holdout:
        scoring += " The final panel scored the holdout."
        facts["testing"] = f"The holdout came from the same tables: {held.rule}."
    if result.cohort.batches is not None and (batches := result.check("batches")):
        facts["clusters"] = f"{batches.methods} See tables/batches.csv.".strip()
    groups = result.subgroups.table.dropna(subset="value")
    if len(groups):
        facts["subgroups"] = (
            f"By {listed(groups['column'].unique(), 8)}, the {name} ran from "
            f"{area(groups['value'].min())} to {area(groups['value'].max())}."
        )
    return facts | {
        "verdict": result.verdict.headline,
        "precision": f"That gave {name} {with_interval(result.performance.headline)}.",
        "quality": f"This run's checks: {listed(looked, 20)}." if looked else "",
        "limits": limits,
        "scoring": scoring,
    }
