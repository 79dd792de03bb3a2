"""The part of a panel that turns scores into answers: probabilities, survival or a value.

These records are stored in panel files, so their fields are part of the file format. They import
only NumPy, so that ``predict`` starts fast; each outcome's ``calibrate`` fits them.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.analyses import ThresholdOptions
from mirsieve.core.options.outcomes import DAYS_IN, TimeUnit
from mirsieve.core.records import Positions, Record, Vector

RISK_GROUPS = ("low", "high")


@dataclass(frozen=True)
class Measure:
    """The headline figure of an outcome."""

    key: str  # in summary.json and on a result: "auc"
    name: str  # in a sentence: "the AUC was"
    chance: float
    useful: float  # the least figure that is worth having


class Calibration(Record):
    """A line from a model's scores to the outcome's own scale. Each outcome extends it.

    In its methods, ``classes`` are the panel's, and empty if it has none.
    """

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
        """The `predictor` at which calls change. Subtracting it makes folds comparable."""
        return np.zeros(len(self.intercepts))

    def rescaled(self, scores: Floats) -> Floats:
        """A scorer's (samples, scores) as log-odds, log hazards or values of the quantity."""
        return self.slope * scores + self.intercepts

    def predictor(self, scores: Floats) -> Floats:
        """The linear predictor, which is what `Predictions` holds and an evaluation judges."""
        return self.rescaled(scores)

    def reported(self, rescaled: Floats, classes: Sequence[str]) -> dict[str, Floats]:
        """The scores that users see, keyed by the suffix of their column's name.

        The map is linear, so it also turns a model's weights into the reported ones.
        """
        return {"": rescaled[..., 0]}

    def wanted(self, asked: ThresholdOptions, classes: Sequence[str]) -> ThresholdOptions:
        """The options for a recalibration: those ``asked``, and this calibration's for the rest."""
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


# Classes


class Target(NamedTuple):
    """The sensitivity or specificity that a threshold was set to reach."""

    name: str  # "sensitivity" or "specificity"
    share: float
    cost: str  # the other of the two


class ClassCalibration(Calibration):
    """Class-balanced log-odds are ``slope * scores + intercepts``."""

    measure: ClassVar[Measure] = Measure("auc", "AUC", chance=0.5, useful=0.7)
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
        """Once this is subtracted, the class that is called has the highest predictor."""
        origin: Floats = np.log(self.prevalence)
        origin[-1] += self.threshold
        return origin

    @property
    def probability_threshold(self) -> float:
        """Of two classes, the probability of the positive one from which it is called."""
        return float(softmax(np.log(self.prevalence) + np.array([0.0, self.threshold]))[1])

    @property
    def target(self) -> Target | None:
        """What the threshold was set for; None where it weighs the classes equally."""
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
        """Each class's probability (samples, classes), at the stored prevalence."""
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
        return {f"_{name}": centred[..., code] for code, name in enumerate(classes)}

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


# Survival and quantities


class SurvivalCalibration(Calibration):
    """The log hazard, against the average training patient, is ``slope * score + intercept``."""

    measure = Measure("c_index", "C-index", chance=0.5, useful=0.62)
    asked_for = "`time=` and `event=`"

    kind: Literal["survival"] = "survival"
    cut: float  # the log hazard above which the risk is high
    unit: TimeUnit | None
    times: Vector  # every round time that the training patients' follow-up reached, rising
    hazards: Vector  # cumulative by each of those times, at a log hazard of 0
    horizons: Positions  # the times at which survival is predicted

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if len(self.intercepts) != 1 or len(self.times) != len(self.hazards):
            raise ValueError("expected one intercept, and a hazard for each time")
        times_rise = (np.diff(self.times, prepend=0) > 0).all()
        hazards_rise = (np.diff(self.hazards, prepend=0) >= 0).all()
        if not (times_rise and hazards_rise) or (self.horizons >= len(self.times)).any():
            raise ValueError("times and hazards must rise from 0, and horizons be among the times")
        return self

    @property
    def horizon_names(self) -> list[str]:
        """The horizons in words, such as ``5 years``."""
        return [in_words(time, self.unit) for time in self.times[self.horizons].tolist()]

    def survival(self, log_hazards: Floats, time: float) -> Floats:
        """The chance of no event by one of the ``times``: exp(-H(time) exp(log hazard))."""
        hazard = np.interp(time, self.times, self.hazards)
        chances: Floats = np.exp(-hazard * np.exp(log_hazards.clip(max=50)))
        return chances

    def calls(self, scores: Floats) -> Ints:
        """Each sample's place in `RISK_GROUPS`."""
        return (self.rescaled(scores)[:, 0] > self.cut).astype(np.intp)

    def columns(
        self, scores: Floats, classes: Sequence[str], answered: Mask
    ) -> dict[str, NDArray[Any]]:
        """The log hazard, the risk group, and survival at each horizon."""
        log_hazards = self.rescaled(scores)[:, 0]
        groups = np.array([*RISK_GROUPS, None], dtype=object)
        columns = {
            "score": log_hazards,
            "risk_group": groups[np.where(answered, self.calls(scores), -1)],
        }
        for name, time in zip(self.horizon_names, self.times[self.horizons], strict=True):
            chances = np.where(answered, self.survival(log_hazards, time), np.nan)
            columns[f"survival_{name.replace(' ', '_')}"] = chances
        return columns

    def member_columns(self, means: Floats, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        """Up means higher in the patients who fail early."""
        return _trend_columns(means, "longest_survival", "shortest_survival")


def in_words(time: float, unit: TimeUnit | None) -> str:
    """A horizon, in the unit in which it is round.

    >>> in_words(1826.25, "days"), in_words(0.5, "years"), in_words(20, None)
    ('5 years', '6 months', 'time 20')
    """
    if unit is None:
        return f"time {time:g}"
    days = time * DAYS_IN[unit]
    for name in ("years", "months", "days"):
        number = days / DAYS_IN[name]
        if abs(number - round(number)) < 1e-6:
            break
    return f"{number:.6g} {name.removesuffix('s') if round(number, 6) == 1 else name}"


class QuantityCalibration(Calibration):
    """The predicted value is ``slope * score + intercept``."""

    measure = Measure("r2", "R squared", chance=0.0, useful=0.2)
    asked_for = "`quantity=`"

    kind: Literal["quantity"] = "quantity"
    margin: float = Field(ge=0)  # 95% of out-of-fold errors were no larger
    grades: tuple[str, ...] = ()
    grade_values: Vector  # rising

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if len(self.intercepts) != 1 or len(self.grades) != len(self.grade_values):
            raise ValueError("expected one intercept, and a value for each grade")
        if (np.diff(self.grade_values) <= 0).any():
            raise ValueError("the values of the grades must rise")
        return self

    def calls(self, scores: Floats) -> Ints:
        """Each sample's nearest grade; 0 where there are no grades."""
        between = (self.grade_values[1:] + self.grade_values[:-1]) / 2
        return between.searchsorted(self.rescaled(scores)[:, 0])

    def columns(
        self, scores: Floats, classes: Sequence[str], answered: Mask
    ) -> dict[str, NDArray[Any]]:
        """The predicted value with a 95% range, and the nearest of any grades."""
        values = self.rescaled(scores)[:, 0]
        predicted = np.where(answered, values, np.nan)
        columns: dict[str, NDArray[Any]] = {
            "predicted": predicted,
            "predicted_low": predicted - self.margin,
            "predicted_high": predicted + self.margin,
        }
        if self.grades:
            grades = np.array([*self.grades, None], dtype=object)
            columns["nearest_grade"] = grades[np.where(answered, self.calls(scores), -1)]
        return columns | {"score": values}

    def member_columns(self, means: Floats, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        """Up means higher where the quantity is."""
        return _trend_columns(means, "lowest_third", "highest_third")


def _trend_columns(means: Floats, low: str, high: str) -> dict[str, NDArray[Any]]:
    """Each marker's direction and fold change between two ends of a numeric outcome.

    ``means`` is (2, markers): at the end named ``low``, then at the end named ``high``.
    """
    change = means[1] - means[0]
    return {
        "direction": np.where(change >= 0, "up", "down"),
        "log_fold_change": change,
        f"mean_{low}": means[0],
        f"mean_{high}": means[1],
    }


# What a panel file may hold, told apart by ``kind``.
StoredCalibration = Annotated[
    ClassCalibration | SurvivalCalibration | QuantityCalibration, Field(discriminator="kind")
]
