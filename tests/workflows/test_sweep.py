import numpy as np
import pytest
from scipy.stats import ttest_ind
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

import mirsieve as ms


@pytest.fixture(scope="module")
def problem():
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(["a", "b"], 42))
    return rng.normal(size=(84, 30)) + np.outer(y == "b", np.linspace(0, 0.8, 30)), y


def welch(x, y):
    return np.abs(ttest_ind(x[y == "a"], x[y == "b"], equal_var=False).statistic)


@pytest.mark.parametrize("metric", ["accuracy", "balanced_accuracy", "roc_auc"])
@pytest.mark.parametrize(
    ("model", "peer", "grid", "tolerance"),
    [
        ("lda", LinearDiscriminantAnalysis(), {}, 1e-9),
        ("qda", QuadraticDiscriminantAnalysis(), {"reg_param": [0.5, 0.0]}, 1e-9),
        ("logistic", LogisticRegression(tol=1e-10), {"C": [1, 0.1]}, 1e-9),
        ("linear-svm", SVC(kernel="linear"), {"C": [0.1]}, 0.013),
        ("svm", SVC(), {"C": [1], "gamma": [0.3, 0.03]}, 0.013),
    ],
)
def test_equals_grid_search(problem, model, peer, grid, tolerance, metric):
    if model == "qda":  # older releases divide a class's covariance by n - 1
        pytest.importorskip("sklearn", minversion="1.9")
    sizes = [9, 1, 4]
    points = {"a__k": sizes} | {f"b__{key}": values for key, values in grid.items()}
    pipeline = Pipeline([("a", SelectKBest(welch)), ("b", peer)])
    slow = GridSearchCV(pipeline, points, cv=3, scoring=metric, refit=False).fit(*problem)
    fast = ms.sweep(*problem, model=model, sizes=sizes, grid=grid, cv=3, metric=metric)
    assert list(fast) == ["size", *grid, "score"]
    assert fast["size"].tolist() == slow.cv_results_["param_a__k"].tolist()
    np.testing.assert_allclose(fast["score"], slow.cv_results_["mean_test_score"], atol=tolerance)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "ldaa"}, "Closest: 'lda'"),
        ({"grid": {"C": [1]}}, "no setting 'C'"),
        ({"sizes": [31]}, "from 1 to 30"),
        ({"sizes": []}, "from 1 to 30"),
        ({"metric": "f1"}, "no metric"),
        ({"cv": 50}, "42 samples"),
        ({"cv": KFold(), "groups": np.arange(84) % 42}, "both sides"),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_bad_options_are_named(problem, options, message):
    with pytest.raises(ms.InputError, match=message):
        ms.sweep(*problem, **options)


def test_an_auc_of_single_samples_is_refused():
    from sklearn.model_selection import LeaveOneOut

    x, y = np.random.default_rng(0).normal(size=(12, 3)), np.arange(12) % 2
    with pytest.raises(ms.InputError, match="two classes in every test fold"):
        ms.sweep(x, y, cv=LeaveOneOut(), metric="roc_auc")
    assert ms.sweep(x, y, cv=None).equals(ms.sweep(x, y, cv=5))
