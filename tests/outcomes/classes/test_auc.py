import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import roc_auc_score

from mirsieve.outcomes.classes.auc import auc


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n_classes", [2, 4])
def test_equals_scikit_learn(seed, n_classes):
    rng = np.random.default_rng(seed)
    y, weights = np.arange(50) % n_classes, rng.uniform(0.2, 1, 50)
    logits = rng.normal(size=(12, n_classes))[rng.integers(12, size=50)]
    p = softmax(logits, axis=1)
    peer = [roc_auc_score(y == c, p[:, c], sample_weight=weights) for c in range(n_classes)]
    assert auc(logits, y, weights) == pytest.approx(np.mean(peer), abs=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_within_batches_equals_counting_pairs(seed):
    rng = np.random.default_rng(seed)
    y, batches, weights = rng.integers(2, size=40), rng.integers(4, size=40), rng.uniform(size=40)
    score = rng.integers(6, size=40).astype(float)
    pairs = np.outer(weights * y, weights * (1 - y)) * (batches[:, None] == batches)
    wins = (np.sign(score[:, None] - score) + 1) / 2
    found = auc(np.column_stack([0 * score, score]), y, weights, batches)
    assert found == pytest.approx((pairs * wins).sum() / pairs.sum())


def test_is_undefined_without_a_pair_or_with_a_failed_fit():
    y, logits = np.array([0, 0, 1, 1]), np.arange(8.0).reshape(4, 2) ** 2
    assert np.isnan(auc(logits, y, np.ones(4), batches=y))
    assert np.isnan(auc(logits * np.nan, y, np.ones(4)))
