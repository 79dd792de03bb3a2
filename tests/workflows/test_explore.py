from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.cbook import boxplot_stats
from sklearn.decomposition import PCA

from mirsieve import explore, load
from mirsieve.simulate import Population
from mirsieve.workflows.profiles import profiles


@pytest.fixture(scope="module")
def cohort():
    study = Population(n_mirnas=120).draw((30, 20), batch_agreement=0.5)
    return load(study.counts, study.sheet, label="diagnosis", batch="batch")


def test_components_are_those_of_pca(cohort):
    result, pca = explore(cohort), PCA(2, svd_solver="full")
    scores = pca.fit_transform(profiles(cohort))
    np.testing.assert_allclose(result.samples[["PC1", "PC2"]], scores, atol=1e-8)
    np.testing.assert_allclose(result.components["variance"], pca.explained_variance_ratio_)
    with_batch = np.corrcoef(scores[:, 0], cohort.batches == "run 1")[0, 1] ** 2
    assert result.components.loc["PC1", "by_batch"] == pytest.approx(with_batch)
    assert with_batch > 0.5 > result.components.loc["PC1", "by_class"]


def test_heat_map_holds_the_most_variable_mirnas_by_class(cohort):
    heat_map, values = explore(cohort).heat_map, profiles(cohort)
    assert set(heat_map.index) == set(values.var().nlargest(50).index)
    assert list(cohort.labels[heat_map.columns]) == ["normal"] * 30 + ["tumour"] * 20
    z = (values - values.mean()) / values.std()
    np.testing.assert_allclose(heat_map.T, z.loc[heat_map.columns, heat_map.index], atol=1e-9)


def test_heat_map_puts_correlated_mirnas_together():
    rng = np.random.default_rng(0)
    values = np.tile(rng.normal(size=(40, 2)), 4) + rng.normal(8, 0.1, (40, 8))
    table = pd.DataFrame(values, columns=[f"miR-{number}" for number in range(8)])
    groups = [int(name[-1]) % 2 for name in explore(load(table, scale="log")).heat_map.index]
    assert np.count_nonzero(np.diff(groups)) == 1


def test_a_bounded_heat_map_keeps_a_small_class_whole():
    study = Population(n_mirnas=40).draw((600, 7))
    result = explore(load(study.counts, study.sheet, label="diagnosis"))
    shown = result.samples.loc[result.heat_map.columns, "class"]
    assert shown.index.is_unique
    assert shown.value_counts().to_dict() == {"normal": 393, "tumour": 7}
    assert "400 of 607 samples" in result.notes[-1]


def test_boxes_are_those_that_matplotlib_draws(cohort):
    result, values = explore(cohort), profiles(cohort)
    assert list(result.most_expressed) == list(values.mean().nlargest(9).index)
    assert len(result.most_expressed_by_class) == 18
    for (mirna, name), box in result.most_expressed_by_class.iterrows():
        (expected,) = boxplot_stats(values.loc[cohort.labels == name, mirna].to_numpy())
        assert list(box[["whisker_low", "q1", "median", "q3", "whisker_high"]]) == pytest.approx(
            [expected[key] for key in ("whislo", "q1", "med", "q3", "whishi")]
        )


def test_depth_and_detection_are_of_the_stored_counts(cohort):
    samples = explore(cohort).samples
    assert samples["depth"].tolist() == cohort.expression.sum(axis=1).tolist()
    assert samples["detected"].tolist() == (cohort.expression > 0).sum(axis=1).tolist()


def test_a_low_ct_is_a_high_level_and_variation_is_linear():
    ct = pd.DataFrame(
        {"miR-1": [30.0, 31, 33, np.nan], "miR-2": [20.0, 22, 21, 20], "miR-3": [36.0, 36, 35, 34]}
    )
    result = explore(load(ct, scale="ct"), as_stored=True)
    assert list(result.most_expressed) == ["miR-2", "miR-1", "miR-3"]
    assert result.samples["detected"].tolist() == [2, 2, 3, 2]
    assert result.heat_map.loc["miR-2"].idxmin() == result.samples.index[1]
    np.testing.assert_allclose(result.variation, (2**-ct).std() / (2**-ct).mean())


def test_the_order_of_rows_and_columns_changes_nothing(cohort):
    shuffled = cohort.expression.sample(frac=1, random_state=0).iloc[:, ::-1]
    first, second = explore(cohort), explore(replace(cohort, expression=shuffled))
    assert first.heat_map.equals(second.heat_map)
    assert first.most_expressed_by_class.equals(second.most_expressed_by_class)
    assert first.samples.equals(second.samples.loc[first.samples.index])


@pytest.mark.filterwarnings("error")
def test_two_samples_of_one_mirna_are_enough():
    result = explore(load(pd.DataFrame({"miR-21": [5.5, 7.5]}), scale="log"))
    assert result.classes == ("all samples",)
    assert result.components["variance"].tolist() == [1, 0]
    assert result.heat_map.shape == (1, 2)


@pytest.mark.real_data
def test_kirc_coefficients_of_variation(data):
    result = explore(load(f"{data}/kirc/split_data.RData:train_data"), as_stored=True)
    summary = result.variation_summary[["n", "min", "q1", "median", "q3", "max", "mean"]]
    assert list(summary) == pytest.approx([835, 0.3066, 0.9647, 2.411, 6.38, 20.59, 4.941], 2e-4)


@pytest.mark.real_data
def test_the_atlas(data):
    result = explore(load(data / "atlas" / "miRNATissue.csv"))
    assert result.heat_map.shape == (50, 172)
    assert result.most_expressed.columns[0] == "hsa-miR-16"
