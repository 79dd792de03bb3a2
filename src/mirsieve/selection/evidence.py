"""What every ranking method returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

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


def signed_root(squared: Floats, means: Floats) -> Floats:
    """For two classes, the t or z whose square is given; for more, the statistic as it is."""
    return np.copysign(np.sqrt(squared), means[1] - means[0]) if len(means) == 2 else squared


def f_tail(f: Floats, above: Floats, below: Floats) -> Floats:
    """The chance of a larger F with these degrees of freedom."""
    return np.asarray(special.fdtrc(above, below, f), dtype=np.float64)


def rounded(values: Floats) -> Floats:
    """Drop the last digits, so that rounding error, which varies with order, breaks no tie."""
    mantissa, exponent = np.frexp(values)
    result: Floats = np.ldexp(np.rint(mantissa * 2.0**_BITS), exponent - _BITS)
    return result
