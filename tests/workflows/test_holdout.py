from dataclasses import replace

import numpy as np
import pytest

from mirsieve import fit, load
from mirsieve.simulate import Population

QUICK = {"permutations": 0, "folds": 3, "repeats": 1, "max_size": 8, "jobs": 1}


@pytest.fixture(scope="module")
def study():
    drawn = Population(n_mirnas=60, effect=2.0).draw((40, 40), twice=0.3)
    part = np.where(np.arange(len(drawn.sheet)) % 3, "discovery", "validation")
    return replace(drawn, sheet=drawn.sheet.assign(part=part))


def fitted(counts, sheet, holdout):
    return fit(load(counts, sheet, label="diagnosis"), holdout=holdout, **QUICK)


def test_a_share_is_set_aside_and_scored_as_predict_would(study):
    result = fitted(study.counts, study.sheet, "0.25")
    held = result.holdout
    assert (held.cohort.patients.nunique(), result.summary()["n_patients"]) == (20, 60)
    assert not set(held.predictions["patient"]) & set(result.predictions["patient"])
    direct = result.panel.predict(study.counts.loc[held.predictions["sample"]])
    assert np.allclose(direct["score"], held.predictions["score"])
    assert held.predictions["label"].tolist() == study.sheet.diagnosis[direct.index].tolist()
    assert held.performance.auc.value > 0.9


def test_a_patient_on_both_sides_of_a_column_is_not_trained_on(study):
    result = fitted(study.counts, study.sheet, "part=validation")
    given = study.sheet.part == "validation"
    straddling = ~given & study.sheet.patient.isin(study.sheet.patient[given])
    assert set(result.holdout.predictions["sample"]) == set(study.sheet.index[given])
    assert set(result.cohort.expression.index) == set(study.sheet.index[~given & ~straddling])
    assert f"{straddling.sum()} other samples" in str(result.verdict)


def test_held_out_values_teach_nothing_and_a_failure_there_withholds_the_verdict(study):
    given = (study.sheet.part == "validation").to_numpy()
    scrambled = study.counts.copy()
    scrambled.iloc[given] = np.random.default_rng(0).permutation(study.counts[given].to_numpy())
    sound, broken = (fitted(c, study.sheet, "part=validation") for c in (study.counts, scrambled))
    learned = [one.panel.model_dump(exclude={"validation"}) for one in (sound, broken)]
    assert learned[0] == learned[1]
    assert broken.panel.validation.verdict == "inconclusive"
    assert sound.auc == broken.auc
    assert (sound.verdict.status, broken.verdict.status) == ("signal", "inconclusive")


def test_a_holdout_of_one_class_has_no_auc(study):
    late = (study.sheet.diagnosis == "tumour") & (study.sheet.patient > "P060")
    result = fitted(study.counts, study.sheet.assign(late=np.where(late, "y", "n")), "late=y")
    assert "no AUC" in str(result.verdict)
    assert "auc" not in result.summary()["holdout"]["metrics"]
