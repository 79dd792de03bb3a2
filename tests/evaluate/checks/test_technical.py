import shlex
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from mirsieve import fit, load
from mirsieve.core.errors import InputError, as_flag, mentioned
from mirsieve.core.options.samples import parse_roles
from mirsieve.evaluate.checks.base import Context
from mirsieve.evaluate.checks.technical import screen
from mirsieve.evaluate.nested import cross_validate
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.splits import outer_splits
from mirsieve.simulate import Population
from mirsieve.study.samples.profiles import profile

QUICK = {"permutations": 0, "folds": 3, "repeats": 1, "max_size": 5, "jobs": 1}
STUDY = Population(60, effect=1.5).draw((40, 40), twice=0.3)
CASE = (STUDY.sheet.diagnosis == "tumour").to_numpy()
PATIENT = pd.factorize(STUDY.sheet.patient)[0]


def fitted(counts=STUDY.counts, roles=(), **columns):
    cohort = load(counts, STUDY.sheet.assign(**columns), label="diagnosis", columns=roles)
    return fit(cohort, **QUICK)


def flagged(result):
    found = result.check("technical")
    return [factor.name for factor in found.details.flagged] if found else []


@pytest.mark.parametrize("roles", [(), {"plate": "handling"}])
def test_a_plate_that_leans_to_a_class_but_costs_nothing_stays_out_of_the_verdict(roles):
    leaning = CASE ^ (np.arange(len(CASE)) % 6 == 0)
    result = fitted(roles=roles, plate=np.where(leaning, "A", "B"), lane=np.arange(len(CASE)) % 4)
    assert flagged(result) == ["plate"]
    assert "plate" in result.check("technical").finding
    assert result.verdict.status == "signal"
    assert "plate" not in str(result.verdict)


def test_a_column_that_costs_the_panel_much_is_in_the_verdict_with_its_remedy():
    study = Population(60, effect=0.65).draw((150, 150), batch_agreement=0.8)
    sheet = study.sheet.rename(columns={"batch": "qzx"})
    verdict = fit(load(study.counts, sheet, label="diagnosis"), **QUICK).verdict
    assert verdict.status == "signal"
    assert '`batch="qzx"`' in str(verdict)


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
    assert result.verdict.status == "confounded"
    assert "TCGA plate" in [factor.name for factor in result.check("technical").details.factors]


def test_a_plate_in_the_samples_names_is_screened():
    ids = [f"plate{1 + case}_{number}" for number, case in enumerate(CASE)]
    cohort = load(STUDY.counts.set_axis(ids), STUDY.sheet.set_axis(ids), label="diagnosis")
    assert fit(cohort, **QUICK).verdict.status == "confounded"


def test_the_table_that_a_sample_came_from_is_screened():
    tables = [STUDY.counts[CASE], STUDY.counts[~CASE]]
    assert flagged(fit(load(tables, STUDY.sheet, label="diagnosis"), **QUICK)) == ["source"]
    assert "input tables" in str(fit(load(tables, STUDY.sheet, label="source"), **QUICK).verdict)


EXCUSES = {
    "biobank": np.where(CASE, "Tumour bank", "Blood bank"),
    "freezer": np.where(CASE, "upper", "lower"),
    "dnase_treatment": np.where(CASE, "A", "B"),
    "hospital": np.where(CASE, "Lung Clinic", "Heart and Lung Institute"),
    "diagnosis_code": CASE.astype(int),
    "sample_type": np.where(CASE, "serum", "plasma"),
    "age": 30 + 35 * CASE + PATIENT % 29,
    "hours to spin": 8 * CASE + PATIENT / 11,
    "plate number": 2 * (PATIENT % 7) + CASE,
    "seldom": np.where(PATIENT % 5 < 2, np.where(CASE, "north", "south"), None),
}


@pytest.mark.parametrize("name", EXCUSES)
def test_no_heading_or_value_excuses_a_column(name):
    verdict = fitted(**{name: EXCUSES[name]}).verdict
    assert verdict.status == "inconclusive"
    assert name in verdict.headline


def test_all_suspects_are_named_in_one_sentence_and_each_answer_works_as_typed():
    columns = {
        "PSA, ng/ml": 3 * CASE + PATIENT % 3,
        "qzx": np.where(CASE, "north", "south"),
        "harmless": np.random.default_rng(0).integers(3, size=80)[PATIENT],
    }
    result = fitted(**columns)
    sentence = result.check("technical").finding.split(". ")[0]
    assert sentence in str(result.verdict)
    assert [name in sentence for name in columns] == [True, True, False]
    answers = [value for option, value in mentioned(str(result.verdict)) if option == "columns"]
    typed = [shlex.split(as_flag("columns", answer))[1::2] for answer in answers]
    statuses = [fitted(roles=roles, **columns).verdict.status for roles in typed]
    assert statuses == ["signal", "confounded", "confounded"]
    half = fitted(roles={"qzx": "disease"}, **columns).verdict
    assert (half.status, "qzx" in str(half)) == ("inconclusive", False)


def test_producers_fields_come_answered_by_exact_name_and_the_study_overrules_them():
    stage = np.where(CASE, "T2", "T0")
    known = {
        "pathologic_T": stage,
        "diagnoses.ajcc_pathologic_t": stage,
        "AJCC_TUMOR_PATHOLOGIC_PT": stage,
        "sample_type": np.where(CASE, "Primary Tumor", "Solid Tissue Normal"),
    }
    assert fitted(**known).verdict.status == "signal"
    assert fitted(pathologic_T_lab=stage).verdict.status == "inconclusive"
    assert fitted(tissue_source_site=stage).verdict.status == "confounded"
    assert fitted(roles="pathologic_T=handling", **known).verdict.status == "confounded"


def test_a_trait_that_restates_the_outcome_is_asked_about():
    age = 30 + 35 * CASE + PATIENT % 7
    sheet = STUDY.sheet[["patient"]].assign(age_at_index=age, days_to_birth=-365 * age)
    verdict = fit(load(STUDY.counts, sheet, quantity="age_at_index"), **QUICK).verdict
    assert (verdict.status, "days_to_birth" in verdict.headline) == ("inconclusive", True)


def test_a_copy_of_the_classes_or_a_column_of_one_class_raises_no_question():
    result = fitted(
        group=STUDY.sheet.diagnosis.str.upper(),
        stage=np.where(CASE, np.array(["I", "II"])[PATIENT % 2], None),
    )
    found = result.check("technical")
    assert (result.verdict.status, found.status) == ("signal", "skipped")
    assert found.details.untested == ("stage",)
    assert "could not be checked" in found.finding


@pytest.mark.parametrize("roles", ["sex=batch", "sex", {"sex": 3}, ["sex=patient", "age="]])
def test_a_wrong_role_is_refused_with_the_right_ones(roles):
    with pytest.raises(InputError, match="=handling"):
        parse_roles(roles)


def test_a_role_for_a_column_that_is_not_there_gets_the_nearest_name():
    with pytest.raises(InputError, match="'sex'"):
        fitted(roles={"sexx": "patient"})


@pytest.mark.parametrize("outcome", [{"quantity": "t"}, {"time": "t", "event": "died"}])
def test_a_batch_behind_a_number_or_survival_is_named(outcome):
    rng = np.random.default_rng(0)
    study = Population(60, effect=1.5).draw((60, 60))
    batch = (study.sheet.diagnosis == "tumour").to_numpy()
    sheet = pd.DataFrame(index=study.sheet.index).assign(
        qzx=np.where(batch, "north", "south"),
        t=(rng.uniform(1, 10, 120) + 10 * batch).round(2),
        died=(rng.random(120) < 0.8).astype(int),
    )
    for roles, status in (((), "inconclusive"), ("qzx=handling", "confounded")):
        verdict = fit(load(study.counts, sheet, columns=roles, **outcome), **QUICK).verdict
        assert verdict.status == status
        assert "qzx" in verdict.headline


def test_many_harmless_columns_rarely_raise_an_alarm():
    cohort = load(STUDY.counts, STUDY.sheet, label="diagnosis")
    data, rng = Dataset.of(cohort), np.random.default_rng(0)
    folds = cross_validate(Space.of(data, Recipe(max_size=2)), outer_splits(data, 2, 1, 0))
    splits, panel = [fold.split for fold in folds], folds[0].winner.panel
    patient, alarms = pd.factorize(cohort.patients)[0], 0
    for _ in range(25):
        profiles = tuple(
            profile(f"qzx{size}", rng.integers(size, size=80).astype(str)[patient].tolist())
            for size in range(2, 34, 2)
        )
        judged = SimpleNamespace(cohort=replace(cohort, profiles=profiles))
        found = screen(Context(judged, data, panel, folds, splits, pd.DataFrame(), 0))
        assert len(found.p_values) == 16
        alarms += bool(found.flagged)
    assert alarms <= 1


def test_a_column_that_one_of_several_stacked_studies_has_is_tested_within_it():
    studies = [Population(60, effect=1.5).draw((20, 20), seed=seed) for seed in range(3)]
    tables = [study.counts.rename(index=f"{n}{{}}".format) for n, study in enumerate(studies)]
    sheets = [
        study.sheet[["diagnosis"]].set_axis(table.index)
        for study, table in zip(studies, tables, strict=True)
    ]
    sheets[0]["qzx"] = np.where(sheets[0].diagnosis == "tumour", "north", "south")
    result = fit(load(tables, pd.concat(sheets), label="diagnosis", batch="source"), **QUICK)
    assert flagged(result) == ["qzx"]


def test_the_sample_type_derived_from_barcodes_needs_no_role():
    ids = [
        f"TCGA-AA-{patient}-{'01' if case else '11'}{'AB'[n % 2]}"
        for n, (case, patient) in enumerate(zip(CASE, STUDY.sheet.patient, strict=True))
    ]
    # Under other names for the classes, the derived column is no mere copy of the label.
    sheet = pd.DataFrame({"status": np.where(CASE, "case", "control")}, index=ids)
    result = fit(load(STUDY.counts.set_axis(ids), sheet, label="status"), **QUICK)
    assert result.check("technical").details.roles["sample_type"] == "disease"
    assert result.verdict.status == "signal"
