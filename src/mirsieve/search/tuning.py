"""Training rows to the winning panel: try every candidate on inner folds, refit the best."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.panel import Panel
from mirsieve.panel.calibration import calibrate
from mirsieve.search.candidates import Choice
from mirsieve.search.final_fit import lock
from mirsieve.search.metrics import concordance, macro_auc
from mirsieve.search.preparation import prepare, rarest_share
from mirsieve.search.space import Space
from mirsieve.search.splits import assign_folds, patients_per_class

INNER_FOLDS = 5
FEWEST_TO_TUNE = 2  # patients in each class


@dataclass(frozen=True)
class Winner:
    """A search's outcome."""

    panel: Panel
    inputs: Ints  # the data's columns that are the panel's inputs
    choice: Choice
    aucs: tuple[Floats, ...]  # for each model, the inner AUC of (sizes, settings)
    unseen: Floats  # (training rows, classes): the chosen candidate's inner out-of-fold scores
    counts: list[tuple[Floats, Floats]]  # the chosen model's `concordance` in each inner fold

    def scores(self, values: Floats) -> Floats:
        """Score rows of the data as `predict` would: through the panel, given only its inputs."""
        return self.panel.scores(self.panel.levels(values[:, self.inputs]))


def tune(space: Space, rows: Ints, rng: np.random.Generator) -> Winner:
    """Find the best panel, looking at nothing but these ``rows`` of the data."""
    data, recipe = space.data, space.recipe
    y, patients, weights = data.y[rows], data.patients[rows], data.weights[rows]
    batches = None if data.batches is None else data.batches[rows]
    class_sizes = patients_per_class(y, patients)
    n_folds = min(INNER_FOLDS, int(class_sizes.min()))
    folds, rarest = assign_folds(y, patients, n_folds, rng, batches), rarest_share(y)
    shapes = [
        (len(sizes), len(model.grid))
        for model, sizes in zip(space.models, space.sizes, strict=True)
    ]
    unseen = [np.empty((*shape, len(rows), len(data.classes)), np.float32) for shape in shapes]
    counts: list[list[tuple[Floats, Floats]]] = [[] for _ in shapes]
    for number in range(n_folds):
        test = folds == number
        strata = None if batches is None else batches[test]
        for model, scores in enumerate(_paths(space, rows[~test], rows[test], rarest, rng)):
            unseen[model][:, :, test] = scores
            counts[model].append(concordance(scores, y[test], weights[test], strata))
    aucs = tuple(pooled_auc(own) for own in counts)
    choice = space.choose(space.sizes, aucs, class_sizes)
    chosen = unseen[choice.model][choice.size, choice.setting].astype(np.float64)
    calibration = calibrate(
        chosen,
        y,
        weights,
        prevalence=space.prevalence,
        sensitivity=recipe.sensitivity,
        specificity=recipe.specificity,
    )
    del unseen
    panel, inputs = lock(prepare(space, rows, rarest), choice, calibration, rng)
    return Winner(panel, inputs, choice, aucs, chosen, counts[choice.model])


def _paths(
    space: Space, train: Ints, test: Ints, rarest: float, rng: np.random.Generator
) -> list[Floats]:
    fold = prepare(space, train, rarest)
    return fold.paths(space.data.y[train], fold.transform(test), rng)


def pooled_auc(counts: list[tuple[Floats, Floats]]) -> Floats:
    """The AUC over folds. Where batches leave no pair to compare, all fitted candidates tie."""
    wins, pairs = (np.sum(part, axis=0) for part in zip(*counts, strict=True))
    return macro_auc(wins, pairs) if pairs.any() else wins[..., 0] + 0.5
