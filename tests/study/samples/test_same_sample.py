import numpy as np
import pytest

from mirsieve.study.samples.same_sample import copies


def pairs(leaders):
    return {(a, b) for a in range(len(leaders)) for b in range(a) if leaders[a] == leaders[b]}


@pytest.mark.parametrize("seed", range(5))
def test_rounded_copies_are_found_and_resequenced_samples_are_not(seed):
    rng = np.random.default_rng(seed)
    means = np.exp(rng.normal(4, 3, 300) + rng.normal(0, 0.5, (60, 300)))
    counts = rng.poisson(means).astype(float)
    counts[10] = np.round(counts[3] / counts[3].sum() * 1e6, 2)
    counts[20] = np.rint(counts[3] * 1.7)
    counts[30] = rng.poisson(means[5])
    assert pairs(copies(counts, "counts")) == {(10, 3), (20, 3), (20, 10)}

    logs = np.log2(means)
    logs[3, :9] = np.nan
    logs[10] = logs[3] + 1.234
    logs[30] = logs[5] + rng.normal(0, 0.1, 300)
    assert pairs(copies(logs.round(2), "log")) == {(10, 3)}


@pytest.mark.parametrize("n_mirnas", [1, 2, 3, 5, 8])
@pytest.mark.parametrize("scale", ["counts", "log"])
def test_small_tables_have_no_chance_copies(n_mirnas, scale):
    values = np.random.default_rng(0).poisson(8, (400, n_mirnas)).astype(float)
    assert len(set(copies(values, scale))) == 400


def test_one_dominant_mirna_makes_no_copies():
    values = np.random.default_rng(0).poisson(50, (100, 40)).astype(float)
    values[:, 0] = 1e8
    assert len(set(copies(values, "counts"))) == 100


@pytest.mark.parametrize(("n_samples", "n_times"), [(1, 2), (24, 2), (5, 6), (700, 4)])
def test_every_sample_may_be_copied_several_times(n_samples, n_times):
    rng = np.random.default_rng(n_samples)
    counts = rng.poisson(np.exp(rng.normal(5, 2, 80) + rng.normal(0, 0.5, (n_samples, 80))))
    table = np.vstack([(counts * (1 + time / 3)).round(2) for time in range(n_times)])
    assert copies(table, "linear").tolist() == list(range(n_samples)) * n_times
