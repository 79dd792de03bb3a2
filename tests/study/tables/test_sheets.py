from dataclasses import replace

import pandas as pd
import pytest

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided
from mirsieve.frames import read_samples, sample_tables
from mirsieve.guess.layout.sheets import guess_sheets
from mirsieve.study.files.inputs import open_source
from mirsieve.study.files.records import ReadHints
from mirsieve.study.tables.sheets import read_sheets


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


UNTIDY = "Our study\n\nid,age,label\n-,years,-\nA,61,x\nB,55,y\nC,40,y\nTotal,156,\n"


def test_the_reader_obeys_what_the_guesser_wrote_and_guesses_nothing(write):
    inputs, hints = [open_source(write(UNTIDY))], ReadHints()
    with pytest.raises(Undecided):
        read_sheets(inputs, hints)
    layout = guess_sheets(inputs, hints, Log())
    assert layout == {"header_row": 3, "skip_rows": [4, "Total"], "producer": "none"}
    ((sheet,),) = read_sheets(inputs, replace(hints, sheet_layout=layout))
    assert sheet.rows["id"].tolist() == ["A", "B", "C"]
    ((sheet,),) = read_sheets(inputs, replace(hints, sheet_layout=layout | {"skip_rows": []}))
    assert sheet.rows["id"].tolist() == ["-", "A", "B", "C", "Total"]


@pytest.mark.parametrize(
    "layout",
    [
        {"header_row": 2, "last_row": 4, "skip": ["note"]},
        ["header_row=2", "skip_rows=mean", "skip=note"],
    ],
)
def test_a_stated_layout_is_completed_and_never_changed(write, layout):
    path = write("tube,group,remark\nid,label,note\nA,x,1\nB,y,2\nmean,,1.5\n")
    assert read_samples(path, sheet_layout=layout).to_dict() == {"label": {"A": "x", "B": "y"}}


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"heder_row": 1}, "no key 'heder_row'.*'header_row'"),
        ({"header_row": 2}, "nothing in row 2"),
        ({"skip_rows": ["Totl"]}, "'Totl'.*'Total'"),
        ({"producer": "biotab"}, "whose fields table.csv lacks"),
        ({"producer": "bitab"}, "no producer 'bitab'.*'biotab'"),
        ({"tables": ["Final"]}, "leaves no table"),
        ({"measure": "*_n"}, "describes miRNA levels"),
    ],
)
def test_a_wrong_layout_is_explained(write, layout, message):
    with pytest.raises(InputError, match=message) as refused:
        read_samples(write(UNTIDY), sheet_layout=layout)
    assert refused.value.option == "sheet_layout"


def test_each_table_of_a_folder_has_its_own_layout_or_a_reason(write, tmp_path):
    write(UNTIDY, "sheets/a[1].csv")
    write("id,sex\nA,f\nB,m\n", "sheets/b.csv")
    write("id,exposure\n", "sheets/c.csv")
    inputs, log = [open_source(tmp_path / "sheets")], Log()
    hints = ReadHints(sheet_layout=guess_sheets(inputs, ReadHints(), log))
    assert [list(sheet.rows) for sheet in read_sheets(inputs, hints)[0]] == [
        ["id", "age", "label"],
        ["id", "sex"],
    ]
    assert "c.csv has a header" in log.decisions[0].evidence
    assert guess_sheets(inputs, hints, Log()) == hints.sheet_layout


@pytest.mark.parametrize("is_dotted", [True, False])
def test_the_gdcs_later_visits_reach_the_clinical_table(write, tmp_path, is_dotted):
    case, diagnoses, visits = (
        ("cases.submitter_id", "diagnoses.", "follow_ups.")
        if is_dotted
        else ("case_submitter_id", "", "")
    )
    last = f"{diagnoses}days_to_last_follow_up"
    cases = "A\tx\t'--\nB\tx\t500\nC\tx\t100\nD\tx\t'--\n"
    write(f"{case}\t{diagnoses}primary_diagnosis\t{last}\n{cases}", "cart/clinical.tsv")
    days = "A\t90\nA\t1200\nA\t'--\nB\t300\nC\t400\nE\t7\n"
    write(f"{case}\t{visits}days_to_follow_up\n{days}", "cart/follow_up.tsv")
    (clinical,) = (sheet for sheet in sample_tables(tmp_path / "cart") if sheet.id_column)
    assert clinical.rows[last].fillna("").tolist() == ["1200", "500", "400", ""]
    assert "For 2 cases" in clinical.decisions[-1].evidence


@pytest.mark.parametrize(
    ("top", "named"),
    [
        ("Study 12, March\n\nsample,label\n", ()),
        ("Study 12, March\nsample,label\n", ("label",)),
        ("sample,label\n\n", ()),
    ],
)
def test_a_title_as_wide_as_the_sheet_is_no_header(write, top, named):
    path = write(top + "1,case\n2,control\n3,case\n")
    (sheet,) = sample_tables(path, ReadHints(annotation_names=frozenset(named)))
    assert sheet.rows.to_dict("list") == {"sample": [*"123"], "label": ["case", "control", "case"]}


def test_a_first_sample_under_an_empty_line_is_no_header(write):
    rows = read_samples(write("id,label\n\nAnn,case\nS2,control\nS3,case\n"))
    assert list(rows.index) == ["Ann", "S2", "S3"]


def test_a_class_named_in_place_of_its_column_moves_no_header(write):
    path = write("id,label\nA,case\nB,control\nC,case\n")
    (sheet,) = sample_tables(path, ReadHints(annotation_names=frozenset({"case"})))
    assert sheet.rows["id"].tolist() == ["A", "B", "C"]
