"""Leaving out the samples that a patient's outcome does not describe."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from mirsieve.cohort.samples.positive import names_controls
from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import quoted
from mirsieve.study import tcga
from mirsieve.study.columns import Texts, distinct, text_keys, texts
from mirsieve.study.outcome_records import NumericOutcome
from mirsieve.study.outcomes import read_outcome
from mirsieve.study.selection import Reasons


def read_numeric_outcome(
    reasons: Reasons,
    patients: Sequence[str],
    filtered: Collection[str | None],
    options: LoadOptions,
    log: Log,
) -> NumericOutcome | None:
    """The outcome of the samples that have one. The others are left out, with their ``reasons``."""
    if not options.numeric_columns:
        return None
    spec, kept = options.numeric_columns[-1], set(reasons.kept)
    values, column = reasons.samples.values_of(spec, "event" if options.event else "quantity")
    written = [value if row in kept else None for row, value in enumerate(values)]
    column = column or spec
    if not any(map(tcga.is_type_column, filtered)):
        others = tcga.not_primary(reasons.samples.barcodes, text_keys(written), column)
        reasons.drop(others, f"not a primary tumour, which is what {column} describes")
    _leave_out_matched_normals(reasons, patients, written, column, filtered, log)
    return read_outcome(reasons, options, log)


def _leave_out_matched_normals(
    reasons: Reasons,
    patients: Sequence[str],
    written: Texts,
    column: str,
    filtered: Collection[str | None],
    log: Log,
) -> None:
    """A patient's outcome, copied to their normal tissue, does not describe that tissue."""
    by_patient = defaultdict(list)
    for row in reasons.kept:
        if written[row] is not None:
            by_patient[patients[row]].append(row)
    several = [rows for rows in by_patient.values() if len(rows) > 1]
    if not several or any(len({written[row] for row in rows}) > 1 for rows in several):
        return
    sheet = reasons.samples.sheet
    for name in sorted(set(sheet.columns) - set(filtered)):
        kinds = texts(sheet[name])
        levels = distinct(kinds[row] for rows in by_patient.values() for row in rows)
        normal = set(filter(names_controls, levels)) if len(levels) <= 4 else set()
        paired = [len({kinds[row] in normal for row in rows}) > 1 for rows in several]
        if 2 * sum(paired) > len(paired):
            reason = f"{name} is {' or '.join(sorted(normal))}"
            reasons.drop((kind in normal for kind in kinds), reason)
            log.add(
                "samples",
                f"Patients have samples of two kinds by {name!r}, with one {column}. It is "
                f"predicted from {quoted(sorted(levels - normal))}.",
                option="where",
                chosen=f"{name}={','.join(sorted(levels - normal))}",
                alternatives=(f"{name}={','.join(sorted(normal))}",),
                sure=False,
            )
            return
