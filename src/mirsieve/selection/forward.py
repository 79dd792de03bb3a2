"""Greedy forward selection: a Cholesky factorisation that pivots on the gain in fit."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints, compiled

SHORTLIST = 200  # miRNAs that enter the multivariate step, which keeps its cost linear
_TWINS = 0.98  # a miRNA this correlated with a chosen one would be the same assay twice
_SHRINKAGE = 0.5


@dataclass(frozen=True)
class Shortlist:
    """The miRNAs that differ most between classes, summarised for least squares."""

    columns: Ints
    covariance: Floats  # (columns, columns)
    centre: Floats  # (columns,)
    class_means: Floats  # (classes, columns), about the centre
    priors: Floats  # (classes,)
    within: Floats  # (columns,) variance within classes
    explained: Floats  # (columns,) share of variance between classes

    @property
    def products(self) -> Floats:
        """Covariances (columns, classes) with membership of each class."""
        return np.ascontiguousarray(self.class_means.T * self.priors)


def shortlist(
    x: Floats, y: Ints, weights: Floats, n_classes: int, n_forced: int, most: int
) -> Shortlist:
    """Keep the first ``n_forced`` columns of ``x`` (samples, miRNAs) and the best others."""
    shares, length = weights / weights.sum(), max(most, SHORTLIST)
    columns, rows, *rest = _shortlist(
        np.ascontiguousarray(x), y, shares, n_classes, n_forced, length
    )
    return Shortlist(columns, rows.T @ rows, *rest)


def forward_order(
    x: Floats, y: Ints, weights: Floats, n_classes: int, n_forced: int, most: int
) -> Ints:
    """Add, each time, the miRNA that most raises the separation of the classes under shrunk LDA.

    >>> x = np.array([[0.0, 0.0], [1.0, 0.2], [0.1, 1.0], [0.9, 1.2]])
    >>> forward_order(x, np.array([0, 0, 1, 1]), np.ones(4), 2, 0, 2)
    array([1, 0])
    """
    best = shortlist(x, y, weights, n_classes, n_forced, most)
    products = best.products / np.sqrt(best.priors)
    order, _, _ = pivot(best.covariance, _SHRINKAGE * best.within, products, n_forced, most)
    return best.columns[order]


@compiled
def pivot(
    covariance: Floats, ridge: Floats, products: Floats, n_forced: int, most: int
) -> tuple[Ints, Floats, Floats]:
    """Choose up to ``most`` columns for a ridge regression, the first ``n_forced`` as they come.

    ``products`` (columns, targets) holds covariances with the targets. Returns the order, the
    inverse of the Cholesky factor in that order, and each step's coefficients (steps, targets).
    """
    n, n_targets = products.shape
    most = min(most, n)
    left, unexplained = products.copy(), np.empty(n)
    for j in range(n):
        unexplained[j] = covariance[j, j] + ridge[j] + 1e-10
    order, barred = np.zeros(most, np.intp), np.zeros(n, np.bool_)
    factor, inverse = np.zeros((most, n)), np.zeros((most, most))
    steps = np.zeros((most, n_targets))
    size = 0
    while size < most:
        best, best_gain = (size, np.inf) if size < n_forced else (-1, -1.0)
        for j in range(n):
            gain = 0.0
            for target in range(n_targets):
                gain += left[j, target] ** 2
            if not barred[j] and gain / unexplained[j] > best_gain:
                best, best_gain = j, gain / unexplained[j]
        if best < 0:
            break
        root = np.sqrt(unexplained[best])
        row = factor[size]
        for j in range(n):
            row[j] = covariance[best, j] / root
            if covariance[best, j] ** 2 >= _TWINS**2 * covariance[best, best] * covariance[j, j]:
                barred[j] = True
        inverse[size, size] = 1 / root
        for earlier in range(size):
            loading = factor[earlier, best] / root
            for j in range(n):
                row[j] -= loading * factor[earlier, j]
            for j in range(earlier + 1):
                inverse[size, j] -= loading * inverse[earlier, j]
        for target in range(n_targets):
            steps[size, target] = left[best, target] / root
        for j in range(n):
            unexplained[j] = max(unexplained[j] - row[j] ** 2, 1e-10)
            for target in range(n_targets):
                left[j, target] -= row[j] * steps[size, target]
        order[size] = best
        size += 1
    return order[:size].copy(), inverse[:size, :size].copy(), steps[:size].copy()


@compiled
def _shortlist(
    x: Floats, y: Ints, shares: Floats, n_classes: int, n_forced: int, most: int
) -> tuple[Ints, Floats, Floats, Floats, Floats, Floats, Floats]:
    n, n_mirnas = x.shape
    priors, sums = np.zeros(n_classes), np.zeros((n_classes, n_mirnas))
    squares, centre = np.zeros(n_mirnas), np.zeros(n_mirnas)
    for i in range(n):
        share, values, own = shares[i], x[i], sums[y[i]]
        priors[y[i]] += share
        for j in range(n_mirnas):
            own[j] += share * values[j]
            squares[j] += share * values[j] ** 2
    total, explained = np.empty(n_mirnas), np.zeros(n_mirnas)
    for j in range(n_mirnas):
        for code in range(n_classes):
            centre[j] += sums[code, j]
        total[j] = max(squares[j] - centre[j] ** 2, 1e-12)
        for code in range(n_classes):
            explained[j] += (
                priors[code] * (sums[code, j] / priors[code] - centre[j]) ** 2 / total[j]
            )
    columns = np.arange(n_mirnas)
    if n_mirnas > most:
        rank = -explained
        rank[:n_forced] = -2.0
        kept = np.zeros(n_mirnas, np.bool_)
        for j in np.argsort(rank, kind="mergesort")[:most]:
            kept[j] = True
        columns = np.flatnonzero(kept)
    rows = np.empty((n, len(columns)))
    means, within = np.empty((n_classes, len(columns))), np.empty(len(columns))
    kept_centre, kept_explained = np.empty(len(columns)), np.empty(len(columns))
    for at in range(len(columns)):
        j = int(columns[at])
        kept_centre[at], kept_explained[at] = centre[j], explained[j]
        # The floor keeps a miRNA that splits the classes perfectly from having no shrinkage.
        within[at] = total[j] * max(1 - explained[j], 0.02)
        for code in range(n_classes):
            means[code, at] = sums[code, j] / priors[code] - centre[j]
    for i in range(n):
        root = np.sqrt(shares[i])
        for at, column in enumerate(columns):
            rows[i, at] = root * (x[i, column] - kept_centre[at])
    return columns, rows, kept_centre, means, priors, within, kept_explained
