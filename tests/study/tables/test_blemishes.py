"""One blemish does not block a file, and an option gets round what does."""

import os

import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.core.errors import InputError
from mirsieve.frames import expression_table, read_expression, read_samples
from mirsieve.study.files.records import ReadHints


def edited(frame, line, change):
    lines = frame.to_csv().splitlines()
    lines[line] = change(lines[line])
    return "\n".join(lines) + "\n"


@pytest.mark.parametrize("turn", [lambda frame: frame, lambda frame: frame.T])
@pytest.mark.parametrize("stray", [",,17", ",check this", ",,,x"])
def test_a_cell_beside_the_table(turn, stray, cts, table, told):
    text = edited(turn(cts), 3, lambda line: line + stray)
    padded = "".join(
        f"{line}{',' * (text.split()[0].count(',') + 4 - line.count(','))}\n"
        for line in text.splitlines()
    )
    for read in (table(text), table(padded)):
        assert read.values.equals(cts)
        assert f"{stray.strip(',')!r} at line 4" in told(read)


@pytest.mark.parametrize("turn", [lambda frame: frame, lambda frame: frame.T])
def test_a_cell_under_the_table(turn, cts, table):
    assert table(turn(cts).to_csv() + ",,17\n").values.equals(cts)


def test_rows_that_end_early(cts, table, told):
    cts.iloc[-2:, 2] = cts.iloc[-1, 5] = np.nan
    read = table("".join(f"{line.rstrip(',')}\n" for line in cts.T.to_csv().splitlines()))
    assert read.values.equals(cts)
    assert "end of 2 rows as blank, first at line 4" in told(read)


def test_a_short_row_is_refused_where_others_keep_their_blanks(cts, table):
    cts.iloc[-1, 5] = np.nan
    with pytest.raises(InputError, match="line 3 has 6 cells"):
        table(edited(cts.T, 2, lambda line: line.rpartition(",")[0]))


def test_an_empty_sample_can_be_left_out(cts):
    cts.loc["S02"] = np.nan
    assert len(load(cts.T, leave_out="S02", scale="ct").expression) == 5


def workbook(path, **sheets):
    with pd.ExcelWriter(path / "book.xlsx") as book:
        for name, frame in sheets.items():
            frame.T.to_excel(book, sheet_name=name)
    return path / "book.xlsx"


def test_a_faulty_copy_of_a_sheet_is_passed_over(cts, tmp_path, told):
    scratch = cts.astype(object)
    scratch.iloc[0, 2] = "failed"
    read = expression_table(workbook(tmp_path, Scratch=scratch, Final=cts))
    assert read.values.equals(cts)
    assert "book.xlsx:Scratch has 1 value" in told(read)


def test_a_faulty_sheet_of_other_samples_is_not(cts, tmp_path, answered):
    other = cts.astype(object).rename(index="V{}".format)
    other.iloc[0, 2] = "failed"
    (read,) = answered(workbook(tmp_path, Validation=other, Discovery=cts), "'failed' at row 4")
    assert read.equals(cts)


def test_a_column_of_words_is_refused_with_the_way_round_it(cts, write):
    path = write(edited(cts.T, 2, lambda line: line.rpartition(",")[0] + ",failed"))
    with pytest.raises(InputError, match='`ignore_columns="S06"`'):
        load(path, scale="ct")
    assert load(path, scale="ct", ignore_columns="S06").expression.equals(cts[:5])
    with pytest.raises(InputError, match=r"No table has a column 'SO5'"):
        load(path, scale="ct", ignore_columns="S06,SO5")


def test_shape_alone_does_not_settle_which_way_round_a_table_is(write, answered):
    path = write("x,a,b\np1,1,2\np2,1,3\np3,4,2\np4,1,5\n")
    in_columns, in_rows = answered(path, "Which are its samples")
    assert list(in_columns.index) == ["a", "b"]
    assert in_rows.equals(in_columns.T)
    assert read_expression(path, mirna_column="x").equals(in_columns)
    assert read_expression(path, sample_column="x").equals(in_rows)


def test_the_column_of_ids_can_be_named(write):
    path = write("sample,tube,miR-1,miR-2\nA,t1,1,2\nB,t2,3,4\n")
    assert list(read_expression(path, sample_column="tube").index) == ["t1", "t2"]
    sheet = write("sample,Tube No\nA,t1\nB,t2\n", "sheet.csv")
    assert list(read_samples(sheet, id_column="tube_no").index) == ["t1", "t2"]
    with pytest.raises(InputError, match=r"no column 'tub'. Closest: 'Tube No'"):
        load(path, sheet, id_column="tub")


@pytest.mark.parametrize(
    "text",
    [
        "Core,Lib,status\nA,Leaf_MIR1,x\nB,Leaf_MIR2,y\n",
        "Core,Lib,age,status\nA,Leaf_MIR1,61,x\nB,Leaf_MIR2,55,y\n",
        "id,miR-21 class,miR-16 class\nA,high,low\nB,low,low\n",
        "!Sample_title,status\nA,x\nB,y\n",
        "!Sample_title\tA\tB\n!Sample_characteristics_ch1\tstatus: x\tstatus: y\n",
    ],
)
def test_a_sheet_is_read_as_a_sheet(text, write):
    assert list(read_samples(write(text)).index) == ["A", "B"]


@pytest.mark.parametrize("start", "#!*%_x")
@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("word", ["µl", "Sérum", "Größe"])
def test_text_is_decoded(start, encoding, word, write):
    rows = "".join(f"S{n},{'case' if n else word}\n" for n in range(30))
    path = write(f"{start} as in {word}\nsample,status\n{rows}".encode(encoding))
    assert read_samples(path).iloc[0, 0] == word


@pytest.mark.parametrize(("encoding", "word"), [("cp1251", "опухоль"), ("gbk", "肿瘤")])
def test_another_encoding_is_doubted_until_named(encoding, word, write):
    path = write(f"miRNA,{word},B\nmiR-1,1,2\nmiR-2,3,4\n".encode(encoding))
    (doubt,) = (each for each in expression_table(path).decisions if not each.sure)
    assert (doubt.option, doubt.sure, encoding in doubt.alternatives) == ("encoding", False, True)
    assert read_expression(path, encoding=encoding).index[0] == word
    unicode = write(f"miRNA,{word},B\nmiR-1,1,2\nmiR-2,3,4\n")
    assert read_expression(unicode, encoding=encoding).index[0] == word


def test_unknown_encodings_and_patterns_are_refused():
    with pytest.raises(InputError, match="`encoding=` cannot be 'russian'"):
        ReadHints(encoding="russian")
    with pytest.raises(InputError, match="`id_pattern=` cannot be"):
        ReadHints(id_pattern="(S")


def test_a_file_name_that_is_not_unicode(write, tmp_path):
    try:
        for name in (b"caf\xe9", b"caf\xe8"):
            write("miR-1,1\nmiR-2,2\n", os.fsdecode(b"d\xe9j\xe0/" + name + b".csv"))
    except OSError:
        pytest.skip("This file system takes only Unicode names.")
    read = expression_table(next(tmp_path.iterdir()))
    assert (read.source.name, list(read.values.index)) == (
        r"d\xe9j\xe0",
        [r"caf\xe8", r"caf\xe9"],
    )
