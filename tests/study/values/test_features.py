import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.core.errors import InputError


def test_controls_and_copies_of_the_label_are_no_candidates(counts):
    table = counts([f"S{n}" for n in range(24)])
    extra = {"cel-miR-39-3p": 900, "UniSp6": 70, "novel_1": range(24), "y": ["a", "b"] * 12}
    copies = {"probe_17": [0, 1] * 12, "probe_18": [1, 3, 2, 4] * 6}
    cohort = load(table.assign(**extra, **copies), label="y")
    assert list(cohort.expression) == [*table, "novel_1"]
    assert list(cohort.controls) == ["cel-miR-39-3p", "UniSp6"]


def test_a_worm_keeps_its_own_mirnas(small_study):
    table = small_study[0].rename(columns=lambda name: name.replace("hsa", "cel"))
    assert list(load(table).expression) == list(table)


def test_one_column_per_mirna():
    names = [
        "hsa-mir-16-2:hsa-miR-16-5p",
        "hsa-mir-16-1:hsa-miR-16-5p",
        "hsa-miR-16-5p:0:TC",
        "hsa-mir-16-1:hsa-miR-16-1-3p",
    ]
    table = pd.DataFrame([[104, 100, 7, 3], [200, 202, 8, 4]], index=["a", "b"], columns=names)
    assert load(table).expression.to_dict("list") == {
        names[1]: [104, 202],
        names[2]: [7, 8],
        names[3]: [3, 4],
    }
    assert load(table / 10, scale="log").expression[names[1]].tolist() == pytest.approx(
        [10.2, 20.1]
    )


def test_aliases_rename_only_what_is_certain(tmp_path):
    aliases = tmp_path / "aliases.txt"
    aliases.write_text(
        "MI0000077\thsa-mir-21;\nMIMAT0000076\thsa-miR-21;hsa-miR-21-5p;\n"
        "MIMAT0000685\thsa-miR-34b;hsa-miR-34b*;hsa-miR-34b-5p;\n"
        "MIMAT0004676\thsa-miR-34b;hsa-miR-34b-3p;\n"
    )
    names = ["hsa.miR.21", "hsa-miR-34b", "MIMAT0000685", "novel_1"]
    cohort = load(pd.DataFrame([[100, 200, 300, 400]], columns=names), aliases=aliases)
    assert list(cohort.expression) == ["hsa-miR-21-5p", "hsa-miR-34b", "hsa-miR-34b-5p", "novel_1"]
    assert any("more than one miRNA: 'hsa-miR-34b'" in one.message for one in cohort.log)
    with pytest.raises(InputError, match="does not exist"):
        load(cohort.expression, aliases=tmp_path / "absent.txt")


def test_tables_join_on_shared_mirnas_across_species(counts):
    human = counts(["A", "B"])
    mouse = counts(["A", "C"], 30, seed=1).rename(columns=lambda name: f"mmu{name[3:]}")
    cohort = load([human, mouse.iloc[:, ::-1]], label="source")
    assert cohort.labels.tolist() == ["table 1", "table 1", "table 2", "table 2"]
    assert cohort.patients.nunique() == 4
    expected = np.vstack([human.iloc[:, :30], mouse])
    np.testing.assert_array_equal(cohort.expression[[name[4:] for name in mouse]], expected)
    assert any("30 shared miRNAs" in one.message for one in cohort.log)


def test_tables_of_different_kinds_are_not_joined(counts):
    first, second = counts(["A", "B"]), counts(["C", "D"], seed=1)
    for scale in (None, "linear"):
        with pytest.raises(InputError, match="different scales"):
            load([first, np.log2(second + 1)], scale=scale)
    with pytest.raises(InputError, match='`scale="linear"`'):
        load([first, second / 1.2345])
    with pytest.raises(InputError, match="share no miRNA"):
        load([first, second.rename(columns=lambda name: name[:-3].lower())])
