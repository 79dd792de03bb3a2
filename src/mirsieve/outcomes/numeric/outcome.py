"""The part of the `Outcome` protocol that needs no more than a numeric target."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import ClassVar

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.search import SearchOptions
from mirsieve.core.options.threshold import ThresholdOptions
from mirsieve.core.options.words import Balance
from mirsieve.learn.models.base import Model
from mirsieve.learn.preprocess.balance import patient_weights
from mirsieve.outcomes.numeric.concordance import concordance
from mirsieve.outcomes.numeric.least_squares import RIDGE, Training, forward_order
from mirsieve.outcomes.numeric.lifetimes import Lifetimes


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
    ) -> Training:
        return Training(x, self.targets(weights)[:, 0], weights, n_forced, n_clinical, quality)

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
