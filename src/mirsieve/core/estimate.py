"""A number with its 95% interval, and intervals for proportions and what is made of them."""

import math
from dataclasses import dataclass

Z = 1.959963984540054  # 95% of a normal distribution lies within so many deviations


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. All three are NaN where the data cannot tell.

    Attributes
    ----------
    value, low, high : float
    """

    value: float
    low: float
    high: float

    @property
    def known(self) -> bool:
        """Whether there was anything to measure."""
        return not math.isnan(self.value)

    @property
    def limits(self) -> tuple[float, float]:
        """The lower and upper limits of the interval."""
        return self.low, self.high

    def complement(self) -> "Estimate":
        """One minus the value, with its interval."""
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def proportion(value: float, n: float) -> Estimate:
    """Wilson's score interval for a share of ``n`` independent trials, which need not be whole.

    >>> round(proportion(1.0, 10).low, 3)
    0.722
    """
    if not n > 0 or math.isnan(value):
        return UNKNOWN
    value = min(max(float(value), 0.0), 1.0)
    z2_over_n = Z**2 / float(n)
    centre = (value + z2_over_n / 2) / (1 + z2_over_n)
    half_width = math.sqrt(z2_over_n * value * (1 - value) + z2_over_n**2 / 4) / (1 + z2_over_n)
    return Estimate(
        value, min(max(centre - half_width, 0.0), value), max(min(centre + half_width, 1), value)
    )


def posterior(prior: float, if_so: Estimate, if_not: Estimate) -> Estimate:
    """A predictive value by Bayes' rule: p a / (p a + (1 - p) b), with its interval.

    p is the class's ``prior``, and a and b are how often the class (``if_so``) and the other
    patients (``if_not``) get the call.
    """
    true_calls, false_calls = prior * if_so.value, (1 - prior) * if_not.value
    if not true_calls + false_calls > 0:
        return UNKNOWN
    low = _least_share(true_calls, prior * if_so.low, false_calls, (1 - prior) * if_not.high)
    high = 1 - _least_share(false_calls, (1 - prior) * if_not.low, true_calls, prior * if_so.high)
    value = true_calls / (true_calls + false_calls)
    return Estimate(value, min(low, value), max(high, value))


def _least_share(a: float, a_low: float, b: float, b_high: float) -> float:
    """The lower limit of a / (a + b), from the lower limit of a and the upper limit of b.

    This is the method of variance estimates recovery (MOVER) for the ratio r = a / b: the limit is
    the r at which the lower limit of a - r b reaches zero.
    """
    of_a, of_b = a_low * (2 * a - a_low), b_high * (2 * b - b_high)
    if of_a <= 0:
        return 0.0
    return of_a / (of_a + a * b + math.sqrt(max((a * b) ** 2 - of_a * of_b, 0.0)))
