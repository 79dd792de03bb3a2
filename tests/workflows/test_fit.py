import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mirsieve import Estimate, InputError, PanelClassifier, fit, load
from mirsieve.evaluate.checks.base import Finding
from mirsieve.evaluate.checks.verdict import verdict_of
from mirsieve.simulate import Population

QUICK = {"permutations": 0, "folds": 3, "repeats": 1, "max_size": 8, "jobs": 1}


def cohort_of(study, **options):
    return load(study.counts, study.sheet, label="diagnosis", **options)


def checks(result):
    return {check.key: check for check in result.checks}


@pytest.fixture(scope="module")
def study():
    return Population(n_mirnas=80, effect=1.5).draw((30, 30), twice=0.2, paired=0.2)


@pytest.fixture(scope="module")
def result(study):
    return fit(cohort_of(study), **QUICK | {"permutations": 19, "repeats": 2})


def test_a_clean_signal_is_found_and_raises_no_warning(result):
    assert result.verdict.status == "signal"
    assert result.auc_interval[0] < result.auc <= result.auc_interval[1]
    assert result.permutation_p == 0.05
    assert "warning" not in {check.status for check in result.checks}
    assert not {"haemolysis", "precursors", "privacy", "target"} & set(checks(result))


def test_the_panel_is_the_search_on_all_rows_and_knows_its_samples(study, result):
    alone = PanelClassifier(max_size=8).fit(
        study.counts, study.sheet["diagnosis"], groups=study.sheet["patient"]
    )
    assert result.panel.scorer == alone.panel_.scorer
    assert result.panel.predict(study.counts)["flag"].str.contains("used in training").all()


def test_predictions_give_back_the_headline_auc(study, result):
    table = result.predictions
    assert len(table) == 2 * len(study.counts) == len(table[["sample", "repeat"]].drop_duplicates())
    assert (table.groupby(["repeat", "patient"])["fold"].nunique() == 1).all()
    assert table["label"].tolist() == study.sheet.loc[table["sample"], "diagnosis"].tolist()
    table = table.assign(
        w=1 / table.groupby(["repeat", "patient", "label"]).score.transform("size")
    )
    areas = []
    for _, fold in table.groupby(["repeat", "fold"]):
        case, control = fold[fold.label == "tumour"], fold[fold.label == "normal"]
        above = case.score.to_numpy()[:, None] > control.score.to_numpy()
        areas.append(np.average(above, weights=np.outer(case.w, control.w)))
    assert result.auc == pytest.approx(np.mean(areas))


def test_levels_and_cohort_table_describe_the_right_samples(study, result):
    marker = result.panel.markers[0]
    shares = study.counts[marker] / study.counts.sum(axis=1) * 1e6
    assert np.allclose(result.levels[marker][shares.index], np.log2(shares + 1), atol=0.01)
    cases = study.sheet[study.sheet.diagnosis == "tumour"].drop_duplicates("patient")
    column = result.cohort_table["tumour"]
    assert column["Patients"] == "30"
    assert column["sex: male"].startswith(f"{(cases.sex == 'male').sum()} (")
    assert column["age, median (quartiles)"].startswith(f"{cases.age.median():g} (")
    assert result.cohort_table.loc["Patients", "All"] == "60"


def test_order_of_input_and_job_count_change_nothing():
    study = Population(n_mirnas=60, n_classes=3).draw((14, 14, 14), twice=0.2, batch_agreement=0.6)
    options = QUICK | {"permutations": 5, "holdout": 0.25, "covariates": "age,sex", "seed": 3}
    counts = study.counts.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2)
    shuffled = replace(study, counts=counts, sheet=study.sheet.iloc[::-1, ::-1])
    one, other = fit(cohort_of(study), **options), fit(cohort_of(shuffled), **options | {"jobs": 2})
    assert one.summary() == other.summary()
    assert one.panel.to_json() == other.panel.to_json()
    for name, table in one.tables().items():
        if name != "input_rows":
            pd.testing.assert_frame_equal(table, other.tables()[name], check_exact=True)
    assert fit(cohort_of(study), **options | {"seed": 4}).auc != one.auc


def test_summary_is_plain_json(result):
    summary = json.loads(json.dumps(result.summary(), allow_nan=False))
    assert summary == result.summary()
    assert (summary["n_samples"], summary["n_patients"]) == (78, 60)
    assert summary["mirnas"] == list(result.panel.mirnas)
    assert summary["auc_interval"] == list(result.auc_interval)
    assert summary["metrics"]["sensitivity"]["value"] == result.performance.sensitivity.value
    assert summary["provenance"]["options"]["max_size"] == 8


def test_methods_follow_the_run(study, result):
    assert "3-fold cross-validation repeated 2 times" in result.methods
    assert "19 permutations" in result.methods
    other = fit(cohort_of(study), **QUICK, selection="wilcoxon", normalise="tmm", prune=0.8).methods
    assert all(part in other for part in ("rank-sum", "trimmed mean", "above 0.8"))
    assert not any(part in other for part in ("permutation", "Guided", "repeated 1"))


def test_noise_gets_no_evidence_first_while_leakage_would_have_claimed_much():
    study = Population(n_mirnas=600, effect=0.0).draw((20, 20))
    found = fit(cohort_of(study), **QUICK | {"permutations": 19, "max_size": 20})
    assert found.verdict.status == "no evidence"
    assert str(found.verdict).startswith("No evidence")
    assert found.check("leakage").details.auc > 0.9


@pytest.mark.parametrize(
    ("p", "low", "status"),
    [
        (0.05, 0.6, "signal"),
        (0.3, 0.6, "inconclusive"),
        (0.05, 0.45, "inconclusive"),
        (0.3, 0.45, "no evidence"),
        (None, 0.6, "signal"),
        (None, 0.45, "no evidence"),
    ],
)
def test_verdict_weighs_test_and_interval(result, p, low, status):
    performance = replace(result.performance, auc=Estimate(0.7, low, 0.9))
    judged = replace(result, performance=performance)
    test = Finding("permutation", "", "note", "", supports=p and p <= 0.05)
    assert verdict_of(judged, result.panel, [test]).status == status


def test_too_few_distinct_shuffles_are_said():
    study = Population(n_mirnas=40, effect=3.0).draw((0, 4), paired=1.0)
    found = fit(cohort_of(study), **QUICK | {"permutations": 19})
    assert "only 16 distinct shuffles" in str(found.verdict)
    assert found.verdict.status != "signal"


def test_a_target_is_shown_beside_what_was_achieved(study):
    found = fit(cohort_of(study), **QUICK, specificity=0.95)
    achieved = f"gave {found.performance.specificity.value:.0%}"
    assert "specificity of 95%" in str(found.verdict)
    assert achieved in str(found.verdict)


def test_an_rbf_panel_is_said_to_hold_patient_data(study):
    found = fit(cohort_of(study), **QUICK | {"max_size": 2}, model=["svm"])
    assert checks(found)["privacy"].status == "warning"


def test_an_assay_counts_its_references_and_names_precursors(study):
    counts = study.counts.set_axis([f"hsa-mir-{n + 1000}" for n in range(80)], axis=1)
    found = fit(cohort_of(replace(study, counts=counts)), **QUICK, assay=True)
    curve = found.size_curve
    assert curve.loc[curve["chosen"], "size"].tolist() == [len(found.panel.mirnas)]
    assert curve["size"].max() == 8
    assert curve["frequency"].sum() == pytest.approx(1)
    assert "qPCR" in checks(found)["precursors"].finding


def test_a_given_panel_has_no_selection_to_check(study):
    found = fit(cohort_of(study), **QUICK, only=list(study.counts.columns[:3]))
    assert not {"stability", "leakage"} & set(checks(found))
    assert "made without these patients" in str(found.verdict)
    assert "in advance" not in found.methods


def test_labels_stay_text_in_a_notebook(study):
    sheet = study.sheet.replace({"tumour": "<script>x</script>"})
    assert "<script>" not in fit(cohort_of(replace(study, sheet=sheet)), **QUICK)._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"permutations": -1}, "`permutations=`"),
        ({"folds": 1}, "`folds=`"),
        ({"repeats": 0}, "`repeats=`"),
        ({"seed": -1, "holdout": 0.2}, "`seed=`"),
        ({"jobs": 0}, "`jobs=`"),
        ({"holdout": 20}, "between 0 and 1"),
        ({"holdout": "age"}, "COLUMN=VALUE"),
        ({"holdout": "sex=mael"}, "Closest: 'male'"),
        ({"holdout": "diagnosis=tumour"}, "too few to learn from.*'tumour' has 0"),
        ({"covariates": "agee"}, "Closest: 'age'"),
        ({"covariates": "diagnosis"}, "outcome itself"),
        ({"covariates": "patient"}, "different texts"),
        ({"model": "ldaa"}, "no model"),
    ],
)
def test_bad_options_are_refused_before_any_work(study, options, message):
    stages = []
    with pytest.raises(InputError, match=message):
        fit(cohort_of(study), **options, progress=lambda *stage: stages.append(stage))
    assert not stages


def test_fit_imports_no_slow_library():
    code = "import sys, mirsieve.workflows.fit; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"sklearn", "scipy.stats", "matplotlib"} & set(loaded.stdout.split())


def test_named_mirnas_make_the_headline_conditional(study, result):
    found = fit(cohort_of(study), **QUICK, only=result.panel.mirnas)
    assert found.verdict.headline.startswith(
        "If the named miRNAs were chosen without these patients"
    )


def test_a_target_needs_enough_patients_and_is_no_pass_at_any_price(study):
    with pytest.raises(InputError, match=r"from 36 patients of 'normal'.*0\.972"):
        fit(cohort_of(study), **QUICK, specificity=0.99)
    weak = Population(n_mirnas=80, effect=0.4).draw((60, 60))
    target = fit(cohort_of(weak), **QUICK, specificity=0.95).check("target")
    assert target.status == "warning"
    assert "most tumour patients are called wrongly" in target.finding


def test_subgroups_are_the_predictions_of_their_own_patients(study, result):
    table = result.subgroups.table.set_index(["column", "group"])
    women = result.predictions.join(study.sheet["sex"], on="sample").query("sex == 'female'")
    cases = women[women["label"] == "tumour"]
    right = (cases["predicted"] == "tumour").groupby(cases["patient"]).mean()
    row = table.loc["sex", "female"]
    assert (row["n_patients"], row["n_last"]) == (women["patient"].nunique(), len(right))
    assert row["sensitivity"] == pytest.approx(right.mean())
    assert table.loc["age", "n_patients"].sum() == 60


def test_numbered_columns_can_be_named_by_number(study):
    counts = study.counts.set_axis(range(80), axis=1)
    found = fit(
        cohort_of(replace(study, counts=counts), accept=["feature-names"]), **QUICK, include=[0, 1]
    )
    assert {"0", "1"} <= set(found.panel.mirnas)


def test_a_target_needs_to_know_the_positive_class(study):
    sheet = study.sheet.replace({"normal": "LumA", "tumour": "LumB"})
    with pytest.raises(InputError, match="Name it with `positive=`"):
        fit(cohort_of(replace(study, sheet=sheet)), **QUICK, sensitivity=0.9)
    told = fit(cohort_of(replace(study, sheet=sheet), positive="LumA"), **QUICK, sensitivity=0.9)
    assert told.panel.classes[-1] == "LumA"


def test_stacked_studies_are_left_out_whole():
    truth = Population(n_mirnas=60, effect=1.5)
    drawn = [truth.draw((12, 12), seed=seed) for seed in range(3)]
    tables = [
        one.counts.add_prefix(f"{name}-", axis=0) for name, one in zip("abc", drawn, strict=True)
    ]
    labels = pd.concat([one.sheet[["diagnosis"]] for one in drawn]).set_axis(
        pd.concat(tables).index
    )
    found = fit(load(tables, labels, label="diagnosis", batch="source"), **QUICK)
    studies = found.predictions["sample"].str[0].groupby(found.predictions["fold"])
    assert sorted(studies.unique().map("".join)) == ["a", "b", "c"]
    assert "whole studies" in str(found.verdict)


def test_a_very_large_study_needs_fewer_inner_folds_and_finds_the_same(monkeypatch):
    study = Population(n_mirnas=25, effect=0.4).draw((2500, 2500))
    sheet = study.sheet.assign(age=np.random.default_rng(0).normal(60, 8, 5000))
    cohort = load(study.counts, sheet, label="diagnosis")
    fewer = fit(cohort, repeats=1, permutations=0, covariates="age")
    monkeypatch.setattr("mirsieve.search.tuning.folds_needed", lambda n_folds, _: n_folds)
    every = fit(cohort, repeats=1, permutations=0, covariates="age")
    assert fewer.panel.scorer == every.panel.scorer
    assert fewer.panel.calibration == every.panel.calibration
    assert not fewer.predictions.equals(every.predictions)
    assert fewer.auc == pytest.approx(every.auc, abs=0.002)
    gains = [result.check("covariates").details.gain.value for result in (fewer, every)]
    assert gains[0] == pytest.approx(gains[1], abs=0.01)
