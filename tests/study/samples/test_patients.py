import pandas as pd
import pytest

from mirsieve import load
from mirsieve.core.errors import InputError


def groups(cohort):
    return sorted(sorted(ids) for ids in cohort.patients.groupby(cohort.patients).groups.values())


@pytest.mark.parametrize("column", ["patient", "Subject ID", "donor_id", "PatientID", "case_id"])
def test_a_patient_column_groups(small_study, column):
    table, sheet = small_study
    sheet[column] = ["A", "a ", "B", "B", "C", "D", "E", "S9", None, None, "F", "G"]
    cohort = load(table, sheet, label="tissue")
    assert [ids for ids in groups(cohort) if len(ids) > 1] == [["S1", "S2"], ["S3", "S4"]]


def test_a_yes_or_no_column_names_no_patient(small_study):
    table, sheet = small_study
    assert load(table, sheet.assign(patient=["yes"] * 6 + ["no"] * 6)).patients.nunique() == 12


@pytest.mark.parametrize(
    "marks",
    [
        ("", ""),
        ("", ".1"),
        ("_rep1", "_rep2"),
        ("-batch0-rep1", "-batch1-rep2"),
        ("", " (repeat)"),
        ("_S1_L001_R1_001", "_S1_L002_R1_001"),
        ("_T", "_N"),
        ("_visit1", "_visit2"),
        ("_1", "_2"),
    ],
)
def test_ids_that_mark_repeats_group(counts, marks):
    table = counts([f"P{number}{mark}" for number in range(10, 16) for mark in marks])
    patients = load(table.assign(y=list("aabbaabbaabb")), label="y").patients.tolist()
    assert patients[::2] == patients[1::2]
    assert len(set(patients)) == 6


@pytest.mark.parametrize("form", ["{}", "{}_rep{}", "{}_{}"])
def test_ids_that_name_classes_do_not_group(counts, form):
    table = counts([form.format(name, n) for name in ("case", "control") for n in range(1, 7)])
    cohort = load(table, label="class")
    assert cohort.patients.nunique() == 12
    assert cohort.labels.tolist() == ["case"] * 6 + ["control"] * 6


def test_copies_group_whatever_their_ids(small_study):
    table, sheet = small_study
    table.loc["S7"] = table.loc["S2"] * 3
    assert ["S2", "S7"] in groups(load(table, sheet.assign(patient=range(12)), label="tissue"))


def test_patterns_find_patient_and_batch(small_study):
    table, sheet = small_study
    sheet["title"] = [f"serum/NS{n // 3}/run{n % 2}/x{n}y" for n in range(12)]
    cohort = load(table, sheet, group=r"NS\d+", batch=r"title:run(\d)")
    assert cohort.patients.tolist() == [f"NS{n // 3}" for n in range(12)]
    assert cohort.batches.tolist() == ["0", "1"] * 6
    with pytest.raises(InputError, match="does not match 3 samples: 'S10'"):
        load(table, sheet, group=r"NS[0-2]")
    with pytest.raises(InputError, match="no valid pattern"):
        load(table, sheet, group="NS(")


def test_a_column_named_batch_is_the_batch(small_study):
    table, sheet = small_study
    sheet["Batch"] = ["x"] * 6 + ["y"] * 5 + [None]
    assert load(table, sheet).batches.tolist() == ["x"] * 6 + ["y"] * 5 + ["unknown"]
    assert load(table, sheet, batch="none").batches is None
    assert load(table, sheet, label="Batch").batches is None


def test_a_patient_level_label_takes_primary_tumours_only(counts):
    ids = [f"TCGA-AA-000{n}-{kind}" for n in range(4) for kind in ("01A", "06A", "11A")]
    sheet = pd.DataFrame({"id": [name[:12] for name in ids[::3]], "stage": ["I", "IV"] * 2})
    assert list(load(counts(ids), sheet, label="stage").labels.index) == ids[::3]
    normals = load(counts(ids), sheet, label="stage", where="sample_type=normal")
    assert list(normals.labels.index) == ids[2::3]
    by_type = load(counts(ids), sheet, label="sample_type")
    assert by_type.labels.tolist() == ["tumour", "tumour", "normal"] * 4
    assert by_type.patients.nunique() == 4
    own = pd.DataFrame({"id": ids, "tissue": ["cancer", "cancer", "healthy"] * 4})
    assert len(load(counts(ids), own, label="tissue").labels) == 12


def test_patient_999_is_a_patient_and_999_among_answers_is_none(small_study):
    table, sheet = small_study
    sheet = sheet.assign(patient=[996 + row // 2 for row in range(12)], y=[0, 1, 1, 0, 999, 1] * 2)
    assert load(table, sheet).patients.nunique() == 6
    assert load(table, sheet, label="y").classes == ("0", "1")


def test_one_pair_of_replicates_is_linked(counts):
    ids = ["P0_rep1", "P0_rep2", *(f"P{number}" for number in range(1, 11))]
    assert load(counts(ids).assign(y=list("aabb") * 3), label="y").patients.nunique() == 11
