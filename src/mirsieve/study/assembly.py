"""The last stage of reading: from the joined samples to a Cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided
from mirsieve.core.options.samples import LoadOptions, as_list
from mirsieve.core.wording import counted, quoted
from mirsieve.study import tcga
from mirsieve.study.cells.columns import same_days
from mirsieve.study.cohort import Cohort
from mirsieve.study.columns import Texts, unified, without_placeholders
from mirsieve.study.labels import ClassOrder, ordered_classes
from mirsieve.study.outcomes import read_outcome
from mirsieve.study.patients import copies_among, ignored_repeats, patients_of
from mirsieve.study.samples import Samples
from mirsieve.study.selection import GO_ON_WITHOUT, select
from mirsieve.study.units import Expected
from mirsieve.study.values.cleaning import empty_samples
from mirsieve.study.values.features import label_copies
from mirsieve.study.values.reading import Measured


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
