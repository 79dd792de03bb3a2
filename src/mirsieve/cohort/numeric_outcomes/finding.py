"""Finding the columns of a sheet that hold a censored status and its follow-up time."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.cohort.numeric_outcomes.events import (
    is_coded,
    is_reversible,
    known_statuses,
    spelled_out,
)
from mirsieve.cohort.numeric_outcomes.times import share_filled, unit_in
from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.mentions import mention
from mirsieve.core.wording import counted
from mirsieve.readers import heading_words, numbers_or_none
from mirsieve.study.columns import text_key, texts

_LEAST_EVENTS = 3
_ENDPOINT = r"os|dss|dfs|dfi|pfs|pfi|rfs|efs|css|dmfs|recur\w*|relaps\w*|progression"
_OF_LIFE = r"os|overall|surviv\w*|surv|vital|death|dead|died|deceased"
_STATUS = re.compile(rf"\b(?:{_ENDPOINT}|{_OF_LIFE}|event|cens\w*|cnsr|fustat)\b")
_FOLLOW_UP = re.compile(r"\b(?:follow ?up|fu|futime|contact|alive)\b")
_DURATION = re.compile(r"\b(?:time|futime|tte)\b")
_NOT_FOLLOW_UP = re.compile(r"\b(?:age|birth|smok\w*|pack)\b")


@dataclass(frozen=True)
class FollowUpColumns:
    """A status that is censored, and the time that goes with it."""

    time: tuple[str, ...]
    event: str
    n_events: int | None  # None where the user must say which value is the event
    n_known: int

    @property
    def options(self) -> dict[str, str]:
        """The keywords that load it."""
        return {"time": ",".join(self.time), "event": self.event}

    @property
    def mentions(self) -> str:
        """The same, for a sentence."""
        return " ".join(mention(name, value) for name, value in self.options.items())

    def __str__(self) -> str:
        events = "" if self.n_events is None else f"{counted(self.n_events, 'event')} in "
        return f"{events}{counted(self.n_known, 'sample')}, with {self.mentions}"


@dataclass(frozen=True, eq=False)
class _Status:
    name: str
    events: Mask  # or the higher code
    known: Mask
    is_spelled_out: bool
    is_clear: bool
    endpoint: str | None  # "os", "pfs" and so on, where the heading or the values say


def find_follow_ups(sheet: pd.DataFrame) -> tuple[FollowUpColumns, ...]:
    """Every status column that has a time to go with it, overall survival first.

    >>> sheet = pd.DataFrame({"status": ["dead", "alive"] * 4, "months": list("97531468")})
    >>> print(find_follow_ups(sheet)[0])
    4 events in 8 samples, with `time="months"` `event="status"`
    """
    statuses = [status for name in sheet.columns if (status := _status(name, sheet))]
    times = _durations(sheet) if statuses else {}
    found = []
    for status in statuses:
        if columns := _split_time(status, times) or _one_time(status, times):
            known = status.known & np.any([times[name] >= 0 for name in columns], axis=0)
            n_events = int((status.events & known).sum()) if status.is_clear else None
            one = FollowUpColumns(columns, status.name, n_events, int(known.sum()))
            found.append(((status.endpoint != "os", -one.n_known, len(columns), one.event), one))
    return tuple(one for _, one in sorted(found, key=lambda pair: pair[0]))


def follow_up_advice(sheet: pd.DataFrame, label: str | None) -> str | None:
    """What to say when a censored status is used as the classes; None for any other label."""
    found = next((one for one in find_follow_ups(sheet) if one.event == label), None)
    if found is None:
        return None
    return (
        f"{label} depends on how long each patient was followed, and as classes it counts those "
        f"seen only briefly as free of the event. Predict survival instead, with {found.mentions} "
        "in place of `label=`."
    )


def _endpoint(text: str) -> str | None:
    found = re.search(rf"\b(?:{_ENDPOINT})\b", text)
    if found:
        return "rfs" if found[0].startswith(("recur", "relaps")) else found[0]
    return "os" if re.search(rf"\b(?:{_OF_LIFE})\b", text) else None


def _status(name: str, sheet: pd.DataFrame) -> _Status | None:
    values = texts(sheet[name])
    statuses = known_statuses(values)
    if not 1 < len(statuses) <= 6:
        return None
    heading, keys = heading_words(name), sorted(set(map(text_key, statuses)))
    meaning = {value: spelled_out(value) for value in statuses}
    is_spelled_out = set(meaning.values()) == {True, False}
    is_named = bool(_STATUS.search(heading)) or heading == "status"
    if is_spelled_out:
        events = {value for value in statuses if meaning[value]}
    elif is_named and len(keys) == 2 and (is_coded(keys) or keys == ["1", "2"]):
        events = {value for value in statuses if text_key(value) == keys[1]}
    else:
        return None
    status = _Status(
        name=name,
        events=np.array([value in events for value in values]),
        known=np.array([value in meaning for value in values]),
        is_spelled_out=is_spelled_out,
        is_clear=is_spelled_out or (is_coded(keys) and not is_reversible(name)),
        endpoint=_endpoint(heading) or _endpoint(heading_words(" ".join(events))),
    )
    return status if status.events.sum() >= _LEAST_EVENTS else None


def _durations(sheet: pd.DataFrame) -> dict[str, Floats]:
    """The columns of many different numbers, nearly none negative, whose heading tells of time."""
    found = {}
    for name in sheet.columns:
        heading = heading_words(name)
        tells = unit_in(name) or _DURATION.search(heading) or _FOLLOW_UP.search(heading)
        if not (tells or _endpoint(heading)) or _NOT_FOLLOW_UP.search(heading):
            continue
        numbers = numbers_or_none(texts(sheet[name]))
        if numbers is not None:
            known = numbers[~np.isnan(numbers)]
            if (
                len(np.unique(known)) >= min(max(len(known) / 2, 3), 10)
                and np.mean(known < 0) < 0.1
            ):
                found[name] = numbers
    return found


def _split_time(status: _Status, times: dict[str, Floats]) -> tuple[str, ...]:
    """A column filled for just those with the event, and one of last follow-up for the others."""
    censored = status.known & ~status.events
    own = [
        name
        for name, numbers in times.items()
        if share_filled(numbers, status.events) > 0.8 and share_filled(numbers, censored) < 0.05
    ]
    last = [
        name
        for name, numbers in times.items()
        if _FOLLOW_UP.search(heading_words(name)) and share_filled(numbers, censored) > 0.5
    ]
    if not own or not last or _named_alike(status, times):
        return ()
    return (
        max(sorted(own), key=lambda name: share_filled(times[name], status.events)),
        max(sorted(last), key=lambda name: share_filled(times[name], censored)),
    )


def _stem(name: str) -> set[str]:
    """The words of a heading that say what is followed."""
    generic = {"time", "to", "status", "ind", "indicator"}
    return {
        word for word in heading_words(name).split() if word not in generic and not unit_in(word)
    }


def _whole(status: _Status, times: dict[str, Floats]) -> list[str]:
    """The columns that are filled both for those with the event and for the censored."""
    sides = (status.events, status.known & ~status.events)
    return sorted(
        name for name in times if min(share_filled(times[name], side) for side in sides) > 0.7
    )


def _named_alike(status: _Status, times: dict[str, Floats]) -> list[str]:
    """As ``OS.time`` and ``OS``, or ``DFS_MONTHS`` and ``DFS_STATUS``."""
    stem = _stem(status.name) - {"event"} or _stem(status.name)
    return [name for name in _whole(status, times) if stem and stem == _stem(name)]


def _one_time(status: _Status, times: dict[str, Floats]) -> tuple[str, ...]:
    if alike := _named_alike(status, times):
        return (alike[0],)

    def rank(name: str) -> int:
        heading = heading_words(name)
        if endpoint := _endpoint(heading):
            is_unnamed = status.endpoint is None and _stem(status.name) <= {"event"}
            return 3 if endpoint == status.endpoint or is_unnamed else 0
        if _FOLLOW_UP.search(heading):
            return 2
        # A bare "time" beside a bare "status" may be that of an experiment.
        is_telling = status.is_spelled_out or bool(_STATUS.search(heading_words(status.name)))
        is_bare = _stem(name) <= {"event"}
        return 1 if is_bare and (is_telling or heading_words(name) == "time") else 0

    best = max(_whole(status, times), key=rank, default=None)
    return (best,) if best is not None and rank(best) else ()
