from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import mirsieve as ms
from mirsieve.evaluate.evaluation import fold_concordance
from mirsieve.evaluate.nested import search_and_validate, size_prices
from mirsieve.learn.detection import detected
from mirsieve.learn.models.guided import guide_penalties, ridge_on_all
from mirsieve.learn.normalise import PerMillion, learn_normaliser
from mirsieve.search.dataset import Dataset
from mirsieve.search.preparation import prepare
from mirsieve.search.recipe import Recipe
from mirsieve.search.space import Space
from mirsieve.search.splits import outer_splits
from mirsieve.simulate import Population


def dataset(truth, patients):
    study = truth.draw(patients)
    return Dataset.of(ms.load(study.counts, study.sheet, label="diagnosis"))


@pytest.mark.parametrize("seed", range(4))
def test_shared_logs_are_those_that_a_fold_would_learn_alone(seed):
    rng = np.random.default_rng(seed)
    depths = rng.lognormal(0, 2, (21, 1))
    values = rng.poisson(depths * rng.lognormal(0, 3, 70)).astype(float)
    shared, rows = PerMillion(values, "counts", "low"), np.sort(rng.permutation(21)[:13])
    alone = learn_normaliser(values[rows], "counts", "low")
    np.testing.assert_allclose(shared.logs(rows)[rows], alone.apply(values[rows]), rtol=1e-6)
    assert (shared.detected(rows, 0.3) == detected(values[rows], "counts", "low", 0.3)).all()
    learned = shared.normaliser(rows)
    np.testing.assert_allclose(learned.typical, alone.typical)
    assert learned.model_copy(update={"typical": alone.typical}) == alone


@pytest.mark.parametrize("n_classes", [2, 3])
def test_shuffles_fitted_together_score_as_each_does_alone(n_classes):
    data = dataset(Population(220, n_classes), [14] * n_classes)
    rows, rng = np.arange(len(data.patients)), np.random.default_rng(0)
    fold = prepare(Space.of(data, Recipe(max_size=8)), rows[6:], 0.3)
    shuffles = [data.outcome.take(rng.permutation(rows[6:])) for _ in range(4)]
    test = fold.transform(rows[:6])
    each = [fold.paths([outcome], test, rng)[0][0] for outcome in shuffles]
    np.testing.assert_allclose(fold.paths(shuffles, test, rng)[0], each, atol=0.02)


@pytest.mark.parametrize("shape", [(30, 300), (200, 20)])
def test_the_ridge_on_all_mirnas_is_scikit_learns(shape):
    rng = np.random.default_rng(0)
    x, weights = rng.normal(size=shape), rng.uniform(0.5, 2, shape[0])
    x -= x.mean(axis=0)
    targets, shares = x[:, :2] + rng.normal(size=(shape[0], 2)), weights / weights.sum()
    products = (targets - shares @ targets).T * shares @ x
    z = x / np.sqrt(guide_penalties((products**2).sum(axis=0) / x.var(axis=0), 1.0))
    expected = Ridge(1.0).fit(z, targets, shares).predict(z)
    np.testing.assert_allclose(ridge_on_all(x, targets, weights).scores(x), expected, atol=0.05)


def test_the_price_of_size_is_measured_on_test_rows():
    data = dataset(Population(100, n_markers=40, effect=0.5), (80, 80))
    splits = outer_splits(data, 5, 1, 0)
    table = size_prices(search_and_validate(Space.of(data, Recipe(max_size=3)), splits, 0)[1])
    assert table["size"].tolist()[:5] == [3, 5, 10, 20, 50]
    assert table["all"].tolist() == [False] * 5 + [True]
    assert table["concordance"].iloc[-2:].min() > table["concordance"][0] + 0.1

    # Held to one size, the search's own outer figure is that size's price.
    space = Space.of(data, Recipe())
    folds = search_and_validate(replace(space, sizes=(np.array([10]),)), splits, 0)[1]
    price = size_prices(folds).set_index("size")["concordance"][10]
    assert price == pytest.approx(fold_concordance(data, folds, None), abs=2e-3)


def test_only_possible_sizes_are_priced():
    data = dataset(Population(16), (12, 12))
    splits = outer_splits(data, 3, 1, 0)

    def sizes(**recipe):
        folds = search_and_validate(Space.of(data, Recipe(**recipe)), splits, 0)[1]
        table = size_prices(folds)
        return table["size"][~table["all"]].tolist()

    assert sizes() == [3, 5, 10]
    assert sizes(include=data.names[:4]) == [5, 10]
    assert sizes(only=data.names[:4]) == []


def arranged(values, y, scale):
    names, rows = [f"m{j}" for j in range(values.shape[1])], np.arange(len(y))
    sheet = pd.DataFrame({"label": np.array(["a", "b"])[y]}, rows.astype(str))
    table = pd.DataFrame(values, sheet.index, names)
    return Dataset.of(ms.load(table, sheet, label="label", scale=scale))


@pytest.mark.parametrize("n_rows", [60, 2500])
def test_a_fold_standardises_as_its_panel_will(n_rows):
    rng = np.random.default_rng(0)
    values = rng.normal(8, 2, (n_rows, 12))
    values[rng.random(values.shape) < 0.03] = np.nan
    data = arranged(values, np.arange(n_rows) % 2, "log")
    fold = prepare(Space.of(data, Recipe()), np.arange(10, n_rows), 0.5)
    logs = fold.normalisation.normaliser().apply(data.values, fold.columns)
    expected = fold.standardiser.apply(logs)
    np.testing.assert_allclose(fold.x, expected[10:], atol=1e-5)
    np.testing.assert_allclose(fold.transform(np.arange(10)), expected[:10], atol=1e-5)
    assert np.abs(fold.x.mean(axis=0)).max() < 0.1


def test_a_tall_fold_keeps_a_marker_that_only_a_rare_class_has():
    rng = np.random.default_rng(0)
    y = (np.arange(6000) % 40 == 0).astype(int)
    values = np.column_stack([y * rng.uniform(8, 9, 6000), rng.normal(8, 1, (6000, 9))])
    data = arranged(values, y, "log")
    fold = prepare(Space.of(data, Recipe()), np.arange(6000), 1 / 40)
    marker, is_rare = fold.x[:, fold.columns.tolist().index(0)], data.outcome.codes == 1
    assert marker[is_rare].min() > marker[~is_rare].max() + 3
