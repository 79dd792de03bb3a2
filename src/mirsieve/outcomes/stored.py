"""The calibrations that a panel file may hold, told apart by their ``kind``."""

from mirsieve.outcomes.classes.calibration import ClassCalibration

StoredCalibration = ClassCalibration
