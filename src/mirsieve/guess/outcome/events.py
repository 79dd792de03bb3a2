"""Deciding what the outcome's values mean, or asking: above all, who had the event."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Answer, Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.outcomes import BLANK, StatusRule, status_rule, time_rule
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import closest, counted, listed, quoted
from mirsieve.guess.outcome.grades import guess_quantity
from mirsieve.guess.outcome.times import (
    ask_for_dates,
    guess_time_format,
    guess_time_roles,
    known_times,
    lead_of_events,
)
from mirsieve.study.cells.columns import Texts, distinct, known_values, text_key, texts
from mirsieve.study.cells.text import heading_words, is_placeholder
from mirsieve.study.outcomes.endpoints import (
    DEATH_FIELDS,
    EVENT_WORDS,
    coded_statuses,
    field_name,
    is_abbreviation,
    legend_in,
    names_endpoint_status,
    names_event,
    worded_statuses,
)
from mirsieve.study.outcomes.reading import (
    Meaning,
    follow_up_cells,
    listed_meanings,
    status_heading,
)
from mirsieve.study.samples.join import Samples
from mirsieve.study.samples.selection import wanted_rows

_MOST_STATUSES = 8  # a column with more values is no status
_ONE_SIDED_5_PERCENT = 1.645  # of the normal distribution


def guess_outcome(samples: Samples, options: LoadOptions, log: Log) -> LoadOptions:
    """The options, with `event`, `time`, its format and unit, or `quantity` spelled out."""
    if not options.numeric_columns:
        return options
    rows = wanted_rows(samples, options)
    if options.quantity is not None:
        return replace(options, quantity=guess_quantity(samples, rows, options, log))

    rule = status_rule(options.event or "", samples.sheet.columns)
    roles = time_rule(options.time, samples.sheet.columns)
    cells = follow_up_cells(samples, rows, rule.column, roles.columns)
    column, status_cells = status_heading(cells), texts(cells.iloc[:, -1])
    written = {str(name): texts(cells[name]) for name in cells.columns[:-1]}
    ask_for_dates(written, column, status_cells, samples.sheet)
    _refuse_many_values(column, status_cells)
    options, times = guess_time_format(written, samples.sheet, options, log)

    statuses = pd.Series([cell or BLANK for cell in status_cells], name=column, dtype=str)
    every_value = distinct(samples.values_of(column, "event")[0]) | set(statuses)
    _refuse_mistyped(rule, column, [BLANK, *sorted(every_value - {BLANK})])
    # A sample with neither a status nor a time is not in the sheet at all.
    in_sheet = (statuses != BLANK) | times.notna().any(axis=1)
    meanings = _guess_meanings(rule, statuses[in_sheet], known_times(times)[in_sheet], log)
    options = replace(options, event=_event_table(column, meanings))

    meant = statuses.map(meanings)
    events, censored = (meant == "event").to_numpy(), (meant == "censored").to_numpy()
    options = guess_time_roles(times, events, censored, options, log)
    return _guess_visits(cells, options, log)


def _refuse_many_values(column: str, cells: Texts) -> None:
    values = sorted({text_key(value) for value in distinct(cells) if not is_placeholder(value)})
    if len(values) > _MOST_STATUSES:
        raise InputError(
            f"{column!r} has {len(values):,} different values, such as {quoted(values, 3)}. "
            "For `event=`, name the column that says who had the event."
        )


def _refuse_mistyped(rule: StatusRule, column: str, values: list[str]) -> None:
    """A listed value that is absent does no harm, unless it is a typo for an unlisted one."""
    unlisted = set(values) - listed_meanings(rule, values).keys() - {BLANK}
    for named in (rule.event, rule.censored or (), rule.unknown):
        _, absent = known_values(named, list(values))
        if absent and not all(map(is_placeholder, unlisted)):
            raise InputError(
                f"`event=` names {absent[0]!r}, which is not a value of {column!r}. "
                f"{closest(absent[0], values[1:])}"
            )


def _guess_meanings(
    rule: StatusRule, statuses: "pd.Series[str]", times: pd.DataFrame, log: Log
) -> dict[str, Meaning]:
    """The meaning of each value: as it is given, else as it is known, else as first answered."""
    column, values = str(statuses.name), sorted(set(statuses))
    given = listed_meanings(rule, values)
    if rule.event:
        known, evidence = _beside_named_events(rule, values), "the events are as given"
    else:
        known, evidence = _known_statuses(statuses, times)
    meanings: dict[str, Meaning] = {
        value: "event" if known[value] else "censored" for value in known
    }
    meanings |= given
    gaps = [value for value in values if value not in meanings and _is_gap(value)]
    unclear = [value for value in values if value not in meanings and value not in gaps]
    if unclear:
        subject = (
            f"what {listed(map(repr, unclear), 8)} means" if meanings else "which is the event"
        )
        text = f"{column!r} holds {_tally(statuses, values)}, and nothing shows {subject}."
        readings = _readings(meanings, _likeliest_event_first(unclear, statuses, times))
        return _ask(column, text, readings, gaps, log)
    if gaps and "censored" not in meanings.values():
        text = (
            f"Nobody is marked as censored in {column!r}: beside {_tally(statuses, meanings)} it "
            f"holds only {_tally(statuses, gaps)}. Were those patients free of the event?"
        )
        return _ask(column, text, [meanings], gaps, log)
    meanings |= dict.fromkeys(gaps, "unknown")
    chosen = _event_table(column, meanings)
    log.add("outcome", f"In {column!r}, {evidence}.", option="event", chosen=chosen)
    return meanings


def _is_gap(value: str) -> bool:
    return value == BLANK or is_placeholder(value)


def _beside_named_events(rule: StatusRule, values: Sequence[str]) -> dict[str, bool]:
    """Where only the events are named, every other value is censored, but for placeholders."""
    if rule.censored is not None:
        return {}
    others = [value for value in values if not _is_gap(value)]
    if len(others) == len(listed_meanings(rule, others)):
        others = [value for value in values if text_key(value) in ("none", "-")]
    return dict.fromkeys(others, False)


def _known_statuses(statuses: "pd.Series[str]", times: pd.DataFrame) -> tuple[dict[str, bool], str]:
    """Whether each value is an event, for those of which that is known, and how it is known."""
    column, values = str(statuses.name), set(statuses)
    worded, coded = worded_statuses(values), coded_statuses(values)
    if not coded:
        return worded, "each value is a usual word for an event or for its absence"
    if any(re.fullmatch("[2-8]", text_key(value)) for value in values):
        return {}, ""  # among further codes, 1 is only one of them
    if is_abbreviation(column) and {"yes", "y"} & set(map(text_key, coded)):
        return {}, ""  # "DFS: yes" may as well mean free of disease
    if names_event(column):
        return coded | worded, "1 or yes is the event that the heading names"
    return _by_times(statuses, times, coded, worded)


def _by_times(
    statuses: "pd.Series[str]", times: pd.DataFrame, coded: dict[str, bool], worded: dict[str, bool]
) -> tuple[dict[str, bool], str]:
    """The same for 1 and 0, or yes and no, under a heading that names no event."""
    column = str(statuses.name)
    is_yes, is_no = ((statuses.map(coded) == answer).to_numpy() for answer in (True, False))
    for name, lead in zip(times.columns, lead_of_events(times, is_yes, is_no), strict=True):
        if field_name(name) in DEATH_FIELDS and abs(lead) > 0.9:
            evidence = f"the event is the value of those who have a {name}"
            return {value: coded[value] == (lead > 0) for value in coded}, evidence
        if EVENT_WORDS & set(heading_words(name).split()) and lead < -0.5:
            return {}, ""
    # Under a bare "status" either coding is usual, and times cannot tell which: the censored may
    # have been followed for longer or for less.
    is_denied = _rank_sum_z(_time_followed(times), is_yes, is_no) > _ONE_SIDED_5_PERCENT
    if names_endpoint_status(column) and not is_denied:
        return coded | worded, "1 or yes is the event, as in cBioPortal's and R's fields so named"
    return {}, ""


def _time_followed(times: pd.DataFrame) -> Floats:
    """Each sample's latest time, less the earliest column where that is a start common to all."""
    latest = times.max(axis=1)
    has_start = times.shape[1] > 1 and (times.gt(0).sum(axis=1) > 1).mean() > 0.9
    return (latest - times.min(axis=1) if has_start else latest).to_numpy(np.float64)


def _rank_sum_z(times: Floats, events: Mask, censored: Mask) -> float:
    """The rank-sum z of supposed events against the censored.

    It is mostly below 0, since those who outlive a study are censored.
    """
    is_used = (events | censored) & ~np.isnan(times)
    ranks, events = pd.Series(times[is_used]).rank().to_numpy(), events[is_used]
    n_events, n_censored = int(events.sum()), int((~events).sum())
    excess = ranks[events].sum() - n_events * (len(ranks) + 1) / 2
    variance = n_events * n_censored * (len(ranks) + 1) / 12
    return float(excess / np.sqrt(variance)) if variance else 0.0


def _likeliest_event_first(
    values: list[str], statuses: "pd.Series[str]", times: pd.DataFrame
) -> list[list[str]]:
    """The spellings of each status, in order of any legend in the heading, then of their times."""
    mean_time = pd.Series(_time_followed(times), statuses.index).groupby(statuses).mean()
    spellings: dict[str, list[str]] = {}
    is_event = legend_in(str(statuses.name))
    by_time = sorted(values, key=lambda value: np.nan_to_num(mean_time[value], nan=np.inf))
    for value in sorted(by_time, key=lambda value: -is_event.get(value, 0.5)):
        spellings.setdefault(text_key(value), []).append(value)
    return list(spellings.values())


def _readings(known: dict[str, Meaning], groups: list[list[str]]) -> list[dict[str, Meaning]]:
    """The plausible meanings of unclear statuses, each given as its spellings; likeliest first."""
    unclear = [value for group in groups for value in group]
    # Beside a known event, the likeliest answer is that no other value is one.
    choices = [[], *groups] if "event" in known.values() else list(groups)
    if len(groups) > 2:  # one value for the censored, and several causes of the event
        choices += [[value for value in unclear if value not in group] for group in groups[::-1]]
    if len(groups) > 1 and "censored" in known.values():
        choices.append(unclear)
    readings: list[dict[str, Meaning]] = [
        known | {value: "event" if value in events else "censored" for value in unclear}
        for events in choices
    ]
    if {"event", "censored"} <= set(known.values()):
        readings.append(known | dict.fromkeys(unclear, "unknown"))
    return readings


def _ask(
    column: str, text: str, readings: list[dict[str, Meaning]], gaps: list[str], log: Log
) -> dict[str, Meaning]:
    """Offer each reading, completed with what the gaps may mean, and return the first."""
    completed: list[dict[str, Meaning]] = []
    for reading in readings:
        if gaps and "censored" not in reading.values():  # then it is the gaps that may be
            completed.append(reading | dict.fromkeys(gaps, "censored"))
        completed.append(reading | dict.fromkeys(gaps, "unknown"))
    log.ask("outcome", text, [_answer(column, reading) for reading in completed])
    return completed[0]


def _tally(statuses: "pd.Series[str]", values: Sequence[str] | Mapping[str, Meaning]) -> str:
    counts = Counter(statuses)
    return listed((f"{value} ({counts[value]:,})" for value in values), 12) or "nothing"


def _event_table(column: str, meanings: Mapping[str, Meaning]) -> dict[str, Any]:
    """The value of `event` that says all this."""
    table: dict[str, Any] = {"column": column, "event": [], "censored": []}
    for value in sorted(meanings):
        table.setdefault(meanings[value], []).append(value)
    return table


def _answer(column: str, meanings: Mapping[str, Meaning]) -> Answer:
    """The shortest text for `event` that gives these meanings."""
    table = _event_table(column, meanings)
    events, censored, unknown = table["event"], table["censored"], table.get("unknown", [])
    meaning = f"Event: {', '.join(events) or 'nobody'}; censored: {', '.join(censored) or 'nobody'}"
    text = f"{column}={','.join(events)}"
    if not events or any(map(_is_gap, censored)):
        text += f";censored={','.join(censored)}"
    if unknown:
        meaning += f"; left out: {', '.join(unknown)}"
    if unknown and not (censored and all(map(_is_gap, unknown))):
        text += f";unknown={','.join(unknown)}"
    return Answer(meaning, {"event": text})


def _guess_visits(cells: pd.DataFrame, options: LoadOptions, log: Log) -> LoadOptions:
    """Which of a sample's several rows ends its follow-up."""
    if options.visits is not None or not cells.index.has_duplicates:
        return options
    n_values = cells.groupby(level=0).nunique()
    differing = list(n_values.columns[(n_values > 1).any()])
    several = counted(cells.index[cells.index.duplicated()].nunique(), "sample")
    evidence = f"For {several}, the sheet has several rows that differ in {quoted(differing)}."
    roles = time_rule(options.time)
    if roles.event and set(differing) <= set(roles.last):
        # The event has its own time, and whoever was seen at a later visit was followed so long.
        log.add("outcome", f"{evidence} The last visit counts.", option="visits", chosen="last")
    else:
        answers = [
            Answer("The last visit", {"visits": "last"}),
            Answer("The first visit with the event, or else the last", {"visits": "first-event"}),
        ]
        log.ask("outcome", f"{evidence} If these are visits, which one ends follow-up?", answers)
    return replace(options, visits="last")
