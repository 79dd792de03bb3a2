"""Tables and sheets as people and programs write them, each with a known truth."""

import numpy as np
import pandas as pd
import pytest

from mirsieve import load, read_expression, read_samples
from mirsieve.core.errors import InputError
from mirsieve.mirnas.names import match_names
from mirsieve.study.samples.labels import stage_of

IDS = [f"S{number:02d}" for number in range(1, 25)]
LABELS = ["tumour", "normal"] * 12
SHEET = "sample,y,age\n" + "".join(f"{i},{y},50\n" for i, y in zip(IDS, LABELS, strict=True))


def sheet(ids=IDS, y=LABELS, **more):
    return pd.DataFrame({"sample": ids, "y": y, **more})


@pytest.fixture
def file(tmp_path):
    def written(text, encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return written


def with_line(text, at, line):
    lines = text.splitlines()
    return "\n".join([*lines[:at], line or lines[0], *lines[at:]])


LAYOUTS = {
    "repeated header": lambda t: with_line(t.to_csv(), 9, ""),
    "repeated header, miRNAs in rows": lambda t: with_line(t.T.to_csv(index_label="id"), 9, ""),
    "units": lambda t: with_line(t.to_csv(), 1, ",reads" * 40),
    "total in German": lambda t: t.T.assign(Summe=t.sum()).to_csv(),
    "limma": lambda t: t.T.assign(logFC=0.5, t=2.5, B=1.5, **{"P.Value": 0.1}).to_csv(),
    "summaries": lambda t: t.T.assign(ratio=1, **{"Mean case": 1.5, "SD case": 0.5}).to_csv(),
    "clinical numbers": lambda t: t.assign(FEV1=2.5, A260_280=1.9, **{"CYFRA21-1": 3}).to_csv(),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_what_surrounds_the_values_changes_nothing(name, counts, file):
    table = counts(IDS)
    found = read_expression(file(LAYOUTS[name](table)))
    pd.testing.assert_frame_equal(found, table, check_names=False)


def test_small_rnas_are_kept_and_array_controls_are_not(counts):
    kept = ["tRF-Gly-GCC", "RNY4", "cand_7", "ILMN_3167"]
    table = counts(IDS, 46)
    table.columns = [*table.columns[:40], *kept, "dmr_285", "hur_1"]
    assert list(load(table).expression)[40:] == kept


def test_a_sample_full_of_text_is_refused_not_dropped(counts):
    table = counts(IDS).T.astype(object)
    table.iloc[3:, 4] = "failed"
    with pytest.raises(InputError, match="'failed' at row 4, column 'S05'"):
        load(table)


def test_numbered_samples_under_a_heading_that_says_mir(counts, file):
    table = counts(["101", "102", "103"])
    assert list(read_expression(file(table.T.to_csv(index_label="miR"))).index) == list(table.index)


def test_a_row_of_labels_above_the_ids_keeps_its_name(counts, file):
    text = ",".join(["y", *LABELS]) + "\n" + counts(IDS).T.to_csv(index_label="miRNA")
    assert load(file(text), label="y").labels.to_dict() == dict(zip(IDS, LABELS, strict=True))


def test_columns_with_several_levels(counts):
    table = counts(IDS)
    assert read_expression(pd.concat({"count": table}, axis=1)).equals(table)
    columns = pd.MultiIndex.from_arrays([LABELS, IDS], names=["y", "sample"])
    cohort = load(table.T.set_axis(columns, axis=1), label="y")
    assert cohort.expression.equals(table)
    assert cohort.labels.tolist() == LABELS


@pytest.mark.parametrize(
    "text",
    [
        "Identifiers,Clinical data,\n" + SHEET,
        "[Header],,\nIEMFileVersion,4,\nDate,1/2/2020,\n[Data],,\n" + SHEET,
        with_line(SHEET, 9, ""),
        '"y"\n' + "".join(f'"{i}" "{y}"\n' for i, y in zip(IDS, LABELS, strict=True)),
    ],
)
def test_a_sheets_header_is_found(text, file):
    assert read_samples(file(text))["y"].to_dict() == dict(zip(IDS, LABELS, strict=True))


def test_a_sheet_without_a_header_keeps_its_first_sample(file):
    assert list(read_samples(file(sheet().to_csv(index=False, header=False))).index) == IDS


@pytest.mark.parametrize("word", ["Müller", "±", "côlon", "½", "€"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_one_accent_in_any_encoding(word, encoding, file):
    assert read_samples(file(f"id,y\nA,{word}\nB,x\n", encoding)).loc["A", "y"] == word


@pytest.mark.parametrize(
    "form", ["{}_(miRNA-4_0).CEL", "{}.rma-dabg.chp", "[{}.txt](normalized)", "Sample_{}"]
)
def test_what_every_id_carries_is_ignored(form, counts):
    cohort = load(counts(list(map(form.format, IDS))), sheet().iloc[::-1], label="y")
    assert cohort.labels.tolist() == LABELS


def test_numbered_wells_join_their_sample(counts):
    cohort = load(counts([f"{i}_{well}" for well in (1, 2) for i in IDS]), sheet(), label="y")
    assert (cohort.labels.tolist(), cohort.patients.nunique()) == (LABELS * 2, 24)


def test_a_class_and_a_number_do_not_join_the_number(counts):
    with pytest.raises(InputError, match="No sample is in"):
        load(counts([f"Tumour_{n}" for n in range(24)]), sheet(range(24)), label="y")


def test_a_reordered_sheet_is_not_joined_by_position(counts):
    with pytest.raises(InputError, match="has been reordered"):
        load(counts(range(24)), pd.DataFrame({"y": LABELS}).sort_values("y"), label="y")


@pytest.mark.parametrize(
    "form", ["Ctrl_{}", "VS_{}", "FDR_{}", "NTC{}", "MIR{:03d}", "miR_{}", "Ctrl_rep{}"]
)
def test_independent_samples_stay_whatever_they_are_called(form, counts):
    ids = [each.format(n) for each in (form, "Case_rep{}") for n in range(1, 13)]
    for table in (counts(ids), counts(ids).T):
        assert load(table, sheet(ids), label="y").patients.nunique() == 24


def test_labels_may_name_a_mirna(counts):
    labels = ["miR-21 high", "miR-21 low"] * 12
    assert load(counts(IDS), sheet(y=labels), label="y").labels.tolist() == labels


@pytest.mark.parametrize(
    ("column", "values", "n_patients"),
    [
        ("patient", [f"K{n // 2}" for n in range(12)] + ["-"] * 12, 18),
        ("patient", [f"K{n // 2}" for n in range(12)] + ["Control"] * 12, 18),
        ("patient", [f"{n // 2}{'.0' * (n % 2)}" for n in range(24)], 12),
        ("MRN", [f"K{n // 2}" for n in range(24)], 12),
        ("pair", [n // 2 for n in range(24)], 12),
        ("subject", ["CRC", "adenoma", "IBD", "healthy"] * 6, 24),
    ],
)
def test_patient_columns(column, values, n_patients, counts):
    assert load(counts(IDS), sheet(**{column: values}), label="y").patients.nunique() == n_patients


def test_visits_are_grouped_among_controls_who_came_once(counts):
    ids = [f"P{n}_{visit}" for n in range(6) for visit in ("pre", "post")] + IDS[:12]
    assert load(counts(ids)).patients.nunique() == 18


def test_spellings_of_labels_and_batches(counts):
    dates = ["2021-03-15", "15/03/2021", "3/15/21", "2021-04-02", "02.04.2021", "2-Apr-2021"]
    labels = ["yes", "no", "Y", "N", "yes", "no"] * 4
    cohort = load(counts(IDS), sheet(y=labels, batch=dates * 4), label="y")
    assert cohort.labels.tolist() == ["yes", "no"] * 12
    assert cohort.batches.factorize()[0].tolist() == [0, 0, 0, 1, 1, 1] * 4
    runs = ["run 1", "Run1", "run_1", "run 1 1", "run 11", "run11"] * 4
    assert load(counts(IDS), sheet(batch=runs)).batches.nunique() == 3


def test_stages_with_remarks():
    late = ["stage IV (metastatic)", "T3N1M0 stage III", "IIIA (pT1 N2 M0)", "Stage 4 disease"]
    assert set(map(stage_of, late)) == {"late"}
    assert set(map(stage_of, ["II and III", "II (or III)", "T1N0M0", "Stage IS"])) == {None}


def test_names_as_janitor_and_hurried_people_write_them():
    found = match_names(["hsa-miR-21-5p", "hsa-miR-16"], ["hsa_mi_r_21_5p", "hsamiR16"])
    assert list(found.values()) == ["hsa_mi_r_21_5p", "hsamiR16"]


@pytest.mark.parametrize(("word", "scale"), [("dCt", "ct"), ("ΔΔCq", "ct"), ("-dCt", "log")])
def test_headings_say_which_way_differences_of_ct_run(word, scale, counts):
    table = np.log2(counts(IDS) + 1) - 8
    long = table.rename_axis("sample").reset_index().melt("sample", value_name=word)
    for layout in (table.add_suffix(f" {word}"), table.T.rename_axis(word), long):
        assert load(layout).scale == scale


@pytest.mark.parametrize("word", [">35", "> 40", "UND"])
def test_words_for_no_ct(word, file):
    cohort = load(file(f"miRNA,A,B\nmiR-21,25.5,{word}\nmiR-16,22.1,23.4\n"))
    assert (cohort.scale, cohort.expression.isna().to_numpy().sum()) == ("ct", 1)


def test_a_slip_is_set_aside_alone_as_in_company(load_for_ct_panel):
    cts = pd.DataFrame(np.random.default_rng(0).uniform(20, 34, (30, 6)).round(2))
    cts = cts.add_prefix("miR-1").add_prefix("S", axis=0)
    cts.iloc[0, 0], cts.iloc[1:6, 1] = 278.0, -1
    together = load_for_ct_panel(cts, scale="ct").expression
    assert together.isna().sum(axis=1).tolist() == [1] * 6 + [0] * 24
    for name in cts.index[:7]:
        alone = load_for_ct_panel(cts.loc[[name]], scale="ct").expression
        assert alone.equals(together.loc[[name]])


def test_a_samples_cts_do_not_depend_on_its_company(load_for_ct_panel):
    rows = [[22.5, 25.5, 35.0, 0], [23.1, 40.0, 30.2, 28.8], [3.2, 41.7, 35.0, 29.0]]
    table = pd.DataFrame(rows, list("abc"), [f"miR-{n}" for n in range(1, 5)])
    together = load_for_ct_panel(table, scale="ct").expression
    assert together.isna().sum(axis=1).tolist() == [1, 1, 0]
    for name in table.index:
        alone = load_for_ct_panel(table.loc[[name]], scale="ct").expression
        assert alone.equals(together.loc[[name]])


@pytest.mark.parametrize("log", [np.log, np.log10])
def test_logs_to_different_bases_are_not_stacked(log, counts):
    table = counts(IDS) + 1
    assert len(load([np.log2(table[:12]), np.log2(table[12:])]).expression) == 24
    unlike = [np.log2(table[:12]), log(table[12:])]
    with pytest.raises(InputError, match="table 1 and table 2 seem to differ in base"):
        load(unlike)
    assert len(load(unlike, scale="log").expression) == 24


@pytest.mark.parametrize("form", ["{} Ct{}", "{}_Cq_{}", "{} rep{}"])
def test_wells_side_by_side_are_averaged(form):
    wells = {"miR-21": [[25, 26], [30, 40]], "miR-16": [[20, 22], [21, 21]], "U6": [[18, 19]] * 2}
    table = pd.concat(
        [
            pd.DataFrame(cts, ["A", "B"], [form.format(name, n) for n in (1, 2)])
            for name, cts in wells.items()
        ],
        axis=1,
    )
    cohort = load(table, scale="ct" if "rep" in form else None)
    assert cohort.expression.to_dict("list") == {"miR-21": [25.5, 30], "miR-16": [21, 21]}
    assert (cohort.scale, cohort.controls.to_dict("list")) == ("ct", {"U6": [18.5, 18.5]})


def test_a_stop_after_a_label_and_wide_letters_make_no_new_class(counts):
    labels = ["tumour", "normal"] * 11 + ["Tumour.", "\uff4eormal"]
    assert load(counts(IDS), sheet(y=labels), label="y").labels.tolist() == LABELS


def test_a_remark_under_the_samples_is_no_sample(counts):
    table = counts(IDS).assign(y=LABELS)
    table.loc["", "y"] = "checked by AB"
    assert list(load(table, label="y").expression.index) == IDS


def test_lab_values_and_blank_reactions_are_set_aside(counts):
    table = counts([*IDS, "H2O", "no RT"]).assign(CA724=3.5, OD414=0.2, **{"25(OH)D": 30})
    assert read_expression(table).equals(counts([*IDS, "H2O", "no RT"]).loc[IDS])


def test_a_sample_with_no_readable_value_is_refused(counts):
    with pytest.raises(InputError, match="'#REF!' at row 1, column 'S05'"):
        load(counts(IDS).T.assign(S05="#REF!"))


def test_mixed_decimal_marks_are_named(file):
    with pytest.raises(InputError, match=r"'18\.74' at line 2.*other decimal mark"):
        load(file("miRNA;A;B\nmiR-21;19,17;18.74\nmiR-16;23,08;21.57\n"))


def test_a_sample_is_not_taken_for_the_missing_names(counts, file):
    with pytest.raises(InputError, match="but no names"):
        load(file(counts(IDS).T.to_csv(index=False)), sheet(), label="y")


def test_a_clinical_table_is_not_taken_for_expression():
    clinical = sheet(height=170, **{f"question {n}": "yes" for n in range(20)})
    with pytest.raises(InputError, match="give it with `samples=`"):
        load(clinical)
    assert list(load(clinical.assign(probe_1=range(100, 124)), label="y").expression) == ["probe_1"]


@pytest.mark.parametrize(
    "tails",
    [
        ["Ct", "SD"],
        ["Ct mean", "Ct SD"],
        ["Ct1", "mean"],
        ["(Cq)", "dCt", "2^-ddCt"],
        ["ΔCt", "ΔΔCt", "fold change"],
    ],
)
def test_only_the_rawest_measure_of_an_assay_is_a_marker(tails):
    cts = pd.DataFrame({"miR-21": [25.5, 26.5], "miR-16": [20.5, 21.5]}, ["A", "B"])
    parts = [(cts / 5**step).add_suffix(f" {tail}") for step, tail in enumerate(tails)]
    table = pd.concat(parts[::-1], axis=1)
    for layout in (table, table.T):
        cohort = load(layout)
        assert cohort.scale == "ct"
        assert cohort.expression.equals(parts[0])
