import numpy as np
import pytest

from mirsieve.learn.balance import balanced, without_batch_effects


@pytest.mark.parametrize("how", ["weights", "oversample"])
def test_balancing_evens_the_classes_and_keeps_every_row(how):
    y = np.repeat([0, 1, 2], [30, 10, 5])
    weights = balanced(y, np.ones(45), how, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(y, weights), 15)
    assert weights.min() > 0
    assert (len(set(weights[y == 2])) > 1) == (how == "oversample")


def test_batch_effects_go_and_class_effects_stay():
    batches, y = np.repeat([0, 1], 20), np.repeat([0, 1, 0, 1], [16, 4, 4, 16])
    x = np.column_stack([3.0 * batches, 2.0 * y + 3.0 * batches])
    adjusted = without_batch_effects(x, np.eye(2)[y], batches, np.ones(40))
    np.testing.assert_allclose(adjusted - adjusted[0], np.column_stack([0 * y, 2 * y]), atol=1e-9)
