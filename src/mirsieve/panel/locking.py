"""What a panel remembers of its training samples, so as to judge new ones."""

from typing import Protocol

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Scale
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.learn.detection import found
from mirsieve.learn.standardise import Standardiser
from mirsieve.outcomes.base import Outcome
from mirsieve.panel.background import FEWEST_LANDMARKS, Background, Landmarks, Pattern, distances
from mirsieve.panel.fingerprints import fingerprints_of
from mirsieve.panel.panel import Panel

_LEAST_REACH = 3.0
_MOST_LANDMARKS = 100
_MOST_SAMPLES = 1000  # to find landmarks from
_ALWAYS = 0.98  # of the samples, in which a landmark is detected


class TrainingTable(Protocol):
    """A table of training samples, as arrays."""

    @property
    def values(self) -> Floats: ...

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def scale(self) -> Scale: ...

    @property
    def patients(self) -> Ints: ...


def background(
    levels: Floats, standardiser: Standardiser, outcome: Outcome, weights: Floats, patients: Ints
) -> Background:
    """Summarise training samples' normalised logs (samples, markers)."""
    filled = np.where(np.isnan(levels), standardiser.fill, levels)
    deviations = np.maximum(filled.std(axis=0), standardiser.spread)
    usual = np.quantile(distances(levels, standardiser.centre, deviations), 0.99)
    sizes = patients_per_stratum(outcome.strata, patients, len(outcome.stratum_names))
    return Background(
        n_samples=len(levels),
        n_patients=len(np.unique(patients)),
        class_means=outcome.marker_means(filled, weights),
        deviations=deviations,
        reach=max(_LEAST_REACH, 1.25 * float(usual)),
        strata=dict(zip(outcome.stratum_names, sizes.tolist(), strict=True)),
    )


def with_fingerprints(panel: Panel, data: TrainingTable) -> Panel:
    """Add the codes by which the panel knows these samples, and what shows others to differ."""
    levels = np.nan_to_num(data.values, nan=99.0 if data.scale == "ct" else 0.0).mean(axis=0)
    abundant = np.argsort(levels if data.scale == "ct" else -levels, kind="stable")
    place = {name: at for at, name in enumerate(data.names)}
    inputs = [place.get(panel.measured_as.get(name, name) or "", -1) for name in panel.inputs]
    own = [at for at in inputs[: len(panel.mirnas)] if at >= 0]
    prints = fingerprints_of(data.names, data.values, data.scale, data.patients, own)
    remembered: dict[str, object] = {"fingerprints": (*panel.training.fingerprints, *prints)}
    # An assay panel is scored from its own few wells, as its workbook does it.
    if not panel.is_assay:
        remembered |= _surroundings(
            panel, data, np.array(inputs), abundant[~np.isin(abundant, own)]
        )
    return panel.model_copy(update={"training": panel.training.model_copy(update=remembered)})


def _surroundings(
    panel: Panel, data: TrainingTable, inputs: Ints, falling: Ints
) -> dict[str, Landmarks | Pattern | None]:
    """The landmarks are the most abundant other miRNAs that never drop out."""
    values = data.values[:: -(-len(data.values) // _MOST_SAMPLES)]
    reliable = found(values, data.scale).mean(axis=0) >= _ALWAYS
    columns = falling[reliable[falling]][:_MOST_LANDMARKS]
    block = values[:, np.concatenate([inputs, columns])]
    block[:, np.flatnonzero(inputs < 0)] = np.nan
    landmarks, training = None, panel.training
    if len(columns) >= FEWEST_LANDMARKS:
        levels = panel.normaliser.apply(block, len(inputs) + np.arange(len(columns)))
        landmarks = Landmarks.of([data.names[at] for at in columns], levels)
    pattern = Pattern.of(panel.levels(block), training.class_means, training.deviations)
    return {"landmarks": training.landmarks or landmarks, "pattern": training.pattern or pattern}
