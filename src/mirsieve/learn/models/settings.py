"""Reading one number out of each of a model's settings."""

from collections.abc import Sequence

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.learn.models.base import Setting


def positives(settings: Sequence[Setting], name: str, default: float) -> Floats:
    """Each setting's value of ``name``, which must be finite and above zero.

    >>> positives([{"C": 10}, {}], "C", default=1)
    array([10.,  1.])
    """
    values = np.array([setting.get(name, default) for setting in settings], dtype=np.float64)
    for value in values.tolist():
        if not 0 < value < np.inf:
            raise InputError(f"{name} is {value:g}. Give a finite number above 0.")
    return values


def fractions(settings: Sequence[Setting], name: str, default: float) -> Floats:
    """Each setting's value of ``name``, which must be from 0 to 1."""
    values = np.array([setting.get(name, default) for setting in settings], dtype=np.float64)
    for value in values.tolist():
        if not 0 <= value <= 1:
            raise InputError(f"{name} is {value:g}. Give a number from 0 to 1.")
    return values
