"""What survival and quantities share: a score that is one number, learned by least squares.

Each turns its outcome into a numeric target (a Gehan score, or the quantity itself). The models
here regress that target on miRNAs, and `NumericOutcome` is the part of the `Outcome` protocol that
needs no more than the target.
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
from mirsieve.learn.models.base import Model, Setting, Training, path_of_one
from mirsieve.learn.models.guided import Regressions, guided_regression
from mirsieve.learn.models.scorers import Linear
from mirsieve.outcomes.concordance import Lifetimes, concordance

# With these at zero, guided regression is plain ridge regression.
_UNGUIDED = {"guidance": 0.0, "focus": 0.0, "error": 0.0, "shift": 0.0}


def _regressions(
    trainings: Sequence[Training], sizes: Ints, settings: Sequence[Setting]
) -> Regressions:
    """Fit every size and setting, for several targets that share the same ``x``."""
    first = trainings[0]
    return guided_regression(
        first.x,
        np.array([training.y[None] for training in trainings]),
        np.array([training.weights for training in trainings]),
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
    """Scores of the ``test`` rows: (trainings, sizes, settings, rows, 1)."""
    return _regressions(trainings, sizes, settings).predict(test).transpose(0, 2, 1, 4, 3)


def _fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    """The columns and the linear scorer of one size and setting."""
    regressions = _regressions([training], np.array([size]), [setting])
    used = slice(regressions.lengths[0, 0])
    weights = regressions.weights[0, 0, 0, :, used].T
    intercepts = -regressions.centre[0, 0, used] @ weights
    return regressions.columns[0, 0, used], Linear(weights=weights, intercepts=intercepts)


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


def _first_columns(training: Training, size: int) -> Training:
    """Only the first ``size`` columns, all forced in, so that the model chooses none."""
    return replace(training, x=training.x[:, :size], n_forced=size, quality=None)


def _ridge_path(
    training: Training, test: Floats, sizes: Ints, settings: Sequence[Setting]
) -> Floats:
    plain = [{**_UNGUIDED, **setting} for setting in settings]
    return path_of_one(_paths, _first_columns(training, int(sizes[-1])), test, sizes, plain)


def _ridge_fit(training: Training, size: int, setting: Setting) -> tuple[Ints, Linear]:
    return _fit(_first_columns(training, size), size, {**_UNGUIDED, **setting})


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
    return _fit(training, most, {**_UNGUIDED, **RIDGE.defaults})[0]


@dataclass(frozen=True, eq=False)
class NumericOutcome(ABC):
    """The base of `Survival` and `Quantity`, whose methods `Outcome` describes.

    A higher score means a higher quantity, or an earlier event.
    """

    name: str
    strata: Ints
    stratum_names: tuple[str, ...]

    kind: ClassVar[str]  # as a sentence has it: "a quantity"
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
        for option in fields(ThresholdOptions):
            if getattr(options, option.name) is not None:
                raise self._only_for_classes(option.name)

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
    ) -> Training:
        target = self.targets(weights)[:, 0]
        return Training(
            x, target, weights, n_forced=n_forced, n_clinical=n_clinical, quality=quality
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
    """Weighted quantiles: the least values up to which these ``shares`` of the weight lie."""
    order = values.argsort()
    below = weights[order].cumsum()
    cuts: Floats = values[order[below.searchsorted(np.multiply(shares, below[-1] - 1e-9))]]
    return cuts


def shrunk_slope(slope: float, error: float, spread: float) -> float:
    """A calibration's slope, shrunk by the factor 1 - (error / slope)^2 for what may be chance.

    Without evidence it is 0.01 per ``spread`` of the scores: nearly flat, but keeping their order.
    """
    shrunk = slope - error**2 / slope if slope > error else 0.0
    return max(shrunk, 0.01 / (spread or 1.0))
