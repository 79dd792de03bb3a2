import numpy as np
import pytest
from scipy.special import softmax

from mirsieve.learn.forward import forward_order
from mirsieve.learn.models.base import Training
from mirsieve.learn.models.discriminant import LDA
from mirsieve.learn.models.guided import GUIDED_LDA


def problem(n, p, n_classes, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % n_classes
    x = rng.normal(size=(n + 7, p)) + 0.5 * rng.normal(size=(n + 7, 1))
    x[:n, :6] += rng.normal(size=(n_classes, 6))[y]
    return Training(x[:n], y, rng.uniform(0.5, 1.5, n), n_classes), x[n:]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_without_guide_or_penalties_it_is_plain_lda(n_classes):
    training, test = problem(60, 8, n_classes)
    bare = dict.fromkeys(GUIDED_LDA.defaults, 0.0)
    ours, plain = (
        softmax(model.path(training, test, np.array([8]), [setting]), axis=-1)
        for model, setting in ((GUIDED_LDA, bare), (LDA, {}))
    )
    np.testing.assert_allclose(ours, plain, atol=1e-3)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_path_equals_fit(n_classes):
    training, test = problem(40, 30, n_classes)
    sizes = np.array([1, 2, 7, 30])
    path = GUIDED_LDA.path(training, test, sizes, GUIDED_LDA.grid)
    for at, size in enumerate(sizes):
        for number, setting in enumerate(GUIDED_LDA.grid):
            columns, scorer = GUIDED_LDA.fit(training, size, setting)
            np.testing.assert_allclose(scorer.scores(test[:, columns]), path[at, number], atol=1e-5)


def test_a_class_between_two_others_is_not_masked():
    y = np.arange(90) % 3
    x = y[:, None] * 2.0 + np.random.default_rng(0).normal(0, 0.3, (90, 2))
    columns, scorer = GUIDED_LDA.fit(Training(x, y, np.ones(90), 3), 2, {})
    assert (scorer.scores(x[:, columns]).argmax(axis=1) == y).mean() > 0.95


def test_a_copy_never_takes_a_second_place_and_forced_mirnas_come_first():
    training, _ = problem(60, 12, 2)
    x = np.hstack([training.x[:, 11:], training.x[:, :11], training.x[:, :11]])
    columns, _ = GUIDED_LDA.fit(Training(x, training.y, training.weights, 2, n_forced=1), 20, {})
    assert columns[0] == 0
    assert len(columns) == len(np.unique(x[0, columns])) == 12


def test_forward_selection_adds_the_largest_gain_in_mahalanobis_distance():
    training, _ = problem(50, 14, 2)
    x, y = training.x, training.y
    means = np.array([x[y == code].mean(axis=0) for code in (0, 1)])
    within = np.cov((x - means[y]).T, bias=True)
    shrunk, gap = within + 0.5 * np.diag(np.diag(within)), means[1] - means[0]

    def distance(columns):
        return gap[columns] @ np.linalg.solve(shrunk[np.ix_(columns, columns)], gap[columns])

    order = []
    for _ in range(8):
        order.append(max(set(range(14)) - set(order), key=lambda j: distance([*order, j])))
    assert forward_order(x, y, np.ones(50), 2, 0, 8).tolist() == order
