"""Correcting an unbalanced design: repeated patients, unequal classes and batch effects."""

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


def without_batch_effects(x: Floats, targets: Floats, batches: Ints, weights: Floats) -> Floats:
    """Subtract each batch's level from ``x`` (samples, miRNAs), fitted with the outcome's targets.

    The outcome then counts only as it varies inside batches, so a miRNA that follows the batch
    gains nothing from the batch following the outcome. New samples need no such step.
    """
    from scipy.sparse import csr_array

    batch = np.cumsum(np.bincount(batches) > 0)[batches] - 1  # renumbered from 0, none empty
    totals, order = np.bincount(batch, weights), batch.argsort(kind="stable")
    starts = np.append(0, np.bincount(batch).cumsum())
    averaging = csr_array(((weights / totals[batch])[order].astype(x.dtype), order, starts))
    mean_targets = np.asarray(averaging @ targets)
    contrast = (targets - mean_targets[batch]).T * weights
    # The tolerance is above the rounding of single precision.
    inverse = np.linalg.pinv(contrast @ targets, rtol=1e-6, hermitian=True)
    outcome_effects = (inverse @ contrast).astype(x.dtype) @ x
    levels = averaging @ x - mean_targets @ outcome_effects
    levels -= totals @ levels / totals.sum()
    adjusted: Floats = levels.T.astype(x.dtype, order="C").take(batch, axis=1).T
    return np.subtract(x, adjusted, out=adjusted)
