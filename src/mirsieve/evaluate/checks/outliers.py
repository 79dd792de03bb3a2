"""Samples unlike the rest of their class, such as failed libraries. None is ever dropped."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.wording import counted, listed
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.evaluate.levels import Levels
from mirsieve.search.dataset import Dataset

_MOST_MIRNAS = 200  # the most abundant, whose levels depend least on depth
_FEWEST_MIRNAS = 10
_DEVIATIONS = 4.0
_LEAST_RATIO = 2.0
_MANY = 0.05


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


def run(context: Context) -> Finding | None:
    """It does not apply to a table of a few miRNAs."""
    if (found := find_outliers(context.data, context.levels, context.samples)) is None:
        return None
    status: Status = "ok"
    line = "No sample's profile lies far from the others'."
    if samples := found.samples:
        status = "warning" if len(samples) > _MANY * len(found.table) else "note"
        line = (
            f"Far from the others: {counted(len(samples), 'sample')} ({listed(samples, 3)}). "
            "None was left out: check their quality and labels."
        )
    return Finding(
        "outliers",
        "Outlying samples",
        status,
        line,
        summary=samples,
        tables={"outliers": found.table},
        details=found,
    )


def find_outliers(data: Dataset, levels: Levels, samples: pd.Index) -> Outliers | None:
    """Flag distances at least twice the class's usual, and four robust deviations above it.

    A distance is the root mean square of a sample's deviations from its class's median profile.
    None where there are too few miRNAs to speak of a profile.
    """
    if len(levels.columns) < _FEWEST_MIRNAS:
        return None
    abundant = np.argsort(-levels.logs.mean(axis=0), kind="stable")[:_MOST_MIRNAS]
    residuals = levels.logs[:, abundant]
    classes = [data.outcome.strata == code for code in np.unique(data.outcome.strata)]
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
    labels = np.array(data.outcome.stratum_names, dtype=object)[data.outcome.strata]
    columns = {"label": labels, "distance": distances, "outlying": distances > limit}
    return Outliers(pd.DataFrame(columns, index=samples), limit)
