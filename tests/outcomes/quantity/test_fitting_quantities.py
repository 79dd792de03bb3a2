from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_error, r2_score

import mirsieve as ms
from mirsieve.evaluate.shuffles import Exchanger
from mirsieve.outcomes.catalogue import outcome_of
from mirsieve.outcomes.quantity.agreement import least_squares
from mirsieve.outcomes.ranking import associations
from mirsieve.simulate import Population

TRUTH = Population(n_mirnas=60, n_markers=3, effect=0.0)
QUICK = {"permutations": 0, "repeats": 1, "jobs": 1}


def measured(n_patients, seed=0, effect=10.0, **design):
    """Simulated counts, and a sheet whose ``size`` rises with three miRNAs."""
    study = TRUTH.draw((n_patients, 0), seed=seed, **design)
    logs = np.log(study.counts[TRUTH.markers].div(study.counts.sum(axis=1), axis=0) + 1e-7)
    drive = (logs - logs.mean()).sum(axis=1)
    size = 50 + effect * drive + np.random.default_rng(seed).normal(0, 6, len(drive))
    grade = np.array(["G1", "G2", "G3", "G4"])[np.digitize(size, [40, 50, 60])]
    return study.counts, study.sheet.drop(columns="diagnosis").assign(size=size, grade=grade)


@pytest.fixture(scope="module")
def result():
    cohort = ms.load(*measured(100), quantity="size", columns=["grade=disease"])
    return ms.fit(cohort, permutations=19, repeats=2, jobs=1)


def test_finds_the_markers_and_says_how_new_patients_will_do(result):
    assert result.verdict.status == "signal"
    assert set(TRUTH.markers) == set(result.panel.mirnas[:3])
    counts, sheet = measured(1000, seed=1)
    table, found = result.panel.predict(counts), result.performance
    assert 0.4 < found.r2.low < r2_score(sheet["size"], table["predicted"]) < found.r2.high
    inside = sheet["size"].between(table["predicted_low"], table["predicted_high"])
    assert inside.mean() == pytest.approx(0.95, abs=0.04)


def test_the_figures_follow_from_the_table_of_predictions(result):
    table, found = result.predictions, result.performance
    pair = table["observed"], table["predicted"]
    assert result.r2 == pytest.approx(r2_score(*pair))
    assert found.mean_absolute_error.value == pytest.approx(mean_absolute_error(*pair))
    folds = [(own["observed"], own["predicted"]) for _, own in table.groupby(["repeat", "fold"])]
    ranks, taus = (
        [test(*own).statistic for own in folds] for test in (stats.spearmanr, stats.kendalltau)
    )
    assert found.rank_correlation.value == pytest.approx(np.mean(ranks))
    assert found.concordance.value == pytest.approx((1 + np.mean(taus)) / 2)


def test_neither_order_nor_unit_matters(result):
    counts, sheet = measured(100)
    sheet["size"] = sheet["size"] * 1e-4 + 3
    cohort = ms.load(counts.iloc[::-1, ::-1], sheet, quantity="size")
    other = ms.fit(cohort, permutations=0, repeats=2, jobs=1)
    assert other.panel.mirnas == result.panel.mirnas
    assert other.r2_interval == pytest.approx(result.r2_interval, abs=1e-4)


def test_a_batch_that_differs_earns_nothing():
    counts, sheet = measured(80, effect=0.0, batch_agreement=0.5)
    sheet["size"] += 20 * (sheet["batch"] == "run 2")
    blind, aware = (
        ms.fit(ms.load(counts, sheet, quantity="size", batch=batch), **QUICK)
        for batch in ("none", "batch")
    )
    assert blind.r2_interval[0] > 0.3
    assert aware.verdict.status == "no evidence"


def test_grades_are_shown_and_predicted_by_name(tmp_path):
    counts, sheet = measured(80)
    found = ms.fit(ms.load(counts, sheet, quantity="grade"), holdout=0.25, **QUICK)
    by_grade = found.tables()["score_by_grade"]
    assert by_grade["grade"].tolist() == ["G1", "G2", "G3", "G4"]
    assert by_grade["median"].is_monotonic_increasing
    table = found.panel.predict(counts)
    nearest = "G" + table["predicted"].round().clip(1, 4).astype(int).astype(str)
    assert table["nearest_grade"].tolist() == nearest.tolist()
    ms.save(found, tmp_path / "out")
    assert "Score by grade" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_the_figures_show_each_sample_once(result):
    x, y = ms.plot.predicted_against_observed(result).axes[0].lines[0].get_data()
    first = result.predictions.query("repeat == 1")
    assert sorted(zip(x, y, strict=True)) == sorted(
        zip(first["predicted"], first["observed"], strict=True)
    )
    np.testing.assert_allclose(ms.plot.errors(result).axes[0].lines[1].get_ydata(), y - x)
    with pytest.raises(ms.InputError, match="no grade"):
        ms.plot.score_by_grade(result)


def test_a_quantity_that_changes_between_visits_is_shuffled_between_patients():
    counts, sheet = measured(40, twice=1.0)
    sheet["size"] = sheet.groupby("patient")["size"].transform("mean") + np.arange(80) % 2 / 10
    cohort = ms.load(counts, sheet, quantity="size")
    assert ms.fit(cohort, permutations=19, repeats=1, jobs=1).permutation_p == 0.05


def test_exchanges_keep_patients_and_batches_whole_and_are_counted():
    patients, batches = np.array([0, 0, 1, 1, 2, 2, 3]), np.array([0, 0, 0, 0, 0, 1, 0])
    values, rng = np.array([1, 2, 3, 3, 4, 5, 6]), np.random.default_rng(0)
    exchanger = Exchanger.of(values, patients, batches)
    seen = {tuple(values[exchanger.draw(rng)]) for _ in range(100)}
    pairs = [*permutations([(1, 2), (3, 3)]), *permutations([(2, 1), (3, 3)])]
    assert seen == {(*first, *second, 4, 5, 6) for first, second in pairs}
    assert exchanger.count() == len(seen)


@pytest.mark.parametrize(
    ("size", "message"),
    [(np.arange(12.0), "at least 16 patients"), (np.arange(30) // 28, "0 in all but 2 patients")],
)
def test_too_little_to_learn_from_is_refused(size, message):
    counts, sheet = measured(len(size))
    with pytest.raises(ms.InputError, match=message):
        ms.fit(ms.load(counts, sheet.assign(size=size), quantity="size"), **QUICK)


def test_regressions_against_scipy(result):
    x, outcome = result.levels.loc[result.cohort.sheet.index].to_numpy(), outcome_of(result.cohort)
    ones, lines = np.ones(len(x)), [stats.linregress(column, outcome.values) for column in x.T]
    found = associations(x, outcome, ones, x[:, :0], np.zeros(len(x), int))
    np.testing.assert_allclose(found["correlation"], [line.rvalue for line in lines])
    np.testing.assert_allclose(found["p_value"], [line.pvalue for line in lines])
    limits = stats.pearsonr(x[:, 0], outcome.values).confidence_interval()
    assert (found["low"][0], found["high"][0]) == pytest.approx(limits)
    slope, error = least_squares(x[:, :1], outcome.values, ones, np.zeros(len(x), int))
    assert (*slope, *error) == pytest.approx((lines[0].slope, lines[0].stderr))


def test_the_estimator_finds_the_panel_that_fit_does(result):
    counts, sheet = measured(100)
    model = ms.PanelRegressor().fit(counts, sheet["size"], groups=sheet["patient"])
    predicted = pd.Series(model.predict(counts), counts.index)
    np.testing.assert_allclose(predicted, result.panel.predict(counts)["predicted"])


def test_validation_shows_a_bias_and_another_platform_only_the_order(result):
    counts, sheet = measured(200, seed=2)
    sheet["size"] += 8
    same = ms.validate(result.panel, counts, sheet, quantity="size").performance
    assert same.calibration_intercept.low > 5
    assert same.calibration_slope.value == pytest.approx(1, abs=0.3)
    array = np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1) / 2
    other = ms.validate(result.panel, array, sheet, quantity="size").performance
    assert other.r2.value > same.r2.value + 0.1
    assert not other.mean_absolute_error.known


def test_validation_knows_grades_by_name():
    counts, sheet = measured(80)
    panel = ms.fit(ms.load(counts, sheet, quantity="grade"), **QUICK).panel
    counts, sheet = measured(80, seed=2)
    sheet = sheet[sheet["grade"] != "G1"]
    numbered, listed = (
        ms.validate(panel, counts.loc[sheet.index], sheet, quantity=quantity).r2
        for quantity in ("grade", "grade=G2,G3,G4")
    )
    assert numbered == listed
