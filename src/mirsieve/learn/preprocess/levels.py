"""The one normalised view of a whole table, for describing it. It estimates no accuracy."""

from collections.abc import Sequence

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.options.words import Missing, Normalisation, Scale
from mirsieve.learn.preprocess.filter import impute_not_run
from mirsieve.learn.preprocess.normalise import learn_normaliser
from mirsieve.learn.preprocess.standardise import fills


def normalised_levels(
    values: Floats,
    columns: Ints,
    scale: Scale,
    missing: Missing,
    *,
    method: Normalisation | None = None,
    references: Sequence[int] = (),
    filled: bool = True,
    not_run: Mask | None = None,
) -> Floats:
    """Some ``columns`` of ``values`` in logs, on which higher means more RNA.

    ``not_run`` is like ``values``, and marks the gaps that were never measured.
    """
    method = "reference" if references else method
    logs = learn_normaliser(values, scale, missing, method, references).apply(values, columns)
    if filled and not_run is not None:
        impute_not_run(logs, not_run[:, columns], missing)
    for at in np.flatnonzero(np.isnan(logs.sum(axis=0)) & filled):
        column = logs[:, at : at + 1]
        column[np.isnan(column)] = fills(column, missing)[0]
    return logs
