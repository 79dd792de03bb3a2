"""Fitting the chosen candidate and packing it, with all it depends on, into a panel."""

from typing import cast

import numpy as np

from mirsieve.core.arrays import Ints
from mirsieve.core.records import Record
from mirsieve.outcomes.calibration import Calibration, StoredCalibration
from mirsieve.panel import Panel
from mirsieve.panel.locking import background
from mirsieve.search.candidates import Choice
from mirsieve.search.preparation import PreparedFold


def refit(
    fold: PreparedFold, choice: Choice, calibration: Calibration, rng: np.random.Generator
) -> tuple[Panel, Ints]:
    """The panel, and the data's columns that are its inputs."""
    space, data = fold.space, fold.space.data
    model, outcome = space.models[choice.model], data.outcome.take(fold.rows)
    training, offered = fold.trainings(outcome, rng)[choice.model]
    size = min(fold.n_clinical + int(space.sizes[choice.model][choice.size]), training.x.shape[1])
    used, scorer = model.fit(training, size, model.grid[choice.setting])
    chosen = np.arange(-fold.n_clinical, len(fold.columns))[offered][used][fold.n_clinical :]
    normaliser = fold.normalising.normaliser()
    markers, over = fold.columns[chosen], normaliser.over
    inputs = np.concatenate([markers, over[~np.isin(over, markers)]])
    position = np.zeros(len(data.names), np.intp)
    position[inputs] = np.arange(len(inputs))
    names = tuple(map(data.names.__getitem__, inputs.tolist()))
    n_mirnas = len(markers) + len(over) * bool(space.n_references)
    standardiser = fold.standardiser.take(chosen)
    levels = fold.normalising.logs(markers, fold.rows, standardiser.centre).astype(np.float64)
    remembered = background(
        levels, standardiser, outcome, data.weights[fold.rows], data.patients[fold.rows]
    )
    if space.platform:
        remembered = remembered.model_copy(update={"fingerprints": space.platform.fingerprints})
    # Someone else's classifier is no record, so it can be neither validated nor saved.
    make = Panel if isinstance(scorer, Record) else Panel.model_construct
    panel = make(
        label=outcome.name,
        classes=outcome.classes,
        mirnas=names[:n_mirnas],
        clinical=fold.variables,
        precursors=data.precursors,
        model=model.title,
        setting=dict(model.grid[choice.setting]),
        scorer=scorer,
        calibration=cast("StoredCalibration", calibration),
        standardiser=standardiser,
        baseline=names[n_mirnas:],
        normaliser=normaliser.model_copy(update={"over": position[over]}),
        training=remembered,
    )
    return panel, inputs
