"""The last stage of reading: from the joined samples to a Cohort.

The options that a table declares in its ``mirsieve_`` columns, as the files of a split do.

Reading a cohort as its options say, stage by stage.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided, mention
from mirsieve.core.options.samples import LoadOptions, as_list
from mirsieve.core.wording import counted, quoted
from mirsieve.study import tcga
from mirsieve.study.audit import audit
from mirsieve.study.cells.columns import (
    Texts,
    distinct,
    find_column,
    same_days,
    texts,
    unified,
    without_placeholders,
)
from mirsieve.study.cohort import Cohort
from mirsieve.study.files.inputs import Files
from mirsieve.study.files.records import ExpressionTable
from mirsieve.study.outcomes.reading import read_outcome
from mirsieve.study.roles import roles_of
from mirsieve.study.samples.join import Samples, join_sheets
from mirsieve.study.samples.labels import ClassOrder, ordered_classes
from mirsieve.study.samples.patients import copies_among, ignored_repeats, patients_of
from mirsieve.study.samples.selection import GO_ON_WITHOUT, select
from mirsieve.study.tables.layout import read_tables
from mirsieve.study.values.cleaning import empty_samples
from mirsieve.study.values.features import label_copies
from mirsieve.study.values.reading import Measured, read_values
from mirsieve.study.values.units import Expected


def make_cohort(
    measured: Measured, samples: Samples, options: LoadOptions, expected: Expected, log: Log
) -> Cohort:
    """Make a cohort of the samples that are used, with their outcome, patients and batches."""
    has_other_types = not all(map(tcga.is_primary, samples.barcodes))
    if has_other_types and options.outcome_columns and options.leave_out_types is None:
        raise Undecided("leave_out_types")
    unique = samples.unique_ids
    grouping = patients_of(samples, options, copies_among(measured, unique, log))
    patients = grouping.names
    reasons = select(samples, patients, options)
    for _, loss in reasons.partial_joins(options):
        log.ask("join", loss, [GO_ON_WITHOUT])
    labels, label = None, None
    if options.label is not None:
        labels, label = reasons.labels(options.label, options, log)
    numeric = read_outcome(reasons, options, log)
    reasons.report(log)
    kept = reasons.kept
    grouping.record(samples, kept, options, log)
    if not expected.keeps_empty_samples:  # a panel leaves an empty sample unscored
        _refuse_empty(samples, measured, kept)

    rows = np.array(kept)
    index = pd.Index([unique[row] for row in kept], name="sample")

    def of_kept(values: Sequence[str | None], name: str) -> "pd.Series[str]":
        return pd.Series([values[row] for row in kept], index=index, name=name, dtype=str)

    def rows_of(frame: pd.DataFrame) -> pd.DataFrame:
        return (frame if len(kept) == len(frame) else frame.take(kept)).set_axis(index)

    expression = rows_of(measured.values)
    order = ClassOrder((), positive_is_known=False)
    if labels is not None:
        # A file that stores labelled codes, or an ordered factor, gives the order of its classes.
        stored = (list(join.table.orders.get(label or "", ())) for join in samples.joins)
        stated = as_list(options.class_order) or next(filter(None, stored), [])
        order = ordered_classes([labels[row] for row in kept], options.positive, stated, log)
        expression = _without_label(expression, of_kept(labels, "label").tolist(), log)
    batches = _batches(samples, kept, options, log)
    are_studies = len(measured.tables) > 1 and batches == [measured.origins[row] for row in kept]
    if measured.units.anchor is not None and not are_studies:
        raise InputError('The sheet has its own column source. The tables are `batch="table"`.')
    sheets = [join.table.source for join in samples.joins]
    return Cohort(
        expression=expression,
        sheet=rows_of(samples.sheet),
        patients=of_kept(patients, "patient"),
        labels=None if labels is None else of_kept(labels, "label"),
        batches=None if batches is None else pd.Series(batches, index=index, name="batch"),
        label=label,
        classes=order.classes,
        positive_is_known=order.positive_is_known,
        profiles=tuple(profile.take(rows) for profile in samples.profiles),
        scale=measured.scale,
        missing=measured.missing,
        log=tuple(log.decisions),
        rows=reasons.table(measured.origins, patients),
        sources=(*(table.source for table in measured.tables), *sheets),
        has_ids=measured.has_ids,
        controls=rows_of(measured.controls),
        scale_is_guessed=measured.scale_is_guessed,
        undetected=measured.undetected,
        units=measured.units,
        not_run=None if measured.not_run is None else rows_of(measured.not_run),
        numeric=numeric,
        batches_are_studies=are_studies,
        ignored_repeats=ignored_repeats(of_kept(patients, "patient"), options),
    )


def _batches(
    samples: Samples, kept: Sequence[int], options: LoadOptions, log: Log
) -> list[str] | None:
    """The batch of each sample in use."""
    if options.batch is None:
        raise Undecided("batch")
    if options.batch.casefold() == "none":
        return None
    everyone, column = samples.required(options.batch, "batch", kept)
    values = batch_names([everyone[row] for row in kept])
    source = f"the column {column!r}" if column else f"the pattern {options.batch}"
    evidence = f"{counted(len(set(values)), 'batch', 'batches')}, from {source}."
    if n_unknown := values.count(None):
        evidence += f" The batch 'unknown' holds {counted(n_unknown, 'sample')} with none."
    log.add("batches", evidence, option="batch", chosen=options.batch, alternatives=("none",))
    return [value or "unknown" for value in values]


def batch_names(written: Texts) -> Texts:
    """One spelling for each batch, be it a name or a date."""
    return same_days(unified(without_placeholders(written)))


def _refuse_empty(samples: Samples, measured: Measured, kept: list[int]) -> None:
    empty = empty_samples(measured.values.to_numpy())
    if rows := [row for row in kept if empty[row]]:
        names = sorted(samples.ids[row] for row in rows)
        raise InputError(
            f"{measured.origins[rows[0]]} has nothing measured in {counted(len(rows), 'sample')}: "
            f"{quoted(names)}. Remove {'it' if len(rows) == 1 else 'them'}, or use `leave_out=`."
        )


def _without_label(expression: pd.DataFrame, labels: list[str], log: Log) -> pd.DataFrame:
    columns = expression.columns
    names = columns[label_copies(expression.to_numpy(), columns.tolist(), labels)]
    if names.empty:
        return expression
    log.add("miRNAs", f"Set aside as copies of the label: {quoted(sorted(names))}.")
    return expression.drop(columns=names)


def with_declared(options: LoadOptions, tables: Sequence[ExpressionTable], log: Log) -> LoadOptions:
    """Fill in each option that the user left open and that every table declares alike."""

    def held(column: str) -> set[str | None]:
        found: set[str | None] = set()
        for table in tables:
            name = find_column(column, table.annotations.columns)
            found.update(texts(table.annotations[name]) if name else [None])
        return found

    declared: dict[str, Any] = {}
    for option in ("scale", "missing", "group", "batch", "positive"):
        values = held(f"mirsieve_{option}")
        if getattr(options, option) is None and len(values) == len(distinct(values)) == 1:
            declared[option] = values.pop()
    # The positive class belongs to the label that the table was written with.
    if (
        options.label is None
        or options.recode
        or declared.get("positive") not in held(options.label)
    ):
        declared.pop("positive", None)
    if declared:
        flags = " ".join(mention(option, value) for option, value in declared.items())
        log.add("format", f"The table's mirsieve_ columns set {flags}.")
    return replace(options, **declared)


def read_cohort(files: Files, options: LoadOptions, expected: Expected, log: Log) -> Cohort:
    """Read the files. Raises `Undecided` at the first thing that the options leave out."""
    tables = read_tables(files, options, expected, log)
    options = with_declared(options, tables.expression, log)
    measured = read_values(tables, options, expected, log)
    samples = join_sheets(measured, tables, options, log)
    return audited_cohort(measured, samples, options, expected, log)


def audited_cohort(
    measured: Measured,
    samples: Samples,
    options: LoadOptions,
    expected: Expected,
    log: Log,
) -> Cohort:
    """Make the cohort and audit it. It keeps the options that it was read with, and the log."""
    cohort = replace(make_cohort(measured, samples, options, expected, log), options=options)
    roles_of(cohort)  # refuses now, rather than after a search, a role for an absent column
    audit(cohort, log)
    return replace(cohort, log=tuple(log.decisions))
