"""How each miRNA goes with survival or a quantity, in a model of its own with any covariates."""

import numpy as np
from scipy.special import ndtr

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import Z
from mirsieve.learn.preprocess.adjustment import gap_patterns, indicators
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.numeric.lifetimes import Lifetimes
from mirsieve.outcomes.quantity.regression import partial_correlations
from mirsieve.outcomes.survival.cox import adjusted_cox_of_each, cox_of_each
from mirsieve.outcomes.survival.outcome import Survival

_FEWEST_VALUES = 3  # beyond one for each term


def associations(
    x: Floats, outcome: Outcome, weights: Floats, terms: Floats, batches: Ints
) -> dict[str, Floats]:
    """Each column's effect with ``low``, ``high``, ``statistic`` and ``p_value``.

    The effect is a ``hazard_ratio`` for a standard deviation, with batches as strata, or a partial
    ``correlation``. A column's gaps are left out of its model. What cannot be estimated is NaN.
    """
    figures = np.full((5, x.shape[1]), np.nan)
    for known, columns in gap_patterns(x):
        rows = np.flatnonzero(known)
        if len(rows) < terms.shape[1] + _FEWEST_VALUES:
            continue
        values, part = x[np.ix_(rows, columns)], outcome.take(rows)
        if not isinstance(part, Survival):
            design = np.hstack([terms[rows], indicators(batches[rows])])
            target = part.targets(weights[rows])
            figures[:, columns] = partial_correlations(values, target, weights[rows], design)
        elif part.events.any():
            lifetimes = part.lifetimes(weights[rows], batches[rows])
            figures[:, columns] = _hazard_ratios(values, lifetimes, terms[rows])
    effect = "hazard_ratio" if isinstance(outcome, Survival) else "correlation"
    return dict(zip((effect, "low", "high", "statistic", "p_value"), figures, strict=True))


def _hazard_ratios(x: Floats, lifetimes: Lifetimes, terms: Floats) -> Floats:
    """Tested as coxph prints it: alone by the score test, and beside terms by Wald's."""
    if terms.shape[1]:
        slopes, errors = adjusted_cox_of_each(x, terms, lifetimes)
        slopes = np.where(errors < np.inf, slopes, np.nan)
        statistics = slopes / errors
    else:
        slopes, errors, statistics = cox_of_each(x, lifetimes)
    weights = lifetimes.weights
    spreads = np.sqrt(weights @ (x - np.average(x, 0, weights)) ** 2 / max(weights.sum() - 1, 1))
    reach = Z * np.where(errors < np.inf, errors, np.nan)
    logs = spreads * np.array([slopes, slopes - reach, slopes + reach])
    return np.vstack([np.exp(logs.clip(-700, 700)), statistics, 2 * ndtr(-np.abs(statistics))])
