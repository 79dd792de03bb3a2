"""Deciding how follow-up is written, or asking: as durations or dates, and in which columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Answer, Log, Question
from mirsieve.core.errors import InputError
from mirsieve.core.options.outcomes import BLANK, TimeFormat, TimeUnit, time_rule
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import listed, quoted
from mirsieve.study.cells.columns import (
    Texts,
    dates_or_none,
    distinct,
    numbers_or_none,
    readings,
    text_key,
    texts,
)
from mirsieve.study.cells.text import heading_words, is_placeholder
from mirsieve.study.outcomes.endpoints import unit_in
from mirsieve.study.outcomes.reading import GIVEN, time_numbers, without_unit

_NINES = (9, 99, 999, 9999, 99999)  # as SPSS users write a missing value
_ONLY_DAYS = 1000  # no follow-up runs to so many weeks, months or years
# The span from 1930 to 2100 in each way of numbering days or years; 1930 is a spreadsheet's 10,959.
_CALENDAR: dict[TimeFormat, tuple[float, float]] = {
    "year": (1930, 2100),
    "day-number": (10_959, 73_051),
    "yyyymmdd": (19_300_101, 21_000_101),
}
_FORMAT_WORDS: dict[TimeFormat, str] = {
    "duration": "durations",
    "date": "dates",
    "day-first": "dates with the day first",
    "month-first": "dates with the month first",
    "yyyymmdd": "dates written as year, month and day in eight digits",
    "day-number": "dates written as a spreadsheet's day numbers",
    "year": "years or ages",
}


def unknown_codes(numbers: Floats) -> list[str]:
    """The runs of nines that lie further from the other values than those do from each other.

    >>> unknown_codes(np.array([41, 99, 67, -999, 88.0]))
    ['-999']
    """
    is_nines = np.isin(np.abs(numbers), _NINES)
    others = numbers[~is_nines & ~np.isnan(numbers)]
    if len(np.unique(others)) < 3:
        return []
    low, high = others.min(), others.max()
    is_far = (numbers < 2 * low - high) | (numbers > 2 * high - low)
    return [f"{code:g}" for code in np.unique(numbers[is_nines & is_far])]


def ask_for_dates(
    written: Mapping[str, Texts], status: str, status_cells: Texts, sheet: pd.DataFrame
) -> None:
    """Where dates end follow-up, ask for the one that starts it, and take a date as the status."""
    if not all(map(_holds_dates, written.values())):
        return
    is_dated_event = _holds_dates(status_cells)
    ends = [*written, status] if is_dated_event else list(written)
    event = {"event": f"{status}={GIVEN};censored={BLANK}"} if is_dated_event else {}
    has_start = any(sum(map(bool, row)) > 1 for row in zip(*written.values(), strict=True))
    others = [name for name in sheet if name not in ends and _holds_dates(texts(sheet[name]))]
    if has_start and is_dated_event:
        answers = [Answer("Yes", {"time": ends, **event})]
        text = f"{status!r} holds dates. Were the patients without one free of the event?"
        raise Question("outcome", text, answers)
    if others and not has_start:
        censored = f", and those without a {status} are censored" if is_dated_event else ""
        answers = [
            Answer(f"At {start}{censored}", {"time": [start, *ends], **event}) for start in others
        ]
        text = f"The times in {quoted(ends)} are dates. At which date does follow-up start?"
        raise Question("outcome", text, answers)


def guess_time_format(
    written: Mapping[str, Texts], sheet: pd.DataFrame, options: LoadOptions, log: Log
) -> tuple[LoadOptions, pd.DataFrame]:
    """The options with `time_format` and any known `time_unit`, and the columns as numbers."""
    decimal = options.sheet_decimal or options.decimal
    written_as = options.time_format or _format(written, decimal, log)
    times = pd.DataFrame(
        {name: time_numbers(written[name], name, written_as, decimal) for name in written}
    )
    if written_as != "duration" and not (times.count(axis=1) > 1).any():
        raise InputError(
            f"The times in {quoted(written)} are {_FORMAT_WORDS[written_as]}. Give `time=` the "
            "column of the starting date as well, such as that of diagnosis or surgery."
        )
    unit = options.time_unit
    if unit is None:
        unit, evidence = _unit(written, known_times(times), written_as, sheet)
        log.add("outcome", evidence, option="time_unit", chosen=unit)
    return replace(options, time_format=written_as, time_unit=unit), times


def _codes(times: pd.DataFrame) -> list[str]:
    return unknown_codes(times.to_numpy(np.float64).ravel())


def known_times(times: pd.DataFrame) -> pd.DataFrame:
    """The times, with NaN for each code such as 999."""
    return times.mask(times.isin([float(code) for code in _codes(times)]))


def _format(
    written: Mapping[str, Texts], decimal: Literal[".", ","] | None, log: Log
) -> TimeFormat:
    """Dates, if they are written so or are all numbers within the calendar; else durations."""
    cells = [cell for column in written.values() for cell in without_unit(column)]
    written_as: TimeFormat = "duration"
    if any(_holds_dates(column) for column in written.values()):
        written_as = _order_of_dates(written, log)
    elif len(written) > 1 and (numbers := numbers_or_none(cells, decimal)) is not None:
        known = numbers[(numbers > 0) & ~np.isin(numbers, _NINES)]
        for name, (first, last) in _CALENDAR.items():
            if known.size and first <= known.min() and known.max() <= last:
                written_as = name
    evidence = f"The times in {quoted(written)} are {_FORMAT_WORDS[written_as]}."
    log.add("outcome", evidence, option="time_format", chosen=written_as)
    return written_as


def _holds_dates(cells: Texts) -> bool:
    """Whether the first value is a date. If the rest are not, the reader says which."""
    first = min((cell for cell in distinct(cells) if not is_placeholder(cell)), default="")
    return numbers_or_none([first]) is None and bool(readings(first))


def _order_of_dates(written: Mapping[str, Texts], log: Log) -> TimeFormat:
    """Ask where a column's dates can all be read with the day first or with the month first."""
    for name, cells in written.items():
        dates = sorted(cell for cell in distinct(cells) if not is_placeholder(cell))
        two_ways = [date for date in dates if len(set(readings(date).values())) > 1]
        if two_ways and all(map(readings, dates)) and dates_or_none(dates) is None:
            answers = [
                Answer("The day", {"time_format": "day-first"}),
                Answer("The month", {"time_format": "month-first"}),
            ]
            log.ask("outcome", f"In {name!r}, which comes first in {two_ways[0]!r}?", answers)
            return "day-first"
    return "date"


def _unit(
    written: Mapping[str, Texts], times: pd.DataFrame, written_as: TimeFormat, sheet: pd.DataFrame
) -> tuple[TimeUnit | None, str]:
    """The unit, from the format, the headings, a column of units or the longest time; and why."""
    if written_as != "duration":
        unit: TimeUnit = "years" if written_as == "year" else "days"
        return unit, f"Time is counted in {unit}."
    stated = {unit_in(name) or _unit_beside(name, written[name], sheet) for name in written}
    units = sorted(filter(None, stated))
    if len(units) > 1:
        raise InputError(
            f"The columns of `time=` are in {listed(units)}. Convert them to one unit."
        )
    if units:
        return units[0], f"Times are in {units[0]}, as the sheet says."
    if (longest := times.max().max()) > _ONLY_DAYS:
        return "days", f"Times are in days, since the longest is {longest:,.0f}."
    return (
        None,
        "Nothing shows the unit of time, so times are given as written. `time_unit=` names it.",
    )


def _unit_beside(name: str, cells: Texts, sheet: pd.DataFrame) -> TimeUnit | None:
    """The unit in the cells, as in ``12 months``, or in a column such as Xena's ``OS.unit``."""
    stem = heading_words(name).removesuffix("time").strip()
    headings = {
        f"{start} {end}".strip() for start in (stem, f"{stem} time") for end in ("unit", "units")
    }
    words = {text_key(cell).lstrip("0123456789.,") for cell in distinct(cells)}
    for column in sheet.columns:
        if heading_words(column) in headings:
            words |= distinct(texts(sheet[column]))
    units = {unit for word in words if (unit := unit_in(word))}
    if len(units) > 1:
        raise InputError(f"{name!r} is in {listed(sorted(units))}. Convert it to one unit.")
    return units.pop() if units else None


def guess_time_roles(
    times: pd.DataFrame,
    events: Mask,
    censored: Mask,
    options: LoadOptions,
    log: Log,
) -> LoadOptions:
    """The options, with `time` saying which column starts follow-up and which ends it for whom."""
    needs_start = options.time_format != "duration"
    if isinstance(options.time, Mapping):
        if needs_start and time_rule(options.time).start is None:
            raise InputError("Times that are dates need the key 'start' in `time=`.")
        return options
    codes, times = _codes(times), known_times(times)
    ends = sorted(times.columns)
    table: dict[str, Any] = {}
    evidence = []
    if needs_start:
        table["start"] = _earliest(times)
        ends.remove(table["start"])
        evidence.append(f"Time is counted from {table['start']!r}.")
    if len(ends) > 1:
        lead = lead_of_events(times[ends], events, censored)
        if lead.max() < 0.5 or (not needs_start and _has_start(times)):
            return _ask_for_one_time(times, ends, table.get("start"), options, log)
        table["event"] = str(lead.idxmax())
        ends.remove(table["event"])
        others = listed(map(repr, ends))
        evidence.append(
            f"Time is {table['event']!r} for those with the event, and {others} for the others."
        )
    table["last"] = ends
    if codes:
        table["unknown"] = codes
        evidence.append(f"Far outside the other times, {listed(codes)} stands for none.")
    if not evidence:
        return options
    log.add("outcome", " ".join(evidence), option="time", chosen=table)
    return replace(options, time=table)


def lead_of_events(times: pd.DataFrame, events: Mask, censored: Mask) -> "pd.Series[float]":
    """For each column, the share of the events with a time in it, less that of the censored."""
    is_filled = times > 0  # some sheets write 0 or -1 for an event that has not happened
    return is_filled[events].mean().fillna(0) - is_filled[censored].mean().fillna(0)


def _earliest(times: pd.DataFrame) -> str:
    """The column that most often holds a sample's earliest time."""
    times = times[sorted(times.columns)]
    return str(times.eq(times.min(axis=1), axis=0).sum().idxmax())


def _has_start(times: pd.DataFrame) -> bool:
    """Whether one column is before another for nine samples in ten, as an age at diagnosis is."""
    timed = times[times.notna().any(axis=1)]
    start = _earliest(timed)
    return bool((timed[start] < timed.drop(columns=start).max(axis=1)).mean() > 0.9)


def _ask_for_one_time(
    times: pd.DataFrame, ends: list[str], start: str | None, options: LoadOptions, log: Log
) -> LoadOptions:
    """Several columns are not one time split between those with the event and the others."""
    answers = [
        Answer(f"It ends at {end}", {"time": f"{start},{end}" if start else end}) for end in ends
    ]
    if start is None and _has_start(times):
        start = _earliest(times)
        answers = [
            Answer(f"They are years or ages, and time runs from {start}", {"time_format": "year"}),
            Answer(f"They are days, and time runs from {start}", {"time_format": "day-number"}),
            *answers,
        ]
    log.ask(
        "outcome",
        f"{listed(map(repr, ends))} are not one time split between those with the event and the "
        "others. Where does follow-up end?",
        answers,
    )
    provisional = {"last": [end for end in ends if end != start]}
    return replace(options, time=provisional | ({"start": start} if start else {}))
