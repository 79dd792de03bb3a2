"""Repeated nested cross-validation: the whole search, judged on patients it never saw."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.search.dataset import Dataset
from mirsieve.search.metrics import auc
from mirsieve.search.recipe import require_whole
from mirsieve.search.space import Space
from mirsieve.search.splits import assign_folds, patients_per_class
from mirsieve.search.tuning import Winner, tune
from mirsieve.search.workers import run_tasks

FEWEST_PATIENTS = 4  # in each class: one to test on, and three for inner folds


@dataclass(frozen=True)
class Split:
    """Rows of the data to learn from and to test on."""

    repeat: int
    fold: int
    train: Ints
    test: Ints
    seed: tuple[int, ...]


@dataclass(frozen=True)
class OuterFold:
    """A split's panel, and what it said of the test rows."""

    split: Split
    winner: Winner
    logits: Floats  # (test rows, classes): log-probabilities up to a constant
    calls: Ints
    auc: float  # within batches where the data has them; NaN if there is no pair to compare


def outer_splits(data: Dataset, n_folds: int, n_repeats: int, seed: int) -> list[Split]:
    """Stratified, patient-grouped splits, with fewer folds where a class is small."""
    require_whole("folds", n_folds, 2)
    require_whole("repeats", n_repeats, 1)
    require_whole("seed", seed, 0)
    data.require_patients(np.arange(len(data.y)), FEWEST_PATIENTS)
    n_folds = min(n_folds, int(patients_per_class(data.y, data.patients).min()))
    splits = []
    for repeat in range(n_repeats):
        rng = np.random.default_rng([seed, 1, repeat])
        folds = assign_folds(data.y, data.patients, n_folds, rng, data.batches)
        for fold in range(n_folds):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            splits.append(Split(repeat, fold, train, test, (seed, 2, repeat, fold)))
    return splits


def outer_fold(space: Space, split: Split) -> OuterFold:
    """Search on the training rows, then score the test rows through the panel found."""
    data, test = space.data, split.test
    winner = tune(space, split.train, np.random.default_rng(split.seed))
    scores, calibration = winner.scores(data.values[test]), winner.panel.calibration
    logits = calibration.logits(scores) + np.log(calibration.prevalence)
    batches = None if data.batches is None else data.batches[test]
    area = auc(logits, data.y[test], data.weights[test], batches)
    return OuterFold(split, winner, logits, calibration.calls(scores), area)


def cross_validate(space: Space, splits: list[Split], stage: str = "Validating") -> list[OuterFold]:
    """Run `outer_fold` on every split."""
    return run_tasks(stage, outer_fold, space, splits)
