import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.core.errors import InputError, mentioned


def labels_of(expression, **columns):
    return load(expression, pd.DataFrame(columns), label="y").labels.to_dict()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["X1.a", "X2.a"], ["1-a", "2-a"]),
        (["007", "010"], ["7", "10"]),
        (["NA12878", "NA12891"], ["na12878 ", "na12891"]),
        (["P1_S4_L001_R1_001", "P11_S5_L001_R1_001"], ["P1", "P11"]),
        (["bam/P1.sorted.bam", "bam/P2.sorted.bam"], ["P1", "P2"]),
        (["GSM28971_run_C06", "GSM28972_run_C07"], ["GSM28971", "GSM28972"]),
        (["P1", "P2"], ["P1.fastq.gz", "P2.fastq.gz"]),
        (["TCGA.A3.3307.01A.01T.0860.13", "TCGA.A3.3308.01"], ["tcga-a3-3307", "tcga-a3-3308"]),
        (["TCGA-A3-3307-01", "TCGA-A3-3307-11"], ["TCGA-A3-3307-01A", "TCGA-A3-3307-11B"]),
    ],
)
def test_ids_join_in_other_spellings_and_stay_as_written(counts, ours, theirs):
    found = labels_of(counts(ours), y=["b", "a"], whatever=theirs[::-1])
    assert found == {ours[0]: "a", ours[1]: "b"}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("1-11", "11-1"), ("P1_N", "P1"), ("S1+", "S1-"), ("TCGA-A3-3307-11", "TCGA-A3-3307-01")],
)
def test_different_ids_do_not_join(counts, ours, theirs):
    assert labels_of(counts(["A", ours]), id=["A", theirs], y=["a", "b"]) == {"A": "a"}


def test_a_loose_spelling_never_takes_another_samples_row(counts):
    assert labels_of(counts(["7", "007", "8"]), id=["7", "8"], y=["a", "b"]) == {"7": "a", "8": "b"}


def test_row_numbers_and_ages_are_not_taken_for_ids(counts):
    table = counts(["1", "2", "3"])
    found = labels_of(table, n=[1, 2, 3], sample_id=[3, 1, 2], y=["a", "b", "c"])
    assert found == {"1": "b", "2": "c", "3": "a"}
    with pytest.raises(InputError, match=r"No sample is in .*'1', '2', '3'.*'A', 'B', 'C'"):
        labels_of(table, id=["A", "B", "C"], visits=[1, 2, 3], y=["a", "b", "c"])


def test_two_columns_that_fit_on_different_rows_are_refused(counts):
    with pytest.raises(InputError, match="equally well"):
        labels_of(counts(["A", "B"]), first_id=["A", "B"], second_id=["B", "A"], y=["a", "b"])


def test_tables_without_ids_join_by_position(small_study):
    table, sheet = small_study
    cohort = load(table.reset_index(drop=True), sheet["tissue"], label="tissue")
    assert cohort.labels.tolist() == sheet["tissue"].tolist()
    assert not cohort.has_ids
    with pytest.raises(InputError, match="no sample ids"):
        load(table.reset_index(drop=True), sheet, label="tissue")


def test_conflicting_rows_are_refused_by_name_unless_settled(small_study):
    table, sheet = small_study
    sheet = pd.concat([sheet.assign(visit="1"), sheet[2:3].assign(tissue="normal", visit="2")])
    sheet = sheet.reset_index(drop=True)
    with pytest.raises(InputError, match="disagree on 'tissue' for 'S3'"):
        load(table, sheet, label="tissue")
    assert "S3" not in load(table, sheet, label="tissue", leave_out="S3").labels
    assert load(table, sheet, label="tissue", where="visit=1").labels["S3"] == "tumour"
    sheet["diagnosis_is_primary_disease"] = ["false"] * 12 + ["true"]
    assert load(table, sheet, label="tissue").labels["S3"] == "normal"


def test_a_second_sheet_joins_through_the_first(small_study):
    table, sheet = small_study
    sheet["patient"] = [f"P{number // 2}" for number in range(12)]
    clinical = pd.DataFrame({"patient": [f"P{n}" for n in range(6)], "relapse": [0, 0, 0, 1, 1, 1]})
    assert load(table, [sheet, clinical], label="relapse").labels.tolist() == ["0"] * 6 + ["1"] * 6


def test_every_input_row_is_accounted_for(small_study):
    table, sheet = small_study
    sheet.loc[0, "sample"], sheet.loc[1, "tissue"] = "S99", "[Not Available]"
    rows = load(table, sheet, label="tissue").rows
    assert len(rows) == 24
    assert rows.loc[~rows["used"], ["id", "reason"]].to_numpy().tolist() == [
        ["S1", "not in the sample sheet"],
        ["S2", "no value for tissue"],
        ["S99", "no expression values"],
        ["S2", "its sample is left out: no value for tissue"],
    ]


def test_a_sheets_row_numbers_do_not_stand_in_for_its_ids(counts, tmp_path):
    (tmp_path / "sheet.csv").write_text(",sample,y\n1,S2,a\n2,S1,b\n")
    with pytest.raises(InputError, match="No sample is in"):
        load(counts(["1", "2"]), tmp_path / "sheet.csv", label="y")


def test_the_sheet_wins_over_a_column_beside_the_values(small_study):
    table, sheet = small_study
    cohort = load(table.assign(tissue="tumour"), sheet[1:], label="tissue")
    assert cohort.labels.tolist() == sheet["tissue"].tolist()[1:]
    cohort = load(table.assign(tissue=sheet["tissue"].tolist()), sheet[1:], label="tissue")
    assert cohort.labels.tolist() == sheet["tissue"].tolist()


def test_a_second_sheet_fills_gaps_and_erases_nothing(small_study):
    table, sheet = small_study
    other = sheet[:2].assign(site="x")
    cohort = load(table, [sheet.assign(site="a"), other], label="tissue")
    assert cohort.labels.tolist() == sheet["tissue"].tolist()
    assert set(cohort.sheet["site"]) == {"a"}
    halves = load(table, [sheet[:7], sheet[5:]], label="tissue")
    assert halves.labels.tolist() == sheet["tissue"].tolist()


@pytest.mark.parametrize("column", ["tissue", "patient"])
def test_two_sheets_may_not_disagree_on_a_label_or_a_patient(small_study, column):
    table, sheet = small_study
    sheet = sheet.assign(patient=[f"P{row // 2}" for row in range(len(sheet))])
    with pytest.raises(InputError, match=f"earlier table disagree on '{column}'"):
        load(table, [sheet, sheet[:1].assign(**{column: "other"})], label="tissue")


IDS = [f"S{number:02d}" for number in range(1, 21)]
Y = ["a", "b"] * 10
PARTNERS = [IDS[row ^ 1] for row in range(20)]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("respell", [str, str.lower])
def test_a_typo_never_hands_the_join_to_a_column_of_partners(counts, seed, respell):
    own = [*map(respell, IDS[:-1]), "S20x"]
    table = counts(IDS).rename_axis("sample")
    right = dict(zip(IDS[:-1], Y, strict=False))
    assert labels_of(table, matched_with=PARTNERS, sample=own, y=Y) == right
    first, second = (
        "".join(word) for word in np.random.default_rng(seed).choice([*"qzxj"], (2, 6))
    )
    sheet = pd.DataFrame({first: PARTNERS, second: own, "y": Y})
    with pytest.raises(InputError, match="give 19 samples a different 'y'") as stopped:
        load(table, sheet, label="y")
    assert (stopped.value.option, {*stopped.value.alternatives}) == ("id_column", {first, second})
    assert load(table, sheet, label="y", id_column=second).labels.to_dict() == right


def test_rivals_that_give_the_same_labels_are_only_a_doubt(counts):
    sheet = pd.DataFrame({"q": IDS, "z": PARTNERS, "y": list("aabb") * 5})
    decision = next(one for one in load(counts(IDS), sheet, label="y").log if one.topic == "join")
    assert (decision.chosen, decision.alternatives, decision.sure) == ("q", ("z",), False)


@pytest.mark.parametrize(
    ("ours", "theirs", "n_dressed"),
    [
        ("{id}", "{id}.readcount", 20),
        ("{id}", "{id}.fasta.fas.gz.bam", 20),
        ("{id}", "lib-{id}-mir", 20),
        ("Sample_{id}", "{id}.readcount", 20),
        ("{id}.mirna", "{id}.readcount", 20),
        ("{row}_{id}", "{id}", 20),
        ("{id}_S{row}", "{id}", 20),
        ("old_{id}", "{id}", 8),
        ("{id}", "{id}_extra", 8),
    ],
)
def test_shared_prefixes_and_endings_go_on_either_side(counts, ours, theirs, n_dressed):
    ours, theirs = (
        [
            form.format(id=name, row=90 - row) if row < n_dressed else name
            for row, name in enumerate(IDS)
        ]
        for form in (ours, theirs)
    )
    assert labels_of(counts(ours), q=theirs[::-1], y=Y[::-1]) == dict(zip(ours, Y, strict=True))


@pytest.mark.parametrize(("ours", "theirs"), [("case_{}", "ctrl_{}"), ("{}_N", "{}")])
def test_a_part_with_a_meaning_is_not_dropped(counts, ours, theirs):
    ours, theirs = ([*IDS[:17], *map(form.format, IDS[17:])] for form in (ours, theirs))
    assert list(labels_of(counts(ours), q=theirs, y=Y)) == IDS[:17]


def test_a_join_that_stops_proposes_a_pattern_that_works(counts):
    table = counts([f"{name}_{tissue}" for tissue in ("plasma", "urine") for name in IDS])
    sheet = pd.DataFrame({"q": IDS, "y": Y})
    with pytest.raises(InputError, match="If 'S01_plasma' is 'S01' there") as stopped:
        load(table, sheet, label="y")
    cohort = load(table, sheet, label="y", **dict(mentioned(str(stopped.value))))
    assert (cohort.labels.tolist(), cohort.patients.nunique()) == (Y * 2, 20)


def test_losing_many_samples_stops_unless_asked_for(counts):
    table, sheet = counts(IDS), pd.DataFrame({"q": IDS, "y": Y, "site": "A"})
    assert len(load(table, sheet[:16], label="y").labels) == 16
    for more in ({}, {"where": "site=A"}):
        with pytest.raises(InputError, match="5 of 20 samples are not in the sample sheet: 'S16'"):
            load(table, sheet[:15], label="y", **more)
    for asked in ({"partial_join": True}, {"leave_out": IDS[15:]}):
        assert len(load(table, sheet[:15], label="y", **asked).labels) == 15
    assert len(load(table, sheet[:15]).expression) == 20


def test_target_barcodes_of_any_length_name_patient_and_type(counts):
    cases = ["TARGET-15-SJMPAL043508", "TARGET-00-RO02327", "TARGET-20-PANLIZ"]
    ids = [f"{case}-{kind}-01R" for case in cases for kind in ("04B", "40A", "14A")]
    cohort = load(counts(ids), pd.DataFrame({"case": cases, "y": 1}), label="sample_type")
    assert cohort.patients.tolist() == [case for case in cases for _ in range(3)]
    assert cohort.labels.tolist() == ["tumour", "tumour", "normal"] * 3
