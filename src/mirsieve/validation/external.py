"""Judging a locked panel on labelled samples that are new to it."""

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.panel import Panel
from mirsieve.search.dataset import Dataset
from mirsieve.validation.factors import separable
from mirsieve.validation.performance import Performance, held_out


def judge(
    panel: Panel, data: Dataset, scores: Floats, *, calibrated: bool = True, seed: int = 0
) -> tuple[Performance, bool]:
    """The performance of ``scores``, a row for each of the data's, and whether AUCs compare
    within batches, as they do where the batches allow it.
    """
    batches, calibration = data.batches, panel.calibration
    within = batches is not None and bool(batches.any()) and separable(data, batches)
    performance = held_out(
        calibration.logits(scores) + np.log(calibration.prevalence),
        calibration.calls(scores) if calibrated else None,
        data.y,
        data.patients,
        batches if within else None,
        classes=data.classes,
        prevalence=calibration.prevalence,
        seed=seed,
    )
    return performance, within
