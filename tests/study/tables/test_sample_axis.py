"""No sample is lost to its name, and no other column of numbers passes for one."""

import numpy as np
import pandas as pd
import pytest

from mirsieve.frames import expression_table, read_expression
from mirsieve.study.files.records import Caption, ReadHints

BOTH_WAYS = pytest.mark.parametrize("turn", [lambda frame: frame, lambda frame: frame.T])


@BOTH_WAYS
@pytest.mark.parametrize("n_mirnas", [3, 40])
@pytest.mark.parametrize(
    "names",
    [
        [f"TCGA-{site}-A{n}EB-01A" for n in range(5) for site in ("VS", "C5")],
        [f"TCGA-VS-A{n}EB-01A" for n in range(10)],
        ["TCGA-VS-AAXA"],
        [
            f"{site}-VS-{n}" if n % 4 else f"{site}-AB-{n}0"
            for n, site in enumerate(["Ulm", "Bern"] * 5)
        ],
        [f"{arm}{n}" for n in range(5) for arm in ("NTC", "T")],
        [f"{arm}_{n}" for n in range(5) for arm in ("FDR", "Case")],
        ["SD", "PD", "CR"] * 3 + ["SD"],
    ],
)
def test_samples_named_like_statistics(turn, n_mirnas, names, count_table):
    frame = count_table.iloc[: len(names), :n_mirnas].set_axis(names)
    assert list(read_expression(turn(frame)).index) == names


@BOTH_WAYS
def test_a_person_called_max_stays_and_a_maximum_goes(turn, count_table):
    people = count_table[:5].set_axis(["Anna", "Ben", "Cleo", "Dan", "Max"])
    assert len(read_expression(turn(people))) == 5
    people.loc["Max"] = people[:4].max()
    assert len(read_expression(turn(people))) == 4


@BOTH_WAYS
def test_what_the_sheet_lists_is_a_sample(turn, count_table):
    frame = count_table.rename(index={"S01": "Mean", "S02": "H2O"})
    assert len(read_expression(turn(frame))) == 8
    table = expression_table(turn(frame), ReadHints(sample_ids=frozenset({"mean", "H2O"})))
    assert len(table.values) == 10


@BOTH_WAYS
@pytest.mark.parametrize("scale", [lambda x: x, lambda x: np.log2(x + 1)])
@pytest.mark.parametrize(
    "make",
    [
        lambda x: x.sum(),
        lambda x: x[:4].mean().round(3),
        lambda x: x.mean().round(2),
        lambda x: (x.std() / x.mean()) ** 2,
        lambda x: np.random.default_rng(0).integers(10**6, 10**8, x.shape[1]),
        lambda x: np.random.default_rng(0).random(x.shape[1]),
    ],
)
def test_other_numbers_go_under_any_name(turn, scale, make, count_table, told):
    frame = scale(count_table.copy())
    frame.loc["Wert"] = make(frame)
    table = expression_table(turn(frame))
    assert list(table.values.index) == list(count_table.index)
    assert "'Wert'" in told(table)


@pytest.mark.parametrize(("depth", "name"), [(0, "S11"), (0.01, "pooled"), (30, "pooled")])
def test_depth_loses_no_sample(depth, name, count_table):
    count_table.loc[name] = np.random.default_rng(0).poisson(depth * count_table.iloc[0])
    assert name in read_expression(count_table).index


def test_blank_wells_go_even_when_numbered_like_samples(cts):
    blanks = pd.DataFrame(np.nan, ["NTC1", "NTC2"], cts.columns)
    blanks.iloc[:, 0] = 38.5
    assert list(read_expression(pd.concat([cts, blanks])).index) == list(cts.index)


def test_tiny_values_are_not_each_others_sum(cts):
    assert len(read_expression(2.0**-cts / 1000)) == 6


@pytest.mark.parametrize(
    ("heading", "shift", "is_ct"),
    [
        ("{} (DCT)", -20, True),
        ("Ct {}", 0, True),
        ("{} (-dCt)", -20, False),
        ("CT_{}", -18, False),
        ("CT_{}", 500, False),
    ],
)
def test_sample_headings_that_say_ct(heading, shift, is_ct, cts):
    table = expression_table((cts + shift).rename(index=heading.format).T)
    assert (Caption("heading", "Ct") in table.captions) == is_ct


def test_captions(cts, table):
    text = cts.rename(index="{} (log10)".format).T.rename_axis("RPM").to_csv()
    captions = table(f"Table 2. Serum levels\n{text}Source: our lab\n", "levels.csv").captions
    assert {(each.place, each.text) for each in captions} == {
        ("heading", "log10"),
        ("heading", "RPM"),
        ("title", "Table 2. Serum levels"),
        ("title", "Source: our lab"),
        ("file", "levels.csv"),
    }
