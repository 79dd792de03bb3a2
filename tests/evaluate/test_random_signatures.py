import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

import mirsieve as ms
from mirsieve.evaluate.random_signatures import MirnaPool
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import repeated_splits
from mirsieve.simulate import Population


@pytest.fixture(scope="module")
def pool():
    """Every miRNA differs somewhat between the classes, as in a tumour."""
    study = Population(n_mirnas=30).draw((30, 30))
    data = Dataset.of(ms.load(study.counts, study.sheet, label="diagnosis"))
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(60, 200)) + np.outer(data.outcome.codes, rng.normal(size=200))
    return MirnaPool(data, levels, rng.normal(size=200), n_random=199)


def test_twins_are_distinct_mirnas_of_like_abundance(pool):
    order = np.argsort(pool.abundance)
    ranks = np.argsort(order)[pool._draw(order[[0, 1, 199]])]
    assert ranks[:, :2].max() == 49
    assert ranks[:, 2].min() == 150
    assert (ranks[:, 0] != ranks[:, 1]).all()


def test_twins_get_the_signature_s_own_weights(pool):
    columns, weights = np.array([3, 40]), np.array([[0, 2.0], [0, -1.0]])
    place = pool.place_fixed(columns, weights, pool.levels[:, columns] @ weights)
    y = pool.data.outcome.codes
    slow = [roc_auc_score(y, pool.levels[:, twin] @ weights[:, 1]) for twin in pool._draw(columns)]
    np.testing.assert_allclose(place.random, slow)
    assert place.p == (1 + np.sum(np.array(slow) >= place.observed - 1e-9)) / 200


def test_names_alone_get_a_ridge_that_never_sees_its_test_rows(pool):
    columns, y = np.array([3, 40, 77]), pool.data.outcome.codes
    for tested in pool.cross_validate(columns, repeated_splits(pool.data, 5, 1, 0)):
        train, test = (
            pool.levels[rows][:, columns] for rows in (tested.split.train, tested.split.test)
        )
        ridge = Ridge(10).fit(train / train.std(axis=0), y[tested.split.train])
        slow = ridge.predict(test / train.std(axis=0))
        assert np.corrcoef(slow, np.diff(tested.predictor)[:, 0])[0, 1] == pytest.approx(1)


@pytest.mark.parametrize("learned", [False, True])
def test_a_random_signature_seldom_beats_its_twins(pool, learned):
    rng, splits, p_values = np.random.default_rng(1), repeated_splits(pool.data, 5, 1, 0), []
    for _ in range(100):
        columns, weights = rng.choice(200, 3, replace=False), rng.normal(size=(3, 2))
        if learned:
            p_values.append(pool.place_learned(columns, pool.cross_validate(columns, splits)).p)
        else:
            p_values.append(pool.place_fixed(columns, weights, pool.levels[:, columns] @ weights).p)
    assert np.mean(np.array(p_values) < 0.05) <= 0.1
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.1)


def test_a_signature_of_most_of_the_table_has_no_twins(pool):
    place = pool.place_fixed(np.arange(101), np.ones((101, 2)), np.zeros((60, 2)))
    assert np.isnan(place.p)
    assert not place.beats
