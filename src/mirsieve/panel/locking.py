"""Summarising the training samples into a panel's `Background`, when the panel is locked."""

import math
from typing import Protocol

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Scale
from mirsieve.learn.balance import patients_per_stratum, without_batch_effects
from mirsieve.learn.detection import is_detected
from mirsieve.learn.standardise import Standardiser
from mirsieve.outcomes.base import Outcome
from mirsieve.panel.background import Background, Pattern, TypicalProfile, distances
from mirsieve.panel.fingerprints import fingerprints_of
from mirsieve.panel.panel import Panel

_LEAST_REACH = 3.0  # training standard deviations within which no sample is flagged
_REACH_MARGIN = 1.25  # beyond the training samples' 99th percentile, as new ones scatter more
# The miRNAs of a `TypicalProfile`: enough for a steady median in each half, and a small file.
_FEWEST_IN_PROFILE, _MOST_IN_PROFILE = 20, 100
_MOST_SAMPLES = 1000  # to learn it from, which bounds time and memory
_LEAST_DETECTION = 0.98  # of the samples, for a miRNA to be part of it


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
    levels: Floats,
    standardiser: Standardiser,
    outcome: Outcome,
    weights: Floats,
    patients: Ints,
    batches: Ints | None = None,
) -> Background:
    """Summarise training samples' normalised logs (samples, markers).

    The classes' means are compared within ``batches``, across which a direction may be reversed.
    """
    filled = np.where(np.isnan(levels), standardiser.fill, levels)
    deviations = np.maximum(filled.std(axis=0), standardiser.spread)
    usual = np.quantile(distances(levels, standardiser.centre, deviations), 0.99)
    sizes = patients_per_stratum(outcome.strata, patients, len(outcome.stratum_names))
    if batches is not None:
        filled = without_batch_effects(filled, outcome.targets(weights), batches, weights)
    return Background(
        n_samples=len(levels),
        n_patients=len(np.unique(patients)),
        class_means=outcome.marker_means(filled, weights),
        deviations=deviations,
        reach=max(_LEAST_REACH, _REACH_MARGIN * float(usual)),
        strata=dict(zip(outcome.stratum_names, sizes.tolist(), strict=True)),
    )


def with_fingerprints(panel: Panel, data: TrainingTable) -> Panel:
    """Add the codes by which the panel knows these samples, and what shows others to differ."""
    column_of = {name: column for column, name in enumerate(data.names)}
    # The column of each of the panel's inputs, or -1 where the table has none.
    inputs = [column_of.get(panel.measured_as.get(name, name) or "", -1) for name in panel.inputs]
    members = [column for column in inputs[: len(panel.mirnas)] if column >= 0]
    training = panel.training
    added = fingerprints_of(data.names, data.values, data.scale, data.patients, members)
    update: dict[str, object] = {"fingerprints": (*training.fingerprints, *added)}
    # An assay panel is scored from its own few wells, as its workbook does it.
    if not panel.is_assay:
        profile, pattern = _profile_and_pattern(panel, data, np.array(inputs), members)
        update["typical_profile"] = training.typical_profile or profile
        update["pattern"] = training.pattern or pattern
    return panel.model_copy(update={"training": training.model_copy(update=update)})


def _by_abundance(data: TrainingTable) -> Ints:
    """The columns, most abundant first. A missing value counts as no RNA."""
    if data.scale == "ct":
        return np.argsort(np.nan_to_num(data.values, nan=99.0).mean(axis=0), kind="stable")
    return np.argsort(-data.values.sum(axis=0, where=~np.isnan(data.values)), kind="stable")


def _profile_and_pattern(
    panel: Panel, data: TrainingTable, inputs: Ints, members: list[int]
) -> tuple[TypicalProfile | None, Pattern | None]:
    """The profile of the most abundant other miRNAs that never drop out, and the markers' fit."""
    values = data.values[:: math.ceil(len(data.values) / _MOST_SAMPLES)]
    is_usable = is_detected(values, data.scale).mean(axis=0) >= _LEAST_DETECTION
    is_usable[members] = False
    ranked = _by_abundance(data)
    columns = ranked[is_usable[ranked]][:_MOST_IN_PROFILE]
    block = values[:, np.concatenate([inputs, columns])]
    block[:, np.flatnonzero(inputs < 0)] = np.nan
    profile, training = None, panel.training
    if len(columns) >= _FEWEST_IN_PROFILE:
        levels = panel.normaliser.apply(block, len(inputs) + np.arange(len(columns)))
        profile = TypicalProfile.of([data.names[column] for column in columns], levels)
    return profile, Pattern.of(panel.levels(block), training.class_means, training.deviations)
