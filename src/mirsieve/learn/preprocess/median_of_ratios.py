"""Median of ratios to a typical sample. Anders and Huber (2010), Genome Biology 11:R106.

On the training samples the result is DESeq2's normalised counts times one constant, a million
over the sum of the reference. DESeq2 uses the miRNAs found in every sample and stops if there are
none. Here, with fewer than ten such miRNAs, the most widely found ones are used, without zeros.
"""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.preprocess.method import Method

_LEAST_MIRNAS = 10


def _learn(values: Floats) -> tuple[Ints, Floats]:
    found = values > 0
    n_found = found.sum(axis=0)
    # Go far enough down the list to have ten miRNAs, and one in each sample that has any.
    widest_in_sample = (found * n_found).max(axis=1)
    tenth = np.sort(n_found)[-_LEAST_MIRNAS:][0]
    least = widest_in_sample.min(where=widest_in_sample > 0, initial=tenth)
    columns = np.flatnonzero(n_found >= max(least, 1))
    logs = np.log(np.where(found[:, columns], values[:, columns], 1.0))
    return columns, np.exp(logs.sum(axis=0) / n_found[columns])


def _apply(over: Floats, reference: Floats, wanted: Floats) -> Floats:
    if not reference.size:
        return wanted.copy()
    ratios = np.sort(np.where(over > 0, over / reference, np.inf), axis=1)
    n = np.count_nonzero(over > 0, axis=1, keepdims=True)
    lower, upper = (np.take_along_axis(ratios, at, axis=1) for at in ((n - 1) // 2, n // 2))
    # The median is taken of logs. A sample with none of the miRNAs is left at the typical depth.
    sizes = np.where(n > 0, np.sqrt(lower * upper), 1.0)
    per_million: Floats = wanted * (1e6 / reference.sum() / sizes)
    return per_million


MEDIAN_OF_RATIOS = Method(learn=_learn, apply=_apply, on_logs=False)
