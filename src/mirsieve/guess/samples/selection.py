"""Completing who the samples are: patients, the samples to use, the positive class and batches."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import quoted
from mirsieve.guess.samples.classes import guess_positive
from mirsieve.guess.samples.join import pattern_that_joins
from mirsieve.guess.samples.patients import guess_patients, note_ignored_repeats
from mirsieve.study.cells.columns import Texts, distinct, find_column, texts
from mirsieve.study.reading import batch_names
from mirsieve.study.samples.join import Samples
from mirsieve.study.samples.labels import names_controls
from mirsieve.study.samples.patients import patients_of
from mirsieve.study.samples.selection import GO_ON_WITHOUT, Reasons, select
from mirsieve.study.values.reading import Measured
from mirsieve.study.values.units import Expected

_MOST_KINDS = 4  # of sample: normal, primary, recurrent, metastatic


def guess_samples(
    measured: Measured, samples: Samples, options: LoadOptions, expected: Expected, log: Log
) -> LoadOptions:
    """The options, with the patients, the filters, the order of the classes and the batch."""
    # Patients matter only where samples are split or counted, not where each is scored alone.
    only_scores = expected.each_alone and not options.outcome_columns
    profiles = None if only_scores else measured
    options = guess_patients(samples, profiles, options, log)
    patients = patients_of(samples, options).names

    reasons = select(samples, patients, options)
    _ask_about_lost_samples(reasons, options, log)
    if options.numeric_columns:
        options = _guess_matched_normals(reasons, patients, options, log)
        reasons = select(samples, patients, options)
    if options.label is not None:
        labels, _ = reasons.labels(options.label, options, Log())
        if options.positive is None and options.class_order is None:
            positive, order = guess_positive(labels)
            options = replace(options, positive=positive, class_order=order or None)
            if order:
                evidence = "The classes' names do not say which is the disease, so none is assumed."
                log.add("labels", evidence, option="class_order", chosen=order)
    options = note_ignored_repeats(samples, profiles, reasons.kept, options, log)
    return _guess_batch(samples, reasons.kept, options, log)


def _ask_about_lost_samples(reasons: Reasons, options: LoadOptions, log: Log) -> None:
    """The reader asks this too, in the same words, but cannot propose a pattern."""
    ids = reasons.samples.ids
    for join, loss in reasons.partial_joins(options):
        answer = pattern_that_joins(set(ids), sum(map(bool, join.rows)), join.table)
        if answer is not None and answer.options["id_pattern"] != options.id_pattern:
            log.ask("join", loss, [answer, GO_ON_WITHOUT])


def _guess_matched_normals(
    reasons: Reasons, patients: Sequence[str], options: LoadOptions, log: Log
) -> LoadOptions:
    """A patient's survival or quantity, copied to their normal tissue, does not describe that."""
    outcomes, outcome = reasons.outcomes(options)
    rows_by_patient = defaultdict(list)
    for row, value in enumerate(outcomes):
        if value is not None:
            rows_by_patient[patients[row]].append(row)
    several = [rows for rows in rows_by_patient.values() if len(rows) > 1]
    if not several or any(len({outcomes[row] for row in rows}) > 1 for rows in several):
        return options
    sheet = reasons.samples.sheet
    for column in sorted(set(sheet.columns) - reasons.filtered):
        normal, diseased = _paired_kinds(texts(sheet[column]), list(rows_by_patient.values()))
        if diseased:
            log.add(
                "samples",
                f"Patients have samples of two kinds by {column!r}, with one {outcome}. It is "
                f"predicted from {quoted(diseased)}.",
                option="where",
                chosen=f"{column}={','.join(diseased)}",
                alternatives=(f"{column}={','.join(normal)}",),
                sure=False,
            )
            return _keeping(options, column, diseased)
    return options


def _paired_kinds(kinds: Texts, rows_of_patients: list[list[int]]) -> tuple[list[str], list[str]]:
    """A column's normal and other values, if most patients with several samples have both."""
    levels = distinct(kinds[row] for rows in rows_of_patients for row in rows)
    if len(levels) > _MOST_KINDS:
        return [], []
    normal = set(filter(names_controls, levels))
    several = [rows for rows in rows_of_patients if len(rows) > 1]
    n_paired = sum(len({kinds[row] in normal for row in rows}) > 1 for rows in several)
    return (sorted(normal), sorted(levels - normal)) if 2 * n_paired > len(several) else ([], [])


def _keeping(options: LoadOptions, column: str, values: list[str]) -> LoadOptions:
    """The options with one more condition, in the form that the others were given in."""
    if isinstance(options.where, Mapping) or not options.where:
        return replace(options, where={**dict(options.where or {}), column: values})  # type: ignore[arg-type]
    typed = [options.where] if isinstance(options.where, str) else options.where
    return replace(options, where=[*typed, f"{column}={','.join(values)}"])


def _guess_batch(
    samples: Samples, kept: Sequence[int], options: LoadOptions, log: Log
) -> LoadOptions:
    """A column named batch is the batch, if it divides the samples and is not the outcome."""
    if options.batch is not None:
        return options
    columns = samples.sheet.columns
    column = find_column("batch", columns)
    if column is None or column in {find_column(name, columns) for name in options.outcome_columns}:
        return replace(options, batch="none")
    written = texts(samples.sheet[column])
    if 1 < len(distinct(batch_names([written[row] for row in kept]))) < len(kept):
        return replace(options, batch=column)
    samples.refuse_conflicts(column, kept)
    evidence = f"The column {column!r} does not divide the samples into batches."
    log.add("batches", evidence, option="batch", chosen="none")
    return replace(options, batch="none")
