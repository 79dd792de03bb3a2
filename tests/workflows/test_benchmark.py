import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import mirsieve as ms
from mirsieve.evaluate.meta_analysis import pool
from mirsieve.simulate import Population
from mirsieve.ui.cli import main

TRUTH = Population(n_mirnas=200, n_markers=5, effect=1.3)
QUICK = {"permutations": 0, "repeats": 2, "jobs": 1}
OTHERS = [name for name in TRUTH.mirnas if name not in TRUTH.markers]


def drawn(seed, sizes=(40, 40)):
    """Counts and a sheet, under ids and names that a paper could have."""
    study = TRUTH.draw(sizes, seed=seed)
    counts, sheet = (
        table.rename(index=lambda name: f"{seed}{name}") for table in (study.counts, study.sheet)
    )
    return counts.rename(columns=real), sheet.assign(patient=f"{seed}" + sheet["patient"])


def real(name):
    return name.replace("sim-", "hsa-")


def loaded(seed, rename=None, **options):
    counts, sheet = drawn(seed)
    sheet["diagnosis"] = sheet["diagnosis"].replace(rename or {})
    return ms.load(counts, sheet, label="diagnosis", **options)


def log_levels(counts):
    return np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)


@pytest.fixture(scope="module")
def cohorts():
    return {name: loaded(seed) for seed, name in enumerate("abcd")}


@pytest.fixture(scope="module")
def weights():
    counts, sheet = drawn(99, (200, 200))
    means = log_levels(counts).groupby(sheet["diagnosis"]).mean()
    return (means.loc["tumour"] - means.loc["normal"])[list(map(real, TRUTH.markers))].to_dict()


@pytest.fixture(scope="module")
def fitted(cohorts):
    return ms.fit(cohorts["a"], **QUICK)


@pytest.fixture(scope="module")
def result(cohorts, weights, fitted):
    signatures = {
        "true": weights,
        "ours": fitted,
        "noise": {real(OTHERS[0]): 0.5, real(OTHERS[1]): -0.7},
        "names": list(weights),
        "absent": "0.4 * miR-9999 - 0.3 * miR-9998",
    }
    return ms.benchmark(signatures, cohorts, derived_from={"true": "d"}, covariates="age,sex")


def rows(table, signature):
    return table[table["signature"] == signature].set_index("cohort")


def test_a_formula_is_scored_as_printed(result, cohorts, weights):
    for name, cohort in cohorts.items():
        scores = log_levels(cohort.expression)[list(weights)] @ pd.Series(weights)
        expected = roc_auc_score(cohort.labels == "tumour", scores)
        assert rows(result.table, "true").loc[name, "estimate"] == pytest.approx(
            expected, abs=0.002
        )


def test_figures_agree_with_validate(result, cohorts, weights, fitted):
    for name, tested in {"true": weights, "names": list(weights), "ours": fitted.panel}.items():
        validation, row = ms.validate(tested, cohorts["b"]), rows(result.table, name).loc["b"]
        assert (row["estimate"], row["low"]) == pytest.approx(
            (validation.auc, validation.auc_interval[0])
        )
        if name != "ours":
            assert row["random_p"] == validation.random_p


def test_conclusions_claim_only_what_is_shown(result):
    conclusions = result.pooled.set_index("signature")["conclusion"]
    assert conclusions["true"] == conclusions["ours"] == "holds"
    assert conclusions["names"] == "informative if refitted"
    assert conclusions["noise"] in ("not shown", "in some cohorts")
    assert conclusions["absent"] == "not tested"
    assert result.verdict.status == "holds"
    assert "ours is ahead of noise" in str(result.verdict)
    assert "Only 3 cohorts show little" in str(result.verdict)
    assert any(text.startswith("absent in a") and "Not scored" in text for text in result.warnings)


def test_what_works_in_its_only_cohort_is_not_counted_as_failing(cohorts, weights, fitted):
    two = {name: cohorts[name] for name in ("a", "b")}
    headline = ms.benchmark({"ours": fitted, "true": weights}, two).verdict.headline
    assert "ours works in the only one" in headline
    assert "not shown" not in headline


def test_a_cohort_of_derivation_is_shown_but_not_pooled(result):
    table = rows(result.table, "true")
    assert table["estimate"].notna().all()
    assert table["pooled"].tolist() == [True, True, True, False]
    expected = pool(table["transformed"][:3], table["transformed_error"][:3] ** 2)
    row = result.pooled.set_index("signature").loc["true"]
    for name in ("estimate", "low", "high", "prediction_low", "prediction_high"):
        assert row[name] == pytest.approx(expit(getattr(expected, name)))


def test_differences_are_of_the_figures_and_paired(result):
    table, gaps = result.table, rows(result.differences, "true")
    expected = rows(table, "true")["estimate"] - rows(table, "ours")["estimate"]
    np.testing.assert_allclose(gaps["estimate"][:4], expected)
    assert gaps.loc["(pooled)", "n_patients"] == 160  # b and c are independent of both
    itself = result.difference("true", "true")
    assert (itself["high"][:4] < 0.03).all()  # unpaired, it would be several times that


def test_added_value(result):
    assert rows(result.added_value, "true")["adds"].all()
    assert (rows(result.added_value, "true")["gain_low"] > 0).all()
    assert rows(result.added_value, "noise")["adds"].sum() <= 1


def test_a_score_that_a_clinical_variable_explains_does_not_add(cohorts, weights):
    counts, sheet = drawn(1)
    noise = np.random.default_rng(0).normal(0, 0.05, len(sheet))
    sheet["grade"] = (log_levels(counts)[list(weights)] @ pd.Series(weights) + noise).round(2)
    with_grade = ms.load(counts, sheet, label="diagnosis", columns={"grade": "disease"})
    result = ms.benchmark(weights, {"b": with_grade, "c": cohorts["c"]}, covariates="grade")
    assert result.added_value["adds"].tolist() == [False]
    assert any("In c, nothing is adjusted for 'grade'" in text for text in result.warnings)


def test_training_patients_are_judged_out_of_fold(result, fitted, cohorts, tmp_path):
    ms.save(fitted, tmp_path / "ours")
    from_folder = ms.benchmark(tmp_path / "ours", cohorts)
    for row in (rows(each.table, "ours").loc["a"] for each in (result, from_folder)):
        assert (row["scoring"], row["pooled"]) == ("out of fold", False)
        assert (row["estimate"], row["low"]) == pytest.approx((fitted.auc, fitted.auc_interval[0]))


def test_training_patients_are_not_scored_without_those_predictions(fitted, cohorts, tmp_path):
    fitted.panel.save(tmp_path / "shared.json")
    counts, sheet = drawn(0)
    renamed = ms.load(
        counts.rename(index="x{}".format), sheet.rename(index="x{}".format), label="diagnosis"
    )
    for panel, cohort in [
        (fitted.panel, cohorts["a"]),
        (tmp_path / "shared.json", renamed),
        (fitted, renamed),
    ]:
        row = ms.benchmark(panel, {"a": cohort, "b": cohorts["b"]}).table.iloc[0]
        assert np.isnan(row["estimate"])
        assert "trained the panel" in row["note"]


def test_a_few_training_patients_are_left_out(fitted, weights):
    (old, old_sheet), (new, new_sheet) = drawn(0), drawn(5)
    mixed = ms.load(
        pd.concat([old[:20], new]), pd.concat([old_sheet[:20], new_sheet]), label="diagnosis"
    )
    result = ms.benchmark({"ours": fitted, "true": weights}, mixed)
    assert set(result.predictions.query("signature == 'ours'")["sample"]) == set(new.index)
    alone = ms.benchmark({"ours": fitted, "true": weights}, loaded(5))
    assert result.differences["estimate"][0] == pytest.approx(alone.differences["estimate"][0])


def test_a_fit_of_several_studies_is_judged_by_its_left_out_studies(study_file):
    fitted = ms.fit(ms.load(study_file), **QUICK)
    table = ms.benchmark(fitted, study_file).table
    assert set(table["scoring"]) == {"out of fold"}
    assert table["estimate"].mean() == pytest.approx(fitted.auc)
    in_fit = fitted.tables()["studies"].sort_values("study")
    np.testing.assert_allclose(table[["low", "high"]], in_fit[["low", "high"]])


def test_the_same_patients_are_pooled_once(cohorts, weights):
    result = ms.benchmark(weights, {"a": cohorts["a"], "again": cohorts["a"]})
    assert result.table["pooled"].sum() == 1
    assert result.verdict.status == "inconclusive"


def test_a_signature_that_is_mostly_absent_is_not_pooled(cohorts, weights):
    table = ms.benchmark(weights | {"miR-9999": 100.0}, cohorts).table
    assert table["estimate"].notna().all()
    assert not table["pooled"].any()


def test_the_order_of_rows_columns_and_signatures_does_not_matter(result, weights):
    counts, sheet = drawn(1)
    turned = ms.load(counts.iloc[::-1, ::-1], sheet, label="diagnosis")
    table = ms.benchmark({"names": list(weights)[::-1], "true": weights}, {"b": turned}).table
    for name in ("names", "true"):
        columns = ["estimate", "low", "random_p", "random_median"]
        expected = rows(result.table, name).loc[["b"], columns]
        np.testing.assert_allclose(rows(table, name)[columns], expected)


def test_classes_of_other_names_correspond_by_their_known_positives(
    result, cohorts, weights, fitted
):
    other = loaded(1, {"tumour": "A", "normal": "B"}, positive="A")
    renamed = ms.benchmark({"true": weights, "ours": fitted}, {"c": cohorts["c"], "b": other})
    for name in ("true", "ours"):
        assert (
            rows(renamed.table, name)["estimate"]["b"] == rows(result.table, name)["estimate"]["b"]
        )
    assert "'A' against 'B'" in renamed.warnings[0]


def test_one_known_positive_orders_the_same_names_elsewhere(weights):
    names = {"tumour": "A", "normal": "B"}
    result = ms.benchmark(weights, {"b": loaded(1, names, positive="A"), "c": loaded(2, names)})
    assert (result.table["low"] > 0.5).all()


def test_a_panel_follows_its_classes_by_name(result, fitted):
    table = ms.benchmark(fitted, loaded(1, positive="normal")).table
    assert table["estimate"][0] == pytest.approx(rows(result.table, "ours")["estimate"]["b"])


@pytest.mark.parametrize(
    ("first", "second", "asked"),
    [
        ({}, {"rename": {"tumour": "A", "normal": "B"}}, "Which is which"),
        ({}, {"positive": "normal"}, "Do the names mean the same"),
        (*[{"rename": {"tumour": "A", "normal": "B"}}] * 2, "should a higher score"),
    ],
)
def test_classes_that_are_not_known_to_correspond_are_asked_about(weights, first, second, asked):
    with pytest.raises(ms.OpenQuestionsError, match=asked):
        ms.benchmark(weights, {"b": loaded(1, **first), "c": loaded(2, **second)})


def numeric_cohort(seed, weights, kind):
    counts, sheet = drawn(seed)
    rng = np.random.default_rng(seed)
    score = log_levels(counts)[list(weights)] @ pd.Series(weights)
    score = (score - score.mean()) / score.std()
    sheet = sheet[["age"]].assign(
        size=score + rng.normal(size=len(score)),
        days=np.ceil(1000 * rng.exponential(np.exp(-score))),
        died=(rng.random(len(score)) < 0.7).astype(int),
    )
    outcome = {"quantity": "size"} if kind == "r2" else {"time": "days", "event": "died"}
    return ms.load(counts, sheet, **outcome), score


@pytest.mark.parametrize("kind", ["c_index", "r2"])
def test_survival_and_quantities(weights, kind, tmp_path):
    made = {name: numeric_cohort(seed, weights, kind) for seed, name in enumerate("abc")}
    cohorts = {name: cohort for name, (cohort, _) in made.items()}
    backwards = {name: -weight for name, weight in weights.items()}
    signatures = {"true": weights, "backwards": backwards, "names": list(weights)}
    result = ms.benchmark(
        signatures | {"ours": ms.fit(cohorts["a"], **QUICK)}, cohorts, covariates="age"
    )
    pooled, table = result.pooled.set_index("signature"), rows(result.table, "true")
    assert pooled["conclusion"][["true", "backwards"]].tolist() == ["holds", "not shown"]
    assert table["estimate"].min() < pooled["estimate"]["true"] < table["estimate"].max()
    assert rows(result.table, "ours")["scoring"].tolist() == ["out of fold", "locked", "locked"]
    assert rows(result.added_value, "true")["adds"].all()
    if kind == "r2":
        cohort, score = made["b"]
        explained = np.corrcoef(score, cohort.sheet["size"].astype(float))[0, 1] ** 2
        assert table["estimate"]["b"] == pytest.approx(explained, abs=0.02)
    assert tmp_path / "report.html" in ms.save(result, tmp_path)


def test_three_classes_take_panels_and_names_but_no_formula():
    truth = Population(n_mirnas=100, n_classes=3, effect=2.0)
    draws = {name: truth.draw((20, 20, 20), seed=seed) for seed, name in enumerate("ab")}
    cohorts = {
        name: ms.load(d.counts.rename(columns=real), d.sheet, label="diagnosis")
        for name, d in draws.items()
    }
    cohorts["b"] = replace(cohorts["b"], classes=cohorts["b"].classes[::-1])
    fitted, names = ms.fit(cohorts["a"], **QUICK), list(map(real, truth.markers))
    table = ms.benchmark({"ours": fitted, "names": names, "sum": f"2 * {names[0]}"}, cohorts).table
    assert rows(table, "ours")["estimate"]["a"] == pytest.approx(fitted.auc, abs=0.002)
    assert (table["estimate"][:4] > 0.85).all()
    assert "only two classes" in rows(table, "sum")["note"]["a"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"derived_from": "signature=e"}, "names no cohort 'e'"),
        ({"derived_from": {"other": "a"}}, "names no signature 'other'"),
        ({"reference": "other"}, "names no signature 'other'"),
        ({"covariates": "stage"}, "no cohort has a column 'stage'"),
        ({"label": "sex"}, "options of loading"),
    ],
)
def test_bad_options_are_refused(cohorts, weights, options, message):
    with pytest.raises(ms.InputError, match=message):
        ms.benchmark(weights, cohorts, **options)


def test_unlike_outcomes_and_nothing_to_test_are_refused(cohorts, weights, fitted):
    survival, _ = numeric_cohort(1, weights, "c_index")
    for signatures, tested_in, message in [
        (weights, {"a": cohorts["a"], "b": survival}, "one kind of outcome"),
        (fitted, survival, "another kind of outcome"),
        (None, cohorts, "nothing to test"),
        ("2 * miR-9999", cohorts, "Nothing could be scored"),
    ]:
        with pytest.raises(ms.InputError, match=message):
            ms.benchmark(signatures, tested_in)


@pytest.fixture
def study_file(tmp_path):
    lines = []
    for seed, name in enumerate("abc"):
        counts, sheet = drawn(seed)
        counts.to_csv(tmp_path / f"{name}.csv")
        sheet.to_csv(tmp_path / f"{name}_sheet.csv")
        lines += [
            f"[cohorts.{name}]",
            f'expression = "{name}.csv"',
            f'samples = "{name}_sheet.csv"',
        ]
        lines.append('label = "diagnosis"')
    (tmp_path / "study.toml").write_text("\n".join(lines))
    return tmp_path / "study.toml"


def test_the_command_and_the_study_file_give_the_same(study_file, weights, tmp_path, capsys):
    name = "=<b>x"
    table = pd.DataFrame(
        {"signature": name, "mirna": list(weights), "coefficient": weights.values()}
    )
    table.to_csv(tmp_path / "theirs.csv", index=False)
    (tmp_path / "list.txt").write_text(", ".join(weights))
    files, out = [str(tmp_path / "theirs.csv"), str(tmp_path / "list.txt")], tmp_path / "out"
    words = ["--signature", *files, "--derived-from", f"{name}=a", "--out", str(out)]
    assert main(["benchmark", str(study_file), *words]) == 0
    assert "holds in the independent cohorts" in capsys.readouterr().out
    assert "<b>x" not in (out / "report.html").read_text()
    assert {"forest.svg", "grid.svg"} <= {path.name for path in (out / "figures").iterdir()}

    section = '\n[benchmark]\nsignature = ["theirs.csv", "list.txt"]\n'
    section += f'derived_from = {{ "{name}" = ["a"] }}'
    study_file.write_text(study_file.read_text() + section)
    summary = json.loads((out / "summary.json").read_text())
    assert ms.benchmark(None, study_file).summary()["pooled"] == summary["pooled"]


def real_cohorts(data, name):
    studies = pd.read_csv(data / "studies/studies.csv").query("set == @name")
    return {
        row.study: ms.load(
            data / "studies" / name / row.study / "expression.csv.gz",
            data / "studies" / name / row.study / "samples.csv",
            label="label",
            group="patient",
            positive=row.positive,
            scale=row.scale,
        )
        for row in studies.itertuples()
    }


@pytest.mark.real_data
def test_published_signatures_give_the_reference_values(data):
    signatures = data / "signatures/signatures.csv"
    survival = {
        name: ms.load(
            folder / "expression.csv.gz", folder / "samples.csv", time="days", event="died"
        )
        for name in ("kirc", "lihc")
        for folder in [data / "outcomes" / f"{name}_survival"]
    }
    results = [
        ms.benchmark(signatures, each)
        for each in (survival, real_cohorts(data, "oesophagus_tumour_normal"))
    ]
    figures = pd.concat(result.table for result in results).set_index(["signature", "cohort"])
    expected = {
        ("kirc_ratio_21_10b", "kirc"): 0.656,
        ("kirc_21_126", "kirc"): 0.633,
        ("rcc_meta_5", "kirc"): 0.543,
        ("hcc_literature_11", "lihc"): 0.651,
        ("escc_mathe", "tcga"): 0.954,
        ("escc_mathe", "gse43732"): 0.980,
    }
    assert figures["estimate"][list(expected)].round(3).to_dict() == expected


@pytest.mark.real_data
def test_nothing_holds_across_four_different_cancers(data):
    cohorts = real_cohorts(data, "digestive_cancer_serum")
    signatures = ms.read_signatures(data / "signatures/signatures.csv")
    signatures |= {name: ms.fit(cohort, **QUICK) for name, cohort in cohorts.items()}
    result = ms.benchmark(signatures, cohorts)
    assert result.verdict.status != "holds"
    assert not {"holds", "in one cohort"} & set(result.pooled["conclusion"])
