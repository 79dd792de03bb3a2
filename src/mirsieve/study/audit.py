"""What is true of every rightly read cohort.

Each check looks only at the cohort, never at a layout, so it also catches misreadings that nobody
foresaw. One that fails asks a question, and `accept` answers that the finding is true of the study.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from math import sqrt

import numpy as np

from mirsieve.core.decisions import Answer, Log
from mirsieve.core.options.outcomes import DAYS_IN, Finding
from mirsieve.core.wording import counted, listed, quoted
from mirsieve.study.cells.text import mirna_share
from mirsieve.study.cohort import Cohort, FollowUp
from mirsieve.study.outcomes.endpoints import defined_times
from mirsieve.study.samples.join import Samples
from mirsieve.study.samples.patients import people_split
from mirsieve.study.samples.same_sample import copies
from mirsieve.study.samples.selection import sheet_ids_by_class

_FEWEST = 10  # samples or features; fewer can look odd by chance
_FEWEST_LOST = 3  # of a class; one or two failed samples are a large share of a small one
_SAMPLES_LOOKED_AT = 100  # of each class, for which miRNAs it detects
_LONGEST_LIFE = 120  # years


@dataclass(frozen=True)
class _Failure:
    """What does not hold, and what accepting it would assert."""

    name: Finding
    text: str
    if_accepted: str
    remedies: tuple[Answer, ...] = ()


def audit(cohort: Cohort, samples: Samples, log: Log) -> None:
    """Ask about, or say, whatever does not hold."""
    _little_set_aside(cohort, log)
    _patients_are_people(cohort, log)
    failures = [
        *_no_copies(cohort),
        *_named_as_mirnas(cohort, log),
        *_shared_mirnas(cohort, log),
        *_classes_lost_evenly(cohort, samples, log),
    ]
    if isinstance(follow_up := cohort.numeric, FollowUp):
        _status_agrees_with_time(cohort, follow_up, log)
        _both_sides(follow_up, log)
        failures += [*_spread_as_durations(follow_up), *_times_lost_evenly(cohort, follow_up)]
    accepted = cohort.options.accepted
    for failure in failures:
        if failure.name in accepted:
            log.add("audit", f"{failure.text} Accepted: {failure.name}.")
        else:
            accept = Answer(failure.if_accepted, {"accept": [*accepted, failure.name]})
            log.ask("audit", failure.text, [*failure.remedies, accept])


def _little_set_aside(cohort: Cohort, log: Log) -> None:
    """Most samples are used, unless the user chose among them."""
    samples = cohort.rows[cohort.rows["kind"] == "sample"]
    reasons = samples["reason"][~samples["used"]].value_counts().sort_index()
    is_chosen = cohort.options.where or cohort.options.leave_out
    if 2 * reasons.sum() > len(samples) and not is_chosen and cohort.numeric is None:
        counts = listed(f"{reason} ({count:,})" for reason, count in reasons.items())
        text = f"Only {len(cohort.expression):,} of {len(samples):,} samples are used: {counts}."
        log.add("audit", text, sure="set-aside" in cohort.options.accepted)


def _patients_are_people(cohort: Cohort, log: Log) -> None:
    """Point out patients that the ids contradict, and any class that is a single patient."""
    if evidence := cohort.ignored_repeats or people_split(cohort.patients):
        log.add(
            "patients",
            f"The study counts {counted(cohort.patients.nunique(), 'patient')}, but {evidence}. "
            "If so, one person is on both sides of a split, and accuracy is overstated.",
            option="group",
            sure=False,
        )
    for name in cohort.classes if len(cohort.classes) > 1 else ():
        patients = cohort.patients.to_numpy()[np.asarray(cohort.labels == name)]
        if len(patients) > 2 and len(set(patients)) == 1:
            log.add(
                "patients",
                f"All {len(patients):,} samples of the class {name!r} count as one patient, "
                f"{patients[0]!r}, so the class cannot be told from that person.",
                option="group",
                sure=False,
            )


def _no_copies(cohort: Cohort) -> Iterator[_Failure]:
    """Under a third of the samples are copies. Those are always given one patient."""
    repeats = cohort.expression[cohort.patients.duplicated(keep=False)]
    n_samples = len(cohort.expression)
    if 3 * len(repeats) < n_samples:
        return
    copied = repeats.index.to_series().groupby(copies(repeats.to_numpy(), cohort.scale))
    n_copies = len(repeats) - copied.ngroups
    if 3 * n_copies >= n_samples:
        example = min(sorted(ids) for _, ids in copied if len(ids) > 1)
        yield _Failure(
            "copies",
            f"{n_copies:,} of {n_samples:,} samples have the same values as another, as "
            f"{listed(map(repr, example), 3)} do. Was a table, sheet or measure read twice?",
            "No, keep them all",
        )


def _named_as_mirnas(cohort: Cohort, log: Log) -> Iterator[_Failure]:
    """Most features are named as miRNAs are. Row numbers in their place are a misreading."""
    names = cohort.expression.columns
    if len(names) < _FEWEST or mirna_share(sorted(names)) >= 0.5:
        return
    text = f"Most of the {len(names):,} features are not named as miRNAs are: {quoted(names, 3)}."
    are_numbers = all(name.isdecimal() for name in names)
    if are_numbers and max(map(int, names)) <= 2 * len(names):
        text += " They look like row numbers. If a column holds the names, give `mirna_column=`."
        yield _Failure("feature-names", text, "These are their names")
    else:
        log.add("audit", text, sure="feature-names" in cohort.options.accepted)


def _shared_mirnas(cohort: Cohort, log: Log) -> Iterator[_Failure]:
    """The classes share their detected miRNAs. Over a tenth apart is said, and over half asked."""
    if cohort.labels is None or cohort.expression.shape[1] < _FEWEST:
        return
    detected = {}
    for name in cohort.classes:
        ids = sorted(cohort.labels.index[cohort.labels == name])
        some = ids[:: max(1, len(ids) // _SAMPLES_LOOKED_AT)]
        values = cohort.expression.loc[some].to_numpy()
        if 2 * len(some) >= _FEWEST:
            detected[name] = (~np.isnan(values) & (values != 0)).mean(axis=0)
    pairs = []
    for first, second in combinations(detected, 2):
        is_usual = (detected[first] >= 0.5) | (detected[second] >= 0.5)
        is_apart = is_usual & ((detected[first] == 0) | (detected[second] == 0))
        pairs.append((is_apart.sum() / max(is_usual.sum(), 1), first, second, is_usual, is_apart))
    if not pairs:
        return
    share, first, second, is_usual, is_apart = max(pairs, key=lambda pair: pair[:3])
    examples = quoted(sorted(cohort.expression.columns[is_apart], key=str.casefold), 4)
    text = (
        f"Of the {is_usual.sum():,} miRNAs that most samples of {first!r} or {second!r} have, "
        f"{is_apart.sum():,} are in no sample of the other class: {examples}. If the classes were "
        "measured or named apart, any panel tells them apart for that alone."
    )
    if share > 0.5:
        remedy = "Give both the same names, or give their tables as separate files."
        yield _Failure("detection", f"{text} {remedy}", "The classes truly have different miRNAs")
    elif share > 0.1:
        log.add("audit", text, sure="detection" in cohort.options.accepted)


def _is_uneven(lost: tuple[int, int], totals: tuple[int, int]) -> bool:
    """Whether two groups lose shares that differ by over half, or by a fifth and beyond chance."""
    difference = abs(lost[0] / totals[0] - lost[1] / totals[1])
    share = sum(lost) / sum(totals)
    standard_error = sqrt(share * (1 - share) * (1 / totals[0] + 1 / totals[1]))
    # A fifth of one side moves a survival curve by up to 0.05; three errors are seldom chance.
    return difference > 0.5 or difference > max(0.2, 3 * standard_error)


def _classes_lost_evenly(cohort: Cohort, samples: Samples, log: Log) -> Iterator[_Failure]:
    """The ids in a sheet that find no sample are not mostly of one class.

    It is asked if samples are left over too, since the join may then have failed for one way of
    writing ids. Otherwise those samples were never in the table, and it is only said.
    """
    if cohort.labels is None or cohort.label is None:
        return
    labels = list(map(cohort.labels.to_dict().get, samples.unique_ids))
    for join in samples.joins:
        used, lost = sheet_ids_by_class(join, cohort.label, labels, cohort.options)
        if len(used) < 2:
            continue
        totals = {name: len(used[name]) + len(lost[name]) for name in used}
        least, *_, most = sorted(used, key=lambda name: (len(lost[name]) / totals[name], name))
        n_lost = (len(lost[most]), len(lost[least]))
        if n_lost[0] < _FEWEST_LOST or not _is_uneven(n_lost, (totals[most], totals[least])):
            continue
        text = (
            f"{join.table.source.name} lists {n_lost[0]:,} of {totals[most]:,} {most!r} that have "
            f"no expression values ({quoted(sorted(lost[most]), 3)}), against {n_lost[1]:,} of "
            f"{totals[least]:,} {least!r}. Those that remain may not stand for their class."
        )
        left_over = [name for name, rows in zip(samples.ids, join.rows, strict=True) if not rows]
        if left_over and not cohort.options.partial_join:
            text += (
                f" The sheet lacks the samples {quoted(sorted(left_over), 3)}. If they are the "
                "same, give them the same ids, or use `id_pattern=`."
            )
            yield _Failure("set-aside", text, "Leave them out all the same")
        else:
            log.add("audit", text, sure="set-aside" in cohort.options.accepted)


def _times_lost_evenly(cohort: Cohort, follow_up: FollowUp) -> Iterator[_Failure]:
    """Lacking a time does not follow the status, or every estimate of survival is biased."""
    lost = follow_up.untimed
    totals = (lost[0] + int(follow_up.events.sum()), lost[1] + int((~follow_up.events).sum()))
    if not all(totals) or not _is_uneven(lost, totals):
        return
    side, other = (0, 1) if lost[0] / totals[0] > lost[1] / totals[1] else (1, 0)
    who = ("those with the event", "the censored")
    times = defined_times(follow_up.name, list(cohort.sheet.columns))
    remedy = Answer("These columns hold both times", {"time": ",".join(times)})
    yield _Failure(
        "set-aside",
        f"In {listed(map(repr, follow_up.columns[:-1]))} there is no time for "
        f"{'most' if 2 * lost[side] > totals[side] else 'many'} of {who[side]} ({lost[side]:,} of "
        f"{totals[side]:,}, against {lost[other]:,} of {totals[other]:,} of {who[other]}), "
        "and leaving them out would bias every result. In `time=`, name the columns of both the "
        "event's time and the last follow-up.",
        "Leave them out all the same",
        (remedy,) if set(times) - set(follow_up.columns) else (),
    )


def _spread_as_durations(follow_up: FollowUp) -> Iterator[_Failure]:
    """Follow-up starts near zero and is shorter than a life. Years, ages and dates are neither."""
    shortest, longest = follow_up.times.min(), follow_up.times.max()
    is_narrow = len(follow_up.times) >= _FEWEST and shortest > longest / 2
    is_too_long = longest * DAYS_IN[follow_up.unit or "days"] > _LONGEST_LIFE * DAYS_IN["years"]
    if is_narrow or is_too_long:
        yield _Failure(
            "durations",
            f"The times in {quoted(follow_up.columns[:-1])} run from {shortest:,.10g} to "
            f"{longest:,.10g}{f' {follow_up.unit}' if follow_up.unit else ''}, which is unlike "
            "follow-up. If they are dates, years or ages, name the column of the start in `time=` "
            "as well. If the unit is another, give `time_unit=`.",
            "They are durations",
        )


def _both_sides(follow_up: FollowUp, log: Log) -> None:
    """There are both events and censored patients. All may have died, so this is only said."""
    n_samples, n_events = len(follow_up.events), int(follow_up.events.sum())
    if n_events in (0, n_samples):
        share = "all" if n_events else "none of"
        log.add(
            "audit",
            f"By {follow_up.name!r}, {share} {counted(n_samples, 'sample')} had the event. If that "
            "is not so, name the values that are events with `event=`.",
            sure=False,
        )


def _status_agrees_with_time(cohort: Cohort, follow_up: FollowUp, log: Log) -> None:
    """Nobody is alive with a day of death."""
    if not follow_up.contradicted:
        return
    text = (
        f"{follow_up.name!r} marks as censored {counted(len(follow_up.contradicted), 'sample')} "
        f"with a time of the event: {quoted(follow_up.contradicted, 3)}."
    )
    if cohort.options.trust is not None:
        log.add("audit", f"{text} The {cohort.options.trust.replace('-', ' ')} is trusted.")
        return
    answers = [
        Answer("They had the event", {"trust": "event-time"}),
        Answer("They are censored", {"trust": "status"}),
    ]
    log.ask("audit", f"{text} Which is right?", answers)
