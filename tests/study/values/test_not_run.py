"""A well that was never run says nothing of its miRNA; one that found nothing does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mirsieve as ms
from mirsieve.workflows.profiles import profiles


@pytest.mark.parametrize("were_run", [False, True])
def test_only_gaps_that_were_measured_can_be_a_marker(realistic, were_run):
    cts = 38.01 - np.log2(realistic(60, 40, least=6) + 1)
    cases, marker = np.arange(60) % 2 == 1, cts.columns[0]
    cts.iloc[::7, 1] = np.nan
    cts.loc[cases & (np.arange(60) < 50), marker] = np.nan
    cohort = ms.load(cts.assign(y=np.where(cases, "case", "control")), label="y")
    if not were_run:
        cohort = replace(cohort, not_run=pd.DataFrame({marker: cohort.expression[marker].isna()}))
    result = ms.fit(cohort, only=marker, permutations=0, repeats=1, jobs=1)
    assert profiles(cohort)[marker].isna().sum() == (0 if were_run else 25)
    assert cohort.missing == "low"
    assert result.auc > 0.85 if were_run else result.auc < 0.65
