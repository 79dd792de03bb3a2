"""The files come from r_objects/make.R and make_others.R."""

import gzip
from pathlib import Path

import pytest

from mirsieve.core.errors import InputError
from mirsieve.frames import read_expression, read_samples, sample_tables

FOLDER = Path(__file__).parent / "r_objects"
OTHERS = ["renamed.rds", "sparse.rds", "elist.rds", "integer64.rds", "odd_objects.RData"]
OTHERS += ["names_in_genes.rds", "families_in_genes.rds", "two_assays.rds"]
WITH_SHEET = ["expression_set.rds", "summarized.rds", "dge_list.rds", "list.rds", "workspace.RData"]


@pytest.mark.parametrize("name", ["matrix.rds", "tibble.rds", *OTHERS, *WITH_SHEET])
def test_values(name):
    values = read_expression(FOLDER / name)
    assert list(values.index) == ["007", "B"]
    assert list(values) == ["hsa-miR-21-5p", "hsa-miR-16-5p", "hsa-let-7a-5p"]
    assert values.fillna(0).to_numpy().tolist() == [[5, 7, 9], [1, 0, 3]]


@pytest.mark.parametrize("name", WITH_SHEET)
def test_sample_sheet(name):
    rows = read_samples(FOLDER / name)[["label", "relapse", "smoker", "seen", "site"]]
    assert rows.loc["007"].tolist() == ["tumour", "1", "TRUE", "2021-03-14", "Köln"]
    assert rows.loc["B"].dropna().tolist() == ["0", "FALSE", "None"]


def test_several_tables_are_listed():
    with pytest.raises(InputError, match=r"two.RData:train \(1 x 3\), two.RData:test"):
        read_expression(FOLDER / "two.RData")
    assert list(read_expression(f"{FOLDER}/two.RData:test").index) == ["B"]


def test_cut_off(write):
    with pytest.raises(InputError, match="cut off"):
        read_expression(write(gzip.decompress((FOLDER / "matrix.rds").read_bytes())[:-40]))


def test_numbers_as_row_names():
    assert list(read_expression(FOLDER / "numbered.rds").index) == ["1007", "1001"]


def test_a_file_with_no_table_says_what_it_holds():
    with pytest.raises(InputError, match=r"'model' of class fit.*load\("):
        read_expression(FOLDER / "no_table.RData")


def test_another_assay_is_read_by_its_name():
    assert read_expression(f"{FOLDER}/two_assays.rds:halved").loc["007"].tolist() == [2.5, 3.5, 4.5]


def test_an_ordered_factor_keeps_its_order():
    (sheet,) = sample_tables(FOLDER / "ordered.rds")
    assert sheet.rows["grade"].tolist() == ["high", "low"]
    assert sheet.orders == {"grade": ("low", "mid", "high")}
