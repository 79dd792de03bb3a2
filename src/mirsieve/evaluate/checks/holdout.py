"""How the final panel did on the patients set aside."""

from mirsieve.core.wording import counted
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.evaluate.record import metric_table


def run(context: Context) -> Finding | None:
    """It fails where it rules out the whole of the cross-validated interval."""
    if context.search is None or (held := context.search.holdout) is None:
        return None
    measure, headline = held.outcome.measure, held.performance.headline
    fails = held.fails(context.performance.headline)
    line = f"On {counted(held.n_patients, 'held-out patient')} ({held.rule}), "
    if headline.known:
        line += f"the final panel's {held.headline_in_words()}"
        line += ", clearly below the cross-validated one." if fails else "."
    else:
        line += f"there is no {measure.name} to measure."
    if held.stacked.calls is not None:
        calls = held.calls_in_words()
        line += f" On that holdout, {calls[0].lower()}{calls[1:]}"
    if held.n_unscored:
        line += f" Too little was measured to score {counted(held.n_unscored, 'more sample')}."
    if held.n_dropped:
        line += f" Left out of training as theirs: {counted(held.n_dropped, 'other sample')}."
    status: Status = "ok" if headline.low > measure.chance else "note"
    return Finding(
        "holdout",
        "Held-out patients",
        "warning" if fails else status,
        line,
        in_verdict=True,
        supports=False if fails else None,
        methods=(
            f"A further {counted(held.n_patients, 'patient')} ({held.rule}) were set aside "
            "beforehand and scored once with the final panel."
        ),
        summary=held.figures() | {"rule": held.rule, "n_dropped": held.n_dropped},
        tables={
            "holdout_predictions": held.predictions,
            "holdout_metrics": metric_table(held.performance),
        },
    )
