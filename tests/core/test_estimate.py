import numpy as np
import pytest
from scipy import stats

from mirsieve.core.estimate import posterior, proportion


@pytest.mark.parametrize(("hits", "n"), [(0, 7), (3, 10), (81, 263), (12, 12)])
def test_a_proportion_has_wilsons_interval(hits, n):
    found = proportion(hits / n, n)
    expected = stats.binomtest(hits, n).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-12)


def test_nothing_measured_is_unknown():
    assert not proportion(0.0, 0).known
    assert not posterior(0.3, proportion(0, 9), proportion(0, 9)).known


@pytest.mark.parametrize(("sensitivity", "false", "prior"), [(0.8, 0.3, 0.5), (0.95, 0.03, 0.02)])
def test_predictive_values_cover(sensitivity, false, prior):
    rng = np.random.default_rng(0)
    true_value = prior * sensitivity / (prior * sensitivity + (1 - prior) * false)
    covered = []
    for hits, alarms in rng.binomial([25, 60], [sensitivity, false], (2000, 2)):
        value = posterior(prior, proportion(hits / 25, 25), proportion(alarms / 60, 60))
        covered.append(value.low <= true_value <= value.high)
    assert np.mean(covered) == pytest.approx(0.955, abs=0.025)
