"""A search of the sample sheet for anything that could confound the panel."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mirsieve.checks.base import Context, Finding, Status
from mirsieve.checks.factors import (
    FALSE_ALARMS,
    UNKNOWN,
    Association,
    Screen,
    binned,
    examine,
    following,
)
from mirsieve.cohort.samples.headings import names_disease, names_handling
from mirsieve.cohort.samples.positive import names_a_state
from mirsieve.core.mentions import mention
from mirsieve.core.wording import counted, listed
from mirsieve.readers import heading_words
from mirsieve.study.cohort import Cohort
from mirsieve.study.labels import stage_of
from mirsieve.study.profiles import ColumnProfile, profile
from mirsieve.study.tcga import parse

_ORGAN = re.compile(
    r"\b(?:lung|liver|kidney|breast|colon|rectum|stomach|brain|skin|ovary|pancreas|prostate|bone"
    r"|bladder|cervix|uterus|thyroid|o?esophagus|tongue|node|left|right|upper|lower)\b"
)
_MOST_UNBINNED = 12  # of dates or measurements
_MOST_NAMED = 12
_ANSWERS = (" yes ", " no ", " true ", " false ", " positive ", " negative ", " high ", " low ")


def run(context: Context) -> Finding | None:
    """Handling that follows the outcome is a finding; other columns, if they could be the cause."""
    found, cohort, noun = screen(context), context.cohort, context.data.outcome.terms.noun
    by_table = any(
        _names_tables(one, cohort) for one in cohort.profiles if one.name == cohort.label
    )
    status: Status
    if by_table:
        status = "warning"
        line = "The classes are the input tables, so any difference in how those were made counts "
        line += "as signal."
    elif found.flagged:
        weakens = found.serious or any(one.weakens_panel for one in found.flagged)
        status, line = "warning" if weakens else "note", _in_words(found, context)
    elif found.factors:
        names = listed((factor.name for factor in found.factors), joiner="or")
        status, line = "ok", f"There is no clear link between {noun} and {names}."
    elif cohort.batches is None or cohort.batches.nunique() < 2:
        status = "note"
        line = "No column is known to be a batch, plate or site, so batch effects could not be "
        line += "checked. If there were batches, name their column with `batch=`."
    elif found.unexplained:
        status, line = "ok", ""
    else:
        return None
    if found.unexplained and not found.flagged and not by_table:
        columns = (
            f"{counted(len(found.unexplained), 'other column')} ({listed(found.unexplained, 3)})"
        )
        line = f"{line} Of {columns}, none could account for the panel.".lstrip()
    return Finding(
        "technical",
        "Other causes",
        status,
        line,
        in_verdict=by_table or bool(found.flagged),
        confounders=tuple(one.name for one in found.serious),
        summary=found.figures(),
        tables={"technical": pd.DataFrame(found.figures())},
        details=found,
    )


def _in_words(found: Screen, context: Context) -> str:
    terms, shown = context.data.outcome.terms, found.serious or found.flagged
    names = listed((one.name for one in shown), _MOST_NAMED)
    line = f"{terms.noun[0].upper()}{terms.noun[1:]} goes with {names}"
    if found.serious:
        line += f", so closely that {'any of them' if shown[1:] else 'it'} could be a confounder"
    worst = min(shown, key=lambda factor: factor.auc_within or 0.0)
    line += f". {worst.in_words(terms)}"
    if worst.name in context.cohort.sheet and worst.separable:
        line += f" To allow for it, give {mention('batch', worst.name)}."
    if unexplained := [one.name for one in shown if one.name in found.unexplained]:
        they = "they only describe" if unexplained[1:] else f"{unexplained[0]} only describes"
        line += f" If {they} the disease, give {mention('ignore_columns', ','.join(unexplained))}."
    return line


def screen(context: Context) -> Screen:
    """Test each column of few levels against the outcome, with Bonferroni's correction.

    A heading or values that speak of the disease excuse a column; one that speaks of handling has
    it flagged even where the panel survives it. Any other must be able to account for the panel.
    """
    test, handling, others = Association.of(context.data), [], {}
    for column, is_handling in _columns(context):
        groups = _groups(column, is_handling, context)
        if groups is not None and is_handling:
            handling.append(examine(column.name, groups, context))
        elif groups is not None:
            others[column.name] = groups
    n_tried = len({pd.factorize(groups.codes)[0].tobytes() for groups in others.values()})
    linked = [
        examine(name, groups, context)
        for name, groups in others.items()
        if test.p_value(groups.codes.astype(np.intp)) < FALSE_ALARMS / n_tried
    ]
    suspects = [one for one in following(linked, n_tried) if one.accounts_for_panel]
    flagged = [*following(handling), *suspects]
    serious = [one for one in flagged if one.explains_panel]
    return Screen((*handling, *suspects), tuple(flagged), tuple(serious), tuple(others))


def _columns(context: Context) -> Iterator[tuple[ColumnProfile, bool]]:
    """Each column to look at, in the data's order, and whether it is known to tell of handling."""
    cohort, rows = context.cohort, context.data.origin
    named = {context.data.outcome.name, *getattr(cohort.numeric, "columns", ())}
    named |= {*context.covariates.columns, *(one.name for one in context.panel.clinical)}
    named |= _indicators(context)
    seen = set()
    if cohort.batches is not None:
        seen.add(profile("batch", list(cohort.batches.iloc[rows])).grouping)
    batches = frozenset(seen)
    for whole in cohort.profiles:
        if whole.in_sheet:
            is_handling = names_handling(whole.name) or _names_tables(whole, cohort)
            is_wanted = is_handling or not (whole.name in named or _is_clinical(whole, context))
            is_wanted &= whole.name != context.data.outcome.name and not _is_anatomical(whole)
        else:
            is_handling = is_wanted = all(map(names_handling, whole.levels[:_MOST_UNBINNED]))
        if not is_wanted:
            continue
        column = whole.take(rows)
        if column.grouping not in (batches if whole.in_sheet else seen):
            seen.add(column.grouping)
            yield column, is_handling
    codes = [parse(name) for name in context.samples]
    sites = [code[0].split("-")[1] if code and code[0][:4] == "TCGA" else None for code in codes]
    plates = [code[5] if len(code) > 5 else None for code in codes]
    for column in (profile("TCGA site", sites), profile("TCGA plate", plates)):
        if column.grouping not in seen:
            yield column, True


def _indicators(context: Context) -> set[str]:
    """The columns that spell out three or more classes between them, one each."""
    outcome, rows = context.data.outcome, context.data.origin
    pairs = [one.take(rows) for one in context.cohort.profiles if len(one.levels) == 2]
    by_class = [
        {one.name for one in pairs if np.array_equal(one.codes == 1, outcome.codes == code)}
        for code in range(len(outcome.classes))
    ]
    return set().union(*by_class) if len(by_class) > 2 and all(by_class) else set()


def _names_tables(column: ColumnProfile, cohort: Cohort) -> bool:
    """Whether the column says which of several expression tables a sample came from."""
    return column.name in ("source", "table") and set(column.levels) <= set(cohort.rows["source"])


def _is_clinical(column: ColumnProfile, context: Context) -> bool:
    """Whether a column says it describes the disease, or gives the outcome in other words."""
    outcome, heading = context.data.outcome, f" {heading_words(column.name)} "
    classes = [f" {heading_words(name)} " for name in outcome.classes if len(name) > 1]
    classes = [name for name in classes if not name.strip().isdigit() and name.strip()]
    if names_disease(column.name) or f" {heading_words(outcome.name)} " in heading:
        return True
    if heading in classes:  # a column of 0 and 1 for one class
        return True
    levels = column.levels[: 2 * _MOST_UNBINNED]
    restating = sum(
        names_a_state(level)
        or any(name in f" {heading_words(level)} " for name in classes if name not in _ANSWERS)
        or (heading_words(level).startswith("stage") and stage_of(level) is not None)
        for level in levels
    )
    return 2 * restating >= len(levels)


def _is_anatomical(column: ColumnProfile) -> bool:
    levels = column.levels[: 2 * _MOST_UNBINNED]
    return 2 * sum(bool(_ORGAN.search(heading_words(level))) for level in levels) > len(levels)


def _groups(
    column: ColumnProfile, is_handling: bool, context: Context
) -> pd.Categorical[str] | None:
    """A column as a few groups; None where it makes none that could be set against the outcome."""
    data, n_levels = context.data, len(column.levels)
    # What was not recorded for a class says nothing of how that class was handled.
    recorded, sizes = (np.bincount(data.outcome.strata, own) for own in (column.codes >= 0, None))
    if n_levels < 2 or (2 * recorded <= sizes)[sizes > 0].any():
        return None
    n_patients = len(np.unique(data.patients))
    if n_levels > _MOST_UNBINNED and column.days is not None:
        return binned(1970 + column.days / 365.25)
    if n_levels > _MOST_UNBINNED and column.numbers is not None:
        is_measured = np.nansum(column.numbers % 1) > 0 or 2 * n_levels > n_patients
        if is_handling and is_measured:
            return binned(column.numbers)
        if not is_handling and (is_measured or n_levels > 2 * _MOST_UNBINNED):
            return None
    if n_levels > n_patients / (2 if is_handling else 3):
        return None
    return pd.Categorical([value or UNKNOWN for value in column.values])
