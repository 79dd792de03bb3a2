import json
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mirsieve.core.options.words import Ranking
from mirsieve.learn.univariate import q_values
from mirsieve.outcomes.classes.screening import PAIRED_RANKINGS, RANKINGS

R = json.loads((Path(__file__).parent / "frozen" / "ranking.json").read_text())
every_method = pytest.mark.parametrize("method", get_args(Ranking))
class_counts = pytest.mark.parametrize("k", [2, 3])
pytestmark = pytest.mark.filterwarnings("error")


def frozen(case):
    y = np.array(R[case]["y"])
    return np.array(R[case]["x"], dtype=float), y, y.max() + 1


def noise(k, n=8, seed=0):
    y = np.repeat(np.arange(k), n)
    return np.random.default_rng(seed).normal(size=(len(y), 12)) + y[:, None], y


def assert_same(found, statistic, p):
    assert_allclose(found.statistic, statistic, rtol=1e-7, atol=1e-12)
    assert_allclose(found.p_value, p, rtol=1e-6)


@every_method
@pytest.mark.parametrize("case", ["two", "three", "two_with_gaps", "three_with_gaps"])
def test_equals_r(method, case):
    x, y, k = frozen(case)
    assert_same(RANKINGS[method](x, y, np.ones(len(y)), k), **R[case][method])


@every_method
@pytest.mark.parametrize("case", ["paired_two", "paired_three"])
def test_paired_equals_r(method, case):
    x, _, k = frozen(case)
    assert_same(PAIRED_RANKINGS[method](x.reshape(k, -1, x.shape[1])), **R[case][method])


def test_moderated_equals_r_when_variances_are_alike():
    x, y, k = frozen("alike")
    assert_same(RANKINGS["moderated"](x, y, np.ones(len(y)), k), **R["alike"]["moderated"])


def test_q_values_equal_r():
    p, q = (np.array(R["adjusted"][key], dtype=float) for key in "pq")
    assert_allclose(q_values(p), q)


@every_method
@class_counts
def test_copies_of_a_patient_count_once(method, k):
    x, y = noise(k)
    copies = np.arange(len(y)) % 3 + 1
    rows = np.repeat(np.arange(len(y)), copies)
    once = RANKINGS[method](x, y, np.ones(len(y)), k)
    assert_same(
        RANKINGS[method](x[rows], y[rows], 1 / copies[rows], k), once.statistic, once.p_value
    )


@every_method
@class_counts
def test_perfect_splits_come_first_and_constants_last(method, k):
    x, y = noise(k)
    x[:, 0], x[:, 1] = 0.1, 0.1 + 0.7 * y
    x[y < k - 1, 2] = 0.3
    found = RANKINGS[method](x, y, np.full(len(y), 1 / 3), k)
    assert (found.strength.argmin(), found.strength.argmax()) == (0, 1)
    assert np.isnan(found.p_value[0])
    assert np.isfinite(found.strength[2:]).all()
    assert ((found.p_value[1:] >= 0) & (found.p_value[1:] <= 1)).all()


def test_welch_anova_with_a_constant_class_is_the_limit_of_nearly_constant_ones():
    x, y = noise(3)
    nearly, exactly = x.copy(), x.copy()
    nearly[y == 0] *= 1e-6
    exactly[y == 0] = 0
    near, exact = (RANKINGS["welch"](v, y, np.ones(len(y)), 3) for v in (nearly, exactly))
    assert_allclose(exact.statistic, near.statistic, rtol=1e-4)


@every_method
def test_a_class_without_values_is_left_out(method):
    x, y = noise(2)
    two, three = (RANKINGS[method](x, y, np.ones(len(y)), k) for k in (2, 3))
    if method != "wilcoxon":  # which corrects for continuity only between two classes
        assert_allclose(three.p_value, two.p_value)
    assert_array_equal(
        np.argsort(three.strength, stable=True), np.argsort(two.strength, stable=True)
    )
    x[y == 0, 0] = np.nan
    x[:, 1] = np.nan
    for k in (2, 3):
        assert_array_equal(RANKINGS[method](x, y, np.ones(len(y)), k).strength[:2], -1)


@every_method
@class_counts
def test_a_class_of_one_patient_still_ranks(method, k):
    x, y = noise(k)
    x[:, 4] += 30 * y
    found = RANKINGS[method](x[7:], y[7:], np.ones(len(y) - 7), k)
    assert found.strength[4] == found.strength.max()
    assert np.isfinite(found.p_value).all()


@every_method
@class_counts
def test_strength_is_unmoved_by_order(method, k):
    x, y = noise(k, n=30)
    x, weights = x.round(1), 1 / (np.arange(len(y)) % 3 + 1)
    forwards = RANKINGS[method](x, y, weights, k)
    backwards = RANKINGS[method](x[::-1, ::-1], y[::-1], weights[::-1], k)
    assert_array_equal(forwards.strength, backwards.strength[::-1])


@pytest.mark.parametrize("method", ["welch", "wilcoxon"])
@class_counts
def test_a_gap_leaves_the_patient_out_of_a_paired_test(method, k):
    x = noise(k)[0].reshape(k, 8, -1)
    without = PAIRED_RANKINGS[method](x[:, 1:])
    x[1, 0] = np.nan
    assert_same(PAIRED_RANKINGS[method](x), without.statistic, without.p_value)


@every_method
@class_counts
def test_paired_tests_skip_mirnas_that_never_change_within_a_patient(method, k):
    x = noise(k)[0].reshape(k, 8, -1)
    x[:, :, 0], x[:, :, 1] = x[0, :, 0], np.nan
    assert_array_equal(np.isnan(PAIRED_RANKINGS[method](x).p_value), np.arange(12) < 2)
