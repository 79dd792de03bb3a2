"""Training rows to the winning panel.

`tune` tries every candidate on inner folds and chooses one. `refit` fits that one to all the
training rows and packs it into a panel. `size_price` tests what other sizes would have given.
"""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.records import Record
from mirsieve.learn.balance import patients_per_stratum
from mirsieve.learn.models.guided import ridge_on_all
from mirsieve.outcomes.base import mean_concordance
from mirsieve.outcomes.calibration import Calibration, StoredCalibration
from mirsieve.panel import Panel
from mirsieve.panel.locking import background
from mirsieve.search.dataset import Dataset
from mirsieve.search.preparation import PreparedFold, prepare, rarest_share
from mirsieve.search.space import Choice, Space
from mirsieve.search.splits import assign_folds, folds_needed

SIZES = (3, 5, 10, 20, 50)  # at which `size_price` tests
INNER_FOLDS = 5
FEWEST_TO_TUNE = 2  # patients in each stratum


@dataclass(frozen=True)
class SizePrice:
    """The concordance of one fold's test rows at other panel sizes; NaN if they hold no pair."""

    panels: dict[int, float]  # by size, counting references
    on_all: float
    n_candidates: int


@dataclass(frozen=True)
class Winner:
    """What a search chose."""

    panel: Panel
    inputs: Ints  # the data's columns that are the panel's inputs
    choice: Choice
    aucs: tuple[Floats, ...]  # for each model, the inner AUC of (sizes, settings)
    inner_tests: Ints  # the training rows that inner folds tested: all, but in a very large study
    unseen: Floats  # (those rows, scores): the chosen candidate's inner out-of-fold scores
    counts: list[tuple[Floats, Floats]]  # the chosen model's `concordance` in each inner fold
    by_size: SizePrice | None  # where the search was given rows to price
    none_passed: bool  # no miRNA was under `p_cutoff`: the best one stood in, unless any are forced

    def levels(self, data: Dataset, rows: Ints) -> Floats:
        """The markers in rows of the data, as `predict` finds them: by the panel's normaliser."""
        panel, markers = self.panel, self.inputs[: len(self.panel.markers)]
        normaliser = panel.normaliser.model_copy(
            update={"over": self.inputs[panel.normaliser.over]}
        )
        if normaliser.method == "total" and data.per_million:
            levels = data.per_million.apply(normaliser, markers, rows)
        else:
            levels = normaliser.apply(data.values, markers, rows)
        return data.imputed(levels, rows, markers, panel.standardiser.centre)

    def scores(self, data: Dataset, rows: Ints) -> Floats:
        """Score rows of the data through the panel."""
        return self.panel.scores(self.levels(data, rows), data.clinical_of(rows))


def tune_on_all(space: Space, seed: int) -> Winner:
    """The search that gives the final panel, whose threshold deserves every patient."""
    rows = np.arange(len(space.data.patients))
    return tune(space, rows, np.random.default_rng([seed, 0]), every_fold=True)


def tune(
    space: Space,
    rows: Ints,
    rng: np.random.Generator,
    priced: Ints | None = None,
    *,
    every_fold: bool = False,
) -> Winner:
    """Find the best panel, looking at nothing but these ``rows`` of the data.

    Once it is found, other sizes are tested on any ``priced`` rows.
    """
    data, outcome, patients = space.data, space.data.outcome.take(rows), space.data.patients[rows]
    batches = None if data.batches is None else data.batches[rows]
    stratum_sizes = patients_per_stratum(outcome.strata, patients)
    n_folds, rarest = min(INNER_FOLDS, int(stratum_sizes.min())), rarest_share(outcome)
    folds = assign_folds(outcome.strata, patients, n_folds, rng, batches)
    n_tested = n_folds if every_fold else folds_needed(n_folds, int(stratum_sizes.min()))

    # For each model and inner fold: every candidate's scores, and its concordance.
    unseen: list[list[Floats]] = [[] for _ in space.models]
    counts: list[list[tuple[Floats, Floats]]] = [[] for _ in space.models]
    memory: Floats = np.empty(len(rows) * len(data.names), np.float32)
    for number in range(n_tested):
        test = folds == number
        fold = prepare(space, rows[~test], rarest, memory)
        paths = fold.paths([data.outcome.take(fold.rows)], fold.transform(rows[test]), rng)
        for model, (scores,) in enumerate(paths):
            unseen[model].append(scores.astype(np.float32))
            counts[model].append(data.concordance(scores, rows[test]))

    aucs = tuple(pooled_auc(by_fold) for by_fold in counts)
    choice = space.choose(space.sizes, aucs, int(stratum_sizes.sum()), outcome.n_contrasts)
    inner_tests = rows[folds < n_tested]
    chosen = np.empty((len(inner_tests), outcome.n_scores))
    for number, scores in enumerate(unseen[choice.model]):
        chosen[folds[folds < n_tested] == number] = scores[choice.size, choice.setting]
    calibrating = _to_calibrate_on(data, inner_tests)
    calibration = data.outcome.take(inner_tests[calibrating]).calibrate(
        chosen[calibrating], data.weights[inner_tests[calibrating]], space.recipe
    )
    del unseen
    fold = prepare(space, rows, rarest, memory)
    panel, inputs = refit(fold, choice, calibration, rng)
    by_size = None if priced is None else size_price(fold, choice, priced, rng)
    return Winner(
        panel,
        inputs,
        choice,
        aucs,
        inner_tests,
        chosen,
        counts[choice.model],
        by_size,
        fold.none_passes(outcome),
    )


def _to_calibrate_on(data: Dataset, rows: Ints) -> Ints:
    """The positions in ``rows`` to calibrate on: the anchor study's if it has enough, else all.

    Other studies were matched to the anchor's mean whatever their mix of outcomes, so only the
    anchor's scores lie where a new sample's will.
    """
    if data.anchored is not None:
        anchored = np.flatnonzero(data.anchored[rows])
        strata = data.outcome.strata[rows]
        if np.bincount(strata[anchored], minlength=strata.max() + 1).min() >= INNER_FOLDS:
            return anchored
    return np.arange(len(rows))


def pooled_auc(counts: list[tuple[Floats, Floats]]) -> Floats:
    """The AUC over folds. Where batches leave no pair to compare, all fitted candidates tie."""
    wins, pairs = (np.sum(part, axis=0) for part in zip(*counts, strict=True))
    return mean_concordance(wins, pairs) if pairs.any() else wins[..., 0] + 0.5


def refit(
    fold: PreparedFold, choice: Choice, calibration: Calibration, rng: np.random.Generator
) -> tuple[Panel, Ints]:
    """Fit the chosen candidate. Returns the panel, and the data's columns that are its inputs."""
    space, data = fold.space, fold.space.data
    model, outcome = space.models[choice.model], data.outcome.take(fold.rows)
    training, offered = fold.trainings(outcome, rng)[choice.model]
    size = min(fold.n_clinical + int(space.sizes[choice.model][choice.size]), training.x.shape[1])
    used, scorer = model.fit(training, size, model.grid[choice.setting])
    # Clinical terms lead every panel. Numbered below 0, they leave positions in `fold.columns`.
    positions = np.arange(-fold.n_clinical, len(fold.columns))
    chosen = positions[offered][used][fold.n_clinical :]
    normaliser = fold.normalisation.normaliser()
    markers, over = fold.columns[chosen], normaliser.over
    is_other = np.bincount(markers, minlength=len(data.names)) == 0
    inputs = np.concatenate([markers, over[is_other[over]]])
    position = np.zeros(len(data.names), np.intp)
    position[inputs] = np.arange(len(inputs))
    names = tuple(map(data.names.__getitem__, inputs.tolist()))
    n_mirnas = len(markers) + len(over) * bool(space.n_references)
    standardiser = fold.standardiser.take(chosen)
    levels = fold.normalisation.logs(markers, fold.rows, standardiser.centre).astype(np.float64)
    batches = None if data.batches is None else data.batches[fold.rows]
    remembered = background(
        levels, standardiser, outcome, data.weights[fold.rows], data.patients[fold.rows], batches
    )
    if space.platform:
        remembered = remembered.model_copy(update={"fingerprints": space.platform.fingerprints})
    # Someone else's classifier is no record, so it can be neither validated nor saved.
    make = Panel if isinstance(scorer, Record) else Panel.model_construct
    panel = make(
        label=outcome.name,
        classes=outcome.classes,
        mirnas=names[:n_mirnas],
        clinical=fold.variables,
        precursors=data.precursors,
        model=model.title,
        setting=dict(model.grid[choice.setting]),
        scorer=scorer,
        calibration=cast("StoredCalibration", calibration),
        standardiser=standardiser,
        baseline=names[n_mirnas:],
        normaliser=normaliser.model_copy(update={"over": position[over]}),
        training=remembered,
    )
    return panel, inputs


def size_price(
    fold: PreparedFold, choice: Choice, test: Ints, rng: np.random.Generator
) -> SizePrice:
    """Test the chosen model and setting at each of `SIZES` that is possible, and a
    ridge regression on all the fold's candidates.
    """
    space, data = fold.space, fold.space.data
    outcome, x = data.outcome.take(fold.rows), fold.transform(test)
    markers = np.array(SIZES) - space.n_references
    markers = markers[(markers >= space.sizes[choice.model][0]) & (markers <= len(fold.columns))]
    model, scores = space.models[choice.model], []
    if len(markers):
        model = replace(model, grid=(model.grid[choice.setting],))
        resized = replace(fold, space=replace(space, models=(model,), sizes=(markers,)))
        scores += list(resized.paths([outcome], x, rng)[0][0, :, 0])
    levels, weights = fold.within_batches(outcome)
    weights = outcome.balanced(weights, space.recipe.balance, rng)
    ridge = ridge_on_all(levels, outcome.targets(weights), weights, fold.n_clinical)
    scores.append(x @ ridge.weights + ridge.intercepts)
    *small, on_all = mean_concordance(*data.concordance(np.array(scores), test)).tolist()
    panels = dict(zip((markers + space.n_references).tolist(), small, strict=True))
    return SizePrice(panels, on_all, len(fold.columns))
