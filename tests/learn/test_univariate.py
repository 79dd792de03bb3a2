import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from mirsieve.learn.univariate import class_moments


def test_equals_numpy_with_weights_and_gaps_far_from_zero():
    rng = np.random.default_rng(0)
    x, y, weights = rng.normal(1e7, 1, (40, 6)), np.arange(40) % 3, rng.choice([1, 0.5], 40)
    x[:5, 0] = np.nan
    moments = class_moments(x, y, weights, 3)
    for code, column in np.ndindex(3, 6):
        rows = (y == code) & ~np.isnan(x[:, column])
        values, weight = x[rows, column], weights[rows]
        mean = np.average(values, weights=weight)
        assert_allclose(moments.means[code, column], mean, rtol=1e-14)
        variance = weight @ (values - mean) ** 2 / (weight.sum() - 1)
        assert_allclose(moments.variances[code, column], variance, rtol=1e-10)


def test_a_constant_has_no_variance_at_all_and_the_input_is_untouched():
    x = np.full((9, 2), 0.1)
    moments = class_moments(x, np.arange(9) % 2, np.full(9, 1 / 3), 2)
    assert not moments.squares.any()
    assert not moments.between().any()
    assert_array_equal(x, 0.1)
