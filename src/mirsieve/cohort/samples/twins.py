"""Finding samples that are copies of each other, up to a scale factor."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints

_BLOCK = 256
_LEAST_DISTINCT = 6  # rows with fewer different values can agree by chance
_MANY = 20


def _profiles(values: Floats, on_logs: bool) -> Floats:
    """Rows with their scale removed, such that the distance of two is their summed difference."""
    seen = ~np.isnan(values)
    filled = np.where(seen, values, 0)
    totals = filled.sum(axis=1, keepdims=True)
    if not on_logs:
        return np.asarray(filled / np.where(totals > 0, totals, 1))
    means = totals / np.maximum(seen.sum(axis=1, keepdims=True), 1)
    return np.asarray((filled - means) * seen / values.shape[1])


def _are_twins(pair: Floats, on_logs: bool, tolerance: float) -> bool:
    first, second = _profiles(pair, on_logs)
    n_distinct = min(len(np.unique(first)), len(np.unique(second)))
    if n_distinct < _LEAST_DISTINCT:
        return False
    if n_distinct < _MANY:
        tolerance /= 1000  # too few values to allow for rounding
    distance = np.abs(first - second).sum()
    if on_logs:
        return bool(distance <= min(tolerance, np.abs(first).sum() / 100))
    # One dominant miRNA can make any two samples close, so the next ones must agree too.
    top = np.argsort(first + second)[-_MANY // 2 :]
    agree = np.abs(first - second)[top] <= 0.005 * (first + second)[top]
    return bool(distance <= tolerance and agree.all())


def twins(values: Floats, on_logs: bool) -> Ints:
    """For each row of ``values`` (samples x miRNAs), a row number that only its copies share.

    Copies have the same random projections, so only rows that are close in those are compared.

    >>> rows = np.array([[1.0, 5, 9, 20, 7, 3], [9, 5, 1, 20, 7, 3], [2, 10, 18, 40, 14, 6]])
    >>> found = twins(rows, on_logs=False)
    >>> bool(found[0] == found[2] != found[1])
    True
    """
    tolerance = 5e-3 if on_logs else 1e-3  # what rounding to two decimals or whole reads does
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (values.shape[1], 12))
    marks = np.vstack(
        [
            _profiles(values[start : start + _BLOCK], on_logs) @ signs
            for start in range(0, len(values), _BLOCK)
        ]
    )
    # Rounding errors of either sign cancel in a projection of logs, which narrows the search.
    reach = tolerance * (min(1, 8 / np.sqrt(values.shape[1])) if on_logs else 1)
    marks = marks[:, np.argsort(-marks.std(axis=0))]
    leaders = np.arange(len(values))
    # The rows that have no copy so far, in order of their first projection.
    rows, kept, n_kept = np.empty_like(leaders), np.empty_like(marks, order="F"), 0
    for row in np.argsort(marks[:, 0]):
        start = int(kept[:n_kept, 0].searchsorted(marks[row, 0] - reach))
        near = start + np.flatnonzero(np.abs(kept[start:n_kept, 1] - marks[row, 1]) <= reach)
        if near.size:
            apart = np.abs(kept[near] - marks[row]).max(axis=1)
            near = near[np.argsort(apart)[: min(3, np.count_nonzero(apart <= reach))]]
        for other in rows[near]:
            if _are_twins(values[[row, other]], on_logs, tolerance):
                leaders[row] = other
                break
        else:
            rows[n_kept], kept[n_kept] = row, marks[row]
            n_kept += 1
    return leaders
