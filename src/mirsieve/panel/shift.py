"""Dataset shift: whether new samples lie where the panel's threshold and probabilities hold."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.mirnas.names import match_names
from mirsieve.panel.background import distances
from mirsieve.panel.inputs import Readings
from mirsieve.panel.model import LockedModel

_FEWEST_IN_BATCH = 5  # samples, for anything to be said of a table as a whole
_LEAST_SHIFT = 0.7  # training deviations, as a root mean square over the markers
_CHANCE = 3.0  # standard errors
_BEYOND = 0.75  # of the usual range's width: five deviations out, if the samples are normal
_STEPS = 200  # at most, of `_nearest_mix`


class Shift(NamedTuple):
    """What speaks against calling the samples."""

    far: Mask  # the samples whose markers lie far from every training sample's
    rescaled: Mask  # those whose other miRNAs show another scale
    cause: str | None  # of the table as a whole, to follow "since"


def find_shift(
    panel: LockedModel, table: pd.DataFrame, read: Readings, levels: Floats, scored: Mask
) -> Shift:
    """Judge each of the ``scored`` samples alone, and then all of them together."""
    training = panel.training
    far = scored & (
        distances(levels, panel.standardiser.centre, training.deviations) > training.reach
    )
    if training.pattern is not None:
        far |= scored & training.pattern.outliers(levels, training.class_means)
    excess = scale_excess(panel, table, read)
    rescaled, unusual = scored & (excess > _BEYOND), excess > 0
    cause = None
    if scored.sum() >= _FEWEST_IN_BATCH:
        if unusual[scored].mean() > 0.5:
            cause = "its values are on another scale than the training data's"
        elif _lies_beyond_classes(panel, levels[scored]):
            cause = "its markers lie beyond their range in the training data"
    return Shift(far, rescaled, cause)


def scale_excess(panel: LockedModel, table: pd.DataFrame, read: Readings) -> Floats:
    """How far each sample's scale lies outside training's usual range; NaN if nothing shows it."""
    training = panel.training
    if training.typical_profile is None:
        return np.full(len(table), np.nan)
    # The standard error of a median, for a miRNA that varies as the markers do.
    error = math.sqrt(math.pi / 2 / training.n_patients) * np.median(training.deviations)
    profile = training.typical_profile.allowing_for(float(error))
    return profile.excess(_levels_of(panel, profile.mirnas, table, read))


def _levels_of(
    panel: LockedModel, mirnas: tuple[str, ...], table: pd.DataFrame, read: Readings
) -> Floats:
    """Normalised logs of ``mirnas`` outside the panel; NaN where the table has no value."""
    columns = match_names(mirnas, table.columns)
    values = table.reindex(columns=[columns.get(name) for name in mirnas]).to_numpy(np.float64)
    positions = len(read.absent) + np.arange(len(mirnas))
    normaliser = panel.normaliser
    logs = normaliser.apply(
        np.hstack([read.values, values]), positions, absent=read.absent[normaliser.over]
    )
    return np.where(np.isfinite(values) & np.isfinite(logs), logs, np.nan)


def _lies_beyond_classes(panel: LockedModel, levels: Floats) -> bool:
    """Whether no mix of the training classes, not even one class alone, has these means."""
    training, measured = panel.training, panel.measured
    filled = np.where(np.isnan(levels), panel.standardiser.fill, levels)
    # A few odd samples are flagged by themselves, and must not cost the others their calls.
    low, high = np.quantile(filled, [0.1, 0.9], axis=0)
    means = filled.clip(low, high).mean(axis=0)
    offsets = ((training.class_means - means) / training.deviations)[:, measured]
    squared_shift = float(np.mean(_nearest_mix(offsets) ** 2))
    chance: float = 1 / len(levels) + len(offsets) / training.n_patients
    return squared_shift > _LEAST_SHIFT**2 + _CHANCE**2 * chance / math.sqrt(offsets.shape[1])


def _nearest_mix(points: Floats) -> Floats:
    """The weighted mean of the rows that is nearest to zero, by Frank and Wolfe's method.

    >>> _nearest_mix(np.array([[-1.0, 2.0], [3.0, 2.0]]))
    array([0., 2.])
    """
    mix: Floats = points[0]
    for _ in range(_STEPS):
        step = points[np.argmin(points @ mix)] - mix
        if not (gain := -(mix @ step)) > 1e-9:
            break
        mix = mix + step * min(gain / (step @ step), 1.0)
    return mix
