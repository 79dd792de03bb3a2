from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.checks.covariates import _fold_pair, _Scores
from mirsieve.core.options.threshold import ThresholdOptions
from mirsieve.search.dataset import Dataset
from mirsieve.simulate import Population
from mirsieve.study.clinical import typed
from mirsieve.validation.nested import outer_splits
from mirsieve.workflows.fit import fit

QUICK = {"permutations": 0, "folds": 4, "repeats": 1, "jobs": 1}


def compared(study, **columns):
    cohort = load(study.counts, study.sheet.assign(**columns), label="diagnosis")
    return fit(cohort, covariates=["sex", *columns], **QUICK).check("covariates").details


def test_a_useless_panel_does_not_drown_a_good_covariate():
    study, rng = Population(400, effect=0.0).draw((50, 50)), np.random.default_rng(0)
    age = (60 + 15 * (study.sheet.diagnosis == "tumour") + rng.normal(0, 7, 100)).round()
    found = compared(study, age=age.mask(rng.random(100) < 0.1))
    assert found.clinical.value > 0.85
    assert found.both.value == pytest.approx(found.clinical.value, abs=0.04)
    assert found.gain.low < 0 < found.gain.high


def test_a_good_panel_adds_to_useless_covariates():
    study = Population(80, effect=1.5).draw((40, 40))
    found = compared(study, smoker=["never", "former", None, "current"] * 19 + list("abcd"))
    assert found.clinical.low < 0.5
    assert found.gain.low > 0.1
    assert found.gain.value == pytest.approx(found.both.value - found.clinical.value)


def test_categories_serve_several_classes():
    study = Population(60, n_classes=3, effect=0.0).draw((15, 15, 15))
    assert compared(study, ward=study.sheet.diagnosis + " ward").clinical.value == 1


def test_other_test_rows_and_test_labels_change_no_prediction():
    study, rng = Population(60).draw((20, 20)), np.random.default_rng(0)
    data = Dataset.of(load(study.counts, study.sheet, label="diagnosis"))
    split, age, y = outer_splits(data, 4, 1, 0)[0], rng.normal(size=40), data.outcome.codes
    scores = _Scores(split, y[split.train, None] + 0.0, y[split.test, None] + 0.0)
    age, tested = age + y, np.isin(np.arange(40), split.test)
    age[split.test[0]] = np.nan
    changed = replace(
        data, clinical={"age": age + 100 * tested}, outcome=replace(data.outcome, codes=y ^ tested)
    )
    before, after = (
        _fold_pair((own, ThresholdOptions()), scores)
        for own in (replace(data, clinical={"age": age}), changed)
    )
    for one, other in zip(before, after, strict=True):
        assert np.allclose(one.predictor[0], other.predictor[0])
        assert not np.allclose(one.predictor[1], other.predictor[1])


def test_the_verdict_says_whether_the_mirnas_add_anything():
    def verdict(effect, option):
        study, rng = Population(200, effect=effect).draw((60, 60)), np.random.default_rng(0)
        age = (60 + 10 * (study.sheet.diagnosis == "tumour") + rng.normal(0, 7, 120)).round()
        cohort = load(study.counts, study.sheet.assign(age=age), label="diagnosis")
        return fit(cohort, **QUICK, **{option: "age"}).verdict

    assert verdict(1.5, "covariates").headline.endswith("the miRNAs add to age.")
    assert verdict(1.5, "include").headline.endswith("the miRNAs add to age.")
    useless = verdict(0.0, "include")
    assert useless.status == "inconclusive"
    assert useless.headline.endswith("but the miRNAs are not shown to add to age.")


def test_numbers_may_be_capped_and_text_spelled_variously():
    assert typed(pd.Series(["61", ">89", "90+", None])).tolist()[:3] == [61, 89, 90]
    assert typed(pd.Series(["Male", "male", "male", "1"])).tolist() == ["male"] * 3 + ["1"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["16,7", "20", "1.234,5", "0,125"], [16.7, 20, 1234.5, 0.125]),
        (["1,250", "980", "12,000.5"], [1250, 980, 12000.5]),
    ],
)
def test_numbers_with_a_decimal_comma_or_grouped_thousands(written, meant):
    assert typed(pd.Series(written)).tolist() == meant
