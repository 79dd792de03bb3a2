"""The options for survival or a quantity, and for accepting findings of the audit."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, get_args

from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.schema import OptionGroup, option
from mirsieve.core.options.words import Names, as_texts, split_names
from mirsieve.core.wording import closest

TimeUnit = Literal["days", "weeks", "months", "years"]
DAYS_IN: dict[TimeUnit, float] = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
TimeFormat = Literal[
    "duration", "date", "day-first", "month-first", "yyyymmdd", "day-number", "year"
]
Visits = Literal["last", "first-event"]
Finding = Literal["set-aside", "copies", "feature-names", "detection", "durations"]
BLANK = "blank"  # stands for an empty cell among a status column's values

_FIELD = re.compile(r";\s*(censored|unknown)\s*=")
_EQUALS = re.compile(r"=(?![^(]*\))")  # but not within brackets, as in "status (1=dead)"


@dataclass(frozen=True)
class StatusRule:
    """What the values of a status column mean. `censored` is None until that is decided."""

    column: str
    event: tuple[str, ...] = ()
    censored: tuple[str, ...] | None = None
    unknown: tuple[str, ...] = ()


@dataclass(frozen=True)
class TimeRule:
    """The columns of follow-up, each with its role."""

    last: tuple[str, ...]  # the latest of these ends follow-up
    event: str | None = None  # filled for those who had the event
    start: str | None = None  # subtracted from the others
    unknown: tuple[str, ...] = ()  # codes such as 999

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that the rule names."""
        return tuple(filter(None, (self.start, self.event, *self.last)))


@dataclass(frozen=True)
class QuantityRule:
    """A column of numbers, or of grades with the number that each stands for."""

    column: str
    grades: Mapping[str, float] | None = None
    unknown: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class NumericOutcomeOptions(OptionGroup):
    """Outcomes that stand in place of a label."""

    time: Names | Mapping[str, Any] = option(
        "Follow-up time",
        "For survival: the column of times to the event or last follow-up. Name both where they "
        "are in two columns, or else name columns of dates, the starting date among them.",
        "columns",
        (),
    )
    event: str | Mapping[str, Any] | None = option(
        "Event",
        "For survival: the column that says who had the event, or COLUMN=VALUE,VALUE to name the "
        "values that are events. ';censored=VALUE' and ';unknown=VALUE' may follow.",
        "column",
    )
    time_unit: TimeUnit | None = option(
        "Unit of time",
        "The unit of the follow-up times. By default the sheet decides.",
        choices=TimeUnit,
    )
    time_format: TimeFormat | None = option(
        "Times are written as",
        "Durations, or points in time: dates (day-first or month-first, where they do not show "
        "it), 20081206, a spreadsheet's day numbers, or years. By default the sheet decides.",
        choices=TimeFormat,
    )
    visits: Visits | None = option(
        "Several visits",
        "Where a sheet has a row for each visit, the one that ends follow-up: the last, or the "
        "first with the event if there is one.",
        choices=Visits,
    )
    trust: Literal["event-time", "status"] | None = option(
        "Where status and time disagree",
        "Which is right for a patient who is marked as censored but has a time of the event.",
        choices=Literal["event-time", "status"],
    )
    quantity: str | Mapping[str, Any] | None = option(
        "Quantity",
        "The column of a number or an ordered grade to predict, or COLUMN=LOWEST,...,HIGHEST to "
        "put its grades in order.",
        "column",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        has_time = bool(time_rule(self.time).columns)
        label = getattr(self, "label", None)  # `LoadOptions` has one
        given = {"label": label, "quantity": self.quantity, "time": has_time or None}
        if len(named := [name for name, value in given.items() if value is not None]) > 1:
            raise InputError(
                f"A panel predicts one outcome, but {' and '.join(map(mention, named))} each "
                "name one. Give only one of them."
            )
        if has_time and self.event is None:
            raise InputError(
                "Survival needs `event=` beside `time=`: the column that says who had the event "
                "and who was censored."
            )
        for name in ("event", "time_unit", "time_format", "visits", "trust"):
            if not has_time and getattr(self, name) is not None:
                raise InputError(
                    f"Survival needs `time=` beside {mention(name)}: the column of follow-up times."
                )
        _ = self.numeric_columns  # refuses a rule that cannot be read

    @property
    def numeric_columns(self) -> tuple[str, ...]:
        """The columns that hold the times and events, or the quantity."""
        if self.event is not None:
            return (*time_rule(self.time).columns, status_rule(self.event).column)
        return () if self.quantity is None else (quantity_rule(self.quantity).column,)


@dataclass(frozen=True, kw_only=True)
class AuditOptions(OptionGroup):
    """What the user has looked at and found to be true of the study."""

    accept: Names = option(
        "Accept",
        f"Findings of the audit that are no misreading: {', '.join(get_args(Finding))}.",
        "texts",
        (),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in self.accepted:
            if name not in get_args(Finding):
                raise InputError(
                    f"`accept=` cannot be {name!r}. {closest(name, get_args(Finding))}"
                )

    @property
    def accepted(self) -> list[str]:
        """The names of those findings."""
        return [name for text in as_texts(self.accept or ()) for name in split_names(text)]


def status_rule(given: str | Mapping[str, Any], headings: Collection[str] = ()) -> StatusRule:
    """Read `event`, given as a table or as text. A heading may itself hold an equals sign.

    >>> status_rule("died=1;censored=blank")
    StatusRule(column='died', event=('1',), censored=('blank',), unknown=())
    """
    if isinstance(given, Mapping):
        _check_keys(given, "event", "column", "event", "censored", "unknown")
        lists = {key: as_texts(values) for key, values in given.items() if key != "column"}
        return StatusRule(str(given["column"]), **lists)
    first, *fields = _FIELD.split(str(given))
    column, events = _column_and_values(first, headings)
    pairs = zip(fields[::2], fields[1::2], strict=True)
    return StatusRule(column, events, **{key: _split_values(text) for key, text in pairs})


def time_rule(given: Names | Mapping[str, Any] | None, headings: Collection[str] = ()) -> TimeRule:
    """Read `time`. Columns that are only listed are all taken for `last`."""
    if isinstance(given, Mapping):
        _check_keys(given, "time", "last", "event", "start", "unknown")
        event, start = (str(given[key]) if key in given else None for key in ("event", "start"))
        return TimeRule(as_texts(given["last"]), event, start, as_texts(given.get("unknown", ())))
    if isinstance(given, str) and given in headings:
        return TimeRule((given,))
    return TimeRule(tuple(split_names(given or ())))


def quantity_rule(given: str | Mapping[str, Any], headings: Collection[str] = ()) -> QuantityRule:
    """Read `quantity`. Grades that are only listed are counted from 1.

    >>> quantity_rule("response=PD,SD,PR").grades
    {'PD': 1, 'SD': 2, 'PR': 3}
    """
    if isinstance(given, Mapping):
        _check_keys(given, "quantity", "column", "grades", "unknown")
        column, grades = str(given["column"]), given.get("grades", ())
        unknown = as_texts(given.get("unknown", ()))
    else:
        (column, grades), unknown = _column_and_values(str(given), headings), ()
    if not isinstance(grades, Mapping):
        order = [grade.strip() for grade in as_texts(grades)]
        if len({grade.casefold() for grade in order}) < len(order):
            raise InputError(f"`quantity=` lists a grade of {column!r} twice. List each once.")
        grades = {grade: place for place, grade in enumerate(order, 1)}
    if not all(isinstance(number, Real) for number in grades.values()):
        raise InputError("In `quantity=`, each of the grades needs a number, as in G1 = 1.")
    return QuantityRule(column, {str(grade): grades[grade] for grade in grades} or None, unknown)


def _column_and_values(text: str, headings: Collection[str]) -> tuple[str, tuple[str, ...]]:
    """``COLUMN=VALUE,VALUE`` in its two parts."""
    fitting = (heading for heading in headings if f"{text}=".startswith(f"{heading}="))
    column = max(fitting, key=len, default=_EQUALS.split(text)[0])
    return column.strip(), _split_values(text[len(column) + 1 :])


def _split_values(text: str) -> tuple[str, ...]:
    """Split at commas, keeping spaces, so that a value with a comma can be put together again."""
    return tuple(filter(str.strip, text.split(",")))


def _check_keys(given: Mapping[str, Any], name: str, required: str, *optional: str) -> None:
    for key in given:
        if key not in (required, *optional):
            hint = closest(str(key), (required, *optional))
            raise InputError(f"{mention(name)} has no key {key!r}. {hint}", option=name)
    if not as_texts(given.get(required, ())):
        raise InputError(f"{mention(name)} needs the key {required!r}.", option=name)
