"""Probabilities that say no more than the mix of classes does, although the scores rank well."""

from mirsieve.core.wording import with_interval
from mirsieve.evaluate.checks.base import Context, Finding
from mirsieve.outcomes.classes.performance import Performance

# A Brier score a quarter below the mix's is what an AUC of 0.79 gives between equal classes. A
# small study's interval is wide even then, and its AUC's interval has said so already.
_CLEARLY_USEFUL = 0.75


def run(context: Context) -> Finding | None:
    """It applies to classes that are ranked better than chance, and speaks only of a fault."""
    performance, measure = context.performance, context.data.outcome.measure
    if not isinstance(performance, Performance) or not performance.brier.known:
        return None
    brier, of_mix = performance.brier, performance.brier_of_prevalence
    is_shown_better = brier.high < of_mix or brier.value < _CLEARLY_USEFUL * of_mix
    if is_shown_better or not performance.auc.low > measure.chance:
        return None
    is_no_better = brier.value >= of_mix
    line = (
        f"The probabilities are {'no' if is_no_better else 'not shown to be'} better than giving "
        "everyone the mix of classes: their Brier score is "
        f"{with_interval(brier, '{:#.2g}'.format)}, against {of_mix:#.2g} for that."
    )
    # Of a panel that ranks only a little better than chance, nobody expects more.
    is_surprising = is_no_better or performance.auc.low >= measure.strengths[0]
    return Finding(
        "brier",
        "Probabilities",
        "warning" if is_no_better else "note",
        line + (" Rely on the order of the scores only." if is_surprising else ""),
        in_verdict=is_surprising,
        summary={"value": brier.value, "of_class_mix": of_mix},
    )
