"""Every column of the sample sheet, tested as another explanation of the panel's accuracy."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.errors import mention
from mirsieve.core.options.samples import ROLES, Role
from mirsieve.core.wording import counted, listed
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.evaluate.checks.factors import (
    FALSE_ALARMS,
    FIGURES,
    MOST_RANGES,
    UNKNOWN,
    Association,
    Factor,
    among,
    binned,
    examine,
    following,
)
from mirsieve.search.dataset import Dataset
from mirsieve.study.cohort import Cohort
from mirsieve.study.roles import names_tables, roles_of
from mirsieve.study.samples.profiles import ColumnProfile, profile
from mirsieve.study.tcga import parse

_FEWEST_PER_LEVEL = 3  # patients on average; with fewer, a text is a name rather than a group
_FEWEST_RECORDED = 5  # samples of a stratum, as for comparing within batches
_LEAST_RECORDED = 0.25  # of all samples; a rarer column says little of the rest
_RUN_IN_NAME = re.compile(r"(?i)(?<![a-z])(batch|plate|run|lane|chip|card|pool|site)[\W_]?(\d+)")


@dataclass(frozen=True, eq=False)
class _ColumnTest:
    """A column as groups, tested against the outcome."""

    groups: pd.Categorical[str]  # for every row of the data
    rows: Mask  # those that were compared
    p_value: float


@dataclass(frozen=True, eq=False)
class SheetScreen:
    """What the sheet's columns have to do with the outcome and with the panel."""

    roles: Mapping[str, Role]  # of the columns whose role is known
    p_values: Mapping[str, float]  # of every column tested against the outcome
    untested: tuple[str, ...]  # free text, or too seldom recorded
    factors: tuple[Factor, ...]  # also set against the panel: handling, and the flagged
    flagged: tuple[Factor, ...]  # those that follow the outcome, the most predictive first

    @property
    def serious(self) -> list[Factor]:
        """Those from which the panel cannot be told apart.

        Many small groups leave too few patients to compare whether or not they matter. Unless it
        is known to be handling, such a column must also come near the panel by itself.
        """
        return [
            factor
            for factor in self.flagged
            if factor.explains_panel
            and (factor.accounts_for_panel or self.roles.get(factor.name) == "handling")
        ]

    @property
    def costly(self) -> list[Factor]:
        """The serious ones, and those that take a notable part of the panel's accuracy."""
        serious = self.serious
        return [
            factor
            for factor in self.flagged
            if factor in serious or (factor.separable and factor.weakens_panel)
        ]

    def figures(self) -> list[dict[str, object]]:
        """A row for each column tested, with the panel's figures where they were measured."""
        measured = {factor.name: factor.figures() for factor in self.factors}
        flagged = {factor.name for factor in self.flagged}
        return [
            measured.get(name, dict.fromkeys(FIGURES))
            | {"name": name, "p_value": p_value}
            | {"role": self.roles.get(name), "flagged": name in flagged}
            for name, p_value in self.p_values.items()
        ]


def check_technical(context: Context) -> Finding | None:
    """Name the columns that could account for the panel, and ask for roles that are not known."""
    sheet, cohort = screen(context), context.cohort
    confounders = [factor.name for factor in sheet.serious if factor.name in sheet.roles]
    unanswered = [factor.name for factor in sheet.serious if factor.name not in sheet.roles]
    by_table = _classes_are_tables(cohort)
    sentences = list(_links(sheet, context))
    if unanswered:
        sentences.append(_question(unanswered))
    if by_table:
        sentences.append(
            "The classes are the input tables, so any difference in how those were made counts as "
            "signal."
        )
    status: Status = "note" if sheet.flagged else "ok"
    title = "Other causes"
    if sheet.costly or by_table:
        status = "warning"
    elif not _records_handling(sheet, cohort):
        sentences.append(
            "Batches could not be checked, as no column is given as one; name any with `batch=`."
        )
        if not sheet.flagged:
            status, title = "skipped", "Unrecorded batches"
    if not sentences:
        return None
    figures, suspects = sheet.figures(), listed(unanswered, 3, "or")
    return Finding(
        "technical",
        title,
        status,
        " ".join(sentences),
        in_verdict=status == "warning",
        confounders=tuple(confounders),
        leaves_open=(
            f"the panel may only reflect {suspects}, whose role is not known" if unanswered else ""
        ),
        summary=figures,
        tables={"technical": pd.DataFrame(figures)},
        details=sheet,
    )


def _classes_are_tables(cohort: Cohort) -> bool:
    """Whether the label only says which input table a sample came from."""
    label = (column for column in cohort.profiles if column.name == cohort.label)
    return any(names_tables(column, cohort) for column in label)


def _records_handling(sheet: SheetScreen, cohort: Cohort) -> bool:
    """Whether the study has batches, or a tested column that is known to be handling."""
    has_batches = cohort.batches is not None and cohort.batches.nunique() > 1
    return has_batches or any(sheet.roles.get(name) == "handling" for name in sheet.p_values)


def _links(sheet: SheetScreen, context: Context) -> Iterator[str]:
    """Sentences on the gravest kind of link that was found."""
    terms, shown = context.data.outcome.terms, sheet.serious or sheet.costly or sheet.flagged
    if not shown:
        yield from _cleared(sheet, context)
        yield from _not_judged(sheet)
        return
    names = [factor.name for factor in shown]
    if sheet.serious:
        yield f"The panel cannot be told apart from {listed(names, len(names), 'or')}."
    else:
        yield f"{terms.noun[0].upper()}{terms.noun[1:]} goes with {listed(names, len(names))}."
    worst = min(shown, key=lambda factor: factor.auc_within or 0.0)
    yield worst.in_words(terms)
    if not sheet.costly:
        yield from _not_judged(sheet)
    elif worst.name in sheet.roles or not sheet.serious:  # else its role is asked first
        yield from _remedy(worst, sheet.roles.get(worst.name), context)


def _cleared(sheet: SheetScreen, context: Context) -> Iterator[str]:
    """A sentence on the columns that might have followed the outcome, where none does."""
    names = [
        name
        for name in sheet.p_values
        if sheet.roles.get(name) != "disease" and name not in context.covariates
    ]
    if names:
        noun = context.data.outcome.terms.noun
        yield f"No column tested goes closely with {noun} ({listed(names)})."


def _not_judged(sheet: SheetScreen) -> Iterator[str]:
    """Sentences on the columns that describe the disease, and those that could not be tested."""
    if excused := [name for name in sheet.p_values if sheet.roles.get(name) == "disease"]:
        yield f"Taken to describe the disease, and so no confounder: {listed(excused, 3)}."
    if sheet.untested:
        yield (
            f"Not tested, as free text or too seldom recorded: "
            f"{counted(len(sheet.untested), 'column')} ({listed(sheet.untested, 3)})."
        )


def _remedy(factor: Factor, role: Role | None, context: Context) -> Iterator[str]:
    """How to allow for a column, where enough patients overlap in it."""
    name = factor.name
    if not factor.separable or name not in context.cohort.sheet or name in context.covariates:
        return
    if role != "patient" and not factor.in_ranges:
        yield f"If it is a batch, allow for it with {mention('batch', name)}."
    if role != "handling" or factor.in_ranges:
        yield f"To test what the miRNAs add to it, give {mention('covariates', name)}."


def _question(columns: Sequence[str]) -> str:
    """Each answer as an option that can be pasted."""
    disease, handling, patient = (
        mention("columns", [f"{column}={role}" for column in columns]) for role in ROLES
    )
    subject = "a column" if columns[1:] else columns[0]
    return (
        f"The data cannot show which is the cause. If {subject} describes the outcome or results "
        f"from it, give {disease}; if it says how samples were collected or run, {handling}; if "
        f"it is a trait such as age, {patient}."
    )


def screen(context: Context) -> SheetScreen:
    """Test each column against the outcome, and set those that follow it against the panel.

    Known handling and the other columns each get Bonferroni's correction, so that a long sheet
    does not hide a plate.
    """
    data, roles = context.data, roles_of(context.cohort)
    columns, roles = _with_handling_in_ids(list(_columns(context)), roles, context)
    whole = Association.of(data)
    tests = {column.name: _test(column, data, whole) for column in columns}
    tested = {name: test for name, test in tests.items() if test is not None}
    handling = [
        _examined(name, test, context)
        for name, test in tested.items()
        if roles.get(name) == "handling"
    ]
    linked = _other_links(tested, roles, context)
    flagged = sorted([*following(handling), *linked], key=lambda factor: -factor.auc_alone)
    p_values = {name: test.p_value for name, test in tested.items()}
    untested = tuple(name for name in tests if name not in tested)
    return SheetScreen(roles, p_values, untested, (*handling, *linked), tuple(flagged))


def _other_links(
    tests: Mapping[str, _ColumnTest], roles: Mapping[str, Role], context: Context
) -> list[Factor]:
    """The patients' traits and the columns of unknown role that follow the outcome."""
    others = {name: test for name, test in tests.items() if roles.get(name) in (None, "patient")}
    # Columns that group the samples alike count as one test.
    n_tried = len({pd.factorize(test.groups.codes)[0].tobytes() for test in others.values()})
    significant = [
        _examined(name, test, context)
        for name, test in others.items()
        if test.p_value < FALSE_ALARMS / n_tried
    ]
    # What the miRNAs add to a covariate has its own check, where patients overlap in it.
    covariates = set(context.covariates) - set(roles)
    return [
        factor
        for factor in following(significant, n_tried)
        if not (factor.name in covariates and factor.separable)
    ]


def _examined(name: str, test: _ColumnTest, context: Context) -> Factor:
    """A column set against the panel, among the rows in which it was tested."""
    factor = examine(name, test.groups[test.rows], among(context, test.rows))
    return replace(factor, p_value=test.p_value)


def _with_handling_in_ids(
    columns: Sequence[ColumnProfile], roles: Mapping[str, Role], context: Context
) -> tuple[list[ColumnProfile], dict[str, Role]]:
    """The columns and their roles, with the handling that the samples' names show.

    A column that groups samples as such a part of their names does stands for it.
    """
    known, extra = dict(roles), []
    seen = {_batch_grouping(context)}
    for part in _handling_in_ids(context):
        if len(part.levels) < 2 or part.grouping in seen:
            continue
        seen.add(part.grouping)
        twins = [column.name for column in columns if column.grouping == part.grouping]
        twins = [name for name in twins if known.setdefault(name, "handling") == "handling"]
        if not twins:
            known[part.name] = "handling"
            extra.append(part)
    return [*columns, *extra], known


def _batch_grouping(context: Context) -> bytes | None:
    """How the study's batches, which have a check of their own, group the data's rows."""
    batches = context.cohort.batches
    if batches is None:
        return None
    return profile("batch", list(batches.iloc[context.data.origin])).grouping


def _columns(context: Context) -> Iterator[ColumnProfile]:
    """The columns that vary and have no other job in the study, for the data's rows."""
    cohort, rows = context.cohort, context.data.origin
    used = {context.data.outcome.name, *(variable.name for variable in context.panel.clinical)}
    used.update(cohort.numeric.columns if cohort.numeric else ())
    # A copy of the ids, patients or classes is known by its values, whatever its heading.
    copies = [
        _texts(values.to_numpy()[rows].tolist())
        for values in (cohort.expression.index, cohort.patients, cohort.labels)
        if values is not None
    ]
    batches = _batch_grouping(context)
    for whole in cohort.profiles:
        if not whole.in_sheet or whole.name in used:
            continue
        column = whole.take(rows)
        is_batch = column.grouping == batches
        if len(column.levels) > 1 and not is_batch and _texts(column.values) not in copies:
            yield column


def _texts(values: Sequence[object]) -> list[str]:
    return [str(value).casefold() for value in values]


def _handling_in_ids(context: Context) -> Iterator[ColumnProfile]:
    """Parts of the samples' names such as ``plate1``, and the site and plate of TCGA barcodes."""
    runs = [
        {word.casefold(): number for word, number in _RUN_IN_NAME.findall(name)}
        for name in context.samples
    ]
    for word in sorted(set().union(*runs)):
        yield profile(f"the {word} in the samples' names", [run.get(word) for run in runs])
    codes = [parse(name) for name in context.samples]
    sites = [code[0].split("-")[1] if code and code[0][:4] == "TCGA" else None for code in codes]
    plates = [code[5] if len(code) > 5 else None for code in codes]
    yield profile("TCGA site", sites)
    yield profile("TCGA plate", plates)


def _test(column: ColumnProfile, data: Dataset, whole: Association) -> _ColumnTest | None:
    """Test a column among the samples that have it; None if it makes no groups to compare.

    Many numbers or dates are tested in ranges, and also by value, since plates are numbered too.
    """
    rows = _comparable_rows(column, data)
    n_levels = len(np.unique(column.codes[rows]))
    if n_levels < 2:
        return None
    groupings = []
    if n_levels > MOST_RANGES:
        numbers = column.numbers if column.days is None else 1970 + column.days / 365.25
        if numbers is not None and not np.isnan(numbers[rows]).all():
            groupings.append(binned(np.where(rows, numbers, np.nan)))
    if n_levels * _FEWEST_PER_LEVEL <= len(np.unique(data.patients[rows])):
        groupings.append(pd.Categorical([value or UNKNOWN for value in column.values]))
    if not groupings:
        return None
    association = whole if rows.all() else Association.of(data, rows)
    p_values = [association.p_value(groups.codes.astype(np.intp)) for groups in groupings]
    best = int(np.argmin(p_values))
    return _ColumnTest(groupings[best], rows, min(p_values[best] * len(groupings), 1.0))


def _comparable_rows(column: ColumnProfile, data: Dataset) -> Mask:
    """The rows with a value, in strata that have enough of them; none if that leaves too little.

    What is recorded for one class only, such as the stage of tumours, cannot be held equal.
    """
    strata, rows = data.outcome.strata, column.codes >= 0
    sizes = np.bincount(strata)
    recorded = np.bincount(strata[rows], minlength=len(sizes))
    is_kept = (recorded >= np.minimum(_FEWEST_RECORDED, sizes / 2)) & (sizes > 0)
    rows = rows & is_kept[strata]
    has_contrast = is_kept.sum() >= min(2, np.count_nonzero(sizes))
    return rows if has_contrast and rows.mean() >= _LEAST_RECORDED else np.zeros_like(rows)
