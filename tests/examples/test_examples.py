import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest

from mirsieve.evaluate import comparison

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments), "--out", str(tmp_path)])
        runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out

    return run


@pytest.mark.real_data
def test_kidney_stage(run, data, tmp_path):
    papers = data / "annotation" / "miRCancerJune2020.txt"
    printed = run("kidney_stage.py", data / "kirc", "--literature", papers)
    assert "530 samples of 506 patients" in printed
    train, test = (pd.read_csv(tmp_path / "split" / f"{part}.csv") for part in ("train", "test"))
    assert set(train["patient"]).isdisjoint(test["patient"])
    ranking = pd.read_csv(tmp_path / "rank" / "ranking.csv", index_col=0)
    assert {"hsa.mir.28", "hsa.mir.139"} < set(ranking.index[:10])
    kept = pd.read_csv(tmp_path / "prune" / "pruning.csv")["kept"]
    assert f"kept {kept.sum()} of {len(ranking)} miRNAs" in printed


def test_two_tables(run, tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "_TREES", 10)
    monkeypatch.setattr(comparison, "_INNER_TREES", 4)
    printed = run("two_tables.py", "--repeats", 1)
    assert "160 shared miRNAs, ignoring the species" in printed
    table = pd.read_csv(tmp_path / "compare" / "compare.csv", index_col=0)
    assert table.loc["guided-lda", "auc"] > table.loc["plain-lda", "auc"]
    for name in ("heat_map.png", "ladder.png"):
        assert (tmp_path / name).read_bytes().startswith(b"\x89PNG")
