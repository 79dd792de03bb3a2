"""Repeated nested cross-validation: the whole search, judged on patients it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.evaluate.batches import separable
from mirsieve.evaluate.evaluation import Tested
from mirsieve.learn.preprocess.balance import patients_per_stratum
from mirsieve.search.dataset import Dataset
from mirsieve.search.space import Space
from mirsieve.search.splits import Split, assign_folds
from mirsieve.search.tuning import Winner, tune, tune_on_all
from mirsieve.search.workers import run_tasks

FEWEST_PATIENTS = 4  # in each stratum: one to test on, and three for inner folds


@dataclass(frozen=True, eq=False)
class OuterFold(Tested):
    """A split's panel, and what it said of the test rows."""

    winner: Winner
    scores: Floats  # (test rows, scores), before calibration


def outer_splits(data: Dataset, n_folds: int, n_repeats: int, seed: int) -> list[Split]:
    """Stratified, patient-grouped splits, with fewer folds where a stratum is small."""
    data.outcome.require(data.patients, FEWEST_PATIENTS)
    strata = data.outcome.strata
    n_folds = min(n_folds, int(patients_per_stratum(strata, data.patients).min()))
    splits = []
    for repeat in range(n_repeats):
        rng = np.random.default_rng([seed, 1, repeat])
        folds = assign_folds(strata, data.patients, n_folds, rng, data.batches)
        for fold in range(n_folds):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            splits.append(Split(repeat, fold, train, test, (seed, 2, repeat, fold)))
    return splits


def outer_design(
    data: Dataset, n_folds: int, n_repeats: int, seed: int
) -> tuple[Dataset, list[Split]]:
    """The data and its outer splits, with batches only if test folds can compare within them."""
    splits = outer_splits(data, n_folds, n_repeats, seed)
    if data.batches is None or separable(data, data.batches, [split.test for split in splits]):
        return data, splits
    data = replace(data, batches=None)
    return data, outer_splits(data, n_folds, n_repeats, seed)


def outer_fold(space: Space, split: Split, *, priced: bool = False) -> OuterFold:
    """Search on the training rows, then score the test rows through the panel found."""
    rng = np.random.default_rng(split.seed)
    winner = tune(space, split.train, rng, split.test if priced else None)
    scores, calibration = winner.scores(space.data, split.test), winner.panel.calibration
    answers = calibration.predictor(scores), calibration.calls(scores)
    return OuterFold(split, *answers, calibration, winner, scores)


def cross_validate(space: Space, splits: list[Split], stage: str = "Validating") -> list[OuterFold]:
    """Run `outer_fold` on every split."""
    return run_tasks(stage, outer_fold, space, splits)


def search_and_validate(
    space: Space, splits: list[Split], seed: int
) -> tuple[Winner, list[OuterFold]]:
    """The search on all rows and the outer folds, as tasks that share the cores."""
    tasks: list[Split | int] = [seed, *splits]
    final, *folds = run_tasks("Validating", _search, space, tasks)
    return cast("Winner", final), cast("list[OuterFold]", folds)


def _search(space: Space, task: Split | int) -> OuterFold | Winner:
    if isinstance(task, Split):
        return outer_fold(space, task, priced=len(space.free) > 0)
    return tune_on_all(space, task)


def size_prices(folds: Sequence[OuterFold]) -> pd.DataFrame:
    """The test folds' mean ``concordance`` at each ``size`` that all of them could fit.

    The last row, marked ``all``, is a ridge regression on every candidate, with their median
    number. The table is empty if there were no miRNAs to choose among.
    """
    prices = [fold.winner.by_size for fold in folds if fold.winner.by_size]
    found = pd.DataFrame([price.panels | {0: price.on_all} for price in prices])
    means = found.dropna(how="all").dropna(axis=1).mean().dropna()
    on_all = means.index == 0
    n_candidates = round(np.median([price.n_candidates for price in prices] or [0]))
    sizes = np.where(on_all, n_candidates, means.index).astype(np.intp)
    return pd.DataFrame({"size": sizes, "all": on_all, "concordance": means.to_numpy()})
