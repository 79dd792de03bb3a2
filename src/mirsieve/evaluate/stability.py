"""Whether other patients would have given the same miRNAs, and which could replace them.

`Levels` are learned from all samples, so they describe a cohort and never estimate accuracy.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.detection import detected
from mirsieve.learn.normalise import normalised_levels, usual_method
from mirsieve.panel import Panel
from mirsieve.search.dataset import Dataset

LEAST_CORRELATION = 0.7  # with a marker, for a stand-in: they then share half their variance
_MOST_STAND_INS = 3  # for each marker
_BLOCK = 1 << 20  # values standardised at a time, which bounds memory


@dataclass(frozen=True, eq=False)
class Levels:
    """The detected miRNAs in log2, with higher meaning more RNA and missing values filled."""

    columns: Ints  # among the data's, rising
    logs: Floats  # (samples, columns)


def usual_levels(data: Dataset, panel: Panel) -> Levels:
    """Normalise as is usual for the scale, or against an assay panel's references.

    The panel's markers are kept even if rarely detected.
    """
    column_of = {name: column for column, name in enumerate(data.names)}
    markers = [column_of[name] for name in panel.markers if name in column_of]
    columns = np.union1d(np.flatnonzero(detected(data.values, data.scale, data.missing)), markers)
    references = [column_of[name] for name in panel.references if name in column_of]
    columns = columns.astype(np.intp)
    by_totals = not references and usual_method(data.values, data.scale) == "total"
    if by_totals and data.per_million:  # a search has these already
        every_row = np.arange(len(data.values))
        return Levels(columns, data.per_million.logs(every_row)[:, columns])
    logs = normalised_levels(
        data.values, columns, data.scale, data.missing, references=references, not_run=data.not_run
    )
    return Levels(columns, logs)


@dataclass(frozen=True, eq=False)
class Stability:
    """How the outer folds' panels agree."""

    index: float | None  # Nogueira's: 1 for equal panels, 0 for chance; None if there is no choice
    n_panels: int
    frequencies: pd.DataFrame  # by ``mirna``, commonest first: ``frequency`` and ``in_panel``
    # ``mirna`` (a marker), ``stand_in``, ``correlation``, and the stand-in's ``frequency``
    stand_ins: pd.DataFrame


def stability(
    data: Dataset,
    levels: Levels,
    markers: Sequence[str],
    panels: Sequence[Sequence[str]],
    *,
    fixed: bool = False,
) -> Stability:
    """Compare the final ``markers`` with the outer folds' ``panels``, unless they are ``fixed``."""
    chosen = Counter(name for panel in panels for name in panel)
    names = sorted({*chosen, *markers}, key=lambda name: (-chosen[name], name))
    shares = np.array([chosen[name] for name in names]) / len(panels)
    frequency = pd.Series(shares, pd.Index(names))
    table = pd.DataFrame({"frequency": frequency, "in_panel": frequency.index.isin(markers)})
    stand_ins = _stand_ins(data, levels, markers)
    stand_ins["frequency"] = frequency.reindex(stand_ins["stand_in"]).fillna(0.0).to_numpy()
    n_candidates = max(len(levels.columns), len(names))
    index = None if fixed else nogueira_index(shares, len(panels), n_candidates)
    return Stability(index, len(panels), table.rename_axis("mirna"), stand_ins)


def nogueira_index(frequencies: Floats, n_panels: int, n_candidates: int) -> float | None:
    """One less the variance of selection, over what random panels of that size would have.

    Nogueira, Sechidis and Brown (2018), Journal of Machine Learning Research 18(174).

    >>> nogueira_index(np.array([1.0, 1.0]), n_panels=25, n_candidates=100)
    1.0
    """
    size = frequencies.sum()
    by_chance = size * (1 - size / n_candidates)
    if by_chance < 1e-9:
        return None
    variance = (frequencies * (1 - frequencies)).sum() * n_panels / (n_panels - 1)
    return float(1 - variance / by_chance)


def _stand_ins(data: Dataset, levels: Levels, markers: Sequence[str]) -> pd.DataFrame:
    """For each marker, the miRNAs outside the panel that follow it most closely, either way."""
    marker_columns = levels.columns.searchsorted([data.names.index(name) for name in markers])
    members = _unit_columns(levels.logs[:, marker_columns], data.weights)
    step = max(_BLOCK // len(members), 1)
    correlations = np.hstack(
        [
            members.T @ _unit_columns(levels.logs[:, start : start + step], data.weights)
            for start in range(0, len(levels.columns), step)
        ]
    ).round(8)
    correlations[:, marker_columns] = 0
    rows = [
        (marker, data.names[levels.columns[column]], row[column])
        for marker, row in zip(markers, correlations, strict=True)
        for column in np.argsort(-np.abs(row), kind="stable")[:_MOST_STAND_INS]
        if abs(row[column]) >= LEAST_CORRELATION
    ]
    return pd.DataFrame(rows, columns=["mirna", "stand_in", "correlation"])


def _unit_columns(logs: Floats, weights: Floats) -> Floats:
    """Columns centred and scaled so that their dot products are weighted correlations."""
    centred: Floats = (logs - weights @ logs / weights.sum()) * np.sqrt(weights)[:, None]
    centred /= np.sqrt(np.einsum("ij,ij->j", centred, centred)).clip(1e-6)
    return centred
