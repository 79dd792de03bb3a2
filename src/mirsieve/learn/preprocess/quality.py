"""How well each miRNA is measured, judged without labels."""

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.options.words import FEW_MIRNAS

_WORST = 0.1  # the quality of the least abundant miRNA
_AMPLE = 0.3  # the most abundant share, among which more is no better
_HALF_CARRIED = 150  # the place at which a miRNA counts half on another platform


def abundance_places(levels: Floats, spreads: Floats) -> Floats:
    """How many miRNAs have a higher mean log than each.

    All are 0 in a short table, whose assays someone has chosen, and where the ``levels`` differ by
    less than the usual spread, as when each miRNA was centred.
    """
    n = len(levels)
    if n < FEW_MIRNAS or levels.var() <= np.vecdot(spreads, spreads) / n:
        return np.zeros(n)
    return n - np.sort(levels).searchsorted(levels, side="right").astype(np.float64)


def own_quality(places: Floats) -> Floats:
    """From 1 down to 0.1, since faint miRNAs are the first to be lost in noise."""
    quality: Floats = np.interp(places / len(places), [_AMPLE, 1], [1, _WORST])
    return quality


def carried_quality(places: Floats) -> Floats:
    """The same for a move to another platform, whose background may pass for detection.

    It goes by the place itself, which no number of faint probes changes.
    """
    return 1 / (1 + (places / _HALF_CARRIED) ** 2)
