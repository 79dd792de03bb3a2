"""How the final panel did on the patients set aside."""

from mirsieve.checks.base import Context, Finding, Status
from mirsieve.core.wording import counted, with_interval
from mirsieve.validation.metrics import metric_table


def run(context: Context) -> Finding | None:
    """It fails where it rules out the whole of the cross-validated interval."""
    if context.search is None or (held := context.search.holdout) is None:
        return None
    measure, found = context.data.outcome.measure, held.performance.headline
    n_patients = held.cohort.patients.nunique()
    fails = found.high < context.performance.headline.low
    line = f"On {counted(n_patients, 'held-out patient')} ({held.rule}), "
    if found.known:
        within = " within batches" if held.within_batches else ""
        line += f"the final panel's {measure.name}{within} was {with_interval(found)}"
        line += ", clearly below the cross-validated one." if fails else "."
    else:
        line += f"there is no {measure.name} to measure. {held.performance.in_words()}"
    if held.n_dropped:
        line += f" Left out of training as theirs: {counted(held.n_dropped, 'other sample')}."
    status: Status = "ok" if found.low > measure.chance else "note"
    return Finding(
        "holdout",
        "Held-out patients",
        "warning" if fails else status,
        line,
        in_verdict=True,
        supports=False if fails else None,
        methods=(
            f"A further {counted(n_patients, 'patient')} ({held.rule}) were set aside beforehand "
            "and scored once with the final panel."
        ),
        summary={
            "n_samples": len(held.cohort.expression),
            "n_patients": n_patients,
            "rule": held.rule,
            "n_dropped": held.n_dropped,
            "within_batches": held.within_batches,
            "metrics": held.performance.metrics(),
        },
        tables={
            "holdout_predictions": held.predictions,
            "holdout_metrics": metric_table(held.performance),
        },
    )
