"""The part of a panel that turns scores into answers. NumPy only, so that predict starts fast."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.threshold import ThresholdOptions
from mirsieve.core.records import Record, Vector


@dataclass(frozen=True)
class Measure:
    """The headline figure of an outcome."""

    key: str  # in summary.json and on a result: "auc"
    name: str  # in a sentence: "the AUC was"
    chance: float
    strengths: tuple[float, float, float]  # from which it is moderately well, well and very well


class Calibration(Record):
    """Each outcome extends this. ``classes`` are the panel's, and empty if it has none."""

    measure: ClassVar[Measure]
    asked_for: ClassVar[str]  # the options that name such an outcome, as a sentence has them

    slope: float = Field(gt=0)
    intercepts: Vector  # (scores,)

    @property
    def mix(self) -> Floats:
        """The share of each class that the answers assume; one share of 1 where there are none."""
        return np.ones(1)

    @property
    def origin(self) -> Floats:
        """What to take from a `predictor` so that calls change at the same place in every fold."""
        return np.zeros(len(self.intercepts))

    def rescaled(self, scores: Floats) -> Floats:
        """A scorer's (samples, scores) in the outcome's own unit."""
        return self.slope * scores + self.intercepts

    def predictor(self, scores: Floats) -> Floats:
        """What an evaluation judges."""
        return self.rescaled(scores)

    def reported(self, rescaled: Floats, classes: Sequence[str]) -> dict[str, Floats]:
        """The scores that users see, by the ending of their name. It is linear, so that it serves
        for weights too.
        """
        return {"": rescaled[..., 0]}

    def wanted(self, asked: ThresholdOptions, classes: Sequence[str]) -> ThresholdOptions:
        """What is ``asked`` of a new calibration, with what was asked of this one for the rest."""
        return asked

    @abstractmethod
    def calls(self, scores: Floats) -> Ints:
        """Each sample's class or risk group."""

    @abstractmethod
    def columns(
        self, scores: Floats, classes: Sequence[str], answered: Mask
    ) -> dict[str, NDArray[Any]]:
        """The table of predictions. A sample that is not ``answered`` gets only its score."""

    @abstractmethod
    def member_columns(self, means: Floats, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        """How each marker goes with the outcome, from `Outcome.marker_means`."""
