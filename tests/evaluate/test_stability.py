import numpy as np
import pytest

from mirsieve import fit, load
from mirsieve.evaluate.stability import nogueira_index
from mirsieve.simulate import Population

QUICK = {"permutations": 0, "repeats": 1, "max_size": 5, "jobs": 1}


def test_index_of_equal_sized_panels_is_their_mean_overlap_beyond_chance():
    rng = np.random.default_rng(0)
    chosen = np.array([rng.permutation(12) < 5 for _ in range(9)]) * 1.0
    overlap = (chosen @ chosen.T)[np.triu_indices(9, 1)].mean()
    by_chance = 5 * 5 / 40
    expected = (overlap - by_chance) / (5 - by_chance)
    assert nogueira_index(chosen.mean(axis=0), 9, 40) == pytest.approx(expected)
    assert nogueira_index(np.ones(4), 9, 4) is None


def test_strong_markers_are_stable_and_noise_is_not():
    indexes = []
    for effect in (3.0, 0.0):
        study = Population(200, n_markers=2, effect=effect).draw((40, 40))
        indexes.append(
            fit(
                load(study.counts, study.sheet, label="diagnosis"), **QUICK | {"max_size": 2}
            ).stability.index
        )
    assert indexes[0] > 0.7
    assert indexes[1] < 0.4


def test_a_close_copy_stands_in_for_a_marker():
    truth = Population(80, n_markers=1, effect=3.0)
    study, (marker,) = truth.draw((30, 30)), truth.markers
    copy = (study.counts[marker] * np.random.default_rng(0).lognormal(0, 0.2, 60)).round()
    counts = study.counts.assign(**{"sim-miR-999-5p": copy})
    result = fit(load(counts, study.sheet, label="diagnosis"), **QUICK | {"max_size": 1})
    (row,) = result.stability.stand_ins.itertuples()
    assert {row.mirna, row.stand_in} == {marker, "sim-miR-999-5p"}
    logs = np.log2(counts.div(counts.sum(axis=1), axis=0) * 1e6 + 1)
    assert row.correlation == pytest.approx(logs[row.mirna].corr(logs[row.stand_in]), abs=1e-3)
