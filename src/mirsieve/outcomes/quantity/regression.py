"""Weighted least squares with standard errors. A row's weight is its share of a patient."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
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


def correlation_of_each(x: Floats, y: Floats, weights: Floats, batches: Ints) -> Floats:
    """Of each column of ``x`` with ``y``, within batches; NaN for a constant one."""
    x, y = centred(x, batches, weights), centred(y, batches, weights)
    spreads = np.sqrt(weights @ x**2)
    spreads = np.where(spreads > 1e-9, spreads * (np.sqrt(weights @ y**2) or np.nan), np.nan)
    correlations: Floats = ((weights * y) @ x / spreads).clip(-1 + 1e-15, 1 - 1e-15)
    return correlations
