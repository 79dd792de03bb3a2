"""Validating and scoring published signatures, and naming miRNAs to a fit."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import mirsieve as ms
from mirsieve.mirnas import match_typed
from mirsieve.ui.cli import main

FORMULA = "0.4 \u00d7 miR-21-5p \u2212 0.3 \u00d7 miR-126"
REAL = ["21", "126", "215", "16-1", "16-2", "199a-1"]
OUTCOMES = {
    "classes": {"label": "diagnosis", "ignore": ["days", "died", "weight"]},
    "survival": {"time": "days", "event": "died", "ignore": ["diagnosis", "weight"]},
    "quantity": {"quantity": "weight", "ignore": ["diagnosis", "days", "died"]},
}


@pytest.fixture(scope="module")
def tables():
    """Simulated counts of precursors, in which mir-21 rises and mir-126 falls with disease."""
    rng, n = np.random.default_rng(0), 120
    ill = np.arange(n) % 2
    logs = rng.normal(8, 1.5, 150) + rng.normal(0, 0.6, (n, 150))
    logs[:, :2] += np.outer(ill, [1, -1])
    names = [f"hsa-mir-{name}" for name in [*REAL, *range(3115, 3259)]]
    ids = pd.Index([f"S{row}" for row in range(n)], name="sample")
    death, end = rng.exponential(900 * np.exp(-2.0 * ill)), rng.uniform(0, 2500, n)
    sheet = {
        "diagnosis": np.where(ill, "tumour", "normal"),
        "days": np.minimum(death, end).round() + 1,
        "died": (death < end).astype(int),
        "weight": (60 + 20 * ill + rng.normal(0, 5, n)).round(1),
        "age": rng.integers(40, 80, n),
    }
    return pd.DataFrame(rng.poisson(2**logs), ids, names), pd.DataFrame(sheet, ids)


def loaded(tables, outcome="classes", **options):
    counts, sheet = tables
    chosen = dict(OUTCOMES[outcome])
    return ms.load(counts, sheet.drop(columns=chosen.pop("ignore")), **chosen, **options)


@pytest.fixture(scope="module")
def cohort(tables):
    return loaded(tables)


def log_rpm(counts):
    return np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)


def test_the_weights_are_applied_as_printed(tables, cohort):
    logs, ill = log_rpm(tables[0]), tables[1]["diagnosis"] == "tumour"
    by_hand = 0.4 * logs["hsa-mir-21"] - 0.3 * logs["hsa-mir-126"] + 2
    result = ms.validate(f"{FORMULA} + 2", cohort)
    scores = result.predictions.set_index("sample")["score"]
    assert scores[by_hand.index].to_numpy() == pytest.approx(by_hand.to_numpy())
    assert result.auc == pytest.approx(roc_auc_score(ill, by_hand))
    assert (result.verdict.status, result.cross_validated) == ("holds", False)
    assert result.random_p < 0.01
    assert "log2 of reads per million" in str(result.verdict)
    turned = ms.validate("0.3 miR-126 - 0.4 miR-21", cohort)
    assert turned.auc == pytest.approx(1 - result.auc)
    assert (turned.verdict.status, turned.check("direction").status) == ("fails", "warning")


def test_directions_weigh_standardised_levels(tables, cohort):
    logs = log_rpm(tables[0])
    z = (logs - logs.mean()) / logs.std()
    scores = ms.predict("miR-21 up, miR-126 down", cohort).table["score"]
    assert scores.to_numpy() == pytest.approx((z["hsa-mir-21"] - z["hsa-mir-126"])[scores.index])


def test_ct_runs_the_other_way(tables, cohort):
    cts = loaded((40 - log_rpm(tables[0]), tables[1]), scale="ct")
    ratio = ms.validate("miR-21/miR-126", cohort).auc
    assert ratio > 0.9
    for table in (cohort, cts):
        assert ms.validate("miR-21/miR-126", table).auc == pytest.approx(ratio)
        assert ms.validate("Ct(miR-126) - Ct(miR-21)", table).auc == pytest.approx(ratio)
        written_for_ct = ms.validate("2 miR-126 - 2 miR-21", table, signature_scale="ct")
        assert written_for_ct.auc == pytest.approx(ratio)


def test_absent_members_are_named_with_their_share(cohort):
    result = ms.validate(f"{FORMULA} + 0.2 miR-21-3p + 0.1 miR-293", cohort)
    assert result.auc == ms.validate(FORMULA, cohort).auc
    coverage = result.summary()["coverage"]
    assert coverage == {"absent": ["miR-21-3p", "miR-293"], "weight_absent": pytest.approx(0.3)}
    assert "30% of the weight" in str(result.verdict)
    with pytest.raises(ms.InputError, match="measures none"):
        ms.validate("2 miR-122", cohort)


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("signature", [FORMULA, "miR-21, miR-126"])
def test_every_outcome_and_no_calibration(tables, outcome, signature):
    result = ms.validate(signature, loaded(tables, outcome), covariates="age")
    assert result.verdict.status == "holds"
    assert result.cross_validated == ("cross-validated" in result.verdict.headline)
    assert result.cross_validated == ("," in signature)
    assert result.check("covariates").summary["adds"]
    claims = {"sensitivity", "accuracy", "brier", "calibration_slope", "mean_absolute_error"}
    assert not claims & set(result.summary()["metrics"])


def test_names_alone_learn_nothing_from_test_rows(cohort):
    noise = [f"hsa-mir-{number}" for number in range(3115, 3175)]
    result = ms.validate(noise, cohort)  # fitted to all 120 patients, these 60 would exceed 0.85
    assert result.auc < 0.65
    assert result.verdict.status != "holds"


def test_a_list_no_better_than_random_ones_does_not_hold(tables):
    counts, sheet = tables
    shifts = np.outer(sheet["diagnosis"] == "tumour", np.resize([1.0, -1.0], counts.shape[1]))
    everything_moves = loaded(((counts * 2**shifts).round().astype(int), sheet))
    result = ms.validate("hsa-mir-3120, hsa-mir-3121", everything_moves)
    assert result.auc > 0.8
    assert result.verdict.status == "inconclusive"
    assert "not shown to beat random" in result.verdict.headline


def test_a_fit_to_a_named_list_is_set_against_random_lists(tables, cohort):
    counts, sheet = tables
    shifts = np.outer(sheet["diagnosis"] == "tumour", np.resize([0.7, -0.7], counts.shape[1]))
    levels = np.log2(counts + 1) + shifts
    quick = {"permutations": 0, "repeats": 1, "jobs": 1}
    ordinary = ms.fit(loaded((levels, sheet), scale="log"), only="mir-3120,mir-3121", **quick)
    assert ordinary.auc > 0.8
    assert "not shown to beat random" in ordinary.verdict.headline
    assert ms.fit(cohort, only="miR-21-5p,miR-126", **quick).verdict.status == "signal"


def test_the_order_of_rows_columns_and_terms_changes_nothing(tables, cohort):
    shuffled = loaded((tables[0].iloc[::-1, ::-1], tables[1]))
    for first, second in [("2 miR-21 + miR-215", "miR-215 + 2 miR-21"), ("miR-21 miR-215",) * 2]:
        a, b = ms.validate(first, cohort), ms.validate(second, shuffled)
        assert (a.auc, a.random_p) == pytest.approx((b.auc, b.random_p))


def test_the_class_of_a_high_score_is_asked_for(tables):
    counts, sheet = tables
    cohort = loaded((counts, sheet.replace({"tumour": "A", "normal": "B"})))
    with pytest.raises(ms.Question, match="Which class"):
        ms.validate(FORMULA, cohort)
    assert ms.validate(FORMULA, cohort, positive="A").auc > 0.9


def test_a_name_map(tables, cohort):
    counts, sheet = tables
    renamed = counts.rename(columns={"hsa-mir-21": "assay 7"})
    names = {"assay 7": "miR-21-5p"}
    result = ms.validate(FORMULA, renamed, sheet[["diagnosis"]], label="diagnosis", names=names)
    assert result.auc == ms.validate(FORMULA, cohort).auc


def test_predict_scores_one_sample_and_refuses_what_it_cannot(tables, cohort):
    alone = ms.predict(FORMULA, tables[0].iloc[:1], scale="counts").table
    among = ms.predict(FORMULA, cohort)
    assert list(alone) == ["score"]
    assert alone.loc["S0", "score"] == pytest.approx(among.table.loc["S0", "score"])
    assert among.performance.auc.value == ms.validate(FORMULA, cohort).auc
    with pytest.raises(ms.InputError, match="names alone"):
        ms.predict("miR-21, miR-126", cohort)
    with pytest.raises(ms.InputError, match="at least 6 samples"):
        ms.predict("miR-21 - miR-126", tables[0].iloc[:3], scale="counts")
    with pytest.raises(ms.InputError, match="no threshold"):
        ms.recalibrate(FORMULA, cohort)
    with pytest.raises(ms.InputError, match="to plan from"):
        ms.plan(FORMULA)
    with pytest.raises(ms.InputError, match=r"2 signatures.*`benchmark`"):
        ms.validate("a = 2 miR-21\nb = 2 miR-126", cohort)


def test_the_command_line(tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables[0].to_csv("counts.csv")
    tables[1][["diagnosis"]].to_csv("samples.csv")
    (tmp_path / "theirs.txt").write_text(FORMULA, encoding="utf-8")
    words = "validate theirs.txt counts.csv --samples samples.csv --label diagnosis --out out"
    assert main([*words.split(), "--signature-scale", "standardised"]) == 0
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert summary["signature"]["formula"] == "0.4 * z(miR-21-5p) - 0.3 * z(miR-126)"
    assert summary["panel"]["name"] == "theirs"
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "Among random signatures" in page
    assert "Confusion matrix" not in page


def test_a_name_without_an_arm_takes_a_precursor_but_never_the_minor_arm():
    assert match_typed(["miR-199a"], ["hsa-mir-199a-1"])["miR-199a"].how == "stem"
    assert not match_typed(["miR-21", "miR-199a-5p"], ["hsa-miR-21-3p", "hsa-mir-199a-1"])


def test_a_fit_finds_named_mirnas_as_a_signature_does(cohort):
    quick = {"permutations": 0, "repeats": 1, "jobs": 1}
    assert ms.fit(cohort, only="miR-21-5p", **quick).panel.mirnas == ("hsa-mir-21",)
    panel = ms.fit(cohort, include="miR-215-5p", exclude="miR-21-5p", **quick).panel
    assert "hsa-mir-215" in panel.mirnas
    assert "hsa-mir-21" not in panel.mirnas
    with pytest.raises(ms.InputError, match=r"no miRNA 'miR-21-3p'. Closest: 'hsa-mir-21'"):
        ms.fit(cohort, only="miR-21-3p", **quick)
    for copy in ("hsa-mir-16-1", "hsa-mir-16-2"):  # both give miR-16-5p, so both are excluded
        with pytest.raises(ms.InputError, match="only one of"):
            ms.fit(cohort, only=copy, exclude="miR-16-5p", **quick)


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("folder", "references"),
    [
        (
            "outcomes/kirc_survival",
            {"kirc_ratio_21_10b": 0.656, "kirc_21_126": 0.633, "rcc_meta_5": 0.543},
        ),
        ("outcomes/lihc_survival", {"hcc_literature_11": 0.651}),
        ("studies/oesophagus_tumour_normal/tcga", {"escc_mathe": 0.954}),
        ("studies/oesophagus_tumour_normal/gse43732", {"escc_mathe": 0.980}),
    ],
)
def test_reference_values(data, folder, references):
    survival = {"time": "days", "event": "died"}
    outcome = survival if "survival" in folder else {"label": "label", "group": "patient"}
    cohort = ms.load(data / folder / "expression.csv.gz", data / folder / "samples.csv", **outcome)
    signatures = ms.read_signatures(data / "signatures/signatures.csv")
    for name, reference in references.items():
        figure = ms.validate(signatures[name], cohort).performance.headline.value
        assert figure == pytest.approx(reference, abs=0.0005)
