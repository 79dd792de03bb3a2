import shlex

import numpy as np
import pandas as pd
import pytest

from mirsieve import InputError, inspect
from mirsieve.core.errors import as_flag


@pytest.fixture
def files(tmp_path):
    ids = [f"S{n}" for n in range(21)]
    values = np.random.default_rng(0).normal(26, 3, (40, 21)).round(2)
    table = pd.DataFrame(values, index=[f"hsa-miR-{n}" for n in range(40)], columns=ids)
    sheet = pd.DataFrame(
        {"id": ids[1:], "sex": list("fm") * 10, "path stage": ["I", "IIA", "III", "IV", "X"] * 4}
    )
    paths = tmp_path / "my table's.csv", tmp_path / "$sheet.csv"
    table.to_csv(paths[0])
    sheet.assign(age=range(40, 60)).to_csv(paths[1], index=False)
    return paths


def test_it_proposes_a_label_and_a_command(files):
    found = inspect(*files, scale="ct", where={"sex": ["f", "m"]}, leave_out=["S5"])
    assert [(one.column, one.counts) for one in found.candidates] == [
        ("path stage", {"early": 8, "late": 8}),
        ("sex", {"f": 9, "m": 10}),
    ]
    words = shlex.split(found.command)
    assert words[:3] == ["mirsieve", "fit", str(files[0])]
    assert dict(zip(words[3::2], words[4::2], strict=True)) == {
        "--samples": str(files[1]),
        "--label": "path stage",
        "--recode": "stage",
        "--where": "sex=f,m",
        "--leave-out": "S5",
        "--scale": "ct",
        "--out": "results",
    }
    assert (found.n_samples, found.n_mirnas) == (19, 40)
    assert "Not in it: 'S0'" in " ".join(str(found).split())
    assert str(found).endswith(found.command)


def test_an_unclear_scale_is_a_question(files):
    found = inspect(*files, label="sex")
    assert found.scale is None
    assert found.classes == {"f": 10, "m": 10}
    assert {"ct", "log"} <= {answer.options["scale"] for answer in found.questions[0].answers}
    assert "log values" not in str(found)


def test_without_a_sheet_it_asks_for_one(files):
    assert "`samples=`" in inspect(files[0], scale="log").assumption


@pytest.mark.real_data
def test_stages_are_counted_over_primary_tumours(data):
    xena = data / "formats/xena"
    best = inspect(xena / "miRNA_HiSeq_gene.gz", xena / "KIRC_clinicalMatrix.gz").candidates[0]
    assert (best.column, best.counts) == ("pathologic_stage", {"early": 145, "late": 94})


@pytest.mark.real_data
def test_nothing_joined_shows_both_sides(data):
    folder = data / "formats/cbioportal"
    with pytest.raises(InputError, match=r"'TCGA-A6-2670-01'.*'PATIENT_ID' holds 'TCGA-2F-A9KP'"):
        inspect(folder / "data_mirna.txt", folder / "data_clinical_patient.txt")


def test_it_holds_its_proposal_and_the_columns_as_data(files):
    found = inspect(*files, scale="ct", id_column="id", ignore_columns=["sex"], partial_join=True)
    assert found.proposed == {
        "label": "path stage",
        "recode": "stage",
        "partial_join": True,
        "scale": "ct",
        "id_column": "id",
        "ignore_columns": ["sex"],
    }
    assert "--partial-join" in found.command
    assert "--id-column id --ignore-columns sex" in found.command
    age = found.columns[-1]
    assert (age.name, age.span, age.n_missing) == ("age", (40, 59), 1)
    assert found.again(**found.proposed).classes == {"early": 8, "late": 8}
    assert found.again(scale="ct", label="sex").cohort.classes == ("f", "m")


def test_its_text_is_reworded_before_it_is_wrapped(files):
    lines = inspect(*files).text(as_flag, width=60).splitlines()
    assert max(map(len, lines[:-1])) <= 60
    assert any("--scale ct" in line for line in lines)
    assert "`" not in "".join(lines)


def test_a_large_loss_is_a_question_and_a_t_category_no_stage(files):
    sheet = pd.read_csv(files[1])[:12].assign(**{"t stage": [1, 2, 3, 4] * 3})
    found = inspect(files[0], sheet, scale="ct", label="t stage")
    assert ([one.option for one in found.questions], found.cohort) == (["partial_join"], None)
    assert "recode" not in found.proposed
