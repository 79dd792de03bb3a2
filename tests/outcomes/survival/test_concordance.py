"""The fast counts against going through every pair."""

import numpy as np
import pytest

from mirsieve.outcomes.concordance import Lifetimes, concordance, gehan_scores, pairs_by_row
from mirsieve.outcomes.survival.cox import cox, cox_of_each
from mirsieve.outcomes.survival.outcome import Survival
from mirsieve.study.cohort import FollowUp


def drawn(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 30)
    lifetimes = Lifetimes(
        rng.integers(0, 6, n).astype(float),
        rng.random(n) < rng.random(),
        rng.choice([1, 0.5, 1 / 3], n),
        rng.integers(0, 3, n),
    )
    return lifetimes, rng.integers(0, 4, (2, 3, n)).astype(float)


@pytest.mark.parametrize("seed", range(20))
def test_counts_with_ties_weights_and_strata(seed):
    lifetimes, scores = drawn(seed)
    times, events, weights, strata = vars(lifetimes).values()
    outlived = (times[:, None] < times) | ((times[:, None] == times) & ~events)
    known = outlived & events[:, None] & (strata[:, None] == strata)
    pairs = known * np.outer(weights, weights)
    right = pairs * (np.sign(scores[..., None] - scores[..., None, :]) + 1) / 2
    wins, total = concordance(scores, lifetimes)
    np.testing.assert_allclose(wins, right.sum(axis=(-2, -1)), atol=1e-8)
    assert total == pytest.approx(pairs.sum())
    won, compared = pairs_by_row(scores[0, 0], lifetimes)
    np.testing.assert_allclose(won, right[0, 0].sum(axis=0) + right[0, 0].sum(axis=1), atol=1e-8)
    np.testing.assert_allclose(compared, pairs.sum(axis=0) + pairs.sum(axis=1), atol=1e-8)
    sizes = (strata[:, None] == strata) @ weights
    slow = (known @ weights - weights @ known) / sizes
    np.testing.assert_allclose(gehan_scores(lifetimes), slow, atol=1e-8)


def test_a_candidate_that_was_not_fitted_has_no_concordance():
    lifetimes = Lifetimes.of(np.arange(3.0), np.ones(3, bool))
    wins, _ = concordance(np.array([[3, 2, 1], [np.nan] * 3]), lifetimes)
    assert wins[0] == 3
    assert np.isnan(wins[1])


def test_terms_that_the_data_cannot_tell_have_no_error():
    rng = np.random.default_rng(0)
    lifetimes = Lifetimes.of(np.arange(40.0), np.arange(40) < 25)
    noise, without_events = rng.normal(size=40), (np.arange(40) >= 34) * 1.0
    x = np.column_stack([noise, np.full(40, 0.1), without_events])
    for errors in (cox(x, lifetimes).errors, cox_of_each(x, lifetimes)[1]):
        assert np.isfinite(errors).tolist() == [True, False, False]
    assert not np.isfinite(cox(np.column_stack([noise, 2 * noise]), lifetimes).errors).any()


def test_a_patient_censored_at_once_has_no_say_in_a_markers_direction():
    times, events = np.array([0.0, 1, 2, 3, 4]), np.array([False, True, True, False, False])
    outcome = Survival.of(FollowUp("died", (), times, events, None), np.arange(5))
    long, short = outcome.marker_means(np.array([[-99.0], [5], [5], [2], [2]]), np.ones(5))
    assert (*long, *short) == pytest.approx((2, 5))
