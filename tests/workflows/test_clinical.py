"""Columns of the sample sheet in the locked model."""

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.learn.clinical import clinical_terms, learn_variables
from mirsieve.learn.models.catalogue import MODELS
from mirsieve.simulate import Population
from mirsieve.study.clinical import typed

QUICK = {"permutations": 0, "folds": 3, "repeats": 1, "max_size": 6, "jobs": 1}


def drawn(effect, n=60, seed=0):
    study = Population(80, effect=effect).draw((n, n), seed=seed)
    rng, case = np.random.default_rng(seed), study.sheet["diagnosis"] == "tumour"
    sheet = study.sheet.assign(
        age=(60 + 10 * case + rng.normal(0, 8, 2 * n)).round().mask(rng.random(2 * n) < 0.05),
        CA125=np.exp(rng.normal(3 + case, 1.5)).round(2),
        smoker=rng.choice(["never", "former", "current"], 2 * n),
    )
    return study.counts, sheet


def fitted(counts, sheet, **options):
    return ms.fit(ms.load(counts, sheet, label="diagnosis"), **QUICK | options)


@pytest.fixture(scope="module")
def result():
    return fitted(*drawn(1.0), include="AGE,ca125,smoker,sim-miR-1-5p")


def test_the_panel_holds_them_and_its_equation_gives_its_scores(result, tmp_path):
    result.panel.save(tmp_path / "panel.json")
    panel, (counts, sheet) = ms.Panel.load(tmp_path), drawn(1.0, 20, seed=1)
    assert panel.clinical_terms[:2] == ("log2(CA125)", "age")
    assert "sim-miR-1-5p" in panel.mirnas
    older = sheet.assign(age=sheet["age"] + 10, smoker=sheet["smoker"].str.upper())
    before, after = (ms.predict(panel, counts, own).table for own in (sheet, older))
    weight = np.diff(panel.linear_form().clinical[1])[0]
    assert weight > 0.03
    expected = 10 * weight * sheet["age"].notna()
    np.testing.assert_allclose(after["score"] - before["score"], expected, atol=1e-9)
    assert (before["flag"].str.contains("not known: age") == sheet["age"].isna()).all()


def test_a_variable_that_is_absent_or_unreadable_is_named(result):
    counts, sheet = drawn(1.0, 10, seed=1)
    with pytest.raises(ms.InputError, match="also needs 'age'"):
        ms.predict(result.panel, counts, sheet.drop(columns="age"))
    with pytest.raises(ms.InputError, match=r"'smoker' holds 'ja'.*trained on"):
        ms.predict(result.panel, counts, sheet.assign(smoker="ja"))


@pytest.mark.parametrize("model", MODELS)
def test_no_model_loses_a_variable_that_matters(model):
    counts, sheet = drawn(0.0, 40)
    found = fitted(counts, sheet, include="age,smoker", model=model, max_size=2)
    assert len(found.panel.clinical_terms) == 3
    young, old = (ms.predict(found.panel, counts, sheet.assign(age=age)).table for age in (55, 75))
    assert (old["score"] > young["score"]).mean() > 0.9


def test_nothing_is_learned_from_held_out_patients():
    counts, sheet = drawn(1.0, 30)
    sheet["part"] = np.where(np.arange(60) < 15, "test", "train")
    changed = sheet.assign(age=sheet["age"].mask(sheet["part"] == "test", 500))
    panels = (fitted(counts, s, include="age", holdout="part=test").panel for s in (sheet, changed))
    first, second = (panel.model_dump(exclude={"validation"}) for panel in panels)
    assert first == second


def coded(n, seed):
    counts, sheet = drawn(1.0, n, seed)
    glucose = np.random.default_rng(seed).normal(110, 15, len(sheet)).round()
    turn = np.arange(len(sheet))
    return counts, sheet.assign(smoker=turn % 2, stage=1 + turn % 4, glucose=glucose)


@pytest.fixture(scope="module")
def numbers():
    return fitted(*coded(60, 0), include="age,CA125,smoker,stage,glucose").panel


def of_format_2(panel):
    forgetful = [v.model_copy(update={"observed": None, "codes": ()}) for v in panel.clinical]
    return panel.model_copy(update={"clinical": tuple(forgetful)})


@pytest.mark.parametrize(
    ("variable", "change"),
    [
        ("age", lambda years: years * 365),
        ("age", lambda years: years * 12),
        ("glucose", lambda mg_per_dl: mg_per_dl / 18),
        ("glucose", lambda amount: amount * 2.2),
        ("CA125", lambda amount: amount * 1000),
        ("smoker", lambda code: code + 1),
        ("stage", lambda code: code - 1),
    ],
)
def test_another_unit_or_coding_gets_no_calls_and_is_named(numbers, variable, change):
    counts, sheet = coded(15, 1)
    sheet = sheet.assign(**{variable: change(sheet[variable])})
    # Format 2 kept only the mean and the spread, which do not show a stage's codes.
    for panel in [numbers] if variable == "stage" else [numbers, of_format_2(numbers)]:
        scored = ms.predict(panel, counts, sheet, label="diagnosis")
        assert scored.table["predicted"].isna().all()
        assert scored.table["flag"].str.contains(f"unlike training: {variable}").all()
        assert scored.performance is None
        assert any(repr(variable) in note for note in scored.notes)
    for run in (ms.validate, ms.recalibrate):
        with pytest.raises(ms.InputError, match=repr(variable)):
            run(numbers, counts, sheet, label="diagnosis")


def test_patients_like_those_of_training_keep_their_calls(numbers):
    counts, sheet = coded(500, 2)
    for panel in (numbers, of_format_2(numbers)):
        assert panel.predict(counts, sheet)["flag"].str.contains("unlike training:").mean() < 0.005


def test_one_odd_value_costs_only_its_own_call(numbers):
    counts, sheet = coded(15, 1)
    first = sheet.index[0]
    blank, code = (
        numbers.predict(counts, sheet.assign(age=sheet["age"].mask(sheet.index == first, age)))
        for age in (np.nan, 999)
    )
    pd.testing.assert_frame_equal(code.iloc[1:], blank.iloc[1:])
    assert code.loc[first, "score"] == blank.loc[first, "score"]
    assert pd.isna(code.loc[first, "predicted"])
    assert "unlike training: age" in code.loc[first, "flag"]


def test_999_is_no_age_in_training_and_that_is_said():
    counts, sheet = drawn(1.0, 30)
    blank, code = (
        fitted(counts, sheet.assign(age=sheet["age"].mask(np.arange(60) < 6, age)), include="age")
        for age in (np.nan, 999)
    )
    assert code.panel == blank.panel
    assert "In age, 999 was read as not known (6 samples)" in code.methods
    assert "not known" not in blank.methods


@pytest.mark.parametrize(
    ("values", "gaps"),
    [
        ([0, 1, 9], [9]),
        ([6, 7, 9], []),
        ([-1, 0, 1], []),
        ([40, 45, 50, 60, 70, 88, 99, -1, 999], [-1, 999]),
        ([12, 35, 999, 4000], []),
        ([-2.5, 1.5, -1, -99], [-99]),
    ],
)
def test_a_code_is_a_gap_only_far_from_the_other_values(values, gaps):
    column = pd.Series(values).astype(str)
    assert column[typed(column).isna()].astype(float).tolist() == gaps


def test_an_ambiguous_number_is_asked_about():
    counts, sheet = drawn(1.0, 20)
    sheet["dose"] = ["1.705", "850", "2.100", "300"] * 10
    with pytest.raises(ms.InputError, match=r"1\.705"):
        fitted(counts, sheet, include="dose")
    cohort = ms.load(counts, sheet, label="diagnosis", sheet_decimal=",")
    assert ms.fit(cohort, include="dose", **QUICK).panel.clinical[0].observed == (300, 2100)


def test_gaps_and_strange_categories_take_the_training_mean():
    known = {"age": np.array([50, 70, np.nan]), "sex": np.array(list("FFFMMMX"), object)}
    new = {"age": np.array([np.nan, 80]), "sex": pd.array(["X", "M"]).to_numpy(object)}
    assert clinical_terms(learn_variables(known), new, 2).tolist() == [[0, 0], [2, 1]]
