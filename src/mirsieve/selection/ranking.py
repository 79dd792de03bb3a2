"""The ways to rank miRNAs one at a time, and the false discovery rate of a ranking."""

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
    """Adjust p-values as R's ``p.adjust(method = "BH")`` does. NaN is not counted as a test.

    Benjamini and Hochberg (1995), Journal of the Royal Statistical Society B 57:289.

    >>> q_values(np.array([0.01, 0.04, np.nan, 0.03]))
    array([0.03, 0.04,  nan, 0.04])
    """
    n_tests = np.count_nonzero(~np.isnan(p_values))
    worst_first = np.argsort(p_values)[:n_tests][::-1]
    adjusted = np.full(len(p_values), np.nan)
    scaled = p_values[worst_first] * n_tests / np.arange(n_tests, 0, -1)
    adjusted[worst_first] = np.minimum.accumulate(scaled)
    return adjusted
