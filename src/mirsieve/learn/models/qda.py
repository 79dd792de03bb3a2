"""Regularised quadratic discriminant analysis, as scikit-learn's.

Each class has its own covariance, (1 - reg_param) S + reg_param I, where S is the weighted maximum
likelihood estimate. Regularising moves only the eigenvalues, so one decomposition per class and
size serves every ``reg_param``.
"""

from collections.abc import Sequence

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted
from mirsieve.learn.models.base import Model, Setting, Training
from mirsieve.learn.models.scorers import Quadratic
from mirsieve.learn.models.settings import fractions

_DEFAULTS = {"reg_param": 0.0}
_RESOLVED = 1e-12  # the smallest share of a number that rounding leaves a few digits of


class _Cloud:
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


def _path(training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]) -> Floats:
    reg_params = fractions(settings, "reg_param", _DEFAULTS["reg_param"])
    scores = np.empty((len(sizes), len(settings), len(test), training.n_classes))
    for label in range(training.n_classes):
        cloud = _Cloud(training, label, max(sizes))
        centred = test[:, : len(cloud.mean)] - cloud.mean
        for at, size in enumerate(sizes):
            axes, variances = cloud.spectrum(size, reg_params)
            distances = (1 / variances) @ ((centred[:, :size] @ axes) ** 2).T
            offsets = np.log(cloud.prior) - np.log(variances).sum(axis=1, keepdims=True) / 2
            scores[at, :, :, label] = offsets - distances / 2
    scores[np.isnan(scores[:, :, :1]).any(axis=(2, 3))] = np.nan
    return scores


def _fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Quadratic]:
    reg_params = fractions([setting], "reg_param", _DEFAULTS["reg_param"])
    clouds = [_Cloud(training, label, size) for label in range(training.n_classes)]
    axes, variances = zip(*(cloud.spectrum(size, reg_params) for cloud in clouds), strict=True)
    if np.isnan(variances).any():
        raise InputError(
            f"QDA cannot be fitted to {counted(size, 'miRNA')} with reg_param {reg_params[0]:g}: "
            "a class has too few samples, or miRNAs that are constant or identical within it. "
            "Raise reg_param or use fewer miRNAs."
        )
    return np.arange(size), Quadratic(
        means=np.array([cloud.mean for cloud in clouds]),
        axes=np.array(axes),
        variances=np.vstack(variances),
        priors=np.array([cloud.prior for cloud in clouds]),
    )


QDA = Model(
    title="Regularised QDA",
    path=_path,
    fit=_fit,
    grid=tuple({"reg_param": value} for value in (0.95, 0.8, 0.6, 0.4, 0.2, 0.05)),
    defaults=_DEFAULTS,
)
