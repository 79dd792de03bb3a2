"""One matrix, on one scale and one set of miRNAs, from all expression tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from mirsieve.cohort.values import features
from mirsieve.cohort.values.cleaning import (
    checked,
    refuse_unlike_logs,
    settle_missing,
    settle_scale,
    without_codes,
)
from mirsieve.cohort.values.scale import undetected_codes
from mirsieve.cohort.values.units import Units
from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import Missing, Scale
from mirsieve.mirnas.names import main_species
from mirsieve.readers import ExpressionTable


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
    units: Units = field(default_factory=Units)
    not_run: pd.DataFrame | None = None  # like ``values``: the gaps that were never measured


def combine(
    tables: Sequence[ExpressionTable], options: LoadOptions, log: Log, panel_scale: Scale | None
) -> Measured:
    """Tidy each table's features and values, then stack them."""
    names = [table.source.name for table in tables]
    parts = []
    for table, name in zip(tables, names, strict=True):
        table.record(log, named=len(tables) > 1)
        parts.append(features.split_controls(table.values, name, log))
    scale = settle_scale([part[0].to_numpy() for part in parts], tables, options, log, panel_scale)
    frames, controls, undetected = [], [], set[float]()
    for (frame, control), name in zip(parts, names, strict=True):
        if scale == "ct":
            # A panel knows its own codes. The file's would make a score depend on other samples.
            codes = undetected_codes(frame.to_numpy(), own=panel_scale is None)
            frame, control = without_codes(frame, codes, log), without_codes(control, codes, Log())
            undetected.update(codes)
        frame = checked(frame, scale, name, log)
        if options.aliases is not None:
            frame = features.renamed(frame, options.aliases, log)
        frames.append(features.collapsed(frame, scale, log))
        controls.append(features.collapsed(control, scale, Log()))
    values = frames[0] if len(frames) == 1 else features.on_shared(frames, names, log)
    origins = [name for name, frame in zip(names, frames, strict=True) for _ in frame.index]
    if len(frames) > 1 and scale == "log" and options.scale is None:
        refuse_unlike_logs(values.to_numpy(), origins)

    declared = {table.missing for table in tables} - {None}
    missing = declared.pop() if len(declared) == 1 else None
    return Measured(
        values=values,
        ids=_ids(tables),
        controls=pd.concat(controls, join="inner"),
        annotations=pd.concat([table.annotations for table in tables], ignore_index=True),
        origins=origins,
        tables=tables,
        scale=scale,
        scale_is_guessed=not (options.scale or tables[0].scale),
        undetected=tuple(sorted(undetected)),
        missing=settle_missing(values.to_numpy(), scale, missing, options, log),
        has_ids=any(table.has_ids for table in tables),
    )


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
