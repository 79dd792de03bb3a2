"""Greedy least squares: a shortlist of miRNAs, and a Cholesky factorisation that pivots on fit.

The kernel is plain loops over arrays that it is handed, which Numba compiles quickly.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints, compiled

Singles = NDArray[np.float32]

SHORTLIST = 200  # miRNAs that enter the multivariate step, which keeps its cost linear
_TWINS = 0.98  # a miRNA this correlated with a chosen one would be the same assay twice
_LEAST_RIDGE = 1e-5  # of a variance: more than single precision gets wrong


@dataclass(frozen=True)
class Shortlist:
    """The miRNAs that follow the targets most closely, summarised for least squares."""

    columns: Ints
    centre: Floats  # (columns,)
    covariance: Singles  # (columns, columns)
    products: Floats  # (targets, columns) covariances with the targets
    variance: Floats  # (columns,)
    explained: Floats  # (columns,) share of the variance that goes with the targets

    @property
    def residual(self) -> Floats:
        """The rest of the variance. Its floor keeps a perfect marker from having no shrinkage."""
        return self.variance * np.maximum(1 - self.explained, 0.02)


def shortlist(
    x: Floats,
    targets: Floats,
    shares: Floats,
    n_forced: int,
    length: int,
    quality: Floats | None = None,
) -> Shortlist:
    """Keep the first ``n_forced`` columns of ``x`` (samples, miRNAs) and the best others.

    Under the rows' ``shares``, which add up to 1, the ``targets`` (targets, samples) must be
    uncorrelated, with mean 0 and variance 1. A miRNA's score is multiplied by its ``quality``.
    """
    n, n_mirnas = x.shape
    weighing = np.empty((len(targets) + 2, n), x.dtype)
    weighing[0], weighing[1], weighing[2:] = 1 / n, shares, targets * shares
    by_mirna, moments = x.T, weighing @ x
    columns = np.arange(n_mirnas)
    if n_mirnas > length:
        variance = np.maximum(np.vecdot(by_mirna, by_mirna) / n - moments[0] ** 2, 1e-12)
        scores = (moments[2:] ** 2).sum(axis=0) / variance
        if quality is not None:
            scores *= quality
        scores[:n_forced] = np.inf
        columns = np.sort(np.argpartition(scores, -length)[-length:])
    moments = moments.take(columns, axis=1)
    rows = by_mirna[columns]
    rows -= moments[1, :, None]
    rows *= np.sqrt(weighing[1])
    singles = rows.astype(np.float32, copy=False)
    covariance, moments = singles @ singles.T, moments.astype(np.float64)
    variance = np.maximum(covariance.diagonal(), 1e-12, dtype=np.float64)
    explained = (moments[2:] ** 2).sum(axis=0) / variance
    return Shortlist(columns, moments[1], covariance, moments[2:], variance, explained)


def pursue(
    covariance: Singles, shifts: Floats, ridges: Floats, goals: Floats, n_forced: int, sizes: Ints
) -> tuple[Ints, Floats]:
    """Add columns to ridge regressions by their gain in fit, the first ``n_forced`` as they come.

    Each problem has a row of ``ridges`` and of ``shifts`` (problems, columns), whose outer product
    adds to the covariance, and ``goals`` (problems, targets, columns) of covariances with targets.
    Returns the orders (problems, steps), and the weights (problems, sizes, targets, steps) at
    rising ``sizes``. An order that runs out of columns ends in -1, with weights of 0.
    """
    n_problems, n_targets, n = goals.shape
    most = min(int(sizes[-1]), n)
    orders = np.full((n_problems, most), -1)
    weights = np.zeros((n_problems, len(sizes), n_targets, most))
    work = np.empty((2 * most + 3, n))
    for own in zip(shifts, ridges, goals.copy(), orders, weights, strict=True):
        _pivot(covariance, *own, n_forced, sizes, work)
    return orders, weights


@compiled
def _pivot(
    covariance: Singles,
    shift: Floats,
    ridge: Floats,
    left: Floats,
    order: Ints,
    weights: Floats,
    n_forced: int,
    sizes: Ints,
    work: Floats,
) -> None:
    """Rows of ``work`` hold the Cholesky factor, its inverse, and three numbers for each column."""
    (n_targets, n), most = left.shape, len(order)
    unexplained, gains, twin_limits = work[2 * most], work[2 * most + 1], work[2 * most + 2]
    for j in range(n):
        unexplained[j] = covariance[j, j] * (1 + _LEAST_RIDGE) + shift[j] * shift[j] + ridge[j]
        unexplained[j] += 1e-12
        twin_limits[j] = _TWINS * _TWINS * covariance[j, j]  # -1 once a column is barred
    at = 0  # the size whose weights are being summed
    for step in range(most):
        best = step
        if step >= n_forced:
            for j in range(n):
                gains[j] = 0.0
            for target in range(n_targets):
                for j in range(n):
                    gains[j] += left[target, j] * left[target, j] / unexplained[j]
            best, best_gain = -1, -1.0
            for j in range(n):
                if gains[j] > best_gain and twin_limits[j] >= 0:
                    best, best_gain = j, gains[j]
            if best < 0:
                return
        order[step] = best
        unit = 1 / np.sqrt(unexplained[best])
        own, row, inverse = covariance[best], work[step], work[most + step]
        variance, moved = own[best], shift[best]
        for j in range(n):
            row[j] = (own[j] + moved * shift[j]) * unit
        for j in range(n):
            twin_limits[j] = (
                -1.0 if own[j] * own[j] >= variance * twin_limits[j] else twin_limits[j]
            )
        for j in range(most):
            inverse[j] = unit if j == step else 0.0
        for earlier in range(step):
            earlier_row, earlier_inverse = work[earlier], work[most + earlier]
            loading = earlier_row[best] * unit
            for j in range(n):
                row[j] -= loading * earlier_row[j]
            for j in range(most):
                inverse[j] -= loading * earlier_inverse[j]
        for j in range(n):
            remaining = unexplained[j] - row[j] * row[j]
            unexplained[j] = remaining if remaining > 1e-12 else 1e-12
        while sizes[at] <= step:
            at += 1
        for target in range(n_targets):
            goal = left[target]
            coefficient = goal[best] * unit
            for j in range(n):
                goal[j] -= coefficient * row[j]
            for later in range(at, len(sizes)):
                summed = weights[later, target]
                for j in range(most):
                    summed[j] += coefficient * inverse[j]
