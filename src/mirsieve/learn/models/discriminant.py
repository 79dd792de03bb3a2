"""Linear and quadratic discriminant analysis, for every panel size at once.

LDA's covariance is (1 - s) S + s D, where S is pooled within classes and D is its diagonal. Since D
does not depend on size, the Cholesky factor for the first k miRNAs is the leading block of the full
one. Without shrinkage it is scikit-learn's with ``solver="svd"``: directions in which the samples
do not vary within classes are ignored. With more miRNAs than samples it then works from the
samples' cross-products, so a wide table never makes a miRNA x miRNA matrix.

QDA is scikit-learn's. Each class has its own covariance, (1 - reg_param) S + reg_param I, where S
is the weighted maximum likelihood estimate. Regularising moves only the eigenvalues, so one
decomposition per class and size serves every ``reg_param``.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.linalg import lapack

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted
from mirsieve.learn.models.base import Model, Setting, Training, fractions
from mirsieve.learn.models.scorers import Linear, Quadratic

_SINGULAR = 1e-8  # an eigenvalue of the correlation matrix that scikit-learn also ignores
_WELL_CONDITIONED = 100 * _SINGULAR  # a pivot far enough from singular to trust Cholesky
_QDA_DEFAULTS = {"reg_param": 0.0}
_RESOLVED = 1e-12  # the smallest share of a number that rounding leaves a few digits of


class _PooledMoments:
    """Class means and deviations from them, in units of each miRNA's pooled deviation."""

    def __init__(self, training: Training, size: int) -> None:
        x, shares = training.x[:, :size], training.weights / training.weights.sum()
        self.membership = np.eye(training.n_classes)[training.y] * shares[:, None]
        self.priors = self.membership.sum(axis=0)
        means = self.membership.T @ x / self.priors[:, None]
        self.rows = (x - means[training.y]) * np.sqrt(shares)[:, None]
        deviation = np.sqrt(np.einsum("ij,ij->j", self.rows, self.rows))
        self.unit = np.where(deviation > 1e-12 * np.abs(means).max(axis=0), deviation, 1.0)
        self.rows /= self.unit
        self.centre = self.priors @ means
        self.means = ((means - self.centre) / self.unit).T
        self._correlation = np.empty((0, 0))

    def shrunk(self, size: int, shrinkage: float) -> Floats:
        """The pooled correlation of the first ``size`` miRNAs, shrunk toward the identity."""
        if size > len(self._correlation):
            self._correlation = self.rows[:, :size].T @ self.rows[:, :size]
        mixed: Floats = (1 - shrinkage) * self._correlation[:size, :size] + shrinkage * np.eye(size)
        return mixed

    def solved(self, size: int, shrinkage: float) -> Floats:
        """The means times a pseudo-inverse, which also serves where the covariance is singular."""
        rows = self.rows[:, :size]
        wide = size > len(rows) and not shrinkage
        variances, axes = np.linalg.eigh(rows @ rows.T if wide else self.shrunk(size, shrinkage))
        axes, variances = axes[:, variances > _SINGULAR], variances[variances > _SINGULAR]
        if wide:
            axes = rows.T @ (axes / np.sqrt(variances))
        solved: Floats = axes / variances @ (axes.T @ self.means[:size])
        return solved

    def solved_beyond_rank(self, sizes: Ints, shrinkage: float) -> Iterator[Floats]:
        """`solved` at rising sizes, by a Cholesky factor once the miRNAs span all the samples."""
        n_rows, n_classes = self.membership.shape
        if shrinkage or sizes[-1] < n_rows - n_classes:
            yield from (self.solved(size, shrinkage) for size in sizes.tolist())
            return
        # Deviations add up to nothing in each class. Filling in those directions changes no score.
        empty = np.sqrt(self.membership / self.priors)
        products, done, spanned = empty @ empty.T, 0, False
        for size in sizes.tolist():
            rows, added, done = self.rows[:, :size], self.rows[:, done:size], size
            products += added @ added.T
            spanned = spanned or np.linalg.eigvalsh(products)[0] > _WELL_CONDITIONED
            if spanned:
                factor, once, _ = lapack.dposv(products, rows @ self.means[:size], lower=True)
                yield rows.T @ lapack.dpotrs(factor, once, lower=True)[0]
            else:
                yield self.solved(size, shrinkage)

    def offsets(self, solved: Floats) -> Floats:
        """Each class's intercept: its log prior, less half its mean's squared Mahalanobis norm."""
        offsets: Floats = np.log(self.priors) - np.vecdot(self.means[: len(solved)].T, solved.T) / 2
        return offsets


def _lda_path(training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]) -> Floats:
    """Add up one term for each miRNA while the covariance has full rank; solve each size beyond."""
    most, n_classes = int(sizes.max()), training.n_classes
    moments = _PooledMoments(training, most)
    samples = (test[:, :most] - moments.centre) / moments.unit
    scores = np.empty((len(sizes), len(settings), len(test), n_classes))
    for number, shrinkage in enumerate(fractions(settings, "shrinkage", 0.0)):
        reach = most if shrinkage else min(most, len(training.y))
        factor, failed_at = lapack.dpotrf(moments.shrunk(reach, shrinkage), lower=True)
        is_stable = (
            factor.diagonal()[: failed_at - 1 if failed_at else reach] ** 2 > _WELL_CONDITIONED
        )
        rank = int(np.append(is_stable, False).argmin())
        if rank >= sizes[0]:
            points = np.hstack([moments.means[:rank], samples.T[:rank]])
            whitened, _ = lapack.dtrtrs(factor[:rank, :rank], points, lower=True)
            means, others = whitened[:, :n_classes, None], whitened[:, None, n_classes:]
            terms = np.ascontiguousarray(means * (others - means / 2))
            terms[0] += np.log(moments.priors)[:, None]
            scores[:, number] = terms.cumsum(axis=0)[np.minimum(sizes, rank) - 1].mT
        if rank < most:
            first = int(np.count_nonzero(sizes <= rank))
            solutions = moments.solved_beyond_rank(sizes[first:], shrinkage)
            for position, solved in enumerate(solutions, first):
                products = samples[:, : len(solved)] @ solved
                scores[position, number] = products + moments.offsets(solved)
    return scores


def _lda_fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    moments = _PooledMoments(training, size)
    solved = moments.solved(size, fractions([setting], "shrinkage", 0.0)[0])
    weights = solved / moments.unit[:, None]
    intercepts = moments.offsets(solved) - moments.centre @ weights
    return np.arange(size), Linear(weights=weights, intercepts=intercepts)


LDA = Model(
    title="LDA",
    path=_lda_path,
    fit=_lda_fit,
    grid=tuple({"shrinkage": value} for value in (0.8, 0.5, 0.2)),
    defaults={"shrinkage": 0.0},
    every_size=True,
)
PLAIN_LDA = replace(LDA, title="Plain LDA", grid=({"shrinkage": 0.0},))


class _ClassDensity:
    """One class's samples: their mean and spread."""

    def __init__(self, training: Training, label: int, size: int) -> None:
        rows = training.y == label
        x, weights = training.x[rows, :size], training.weights[rows]
        shares = weights / weights.sum()
        self.prior = weights.sum() / training.weights.sum()
        self.mean = shares @ x
        self._deviations = (x - self.mean) * np.sqrt(shares)[:, None]
        self._covariance = self._deviations.T @ self._deviations

    def spectrum(self, size: int, reg_params: Floats) -> tuple[Floats, Floats]:
        """Axes (size, size) and the variances along them (settings, size), NaN where singular."""
        spread = self._covariance.diagonal()[:size]
        # With the widest miRNAs first, small eigenvalues keep their digits on very unequal scales.
        order = np.argsort(-spread, kind="stable")
        values, axes = np.linalg.eigh(self._covariance[order][:, order])
        noise = _RESOLVED**2 * (spread + self.mean[:size] ** 2).max()
        if values[0] + reg_params.min() <= _RESOLVED * values[-1]:
            # Squaring the data halved its digits, so only the data itself can settle the rank.
            _, roots, rotation = np.linalg.svd(np.linalg.qr(self._deviations[:, order], mode="r"))
            values, axes = np.pad(roots**2, (0, size - len(roots))), rotation.T
        values[values <= noise] = 0
        variances = np.outer(1 - reg_params, values) + reg_params[:, None]
        variances[variances.min(axis=1) <= noise] = np.nan
        return axes[np.argsort(order)], variances


def _qda_path(training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]) -> Floats:
    reg_params = fractions(settings, "reg_param", _QDA_DEFAULTS["reg_param"])
    scores = np.empty((len(sizes), len(settings), len(test), training.n_classes))
    for label in range(training.n_classes):
        density = _ClassDensity(training, label, max(sizes))
        centred = test[:, : len(density.mean)] - density.mean
        for position, size in enumerate(sizes):
            axes, variances = density.spectrum(size, reg_params)
            distances = (1 / variances) @ ((centred[:, :size] @ axes) ** 2).T
            offsets = np.log(density.prior) - np.log(variances).sum(axis=1, keepdims=True) / 2
            scores[position, :, :, label] = offsets - distances / 2
    scores[np.isnan(scores[:, :, :1]).any(axis=(2, 3))] = np.nan
    return scores


def _qda_fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Quadratic]:
    reg_params = fractions([setting], "reg_param", _QDA_DEFAULTS["reg_param"])
    densities = [_ClassDensity(training, label, size) for label in range(training.n_classes)]
    axes, variances = zip(
        *(density.spectrum(size, reg_params) for density in densities), strict=True
    )
    if np.isnan(variances).any():
        raise InputError(
            f"QDA cannot be fitted to {counted(size, 'miRNA')} with reg_param {reg_params[0]:g}: "
            "a class has too few samples, or miRNAs that are constant or identical within it. "
            "Raise reg_param or use fewer miRNAs."
        )
    return np.arange(size), Quadratic(
        means=np.array([density.mean for density in densities]),
        axes=np.array(axes),
        variances=np.vstack(variances),
        priors=np.array([density.prior for density in densities]),
    )


QDA = Model(
    title="Regularised QDA",
    path=_qda_path,
    fit=_qda_fit,
    grid=tuple({"reg_param": value} for value in (0.95, 0.8, 0.6, 0.4, 0.2, 0.05)),
    defaults=_QDA_DEFAULTS,
)
