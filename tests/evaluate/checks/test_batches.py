import numpy as np
import pytest

from mirsieve import fit, load
from mirsieve.evaluate.batches import batch_splits
from mirsieve.search.dataset import Dataset
from mirsieve.simulate import Population

QUICK = {"permutations": 0, "folds": 3, "repeats": 1, "max_size": 8, "jobs": 1}


def fitted(counts, sheet, **options):
    return fit(load(counts, sheet, label="diagnosis", **options), **QUICK)


def test_noise_with_a_batch_effect_scores_chance_only_when_the_batch_is_given():
    given, ignored = [], []
    for seed in range(6):
        study = Population(80, effect=0.0, seed=seed).draw((60, 60), batch_agreement=0.8, seed=seed)
        result = fitted(study.counts, study.sheet)
        assert result.check("batches").details.within
        given.append(result.auc)
        agreement = ((study.sheet.batch == "run 2") == (study.sheet.diagnosis == "tumour")).mean()
        assert result.check("batches").details.factor.auc_alone == pytest.approx(agreement)
        ignored.append(fitted(study.counts, study.sheet, batch="none", columns="batch=handling"))
    assert np.mean(given) == pytest.approx(0.5, abs=0.06)
    assert np.mean([result.auc for result in ignored]) > 0.7
    assert {result.verdict.status for result in ignored} <= {"confounded", "no evidence"}


def test_real_signal_survives_within_and_across_batches():
    study = Population(80, effect=1.5).draw((40, 40), batch_agreement=0.5)
    result = fitted(study.counts, study.sheet)
    assert result.verdict.status == "signal"
    assert min(result.auc, result.check("batches").details.auc_held_out) > 0.85
    assert not result.check("batches").details.factor.follows_outcome()


def test_a_batch_for_each_class_cannot_be_told_from_biology():
    study = Population(80, effect=0.0).draw((20, 20), batch_agreement=1.0)
    result = fitted(study.counts, study.sheet)
    assert result.verdict.status == "confounded"
    assert "biology and batch cannot be told apart" in result.verdict.headline
    assert (
        result.check("batches").details.within,
        result.check("batches").details.auc_held_out,
    ) == (False, None)


def test_batches_too_small_to_use_are_not_called_confounded():
    study = Population(80, effect=1.5).draw((30, 30))
    result = fitted(study.counts, study.sheet.assign(batch=[f"b{n % 55}" for n in range(60)]))
    assert not result.check("batches").details.within
    assert result.verdict.status == "signal"


def test_a_confounded_site_is_found_beside_harmless_batches():
    study = Population(80, effect=1.5).draw((30, 30), batch_agreement=0.5)
    site = np.where(study.sheet.diagnosis == "tumour", "Leeds", "York")
    result = fitted(study.counts, study.sheet.assign(site=site), columns="site=handling")
    assert "biology and site cannot be told apart" in result.verdict.headline


def test_held_out_batches_share_neither_batch_nor_patient_with_training():
    study = Population(40).draw((30, 30), twice=0.5)
    batch = [f"b{n % 7}" for n in range(len(study.sheet))]
    data = Dataset.of(load(study.counts, study.sheet.assign(batch=batch), label="diagnosis"))
    splits = batch_splits(data, data.batches, 0)
    assert len(splits) == 5
    for split in splits:
        for groups in (data.batches, data.patients):
            assert not set(groups[split.train]) & set(groups[split.test])


@pytest.mark.real_data
def test_kidney_subtypes_come_from_different_sites(data):
    folder = data / "cohorts" / "kidney_subtypes"
    cohort = load(folder / "expression.csv.gz", folder / "samples.csv", label="label", batch="site")
    result = fit(cohort, **QUICK | {"folds": 2, "max_size": 3})
    assert result.verdict.status == "confounded"
    assert result.check("haemolysis") is None
