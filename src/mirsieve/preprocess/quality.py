"""How well each miRNA is measured, judged without labels."""

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.options.words import FEW_MIRNAS

_WORST = 0.1  # the quality of the least abundant miRNA
_AMPLE = 0.7  # the rank in abundance from which more is no better


def abundance_quality(levels: Floats, spreads: Floats) -> Floats:
    """From 0.1 to 1, by the rank of each miRNA's mean log. Faint ones are the first to be lost in
    noise, and on another platform in the background.

    All are 1 in a short table, whose assays someone has chosen, and where the ``levels`` differ by
    less than the usual spread, as when each miRNA was centred.
    """
    n = len(levels)
    if n < FEW_MIRNAS or levels.var() <= np.vecdot(spreads, spreads) / n:
        return np.ones(n)
    ranks = (np.sort(levels).searchsorted(levels) + 0.5) / n
    quality: Floats = np.minimum(_WORST + (1 - _WORST) * ranks / _AMPLE, 1.0)
    return quality
