"""Scores to risk groups and survival at a few times."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.numeric_outcomes import DAYS_IN, TimeUnit
from mirsieve.core.records import Positions, Vector
from mirsieve.outcomes.calibration import Calibration, Measure
from mirsieve.outcomes.numeric.members import trend_columns

RISK_GROUPS = ("low", "high")


class SurvivalCalibration(Calibration):
    """The log hazard, against the average training patient, is ``slope * score + intercept``."""

    measure = Measure("c_index", "C-index", chance=0.5, strengths=(0.62, 0.7, 0.8))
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
        rises = np.diff(self.times, prepend=0) > 0, np.diff(self.hazards, prepend=0) >= 0
        if not np.all(rises) or (self.horizons >= len(self.times)).any():
            raise ValueError("times and hazards must rise from 0, and horizons be among the times")
        return self

    @property
    def horizon_names(self) -> list[str]:
        """Such as ``5 years``."""
        return [in_words(time, self.unit) for time in self.times[self.horizons].tolist()]

    def survival(self, log_hazards: Floats, time: float) -> Floats:
        """The chance of no event by one of the ``times``."""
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
        return trend_columns(means, "longest_survival", "shortest_survival")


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
