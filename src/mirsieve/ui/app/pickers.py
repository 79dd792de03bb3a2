"""Choosing an outcome, merging its classes and filtering samples, from the sheet's columns.

Every count is of the samples that the cohort's other choices leave.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mirsieve as ms
from mirsieve.core.options.outcomes import quantity_rule, status_rule
from mirsieve.core.options.samples import is_stage, parse_conditions, parse_rules
from mirsieve.core.wording import counted, listed
from mirsieve.study.cells.columns import find_column, text_key
from mirsieve.study.file import read_study
from mirsieve.study.record import CohortSection, Study
from mirsieve.study.samples.labels import stage_of
from mirsieve.ui.app.reading import OUTCOME_KEYS, READING, Reading, read

if TYPE_CHECKING:
    from mirsieve.workflows.inspect import Inspection, SheetColumn

# The options of each kind of outcome, which has a tab on the page.
OUTCOMES = {
    "classes": ("label", "positive", "recode"),
    "survival": ("time", "event", "time_unit"),
    "quantity": ("quantity",),
}
_NAMING_THE_OUTCOME = (*OUTCOMES["classes"], "time", "event", "quantity")  # units may differ
_MOST_PROPOSALS = 4
_MOST_CODES = 5  # a column with more different numbers holds amounts, not codes for classes


@dataclass(frozen=True)
class Proposal:
    """A likely outcome, as a button."""

    title: str
    detail: str
    options: Mapping[str, Any]
    is_chosen: bool


@dataclass(frozen=True)
class Merge:
    """A value of the label's column, and the class that it joins."""

    value: str
    n_samples: int
    joins: str  # blank to leave its samples out


@dataclass(frozen=True)
class Filter:
    """A column, and what is kept of it: some values, or a range."""

    column: str
    counts: Mapping[str, int]  # of each value, were it kept
    kept: list[str]
    limits: Mapping[str, float]


def widest(section: CohortSection) -> Inspection | None:
    """The cohort before any outcome or filter; or with them, if only so can it be read."""
    for without in ({*OUTCOME_KEYS, "where"}, OUTCOME_KEYS, ()):
        inspection = read(section, without).inspection
        if inspection and inspection.n_samples:
            return inspection
    return None


def completed(section: CohortSection) -> CohortSection:
    """The section with all that was guessed for it, which is read in half the time."""
    inspection = widest(section)
    guessed = inspection.study.cohorts[inspection.name].options if inspection else {}
    return replace(section, keys={**section.keys, **guessed})


def _filtered(section: CohortSection) -> Inspection | None:
    """The cohort with its filters, before any outcome."""
    if not section.keys.get("where"):
        return widest(section)
    has_outcome = OUTCOME_KEYS & section.keys.keys()  # without one, it has just been read so
    inspection = read(completed(section) if has_outcome else section, OUTCOME_KEYS).inspection
    return inspection if inspection and inspection.n_samples else widest(section)


def headings(section: CohortSection) -> list[str]:
    """Of the cohort's sheet."""
    inspection = widest(section)
    return [column.name for column in inspection.columns] if inspection else []


def outcome_kind(section: CohortSection, study: Study) -> str:
    """Which of the `OUTCOMES` the cohort has; without one, another cohort's, or else classes."""
    kinds = (
        kind
        for cohort in (section, *study.cohorts.values())
        for kind, names in OUTCOMES.items()
        if cohort.keys.keys() & set(names)
    )
    return next(kinds, "classes")


def proposals(section: CohortSection, chosen: Reading) -> dict[str, list[Proposal]]:
    """The likeliest outcomes of each kind, with what the sheet holds of them."""
    inspection, keys = _filtered(section), section.keys
    offers: dict[str, list[Proposal]] = {kind: [] for kind in OUTCOMES}
    if inspection is None:
        return offers
    columns = headings(section)
    for label in inspection.candidates:
        is_chosen, counts = keys.get("label") == label.column, label.counts
        if is_chosen and chosen.cohort and (labels := chosen.cohort.labels) is not None:
            counts = {name: int((labels == name).sum()) for name in chosen.cohort.classes}
        options = {"label": label.column} | ({"recode": label.recode} if label.recode else {})
        offers["classes"].append(Proposal(label.column, tally(counts), options, is_chosen))
    event = status_rule(keys["event"], columns).column if "event" in keys else None
    for pair in inspection.follow_ups:
        events = "" if pair.n_events is None else f"{counted(pair.n_events, 'event')} in "
        detail = f"{events}{counted(pair.n_known, 'sample')}, timed by {listed(pair.time)}"
        survival = {"time": list(pair.time), "event": {"column": pair.event}}
        offers["survival"].append(Proposal(pair.event, detail, survival, event == pair.event))
    quantity = quantity_rule(keys["quantity"], columns).column if "quantity" in keys else None
    for column in sorted(filter(is_number, inspection.columns), key=lambda each: each.n_missing):
        n_known = counted(inspection.n_samples - column.n_missing, "sample")
        detail, amount = f"{described(column)}, in {n_known}", {"column": column.name}
        offers["quantity"].append(
            Proposal(column.name, detail, {"quantity": amount}, quantity == column.name)
        )
    return {kind: likeliest[:_MOST_PROPOSALS] for kind, likeliest in offers.items()}


def class_of_each_value(section: CohortSection) -> dict[str, str]:
    """For each value of the label's column, its class; blank where it is in none."""
    values = _counts(widest(section), section.keys.get("label", ""))
    if not (recode := section.keys.get("recode")):
        return {value: value for value in values}
    if is_stage(recode):
        return {value: stage_of(value) or "" for value in values}
    rules = parse_rules(recode, "NAME=VALUE,VALUE")
    if not values:  # the sheet cannot be read just now, and the merges must outlast that
        return {value: name for name, members in rules for value in members}
    classes = {text_key(value): name for name, members in rules for value in members}
    return {value: classes.get(text_key(value), "") for value in values}


def merges(section: CohortSection) -> list[Merge]:
    """A row for each value of the label's column."""
    label = section.keys.get("label", "")
    counts = {**_counts(_filtered(section), label), **_counts(read(section).inspection, label)}
    classes = class_of_each_value(section)
    return [Merge(value, counts.get(value, 0), name) for value, name in classes.items()]


def filters_of(section: CohortSection) -> dict[str, Any]:
    """``where`` by column, however it was written: a list of values, or limits."""
    where: dict[str, Any] = {}
    for condition in parse_conditions(section.keys.get("where")):
        if condition.limits:
            earlier = where.get(condition.column)
            limits = earlier if isinstance(earlier, dict) else {}
            where[condition.column] = limits | dict(condition.limits)
        else:
            where[condition.column] = [value.strip() for value in condition.values]
    return where


def filters(section: CohortSection) -> list[Filter]:
    """The cohort's filters. A value's count is what the other filters and the outcome leave."""
    where, shown = filters_of(section), []
    for column, wanted in where.items():
        if isinstance(wanted, dict):
            shown.append(Filter(column, {}, [], wanted))
            continue
        others = {name: kept for name, kept in where.items() if name != column}
        keys = {name: value for name, value in section.keys.items() if name != "where"}
        lifted = replace(section, keys=keys | ({"where": others} if others else {}))
        counts = _counts(read(lifted).inspection, column) or _counts(_filtered(lifted), column)
        values = dict.fromkeys([*_counts(widest(section), column), *wanted])
        shown.append(Filter(column, {value: counts.get(value, 0) for value in values}, wanted, {}))
    return shown


def new_filters(section: CohortSection) -> dict[str, list[tuple[Any, str]]]:
    """For each column without a filter, the filters that it could start with, and their words.

    Columns of many values come last.
    """
    inspection, offers = read(section).inspection or _filtered(section), {}
    for column in inspection.columns if inspection else ():
        if column.name in filters_of(section):
            continue
        choices: list[tuple[Any, str]] = []
        if column.span and is_number(column):
            span = {"from": column.span[0], "to": column.span[1]}
            choices = [(span, f"{column.name}: a range within {described(column)}")]
        elif len(column.counts) > 1 and max(column.counts.values()) > 1:  # else they are ids
            choices = [([value], f"{value} ({n:,})") for value, n in column.counts.items()]
        if choices:
            offers[column.name] = choices
    return dict(sorted(offers.items(), key=lambda offer: len(offer[1]) > _MOST_CODES))


def outcome_like(path: str, section: CohortSection) -> dict[str, Any]:
    """The keys that give a cohort the outcome of a panel; none if its sheet has no such columns."""
    if (inspection := widest(section)) is None:
        return {}
    with READING:
        panel = ms.Panel.load(path)
    named = find_column(panel.label, headings(section))
    if not panel.classes:
        if panel.calibration.measure.key != "c_index":
            return {"quantity": {"column": named}} if named else {}
        pairs = (pair for pair in inspection.follow_ups if pair.event == named)
        return next(({"time": list(pair.time), "event": {"column": named}} for pair in pairs), {})
    classes = set(map(text_key, panel.classes))
    alike = [each.name for each in inspection.columns if set(map(text_key, each.counts)) == classes]
    if named is None:
        return {"label": alike[0]} if len(alike) == 1 else {}
    fitted = Path(path, "study.toml")
    if named in alike or not fitted.is_file():
        return {"label": named}
    training = next(iter(read_study(fitted).cohorts.values()))
    return {"label": named, "recode": training.keys.get("recode")}


def same_outcome(other: CohortSection, section: CohortSection) -> dict[str, Any]:
    """Another cohort's keys for its outcome, if they give this one the same classes or kind."""
    keys = {name: other.keys[name] for name in _NAMING_THE_OUTCOME if name in other.keys}
    if not keys:
        return {}
    theirs, ours = read(other).inspection, read(replace(section, keys={**section.keys, **keys}))
    is_same = theirs and ours.inspection and theirs.classes.keys() == ours.inspection.classes.keys()
    return keys if is_same else {}


def described(column: SheetColumn) -> str:
    """What a column holds, in a few words."""
    if column.span and is_number(column):
        return f"{column.span[0]:.6g} to {column.span[1]:.6g}"
    return listed(list(column.counts), 3) if column.counts else ""


def tally(counts: Mapping[str, int], most: int = 6) -> str:
    """Values with their numbers of samples.

    >>> tally({"early": 324, "late": 1206})
    'early: 324, late: 1,206'
    """
    shown = [f"{value}: {count:,}" for value, count in counts.items()]
    return listed(shown, most) if len(shown) > most else ", ".join(shown)


def is_number(column: SheetColumn) -> bool:
    """Whether it holds amounts, rather than codes for a few classes."""
    return column.span is not None and not 0 < len(column.counts) <= _MOST_CODES


def _counts(inspection: Inspection | None, name: str) -> Mapping[str, int]:
    columns = {column.name: column.counts for column in inspection.columns} if inspection else {}
    return columns.get(find_column(name, columns) or "", {})
