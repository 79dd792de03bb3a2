"""One way to judge predictions, whether of outer folds, a holdout or another cohort."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import Estimate
from mirsieve.evaluate.batches import separable
from mirsieve.outcomes.base import Evaluation, mean_concordance
from mirsieve.outcomes.calibration import Calibration
from mirsieve.outcomes.predictions import Predictions
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import Split


@dataclass(frozen=True, eq=False)
class Tested:
    """What a model said of a split's test rows."""

    split: Split
    predictor: Floats  # (test rows, scores), as `Calibration.predictor` gives it
    calls: Ints | None  # None where only the order of the scores can be judged
    calibration: Calibration | None

    @classmethod
    def of(cls, split: Split, calibration: Calibration, scores: Floats) -> Self:
        """From a scorer's ``scores`` of the test rows."""
        return cls(split, calibration.predictor(scores), calibration.calls(scores), calibration)

    @classmethod
    def of_cohort(cls, calibration: Calibration, scores: Floats, *, calibrated: bool) -> Self:
        """A locked panel's ``scores`` of every row, none of which it learned from."""
        rows = np.arange(len(scores))
        calls = calibration.calls(scores) if calibrated else None
        return cls(
            Split(0, 0, rows[:0], rows, ()), calibration.predictor(scores), calls, calibration
        )


def evaluate(data: Dataset, tests: Sequence[Tested], seed: int = 0) -> Evaluation:
    """Every metric. After cross-validation, intervals are for the panel found on all the data."""
    stacked = predictions_of(data, tests)
    return data.outcome.take(stacked.rows).evaluate(stacked, seed)


def difference(data: Dataset, first: Sequence[Tested], second: Sequence[Tested]) -> Estimate:
    """The first's headline less the second's, which tested on the same splits."""
    a, b = predictions_of(data, first), predictions_of(data, second)
    return data.outcome.take(a.rows).difference(a, b)


def fold_concordance(data: Dataset, tests: Sequence[Tested], groups: Ints | None) -> float | None:
    """The mean over folds, comparing rows of one of the ``groups`` only; None without a pair."""
    found = []
    for one in tests:
        rows = one.split.test
        within = None if groups is None else groups[rows]
        counts = data.outcome.take(rows).concordance(one.predictor, data.weights[rows], within)
        found.append(mean_concordance(*counts))
    return None if np.isnan(found).all() else float(np.nanmean(found))


def with_usable_batches(data: Dataset) -> Dataset:
    """The data of a test set, with its batches only if samples can be compared within them."""
    if data.batches is not None and data.batches.any() and separable(data, data.batches):
        return data
    return replace(data, batches=None)


def predictions_of(data: Dataset, tests: Sequence[Tested]) -> Predictions:
    """Stack the test rows."""
    rows = np.concatenate([one.split.test for one in tests])
    number = np.repeat(np.arange(len(tests)), [len(one.split.test) for one in tests])
    calls = [one.calls for one in tests if one.calls is not None]
    return Predictions(
        rows=rows,
        scores=np.concatenate([one.predictor for one in tests]),
        calls=np.concatenate(calls) if calls else None,
        strata=data.outcome.strata[rows],
        patients=data.patients[rows],
        weights=data.weights[rows] / np.bincount(rows)[rows],
        batches=np.zeros_like(rows) if data.batches is None else data.batches[rows],
        folds=number,
        repeats=np.unique([one.split.repeat for one in tests], return_inverse=True)[1][number],
        calibrations=tuple(one.calibration for one in tests if one.calibration is not None),
        after_search=len(tests[0].split.train) > 0,
    )
