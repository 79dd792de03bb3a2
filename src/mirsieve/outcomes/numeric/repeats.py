"""A regression on out-of-fold scores, of which every repeat has its own."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.outcomes.intervals import INFLATION
from mirsieve.outcomes.predictions import Predictions, totals

# Of the variance of a score's effect after a search, and of that above the estimate. They were
# set by simulation, and benchmarks/outcomes_honesty.py checks them.
EFFECT_INFLATION, _UPWARD_INFLATION = 1.75, 3.0

# Terms (rows, terms), those rows of the predictions and their weights, to coefficients and errors.
Regression = Callable[[Floats, Ints, Floats], tuple[Floats, Floats]]


def inflation(predictions: Predictions) -> float:
    """How much larger a variance is than that of a locked panel."""
    return INFLATION if predictions.after_search else 1.0


def each_repeat(predictions: Predictions) -> Iterator[tuple[Ints, Floats]]:
    """Each repeat's rows, and weights under which a patient counts once in it."""
    repeats = np.unique(predictions.repeats)
    for repeat in repeats:
        rows = np.flatnonzero(predictions.repeats == repeat)
        yield rows, predictions.weights[rows] * len(repeats)


def crossed(first: Ints, second: Ints) -> Ints:
    """A code for each combination of two codes."""
    codes: Ints = first * (second.max() + 1) + second
    return codes


def centred(values: Floats, groups: Ints, weights: Floats) -> Floats:
    """``values`` (rows, ...) less the mean of each row's group."""
    shares = weights / totals(groups, weights).clip(1e-300)[groups]
    means = np.zeros((groups.max() + 1, *values.shape[1:]))
    np.add.at(means, groups, (shares * values.T).T)
    return values - means[groups]


def standard_scores(predictions: Predictions) -> Floats:
    """In standard deviations of their fold, since each fold's panel has a scale of its own."""
    folds, weights = predictions.folds, predictions.weights
    deviations = centred(predictions.scores[:, 0], folds, weights)
    spreads = np.sqrt(totals(folds, weights * deviations**2) / totals(folds, weights).clip(1e-300))
    return deviations / np.where(spreads > 1e-12, spreads, np.inf)[folds]


def coefficients(
    predictions: Predictions, covariates: Floats, regression: Regression
) -> list[Estimate]:
    """For a standard deviation of the score, then a unit of each covariate: means over repeats."""
    terms = np.column_stack([standard_scores(predictions), covariates])
    fits = [regression(terms[rows], rows, weights) for rows, weights in each_repeat(predictions)]
    values, errors = np.mean(fits, axis=0)
    return [of_score(predictions, values[0], errors[0]), *map(wald, values[1:], errors[1:])]


def of_score(predictions: Predictions, value: float, error: float) -> Estimate:
    """The interval of a score's effect. After a search it is wider, and more so above."""
    if not predictions.after_search:
        return wald(value, error)
    below, above = (
        wald(value, error * more**0.5) for more in (EFFECT_INFLATION, _UPWARD_INFLATION)
    )
    return replace(below, high=above.high)


def wald(value: float, error: float) -> Estimate:
    """The normal interval; unknown where the error is infinite."""
    value, reach = float(value), Z * float(error)
    return Estimate(value, value - reach, value + reach) if np.isfinite(reach) else UNKNOWN
