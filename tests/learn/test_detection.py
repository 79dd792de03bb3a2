import numpy as np
import pytest

from mirsieve.learn.detection import abundance_quality, abundance_ranks, detected


@pytest.mark.parametrize(
    ("scale", "nothing"), [("counts", 0), ("log", 0), ("ct", 40), ("ct", np.nan)]
)
def test_what_a_table_did_not_detect_is_dropped(scale, nothing):
    values = np.random.default_rng(0).uniform(20, 30, (20, 3))
    values[2:, 1] = nothing
    assert detected(values, scale, "low").tolist() == [True, False, True]


def test_faint_mirnas_count_for_less_only_where_levels_can_be_compared():
    levels = np.linspace(0, 12, 100)
    quality = abundance_quality(abundance_ranks(levels, np.ones(100)))
    assert quality[0] < 0.15 < quality[30] < quality[70] == quality[99] == 1
    assert (abundance_ranks(levels / 100, np.ones(100)) == 0).all()
    assert (abundance_ranks(levels[::10], np.ones(10)) == 0).all()
