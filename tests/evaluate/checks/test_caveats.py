"""The caveats that follow from how a study was set up, or from its kind of panel."""

import numpy as np

import mirsieve as ms
from mirsieve.simulate import Population

QUICK = {"permutations": 0, "folds": 3, "repeats": 1, "max_size": 4, "jobs": 1}
STUDY = Population(60, effect=1.5).draw((30, 30))
CASE = (STUDY.sheet.diagnosis == "tumour").to_numpy()


def fitted(sheet=STUDY.sheet, **options):
    return ms.fit(ms.load(STUDY.counts, sheet, label="diagnosis"), **QUICK, **options)


def test_a_censored_status_as_classes_is_a_warning():
    sheet = STUDY.sheet.assign(diagnosis=np.where(CASE, "dead", "alive"), os_months=range(1, 61))
    assert '`time="os_months"`' in str(fitted(sheet).verdict)


def test_a_named_mirna_is_a_condition_of_the_verdict():
    result = fitted(include=[STUDY.counts.columns[0]])
    assert result.verdict.headline.startswith("If the named miRNAs were chosen without")
    assert result.summary()["named"] == {"n_named": 1}
    assert "random lists" not in str(result.verdict)


def test_a_whole_list_that_was_named_is_not_called_special():
    result = fitted(only=list(fitted().panel.mirnas))
    assert result.verdict.headline.endswith("; random lists may do as well.")


def test_only_a_model_that_stores_samples_is_called_patient_data():
    assert fitted(model="svm").check("privacy").status == "warning"
    assert fitted().check("privacy") is None
