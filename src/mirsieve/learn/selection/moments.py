"""Weighted means and variances of each class."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints

# Weights such as 1/3 add up to one patient only within rounding.
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Moments:
    """Each array is (classes, miRNAs). A class with no values has zeros throughout."""

    counts: Floats  # sums of weights; they differ between miRNAs only where there are gaps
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
        own = ratio(self.squares, freedom)
        return own if freedom.all() else np.where(freedom > 0, own, self.pooled_variance)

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
    """Summarise ``x`` (samples, miRNAs) by class, with frequency weights, omitting gaps.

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
