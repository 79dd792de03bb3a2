"""Every pairwise correlation of a table's columns, in a quarter of the usual memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints

# Correlations are held as whole multiples of 1 / UNIT, about 1e-9. Sums of them are then exact,
# so identical miRNAs tie however many others have been added and taken away.
UNIT = 2**30
_LEAST_OVERLAP = 3  # any two points lie on a line
_ROWS, _COLUMNS = 128, 2048

Fixed = NDArray[np.int32]


class Triangle:
    """The lower triangle of Pearson's correlations between some columns of ``x``, times ``UNIT``.

    The columns must vary. Gaps are omitted pair by pair; a pair with fewer than three samples in
    common, or constant on those, has correlation 0.
    """

    def __init__(self, x: Floats, columns: Ints) -> None:
        z = x.T[columns]
        has_gaps = _standardise(z)
        size = len(z)
        # Rows are stored in bands, each as wide as its last row and padded with zeros.
        widths = np.minimum((np.arange(size) // _ROWS + 1) * _ROWS, size)
        self._starts = np.cumsum(widths) - widths
        self._values: Fixed = np.empty(widths.sum(), dtype=np.int32)
        for first, band in self.bands():
            rows = z[first : first + len(band)]
            for left in range(0, band.shape[1], _COLUMNS):
                right = min(left + _COLUMNS, band.shape[1])
                tile = _pairwise(rows, z[left:right]) if has_gaps else rows @ z[left:right].T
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
    """Give each row mean 0 and length 1, in place, and say whether there are gaps."""
    has_gaps = bool(np.isnan(z.sum()))
    mean, total = (np.nanmean, np.nansum) if has_gaps else (np.mean, np.sum)
    for first in range(0, len(z), _ROWS):
        rows = z[first : first + _ROWS]
        rows -= mean(rows, axis=1, keepdims=True)
        rows /= np.sqrt(total(rows * rows, axis=1, keepdims=True))
    return has_gaps


def _pairwise(a: Floats, b: Floats) -> Floats:
    has_a, has_b = np.isfinite(a).astype(np.float64), np.isfinite(b).astype(np.float64)
    a, b = np.where(has_a, a, 0.0), np.where(has_b, b, 0.0)
    n, sum_a, sum_b = has_a @ has_b.T, a @ has_b.T, has_a @ b.T
    raw_a, raw_b = n * ((a * a) @ has_b.T), n * (has_a @ (b * b).T)
    spread_a, spread_b = raw_a - sum_a**2, raw_b - sum_b**2
    defined = (n >= _LEAST_OVERLAP) & (spread_a > 1e-12 * raw_a) & (spread_b > 1e-12 * raw_b)
    scale = np.sqrt(np.where(defined, spread_a * spread_b, np.inf))
    correlation: Floats = np.clip((n * (a @ b.T) - sum_a * sum_b) / scale, -1.0, 1.0)
    return correlation
