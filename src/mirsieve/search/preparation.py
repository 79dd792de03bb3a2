"""Preparing one fold. Tuning, validation, the permutation test and the final fit all come here.

`prepare` learns normalisation, filters and scaling from the training rows, without their labels.
The `PreparedFold` then transforms any rows, and fits the models under any labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import Ranking
from mirsieve.learn.balance import without_batch_effects
from mirsieve.learn.clinical import Variable, clinical_terms, learn_variables
from mirsieve.learn.detection import (
    abundance_quality,
    abundance_ranks,
    coefficient_of_variation,
    least_detection,
)
from mirsieve.learn.models.base import Model, Training
from mirsieve.learn.prune import prune_correlated
from mirsieve.learn.references import RELIABLE_DETECTION, stable_references
from mirsieve.learn.standardise import Standardiser, learn_standardiser
from mirsieve.outcomes.base import Outcome
from mirsieve.search.dataset import Dataset
from mirsieve.search.fold_levels import FoldNormaliser, gather_standardised
from mirsieve.search.space import Space

# A tall fold learns its filters and scaling from a sample of its rows. One of this size gives a
# centre to 3% of the spread, which a model's intercept absorbs, and a share detected to 1.5%.
_ENOUGH_ROWS = 1000
_ENOUGH_OF_RAREST = 100  # rows of the smallest stratum that the sample should hold


@dataclass(frozen=True, eq=False)
class PreparedFold:
    """Training rows made ready. No label went into this, so shuffled labels can share it."""

    space: Space
    rows: Ints
    normalisation: FoldNormaliser
    standardiser: Standardiser
    columns: Ints  # the candidates among the data's columns, forced ones first
    variables: tuple[Variable, ...]  # clinical ones
    x: Floats  # (rows, their terms and then the columns), standardised, in single precision
    quality: Floats  # how well each column of `x` is measured

    @property
    def n_clinical(self) -> int:
        """The leading columns of `x` that are no miRNAs. Panel sizes do not count them."""
        return sum(len(variable.terms) for variable in self.variables)

    def transform(self, rows: Ints) -> Floats:
        """Any rows of the data, treated as the training rows were."""
        data = self.space.data
        x = self.normalisation.standardised(self.columns, rows, self.standardiser)
        return _with_clinical(x, self.variables, data, rows)

    def within_batches(self, outcome: Outcome) -> tuple[Floats, Floats]:
        """`x` without any batch effects, given these rows' ``outcome``, and each row's weight."""
        data = self.space.data
        weights = outcome.weights(data.patients[self.rows])
        if data.batches is None:
            return self.x, weights
        targets, batches = outcome.targets(weights), data.batches[self.rows]
        return without_batch_effects(self.x, targets, batches, weights), weights

    def trainings(
        self, outcome: Outcome, rng: np.random.Generator
    ) -> list[tuple[Training, Ints | slice]]:
        """For each model, its training under these rows' ``outcome``, and its columns of `x`."""
        space, recipe, n_clinical = self.space, self.space.recipe, self.n_clinical
        n_forced = n_clinical + len(space.forced)
        x, weights = self.within_batches(outcome)
        ranked = np.arange(x.shape[1])
        if recipe.p_cutoff or not all(model.selects for model in space.models):
            ranked = self._ranked(x.astype(np.float64), outcome, weights)
        weights = outcome.balanced(weights, recipe.balance, rng)

        def columns_for(model: Model, most: int) -> Ints | slice:
            if model.selects:
                return ranked if recipe.p_cutoff else slice(None)
            if recipe.selection == "forward":
                return ranked[outcome.forward_order(x[:, ranked], weights, n_forced, most)]
            return ranked[:most]

        trainings = []
        for model, sizes in zip(space.models, space.sizes, strict=True):
            columns = columns_for(model, n_clinical + int(sizes[-1]))
            offered, quality = _in_model_precision(x[:, columns], model), self.quality[columns]
            training = outcome.training(offered, weights, n_forced, n_clinical, quality)
            trainings.append((training, columns))
        return trainings

    def paths(
        self, outcomes: Sequence[Outcome], test: Floats, rng: np.random.Generator
    ) -> list[Floats]:
        """For each model, scores (outcomes, sizes, settings, samples, scores) of transformed test
        rows, under each of several ``outcomes`` of the training rows.
        """
        space = self.space
        same_x = space.data.batches is None and not space.recipe.p_cutoff
        if len(outcomes) > 1 and not (same_x and all(model.paths for model in space.models)):
            by_outcome = (self.paths([outcome], test, rng) for outcome in outcomes)
            return [np.concatenate(scores) for scores in zip(*by_outcome, strict=True)]
        by_model = zip(*(self.trainings(outcome, rng) for outcome in outcomes), strict=True)
        paths = []
        for model, n_markers, offered in zip(space.models, space.sizes, by_model, strict=True):
            trainings, columns = zip(*offered, strict=True)
            model_test = _in_model_precision(test[:, columns[0]], model)
            paths.append(_model_paths(model, trainings, model_test, n_markers + self.n_clinical))
        return paths

    def none_passes(self, outcome: Outcome) -> bool:
        """Whether there is a `p_cutoff` and candidates for it, none of which passes."""
        cutoff, n_forced = self.space.recipe.p_cutoff, self.n_clinical + len(self.space.forced)
        if not cutoff or self.x.shape[1] == n_forced:
            return False
        x, weights = self.within_batches(outcome)
        evidence = outcome.evidence(x.astype(np.float64), weights, self._ranking)
        return not (evidence.p_value[n_forced:] < cutoff).any()

    @property
    def _ranking(self) -> Ranking:
        selection = self.space.recipe.selection
        return "welch" if selection is None or selection == "forward" else selection

    def _ranked(self, x: Floats, outcome: Outcome, weights: Floats) -> Ints:
        """The forced columns, then the others by falling evidence, less any over `p_cutoff`."""
        recipe, n_forced = self.space.recipe, self.n_clinical + len(self.space.forced)
        evidence = outcome.evidence(x, weights, self._ranking)
        order = n_forced + np.argsort(-evidence.strength[n_forced:], kind="stable")
        if recipe.p_cutoff:
            passing = order[evidence.p_value[order] < recipe.p_cutoff]
            order = passing if len(passing) or n_forced else order[:1]
        return np.concatenate([np.arange(n_forced), order])


def rarest_share(outcome: Outcome) -> float:
    """The smallest stratum's share of the rows, which no shuffle of the labels changes."""
    return float(np.bincount(outcome.strata).min() / len(outcome.strata))


def prepare(space: Space, rows: Ints, rarest: float, memory: Floats | None = None) -> PreparedFold:
    """Learn normalisation, filters and scaling from ``rows``.

    A marker may be present, or high, in the smallest stratum alone, so that stratum's share of the
    rows, ``rarest``, bounds both the detection asked for and the share that is winsorised.

    Folds that are used one at a time may keep their `x` in the same flat ``memory``, since getting
    fresh memory takes a tall fold longer than filling it.
    """
    data, recipe = space.data, space.recipe
    sample = _sample_of(rows, rarest)
    normalisation, columns = _normalisation_and_candidates(space, rows, sample, rarest)
    logs = normalisation.logs(columns, sample)
    # On another platform each marker shifts by its own amount, which fixed limits would cut off.
    tail = 0.0 if space.n_references else min(data.outcome.tail, rarest / 2)
    standardiser, usable = learn_standardiser(logs, data.missing, tail)
    usable = usable[usable >= len(space.forced)]
    if recipe.prune and len(usable):
        x = standardiser.take(usable).apply(logs[:, usable])
        usable = usable[prune_correlated(x, recipe.prune).kept]
    usable = np.concatenate([np.arange(len(space.forced)), usable])
    if not len(usable):
        raise InputError(
            "No miRNA is detected, varies between the training samples and passes the filters. "
            "Check the table with `inspect`, and loosen any `min_cv=` or `exclude=`."
        )
    columns, standardiser = columns[usable], standardiser.take(usable)
    if len(sample) < len(rows):
        x = normalisation.standardised(columns, rows, standardiser, memory)
    else:
        x = gather_standardised(logs, usable, np.arange(len(rows)), standardiser, memory)
    ranks = abundance_ranks(standardiser.centre, standardiser.spread) * data.direction_known
    quality = abundance_quality(ranks)
    if space.platform:
        quality *= space.platform.reliability(columns, x)
    quality[: len(space.forced)] = quality.max()
    variables = learn_variables(data.clinical_of(rows))
    x = _with_clinical(x, variables, data, rows)
    quality = np.concatenate([np.ones(x.shape[1] - len(columns)), quality])
    return PreparedFold(space, rows, normalisation, standardiser, columns, variables, x, quality)


def _sample_of(rows: Ints, rarest: float) -> Ints:
    """All the ``rows``, or a fixed draw that is large enough to learn filters and scaling from."""
    if len(rows) <= _ENOUGH_ROWS or len(rows) * rarest <= _ENOUGH_OF_RAREST:
        return rows
    enough = max(_ENOUGH_ROWS, round(_ENOUGH_OF_RAREST / rarest))
    return np.sort(np.random.default_rng(0).choice(rows, enough, replace=False))


def _model_paths(model: Model, trainings: Sequence[Training], test: Floats, sizes: Ints) -> Floats:
    """One model's scores (trainings, sizes, settings, samples, scores).

    A fold may have fewer candidates than the largest sizes, which then repeat the last possible.
    """
    width = trainings[0].x.shape[1]
    possible = np.minimum(sizes[: sizes.searchsorted(width) + 1], width)
    if model.paths:
        scores = model.paths(trainings, test, possible, model.grid)
    else:
        scores = model.path(trainings[0], test, possible, model.grid)[None]
    if len(possible) < len(sizes):
        scores = scores[:, np.arange(len(sizes)).clip(max=len(possible) - 1)]
    return scores


def _in_model_precision(x: Floats, model: Model) -> Floats:
    return x if model.single_precision else np.ascontiguousarray(x, np.float64)


def _with_clinical(x: Floats, variables: tuple[Variable, ...], data: Dataset, rows: Ints) -> Floats:
    """Put the standardised clinical terms of ``rows`` before the columns of ``x``."""
    if not variables:
        return x
    terms = clinical_terms(variables, data.clinical_of(rows), len(rows))
    return np.vstack([terms.T, x.T], dtype=x.dtype).T


def _normalisation_and_candidates(
    space: Space, rows: Ints, sample: Ints, rarest: float
) -> tuple[FoldNormaliser, Ints]:
    """Learn the normalisation, and list the forced columns and then those that pass the filters."""
    data, recipe = space.data, space.recipe
    references, free = space.references, space.free
    if space.n_references and not len(references):
        references = stable_references(
            data.values[sample], data.scale, data.missing, space.reference_pool, data.names
        )
        free = np.setdiff1d(free, references)
    share = RELIABLE_DETECTION if space.n_references else least_detection(rarest)
    normalisation, detected = FoldNormaliser.of(
        data, rows, sample, recipe.normalisation, references, share
    )
    free = free[detected[free]]
    if recipe.min_cv:
        amounts = np.exp2(normalisation.logs(free, sample), dtype=np.float64)
        free = free[coefficient_of_variation(amounts) >= recipe.min_cv]
    return normalisation, np.concatenate([space.forced, free])
