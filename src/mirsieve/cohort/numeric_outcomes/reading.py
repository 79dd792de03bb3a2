"""From a sheet's columns to the follow-up or the quantity of the samples in use."""

from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from mirsieve.cohort.numeric_outcomes import times as follow_up_times
from mirsieve.cohort.numeric_outcomes.events import is_coded, meanings
from mirsieve.cohort.numeric_outcomes.finding import find_follow_ups
from mirsieve.cohort.numeric_outcomes.grades import measurements
from mirsieve.cohort.numeric_outcomes.records import FollowUp, Measurements, NumericOutcome
from mirsieve.cohort.samples.positive import names_controls
from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.numeric_outcomes import DAYS_IN, TimeUnit
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import split_names
from mirsieve.core.wording import counted, quoted
from mirsieve.study import tcga
from mirsieve.study.columns import Texts, distinct, text_keys, texts
from mirsieve.study.selection import Reasons


def read_numeric_outcome(
    reasons: Reasons,
    patients: Sequence[str],
    filtered: Collection[str | None],
    options: LoadOptions,
    log: Log,
) -> NumericOutcome | None:
    """The outcome of the samples that have one. The others are left out, with their ``reasons``.

    ``filtered`` holds the columns by which the user has chosen samples already.
    """
    if not options.numeric_columns:
        return None
    option = "event" if options.event is not None else "quantity"
    spec, listed_values = _rule(options.event or options.quantity or "", reasons)
    column, written = _column(reasons, spec, option)
    if not any(map(tcga.is_type_column, filtered)):
        others = tcga.not_primary(reasons.samples.barcodes, text_keys(written), column)
        reasons.drop(others, f"not a primary tumour, which is what {column} describes")
    _leave_out_matched_normals(reasons, patients, written, column, filtered, log)
    column, written = _column(reasons, spec, option)
    outcome: NumericOutcome
    if option == "event":
        outcome = _follow_up(reasons, column, written, listed_values, options, log)
    else:
        outcome = _quantity(reasons, column, written, listed_values, options, log)
    return outcome.take(np.array(reasons.kept, dtype=np.intp))


def _rule(given: str, reasons: Reasons) -> tuple[str, list[str]]:
    """``COLUMN=VALUE,VALUE`` in its two parts. A heading may itself hold an equals sign."""
    if given in reasons.samples.sheet.columns:
        return given, []
    spec, _, values = given.partition("=")
    return spec.strip(), split_names(values)


def _column(reasons: Reasons, spec: str, option: str) -> tuple[str, Texts]:
    """A column's name, and its values for the samples still in use."""
    values, column = reasons.samples.values_of(spec, option)
    kept = set(reasons.kept)
    return column or spec, [value if row in kept else None for row, value in enumerate(values)]


def _follow_up(
    reasons: Reasons, column: str, written: Texts, named: list[str], options: LoadOptions, log: Log
) -> FollowUp:
    meaning = meanings(written, column, named)
    events = np.array([meaning.get(value or "") is True for value in written])
    censored = np.array([meaning.get(value or "") is False for value in written])
    sheet = reasons.samples.sheet
    whole = isinstance(options.time, str) and options.time in sheet.columns
    specs = [str(options.time)] if whole else split_names(options.time)
    columns = dict(_column(reasons, spec, "time") for spec in specs)
    if column in columns:
        raise InputError(f"{column!r} cannot be both `time=` and `event=`. Name two columns.")
    for name in (column, *columns):
        reasons.samples.refuse_conflicts(name, reasons.kept)
    unit: TimeUnit | None
    if follow_up_times.holds_dates(columns, options.decimal):
        days = follow_up_times.days_since_start(columns, log)
        unit = options.time_unit or "days"
        times = follow_up_times.one_time(days, events, censored, log) / DAYS_IN[unit]
    else:
        durations = follow_up_times.as_numbers(columns, options.decimal)
        times = follow_up_times.one_time(durations, events, censored, log)
        unit = options.time_unit or follow_up_times.unit_of(list(columns), times, sheet, log)
    _refuse_half_a_time(column, list(columns), times, events, censored, sheet)
    reasons.drop(~(events | censored), f"no value for {column}")
    reasons.drop(np.isnan(times) & events, "no time for the event")
    reasons.drop(np.isnan(times), "no follow-up time")
    reasons.drop(times < 0, "a negative follow-up time")
    kept = reasons.kept
    _log_events(column, meaning, times[kept], events[kept], bool(named), log)
    return FollowUp(column, (*columns, column), times, events, unit)


def _refuse_half_a_time(
    column: str, names: list[str], times: Floats, events: Mask, censored: Mask, sheet: pd.DataFrame
) -> None:
    """Leaving out just the dead, or just the living, would bias every result."""
    if not (events.any() and censored.any()):
        return
    of_events, of_censored = (
        follow_up_times.share_filled(times, rows) for rows in (events, censored)
    )
    if abs(of_events - of_censored) > 0.5:
        who = "those with the event" if of_events < of_censored else "the censored"
        found = [one.options["time"] for one in find_follow_ups(sheet) if one.event == column]
        raise InputError(
            f"{quoted(names)} gives no time for most of {who}, and leaving them out would bias "
            "every result. Name the columns of both the event's time and the last follow-up, "
            f"in {mention('time', *found)}."
        )


def _log_events(
    column: str, meaning: dict[str, bool], times: Floats, events: Mask, is_given: bool, log: Log
) -> None:
    of_event, of_censored = (
        [value for value in meaning if meaning[value] is kind] for kind in (True, False)
    )
    n_events = int(events.sum())
    said = (
        f"{column!r}: {counted(n_events, 'event')} ({quoted(of_event) or 'none'}) and "
        f"{len(events) - n_events:,} censored ({quoted(of_censored) or 'none'})."
    )
    # Whoever outlives a study is censored, so its longest times are seldom all events.
    longest = events[np.argsort(times, kind="stable")][-max(len(events) // 10, 5) :]
    is_doubtful = not is_given and is_coded(list(meaning)) and longest.all() and events.mean() < 0.7
    if is_doubtful:
        said += f" The {len(longest)} longest times are all events, as if the codes were reversed."
    log.add(
        "labels",
        said,
        option="event",
        chosen=f"{column}={','.join(of_event)}",
        alternatives=(f"{column}={','.join(of_censored)}",) if of_censored else (),
        sure=not is_doubtful,
    )


def _quantity(
    reasons: Reasons, column: str, written: Texts, order: list[str], options: LoadOptions, log: Log
) -> Measurements:
    reasons.samples.refuse_conflicts(column, reasons.kept)
    found = measurements(written, column, order, options.decimal)
    reasons.drop((value is None for value in written), f"no value for {column}")
    gaps = np.isnan(found.values)
    for value in sorted(distinct(written[row] for row in np.flatnonzero(gaps))):
        reasons.drop((own == value for own in written), f"{value!r} is no value of {column}")
    if any(name != f"{value:g}" for value, name in found.grades.items()):
        places = ", ".join(f"{name!r} as {value:g}" for value, name in found.grades.items())
        log.add("labels", f"Read the grades of {column!r}: {places}.", option="quantity")
    return found


def _leave_out_matched_normals(
    reasons: Reasons,
    patients: Sequence[str],
    written: Texts,
    column: str,
    filtered: Collection[str | None],
    log: Log,
) -> None:
    """A patient's outcome, copied to their normal tissue, does not describe that tissue."""
    by_patient = defaultdict(list)
    for row in reasons.kept:
        if written[row] is not None:
            by_patient[patients[row]].append(row)
    several = [rows for rows in by_patient.values() if len(rows) > 1]
    if not several or any(len({written[row] for row in rows}) > 1 for rows in several):
        return
    sheet = reasons.samples.sheet
    for name in sorted(set(sheet.columns) - set(filtered)):
        kinds = texts(sheet[name])
        levels = distinct(kinds[row] for rows in by_patient.values() for row in rows)
        normal = set(filter(names_controls, levels)) if len(levels) <= 4 else set()
        paired = [len({kinds[row] in normal for row in rows}) > 1 for rows in several]
        if 2 * sum(paired) > len(paired):
            reason = f"{name} is {' or '.join(sorted(normal))}"
            reasons.drop((kind in normal for kind in kinds), reason)
            log.add(
                "samples",
                f"Patients have samples of two kinds by {name!r}, with one {column}. It is "
                f"predicted from {quoted(sorted(levels - normal))}.",
                option="where",
                chosen=f"{name}={','.join(sorted(levels - normal))}",
                alternatives=(f"{name}={','.join(sorted(normal))}",),
                sure=False,
            )
            return
