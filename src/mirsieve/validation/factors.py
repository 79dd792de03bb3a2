"""How closely something other than biology, such as a batch or a plate, follows the classes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from mirsieve.core.arrays import Floats, Ints
from mirsieve.search.dataset import Dataset
from mirsieve.search.metrics import auc, concordance
from mirsieve.validation.nested import OuterFold, Split

UNKNOWN = "unknown"
FALSE_ALARMS = 0.01  # how often a check that nobody asked for may flag a clean cohort
_FEWEST_MATCHES = 5
_LEAST_MATCHED = 0.1  # of a class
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


def examine(
    name: str, levels: pd.Categorical[str], data: Dataset, folds: Sequence[OuterFold]
) -> Factor:
    """Set ``levels``, one for each row of the data, against the classes and the panel."""
    levels = levels.remove_unused_categories()
    codes = levels.codes.astype(np.intp)
    once = np.unique(data.patients * len(data.classes) + data.y, return_index=True)[1]
    alone = _alone(data, codes, [fold.split for fold in folds])
    # A measurement that parts the classes leaves both in one range, where it still parts them.
    overlap = separable(data, codes) and not (levels.ordered and alone.max() >= _PARTING)
    within = _panel_auc(data, folds, codes) if overlap else None
    return Factor(
        name=name,
        counts=pd.DataFrame(
            _crossed(data, codes, slice(None), np.ones(len(codes))).astype(np.intp),
            index=pd.Index(levels.categories, name=name),
            columns=list(data.classes),
        ),
        p_value=association_p(_crossed(data, codes, once, np.ones(len(codes)))),
        auc_alone=float(alone.mean()),
        predictive=bool(alone.max() >= _PREDICTIVE),
        separable=within is not None,
        auc_across=_panel_auc(data, folds, None) or 0.0,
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


def separable(data: Dataset, codes: Ints, parts: Sequence[Ints] = ()) -> bool:
    """Whether every class has enough patients to compare within a level, in all rows or in parts.

    A patient counts if one of another class, at the same level, can be matched to them alone.
    """
    parts = parts or [np.arange(len(codes))]
    matches, possible = np.zeros((2, len(data.classes)))
    for rows in parts:
        table = _crossed(data, codes, rows, data.weights)
        matches += np.minimum(table, table.sum(axis=1, keepdims=True) - table).sum(axis=0)
        possible += np.minimum(table.sum(axis=0), table.sum() - table.sum(axis=0))
    passes = sum(map(len, parts)) / len(codes)
    needed = np.clip(_FEWEST_MATCHES * passes, _LEAST_MATCHED * possible, possible / 2)
    return bool((matches >= needed - 1e-9).all())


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


def _crossed(data: Dataset, codes: Ints, rows: Ints | slice, weights: Floats) -> Floats:
    shape = (codes.max() + 1, len(data.classes))
    cells = codes[rows] * shape[1] + data.y[rows]
    return np.bincount(cells, weights[rows], shape[0] * shape[1]).reshape(shape).astype(np.float64)


def _alone(data: Dataset, codes: Ints, splits: Sequence[Split]) -> Floats:
    """For each class, the AUC of guessing it from its share of each level's training patients."""
    wins, pairs = [], []
    for split in splits:
        table = _crossed(data, codes, split.train, data.weights)
        logits = np.log(table / table.sum(axis=0) + 1 / table.sum())
        test = split.test
        won, all_pairs = concordance(logits[codes[test]], data.y[test], data.weights[test])
        wins.append(won)
        pairs.append(all_pairs)
    areas: Floats = np.sum(wins, axis=0) / np.sum(pairs, axis=0)
    return areas


def _panel_auc(data: Dataset, folds: Sequence[OuterFold], codes: Ints | None) -> float | None:
    areas = []
    for fold in folds:
        test = fold.split.test
        strata = None if codes is None else codes[test]
        areas.append(auc(fold.logits, data.y[test], data.weights[test], strata))
    return None if np.isnan(areas).all() else float(np.nanmean(areas))
