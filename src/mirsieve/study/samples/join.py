"""Joining sample sheets to the samples, by the rule that the study gives for each.

`join_sheet` finds each sample's rows in one sheet. `join_sheets` lays all sheets over what the
expression tables say, and gives `Samples`: all that is known about each sample.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided, mention
from mirsieve.core.options.samples import Condition, LoadOptions, as_list
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.study import tcga
from mirsieve.study.cells.columns import (
    Texts,
    column_or_pattern,
    distinct,
    find_column,
    known_values,
    required_column,
    rows_by_value,
    text_keys,
    texts,
    unified,
)
from mirsieve.study.cells.text import text_frame
from mirsieve.study.files.records import SampleTable, Tables
from mirsieve.study.samples.ids import unique_ids
from mirsieve.study.samples.matching import match_ids
from mirsieve.study.samples.profiles import ColumnProfile, profiles_of
from mirsieve.study.values.reading import Measured

# The GDC's own fields for the row of the primary diagnosis, among a patient's several.
_PRIMARY_DIAGNOSIS = (
    Condition("diagnosis_is_primary_disease", ("true",)),
    Condition("classification_of_tumor", ("primary",)),
)
# For a column, the rows to which two files give different values, and the later file's name.
Disputes = dict[str, dict[int, str]]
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

    @cached_property
    def joined_rows(self) -> set[int]:
        """The rows of the sheet that describe some sample."""
        return {row for rows in self.rows for row in rows}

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
        if n_unused := len(self.table.rows) - len(self.joined_rows):
            text += f" It has {counted(n_unused, 'other row')}."
        log.add("join", text, option="id_column", chosen=rule.id_column)
        if n_several := sum(len(rows) > 1 for rows in self.rows):
            several = counted(n_several, "sample")
            log.add("join", f"Several rows describe {several}; kept what they agree on.")


@dataclass(frozen=True)
class Samples:
    """Every sample of the expression tables, before any is left out."""

    ids: list[str]  # as written: they may repeat
    unique_ids: list[str]  # with the repeats numbered
    sheet: pd.DataFrame
    joins: list[Join]
    place: str  # where columns are looked for, for messages
    disputes: Disputes

    @cached_property
    def barcodes(self) -> list[tcga.Barcode]:
        """Each sample's TCGA or TARGET barcode, in its parts; empty where it has none."""
        return tcga.barcodes(self.ids, self.sheet)

    @cached_property
    def profiles(self) -> list[ColumnProfile]:
        """What each column, and each part of the samples' names, holds."""
        return profiles_of(self.ids, self.sheet, parts=not all(self.barcodes))

    def values_of(self, spec: str, option: str) -> tuple[Texts, str | None]:
        """The values of a column or pattern, and the column's name if ``spec`` is a column."""
        return column_or_pattern(spec, self.ids, self.sheet, self.place, option)

    def required(self, spec: str, option: str, kept: Sequence[int]) -> tuple[Texts, str | None]:
        """`values_of`, refused if these samples' rows disagree or a pattern misses any of them."""
        values, column = self.values_of(spec, option)
        self.refuse_conflicts(column, kept)
        if column is None and (missed := [self.ids[row] for row in kept if values[row] is None]):
            raise InputError(
                f"The pattern of {mention(option)} does not match "
                f"{counted(len(missed), 'sample')}: {quoted(sorted(missed))}. "
                "Change it, or leave them out with `leave_out=`."
            )
        return values, column

    def names(self) -> Iterator[tuple[str | None, Texts]]:
        """What the samples are called: their ids (under None), then each column of titles."""
        yield None, list(self.ids)
        for wanted in ("title", "sample_title", "sample_name", "sample_id", "sample"):
            if (column := find_column(wanted, self.sheet.columns)) is not None:
                yield column, texts(self.sheet[column])

    def refuse_conflicts(self, column: str | None, kept: Sequence[int]) -> None:
        """Stop if a sheet gives one of these samples two values of a column that matters."""
        self.refuse_disputes(column, kept)
        for join in self.joins:
            rows = sorted(set(join.conflicts.get(column or "", ())) & set(kept))
            if column is not None and rows and self.sheet[column].iloc[rows].isna().any():
                first = min(rows, key=self.ids.__getitem__)
                values = join.table.rows[column].iloc[join.rows[first]].dropna()
                raise InputError(
                    f"{join.table.source.name} has rows that disagree on {column!r} for "
                    f"{quoted(sorted({self.ids[row] for row in rows}))}: the first has "
                    f"{quoted(sorted(set(values)))}. Keep one row for each, pick rows with "
                    "`where=`, or leave them out with `leave_out=`."
                )

    def refuse_disputes(self, column: str | None, kept: Iterable[int]) -> None:
        """Stop if two files give one of these samples different values of a column."""
        files = self.disputes.get(column or "", {})
        if rows := [row for row in kept if row in files]:
            raise InputError(
                f"{files[rows[0]]} and an earlier table disagree on {column!r} for "
                f"{quoted(sorted({self.ids[row] for row in rows}))}. Correct or remove that column "
                "in one of them. If these are different samples, give them different ids."
            )


def join_sheets(measured: Measured, tables: Tables, options: LoadOptions, log: Log) -> Samples:
    """Join each sheet as the options say, then add the derived columns."""
    if options.derive is None:
        raise Undecided("derive")
    samples = without_sheets(measured)
    for rule, in_file in zip(join_rules(tables.sheets, options), tables.sheets, strict=True):
        join = join_sheet(samples.ids, samples.sheet, table_of(in_file, rule), rule, options)
        join.record(samples.ids, log)
        samples = with_sheet(samples, join, options, log)
    sheet = samples.sheet.copy()
    if len(measured.tables) > 1:
        name = "table" if "source" in sheet else "source"
        sheet[name] = pd.Series(list(measured.origins), dtype=object)
    for name, values in _derived(samples, options.derive, log):
        sheet[name] = pd.Series(values, dtype=object)
    unique = unique_ids(samples.ids, measured.values.to_numpy(), sheet)
    if renamed := sorted(set(unique) - set(samples.ids)):
        log.add("samples", f"Numbered the repeats of an id: {quoted(renamed, 3)}.")
    return replace(samples, sheet=sheet, unique_ids=unique)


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


def table_of(in_file: Sequence[SampleTable], rule: JoinRule) -> SampleTable:
    """The table of a file that the rule names, with a row for each sample."""
    table = in_file[0]
    if len(in_file) > 1:
        if rule.sheet_table is None:
            raise Undecided("sheet_table")
        by_name = {table.name_in_file: table for table in in_file}
        if rule.sheet_table not in by_name:
            raise InputError(
                f"{table.source.name.removesuffix(f':{table.name_in_file}')} has no table "
                f"{rule.sheet_table!r}. "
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
    rows_by_id = rows_by_value(theirs)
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


def without_sheets(measured: Measured) -> Samples:
    """The samples, with only what the expression tables say about them."""
    ids = measured.ids.tolist()
    place = " with ".join(table.source.name for table in measured.tables[:2])
    return Samples(ids, ids, measured.annotations, [], place, {})


def with_sheet(samples: Samples, join: Join, options: LoadOptions, log: Log) -> Samples:
    """The samples, with one more sheet's columns."""
    disputes = {column: dict(files) for column, files in samples.disputes.items()}
    sheet = _overlay(samples.sheet, join, not samples.joins, options.outcome_columns, disputes, log)
    joins = [*samples.joins, join]
    place = " with ".join(join.table.source.name for join in joins[:2])
    return replace(samples, sheet=sheet, joins=joins, place=place, disputes=disputes)


def _overlay(
    known: pd.DataFrame,
    join: Join,
    is_first: bool,
    outcome: Sequence[str],
    disputes: Disputes,
    log: Log,
) -> pd.DataFrame:
    """Add a sheet's columns. The first sheet may replace the outcome, or a whole column, that came
    with the values. Otherwise it only fills gaps: half a column in other terms splits patients.
    """
    shared = [name for name in known.columns if name in join.sheet.columns]
    new, file = join.sheet.copy(), join.table.source.name
    for name in shared:
        pairs = list(zip(text_keys(texts(known[name])), text_keys(texts(new[name])), strict=True))
        differing = [row for row, pair in enumerate(pairs) if len(distinct(pair)) > 1]
        samples = counted(len(differing), "sample")
        is_whole = all(later for old, later in pairs if old)
        is_outcome = any(name == find_column(wanted, shared) for wanted in outcome)
        if differing and is_first and (is_whole or is_outcome):
            log.add("join", f"The sheet's {name!r} replaces the earlier one; {samples} differ.")
            continue
        if differing:
            disputes.setdefault(name, {}).update(dict.fromkeys(differing, file))
            log.add("join", f"Kept the earlier {name!r}; {file} differs for {samples}.")
        takes_new = np.array([old in (None, later) for old, later in pairs])
        new[name] = np.where(new[name].notna() & takes_new, new[name], known[name])
    return pd.concat([new, known.drop(columns=shared)], axis=1)


def _derived(samples: Samples, derive: Mapping[str, str], log: Log) -> Iterator[tuple[str, Texts]]:
    """The new columns. One that takes the name of a sheet's column moves that aside."""
    for name, rule in derive.items():
        in_sheet: Texts = (
            texts(samples.sheet[name]) if name in samples.sheet else [None] * len(samples.ids)
        )
        if any(in_sheet):
            yield f"{name}_in_sheet", in_sheet
        if rule == "barcodes":
            types = zip(
                tcga.sample_types(samples.barcodes), in_sheet, samples.barcodes, strict=True
            )
            yield name, [new if len(code) > 1 else old for new, old, code in types]
            evidence = f"{name!r}, tumour or normal, is read from the barcodes."
        else:
            values = unified(samples.values_of(rule, "derive")[0])
            yield name, values
            evidence = (
                f"Made the column {name!r} from the names: {quoted(sorted(distinct(values)))}."
            )
        log.add("labels", evidence, option="derive", chosen=dict(derive))
