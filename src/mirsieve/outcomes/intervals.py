"""The 95% intervals that all outcomes share: of a concordance, a rate or a coefficient.

For a locked panel they are the textbook ones. After a cross-validated search they are wider, since
each patient tests some folds' panels and trains the rest, so that errors correlate. They are wider
still above, since the final panel learns from more patients than any fold's did.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import UNKNOWN, Estimate, Z, proportion
from mirsieve.outcomes.predictions import Predictions, each_repeat, standard_scores

# Variances after a search, as multiples of a locked panel's. They were set by simulation, and
# benchmarks/honesty.py and benchmarks/outcomes_honesty.py check them.
INFLATION = 1.5  # of an AUC, a C-index or a rate
UPWARD_INFLATION = 2.0  # for the upper limit of an AUC or a C-index
_RATE_UPWARD_INFLATION = 3.0  # for that of a rate: a better panel, and a luckier threshold
EFFECT_INFLATION = 1.75  # of a score's coefficient
_EFFECT_UPWARD_INFLATION = 3.0  # for its upper limit

FEWEST_FOR_NORMAL = 30  # patients in a class; with fewer, a symmetric interval covers too seldom
_EDGE = 1e-9  # roots are sought this far inside 0 and 1, which are roots themselves

# Takes terms (rows, terms), their row numbers and weights. Gives coefficients and standard errors.
Regression = Callable[[Floats, Ints, Floats], tuple[Floats, Floats]]


def inflation(predictions: Predictions) -> float:
    """The factor by which a variance is multiplied: more than 1 after a search."""
    return INFLATION if predictions.after_search else 1.0


def score_limits(value: float, scale: float, per_pair: float = 0.0) -> tuple[float, float]:
    """The score interval: the true values within 1.96 of their own errors of ``value``.

    Newcombe (2006), Statistics in Medicine 25:559, method 5.

    >>> round(score_limits(1.0, 1 / 5 + 1 / 5, 1 / 25)[0], 3)
    0.643
    """

    def excess(true: float) -> float:
        return (true - value) ** 2 - Z**2 * concordance_variance(true, scale, per_pair)

    inside = min(max(value, _EDGE), 1 - _EDGE)
    low = 0.0 if value <= _EDGE else _root(excess, inside, 0.0)
    return low, 1.0 if value >= 1 - _EDGE else _root(excess, inside, 1.0)


def _root(function: Callable[[float], float], negative: float, positive: float) -> float:
    """Bisect between points with these signs. Importing scipy.optimize would slow every command."""
    while abs(positive - negative) > 1e-13:
        middle = (negative + positive) / 2
        negative, positive = (middle, positive) if function(middle) < 0 else (negative, middle)
    return positive


def concordance_after_search(value: float, scale: float, per_pair: float = 0.0) -> Estimate:
    """The score interval with an inflated variance, and room above for a better final panel."""
    low, high = score_limits(value, INFLATION * scale, INFLATION * per_pair)
    above = value + Z * math.sqrt(UPWARD_INFLATION * concordance_variance(value, scale, per_pair))
    return Estimate(value, low, min(max(high, above), 1.0))


def concordance_difference(gap: float, variance: float, patient_share: float) -> Estimate:
    """The normal interval of a ``gap`` between two AUCs or C-indices of the same patients.

    Two equal results do not prove two scores equal, so the standard error is at least half of
    ``patient_share``, the most that one patient can move a concordance.
    """
    if math.isnan(gap):
        return UNKNOWN
    half_width = Z * math.sqrt(variance + (patient_share / 2) ** 2)
    return Estimate(gap, max(gap - half_width, -1.0), min(gap + half_width, 1.0))


def concordance_variance(value: float, scale: float, per_pair: float = 0.0) -> float:
    """The variance of an AUC or C of m patients against n.

    ``scale`` is 1 / m + 1 / n, and ``per_pair`` is 1 / mn.
    """
    shape = variance_shape(value)
    return shape * scale + (value * (1 - value) - 2 * shape) * per_pair


def variance_shape(value: float) -> float:
    """The part of a concordance's variance that depends on its value.

    It is Hanley and McNeil's formula made symmetric, to be multiplied by 1 / m + 1 / n.
    """
    return value * (1 - value) * ((1 - value) / (2 - value) + value / (1 + value)) / 2


def adjusted_effects(
    predictions: Predictions, covariates: Floats, regression: Regression
) -> list[Estimate]:
    """The coefficients of a regression on the score and the ``covariates`` (rows, terms).

    The first is per standard deviation of the score. Each repeat of the cross-validation has its
    own scores and so its own regression; coefficients and errors are averaged over repeats. A row
    with a gap is left out of the regression but not of that deviation, so that the score has one
    unit whatever it is adjusted for.
    """
    terms, fits = np.column_stack([standard_scores(predictions), covariates]), []
    for rows, weights in each_repeat(predictions):
        is_complete = ~np.isnan(covariates[rows]).any(axis=1)
        fits.append(regression(terms[rows[is_complete]], rows[is_complete], weights[is_complete]))
    values, errors = np.mean(fits, axis=0)
    return [score_effect(predictions, values[0], errors[0]), *map(wald, values[1:], errors[1:])]


def score_effect(predictions: Predictions, value: float, error: float) -> Estimate:
    """The interval of a score's coefficient. After a search it is wider, and more so above."""
    if not predictions.after_search:
        return wald(value, error)
    interval = wald(value, error * EFFECT_INFLATION**0.5)
    return replace(interval, high=wald(value, error * _EFFECT_UPWARD_INFLATION**0.5).high)


def wald(value: float, error: float) -> Estimate:
    """The value plus and minus 1.96 standard errors; unknown where the error is infinite."""
    if not np.isfinite(error):
        return UNKNOWN
    value, half_width = float(value), Z * float(error)
    return Estimate(value, value - half_width, value + half_width)


def exponentiated(log: Estimate) -> Estimate:
    """An odds ratio or hazard ratio from its logarithm, clipped so that it cannot overflow."""
    return Estimate(*np.exp(np.clip([log.value, log.low, log.high], -700, 700)).tolist())


def share_after_search(value: float, n: float) -> Estimate:
    """Wilson's interval for a success rate among ``n`` patients, widened for the search."""
    share = proportion(value, n / INFLATION)
    return Estimate(share.value, share.low, proportion(value, n / _RATE_UPWARD_INFLATION).high)


def signed(difference: float) -> str:
    """A difference in two decimals, or in as many as it takes to show its side of zero.

    >>> signed(0.021), signed(-0.004), signed(0.00004), signed(-1e-12)
    ('+0.02', '-0.004', '+0.00004', '0.00')
    """
    for digits in range(2, 7):
        if round(difference, digits):
            return f"{difference:+.{digits}f}"
    return "0.00"
