"""One matrix, on one scale and one set of miRNAs, from all expression tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from mirsieve.cohort.values.candidates import note_withdrawn, refuse_unknown_keep
from mirsieve.cohort.values.gaps import settle_missing
from mirsieve.cohort.values.judging import is_in_doubt
from mirsieve.cohort.values.part import Part, tidy
from mirsieve.cohort.values.reading import Expected
from mirsieve.cohort.values.scale import possible_scales
from mirsieve.cohort.values.stacking import on_shared, refuse_unlike_scales, unlike_logs
from mirsieve.cohort.values.studies import anchor_of, on_platform_of, share_a_platform
from mirsieve.cohort.values.units import Units
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import Missing, Scale
from mirsieve.mirnas.names import main_species
from mirsieve.readers import ExpressionTable
from mirsieve.study.tables import Tables


@dataclass(frozen=True)
class Measured:
    """The samples of all expression tables, on one scale and one set of miRNAs."""

    values: pd.DataFrame
    ids: pd.Index  # they may repeat
    controls: pd.DataFrame
    annotations: pd.DataFrame  # indexed by position
    origins: list[str]  # each sample's table
    tables: Sequence[ExpressionTable]
    scale: Scale
    scale_is_guessed: bool
    undetected: tuple[float, ...]
    missing: Missing
    has_ids: bool
    units: Units
    not_run: pd.DataFrame | None  # like ``values``: the gaps that were never measured


def read_values(tables: Tables, options: LoadOptions, expected: Expected, log: Log) -> Measured:
    """The values of all tables, as the options describe them."""
    return combine(tables.expression, options, log, expected)


def combine(
    tables: Sequence[ExpressionTable], options: LoadOptions, log: Log, reading: Expected
) -> Measured:
    """Tidy each table's features and values, then stack them."""
    refuse_unknown_keep(options, [name for table in tables for name in table.values.columns])
    are_studies = (options.batch or "").casefold() in ("source", "table")
    parts = [
        tidy(table, own, reading, log, alone=len(tables) == 1)
        for table, own in zip(tables, _options_of_each(tables, options, are_studies), strict=True)
    ]
    if len(parts) > 1:
        parts = _as_studies(parts, options, log) if are_studies else _as_one(parts, options, log)
    values = _stacked([part.values for part in parts])
    not_run = _stacked([part.not_run for part in parts])
    note_withdrawn(values.columns.tolist(), log)

    scale, anchor = parts[0].scale, parts[0].units.anchor
    declared = {part.missing for part in parts} - {None}
    meaning = declared.pop() if len(declared) == 1 else None
    missing = settle_missing(
        values.to_numpy(), not_run.to_numpy(), scale, options.missing, meaning, log
    )
    bases = {part.units.log_base for part in parts}
    return Measured(
        values=values,
        ids=_ids(tables),
        controls=pd.concat([part.controls for part in parts], join="inner"),
        annotations=pd.concat([table.annotations for table in tables], ignore_index=True),
        origins=[part.name for part in parts for _ in range(len(part.values))],
        tables=tables,
        scale=scale,
        scale_is_guessed=not (options.scale or tables[0].scale),
        undetected=tuple(sorted({code for part in parts for code in part.undetected})),
        missing=missing,
        has_ids=any(table.has_ids for table in tables),
        units=Units(
            direction_known=all(part.units.direction_known for part in parts),
            log_base=bases.pop() if len(bases) == 1 else None,
            anchor=anchor,
        ),
        not_run=not_run if not_run.to_numpy().any() else None,
    )


def _stacked(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return frames[0] if len(frames) == 1 else pd.concat(frames)


def _options_of_each(
    tables: Sequence[ExpressionTable], options: LoadOptions, are_studies: bool
) -> list[LoadOptions]:
    """One `scale=` may settle a doubt, but cannot make logs of one table and counts of another."""
    if options.scale is None or len(tables) == 1:
        return [options] * len(tables)
    judged = replace(options, scale=None)
    if are_studies:
        return [options if is_in_doubt(table, options.scale) else judged for table in tables]
    possible = [set(possible_scales(table.values.to_numpy())) for table in tables]
    possible = [own | {"ct"} if "log" in own else own for own in possible]  # differences of Ct
    return [options if set.intersection(*possible) else judged] * len(tables)


def _as_one(parts: list[Part], options: LoadOptions, log: Log) -> list[Part]:
    refuse_unlike_scales(parts)
    # The names come from the same table in whatever order the tables were given.
    leader = min(parts, key=lambda part: sorted(part.values.columns))
    parts = on_shared(parts, leader, log, near=False)
    if options.scale is None and (complaint := unlike_logs(parts)):
        raise InputError(complaint)
    return parts


def _as_studies(parts: list[Part], options: LoadOptions, log: Log) -> list[Part]:
    anchor = parts.index(anchor_of(parts))
    parts = on_shared(parts, parts[anchor], log, near=True)
    if share_a_platform(parts):
        return parts
    return on_platform_of(parts[anchor], parts, options.missing, log)


def _ids(tables: Sequence[ExpressionTable]) -> pd.Index:
    """All ids. An id in two tables is one patient, unless it is a row number or species differ."""
    first, *others = (table.values.index for table in tables)
    if not others:
        return first
    species = {main_species(table.values.columns) for table in tables} - {""}
    tally = Counter(name for table in tables for name in set(table.values.index))
    ids = [
        f"{table.source.name}:{name}"
        if not table.has_ids or (len(species) > 1 and tally[name] > 1)
        else name
        for table in tables
        for name in table.values.index
    ]
    return pd.Index(ids, name=first.name)
