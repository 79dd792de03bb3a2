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
