"""How much each training row counts."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Balance


def patient_weights(y: Ints, patients: Ints) -> Floats:
    """Weights under which each patient counts once in each class they have samples in.

    >>> patient_weights(np.array([0, 0, 1, 1]), np.array([7, 7, 7, 8]))
    array([0.5, 0.5, 1. , 1. ])
    """
    cell = patients * (y.max(initial=0) + 1) + y
    weights: Floats = 1 / np.bincount(cell)[cell]
    return weights


def balanced(y: Ints, weights: Floats, how: Balance, rng: np.random.Generator) -> Floats:
    """Reweight so that the classes count equally, keeping the total weight.

    Oversampling draws rows of the smaller classes with replacement. A drawn row gains weight
    rather than a copy, which fits the same model and leaves no copy to be tested on.
    """
    if how == "none":
        return weights
    totals = np.bincount(y, weights)
    if how == "weights":
        result = weights / totals[y]
    else:
        result = weights.copy()
        for code, total in enumerate(totals):
            rows = np.flatnonzero(y == code)
            result[rows] += rng.multinomial(round(totals.max() - total), weights[rows] / total)
    scaled: Floats = result * (weights.sum() / result.sum())
    return scaled


def patients_per_stratum(strata: Ints, patients: Ints, n_strata: int = 0) -> Ints:
    """How many patients have a sample in each stratum."""
    totals = np.bincount(strata, patient_weights(strata, patients), n_strata)
    return np.rint(totals).astype(np.intp)
