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
    terms = np.column_stack([centred(column, batches, weights) for column in x.T])
    y, units = centred(y, batches, weights), terms.std(axis=0)
    units[units <= 1e-12 * np.abs(x).max(axis=0)] = np.inf
    terms /= units
    inverse = np.linalg.inv((terms.T * weights) @ terms + (penalty + 1e-9) * np.eye(len(units)))
    slopes = inverse @ ((terms.T * weights) @ y)
    freedom = weights.sum() - len(np.unique(batches)) - len(units)
    noise = weights @ (y - terms @ slopes) ** 2 / max(freedom, 1)
    is_told = (inverse.diagonal() < 1e5) & (freedom > 0)
    return slopes / units, np.where(is_told, np.sqrt(noise * inverse.diagonal()) / units, np.inf)


def correlation_of_each(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each column of ``x`` alone: its correlation with ``y``, and the t statistic of that."""
    shares = weights / weights.sum()
    x, y = x - shares @ x, y - shares @ y
    spreads = np.sqrt(shares @ x**2 * (shares @ y**2))
    correlations = ((shares * y) @ x / np.where(spreads > 1e-12, spreads, np.nan)).clip(-1, 1)
    unexplained = (1 - correlations**2).clip(1e-300)
    return correlations, correlations * np.sqrt(max(weights.sum() - 2, 0) / unexplained)
