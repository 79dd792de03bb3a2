"""How closely something other than biology, such as a batch or a plate, follows the outcome."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.wording import area
from mirsieve.evaluate.batches import crossed, separable
from mirsieve.evaluate.checks.base import Context
from mirsieve.evaluate.evaluation import Tested, fold_concordance
from mirsieve.outcomes.base import Terms
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import RowSplit, assign_folds

UNKNOWN = "unknown"
FALSE_ALARMS = 0.01  # how often a check that nobody asked for may flag a clean cohort
_PREDICTIVE = 0.6  # an AUC from which a factor says something of a class
_PARTING = 0.9  # an AUC from which classes hardly overlap in a measurement
_NOTABLE = 0.05  # of concordance: about the standard error of an AUC from 100 patients
_FOLDS = 5  # as the search's default
MOST_RANGES = 5  # quintiles remove about 90% of a confounder's bias (Cochran 1968)
MAD_TO_DEVIATION = 1.4826  # a normal standard deviation, in median absolute deviations
FIGURES = ("name", "p_value", "auc_alone", "auc_within", "auc_across", "separable")


@dataclass(frozen=True, eq=False)
class Factor:
    """One grouping of the samples, set against the outcome."""

    name: str
    counts: pd.DataFrame  # samples, by level (rows) and the outcome's stratum (columns)
    p_value: float  # of no association, with each patient once in a stratum
    auc_alone: float  # the concordance of the level alone with the outcome, on the outer folds
    best_alone: float  # the same for the class that it tells best
    auc_across: float  # the panel's, whatever the levels of the samples compared
    auc_within: float | None  # the panel's within levels; None if too few patients overlap in them
    in_ranges: bool = False  # whether the levels are ranges of a measurement

    @property
    def separable(self) -> bool:
        """Whether enough patients share a level with those of another outcome."""
        return self.auc_within is not None

    def follows_outcome(self, alpha: float = 0.05) -> bool:
        """Whether it says something of the outcome, and chance is ruled out at this level."""
        return self.best_alone >= _PREDICTIVE and self.p_value < alpha

    @property
    def explains_panel(self) -> bool:
        """Whether the panel has no accuracy, or less than half, to show within its levels."""
        return self.auc_within is None or self.auc_within - 0.5 < (self.auc_across - 0.5) / 2

    @property
    def accounts_for_panel(self) -> bool:
        """Whether alone it does as well as the panel, or half as well while it weakens it."""
        excess, alone = self.auc_across - 0.5, self.best_alone - 0.5
        is_rival = self.auc_alone >= self.auc_across or (self.weakens_panel and alone >= excess / 2)
        return excess > _NOTABLE and is_rival

    @property
    def weakens_panel(self) -> bool:
        """Whether, within its levels, the panel loses notably and a quarter of what it had."""
        loss = max(_NOTABLE, (self.auc_across - 0.5) / 4)
        return self.auc_within is None or self.auc_within < self.auc_across - loss

    def figures(self) -> dict[str, object]:
        """For a summary or a table."""
        return {name: getattr(self, name) for name in FIGURES}

    def in_words(self, terms: Terms) -> str:
        """What it predicts alone, and what it leaves of the panel."""
        measure = terms.concordance
        alone = f"Alone, {self.name} predicts {terms.noun} with {measure} {area(self.auc_alone)}"
        if self.auc_within is None:
            return f"{alone}, and too few patients overlap in it to be compared fairly."
        return f"{alone}; with it held equal, the panel's {measure} is {area(self.auc_within)}."


@dataclass(frozen=True, eq=False)
class Screen:
    """What was looked at, and what was found to follow the outcome."""

    factors: tuple[Factor, ...]
    flagged: tuple[Factor, ...]  # the most predictive first
    serious: tuple[Factor, ...]  # those of them to which the panel may owe most of its accuracy

    def figures(self) -> list[dict[str, object]]:
        """A row for each factor."""
        return [factor.figures() | {"flagged": factor in self.flagged} for factor in self.factors]


def examine(
    name: str, groups: pd.Categorical[str], context: Context, *, in_batches: bool = True
) -> Factor:
    """Set ``groups``, one for each row of the data, against the outcome and the panel.

    Where the panel is judged within batches it is so here too, unless not ``in_batches``.
    """
    data, groups = context.data, groups.remove_unused_categories()
    codes = groups.codes.astype(np.intp)
    batches = data.batches if in_batches else None
    cells = codes if batches is None else pd.factorize(batches * len(codes) + codes, sort=True)[0]
    alone = _alone(data, codes, context.splits, batches)
    # A measurement that parts the classes leaves both in one range, where it still parts them.
    overlap = separable(data, cells) and not (groups.ordered and alone.max() >= _PARTING)
    return Factor(
        name=name,
        counts=pd.DataFrame(
            crossed(data, codes, slice(None), np.ones(len(codes))).astype(np.intp),
            index=pd.Index(groups.categories, name=name),
            columns=list(data.outcome.stratum_names),
        ),
        p_value=Association.of(data).p_value(codes),
        auc_alone=float(alone.mean()),
        best_alone=float(alone.max()),
        auc_across=fold_concordance(data, context.tests, batches) or 0.0,
        auc_within=fold_concordance(data, context.tests, cells) if overlap else None,
        in_ranges=bool(groups.ordered),
    )


def examine_level(name: str, values: Floats, context: Context) -> Factor:
    """`examine` a measurement that moves scores in proportion, such as depth.

    It is held equal by taking out its slope among patients of like outcome. That uses every pair
    of samples, where the ranges of `binned` leave few pairs and much of the measurement.
    """
    factor, data = examine(name, binned(values), context), context.data
    if factor.auc_within is None:
        return factor
    centred = np.nan_to_num(values - np.nanmean(values))
    rows = np.concatenate([tested.split.test for tested in context.tests])
    design = np.column_stack([centred, np.ones(len(values)), data.outcome.targets(data.weights)])
    scores = np.concatenate([tested.predictor for tested in context.tests])
    slope = np.linalg.lstsq(design[rows], scores, rcond=None)[0][0]
    adjusted = [
        replace(tested, predictor=tested.predictor - np.outer(centred[tested.split.test], slope))
        for tested in context.tests
    ]
    return replace(factor, auc_within=fold_concordance(data, adjusted, data.batches))


def among(context: Context, keep: Mask) -> Context:
    """The panel's scores of only some of the data's rows, to `examine` a column in.

    The column gets folds of its own where the search's would not do: those of whole studies say
    nothing of a column whose values differ from study to study.
    """
    if keep.all() and not (context.search and context.search.by_study):
        return context
    data, renumbered = context.data, keep.cumsum() - 1
    part = Dataset(
        values=data.values[keep],
        names=data.names,
        outcome=data.outcome.take(np.flatnonzero(keep)),
        patients=data.patients[keep],
        batches=None if data.batches is None else data.batches[keep],
        origin=data.origin[keep],
        scale=data.scale,
        missing=data.missing,
    )
    tests = []
    for tested in context.tests:
        if (is_kept := keep[tested.split.test]).any():
            split = replace(tested.split, test=renumbered[tested.split.test[is_kept]])
            tests.append(Tested(split, tested.predictor[is_kept], None, None))
    rng = np.random.default_rng([context.seed, 6])
    folds = assign_folds(part.outcome.strata, part.patients, _FOLDS, rng, part.batches)
    splits = [
        RowSplit(0, fold, np.flatnonzero(folds != fold), np.flatnonzero(folds == fold), ())
        for fold in np.unique(folds).tolist()
    ]
    return replace(
        context, data=part, tests=tests, splits=splits, covariates=context.covariates[:0]
    )


def following(factors: Sequence[Factor], n_tried: int | None = None) -> list[Factor]:
    """The factors that follow the outcome by Bonferroni's correction, the most predictive first."""
    alpha = FALSE_ALARMS / max(n_tried or len(factors), 1)
    linked = (factor for factor in factors if factor.follows_outcome(alpha))
    return sorted(linked, key=lambda factor: -factor.auc_alone)


def binned(values: Floats) -> pd.Categorical[str]:
    """A measurement as about equally full ranges, of ten samples or more where possible."""
    n_bins = int(np.clip(len(values) // 10, 2, MOST_RANGES))
    known = ~np.isnan(values)
    starts = np.unique(np.quantile(values[known], np.arange(n_bins) / n_bins, method="higher"))
    names = [f"from {start:,.10g}" for start in starts.round(2)]
    if len(set(names)) < len(names):
        names = [f"from {start}" for start in starts]
    codes = np.where(known, starts.searchsorted(values, side="right") - 1, len(starts))
    return pd.Categorical.from_codes(codes, pd.Index([*names, UNKNOWN]), ordered=True)


@dataclass(frozen=True, eq=False)
class Association:
    """A test of any grouping against an outcome. For classes it is Pearson's."""

    rows: Ints  # those that count
    basis: Floats  # orthonormal, of their centred targets

    @classmethod
    def of(cls, data: Dataset, keep: Mask | None = None) -> Association:
        """With each patient once in a stratum, among all rows or those to ``keep``."""
        rows = np.arange(len(data.patients)) if keep is None else np.flatnonzero(keep)
        cells = data.patients * len(data.outcome.stratum_names) + data.outcome.strata
        once = rows[np.unique(cells[rows], return_index=True)[1]]
        return cls.to(data.outcome.take(once).targets(np.ones(len(once))), once)

    @classmethod
    def to(cls, targets: Floats, rows: Ints) -> Association:
        """Given the ``targets`` of these rows."""
        axes, lengths, _ = np.linalg.svd(targets - targets.mean(axis=0), full_matrices=False)
        return cls(rows, axes[:, lengths > 1e-9 * lengths[0]])

    def trend_p_value(self, values: Floats) -> float:
        """The p-value of a measurement's ranks. For classes it is the Kruskal-Wallis test."""
        ranks = pd.Series(values[self.rows]).rank().to_numpy()
        if not (self.basis.size and ranks.std() > 0):
            return 1.0
        explained = ((self.basis.T @ (ranks - ranks.mean())) ** 2).sum() / ranks.var(ddof=1)
        return float(chdtrc(self.basis.shape[1], explained))

    def p_value(self, codes: Ints) -> float:
        """The p-value of the variance between groups, however small the groups are.

        That is referred to a chi-square with its exact mean and variance under shuffling.

        >>> test = Association.to(np.repeat([[0.0], [1.0]], 10, axis=0), np.arange(20))
        >>> round(test.p_value(np.repeat([0, 1, 0, 1], [8, 2, 2, 8])), 3)
        0.008
        """
        groups, (n, rank) = codes[self.rows], self.basis.shape
        if n < 4 or not rank:
            return 1.0
        sizes = np.bincount(groups)
        sums = np.array([np.bincount(groups, column) for column in self.basis.T])[:, sizes > 0]
        sizes = sizes[sizes > 0]
        statistic = n * (sums**2 / sizes).sum()
        ranks = np.array([len(sizes), rank + 1])
        leverages = np.array(
            [(1 / sizes).sum(), (((self.basis**2).sum(axis=1) + 1 / n) ** 2).sum()]
        )
        mean = n / (n - 1) * (ranks - 1).prod()
        free = (ranks - 1) * (n - ranks) / (n - 1)
        uneven = (n * leverages - ranks**2) / (n - 2)
        variance = 2 * n / (n - 3) * (free - uneven).prod() + n**2 / (n - 1) * uneven.prod()
        if variance < 1e-9:
            return 1.0
        return float(chdtrc(2 * mean**2 / variance, 2 * mean * statistic / variance))


def _alone(data: Dataset, codes: Ints, splits: Sequence[RowSplit], batches: Ints | None) -> Floats:
    """The concordance of guessing each row's outcome from its group's training patients."""
    counts = []
    for split in splits:
        weights, groups = data.weights[split.train], codes[split.train]
        targets = data.outcome.take(split.train).targets(weights)
        targets = targets - np.average(targets, axis=0, weights=weights)
        sums = np.zeros((codes.max() + 1, targets.shape[1]))
        np.add.at(sums, groups, targets * weights[:, None] / (targets.std(axis=0) + 1e-12))
        means = sums / (np.bincount(groups, weights, len(sums))[:, None] + 1)
        rows = split.test
        within = None if batches is None else batches[rows]
        guesses = means[codes[rows]]
        counts.append(data.outcome.take(rows).concordance(guesses, data.weights[rows], within))
    wins, pairs = np.sum(counts, axis=0)
    areas: Floats = np.divide(wins, pairs, out=np.full(len(pairs), 0.5), where=pairs > 0)
    return areas
