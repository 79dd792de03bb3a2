"""One follow-up time from one column, from two, or from dates; and its unit."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from mirsieve.cohort.numeric_outcomes.codes import without_codes
from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.numeric_outcomes import DAYS_IN, TimeUnit
from mirsieve.core.options.words import DecimalMark
from mirsieve.core.wording import listed
from mirsieve.readers import (
    column_dates,
    column_numbers,
    dates_or_none,
    heading_words,
    numbers_or_none,
)
from mirsieve.study.columns import Texts, distinct, text_keys, texts

_UNIT_WORDS: dict[TimeUnit, str] = {
    "days": "days?",
    "weeks": "weeks?|wks?",
    "months": "months?|mos?|mths?",
    "years": "years?|yrs?",
}
_ONLY_DAYS = 1000  # no follow-up runs to so many weeks, months or years


def holds_dates(columns: Mapping[str, Texts], decimal: DecimalMark | None) -> bool:
    """Whether the times are to be counted from dates."""
    return any(
        numbers_or_none(values, decimal) is None and dates_or_none(values) is not None
        for values in columns.values()
    )


def days_since_start(columns: Mapping[str, Texts], log: Log) -> dict[str, Floats]:
    """For each column of dates but the earliest, the days since that one."""
    if len(columns) < 2:
        raise InputError(
            f"{next(iter(columns))!r} holds dates. Give `time=` the column of the starting date "
            "as well, such as that of diagnosis or surgery."
        )
    days = {
        name: (column_dates(values, name) - np.datetime64(0, "D")) / np.timedelta64(1, "D")
        for name, values in columns.items()
    }
    earliest = np.fmin.reduce(list(days.values()))
    start = max(sorted(days), key=lambda name: np.count_nonzero(days[name] == earliest))
    log.add("labels", f"Time is counted in days from {start!r}.")
    return {name: own - days[start] for name, own in days.items() if name != start}


def as_numbers(columns: Mapping[str, Texts], decimal: DecimalMark | None) -> dict[str, Floats]:
    """Columns of durations."""
    return {
        name: without_codes(column_numbers(values, name, decimal))
        for name, values in columns.items()
    }


def one_time(columns: Mapping[str, Floats], events: Mask, censored: Mask, log: Log) -> Floats:
    """The time of the event for those who had it, and the latest time for the others.

    A last visit is not the time of a later event, so an event with no time of its own has none.
    """
    latest: Floats = np.fmax.reduce(list(columns.values()))
    if len(columns) == 1:
        return latest

    # Some sheets write 0 or -1 for the time of an event that has not happened.
    positive = {name: np.where(own > 0, own, np.nan) for name, own in columns.items()}
    leads = {
        name: share_filled(own, events) - share_filled(own, censored)
        for name, own in positive.items()
    }
    own = max(sorted(leads), key=leads.__getitem__)
    names = listed(map(repr, sorted(set(columns) - {own})))
    if leads[own] < 0.5:
        raise InputError(
            f"Of {own!r} and {names}, neither is filled only for those with the event, so they "
            "are not one time split over columns. Give `time=` one of them.",
            alternatives=sorted(columns),
        )
    log.add("labels", f"Time is {own!r} for those with the event, and {names} for the others.")
    return np.where(events, columns[own], latest)


def share_filled(numbers: Floats, rows: Mask) -> float:
    """The share of these rows that have a number; 0 if there are no rows."""
    return float(np.mean(~np.isnan(numbers[rows]))) if rows.any() else 0.0


def unit_in(name: str) -> TimeUnit | None:
    """The unit that a heading names.

    >>> unit_in("OS_MONTHS"), unit_in("death_days_to"), unit_in("OS.time")
    ('months', 'days', None)
    """
    # In "5-year survival" the year is a horizon.
    text = heading_words(name)
    found = [
        unit for unit, form in _UNIT_WORDS.items() if re.search(rf"(?<!\d )\b(?:{form})\b", text)
    ]
    return found[0] if len(found) == 1 else None


def unit_of(names: list[str], times: Floats, sheet: pd.DataFrame, log: Log) -> TimeUnit | None:
    """The unit, from the headings, a column of units beside them, or the longest time."""
    stated = {unit for name in names if (unit := unit_in(name) or _unit_beside(name, sheet))}
    if len(stated) > 1:
        raise InputError(
            f"The columns of `time=` are in {listed(sorted(stated))}. Convert them to one unit."
        )
    if stated:
        return stated.pop()
    if np.fmax.reduce(times, initial=0) > _ONLY_DAYS:
        log.add(
            "labels",
            f"Times are in days, since the longest is {np.nanmax(times):,.0f}.",
            option="time_unit",
            chosen="days",
        )
        return "days"
    log.add(
        "labels",
        "Nothing shows the unit of time, so times are given as written. `time_unit=` names it.",
        option="time_unit",
        alternatives=tuple(DAYS_IN),
    )
    return None


def _unit_beside(name: str, sheet: pd.DataFrame) -> TimeUnit | None:
    """As in ``OS.unit`` beside ``OS.time``."""
    stem = set(heading_words(name).split()) - {"time"}
    for column in sheet.columns:
        own = set(heading_words(column).split()) - {"time"}
        if own - stem in ({"unit"}, {"units"}) and stem <= own:
            units = {unit_in(value) for value in distinct(text_keys(texts(sheet[column])))}
            return units.pop() if len(units) == 1 else None
    return None
