"""Covariates in each miRNA's own model, and beside a score, against frozen output of R."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mirsieve import InputError, load, rank_cohort
from mirsieve.learn.adjustment import Design
from mirsieve.outcomes.added_value import added_value
from mirsieve.outcomes.classes.outcome import Classes
from mirsieve.outcomes.concordance import Lifetimes
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.survival.cox import martingale_residuals

R = json.loads((Path(__file__).parent / "frozen" / "adjusted.json").read_text())
IDS = [f"s{number}" for number in range(len(R["x"]))]
X = pd.DataFrame(R["x"], IDS, [f"hsa-miR-{100 + number}" for number in range(8)], dtype=float)
SHEET = pd.DataFrame(R["sheet"], IDS)
COVARIATES = {"age": SHEET.age.to_numpy(float), "stage": SHEET.stage.to_numpy(object)}
RUNS = pd.factorize(SHEET.run)[0]
SURVIVAL = {"time": "months", "event": "died"}
TWO = {"label": "two", "positive": "b", "batch": "run"}


def ranked(outcome, sheet=SHEET, covariates="stage,age", **options):
    cohort = load(X, sheet, scale="log", log_base="2", missing="impute", **outcome)
    return rank_cohort(cohort, covariates=covariates, as_stored=True, **options)


@pytest.mark.parametrize(
    ("name", "outcome", "method"),
    [
        ("cox", SURVIVAL, "welch"),
        ("cox_in_runs", SURVIVAL | {"batch": "run"}, "welch"),
        ("quantity", {"quantity": "size", "batch": "run"}, "welch"),
        ("two", TWO, "welch"),
        ("moderated", TWO, "moderated"),
        ("three", {"label": "three", "batch": "run"}, "welch"),
        ("ranks", {"label": "three", "batch": "run"}, "wilcoxon"),
    ],
)
def test_each_mirnas_model_is_rs(name, outcome, method):
    result, expected = ranked(outcome, method=method), pd.DataFrame(R[name], X.columns)
    assert_allclose(result.table.loc[X.columns, expected.columns], expected, rtol=1e-3, atol=1e-4)
    assert "Left out for lacking age or stage: 3 samples." in result.adjustment


@pytest.mark.parametrize("outcome", [SURVIVAL, {"quantity": "size"}, TWO])
def test_a_collinear_covariate_changes_nothing_and_is_named(outcome):
    result = ranked(outcome, SHEET.assign(born=2020 - SHEET.age), "stage,age,born")
    assert_allclose(result.table["p_value"], ranked(outcome).table["p_value"])
    assert "determine it: born" in result.adjustment


def test_a_category_without_events_leaves_every_mirna_its_hazard_ratio():
    spared = (SHEET.died == 0) & (np.arange(len(SHEET)) % 2 == 0)
    table = ranked(SURVIVAL, SHEET.assign(arm=np.where(spared, "x", "y")), "arm,age").table
    rest = load(X[~spared], SHEET[~spared], scale="log", missing="impute", **SURVIVAL)
    expected = rank_cohort(rest, covariates="age", as_stored=True).table
    assert_allclose(table["statistic"], expected["statistic"], atol=1e-3)


def test_a_covariate_that_one_class_lacks_is_refused_by_name():
    with pytest.raises(InputError, match="stage"):
        ranked(TWO, SHEET.assign(stage=SHEET.stage.where(SHEET.two == "b")))


def test_martingale_residuals_are_rs():
    design = Design.of(COVARIATES, len(SHEET))
    times, events = SHEET.months.to_numpy(float), SHEET.died.to_numpy(bool)
    lifetimes = Lifetimes.of(times, events, strata=RUNS).take(design.complete)
    assert_allclose(martingale_residuals(design.values, lifetimes), R["martingale"], atol=1e-5)


def test_a_locked_scores_adjusted_odds_ratio_is_rs():
    classes, rows = (SHEET.two == "b").to_numpy(np.intp), np.arange(len(SHEET))
    predictions = Predictions(
        rows=rows,
        scores=np.outer(X.iloc[:, 0], [0, 1]),
        calls=None,
        strata=classes,
        patients=rows,
        weights=np.ones(len(rows)),
        batches=RUNS,
        folds=0 * rows,
        repeats=0 * rows,
        calibrations=(),
        after_search=False,
    )
    added = added_value(predictions, Classes("two", ("a", "b"), classes), COVARIATES)
    assert_allclose(added.effect.limits, R["odds"], rtol=1e-4)
    assert (added.n_patients, added.n_left_out) == (69, 3)


@pytest.mark.real_data
def test_kidney_survival_with_stage_and_age_is_as_coxph_has_it(data):
    folder = data / "outcomes" / "kirc_survival"
    cohort = load(folder / "expression.csv.gz", folder / "samples.csv", time="days", event="died")
    table = rank_cohort(cohort, covariates="stage,age").table
    assert (table["q_value"] < 0.05).sum() == 73
    assert table.loc["hsa-mir-130b", "hazard_ratio"] == pytest.approx(1.51747, abs=1e-4)
