"""Stratified splits that keep each patient's samples together."""

import math
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.search.dataset import Dataset

FEWEST_PATIENTS = 4  # in each stratum: one to test on, and three for inner folds
# Test patients of the smallest stratum that give an AUC to about 0.01, and that of a difference
# between two panels far better.
_ENOUGH_PATIENTS = 1000


@dataclass(frozen=True)
class RowSplit:
    """Rows of the data to learn from and to test on."""

    repeat: int
    fold: int
    train: Ints
    test: Ints
    seed: tuple[int, ...]


def outer_splits(data: Dataset, n_folds: int, n_repeats: int, seed: int) -> list[RowSplit]:
    """`repeated_splits` for a search, refusing data with too few patients to tune and test on."""
    data.outcome.require(data.patients, FEWEST_PATIENTS)
    return repeated_splits(data, n_folds, n_repeats, seed)


def repeated_splits(data: Dataset, n_folds: int, n_repeats: int, seed: int) -> list[RowSplit]:
    """Repeated k-fold splits, with no more folds than the smallest stratum has patients.

    There are always two folds or more, and a stratum without patients is ignored.
    """
    strata = data.outcome.strata
    stratum_sizes = patients_per_stratum(strata, data.patients)
    n_folds = min(n_folds, max(int(stratum_sizes[stratum_sizes > 0].min()), 2))
    splits = []
    for repeat in range(n_repeats):
        rng = np.random.default_rng([seed, 1, repeat])
        folds = assign_folds(strata, data.patients, n_folds, rng, data.batches)
        for fold in range(n_folds):
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            splits.append(RowSplit(repeat, fold, train, test, (seed, 2, repeat, fold)))
    return splits


def assign_folds(
    strata: Ints,
    patients: Ints,
    n_folds: int,
    rng: np.random.Generator,
    batches: Ints | None = None,
) -> Ints:
    """Give each sample a fold, so that every stratum's patients are spread evenly.

    Patients are lined up by the strata they have samples in, then by batch, then at random, and
    dealt out in turn. Only the order of the patient codes matters, never that of the rows.
    """
    _, patient_of = np.unique(patients, return_inverse=True)
    has_stratum = _strata_held(strata, patient_of)
    line = _line_up(has_stratum, patient_of, rng, batches)
    fold_of = np.empty(len(line), np.intp)
    if has_stratum.sum() == len(line):
        fold_of[line] = np.arange(len(line)) % n_folds
        return fold_of[patient_of]
    # Dealing in turn could starve a fold of a stratum whose patients are of several kinds.
    held = np.zeros((n_folds, has_stratum.shape[1]))
    rarity = 1 / np.maximum(has_stratum.sum(axis=0), 1)
    for patient in line:
        crowding = held @ (has_stratum[patient] * rarity)
        fold_of[patient] = np.argmin(crowding + 1e-9 * held.sum(axis=1))
        held[fold_of[patient]] += has_stratum[patient]
    return fold_of[patient_of]


def folds_needed(n_folds: int, n_in_smallest: int) -> int:
    """How many of its folds a very large study needs to compare candidates; else all of them.

    >>> [folds_needed(5, n_in_smallest) for n_in_smallest in (200, 2000, 8000)]
    [5, 3, 2]
    """
    return min(max(math.ceil(n_folds * _ENOUGH_PATIENTS / n_in_smallest), 2), n_folds)


def holdout_rows(strata: Ints, patients: Ints, fraction: float, seed: int) -> Mask:
    """Choose whole patients, about ``fraction`` of each stratum, to set aside."""
    if not 0 < fraction < 1:
        raise InputError(f"The share to set aside must lie between 0 and 1, not {fraction:g}.")
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    _, patient_of = np.unique(patients, return_inverse=True)
    has_stratum = _strata_held(strata, patient_of)
    line = _line_up(has_stratum, patient_of, np.random.default_rng(seed), None)
    quota = np.round(np.arange(len(line) + 1) * fraction)
    aside = np.zeros(len(line), bool)
    aside[line] = np.diff(quota) > 0
    # A stratum that fell wholly on one side gives its last patient to the other.
    for members in has_stratum[line].T:
        if members.sum() > 1 and len(set(aside[line[members]])) == 1:
            aside[line[members][-1]] ^= True
    if (has_stratum[aside].any(axis=0) != has_stratum[~aside].any(axis=0)).any():
        raise InputError(
            "A class has too few patients to be on both sides of a split: it needs at least 2. "
            "Leave it out with `where=`, or merge it with another with `recode=`."
        )
    return aside[patient_of]


def _strata_held(strata: Ints, patients: Ints) -> Mask:
    """(patients, strata): whether the patient has a sample in the stratum."""
    has_stratum = np.zeros((patients.max() + 1, strata.max() + 1), bool)
    has_stratum[patients, strata] = True
    return has_stratum


def _line_up(
    has_stratum: Mask, patient_of: Ints, rng: np.random.Generator, batches: Ints | None
) -> Ints:
    """The patients in order of their strata, then of their batch, then at random."""
    batch_of = np.zeros(len(has_stratum), np.intp)
    if batches is not None:
        np.maximum.at(batch_of, patient_of, batches)
    shuffled = rng.permutation(len(has_stratum))
    return np.lexsort((shuffled, batch_of, *has_stratum.T, -has_stratum.sum(axis=1)))
