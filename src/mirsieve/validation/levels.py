"""All samples' normalised levels, for checks that describe a cohort and estimate no accuracy."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.preprocess.filter import detected
from mirsieve.preprocess.normalise import learn_normaliser
from mirsieve.preprocess.standardise import fills
from mirsieve.search.dataset import Dataset


@dataclass(frozen=True, eq=False)
class Levels:
    """The detected miRNAs in log2, with higher meaning more RNA and gaps filled."""

    columns: Ints  # among the data's, rising
    logs: Floats  # (samples, columns)


def usual_levels(data: Dataset, also: Ints) -> Levels:
    """Normalise as is usual for the scale, keeping the columns ``also`` even if rarely detected."""
    columns = np.union1d(np.flatnonzero(detected(data.values, data.scale, data.missing)), also)
    logs = learn_normaliser(data.values, data.scale, data.missing).apply(data.values, columns)
    for at in np.flatnonzero(np.isnan(logs.sum(axis=0))):
        column = logs[:, at : at + 1]
        column[np.isnan(column)] = fills(column, data.missing)[0]
    return Levels(columns, logs)
