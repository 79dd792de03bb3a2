"""One fold's work. Tuning, validation, the permutation test and the final fit all come here."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.models.base import Model, Training
from mirsieve.preprocess.balance import balanced, patient_weights
from mirsieve.preprocess.batches import without_batch_effects
from mirsieve.preprocess.filter import coefficient_of_variation, detected, least_detection
from mirsieve.preprocess.normalise import Normaliser, learn_normaliser
from mirsieve.preprocess.references import RELIABLE_DETECTION, stable_references
from mirsieve.preprocess.standardise import Standardiser, learn_standardiser
from mirsieve.search.space import Space
from mirsieve.selection.forward import forward_order
from mirsieve.selection.prune import prune_correlated
from mirsieve.selection.ranking import RANKINGS

_TAIL = 0.1


@dataclass(frozen=True, eq=False)
class Fold:
    """Training rows made ready. No label went into this, so shuffled labels can share it."""

    space: Space
    rows: Ints
    normaliser: Normaliser
    standardiser: Standardiser
    columns: Ints  # the candidates among the data's columns, forced ones first
    x: Floats  # (rows, columns), standardised

    def transform(self, rows: Ints) -> Floats:
        """Any rows of the data, treated as the training rows were."""
        return self.standardiser.apply(
            self.normaliser.apply(self.space.data.values, self.columns, rows)
        )

    def trainings(self, y: Ints, rng: np.random.Generator) -> list[tuple[Training, Ints | slice]]:
        """For each model, what it learns from under these labels, and which columns of `x`."""
        space, recipe = self.space, self.space.recipe
        n_classes, n_forced = len(space.data.classes), len(space.forced)
        weights = patient_weights(y, space.data.patients[self.rows])
        x = self.x
        if space.data.batches is not None:
            x = without_batch_effects(x, y, space.data.batches[self.rows], weights)
        ranked = np.arange(x.shape[1])
        if recipe.p_cutoff or not all(model.selects for model in space.models):
            ranked = self._ranked(x, y, weights)
        weights = balanced(y, weights, recipe.balance, rng)

        def columns_for(model: Model, most: int) -> Ints | slice:
            if model.selects:
                return ranked if recipe.p_cutoff else slice(None)
            if recipe.selection == "forward":
                return ranked[forward_order(x[:, ranked], y, weights, n_classes, n_forced, most)]
            return ranked[:most]

        chosen = map(columns_for, space.models, (int(sizes[-1]) for sizes in space.sizes))
        return [(Training(x[:, at], y, weights, n_classes, n_forced), at) for at in chosen]

    def paths(self, y: Ints, test: Floats, rng: np.random.Generator) -> list[Floats]:
        """For each model, scores (sizes, settings, samples, classes) of transformed test rows."""
        work = zip(self.space.models, self.space.sizes, self.trainings(y, rng), strict=True)
        paths = []
        for model, sizes, (training, columns) in work:
            # A fold may have fewer candidates than the largest sizes, which then repeat the last.
            possible = sizes[: sizes.searchsorted(training.x.shape[1]) + 1].clip(
                max=training.x.shape[1]
            )
            scores = model.path(training, test[:, columns], possible, model.grid)
            if len(possible) < len(sizes):
                scores = scores[np.arange(len(sizes)).clip(max=len(possible) - 1)]
            paths.append(scores)
        return paths

    def _ranked(self, x: Floats, y: Ints, weights: Floats) -> Ints:
        recipe, n_forced = self.space.recipe, len(self.space.forced)
        method = (
            "welch"
            if recipe.selection is None or recipe.selection == "forward"
            else recipe.selection
        )
        evidence = RANKINGS[method](x, y, weights, len(self.space.data.classes))
        order = n_forced + np.argsort(-evidence.strength[n_forced:], kind="stable")
        if recipe.p_cutoff:
            passing = order[evidence.p_value[order] < recipe.p_cutoff]
            order = passing if len(passing) or n_forced else order[:1]
        return np.concatenate([np.arange(n_forced), order])


def rarest_share(y: Ints) -> float:
    """The smallest class's share of the rows, which no shuffle of the labels changes."""
    return float(np.bincount(y).min() / len(y))


def prepare(space: Space, rows: Ints, rarest: float) -> Fold:
    """Learn normalisation, filters and scaling from ``rows``.

    A marker may be present, or high, in the smallest class alone, so that class's share of the
    rows, ``rarest``, bounds both the detection asked for and the tails that are pulled in.
    """
    data, recipe = space.data, space.recipe
    normaliser, columns = _normaliser_and_candidates(space, data.values[rows], rarest)
    logs = normaliser.apply(data.values, columns, rows)
    # On another platform each marker shifts by its own amount, which fixed limits would cut off.
    tail = 0.0 if space.n_references else min(_TAIL, rarest / 2)
    standardiser, usable = learn_standardiser(logs, data.missing, tail)
    x = standardiser.apply(logs)
    usable = usable[usable >= len(space.forced)]
    if recipe.prune and len(usable):
        usable = usable[prune_correlated(x[:, usable], recipe.prune).kept]
    usable = np.concatenate([np.arange(len(space.forced)), usable])
    if not len(usable):
        raise InputError(
            "No miRNA is detected, varies between the training samples and passes the filters. "
            "Check the table with `inspect`, and loosen any `min_cv=` or `exclude=`."
        )
    if len(usable) < len(columns):
        x, columns, standardiser = (
            x.take(usable, axis=1),
            columns[usable],
            standardiser.take(usable),
        )
    return Fold(space, rows, normaliser, standardiser, columns, x)


def _normaliser_and_candidates(
    space: Space, values: Floats, rarest: float
) -> tuple[Normaliser, Ints]:
    data, recipe = space.data, space.recipe
    references, free = space.references, space.free
    if space.n_references and not len(references):
        references = stable_references(values, data.scale, data.missing, space.reference_pool)
        free = np.setdiff1d(free, references)
    method = recipe.normalisation
    normaliser = learn_normaliser(values, data.scale, data.missing, method, references.tolist())
    share = RELIABLE_DETECTION if space.n_references else least_detection(rarest)
    free = free[detected(values, data.scale, data.missing, share)[free]]
    if recipe.min_cv:
        free = free[
            coefficient_of_variation(np.exp2(normaliser.apply(values, free))) >= recipe.min_cv
        ]
    return normaliser, np.concatenate([space.forced, free])
