import pandas as pd
import pytest

from mirsieve.core.errors import InputError
from mirsieve.readers import ReadHints, read_samples, sample_tables


def test_placeholders_go_and_labels_stay(write):
    cells = ["0", "None", "-", "Unknown", "[Not Available]", "'--", "NA", "", "#N/A"]
    rows = read_samples(write("id,label\n" + "".join(f"S{n},{c}\n" for n, c in enumerate(cells))))
    assert rows["label"].dropna().tolist() == cells[:4]


def test_na_is_a_class_among_codes_like_it(write):
    rows = read_samples(write("id,region\na,EU\nb,NA\nc,AS\n"))
    assert rows["region"].tolist() == ["EU", "NA", "AS"]


def test_the_id_need_not_come_first(write):
    rows = read_samples(write(",group,patient,Sample ID\n0,x,P1,A\n1,y,P1,B\n2,y,P2,C\n"))
    assert list(rows.index) == ["A", "B", "C"]


def test_repeated_and_missing_headings(write):
    rows = read_samples(write("id,label,label,\nA,x,y,z\nB,x,y,z\n"))
    assert list(rows) == ["label", "label_2", "column_4"]


def test_a_table_with_values_gives_its_annotations(write):
    rows = read_samples(write("id,label,miR-1,miR-2,miR-3\nA,x,1,2,3\nB,y,4,5,6\n"))
    assert rows.to_dict() == {"label": {"A": "x", "B": "y"}}


def test_samples_in_columns(write):
    hints = ReadHints(annotation_names=frozenset({"label"}))
    (sheet,) = sample_tables(write("id,A,B\nlabel,x,y\n"), hints)
    assert sheet.rows.to_dict("list") == {"id": ["A", "B"], "label": ["x", "y"]}


def test_a_total_is_no_sample(write):
    assert list(read_samples(write("id,age\nA,1\nB,2\nTotal,3\n")).index) == ["A", "B"]


def test_cut_off_sheet(write):
    with pytest.raises(InputError, match=r"line 3.*cut off"):
        read_samples(write("id,label,age\nA,tumour,5\nB,tum"))


def test_typed_cells_read_as_written():
    frame = pd.DataFrame({"relapse": [1.0, None], "seen": pd.to_datetime(["2021-03-14", None])})
    rows = read_samples(frame.set_axis(["007", "B"]))
    assert rows.loc["007"].tolist() == ["1", "2021-03-14"]
    assert rows.loc["B"].isna().all()


def test_a_row_of_units(write):
    rows = read_samples(write("id,age,label\n-,years,-\nA,61,x\nB,55,y\n"))
    assert rows["age"].to_dict() == {"A": "61", "B": "55"}
