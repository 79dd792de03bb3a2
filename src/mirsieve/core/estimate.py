"""A number with its 95% interval, and intervals for proportions and what is made of them."""

import math
from dataclasses import dataclass

Z = 1.959963984540054  # 95% of a normal distribution lies within so many deviations


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. All three are NaN where the data cannot tell."""

    value: float
    low: float
    high: float

    @property
    def known(self) -> bool:
        """Whether there was anything to measure."""
        return not math.isnan(self.value)

    @property
    def limits(self) -> tuple[float, float]:
        """The interval."""
        return self.low, self.high

    def complement(self) -> "Estimate":
        """One minus this."""
        return Estimate(1 - self.value, 1 - self.high, 1 - self.low)


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def proportion(value: float, n: float) -> Estimate:
    """Wilson's score interval for a share of ``n`` independent trials, which need not be whole.

    >>> round(proportion(1.0, 10).low, 3)
    0.722
    """
    if not n > 0 or math.isnan(value):
        return UNKNOWN
    value, pull = min(max(float(value), 0.0), 1.0), Z**2 / float(n)
    centre = (value + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Estimate(value, min(max(centre - reach, 0.0), value), max(min(centre + reach, 1), value))


def posterior(prior: float, if_so: Estimate, if_not: Estimate) -> Estimate:
    """Bayes' rule: the chance of a class given a call, from how often it and the rest get it."""
    true, false = prior * if_so.value, (1 - prior) * if_not.value
    if not true + false > 0:
        return UNKNOWN
    low = _least_share(true, prior * if_so.low, false, (1 - prior) * if_not.high)
    high = 1 - _least_share(false, (1 - prior) * if_not.low, true, prior * if_so.high)
    value = true / (true + false)
    return Estimate(value, min(low, value), max(high, value))


def _least_share(a: float, a_low: float, b: float, b_high: float) -> float:
    """The least a / (a + b): with r = a / b, where the lower limit of a - r b reaches zero."""
    of_a, of_b = a_low * (2 * a - a_low), b_high * (2 * b - b_high)
    if of_a <= 0:
        return 0.0
    return of_a / (of_a + a * b + math.sqrt(max((a * b) ** 2 - of_a * of_b, 0.0)))
