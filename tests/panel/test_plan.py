"""Plans against studies simulated at the size that they give."""

import numpy as np
import pytest
from scipy.stats import norm

import mirsieve as ms
from mirsieve.core.estimate import proportion
from mirsieve.outcomes.precision import _placement_variance


def studies(lab, panel, n_patients, outcome, n_studies=12):
    for seed in range(100, 100 + n_studies):
        cohort = lab.cohort((n_patients // 2, n_patients - n_patients // 2), seed)
        yield ms.predict(panel.developed_on(None), *cohort, **outcome).performance.headline


def test_the_interval_is_as_wide_as_planned(lab, each_outcome):
    result, outcome = each_outcome
    truth = next(studies(lab, result.panel, 2000, outcome)).value
    width = {"auc": 0.05, "c_index": 0.12, "r2": 0.25}[result.outcome.measure.key]
    planned = ms.plan(result.panel, expected=truth, width=width).n_patients
    found = np.median([np.ptp(one.limits) for one in studies(lab, result.panel, planned, outcome)])
    assert found == pytest.approx(width, rel=0.3)


def test_a_patients_placement_varies_as_in_normal_scores():
    cases = np.random.default_rng(0).normal(np.sqrt(2) * norm.ppf(0.85), 1, 200_000)
    assert _placement_variance(0.85) == pytest.approx(norm.cdf(cases).var(), rel=0.02)


def test_a_sensitivity_is_beaten_with_the_planned_power(fits):
    asked = {"metric": "sensitivity", "expected": 0.9, "beat": 0.8, "share": 0.25}
    found = ms.plan(fits["classes"].panel, **asked)
    assert found.n_events == round(found.n_patients / 4)
    hits = np.random.default_rng(0).binomial(found.n_events, 0.9, 2000)
    beaten = [proportion(hit / found.n_events, found.n_events).low > 0.8 for hit in hits]
    assert np.mean(beaten) == pytest.approx(0.8, abs=0.07)


def test_both_aims_take_the_larger_study(fits, tmp_path):
    def needed(**asked):
        return ms.plan(fits["classes"].panel, expected=0.8, **asked)

    both = needed(width=0.2, beat=0.75)
    assert both.n_patients == needed(beat=0.75).n_patients > needed(width=0.2).n_patients
    assert [path.name for path in ms.save(both, tmp_path)] == ["plan.csv", "summary.json"]


@pytest.mark.parametrize(
    ("outcome", "asked", "message"),
    [
        ("classes", {"width": 10}, "between 0 and 1"),
        ("classes", {"expected": 0.8, "beat": 0.85}, "No study can show"),
        ("classes", {"expected": 0.4}, "above 0.5"),
        ("classes", {"expected": 0.8, "width": 1e-5}, "Not even"),
        ("survival", {"metric": "sensitivity"}, "two classes"),
        ("quantity", {"share": 0.3}, "Leave it out"),
    ],
)
def test_what_cannot_be_planned(fits, outcome, asked, message):
    with pytest.raises(ms.InputError, match=message):
        ms.plan(fits[outcome].panel, **asked)


@pytest.mark.parametrize(
    ("population", "answer"),
    [
        ({"n_mirnas": 400, "n_markers": 25, "effect": 0.45}, "would probably help"),
        ({"n_markers": 2, "effect": 3}, "would add little"),
    ],
)
def test_the_learning_curve(lab, population, answer):
    other = type(lab)(**population)
    panel = other.fit(*other.cohort((100, 100)), repeats=2).panel
    assert answer in ms.plan(panel).sentences[-1]
