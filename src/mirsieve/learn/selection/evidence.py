"""What every ranking method returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mirsieve.core.arrays import Floats, Mask

_BITS = 36  # about 11 digits


@dataclass(frozen=True)
class Evidence:
    """How strongly each miRNA differs between classes. Every array is (miRNAs,)."""

    statistic: Floats  # t or z, last class minus first, for two classes; else F or H; 0 if untested
    strength: Floats  # larger is better: infinite for a perfect split, -1 if untested
    _tail: Callable[[], Floats]

    @cached_property
    def p_value(self) -> Floats:
        """Two-sided; NaN for a miRNA that is constant or has too few values to test."""
        with np.errstate(divide="ignore", invalid="ignore"):
            tail = np.where(np.isinf(self.statistic), 0.0, self._tail())
        return np.where(self.strength < 0, np.nan, tail)


def evidence(
    statistic: Floats, tail: Callable[[], Floats], perfect: Mask | None = None
) -> Evidence:
    """Wrap a statistic, NaN where there is no test, and the function that gives its p-values."""
    untested = np.isnan(statistic)
    strength = rounded(np.abs(statistic))
    if perfect is not None:
        strength[perfect] = np.inf
    strength[untested] = -1.0
    return Evidence(np.where(untested, 0.0, statistic), strength, tail)


def rounded(values: Floats) -> Floats:
    """Drop the last digits, so that rounding error, which varies with order, breaks no tie."""
    mantissa, exponent = np.frexp(values)
    result: Floats = np.ldexp(np.rint(mantissa * 2.0**_BITS), exponent - _BITS)
    return result


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values. NaN is not counted as a test.

    >>> q_values(np.array([0.01, 0.04, np.nan, 0.03]))
    array([0.03, 0.04,  nan, 0.04])
    """
    from scipy.stats import false_discovery_control  # slow to import

    adjusted, tested = p_values.copy(), ~np.isnan(p_values)
    adjusted[tested] = false_discovery_control(p_values[tested])
    return adjusted
