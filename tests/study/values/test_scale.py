import numpy as np
import pandas as pd
import pytest

from mirsieve import load
from mirsieve.core.decisions import OpenQuestionsError
from mirsieve.core.errors import InputError
from mirsieve.core.options.samples import LoadOptions
from mirsieve.guess.values.ranges import guess_missing
from mirsieve.loading import load_cohort
from mirsieve.study.files.inputs import Files
from mirsieve.study.values.units import Expected

RNG = np.random.default_rng(0)
LEVELS = np.exp(RNG.normal(0, 4, 400).clip(max=12) + RNG.normal(0, 0.7, (30, 400)))
COUNTS = RNG.poisson(LEVELS * 30).astype(float)
SHARES = COUNTS / COUNTS.sum(axis=1, keepdims=True)
CT = RNG.uniform(18, 34, 400) + RNG.normal(0, 1.5, (30, 400))
TABLES = {
    "counts": (COUNTS, "counts"),
    "shared reads": (COUNTS + 0.5 * (np.arange(400) % 7 == 0), "counts"),
    "rpm": (SHARES * 1e6, "linear"),
    "shares": (SHARES, "linear"),
    "percent": (SHARES * 100, "linear"),
    "relative quantity": (2 ** (20 - CT).clip(max=5), "linear"),
    "background subtracted": (LEVELS * 10 - 3, "linear"),
    "log2 rpm": (np.log2(SHARES * 1e6 + 1), "log"),
    "log10 rpm": (np.log10(SHARES * 1e6 + 1), "log"),
    "log2 counts": (np.log2(COUNTS + 1), "log"),
    "z-scores": (RNG.normal(0, 1, (30, 400)), "log"),
    "capped ct": (CT.clip(max=35), "ct"),
    "ct with 999": (np.where(CT > 33, 999, CT), "ct"),
}


def guess_scale(values, likely=None):
    table = pd.DataFrame(values).add_prefix("probe_").rename(index="S{}".format)
    options = LoadOptions(group="none", batch="none")
    return load_cohort(Files(table), options, Expected(scale=likely)).scale


@pytest.mark.parametrize("name", TABLES)
def test_the_scale_is_the_same_for_a_batch_and_for_one_sample(name):
    values, scale = TABLES[name]
    assert guess_scale(values) == guess_scale(values[:1]) == scale


def test_ct_against_log2_is_asked_unless_the_gaps_tell():
    with pytest.raises(OpenQuestionsError, match=r'(?s)`scale="ct"`.*`scale="log"`'):
        guess_scale(CT)
    assert guess_scale(np.where(CT > 33, np.nan, CT)) == "ct"
    assert guess_scale(np.where(CT < 20, np.nan, CT)) == "log"


def test_a_handful_of_small_values_is_asked_about():
    with pytest.raises(OpenQuestionsError, match=r'(?s)linear or logs.*`scale="linear"`'):
        guess_scale(np.array([[2.5, 4.1, 0.7], [3.2, 1.9, 1.1]]))


def test_the_expected_scale_settles_doubt_but_not_evidence():
    assert guess_scale(CT, "ct") == guess_scale(np.array([[16.5, 18.1]]), "ct") == "ct"
    assert guess_scale(np.array([[16.5, 18.1]]), "log") == "log"
    assert guess_scale(np.array([[12.5, 14.1]]), "ct") == "log"
    for other_platform in ("counts", "linear", "log"):
        with pytest.raises(InputError, match='`scale="ct"`'):
            guess_scale(np.array([[24.3, 28.1, 31.7]]), other_platform)
    assert guess_scale(np.array([[12.5, 3.1]]), "linear") == "linear"
    assert guess_scale(COUNTS, "log") == "counts"
    logs = TABLES["log2 counts"][0]
    assert guess_scale(logs, "linear") == guess_scale(logs[:1], "ct") == "log"
    assert guess_scale(logs[:, :20], "linear") == "log"


def test_small_linear_values_are_told_from_logs_by_their_skew():
    assert guess_scale(np.exp(RNG.normal(0, 0.7, (40, 100)))) == "linear"


def test_gaps_that_follow_low_abundance_mean_not_detected():
    logs = np.log2(LEVELS)
    assert guess_missing(np.where(logs < -2, np.nan, logs), "log") == "low"
    assert guess_missing(np.where(logs < 5, np.nan, logs), "log") == "low"
    assert guess_missing(np.where(RNG.random(logs.shape) < 0.03, np.nan, logs), "log") == "impute"
    assert guess_missing(np.where(COUNTS == 0, np.nan, COUNTS), "counts") == "low"


def test_the_last_cycle_becomes_a_gap():
    table = pd.DataFrame(CT.clip(max=35), columns=[f"hsa-miR-{n}" for n in range(400)])
    cohort = load(table.assign(U6=[35] + [20.5] * 29))
    np.testing.assert_array_equal(cohort.expression.isna(), CT >= 35)
    assert cohort.controls["U6"].isna().sum() == 1
    assert (cohort.scale, cohort.missing) == ("ct", "low")
    assert load(table, missing="impute").missing == "impute"
    assert table.notna().all(axis=None)


def test_impossible_values_are_refused_with_their_place(small_study):
    table, _ = small_study
    with pytest.raises(InputError, match="too large for log"):
        load(table, scale="log")
    table.loc["S4", "hsa-miR-7-5p"] = -3
    with pytest.raises(InputError, match="-3 for 'hsa-miR-7-5p' in sample 'S4'"):
        load(table)
    table.loc["S4"] = 0
    with pytest.raises(InputError, match="nothing measured in 1 sample: 'S4'"):
        load(table)
    assert len(load(table, leave_out="S4").expression) == 11
