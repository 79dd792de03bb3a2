"""Score intervals for a concordance: an AUC, or Harrell's C.

Newcombe (2006), Statistics in Medicine 25:559, method 5.
"""

import math

from scipy.optimize import brentq

from mirsieve.core.estimate import Estimate, Z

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
