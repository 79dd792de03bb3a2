import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mirsieve import InputError, load, split
from mirsieve.core.writing import write_files

FORMATS = pytest.mark.parametrize(("form", "suffix"), [("csv", ".csv"), ("rdata", ".RData")])


def tables():
    """40 patients, half of them twice, with ids and classes that are easily mangled."""
    rng = np.random.default_rng(0)
    patients = np.r_[np.arange(40), np.arange(20)]
    ids = [f"{number:03}" for number in range(60)]
    names = [f"hsa-miR-{100 + number}" for number in range(40)] + ["cel-miR-39"]
    values = pd.DataFrame(rng.lognormal(5, 2, (60, 41)), ids, names)
    sheet = pd.DataFrame(
        {
            "sample": ids,
            "stage": np.array(["IIa", "I", "Stage I", "IV"])[patients % 4],
            "marker": np.array(["-ve", "+ve, é"])[patients % 2],
            "family": [f"0{number}" for number in patients],
            "run": rng.choice(["01", "02"], 60),
            "ki67": np.where(patients % 7, patients.astype(str), None),
        }
    )
    return values.mask(rng.random(values.shape) < 0.02), sheet


def staged(values, sheet):
    return load(values, sheet, label="stage", recode="stage", group="family", batch="run")


def assert_same(found, expected):
    for field in ("classes", "scale", "missing"):
        assert getattr(found, field) == getattr(expected, field)
    for field in ("labels", "patients", "batches"):
        one, other = getattr(found, field), getattr(expected, field)
        assert (one is other is None) or one.to_dict() == other.to_dict()
    for field in ("expression", "controls"):
        one, other = getattr(found, field), getattr(expected, field)
        assert (list(one.index), list(one)) == (list(other.index), list(other))
        assert_array_equal(one, other)


def test_patients_stay_together_and_classes_keep_their_shares():
    cohort = staged(*tables())
    chosen = set()
    for seed in range(5):
        parts = split(cohort, seed=seed)
        assert not set(parts.train.patients) & set(parts.test.patients)
        assert len(parts.train.expression) + len(parts.test.expression) == 60
        sizes = parts.test.patients.groupby(parts.test.labels).nunique()
        assert sizes.to_dict() == {"early": 6, "late": 2}
        chosen.add(frozenset(parts.test.patients))
    assert len(chosen) == 5


def test_row_order_is_immaterial():
    values, sheet = tables()
    forwards, backwards = (split(staged(values[::step], sheet)).test for step in (1, -1))
    assert set(forwards.expression.index) == set(backwards.expression.index)


def test_a_cohort_without_labels_is_split_by_patient():
    parts = split(load(*tables(), group="family"), test_fraction=0.5)
    assert parts.test.patients.nunique() == parts.train.patients.nunique() == 20
    assert parts.label is None


@FORMATS
@pytest.mark.parametrize("label", ["stage", "marker", "id:(\\d)$"])
def test_files_read_back_alone_and_with_their_sheet(form, suffix, label, tmp_path):
    recode = {"stage": "stage", "marker": None}.get(label, ["a=0,1,2,3,4", "b=5,6,7,8,9"])
    parts = split(load(*tables(), label=label, recode=recode, group="family", batch="run"))
    write_files(tmp_path, parts.files(form), force=False)
    for name, part in (("train", parts.train), ("test", parts.test)):
        values, sheet = tmp_path / f"{name}{suffix}", tmp_path / f"{name}_samples{suffix}"
        assert_same(load(values, label=parts.label), part)
        assert_same(found := load(values, sheet, label=parts.label), part)
        assert list(found.sheet["ki67"].fillna("")) == list(part.sheet["ki67"].fillna(""))


@FORMATS
def test_what_the_values_and_names_cannot_show_reads_back(form, suffix, tmp_path):
    values, sheet = tables()
    told = {"scale": "ct", "missing": "impute", "positive": "-ve", "group": "family"}
    parts = split(load(np.log2(values), sheet.assign(subject=values.index), label="marker", **told))
    write_files(tmp_path, parts.files(form), force=False)
    files = tmp_path / f"train{suffix}", tmp_path / f"train_samples{suffix}"
    assert_same(load(*files, label="marker"), parts.train)
    assert load(*files, label="stage", recode="stage", scale="log").scale == "log"


def test_a_recoded_column_is_kept_as_it_was_given():
    header = split(staged(*tables())).files()["test_samples.csv"].split(b"\n")[0]
    assert {b"stage", b"stage_as_given"} <= set(header.split(b","))


def test_the_same_split_gives_the_same_bytes():
    cohort = staged(*tables())
    assert split(cohort).files("rdata") == split(cohort).files("rdata")


def test_bad_requests_are_explained():
    cohort = staged(*tables())
    with pytest.raises(InputError, match="between 0 and 1"):
        split(cohort, test_fraction=20)
    with pytest.raises(InputError, match="Closest: 'rdata'"):
        split(cohort).files("rda")
