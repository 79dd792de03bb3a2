from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from mirsieve import InputError, load
from mirsieve.workflows.profiles import per_patient, profiles


def cycles():
    """Ct values. miR-100 is undetected in half the samples, and miR-101 in all but one."""
    names = [f"hsa-miR-{100 + number}" for number in range(40)]
    values = np.random.default_rng(0).normal(28, 1, (10, 40))
    values[:5, 0] = values[1:, 1] = np.nan
    return pd.DataFrame(values, [f"s{number}" for number in range(10)], names)


def test_not_detected_counts_as_low_and_not_measured_stays_a_gap():
    low, unknown = (profiles(load(cycles(), scale="ct", missing=m)) for m in ("low", "impute"))
    assert list(low) == list(unknown) == list(cycles().drop(columns="hsa-miR-101"))
    assert low.iloc[:5, 0].max() < low.iloc[5:, 0].min()
    assert unknown.iloc[:5, 0].isna().all()
    assert low["hsa-miR-105"].corr(cycles()["hsa-miR-105"]) < -0.9


def test_as_stored_drops_only_what_is_constant():
    found = profiles(load(cycles(), scale="ct"), as_stored=True)
    assert_frame_equal(found, cycles().drop(columns="hsa-miR-101"), check_names=False)


def test_a_table_with_nothing_left_is_refused():
    cohort = load(cycles(), scale="log")
    with pytest.raises(InputError, match="None of the 40 miRNAs"):
        profiles(replace(cohort, expression=cohort.expression * 0))


def test_a_patient_counts_once_in_each_class():
    values = pd.DataFrame({"x": [1, 10, 3, np.nan, 20], "same": 0.1}, index=list("vwxyz"))
    patients, labels = (pd.Series(list(text), values.index) for text in ("ppppq", "abaab"))
    expected = {"x": {"v": 2, "w": 10, "z": 20}, "same": dict.fromkeys("vwz", 0.1)}
    assert per_patient(values, patients, labels).to_dict() == expected


def test_a_marker_of_a_rare_class_alone_is_kept(study):
    rare = np.arange(len(study.counts)) < 10
    counts = study.counts.assign(**{"hsa-miR-122-5p": rare * (500 + np.arange(len(rare)) ** 2)})
    sheet = study.sheet.assign(diagnosis=np.where(rare, "liver", "other"))
    assert "hsa-miR-122-5p" in profiles(load(counts, sheet, label="diagnosis"))
