import numpy as np
import pytest

from mirsieve.report.formatting import MINUS, NONE, cell, fixed, percent, printable, significant


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (fixed(-0.001), "0.00"),
        (fixed(-1234.5, 1), f"{MINUS}1,234.5"),
        (fixed(np.nan), NONE),
        (percent(0.9999), "99.9%"),
        (percent(0.0), "0%"),
        (percent(None), NONE),
        (significant(0.0049), "0.0049"),
        (significant(np.float64(-9.96e-12)), f"{MINUS}1.0\N{MULTIPLICATION SIGN}10⁻¹¹"),
        (cell(np.int64(1046)), "1,046"),
        (cell(999.7), "1,000"),
        (printable("a\x00\u202e\ud800b"), "a���b"),
    ],
)
def test_values_are_written_for_people(written, expected):
    assert written == expected
