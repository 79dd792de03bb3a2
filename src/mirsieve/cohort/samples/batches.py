"""Which samples were handled together."""

from collections.abc import Sequence

from mirsieve.cohort.samples.headings import names_handling
from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import counted
from mirsieve.readers import same_days
from mirsieve.study.columns import distinct, find_column, unified, without_placeholders
from mirsieve.study.samples import Samples


def batches_of(
    samples: Samples, kept: Sequence[int], options: LoadOptions, log: Log
) -> list[str] | None:
    """The batch of each kept sample, as the options say or else from a column of that name."""
    columns, is_given = samples.sheet.columns, options.batch is not None
    spec = options.batch or find_column("batch", columns)
    outcome = {find_column(name, columns) for name in options.outcome_columns}
    others = tuple(
        column.name
        for column in samples.profiles
        if column.in_sheet and column.name not in {spec, *outcome} and names_handling(column.name)
        if 1 < len(column.levels) <= column.n_known / 2
    )
    if spec is None or spec.casefold() == "none" or (not is_given and spec in outcome):
        if others:
            log.add("batches", "No batch is allowed for.", option="batch", alternatives=others)
        return None
    everyone, column = samples.required(spec, "batch", kept)
    values = same_days(unified(without_placeholders([everyone[row] for row in kept])))
    if not is_given and not 1 < len(distinct(values)) < len(values):
        log.add(
            "batches",
            f"The column {spec!r} does not divide the samples into batches.",
            option="batch",
            chosen="none",
            alternatives=others,
        )
        return None
    source = f"the column {column!r}" if column else f"the pattern {spec}"
    evidence = f"{counted(len(set(values)), 'batch', 'batches')}, from {source}."
    if n_unknown := values.count(None):
        evidence += f" The batch 'unknown' holds {counted(n_unknown, 'sample')} with none."
    log.add("batches", evidence, option="batch", chosen=spec, alternatives=("none", *others))
    return [value or "unknown" for value in values]
