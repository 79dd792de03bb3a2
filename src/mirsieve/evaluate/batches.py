"""Whether samples can be compared within batches, and splits that hold whole batches out."""

from collections.abc import Sequence

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit, assign_folds
from mirsieve.search.tuning import FEWEST_TO_TUNE

_MOST_FOLDS = 5
_FEWEST_MATCHES = 5
_LEAST_MATCHED = 0.1  # of a class


def separable(data: Dataset, codes: Ints, parts: Sequence[Ints] = ()) -> bool:
    """Whether every stratum has enough patients to compare within a group, in all rows or in parts.

    A patient counts if one of another stratum, in the same group, can be matched to them alone.
    """
    parts = parts or [np.arange(len(codes))]
    matches, possible = np.zeros((2, len(data.outcome.stratum_names)))
    for rows in parts:
        table = crossed(data, codes, rows, data.weights)
        matches += np.minimum(table, table.sum(axis=1, keepdims=True) - table).sum(axis=0)
        possible += np.minimum(table.sum(axis=0), table.sum() - table.sum(axis=0))
    passes = sum(map(len, parts)) / len(codes)
    needed = np.clip(_FEWEST_MATCHES * passes, _LEAST_MATCHED * possible, possible / 2)
    return bool((matches >= needed - 1e-9).all())


def crossed(data: Dataset, codes: Ints, rows: Ints | slice, weights: Floats) -> Floats:
    """The weight of some rows (codes, strata)."""
    shape = (codes.max() + 1, len(data.outcome.stratum_names))
    cells = codes[rows] * shape[1] + data.outcome.strata[rows]
    return np.bincount(cells, weights[rows], shape[0] * shape[1]).reshape(shape).astype(np.float64)


def batch_splits(
    data: Dataset, batches: Ints, seed: int, most: int = _MOST_FOLDS
) -> list[RowSplit]:
    """Splits that test on whole batches. A tested patient's other samples are not trained on.

    A batch of one class has no pair to compare, but its calls count. Without any pair, or where
    too few would be left to learn from, there is no split.
    """
    n_folds = min(most, len(np.unique(batches)))
    folds = assign_folds(data.outcome.strata, batches, n_folds, np.random.default_rng([seed, 4]))
    splits: list[RowSplit] = []
    for fold in range(n_folds):
        test = np.flatnonzero(folds == fold)
        train = np.flatnonzero(~np.isin(data.patients, data.patients[test]))
        patients = np.bincount(
            data.outcome.strata[train], data.weights[train], len(data.outcome.stratum_names)
        )
        if patients.round().min() >= FEWEST_TO_TUNE:
            splits.append(RowSplit(0, len(splits), train, test, (seed, 5, fold)))
    return splits if n_comparable(data, splits) else []


def n_comparable(data: Dataset, splits: Sequence[RowSplit]) -> int:
    """How many of the splits test on more than one stratum."""
    return sum(len(np.unique(data.outcome.strata[split.test])) > 1 for split in splits)
