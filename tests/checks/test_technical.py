import numpy as np
import pandas as pd
import pytest

from mirsieve.checks.base import Context
from mirsieve.checks.technical import is_technical, screen
from mirsieve.cohort.loading import load
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.simulate import Population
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
    assert set(flagged(result)) == {"extraction_date", "sequencing depth"}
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
    assert is_technical(name)


@pytest.mark.parametrize("name", ["platelets", "site_of_biopsy", "lab_her2_result", "urine", "age"])
def test_clinical_names(name):
    assert not is_technical(name)


def test_many_harmless_columns_rarely_raise_an_alarm():
    cohort = load(STUDY.counts, STUDY.sheet, label="diagnosis")
    data, rng = Dataset.of(cohort), np.random.default_rng(0)
    folds = cross_validate(Space.of(data, Recipe(max_size=2)), outer_splits(data, 2, 1, 0))
    patient, alarms = pd.factorize(cohort.patients)[0], 0
    for _ in range(25):
        for number in range(2, 10):
            cohort.sheet[f"plate{number}"] = rng.integers(number, size=80).astype(str)[patient]
        found = screen(
            Context(
                cohort,
                data,
                folds[0].winner.panel,
                folds,
                [fold.split for fold in folds],
                None,
                None,
                0,
            )
        )
        assert len(found.factors) == 9
        alarms += bool(found.flagged)
    assert alarms <= 1
