"""What a panel remembers of how well it did."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.options.words import Conclusion
from mirsieve.core.records import Record

_SMALL_GAIN = 0.015  # of concordance: judged not worth doubling a study for
_NEXT_DOUBLING = 0.4  # from n to 2n, as a share of the gain from 0.4n to 0.8n
_NEAR_CHANCE = 0.6  # a concordance below which a flat curve says nothing


class Figure(Record):
    """A headline with its interval, under its `Measure.key`."""

    auc: float | None = None
    auc_interval: tuple[float, float] | None = None
    c_index: float | None = None
    c_index_interval: tuple[float, float] | None = None
    r2: float | None = None
    r2_interval: tuple[float, float] | None = None
    # Of two classes, the sensitivity and specificity, each followed by its interval.
    rates: dict[str, tuple[float, float, float]] = Field(default_factory=dict)

    @staticmethod
    def rates_among(metrics: Mapping[str, Estimate]) -> dict[str, tuple[float, float, float]]:
        """What ``rates`` keeps of an evaluation's metrics."""
        names = [name for name in ("sensitivity", "specificity") if name in metrics]
        return {name: (metrics[name].value, *metrics[name].limits) for name in names}

    @staticmethod
    def entries(key: str, headline: Estimate) -> dict[str, Any]:
        """The fields that hold a headline."""
        return {key: headline.value, f"{key}_interval": headline.limits} if headline.known else {}

    @property
    def headline(self) -> Estimate:
        """Whichever of the figures it has."""
        for key in ("auc", "c_index", "r2"):
            value, interval = getattr(self, key), getattr(self, f"{key}_interval")
            if value is not None and interval is not None:
                return Estimate(value, *interval)
        return UNKNOWN


class Trial(Figure):
    """How the locked panel did on patients set aside, or on those who recalibrated it."""

    n_patients: int = Field(ge=1)
    failed: bool = False  # whether a holdout was clearly below the cross-validated figure


class LearningCurve(Record):
    """The outer folds' concordance after learning from half of their patients, and from all."""

    measure: str  # what the outcome calls it
    n_patients: tuple[int, int]
    concordance: tuple[float, float]
    gain_interval: tuple[float, float]

    @property
    def gain(self) -> Estimate:
        """The concordance gained from half of the patients to all, with its interval."""
        return Estimate(self.concordance[1] - self.concordance[0], *self.gain_interval)

    @property
    def next_gain(self) -> float:
        """What doubling the whole study may add, if what a panel loses falls as one over n."""
        return min(max(_NEXT_DOUBLING * self.gain.value, 0.0), 1 - self.concordance[1])

    @property
    def is_rising(self) -> bool | None:
        """Whether `next_gain` is worth having; None where the noise hides it."""
        if self.gain.low > 0 or self.concordance[1] > 1 - _SMALL_GAIN:
            return self.next_gain >= _SMALL_GAIN
        # Near chance, a flat curve may be one that has yet to rise.
        is_flat = _NEXT_DOUBLING * self.gain.high < _SMALL_GAIN
        return False if is_flat and self.concordance[1] > _NEAR_CHANCE else None


class Validation(Figure):
    """What a fit concluded, so that it goes wherever the panel goes."""

    verdict: Conclusion
    holdout: Trial | None = None
    learning: LearningCurve | None = None
