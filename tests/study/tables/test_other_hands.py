"""Familiar kinds of table in other words, languages and containers. All are simulated."""

import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.core.errors import InputError
from mirsieve.frames import read_expression, read_samples

NAMES = ["Anna", "Bo", "Carl", "Dora", "Emil", "Fritz", "Gerd", "Hans", "Ida", "Jo"]


def wells(cts, replicates=1):
    rows = cts.rename_axis(index="Sample", columns="Target").stack().rename("Ct").reset_index()
    return rows.loc[rows.index.repeat(replicates)].reset_index(drop=True)


def same(read, expected):
    pd.testing.assert_frame_equal(read, expected, check_names=False, check_like=True)


@pytest.mark.parametrize(
    ("heading", "usual", "marked"),
    [
        ("Omit", "FALSCH", "WAHR"),
        ("Omit", "0", "1"),
        ("Excluded", "Unchecked", "Checked"),
        ("Exclude", "", "bubble"),
        ("Include", "oui", "non"),
    ],
)
def test_a_rejected_well_is_left_out_in_any_words(cts, heading, usual, marked):
    rows = wells(cts, 3).assign(**{heading: usual})
    rows.loc[1, ["Ct", heading]] = [38.5, marked]
    same(read_expression(rows), cts)


def test_a_references_ct_beside_each_well_is_not_the_value(cts):
    rows = wells(cts).rename(columns={"Ct": "Ct target"})
    rows["Ct U6"] = rows["Sample"].map(cts.iloc[:, 0] - 0.25)
    rows["dCt"] = rows["Ct target"] - rows["Ct U6"]
    same(read_expression(rows), cts)


@pytest.mark.parametrize("headings", [("Ct A", "Ct B"), ("Rep1", "Rep2"), ("links", "rechts")])
def test_replicates_side_by_side_are_known_by_agreeing(cts, headings):
    rows = wells(cts)
    values = rows.pop("Ct")
    rows[headings[0]], rows[headings[1]] = values - 0.2, values + 0.2
    same(read_expression(rows), cts)


def test_cts_that_disagree_are_not_chosen_among_in_silence(cts, answered):
    rows = wells(cts).rename(columns={"Ct": "Ct FAM"})
    rows["Ct VIC"] = rows["Ct FAM"].to_numpy()[::-1]
    fam, vic = answered(rows, '`value_column="Ct VIC"`')
    same(fam, cts)
    assert vic.to_numpy().tolist() == cts.to_numpy()[::-1, ::-1].tolist()


@pytest.mark.parametrize("word", ["Indéterminé", "n.b.", "NEG", "> 38"])
def test_one_word_among_the_weak_cts_is_no_ct(cts, table, word):
    text = cts.astype(object).mask(cts > 30, word).to_csv()
    read = table(text)
    same(read.values, cts.mask(cts > 30))
    assert (read.scale, read.missing) == ("ct", "low")
    with pytest.raises(InputError, match="cannot be read as a number"):
        table(cts.astype(object).mask(cts < 21, word).to_csv())


def test_workbooks_are_named_after_their_files(cts, tmp_path):
    for folder in ("samples", "assays"):
        (tmp_path / folder).mkdir()
    for name in cts.index[:3]:
        card = wells(cts.loc[[name]]).assign(Sample="Sample 1")
        card.to_excel(tmp_path / "samples" / f"{name}.xlsx", index=False)
    for name in cts.columns[:3]:
        plate = wells(cts[[name]], 2).drop(columns="Target")
        plate.to_excel(tmp_path / "assays" / f"{name}.xlsx", index=False)
    same(read_expression(tmp_path / "samples"), cts.iloc[:3])
    same(read_expression(tmp_path / "assays"), cts.iloc[:, :3])


def test_wide_cards_of_the_same_samples_are_joined(cts, write):
    first = write(cts.iloc[:, :7].to_csv(), "cards/A.csv")
    second = write(cts.iloc[::-1, 6:].T.to_csv(), "cards/B.csv")
    same(read_expression(first.parent), cts)
    same(load([first, second], scale="ct").expression, cts)


def test_a_reference_that_each_card_repeats_is_averaged(cts, write):
    for card, part, offset in (("A", cts.iloc[:, :6], 0), ("B", cts.iloc[:, 6:], 1)):
        wells_of_u6 = [pd.Series(ct + offset, cts.index, name="U6") for ct in (19.5, 20.5)]
        path = write(pd.concat([part, *wells_of_u6], axis=1).to_csv(), f"cards/{card}.csv")
    same(read_expression(path.parent), cts.assign(U6=20.5))


def test_another_species_with_the_same_ids_is_no_card(cts):
    mice = (cts + 1).rename(columns=lambda name: name.replace("hsa", "mmu"))
    assert load([cts, mice], scale="ct", accept="copies").expression.shape == (12, 12)


def test_a_second_stage_with_fewer_mirnas_is_no_card(cts, write):
    write(cts.to_csv(), "stages/screen.csv")
    with pytest.raises(InputError, match="2 tables fit"):
        read_expression(write((cts.iloc[:, :4] + 1).to_csv(), "stages/validation.csv").parent)


def test_a_file_headed_like_the_others_is_never_passed_over(cts, write):
    rows = wells(cts, 2).rename_axis("Well")
    write(rows[:48].to_csv(), "plates/a.csv")
    write(rows[48:96].to_csv(), "plates/b.csv")
    with pytest.raises(InputError, match=r"c\.csv has"):
        read_expression(write(rows[96:].assign(Target="").to_csv(), "plates/c.csv").parent)


@pytest.mark.parametrize("ids", [NAMES, [f"S{number}" for number in range(10)]])
@pytest.mark.parametrize("before", [True, False])
def test_statistics_are_known_by_their_values(count_table, ids, before):
    count_table.index = ids
    about = count_table.agg(["sum", "mean", "median", "std", "max"]).round(2)
    about.index = ["Summe", "Moyenne", "Médiane", "Stabw", "Massimo"]
    same(
        read_expression(pd.concat([about, count_table] if before else [count_table, about]).T),
        count_table,
    )


def test_initials_that_spell_a_statistic_are_samples(cts):
    cts = cts.iloc[:, :6].set_axis(["AB", "SD", "JK", "CV", "LM", "GC"])
    same(read_expression(cts), cts)


def test_a_second_column_for_each_sample_stays_only_if_it_is_like_one(cts):
    errors = np.random.default_rng(1).uniform(0, 0.4, cts.shape)
    deviations = pd.DataFrame(errors, cts.index + " SD", cts.columns)
    same(read_expression(pd.concat([cts, deviations]).sort_index().T), cts)
    both = pd.concat([cts, (cts + errors).set_axis(cts.index + " after")])
    same(read_expression(both.T), both)


@pytest.mark.parametrize(
    ("word", "encoding", "sure"),
    [("Hémolysé 5µl", "cp1252", True), ("Próbka ż", "cp1250", False), ("Опыт", "cp1251", False)],
)
def test_only_text_that_looks_garbled_raises_a_doubt(cts, table, word, encoding, sure):
    read = table(cts.rename(index=lambda name: word + name).to_csv().encode(encoding))
    assert [one.sure for one in read.decisions if one.option == "encoding"] == [sure]


@pytest.mark.parametrize(("text", "kind"), [("<!DOCTYPE html>", "web page"), ('{"a": 1}', "JSON")])
def test_text_that_is_no_table_is_named(table, text, kind):
    with pytest.raises(InputError, match=kind):
        table(text)


@pytest.mark.parametrize("visits", [("0", "7"), ("D1", "D7"), ("vor", "nach")])
def test_under_an_unknown_heading_the_cts_tell_visits_from_replicates(cts, visits):
    noise = np.random.default_rng(1).normal(0, 4, cts.shape)

    def read(second):
        pairs = zip((cts, second), visits, strict=True)
        return read_expression(pd.concat([wells(one).assign(Tag=tag) for one, tag in pairs]))

    same(read(cts + 0.2), cts + 0.1)
    apart = [
        cts.add_suffix(f"_{visits[0]}", axis=0),
        cts.add_suffix(f"_{visits[1]}", axis=0) + noise,
    ]
    same(read(cts + noise), pd.concat(apart))


def test_a_scatter_that_could_be_either_is_asked_about(cts, answered):
    rows = pd.concat([wells(cts).assign(Tag="vor"), wells(cts + 1).assign(Tag="nach")])
    apart, averaged = answered(rows, "0.7 cycles")
    assert len(apart) == 12
    same(averaged, cts + 0.5)


def test_replicates_that_cannot_be_are_asked_about(cts, table, answered):
    rows = wells(cts, 2)
    rows.loc[::2, "Ct"] += 3
    same(answered(rows, "2.1 cycles")[0], cts + 1.5)
    card = pd.concat([rows[:2], wells(cts.iloc[:1, 1:])])  # only its reference is repeated
    assert all(one.sure for one in table(card.to_csv(index=False)).decisions)


def test_a_column_headed_sample_may_hold_only_its_kind(cts):
    both = pd.concat([cts, (cts + 1).rename(index=str.lower)])
    rows = wells(both, 2).rename(columns={"Sample": "Mouse"})
    rows["Sample"] = np.where(rows["Mouse"].str.islower(), "serum", "plasma")
    same(read_expression(rows), both)


@pytest.mark.parametrize("name", ["{0} {1}", "{1}_{0}"])
def test_one_name_may_hold_the_sample_and_the_assay(cts, name):
    rows = wells(cts, 2)
    names = [name.format(*pair) for pair in zip(rows["Sample"], rows["Target"], strict=True)]
    same(read_expression(pd.DataFrame({"Pos": rows.index, "Name": names, "Cp": rows["Ct"]})), cts)


@pytest.mark.parametrize("turned", [True, False])
def test_the_sheet_tells_samples_that_are_named_like_mirnas(cts, turned):
    cts = cts.iloc[:, :3].set_axis([f"miR{number}" for number in range(1, 7)])
    sheet = pd.DataFrame({"id": cts.index, "dx": ["case", "control"] * 3})
    same(load(cts.T if turned else cts, sheet, label="dx", scale="ct").expression, cts)


def test_numbers_that_the_sheet_lists_are_ids_under_any_heading(cts):
    cts.index = [str(1001 + 7 * at) for at in range(6)]
    sheet = pd.DataFrame({"id": cts.index[::-1], "dx": ["case", "control"] * 3})
    same(load(cts.rename_axis("Fallnummer"), sheet, label="dx", scale="ct").expression, cts)


def test_a_series_matrix_saved_as_a_workbook(cts, tmp_path):
    rows = [
        ["!Series_title", "A study"],
        ["!Sample_geo_accession", *cts.index],
        ["!Sample_characteristics_ch1", *["dx: case", "dx: control"] * 3],
        ["!series_matrix_table_begin"],
        ["ID_REF", *cts.index],
        *cts.T.reset_index().to_numpy().tolist(),
        ["!series_matrix_table_end"],
    ]
    pd.DataFrame(rows).to_excel(tmp_path / "matrix.xlsx", header=False, index=False)
    cohort = load(tmp_path / "matrix.xlsx", label="dx", scale="ct")
    same(cohort.expression, cts)
    assert cohort.labels.tolist() == ["case", "control"] * 3


def test_a_plain_sheet_may_start_with_a_heading_of_geos(write):
    path = write("!Series_geo_accession,sample,dx\nGSE1,a,case\nGSE1,b,control\n")
    assert read_samples(path)["dx"].to_dict() == {"a": "case", "b": "control"}


@pytest.mark.parametrize("dtype", ["float64", "Int64", "Float64"])
def test_a_dataframe_is_left_as_it_was(count_table, dtype):
    count_table.iloc[0, 0] = np.nan
    given = count_table.astype(dtype)
    read = read_expression(given)
    same(read, count_table)
    read.iloc[:] = 0
    pd.testing.assert_frame_equal(given, count_table.astype(dtype))


@pytest.mark.parametrize("seed", range(3))
def test_no_sample_is_taken_for_a_statistic_by_chance(seed):
    rng = np.random.default_rng(seed)
    for _ in range(15):
        n_samples, n_mirnas = rng.integers(4, 11), rng.integers(5, 9)
        values = rng.uniform(19, 32, n_mirnas) + rng.normal(0, 0.5, (n_samples, n_mirnas))
        values[0] += 2
        values[-1] = values[0]  # so each is the others' maximum
        table = pd.DataFrame(values.round(rng.choice([0, 2])), NAMES[:n_samples]).add_prefix(
            "miR-1"
        )
        same(read_expression(table), table)
