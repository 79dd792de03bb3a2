import numpy as np
import pytest

from mirsieve.core.errors import InputError
from mirsieve.frames import read_expression


def column(cells, delimiter=";"):
    return "".join(
        f'{name}{delimiter}"{cell}"\n'
        for name, cell in [("miRNA", "A"), *((f"miR-{n}", cell) for n, cell in enumerate(cells))]
    )


@pytest.mark.parametrize(
    ("cells", "delimiter", "first"),
    [
        (["26,495", "3,5"], ";", 26.495),
        (["26,495", "0,495"], ";", 26.495),
        (["26,495", "1234"], ";", 26.495),
        (["26,495", "Undetermined"], ";", 26.495),
        (["26,495", "1,234,567"], ",", 26_495),
        (["26,495", "3.5"], ",", 26_495),
        (["26.495", "1.234,5"], ";", 26_495),
        (["26.495", "27.100", "40"], "\t", 26.495),
        (["26.495", "7", "12"], ",", 26.495),
        (["\uff12\uff16\uff0e\uff15", "7"], ";", 26.5),
        (["26 495", "7"], ";", 26_495),
        (["26'495.5", "7"], ";", 26_495.5),
        (["\N{MINUS SIGN}1,5E-2", "7"], ";", -0.015),
        (["26.495"] * 10 + [str(n) for n in range(10)], ",", 26_495),
        (["26,495"] * 10 + [str(n) for n in range(10)], ",", 26_495),
    ],
)
def test_the_table_settles_the_mark(write, cells, delimiter, first):
    assert read_expression(write(column(cells, delimiter))).iloc[0, 0] == first


@pytest.mark.parametrize("delimiter", ";,\t")
def test_ambiguity_is_refused_until_told(write, delimiter):
    path = write(column(["7", "26,495"], delimiter))
    with pytest.raises(InputError, match=r"line 3, column 'A': '26,495' could be 26495.*`decimal="):
        read_expression(path)
    assert read_expression(path, decimal=",").iloc[0, 1] == 26.495
    assert read_expression(path, decimal=".").iloc[0, 1] == 26_495


def test_mixed_marks_are_refused(write):
    with pytest.raises(InputError, match="'2,5' at line 3"):
        read_expression(write(column(["1.5", "2,5", "3.5"])))


def test_evidence_in_a_late_block_reaches_the_first(write):
    cells = np.full((300, 500), "7", dtype=object)
    cells[0, 0], cells[-1, -1] = "26,495", "0,5"
    lines = [";".join(["id", *(f"miR-{n}" for n in range(500))])]
    lines += [";".join([f"S{n}", *row]) for n, row in enumerate(cells)]
    values = read_expression(write("\n".join(lines)))
    assert (values.iloc[0, 0], values.iloc[-1, -1], values.iloc[250, 3]) == (26.495, 0.5, 7)


def test_numbers_written_in_full_read_back_to_the_last_bit(cts, write):
    assert read_expression(write((2**-cts).to_csv())).equals(2**-cts)
    assert read_expression(write((cts / 7).to_csv())).equals(cts / 7)
