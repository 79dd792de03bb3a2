import json
from pathlib import Path

import numpy as np
import pytest

from mirsieve.evaluate.evaluation import difference, evaluate
from mirsieve.outcomes.classes import auc

FROZEN = json.loads((Path(__file__).parent / "frozen" / "delong.json").read_text())


def as_logits(scores):
    return np.column_stack([np.zeros(len(scores)), scores])


@pytest.fixture
def held_out_auc(arranged):
    def measure(scores, y, patients=None, seed=0):
        found = evaluate(*arranged(as_logits(scores), y, patients, calls=False), seed).auc
        return found.low, found.value, found.high

    return measure


@pytest.fixture
def folded(arranged):
    return lambda scores, y: arranged(as_logits(scores), y, n_folds=5)


def auc_estimate(data, folds):
    return evaluate(data, folds).auc


@pytest.mark.parametrize("name", ["balanced", "uneven", "tied", "reversed"])
def test_delong_equals_proc(held_out_auc, name, monkeypatch):
    case = FROZEN[name]
    low, _, high = held_out_auc(case["scores"], case["y"])
    assert low - 1e-9 <= case["interval"][0] < case["interval"][2] <= high + 1e-9
    monkeypatch.setattr(auc, "FEWEST_FOR_NORMAL", 8)
    assert held_out_auc(case["scores"], case["y"]) == pytest.approx(case["interval"], abs=1e-9)


def test_an_interval_that_proc_cuts_off_at_one_is_widened(held_out_auc):
    case = FROZEN["clipped"]
    low, *rest = held_out_auc(case["scores"], case["y"])
    assert rest == pytest.approx(case["interval"][1:])
    assert low < case["interval"][0] - 0.1


def test_copies_of_a_sample_add_no_certainty(held_out_auc):
    case = FROZEN["balanced"]
    copies = np.repeat(case["scores"], 3), np.repeat(case["y"], 3), np.repeat(np.arange(80), 3)
    assert held_out_auc(*copies) == pytest.approx(case["interval"], abs=0.01)
    assert held_out_auc(*copies) == held_out_auc(*copies) != held_out_auc(*copies, seed=1)


def test_one_patient_in_a_class_tells_little(held_out_auc):
    low, _, high = held_out_auc(np.append(np.arange(100.0), 70), [0] * 100 + [1])
    assert high - low > 0.6


def test_a_few_misplaced_patients_widen_the_interval(folded):
    y = (np.arange(200) >= 160).astype(int)
    misplaced = np.where(np.arange(200) >= 195, -1.0, y)
    overlapping = np.random.default_rng(0).normal(1.6 * y)
    few, many = (auc_estimate(*folded(scores, y)) for scores in (misplaced, overlapping))
    assert few.value == pytest.approx(many.value, abs=0.04)
    assert few.value - few.low > 1.3 * (many.value - many.low)


def test_perfect_folds_leave_uncertainty_that_shrinks_with_patients(folded):
    small, large = (np.arange(n) % 2 for n in (30, 400))
    assert 0.6 < auc_estimate(*folded(1.0 * small, small)).low < 0.9
    assert 0.95 < auc_estimate(*folded(1.0 * large, large)).low < 0.995
    data, folds = folded(1.0 * small, small)
    tie = difference(data, folds, folds)
    assert tie.low < tie.value == 0 < tie.high


def test_a_paired_difference_uses_the_pairing(folded):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    noise = rng.normal(size=200)
    data, better = folded(noise + y, y)
    gap = difference(data, better, worse := folded(noise + 0.7 * y, y)[1])
    assert gap.value == pytest.approx(
        auc_estimate(data, better).value - auc_estimate(data, worse).value
    )
    assert gap.low > 0
    assert difference(data, worse, better).high == pytest.approx(-gap.low)
    assert difference(data, better, folded(rng.normal(0.7 * y), y)[1]).low < gap.low
