"""The default classifier: guided least squares on class contrasts, and LDA along its outputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.models.base import Model, Setting, Training
from mirsieve.models.guided_regression import GRID, Regressions, guided_regression
from mirsieve.models.scorers import Linear
from mirsieve.selection.forward import class_contrasts


@dataclass(frozen=True)
class _Discriminants:
    """Class scores are ``mixing @ fitted contrasts + offsets``."""

    regressions: Regressions
    mixing: Floats  # (settings, sizes, classes, contrasts)
    offsets: Floats  # (settings, sizes, classes)


def _discriminants(training: Training, sizes: Ints, settings: Sequence[Setting]) -> _Discriminants:
    """The regression gives a direction for each contrast. LDA along those directions turns them
    into log-odds, and keeps a class that lies between two others from being masked.
    """
    totals = np.bincount(training.y, training.weights)
    priors = totals / totals.sum()
    contrasts = class_contrasts(priors)
    found = guided_regression(
        training.x,
        contrasts.take(training.y, axis=1),
        training.weights,
        sizes,
        settings,
        n_forced=training.n_forced,
        n_clinical=training.n_clinical,
        quality=training.quality,
    )
    between, total = (found.weights @ own.mT[:, None] for own in (found.products, found.goals))
    # A panel of fewer miRNAs than contrasts has directions of no length.
    floor = 1e-9 * total.max(axis=(2, 3), keepdims=True) + 1e-30
    within = total - between @ between.mT + floor * np.eye(len(contrasts))
    means = between @ contrasts
    mixing = np.linalg.solve(within, means)
    return _Discriminants(found, mixing.mT, np.log(priors) - (means * mixing).sum(axis=2) / 2)


def _path(training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]) -> Floats:
    fitted = _discriminants(training, sizes, settings)
    found = fitted.regressions
    scores = found.predict(test, fitted.mixing @ found.weights)
    scores += fitted.offsets[..., None]
    return scores.transpose(1, 0, 3, 2)


def _fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    fitted = _discriminants(training, np.array([size]), [setting])
    found, used = fitted.regressions, slice(fitted.regressions.lengths[0])
    weights = (fitted.mixing @ found.weights)[0, 0, :, used].T
    intercepts = fitted.offsets[0, 0] - found.centre[0, used] @ weights
    return found.columns[0, used], Linear(weights=weights, intercepts=intercepts)


GUIDED_LDA = Model(
    title="Guided LDA",
    path=_path,
    fit=_fit,
    grid=GRID,
    defaults=GRID[0],
    selects=True,
    every_size=True,
    single_precision=True,
)
