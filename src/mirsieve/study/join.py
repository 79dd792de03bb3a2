"""Joining a sample sheet to the samples."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.cohort.rules import WHERE_FORM, parse_rules
from mirsieve.cohort.samples.keys import Key, best_key, find_keys, nothing_joined, refuse_position
from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import counted, quoted
from mirsieve.readers import SampleTable
from mirsieve.study.columns import Texts, find_column, known_values, text_keys, texts

Conditions = Sequence[tuple[str, list[str]]]

_PRIMARY_DIAGNOSIS: Conditions = (
    ("diagnosis_is_primary_disease", ["true"]),
    ("classification_of_tumor", ["primary"]),
)


@dataclass(frozen=True)
class Join:
    """A sheet laid out by sample."""

    table: SampleTable
    key: Key | None  # None when joined by position
    rivals: tuple[Key, ...]  # they fit nearly as well, on other rows
    alternatives: tuple[str, ...]  # every other column that fits
    rows: list[list[int]]  # per sample, its rows of the sheet
    sheet: pd.DataFrame  # a row per sample; NaN where its rows disagree
    conflicts: dict[str, list[int]]  # per column, the samples whose rows disagree

    @property
    def ids(self) -> Texts:
        """The id on each row of the sheet."""
        if self.key is None:
            return [str(row + 1) for row in range(len(self.table.rows))]
        return texts(self.table.rows[self.key.column])

    def record(self, ids: Sequence[str], log: Log) -> None:
        """Log how the join was made and what it missed."""
        key, missed = self.key, [name for name, own in zip(ids, self.rows, strict=True) if not own]
        how = "by position" if key is None else _in_words(key)
        text = f"Joined {len(ids) - len(missed):,} of {counted(len(ids), 'sample')} to "
        text += f"{self.table.source.name} {how}."
        if missed:
            text += f" Not in it: {quoted(sorted(missed), 3)}."
        if n_unused := len(self.table.rows) - len({row for rows in self.rows for row in rows}):
            text += f" It has {counted(n_unused, 'other row')}."
        if self.rivals:
            text += f" The ids also fit {quoted(one.column for one in self.rivals)}, on other rows."
        is_doubtful = self.rivals or (key and key.matches.doubtful)
        log.add(
            "join",
            text,
            option="id_column",
            chosen=key and key.column,
            alternatives=self.alternatives,
            sure=not is_doubtful,
        )
        if n_several := sum(len(rows) > 1 for rows in self.rows):
            several = counted(n_several, "sample")
            log.add("join", f"Several rows describe {several}; kept what they agree on.")


def _in_words(key: Key) -> str:
    how = f"on its column {key.column!r}"
    if key.through:
        how += f", through the samples' {key.through!r}"
    found = key.matches.found
    if respelled := key.matches.doubtful or [name for name in found if found[name] != [name]]:
        how += f" ({min(respelled)!r} is {found[min(respelled)][0]!r} there)"
    return how


def join(
    ids: pd.Index | None,
    known: pd.DataFrame,
    table: SampleTable,
    options: LoadOptions,
) -> Join:
    """Find each sample's rows in a sheet, by its id or by anything ``known`` that names it.

    Of several rows for one sample, those that meet the conditions of ``where`` are used.
    """
    key: Key | None = None
    rivals: list[Key] = []
    if keys := find_keys(ids, known, table, options):
        key, rivals = best_key(keys, table, options)
        rows = key.rows
    elif ids is not None:
        raise nothing_joined(ids, table, options)
    else:
        refuse_position(len(known), table, options)
        rows = [[row] for row in range(len(known))]
    prefer = [*parse_rules(options.where, WHERE_FORM), *_PRIMARY_DIAGNOSIS]
    rows = _preferred(rows, table.rows, prefer)
    others = tuple(dict.fromkeys(one.column for one in keys if key and one.column != key.column))
    return Join(table, key, tuple(rivals), others, rows, *_settle(rows, table.rows))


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
