"""Greedy least squares: a shortlist of miRNAs, and a Cholesky factorisation that pivots on fit.

Arrays lead with an axis of labellings of the same rows, so that shuffles share their matrix
products and their time in Python. Kernels are plain loops over arrays that they are handed, which
Numba compiles quickly.

Greedy forward selection for a model that does not choose its own miRNAs.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints, compiled

Singles = NDArray[np.float32]

SHORTLIST = 160  # miRNAs that enter the multivariate step, which keeps its cost linear
_TWINS = 0.98  # a miRNA this correlated with a chosen one would be the same assay twice
_LEAST_RIDGE = 1e-5  # of a variance: more than single precision gets wrong


@dataclass(frozen=True)
class Shortlist:
    """The miRNAs that follow the targets most closely, summarised for least squares."""

    columns: Ints  # (labellings, columns)
    centre: Floats  # (labellings, columns)
    covariance: Singles  # (labellings, columns, columns)
    products: Floats  # (labellings, targets, columns) covariances with the targets
    variance: Floats  # (labellings, columns)
    explained: Floats  # (labellings, columns) share of the variance that goes with the targets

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

    Under the rows' ``shares`` (labellings, samples), which add up to 1, the ``targets``
    (labellings, targets, samples) must be uncorrelated, with mean 0 and variance 1. A miRNA's
    score is multiplied by its ``quality``.
    """
    (n_labellings, n_targets, n), by_mirna = targets.shape, x.T
    weighing = np.empty((n_labellings, 1 + n_targets, n), x.dtype)
    weighing[:, 0], weighing[:, 1:] = shares, targets * shares[:, None]
    moments = (weighing.reshape(-1, n) @ x).reshape(n_labellings, 1 + n_targets, -1)
    if len(by_mirna) > length:
        variance = np.vecdot(by_mirna, by_mirna) / n - (by_mirna @ np.full(n, 1 / n, x.dtype)) ** 2
        worth = (1.0 if quality is None else quality) / np.maximum(variance, 1e-12)
        scores = (moments[:, 1:] ** 2).sum(axis=1) * worth
        scores[:, :n_forced] = np.inf
        columns = np.sort(scores.argpartition(-length)[:, -length:])
        moments = moments[np.arange(n_labellings)[:, None], :, columns].mT
    else:
        columns = np.tile(np.arange(len(by_mirna)), (n_labellings, 1))
    centre, products = (
        own.astype(np.float64, order="C") for own in (moments[:, 0], moments[:, 1:])
    )
    rows, roots = np.empty((columns.shape[1], n), np.float32), np.sqrt(weighing[:, 0])
    covariance = np.empty((n_labellings, len(rows), len(rows)), np.float32)
    for at in range(n_labellings):
        _deviations(by_mirna, columns[at], centre[at].astype(x.dtype), roots[at], rows)
        np.matmul(rows, rows.T, out=covariance[at])
    variance = np.maximum(covariance.diagonal(0, 1, 2), 1e-12, dtype=np.float64)
    explained = (products**2).sum(axis=1) / variance
    return Shortlist(columns, centre, covariance, products, variance, explained)


def pursue(
    covariance: Singles, shifts: Floats, ridges: Floats, goals: Floats, n_forced: int, sizes: Ints
) -> tuple[Ints, Floats]:
    """Add columns to ridge regressions by their gain in fit, the first ``n_forced`` as they come.

    Each labelling and setting has a row of ``ridges`` and of ``shifts`` (..., columns), whose outer
    product adds to the covariance, and ``goals`` (..., targets, columns) of covariances with the
    targets. Returns the orders (..., steps), and the weights (..., sizes, targets, steps) at rising
    ``sizes``. An order that runs out of columns ends in -1, with weights of 0.
    """
    *problems, n_targets, n = goals.shape
    most = min(int(sizes[-1]), n)
    orders = np.full((*problems, most), -1)
    weights = np.zeros((*problems, len(sizes), n_targets, most))
    shift, ridge, left = (own.astype(np.float32, order="C") for own in (shifts, ridges, goals))
    work = np.empty((2 * most + 3, n), np.float32)
    _pivot(covariance, shift, ridge, left, orders, weights, n_forced, sizes, work)
    return orders, weights


@compiled
def _deviations(
    by_mirna: Floats, columns: Ints, centre: Floats, roots: Floats, rows: Singles
) -> None:
    for at in range(len(columns)):
        column, mean = columns[at], centre[at]
        for i in range(len(roots)):
            rows[at, i] = (by_mirna[column, i] - mean) * roots[i]


@compiled
def _pivot(
    covariances: Singles,
    shifts: Singles,
    ridges: Singles,
    goals: Singles,
    orders: Ints,
    weights: Floats,
    n_forced: int,
    sizes: Ints,
    work: Singles,
) -> None:
    """Rows of ``work`` hold the Cholesky factor, its inverse, and three numbers for each column."""
    (n_labellings, n_settings, n_targets, n), most = goals.shape, orders.shape[2]
    unexplained, gains, twin_limits = work[2 * most], work[2 * most + 1], work[2 * most + 2]
    tiny, barred = np.float32(1e-12), np.float32(-1)
    for problem in range(n_labellings * n_settings):
        at = problem // n_settings, problem % n_settings
        covariance, shift, ridge, left = covariances[at[0]], shifts[at], ridges[at], goals[at]
        for j in range(n):
            variance = covariance[j, j]
            unexplained[j] = variance * (1 + _LEAST_RIDGE) + shift[j] * shift[j] + ridge[j] + tiny
            twin_limits[j] = _TWINS * _TWINS * variance
        smallest = 0  # of the sizes that hold this step
        for step in range(most):
            best = step
            if step >= n_forced:
                for j in range(n):
                    gains[j] = 0
                for target in range(n_targets):
                    for j in range(n):
                        gains[j] += left[target, j] * left[target, j] / unexplained[j]
                best, best_gain = -1, barred
                for j in range(n):
                    if gains[j] > best_gain and twin_limits[j] >= 0:
                        best, best_gain = j, gains[j]
                if best < 0:
                    break
            orders[at][step] = best
            unit = np.float32(1 / np.sqrt(unexplained[best]))
            own, row, inverse = covariance[best], work[step], work[most + step]
            variance, moved = own[best], shift[best]
            for j in range(n):
                row[j] = (own[j] + moved * shift[j]) * unit
            for j in range(n):
                limit = twin_limits[j]
                twin_limits[j] = barred if own[j] * own[j] >= variance * limit else limit
            for j in range(most):
                inverse[j] = 0
            inverse[step] = unit
            for earlier in range(step):
                earlier_row, earlier_inverse = work[earlier], work[most + earlier]
                loading = earlier_row[best] * unit
                for j in range(n):
                    row[j] -= loading * earlier_row[j]
                for j in range(most):
                    inverse[j] -= loading * earlier_inverse[j]
            for j in range(n):
                remaining = unexplained[j] - row[j] * row[j]
                unexplained[j] = remaining if remaining > tiny else tiny
            while sizes[smallest] <= step:
                smallest += 1
            for target in range(n_targets):
                goal = left[target]
                coefficient = goal[best] * unit
                for j in range(n):
                    goal[j] -= coefficient * row[j]
                for size in range(smallest, len(sizes)):
                    summed = weights[at][size, target]
                    for j in range(most):
                        summed[j] += coefficient * inverse[j]


_SHRINKAGE = 0.5


def class_contrasts(priors: Floats) -> Floats:
    """Each class against those before it, (..., contrasts, classes): uncorrelated, standardised.

    >>> class_contrasts(np.array([0.2, 0.8]))
    array([[-2. ,  0.5]])
    """
    earlier, own = priors.cumsum(axis=-1)[..., :-1, None], priors[..., 1:, None]
    codes = np.arange(priors.shape[-1])
    offsets = codes - codes[1:, None]
    unscaled = earlier * (offsets == 0) - own * (offsets < 0)
    contrasts: Floats = unscaled / np.sqrt(own * earlier * (own + earlier))
    return contrasts


def forward_order(
    x: Floats, y: Ints, weights: Floats, n_classes: int, n_forced: int, most: int
) -> Ints:
    """Add, each time, the miRNA that most raises the separation of the classes under shrunk LDA.

    >>> x = np.array([[0.0, 0.0], [1.0, 0.2], [0.1, 1.0], [0.9, 1.2]])
    >>> forward_order(x, np.array([0, 0, 1, 1]), np.ones(4), 2, 0, 2)
    array([1, 0])
    """
    shares = weights / weights.sum()
    targets = class_contrasts(np.bincount(y, shares, n_classes).astype(np.float64))[:, y]
    best = shortlist(x, targets[None], shares[None], n_forced, max(most, SHORTLIST))
    ridges, goals = _SHRINKAGE * best.residual[:, None], best.products[:, None]
    order = pursue(best.covariance, 0 * ridges, ridges, goals, n_forced, np.array([most]))[0][0, 0]
    columns: Ints = best.columns[0, order[order >= 0]]
    return columns
