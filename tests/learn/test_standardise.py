import numpy as np

from mirsieve.learn.standardise import learn_standardiser


def test_gaps_are_low_or_average_as_declared():
    logs = np.array([[5.0], [7.0], [9.0], [np.nan]])
    assert learn_standardiser(logs, "low", 0)[0].fill == [4]
    assert learn_standardiser(logs, "impute", 0)[0].fill == [7]


def test_standardising_equals_a_slow_version_and_skips_copies_and_constants():
    logs = np.random.default_rng(0).standard_t(2, (50, 6)) * [1, 2, 3, 4, 5, 0]
    logs[:, 4] = logs[:, 1]
    standardiser, usable = learn_standardiser(logs, "low", 0.1)
    assert usable.tolist() == [0, 1, 2, 3]
    tamed = np.clip(logs, *np.sort(logs, axis=0)[[5, -6]])[:, :4]
    spread = np.sqrt(0.6 * tamed.var(axis=0) + 0.4 * np.median(tamed.var(axis=0)))
    np.testing.assert_allclose(
        standardiser.apply(logs)[:, :4], (tamed - tamed.mean(axis=0)) / spread
    )
