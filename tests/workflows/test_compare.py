from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import mirsieve as ms
from mirsieve import Estimate, compare
from mirsieve.core.wording import with_interval
from mirsieve.evaluate import comparison
from mirsieve.search.dataset import Dataset
from mirsieve.search.recipe import Recipe
from mirsieve.search.splits import outer_splits
from mirsieve.simulate import Population


@pytest.fixture(scope="module", autouse=True)
def small_forests():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(comparison, "_TREES", 10)
        patch.setattr(comparison, "_INNER_TREES", 4)
        yield


def simulated(patients, *, n_mirnas=60, effect=1.5, batch_agreement=None):
    truth = Population(n_mirnas, len(patients), effect=effect)
    study = truth.draw(patients, twice=0.1, batch_agreement=batch_agreement)
    batch = None if batch_agreement is None else "batch"
    return ms.load(study.counts, study.sheet, label="diagnosis", group="patient", batch=batch)


@pytest.fixture(scope="module")
def cohort():
    return simulated((30, 24))


@pytest.fixture(scope="module")
def result(cohort):
    return compare(cohort, folds=3, repeats=1, jobs=1)


@pytest.fixture(scope="module")
def climbed(cohort):
    data = Dataset.of(cohort)
    steps = comparison.ladder(data, Recipe())
    return data, [comparison.compare_on_fold(steps, split) for split in outer_splits(data, 3, 1, 0)]


def test_the_default_model_is_fit(cohort, result):
    fitted = ms.fit(cohort, folds=3, repeats=1, permutations=0)
    assert result.rungs["guided-lda"].performance.auc.value == pytest.approx(fitted.auc)


def test_the_table_sets_each_model_against_the_best(result):
    table = result.table()
    assert table["auc"].max() == result.best.performance.auc.value > 0.9
    np.testing.assert_allclose(table["difference"], table["auc"] - table["auc"].max(), atol=1e-12)
    assert result.best.difference == Estimate(0, 0, 0)
    assert table["n_picked"].sum() == 3
    assert table.loc["plain-lda", "training_accuracy"] > table.loc["plain-lda", "accuracy"]
    assert result.best.title in repr(result)


def test_the_nested_figure_follows_the_inner_scores(result, climbed):
    data, outcomes = climbed
    areas = []
    for outcome in outcomes:
        fold = max(outcome.values(), key=lambda f: (round(f.inner_auc, 10), -len(f.mirnas)))
        test, odds = fold.split.test, fold.predictor[:, 1] - fold.predictor[:, 0]
        areas.append(
            roc_auc_score(data.outcome.codes[test], odds, sample_weight=data.weights[test])
        )
    assert result.nested_auc.value == pytest.approx(np.mean(areas))
    assert f"AUC {with_interval(result.nested_auc)}" in result.verdict


def test_three_models_take_the_filtered_mirnas(climbed):
    for outcome in climbed[1]:
        for name in ("qda", "linear-svm", "svm"):
            assert outcome[name].mirnas.equals(outcome["filtered-lda"].mirnas)
        assert len(outcome["forest"].mirnas) == len(outcome["plain-lda"].mirnas) > 50


def test_test_rows_teach_nothing(climbed):
    data, (before, *_) = climbed
    split = before["svm"].split
    values, y = data.values.copy(), data.outcome.codes.copy()
    values[split.test], y[split.test] = values[split.test, ::-1], 1 - y[split.test]
    after = comparison.compare_on_fold(
        comparison.ladder(
            replace(data, values=values, outcome=replace(data.outcome, codes=y)), Recipe()
        ),
        split,
    )
    for name, fold in before.items():
        assert fold.inner_auc == after[name].inner_auc
        assert fold.mirnas.equals(after[name].mirnas)
        assert (fold.training_calls == after[name].training_calls).all()
        assert not np.allclose(fold.predictor, after[name].predictor)


def test_tuning_pictures(result):
    pictures = {name: rung.tuning for name, rung in result.rungs.items()}
    assert {name: None if own is None else own.index.names for name, own in pictures.items()} == {
        "plain-lda": None,
        "filtered-lda": ["size"],
        "qda": ["reg_param"],
        "linear-svm": ["C"],
        "svm": ["C", "gamma_factor"],
        "lasso": ["size"],
        "forest": None,
        "guided-lda": ["size"],
    }
    assert pictures["svm"]["auc"].unstack().shape == (6, 6)
    assert {own["n_chosen"].sum() for own in pictures.values() if own is not None} == {3}


def test_neither_order_nor_jobs_change_anything(cohort, result):
    rows = cohort.expression.index[::-1]
    turned = ms.load(
        cohort.expression.iloc[::-1, ::-1],
        pd.DataFrame({"diagnosis": cohort.labels, "patient": cohort.patients}).loc[rows],
        label="diagnosis",
        group="patient",
    )
    assert compare(turned, folds=3, repeats=1, jobs=2).table().equals(result.table())


def test_noise_gives_chance_and_tuning_is_discounted():
    noise = simulated((25, 25), n_mirnas=150, effect=0)
    found = compare(noise, folds=3, repeats=1)
    assert found.nested_auc.low < 0.5 < found.nested_auc.high
    assert "not clearly better than chance" in found.verdict
    data = Dataset.of(noise)
    steps = comparison.ladder(data, Recipe())
    del steps["forest"]
    outcomes = [comparison.compare_on_fold(steps, split) for split in outer_splits(data, 4, 1, 0)]
    assert np.mean([outcome["svm"].optimism for outcome in outcomes]) > 0.01
    assert [outcome["plain-lda"].optimism for outcome in outcomes] == pytest.approx([0] * 4)


@pytest.mark.filterwarnings("error")
def test_three_tiny_classes_with_many_mirnas():
    found = compare(simulated((4, 4, 5), n_mirnas=200), repeats=1, balance="oversample")
    assert found.n_folds == 4
    assert "so there are 4 folds" in found.notes[0]
    assert found.table().notna().all(axis=None)
    for rung in found.rungs.values():
        assert rung.performance.confusion.sum(axis=1).tolist() == pytest.approx([4, 4, 5])


@pytest.mark.parametrize(("agreement", "note"), [(0.6, "within a batch"), (1, "not biology")])
def test_batches_are_used_as_in_fit(agreement, note):
    found = compare(simulated((24, 24), batch_agreement=agreement), folds=2, repeats=1)
    assert note in found.notes[0]


def test_the_usual_markers_can_be_looked_up(result):
    planted = set(Population(60, effect=1.5).markers)
    assert planted >= set(result.markers.index[:3])
    name, change = result.markers.index[0], result.markers["log_fold_change"].iloc[0]
    row = {"mirId": name, "Cancer": "glioma", "Profile": "up", "PubMed Article": "A"}
    found = ms.literature(result, ms.read_literature(pd.DataFrame([row]), "glioma"))
    assert found.table["agreement"].iloc[0] == ("agrees" if change > 0 else "disagrees")


def test_bad_input_is_refused(cohort):
    with pytest.raises(ms.InputError, match="`label=`"):
        compare(ms.load(cohort.expression))
    with pytest.raises(ms.InputError, match="at least 4 patients"):
        compare(simulated((10, 3)))
    with pytest.raises(ms.InputError, match="`max_size=`"):
        compare(cohort, max_size=0)
