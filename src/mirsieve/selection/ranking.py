"""The ways to rank miRNAs one at a time."""

from collections.abc import Callable

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Ranking
from mirsieve.selection.evidence import Evidence
from mirsieve.selection.moderated import moderated, paired_moderated
from mirsieve.selection.welch import paired_t, welch
from mirsieve.selection.wilcoxon import paired_wilcoxon, wilcoxon

__all__ = ["PAIRED_RANKINGS", "RANKINGS", "Evidence", "q_values"]

# Called with x (samples, miRNAs), class codes, frequency weights and the number of classes.
RANKINGS: dict[Ranking, Callable[[Floats, Ints, Floats, int], Evidence]] = {
    "welch": welch,
    "moderated": moderated,
    "wilcoxon": wilcoxon,
}

# Called with x (classes, patients, miRNAs).
PAIRED_RANKINGS: dict[Ranking, Callable[[Floats], Evidence]] = {
    "welch": paired_t,
    "moderated": paired_moderated,
    "wilcoxon": paired_wilcoxon,
}


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values. NaN is not counted as a test.

    >>> q_values(np.array([0.01, 0.04, np.nan, 0.03]))
    array([0.03, 0.04,  nan, 0.04])
    """
    from scipy.stats import false_discovery_control  # slow to import

    adjusted, tested = p_values.copy(), ~np.isnan(p_values)
    adjusted[tested] = false_discovery_control(p_values[tested])
    return adjusted
