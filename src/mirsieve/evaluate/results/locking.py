"""What a panel takes with it from the fit that found it."""

from mirsieve.core.options.words import Conclusion
from mirsieve.evaluate.checks.base import Context, Search
from mirsieve.evaluate.learning import learning_curve
from mirsieve.panel import Panel
from mirsieve.panel.development import Development
from mirsieve.panel.track_record import Trial, Validation


def concluded(
    context: Context,
    search: Search,
    verdict: Conclusion,
    development: Development,
) -> Panel:
    """The final panel, with its units, its verdict and the figures behind that."""
    key, units, trial = context.data.outcome.measure.key, context.cohort.units, None
    if held := search.holdout:
        trial = Trial(
            n_patients=held.n_patients,
            failed=held.fails(context.performance.headline),
            rates=Trial.rates_among(held.performance.metrics()),
            **Trial.entries(key, held.performance.headline),
        )
    validation = Validation(
        verdict=verdict,
        **Validation.entries(key, context.performance.headline),
        rates=Validation.rates_among(context.performance.metrics()),
        holdout=trial,
        learning=learning_curve(search.space, search.folds),
    )
    known = {
        "validation": validation,
        "positive_is_known": context.cohort.positive_is_known,
        "direction_known": units.direction_known,
        "log_base": units.log_base,
    }
    return context.panel.model_copy(update=known).developed_on(development)
