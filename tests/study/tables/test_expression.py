import numpy as np
import pandas as pd
import pytest

from mirsieve.core.errors import InputError
from mirsieve.frames import expression_table, read_expression


def test_clinical_columns_are_annotations_and_unfamiliar_features_stay(table):
    read = table(
        "id,Age,hsa-miR-1,hsa-miR-2,y,hsa-miR-3,HER2,novel_7,hsa-miR-4,site,ILMN_3167,miR-5,miR-6,"
        "miR-7,miR-8,miR-9,fold_1,v7\n"
        "007,61,1,2,0,3,1,4,5,Oslo,6,7,8,9,9,9,1,0\n"
        "NA12878,55,1,2,1,3,0,4,5,None,6,7,8,9,9,9,2,1\n",
        annotation_names=frozenset({"v7"}),
    )
    assert list(read.values.index) == ["007", "NA12878"]
    assert list(read.annotations) == ["Age", "y", "HER2", "site", "fold_1", "v7"]
    assert {"novel_7", "ILMN_3167"} <= set(read.values)
    assert read.annotations.loc["NA12878", ["y", "site"]].tolist() == ["1", "None"]


def test_columns_that_are_not_samples(table):
    read = table(
        ",precursor,miRNA,Length,A,B,A,Total,mean_AB,Undetermined_S0,padj\n"
        "1,hsa-mir-1,hsa-miR-1-5p,22,1,2,3,6,2,9,0.5\n"
        "2,hsa-mir-2,hsa-miR-2-5p,21,4,5,6,15,5,9,0.1\n"
    )
    assert read.values["hsa-miR-2-5p"].tolist() == [4, 5, 6]
    assert list(read.values.index) == ["A", "B", "A"]
    assert any("Length" in decision.evidence for decision in read.decisions)


def test_samples_named_like_a_statistic_stay(table):
    read = table("miRNA,SD,SD.1,PD,Total_RNA_1\nmiR-1,1,2,3,4\nmiR-2,1,2,3,4\n")
    assert len(read.values) == 4


def test_label_rows(table):
    read = table("miRNA,A,B\ngroup,x,y\nrelapse,0,1\nmiR-1,1,2\nmiR-2,3,4\nmiR-3,5,6\n")
    assert read.values.shape == (2, 3)
    assert read.annotations.loc["B"].to_dict() == {"group": "y", "relapse": "1"}


@pytest.mark.parametrize("header", [",T,T,N,N\nmiRNA,a,b,c,d", "miRNA,T,,N,\n,a,b,c,d"])
def test_classes_above_the_ids(table, header):
    read = table(f"{header}\nmiR-1,1,2,3,4\nmiR-2,1,2,3,4\nmiR-3,1,2,3,4\n")
    assert read.annotations["class"].to_dict() == {"a": "T", "b": "T", "c": "N", "d": "N"}


def test_a_total_is_no_feature(table):
    assert list(table("x,A\nmiR-1,5\nU6,1\nTotal,6\n").values) == ["miR-1", "U6"]


def test_repeated_mirnas_are_not_summed(table):
    assert table("x,A\nmiR-1,5\nmiR-1,5\nmiR-2,1\n").values.loc["A"].tolist() == [5, 5, 1]


@pytest.mark.parametrize(
    ("text", "hints", "samples"),
    [
        ("x,a,b\np1,1,2\np2,1,2\np3,1,2\n", {"sample_ids": {"p1", "p2"}}, ["p1", "p2", "p3"]),
        ("sample,a1,b1\np1,1,2\np2,1,2\np3,1,2\np4,1,2\n", {}, ["p1", "p2", "p3", "p4"]),
        ("ID_REF,a,b,c\n1001,1,2,3\n1002,1,2,3\n", {}, ["a", "b", "c"]),
        ("x,miR21_KO,miR21_WT\nmiR-1,1,2\nmiR-2,1,2\nmiR-3,1,2\n", {}, ["miR21_KO", "miR21_WT"]),
    ],
)
def test_orientation(table, text, hints, samples):
    hints = {name: frozenset(value) for name, value in hints.items()}
    assert list(table(text, **hints).values.index) == samples


def test_rows_without_ids(table):
    read = table("label,miR-1,miR-2\na,1,2\na,3,4\nb,5,6\nb,7,8\n")
    assert not read.has_ids
    assert read.annotations["label"].tolist() == ["a", "a", "b", "b"]


@pytest.mark.parametrize(
    ("word", "scale", "missing"),
    [
        ("Undetermined", "ct", "low"),
        ("no ct", "ct", "low"),
        ("<LOD", None, "low"),
        ("-Inf", None, "low"),
        ("NA", None, None),
        ("", None, None),
    ],
)
def test_gaps(table, word, scale, missing):
    read = table(f"x,A,B\nmiR-1,{word},25.5\nmiR-2,21,22\n")
    assert np.isnan(read.values.loc["A", "miR-1"])
    assert (read.scale, read.missing) == (scale, missing)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,A,B\nmiR-1,1,2\nmiR-2,oops,4\nmiR-3,5,6\n", "'oops' at line 3, column 'A'"),
        ("x,miR-1,miR-2\nA,1,high\nB,3,low\n", "'high' at line 2, column 'miR-2'"),
        ("x,A,B\nmiR-1,1,inf\nmiR-2,3,4\n", "'inf' at line 2"),
        ("x,A,B\nmiR-1,1,2\nmiR-2,3", "line 3 has 2 cells.*cut off"),
        ("x,A,B\nmiR-1,1,2\nmiR-2,3,4,5\nmiR-3,1,1\n", "line 3 has 4 cells"),
        ("x,miR-1,miR-2\nA,1,2\n,3,4\nC,1,1\n", "line 3 has no sample id"),
        ('x,A,B\n"miR-1,1,2\nmiR-2,3,4\n', "line 2: a quotation mark"),
        ("1.5,2.5\n3.5,4.5\n", "no names"),
        ("id,label\nA,x\nB,y\n", "holds no expression values"),
        ("x,A,B\n", "header but no values"),
        ("", "is empty"),
    ],
)
def test_faults_are_named(table, text, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        table(text)


def test_guarded_text_is_restored(table):
    read = table("id,label,miR-1,miR-2\n'=A,'+,1,2\n'-B,'-,3,4\n")
    assert read.annotations["label"].to_dict() == {"=A": "+", "-B": "-"}


@pytest.mark.parametrize("turn", [lambda f: f, lambda f: f.T, lambda f: f.reset_index()])
def test_dataframes_read_as_files_do(turn):
    frame = pd.DataFrame({"miR-1": [0.1, np.nan], "miR-2": [26.495, 4]}, index=["007", "B"])
    before = frame.copy()
    values = read_expression(turn(frame))
    pd.testing.assert_frame_equal(values, before, check_names=False)
    values.iloc[0, 0] = 9
    pd.testing.assert_frame_equal(frame, before)


def test_dataframe_with_nullable_and_categorical_columns():
    frame = pd.DataFrame(
        {"miR-1": pd.array([1, None]), "miR-2": ["2,5", "3"], "kind": pd.Categorical(["a", "b"])},
        index=pd.Index([101, 102], name="sample"),
    )
    read = expression_table(frame)
    assert read.values.loc["101"].tolist() == [1, 2.5]
    assert read.annotations["kind"].tolist() == ["a", "b"]
