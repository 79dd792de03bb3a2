import numpy as np
import pytest

from mirsieve.core.errors import InputError
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.search.space import Choice, choose
from mirsieve.search.splits import assign_folds, holdout_rows


def design(seed):
    """Patients with one to three samples, some of them in several classes."""
    rng = np.random.default_rng(seed)
    patients = np.repeat(np.arange(40), rng.integers(1, 4, 40))
    y = patients % 3
    return np.where(rng.random(len(y)) < 0.15 * (seed % 3), 0, y), patients


@pytest.mark.parametrize("seed", range(30))
def test_folds_keep_patients_whole_and_classes_even_in_any_row_order(seed):
    y, patients = design(seed)
    folds = assign_folds(y, patients, 5, np.random.default_rng(0))
    assert all(len(set(folds[patients == patient])) == 1 for patient in patients)
    counts = np.array([patients_per_stratum(y[folds == k], patients[folds == k]) for k in range(5)])
    assert counts.min() >= 1
    assert np.ptp(counts, axis=0).max() <= 2
    order = np.random.default_rng(seed).permutation(len(y))
    assert (
        assign_folds(y[order], patients[order], 5, np.random.default_rng(0)) == folds[order]
    ).all()


@pytest.mark.parametrize("seed", range(10))
def test_a_holdout_is_whole_patients_of_every_class(seed):
    y, patients = design(seed)
    aside = holdout_rows(y, patients, 0.2, seed)
    assert not set(patients[aside]) & set(patients[~aside])
    assert set(y[aside]) == set(y[~aside]) == {0, 1, 2}
    assert len(set(patients[aside])) == 8


def test_a_class_of_one_patient_cannot_be_split():
    with pytest.raises(InputError, match="at least 2"):
        holdout_rows(np.array([0, 0, 0, 1]), np.arange(4), 0.3, 0)


@pytest.mark.parametrize("patients", [40, 4000])
def test_a_saturated_auc_keeps_spare_mirnas_and_the_stronger_regularisation(patients):
    sizes, perfect = np.arange(1, 31), np.ones((30, 3))
    choice = choose([sizes, sizes], [perfect, perfect], patients, 1)
    assert choice == Choice(0, choice.size, 0)
    assert 8 <= sizes[choice.size] <= 14


def test_a_lucky_size_is_not_chased_but_a_real_gain_is():
    sizes, patients = np.arange(1, 31), 60
    lucky = np.where(sizes == 29, 0.76, 0.7)[:, None]
    assert sizes[choose([sizes], [lucky], patients, 1).size] <= 11
    rising = (0.6 + 0.012 * sizes)[:, None]
    assert sizes[choose([sizes], [rising], patients, 1).size] == 30
