"""Joining one sample sheet to the samples, by the rule that the study gives for it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided, mention
from mirsieve.core.options.samples import Condition, LoadOptions, as_list
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.study.cells.text import text_frame
from mirsieve.study.columns import (
    Texts,
    distinct,
    find_column,
    known_values,
    no_column,
    text_keys,
    texts,
)
from mirsieve.study.matching import match_ids
from mirsieve.study.tables import SampleTable

# The GDC's own fields for the row of the primary diagnosis, among a patient's several.
_PRIMARY_DIAGNOSIS = (
    Condition("diagnosis_is_primary_disease", ("true",)),
    Condition("classification_of_tumor", ("primary",)),
)
JOIN_KEYS = ("sheet_table", "sheet_samples_in", "id_column", "id_through", "id_match")


@dataclass(frozen=True)
class JoinRule:
    """One sheet's values of the options of the same names; None where one is not given."""

    sheet_table: str | None = None
    sheet_samples_in: str | None = None
    id_column: str | None = None
    id_through: str | None = None
    id_match: str | None = None


@dataclass(frozen=True)
class Join:
    """A sheet laid out by sample."""

    table: SampleTable
    rule: JoinRule
    rows: list[list[int]]  # per sample, its rows of the sheet
    sheet: pd.DataFrame  # a row per sample; NaN where its rows disagree
    conflicts: dict[str, list[int]]  # per column, the samples whose rows disagree
    example: tuple[str, str] | None  # of an id that the sheet spells otherwise

    @property
    def ids(self) -> Texts:
        """The id on each row of the sheet."""
        if self.rule.id_column is None:
            return [str(row + 1) for row in range(len(self.table.rows))]
        return texts(self.table.rows[self.rule.id_column])

    def record(self, ids: Sequence[str], log: Log) -> None:
        """Log how the sheet was read and joined, and what the join missed."""
        self.table.record(log)
        rule = self.rule
        how = "by position" if rule.id_column is None else f"on its column {rule.id_column!r}"
        if rule.sheet_samples_in == "columns":
            how = "on its header, with the samples in columns"
        if rule.id_through:
            how += f", through the samples' {rule.id_through!r}"
        if self.example:
            how += " ({!r} is {!r} there)".format(*self.example)
        missed = [name for name, rows in zip(ids, self.rows, strict=True) if not rows]
        text = f"Joined {len(ids) - len(missed):,} of {counted(len(ids), 'sample')} to "
        text += f"{self.table.source.name} {how}."
        if missed:
            text += f" Not in it: {quoted(sorted(missed), 3)}."
        if n_unused := len(self.table.rows) - len({row for rows in self.rows for row in rows}):
            text += f" It has {counted(n_unused, 'other row')}."
        log.add("join", text, option="id_column", chosen=rule.id_column)
        if n_several := sum(len(rows) > 1 for rows in self.rows):
            several = counted(n_several, "sample")
            log.add("join", f"Several rows describe {several}; kept what they agree on.")


def join_rules(sheets: Sequence[Sequence[SampleTable]], options: LoadOptions) -> list[JoinRule]:
    """What the options say about each sheet. ``sheets`` holds the tables of each file."""
    if options.id_column and not sheets:
        raise InputError(
            "`id_column=` names a column of the sample sheet, and there is none. For a column of "
            f"the expression table, give {mention('sample_column', options.id_column)}."
        )
    by_key = [_for_each_sheet(key, getattr(options, key), len(sheets)) for key in JOIN_KEYS]
    rules = [JoinRule(*values) for values in zip(*by_key, strict=True)]
    if len(as_list(options.id_column)) == 1 < len(sheets):
        # One name for several sheets is meant for those that have such a column.
        has_column = [
            any(find_column(rule.id_column or "", table.rows.columns) for table in in_file)
            for rule, in_file in zip(rules, sheets, strict=True)
        ]
        if any(has_column):
            pairs = zip(rules, has_column, strict=True)
            return [rule if has else replace(rule, id_column=None) for rule, has in pairs]
    return rules


def _for_each_sheet(key: str, given: str | Sequence[str] | None, n_sheets: int) -> Texts:
    values: Texts = [value or None for value in as_list(given)] or [None]
    if len(values) not in (1, n_sheets):
        raise InputError(
            f"{mention(key)} has {len(values)} values for {counted(n_sheets, 'sample sheet')}. "
            "Give one for all of them, or one for each."
        )
    return values * n_sheets if len(values) == 1 else values


def table_name(table: SampleTable) -> str:
    """What a table is called within its file."""
    return table.source.name.split(":", 1)[-1]


def table_of(in_file: Sequence[SampleTable], rule: JoinRule) -> SampleTable:
    """The table of a file that the rule names, with a row for each sample."""
    table = in_file[0]
    if len(in_file) > 1:
        if rule.sheet_table is None:
            raise Undecided("sheet_table")
        by_name = {table_name(table): table for table in in_file}
        if rule.sheet_table not in by_name:
            raise InputError(
                f"{table.source.name.split(':')[0]} has no table {rule.sheet_table!r}. "
                f"{closest(rule.sheet_table, by_name)} Choose one with `sheet_table=`.",
                alternatives=by_name,
            )
        table = by_name[rule.sheet_table]
    return turned(table) if rule.sheet_samples_in == "columns" else table


def turned(table: SampleTable) -> SampleTable:
    """A sheet that has a column for each sample, with its header as the column ``sample``."""
    cells = table.rows.fillna("").to_numpy(dtype=object)
    names = [name or f"row_{row + 1}" for row, name in enumerate(cells[:, 0])]
    ids = np.array(table.rows.columns[1:], dtype=object)
    rows = text_frame(np.column_stack([ids, cells[:, 1:].T]), ["sample", *names])
    return replace(table, rows=rows, id_column="sample")


def join_sheet(
    ids: Sequence[str],
    known: pd.DataFrame,
    table: SampleTable,
    rule: JoinRule,
    options: LoadOptions,
) -> Join:
    """Find each sample's rows in a sheet. ``known`` is what earlier tables say of the samples."""
    if rule.id_match == "position":
        if len(table.rows) != len(ids):
            raise InputError(
                f"{table.source.name} has {counted(len(table.rows), 'row')} for "
                f"{counted(len(ids), 'sample')}, so `id_match=` cannot join them by position. "
                "Give both tables a column of ids."
            )
        rows = [[row] for row in range(len(ids))]
        return Join(table, replace(rule, id_column=None), rows, *_settle(rows, table.rows), None)
    if rule.id_column is None or rule.id_match is None:
        raise Undecided("id_match" if rule.id_column else "id_column")
    column = required_column(rule.id_column, table.rows, table.source.name, "id_column")
    ours: Texts = list(ids)
    if rule.id_through is not None:
        place = "What is known of the samples"
        ours = texts(known[required_column(rule.id_through, known, place, "id_through")])
    theirs = texts(table.rows[column])
    matches = match_ids(distinct(ours), distinct(theirs), options.id_pattern, rule.id_match).found
    if not matches:
        raise InputError(
            f"{nothing_joins(ours, table, column)} "
            "Change `id_column=`, `id_match=` or `id_pattern=`."
        )
    rows = rows_by_sample(ours, theirs, matches)
    rows = _preferred(rows, table.rows, [*options.conditions, *_PRIMARY_DIAGNOSIS])
    respelled = ((name, others[0]) for name, others in matches.items() if others != [name])
    example = min(respelled, default=None)
    return Join(table, replace(rule, id_column=column), rows, *_settle(rows, table.rows), example)


def required_column(wanted: str, sheet: pd.DataFrame, place: str, option: str) -> str:
    """A column's name as the sheet spells it, or an error with the nearest."""
    column = find_column(wanted, sheet.columns)
    if column is None:
        raise no_column(wanted, list(sheet.columns), place, option)
    return column


def nothing_joins(ids: Texts, table: SampleTable, column: str | None) -> str:
    """A sentence that shows the ids on both sides of a failed join."""
    there = "it has no column of ids"
    if column is not None:
        there = (
            f"its column {column!r} holds {quoted(sorted(distinct(texts(table.rows[column]))), 3)}"
        )
    return (
        f"No sample is in {table.source.name}: the samples are "
        f"{quoted(sorted(distinct(ids)), 3)}, while {there}."
    )


def rows_by_sample(ours: Texts, theirs: Texts, matches: dict[str, list[str]]) -> list[list[int]]:
    """For each of our ids, the rows at which the ids that it matches stand among theirs."""
    rows_by_id = defaultdict(list)
    for row, name in enumerate(theirs):
        rows_by_id[name].append(row)
    return [
        [row for other in matches.get(name or "", ()) for row in rows_by_id[other]] for name in ours
    ]


def _preferred(
    rows: list[list[int]], sheet: pd.DataFrame, conditions: Sequence[Condition]
) -> list[list[int]]:
    """Of a sample's several rows, those that have the wanted values, if any do."""
    if max(map(len, rows)) < 2:
        return rows
    for condition in conditions:
        if (name := find_column(condition.column, sheet.columns)) is not None:
            column = texts(sheet[name])
            wanted, _ = known_values(condition.values, column)
            meets = [value in wanted for value in text_keys(column)]
            rows = [[row for row in several if meets[row]] or several for several in rows]
    return rows


def _settle(
    rows: list[list[int]], sheet: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, list[int]]]:
    """One row per sample: what its rows agree on."""
    cells = sheet.to_numpy(dtype=object)
    settled = np.full((len(rows), cells.shape[1]), np.nan, dtype=object)
    joined = [sample for sample in range(len(rows)) if rows[sample]]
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
