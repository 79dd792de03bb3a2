"""All that is known about each sample: from its own table, from sheets and from its id."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided, mention
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import counted, quoted
from mirsieve.study import tcga
from mirsieve.study.columns import (
    Texts,
    column_or_pattern,
    distinct,
    find_column,
    text_keys,
    texts,
    unified,
)
from mirsieve.study.ids import unique_ids
from mirsieve.study.join import Join, join_rules, join_sheet, table_of
from mirsieve.study.profiles import ColumnProfile, profiles_of
from mirsieve.study.tables import Tables
from mirsieve.study.values.reading import Measured

# For a column, the rows to which two files give different values, and the later file's name.
Disputes = dict[str, dict[int, str]]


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
        """The values of a column or pattern, and the column's name if it is join."""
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
        """The same for two files that disagree."""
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
