from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

from mirsieve import InputError, load, rank, rank_cohort
from mirsieve.simulate import Population
from mirsieve.workflows.profiles import profiles

pytestmark = pytest.mark.filterwarnings("error")


def table(labels, seed=0, n_mirnas=12):
    """Log values in which the first miRNA rises by 3 from each class to the next."""
    ids = [f"s{number}" for number in range(len(labels))]
    names = [f"hsa-miR-{100 + number}" for number in range(n_mirnas)]
    X = pd.DataFrame(np.random.default_rng(seed).normal(9, 1, (len(ids), n_mirnas)), ids, names)
    X.iloc[:, 0] += 3 * np.unique(list(labels), return_inverse=True)[1]
    return X, pd.Series(list(labels), ids)


def cohort_of(labels, patients, scale="log"):
    X, y = table(labels)
    X = {"log": X, "ct": 35 - X, "counts": np.exp2(X).round()}[scale]
    sheet = pd.DataFrame({"group": y, "patient": [f"p{number}" for number in patients]})
    base = 2 if scale == "log" else None
    positive = "b" if y.nunique() == 2 else None
    return load(
        X, sheet, label="group", group="patient", scale=scale, positive=positive, log_base=base
    )


def area(above, below):
    return stats.mannwhitneyu(above, below).statistic / (len(above) * len(below))


def test_every_column_equals_scipy_with_gaps_omitted():
    X, y = table("a" * 9 + "b" * 12)
    X = X.round(1).mask(np.random.default_rng(1).random(X.shape) < 0.15)
    found = rank(X, y, scale="log")
    assert found["p_value"].is_monotonic_increasing
    assert_allclose(found["q_value"], stats.false_discovery_control(found["p_value"]))
    for name, row in found.iterrows():
        a, b = (X.loc[y == label, name].dropna() for label in "ab")
        expected = [*stats.ttest_ind(b, a, equal_var=False), b.mean() - a.mean(), area(b, a)]
        assert_allclose(list(row[["statistic", "p_value", "log2_fold_change", "auc"]]), expected)
        assert_allclose(list(row[["mean_a", "mean_b"]]), [a.mean(), b.mean()])
        assert row["highest_in"] == "ab"[int(b.mean() > a.mean())]


def test_three_classes():
    X, y = table("abc" * 6)
    for name, row in rank(X, y, "wilcoxon", scale="log").iterrows():
        groups = [X.loc[y == label, name] for label in "abc"]
        assert row["p_value"] == pytest.approx(stats.kruskal(*groups).pvalue)
        assert row["log2_fold_change"] == pytest.approx(np.ptp([g.mean() for g in groups]))
        areas = [max(area(a, b), area(b, a)) for a, b in combinations(groups, 2)]
        assert row["auc"] == pytest.approx(np.mean(areas))


def test_fold_change_follows_the_scale_unasked():
    X, y = table("ab" * 8)
    for values, change in [(X, np.diff), (np.exp2(X), lambda means: np.diff(np.log2(means)))]:
        found = rank(values, y)
        assert_allclose(found[["log2_fold_change"]], change(found[["mean_a", "mean_b"]]))


def test_labels_are_matched_by_id_and_order_is_immaterial():
    X, y = table("ab" * 8)
    X["hsa-miR-2"], X["hsa-miR-1"], X["hsa-miR-0"] = X.iloc[:, 0], X.iloc[:, 0], 5.0
    found = rank(X, y)
    assert list(found.index[[0, 1, 2, -1]]) == [f"hsa-miR-{n}" for n in (1, 100, 2, 0)]
    assert found.iloc[-1][["statistic", "p_value", "q_value"]].isna().all()
    assert_frame_equal(rank(X.iloc[:, ::-1], y.sort_values()), found)
    assert_frame_equal(rank(X.iloc[2:], y), rank(X.iloc[2:], list(y)[2:]))
    assert_allclose(rank(X.to_numpy(), y.to_numpy())["p_value"], found["p_value"])


def test_the_positive_class_sets_the_direction():
    X, y = table("ab" * 8)
    assert_allclose(rank(X, y, positive="a")["statistic"], -rank(X, y)["statistic"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X, y: rank(X, y, "welsh"), "Closest: 'welch'"),
        (lambda X, y: rank(X, y, scale="logs"), "Closest: 'log'"),
        (lambda X, y: rank(X, y, positive="c"), "no class 'c'"),
        (lambda X, y: rank(X.T, list(y)), "12 rows but y has 8"),
        (lambda X, y: rank(X, y.rename({"s1": "t1"})), "lacks 's1'"),
        (lambda X, y: rank(X, y.where(y.index != "s2")), "blank for 's2'"),
        (lambda X, y: rank(X, ["a"] * 8), "two classes"),
        (lambda X, y: rank(X, ["a"] * 7 + ["b"]), "fewer in 'b'"),
        (lambda X, y: rank(X.assign(stage=y), y), "other than numbers in 'stage'"),
        (lambda X, y: rank(X.assign(x=-np.inf), y), "infinite values in 'x'"),
        (lambda X, y: rank(X.iloc[:, 0], y), "1 dimension"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(InputError, match=message):
        call(*table("ab" * 4))


@pytest.mark.parametrize("as_stored", [False, True])
@pytest.mark.parametrize("scale", ["counts", "log", "ct"])
def test_up_means_more_rna(scale, as_stored):
    result = rank_cohort(cohort_of("ab" * 30, range(60), scale), as_stored=as_stored)
    best = result.table.iloc[0]
    assert (best.name, best["highest_in"]) == ("hsa-miR-100", "b")
    assert best["statistic"] > 3
    assert best["auc"] > 0.9
    assert best["log2_fold_change"] == pytest.approx(3, abs=1)


def test_a_patient_counts_once_unless_as_stored():
    cohort = cohort_of("aabb" * 5, np.arange(20) // 2)
    result = rank_cohort(cohort)
    means = profiles(cohort).groupby(cohort.patients).mean()
    expected = rank(means, cohort.labels.groupby(cohort.patients).first(), scale="log")
    assert_frame_equal(result.table, expected)
    assert result.test == "Welch's t-test"
    assert len(rank_cohort(cohort, as_stored=True).values) == 20


@pytest.mark.parametrize("as_stored", [False, True])
def test_a_mostly_paired_design_is_tested_within_patients(as_stored):
    cohort = cohort_of("a" * 8 + "b" * 10, [*range(8), *range(9, -1, -1)])
    result = rank_cohort(cohort, as_stored=as_stored)
    values = profiles(cohort, as_stored=as_stored)
    a, b = (values.loc[[f"s{n}" for n in rows]] for rows in (range(8), range(17, 9, -1)))
    expected = stats.ttest_rel(b, a)
    assert_allclose(result.table.loc[values.columns, ["statistic", "p_value"]].T, expected)
    assert result.test == "Paired t-test"
    assert "lacking a class: 2 patients" in " ".join(result.notes)


def test_a_few_pairs_do_not_cost_the_other_patients():
    result = rank_cohort(cohort_of("a" * 4 + "b" * 16, [*range(4), *range(16)]))
    assert not result.paired
    assert len(result.values) == 20
    assert "4 of 16 patients" in " ".join(result.notes)


def test_three_classes_in_every_patient_are_paired():
    cohort = cohort_of("abc" * 6, np.arange(18) // 3)
    result, x = rank_cohort(cohort, method="wilcoxon"), profiles(cohort)
    expected = stats.friedmanchisquare(*(x[cohort.labels == label] for label in "abc"))
    assert_allclose(result.table.loc[x.columns, "p_value"], expected.pvalue)


def test_a_cohort_without_labels_is_refused():
    with pytest.raises(InputError, match="`label=`"):
        rank_cohort(replace(cohort_of("ab" * 4, range(8)), labels=None))


def ranked_in_batches(effect, agreement, seed=0, **options):
    truth = Population(300, effect=effect, seed=seed)
    study = truth.draw((40, 40), batch_agreement=agreement, seed=seed)
    return truth, rank_cohort(load(study.counts, study.sheet, label="diagnosis", **options))


def test_a_batch_that_follows_the_label_gives_no_discoveries():
    p_values = [ranked_in_batches(0, 0.85, seed)[1].table["p_value"] for seed in range(8)]
    assert 0.02 < (pd.concat(p_values) <= 0.05).mean() < 0.07
    _, unaware = ranked_in_batches(0, 0.85, batch="none")
    assert (unaware.table["p_value"] <= 0.05).mean() > 0.3


def test_markers_are_still_found_within_batches():
    truth, found = ranked_in_batches(2, 0.8)
    assert set(found.table.index[:8]) == set(truth.markers)


def test_a_ranking_says_when_batch_and_class_are_one():
    assert "cannot be told apart" in ranked_in_batches(0, 1.0)[1].adjustment


def test_intervals_of_fold_changes_are_scipys():
    X, y = table("a" * 9 + "b" * 12)
    found = rank(X, y, scale="log").loc[X.columns]
    expected = stats.ttest_ind(X[y == "b"], X[y == "a"], equal_var=False).confidence_interval()
    assert_allclose(found[["low", "high"]].T, expected)
    cohort = cohort_of("a" * 8 + "b" * 8, [*range(8)] * 2)
    paired, x = rank_cohort(cohort, as_stored=True).table, cohort.expression
    expected = stats.ttest_rel(x[8:], x[:8]).confidence_interval()
    assert_allclose(paired.loc[x.columns, ["low", "high"]].T, expected)


@pytest.mark.parametrize("logged", [False, True])
def test_a_rise_in_the_most_abundant_mirna_is_no_fall_in_all_others(logged):
    study = Population(200, effect=0).draw((40, 40))
    counts, case = study.counts.copy(), study.sheet["diagnosis"] == "tumour"
    counts["sim-miR-900-5p"] = (counts.sum(axis=1) * (0.2 + case)).round()
    if logged:
        counts = np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)
    cohort = load(counts, study.sheet, label="diagnosis", scale="log" if logged else None)
    assert (rank_cohort(cohort).table["q_value"] < 0.05).sum() < 4
    plain = rank_cohort(cohort, normalise="none" if logged else "total")
    assert (plain.table["q_value"] < 0.05).sum() > 100


def test_a_covariate_takes_away_what_it_explains_as_least_squares_does():
    X, y = table("ab" * 40, n_mirnas=20)
    age = 60 + 12 * (y == "b") + np.random.default_rng(5).normal(0, 8, 80)
    X.iloc[:, 1] += age / 6
    cohort = load(X, pd.DataFrame({"y": y, "age": age}), label="y", scale="log", positive="b")
    plain, found = (rank_cohort(cohort, covariates=own).table for own in ((), "age"))
    assert plain.loc["hsa-miR-101", "p_value"] < 1e-3 < 0.05 < found.loc["hsa-miR-101", "p_value"]
    design = np.column_stack([np.ones(80), y == "b", age])
    slopes, squares, *_ = np.linalg.lstsq(design, X)
    errors = np.sqrt(squares / 77 * np.linalg.inv(design.T @ design)[1, 1])
    assert_allclose(found.loc[X.columns, "statistic"], slopes[1] / errors, rtol=0.03)


def test_logs_to_another_base_give_the_same_fold_changes():
    X, y = table("ab" * 10)
    sheet, given = y.rename("y").to_frame(), {"label": "y", "scale": "log", "positive": "b"}
    two = rank_cohort(load(X, sheet, log_base="2", **given)).table
    ten = rank_cohort(load(X / np.log2(10), sheet, log_base="10", **given)).table
    assert_allclose(ten[["log2_fold_change", "low"]], two[["log2_fold_change", "low"]])


def test_survival_and_a_quantity_are_ranked():
    X, _ = table("a" * 80)
    rng, risk = np.random.default_rng(0), X["hsa-miR-103"] - 9
    sheet = pd.DataFrame(
        {"days": rng.exponential(900 / np.exp(risk)).round() + 1, "died": rng.random(80) < 0.8},
        X.index,
    ).assign(age=60 - 8 * risk + rng.normal(0, 5, 80))
    survival = rank_cohort(load(X, sheet, time="days", event="died", scale="log"))
    best = survival.table.iloc[0]
    assert (best.name, survival.effect) == ("hsa-miR-103", "hazard_ratio")
    assert best["low"] < np.exp(risk.std()) < best["high"]
    ages = rank_cohort(load(X, sheet, quantity="age", scale="log")).table
    assert ages["correlation"].iloc[0] == pytest.approx(risk.corr(sheet["age"]))
