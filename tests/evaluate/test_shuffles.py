from collections import Counter

import numpy as np
import pytest
from scipy import stats

from mirsieve.evaluate.shuffles import MOST_COUNTED, Shuffler


@pytest.mark.parametrize(
    ("y", "patients", "batches", "distinct", "words"),
    [
        ("00112", "01234", None, 30, "exchanged between patients."),
        ("010101", "001122", None, 8, "each patient's own samples"),
        ("0011001", "0011234", None, 2 * 3, "equally many samples"),
        ("01100101", "00011234", None, 3 * 3, "more than one class"),
        ("001011", "012345", "000111", 3 * 3, "same batch"),
        ("0011", "0123", "0011", 1, "same batch"),
        ("0101", "0011", "0101", 4, "own samples"),
        ("001111", "001122", "011000", 2, "same batch"),
    ],
)
def test_draws_are_uniform_over_the_arrangements_counted(y, patients, batches, distinct, words):
    y, patients, batches = (text and np.array(list(text), int) for text in (y, patients, batches))
    shuffler, rng = Shuffler.of(y, patients, batches), np.random.default_rng(0)
    seen = Counter(tuple(y[shuffler.draw(rng)]) for _ in range(1000))
    assert len(seen) == shuffler.count() == distinct
    assert tuple(y) in seen
    assert distinct == 1 or stats.chisquare(list(seen.values())).pvalue > 0.001
    assert words in shuffler.describe()


@pytest.mark.parametrize("seed", range(5))
def test_a_shuffle_keeps_the_design(seed):
    rng = np.random.default_rng(seed)
    patients = rng.integers(0, 60, 120)
    y = np.where(rng.random(120) < 0.2, 0, patients % 3)
    batches = rng.integers(0, 2, 120)
    shuffler = Shuffler.of(y, patients, batches)
    shuffled = y[shuffler.draw(rng)]
    assert (shuffled != y).any()
    whole = np.zeros(120, bool)
    for patient in set(patients):
        own = patients == patient
        if len(set(y[own])) > 1:
            assert sorted(shuffled[own]) == sorted(y[own])
        else:
            assert len(set(shuffled[own])) == 1
            whole |= own
    cells = [sorted(labels[whole] * 2 + batches[whole]) for labels in (y, shuffled)]
    assert cells[0] == cells[1]
    assert (Shuffler.of(shuffled, patients, batches).kinds == shuffler.kinds).all()


def test_the_count_is_capped():
    assert Shuffler.of(np.arange(5000) % 2, np.arange(5000)).count() == MOST_COUNTED
