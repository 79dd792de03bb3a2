import pickle
import sys

import pandas as pd
import pytest

from mirsieve.core.errors import InputError
from mirsieve.readers import read_expression, read_samples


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
