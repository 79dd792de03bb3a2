"""Reading survival or a quantity from the sheet, exactly as the options describe it."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided
from mirsieve.core.options.outcomes import (
    BLANK,
    DAYS_IN,
    StatusRule,
    TimeFormat,
    TimeRule,
    Visits,
    quantity_rule,
    status_rule,
    time_rule,
)
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import DecimalMark
from mirsieve.core.wording import closest, counted, listed, quoted
from mirsieve.study.cells.columns import (
    Texts,
    column_dates,
    column_numbers,
    days_since_1970,
    distinct,
    known_values,
    readings,
    text_key,
    texts,
    unified,
)
from mirsieve.study.cells.text import is_placeholder
from mirsieve.study.cohort import FollowUp, Measurements, NumericOutcome
from mirsieve.study.samples.join import Join, Samples
from mirsieve.study.samples.selection import Reasons

Meaning = Literal["event", "censored", "unknown"]

GIVEN = "given"  # the status of a sample that has a time of the event, where that is all there is
_AS_STATUS = "\0"  # tells that status from the column of times that it was made of
MOST_GRADES = 7  # whole numbers with no more values than this are shown as grades
_NOTABLE_LOSS = 0.1  # a greater share of samples without an outcome is said on the console
_WITH_UNIT = re.compile(r"(?P<number>[-+]?[\d.,]+) ?(?P<unit>[^\W\d]\D*|%)")


def read_outcome(reasons: Reasons, options: LoadOptions, log: Log) -> NumericOutcome | None:
    """The survival or quantity of the samples in use. Those that have none are left out."""
    n_before = len(reasons.kept)
    outcome: NumericOutcome
    if options.event is not None:
        outcome = _follow_up(reasons, options, log)
    elif options.quantity is not None:
        outcome = _quantity(reasons, options, log)
    else:
        return None
    n_lost = n_before - len(reasons.kept)
    if n_lost > _NOTABLE_LOSS * n_before:
        lacking = (
            f"{n_lost:,} of {n_before:,} samples lack a usable {listed(outcome.columns, 5, 'or')}"
        )
        log.add("outcome", f"{lacking}, and are left out.", sure=False)
    return outcome.take(np.array(reasons.kept, dtype=np.intp))


def outcome_column(
    samples: Samples, rows: Sequence[int], name: str, option: str
) -> tuple[str, Texts]:
    """A column's heading as the sheet spells it, and its cells: None outside these rows."""
    cells, heading = samples.values_of(name, option)
    samples.refuse_conflicts(heading, rows)
    in_use = set(rows)
    return heading or name, [cell if row in in_use else None for row, cell in enumerate(cells)]


def follow_up_cells(
    samples: Samples, rows: Sequence[int], status: str, times: Sequence[str]
) -> pd.DataFrame:
    """The cells of the time columns and, last, the status, indexed by these samples' rows.

    A sample whose rows in a sheet differ in these columns has a row here for each: its visits.
    """
    columns: dict[str, Texts] = {}
    for name, option in [*((time, "time") for time in times), (status, "event")]:
        cells, heading = samples.values_of(name, option)
        samples.refuse_disputes(heading, rows)
        heading = heading or name
        if heading in columns and option == "time":
            raise InputError(f"`time=` names {name!r} twice. Name each column once.")
        if heading in columns:  # a date of death is its own status: it is given, or it is not
            heading += _AS_STATUS
            cells = [GIVEN if cell and not is_placeholder(cell) else None for cell in cells]
        columns[heading] = cells
    settled = pd.DataFrame(columns, dtype=object).iloc[list(rows)]
    visits = [table for join in samples.joins if len(table := _differing_rows(settled, join))]
    several = {row for table in visits for row in table.index}
    return pd.concat([settled.drop(index=list(several)), *visits])


def status_heading(cells: pd.DataFrame) -> str:
    """The sheet's heading for the status among `follow_up_cells`."""
    return str(cells.columns[-1]).removesuffix(_AS_STATUS)


def _differing_rows(settled: pd.DataFrame, join: Join) -> pd.DataFrame:
    """A row for each visit of the samples whose rows in a sheet differ in these columns."""
    differing = [name for name in settled.columns if name in join.conflicts]
    repeated = {row for name in differing for row in join.conflicts[name]} & set(settled.index)
    sample_rows = [row for row in sorted(repeated) for _ in join.rows[row]]
    sheet_rows = [sheet_row for row in sorted(repeated) for sheet_row in join.rows[row]]
    cells = {name: join.table.rows[name].to_numpy()[sheet_rows] for name in differing}
    return settled.loc[sample_rows].assign(**cells)


def listed_meanings(rule: StatusRule, statuses: Sequence[str]) -> dict[str, Meaning]:
    """The meaning that a rule gives to each of these values, where it gives one."""
    lists: dict[Meaning, Sequence[str]] = {
        "event": rule.event,
        "censored": rule.censored or (),
        "unknown": rule.unknown,
    }
    meanings: dict[str, Meaning] = {}
    for meaning, values in lists.items():
        keys, _ = known_values(values, list(statuses))
        for status in statuses:
            if text_key(status) in keys and meanings.setdefault(status, meaning) != meaning:
                raise InputError(
                    f"`event=` lists {status!r} as both {meanings[status]} and {meaning}. "
                    "List it once."
                )
    return meanings


def time_numbers(
    cells: Texts, heading: str, written_as: TimeFormat, decimal: DecimalMark | None
) -> Floats:
    """A column of times as numbers, with dates as days since 1970.

    >>> time_numbers(["19700131", None], "seen", "yyyymmdd", None).tolist()
    [30.0, nan]
    """
    if written_as in ("duration", "day-number", "year"):
        return column_numbers(without_unit(cells), heading, decimal)
    cells = [cell and _plain_date(cell, written_as) for cell in cells]
    return days_since_1970(column_dates(cells, heading))


def _plain_date(cell: str, written_as: TimeFormat) -> str:
    """A date as year-month-day, where the format settles what the cell alone does not."""
    if written_as == "yyyymmdd":
        return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", text_key(cell))
    first = {"day-first": "%d", "month-first": "%m"}.get(written_as)
    days = (day for order, day in readings(cell).items() if order.split()[0] == first)
    return str(next(days, cell)) if first else cell


def without_unit(cells: Texts) -> Texts:
    """``61 years`` as ``61``, if every value has that unit."""
    values = {cell for cell in distinct(cells) if not is_placeholder(cell)}
    parts = {value: match for value in values if (match := _WITH_UNIT.fullmatch(value))}
    units = {match["unit"].casefold().removesuffix("s") for match in parts.values()}
    if len(units) != 1 or len(parts) < len(values):
        return cells
    return [parts[cell]["number"] if cell in parts else None for cell in cells]


def _without(cells: Texts, unknown: Collection[str]) -> Texts:
    keys = set(map(text_key, unknown))
    return [None if cell and text_key(cell) in keys else cell for cell in cells] if keys else cells


def _follow_up(reasons: Reasons, options: LoadOptions, log: Log) -> FollowUp:
    samples = reasons.samples
    rule = status_rule(options.event or "", samples.sheet.columns)
    roles = time_rule(options.time, samples.sheet.columns)
    written = follow_up_cells(samples, reasons.kept, rule.column, roles.columns)
    if written.index.has_duplicates and options.visits is None:
        raise Undecided("visits")
    column = status_heading(written)
    visits = _visits(written, rule, roles, options)
    ends = _ending_visits(visits, options.visits).reindex(range(len(samples.ids)))

    times = ends["time"].to_numpy(np.float64)
    events, censored = ((ends["meaning"] == kind).to_numpy() for kind in ("event", "censored"))
    is_untimed, is_blank = ~(times >= 0), (ends["status"] == BLANK).to_numpy()
    untimed = (int((is_untimed & events).sum()), int((is_untimed & censored & ~is_blank).sum()))
    reasons.drop(~(events | censored) | (is_untimed & is_blank), f"no value for {column}")
    reasons.drop(np.isnan(times) & events, "no time for the event")
    reasons.drop(np.isnan(times), "no follow-up time")
    reasons.drop(times < 0, "a negative follow-up time")

    ends = ends.iloc[reasons.kept]
    log.add("outcome", f"In {column!r}, {_meanings_in_words(ends)}.", always=True)
    contradicted = sorted(samples.ids[row] for row in ends.index[ends["contradicted"].astype(bool)])
    return FollowUp(
        column,
        tuple(dict.fromkeys([*written.columns[:-1], column])),
        times,
        events,
        options.time_unit,
        untimed,
        tuple(contradicted),
    )


def _visits(
    written: pd.DataFrame, rule: StatusRule, roles: TimeRule, options: LoadOptions
) -> pd.DataFrame:
    """For each row of cells: its status, the meaning of that, its time, and whether they clash."""
    statuses = written.iloc[:, -1].fillna(BLANK)
    meanings = statuses.map(_meanings(rule, sorted(set(statuses)))).fillna("unknown")
    durations = _durations(written.iloc[:, :-1], roles, options)
    times = durations.max(axis=1)
    contradicted = pd.Series(False, written.index)
    if roles.event:
        event_times = durations.iloc[:, 0]
        # Some sheets write 0 or -1 for the time of an event that has not happened.
        contradicted = (meanings == "censored") & (event_times > 0)
        if options.trust == "event-time":
            meanings = meanings.mask(contradicted, "event")
            statuses = statuses.mask(contradicted, statuses + f" with a {event_times.name}")
        # A last visit is not the time of a later event.
        times = times.mask(meanings == "event", event_times.to_numpy())
    columns = {"status": statuses, "meaning": meanings, "time": times, "contradicted": contradicted}
    return pd.DataFrame(
        {name: column.to_numpy() for name, column in columns.items()}, written.index
    )


def _ending_visits(visits: pd.DataFrame, choice: Visits | None) -> pd.DataFrame:
    """Of each sample's rows, the one that ends its follow-up."""
    is_event, times = (visits["meaning"] == "event").to_numpy(), visits["time"].to_numpy()
    is_usable = (visits["meaning"] != "unknown").to_numpy() & ~np.isnan(times)
    # The last key counts most, and the row that sorts last is taken.
    keys = [is_event, times, is_usable]
    if choice == "first-event":
        keys = [np.where(is_event, -times, times), is_event, is_usable]
    ordered = visits.iloc[np.lexsort(keys)]
    return ordered[~ordered.index.duplicated(keep="last")]


def _meanings(rule: StatusRule, statuses: Sequence[str]) -> dict[str, Meaning]:
    """Every value must be listed, but for blanks and placeholders beside a censored value."""
    meanings = listed_meanings(rule, statuses)
    unlisted = [status for status in statuses if status not in meanings]
    are_gaps = all(status == BLANK or is_placeholder(status) for status in unlisted)
    if rule.censored is None or not are_gaps or (unlisted and "censored" not in meanings.values()):
        raise Undecided("event")
    return meanings


def _durations(written: pd.DataFrame, roles: TimeRule, options: LoadOptions) -> pd.DataFrame:
    """The time from the start to each other column, the event's first, in the options' unit."""
    written_as = options.time_format
    if written_as is None:
        raise Undecided("time_format")
    only_listed = len(roles.columns) > 1 and not isinstance(options.time, Mapping)
    if only_listed or (written_as != "duration" and roles.start is None):
        raise Undecided("time")
    times = pd.DataFrame(index=written.index)
    for name in written.columns:
        cells = _without(texts(written[name]), roles.unknown)
        times[name] = time_numbers(
            cells, name, written_as, options.sheet_decimal or options.decimal
        )
    if roles.start:
        times = times.iloc[:, 1:].sub(times.iloc[:, 0].to_numpy(), axis=0)
    if written_as == "duration":
        return times
    if options.time_unit is None:
        raise Undecided("time_unit")
    days_in_step = DAYS_IN["years" if written_as == "year" else "days"]
    return times * (days_in_step / DAYS_IN[options.time_unit])


def _meanings_in_words(ends: pd.DataFrame) -> str:
    """As in ``event: Dead (92); censored: Alive (68)``."""
    sides = []
    for meaning in ("event", "censored"):
        counts = Counter(ends["status"][ends["meaning"] == meaning])
        values = (f"{status} ({count:,})" for status, count in sorted(counts.items()))
        sides.append(f"{meaning}: {', '.join(values) or 'nobody'}")
    return "; ".join(sides)


def _quantity(reasons: Reasons, options: LoadOptions, log: Log) -> Measurements:
    if not isinstance(options.quantity, Mapping):
        raise Undecided("quantity")
    rule = quantity_rule(options.quantity)
    column, written = outcome_column(reasons.samples, reasons.kept, rule.column, "quantity")
    cells = _without(written, rule.unknown)
    if rule.grades:
        quantity = _graded(column, cells, rule.grades)
        order = " < ".join(f"{name} ({number:g})" for number, name in quantity.grades.items())
        log.add("outcome", f"In {column!r}, the grades run {order}.", always=True)
    else:
        numbers = column_numbers(
            without_unit(cells), column, options.sheet_decimal or options.decimal
        )
        levels = np.unique(numbers[~np.isnan(numbers)])
        is_graded = len(levels) <= min(MOST_GRADES, len(numbers) / 3) and not (levels % 1).any()
        names = {level: f"{level:g}" for level in levels.tolist()} if is_graded else {}
        quantity = Measurements(column, numbers, names)
    reasons.drop((cell is None for cell in written), f"no value for {column}")
    for value in sorted(
        distinct(written[row] for row in np.flatnonzero(np.isnan(quantity.values)))
    ):
        reasons.drop((cell == value for cell in written), f"{value!r} is no value of {column}")
    return quantity


def _graded(column: str, cells: Texts, grades: Mapping[str, float]) -> Measurements:
    """The number of each sample's grade; NaN for a grade that is not listed."""
    # Unified together, "stage 1" in the study and "Stage1" in the sheet become one spelling.
    spelled = unified([*cells, *grades])
    cells = spelled[: len(cells)]
    numbers = dict(zip(map(str, spelled[len(cells) :]), map(float, grades.values()), strict=True))
    present = distinct(cells)
    absent = [grade for grade in numbers if grade not in present]
    unlisted = sorted(value for value in present - numbers.keys() if not is_placeholder(value))
    # A grade that does no harm when absent would, when mistyped, quietly lose its samples.
    if absent and unlisted:
        raise InputError(
            f"`quantity=` names {absent[0]!r}, which is not a value of {column!r}, and omits "
            f"{counted(len(unlisted), 'value')}: {quoted(unlisted)}. {closest(absent[0], unlisted)}"
        )
    values = np.array([numbers.get(cell or "", np.nan) for cell in cells], dtype=np.float64)
    used = {grade: number for grade, number in numbers.items() if grade in present}
    return Measurements(column, values, _grade_names(used))


def _grade_names(numbers: Mapping[str, float]) -> dict[float, str]:
    """A name for each number, rising: its shortest spelling, and II where IIA and IIB are one.

    >>> _grade_names({"IIB": 2.0, "I": 1.0, "IIA": 2.0}), _grade_names({"IIB": 2.0, "IIA": 1.0})
    ({1.0: 'I', 2.0: 'II'}, {1.0: 'IIA', 2.0: 'IIB'})
    """
    names: dict[float, str] = {}
    for grade in sorted(numbers, key=lambda grade: (numbers[grade], len(grade), grade)):
        names.setdefault(numbers[grade], grade)
    stems = {number: re.sub(r"(?<=[\dIV])[A-Ea-e]\d?$", "", names[number]) for number in names}
    return stems if len(set(stems.values())) == len(stems) else names
