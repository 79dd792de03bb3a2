"""The calibrations that a panel file may hold, told apart by their ``kind``."""

from typing import Annotated

from pydantic import Field

from mirsieve.outcomes.classes.calibration import ClassCalibration
from mirsieve.outcomes.quantity.calibration import QuantityCalibration
from mirsieve.outcomes.survival.calibration import SurvivalCalibration

StoredCalibration = Annotated[
    ClassCalibration | SurvivalCalibration | QuantityCalibration, Field(discriminator="kind")
]
