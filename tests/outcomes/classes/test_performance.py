from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

from mirsieve.evaluate import evaluation
from mirsieve.evaluate.evaluation import evaluate
from mirsieve.learn.balance import patient_weights
from mirsieve.outcomes.calibration import softmax
from mirsieve.outcomes.classes.auc import auc
from mirsieve.outcomes.classes.probabilities import precision_recall
from mirsieve.search.splits import RowSplit, assign_folds


def study(n_classes, n=90, shift=1.0, seed=0):
    rng = np.random.default_rng(seed)
    patients = rng.integers(0, n, n)
    y = np.where(rng.random(n) < 0.2, 0, patients % n_classes)
    return (rng.normal(size=(n, n_classes)) + shift * np.eye(n_classes)[y]).round(1), y, patients


@pytest.fixture
def judge(arranged):
    def evaluated(logits, y, patients, prevalence=None, calls=True):
        return evaluate(*arranged(logits, y, patients, prevalence=prevalence, calls=calls))

    return evaluated


def estimates(found):
    return [
        *(found.auc, found.balanced_accuracy, found.accuracy, found.brier),
        *(found.average_precision, *found.class_auc, *found.class_accuracy),
        *found.predictive_values,
    ]


@pytest.mark.parametrize("mix", [(0.9, 0.1), (0.2, 0.5, 0.3)])
def test_values_match_scikit_learn(judge, mix):
    logits, y, patients = study(len(mix))
    found, calls, p = judge(logits, y, patients, mix), logits.argmax(axis=1), softmax(logits)
    own = patient_weights(y, patients)
    at_mix = own * (np.array(mix) / np.bincount(y, own))[y]
    exact = metrics.confusion_matrix(y, calls, sample_weight=own)
    assert np.abs(found.confusion - exact).max() < 1
    assert_allclose(found.confusion.sum(axis=1), exact.sum(axis=1))
    pairs = [
        ([found.accuracy], metrics.accuracy_score(y, calls, sample_weight=own)),
        ([found.balanced_accuracy], metrics.balanced_accuracy_score(y, calls, sample_weight=own)),
        (found.class_accuracy, metrics.recall_score(y, calls, average=None, sample_weight=own)),
        (
            found.predictive_values,
            metrics.precision_score(y, calls, average=None, sample_weight=at_mix),
        ),
    ]
    briers = [metrics.brier_score_loss(y == c, p[:, c], sample_weight=at_mix) for c in set(y)]
    pairs.append(([found.brier], sum(briers) / 2))
    for ours, theirs in pairs:
        assert_allclose([estimate.value for estimate in ours], theirs)
    assert all(0 <= e.low <= e.value <= e.high <= 1 for e in estimates(found))


def test_average_precision_and_its_influence():
    logits, y, _ = study(2)
    scores, weights = logits[:, 1], np.random.default_rng(0).uniform(0.5, 2, len(y))
    curve, average, influence = precision_recall(scores, y == 1, weights)
    assert average == pytest.approx(
        metrics.average_precision_score(y, scores, sample_weight=weights)
    )
    assert np.diff(curve.recall, prepend=0) @ curve.precision == pytest.approx(average)
    nudged = [precision_recall(scores, y == 1, weights * (1 + 1e-6 * e))[1] for e in np.eye(len(y))]
    assert_allclose(influence, (np.array(nudged) - average) / 1e-6, atol=1e-6)


def test_true_probabilities_are_calibrated_at_another_prevalence(judge):
    y = np.arange(20_000) % 2
    x = np.random.default_rng(0).normal(2 * y - 1.0)
    logits = np.column_stack([np.zeros_like(x), 2 * x + np.log(0.1 / 0.9)])
    (curves,) = judge(logits, y, np.arange(len(y)), (0.9, 0.1)).curves
    assert (curves.name, curves.prevalence) == ("b", pytest.approx(0.1))
    assert_allclose(curves.calibration.observed, curves.calibration.predicted, atol=0.04)
    assert len(curves.precision_recall.recall) <= 200
    decision, p = curves.decision, softmax(logits)[:, 1]
    by_hand = [
        0.1 * np.mean(p[y == 1] >= t) - 0.9 * np.mean(p[y == 0] >= t) * t / (1 - t)
        for t in decision.thresholds
    ]
    assert_allclose(decision.panel, by_hand, atol=1e-12)
    assert decision.everyone[decision.thresholds == 0.1] == pytest.approx(0)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("n_batches", [1, 3, 25])
def test_the_auc_is_the_mean_over_folds_and_the_roc_curve_pools_them(
    arranged, n_classes, n_batches
):
    _, y, patients = study(n_classes, 50)
    rng = np.random.default_rng(1)
    batches, weights = rng.integers(0, n_batches, len(y)), patient_weights(y, patients)
    data = replace(arranged(np.eye(n_classes)[y], y, patients)[0], batches=batches)
    folds, aucs = [], []
    for repeat in range(3):
        numbers = assign_folds(y, patients, 5, rng)
        for fold in range(5):
            train, test = np.flatnonzero(numbers != fold), np.flatnonzero(numbers == fold)
            logits = rng.normal(np.eye(n_classes)[y[test]]).round()
            split = RowSplit(repeat, fold, train, test, ())
            folds.append(evaluation.Tested(split, logits, logits.argmax(axis=1), None))
            aucs.append(auc(logits, y[test], weights[test], batches[test]))
    assert np.isnan(aucs).any() == (n_batches == 25)
    found = evaluate(data, folds)
    assert found.auc.value == pytest.approx(np.nanmean(aucs))
    curve, rows = found.roc_within_batches or found.roc, evaluation.predictions_of(data, folds)
    pooled = auc(rows.scores, rows.strata, rows.weights, rows.batches)
    assert curve.area == pytest.approx(pooled, abs=5e-4)
    assert (curve.sensitivity[0], curve.sensitivity[-1]) == (0, 1)
    assert_allclose(found.confusion.sum(axis=1), np.bincount(y, weights))


@pytest.mark.parametrize("shift", [50, -50])
@pytest.mark.parametrize("repeated", [False, True])
def test_perfect_separation_leaves_doubt(judge, shift, repeated):
    logits, y, patients = study(2, 30, shift)
    found = judge(logits, y, patients if repeated else np.arange(30))
    assert found.auc.value == (shift > 0)
    assert all(e.high - e.low > 0.05 for e in estimates(found))


def test_an_absent_class_is_unknown_and_the_rest_is_measured(judge):
    logits, y, patients = study(3)
    found = judge(logits[y != 1], y[y != 1], patients[y != 1])
    assert [e.known for e in found.class_auc] == [True, False, True]
    assert [e.known for e in found.class_accuracy] == [True, False, True]
    assert [curves.name for curves in found.curves] == ["a", "c"]
    assert found.auc.known
    assert found.balanced_accuracy.known


@pytest.mark.parametrize("only", [0, 1])
def test_one_class_gives_only_its_accuracy(judge, only):
    logits, y, patients = study(2)
    found = judge(logits[y == only], y[y == only], patients[y == only])
    assert [e for e in estimates(found) if e.known] == [found.accuracy, found.class_accuracy[only]]
    assert not found.roc.sensitivity.size


def test_scores_alone_give_only_the_auc(judge):
    found = judge(*study(2), calls=False)
    assert [e for e in estimates(found) if e.known] == [found.auc]
    assert not found.has_calls
