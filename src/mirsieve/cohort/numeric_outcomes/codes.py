"""Numbers that stand for no value."""

import numpy as np

from mirsieve.core.arrays import Floats

_NINES = (9, 99, 999, 9999, 99999)


def without_codes(numbers: Floats) -> Floats:
    """NaN for a run of nines that lies further from the other values than those do from each other.

    >>> without_codes(np.array([41, 99, 67, -999, 88.0])).tolist()
    [41.0, 99.0, 67.0, nan, 88.0]
    """
    is_nines = np.isin(np.abs(numbers), _NINES)
    others = numbers[~is_nines & ~np.isnan(numbers)]
    if len(np.unique(others)) < 3:
        return numbers
    low, high = others.min(), others.max()
    is_far = (numbers < 2 * low - high) | (numbers > 2 * high - low)
    return np.where(is_nines & is_far, np.nan, numbers)
