"""Unregularised LDA on any number of miRNAs, as scikit-learn's with ``solver="svd"``.

Directions in which the samples do not vary within classes are ignored. The singular vectors come
from the smaller of the two cross-products, so a wide table never makes a miRNA x miRNA matrix.
"""

from collections.abc import Sequence

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.models.base import Model, Setting, Training
from mirsieve.models.scorers import Linear

_SINGULAR = 1e-8  # the square of scikit-learn's tolerance


def _fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    x, shares = training.x[:, :size], training.weights / training.weights.sum()
    membership = np.eye(training.n_classes)[training.y].T * shares
    priors, centre = membership.sum(axis=1), shares @ x
    means = membership @ x / priors[:, None]
    rows = (x - means[training.y]) * np.sqrt(shares)[:, None]
    deviation = np.linalg.norm(rows, axis=0)
    unit = np.where(deviation > 1e-12 * np.abs(means).max(axis=0), deviation, 1.0)
    rows /= unit
    wide = size > len(rows)
    variances, axes = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    axes, variances = axes[:, variances > _SINGULAR], variances[variances > _SINGULAR]
    if wide:
        axes = rows.T @ (axes / np.sqrt(variances))
    whitened = (means - centre) / unit @ axes / variances
    weights = axes @ whitened.T / unit[:, None]
    offsets = (whitened**2 @ variances) / 2 + centre @ weights
    return np.arange(size), Linear(weights=weights, intercepts=np.log(priors) - offsets)


def _path(training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]) -> Floats:
    scores = [_fit(training, size, {})[1].scores(test[:, :size]) for size in sizes.tolist()]
    return np.array(scores)[:, None].repeat(len(settings), axis=1)


PLAIN_LDA = Model(title="Plain LDA", path=_path, fit=_fit, grid=({},), defaults={})
