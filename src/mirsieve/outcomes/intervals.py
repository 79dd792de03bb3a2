"""Intervals for a share of pairs in the right order: an AUC, or Harrell's C.

Its variance is `variance_shape` times a ``scale``, which for an AUC is 1 / m + 1 / n.
"""

import math

from scipy.optimize import brentq

from mirsieve.core.estimate import Estimate, Z

# Variances after cross-validation, as multiples of a fixed panel's. They were set by simulation,
# and the benchmarks check them.
INFLATION = 1.5  # each patient tests some folds' panels and trains the rest, so errors correlate
UPWARD_INFLATION = 2.0  # the final panel learns from more patients than any fold's

_EDGE = 1e-9  # at 0 or 1 the value itself is a root


def after_search(value: float, scale: float) -> Estimate:
    """Newcombe's score interval with an inflated variance, and room above for a better panel.

    Newcombe (2006), Statistics in Medicine 25:559, method 5.
    """
    low, high = score_limits(value, INFLATION * scale)
    above = value + Z * math.sqrt(UPWARD_INFLATION * scale * variance_shape(value))
    return Estimate(value, low, min(max(high, above), 1.0))


def variance_shape(value: float) -> float:
    """Hanley and McNeil's variance made symmetric."""
    return value * (1 - value) * ((1 - value) / (2 - value) + value / (1 + value)) / 2


def score_limits(value: float, scale: float) -> tuple[float, float]:
    """The true values from which ``value`` lies 1.96 of their own standard errors away."""

    def excess(true: float) -> float:
        return (true - value) ** 2 - Z**2 * scale * variance_shape(true)

    inside = min(max(value, _EDGE), 1 - _EDGE)
    low = 0.0 if value <= _EDGE else brentq(excess, 0.0, inside)
    return low, 1.0 if value >= 1 - _EDGE else brentq(excess, inside, 1.0)
