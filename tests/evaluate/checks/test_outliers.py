from types import SimpleNamespace

import numpy as np
import pytest

from mirsieve import load
from mirsieve.evaluate.checks.measurement import find_outliers
from mirsieve.evaluate.stability import usual_levels
from mirsieve.search.dataset import Dataset
from mirsieve.simulate import Population


def outliers(counts, sheet):
    cohort = load(counts, sheet, label="diagnosis")
    data = Dataset.of(cohort)
    levels = usual_levels(data, SimpleNamespace(markers=(), references=()))
    return find_outliers(data, levels, cohort.expression.index[data.origin])


@pytest.mark.parametrize("patients", [(4, 4), (5, 60), (200, 200)])
def test_clean_cohorts_have_none_however_much_the_classes_differ(patients):
    study = Population(n_markers=100, effect=4.0).draw(patients)
    assert outliers(study.counts, study.sheet).samples == ()


def test_a_scrambled_profile_and_a_failed_library_are_found():
    study, rng = Population().draw((30, 30)), np.random.default_rng(0)
    counts = study.counts.copy()
    counts.loc["S007"] = rng.permutation(counts.loc["S007"])
    counts.loc["S020"] = rng.multinomial(300, counts.loc["S020"] / counts.loc["S020"].sum())
    assert set(outliers(counts, study.sheet).samples) == {"S007", "S020"}


def test_a_few_mirnas_make_no_profile():
    study = Population(n_mirnas=5).draw((10, 10))
    assert outliers(study.counts, study.sheet) is None
