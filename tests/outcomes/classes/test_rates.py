import numpy as np
import pytest
from scipy.stats import norm

from mirsieve.evaluate.evaluation import evaluate
from mirsieve.outcomes.intervals import share_after_search


def as_logits(scores):
    return np.column_stack([np.zeros(len(scores)), scores])


def test_the_upper_limit_of_a_rate_leaves_room_for_its_misses():
    found = share_after_search(0.69, 18)
    assert 0.85 < found.high < 0.93


def test_five_against_five_has_newcombes_lower_limit(arranged):
    found = evaluate(*arranged(as_logits(np.arange(10.0)), np.arange(10) // 5)).auc
    assert found.low == pytest.approx(0.643, abs=5e-4)


def test_a_holdouts_rates_are_those_of_its_confusion_matrix(arranged):
    rng, y = np.random.default_rng(0), (np.arange(90) < 15).astype(int)
    found = evaluate(*arranged(as_logits(rng.normal(2 * y - 1)), y))
    (spared, false), (missed, true) = found.confusion
    assert found.ppv.value == pytest.approx(true / (true + false))
    assert found.npv.value == pytest.approx(spared / (spared + missed))
    assert found.positive_likelihood_ratio.value == pytest.approx(true / 15 / (false / 75))
    assert found.negative_likelihood_ratio.value == pytest.approx(missed / 15 / (spared / 75))


def test_intervals_cover_a_known_slope_intercept_and_sensitivity(arranged):
    rng, y, covered = np.random.default_rng(0), np.arange(200) % 2, []
    for _ in range(150):
        # Unit normals 1.5 apart have log-odds 1.5 x; these are twice too sure.
        found = evaluate(*arranged(as_logits(3 * rng.normal(1.5 * y - 0.75)), y))
        truths = [
            (found.calibration_slope, 0.5),
            (found.sensitivities[0.9], norm.cdf(1.5 - norm.ppf(0.9))),
            (found.sensitivities[0.95], norm.cdf(1.5 - norm.ppf(0.95))),
        ]
        covered.append([one.low <= truth <= one.high for one, truth in truths])
    assert (np.mean(covered, axis=0) > 0.9).all()
    too_low = evaluate(*arranged(as_logits(1.5 * rng.normal(1.5 * y - 0.75) - 1), y))
    assert too_low.calibration_intercept.low < 1 < too_low.calibration_intercept.high


def test_few_controls_cannot_show_a_high_specificity(arranged):
    found = evaluate(*arranged(as_logits(np.arange(44.0)), np.arange(44) // 22))
    assert [one.known for one in found.sensitivities.values()] == [True, True, False]
