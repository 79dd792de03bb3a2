"""All that is known about each sample: from its own table, from sheets and from its id."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import counted, quoted
from mirsieve.readers import SampleTable
from mirsieve.study import ids as sample_ids
from mirsieve.study import tcga
from mirsieve.study.columns import (
    Texts,
    column_or_pattern,
    distinct,
    find_column,
    text_key,
    text_keys,
    texts,
)
from mirsieve.study.join import Join, join
from mirsieve.study.profiles import ColumnProfile, profiles_of
from mirsieve.study.tables import Tables
from mirsieve.study.values.reading import Measured

# For a column, the rows to which two files give different values, and the later file's name.
Disputes = dict[str, dict[int, str]]


@dataclass(frozen=True)
class Samples:
    """Every sample of the expression tables, before any is left out."""

    ids: list[str]  # as written: they may repeat
    sheet: pd.DataFrame
    joins: list[Join]
    barcodes: list[tcga.Barcode]
    place: str  # where columns are looked for, for messages
    disputes: Disputes

    @cached_property
    def profiles(self) -> list[ColumnProfile]:
        """What each column, and each part of the samples' names, holds."""
        return profiles_of(self.ids, self.sheet, parts=not all(self.barcodes))

    def values_of(self, spec: str, option: str) -> tuple[Texts, str | None]:
        """The values of a column or pattern, and the column's name if it is one."""
        return column_or_pattern(spec, self.ids, self.sheet, self.place, option)

    def required(self, spec: str, option: str, kept: Sequence[int]) -> tuple[Texts, str | None]:
        """The same, unless these samples' rows disagree on it or a pattern misses some of them."""
        values, column = self.values_of(spec, option)
        self.refuse_conflicts(column, kept)
        if column is None and (missed := [self.ids[row] for row in kept if values[row] is None]):
            raise InputError(
                f"The pattern of {mention(option)} does not match "
                f"{counted(len(missed), 'sample')}: {quoted(sorted(missed))}. "
                "Change it, or leave them out with `leave_out=`."
            )
        return values, column

    def names(self) -> Iterator[tuple[str, Texts]]:
        """What the samples are called: their ids, and their titles if they have any."""
        yield "ids", list(self.ids)
        for wanted in ("title", "sample_title", "sample_name", "sample_id", "sample"):
            if (column := find_column(wanted, self.sheet.columns)) is not None:
                yield f"column {column!r}", texts(self.sheet[column])

    def refuse_conflicts(self, column: str | None, kept: Sequence[int]) -> None:
        """Stop if a sheet gives one of these samples two values of a column that matters."""
        self.refuse_disputes(column, kept)
        for one in self.joins:
            rows = sorted(set(one.conflicts.get(column or "", ())) & set(kept))
            if column is not None and rows and self.sheet[column].iloc[rows].isna().any():
                first = min(rows, key=self.ids.__getitem__)
                values = one.table.rows[column].iloc[one.rows[first]].dropna()
                raise InputError(
                    f"{one.table.source.name} has rows that disagree on {column!r} for "
                    f"{quoted(sorted({self.ids[row] for row in rows}))}: the first has "
                    f"{quoted(sorted(set(values)))}. Keep one row for each, pick rows with "
                    "`where=`, or leave them out with `leave_out=`."
                )

    def refuse_disputes(self, column: str | None, kept: Iterable[int]) -> None:
        """The same for two files that disagree."""
        files = self.disputes.get(column or "", {})
        if rows := [row for row in kept if row in files]:
            raise InputError(
                f"{files[rows[0]]} and an earlier table disagree on {column!r} for "
                f"{quoted(sorted({self.ids[row] for row in rows}))}. Correct or remove that column "
                "in one of them. If these are different samples, give them different ids."
            )


def join_sheets(measured: Measured, tables: Tables, options: LoadOptions, log: Log) -> Samples:
    """Join each sheet (given as the tables that its file holds), then add what ids imply."""
    ids, sheet = measured.ids.tolist(), measured.annotations
    joins: list[Join] = []
    disputes: Disputes = {}
    for candidates in tables.sheets:
        one = _choose(measured.ids if measured.has_ids else None, sheet, candidates, options, log)
        one.table.record(log)
        one.record(ids, log)
        sheet = _overlay(sheet, one, not joins, options.outcome_columns, disputes, log)
        joins.append(one)
    sources = [one.table.source for one in joins] or [table.source for table in measured.tables]
    place = " with ".join(source.name for source in sources[:2])
    samples = Samples(ids, sheet.copy(), joins, tcga.barcodes(ids, sheet), place, disputes)
    for name, values in _derived(samples, measured, options, log):
        samples.sheet[name] = pd.Series(values, dtype=object)
    return samples


def _choose(
    ids: pd.Index | None,
    known: pd.DataFrame,
    candidates: Sequence[SampleTable],
    options: LoadOptions,
    log: Log,
) -> Join:
    """The only table that fits, or the fullest of those that agree on the outcome."""
    joins, errors = [], []
    for table in candidates:
        try:
            joins.append(join(ids, known, table, options))
        except InputError as error:
            errors.append(error)
    if not joins:
        raise errors[0]

    outcome = options.outcome_columns[-1] if options.outcome_columns else None

    def labels(one: Join) -> Texts:
        column = find_column(outcome, one.sheet.columns) if outcome else None
        return text_keys(texts(one.sheet[column])) if column else [None] * len(one.rows)

    joins.sort(
        key=lambda one: (
            labels(one).count(None),
            one.rows.count([]),
            -one.sheet.shape[1],
            one.table.source.name,
        )
    )
    if any(len(distinct(values)) > 1 for values in zip(*map(labels, joins), strict=True)):
        names = [one.table.source.name for one in joins if distinct(labels(one))]
        raise InputError(
            f"The tables {quoted(names)} disagree on {outcome!r}. "
            f"Name the one to use, as in {mention('samples', names[0])}.",
            alternatives=names,
        )
    if len(candidates) > 1:
        chosen, *others = (one.table.source.name for one in joins)
        log.add(
            "join",
            f"Of {len(candidates)} tables, took the fullest that fits: {chosen}.",
            option="samples",
            chosen=chosen,
            alternatives=tuple(others),
        )
    return joins[0]


def _overlay(
    known: pd.DataFrame,
    one: Join,
    is_first: bool,
    outcome: Sequence[str],
    disputes: Disputes,
    log: Log,
) -> pd.DataFrame:
    """Add a sheet's columns. The first sheet may replace the outcome, or a whole column, that came
    with the values. Otherwise it only fills gaps: half a column in other terms splits patients.
    """
    shared = [name for name in known.columns if name in one.sheet.columns]
    new, file = one.sheet.copy(), one.table.source.name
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


def _derived(
    samples: Samples, measured: Measured, options: LoadOptions, log: Log
) -> Iterator[tuple[str, Texts]]:
    sheet = samples.sheet
    if len(measured.tables) > 1:
        yield "table" if "source" in sheet else "source", list(measured.origins)
    types = tcga.sample_types(samples.barcodes)
    own = texts(sheet.get("sample_type", pd.Series([None] * len(types))))
    if any(types) and not _wants_own_types(own, types, options):
        if any(own):
            yield "sample_type_in_sheet", own
        log.add("labels", "'sample_type', tumour or normal, is read from the barcodes.")
        found = zip(types, own, samples.barcodes, strict=True)
        yield "sample_type", [new if len(code) > 1 else old for new, old, code in found]
    if "class" not in sheet and not samples.joins and measured.has_ids:
        classes = sample_ids.classes_in(samples.ids)
        if classes and not any(samples.barcodes):
            named = quoted(sorted(distinct(classes)))
            log.add("labels", f"Made the column 'class' from the ids: {named}.")
            yield "class", classes
    marks = (sample_ids.batch_marks(names) for _, names in samples.names())
    if batches := next(filter(None, marks), None):
        yield "batch_in_name", batches


def _wants_own_types(own: Texts, derived: Texts, options: LoadOptions) -> bool:
    """Whether the sheet's sample types say more than the barcodes, or are asked for by name."""
    asked = text_key(f"{options.where} {options.recode} {options.positive}")
    named = any(value in asked for value in distinct(text_keys(own)) - {"tumor", "normal"})
    return named or len(distinct(derived)) == 1 < len(distinct(own))
