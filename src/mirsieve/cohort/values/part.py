"""One expression table made tidy: named, judged, cleaned, and with one column for each miRNA."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.cohort.values import candidates, features
from mirsieve.cohort.values.aliases import is_alias_table
from mirsieve.cohort.values.cleaning import checked, impossible_cells, without_codes
from mirsieve.cohort.values.judging import judge
from mirsieve.cohort.values.probes import named_probes
from mirsieve.cohort.values.reading import Expected
from mirsieve.cohort.values.scale import undetected_codes
from mirsieve.cohort.values.units import Units
from mirsieve.core.decisions import Log
from mirsieve.core.options.values import ValueOptions
from mirsieve.core.options.words import Missing, Scale
from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.readers import ExpressionTable


@dataclass(frozen=True, eq=False)
class Part:
    """A table's share of a cohort."""

    name: str
    values: pd.DataFrame
    not_run: pd.DataFrame  # like ``values``: the gaps that were never measured
    controls: pd.DataFrame
    scale: Scale
    units: Units
    missing: Missing | None  # where the producer says
    undetected: tuple[float, ...]  # the Cts that were read as gaps


def tidy(
    table: ExpressionTable, options: ValueOptions, reading: Expected, log: Log, *, alone: bool
) -> Part:
    """Make a part of a table, which is named in the log unless it is ``alone``."""
    name, whole = table.source.name, table.values
    table.record(log, named=not alone)
    renames = options.aliases is not None and is_alias_table(options.aliases)
    unnamed = np.zeros(whole.shape[1], dtype=bool)
    if options.aliases is not None and not renames:
        names = named_probes(whole.columns, options.aliases, name, log)
        if not names.equals(whole.columns):
            unnamed = (names == whole.columns) & [not looks_like_mirna(one) for one in names]
        whole = whole.set_axis(names, axis=1)
    frame = candidates.split_controls(
        whole.loc[:, ~unnamed] if unnamed.any() else whole, name, log
    )[0]
    if reading.sets_oddities_aside and (odd := candidates.strangers(frame, options, log)).any():
        frame = frame.loc[:, ~odd]
    is_candidate = whole.columns.isin(frame.columns)
    controls = whole.loc[:, ~is_candidate]
    if table.controls is not None:
        controls = pd.concat([controls, table.controls.set_axis(whole.index)], axis=1)
    not_run = (
        np.zeros(frame.shape, bool) if table.not_run is None else table.not_run[:, is_candidate]
    )

    scale, units = judge(frame, table, options, reading, log, "" if alone else f" in {name}")
    if reading.sets_oddities_aside:
        wrong = impossible_cells(frame, scale, name, log, each_alone=reading.each_alone)
        if wrong is not None:
            frame, not_run = frame.mask(wrong), not_run | wrong
    codes: tuple[float, ...] = ()
    if scale == "ct":
        codes = undetected_codes(frame.to_numpy(), own=not reading.each_alone)
        frame, controls = without_codes(frame, codes, log), without_codes(controls, codes, Log())
    frame = checked(frame, scale, name, log)
    if renames and options.aliases is not None:
        frame = features.renamed(frame, options.aliases, log)
    frame, not_run = features.collapsed(frame, not_run, scale, log)
    controls = features.collapsed(controls, np.zeros(controls.shape, bool), scale, Log())[0]
    marks = pd.DataFrame(not_run, frame.index, frame.columns, copy=False)
    return Part(name, frame, marks, controls, scale, units, table.missing, codes)
