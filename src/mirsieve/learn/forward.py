"""Forward selection: shortlist the miRNAs, then add them one by one to a ridge regression.

Adding the column that most improves the fit is a Cholesky factorisation that pivots on that gain,
so one pass gives the order and the weights at every size.

Arrays lead with an axis of labellings of the same rows, so that the shuffles of a permutation test
share their matrix products. The compiled functions are plain loops over arrays that they are
handed, which Numba compiles quickly.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints, compiled

Singles = NDArray[np.float32]

SHORTLIST = 160  # miRNAs that enter the multivariate step, which keeps its cost linear
_DUPLICATE_CORRELATION = 0.98  # with a chosen miRNA: it would be the same assay twice
_LEAST_RIDGE = 1e-5  # of a variance: more than single precision gets wrong
_SHRINKAGE = 0.5  # ridge, as a share of the residual variance; the middle of LDA's grid
_LEAST_RESIDUAL = 0.02  # of a variance, so that a perfect marker is shrunk too
_FEW_SUMS = 4  # up to which a loop beats a matrix product, which first copies the table
_TINY = np.float32(1e-12)  # keeps a constant column from dividing by 0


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
    no_shifts = np.zeros_like(ridges)
    orders, _ = forward_select(
        best.covariance, no_shifts, ridges, goals, n_forced, np.array([most])
    )
    order = orders[0, 0]
    columns: Ints = best.columns[0, order[order >= 0]]
    return columns


def class_contrasts(priors: Floats) -> Floats:
    """Each class against those before it, (..., contrasts, classes): uncorrelated, standardised.

    >>> class_contrasts(np.array([0.2, 0.8]))
    array([[-2. ,  0.5]])
    """
    earlier, later = priors.cumsum(axis=-1)[..., :-1, None], priors[..., 1:, None]
    codes = np.arange(priors.shape[-1])
    offsets = codes - codes[1:, None]
    unscaled = earlier * (offsets == 0) - later * (offsets < 0)
    contrasts: Floats = unscaled / np.sqrt(later * earlier * (later + earlier))
    return contrasts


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
        """The variance of each column that the targets do not explain."""
        return self.variance * np.maximum(1 - self.explained, _LEAST_RESIDUAL)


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
    sums, variance = _sums_and_variance(by_mirna, weighing.reshape(-1, n))
    moments = sums.reshape(n_labellings, 1 + n_targets, -1)
    if len(by_mirna) > length:
        score_factors = (1.0 if quality is None else quality) / np.maximum(variance, 1e-12)
        scores = (moments[:, 1:] ** 2).sum(axis=1) * score_factors
        scores[:, :n_forced] = np.inf
        columns = np.sort(scores.argpartition(-length)[:, -length:])
        moments = moments[np.arange(n_labellings)[:, None], :, columns].mT
    else:
        columns = np.tile(np.arange(len(by_mirna)), (n_labellings, 1))
    centre = moments[:, 0].astype(np.float64, order="C")
    products = moments[:, 1:].astype(np.float64, order="C")
    rows, roots = np.empty((columns.shape[1], n), np.float32), np.sqrt(weighing[:, 0])
    covariance = np.empty((n_labellings, len(rows), len(rows)), np.float32)
    for labelling in range(n_labellings):
        means = centre[labelling].astype(x.dtype)
        _deviations(by_mirna, columns[labelling], means, roots[labelling], rows)
        np.matmul(rows, rows.T, out=covariance[labelling])
    variance = np.maximum(covariance.diagonal(0, 1, 2), 1e-12, dtype=np.float64)
    explained = (products**2).sum(axis=1) / variance
    return Shortlist(columns, centre, covariance, products, variance, explained)


def _sums_and_variance(by_mirna: Floats, weighing: Floats) -> tuple[Floats, Floats]:
    """Each miRNA's sum under each row of ``weighing``, and its unweighted variance."""
    variance = np.empty(len(by_mirna), by_mirna.dtype)
    if len(weighing) > _FEW_SUMS:
        _add_up(by_mirna, weighing[:0], weighing[:0], variance)
        return weighing @ by_mirna.T, variance
    sums = np.empty((len(weighing), len(by_mirna)), by_mirna.dtype)
    _add_up(by_mirna, weighing, sums, variance)
    return sums, variance


def forward_select(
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
    shifts32, ridges32, goals32 = (
        array.astype(np.float32, order="C") for array in (shifts, ridges, goals)
    )
    work = np.empty((2 * most + 3, n), np.float32)
    _pivot(covariance, shifts32, ridges32, goals32, orders, weights, n_forced, sizes, work)
    return orders, weights


@compiled
def _add_up(by_mirna: Floats, weighing: Floats, sums: Floats, variance: Floats) -> None:
    """Fill ``sums`` and ``variance`` while each miRNA is in the cache."""
    n_mirnas, n = by_mirna.shape
    for j in range(n_mirnas):
        total = squares = np.float32(0)
        for i in range(n):
            total += by_mirna[j, i]
            squares += by_mirna[j, i] * by_mirna[j, i]
        variance[j] = squares / n - (total / n) ** 2
        for row in range(len(weighing)):
            total = np.float32(0)
            for i in range(n):
                total += weighing[row, i] * by_mirna[j, i]
            sums[row, j] = total


@compiled
def _deviations(
    by_mirna: Floats, columns: Ints, centre: Floats, roots: Floats, rows: Singles
) -> None:
    """Fill ``rows`` with the ``columns``, centred and scaled by the ``roots`` of the weights."""
    for j in range(len(columns)):
        column, mean = columns[j], centre[j]
        for i in range(len(roots)):
            rows[j, i] = (by_mirna[column, i] - mean) * roots[i]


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
    """Fill ``orders`` and ``weights`` for `forward_select`. ``goals`` and ``work`` are used up."""
    (n_labellings, n_settings, n_targets, n), most = goals.shape, orders.shape[2]
    factor, inverse = work[:most], work[most : 2 * most]
    unexplained, gains, duplicate_limits = work[2 * most], work[2 * most + 1], work[2 * most + 2]
    for number in range(n_labellings * n_settings):
        problem = number // n_settings, number % n_settings
        covariance, shift, ridge = covariances[problem[0]], shifts[problem], ridges[problem]
        remaining = goals[problem]  # covariances with what the chosen columns leave of the targets
        for j in range(n):
            variance = covariance[j, j]
            unexplained[j] = variance * (1 + _LEAST_RIDGE) + shift[j] * shift[j] + ridge[j] + _TINY
            duplicate_limits[j] = _DUPLICATE_CORRELATION * _DUPLICATE_CORRELATION * variance
        smallest = 0  # of the sizes that hold this step
        for step in range(most):
            best = step
            if step >= n_forced:
                best = _best_column(remaining, unexplained, duplicate_limits, gains)
            if best < 0:
                break
            orders[problem][step] = best
            _extend_factor(
                covariance, shift, best, step, factor, inverse, unexplained, duplicate_limits
            )
            while sizes[smallest] <= step:
                smallest += 1
            for target in range(n_targets):
                coefficient = remaining[target, best] * inverse[step, step]
                for j in range(n):
                    remaining[target, j] -= coefficient * factor[step, j]
                for size in range(smallest, len(sizes)):
                    summed = weights[problem][size, target]
                    for j in range(most):
                        summed[j] += coefficient * inverse[step, j]


@compiled
def _best_column(
    remaining: Singles, unexplained: Singles, duplicate_limits: Singles, gains: Singles
) -> int:
    """The column that would most reduce the squared error, or -1 if only duplicates are left."""
    n_targets, n = remaining.shape
    for j in range(n):
        gains[j] = 0
    for target in range(n_targets):
        for j in range(n):
            gains[j] += remaining[target, j] * remaining[target, j] / unexplained[j]
    best, best_gain = -1, np.float32(-1)
    for j in range(n):
        if gains[j] > best_gain and duplicate_limits[j] >= 0:
            best, best_gain = j, gains[j]
    return best


@compiled
def _extend_factor(
    covariance: Singles,
    shift: Singles,
    chosen: int,
    step: int,
    factor: Singles,
    inverse: Singles,
    unexplained: Singles,
    duplicate_limits: Singles,
) -> None:
    """Write row ``step`` of the Cholesky factor and of its inverse, for the ``chosen`` column.

    Each column's ``unexplained`` variance falls by what that one explains. The chosen column and
    its duplicates get a limit of -1, which bars them from later steps.
    """
    most, n = factor.shape
    scale = np.float32(1 / np.sqrt(unexplained[chosen]))
    with_chosen, row, inverse_row = covariance[chosen], factor[step], inverse[step]
    variance, chosen_shift = with_chosen[chosen], shift[chosen]
    for j in range(n):
        row[j] = (with_chosen[j] + chosen_shift * shift[j]) * scale
    for j in range(n):
        limit = duplicate_limits[j]
        is_duplicate = with_chosen[j] * with_chosen[j] >= variance * limit
        duplicate_limits[j] = np.float32(-1) if is_duplicate else limit
    for j in range(most):
        inverse_row[j] = 0
    inverse_row[step] = scale
    for earlier in range(step):
        earlier_row, earlier_inverse = factor[earlier], inverse[earlier]
        loading = earlier_row[chosen] * scale
        for j in range(n):
            row[j] -= loading * earlier_row[j]
        for j in range(most):
            inverse_row[j] -= loading * earlier_inverse[j]
    for j in range(n):
        rest = unexplained[j] - row[j] * row[j]
        unexplained[j] = rest if rest > _TINY else _TINY
