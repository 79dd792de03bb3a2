from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mirsieve.checks.covariates import _fold_pair
from mirsieve.cohort.clinical import typed
from mirsieve.cohort.loading import load
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.simulate import Population
from mirsieve.validation.nested import outer_fold, outer_splits
from mirsieve.workflows.fit import fit

QUICK = {"permutations": 0, "folds": 4, "repeats": 1, "jobs": 1}


def compared(study, **columns):
    cohort = load(study.counts, study.sheet.assign(**columns), label="diagnosis")
    return fit(cohort, covariates=["sex", *columns], **QUICK).check("covariates").details


def test_a_useless_panel_does_not_drown_a_good_covariate():
    study, rng = Population(400, effect=0.0).draw((50, 50)), np.random.default_rng(0)
    age = (60 + 15 * (study.sheet.diagnosis == "tumour") + rng.normal(0, 7, 100)).round()
    found = compared(study, age=age.mask(rng.random(100) < 0.1))
    assert found.clinical.value > 0.85
    assert found.both.value == pytest.approx(found.clinical.value, abs=0.04)
    assert found.gain.low < 0 < found.gain.high


def test_a_good_panel_adds_to_useless_covariates():
    study = Population(80, effect=1.5).draw((40, 40))
    found = compared(study, smoker=["never", "former", None, "current"] * 19 + list("abcd"))
    assert found.clinical.low < 0.5
    assert found.gain.low > 0.1
    assert found.gain.value == pytest.approx(found.both.value - found.clinical.value)


def test_categories_serve_several_classes():
    study = Population(60, n_classes=3, effect=0.0).draw((15, 15, 15))
    assert compared(study, ward=study.sheet.diagnosis + " ward").clinical.value == 1


def test_other_test_rows_and_test_labels_change_no_prediction():
    study = Population(60).draw((20, 20))
    data = Dataset.of(load(study.counts, study.sheet, label="diagnosis"))
    fold = outer_fold(Space.of(data, Recipe(max_size=3)), outer_splits(data, 4, 1, 0)[0])
    test, design = fold.split.test, np.random.default_rng(0).normal(size=(40, 3))
    design[test[0], 0] = np.nan
    changed, y = design.copy(), data.outcome.codes.copy()
    changed[test[1:]] += 100
    y[test] = 1 - y[test]
    before, after = (
        _fold_pair((data, design), fold),
        _fold_pair((replace(data, outcome=replace(data.outcome, codes=y)), changed), fold),
    )
    for one, other in zip(before, after, strict=True):
        assert np.allclose(one.predictor[0], other.predictor[0])
        assert not np.allclose(one.predictor[1], other.predictor[1])


def test_numbers_may_be_capped_and_text_spelled_variously():
    assert typed(pd.Series(["61", ">89", "90+", None])).tolist()[:3] == [61, 89, 90]
    assert typed(pd.Series(["Male", "male", "male", "1"])).tolist() == ["male"] * 3 + ["1"]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (["16,7", "20", "1.234,5", "0,125"], [16.7, 20, 1234.5, 0.125]),
        (["1,250", "980", "12,000.5"], [1250, 980, 12000.5]),
    ],
)
def test_numbers_with_a_decimal_comma_or_grouped_thousands(written, meant):
    assert typed(pd.Series(written)).tolist() == meant
