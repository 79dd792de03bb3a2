"""Whether classes can be compared within batches, and what the batches alone would give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints
from mirsieve.search.dataset import Dataset
from mirsieve.search.space import Space
from mirsieve.search.splits import assign_folds
from mirsieve.search.tuning import FEWEST_TO_TUNE
from mirsieve.validation.factors import Factor, examine, separable
from mirsieve.validation.nested import OuterFold, Split, cross_validate, outer_splits

_MOST_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Batches:
    """What the batches have to do with the classes."""

    factor: Factor
    within: bool  # whether the search and the headline AUC compare samples within a batch only
    auc_held_out: float | None  # of the whole search on unseen batches; None if none can be spared

    @property
    def confounded(self) -> bool:
        """Whether biology and batch cannot be told apart."""
        return not self.within and self.factor.follows_classes()


def settle_batches(
    data: Dataset, n_folds: int, n_repeats: int, seed: int
) -> tuple[Dataset, list[Split]]:
    """The data and its outer splits, with batches only if test folds can compare within them."""
    splits = outer_splits(data, n_folds, n_repeats, seed)
    if data.batches is None or separable(data, data.batches, [split.test for split in splits]):
        return data, splits
    data = replace(data, batches=None)
    return data, outer_splits(data, n_folds, n_repeats, seed)


def check_batches(
    space: Space, levels: pd.Categorical[str], folds: Sequence[OuterFold], seed: int
) -> Batches:
    """Examine the batch of each row, and repeat the search with whole batches held out."""
    splits = batch_splits(space.data, levels.codes.astype(np.intp), seed)
    areas = [fold.auc for fold in cross_validate(space, splits, "Holding out batches")]
    return Batches(
        factor=examine("batch", levels, space.data, folds),
        within=space.data.batches is not None,
        auc_held_out=None if np.isnan(areas).all() else float(np.nanmean(areas)),
    )


def batch_splits(data: Dataset, batches: Ints, seed: int) -> list[Split]:
    """Splits that test on whole batches. A tested patient's other samples are not trained on."""
    n_folds = min(_MOST_FOLDS, len(np.unique(batches)))
    folds = assign_folds(data.y, batches, n_folds, np.random.default_rng([seed, 4]))
    splits = []
    for fold in range(n_folds):
        test = np.flatnonzero(folds == fold)
        train = np.flatnonzero(~np.isin(data.patients, data.patients[test]))
        patients = np.bincount(data.y[train], data.weights[train], len(data.classes))
        if len(np.unique(data.y[test])) > 1 and patients.round().min() >= FEWEST_TO_TUNE:
            splits.append(Split(0, fold, train, test, (seed, 5, fold)))
    return splits
