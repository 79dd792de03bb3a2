"""The models of an outcome whose target is one number."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.models.base import Model, Setting, path_of_one
from mirsieve.learn.models.guided_regression import Regressions, guided_regression
from mirsieve.learn.models.scorers import Linear
from mirsieve.learn.selection.pursuit import SHORTLIST

_PLAIN = {"guidance": 0.0, "focus": 0.0, "error": 0.0, "shift": 0.0}


@dataclass(frozen=True)
class Training:
    """The rows that a regression learns from."""

    x: Floats  # (samples, columns)
    target: Floats  # (samples,) with a weighted mean of 0 and variance of 1, unless constant
    weights: Floats
    n_forced: int = 0
    n_clinical: int = 0
    quality: Floats | None = None


def _regressions(
    trainings: Sequence[Training], sizes: Ints, settings: Sequence[Setting]
) -> Regressions:
    """Of several targets for the same ``x``."""
    first = trainings[0]
    return guided_regression(
        first.x,
        np.array([own.target[None] for own in trainings]),
        np.array([own.weights for own in trainings]),
        sizes,
        settings,
        n_forced=first.n_forced,
        n_clinical=first.n_clinical,
        quality=first.quality,
        length=max(SHORTLIST, min(int(settings[0].get("shortlist", 0)), len(first.x))),
    )


def _paths(
    trainings: Sequence[Training], test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    return _regressions(trainings, sizes, settings).predict(test).transpose(0, 2, 1, 4, 3)


def _fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    found = _regressions([training], np.array([size]), [setting])
    used = slice(found.lengths[0, 0])
    weights = found.weights[0, 0, 0, :, used].T
    intercepts = -found.centre[0, 0, used] @ weights
    return found.columns[0, 0, used], Linear(weights=weights, intercepts=intercepts)


def guided(setting: Setting) -> Model:
    """Guided least squares, which chooses its own miRNAs. A search of settings gained nothing.

    A ``shortlist`` in the setting lets the guide use up to that many miRNAs, one for each sample.
    """
    return Model(
        "Guided regression",
        partial(path_of_one, _paths),
        _fit,
        (setting,),
        setting,
        selects=True,
        every_size=True,
        single_precision=True,
        paths=_paths,
    )


def _in_order(training: Training, size: int) -> Training:
    return replace(training, x=training.x[:, :size], n_forced=size, quality=None)


def _ridge_path(
    training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    plain = [{**_PLAIN, **setting} for setting in settings]
    return path_of_one(_paths, _in_order(training, int(sizes[-1])), test, sizes, plain)


def _ridge_fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    return _fit(_in_order(training, size), size, {**_PLAIN, **setting})


RIDGE = Model(
    "Ridge regression",
    _ridge_path,
    _ridge_fit,
    grid=({"penalty": 150.0}, {"penalty": 30.0}),
    defaults={"penalty": 30.0},
    every_size=True,
)


def forward_order(training: Training, most: int) -> Ints:
    """Add, each time, the column that most improves the ridge regression."""
    return _fit(training, most, {**_PLAIN, **RIDGE.defaults})[0]
