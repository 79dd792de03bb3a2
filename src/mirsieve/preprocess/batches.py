"""Making training rows comparable within batches only."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints


def without_batch_effects(x: Floats, targets: Floats, batches: Ints, weights: Floats) -> Floats:
    """Subtract each batch's level from ``x`` (samples, miRNAs), fitted with the outcome's targets.

    The outcome then counts only as it varies inside batches, so a miRNA that follows the batch
    gains nothing from the batch following the outcome. New samples need no such step.
    """
    from scipy.sparse import csr_array

    batch = np.cumsum(np.bincount(batches) > 0)[batches] - 1
    totals, order = np.bincount(batch, weights), batch.argsort(kind="stable")
    starts = np.append(0, np.bincount(batch).cumsum())
    averaging = csr_array(((weights / totals[batch])[order].astype(x.dtype), order, starts))
    mix = np.asarray(averaging @ targets)
    contrast = (targets - mix[batch]).T * weights
    # The tolerance is above the rounding of single precision.
    inverse = np.linalg.pinv(contrast @ targets, rtol=1e-6, hermitian=True)
    levels = averaging @ x - mix @ ((inverse @ contrast).astype(x.dtype) @ x)
    levels -= totals @ levels / totals.sum()
    adjusted: Floats = levels.T.astype(x.dtype, order="C").take(batch, axis=1).T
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
