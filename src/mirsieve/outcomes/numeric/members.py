"""How a panel's markers go with a numeric outcome."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats


def trend_columns(means: Floats, low: str, high: str) -> dict[str, NDArray[Any]]:
    """From the ``means`` (2, markers) at the ``low`` end of the score and at its ``high`` end."""
    change = means[1] - means[0]
    return {
        "direction": np.where(change >= 0, "up", "down"),
        "log_fold_change": change,
        f"mean_{low}": means[0],
        f"mean_{high}": means[1],
    }
