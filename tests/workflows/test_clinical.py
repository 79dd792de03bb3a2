"""Columns of the sample sheet in the locked model."""

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.models.catalogue import MODELS
from mirsieve.preprocess.clinical import clinical_terms, learn_variables
from mirsieve.simulate import Population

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


def test_gaps_and_strange_categories_take_the_training_mean():
    known = {"age": np.array([50, 70, np.nan]), "sex": np.array(list("FFFMMMX"), object)}
    new = {"age": np.array([np.nan, 80]), "sex": pd.array(["X", "M"]).to_numpy(object)}
    assert clinical_terms(learn_variables(known), new, 2).tolist() == [[0, 0], [2, 1]]
