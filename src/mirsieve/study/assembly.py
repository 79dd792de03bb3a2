"""From files or DataFrames to a Cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mirsieve.cohort.numeric_outcomes.reading import read_numeric_outcome
from mirsieve.cohort.samples.batches import batches_of
from mirsieve.cohort.samples.positive import ClassOrder, class_order
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import counted, quoted
from mirsieve.study import tcga
from mirsieve.study.cohort import Cohort
from mirsieve.study.columns import Texts, text_keys
from mirsieve.study.ids import unique_ids
from mirsieve.study.labels import recoded
from mirsieve.study.patients import find_patients
from mirsieve.study.samples import Samples
from mirsieve.study.selection import Reasons
from mirsieve.study.units import Expected
from mirsieve.study.values.cleaning import empty_samples
from mirsieve.study.values.features import label_copies
from mirsieve.study.values.reading import Measured


def make_cohort(
    measured: Measured, samples: Samples, options: LoadOptions, expected: Expected, log: Log
) -> Cohort:
    """Make a cohort of the samples that are used, with their outcome, patients and batches."""
    only_scores = expected.keeps_empty_samples and not options.outcome_columns
    values = measured.values.to_numpy()
    unique = unique_ids(samples.ids, values, samples.sheet)
    if renamed := sorted(set(unique) - set(samples.ids)):
        log.add("samples", f"Numbered the repeats of an id: {quoted(renamed, 3)}.")

    label, written = options.label, None
    if label is not None:
        written, column = samples.values_of(label, "label")
        label = column or label
    found = find_patients(
        samples, measured, unique, written, options, log, by_profile=not only_scores
    )
    patients = found.names
    reasons = Reasons(samples, unique)
    reasons.leave_out(options.leave_out, patients)
    filtered = reasons.where(options.where)
    reasons.refuse_partial_join(options)
    labels = None
    if label is not None and written is not None:
        labels = _labels(reasons, written, label, filtered, options, log)
    numeric = read_numeric_outcome(reasons, patients, filtered, options, log)
    reasons.report(log)
    kept = reasons.kept
    if options.group is not None and options.group.casefold() != "none":
        samples.required(options.group, "group", kept)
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
        order = class_order([labels[row] for row in kept], options.positive, log)
        expression = _without_label(expression, of_kept(labels, "label").tolist(), log)
    found.record(kept, options.group, log)
    batches = batches_of(samples, kept, options, log)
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
    )


def _labels(
    reasons: Reasons,
    written: Texts,
    column: str,
    filtered: set[str | None],
    options: LoadOptions,
    log: Log,
) -> Texts:
    samples = reasons.samples
    kept = set(reasons.kept)
    written = [value if row in kept else None for row, value in enumerate(written)]
    if not any(map(tcga.is_type_column, filtered)):
        reason = f"not a primary tumour, which is what {column} describes"
        reasons.drop(tcga.not_primary(samples.barcodes, text_keys(written), column), reason)
    samples.refuse_conflicts(column, reasons.kept)
    labels = recoded(written, column, options.recode, log) if any(written) else written
    reasons.unlabelled(written, labels, column)
    return labels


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
