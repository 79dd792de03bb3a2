"""Samples on another scale, or beyond every class, get right calls or none."""

import json

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms


def log_rpm(counts):
    return np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)


@pytest.fixture(scope="module")
def on_logs(lab):
    counts, sheet = lab.cohort()
    return lab.fit(log_rpm(counts), sheet).panel


@pytest.fixture(scope="module")
def new(lab):
    return lab.cohort(seed=1)


@pytest.mark.parametrize(
    "changed",
    [lambda logs: logs - 2, lambda logs: logs * np.log(2), lambda logs: logs * 0.7 + 3.5],
    ids=["lower", "natural", "compressed"],
)
def test_another_scale_gets_no_call_in_a_batch_or_alone(on_logs, new, changed):
    logs = changed(log_rpm(new[0]))
    together = ms.predict(on_logs, logs)
    assert together.table["predicted"].isna().all()
    assert "another platform" in " ".join(together.warnings)
    alone = pd.concat(on_logs.predict(logs.iloc[[row]]) for row in range(4))
    assert alone["predicted"].isna().all()
    assert alone["score"].tolist() == together.table["score"].head(4).tolist()


def test_markers_beyond_every_class_get_no_call(fits, new):
    panel, counts = fits["classes"].panel, new[0].copy()
    counts[list(panel.markers)] *= 5
    found = ms.predict(panel, counts, new[1], label="diagnosis")
    assert found.table["predicted"].isna().all()
    assert found.table["flag"].ne("").all()
    assert found.performance.auc.value > 0.8
    assert not found.performance.has_calls
    assert found.summary()["sensitivity_interval"] is None


def test_one_failed_marker_costs_only_that_sample_its_call(fits, new):
    panel, counts = fits["classes"].panel, new[0].copy()
    counts.loc["S002", panel.markers[0]] = 0
    table = panel.predict(counts)
    assert table.loc["S002", "flag"] == "far outside the training data"
    assert pd.isna(table.loc["S002", "predicted"])
    assert table["predicted"].count() >= len(table) - 2


@pytest.mark.parametrize("seed", range(3))
def test_a_batch_from_one_end_of_the_outcome_is_no_shift(lab, each_outcome, seed):
    counts, sheet = lab.cohort((30, 30), seed=10 + seed)
    for _, rows in sheet.groupby("diagnosis"):
        for size in (6, 30):
            found = ms.predict(each_outcome[0].panel, counts.loc[rows.index[:size]])
            assert "no calls" not in found.headline


@pytest.mark.parametrize("seed", range(6))
def test_a_small_study_calls_its_own_population_but_not_a_shifted_one(seed):
    """Among miRNAs of one level, the highest in training are so by chance, and then fall back."""
    logs = pd.DataFrame(np.random.default_rng(seed).normal(8, 1, (336, 800))).add_prefix("probe_")
    logs.iloc[1::2, :5] += 1.2
    panel = ms.PanelClassifier(scale="log").fit(logs[:36], np.arange(36) % 2).panel_
    assert panel.predict(logs[36:], scale="log")["predicted"].notna().mean() > 0.97
    assert panel.predict(logs[36:] - 1.5, scale="log")["predicted"].isna().all()


@pytest.mark.parametrize("labelled", [False, True])
def test_a_blank_sample_keeps_its_row(fits, new, labelled, tmp_path):
    counts = new[0].astype("Int64")
    counts.iloc[3] = pd.NA
    counts.to_csv(tmp_path / "counts.csv")
    options = {"samples": new[1], "label": "diagnosis"} if labelled else {}
    table = ms.predict(fits["classes"].panel, tmp_path / "counts.csv", **options).table
    assert table.index.tolist() == counts.index.tolist()
    assert table["flag"].iloc[3] == "too little measured to score"
    assert table["score"].isna().tolist() == [row == 3 for row in range(len(counts))]


def test_predict_repeats_a_failed_holdout(lab, tmp_path):
    counts, sheet = lab.cohort((70, 70))
    sheet["set"] = np.where(np.arange(len(sheet)) % 2, "training", "validation")
    held = sheet["set"] == "validation"
    sheet.loc[held, "diagnosis"] = np.random.default_rng(0).permutation(sheet["diagnosis"][held])
    result = lab.fit(counts, sheet, holdout="set=validation")
    result.panel.save(tmp_path / "panel.json")
    warning = ms.predict(tmp_path, counts[held]).warnings[0]
    assert f"but AUC {result.holdout.performance.auc.value:.2f}" in warning
    assert "Do not rely" in warning


def test_a_panel_without_a_figure_predicts(fits, new, tmp_path):
    content = json.loads(fits["classes"].panel.to_json())
    content["validation"] |= {"auc": None}
    (tmp_path / "panel.json").write_text(json.dumps(content))
    assert ms.predict(tmp_path, new[0]).table["predicted"].count() > 70
    assert "no figure" in str(ms.validate(tmp_path, *new, label="diagnosis").verdict)


def test_members_claim_only_what_is_known(fits):
    panel = fits["classes"].panel
    changes = panel.members()["log_fold_change"]
    in_log10 = panel.model_copy(update={"log_base": 10.0}).members()
    np.testing.assert_allclose(in_log10["log_fold_change"], changes * np.log2(10))
    unknown = panel.model_copy(update={"direction_known": False}).members()
    assert unknown["difference"].tolist() == changes.tolist()
    assert set(unknown["direction"]) <= {"higher values", "lower values"}


def test_a_clinical_panel_names_what_it_lacks(lab, new):
    panel = lab.fit(*lab.cohort(), include="age,sex").panel
    with pytest.raises(ms.InputError, match="also needs 'sex'"):
        panel.predict(new[0], new[1].drop(columns="sex"))
    sheet = new[1].astype({"age": float})
    sheet.loc["S001", "age"] = np.nan
    assert panel.predict(new[0], sheet).loc["S001", "flag"] == "not known: age"
    assert ms.validate(panel, *new, label="diagnosis").check("covariates").details.gain.low > 0


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["same", "lower", "natural_log", "log_of_counts", "raised_counts"])
def test_the_shifted_cohorts(lab, data, name):
    folder = data.parent / "cases" / "meaning" / "shifted_cohort"
    training = "train_counts.csv" if name == "raised_counts" else "train.csv"
    calls = lab.fit(folder / training, pd.read_csv(folder / "sheet.csv")).panel.predict(
        folder / f"{name}.csv"
    )
    calls = calls["predicted"].dropna()
    labels = pd.read_csv(folder / "new_sheet.csv", index_col=0)["diagnosis"]
    assert (calls != labels[calls.index]).sum() <= 3
    assert name != "same" or len(calls) == len(labels)
