import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import mirsieve as ms


@parametrize_with_checks(
    [
        ms.PanelClassifier(),
        ms.PanelRegressor(),
        ms.LogNormaliser(),
        ms.RankSelector(2),
        ms.CorrelationPruner(),
    ]
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_finds_the_planted_markers_and_the_panel_that_fit_does(study, truth):
    y, patients = study.sheet["diagnosis"], study.sheet["patient"]
    classifier = ms.PanelClassifier().fit(study.counts, y, groups=patients)
    assert set(truth.markers) <= set(classifier.panel_.mirnas)
    cohort = ms.load(study.counts, study.sheet, label="diagnosis")
    panel = ms.fit(cohort, permutations=0, repeats=1).panel
    for part in ("mirnas", "normaliser", "standardiser", "scorer", "calibration", "units"):
        assert getattr(classifier.panel_, part) == getattr(panel, part)


@pytest.mark.parametrize("ids", [True, False])
def test_the_order_of_rows_and_columns_does_not_matter(study, ids):
    X, y = study.counts, study.sheet["diagnosis"].to_numpy()
    rows = np.random.default_rng(0).permutation(len(y))
    first, second = (
        ms.PanelClassifier().fit(table if ids else table.reset_index(drop=True), labels).panel_
        for table, labels in ((X, y), (X.iloc[rows, ::-1], y[rows]))
    )
    assert first == second


def test_the_steps_chain_in_a_pipeline_and_agree_with_the_functions(study):
    X, y = study.counts, study.sheet["diagnosis"]
    assert list(ms.CorrelationPruner(0.6).fit(X).get_feature_names_out()) == ms.prune(X, 0.6)
    assert set(ms.RankSelector(4).fit(X, y).get_feature_names_out()) == set(ms.rank(X, y).index[:4])
    steps = ms.LogNormaliser(), ms.CorrelationPruner(), ms.RankSelector(5)
    pipeline = make_pipeline(*steps, LinearDiscriminantAnalysis())
    assert (
        cross_val_score(pipeline, X, y, groups=study.sheet["patient"], cv=GroupKFold()).mean()
        > 0.85
    )


def test_controls_are_references_or_left_out_as_in_fit():
    rng, y = np.random.default_rng(0), np.array(["normal", "tumour"] * 20)
    names = ["miR-21-5p", "miR-155-5p", "U6", "cel-miR-39-3p"]
    cts = pd.DataFrame(rng.normal(25, 0.5, (40, 4)) + 2 * (y == "tumour")[:, None], columns=names)
    panel = ms.PanelClassifier("ct").fit(cts, y).panel_
    assert panel.references == ("U6",)
    assert set(panel.markers) <= set(names[:2])
    cohort = ms.load(cts.assign(y=y), label="y", scale="ct")
    result = ms.fit(cohort, permutations=0, repeats=1)
    assert result.panel.references == ("U6",)
    assert result.cohort.expression.columns.tolist() == names[:2]


@pytest.mark.parametrize(("positive", "expected"), [(None, "case"), ("control", "control")])
def test_targets_are_for_the_positive_class_however_it_sorts(study, positive, expected):
    X, y = study.counts, study.sheet["diagnosis"].map({"tumour": "case", "normal": "control"})
    classifier = ms.PanelClassifier(positive=positive, prevalence=0.01).fit(X, y)
    assert classifier.classes_.tolist() == ["case", "control"]
    assert classifier.panel_.classes[-1] == expected
    table = classifier.panel_.predict(X)
    np.testing.assert_array_equal(classifier.predict_proba(X), table[["p_case", "p_control"]])
    assert classifier.predict(X).tolist() == table["predicted"].tolist()
    assert ((classifier.decision_function(X) > 0) == (table["predicted"] == "control")).all()
    assert table[f"p_{expected}"].mean() < 0.5


def test_samples_without_a_group_are_not_one_patient(study):
    groups = np.array(["a", "a", *[None] * (len(study.counts) - 2)])
    classifier = ms.PanelClassifier().fit(study.counts, study.sheet["diagnosis"], groups=groups)
    assert classifier.panel_.training.n_patients == len(groups) - 1


def test_an_arrays_columns_are_named_by_position():
    X, y = np.random.default_rng(0).normal(8, 1, (40, 20)), np.arange(40) % 2
    found = ms.PanelClassifier("log", include=[0, 1], exclude=np.arange(2, 18)).fit(X, y)
    assert {"x0", "x1"} <= set(found.panel_.mirnas) <= {"x0", "x1", "x18", "x19"}
