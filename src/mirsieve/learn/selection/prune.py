"""Drop miRNAs that say the same as another."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.learn.selection.correlations import UNIT, Fixed, Triangle
from mirsieve.learn.selection.evidence import rounded

_GONE = -2 * UNIT  # below any correlation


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
    miRNAs goes, and so on. Gaps are omitted pair by pair. Constant miRNAs are kept.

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
    remains = _walk(triangle, len(columns), closeness, round(cutoff * UNIT))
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


def _walk(triangle: Triangle, size: int, closeness: Callable[[Fixed], Fixed], limit: int) -> Mask:
    """Take pairs from the top. The queue holds one pair a miRNA, not all those over the limit."""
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
