"""Greedy forward selection for a model that does not choose its own miRNAs."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.selection.pursuit import SHORTLIST, pursue, shortlist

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
