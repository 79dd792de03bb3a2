import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import mirsieve as ms
from mirsieve.outcomes.concordance import Lifetimes, concordance
from mirsieve.outcomes.survival.kaplan_meier import kaplan_meier
from mirsieve.report.content.sections import view_of

SURVIVAL = {"time": "months", "event": "status"}
QUICK = {"permutations": 0, "repeats": 1, "jobs": 1}


def harrell(scores, times, events, weights=None):
    lifetimes = Lifetimes.of(np.asarray(times, float), np.asarray(events, bool), weights)
    return np.divide(*concordance(np.asarray(scores), lifetimes))


def test_finds_the_markers_and_says_how_new_patients_will_do(result, markers, followed):
    assert result.verdict.status == "signal"
    assert set(markers) <= set(result.panel.mirnas[:4])
    assert set(result.panel.members().loc[markers, "direction"]) == {"up"}
    counts, sheet = followed(1000, seed=1)
    predicted, died = result.panel.predict(counts), sheet["status"] == "Dead"
    low, high = result.c_index_interval
    assert 0.65 < low < harrell(predicted["score"], sheet["months"], died) < high
    assert 0.4 < (predicted["risk_group"] == "high").mean() < 0.6
    for _, group in sheet.groupby(predicted["risk_group"]):
        curve = kaplan_meier(Lifetimes.of(group["months"].to_numpy(), died[group.index].to_numpy()))
        expected = predicted.loc[group.index, "survival_3_years"].mean()
        assert expected == pytest.approx(curve.at(36).value, abs=0.15)


def test_the_figures_follow_from_the_table_of_predictions(result):
    table, found = result.predictions, result.performance
    assert (table.groupby(["repeat", "patient"])["fold"].nunique() == 1).all()
    shares = 1 / table.groupby(["repeat", "patient"])["sample"].transform("size")
    of_folds = [
        harrell(own["score"], own["time"], own["event"], shares[own.index].to_numpy())
        for _, own in table.groupby(["repeat", "fold"])
    ]
    assert found.c_index.value == pytest.approx(np.mean(of_folds))
    patients = table[table["repeat"] == 1].drop_duplicates("patient")
    assert (found.n_patients, found.n_events) == (120, patients["event"].sum())
    assert sum(group.n_patients for group in found.groups) == 120
    assert found.groups[1].n_events == pytest.approx(
        patients.query("risk_group == 'high'")["event"].sum(), abs=2
    )
    assert [one.name for one in found.horizons] == ["1 year", "3 years", "5 years"]
    for one in found.horizons:
        area = np.trapezoid(one.roc.sensitivity, one.roc.false_positive_rate)
        assert area == pytest.approx(one.auc.value, abs=0.02)  # it pools the folds
        assert one.decision.everyone[0] == pytest.approx(one.prevalence, abs=0.01)


def test_a_score_that_only_follows_a_covariate_loses_its_hazard_ratio(followed, markers):
    counts, sheet = followed(200, effect=0.0)
    sheet["months"] = (sheet["months"] * np.exp((62 - sheet["age"]) / 10)).round(2)
    counts[markers] = counts[markers].mul(np.exp((sheet["age"] - 62) / 20), axis=0).round()
    found = ms.fit(ms.load(counts, sheet, **SURVIVAL), covariates="age", **QUICK)
    alone, adjusted, age = found.check("covariates").details.effects.itertuples()
    assert alone.value == pytest.approx(found.performance.hazard_ratio.value)
    assert adjusted.low < 1 < min(alone.low, age.low)


def test_noise_is_no_signal(followed):
    counts, sheet = followed(60, effect=0.0)
    found = ms.fit(ms.load(counts, sheet, **SURVIVAL), permutations=19, repeats=1, jobs=1)
    assert found.verdict.status == "no evidence"


def test_a_batch_that_fails_early_earns_nothing(followed):
    counts, sheet = followed(80, effect=0.0, batch_agreement=0.5)
    sheet.loc[sheet["batch"] == "run 2", "months"] /= 8
    blind, aware = (
        ms.fit(ms.load(counts, sheet, **SURVIVAL, batch=batch), **QUICK)
        for batch in ("none", "batch")
    )
    assert blind.c_index_interval[0] > 0.5 > aware.c_index_interval[0]


def test_neither_order_nor_unit_matters(followed):
    counts, sheet = followed(60)
    rows = np.random.default_rng(0).permutation(60)
    in_days = sheet.assign(days=sheet["months"] * 365.25 / 12).drop(columns="months")
    first = ms.fit(ms.load(counts, sheet, **SURVIVAL), **QUICK)
    second = ms.fit(ms.load(counts.iloc[rows, ::-1], in_days, time="days", event="status"), **QUICK)
    assert first.c_index == second.c_index
    pd.testing.assert_frame_equal(first.panel.predict(counts), second.panel.predict(counts))


def test_held_out_survival_has_no_say_in_the_panel(followed):
    counts, sheet = followed(80)
    sheet["part"] = np.where(np.arange(80) < 25, "test", "train")
    changed = sheet.assign(
        months=sheet["months"].mask(sheet["part"] == "test", 200 - sheet["months"])
    )
    first, second = (
        ms.fit(ms.load(counts, own, **SURVIVAL), holdout="part=test", assay=True, **QUICK)
        for own in (sheet, changed)
    )
    for part in ("mirnas", "scorer", "calibration"):
        assert getattr(first.panel, part) == getattr(second.panel, part)
    assert first.holdout.performance.c_index != second.holdout.performance.c_index


def test_nobody_need_be_censored(followed):
    counts, sheet = followed(50)
    cohort = ms.load(counts, sheet.assign(status="Dead"), **SURVIVAL)
    found = ms.fit(cohort, **QUICK)
    assert (found.n_folds, found.performance.n_events) == (5, 50)
    assert np.isnan(found.performance.median_follow_up)


def test_too_few_events_says_how_many_are_needed(followed):
    counts, sheet = followed(40)
    sheet["status"] = np.where(np.arange(40) < 6, "Dead", "Alive")
    with pytest.raises(
        ms.InputError, match="at least 10 patients with the event, but status has 6"
    ):
        ms.fit(ms.load(counts, sheet, **SURVIVAL), **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sensitivity": 0.9}, "`sensitivity=` is for classes"),
        ({"model": "svm"}, "`model=` is for classes"),
        ({"include": "months"}, "the outcome itself"),
    ],
)
def test_options_that_cannot_apply_are_refused(result, options, message):
    with pytest.raises(ms.InputError, match=message):
        ms.fit(result.cohort, **options, **QUICK)


@pytest.mark.parametrize("selection", ["welch", "forward"])
def test_ranked_selection(result, markers, selection):
    panel = ms.fit(result.cohort, selection=selection, folds=2, **QUICK).panel
    assert panel.model == "Ridge regression"
    assert set(markers) <= set(panel.mirnas)


def test_a_saved_panel_predicts_the_same_without_the_heavy_libraries(result, followed, tmp_path):
    counts, _ = followed(5, seed=2)
    result.panel.save(tmp_path / "panel.json")
    counts.to_csv(tmp_path / "new.csv")
    script = (
        "import sys, mirsieve as ms; print(ms.Panel.load('panel.json').predict('new.csv')"
        "['survival_5_years'].sum(), {'scipy', 'numba', 'sklearn'} & set(sys.modules))"
    )
    ran = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    total, heavy = ran.stdout.split(maxsplit=1)
    assert float(total) == pytest.approx(result.panel.predict(counts)["survival_5_years"].sum())
    assert heavy.strip() == "set()"


def test_the_estimator_finds_the_panel_that_fit_does(result, followed):
    counts, sheet = followed(120, twice=0.1)
    y = pd.DataFrame({"months": sheet["months"], "status": sheet["status"] == "Dead"})
    model = ms.PanelSurvival().fit(counts, y, groups=sheet["patient"])
    table = result.panel.predict(counts)
    np.testing.assert_allclose(model.predict(counts), table["score"])
    np.testing.assert_allclose(model.predict_survival(counts), table.filter(like="survival_"))
    structured = y[["status", "months"]].to_records(index=False)
    scores = [
        cross_val_score(clone(model), counts, own, cv=2)
        for own in (y, y.to_numpy(float), structured)
    ]
    assert np.ptp(scores, axis=0).max() == 0
    assert np.mean(scores) > 0.6
    with pytest.raises(ms.InputError, match="two columns"):
        model.fit(counts, y["months"])


def test_the_estimator_takes_clinical_columns(followed):
    counts, sheet = followed(120)
    X, y = counts.join(sheet[["age", "sex"]]), np.c_[sheet["months"], sheet["status"] == "Dead"]
    model = ms.PanelSurvival(include="age,sex").fit(X, y)
    assert [one.name for one in model.panel_.clinical] == ["age", "sex"]
    assert (model.predict(X.assign(age=X["age"] + 10)) > model.predict(X)).all()
    with pytest.raises(ms.InputError, match="X lacks 'age'"):
        model.predict(X.drop(columns="age"))


def test_validation_in_another_unit_of_time_and_after_recalibration(result, followed):
    counts, sheet = followed(300, seed=3)
    sheet["days"], sheet["t"] = sheet["months"] * 365.25 / 12, sheet["months"]
    months, days, unknown = (
        ms.validate(result.panel, counts, sheet, time=time, event="status").performance
        for time in ("months", "days", "t")
    )
    assert months.c_index == days.c_index == unknown.c_index
    assert months.calibration_slope.low > 0.5
    for ours, theirs in zip(months.horizons, days.horizons, strict=True):
        assert (ours.name, ours.overall.predicted) == (theirs.name, theirs.overall.predicted)
    assert not any(one.by_risk for one in unknown.horizons)

    sheet["months"] /= 6  # a sicker population
    sicker = ms.validate(result.panel, counts, sheet, **SURVIVAL)
    assert sicker.performance.calibration_intercept.low > 0.3
    assert sicker.check("calibration").status == "warning"
    moved = ms.recalibrate(result.panel, counts, sheet, **SURVIVAL).panel
    curve = kaplan_meier(
        Lifetimes.of(sheet["months"].to_numpy(), (sheet["status"] == "Dead").to_numpy())
    )
    before, after = (own.predict(counts)["survival_1_year"].mean() for own in (result.panel, moved))
    assert before - 0.1 > after == pytest.approx(curve.at(12).value, abs=0.02)


def test_the_numbers_at_risk_are_those_of_the_curves(result):
    axes = ms.plot.kaplan_meier(result).axes[0]
    numbers = [int(text.get_text()) for text in axes.texts if text.get_text().isdigit()]
    months = 12 * axes.get_xticks()
    first = result.predictions.query("repeat == 1").drop_duplicates("patient")
    low, high = numbers[: len(months)], numbers[len(months) :]
    assert [a + b for a, b in zip(low, high, strict=True)] == [
        (first["time"] >= time).sum() for time in months
    ]


def test_the_page_and_files_of_a_fit(result, tmp_path):
    ms.save(result, tmp_path / "out")
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for title in ("Survival by risk group", "Hazard ratios", "Accuracy at each time"):
        assert title in page
    assert (
        f"{result.performance.hazard_ratio.value:.2f}"
        in view_of("c_index").answers(result)["univariable"]
    )
    assert "age" in view_of("c_index").answers(result)["multivariable"]
    curves = result.tables()["kaplan_meier"]
    assert curves.groupby("risk_group")["at_risk"].max().sum() == 120


def test_a_figure_of_survival_refuses_anything_else(result):
    with pytest.raises(ms.InputError, match="of survival"):
        ms.plot.kaplan_meier(result.cohort)
