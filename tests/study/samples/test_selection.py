import pytest

from mirsieve import load
from mirsieve.core.errors import InputError


@pytest.mark.parametrize(
    "where", [["site=A,b", "tissue=Tumor"], {"site": ["A", "B"], "Tissue": "tumour"}]
)
def test_where(small_study, where):
    table, sheet = small_study
    cohort = load(table, sheet.assign(site=list("AAAABBBBCCCC")), label="tissue", where=where)
    assert list(cohort.labels.index) == ["S1", "S3", "S5", "S7"]
    assert cohort.classes == ("tumour",)


def test_leave_out_takes_samples_patients_and_files(small_study, tmp_path):
    table, sheet = small_study
    sheet["patient"] = [f"P{n // 2}" for n in range(12)]
    listed = tmp_path / "out.csv"
    listed.write_text("sample,why\nS1,haemolysed\nP5,withdrew\n")
    for leave_out in (["S1", "P5"], "S1,P5", listed, [str(listed)]):
        kept = load(table, sheet, leave_out=leave_out).expression.index
        assert set(table.index) - set(kept) == {"S1", "S11", "S12"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"leave_out": "S13"}, "'S13', which is no sample"),
        ({"where": "tissue=tumr"}, "no sample has 'tumr'"),
        ({"where": "tissue"}, "COLUMN=VALUE"),
        ({"where": ["tissue=tumour", "sample=S2"]}, "No sample is left"),
    ],
)
def test_mistakes_are_named(small_study, options, message):
    with pytest.raises(InputError, match=message):
        load(*small_study, **options)


@pytest.mark.parametrize(
    ("marks", "n_kept"),
    [
        ({"sheet_decimal": "."}, 8),
        ({"sheet_decimal": ","}, 12),
        ({"decimal": ","}, 12),
        ({"sheet_decimal": ",", "decimal": "."}, 12),
    ],
)
def test_where_reads_numbers_with_the_sheets_decimal_mark(small_study, marks, n_kept):
    counts, sheet = small_study
    sheet["dose"] = ["1.705"] * 4 + ["200", "300"] * 4
    assert len(load(counts, sheet, where="dose>=100", **marks).expression) == n_kept
