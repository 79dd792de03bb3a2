"""Scores to predicted values."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.records import Vector
from mirsieve.outcomes.calibration import Calibration, Measure
from mirsieve.outcomes.numeric.members import trend_columns


class QuantityCalibration(Calibration):
    """The predicted value is ``slope * score + intercept``."""

    measure = Measure("r2", "R squared", chance=0.0, strengths=(0.2, 0.45, 0.7))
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
        return trend_columns(means, "lowest_third", "highest_third")
