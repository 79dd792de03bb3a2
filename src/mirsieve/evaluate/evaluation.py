"""One way to judge predictions, and the one record of them, with its summary and tables.

Outer folds, a holdout, another cohort and a recalibration all hand their scores to `judge`. Each
result extends the `Judged` that it returns, and the report draws from nothing else.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import Estimate
from mirsieve.core.wording import with_interval
from mirsieve.evaluate.batches import separable
from mirsieve.outcomes.base import Evaluation, Outcome, mean_concordance
from mirsieve.outcomes.calibration import Calibration
from mirsieve.outcomes.predictions import Predictions
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit
from mirsieve.study.cohort import Cohort


@dataclass(frozen=True, eq=False)
class Tested:
    """What a model said of a split's test rows."""

    split: RowSplit
    predictor: Floats  # (test rows, scores), as `Calibration.predictor` gives it
    calls: Ints | None  # None where only the order of the scores can be judged
    calibration: Calibration | None

    @classmethod
    def of(cls, split: RowSplit, calibration: Calibration, scores: Floats) -> Self:
        """From a scorer's ``scores`` of the test rows."""
        return cls(split, calibration.predictor(scores), calibration.calls(scores), calibration)

    @classmethod
    def of_cohort(cls, calibration: Calibration, scores: Floats, *, calibrated: bool) -> Self:
        """A locked panel's ``scores`` of every row, none of which it learned from."""
        rows = np.arange(len(scores))
        calls = calibration.calls(scores) if calibrated else None
        return cls(
            RowSplit(0, 0, rows[:0], rows, ()), calibration.predictor(scores), calls, calibration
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
    by_fold = []
    for tested in tests:
        rows = tested.split.test
        within = None if groups is None else groups[rows]
        counts = data.outcome.take(rows).concordance(tested.predictor, data.weights[rows], within)
        by_fold.append(mean_concordance(*counts))
    return None if np.isnan(by_fold).all() else float(np.nanmean(by_fold))


def with_usable_batches(data: Dataset) -> Dataset:
    """The data of a test set, with its batches only if samples can be compared within them."""
    if data.batches is not None and data.batches.any() and separable(data, data.batches):
        return data
    return replace(data, batches=None)


def predictions_of(data: Dataset, tests: Sequence[Tested]) -> Predictions:
    """The test rows of all splits, one after another, as the arrays that metrics read."""
    rows = np.concatenate([tested.split.test for tested in tests])
    number = np.repeat(np.arange(len(tests)), [len(tested.split.test) for tested in tests])
    calls = [tested.calls for tested in tests if tested.calls is not None]
    return Predictions(
        rows=rows,
        scores=np.concatenate([tested.predictor for tested in tests]),
        calls=np.concatenate(calls) if calls else None,
        strata=data.outcome.strata[rows],
        patients=data.patients[rows],
        weights=data.weights[rows] / np.bincount(rows)[rows],
        batches=np.zeros_like(rows) if data.batches is None else data.batches[rows] + 1,
        folds=number,
        repeats=np.unique([tested.split.repeat for tested in tests], return_inverse=True)[1][
            number
        ],
        calibrations=tuple(
            tested.calibration for tested in tests if tested.calibration is not None
        ),
        after_search=len(tests[0].split.train) > 0,
    )


@dataclass(frozen=True, eq=False, repr=False)
class Judged:
    """Predictions for patients whom a model had not seen, set against their outcome.

    Attributes
    ----------
    cohort : Cohort
        The samples that were judged.
    outcome : Outcome
        Their classes, survival or quantity.
    performance : Evaluation
        Every metric with its interval.
    predictions : DataFrame
        A row per sample, and after cross-validation per sample and repeat: ``sample``,
        ``patient``, the outcome, any ``batch``, any ``repeat`` and ``fold`` (counted from 1), and
        the panel's answers. Every metric follows from this table.
    stacked : Predictions
        The same as arrays, as the metrics read them.
    within_batches : bool
        Whether the headline compares samples within a batch only.
    """

    cohort: Cohort
    outcome: Outcome
    performance: Evaluation
    predictions: pd.DataFrame
    stacked: Predictions
    within_batches: bool

    @property
    def cross_validated(self) -> bool:
        """Whether each fold had a panel of its own, rather than one locked panel for all."""
        return self.stacked.after_search

    @property
    def n_repeats(self) -> int:
        """How many times each sample was predicted."""
        return int(self.stacked.repeats.max()) + 1

    @property
    def n_patients(self) -> int:
        """The patients who were judged."""
        return int(self.cohort.patients.nunique())

    def headline_in_words(self) -> str:
        """Such as ``AUC within batches was 0.75 (95% interval 0.70 to 0.79)``."""
        within = f" within {self.cohort.batch_words[1]}" if self.within_batches else ""
        return f"{self.outcome.measure.name}{within} was {with_interval(self.performance.headline)}"

    def calls_in_words(self) -> str:
        """What the headline means for a patient. It says so if that is from cross-validation."""
        line = self.performance.in_words()
        return f"In cross-validation, {line[0].lower()}{line[1:]}" if self.cross_validated else line

    def figures(self) -> dict[str, object]:
        """Its part of a summary: who was judged, the headline, and every metric."""
        key, headline = self.outcome.measure.key, self.performance.headline
        return {
            "label": self.outcome.name,
            "classes": self.outcome.classes,
            "n_samples": len(self.cohort.patients),
            "n_patients": self.n_patients,
            "within_batches": self.within_batches,
            key: headline.value,
            f"{key}_interval": headline.limits,
            "metrics": self.performance.metrics(),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table worth a file, by name. Their indexes hold nothing."""
        return flat_tables({"metrics": metric_table(self.performance), **self.performance.tables()})

    def record(self) -> dict[str, Any]:
        """The fields above, as keywords for a result that extends this class."""
        return {field.name: getattr(self, field.name) for field in fields(Judged)}

    def _headline(self, key: str) -> Estimate:
        if key != (actual := self.outcome.measure.key):
            raise AttributeError(f"This outcome has no {key}. Its headline is {actual}.")
        return self.performance.headline

    @property
    def auc(self) -> float:
        """The area under the ROC curve; for more classes, the mean of each against the rest."""
        return self._headline("auc").value

    @property
    def auc_interval(self) -> tuple[float, float]:
        """Its 95% interval, for the locked panel in new patients like these."""
        return self._headline("auc").limits

    @property
    def c_index(self) -> float:
        """Harrell's C, of a survival outcome."""
        return self._headline("c_index").value

    @property
    def c_index_interval(self) -> tuple[float, float]:
        """Its 95% interval, for the locked panel in new patients like these."""
        return self._headline("c_index").limits

    @property
    def r2(self) -> float:
        """R squared, of a quantity."""
        return self._headline("r2").value

    @property
    def r2_interval(self) -> tuple[float, float]:
        """Its 95% interval, for the locked panel in new patients like these."""
        return self._headline("r2").limits


def judge(
    cohort: Cohort,
    data: Dataset,
    tests: Sequence[Tested],
    answers: pd.DataFrame,
    seed: int,
    *,
    headline_only: bool = False,
    out_of_fold: bool = False,
) -> Judged:
    """Measure what models said of their test rows.

    ``data`` is made of the ``cohort``. ``answers`` holds the columns that users see, with a row
    for each test row, in the order of ``tests``. ``out_of_fold`` says that they are a search's,
    though ``data`` may hold none of its training rows, as with a study that was left out.
    """
    stacked = predictions_of(data, tests)
    after_search = stacked.after_search or out_of_fold
    stacked = replace(stacked, headline_only=headline_only, after_search=after_search)
    outcome, origin = data.outcome.take(stacked.rows), data.origin[stacked.rows]
    columns = {
        "sample": cohort.expression.index.to_numpy()[origin],
        "patient": cohort.patients.to_numpy()[origin],
        **outcome.columns(),
    }
    if cohort.batches is not None and cohort.batches.nunique() > 1:
        columns["batch"] = cohort.batches.to_numpy()[origin]
    if stacked.after_search:
        splits = [tests[fold].split for fold in stacked.folds]
        columns["repeat"] = np.array([split.repeat + 1 for split in splits])
        columns["fold"] = np.array([split.fold + 1 for split in splits])
    table = pd.concat([pd.DataFrame(columns), answers.reset_index(drop=True)], axis=1)
    by_patient = stacked.rows.argsort(kind="stable")
    return Judged(
        cohort=cohort,
        outcome=data.outcome,
        performance=outcome.evaluate(stacked, seed),
        predictions=table.iloc[by_patient].reset_index(drop=True),
        stacked=stacked,
        within_batches=data.batches is not None,
    )


def metric_table(performance: Evaluation) -> pd.DataFrame:
    """A row for each metric, overall and then for each class."""
    overall = performance.metrics()
    groups = [(None, overall), *overall.pop("by_class", {}).items()]
    return pd.DataFrame(
        {"metric": metric, "class": name, **asdict(estimate)}
        for name, group in groups
        for metric, estimate in group.items()
    )


def flat_tables(tables: Mapping[str, pd.DataFrame | None]) -> dict[str, pd.DataFrame]:
    """The tables that have rows, each with a named index turned into a column."""
    return {
        name: table.reset_index(drop=table.index.name is None, allow_duplicates=True)
        for name, table in tables.items()
        if table is not None and len(table)
    }
