"""How closely something other than biology, such as a batch or a plate, follows the classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from mirsieve.checks.base import Context
from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.wording import area
from mirsieve.outcomes.base import Terms
from mirsieve.search.dataset import Dataset
from mirsieve.search.splits import Split
from mirsieve.validation.batches import crossed, separable
from mirsieve.validation.evaluation import fold_concordance

UNKNOWN = "unknown"
FALSE_ALARMS = 0.01  # how often a check that nobody asked for may flag a clean cohort
_PREDICTIVE = 0.6  # an AUC from which a factor says something of a class
_PARTING = 0.9
_BINS = 5


@dataclass(frozen=True, eq=False)
class Factor:
    """One grouping of the samples, set against the classes."""

    name: str
    counts: pd.DataFrame  # samples, by level (rows) and class (columns)
    p_value: float  # of no association, with each patient once in a class
    auc_alone: float  # of predicting the class from the level alone, on the outer folds
    predictive: bool  # whether it predicts any one class to a degree that matters
    separable: bool  # whether enough patients share a level with another class
    auc_across: float  # the panel's, comparing any two samples
    auc_within: float | None  # the panel's, comparing samples of one level; None if not separable

    def follows_classes(self, alpha: float = 0.05) -> bool:
        """Whether it says something of the classes, and chance is ruled out at this level."""
        return self.predictive and self.p_value < alpha

    @property
    def explains_panel(self) -> bool:
        """Whether the panel has no accuracy, or less than half, to show within its levels."""
        return self.auc_within is None or self.auc_within - 0.5 < (self.auc_across - 0.5) / 2

    def figures(self) -> dict[str, object]:
        """For a summary or a table."""
        names = ("name", "p_value", "auc_alone", "auc_within", "auc_across", "separable")
        return {name: getattr(self, name) for name in names}

    def in_words(self, terms: Terms) -> str:
        """What it predicts alone, and what it leaves of the panel."""
        measure = terms.concordance
        alone = f"Alone, {self.name} predicts {terms.noun} with {measure} {area(self.auc_alone)}"
        if self.auc_within is None:
            return f"{alone}, and too few patients overlap in it to be compared fairly."
        return f"{alone}; with it held equal, the panel's {measure} is {area(self.auc_within)}."


def examine(name: str, groups: pd.Categorical[str], context: Context) -> Factor:
    """Set ``groups``, one for each row of the data, against the outcome and the panel."""
    data, groups = context.data, groups.remove_unused_categories()
    codes = groups.codes.astype(np.intp)
    once = np.unique(
        data.patients * len(data.outcome.stratum_names) + data.outcome.strata, return_index=True
    )[1]
    alone = _alone(data, codes, context.splits)
    # A measurement that parts the classes leaves both in one range, where it still parts them.
    overlap = separable(data, codes) and not (groups.ordered and alone.max() >= _PARTING)
    within = fold_concordance(data, context.tests, codes) if overlap else None
    return Factor(
        name=name,
        counts=pd.DataFrame(
            crossed(data, codes, slice(None), np.ones(len(codes))).astype(np.intp),
            index=pd.Index(groups.categories, name=name),
            columns=list(data.outcome.stratum_names),
        ),
        p_value=association_p(crossed(data, codes, once, np.ones(len(codes)))),
        auc_alone=float(alone.mean()),
        predictive=bool(alone.max() >= _PREDICTIVE),
        separable=within is not None,
        auc_across=fold_concordance(data, context.tests, None) or 0.0,
        auc_within=within,
    )


def binned(values: Floats) -> pd.Categorical[str]:
    """A measurement as about equally full ranges, of ten samples or more where possible."""
    n_bins = int(np.clip(len(values) // 10, 2, _BINS))
    known = ~np.isnan(values)
    starts = np.unique(np.quantile(values[known], np.arange(n_bins) / n_bins, method="higher"))
    names = [f"from {start:,.10g}" for start in starts.round(2)]
    if len(set(names)) < len(names):
        names = [f"from {start}" for start in starts]
    codes = np.where(known, starts.searchsorted(values, side="right") - 1, len(starts))
    return pd.Categorical.from_codes(codes, pd.Index([*names, UNKNOWN]), ordered=True)


def association_p(counts: Floats) -> float:
    """Pearson's test of a table of counts, which holds for sparse tables too.

    The statistic is referred to a chi-square with its exact mean and variance under shuffling.

    >>> round(association_p(np.array([[8.0, 2.0], [2.0, 8.0]])), 3)
    0.008
    """
    counts = counts[counts.any(axis=1)]
    n, margins = counts.sum(), (counts.sum(axis=1), counts.sum(axis=0))
    expected = np.outer(*margins) / n
    statistic = ((counts - expected) ** 2 / expected).sum()
    mean = n / (n - 1) * np.prod([len(margin) - 1 for margin in margins])
    free = np.array([(len(m) - 1) * (n - len(m)) / (n - 1) for m in margins])
    uneven = np.array([(n * (1 / m).sum() - len(m) ** 2) / (n - 2) for m in margins])
    variance = 2 * n / (n - 3) * (free - uneven).prod() + n**2 / (n - 1) * uneven.prod()
    if variance < 1e-9:
        return 1.0
    return float(chdtrc(2 * mean**2 / variance, 2 * mean * statistic / variance))


def _alone(data: Dataset, codes: Ints, splits: Sequence[Split]) -> Floats:
    """The concordance of guessing each row's outcome from its group's training patients."""
    counts = []
    for split in splits:
        weights, own = data.weights[split.train], codes[split.train]
        targets = data.outcome.take(split.train).targets(weights)
        targets = targets - np.average(targets, axis=0, weights=weights)
        sums = np.zeros((codes.max() + 1, targets.shape[1]))
        np.add.at(sums, own, targets * weights[:, None] / (targets.std(axis=0) + 1e-12))
        means = sums / (np.bincount(own, weights, len(sums))[:, None] + 1)
        tested = data.outcome.take(split.test)
        counts.append(tested.concordance(means[codes[split.test]], data.weights[split.test]))
    wins, pairs = np.sum(counts, axis=0)
    areas: Floats = wins / pairs
    return areas
