"""One fold's work. Tuning, validation, the permutation test and the final fit all come here."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Ranking
from mirsieve.models.base import Model
from mirsieve.outcomes.base import Outcome
from mirsieve.preprocess.batches import without_batch_effects
from mirsieve.preprocess.clinical import Variable, clinical_terms, learn_variables
from mirsieve.preprocess.filter import coefficient_of_variation, detected, least_detection
from mirsieve.preprocess.normalise import Normaliser, learn_normaliser
from mirsieve.preprocess.references import RELIABLE_DETECTION, stable_references
from mirsieve.preprocess.standardise import Standardiser, learn_standardiser
from mirsieve.search.dataset import Dataset
from mirsieve.search.space import Space
from mirsieve.selection.prune import prune_correlated


@dataclass(frozen=True, eq=False)
class PreparedFold:
    """Training rows made ready. No label went into this, so shuffled labels can share it."""

    space: Space
    rows: Ints
    normaliser: Normaliser
    standardiser: Standardiser
    columns: Ints  # the candidates among the data's columns, forced ones first
    variables: tuple[Variable, ...]  # clinical ones
    x: Floats  # (rows, their terms and then the columns), standardised

    @property
    def n_clinical(self) -> int:
        """The leading columns of `x` that are no miRNAs. Panel sizes do not count them."""
        return sum(len(variable.terms) for variable in self.variables)

    def transform(self, rows: Ints) -> Floats:
        """Any rows of the data, treated as the training rows were."""
        data = self.space.data
        x = self.standardiser.apply(self.normaliser.apply(data.values, self.columns, rows))
        return _with_clinical(x, self.variables, data, rows)

    def trainings(
        self, outcome: Outcome, rng: np.random.Generator
    ) -> list[tuple[Any, Ints | slice]]:
        """For each model, what it learns from under these rows' ``outcome``, and which of `x`."""
        space, recipe, n_forced = (
            self.space,
            self.space.recipe,
            self.n_clinical + len(self.space.forced),
        )
        x, weights = self.x, outcome.weights(space.data.patients[self.rows])
        if space.data.batches is not None:
            batches = space.data.batches[self.rows]
            x = without_batch_effects(x, outcome.targets(weights), batches, weights)
        ranked = np.arange(x.shape[1])
        if recipe.p_cutoff or not all(model.selects for model in space.models):
            ranked = self._ranked(x, outcome, weights)
        weights = outcome.balanced(weights, recipe.balance, rng)

        def columns_for(model: Model, most: int) -> Ints | slice:
            if model.selects:
                return ranked if recipe.p_cutoff else slice(None)
            if recipe.selection == "forward":
                return ranked[outcome.forward_order(x[:, ranked], weights, n_forced, most)]
            return ranked[:most]

        chosen = map(
            columns_for, space.models, (self.n_clinical + int(sizes[-1]) for sizes in space.sizes)
        )
        return [
            (outcome.training(x[:, at], weights, n_forced, self.n_clinical), at) for at in chosen
        ]

    def paths(self, outcome: Outcome, test: Floats, rng: np.random.Generator) -> list[Floats]:
        """For each model, scores (sizes, settings, samples, scores) of transformed test rows."""
        work = zip(self.space.models, self.space.sizes, self.trainings(outcome, rng), strict=True)
        paths = []
        for model, markers, (training, columns) in work:
            sizes = markers + self.n_clinical
            # A fold may have fewer candidates than the largest sizes, which then repeat the last.
            possible = sizes[: sizes.searchsorted(training.x.shape[1]) + 1].clip(
                max=training.x.shape[1]
            )
            scores = model.path(training, test[:, columns], possible, model.grid)
            if len(possible) < len(sizes):
                scores = scores[np.arange(len(sizes)).clip(max=len(possible) - 1)]
            paths.append(scores)
        return paths

    def _ranked(self, x: Floats, outcome: Outcome, weights: Floats) -> Ints:
        recipe, n_forced = self.space.recipe, self.n_clinical + len(self.space.forced)
        method: Ranking = (
            "welch"
            if recipe.selection is None or recipe.selection == "forward"
            else recipe.selection
        )
        evidence = outcome.evidence(x, weights, method)
        order = n_forced + np.argsort(-evidence.strength[n_forced:], kind="stable")
        if recipe.p_cutoff:
            passing = order[evidence.p_value[order] < recipe.p_cutoff]
            order = passing if len(passing) or n_forced else order[:1]
        return np.concatenate([np.arange(n_forced), order])


def rarest_share(outcome: Outcome) -> float:
    """The smallest stratum's share of the rows, which no shuffle of the labels changes."""
    return float(np.bincount(outcome.strata).min() / len(outcome.strata))


def prepare(space: Space, rows: Ints, rarest: float) -> PreparedFold:
    """Learn normalisation, filters and scaling from ``rows``.

    A marker may be present, or high, in the smallest stratum alone, so that stratum's share of the
    rows, ``rarest``, bounds both the detection asked for and the tails that are pulled in.
    """
    data, recipe = space.data, space.recipe
    normaliser, columns = _normaliser_and_candidates(space, data.values[rows], rarest)
    logs = normaliser.apply(data.values, columns, rows)
    # On another platform each marker shifts by its own amount, which fixed limits would cut off.
    tail = 0.0 if space.n_references else min(data.outcome.tail, rarest / 2)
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
    variables = learn_variables(data.clinical_of(rows))
    x = _with_clinical(x, variables, data, rows)
    return PreparedFold(space, rows, normaliser, standardiser, columns, variables, x)


def _with_clinical(x: Floats, variables: tuple[Variable, ...], data: Dataset, rows: Ints) -> Floats:
    if not variables:
        return x
    return np.hstack([clinical_terms(variables, data.clinical_of(rows), len(rows)), x])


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
