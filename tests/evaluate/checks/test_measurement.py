"""The checks of level, gaps, spike-ins and outliers, on simulated cohorts."""

import numpy as np
import pandas as pd
import pytest

from mirsieve import fit, load
from mirsieve.simulate import Population

QUICK = {"permutations": 0, "folds": 3, "repeats": 1, "max_size": 4, "jobs": 1}
STUDY = Population(60, effect=1.5).draw((30, 30))
CASE = (STUDY.sheet.diagnosis == "tumour").to_numpy()
SHARES = (STUDY.counts + 1).div(STUDY.counts.sum(axis=1), axis=0)
LOGS = np.log2(SHARES * 1e6)
NOISE = np.random.default_rng(0).normal(size=60)


def fitted(table, sheet=STUDY.sheet, **options):
    return fit(load(table, sheet, label="diagnosis", **options), **QUICK)


@pytest.mark.parametrize(
    ("scale", "convert"), [("log", np.positive), ("linear", np.exp2), ("ct", lambda x: 42 - x)]
)
def test_an_overall_level_that_follows_the_class_confounds_on_every_scale(scale, convert):
    assert fitted(convert(LOGS.add(NOISE, axis=0)), scale=scale).check("level").status == "ok"
    shifted = fitted(convert(LOGS.add(0.3 * NOISE + 3 * CASE, axis=0)), scale=scale)
    assert "overall" in shifted.verdict.headline


def test_a_level_that_only_leans_to_a_class_confounds_noise_but_not_true_markers():
    level = 0.8 * NOISE + 1.3 * CASE
    noise = LOGS.mean() + pd.DataFrame(
        np.random.default_rng(1).normal(0, 0.8, LOGS.shape), LOGS.index, LOGS.columns
    )
    assert fitted(noise.add(level, axis=0), scale="log").check("level").confounders
    marked = noise.add(level, axis=0)
    marked.iloc[CASE, :4] += [3, -3, 3, -3]
    assert fitted(marked, scale="log").check("level").status == "note"


def test_a_detection_rate_that_follows_the_class_confounds():
    is_lost = np.random.default_rng(0).random(LOGS.shape) < 0.3 * CASE[:, None]
    result = fitted((SHARES * 1e6).mask(is_lost, 0), scale="linear")
    assert result.check("level").confounders == ("detection rate",)


def test_gaps_that_follow_the_class_are_in_the_verdict():
    name = LOGS.mean().idxmax()
    scattered = LOGS.mask(np.random.default_rng(0).random(LOGS.shape) < 0.05)
    assert fitted(scattered, scale="log", missing="impute").check("gaps").status == "ok"
    scattered[name] = scattered[name].mask(CASE)
    for missing, kind in (("impute", "not_measured"), ("low", "not_detected")):
        result = fitted(scattered, scale="log", missing=missing)
        assert result.check("gaps").summary[kind] == [name]
        assert name in result.check("gaps").finding
    assert fitted(LOGS, scale="log").check("gaps") is None


def test_spike_ins_that_fail_or_follow_the_class_are_found():
    def checked(cts):
        return fitted((42 - LOGS).assign(UniSp6=cts, UniSp5=38 + NOISE / 3), scale="ct").check(
            "spike_ins"
        )

    steady = 20 + 0.2 * NOISE
    assert checked(steady).status == "ok"
    failed = checked(steady + 5 * (np.arange(60) == 6))
    assert (failed.status, failed.summary["samples"]) == ("note", ["S007"])
    assert checked(20 + 2 * NOISE).summary["varying"] == ["UniSp6"]
    assert checked(steady + 1.5 * CASE).confounders == ("the spike-ins",)


def outliers(counts, sheet):
    return fitted(counts, sheet).summary()["outliers"]


@pytest.mark.parametrize("patients", [(4, 4), (5, 60), (200, 200)])
def test_clean_cohorts_have_no_outlier_however_much_the_classes_differ(patients):
    study = Population(n_markers=100, effect=4.0).draw(patients)
    assert outliers(study.counts, study.sheet) == []


def test_a_scrambled_profile_and_a_failed_library_are_found():
    study, rng = Population().draw((30, 30)), np.random.default_rng(0)
    counts = study.counts.copy()
    counts.loc["S007"] = rng.permutation(counts.loc["S007"])
    counts.loc["S020"] = rng.multinomial(300, counts.loc["S020"] / counts.loc["S020"].sum())
    assert set(outliers(counts, study.sheet)) == {"S007", "S020"}


def test_a_few_mirnas_make_no_profile():
    study = Population(n_mirnas=5).draw((10, 10))
    assert outliers(study.counts, study.sheet) is None
