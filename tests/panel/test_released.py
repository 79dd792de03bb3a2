"""Panels that a release saved, trained on simulated data. Their files are never edited."""

import json
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.learn.models.catalogue import MODELS
from mirsieve.outcomes.calibration import StoredCalibration
from mirsieve.panel.file import FORMAT_VERSION

RELEASED = Path(__file__).parent / "released"
each_panel = pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)


@each_panel
def test_it_predicts_what_it_did(path):
    panel = ms.Panel.load(path)
    sheet = path.with_name("sheet.csv") if panel.clinical else None
    found = panel.predict(path.with_name(f"{panel.normaliser.scale}.csv"), sheet)
    expected = pd.read_csv(path.with_suffix(".expected.csv"), index_col=0)
    assert found.index.tolist() == expected.index.tolist()
    for name, column in expected.items():
        if found[name].dtype.kind == "f":
            assert found[name].tolist() == pytest.approx(column.tolist(), abs=1e-9, nan_ok=True)
        else:
            assert found[name].fillna("").tolist() == column.fillna("").tolist()


@each_panel
def test_it_opens_whole(path):
    def kept(old, new):
        if isinstance(old, dict):
            return all(key in new and kept(value, new[key]) for key, value in old.items())
        if isinstance(old, list):
            return isinstance(new, list) and len(old) == len(new) and all(map(kept, old, new))
        return old == new

    saved = json.loads(path.read_text()) | {"version": FORMAT_VERSION}
    saved.pop("first_version", None)
    assert kept(saved, json.loads(ms.Panel.load(path).to_json()))


def test_every_model_has_one():
    assert set(MODELS) <= {path.stem for path in RELEASED.glob("*/*.json")}


def test_every_outcome_has_one():
    kinds = {type(ms.Panel.load(path).calibration) for path in RELEASED.glob("2/*.json")}
    assert kinds == set(get_args(get_args(StoredCalibration)[0]))


def test_format_1_withholds_calls_from_a_shifted_batch():
    logs = pd.read_csv(RELEASED / "1" / "log.csv", index_col=0)
    found = ms.predict(RELEASED / "1" / "log.json", logs + 6, scale="log")
    assert found.table["predicted"].isna().all()
    assert found.table["flag"].ne("").all()


def test_format_1_claims_no_direction_or_base_for_its_logs():
    on_logs, on_counts = (ms.Panel.load(RELEASED / "1" / name) for name in ("log.json", "lda.json"))
    assert (on_logs.direction_known, on_logs.log_base) == (False, None)
    assert (on_counts.direction_known, on_counts.log_base) == (True, 2)


def test_format_1_saved_again_as_format_2_is_migrated_alike(tmp_path):
    panel = ms.Panel.load(RELEASED / "1" / "log.json")
    as_then = {"version": 2, "first_version": 1, "direction_known": True, "log_base": 2.0}
    (tmp_path / "panel.json").write_text(json.dumps(json.loads(panel.to_json()) | as_then))
    assert ms.Panel.load(tmp_path).to_json() == panel.to_json()


def test_a_panel_of_unsigned_logs_scores_the_differences_of_ct_that_trained_it(tmp_path):
    levels = np.random.default_rng(0).normal([2, 5, 7, 9], 0.6, (40, 4))
    table = pd.DataFrame(levels, [f"S{n}" for n in range(40)], [f"miR-{n}" for n in range(21, 25)])
    table.iloc[::2, 0] += 1
    panel = ms.PanelClassifier().fit(table, np.arange(40) % 2).panel_
    table.T.to_csv(tmp_path / "new.csv", index_label="miRNA (dCt)")
    assert (panel.direction_known, ms.load(tmp_path / "new.csv").scale) == (False, "ct")
    np.testing.assert_allclose(
        panel.predict(tmp_path / "new.csv")["score"], panel.predict(table)["score"]
    )


@pytest.mark.parametrize("word", ["dCp", "dCrt", "delta cycle threshold"])
def test_format_1_keeps_reading_as_logs_what_it_was_trained_on_as_logs(word, tmp_path):
    panel = ms.Panel.load(RELEASED / "1" / "log.json")
    logs = pd.read_csv(RELEASED / "1" / "log.csv", index_col=0)
    same, turned = tmp_path / "same.csv", tmp_path / "turned.csv"
    logs.T.to_csv(same, index_label=f"miRNA ({word})")
    (logs.mean(axis=None) - logs).T.to_csv(turned, index_label=f"miRNA ({word})")
    expected = panel.predict(logs)["score"].tolist()
    assert panel.predict(same)["score"].tolist() == expected
    assert ms.predict(panel, same).table["score"].tolist() == expected
    with pytest.raises(ms.InputError, match="the table holds Ct values"):
        panel.predict(turned)
