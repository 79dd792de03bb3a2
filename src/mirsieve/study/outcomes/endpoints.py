"""The closed vocabulary of survival: statuses, headings and producers' fields, each taken whole.

Nothing here matches part of a word or of a heading. Whatever these tables lack is asked about.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.errors import mention
from mirsieve.core.options.outcomes import TimeUnit
from mirsieve.core.wording import counted
from mirsieve.study.cells.columns import distinct, numbers_or_none, text_key, texts
from mirsieve.study.cells.text import heading_words, is_placeholder


def _terms(text: str) -> frozenset[str]:
    return frozenset(text.split(", "))


@dataclass(frozen=True)
class _Endpoint:
    """The values of a status that follows one kind of event, and the words of its headings."""

    events: frozenset[str]
    censored: frozenset[str]
    abbreviations: frozenset[str]


_ANY_CENSORED = _terms("censored, no event, lost, lost to follow up")
# The longer phrases are cBioPortal's, and DOD, NED and AWD are those of pathology reports.
_DEATH = _Endpoint(
    events=_terms("dead, deceased, died, death, expired, dod, dead with tumor"),
    censored=_terms("alive, living, survival, survived, ned, awd, alive or dead tumor free"),
    abbreviations=_terms("os, dss, css, overall, vital"),
)
_RELAPSE = _Endpoint(
    events=_terms(
        "relapse, relapsed, recurrence, recurred, progression, progressed, recurred/progressed"
    ),
    censored=_terms(
        "no relapse, no recurrence, no progression, not recurred, relapse free, recurrence free, "
        "progression free, disease free, diseasefree, progressionfree, remission, ned, none"
    ),
    abbreviations=_terms("dfs, dfi, pfs, pfi, rfs, efs, dmfs"),
)
_ANY_EVENT = _Endpoint(_terms("event, uncensored"), _terms("none"), frozenset())
_ENDPOINTS = (_DEATH, _RELAPSE, _ANY_EVENT)

EVENT_WORDS = _DEATH.events | _RELAPSE.events | {"event"}
_YES_OR_NO = dict.fromkeys(("1", "yes", "y", "true", "t", "+"), True)
_YES_OR_NO |= dict.fromkeys(("0", "no", "n", "false", "f", "-"), False)
_CODE_BEFORE_WORD = re.compile(r"^\d ?[:=] ?(?=[^\W\d])")  # as in "1:DECEASED"

# Fields in which 1 is the event by definition: the TCGA Clinical Data Resource's and Xena's.
_EVENT_FIELDS = _terms("OS, DSS, DFI, PFI, RFS, _EVENT, _OS_IND, _RFS_IND")
_STATUS_WORDS = _terms("status, ind, indicator, fustat, os, dss, css") | _RELAPSE.abbreviations
_STATUS_FIELD_TIMES = {"_EVENT": "_TIME_TO_EVENT", "_OS_IND": "_OS", "_RFS_IND": "_RFS"}
_STATUS_FIELD_TIMES |= {"fustat": "futime"}  # R's survival package
# The GDC's, Firehose's and the BCR's names, after any prefix such as "demographic."
DEATH_FIELDS = _terms("days_to_death, death_days_to")
_CONTACT_FIELDS = _terms(
    "days_to_last_followup, days_to_last_follow_up, days_to_follow_up, last_contact_days_to"
)
_UNITS: dict[TimeUnit, frozenset[str]] = {
    "days": _terms("day, days"),
    "weeks": _terms("week, weeks, wk, wks"),
    "months": _terms("month, months, mo, mos, mth, mths"),
    "years": _terms("year, years, yr, yrs"),
}
_FOLLOW_UP_WORDS = _terms("time, follow, up, followup, fu, futime, survival, surv, tte, event")
_LINKING_WORDS = _terms("to, in, of, or, last, free, disease").union(*_UNITS.values())
_LEAST_EVENTS = 3  # with fewer, a column is not proposed


def worded_statuses(statuses: Collection[str]) -> dict[str, bool]:
    """Whether each value is an event, for those in the table of the endpoint that fits best.

    >>> worded_statuses(["0=dead", "1=alive", "moved away"])
    {'0=dead': True, '1=alive': False}
    """
    return max((_worded(statuses, endpoint) for endpoint in _ENDPOINTS), key=len)


def _worded(statuses: Collection[str], endpoint: _Endpoint) -> dict[str, bool]:
    terms = endpoint.events | endpoint.censored | _ANY_CENSORED
    words = {status: _CODE_BEFORE_WORD.sub("", text_key(status)) for status in statuses}
    return {status: word in endpoint.events for status, word in words.items() if word in terms}


def coded_statuses(statuses: Collection[str]) -> dict[str, bool]:
    """Whether each value says yes, for those such as 1 and 0. A dash counts only beside a plus."""
    keys = {status: text_key(status) for status in statuses if status != "-" or "+" in statuses}
    return {status: _YES_OR_NO[key] for status, key in keys.items() if key in _YES_OR_NO}


def _heading(name: str) -> set[str]:
    """A heading's words, without a number that only tells columns apart, as in ``status2``."""
    return set(re.sub(r"(?<=[a-z]) ?[2-9]$", "", heading_words(name)).split())


def names_event(heading: str) -> bool:
    """Whether a heading is the name of an event and nothing more, so that yes means the event.

    >>> [names_event(name) for name in ("died", "OS_event", "relapse_free", "dead (0) alive (1)")]
    [True, True, False, False]
    """
    words = _heading(heading)
    return heading in _EVENT_FIELDS or (bool(words & EVENT_WORDS) and names_status(heading))


def names_status(heading: str) -> bool:
    """Whether a heading names an event or a status and nothing more, as ``DFS_status`` does."""
    words = _heading(heading)
    return bool(words) and words <= EVENT_WORDS | _STATUS_WORDS


def names_endpoint_status(heading: str) -> bool:
    """Whether a heading is that of one kind of survival's status, as ``DFS_status`` is."""
    fields = _DEATH.abbreviations | _RELAPSE.abbreviations | {"fustat"}
    return names_status(heading) and not fields.isdisjoint(_heading(heading))


def legend_in(heading: str) -> dict[str, bool]:
    """Whether each code is an event, where a heading lists as many statuses as codes.

    >>> legend_in("status (0=dead, 1=alive)"), legend_in("alive (1) or died (2)")
    ({'0': True, '1': False}, {'1': False, '2': True})
    """
    words = heading_words(heading).split()
    codes, meanings = list(filter(str.isdigit, words)), worded_statuses(words)
    return dict(zip(codes, meanings.values(), strict=True)) if len(codes) == len(meanings) else {}


def is_abbreviation(heading: str) -> bool:
    """Whether a heading is only the short name of a kind of survival, such as ``DFS``."""
    return _heading(heading) <= _DEATH.abbreviations | _RELAPSE.abbreviations


def field_name(heading: str) -> str:
    """A producer's name for a column, without the GDC's or Firehose's prefix."""
    return heading.rpartition(".")[2].casefold()


def unit_in(name: str) -> TimeUnit | None:
    """The unit that a heading names.

    >>> unit_in("OS_MONTHS"), unit_in("death_days_to"), unit_in("5-year survival")
    ('months', 'days', None)
    """
    # After a number, as in "5-year survival", a unit is that of a horizon.
    words = set(re.sub(r"\b\d+ \w+", "", heading_words(name)).split())
    units = [unit for unit, spellings in _UNITS.items() if words & spellings]
    return units[0] if len(units) == 1 else None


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
        """Those keywords, as a message names them."""
        return " ".join(mention(name, value) for name, value in self.options.items())

    def __str__(self) -> str:
        events = "" if self.n_events is None else f"{counted(self.n_events, 'event')} in "
        return f"{events}{counted(self.n_known, 'sample')}, with {self.mentions}"


def defined_times(status: str, headings: Sequence[str]) -> tuple[str, ...]:
    """The time columns that a producer defines for a status column, by their exact names.

    >>> defined_times("DFS_STATUS", ["DFS.time", "DFS_MONTHS", "OS_MONTHS"])
    ('DFS_MONTHS',)
    """
    if field_name(status) == "vital_status":
        # Firehose repeats each field for each follow-up form. The patient's own name is shortest.
        fields = {field_name(name): name for name in sorted(headings, key=len, reverse=True)}
        deaths = [fields[field] for field in sorted(DEATH_FIELDS & fields.keys())]
        contacts = [fields[field] for field in sorted(_CONTACT_FIELDS & fields.keys())]
        is_patients_field = fields.get("vital_status", status) == status
        return (deaths[0], *contacts) if is_patients_field and deaths and contacts else ()
    names = [f"{status}.time", _STATUS_FIELD_TIMES.get(status)]  # Xena's
    if status.upper().endswith("_STATUS"):
        names.append(f"{status[: -len('STATUS')]}MONTHS")  # cBioPortal's
    wanted = {name.casefold() for name in names if name}
    return tuple(sorted(name for name in headings if name.casefold() in wanted))[:1]


def find_follow_ups(sheet: pd.DataFrame) -> tuple[FollowUpColumns, ...]:
    """The status columns whose time column is certain, overall survival first.

    A time goes with a status if a producer defines the pair, or if the sheet has only one of each.

    >>> sheet = pd.DataFrame({"status": ["dead", "alive"] * 4, "months": list("97531468")})
    >>> print(find_follow_ups(sheet)[0])
    4 events in 8 samples, with `time="months"` `event="status"`
    """
    headings = list(sheet.columns)
    statuses = {name: events for name in headings if (events := _events(sheet, name)) is not None}
    # The same status may be written twice, in words and as a code.
    is_only_status = len({tuple(events.fillna(-1)) for events in statuses.values()}) == 1
    durations = _duration_columns(sheet) if is_only_status else []
    pairs = []
    for name, events in statuses.items():
        times = defined_times(name, headings)
        if not times and len(durations) == 1 and _may_follow(sheet, name, durations[0]):
            times = (durations[0],)
        if times:
            pairs.append(_counted_pair(sheet, name, events, times))

    def precedence(pair: FollowUpColumns) -> tuple[bool, int, int, str]:
        is_other = _endpoint(sheet, pair.event) is not _DEATH
        return is_other, -pair.n_known, len(pair.time), pair.event

    return tuple(sorted((pair for pair in pairs if pair.n_known), key=precedence))


def _counted_pair(
    sheet: pd.DataFrame, status: str, events: "pd.Series[float]", times: tuple[str, ...]
) -> FollowUpColumns:
    """The pair, with how many samples have both, and how many of those had the event."""
    is_timed = np.zeros((len(times), len(sheet)), dtype=bool)
    for position, time in enumerate(times):
        if (numbers := numbers_or_none(texts(sheet[time]))) is not None:
            is_timed[position] = numbers >= 0
    known = events.iloc[np.flatnonzero(is_timed.any(axis=0))].dropna()
    # A time of last contact is empty here if its sheet has a row for each visit.
    if len(times) > 1 and known.nunique() == 1:
        known = events.dropna()
    values = _values(sheet, status)
    is_named = names_event(status) or names_endpoint_status(status)
    is_clear = bool(worded_statuses(values)) or (is_named and "2" not in values)
    is_clear |= len(times) > 1 and bool(events[is_timed[0]].mean() > 0.9)
    return FollowUpColumns(times, status, int(known.sum()) if is_clear else None, len(known))


def follow_up_advice(sheet: pd.DataFrame, label: str | None) -> str | None:
    """What to say when a censored status is used as the classes; None for any other label."""
    if label is None or label not in sheet or _events(sheet, label) is None:
        return None
    pair = next((pair for pair in find_follow_ups(sheet) if pair.event == label), None)
    if pair is None and not any(
        _may_follow(sheet, label, time) for time in _duration_columns(sheet)
    ):
        return None
    options = pair.mentions if pair else f"{mention('event', label)} and its `time=`"
    return (
        f"{label} depends on how long each patient was followed, and as classes it counts those "
        f"seen only briefly as free of the event. Predict survival instead, with {options} "
        "in place of `label=`."
    )


def _values(sheet: pd.DataFrame, name: str) -> set[str]:
    return distinct(texts(sheet[name]))


def _events(sheet: pd.DataFrame, name: str) -> "pd.Series[float] | None":
    """A status column as 1 for the event or the higher code, else 0; None for any other column."""
    values = _values(sheet, name)
    if not 1 < len(values) <= 8:
        return None
    meanings = worded_statuses(values)
    words = _heading(name)
    is_named = names_status(name) or words <= {"vital", "survival", "status", "censored", "alive"}
    if len(set(meanings.values())) < 2 and is_named:
        known = {value for value in values if not is_placeholder(value)}
        is_one_or_two = known == {"1", "2"}
        meanings = {"1": False, "2": True} if is_one_or_two else coded_statuses(values)
        meanings = meanings if known <= meanings.keys() else {}
    events = pd.Series(texts(sheet[name])).map(meanings).astype(float)
    return events if events.sum() >= _LEAST_EVENTS and (events == 0).any() else None


def _duration_columns(sheet: pd.DataFrame) -> list[str]:
    """The columns of many different numbers whose headings speak of follow-up and nothing else."""
    vocabulary = _FOLLOW_UP_WORDS | _LINKING_WORDS | EVENT_WORDS
    vocabulary |= _DEATH.abbreviations | _RELAPSE.abbreviations
    names = []
    for name in sheet.columns:
        is_named = bool(_heading(name)) and _heading(name) <= vocabulary
        if is_named and (numbers := numbers_or_none(texts(sheet[name]))) is not None:
            known = numbers[~np.isnan(numbers)]
            if len(np.unique(known)) >= np.clip(len(known) / 2, 3, 10):
                names.append(name)
    return names


def _endpoint(sheet: pd.DataFrame, name: str) -> _Endpoint | None:
    """The kind of event that a column's heading or values name."""
    words = _heading(name) | {
        _CODE_BEFORE_WORD.sub("", text_key(value)) for value in _values(sheet, name)
    }
    kinds = (kind for kind in (_RELAPSE, _DEATH) if words & (kind.events | kind.abbreviations))
    return next(kinds, None)


def _may_follow(sheet: pd.DataFrame, status: str, time: str) -> bool:
    """False where they name different events, or may be an experiment's status and days."""
    of_status, of_time = _endpoint(sheet, status), _endpoint(sheet, time)
    if of_status and of_time:
        return of_status is of_time
    return not (
        of_status is None and _heading(status) == {"status"} and _heading(time) <= _LINKING_WORDS
    )
