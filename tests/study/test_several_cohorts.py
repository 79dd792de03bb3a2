"""The cohorts of a study file, each read with its own options, and stacked as studies."""

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.loading import load_each
from mirsieve.simulate import Population
from mirsieve.study.file import fitted_study_file, read_study

TRUTH = Population(n_mirnas=80, effect=1.5)


def drawn(seed, prefix, n=20):
    """Simulated counts, and a sheet of `diagnosis` with the classes normal and tumour."""
    study = TRUTH.draw((n, n), seed=seed)
    ids = [f"{prefix}{number}x" for number in range(2 * n)]
    is_case = ~study.sheet["diagnosis"].isin(["healthy", "control", "normal"]).to_numpy()
    assert is_case.sum() == n
    sheet = pd.DataFrame({"id": ids, "diagnosis": np.where(is_case, "tumour", "normal")})
    return study.counts.set_axis(ids), sheet


def written(folder, **cohorts):
    """A study file of cohorts given as (values, sheet, lines of keys)."""
    lines = []
    for name, (values, sheet, keys) in cohorts.items():
        values.rename_axis("id").to_csv(folder / f"{name}.csv")
        sheet.to_csv(folder / f"{name}_sheet.csv", index=False)
        lines += [f"[cohorts.{name}]", f'expression = "{name}.csv"']
        lines += [f'samples = "{name}_sheet.csv"', keys]
    (folder / "study.toml").write_text("\n".join(lines))
    return folder / "study.toml"


LABEL = 'label = "diagnosis"'


@pytest.fixture
def unlike(tmp_path):
    """Counts, and an array with fewer miRNAs, another heading and other spellings."""
    counts, sheet = drawn(1, "b", 15)
    sheet = sheet.replace({"tumour": "Tumor", "normal": "NORMAL"})
    sheet = sheet.rename(columns={"diagnosis": "status"})
    array = (np.log2(counts.iloc[:, :70] + 1) / 2, sheet, 'label = "status"\nscale = "log"')
    return written(tmp_path, seq=(*drawn(0, "a"), LABEL), array=array)


def test_cohorts_are_stacked_as_tables_are_with_batch_source(unlike):
    cohort = ms.load(unlike)
    tables = [unlike.with_name(f"{name}.csv") for name in ("seq", "array")]
    by_source = ms.load(tables, batch="source", scale=["counts", "log"])
    pd.testing.assert_frame_equal(cohort.expression, by_source.expression)
    assert cohort.classes == ("normal", "tumour")
    assert pd.crosstab(cohort.batches, cohort.labels).to_numpy().tolist() == [[15, 15], [20, 20]]
    assert "status" not in cohort.sheet
    for stack in (cohort, by_source):
        apart = stack.each_study().values()
        assert [(s.scale, s.expression.shape) for s in apart] == [
            ("log", (30, 70)),
            ("counts", (40, 80)),
        ]


def test_the_study_file_of_a_fit_has_every_cohort_complete_and_repeats_it(unlike, monkeypatch):
    result = ms.fit(ms.load(unlike), permutations=0, jobs=1)
    assert result.by_study

    again = unlike.with_name("again.toml")
    (content,) = fitted_study_file(result.study, {}, unlike.parent).values()
    again.write_bytes(content)
    assert list(read_study(again).cohorts) == ["seq", "array"]
    monkeypatch.setattr("mirsieve.guess.cohort.guess_cohort", None)
    assert ms.fit(ms.load(again), permutations=0, jobs=1).auc_interval == result.auc_interval


def test_load_each_keeps_cohorts_apart_and_asks_all_questions_at_once(unlike, tmp_path):
    assert {name: c.scale for name, c in load_each(unlike).items()} == {
        "seq": "counts",
        "array": "log",
    }
    cohorts = {}
    for seed, name in enumerate("ab"):
        counts, sheet = drawn(seed, name)
        sheet = sheet.assign(days=range(50, 90), end=["Lost to disease", "Survivor"] * 20)
        cohorts[name] = (counts, sheet, 'time = "days"\nevent = "end"')
    with pytest.raises(ms.OpenQuestionsError, match="A flag holds for every cohort") as asked:
        load_each(written(tmp_path, **cohorts))
    assert {question.text[:10] for question in asked.value.questions} == {
        "Cohort 'a'",
        "Cohort 'b'",
    }


def test_classes_of_other_names_are_asked_about_and_each_answer_is_obeyed(tmp_path):
    counts, sheet = drawn(1, "b", 15)
    renamed = sheet.replace({"tumour": "case", "normal": "control"})
    study = written(tmp_path, a=(*drawn(0, "a"), LABEL), b=(counts, renamed, LABEL))
    with pytest.raises(ms.OpenQuestionsError, match="Which is which") as asked:
        ms.load(study)
    (question,) = asked.value.questions
    agreement = {
        answer.meaning: (
            ms.load(study, **answer.options).labels.iloc[40:].to_numpy() == sheet["diagnosis"]
        ).mean()
        for answer in question.answers
    }
    assert agreement == {
        "'control' is 'normal' and 'case' is 'tumour'": 1,
        "'control' is 'tumour' and 'case' is 'normal'": 0,
    }
    ms.inspect(study).save(study)
    assert "# recode = {" in study.read_text().partition("[cohorts.b]")[2]


def test_opposite_positive_classes_are_asked_about(tmp_path):
    other = (*drawn(1, "b", 15), f'{LABEL}\npositive = "normal"')
    study = written(tmp_path, a=(*drawn(0, "a"), LABEL), b=other)
    with pytest.raises(ms.OpenQuestionsError, match="Do the names mean the same") as asked:
        ms.load(study)
    assert ms.load(study, **asked.value.questions[0].answers[0].options).classes[-1] == "tumour"


def test_a_sample_measured_again_under_another_id_is_one_patient(tmp_path):
    (first, sheet), (second, other_sheet) = drawn(0, "a"), drawn(1, "b")
    second.iloc[:6] = np.random.default_rng(0).poisson(3 * first.iloc[:6])
    other_sheet.loc[:5, "diagnosis"] = sheet["diagnosis"][:6]
    cohort = ms.load(written(tmp_path, a=(first, sheet, LABEL), b=(second, other_sheet, LABEL)))
    assert cohort.patients.nunique() == 74
    assert cohort.patients.iloc[40:46].tolist() == cohort.patients.iloc[:6].tolist()


def test_a_few_shared_patient_ids_are_one_patient_and_never_on_both_sides(tmp_path):
    cohorts = {}
    for seed, name in enumerate("ab"):
        counts, sheet = drawn(seed, name)
        people = [f"P{35 * seed + number}" for number in range(40)]
        cohorts[name] = (counts, sheet.assign(donor=people), f'{LABEL}\ngroup = "donor"')
    cohort = ms.load(written(tmp_path, **cohorts))
    assert cohort.patients.nunique() == 75
    assert any("5 patients of b are also in a" in entry.message for entry in cohort.log)


def test_two_numberings_from_one_are_asked_about(tmp_path):
    study = written(tmp_path, a=(*drawn(0, "s"), LABEL), b=(*drawn(1, "s"), LABEL))
    with pytest.raises(ms.OpenQuestionsError, match="same people") as asked:
        ms.load(study)
    answers = asked.value.questions[0].answers
    assert [ms.load(study, **answer.options).patients.nunique() for answer in answers] == [40, 80]


def test_follow_up_is_put_in_one_unit_and_unlike_outcomes_are_refused(tmp_path):
    (first, sheet), (second, other_sheet) = drawn(0, "a"), drawn(1, "b", 15)
    days = np.random.default_rng(0).exponential(900, 70).round() + 1
    sheet = sheet.assign(days=days[:40], died=[0, 1] * 20)
    other_sheet = other_sheet.assign(years=days[40:] / 365.25, dead=[0, 1] * 15)
    in_days = (first, sheet, 'time = "days"\nevent = "died"')
    in_years = (second, other_sheet, 'time = "years"\nevent = "dead"')
    follow_up = ms.load(written(tmp_path, a=in_days, b=in_years)).numeric
    np.testing.assert_allclose(follow_up.times, days)
    with pytest.raises(ms.InputError, match="'a' has survival and 'b' has classes"):
        ms.load(written(tmp_path, a=in_days, b=(second, other_sheet, LABEL)))
