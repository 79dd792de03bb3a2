"""Completing the keys that say what each table's numbers are: scale, gaps and candidates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Answer, Log
from mirsieve.core.options.reading import PER_TABLE, ValueOptions
from mirsieve.core.options.samples import LoadOptions
from mirsieve.guess.values.candidates import (
    ask_for_references,
    with_candidates,
)
from mirsieve.guess.values.ranges import guess_missing, last_cycle
from mirsieve.guess.values.scale import (
    ScaleEvidence,
    scale_evidence,
    where_one_scale_applies,
    with_scale,
)
from mirsieve.study.files.records import ExpressionTable, Tables
from mirsieve.study.values.cleaning import impossible_cells
from mirsieve.study.values.reading import are_studies, options_of_each, read_parts, scale_and_units
from mirsieve.study.values.studies import unlike_logs
from mirsieve.study.values.units import Expected


def guess_values(tables: Tables, options: LoadOptions, expected: Expected, log: Log) -> LoadOptions:
    """The options, with what each table's numbers are and which of its columns may be markers."""
    is_alone = len(tables.expression) == 1
    guessed, evidence = [], []
    for table, given in zip(
        tables.expression, options_of_each(options, len(tables.expression)), strict=True
    ):
        table.record(log, named=not is_alone)
        stated, frame = with_candidates(table, given, expected, log)
        guessed.append(stated)
        evidence.append(scale_evidence(frame, table.source.name, table.scale, table.captions))
    if not is_alone and isinstance(options.scale, str):
        applies = where_one_scale_applies(options.scale, evidence, are_studies(options))
        guessed = [
            stated if is_meant else replace(stated, scale=None)
            for stated, is_meant in zip(guessed, applies, strict=True)
        ]
    for number, (table, of_table) in enumerate(zip(tables.expression, evidence, strict=True)):
        whose = "" if is_alone else f" in {of_table.name}"
        stated = with_scale(of_table, guessed[number], expected, log, whose)
        guessed[number] = _with_gaps(table, of_table, stated, expected, log, whose)

    completed = replace(options, **_as_keys(guessed))
    if not (is_alone or are_studies(options)):
        completed = _as_one_study(tables, options, completed, expected, log)
    if not expected.each_alone:
        ask_for_references(tables.expression[0], evidence[0].frame, guessed[0], log)
    return completed


def _as_keys(guessed: Sequence[ValueOptions]) -> dict[str, Any]:
    """One value for all tables where they agree, and a list where not. Each states its scale."""
    unused = {"log_base": "2", "undetected": "none"}  # for a table whose scale has no such thing
    keys = {}
    for key in PER_TABLE:
        values = [getattr(stated, key) for stated in guessed]
        if len(set(values)) > 1 or (key == "scale" and len(values) > 1):
            keys[key] = [unused[key] if value is None else value for value in values]
        else:
            keys[key] = values[0]
    return keys


def _with_gaps(
    table: ExpressionTable,
    evidence: ScaleEvidence,
    stated: ValueOptions,
    expected: Expected,
    log: Log,
    whose: str,
) -> ValueOptions:
    """With what the gaps mean, and any Ct that stands for one."""
    frame, scale = evidence.frame, scale_and_units(stated)[0]
    wrong = impossible_cells(frame, scale, evidence.name, Log(), each_alone=expected.each_alone)
    values = (frame if wrong is None else frame.mask(wrong)).to_numpy()
    if scale == "ct" and stated.undetected is None:
        # A panel has its own limit, whatever else is in the file.
        stated = replace(
            stated, undetected="none" if expected.each_alone else _undetected(values, log, whose)
        )
    if stated.missing is not None:
        return stated
    is_gap: Mask = np.isnan(frame.to_numpy())
    if table.not_run is not None and table.values.shape == frame.shape:
        is_gap &= ~table.not_run
    if (says_nothing := np.isnan(values) & ~is_gap).any():
        values = np.where(says_nothing, pd.DataFrame(values).median().to_numpy(), values)
    missing = table.missing or guess_missing(values, scale)
    if is_gap.any():
        log.add(
            "scale",
            f"A gap{whose} means not {'detected' if missing == 'low' else 'measured'}, going by "
            f"the {'format' if table.missing else 'scale and where the gaps fall'}.",
            option="missing",
            chosen=missing,
            alternatives=("impute" if missing == "low" else "low",),
        )
    return replace(stated, missing=missing)


def _undetected(cts: Floats, log: Log, whose: str) -> float | Literal["none"]:
    code = last_cycle(cts)
    if code is None:
        return "none"
    why = f"The highest Ct{whose}, {code:g}, is round or much repeated."
    log.add("scale", why, option="undetected", chosen=code, alternatives=("none",))
    return code


def _as_one_study(
    tables: Tables, given: LoadOptions, completed: LoadOptions, expected: Expected, log: Log
) -> LoadOptions:
    """Tables of one study share the meaning of their gaps, and should share their kind of logs."""
    if given.missing is None and isinstance(completed.missing, list):
        completed = replace(completed, missing="low")
    scale = completed.per_table("scale", len(tables.expression))[0]
    if given.scale is not None or scale not in ("log", "unsigned-log", "ct"):
        return completed
    if difference := unlike_logs(read_parts(tables.expression, completed, expected, Log())):
        answers = [Answer("They are alike, so take them as they are", {"scale": scale})]
        if given.batch is None:
            answers.append(Answer("They are different studies", {"batch": "source"}))
        log.ask("scale", f"{difference} Put them on one scale, or say what they are.", answers)
    return completed
