"""What the guesser writes down about samples, and that the reader needs nothing else."""

from dataclasses import replace

import pandas as pd
import pytest

from mirsieve import inspect, load
from mirsieve.core.decisions import Log, OpenQuestionsError
from mirsieve.core.errors import InputError
from mirsieve.study.files.inputs import Files
from mirsieve.study.reading import read_cohort
from mirsieve.study.values.units import Expected

IDS = [f"S{number:02d}" for number in range(1, 21)]
Y = ["a", "b"] * 10
PEOPLE = [f"{arm}{n}" for arm in ("case", "ctrl") for n in (1, 2, 3, "4a", "4b")]
MATERIALS = [f"{person}_{kind}" for kind in ("serum", "urine", "cells") for person in PEOPLE]
VISITS = [f"{start}{n}" for start in ("Base", "Day2_", "Day9_", "Sick") for n in range(1, 6)]
BARCODES = [f"TCGA-AA-000{n}-{kind}" for n in range(6) for kind in ("01A", "06A", "11A")]


def question_of(*inputs, **options):
    with pytest.raises(OpenQuestionsError) as stopped:
        load(*inputs, **options)
    (question,) = stopped.value.questions
    return question


def warnings_of(cohort):
    return " ".join(
        note.evidence for note in cohort.log if note.topic == "patients" and not note.sure
    )


def sheet_of(ids=IDS, **columns):
    return pd.DataFrame({"tube": ids, "y": Y[: len(ids)], **columns})


STUDIES = {
    "plain": (IDS, [sheet_of(batch=list("pq") * 10, donor=[n // 2 for n in range(20)])], "y"),
    "affixes": ([f"lib_{name}" for name in IDS], [sheet_of()], "y"),
    "two sheets": (
        IDS,
        [
            pd.DataFrame({"tube": IDS, "patient": [f"P{n // 2}" for n in range(20)]}),
            pd.DataFrame({"who": [f"p-{n}" for n in range(10)], "y": ["normal", "tumour"] * 5}),
        ],
        "y",
    ),
    "sideways": (IDS, [sheet_of(age=50).set_index("tube").T.reset_index(names="trait")], "y"),
    "materials": (MATERIALS, [], None),
    "titles": (
        IDS,
        [sheet_of(title=[f"N{n // 2}-batch{n % 3}-rep{n % 2}" for n in range(20)])],
        "y",
    ),
    "classes in ids": ([f"{arm}_{n}" for arm in ("CN", "AD") for n in range(9)], [], "class"),
    "barcodes": (BARCODES, [sheet_of([name[:12] for name in BARCODES[::3]])], "y"),
}


@pytest.mark.parametrize("group", [None, "none"])
@pytest.mark.parametrize("name", STUDIES)
def test_the_saved_study_gives_the_same_cohort_without_guessing(
    name, group, counts, tmp_path, monkeypatch
):
    ids, sheets, label = STUDIES[name]
    counts(ids).to_csv(tmp_path / "counts.csv")
    paths = [tmp_path / f"sheet{number}.csv" for number in range(len(sheets))]
    for path, sheet in zip(paths, sheets, strict=True):
        sheet.to_csv(path, index=False)
    inspection = inspect(tmp_path / "counts.csv", paths or None, label=label, group=group)
    inspection.save(tmp_path / "study.toml")
    monkeypatch.delattr("mirsieve.guess.cohort.guess_cohort")
    guessed, read = inspection.cohort, load(tmp_path / "study.toml")
    pd.testing.assert_frame_equal(read.sheet, guessed.sheet)
    pd.testing.assert_frame_equal(read.rows, guessed.rows)
    for field in ("classes", "positive_is_known", "ignored_repeats"):
        assert getattr(read, field) == getattr(guessed, field)
    assert repr(read.batches) == repr(guessed.batches)


def test_the_reader_obeys_and_does_not_mend(counts):
    files = Files(counts([name.lower() for name in IDS]), sheet_of(patient=["P1", "P2"] * 10))
    options = load(files.expression, files.samples, label="y").options
    assert (options.id_column, options.id_match) == ("tube", "spelling")

    def read(**changes):
        return read_cohort(files, replace(options, **changes), Expected(), Log())

    assert read(class_order=["b", "a"]).classes == ("b", "a")
    with pytest.raises(InputError, match="No sample is in"):
        read(id_match="exact")
    with pytest.raises(InputError, match=r"no column 'tub'\. Closest: 'tube'") as stopped:
        read(id_column="tub")
    assert stopped.value.option == "id_column"


@pytest.mark.parametrize("absent", [None, "AD", "AD.3", "control"])
@pytest.mark.parametrize("has_label", [True, False])
def test_class_names_that_r_has_numbered_are_no_patients(counts, absent, has_label):
    ids = [f"{arm}.{n}".removesuffix(".0") for arm in ("AD", "control") for n in range(12)]
    table = counts([name for name in ids if name != absent])
    sheet = pd.DataFrame({"sample": ids, "y": [name.split(".")[0] for name in ids]})
    cohort = load(table, sheet, label="y") if has_label else load(table)
    assert cohort.patients.is_unique


def test_ids_that_cross_people_with_any_words_give_those_people(counts):
    cohort = load(counts(MATERIALS))
    assert cohort.patients.tolist() == PEOPLE * 3
    assert not warnings_of(cohort)
    more = load(counts([*MATERIALS, "case9_serum", "case9_urine"]), group=cohort.options.group)
    assert more.patients.nunique() == 11


@pytest.mark.parametrize(
    ("form", "endings", "n_people"),
    [
        ("P{n}_{ending}", ["D0", "D7", "D28"], 8),
        ("P{n}-{ending}", ["baseline", "month3"], 8),
        ("P{n}.{ending}", ["6h", "12h"], 8),
        ("GSE1_P{n}_{ending}", ["whole_blood", "serum"], 8),
        ("P{n}_{ending}_S{row}", ["vorher", "nachher"], 8),
        ("10{n}_{ending}", ["serum", "urine"], 8),
        ("{n}_{ending}", ["case", "ctrl"], 16),
        ("Diet{n}_{ending}", ["mouse1", "mouse2", "mouse3"], 24),
        ("Diet{n}_{ending}", ["A", "B", "C", "D"], 32),
    ],
)
def test_endings_cross_people_unless_they_only_count(counts, form, endings, n_people):
    pairs = enumerate((n, ending) for n in range(8) for ending in endings)
    ids = [form.format(n=n, ending=ending, row=row) for row, (n, ending) in pairs]
    assert load(counts(ids)).patients.nunique() == n_people


def test_a_column_called_ids_is_not_taken_for_the_word(counts):
    assert load(counts(IDS), sheet_of().assign(ids=Y)).patients.is_unique


def test_words_that_do_not_recur_link_nobody(counts):
    ids = [f"plate{n // 3}_{letter}{letter}x" for n, letter in enumerate("abcdefghijklmnopqr")]
    assert load(counts(ids)).patients.is_unique


@pytest.mark.parametrize(
    ("ids", "n_people"),
    [
        (VISITS, 10),
        ([f"{kind}_P{n}x" for kind in ("serum", "urine") for n in range(8)], 8),
        ([f"{kind}_HP{n:02}" for kind in ("Biopsy", "Bile") for n in range(8)], 8),
    ],
)
def test_numbers_that_recur_after_visits_are_asked_about(counts, ids, n_people):
    given = counts(ids), sheet_of(ids)
    yes, no = question_of(*given, label="y").answers
    assert load(*given, label="y", **yes.options).patients.nunique() == n_people
    declined = load(*given, label="y", **no.options)
    assert declined.patients.is_unique
    assert declined.ignored_repeats is None
    assert load(counts(ids)).patients.nunique() == n_people  # with no outcome, the safe reading


@pytest.mark.parametrize(
    ("ids", "n_people"),
    [
        (
            [
                f"{who}_{kind}"
                for who in ("ann", "bo", "cy", "di", "ed")
                for kind in ("bile", "skin")
            ],
            5,
        ),
        (
            [f"AML{n}-d{day}" for n in range(5) for day in (0, 29)]
            + ["AML4-d43", *(f"line{letter}" for letter in "abcdefghijklmno")],
            20,
        ),
        (
            [f"Tissue_HP0{n}_{kind}" for n in range(5) for kind in "TN"]
            + [f"Plasma_HP0{n}_T" for n in range(4)],
            5,
        ),
    ],
)
def test_people_are_found_by_name_among_others_and_across_materials(counts, ids, n_people):
    assert load(counts(ids)).patients.nunique() == n_people


def test_a_saved_study_chooses_sample_types_again_when_it_is_edited(counts, tmp_path):
    counts(BARCODES).to_csv(tmp_path / "counts.csv")
    sheet_of([name[:12] for name in BARCODES[::3]]).to_csv(tmp_path / "sheet.csv", index=False)
    given = tmp_path / "counts.csv", tmp_path / "sheet.csv"
    study = tmp_path / "study.toml"
    inspect(*given, label="y", where="sample_type=normal").save(study)
    assert set(load(study).expression.index.str[-3:]) == {"11A"}
    study.write_text(study.read_text().replace("\nwhere =", "\n# where ="))
    assert set(load(study).expression.index.str[-3:]) == {"01A"}


@pytest.mark.parametrize("column", ["Comment[ENA_RUN]", "Scan Name"])
def test_a_sheet_with_a_row_for_each_file_joins_on_any_of_its_ids(counts, column):
    rows = [
        (f"donor {90 - n}", Y[n], f"ERR{5000 + n}", f"{IDS[n]}_L001_R{read}_001.fastq.gz")
        for n in range(20)
        for read in (1, 2)
    ]
    sdrf = pd.DataFrame(rows, columns=["Source Name", "y", "Comment[ENA_RUN]", "Scan Name"])
    ids = IDS if column == "Scan Name" else sdrf[column].unique().tolist()
    assert load(counts(ids), sdrf, label="y").labels.tolist() == Y


def test_overruled_repeats_are_recorded_for_the_samples_in_use(counts):
    sheet = sheet_of(patient=[f"P{n // 2}" for n in range(20)])
    cohort = load(counts(IDS), sheet, label="y", group="none")
    assert cohort.patients.is_unique
    assert cohort.ignored_repeats == "20 samples seem to be of 10 patients, by the column 'patient'"
    assert cohort.ignored_repeats in warnings_of(cohort)
    assert load(counts(IDS), sheet, group="none", where="y=a").ignored_repeats is None
    assert load(counts(IDS), sheet_of(), group="none").ignored_repeats is None


@pytest.mark.parametrize("group", ["ids", "none", "tube"])
def test_the_audit_counts_crossed_ids_whatever_the_study_says(counts, group):
    sheet = pd.DataFrame({"tube": MATERIALS})
    cohort = load(counts(MATERIALS), sheet, group=group, ignored_repeats="none")
    assert "counts 30 patients, but 30 samples seem to be of 10 patients" in warnings_of(cohort)


def test_the_audit_names_a_class_that_is_one_patient(counts):
    sheet = sheet_of(who=[f"P{n}" if n % 2 else "pool" for n in range(20)])
    cohort = load(counts(IDS), sheet, label="y", group="who")
    assert "All 10 samples of the class 'a' count as one patient, 'pool'" in warnings_of(cohort)


def test_samples_of_one_patient_can_be_listed(counts):
    for listed in ({"Ann": ["S01", "S07"]}, "Ann=S01,S07"):
        patients = load(counts(IDS), same_patient=listed).patients
        assert patients[patients == "Ann"].index.tolist() == ["S01", "S07"]
    with pytest.raises(InputError, match="'S1', which is no sample"):
        load(counts(IDS), same_patient="Ann=S1,S07")


def test_a_lane_that_both_tables_spell_out_joins(counts):
    names = [*IDS[:8], *(f"E_S1_L00{lane}_R1_001" for lane in range(1, 5))]
    table = counts([f"lib_{name}_fastq_tally" for name in names])
    cohort = load(table, sheet_of([f"lib_{name}_fastq" for name in names]), label="y")
    assert (cohort.labels.tolist(), cohort.patients.nunique()) == (Y[:12], 9)


def test_a_sideways_sheet_joins_on_its_header(counts):
    sheet = sheet_of(age=range(40, 60)).set_index("tube").T.reset_index(names="trait")
    cohort = load(counts(IDS[::-1]), sheet)
    assert cohort.sheet.loc[IDS, "y"].tolist() == Y
    assert cohort.options.sheet_samples_in == "columns"


def test_a_prefix_of_some_ids_is_asked_about_if_others_do_not_join(counts):
    table = counts([*IDS[:16], "old_S17", "old_S18", "old_S19", "T99"])
    yes, no = question_of(table, sheet_of(), label="y").answers
    assert len(load(table, sheet_of(), label="y", **yes.options).labels) == 19
    assert len(load(table, sheet_of(), label="y", **no.options).labels) == 16


def test_tables_of_one_file_that_disagree_are_asked_about(counts, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        sheet_of().to_excel(book, sheet_name="draft", index=False)
        sheet_of(IDS[::-1]).to_excel(book, sheet_name="final", index=False)
    inputs = counts(IDS), tmp_path / "book.xlsx"
    answers = question_of(*inputs, label="y").answers
    labels = [load(*inputs, label="y", **answer.options).labels.tolist() for answer in answers]
    assert labels == [Y, Y[::-1]]


def test_columns_are_derived_by_pattern(counts):
    table = counts([f"{site}-{name}" for site, name in zip(Y, IDS, strict=True)])
    assert load(table, derive={"site": "^[a-z]"}, label="site").labels.tolist() == Y


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("age>=65", range(15, 19)),
        (["age > 51", "age<54.5"], range(2, 5)),
        ({"age": {"from": 60, "to": 62}}, range(10, 13)),
        ({"age": {"below": 52}, "y": "b"}, [1]),
        ({"site=x, y": ["a,b", ">5"]}, [0, 3]),
        ({"site=x, y": ["a", "b"]}, [1, 2]),
        ([{"site=x, y": "c"}, "age<=55"], [4, 5]),
    ],
)
def test_where_takes_ranges_and_any_characters(counts, where, rows):
    sheet = sheet_of(age=[*range(50, 69), "unknown"])
    sheet["site=x, y"] = ["a,b", "a", "b", ">5", *"c" * 16]
    assert list(load(counts(IDS), sheet, where=where).sheet.index) == [IDS[row] for row in rows]


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("y>1", "compares 'y' with a number, but it holds 'a', 'b'"),
        ({"y": {"over": 1}}, "cannot limit 'y' by over"),
        ({"y": []}, "no value for 'y'"),
    ],
)
def test_mistaken_ranges_are_named(counts, where, message):
    with pytest.raises(InputError, match=message):
        load(counts(IDS), sheet_of(), where=where)
