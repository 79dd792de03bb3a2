"""Statistics of one miRNA at a time: the result of a test, and weighted moments by class."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask

_BITS = 36  # about 11 digits
# Weights such as 1/3 add up to one patient only within rounding.
_ROUNDING = 1e-9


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


@dataclass(frozen=True)
class Moments:
    """Each array is (classes, miRNAs). A class with no values has zeros throughout."""

    counts: Floats  # sums of weights; they differ between miRNAs only where values are missing
    means: Floats
    squares: Floats  # weighted sums of squares about the means; exactly 0 for a constant

    @property
    def freedom(self) -> Floats:
        """Degrees of freedom within each class, (classes, miRNAs)."""
        return np.where(self.counts > 1 + _ROUNDING, self.counts - 1, 0.0)

    @property
    def pooled_variance(self) -> Floats:
        """The variance within classes, (miRNAs,); 0 where no class has two patients."""
        return ratio(self.squares.sum(axis=0), self.freedom.sum(axis=0))

    @property
    def variances(self) -> Floats:
        """Each class's variance, (classes, miRNAs). A class of one patient takes the pooled one."""
        freedom = self.freedom
        unpooled = ratio(self.squares, freedom)
        return unpooled if freedom.all() else np.where(freedom > 0, unpooled, self.pooled_variance)

    @property
    def n_classes(self) -> Floats:
        """How many classes have any value, (miRNAs,)."""
        present: Floats = (self.counts > 0).sum(axis=0, dtype=np.float64)
        return present

    def between(self, weights: Floats | None = None) -> Floats:
        """Sum of squares of the class means, (miRNAs,), by default weighted by the counts."""
        weights = self.counts if weights is None else weights
        # Measured from one of the means, equal means give exactly 0.
        shifted = self.means - np.where(weights > 0, self.means, -np.inf).max(axis=0)
        shifted[weights == 0] = 0
        centre = ratio((weights * shifted).sum(axis=0), weights.sum(axis=0))
        squares: Floats = (weights * (shifted - centre) ** 2).sum(axis=0)
        return squares


def class_moments(x: Floats, y: Ints, weights: Floats, n_classes: int) -> Moments:
    """Summarise ``x`` (samples, miRNAs) by class, with frequency weights, omitting missing values.

    >>> x = np.array([[1.0], [3.0], [5.0], [9.0]])
    >>> moments = class_moments(x, np.array([0, 0, 1, 1]), np.ones(4), 2)
    >>> moments.means.ravel(), moments.variances.ravel()
    (array([2., 7.]), array([2., 8.]))
    """
    counts, means, squares = np.zeros((3, n_classes, x.shape[1]))
    for code in range(n_classes):
        rows = np.flatnonzero(y == code)
        if not rows.size:
            continue
        block, weight = x[rows].astype(np.float64, copy=False), weights[rows]
        # Measuring from one of the values keeps a single pass accurate, and a constant exact.
        origin = block[0].copy()
        block -= origin
        sums, counts[code] = weight @ block, weight.sum()
        if np.isnan(sums).any():
            present = ~np.isnan(block := x[rows])
            origin = np.nan_to_num(np.fmax.reduce(block, axis=0))
            block = np.where(present, block - origin, 0.0)
            sums, counts[code] = weight @ block, weight @ present
        shift = ratio(sums, counts[code])
        block *= block
        means[code] = origin + shift
        squares[code] = np.maximum(weight @ block - sums * shift, 0.0)
    return Moments(counts, means, squares)


def ratio(above: Floats, below: Floats) -> Floats:
    """``above / below``, and 0 where ``below`` is not positive."""
    quotient: Floats = above / np.where(below > 0, below, np.inf)
    return quotient
