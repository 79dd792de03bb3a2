"""The models of an outcome whose target is one number.

The part of the `Outcome` protocol that needs no more than a numeric target.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import ClassVar

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.analyses import SearchOptions, ThresholdOptions
from mirsieve.core.options.words import Balance
from mirsieve.learn.balance import patient_weights
from mirsieve.learn.forward import SHORTLIST
from mirsieve.learn.models.base import Model, Setting, path_of_one
from mirsieve.learn.models.guided import Regressions, guided_regression
from mirsieve.learn.models.scorers import Linear
from mirsieve.outcomes.concordance import Lifetimes, concordance

_PLAIN = {"guidance": 0.0, "focus": 0.0, "error": 0.0, "shift": 0.0}


@dataclass(frozen=True)
class RegressionTraining:
    """The rows that a regression learns from."""

    x: Floats  # (samples, columns)
    target: Floats  # (samples,) with a weighted mean of 0 and variance of 1, unless constant
    weights: Floats
    n_forced: int = 0
    n_clinical: int = 0
    quality: Floats | None = None


def _regressions(
    trainings: Sequence[RegressionTraining], sizes: Ints, settings: Sequence[Setting]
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
    trainings: Sequence[RegressionTraining], test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    return _regressions(trainings, sizes, settings).predict(test).transpose(0, 2, 1, 4, 3)


def _fit(training: RegressionTraining, size: int, setting: Setting) -> tuple[Ints, Linear]:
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


def _in_order(training: RegressionTraining, size: int) -> RegressionTraining:
    return replace(training, x=training.x[:, :size], n_forced=size, quality=None)


def _ridge_path(
    training: RegressionTraining, test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    plain = [{**_PLAIN, **setting} for setting in settings]
    return path_of_one(_paths, _in_order(training, int(sizes[-1])), test, sizes, plain)


def _ridge_fit(training: RegressionTraining, size: int, setting: Setting) -> tuple[Ints, Linear]:
    return _fit(_in_order(training, size), size, {**_PLAIN, **setting})


RIDGE = Model(
    "Ridge regression",
    _ridge_path,
    _ridge_fit,
    grid=({"penalty": 150.0}, {"penalty": 30.0}),
    defaults={"penalty": 30.0},
    every_size=True,
)


def forward_order(training: RegressionTraining, most: int) -> Ints:
    """Add, each time, the column that most improves the ridge regression."""
    return _fit(training, most, {**_PLAIN, **RIDGE.defaults})[0]


@dataclass(frozen=True, eq=False)
class NumericOutcome(ABC):
    """A higher score means a higher quantity, or an earlier event."""

    name: str
    strata: Ints
    stratum_names: tuple[str, ...]

    kind: ClassVar[str]  # in a sentence
    default_model: ClassVar[Model]
    classes = ()
    n_scores = 1
    n_contrasts = 1
    plain_model = RIDGE

    @abstractmethod
    def lifetimes(self, weights: Floats, batches: Ints | None = None) -> Lifetimes:
        """The rows as times, of which an earlier event should score higher."""

    @abstractmethod
    def raw_target(self, weights: Floats) -> Floats:
        """What a linear score should follow, in any unit."""

    @abstractmethod
    def ends(self, weights: Floats) -> Floats:
        """(2, rows): how much each row belongs to the low end of the outcome, and to the high."""

    def weights(self, patients: Ints) -> Floats:
        return patient_weights(np.zeros_like(patients), patients)

    def check_threshold(self, patients: Ints, options: ThresholdOptions) -> None:
        for own in fields(ThresholdOptions):
            if getattr(options, own.name) is not None:
                raise self._only_for_classes(own.name)

    def models(self, search: SearchOptions, threshold: ThresholdOptions) -> tuple[Model, ...]:
        if search.model:
            raise self._only_for_classes("model")
        if search.balance == "oversample":
            raise self._only_for_classes("balance")
        return (RIDGE if search.selection else self.default_model,)

    def _only_for_classes(self, option: str) -> InputError:
        return InputError(f"{mention(option)} is for classes, not {self.kind}. Leave it out.")

    def targets(self, weights: Floats) -> Floats:
        target = self.raw_target(weights)
        shares = weights / weights.sum()
        centred: Floats = target - shares @ target
        spread = float(shares @ centred**2) ** 0.5
        # What is left of a constant is rounding error.
        return centred[:, None] / (spread if spread > 1e-12 * abs(target[0]) else np.inf)

    def balanced(self, weights: Floats, how: Balance, rng: np.random.Generator) -> Floats:
        return weights

    def training(
        self,
        x: Floats,
        weights: Floats,
        n_forced: int,
        n_clinical: int = 0,
        quality: Floats | None = None,
    ) -> RegressionTraining:
        return RegressionTraining(
            x, self.targets(weights)[:, 0], weights, n_forced, n_clinical, quality
        )

    def forward_order(self, x: Floats, weights: Floats, n_forced: int, most: int) -> Ints:
        return forward_order(self.training(x, weights, n_forced), most)

    def concordance(
        self, scores: Floats, weights: Floats, batches: Ints | None = None
    ) -> tuple[Floats, Floats]:
        wins, pairs = concordance(scores[..., 0], self.lifetimes(weights, batches))
        return wins[..., None], np.array([pairs])

    def marker_means(self, levels: Floats, weights: Floats) -> Floats:
        groups = self.ends(weights) * weights
        known = ~np.isnan(levels)
        means: Floats = groups @ np.where(known, levels, 0.0) / (groups @ known).clip(1e-12)
        return means


def quantiles(values: Floats, weights: Floats, shares: Sequence[float]) -> Floats:
    """The least values up to which these ``shares`` of the weight lie."""
    order = values.argsort()
    below = weights[order].cumsum()
    found: Floats = values[order[below.searchsorted(np.multiply(shares, below[-1] - 1e-9))]]
    return found


def shrunk_slope(slope: float, error: float, spread: float) -> float:
    """A calibration's slope for scores of this ``spread``, less the part that may be luck.

    Without evidence it is nearly flat, and still keeps the order of the scores.
    """
    evident = slope - error**2 / slope if slope > error else 0.0
    return max(evident, 0.01 / (spread or 1.0))
