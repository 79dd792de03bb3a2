"""Repeated nested cross-validation: the whole search, judged on patients it never saw.

The same outer folds show what a panel's size costs, and give the learning curve.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.evaluate.batches import separable
from mirsieve.evaluate.evaluation import Tested
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.outcomes.base import mean_concordance
from mirsieve.panel.track_record import LearningCurve
from mirsieve.search.dataset import Dataset
from mirsieve.search.preparation import prepare, rarest_share
from mirsieve.search.space import Choice, Space
from mirsieve.search.splits import RowSplit, assign_folds, outer_splits
from mirsieve.search.tuning import Winner, tune, tune_on_all
from mirsieve.search.workers import run_tasks

_MOST_CURVE_FOLDS = 10  # outer folds that the learning curve refits, which bounds its time
_ENOUGH_TESTS = 5000  # test rows over folds, past which repeats no longer move a curve
_FEWEST_IN_HALF = 3  # patients of each stratum, in half of a training set


@dataclass(frozen=True, eq=False)
class OuterFold(Tested):
    """A split's panel, and what it said of the test rows."""

    winner: Winner
    scores: Floats  # (test rows, scores), before calibration


def outer_design(
    data: Dataset, n_folds: int, n_repeats: int, seed: int
) -> tuple[Dataset, list[RowSplit]]:
    """The data and its outer splits, with batches only if test folds can compare within them."""
    splits = outer_splits(data, n_folds, n_repeats, seed)
    if data.batches is None or separable(data, data.batches, [split.test for split in splits]):
        return data, splits
    data = replace(data, batches=None)
    return data, outer_splits(data, n_folds, n_repeats, seed)


def outer_fold(space: Space, split: RowSplit, *, priced: bool = False) -> OuterFold:
    """Search on the training rows, then score the test rows through the panel found."""
    rng = np.random.default_rng(split.seed)
    winner = tune(space, split.train, rng, split.test if priced else None)
    scores, calibration = winner.scores(space.data, split.test), winner.panel.calibration
    answers = calibration.predictor(scores), calibration.calls(scores)
    return OuterFold(split, *answers, calibration, winner, scores)


def cross_validate(
    space: Space, splits: list[RowSplit], stage: str = "Validating"
) -> list[OuterFold]:
    """Run `outer_fold` on every split."""
    return run_tasks(stage, outer_fold, space, splits)


def search_and_validate(
    space: Space, splits: list[RowSplit], seed: int
) -> tuple[Winner, list[OuterFold]]:
    """The search on all rows and the outer folds, as tasks that share the cores."""
    n_priced = _enough_folds(splits) if len(space.free) else 0
    tasks: list[tuple[RowSplit, bool] | int] = [seed]
    tasks += [(split, number < n_priced) for number, split in enumerate(splits)]
    final, *folds = run_tasks("Validating", _search, space, tasks)
    return cast("Winner", final), cast("list[OuterFold]", folds)


def _search(space: Space, task: tuple[RowSplit, bool] | int) -> OuterFold | Winner:
    if isinstance(task, tuple):
        split, priced = task
        return outer_fold(space, split, priced=priced)
    return tune_on_all(space, task)


def _enough_folds(splits: Sequence[RowSplit]) -> int:
    """How many of the first folds a curve needs: to test every row, and `_ENOUGH_TESTS` in all."""
    n_rows = len(splits[0].train) + len(splits[0].test)
    n_tested = np.cumsum([len(split.test) for split in splits])
    return int(n_tested.searchsorted(max(n_rows, _ENOUGH_TESTS))) + 1


def size_prices(folds: Sequence[OuterFold]) -> pd.DataFrame:
    """The test folds' mean ``concordance`` at each ``size`` that all of them could fit.

    The last row, marked ``all``, is a ridge regression on every candidate, with their median
    number. The table is empty if there were no miRNAs to choose among.
    """
    prices = [fold.winner.by_size for fold in folds if fold.winner.by_size]
    by_fold = pd.DataFrame([price.panels | {0: price.on_all} for price in prices])
    means = by_fold.dropna(how="all").dropna(axis=1).mean().dropna()
    on_all = means.index == 0
    n_candidates = round(np.median([price.n_candidates for price in prices] or [0]))
    sizes = np.where(on_all, n_candidates, means.index).astype(np.intp)
    return pd.DataFrame({"size": sizes, "all": on_all, "concordance": means.to_numpy()})


def learning_curve(space: Space, folds: Sequence[OuterFold]) -> LearningCurve | None:
    """Refit each fold's model, at the size and setting that it chose, on each half of its patients.

    The miRNAs are chosen afresh. None where the halves would be too small to learn from.
    """
    data, results, sizes = space.data, [], []
    folds = folds[: min(_enough_folds([fold.split for fold in folds]), _MOST_CURVE_FOLDS)]
    tasks = [(fold.split, fold.winner.choice) for fold in folds]
    by_fold = run_tasks("Refitting on halves", _scores_from_halves, space, tasks)
    for fold, scores in zip(folds, by_fold, strict=True):
        if scores is None:
            return None
        train, test = fold.split.train, fold.split.test
        *of_halves, whole = mean_concordance(
            *data.concordance(np.array([*scores, fold.scores]), test)
        )
        if not math.isnan(gain := whole - np.mean(of_halves)):
            results.append((whole, gain))
            sizes.append((len(np.unique(data.patients[train])), len(test) / len(train)))
    if len(results) < 3:
        return None
    (n_patients, test_share), (wholes, gains) = np.mean(sizes, axis=0), np.transpose(results)
    # Folds share their training patients: Nadeau and Bengio's correction allows for that.
    variance = gains.var(ddof=1) * (1 / len(gains) + test_share)
    half_width, gain = stdtrit(len(gains) - 1, 0.975) * math.sqrt(variance), gains.mean()
    return LearningCurve(
        measure=data.outcome.terms.concordance,
        n_patients=(round(n_patients / 2), round(n_patients)),
        concordance=(wholes.mean() - gain, wholes.mean()),
        gain_interval=(gain - half_width, gain + half_width),
    )


def _scores_from_halves(space: Space, task: tuple[RowSplit, Choice]) -> list[Floats] | None:
    """A split's test scores from one candidate, fitted on each half of the training patients."""
    (split, choice), data = task, space.data
    strata, patients = data.outcome.strata[split.train], data.patients[split.train]
    if patients_per_stratum(strata, patients).min() < 2 * _FEWEST_IN_HALF:
        return None
    model = space.models[choice.model]
    chosen = replace(
        space,
        models=(replace(model, grid=(model.grid[choice.setting],)),),
        sizes=(space.sizes[choice.model][[choice.size]],),
    )
    rng = np.random.default_rng([*split.seed, 8])
    halves, scores = assign_folds(strata, patients, 2, rng), []
    for rows in (split.train[halves == 0], split.train[halves == 1]):
        outcome = data.outcome.take(rows)
        try:
            prepared = prepare(chosen, rows, rarest_share(outcome))
            scores.append(
                prepared.paths([outcome], prepared.transform(split.test), rng)[0][0, 0, 0]
            )
        except InputError:  # a half in which nothing passes the filters
            return None
    return scores
