"""Samples unlike the rest of their class, such as failed libraries. None is ever dropped."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.search.dataset import Dataset
from mirsieve.validation.levels import Levels

_MOST_MIRNAS = 200  # the most abundant, whose levels depend least on depth
_FEWEST_MIRNAS = 10
_DEVIATIONS = 4.0
_LEAST_RATIO = 2.0


@dataclass(frozen=True, eq=False)
class Outliers:
    """How far each sample's profile lies from its class's."""

    table: pd.DataFrame  # by ``sample``: ``label``, ``distance`` (1 is usual) and ``outlying``
    limit: float  # the distance from which a sample is outlying

    @property
    def samples(self) -> tuple[str, ...]:
        """The outlying samples, furthest first."""
        distances = self.table.loc[self.table["outlying"], "distance"]
        return tuple(distances.sort_values(ascending=False, kind="stable").index)


def find_outliers(data: Dataset, levels: Levels, samples: pd.Index) -> Outliers | None:
    """Flag distances at least twice the class's usual, and four robust deviations above it.

    A distance is the root mean square of a sample's deviations from its class's median profile.
    None where there are too few miRNAs to speak of a profile.
    """
    if len(levels.columns) < _FEWEST_MIRNAS:
        return None
    abundant = np.argsort(-levels.logs.mean(axis=0), kind="stable")[:_MOST_MIRNAS]
    residuals = levels.logs[:, abundant]
    classes = [data.y == code for code in range(len(data.classes))]
    for rows in classes:
        residuals[rows] -= np.median(residuals[rows], axis=0)
    # A shift of the whole profile is only the amount loaded.
    residuals -= np.median(residuals, axis=1, keepdims=True)
    residuals /= np.abs(residuals).mean(axis=0).clip(1e-6)
    distances = np.sqrt((residuals**2).mean(axis=1)).clip(1e-6)
    overall = np.median(distances)
    for rows in classes:
        # A small class's own median lies too close to its samples to say what is usual.
        distances[rows] /= max(np.median(distances[rows]), overall)
    spread = 1.4826 * np.median(np.abs(np.log(distances)))
    limit = max(_LEAST_RATIO, float(np.exp(_DEVIATIONS * spread)))
    labels = np.array(data.classes, dtype=object)[data.y]
    columns = {"label": labels, "distance": distances, "outlying": distances > limit}
    return Outliers(pd.DataFrame(columns, index=samples), limit)
