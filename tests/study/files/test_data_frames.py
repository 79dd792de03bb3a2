import pickle
import sys

import pandas as pd
import pytest

from mirsieve.core.errors import InputError
from mirsieve.frames import read_expression, read_samples, sample_tables


def sav(frame, path):
    pytest.importorskip("pyreadstat").write_sav(
        frame.assign(status=[1, 2]), path, variable_value_labels={"status": {1: "a", 2: "b"}}
    )


def arrow(method):
    def save(frame, path):
        pytest.importorskip("pyarrow")
        getattr(frame, method)(path)

    return save


def dta(version):
    return lambda frame, path: frame.to_stata(path, write_index=False, version=version)


FRAME = pd.DataFrame(
    {
        "id": ["007", "B"],
        "status": pd.Categorical(["a", "b"]),
        "miR_21": [1.5, None],
        "miR_16": [3, 4],
    }
)


@pytest.mark.parametrize(
    "save", [arrow("to_parquet"), arrow("to_feather"), sav, dta(114), dta(118)]
)
def test_values_and_labels(save, tmp_path):
    save(FRAME, tmp_path / "table")
    assert read_expression(tmp_path / "table").loc["007"].to_dict() == {"miR_21": 1.5, "miR_16": 3}
    assert read_samples(tmp_path / "table")["status"].to_dict() == {"007": "a", "B": "b"}


def test_a_missing_extra_is_named(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(InputError, match=r"pip install 'mirsieve\[spss\]'"):
        read_expression(write(b"$FL2@(#) SPSS DATA FILE"))


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_is_refused_with_the_reason(protocol, write):
    with pytest.raises(InputError, match="pickle, and loading one can run any code"):
        read_expression(write(pickle.dumps(FRAME, protocol)))


def test_an_archive_of_other_files_says_what_it_holds(write, tmp_path):
    write("@read\nACGT\n", "run/a.fastq")
    with pytest.raises(InputError, match=r"run holds only 'a.fastq'"):
        read_expression(tmp_path / "run")


def labelled_sav(frame, path, values=None, variables=None):
    pytest.importorskip("pyreadstat").write_sav(
        frame, path, variable_value_labels=values, column_labels=variables
    )


def labelled_dta(frame, path, values=None, variables=None):
    frame.to_stata(path, write_index=False, value_labels=values, variable_labels=variables)


@pytest.mark.parametrize("save", [labelled_sav, labelled_dta])
@pytest.mark.parametrize(
    ("codes", "labels", "cells", "order"),
    [
        ([3, 1, 2], {1: "mild", 2: "fair", 3: "bad"}, "bad mild fair", "mild fair bad"),
        ([1, 2, 3], {1: "yes", 2: "yes", 3: "no"}, "yes yes no", "yes no"),
        ([1, 2, 7], {1: "alive", 2: "dead"}, "alive dead 7", "alive dead 7"),
        ([0, 3, 5, 8, 10], {0: "none", 10: "worst"}, "0 3 5 8 10", ""),
        ([30, 61, 80, 99, -9], {99: "refused", -9: "lost"}, "30 61 80 refused lost", ""),
    ],
)
def test_labelled_codes(tmp_path, save, codes, labels, cells, order):
    frame = pd.DataFrame({"id": list("ABCDE")[: len(codes)], "answer": codes})
    save(frame, tmp_path / "sheet", values={"answer": labels})
    (sheet,) = sample_tables(tmp_path / "sheet")
    assert sheet.rows["answer"].tolist() == cells.split()
    assert list(sheet.orders.get("answer", ())) == order.split()


@pytest.mark.parametrize("save", [labelled_sav, labelled_dta])
def test_mirnas_that_only_the_variable_labels_name(tmp_path, save):
    frame = pd.DataFrame({"id": ["A", "B"], "v1": [1, 2], "v2": [3, 4], "v3": [5, 6], "v4": [7, 8]})
    names = ["hsa-miR-21-5p", "hsa-miR-16-5p", "hsa-let-7a-5p", "U6"]
    save(frame, tmp_path / "t", variables=dict(zip(frame, ["Number of tube", *names], strict=True)))
    assert read_expression(tmp_path / "t").loc["B", names].tolist() == [2, 4, 6, 8]
