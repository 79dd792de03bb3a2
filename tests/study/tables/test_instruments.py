"""Simulated exports, laid out as each instrument's software writes them."""

import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.core.errors import InputError
from mirsieve.frames import expression_table, read_expression


def wells(cts, replicates=1):
    """A row for each well. Replicates lie evenly around the true Ct."""
    rows = cts.stack().rename_axis(["sample", "assay"]).rename("ct").reset_index()
    rows = rows.loc[rows.index.repeat(replicates)].reset_index(drop=True)
    rows["ct"] += np.resize(0.1 * (np.arange(replicates) - (replicates - 1) / 2), len(rows))
    rng = np.random.default_rng(1)
    return rows.assign(
        ct=rows["ct"].round(3),
        well=rows.index + 1,
        position=[f"{chr(65 + at // 24)}{at % 24 + 1}" for at in rows.index],
        score=rng.uniform(0.7, 1.3, len(rows)).round(3),
        end=rng.integers(15, 24, len(rows)),
    )


def quantstudio(w):
    columns = {"Well": w.well, "Well Position": w.position, "Omit": "false"}
    columns |= {"Sample Name": w["sample"], "Target Name": w.assay, "Task": "UNKNOWN", "CT": w.ct}
    columns |= {"Ct Mean": w.ct.round(), "Ct SD": "", "Baseline End": w.end, "Amp Score": w.score}
    columns |= {f"Tm{n}": 70 + n * w.score for n in (1, 2, 3)}
    table = pd.DataFrame(columns).to_csv(sep="\t", index=False)
    return f"* Block Type = 384\n\n[Results]\n{table}\n[Melt Curve]\nWell\tReading\n1\t2\n"


def sds(w):
    rows = "".join(f"{r.well}\t{r.sample}\t{r.assay}\tTarget\t{r.ct}\n" for r in w.itertuples())
    return f"SDS 2.3 RQ Results\t1.2\n\n#\tSample\tDetector\tTask\tCt\tOmit\tHMD\n{rows}"


def openarray(w):
    columns = {"VersionInfo.ProductVersion": "2.1.0.7", "ThroughHole.Address": w.position}
    columns |= {"Assay.Assay Name": w.assay, "ThroughHole.CtConfidence": 500 * w.score}
    columns |= {"ThroughHole.Ct": w.ct, "ThroughHole.Outlier": False}
    return pd.DataFrame(columns | {"SampleInfo.SampleID": w["sample"]}).to_csv(index=False)


def fluidigm(w):
    rows = (
        f"C{r.well},{r.sample},Unknown,1,{r.assay},Test,{r.ct},1,Pass\n" for r in w.itertuples()
    )
    return (
        "Chip Run Info,C:\\run.bml,13,48.48,GE,ROX,FAM\nExport Type,Table Results\n\n"
        f"{'Experiment Information,' * 6}FAM,FAM,FAM\n"
        "Chamber,Sample,Sample,Sample,FAM,FAM,Ct,Ct,Ct\nID,Name,Type,rConc,Name,Type,Value,Quality,Call\n"
        + "".join(rows)
    )


def lightcycler(w):
    columns = {"Color": 255, "Position": w.position, "Sample Name": w["sample"]}
    columns |= {"Gene Name": w.assay, "Cq": w.ct, "Excluded": "Unchecked", "Slope": w.score}
    return pd.DataFrame(columns).to_csv(sep="\t", index=False, decimal=",")


def cfx(w):
    columns = {"": "", "Well": w.position, "Fluor": "SYBR", "Target": w.assay, "Content": "Unkn"}
    columns |= {"Sample": w["sample"], "Cq": w.ct, "Cq Mean": w.ct.round(), "Set Point": 60}
    return pd.DataFrame(columns).to_csv(index=False)


EXPORTS = pytest.mark.parametrize(
    "export", [quantstudio, sds, openarray, fluidigm, lightcycler, cfx]
)


def assert_same(found, expected):
    found = found.sort_index().sort_index(axis=1)
    pd.testing.assert_frame_equal(found, expected, check_names=False, atol=1e-9)


@EXPORTS
@pytest.mark.parametrize("replicates", [1, 3])
def test_one_plate(export, replicates, cts, table):
    read = table(export(wells(cts, replicates)))
    assert_same(read.values, cts)
    assert (read.scale, read.missing, read.not_run) == ("ct", "low", None)


@EXPORTS
@pytest.mark.parametrize("n_assays", [3, 12])
def test_one_sample_on_each_card(export, n_assays, cts, write, tmp_path):
    cts = cts.iloc[:3, :n_assays]
    for at in range(3):
        write(export(wells(cts.iloc[[at]])), f"card{at}.txt")
    assert_same(read_expression(tmp_path), cts)


@EXPORTS
@pytest.mark.parametrize("assays", [[0, 1, 2], [0, 0, 1, 1, 2, 2]])
def test_assays_spread_over_plates(export, assays, cts, write, tmp_path):
    cts = cts.iloc[:, : len(assays)]
    plates = [cts.loc[:, np.equal(assays, at)] for at in range(3)]
    paths = [write(export(wells(one, 2)), f"plate{at}.txt") for at, one in enumerate(plates)]
    assert_same(read_expression(tmp_path), cts)
    assert_same(load(paths).expression, cts)


def test_a_reference_on_every_plate_is_averaged_and_a_missed_plate_was_not_run(
    cts, write, tmp_path
):
    write(cfx(wells(cts.iloc[:, :2].assign(U6=20.5))), "a.csv")
    write(cfx(wells(cts.iloc[1:, 2:4].assign(U6=21.5))), "b.csv")
    read = expression_table(tmp_path)
    assert read.values["U6"].tolist() == [20.5, *[21] * 5]
    assert np.argwhere(read.not_run).tolist() == [[0, 3], [0, 4]]


def test_samples_spread_over_plates_keep_their_plate(cts, write, tmp_path):
    write(cfx(wells(cts.iloc[:3])), "monday.csv")
    write(cfx(wells(cts.iloc[3:])), "friday.csv")
    read = expression_table(tmp_path)
    assert_same(read.values, cts)
    assert read.annotations["plate"][["S01", "S06"]].tolist() == ["monday", "friday"]


def test_the_same_names_and_assays_on_two_plates_are_not_averaged(cts, write, tmp_path):
    write(cfx(wells(cts)), "a.csv")
    write(cfx(wells(cts + 1)), "b.csv")
    assert len(read_expression(tmp_path)) == 12


def test_cards_with_no_sample_column_are_named_after_their_files(cts, write, tmp_path):
    for name in cts.index:
        w = wells(cts.loc[[name]], 2)
        columns = {"Include": True, "Pos": w.position, "Name": w.assay, "Cp": w.ct, "Standard": 0}
        write(pd.DataFrame(columns).to_csv(index=False), f"{name}.txt")
    assert_same(read_expression(tmp_path), cts)


def test_files_named_after_their_one_mirna(cts, write, tmp_path):
    for name in cts:
        write(cts[name].rename("Ct").rename_axis("Sample").to_csv(), f"{name}.csv")
    assert_same(read_expression(tmp_path), cts)


@pytest.mark.parametrize("seed", range(12))
def test_structure_decides_when_headings_say_nothing(seed, cts, count_table, table):
    rng = np.random.default_rng(seed)
    values = count_table if seed % 3 == 0 else cts
    w = wells(values, 1 if values is count_table else seed % 3)
    people = values.index.to_series()
    w["group"] = w["sample"].map(dict(zip(people, ["case", "control"] * 5, strict=False)))
    w["bmi"] = w["sample"].map(dict(zip(people, rng.uniform(19, 33, 10).round(1), strict=False)))
    w = w.iloc[rng.permutation(len(w)), rng.permutation(w.shape[1])]
    group = f"q{'abcdefghijk'[w.columns.get_loc('group')]}z"
    w.columns = [f"q{letter}z" for letter in "abcdefghijk"[: w.shape[1]]]
    read = table(w.to_csv(index=False))
    assert_same(read.values, values)
    assert read.annotations[group][["S01", "S02"]].tolist() == ["case", "control"]


@pytest.mark.parametrize(("column", "levels"), [("tissue", ["T", "N"]), ("day", [0, 7])])
def test_a_patients_tissues_or_days_are_not_averaged(column, levels, cts, table):
    parts = [wells(cts + at).assign(**{column: level}) for at, level in enumerate(levels)]
    read = table(pd.concat(parts)[["sample", column, "assay", "ct"]].to_csv(index=False))
    assert read.values.loc[f"S02_{levels[1]}"].tolist() == pytest.approx(cts.loc["S02"] + 1)
    assert read.annotations.loc[f"S02_{levels[1]}"].to_dict() == {
        "sample": "S02",
        column: str(levels[1]),
    }


def test_omitted_and_absent_wells_were_not_run_but_an_undetermined_one_was(table):
    read = table(
        "Sample,Target,Ct,Omit\nA,miR-1,20,no\nA,miR-2,21,yes\nA,miR-3,Undetermined,no\n"
        "B,miR-1,22,no\nB,miR-2,23,no\n"
    )
    assert read.values.isna().to_numpy().tolist() == [[False, True, True], [False, False, True]]
    assert read.not_run.tolist() == [[False, True, False], [False, False, True]]


def test_a_count_that_is_not_listed_is_no_missed_well(table):
    assert table("sample,miRNA,count\nA,miR-1,1\nA,miR-2,2\nB,miR-1,3\n").not_run is None


def test_fluidigm_failures(cts, table):
    text = fluidigm(wells(cts))
    first, second = cts.iloc[0, :2]
    text = text.replace(f"{first},1,Pass", "999,0,Fail").replace(f"{second},1,Pass", "31,0,Fail")
    read = table(text)
    assert read.values.loc["S01", cts.columns[0]] == 999
    assert read.values.columns[read.not_run[0]].tolist() == [cts.columns[1]]


def test_replicate_probes_of_a_wide_table_are_no_long_table(count_table, table):
    wide = count_table.T.set_axis(list("ABCDEFGHIJ"), axis=1)
    spots = pd.concat([wide.assign(block="left"), (wide + 1).assign(block="right")])
    assert table(spots.to_csv()).values.shape == (10, 80)


def test_two_columns_that_could_be_the_values(cts, write, answered):
    w = wells(cts).assign(before=lambda w: w.ct, after=lambda w: w.ct + 1)
    path = write(w[["sample", "assay", "before", "after"]].to_csv(index=False))
    assert_same(answered(path, "no single column that behaves as a Ct")[0], cts)


def test_samples_that_only_a_technical_column_names(cts, write, answered):
    w = wells(cts).rename(columns={"sample": "plate"})
    path = write(w[["plate", "assay", "ct"]].to_csv(index=False))
    assert_same(answered(path, "no column that says whose they are")[0], cts)


def test_assays_with_unfamiliar_names_and_heading(cts, write, answered):
    cts = cts.set_axis(list("abcdefghijkl"), axis=1)
    w = wells(cts).rename(columns={"assay": "primer"})
    path = write(w[["sample", "primer", "ct"]].to_csv(index=False))
    assert_same(answered(path, "no column of miRNA names")[0], cts)


@pytest.mark.parametrize("n_samples", [2, 6])
def test_many_samples_with_no_column_for_them(n_samples, cts, table):
    with pytest.raises(InputError, match=rf"{n_samples} rows for each miRNA(?s:.*)`sample_column="):
        table(wells(cts[:n_samples])[["well", "assay", "ct"]].to_csv(index=False))


@pytest.mark.parametrize("names", [("kind", "glow", "seen"), ("flag", "signal", "error")])
def test_unknown_fields_never_pass_for_samples(names, count_table, table):
    signal = count_table.iloc[0] + 0.5
    third = np.arange(40) % 2 if names[2] == "seen" else signal**0.5
    text = pd.DataFrame(dict(zip(names, (0, signal, third), strict=True))).to_csv()
    with pytest.raises(InputError, match=f'`value_column="{names[1]}"`(?s:.*)`mirna_column="1"`'):
        table(text)
    assert table(text, "P1.csv", value_column=names[1]).values.loc["P1"].equals(signal)
    assert len(table(text, mirna_column="1").values) > 1


def test_a_column_of_reads_does_not_make_samples_in_rows_one_sample(count_table, answered):
    rows = np.log2(count_table.iloc[:, :2] + 1).set_axis(["alpha", "beta"], axis=1)
    rows = rows.assign(reads=3 ** np.arange(10)).rename_axis("id")
    assert [read.size for read in answered(rows, "Which are its samples")] == [30, 30]


def test_a_mistyped_column_is_refused(cts, table):
    with pytest.raises(
        InputError, match=r"no column 'Cp Mean'. Closest: 'Cq Mean'.*`value_column=`"
    ):
        table(cfx(wells(cts)), value_column="Cp Mean")


def test_the_other_sheets_of_an_export_are_passed_over(cts, tmp_path):
    w = wells(cts).rename(columns={"sample": "Sample Name", "assay": "Target Name", "ct": "CT"})
    curves = w.loc[w.index.repeat(10), ["well", "Target Name"]].assign(Cycle=[*range(10)] * len(w))
    with pd.ExcelWriter(tmp_path / "run.xlsx") as book:
        w[["well", "Sample Name", "Target Name"]].to_excel(book, sheet_name="Setup", index=False)
        w.to_excel(book, sheet_name="Results", index=False, startrow=3)
        curves.assign(Rn=1.5 ** curves["Cycle"], dRn=1.4 ** curves["Cycle"]).to_excel(
            book, sheet_name="Amplification Data", index=False
        )
    assert_same(read_expression(tmp_path / "run.xlsx"), cts)
