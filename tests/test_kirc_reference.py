"""The published analysis of TCGA's kidney cancer miRNAs, recomputed."""

import numpy as np
import pytest
import rdata
from numpy.testing import assert_allclose

from mirsieve import load
from mirsieve.core.writing import write_files
from mirsieve.learn.detection import coefficient_of_variation
from mirsieve.workflows.prune import prune, prune_cohort
from mirsieve.workflows.rank import rank, rank_cohort
from mirsieve.workflows.split import split

pytestmark = [pytest.mark.real_data, pytest.mark.filterwarnings("ignore:Unknown encoding")]

TOP = {
    "hsa.mir.139": 1.385515e-09,
    "hsa.mir.28": 1.770146e-08,
    "hsa.mir.21": 4.796884e-08,
    "hsa.mir.142": 1.922263e-07,
    "hsa.let.7i": 2.474180e-07,
    "hsa.mir.10a": 4.630312e-07,
}


@pytest.fixture(scope="module")
def kirc(data):
    files = (data / "kirc" / name for name in ("kirc_mirna.RData", "kirc_clin.RData"))
    return load(*files, label="ajcc_pathologic_tumor_stage", recode="stage")


@pytest.fixture(scope="module")
def published(data):
    return rdata.read_rda(data / "kirc" / "split_data.RData")


@pytest.fixture(scope="module")
def training(published):
    table = published["train_data"]
    return table.drop(columns=["id", "stage"]), table["stage"]


@pytest.fixture(scope="module")
def training_cohort(data):
    return load(f"{data / 'kirc' / 'split_data.RData'}:train_data", label="stage")


def test_the_join(kirc):
    assert kirc.expression.shape == (530, 1046)
    assert kirc.labels.value_counts().to_dict() == {"early": 324, "late": 206}
    assert kirc.patients.nunique() == 506
    assert kirc.patients.groupby(kirc.labels).nunique().to_dict() == {"early": 302, "late": 204}


def test_the_published_split_shares_patients_and_ours_never_do(kirc, published):
    assert len(set(published["train_data"]["id"]) & set(published["test_data"]["id"])) == 8
    for seed in range(20):
        parts = split(kirc, seed=seed)
        train, test = (
            {name[:12] for name in p.expression.index} for p in (parts.train, parts.test)
        )
        assert not train & test
        assert (len(train), len(test)) == (405, 101)


@pytest.mark.parametrize(("form", "name"), [("csv", "test.csv"), ("rdata", "test.RData")])
def test_our_split_reads_back(kirc, form, name, tmp_path):
    parts = split(kirc)
    write_files(tmp_path, parts.files(form), force=False)
    found = load(tmp_path / name, label=kirc.label)
    assert found.expression.equals(parts.test.expression)
    assert found.labels.equals(parts.test.labels)
    assert found.patients.equals(parts.test.patients)
    assert (found.classes, found.scale) == (kirc.classes, kirc.scale)


def test_mirnas_that_vary_in_the_training_set(kirc, training):
    # The published training set has only the 835; the other columns come from the full table.
    X, _ = training
    profiles = {row.tobytes() for row in np.ascontiguousarray(X)}
    used = [row.tobytes() in profiles for row in np.ascontiguousarray(kirc.expression[X.columns])]
    assert sum(used) == 424
    assert len(rank_cohort(kirc.take(np.array(used)), as_stored=True).table) == 835


def test_the_welch_ranking(training, training_cohort, published):
    theirs = published["miRNA_pvalue"]["pvalue"]
    for table in (rank(*training), rank_cohort(training_cohort, as_stored=True).table):
        p = table["p_value"]
        assert p["hsa.let.7a.1"] == pytest.approx(0.08847883, rel=1e-7)
        assert list(p.index[:6]) == list(TOP)
        assert_allclose(p[:6], list(TOP.values()), rtol=1e-6)
        assert (p < 0.01).sum() == 99
        assert_allclose(p[theirs.index], theirs, rtol=1e-9)


def test_the_coefficient_of_variation(training):
    variation = coefficient_of_variation(training[0].to_numpy())
    summary = [*np.quantile(variation, [0, 0.25, 0.5, 0.75, 1]), variation.mean()]
    expected = [0.3066, 0.9647, 2.411, 6.380, 20.59, 4.941]
    assert [float(f"{value:.4g}") for value in summary] == expected


def test_pruning(training, training_cohort):
    X, _ = training
    kept = prune(X, cutoff=0.75, absolute=False)
    assert len(kept) == 687
    assert np.triu(np.corrcoef(X[kept].T), 1).max() <= 0.75
    assert set(prune(X.iloc[::-1, ::-1], cutoff=0.75, absolute=False)) == set(kept)
    assert prune_cohort(training_cohort, absolute=False, as_stored=True).kept == kept
