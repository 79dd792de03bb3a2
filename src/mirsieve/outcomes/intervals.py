"""Score intervals for a concordance: an AUC, or Harrell's C.

Newcombe (2006), Statistics in Medicine 25:559, method 5.

A regression on out-of-fold scores, of which every repeat has its own.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy.optimize import brentq

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.outcomes.predictions import Predictions, totals

# Variances after cross-validation, as multiples of a fixed panel's. They were set by simulation,
# and benchmarks/honesty.py checks them.
INFLATION = 1.5  # each patient tests some folds' panels and trains the rest, so errors correlate
UPWARD_INFLATION = 2.0  # the final panel learns from more patients than any fold's
FEWEST_FOR_NORMAL = 30  # patients in a class; with fewer, a symmetric interval covers too seldom
_EDGE = 1e-9  # at 0 or 1 the value itself is a root


def signed(difference: float) -> str:
    """A difference in two decimals, or in as many as it takes to show its side of zero.

    >>> signed(0.021), signed(-0.004), signed(0.00004), signed(-1e-12)
    ('+0.02', '-0.004', '+0.00004', '0.00')
    """
    for digits in range(2, 7):
        if round(difference, digits):
            return f"{difference:+.{digits}f}"
    return "0.00"


def variance_shape(value: float) -> float:
    """Hanley and McNeil's variance made symmetric, to be multiplied by 1 / m + 1 / n."""
    return value * (1 - value) * ((1 - value) / (2 - value) + value / (1 + value)) / 2


def variance(value: float, scale: float, per_pair: float = 0.0) -> float:
    """Of a concordance over m against n: ``scale`` is 1 / m + 1 / n, and ``per_pair`` 1 / mn."""
    shape = variance_shape(value)
    return shape * scale + (value * (1 - value) - 2 * shape) * per_pair


def score_limits(value: float, scale: float, per_pair: float = 0.0) -> tuple[float, float]:
    """The true values from which ``value`` lies 1.96 of their own standard errors away.

    >>> round(score_limits(1.0, 1 / 5 + 1 / 5, 1 / 25)[0], 3)
    0.643
    """

    def excess(true: float) -> float:
        return (true - value) ** 2 - Z**2 * variance(true, scale, per_pair)

    inside = min(max(value, _EDGE), 1 - _EDGE)
    low = 0.0 if value <= _EDGE else brentq(excess, 0.0, inside)
    return low, 1.0 if value >= 1 - _EDGE else brentq(excess, inside, 1.0)


def after_search(value: float, scale: float, per_pair: float = 0.0) -> Estimate:
    """The score interval with an inflated variance, and room above for a better final panel."""
    low, high = score_limits(value, INFLATION * scale, INFLATION * per_pair)
    above = value + Z * math.sqrt(UPWARD_INFLATION * variance(value, scale, per_pair))
    return Estimate(value, low, min(max(high, above), 1.0))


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


def adjusted_effects(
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
