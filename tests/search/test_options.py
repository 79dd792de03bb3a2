"""Options of the search that are empty, or that nothing meets."""

import numpy as np
import pytest

import mirsieve as ms
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.tuning import tune_on_all
from mirsieve.simulate import Population

QUICK = {"permutations": 0, "folds": 2, "repeats": 1, "jobs": 1}
LISTS = ["include", "exclude", "only", "references", "model"]


@pytest.fixture(scope="module")
def drawn():
    return Population(40, effect=1.5).draw((15, 15))


def test_none_for_a_list_is_none_given(drawn):
    cohort = ms.load(drawn.counts, drawn.sheet, label="diagnosis")
    nothing = dict.fromkeys([*LISTS, "covariates", "subgroups"])
    assert ms.fit(cohort, **QUICK, **nothing).panel == ms.fit(cohort, **QUICK).panel
    plain, explicit = (
        ms.PanelClassifier(**options).fit(drawn.counts, drawn.sheet["diagnosis"])
        for options in ({}, dict.fromkeys(LISTS))
    )
    assert np.array_equal(plain.predict_proba(drawn.counts), explicit.predict_proba(drawn.counts))


@pytest.mark.parametrize(("cutoff", "none_passed"), [(None, False), (0.05, False), (1e-30, True)])
def test_the_search_records_that_nothing_passed_the_cutoff(drawn, cutoff, none_passed):
    data = Dataset.of(ms.load(drawn.counts, drawn.sheet, label="diagnosis"))
    winner = tune_on_all(Space.of(data, Recipe(p_cutoff=cutoff)), seed=0)
    assert winner.none_passed is none_passed
    assert (len(winner.panel.mirnas) == 1) is none_passed
