"""The learning curve: what the outer folds' panels lose when they learn from fewer patients."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.evaluate.nested import OuterFold
from mirsieve.learn.preprocess.balance import patients_per_stratum
from mirsieve.outcomes.base import mean_concordance
from mirsieve.panel.track_record import LearningCurve
from mirsieve.search.preparation import prepare, rarest_share
from mirsieve.search.space import Space
from mirsieve.search.splits import assign_folds

_MOST_FOLDS = 10
_FEWEST_PATIENTS = 3  # in each stratum of a half


def learning_curve(space: Space, folds: Sequence[OuterFold]) -> LearningCurve | None:
    """Refit each fold's model, at the size and setting that it chose, on each half of its patients.

    The miRNAs are chosen afresh. None where the halves would be too small to learn from.
    """
    data, found, sizes = space.data, [], []
    for fold in folds[:_MOST_FOLDS]:
        train, test = fold.split.train, fold.split.test
        strata, patients = data.outcome.strata[train], data.patients[train]
        if patients_per_stratum(strata, patients).min() < 2 * _FEWEST_PATIENTS:
            return None
        rng = np.random.default_rng([*fold.split.seed, 8])
        halves = assign_folds(strata, patients, 2, rng)
        try:
            scores = [_scores(space, fold, train[halves == half], rng) for half in (0, 1)]
        except InputError:  # a half in which nothing passes the filters
            return None
        *of_halves, whole = mean_concordance(
            *data.concordance(np.array([*scores, fold.scores]), test)
        )
        if not math.isnan(gain := whole - np.mean(of_halves)):
            found.append((whole, gain))
            sizes.append((len(np.unique(patients)), len(test) / len(train)))
    if len(found) < 3:
        return None
    (n_patients, overlap), (wholes, gains) = np.mean(sizes, axis=0), np.transpose(found)
    # Folds share their training patients: Nadeau and Bengio's correction allows for that.
    variance = gains.var(ddof=1) * (1 / len(gains) + overlap)
    reach, gain = stdtrit(len(gains) - 1, 0.975) * math.sqrt(variance), gains.mean()
    return LearningCurve(
        measure=data.outcome.terms.concordance,
        n_patients=(round(n_patients / 2), round(n_patients)),
        concordance=(wholes.mean() - gain, wholes.mean()),
        gain_interval=(gain - reach, gain + reach),
    )


def _scores(space: Space, fold: OuterFold, rows: Ints, rng: np.random.Generator) -> Floats:
    choice, outcome = fold.winner.choice, space.data.outcome.take(rows)
    model = space.models[choice.model]
    chosen = replace(
        space,
        models=(replace(model, grid=(model.grid[choice.setting],)),),
        sizes=(space.sizes[choice.model][[choice.size]],),
    )
    prepared = prepare(chosen, rows, rarest_share(outcome))
    scores: Floats = prepared.paths([outcome], prepared.transform(fold.split.test), rng)[0][0, 0, 0]
    return scores
