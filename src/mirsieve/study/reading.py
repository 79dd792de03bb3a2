"""Reading a cohort as its options say, stage by stage, and putting the Cohort together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided, mention
from mirsieve.core.options.samples import LoadOptions, as_list
from mirsieve.core.wording import counted, quoted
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
from mirsieve.study.files.records import ExpressionTable, Source
from mirsieve.study.outcomes.reading import read_outcome
from mirsieve.study.roles import roles_of
from mirsieve.study.samples.join import Samples, join_sheets
from mirsieve.study.samples.labels import ordered_classes
from mirsieve.study.samples.patients import copies_among, ignored_repeats, patients_of
from mirsieve.study.samples.selection import GO_ON_WITHOUT, select
from mirsieve.study.tables.layout import read_tables
from mirsieve.study.values.cleaning import empty_samples
from mirsieve.study.values.features import label_copies
from mirsieve.study.values.reading import Measured, read_values
from mirsieve.study.values.studies import Part
from mirsieve.study.values.units import Expected


def read_cohort(files: Files, options: LoadOptions, expected: Expected, log: Log) -> Cohort:
    """Read the files. Raises `Undecided` at the first thing that the options leave out."""
    tables = read_tables(files, options, expected, log)
    options = with_declared(options, tables.expression, log)
    measured = read_values(tables, options, expected, log)
    samples = join_sheets(measured, tables, options, log)
    return audited_cohort(measured, samples, options, expected, log)


def with_declared(options: LoadOptions, tables: Sequence[ExpressionTable], log: Log) -> LoadOptions:
    """Fill in each open option that all tables declare alike in a ``mirsieve_`` column.

    The files that `split` writes have such columns.
    """

    def values_in(column: str) -> set[str | None]:
        cells: set[str | None] = set()
        for table in tables:
            name = find_column(column, table.annotations.columns)
            cells.update(texts(table.annotations[name]) if name else [None])
        return cells

    declared: dict[str, Any] = {}
    for option in ("scale", "missing", "group", "batch", "positive"):
        values = values_in(f"mirsieve_{option}")
        if getattr(options, option) is None and len(values) == len(distinct(values)) == 1:
            declared[option] = values.pop()
    # The positive class belongs to the label that the table was written with.
    if (
        options.label is None
        or options.recode
        or declared.get("positive") not in values_in(options.label)
    ):
        declared.pop("positive", None)
    if declared:
        flags = " ".join(mention(option, value) for option, value in declared.items())
        log.add("format", f"The table's mirsieve_ columns set {flags}.")
    return replace(options, **declared)


def audited_cohort(
    measured: Measured,
    samples: Samples,
    options: LoadOptions,
    expected: Expected,
    log: Log,
) -> Cohort:
    """Make the cohort and audit it. It keeps the options that it was read with, and the log."""
    cohort = make_cohort(measured, samples, options, expected, log)
    roles_of(cohort)  # refuses now, rather than after a search, a role for an absent column
    audit(cohort, samples, log)
    return replace(cohort, log=tuple(log.decisions))


def make_cohort(
    measured: Measured, samples: Samples, options: LoadOptions, expected: Expected, log: Log
) -> Cohort:
    """Make a cohort of the samples that are used, with their outcome, patients and batches."""
    grouping = patients_of(samples, options, copies_among(measured, samples.unique_ids, log))
    reasons = select(samples, grouping.names, options)
    for _, loss in reasons.partial_joins(options):
        log.ask("join", loss, [GO_ON_WITHOUT])
    labels, label = None, None
    if options.label is not None:
        labels, label = reasons.labels(options.label, options, log)
    numeric = read_outcome(reasons, options, log)
    reasons.report(log)
    kept = reasons.kept
    grouping.record(samples, kept, options, log)
    if not expected.each_alone:  # a panel leaves an empty sample unscored
        _refuse_empty(samples, measured, kept)

    index = pd.Index([samples.unique_ids[row] for row in kept], name="sample")

    def of_kept(values: Sequence[str | None], name: str) -> "pd.Series[str]":
        return pd.Series([values[row] for row in kept], index=index, name=name, dtype=str)

    def rows_of(frame: pd.DataFrame) -> pd.DataFrame:
        return (frame if len(kept) == len(frame) else frame.take(kept)).set_axis(index)

    patients = of_kept(grouping.names, "patient")
    cohort = Cohort(
        expression=rows_of(measured.values),
        sheet=rows_of(samples.sheet),
        patients=patients,
        labels=None if labels is None else of_kept(labels, "label"),
        batches=None,
        label=label,
        classes=(),
        profiles=tuple(profile.take(np.array(kept)) for profile in samples.profiles),
        scale=measured.scale,
        missing=measured.missing,
        log=(),
        rows=reasons.table(measured.origins, grouping.names),
        sources=_sources(measured, samples),
        has_ids=measured.has_ids,
        controls=rows_of(measured.controls),
        scale_is_guessed=measured.scale_is_guessed,
        undetected=measured.undetected,
        units=measured.units,
        not_run=None if measured.not_run is None else rows_of(measured.not_run),
        numeric=numeric,
        ignored_repeats=ignored_repeats(patients, options),
        options=options,
    )
    return _with_batches(_with_classes(cohort, samples, log), measured, samples, kept, log)


def _sources(measured: Measured, samples: Samples) -> tuple[Source, ...]:
    sheets = [join.table.source for join in samples.joins]
    return (*(table.source for table in measured.tables), *sheets)


def _with_classes(cohort: Cohort, samples: Samples, log: Log) -> Cohort:
    """The cohort with its classes in order, and without any column that restates the label."""
    if cohort.labels is None:
        return cohort
    # A file that stores labelled codes, or an ordered factor, gives the order of its classes.
    stored = (list(join.table.orders.get(cohort.label or "", ())) for join in samples.joins)
    stated = as_list(cohort.options.class_order) or next(filter(None, stored), [])
    labels, expression = cohort.labels.tolist(), cohort.expression
    order = ordered_classes(list(labels), cohort.options.positive, stated, log)
    columns = expression.columns
    if len(copies := columns[label_copies(expression.to_numpy(), columns.tolist(), labels)]):
        log.add("miRNAs", f"Set aside as copies of the label: {quoted(sorted(copies))}.")
        expression = expression.drop(columns=copies)
    return replace(
        cohort,
        expression=expression,
        classes=order.classes,
        positive_is_known=order.positive_is_known,
    )


def _with_batches(
    cohort: Cohort, measured: Measured, samples: Samples, kept: Sequence[int], log: Log
) -> Cohort:
    """The cohort with each sample's batch, and whether the batches are the expression tables."""
    batches = _batches(samples, kept, cohort.options, log)
    are_studies = len(measured.tables) > 1 and batches == [measured.origins[row] for row in kept]
    if measured.units.anchor is not None and not are_studies:
        raise InputError('The sheet has its own column source. The tables are `batch="table"`.')
    if batches is None:
        return cohort
    by_sample = pd.Series(batches, index=cohort.expression.index, name="batch")
    studies = _parts_in_use(measured, kept, cohort.expression.index) if are_studies else ()
    return replace(cohort, batches=by_sample, studies=studies)


def _parts_in_use(measured: Measured, kept: Sequence[int], ids: pd.Index) -> tuple[Part, ...]:
    """Each table's own values, for the samples in use and under their ids."""
    parts, start, rows = [], 0, np.array(kept)
    for part in measured.parts:
        in_part = (start <= rows) & (rows < start + len(part.values))
        parts.append(part.of_samples((rows[in_part] - start).tolist(), ids[in_part]))
        start += len(part.values)
    return tuple(parts)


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
            f"{quoted(names)}. Remove {'it' if len(rows) == 1 else 'them'}, or use `leave_out=`.",
            alternatives=[names],
        )
