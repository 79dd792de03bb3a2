"""Choosing stable miRNAs to measure a panel against, where no library total exists."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Missing, Scale
from mirsieve.preprocess.filter import detected
from mirsieve.preprocess.normalise import learn_normaliser

N_REFERENCES = 2
RELIABLE_DETECTION = 0.95


def stable_references(values: Floats, scale: Scale, missing: Missing, allowed: Ints) -> Ints:
    """The ``allowed`` columns that vary least around the mean of all reliably detected miRNAs.

    Only the more abundant half compete, since a reference must never drop out. The result is the
    same whatever amount of each sample was loaded.
    """
    reliable = np.flatnonzero(detected(values, scale, missing, RELIABLE_DETECTION))
    pool = np.intersect1d(reliable, allowed)
    if len(pool) <= N_REFERENCES:
        raise InputError(
            f"Only {len(pool)} of the miRNAs are detected in {RELIABLE_DETECTION:.0%} of the "
            f"samples, too few to choose {N_REFERENCES} references and a marker from. Name the "
            "references with `references=`."
        )
    logs = learn_normaliser(values, scale, missing, "reference", reliable.tolist()).apply(
        values, pool
    )
    level, variance = np.nanmean(logs, axis=0), np.nanvar(logs, axis=0)
    unfit = np.isnan(logs).any(axis=0) | (level < np.median(level))
    # Copies of one miRNA share their variance, and a second copy would steady nothing.
    distinct = np.unique(variance, return_index=True)[1]
    return np.sort(pool[distinct[np.argsort(unfit[distinct], kind="stable")[:N_REFERENCES]]])
