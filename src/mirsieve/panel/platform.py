"""Whether a new table's numbers mean what the panel's training values meant."""

import numpy as np

from mirsieve.cohort.values.scale import SCALE_WORDS, possible_scales
from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.words import Scale
from mirsieve.panel.model import LockedModel, distances
from mirsieve.preprocess.normalise import ABUNDANCES

_UNIT_FREE = ("total", "tmm", "median-of-ratios", "quantile", "reference")
_LEAST_SEQUENCED = 0.5  # log2 of a reference: reads and RPM lie above, 2^-Ct and 2^-dCt below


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
    raise InputError(
        f"The panel was trained on {SCALE_WORDS[own]}, but the table holds {SCALE_WORDS[scale]}. "
        f"Give it {SCALE_WORDS[own]}, or {mention('scale', own)} if that is what they are. Only a "
        "linear "
        "panel from a fit with `assay=True` carries over to another platform."
    )


def refuse_upside_down(
    panel: LockedModel, scale: Scale, values: Floats, levels: Floats, calibrated: bool
) -> None:
    """A few Cts can pass for logs or counts, but then their markers mirror those of training."""
    centre, deviations = panel.standardiser.centre, panel.training.deviations
    as_read, mirrored = (np.median(distances(way * levels, centre, deviations)) for way in (1, -1))
    is_mirrored = mirrored < as_read and (as_read > panel.training.reach or not calibrated)
    if is_mirrored or (scale in ABUNDANCES and possible_scales(values)[-1:] == ("ct",)):
        raise InputError(
            f"Read as {SCALE_WORDS[scale]}, these samples are unlike those that trained the panel, "
            'and every score could be backwards. Say what the values are: `scale="ct"` if higher '
            "means less RNA (Ct, or a difference of Cts), and otherwise log, linear or counts."
        )
