"""The reporting checklists TRIPOD+AI (2024), REMARK and STARD 2015, answered as far as a run can.

checklist.tsv has each item under its official number, in our words. It names the ``facts`` that
answer the item, and what is ``left`` for the authors even with all of them. A fit gives a fact as
a sentence, and a manuscript as the places that report it. It is empty or absent where neither can.
"""

from __future__ import annotations

import csv
from collections.abc import Collection, Mapping, Sequence
from importlib.resources import files
from typing import TYPE_CHECKING

import pandas as pd

from mirsieve.core.options.words import split_names
from mirsieve.core.wording import counted, listed
from mirsieve.report.content.paper import exclusions, flow_boxes
from mirsieve.report.content.sections import view_of
from mirsieve.report.formatting import area, display_names, headcount, percent, with_interval

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result


ANSWERED, IN_PART, OPEN = "answered", "in part", "for the authors"


# The checks that answer the item on data quality.
_QUALITY_CHECKS = ("batches", "technical", "level", "gaps", "spike_ins", "haemolysis", "outliers")


def fit_checklist(result: Result, *, saved: bool) -> pd.DataFrame:
    """TRIPOD+AI, and for survival REMARK too. ``saved`` is whether there is a panel.json."""
    key = result.outcome.measure.key
    facts = _data_facts(result) | _panel_facts(result, saved) | _evidence_facts(result)
    guidelines = ["TRIPOD+AI", "REMARK"] if key == "c_index" else ["TRIPOD+AI"]
    facts |= view_of(key).answers(result)
    facts |= {"title": facts["aim"], "abstract": f"{facts['data']} {facts['verdict']}"}
    return checklist({name: [fact] for name, fact in facts.items() if fact}, guidelines)


def checklist(facts: Mapping[str, Sequence[str]], guidelines: Collection[str]) -> pd.DataFrame:
    """A row for each item. It is answered only if the run has every fact that it needs.

    >>> row = checklist({"gaps": ["None."]}, ["TRIPOD+AI"]).set_index("item").loc["11"]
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
        row = {name: item[name] for name in ("guideline", "item", "topic", "asks")}
        answer = " ".join(dict.fromkeys(sentence for fact in known for sentence in fact))
        rows.append(row | {"status": status, "from_this_run": answer, "to_add": left})
    return pd.DataFrame(rows)


def _data_facts(result: Result) -> dict[str, str]:
    """Facts about the patients, their files and what was missing."""
    cohort, view = result.cohort, view_of(result.outcome.measure.key)
    data = f"{headcount(cohort)} ({view.outcome_summary(result)})"
    numbers = (
        f"Tuning and testing shared {data}, in {result.n_folds} outer folds; the final panel was"
        " fitted to them all."
    )
    if held := result.holdout:
        numbers += f" The holdout had {headcount(held.cohort)} ({view.outcome_summary(held)})."
    reasons = [f"{n:,} ({reason})" for reason, n in exclusions(cohort).items()]
    left_out = "No measured sample was left out."
    if reasons:
        left_out = f"Samples left out: {listed(reasons, 8)}."
    sources = [f"{source.name} ({source.format})" for source in cohort.sources]
    stages = "; ".join(box.title for box in flow_boxes(result))
    return {
        "balance": "" if cohort.classes else "The outcome is not a class, so this does not apply.",
        "data": f"The analysis had {data}.",
        "numbers": numbers,
        "sources": f"Read from {listed(sources)}." if sources else "",
        "exclusions": left_out,
        "gaps": _missing_values_in_words(result),
        "flow": f"{stages}. See figures/flow.svg.",
        "characteristics": "See tables/cohort.csv.",
    }


def _missing_values_in_words(result: Result) -> str:
    share = result.levels.isna().to_numpy().mean()
    text = "The panel's markers had no missing values."
    if share:
        filled = "below the lowest level" if result.cohort.missing == "low" else "to the mean"
        text = f"The {percent(share)} of marker values that were missing were set {filled}."
    if result.panel.clinical:
        text += " A missing clinical value took the training mean."
    return text


def _panel_facts(result: Result, saved: bool) -> dict[str, str]:
    """Facts about the candidates, the final panel and its use."""
    panel, cohort, recipe = result.panel, result.cohort, result.recipe
    clinical = [variable.name for variable in panel.clinical]
    members = f"The panel: {listed([*display_names(cohort, panel.markers), *clinical], 60)}."
    if panel.references:
        members += f" References: {listed(display_names(cohort, panel.references), 30)}."
    measured, size = (counted(n, "miRNA") for n in (cohort.expression.shape[1], len(panel.mirnas)))
    candidates = f"The table's {measured}, filtered within each training set."
    if only := split_names(recipe.only):
        candidates = f"Given to this run: {listed(display_names(cohort, only), 60)}."
    for names, fate in ((recipe.include, "Always included"), (recipe.exclude, "Excluded")):
        if split_names(names):
            candidates += f" {fate}: {listed(display_names(cohort, split_names(names)), 30)}."
    subject = view_of(result.outcome.measure.key).subject(result)
    tested = "by nested cross-validation" + (" and on a holdout" if result.holdout else "")
    model, poor_input = [], ""
    if panel.linear_form():
        model.append("Its equation is in the report and tables/equation.csv.")
    if saved:
        model.append("panel.json holds the whole model, and scores new samples.")
        poor_input = "Scoring flags a sample that lacks values or is unlike the training ones."
    return {
        "aim": f"A panel of {size} for {subject} was developed, and tested {tested}.",
        "members": members,
        "candidates": candidates,
        "model": " ".join(model),
        "needs": f"Scoring a sample needs the levels of {counted(len(panel.inputs), 'miRNA')}"
        + (f", and {listed(clinical)}." if clinical else "."),
        "poor_input": poor_input,
        "software": f"mirsieve {result.provenance.versions['mirsieve']} (MIT licence), with seed "
        f"{result.provenance.seed}; summary.json has every option.",
    }


def _evidence_facts(result: Result) -> dict[str, str]:
    """Facts about how the panel was tested, and what the tests found."""
    name, parts = result.outcome.measure.name, result.methods_parts
    quality_checks = [
        check.title.lower()
        for check in result.checks
        if check.key in _QUALITY_CHECKS and check.status != "skipped"
    ]
    warned = [check.title.lower() for check in result.checks if check.status == "warning"]
    limits = "No other cohort was tested."
    if warned:
        limits += f" These checks gave a warning: {listed(warned, 20)}."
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
        "quality": f"This run's checks: {listed(quality_checks, 20)}." if quality_checks else "",
        "limits": limits,
        "scoring": scoring,
    }
