"""Cohorts that were each read with their own options, stacked as the studies of one cohort.

The values are stacked as those of several tables are with ``batch="source"``. This adds what such
tables get from one sheet: one outcome, one set of columns, and patients across the studies.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, combinations

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.options.outcomes import DAYS_IN
from mirsieve.core.options.samples import LoadOptions, parse_roles
from mirsieve.core.wording import counted, listed
from mirsieve.study.between_cohorts import leader_of, shared_patients
from mirsieve.study.cells.columns import Texts, find_column, text_key
from mirsieve.study.cohort import Cohort, FollowUp, Measurements, NumericOutcome
from mirsieve.study.samples.patients import Link, merged
from mirsieve.study.samples.profiles import ColumnProfile, profiles_of
from mirsieve.study.values.studies import Part, as_studies, stacked


def stack_cohorts(cohorts: Mapping[str, Cohort]) -> Cohort:
    """One cohort whose batches are these. `questions_between` must have found nothing to ask."""
    log, leader = _logs_together(cohorts), cohorts[leader_of(cohorts)]
    ids = _distinct_names(cohorts, [cohort.expression.index for cohort in cohorts.values()])
    index = pd.Index([name for of_cohort in ids for name in of_cohort], name="sample")
    parts = [
        _as_part(name, cohort, pd.Index(of_cohort, name="sample"))
        for (name, cohort), of_cohort in zip(cohorts.items(), ids, strict=True)
    ]
    whole = stacked(as_studies(parts, log))
    studies = pd.Series(
        [part.name for part in parts for _ in part.values.index], index, name="batch"
    )
    patients = pd.Series(_patients(cohorts, index, log), index, name="patient", dtype=str)
    sheet = _sheet(cohorts, leader).set_axis(index)
    sheet["table" if "source" in sheet else "source"] = studies.astype(object)
    repeats = [cohort.ignored_repeats for cohort in cohorts.values() if cohort.ignored_repeats]
    _note_studies(cohorts, log)
    return Cohort(
        expression=whole.values,
        sheet=sheet,
        patients=patients,
        labels=None if leader.labels is None else _labels(cohorts, leader).set_axis(index),
        batches=studies,
        label=leader.label,
        classes=leader.classes,
        scale=whole.scale,
        missing=whole.missing,
        rows=_input_rows(cohorts, patients),
        sources=tuple(source for cohort in cohorts.values() for source in cohort.sources),
        has_ids=any(cohort.has_ids for cohort in cohorts.values()),
        controls=whole.controls,
        scale_is_guessed=any(cohort.scale_is_guessed for cohort in cohorts.values()),
        undetected=whole.undetected,
        units=whole.units,
        not_run=whole.not_run if whole.not_run.to_numpy().any() else None,
        numeric=_numeric_outcome(cohorts, leader, log),
        studies=tuple(parts),
        positive_is_known=leader.positive_is_known,
        profiles=tuple(profiles_of(index.tolist(), sheet, parts=False)) + _id_parts(cohorts),
        ignored_repeats="; ".join(repeats) or None,
        options=_options(cohorts, leader, sheet),
        log=tuple(log.decisions),
    )


def _logs_together(cohorts: Mapping[str, Cohort]) -> Log:
    log = Log()
    for name, cohort in cohorts.items():
        log.decisions += [
            replace(decision, evidence=f"{name}: {decision.evidence}") for decision in cohort.log
        ]
    return log


def _note_studies(cohorts: Mapping[str, Cohort], log: Log) -> None:
    sizes = (f"{name} ({len(cohort.patients):,})" for name, cohort in cohorts.items())
    text = f"The samples of {listed(sizes, len(cohorts))} are stacked as studies."
    batched = [name for name, cohort in cohorts.items() if cohort.batches is not None]
    if batched:
        text += (
            f" A fit takes the studies as its batches, in place of those of {listed(batched)}; "
            "a ranking allows for both."
        )
    log.add("batches", text, always=True)


def _distinct_names(
    cohorts: Mapping[str, Cohort], names: Sequence[Sequence[str] | pd.Index]
) -> list[list[str]]:
    """Each cohort's ``names``, with its own name before any that is made up or in another too."""
    tally = Counter(name.casefold() for of_cohort in names for name in set(of_cohort))
    return [
        [
            name if cohort.has_ids and tally[name.casefold()] == 1 else f"{study}:{name}"
            for name in of_cohort
        ]
        for (study, cohort), of_cohort in zip(cohorts.items(), names, strict=True)
    ]


def _as_part(name: str, cohort: Cohort, ids: pd.Index) -> Part:
    values = cohort.expression
    all_run = pd.DataFrame(False, values.index, values.columns)
    part = Part(
        name=name,
        values=values,
        not_run=all_run if cohort.not_run is None else cohort.not_run[values.columns],
        controls=values.iloc[:, :0] if cohort.controls is None else cohort.controls,
        scale=cohort.scale,
        units=replace(cohort.units, anchor=None),
        missing=cohort.missing,
        undetected=cohort.undetected,
        batches=cohort.batches,
    )
    return part.of_samples(range(len(ids)), ids)


def _patients(cohorts: Mapping[str, Cohort], ids: pd.Index, log: Log) -> list[str]:
    """Each sample's patient. One who is in several cohorts has one name."""
    names = _distinct_names(cohorts, [cohort.patients.tolist() for cohort in cohorts.values()])
    within = [name for of_cohort in names for name in of_cohort]
    starts = dict(zip(cohorts, accumulate(map(len, names), initial=0), strict=False))
    links = [Link("", list(within))]
    for first, second in combinations(cohorts, 2):
        shared = shared_patients(cohorts[first], cohorts[second])
        pairs = sorted(shared.sure | shared.by_id)
        rows = [(starts[first] + row, starts[second] + other) for row, other in pairs]
        links += _links(rows, within)
        if pairs:
            n_patients = len({within[row] for _, row in rows})
            by = "ids" if shared.sure <= shared.by_id else "ids, barcodes or values"
            log.add(
                "patients",
                f"By their {by}, {counted(n_patients, 'patient')} of {second} "
                f"{'is' if n_patients == 1 else 'are'} also in {first}. Each counts as one, and is "
                "never on both sides of a split.",
                always=True,
            )
    return merged(ids.tolist(), links).names


def _links(pairs: Sequence[tuple[int, int]], patients: Sequence[str]) -> list[Link]:
    """Links that join each pair of rows. A link has one key for a row, so it may take several."""
    links: list[Texts] = []
    for first, second in pairs:
        keys = next((keys for keys in links if keys[second] is None), None)
        if keys is None:
            links.append([None] * len(patients))
            keys = links[-1]
        keys[first] = keys[second] = patients[first]
    return [Link("", keys) for keys in links]


def _sheet(cohorts: Mapping[str, Cohort], leader: Cohort) -> pd.DataFrame:
    """All the sheets' columns. Headings that are spelled alike, and the labels, are one column."""
    headings = {text_key(heading): heading for heading in leader.sheet.columns}
    sheets = []
    for name, cohort in cohorts.items():
        renamed = _outcome_headings(cohort, leader)
        for heading in cohort.sheet.columns.difference(list(renamed)):
            shared = headings.setdefault(text_key(heading), heading)
            renamed[heading] = f"{heading} ({name})" if shared in renamed.values() else shared
        sheets.append(cohort.sheet.rename(columns=renamed))
    return pd.concat(sheets)


def _outcome_headings(cohort: Cohort, leader: Cohort) -> dict[str, str]:
    """The leader's heading for the cohort's label or quantity. Survival keeps all its columns."""
    if isinstance(cohort.numeric, FollowUp):
        return {heading: heading for heading in cohort.outcome_columns}
    return dict(zip(cohort.outcome_columns, leader.outcome_columns, strict=True))


def _id_parts(cohorts: Mapping[str, Cohort]) -> tuple[ColumnProfile, ...]:
    """The parts of each cohort's ids that group its samples, with no value in the others."""
    parts, start = [], 0
    n_samples = sum(len(cohort.patients) for cohort in cohorts.values())
    for name, cohort in cohorts.items():
        stop = start + len(cohort.patients)
        for part in cohort.profiles:
            if not part.in_sheet:
                codes = np.pad(part.codes, (start, n_samples - stop), constant_values=-1)
                parts.append(replace(part, name=f"{part.name} in {name}", codes=codes))
        start = stop
    return tuple(parts)


def _options(cohorts: Mapping[str, Cohort], leader: Cohort, sheet: pd.DataFrame) -> LoadOptions:
    """What later steps read of the options: columns' roles, references and the decimal mark."""
    roles = {
        column: role
        for _, cohort in sorted(cohorts.items(), key=lambda item: item[1] is leader)
        for heading, role in parse_roles(cohort.options.columns).items()
        if (column := find_column(heading, sheet.columns))
    }
    marks = {each.options.sheet_decimal or each.options.decimal for each in cohorts.values()}
    return LoadOptions(
        columns=roles,
        reference_columns=leader.options.reference_columns,
        sheet_decimal=marks.pop() if len(marks) == 1 else None,
    )


def _labels(cohorts: Mapping[str, Cohort], leader: Cohort) -> "pd.Series[str]":
    spelling = {text_key(name): name for name in leader.classes}
    labels = [name for cohort in cohorts.values() for name in pd.Series(cohort.labels)]
    return pd.Series([spelling[text_key(name)] for name in labels], name="label", dtype=str)


def _numeric_outcome(
    cohorts: Mapping[str, Cohort], leader: Cohort, log: Log
) -> NumericOutcome | None:
    """Survival in the leader's unit of time, or a quantity as it is written."""
    outcomes = [cohort.numeric for cohort in cohorts.values()]
    if isinstance(leader.numeric, Measurements):
        measured = [outcome for outcome in outcomes if isinstance(outcome, Measurements)]
        values = np.concatenate([outcome.values for outcome in measured])
        all_graded = set(values.tolist()) <= leader.numeric.grades.keys()
        ranges = "; ".join(
            f"{name}, {each.in_brief()}" for name, each in zip(cohorts, measured, strict=True)
        )
        log.add("outcome", f"The quantities are taken to be in one unit: {ranges}.", always=True)
        return replace(
            leader.numeric, values=values, grades=leader.numeric.grades if all_graded else {}
        )
    if leader.numeric is None:
        return None
    follow_ups = [outcome for outcome in outcomes if isinstance(outcome, FollowUp)]
    unit = leader.numeric.unit
    times = [
        each.times * (DAYS_IN[each.unit] / DAYS_IN[unit]) if each.unit and unit else each.times
        for each in follow_ups
    ]
    if any(each.unit != unit for each in follow_ups):
        log.add("outcome", f"Every cohort's follow-up was put in {unit}.")
    n_events, n_censored = np.sum([each.untimed for each in follow_ups], axis=0).tolist()
    return replace(
        leader.numeric,
        columns=tuple(dict.fromkeys(column for each in follow_ups for column in each.columns)),
        times=np.concatenate(times),
        events=np.concatenate([each.events for each in follow_ups]),
        untimed=(n_events, n_censored),
        contradicted=tuple(name for each in follow_ups for name in each.contradicted),
    )


def _input_rows(cohorts: Mapping[str, Cohort], patients: "pd.Series[str]") -> pd.DataFrame:
    """What became of every input row. A sample's source is its cohort."""
    frames = []
    for name, cohort in cohorts.items():
        is_sample = cohort.rows["kind"] == "sample"
        sources = (f"{name}: " + cohort.rows["source"]).mask(is_sample, name)
        frames.append(cohort.rows.assign(source=sources))
    rows = pd.concat(frames, ignore_index=True)
    in_use = rows["used"] & (rows["kind"] == "sample")
    if in_use.sum() == len(patients):  # otherwise samples were taken out of a cohort since
        rows.loc[in_use, "patient"] = patients.to_numpy()
    return rows
