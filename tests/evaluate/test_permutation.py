from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mirsieve import load
from mirsieve.evaluate import permutation
from mirsieve.evaluate.permutation import permutation_test
from mirsieve.outcomes.classes.outcome import Classes
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.workers import workers
from mirsieve.simulate import Population


def space_of(y, patients=None, batches=None, shift=0.0, seed=0, **recipe):
    rng = np.random.default_rng(seed)
    values = rng.normal(8, 1, (len(y), 12))
    values[:, :3] += shift * y[:, None]
    if batches is not None:
        values += 2.0 * batches[:, None]
    rows, classes = np.arange(len(y)), tuple("abc"[: y.max() + 1])
    patients, names = rows if patients is None else patients, tuple(f"m{at}" for at in range(12))
    data = Dataset(
        values, names, Classes("label", classes, y), patients, batches, rows, "log", "low"
    )
    return Space.of(data, Recipe(max_size=4, **recipe))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_strong_signal_beats_every_shuffle(n_classes):
    found = permutation_test(space_of(np.arange(45) % n_classes, shift=2.5), 19)
    assert (found.p_value, found.n_permutations, found.too_few) == (0.05, 19, False)
    assert found.observed > 0.9 > found.null.max()


def test_neither_jobs_nor_chunks_change_the_result(monkeypatch):
    space = space_of(np.arange(30) % 3 // 2, balance="oversample", model=["lda", "guided-lda"])
    alone = permutation_test(space, 44, seed=3)
    monkeypatch.setattr(permutation, "n_workers", lambda: 3)
    with workers(2):
        shared = permutation_test(space, 44, seed=3)
    assert_array_equal(alone.null, shared.null)
    assert alone.p_value == shared.p_value == (1 + sum(alone.null >= alone.observed)) / 45


def test_real_labels_are_treated_as_a_shuffle_is():
    space = space_of(np.array([0, 1] * 4), shift=1.0)
    found = permutation_test(space, 299)
    assert found.n_distinct == 70
    assert found.observed in found.null


def test_a_training_fold_may_lack_a_class():
    found = permutation_test(space_of(np.array([0] * 10 + [1, 1])), 39)
    assert np.isfinite(found.null).all()


def test_batches_that_are_the_classes_leave_nothing_to_test():
    y = np.arange(20) % 2
    found = permutation_test(space_of(y, batches=y), 19)
    assert (found.p_value, found.n_distinct, found.too_few) == (1, 1, True)
    space = space_of(y, np.arange(20) // 2, batches=y)
    assert permutation_test(space, 19).p_value == 1
    unaware = replace(space, data=replace(space.data, batches=None))
    assert permutation_test(unaware, 19).p_value == 0.05


def test_pairs_split_over_batches_are_no_signal():
    y, patients = np.arange(48) % 2, np.arange(48) // 2
    batches = np.where(patients < 21, y, 1 - y)
    found = [permutation_test(space_of(y, patients, batches, seed=s), 9, s) for s in range(40)]
    assert sum(test.p_value <= 0.1 for test in found) <= 9


def n_significant(effect, n_studies):
    studies = (
        Population(100, effect=effect, seed=s).draw((5, 5), seed=s) for s in range(n_studies)
    )
    cohorts = (load(study.counts, study.sheet, label="diagnosis") for study in studies)
    spaces = (Space.of(Dataset.of(cohort), Recipe(max_size=10)) for cohort in cohorts)
    return sum(permutation_test(space, 39, s).p_value <= 0.05 for s, space in enumerate(spaces))


def test_five_against_five_can_show_a_strong_signal():
    # A tenth of the shuffles also reach an AUC of 1, so this needs the margin to break ties.
    assert n_significant(effect=3, n_studies=12) >= 9


def test_five_against_five_on_noise():
    assert n_significant(effect=0, n_studies=30) <= 4


def test_a_very_large_study_is_tested_on_fewer_folds_to_the_same_effect(monkeypatch):
    space = space_of(np.arange(6000) % 2, shift=0.15)
    fewer = permutation_test(space, 19)
    monkeypatch.setattr(permutation, "folds_needed", lambda n_folds, _: n_folds)
    every = permutation_test(space, 19)
    assert fewer.p_value == every.p_value == 0.05
    assert 0 < abs(fewer.observed - every.observed) < 0.02
