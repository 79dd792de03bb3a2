"""A guessed key stands in the saved study under the evidence for it."""

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    counts = np.random.default_rng(0).poisson(np.geomspace(5, 5000, 30), (12, 30))
    names = [f"hsa-miR-{number}-5p" for number in range(100, 130)]
    ids = [f"S-{number}" for number in range(12)]
    pd.DataFrame(counts, ids, names).T.to_csv(folder / "counts.csv")
    sheet = {"sample": [name.replace("S-", "s_") for name in ids], "kind": ["LumA", "LumB"] * 6}
    pd.DataFrame(sheet).to_csv(folder / "sheet.csv", index=False)
    ms.inspect(folder / "counts.csv", folder / "sheet.csv", label="kind").save(folder / "s.toml")
    return (folder / "s.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("key", "evidence"),
    [
        ("id_match", "how they are spelled"),
        ("class_order", "do not say which is the disease"),
        ("candidates", "named as small RNAs"),
    ],
)
def test_a_key_has_its_evidence_above_it(study, key, evidence):
    above, is_there, _ = study.partition(f"\n{key} = ")
    assert is_there
    assert evidence in above.rpartition("\n\n")[2]
