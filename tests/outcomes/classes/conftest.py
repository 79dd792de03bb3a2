import numpy as np
import pytest

from mirsieve.evaluate import evaluation
from mirsieve.outcomes.calibration import ClassCalibration
from mirsieve.outcomes.classes.outcome import Classes
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit


@pytest.fixture(scope="session")
def arranged():
    """Makes the data and the tests of log-probabilities, as one held-out set or as folds."""

    def arrange(logits, y, patients=None, *, n_folds=1, calls=True, prevalence=None):
        y, rows = np.asarray(y), np.arange(len(y))
        owners = rows if patients is None else np.unique(patients, return_inverse=True)[1]
        outcome = Classes("label", tuple("abcd"[: logits.shape[1]]), y)
        data = Dataset(np.empty((len(y), 0)), (), outcome, owners, None, rows, "log", "low")
        calibration = prevalence and ClassCalibration(
            slope=1, intercepts=0 * logits[0], prevalence=prevalence, prevalence_given=True
        )
        tests = []
        for fold in range(n_folds):
            test = rows[fold::n_folds]
            split = RowSplit(0, fold, np.setdiff1d(rows, test), test, ())
            called = logits[test].argmax(axis=1) if calls else None
            tests.append(evaluation.Tested(split, logits[test], called, calibration))
        return data, tests

    return arrange
