from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

import mirsieve as ms
from mirsieve.evaluate.evaluation import evaluate, fold_concordance
from mirsieve.evaluate.nested import cross_validate, outer_fold
from mirsieve.learn.models.catalogue import MODELS
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.splits import outer_splits
from mirsieve.simulate import Population

RECIPES = [
    *({"model": name, "max_size": 6} for name in MODELS),
    *({"normalise": name} for name in ("tmm", "median-of-ratios", "quantile", "global-mean")),
    *({"selection": name} for name in ("moderated", "wilcoxon", "forward")),
    {"assay": True},
    {"model": ["lda", "qda"], "sensitivity": 0.9},
    {"balance": "oversample", "prune": 0.5, "min_cv": 0.4, "p_cutoff": 0.01},
]


def dataset(study, **options):
    return Dataset.of(ms.load(study.counts, study.sheet, label="diagnosis", **options))


def mean_auc(data, **recipe):
    folds = cross_validate(Space.of(data, Recipe(**recipe)), outer_splits(data, 5, 1, 0))
    return evaluate(data, folds).headline.value


@pytest.mark.parametrize("recipe", RECIPES, ids=str)
def test_test_rows_change_nothing_that_is_learned(study, recipe):
    data = dataset(study)
    split = outer_splits(data, 5, 1, 0)[0]
    values, y = data.values.copy(), data.outcome.codes.copy()
    values[split.test] = np.random.default_rng(0).poisson(900, values[split.test].shape)
    y[split.test] = 1 - y[split.test]
    before, after = (
        outer_fold(Space.of(own, Recipe(**recipe)), split)
        for own in (data, replace(data, values=values, outcome=replace(data.outcome, codes=y)))
    )
    assert before.winner.panel.to_json() == after.winner.panel.to_json()
    assert fold_concordance(data, [before], None) > 0.8
    assert not np.allclose(before.predictor, after.predictor)


@pytest.fixture(scope="module")
def noise():
    return [Population(n_markers=0, seed=seed) for seed in range(24)]


def test_noise_scores_one_half_unless_selection_sees_every_sample(noise):
    honest, leaky = [], []
    for seed, truth in enumerate(noise):
        study = truth.draw((20, 20), seed=seed)
        honest.append(mean_auc(dataset(study)))
        first = ms.PanelClassifier("counts").fit(study.counts, study.sheet["diagnosis"])
        leaky.append(mean_auc(dataset(study), only=first.panel_.mirnas))
    assert np.mean(honest) == pytest.approx(0.5, abs=0.06)
    assert np.mean(leaky) > 0.8


def test_noise_with_every_patient_twice_scores_one_half_unless_grouping_is_off(noise):
    studies = [truth.draw((20, 20), twice=1, seed=seed) for seed, truth in enumerate(noise)]
    assert np.mean([mean_auc(dataset(study)) for study in studies]) == pytest.approx(0.5, abs=0.06)
    assert np.mean([mean_auc(dataset(study, group="none")) for study in studies[:6]]) > 0.7


def test_no_patient_is_on_both_sides_and_everyone_is_tested_once(study):
    data = dataset(study)
    splits = outer_splits(data, 5, 2, 0)
    assert not any(set(data.patients[s.train]) & set(data.patients[s.test]) for s in splits)
    assert (np.bincount(np.concatenate([split.test for split in splits])) == 2).all()


def test_fold_counts_adapt_to_a_small_class_down_to_a_stated_least(truth):
    small = dataset(truth.draw((20, 4)))
    assert len(outer_splits(small, 5, 1, 0)) == 4
    assert mean_auc(small) > 0.7
    with pytest.raises(ms.InputError, match="at least 4 patients, but 'tumour' has 3"):
        outer_splits(dataset(truth.draw((20, 3))), 5, 1, 0)


def test_a_marker_found_only_in_a_rare_class_is_kept():
    study = Population(n_mirnas=80, n_markers=0).draw((112, 8))
    reads = np.random.default_rng(0).integers(400, 1600, 120) * (
        study.sheet["diagnosis"] == "tumour"
    )
    counts = study.counts.assign(**{"sim-miR-999-5p": reads})
    assert mean_auc(dataset(replace(study, counts=counts))) > 0.99


def test_any_classifier_can_be_validated_but_not_saved(study, tmp_path):
    data = dataset(study)
    space = Space.of(data, Recipe(model=ExtraTreesClassifier(5), max_size=4))
    first, again = (outer_fold(space, outer_splits(data, 5, 1, 0)[0]) for _ in range(2))
    assert (first.scores == again.scores).all()
    assert fold_concordance(data, [first], None) > 0.7
    with pytest.raises(ms.InputError, match="holds no code"):
        first.winner.panel.save(tmp_path / "panel.json")
