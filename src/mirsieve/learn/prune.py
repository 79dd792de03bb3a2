"""Drop miRNAs that are highly correlated with another.

`Triangle` holds every pairwise correlation in a quarter of the usual memory.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.learn.univariate import rounded

# Correlations are held as whole multiples of 1 / UNIT, about 1e-9. Sums of them are then exact,
# so identical miRNAs tie however many others have been added and taken away.
UNIT = 2**30
_LEAST_OVERLAP = 3  # any two points lie on a line
_ROWS, _COLUMNS = 128, 2048  # of one tile of the correlation matrix

Fixed = NDArray[np.int32]
_GONE = -2 * UNIT  # below any correlation


class Triangle:
    """The lower triangle of Pearson's correlations between some columns of ``x``, times ``UNIT``.

    The columns must vary. Missing values are omitted pair by pair; a pair with fewer than three
    samples in common, or constant on those, has correlation 0.
    """

    def __init__(self, x: Floats, columns: Ints) -> None:
        z = x.T[columns]
        has_missing = _standardise(z)
        size = len(z)
        # Rows are stored in bands, each as wide as its last row and padded with zeros.
        widths = np.minimum((np.arange(size) // _ROWS + 1) * _ROWS, size)
        self._starts = np.cumsum(widths) - widths
        self._values: Fixed = np.empty(widths.sum(), dtype=np.int32)
        for first, band in self.bands():
            rows = z[first : first + len(band)]
            for left in range(0, band.shape[1], _COLUMNS):
                right = min(left + _COLUMNS, band.shape[1])
                tile = _pairwise(rows, z[left:right]) if has_missing else rows @ z[left:right].T
                tile *= UNIT
                band[:, left:right] = np.rint(tile, out=tile)
            band[:, first:] *= np.tri(len(band), k=-1, dtype=np.int32)

    def bands(self) -> Iterator[tuple[int, Fixed]]:
        """The first row's number and the values of each band of rows."""
        for first in range(0, len(self._starts), _ROWS):
            end, start = min(first + _ROWS, len(self._starts)), self._starts[first]
            yield first, self._values[start : start + (end - first) * end].reshape(-1, end)

    def before(self, column: int) -> Fixed:
        """Correlations with the earlier columns."""
        start = self._starts[column]
        return self._values[start : start + column]

    def with_all(self, column: int) -> Fixed:
        """Correlations with every column; 0 with itself."""
        return np.concatenate([self.before(column), self._values[self._starts[column:] + column]])


def _standardise(z: Floats) -> bool:
    """Give each row mean 0 and length 1, in place, and say whether any value is missing."""
    has_missing = bool(np.isnan(z.sum()))
    mean, total = (np.nanmean, np.nansum) if has_missing else (np.mean, np.sum)
    for first in range(0, len(z), _ROWS):
        rows = z[first : first + _ROWS]
        rows -= mean(rows, axis=1, keepdims=True)
        rows /= np.sqrt(total(rows * rows, axis=1, keepdims=True))
    return has_missing


def _pairwise(a: Floats, b: Floats) -> Floats:
    """Correlations of the rows of ``a`` and ``b``, each on the samples that both have."""
    has_a, has_b = np.isfinite(a).astype(np.float64), np.isfinite(b).astype(np.float64)
    a, b = np.where(has_a, a, 0.0), np.where(has_b, b, 0.0)
    n, sum_a, sum_b = has_a @ has_b.T, a @ has_b.T, has_a @ b.T
    raw_a, raw_b = n * ((a * a) @ has_b.T), n * (has_a @ (b * b).T)
    spread_a, spread_b = raw_a - sum_a**2, raw_b - sum_b**2
    defined = (n >= _LEAST_OVERLAP) & (spread_a > 1e-12 * raw_a) & (spread_b > 1e-12 * raw_b)
    scale = np.sqrt(np.where(defined, spread_a * spread_b, np.inf))
    correlation: Floats = np.clip((n * (a @ b.T) - sum_a * sum_b) / scale, -1.0, 1.0)
    return correlation


@dataclass(frozen=True)
class Pruning:
    """What became of each miRNA. Every array is (miRNAs,)."""

    kept: Mask
    stand_in: Ints  # the kept column most correlated with this one; itself if kept
    correlation: Floats  # with the stand-in, signed; under the cutoff if a closer one went too


def prune_correlated(
    x: Floats, cutoff: float = 0.75, absolute: bool = True, *, precedence: Ints | None = None
) -> Pruning:
    """Prune the columns of ``x`` (samples, miRNAs) until no correlation exceeds ``cutoff``.

    Of the most correlated pair, the one with the higher mean correlation to the other remaining
    miRNAs goes, and so on. Missing values are omitted pair by pair. Constant miRNAs are kept.

    A tie keeps the miRNA with the higher mean value, then the higher maximum, so the order of
    columns matters only between copies. Of those, the first stays, or the lowest in ``precedence``.

    >>> x = np.array([[1.0, 2.0, 1.0], [2.0, 4.0, 0.0], [3.0, 6.0, 1.0]])
    >>> pruning = prune_correlated(x)
    >>> pruning.kept, pruning.stand_in
    (array([False,  True,  True]), array([1, 1, 2]))
    """
    stand_in, correlation = np.arange(x.shape[1]), np.ones(x.shape[1])
    columns = _varying_columns(x, stand_in if precedence is None else precedence)
    triangle = Triangle(x, columns)
    closeness: Callable[[Fixed], Fixed] = np.abs if absolute else np.asarray
    remains = _drop_correlated(triangle, len(columns), closeness, round(cutoff * UNIT))
    survivors = np.flatnonzero(remains)
    for dropped in np.flatnonzero(~remains).tolist():
        with_survivors = triangle.with_all(dropped)[survivors]
        closest = closeness(with_survivors).argmax()
        stand_in[columns[dropped]] = columns[survivors[closest]]
        correlation[columns[dropped]] = with_survivors[closest] / UNIT
    return Pruning(stand_in == np.arange(x.shape[1]), stand_in, correlation)


def _varying_columns(x: Floats, precedence: Ints) -> Ints:
    """The columns that are not constant, those that win ties first."""
    highest = np.fmax.reduce(x, axis=0, initial=-np.inf)
    varies = highest > np.fmin.reduce(x, axis=0, initial=np.inf)
    present = ~np.isnan(x)
    means = x.sum(axis=0, where=present) / np.maximum(present.sum(axis=0), 1)
    order = np.lexsort((precedence, -highest, -rounded(means)))
    columns: Ints = order[varies[order]]
    return columns


def _drop_correlated(
    triangle: Triangle, size: int, closeness: Callable[[Fixed], Fixed], limit: int
) -> Mask:
    """Which columns remain after dropping one of each pair over the ``limit``, closest first.

    The queue holds one pair for each miRNA, not all those over the limit.
    """
    sums = np.zeros(size, dtype=np.int64)
    queue: list[tuple[int, int, int]] = []
    remains = np.ones(size, dtype=np.bool_)

    def queue_closest(later: int) -> None:
        candidates = np.where(remains[:later], closeness(triangle.before(later)), _GONE)
        earlier = int(candidates.argmax())
        if candidates[earlier] > limit:
            heapq.heappush(queue, (-int(candidates[earlier]), later, earlier))

    for first, band in triangle.bands():
        close = closeness(band)
        sums[first : first + len(band)] += close.sum(axis=1)
        sums[: band.shape[1]] += close.sum(axis=0)
        for row in np.flatnonzero(close.max(axis=1) > limit).tolist():
            queue_closest(first + row)

    while queue:
        _, later, earlier = heapq.heappop(queue)
        if remains[later] and remains[earlier]:
            dropped = earlier if sums[earlier] > sums[later] else later
            remains[dropped] = False
            sums -= closeness(triangle.with_all(dropped))
        if remains[later]:
            queue_closest(later)
    return remains
