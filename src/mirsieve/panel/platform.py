"""Whether a new table's numbers mean what the panel's training values meant."""

import math

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.words import Scale
from mirsieve.learn.preprocess.normalise import ABUNDANCES
from mirsieve.panel.model import LockedModel, distances
from mirsieve.study.units import SCALE_WORDS, Units

_UNIT_FREE = ("total", "tmm", "median-of-ratios", "quantile", "reference")
_LEAST_SEQUENCED = 0.5  # log2 of a reference: reads and RPM lie above, 2^-Ct and 2^-dCt below


class OtherPlatformError(InputError):
    """A table that the panel cannot score as it is locked. ``cause`` can follow "since"."""

    def __init__(self, evidence: str, cause: str = "") -> None:
        super().__init__(
            f"{evidence} If the table comes from another platform, validate and recalibrate the "
            "panel on labelled samples from there."
        )
        self.cause = cause


def other_values(panel: LockedModel, scale: Scale) -> str:
    """Why a table on this scale is another platform's, to follow "since"."""
    own = SCALE_WORDS[panel.normaliser.scale]
    if scale == panel.normaliser.scale:
        return f"its {own} are of another kind than the training data's"
    return f"it holds {SCALE_WORDS[scale]} and the panel was trained on {own}"


def other_base(panel: LockedModel, units: Units) -> str | None:
    """The same of logs that are known to have another base."""
    own, theirs = panel.log_base, units.log_base
    if own is None or theirs is None or math.isclose(own, theirs):
        return None
    return f"its logs are to base {theirs:.3g} and the panel's to base {own:.3g}"


def on_own_platform(panel: LockedModel, scale: Scale, values: Floats) -> bool:
    """False where an assay panel meets another platform; an error for any other mismatch."""
    normaliser = panel.normaliser
    own, portable = normaliser.scale, panel.is_assay and panel.linear_form() is not None
    if own == scale or ({own, scale} == set(ABUNDANCES) and normaliser.method in _UNIT_FREE):
        if not portable or scale != "linear":
            return True
        logs = normaliser.as_method_takes(values[:, normaliser.over])
        level = np.median(found) if len(found := logs[~np.isnan(logs)]) else np.inf
        return bool((level > _LEAST_SEQUENCED) == (normaliser.typical.mean() > _LEAST_SEQUENCED))
    if portable:
        return False
    raise OtherPlatformError(
        f"The panel was trained on {SCALE_WORDS[own]}, but the table holds {SCALE_WORDS[scale]}. "
        f"Give it {SCALE_WORDS[own]}, or {mention('scale', own)} if that is what they are.",
        other_values(panel, scale),
    )


def distance_each_way(panel: LockedModel, levels: Floats) -> tuple[float, float]:
    """How far the median sample lies from the training centre, as read and if turned round."""
    centre, deviations = panel.standardiser.centre, panel.training.deviations
    as_read, mirrored = (np.median(distances(way * levels, centre, deviations)) for way in (1, -1))
    return float(as_read), float(mirrored)


def refuse_upside_down(panel: LockedModel, scale: Scale, levels: Floats, calibrated: bool) -> None:
    """A few Cts can pass for logs or counts, but then their markers mirror those of training."""
    as_read, mirrored = distance_each_way(panel, levels)
    is_mirrored = mirrored < as_read and (as_read > panel.training.reach or not calibrated)
    if is_mirrored:
        raise InputError(
            f"Read as {SCALE_WORDS[scale]}, these samples are unlike those that trained the panel, "
            'and every score could be backwards. Say what the values are: `scale="ct"` if higher '
            "means less RNA (Ct, or a difference of Cts), and otherwise log, linear or counts."
        )
