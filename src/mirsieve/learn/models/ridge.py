"""The default model's guide on every miRNA: what a panel gives up by being small."""

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.learn.models.guided_regression import guide_penalties
from mirsieve.learn.models.scorers import Linear


def ridge_on_all(x: Floats, targets: Floats, weights: Floats, n_clinical: int = 0) -> Linear:
    """Regress ``targets`` (samples, targets) on ``x``, penalising strong miRNAs less.

    Conjugate gradients need only products with ``x``, however wide or tall it is.
    """
    from scipy.sparse.linalg import LinearOperator, cg

    shares = (weights / weights.sum()).astype(x.dtype)
    centre, level = shares @ x, weights @ targets / weights.sum()
    centred = (targets - level).astype(x.dtype)
    products = (centred.T * shares) @ x
    variance = np.maximum(np.vecdot(x.T, x.T) / len(x), 1e-6)
    penalties = guide_penalties((products**2).sum(axis=0) / variance, 1.0).astype(np.float64)
    penalties[:n_clinical] = 0
    shape, size = products.shape, products.size

    def times(flat: Floats) -> Floats:
        rows = flat.reshape(shape).astype(x.dtype)
        fitted = rows @ x.T - (rows @ centre)[:, None]
        return np.ravel((fitted * shares) @ x + penalties * rows)

    scale = np.tile(1 / (variance + penalties), len(products))
    system, scaling = (
        LinearOperator((size, size), matvec=own, dtype=np.float64) for own in (times, scale.__mul__)
    )
    solved = cg(system, products.ravel(), rtol=1e-2, maxiter=200, M=scaling)[0].reshape(shape).T
    return Linear(weights=solved, intercepts=level - centre @ solved)
