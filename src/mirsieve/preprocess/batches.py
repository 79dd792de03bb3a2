"""Making training rows comparable within batches only."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints


def without_batch_effects(x: Floats, targets: Floats, batches: Ints, weights: Floats) -> Floats:
    """Subtract each batch's level from ``x`` (samples, miRNAs), fitted with the outcome's targets.

    The outcome then counts only as it varies inside batches, so a miRNA that follows the batch
    gains nothing from the batch following the outcome. New samples need no such step.
    """
    from scipy.sparse import csr_array

    _, batch = np.unique(batches, return_inverse=True)
    shares = weights / np.bincount(batch, weights)[batch]
    averaging = csr_array((shares, (batch, np.arange(len(x)))))
    mix = np.asarray(averaging @ targets)
    contrast = (targets - mix[batch]).T * weights
    effects = np.linalg.pinv(contrast @ targets, rtol=1e-9, hermitian=True) @ (contrast @ x)
    levels = averaging @ x - mix @ effects
    levels -= np.average(levels, axis=0, weights=np.bincount(batch, weights))
    adjusted: Floats = levels[batch]
    return np.subtract(x, adjusted, out=adjusted)


def share_within_batches(y: Ints, batches: Ints) -> float:
    """How much of the evidence for a difference between classes is left once batch levels go.

    It is the worst contrast's share of variance within batches, less the freedom that they take.

    >>> share_within_batches(np.array([0, 0, 1, 1]), np.array([0, 0, 1, 1]))
    0.0
    """
    counts = np.zeros((batches.max() + 1, y.max() + 1))
    np.add.at(counts, (batches, y), 1)
    (n_batches, n_classes), sizes = counts.shape, counts.sum(axis=0)
    within = np.diag(sizes) - counts.T @ (counts / counts.sum(axis=1, keepdims=True))
    # The smallest eigenvalue belongs to the mean of all classes, which is no contrast.
    worst = np.linalg.eigvalsh(within / np.sqrt(np.outer(sizes, sizes)))[1]
    return max(0.0, round(float(worst) * (1 - (n_batches - 1) / (len(y) - n_classes)), 10))
