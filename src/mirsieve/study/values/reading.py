"""One matrix, on one scale and one set of miRNAs, from all expression tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import Undecided
from mirsieve.core.options.reading import BASES, PER_TABLE, LogBase, ValueOptions
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.options.words import Missing, Scale
from mirsieve.core.wording import counted
from mirsieve.mirnas.names import main_species
from mirsieve.study.files.records import ExpressionTable, Tables
from mirsieve.study.values import features
from mirsieve.study.values.aliases import is_alias_table, renamed
from mirsieve.study.values.cleaning import checked, customary_codes, impossible_cells, without_codes
from mirsieve.study.values.studies import Part, as_one_study, as_studies, stacked
from mirsieve.study.values.units import SCALE_WORDS, Expected, Units


@dataclass(frozen=True)
class Measured:
    """The samples of all expression tables, on one scale and one set of miRNAs."""

    values: pd.DataFrame
    ids: pd.Index  # they may repeat
    controls: pd.DataFrame
    annotations: pd.DataFrame  # indexed by position
    origins: list[str]  # each sample's table
    tables: Sequence[ExpressionTable]
    parts: Sequence[Part]  # each table on its own scale and miRNAs
    scale: Scale
    scale_is_guessed: bool
    undetected: tuple[float, ...]
    missing: Missing
    has_ids: bool
    units: Units
    not_run: pd.DataFrame | None  # like ``values``: the gaps that were never measured


def read_values(tables: Tables, options: LoadOptions, expected: Expected, log: Log) -> Measured:
    """The values of all tables, as the options describe them."""
    parts = _tidy_parts(tables.expression, options, expected, log)
    whole = stacked(_made_alike(parts, options, log))
    features.note_withdrawn(whole.values.columns.tolist(), log)
    _note_gaps(whole.values, whole.not_run, whole.missing, log)
    return Measured(
        values=whole.values,
        ids=_ids(tables.expression),
        controls=whole.controls,
        annotations=pd.concat(
            [table.annotations for table in tables.expression], ignore_index=True
        ),
        origins=[part.name for part in parts for _ in range(len(part.values))],
        tables=tables.expression,
        parts=parts,
        scale=whole.scale,
        scale_is_guessed=_scale_was_guessed(log) and not tables.expression[0].scale,
        undetected=whole.undetected,
        missing=whole.missing,
        has_ids=any(table.has_ids for table in tables.expression),
        units=whole.units,
        not_run=whole.not_run if whole.not_run.to_numpy().any() else None,
    )


def read_parts(
    tables: Sequence[ExpressionTable], options: LoadOptions, expected: Expected, log: Log
) -> list[Part]:
    """Each table made tidy, on the miRNAs and the scale that all share."""
    return _made_alike(_tidy_parts(tables, options, expected, log), options, log)


def _tidy_parts(
    tables: Sequence[ExpressionTable], options: LoadOptions, expected: Expected, log: Log
) -> list[Part]:
    if len(tables) > 1 and isinstance(options.scale, str):
        raise Undecided("scale")  # one word stands only for the tables that it can be true of
    of_each = options_of_each(options, len(tables))
    for stated in of_each:
        _require_decided(stated)
    features.refuse_unknown_names(
        options, [name for table in tables for name in table.values.columns]
    )
    return [
        _tidy(table, stated, expected, log, alone=len(tables) == 1)
        for table, stated in zip(tables, of_each, strict=True)
    ]


def _made_alike(parts: list[Part], options: LoadOptions, log: Log) -> list[Part]:
    if len(parts) == 1:
        return parts
    return as_studies(parts, log) if are_studies(options) else as_one_study(parts, log)


def are_studies(options: LoadOptions) -> bool:
    """Whether several tables are different studies, rather than parts of one."""
    return (options.batch or "").casefold() in ("source", "table")


def options_of_each(options: ValueOptions, n_tables: int) -> list[ValueOptions]:
    """For each table, the options with its own value of those that may be lists."""
    lists = {key: options.per_table(key, n_tables) for key in PER_TABLE}
    common = ValueOptions(
        aliases=options.aliases, keep=options.keep, reference_columns=options.reference_columns
    )
    return [
        replace(common, **{key: values[table] for key, values in lists.items()})
        for table in range(n_tables)
    ]


def scale_and_units(stated: ValueOptions) -> tuple[Scale, Units]:
    """What one table's options say of its numbers."""
    scale = cast("Scale", str(stated.scale).removeprefix("unsigned-"))
    # Abundances are taken to base 2 later, and a cycle is a doubling.
    base = (stated.log_base or "2") if scale in ("log", "ct") else "2"
    return scale, Units(scale == stated.scale, BASES.get(cast("LogBase", base)))


def _require_decided(stated: ValueOptions) -> None:
    needed = ["scale", "missing", "species", "candidates"]
    if stated.scale in ("log", "unsigned-log"):
        needed.append("log_base")
    if stated.scale == "ct":
        needed.append("undetected")
    for key in needed:
        if getattr(stated, key) is None:
            raise Undecided(key)


def _scale_was_guessed(log: Log) -> bool:
    return any(decision.option == "scale" for decision in log.decisions)


def _tidy(
    table: ExpressionTable, stated: ValueOptions, expected: Expected, log: Log, *, alone: bool
) -> Part:
    """One table's candidates and controls, cleaned. The log names it unless it is ``alone``."""
    name, (scale, units) = table.source.name, scale_and_units(stated)
    table.record(log, named=not alone)
    if not _scale_was_guessed(log):
        unsigned = "" if units.direction_known else " No miRNA is called up or down."
        whose = "" if alone else f" in {name}"
        log.add("scale", f"{SCALE_WORDS[scale].capitalize()}{whose}, as given.{unsigned}")
    whole, frame = features.named_features(table.values, name, stated, log)
    frame = features.candidates_of(frame, stated, log)
    is_candidate = whole.columns.isin(frame.columns)
    controls = whole.loc[:, ~is_candidate]
    if table.controls is not None:
        controls = pd.concat([controls, table.controls.set_axis(whole.index)], axis=1)
    not_run = (
        np.zeros(frame.shape, bool) if table.not_run is None else table.not_run[:, is_candidate]
    )

    wrong = impossible_cells(frame, scale, name, log, each_alone=expected.each_alone)
    if wrong is not None:
        frame, not_run = frame.mask(wrong), not_run | wrong
    codes: tuple[float, ...] = ()
    if scale == "ct":
        extra = [stated.undetected] if isinstance(stated.undetected, float) else []
        codes = tuple(sorted({*customary_codes(frame.to_numpy()), *extra}))
        frame, controls = without_codes(frame, codes, log), without_codes(controls, codes, Log())
    frame = checked(frame, scale, name, log)

    if stated.aliases is not None and is_alias_table(stated.aliases):
        frame = renamed(frame, stated.aliases, log)
    frame, not_run = features.collapsed(frame, not_run, scale, log)
    controls = features.collapsed(controls, np.zeros(controls.shape, bool), scale, Log())[0]
    marks = pd.DataFrame(not_run, frame.index, frame.columns, copy=False)
    return Part(name, frame, marks, controls, scale, units, cast("Missing", stated.missing), codes)


def _note_gaps(values: pd.DataFrame, not_run: pd.DataFrame, missing: Missing, log: Log) -> None:
    if n_not_run := int(not_run.to_numpy().sum()):
        cells = counted(n_not_run, "value was", "values were")
        log.add("scale", f"{cells} not measured, and so imputed rather than taken as undetected.")
    if n_gaps := int(np.count_nonzero(np.isnan(values.to_numpy()) & ~not_run.to_numpy())):
        meaning = "not detected" if missing == "low" else "not measured, so imputed"
        log.add(
            "scale",
            f"{counted(n_gaps, 'other gap' if n_not_run else 'gap')} ({n_gaps / values.size:.1%} "
            f"of the values): {meaning}.",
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
