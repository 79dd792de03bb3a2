from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mirsieve import fit, load
from mirsieve.core.options.analyses import ThresholdOptions
from mirsieve.evaluate.checks.covariates import SplitScores, fold_pair
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import outer_splits
from mirsieve.simulate import Population
from mirsieve.study.clinical import typed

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
    scores = SplitScores(split, y[split.train, None] + 0.0, y[split.test, None] + 0.0)
    age, tested = age + y, np.isin(np.arange(40), split.test)
    age[split.test[0]] = np.nan
    changed = replace(
        data, clinical={"age": age + 100 * tested}, outcome=replace(data.outcome, codes=y ^ tested)
    )
    before, after = (
        fold_pair((own, ThresholdOptions()), scores)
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


def finding(study, **columns):
    cohort = load(study.counts, study.sheet.assign(**columns), label="diagnosis")
    return fit(cohort, covariates=list(columns), **QUICK).check("covariates")


def test_a_score_that_separates_the_classes_adds_and_has_a_reason_for_no_odds_ratio():
    found = finding(Population(60, effect=4).draw((20, 20)), weight=np.arange(40) % 7)
    assert found.summary["adds"]
    assert "separated completely" in found.finding
    assert found.details.effects["value"].notna().all()


def test_separating_and_collinear_covariates_are_given_a_reason():
    study, weight = Population(60, effect=0.8).draw((50, 50)), 60.0 + np.arange(100) % 17
    case = (study.sheet.diagnosis == "tumour").to_numpy()
    ward = np.where(case & (case.cumsum() <= 8), "oncology", "general")
    found = finding(study, kg=weight, pounds=2.2 * weight, ward=ward)
    table = found.tables["effects"].set_index("term")
    assert table["reason"].astype(bool).tolist() == table["value"].isna().tolist()
    assert "collinear" in table.loc["pounds", "reason"]
    assert "separated" in table.loc["ward = oncology", "reason"]
    assert "'pounds'" in found.finding
    assert found.details.effects["term"].tolist()[-1] == "kg"
    whole = finding(study, ward=np.where(case, "oncology", "general"))
    assert "cannot be tested: the covariates alone separate" in whole.finding
    assert not whole.summary["adds"]


def test_a_covariate_that_one_class_lacks_is_given_a_reason():
    study = Population(60).draw((20, 20))
    stage = np.where(study.sheet.diagnosis == "tumour", ["I", "II"] * 20, None)
    assert "cannot be tested: too few patients" in finding(study, stage=stage).finding


@pytest.mark.parametrize(
    "outcome", [{"label": "c"}, {"label": "k"}, {"quantity": "y"}, {"time": "t", "event": "died"}]
)
def test_mirnas_get_no_credit_for_echoing_a_covariate_or_filling_its_gaps(outcome):
    study, rng = Population(60, effect=2).draw((100, 100)), np.random.default_rng(0)
    late = (study.sheet.diagnosis == "tumour").to_numpy()
    y = 2 * late + rng.normal(size=200)
    sheet = study.sheet[["age"]].assign(
        stage=np.where(np.arange(200) % 2, np.where(late, "late", "early"), None),
        y=y,
        c=np.where(y > 1, "b", "a"),
        k=np.array(list("abc"))[np.digitize(y, [0.3, 1.7])],
        t=(1000 * np.exp(-y / 2)).round(),
        died=(rng.random(200) < 0.8).astype(int),
    )
    cohort = load(study.counts, sheet[["age", "stage", *outcome.values()]], **outcome)
    echo, news = (
        fit(cohort, covariates=name, **QUICK).check("covariates").details.added
        for name in ("stage", "age")
    )
    assert (echo.adds, echo.n_left_out, news.adds) == (False, 100, True)


@pytest.mark.real_data
@pytest.mark.parametrize("task", ["kirc_survival", "kirp_survival", "acc_survival"])
def test_mirnas_add_to_stage_and_age_where_their_adjusted_hazard_ratio_is_large(data, task):
    folder = data / "outcomes" / task
    cohort = load(folder / "expression.csv.gz", folder / "samples.csv", time="days", event="died")
    verdict = fit(cohort, covariates="stage,age", permutations=0, jobs=1).verdict
    assert verdict.headline.endswith("the miRNAs add to age and stage.")
