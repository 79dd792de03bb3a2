import numpy as np
import pandas as pd
import pytest

import mirsieve as ms


def read(cells, order=()):
    """Each sample's number, or None where it is left out, and the grades' names."""
    sheet = pd.DataFrame({"x": cells.split(";")}).rename(index="S{}".format).rename_axis("sample")
    counts = np.random.default_rng(0).poisson(500, (len(sheet), 3))
    table = pd.DataFrame(counts, sheet.index, ["miR-21-5p", "miR-22-5p", "miR-23-5p"])
    cohort = ms.load(table, sheet, quantity=f"x={','.join(order)}" if order else "x")
    numbers = dict(zip(cohort.sheet.index, cohort.numeric.values.tolist(), strict=True))
    return [numbers.get(sample) for sample in sheet.index], cohort.numeric.grades


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ("61;NA;47.5;[Not Available];-2", [61, None, 47.5, None, -2]),
        ("61,5;47,25;3", [61.5, 47.25, 3]),
        ("61 years;1 year;47years", [61, 1, 47]),
        ("35%;80 %;5%", [35, 80, 5]),
        ("61;999;47;55", [61, None, 47, 55]),
        ("G2;G4;GX;g1;G3", [2, 4, None, 1, 3]),
        ("Stage IIA;Stage IV;stage i;Stage IIB;Stage X;Stage IIIC1", [2, 4, 1, 2, None, 3]),
        ("I;III;II;IV", [1, 3, 2, 4]),
        ("T1a;T3;T2b;TX", [1, 3, 2, None]),
        ("high;Low;intermediate;unknown", [3, 1, 2, None]),
        ("none;severe;mild", [0, 3, 1]),
        ("poorly differentiated;well differentiated;moderately differentiated", [3, 1, 2]),
    ],
)
def test_numbers_and_grades_as_people_write_them(cells, numbers):
    assert read(cells)[0] == numbers


def test_grades_keep_their_names():
    assert read("Stage IIA;Stage IV;Stage IIB;Stage I")[1] == {
        1: "Stage I",
        2: "Stage II",
        4: "Stage IV",
    }
    assert read(";".join("012" * 3))[1] == {0: "0", 1: "1", 2: "2"}
    assert read("61;47;55")[1] == {}


def test_an_unknown_order_is_asked_for():
    with pytest.raises(ms.InputError, match="nothing shows their order"):
        read("CR;PD;SD;PR")
    assert read("CR;PD;SD;PR;NE", ["PD", "sd", "PR", "CR"])[0] == [4, 1, 2, 3, None]
    with pytest.raises(ms.InputError, match="'PB', which is not a value"):
        read("CR;PD;SD;PR", ["PD", "SD", "PB", "CR"])


@pytest.mark.parametrize("cells", ["61;old;47;55", "3+4;4+3;3+3", "40-49;50-59;60-69", "T1;N2;M1"])
def test_what_is_no_number_is_refused(cells):
    with pytest.raises(ms.InputError, match="'x'"):
        read(cells)


def test_an_order_that_the_sheet_stores_is_used_and_printed():
    order = ["progression", "stable", "response"]
    sheet = pd.DataFrame({"sample": list("abcdef"), "x": pd.Categorical(order * 2, order, True)})
    counts = np.random.default_rng(0).poisson(500, (6, 2))
    table = pd.DataFrame(counts, list("abcdef"), ["miR-21-5p", "miR-22-5p"])
    cohort = ms.load(table, sheet, quantity="x")
    assert cohort.numeric.values.tolist() == [1, 2, 3] * 2
    assert any(d.always and "progression (1) < stable (2)" in d.evidence for d in cohort.log)


def test_a_quantity_among_the_values_is_no_candidate():
    table = pd.DataFrame(
        {"a": [1.5, 2.5, 4, 3], "b": [7.5, 1, 3, 2], "dose": [1.1, None, 2.7, 3.2]}
    )
    cohort = ms.load(table, quantity="dose", scale="log")
    assert cohort.expression.columns.tolist() == ["a", "b"]
    assert cohort.numeric.values.tolist() == [1.1, 2.7, 3.2]
