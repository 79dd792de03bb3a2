"""What a person or a saved study says of the values is obeyed, and what is open is asked."""

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.core.decisions import OpenQuestionsError
from mirsieve.mirnas.names import match_names


@pytest.fixture
def plate():
    """Simulated Cts of noise, in which the cases had four times the RNA."""
    rng = np.random.default_rng(0)
    loaded = np.repeat([[0], [-2]], 30, axis=0) + rng.normal(0, 0.7, (60, 1))
    cts = (rng.uniform(24, 30, 6) + loaded + rng.normal(0, 0.4, (60, 6))).round(2)
    names = [*(f"mean_mir{number}" for number in (21, 93, 126, 150, 221)), "mean_ACTB"]
    table = pd.DataFrame(cts, [f"s{number}" for number in range(60)], names)
    return table.assign(arm=np.repeat(["control", "case"], 30))


def quick_fit(cohort):
    return ms.fit(cohort, permutations=0, repeats=1, jobs=1)


def test_the_mean_of_a_reference_gene_is_a_reference(plate):
    result = quick_fit(ms.load(plate, label="arm", scale="ct"))
    assert result.panel.references == ("mean_ACTB",)
    assert result.auc < 0.7


def test_any_column_can_be_named_as_the_reference(plate):
    plate = plate.rename(columns={"mean_ACTB": "Hk7"})
    result = quick_fit(ms.load(plate, label="arm", scale="ct", reference_columns="Hk7"))
    assert result.panel.references == ("Hk7",)
    assert result.auc < 0.7
    assert result.panel.predict(plate)["score"].notna().all()
    with pytest.raises(ms.InputError, match="no column 'Hk8'"):
        ms.load(plate, label="arm", scale="ct", reference_columns="Hk8")


def test_cts_under_an_unknown_name_raise_a_question_whose_answers_work(plate):
    table = plate.rename(columns={"mean_ACTB": "Hk7"}).assign(bmi=np.tile([22.5, 31.1, 26.8], 20))
    with pytest.raises(OpenQuestionsError, match="under 'Hk7' look like Cts") as asked:
        ms.load(table, scale="ct")
    (question,) = asked.value.questions
    cohorts = [ms.load(table, scale="ct", **answer.options) for answer in question.answers]
    assert [cohort.usual_references for cohort in cohorts] == [["Hk7"], []]


def test_a_few_whole_numbers_in_the_range_of_cts_raise_a_question(plate):
    table = plate.iloc[:, :5].round()
    with pytest.raises(OpenQuestionsError, match="read counts or rounded Cts") as asked:
        ms.load(table)
    assert [ms.load(table, scale=one).scale for one in asked.value.alternatives] == ["counts", "ct"]


@pytest.mark.parametrize("form", ["{0} {1}", "{1} {0}", "{0}_{1}", "{0}|{1}", "{0} ({1})"])
def test_a_mature_name_beside_its_hairpin_is_the_mature_mirna(form):
    pairs = [
        ("hsa-miR-21-5p", "hsa-mir-21"),
        ("hsa-miR-16-5p", "hsa-mir-16-1"),
        ("hsa-miR-16-5p", "hsa-mir-16-2"),
        ("hsa-let-7a-5p", "hsa-let-7a-1"),
        ("hsa-let-7a-5p", "hsa-let-7a-2"),
    ]
    names = [form.format(*pair) for pair in pairs]
    table = pd.DataFrame([[900, 80, 80, 70, 71], [600, 95, 95, 60, 60]], ["A", "B"], names)
    expression = ms.load(table).expression
    assert expression.to_numpy().tolist() == [[900, 80, 71], [600, 95, 60]]
    assert match_names(["hsa-miR-21-5p"], expression) == {"hsa-miR-21-5p": names[0]}


def forms(counts):
    logs = np.log2(counts + 1) + np.random.default_rng(0).normal(0, 0.2, counts.shape)
    return {
        "counts": counts,
        "logs with gaps": logs.where(logs > 4),
        "base 10": np.log10(counts + 1),
        "centred": logs - logs.mean(),
        "capped Cts": (38 - logs).clip(upper=33),
        "backwards": 2 ** (25 - logs),
    }


@pytest.mark.parametrize(
    "names",
    [
        ["logs with gaps"],
        ["base 10"],
        ["centred"],
        ["capped Cts"],
        ["backwards"],
        ["counts", "capped Cts", "centred"],
    ],
)
def test_a_saved_study_gives_the_same_values_with_no_guess(realistic, names, tmp_path, monkeypatch):
    paths = [tmp_path / f"table{seed}.csv" for seed in range(len(names))]
    for seed, (name, path) in enumerate(zip(names, paths, strict=True)):
        forms(realistic(seed=seed))[name].to_csv(path)
    options = {"batch": "source"} if len(paths) > 1 else {}
    guessed = ms.load(paths, **options)
    ms.inspect(paths, **options).save(tmp_path / "study.toml")
    monkeypatch.delattr("mirsieve.guess.cohort.guess_cohort")
    read = ms.load(tmp_path / "study.toml")
    pd.testing.assert_frame_equal(read.expression, guessed.expression)
    for field in ("scale", "units", "missing", "undetected"):
        assert getattr(read, field) == getattr(guessed, field)


def test_each_table_has_its_own_value_of_a_list(realistic):
    tables = [forms(realistic(seed=seed))["centred"] for seed in (0, 1)]
    cohort = ms.load([tables[0], -tables[1]], batch="source", scale=["log", "ct"])
    assert cohort.units.direction_known
    for table in tables:
        both = cohort.expression.loc[table.index].corrwith(table)
        assert both.median() * (-1 if cohort.scale == "ct" else 1) > 0.7
    with pytest.raises(ms.InputError, match="lists 3 values for 2 tables"):
        ms.load(tables, scale=["log", "ct", "log"])


def test_an_answer_about_one_study_leaves_another_unsigned(realistic):
    first, second = (forms(realistic(seed=seed))["centred"] for seed in (0, 1))
    tables = [first + 27, second]
    with pytest.raises(OpenQuestionsError, match="table 1 has values"):
        ms.load(tables, batch="source")
    assert ms.load(tables, batch="source", scale="ct").options.scale == ["ct", "unsigned-log"]


def test_a_code_for_not_detected_can_be_given_or_denied(realistic):
    cts = forms(realistic())["capped Cts"]
    assert ms.load(cts).expression.isna().equals(cts == 33)
    assert ms.load(cts, undetected="none").expression.notna().all(axis=None)
    coded = cts.mask(cts == 33, 12.0)
    assert ms.load(coded, scale="ct", undetected="12").expression.isna().equals(cts == 33)
