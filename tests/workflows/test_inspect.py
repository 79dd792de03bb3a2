import shlex

import numpy as np
import pandas as pd
import pytest

from mirsieve.core.errors import InputError
from mirsieve.workflows.inspect import inspect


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
    assert shlex.split(found.command) == [
        *("mirsieve", "fit", str(files[0]), "--samples", str(files[1]), "--label", "path stage"),
        *[
            "--recode",
            "stage",
            "--where",
            "sex=f,m",
            "--leave-out",
            "S5",
            "--scale",
            "ct",
            "--out",
            "results",
        ],
    ]
    assert (found.tables[0].samples_in, found.n_samples, found.n_mirnas) == ("columns", 19, 40)
    assert "Not in it: 'S0'" in " ".join(str(found).split())
    assert str(found).endswith(found.command)


def test_an_unclear_scale_is_a_question(files):
    found = inspect(*files, label="sex")
    assert found.scale is None
    assert found.classes == {"f": 10, "m": 10}
    assert '`scale="ct"` or `scale="log"`' in str(found.questions[0])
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
