"""Linear discriminant analysis for every panel size from one Cholesky factorisation.

The covariance is (1 - s) S + s D, where S is pooled within classes and D is its diagonal. Since D
does not depend on size, the factor for the first k miRNAs is the leading block of the full one.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import lapack

from mirsieve.core.arrays import Floats, Ints
from mirsieve.models.base import Model, Setting, Training
from mirsieve.models.scorers import Linear
from mirsieve.models.settings import fractions

_SINGULAR = 1e-8  # an eigenvalue of the correlation matrix that scikit-learn also ignores


class _Summary:
    """Class means and their pooled correlation, in units of each miRNA's pooled deviation."""

    def __init__(self, training: Training, size: int) -> None:
        x, weights = training.x[:, :size], training.weights
        membership = np.eye(training.n_classes)[training.y].T * weights
        totals = membership.sum(axis=1)
        means = membership @ x / totals[:, None]
        rows = (x - means[training.y]) * np.sqrt(weights / totals.sum())[:, None]
        covariance = rows.T @ rows
        deviation = np.sqrt(covariance.diagonal())
        self.unit = np.where(deviation > 1e-12 * np.abs(means).max(axis=0), deviation, 1.0)
        self.correlation = covariance / np.outer(self.unit, self.unit)
        self.centre = totals @ means / totals.sum()
        self.means = ((means - self.centre) / self.unit).T
        self.log_priors = np.log(totals / totals.sum())

    def shrunk(self, shrinkage: float) -> Floats:
        mixed: Floats = (1 - shrinkage) * self.correlation + shrinkage * np.eye(len(self.unit))
        return mixed

    def scorer(self, size: int, shrinkage: float) -> Linear:
        """By pseudo-inverse, which also serves where the covariance is singular."""
        variances, axes = np.linalg.eigh(self.shrunk(shrinkage)[:size, :size])
        axes, variances = axes[:, variances > _SINGULAR], variances[variances > _SINGULAR]
        solved = axes / variances @ (axes.T @ self.means[:size])
        weights = solved / self.unit[:size, None]
        offsets = (self.means[:size] * solved).sum(axis=0) / 2 + self.centre[:size] @ weights
        return Linear(weights=weights, intercepts=self.log_priors - offsets)


def _path(training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]) -> Floats:
    most, n_classes = int(sizes.max()), training.n_classes
    summary = _Summary(training, most)
    points = np.hstack([summary.means, ((test[:, :most] - summary.centre) / summary.unit).T])
    scores = np.empty((len(sizes), len(settings), len(test), n_classes))
    for number, shrinkage in enumerate(fractions(settings, "shrinkage", 0.0)):
        factor, failed_at = lapack.dpotrf(summary.shrunk(shrinkage), lower=True)
        sound = factor.diagonal()[: failed_at - 1 if failed_at else most] ** 2 > 100 * _SINGULAR
        rank = int(np.append(sound, False).argmin())
        if rank:
            whitened, _ = lapack.dtrtrs(factor[:rank, :rank], points[:rank], lower=True)
            means, samples = whitened[:, :n_classes, None], whitened[:, None, n_classes:]
            terms = np.ascontiguousarray(means * (samples - means / 2))
            terms[0] += summary.log_priors[:, None]
            scores[:, number] = terms.cumsum(axis=0)[np.minimum(sizes, rank) - 1].mT
        for at in np.flatnonzero(sizes > rank):
            scores[at, number] = summary.scorer(sizes[at], shrinkage).scores(test[:, : sizes[at]])
    return scores


def _fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    shrinkage = fractions([setting], "shrinkage", 0.0)[0]
    return np.arange(size), _Summary(training, size).scorer(size, shrinkage)


LDA = Model(
    title="LDA",
    path=_path,
    fit=_fit,
    grid=tuple({"shrinkage": value} for value in (0.8, 0.5, 0.2)),
    defaults={"shrinkage": 0.0},
    every_size=True,
)
