"""Greedy forward selection for a model that does not choose its own miRNAs."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.selection.pursuit import SHORTLIST, pursue, shortlist

_SHRINKAGE = 0.5


def class_contrasts(priors: Floats) -> Floats:
    """Each class against those before it, (contrasts, classes): uncorrelated, and standardised.

    >>> class_contrasts(np.array([0.2, 0.8]))
    array([[-2. ,  0.5]])
    """
    earlier, own = priors.cumsum()[:-1, None], priors[1:, None]
    offsets = np.arange(len(priors)) - np.arange(1, len(priors))[:, None]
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
    best = shortlist(x, targets, shares, n_forced, max(most, SHORTLIST))
    ridges = _SHRINKAGE * best.residual[None]
    (order,), _ = pursue(
        best.covariance, 0 * ridges, ridges, best.products[None], n_forced, np.array([most])
    )
    columns: Ints = best.columns[order[order >= 0]]
    return columns
