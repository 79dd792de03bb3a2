"""The default classifier: guided least squares on class contrasts, and LDA along its outputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.models.base import Model, Setting, Training, path_of_one
from mirsieve.learn.models.guided_regression import GRID, Regressions, guided_regression
from mirsieve.learn.models.scorers import Linear
from mirsieve.learn.selection.forward import class_contrasts


@dataclass(frozen=True)
class _Discriminants:
    """Class scores are ``mixing @ fitted contrasts + offsets``."""

    regressions: Regressions
    mixing: Floats  # (trainings, settings, sizes, classes, contrasts)
    offsets: Floats  # (trainings, settings, sizes, classes)


def _discriminants(
    trainings: Sequence[Training], sizes: Ints, settings: Sequence[Setting]
) -> _Discriminants:
    """The regression gives a direction for each contrast. LDA along those directions turns them
    into log-odds, and keeps a class that lies between two others from being masked.
    """
    first = trainings[0]
    totals = np.array([np.bincount(own.y, own.weights) for own in trainings])
    priors = totals / totals.sum(axis=1, keepdims=True)
    contrasts = class_contrasts(priors)
    found = guided_regression(
        first.x,
        np.array(
            [table.take(own.y, axis=1) for table, own in zip(contrasts, trainings, strict=True)]
        ),
        np.array([own.weights for own in trainings]),
        sizes,
        settings,
        n_forced=first.n_forced,
        n_clinical=first.n_clinical,
        quality=first.quality,
    )
    between, total = (found.weights @ own.mT[:, :, None] for own in (found.products, found.goals))
    # A panel of fewer miRNAs than contrasts has directions of no length.
    floor = 1e-6 * total.max(axis=(-2, -1), keepdims=True) + 1e-30
    within = total - between @ between.mT + floor * np.eye(first.n_classes - 1)
    means = between @ contrasts[:, None, None]
    # With one contrast, dividing spares a call to LAPACK for every candidate.
    mixing = means / within if first.n_classes == 2 else np.linalg.solve(within, means)
    offsets = np.log(priors)[:, None, None] - (means * mixing).sum(axis=-2) / 2
    return _Discriminants(found, mixing.mT, offsets)


def _paths(
    trainings: Sequence[Training], test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    fitted = _discriminants(trainings, sizes, settings)
    found = fitted.regressions
    scores = found.predict(test, fitted.mixing @ found.weights)
    scores += fitted.offsets[..., None]
    return scores.transpose(0, 2, 1, 4, 3)


def _fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    fitted = _discriminants([training], np.array([size]), [setting])
    found, used = fitted.regressions, slice(fitted.regressions.lengths[0, 0])
    weights = (fitted.mixing @ found.weights)[0, 0, 0, :, used].T
    intercepts = fitted.offsets[0, 0, 0] - found.centre[0, 0, used] @ weights
    return found.columns[0, 0, used], Linear(weights=weights, intercepts=intercepts)


GUIDED_LDA = Model(
    title="Guided LDA",
    path=partial(path_of_one, _paths),
    fit=_fit,
    grid=GRID,
    defaults=GRID[0],
    selects=True,
    every_size=True,
    paths=_paths,
    single_precision=True,
)
