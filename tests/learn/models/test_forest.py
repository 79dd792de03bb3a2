import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from mirsieve.learn.models.base import Training
from mirsieve.learn.models.forest import random_forest


def votes(training, test, n_trees):
    scorer = random_forest(n_trees, 1).fit(training, training.x.shape[1], {})[1]
    return np.exp(scorer.scores(test)) - 1e-3


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_tree_of_one_mirna_with_ties_is_scikit_learns(n_classes):
    rng = np.random.default_rng(n_classes)
    y = np.arange(150) % n_classes
    x, test = (rng.normal(y) * 8).round()[:, None], np.arange(-30.0, 50)[:, None]
    draws = np.random.default_rng(0).multinomial(150, np.full(150, 1 / 150))
    tree = DecisionTreeClassifier().fit(x, y, sample_weight=draws)
    ours = votes(Training(x, y, np.ones(150), n_classes), test, 1)
    np.testing.assert_allclose(ours, tree.predict_proba(test), atol=1e-12)


def test_votes_differ_from_scikit_learns_no_more_than_its_own_seeds_do():
    rng = np.random.default_rng(0)
    y = np.arange(240) % 3
    x = rng.normal(size=(240, 16))
    x[:, :3] += 1.5 * np.eye(3)[y]
    x[:, 5] = 0
    first, second = (
        RandomForestClassifier(200, random_state=seed).fit(x[:120], y[:120]).predict_proba(x[120:])
        for seed in (0, 1)
    )
    ours = votes(Training(x[:120], y[:120], np.ones(120), 3), x[120:], 200)
    assert np.std(ours - first) < 1.25 * np.std(second - first)


def test_rows_are_drawn_by_their_weight():
    y = np.arange(100) % 2
    training = Training(np.zeros((100, 3)), y, np.where(y, 3.0, 1.0), 2)
    assert votes(training, np.zeros((1, 3)), 50)[0, 1] == pytest.approx(0.75, abs=0.02)
