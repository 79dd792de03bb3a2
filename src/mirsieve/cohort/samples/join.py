"""Joining a sample sheet to the samples, with the id column found by overlap."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.cohort.samples.columns import (
    Texts,
    distinct,
    find_column,
    known_values,
    text_keys,
    texts,
)
from mirsieve.cohort.samples.ids import match_ids
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.readers import SampleTable, heading_words

Conditions = Sequence[tuple[str, list[str]]]

_ID_NAME = re.compile(
    r"(?:.* )?(?:\w*ids?|barcode|identifier|accession|title|(?:sample|file) ?name"
    r"|(?:sample|patient|subject|specimen|donor|participant|library)s?(?: (?:no|nr|number|code))?)"
)
_NUMBER = re.compile(r"-?[\d.,]+")
_PRIMARY_DIAGNOSIS: Conditions = (
    ("diagnosis_is_primary_disease", ["true"]),
    ("classification_of_tumor", ["primary"]),
)


@dataclass(frozen=True)
class Join:
    """A sheet laid out by sample."""

    table: SampleTable
    column: str | None  # the sheet's id column; None when joined by position
    through: str | None  # the samples' column that it matched; None for their ids
    rows: list[list[int]]  # per sample, its rows of the sheet
    sheet: pd.DataFrame  # a row per sample; NaN where its rows disagree
    conflicts: dict[str, list[int]]  # per column, the samples whose rows disagree
    respelled: tuple[str, str] | None  # an example of ids that matched loosely

    @property
    def ids(self) -> Texts:
        """The id on each row of the sheet."""
        if self.column is None:
            return [str(row + 1) for row in range(len(self.table.rows))]
        return texts(self.table.rows[self.column])

    def describe(self, ids: Sequence[str]) -> str:
        """How the join was made and what it missed, for the log."""
        missed = sorted(name for name, rows in zip(ids, self.rows, strict=True) if not rows)
        how = f"on its column {self.column!r}" if self.column is not None else "by position"
        how += f", through the samples' {self.through!r}" if self.through else ""
        how += " ({!r} is {!r} there)".format(*self.respelled) if self.respelled else ""
        text = f"Joined {len(ids) - len(missed):,} of {counted(len(ids), 'sample')} to "
        text += f"{self.table.source.name} {how}."
        if missed:
            text += f" Not in it: {quoted(missed, 3)}."
        if n_unused := len(self.table.rows) - len({row for rows in self.rows for row in rows}):
            text += f" It has {counted(n_unused, 'other row')}."
        return text


def id_columns(rows: pd.DataFrame) -> dict[str, set[str]]:
    """The columns that could hold ids, with their values. An age or a count could not."""
    found = {}
    for position, name in enumerate(rows.columns):
        values = texts(rows[name])
        known = distinct(values)
        mostly_unique = 2 * len(known) > len(values) - values.count(None)
        if all(map(_NUMBER.fullmatch, known)):
            is_key = len(known) == len(values) and all(map(str.isdigit, known))
            possible = _is_id_name(name) or (
                is_key and (position == 0 or not _numbers_the_rows(name, known))
            )
        else:
            possible = _is_id_name(name) or position == 0 or mostly_unique
        if known and possible:
            found[name] = known
    return found


def _is_id_name(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(heading_words(name)))


def _numbers_the_rows(name: str, values: set[str]) -> bool:
    counting = [{str(n + start) for n in range(len(values))} for start in (0, 1)]
    return not _is_id_name(name) and values in counting


def join(ids: pd.Index | None, known: pd.DataFrame, table: SampleTable, prefer: Conditions) -> Join:
    """Find each sample's rows in a sheet, by its id or by anything ``known`` that names it.

    Of several rows for one sample, those that meet the conditions in ``prefer`` are used.
    """
    ours: dict[str | None, Texts] = {} if ids is None else {None: ids.tolist()}
    for name, values in sorted(id_columns(known).items()):
        if _is_id_name(name) or (len(values) == len(known) and not _NUMBER.fullmatch(min(values))):
            ours[name] = texts(known[name])
    theirs = id_columns(table.rows)
    if table.id_column is not None:
        theirs.setdefault(table.id_column, distinct(texts(table.rows[table.id_column])))
    has_own_ids = any(_names_samples(*column, len(table.rows)) for column in theirs.items())
    if has_own_ids and _numbers_the_rows("row_name", theirs.get("row_name", {""})):
        del theirs["row_name"]  # it would join anything numbered, in whatever order that is
    column, through, matches = _best_match(
        ours, theirs, "" if ids is None else str(ids.name), table
    )
    if matches:
        rows = list(map(list, _rows(ours[through], column, matches, table)))
    elif ids is None and len(known) == len(table.rows) and not _has_ids(theirs, len(known)):
        _refuse_reordered(theirs, table)
        rows = [[row] for row in range(len(known))]
    else:
        raise _nothing_joined(ids, theirs, table)
    rows = _preferred(rows, table.rows, [*prefer, *_PRIMARY_DIAGNOSIS])
    respelled = min(((a, b[0]) for a, b in matches.items() if b != [a]), default=None)
    return Join(
        table, column if matches else None, through, rows, *_settle(rows, table.rows), respelled
    )


def _names_samples(name: str, values: set[str], n_rows: int) -> bool:
    return len(values) == n_rows and _is_id_name(name) and heading_words(name).startswith("sample")


def _has_ids(columns: dict[str, set[str]], n_rows: int) -> bool:
    return any(
        len(values) == n_rows and not all(map(_NUMBER.fullmatch, values))
        for values in columns.values()
    )


def _refuse_reordered(columns: dict[str, set[str]], table: SampleTable) -> None:
    """Row numbers out of order show that the sheet's order may not be the table's."""
    for name, values in columns.items():
        if len(values) == len(table.rows) and _numbers_the_rows("", values):
            numbers = table.rows[name].astype(int)
            if not numbers.is_monotonic_increasing:
                raise InputError(
                    f"The expression table has no sample ids, and {table.source.name} has been "
                    f"reordered: its rows are numbered {quoted(numbers, 3)}. "
                    "Give both tables a column of ids."
                )


def _best_match(
    ours: dict[str | None, Texts], theirs: dict[str, set[str]], id_name: str, table: SampleTable
) -> tuple[str, str | None, dict[str, list[str]]]:
    """The pair of columns that tells most samples apart; row numbers are the last resort."""
    scored = []
    for through, values in ours.items():
        names = distinct(values)
        exact = {name: others for name, others in theirs.items() if names <= others}
        if all(_numbers_the_rows(*column) for column in exact.items()):
            exact = theirs
        for column, others in sorted(exact.items()):
            matches = match_ids(names, others)
            by_chance = all(map(str.isdigit, others)) and not _is_id_name(column)
            if len(matches) > by_chance * 0.7 * min(len(names), len(others)):
                told_apart = len({tuple(found) for found in matches.values()})
                real = not _numbers_the_rows(column, others) and 2 * len(matches) > len(names)
                named = (
                    heading_words(column) == heading_words(through or id_name),
                    bool(re.search("sampl|specimen", heading_words(column))),
                    _is_id_name(column),
                )
                same = sum(found == [name] for name, found in matches.items())
                score = (real, told_apart, len(matches), through is None, same, named)
                scored.append((score, column, through, matches))
        if scored and max(entry[0] for entry in scored)[:2] == (True, len(values)):
            break
    if not scored:
        return "", None, {}
    top = max(entry[0] for entry in scored)
    best = [entry[1:] for entry in scored if entry[0] == top]
    if len({_rows(ours[through], column, found, table) for column, through, found in best}) > 1:
        raise InputError(
            f"The samples' ids fit the columns {quoted(column for column, *_ in best)} of "
            f"{table.source.name} equally well, but on different rows. "
            "Rename the right one 'sample'."
        )
    return best[0]


def _rows(
    names: Texts, column: str, matches: dict[str, list[str]], table: SampleTable
) -> tuple[tuple[int, ...], ...]:
    positions = defaultdict(list)
    for row, value in enumerate(texts(table.rows[column])):
        positions[value].append(row)
    return tuple(
        tuple(row for other in matches.get(name or "", ()) for row in positions[other])
        for name in names
    )


def _nothing_joined(
    ids: pd.Index | None, theirs: dict[str, set[str]], table: SampleTable
) -> InputError:
    name = table.source.name
    if ids is None:
        return InputError(
            f"The expression table has no sample ids, so it cannot be joined to {name}. "
            "Add a column of ids to it."
        )

    def likeness(column: str) -> tuple[bool, bool, int]:
        same_start = min(ids)[:4].casefold() == min(theirs[column])[:4].casefold()
        return same_start, _is_id_name(column), len(theirs[column])

    likely = max(sorted(theirs), key=likeness, default=None)
    there = (
        f"its column {likely!r} holds {quoted(sorted(theirs[likely]), 3)}"
        if likely is not None
        else "it has no column of ids"
    )
    return InputError(
        f"No sample is in {name}: the samples are {quoted(sorted(set(ids)), 3)}, while {there}. "
        "Check that the two tables come from the same study and name the samples alike."
    )


def _preferred(rows: list[list[int]], sheet: pd.DataFrame, prefer: Conditions) -> list[list[int]]:
    for wanted, values in prefer if any(len(own) > 1 for own in rows) else ():
        if (name := find_column(wanted, sheet.columns)) is not None:
            column = texts(sheet[name])
            keys, _ = known_values(values, column)
            meets = [value in keys for value in text_keys(column)]
            rows = [[row for row in own if meets[row]] or own for own in rows]
    return rows


def _settle(
    rows: list[list[int]], sheet: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, list[int]]]:
    """One row per sample: what its rows agree on."""
    cells = sheet.to_numpy(dtype=object)
    settled = np.full((len(rows), cells.shape[1]), np.nan, dtype=object)
    joined = [sample for sample, own in enumerate(rows) if own]
    settled[joined] = cells[[rows[sample][0] for sample in joined]]
    conflicts = defaultdict(list)
    for sample in (sample for sample in joined if len(rows[sample]) > 1):
        for position, column in enumerate(cells[rows[sample]].T.tolist()):
            values = {value for value in column if isinstance(value, str)}
            if len(values) > 1 and len(set(text_keys(list(values)))) > 1:
                conflicts[sheet.columns[position]].append(sample)
                values = set()
            settled[sample, position] = min(values, default=np.nan)
    return pd.DataFrame(settled, columns=sheet.columns, dtype=object), dict(conflicts)
