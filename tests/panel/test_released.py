"""Panels that a release saved, trained on simulated data. Their files are never edited."""

import json
from pathlib import Path

import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.models.catalogue import MODELS
from mirsieve.panel.migration import FORMAT_VERSION

RELEASED = Path(__file__).parent / "released"
each_panel = pytest.mark.parametrize(
    "path", sorted(RELEASED.glob("*/*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)


@each_panel
def test_it_predicts_what_it_did(path):
    panel = ms.Panel.load(path)
    found = panel.predict(path.with_name(f"{panel.normaliser.scale}.csv"))
    expected = pd.read_csv(path.with_suffix(".expected.csv"), index_col=0, keep_default_na=False)
    assert found.index.tolist() == expected.index.tolist()
    assert found["predicted"].tolist() == expected["predicted"].tolist()
    assert found["flag"].tolist() == expected["flag"].tolist()
    numbers = expected.select_dtypes("number")
    assert found[numbers.columns].to_numpy() == pytest.approx(numbers.to_numpy(), abs=1e-9)


@each_panel
def test_it_opens_whole(path):
    def kept(old, new):
        if isinstance(old, dict):
            return all(key in new and kept(value, new[key]) for key, value in old.items())
        return old == new

    saved = json.loads(path.read_text()) | {"version": FORMAT_VERSION}
    assert kept(saved, json.loads(ms.Panel.load(path).to_json()))


def test_every_model_has_one():
    assert set(MODELS) <= {path.stem for path in RELEASED.glob("*/*.json")}
