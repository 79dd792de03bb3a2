"""Scores to probabilities and calls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.threshold import ThresholdOptions
from mirsieve.core.records import Vector
from mirsieve.outcomes.calibration import Calibration, Measure


class Target(NamedTuple):
    """What a threshold was set for."""

    name: str  # "sensitivity" or "specificity"
    share: float
    cost: str  # the other of the two


class ClassCalibration(Calibration):
    """Class-balanced log-odds are ``slope * scores + intercepts``."""

    measure: ClassVar[Measure] = Measure("auc", "AUC", chance=0.5, strengths=(0.7, 0.8, 0.9))
    asked_for: ClassVar[str] = "`label=`"

    kind: Literal["classes"] = "classes"
    prevalence: Vector  # the mix of classes that probabilities assume
    threshold: float = 0.0  # of two classes, the balanced log-odds from which the last is called
    sensitivity: float | None = Field(None, gt=0, le=1)  # the threshold's target, if any
    specificity: float | None = Field(None, gt=0, le=1)
    prevalence_given: bool = False  # rather than the study's own

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if not 2 <= len(self.intercepts) == len(self.prevalence):
            raise ValueError("intercepts and prevalence need an entry for each class")
        if (self.prevalence <= 0).any() or abs(self.prevalence.sum() - 1) > 1e-6:
            raise ValueError("prevalences must be positive and add up to 1")
        return self

    @property
    def mix(self) -> Floats:
        """The stored prevalence."""
        return self.prevalence

    @property
    def origin(self) -> Floats:
        """Less this, the class that is called has the highest predictor."""
        origin: Floats = np.log(self.prevalence)
        origin[-1] += self.threshold
        return origin

    @property
    def probability_threshold(self) -> float:
        """Of two classes, the probability of the positive one from which it is called."""
        return float(softmax(np.log(self.prevalence) + np.array([0.0, self.threshold]))[1])

    @property
    def target(self) -> Target | None:
        """None where the threshold is balanced."""
        if self.sensitivity:
            return Target("sensitivity", self.sensitivity, "specificity")
        return Target("specificity", self.specificity, "sensitivity") if self.specificity else None

    def wanted(self, asked: ThresholdOptions, classes: Sequence[str]) -> ThresholdOptions:
        """A target and a given prevalence hold until another is asked for."""
        if asked.sensitivity is None and asked.specificity is None:
            asked = replace(asked, sensitivity=self.sensitivity, specificity=self.specificity)
        if asked.prevalence is None and self.prevalence_given:
            asked = replace(asked, prevalence=dict(zip(classes, self.prevalence, strict=True)))
        return asked

    def predictor(self, scores: Floats) -> Floats:
        """Log-probabilities at the stored prevalence, up to a constant."""
        return self.rescaled(scores) + np.log(self.prevalence)

    def probabilities(self, scores: Floats) -> Floats:
        """(samples, classes), at the stored prevalence."""
        return softmax(self.predictor(scores))

    def calls(self, scores: Floats) -> Ints:
        """Each sample's class."""
        logits = self.rescaled(scores)
        if logits.shape[1] == 2:
            return (logits[:, 1] - logits[:, 0] >= self.threshold).astype(np.intp)
        best: Ints = logits.argmax(axis=1)
        return best

    def decision_function(self, scores: Floats, order: Ints) -> Floats:
        """As scikit-learn has it, with the classes in another ``order``."""
        logits = self.rescaled(scores)
        if len(order) > 2:
            return logits[:, order]
        margins = logits[:, 1] - logits[:, 0] - self.threshold
        return margins if order[1] else -margins

    def reported(self, rescaled: Floats, classes: Sequence[str]) -> dict[str, Floats]:
        """Of two classes the positive one's log-odds; of more, each one's about their mean."""
        if len(classes) == 2:
            return {"": rescaled[..., 1] - rescaled[..., 0]}
        centred = rescaled - rescaled.mean(axis=-1, keepdims=True)
        return {f"_{name}": centred[..., at] for at, name in enumerate(classes)}

    def columns(
        self, scores: Floats, classes: Sequence[str], answered: Mask
    ) -> dict[str, NDArray[Any]]:
        """Calls, probabilities and class-balanced log-odds."""
        calls = np.array([*classes, None], dtype=object)[np.where(answered, self.calls(scores), -1)]
        probabilities = np.where(answered, self.probabilities(scores).T, np.nan)
        reported = self.reported(self.rescaled(scores), classes)
        return {
            "predicted": calls,
            **{f"p_{name}": p for name, p in zip(classes, probabilities, strict=True)},
            **{f"score{ending}": score for ending, score in reported.items()},
        }

    def member_columns(self, means: Floats, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        """A direction in the positive class, or the classes with most and least; and the means."""
        names = np.array(classes)
        columns = {
            "highest_in": names[means.argmax(axis=0)],
            "lowest_in": names[means.argmin(axis=0)],
        }
        if len(classes) == 2:
            change = means[1] - means[0]
            columns = {"direction": np.where(change >= 0, "up", "down"), "log_fold_change": change}
        return columns | {f"mean_{name}": row for name, row in zip(classes, means, strict=True)}


def softmax(logits: Floats) -> Floats:
    """Probabilities along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return shares
