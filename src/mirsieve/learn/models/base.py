"""What a model is: ordered miRNAs in, scores for every panel size and setting out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.learn.models.scorers import Scorer

Setting = Mapping[str, float]
Path = Callable[["Training", Floats, Ints, Sequence[Setting]], Floats]
Paths = Callable[[Sequence["Training"], Floats, Ints, Sequence[Setting]], Floats]


@dataclass(frozen=True)
class Training:
    """The rows that a model learns from.

    For a classifier ``y`` holds codes in ``range(n_classes)``, each at least once. For a regression
    ``n_classes`` is 0, and ``y`` has a weighted mean of 0 and variance of 1, unless it is constant.
    """

    x: Floats  # (samples, miRNAs), best miRNA first
    y: NDArray[Any]  # (samples,)
    weights: Floats  # (samples,) positive, as scikit-learn's sample_weight
    n_classes: int = 0
    n_forced: int = 0  # leading miRNAs that every panel must contain
    n_clinical: int = 0  # the first of those that are columns of the sheet
    quality: Floats | None = None  # (miRNAs,) above 0: how well each is measured


@dataclass(frozen=True)
class Model:
    """One kind of model. It learns from what its outcome's ``training`` gives.

    ``path(training, test, sizes, settings)``, for rising sizes, returns scores of shape (sizes,
    settings, test samples, classes), where the largest names the class. A candidate that cannot be
    fitted scores NaN. ``fit(training, size, setting)`` returns the columns used and a scorer that
    gives, from those columns, the same scores as the path.
    """

    title: str
    path: Path
    fit: Callable[[Training, int, Setting], tuple[Ints, Scorer]]
    grid: tuple[Setting, ...]  # searched on standardised values; strongest regularisation first
    defaults: Setting  # scikit-learn's; a setting may leave any of these out
    selects: bool = False  # is given every miRNA and picks at most ``size`` of them itself
    every_size: bool = False  # its path is cheap enough to search all sizes, not a sample of them
    single_precision: bool = False  # takes a fold's values as they are kept, without a copy
    slow: bool = False  # it iterates for each candidate, so a permutation test tries fewer
    rough_path: Path | None = None  # quicker and less exact, which suffices for that test
    # The paths of several trainings on the same ``x``, stacked, where that is quicker than each.
    paths: Paths | None = None


def path_of_one(
    paths: Paths, training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    """The ``path`` of a model that has ``paths``."""
    scores: Floats = paths([training], test, sizes, settings)[0]
    return scores


def positives(settings: Sequence[Setting], name: str, default: float) -> Floats:
    """Each setting's value of ``name``, which must be finite and above zero.

    >>> positives([{"C": 10}, {}], "C", default=1)
    array([10.,  1.])
    """
    values = np.array([setting.get(name, default) for setting in settings], dtype=np.float64)
    for value in values.tolist():
        if not 0 < value < np.inf:
            raise InputError(f"{name} is {value:g}. Give a finite number above 0.")
    return values


def fractions(settings: Sequence[Setting], name: str, default: float) -> Floats:
    """Each setting's value of ``name``, which must be from 0 to 1."""
    values = np.array([setting.get(name, default) for setting in settings], dtype=np.float64)
    for value in values.tolist():
        if not 0 <= value <= 1:
            raise InputError(f"{name} is {value:g}. Give a number from 0 to 1.")
    return values
