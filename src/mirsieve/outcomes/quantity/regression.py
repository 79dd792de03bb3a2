"""Weighted least squares with standard errors. A row's weight is its share of a patient."""

import numpy as np
from scipy.special import stdtr

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import Z
from mirsieve.learn.preprocess.adjustment import residuals
from mirsieve.outcomes.numeric.repeats import centred


def least_squares(
    x: Floats, y: Floats, weights: Floats, batches: Ints, penalty: float = 0.0
) -> tuple[Floats, Floats]:
    """The slopes of ``x`` (rows, terms) within batches, and their errors: infinite if untold.

    ``penalty`` is in patients' worth of each term's variance.

    >>> x, y = np.array([[0.0], [1], [2], [3]]), np.array([0.0, 2, 2, 4])
    >>> np.round(least_squares(x, y, np.ones(4), np.zeros(4, int)), 3).tolist()
    [[1.2], [0.283]]
    """
    terms = centred(x, batches, weights)
    y, units = centred(y, batches, weights), terms.std(axis=0)
    units[units <= 1e-12 * np.abs(x).max(axis=0)] = np.inf
    terms /= units
    inverse = np.linalg.inv((terms.T * weights) @ terms + (penalty + 1e-9) * np.eye(len(units)))
    slopes = inverse @ ((terms.T * weights) @ y)
    freedom = weights.sum() - len(np.unique(batches)) - len(units)
    noise = weights @ (y - terms @ slopes) ** 2 / max(freedom, 1)
    is_told = (inverse.diagonal() < 1e5) & (freedom > 0)
    return slopes / units, np.where(is_told, np.sqrt(noise * inverse.diagonal()) / units, np.inf)


def partial_correlations(x: Floats, target: Floats, weights: Floats, design: Floats) -> Floats:
    """(5, columns): each column's correlation with ``target`` (rows, 1) given the ``design``, its
    limits by Fisher, and the t statistic and p-value that lm gives. NaN for a constant column.
    """
    x, y = residuals(x, design, weights), residuals(target, design, weights)[:, 0]
    spreads, target_spread = np.sqrt(weights @ x**2), np.sqrt(weights @ y**2)
    spreads = np.where((spreads > 1e-9) & (target_spread > 1e-9), spreads * target_spread, np.nan)
    correlations = ((weights * y) @ x / spreads).clip(-1 + 1e-15, 1 - 1e-15)
    freedom = max(weights.sum() - np.linalg.matrix_rank(design) - 1, 1)
    statistics = correlations * np.sqrt(freedom / (1 - correlations**2))
    middle, reach = np.arctanh(correlations), Z / np.sqrt(max(freedom - 1, 1e-9))
    limits = np.tanh([middle - reach, middle + reach])
    return np.vstack([correlations, limits, statistics, 2 * stdtr(freedom, -np.abs(statistics))])
