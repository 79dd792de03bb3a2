from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.checks.base import Context
from mirsieve.checks.technical import screen
from mirsieve.cohort.samples.headings import names_handling
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.simulate import Population
from mirsieve.study.profiles import profile
from mirsieve.validation.nested import cross_validate, outer_splits
from mirsieve.workflows.fit import fit

QUICK = {"permutations": 0, "folds": 3, "repeats": 1, "max_size": 5, "jobs": 1}
STUDY = Population(60, effect=1.5).draw((40, 40), twice=0.3)
CASE = (STUDY.sheet.diagnosis == "tumour").to_numpy()


def fitted(counts=STUDY.counts, **columns):
    return fit(load(counts, STUDY.sheet.assign(**columns), label="diagnosis"), **QUICK)


def flagged(result):
    found = result.check("technical")
    return [factor.name for factor in found.details.flagged] if found else []


def test_a_plate_that_leans_to_a_class_is_in_the_verdict_without_undoing_real_signal():
    leaning = CASE ^ (np.arange(len(CASE)) % 6 == 0)
    result = fitted(plate=np.where(leaning, "A", "B"), lane=np.arange(len(CASE)) % 4)
    assert flagged(result) == ["plate"]
    assert result.verdict.status == "signal"
    assert '`batch="plate"`' in str(result.verdict)


def test_depth_and_dates_are_screened():
    days = pd.to_timedelta(np.arange(len(CASE)) + 400 * CASE, unit="D")
    dates = (pd.Timestamp("2020-01-01") + days).strftime("%Y-%m-%d")
    result = fitted(STUDY.counts.mul(1 + 5 * CASE, axis=0), extraction_date=dates)
    assert flagged(result) == ["extraction_date"]
    assert "sequencing depth" in result.check("level").confounders
    assert result.verdict.status == "confounded"


def test_barcodes_give_site_and_plate():
    ids = [
        f"TCGA-{'AA' if case else 'BB'}-{patient}-01{'AB'[n % 2]}-11R-A00{n % 3}-13"
        for n, (case, patient) in enumerate(zip(CASE, STUDY.sheet.patient, strict=True))
    ]
    cohort = load(STUDY.counts.set_axis(ids), STUDY.sheet.set_axis(ids), label="diagnosis")
    result = fit(cohort, **QUICK)
    assert flagged(result) == ["TCGA site"]
    assert "TCGA plate" in [factor.name for factor in result.check("technical").details.factors]


def test_the_table_that_a_sample_came_from_is_screened():
    tables = [STUDY.counts[CASE], STUDY.counts[~CASE]]
    assert flagged(fit(load(tables, STUDY.sheet, label="diagnosis"), **QUICK)) == ["source"]
    assert "input tables" in str(fit(load(tables, STUDY.sheet, label="source"), **QUICK).verdict)


def test_clinical_columns_and_those_kept_for_one_class_are_left_alone():
    organ = np.where(CASE, "left lung", "liver")
    result = fitted(tumor_site=organ, site=organ, source=organ, kit=np.where(CASE, "v2", None))
    assert not flagged(result)


@pytest.mark.parametrize("name", ["plate_id", "FlowCell", "tissue_source_site", "RIN", "seq.run2"])
def test_technical_names(name):
    assert names_handling(name)


@pytest.mark.parametrize("name", ["platelets", "site_of_biopsy", "lab_her2_result", "urine", "age"])
def test_clinical_names(name):
    assert not names_handling(name)


@pytest.mark.parametrize("seed", range(2))
def test_columns_of_any_name_that_could_account_for_the_panel_are_named_in_one_sentence(seed):
    rng = np.random.default_rng(seed)
    first, second, third = ("".join(word) for word in rng.choice([*"qzxjkw"], (3, 7)))
    patient = pd.factorize(STUDY.sheet.patient)[0]
    columns = {
        first: np.where(CASE, "north", "south"),
        second: 3 * CASE + patient % 3,
        third: rng.integers(3, size=80)[patient],
    }
    result = fitted(**columns)
    assert set(flagged(result)) == {first, second}
    assert result.verdict.status == "confounded"
    sentence = result.check("technical").finding.split(". ")[0]
    assert first in sentence
    assert second in sentence
    assert sentence in str(result.verdict)
    sheet = STUDY.sheet.assign(**columns)
    excused = load(STUDY.counts, sheet, label="diagnosis", ignore_columns=[first, second])
    assert fit(excused, **QUICK).verdict.status == "signal"


def test_the_outcome_in_other_words_is_no_confounder_and_nothing_passes_unseen():
    result = fitted(
        pathologic_T=np.where(CASE, "T2", "T0"),
        diagnosis_code=CASE.astype(int),
        qzx=np.where(CASE, "Primary Tumor", "Solid Tissue Normal"),
        tumour=CASE,
    )
    found = result.check("technical")
    assert (result.verdict.status, found.status) == ("signal", "note")
    assert "could not be checked" in found.finding


@pytest.mark.parametrize("outcome", [{"quantity": "t"}, {"time": "t", "event": "e"}])
def test_a_batch_behind_a_number_or_survival_is_named(outcome):
    rng = np.random.default_rng(0)
    study = Population(60, effect=1.5).draw((60, 60))
    batch = (study.sheet.diagnosis == "tumour").to_numpy()
    sheet = pd.DataFrame(index=study.sheet.index).assign(
        qzx=np.where(batch, "north", "south"),
        t=(rng.uniform(1, 10, 120) + 10 * batch).round(2),
        e=(rng.random(120) < 0.8).astype(int),
    )
    result = fit(load(study.counts, sheet, **outcome), **QUICK)
    assert result.verdict.status == "confounded"
    assert "qzx" in result.verdict.headline


def test_many_harmless_columns_rarely_raise_an_alarm():
    cohort = load(STUDY.counts, STUDY.sheet, label="diagnosis")
    data, rng = Dataset.of(cohort), np.random.default_rng(0)
    folds = cross_validate(Space.of(data, Recipe(max_size=2)), outer_splits(data, 2, 1, 0))
    splits, panel = [fold.split for fold in folds], folds[0].winner.panel
    patient, alarms = pd.factorize(cohort.patients)[0], 0
    for _ in range(25):
        profiles = tuple(
            profile(f"{name}{size}", rng.integers(size, size=80).astype(str)[patient].tolist())
            for size in range(2, 10)
            for name in ("plate", "qzx")
        )
        own = replace(cohort, profiles=profiles)
        found = screen(
            Context(SimpleNamespace(cohort=own), data, panel, folds, splits, pd.DataFrame(), 0)
        )
        assert len(found.factors) == len(found.unexplained) == 8
        alarms += bool(found.flagged)
    assert alarms <= 1
