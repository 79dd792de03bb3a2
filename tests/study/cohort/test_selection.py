"""Choosing samples by the numbers in a sheet."""

import pytest

import mirsieve as ms


@pytest.mark.parametrize(
    ("marks", "n_kept"),
    [
        ({"sheet_decimal": "."}, 8),
        ({"sheet_decimal": ","}, 12),
        ({"decimal": ","}, 12),
        ({"sheet_decimal": ",", "decimal": "."}, 12),
    ],
)
def test_where_reads_numbers_with_the_sheets_decimal_mark(study, marks, n_kept):
    counts, sheet = study
    sheet["dose"] = ["1.705"] * 4 + ["200", "300"] * 4
    assert len(ms.load(counts, sheet, where="dose>=100", **marks).expression) == n_kept
