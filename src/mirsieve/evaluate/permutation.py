"""Is there any signal? The search on the real labels, against the same search on shuffled ones."""

import math
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.evaluate.shuffles import Exchanger, Shuffler
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.outcomes.base import Outcome, mean_concordance
from mirsieve.search.dataset import Dataset
from mirsieve.search.preparation import PreparedFold, prepare, rarest_share
from mirsieve.search.space import Space
from mirsieve.search.splits import assign_folds, folds_needed
from mirsieve.search.tuning import INNER_FOLDS
from mirsieve.search.workers import n_workers, run_tasks

# Swapping two classes' names leaves the AUC as it is, so of 40 arrangements the best has p = 0.05.
_TOO_FEW = 40
# Folds drawn without the labels hold few pairs in a small study, so it compares across folds too.
_POOLED_UP_TO = 150
_TOGETHER = 25  # shuffles that share matrix products, or fewer if their scores would fill memory
_MOST_SCORES = 1 << 20
_MOST_BLOCKS = 20  # in one task, so that progress shows and a run can be cancelled


@dataclass(frozen=True, eq=False)
class PermutationTest:
    """The statistic is the best candidate's cross-validated AUC, so it exceeds 0.5 on noise."""

    p_value: float
    observed: float
    null: Floats  # (shuffles,) scaled to as many compared pairs as the real labels have
    n_distinct: int  # arrangements of the labels that the design allows, counted up to 10**9
    too_few: bool  # so few that even a perfect panel may not reach p <= 0.05
    shuffling: str  # how labels were shuffled, as a sentence

    @property
    def n_permutations(self) -> int:
        """How many shuffles were drawn."""
        return len(self.null)


@dataclass(frozen=True)
class _Task:
    """Some shuffles on some folds, for one worker."""

    tests: Mask  # (folds, samples): the folds whose scores are compared with each other
    sources: Ints  # (shuffles, samples): the sample whose outcome each one takes
    first: int  # the number of the first of them
    together: int  # how many are fitted at once
    seed: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class _Fold:
    """A fold that is normalised and filtered once, for all shuffles."""

    prepared: PreparedFold
    test_rows: Ints
    test_values: Floats  # as the training rows were transformed

    @classmethod
    def of(cls, space: Space, is_test: Mask) -> "_Fold":
        prepared = prepare(space, np.flatnonzero(~is_test), rarest_share(space.data.outcome))
        test_rows = np.flatnonzero(is_test)
        return cls(prepared, test_rows, prepared.transform(test_rows))


def permutation_test(space: Space, n_permutations: int = 199, seed: int = 0) -> PermutationTest:
    """Repeat selection and tuning on shuffled labels; p = (b + 1) / (B + 1).

    The folds are drawn without the labels, so real and shuffled labels are treated exactly alike,
    and each fold is normalised and filtered once for all of them.
    """
    data, rng = space.data, np.random.default_rng([seed, 3])
    shuffler = _shuffler(data)
    folds = assign_folds(
        np.zeros_like(data.patients), data.patients, INNER_FOLDS, rng, shuffler.kinds
    )
    sources = np.array(
        [np.arange(len(folds)), *(shuffler.draw(rng) for _ in range(n_permutations))]
    )
    wins, pairs, margins = _counts_over_folds(space, folds, sources, seed)
    best = _statistics(wins, pairs)
    # In a small study many shuffles reach an AUC of 1, so among those the wider margin wins.
    outdone = (best[0] == 1) & (best == 1) & (margins < margins[0] - 1e-9)
    p_value = float(((best >= best[0]) & ~outdone).mean())
    distinct = shuffler.count()
    shuffling = shuffler.describe("Labels" if data.outcome.classes else "Outcomes")
    if outdone.any():
        shuffling += " Ties at an AUC of 1 went to the wider margin."
    return PermutationTest(
        p_value, float(best[0]), best[1:], distinct, distinct < _TOO_FEW, shuffling
    )


def _shuffler(data: Dataset) -> Shuffler | Exchanger:
    design = data.outcome.codes, data.patients, data.batches
    shuffler = Shuffler.of(*design)
    # A number changes little within a patient, so swaps there would leave its signal in place.
    return Exchanger.of(*design) if shuffler.mixed.any() and not data.outcome.classes else shuffler


def _counts_over_folds(space: Space, folds: Ints, sources: Ints, seed: int) -> list[Floats]:
    """What `_count` gives for every labelling in ``sources``, summed over the folds."""
    # No shuffle changes the strata's sizes, so real and shuffled labels still meet the same folds.
    smallest = patients_per_stratum(space.data.outcome.strata, space.data.patients).min()
    tests = folds == np.unique(folds)[: folds_needed(INNER_FOLDS, int(smallest)), None]
    groups = [tests] if len(folds) <= _POOLED_UP_TO else list(tests[:, None])
    # Blocks of shuffles do not depend on the number of workers, and so neither does the result.
    together = min(_TOGETHER, 1 + _MOST_SCORES // (len(folds) * space.data.outcome.n_scores))
    step = together * min(math.ceil(len(sources) / together / n_workers()), _MOST_BLOCKS)
    tasks = [
        _Task(group, sources[first : first + step], first, together, (seed, 4, number))
        for number, group in enumerate(groups)
        for first in range(0, len(sources), step)
    ]
    by_task = run_tasks("Shuffling labels", _count, space.thinned(), tasks)
    totals = []
    for parts in zip(*by_task, strict=True):  # wins, pairs and margins in turn
        by_group = np.concatenate(parts).reshape(len(groups), len(sources), *parts[0].shape[1:])
        totals.append(by_group.sum(axis=0))
    return totals


def _statistics(wins: Floats, pairs: Floats) -> Floats:
    """The best AUC under each labelling, on the scale of the first, which is the real one.

    An AUC from fewer pairs strays further from 0.5 by chance. Swaps within patients can undo a
    link between batch and class, and so give shuffles more pairs than the real labels have, which
    would then win by noise alone. So each lead over 0.5 is scaled by the root of its pairs.
    """
    leads, roots = np.zeros((2, len(pairs)))
    for labelling, n_pairs in enumerate(pairs):
        if not np.isnan(aucs := mean_concordance(wins[labelling], n_pairs)).all():
            leads[labelling] = np.nanmax(aucs) - 0.5
            roots[labelling] = np.count_nonzero(n_pairs) / np.sqrt((1 / n_pairs[n_pairs > 0]).sum())
    scales = roots / roots[0] if roots[0] else 0.0
    return (0.5 + leads * scales).clip(0, 1).round(10)


def _count(space: Space, task: _Task) -> tuple[Floats, Floats, Floats]:
    """Some folds' wins (shuffles, candidates, n), pairs (shuffles, n) and margins (shuffles,).

    ``n`` is the number of parts in the outcome's concordance, such as one for each class.
    """
    data = space.data
    folds = [_Fold.of(space, is_test) for is_test in task.tests]
    n_candidates = sum(
        len(sizes) * len(model.grid) for model, sizes in zip(space.models, space.sizes, strict=True)
    )
    no_scores = np.zeros((len(folds[0].test_rows), data.outcome.n_scores))
    n_parts = len(data.concordance(no_scores, folds[0].test_rows)[1])
    pairs, margins = np.zeros((len(task.sources), n_parts)), np.zeros(len(task.sources))
    wins = np.zeros((len(pairs), n_candidates, n_parts))
    for start in range(0, len(pairs), task.together):
        block = task.sources[start : start + task.together]
        rng = np.random.default_rng([*task.seed, task.first + start])
        by_fold = [_scores_by_shuffle(fold, block, rng) for fold in folds]
        for shuffle, source in enumerate(block):
            fitted = [number for number, scores in enumerate(by_fold) if shuffle in scores]
            if not fitted:
                continue
            rows = np.concatenate([folds[number].test_rows for number in fitted])
            scores = np.concatenate([by_fold[number][shuffle] for number in fitted], axis=1)
            outcome = data.outcome.take(source[rows])
            weights = outcome.weights(data.patients[rows])
            batches = None if data.batches is None else data.batches[rows]
            row = start + shuffle
            wins[row], pairs[row] = outcome.concordance(scores, weights, batches)
            if batches is None and len(folds) > 1:
                margins[row] = _margin(np.nansum(scores, axis=0), outcome, weights)
    return wins, pairs, margins


def _scores_by_shuffle(fold: _Fold, sources: Ints, rng: np.random.Generator) -> dict[int, Floats]:
    """Scores (candidates, test rows, scores), by the shuffle's row in ``sources``.

    A shuffle that leaves the training rows without some stratum cannot be fitted, and is left out.
    """
    outcome = fold.prepared.space.data.outcome
    n_strata = outcome.strata.max() + 1
    trainable = {}
    for shuffle, source in enumerate(sources):
        shuffled = outcome.take(source[fold.prepared.rows])
        if np.bincount(shuffled.strata, minlength=n_strata).all():
            trainable[shuffle] = shuffled
    if not trainable:
        return {}
    # Each model gives (shuffles, sizes, settings, test rows, scores).
    paths = fold.prepared.paths(list(trainable.values()), fold.test_values, rng)
    # A candidate is a model at one size and setting.
    by_model = [path.reshape(len(trainable), -1, *path.shape[3:]) for path in paths]
    return dict(zip(trainable, np.concatenate(by_model, axis=1), strict=True))


def _margin(scores: Floats, outcome: Outcome, weights: Floats) -> float:
    """How far samples' scores go with their outcome, in standard deviations."""
    shares = weights / weights.sum()
    centred = scores - shares @ scores
    if outcome.n_scores > 1:  # classes' scores are known only up to a constant for each sample
        centred -= centred.mean(axis=1, keepdims=True)
    along = shares @ np.vecdot(centred, outcome.targets(weights))
    return float(along / (np.sqrt(np.vdot(centred, centred) / centred.size) or 1))
