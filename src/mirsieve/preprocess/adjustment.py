"""Taking batches and clinical variables out of levels, for testing one miRNA at a time."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.preprocess.batches import without_batch_effects


def adjusted(x: Floats, targets: Floats, terms: Floats, batches: Ints | None) -> Floats:
    """``x`` less the effects of ``terms`` and batches, which are fitted beside the ``targets``."""
    design = np.column_stack([np.ones(len(x)), targets, terms])
    if batches is not None:
        x = without_batch_effects(x, design, batches, np.ones(len(x)))
    effects = np.linalg.pinv(design)[design.shape[1] - terms.shape[1] :] @ x
    rest: Floats = x - terms @ effects
    return rest


def evidence_left(y: Ints, terms: Floats, batches: Ints | None) -> float:
    """How much of the evidence for a difference between classes is left after `adjusted`.

    It is the worst contrast's share of variance that they leave, less the freedom that they take.

    >>> evidence_left(np.array([0, 0, 1, 1]), np.empty((4, 0)), np.array([0, 0, 1, 1]))
    0.0
    """
    groups = np.ones((len(y), 1)) if batches is None else np.eye(batches.max() + 1)[batches]
    nuisance, classes = np.hstack([groups, terms]), np.eye(y.max() + 1)[y]
    fitted, _, rank, _ = np.linalg.lstsq(nuisance, classes)
    rest = (classes - nuisance @ fitted) / np.sqrt(classes.sum(axis=0))
    # The smallest eigenvalue belongs to the mean of all classes, which is no contrast.
    worst = float(np.linalg.eigvalsh(rest.T @ rest)[1])
    return max(0.0, round(worst * (1 - (int(rank) - 1) / (len(y) - classes.shape[1])), 10))
