"""Tests on ranks, by the normal approximation with corrections for ties and continuity."""

import numpy as np
from scipy import special

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.preprocess.quantile import ties
from mirsieve.learn.selection.evidence import Evidence, evidence
from mirsieve.learn.selection.moments import class_moments
from mirsieve.outcomes.classes.screening.blocks import blocks

_CACHED_VALUES = 12_000  # ranking this many at a time keeps the work in the processor's cache


def wilcoxon(x: Floats, y: Ints, weights: Floats, n_classes: int) -> Evidence:
    """Test each column of ``x`` (samples, miRNAs): Wilcoxon's rank sum, or Kruskal-Wallis.

    The p-values are those of R's ``wilcox.test(exact = FALSE)`` and ``kruskal.test``.

    >>> x = np.arange(6.0)[:, None]
    >>> wilcoxon(x, np.array([0, 0, 0, 1, 1, 1]), np.ones(6), 2).p_value.round(4)
    array([0.0809])
    """
    moments = class_moments(midranks(x, weights), y, weights, n_classes)
    n, between = moments.counts.sum(axis=0), moments.between()
    with np.errstate(divide="ignore", invalid="ignore"):
        variance = (between + moments.squares.sum(axis=0)) / (n - 1)
        variance[(moments.n_classes < 2) | (n <= 1)] = np.nan
        if n_classes > 2:
            return _chi_squared(between / variance, moments.n_classes - 1)
        size = moments.counts[0] * moments.counts[1] / n
        return _normal(size * (moments.means[1] - moments.means[0]), size * variance)


def paired_wilcoxon(x: Floats) -> Evidence:
    """Wilcoxon's signed-rank test on ``x`` (classes, patients, miRNAs), or Friedman's test."""
    n_classes = len(x)
    with np.errstate(divide="ignore", invalid="ignore"):
        if n_classes > 2:
            parts = blocks(midranks(x.reshape(n_classes, -1), np.ones(n_classes)).reshape(x.shape))
            variance = (parts.between + parts.within) / (parts.n_patients * (n_classes - 1))
            return _chi_squared(parts.between / variance, np.full(x.shape[2], n_classes - 1.0))
        change = x[1] - x[0]
        ranks = midranks(np.where(change == 0, np.nan, np.abs(change)), np.ones(len(change)))
        excess = np.nansum(np.sign(change) * ranks, axis=0) / 2
        return _normal(excess, np.nansum(ranks**2, axis=0) / 4)


def midranks(x: Floats, weights: Floats) -> Floats:
    """Rank each column, counting a row as often as its weight. Ties share; gaps stay gaps.

    >>> midranks(np.array([[5.0], [1.0], [5.0], [np.nan]]), np.ones(4)).ravel()
    array([2.5, 1. , 2.5, nan])
    """
    ranks = np.array(x.T, dtype=np.float64, order="C")
    step = _CACHED_VALUES // max(len(x), 1) + 1
    for first in range(0, len(ranks), step):
        _rank_rows(ranks[first : first + step], weights)
    return ranks.T


def _rank_rows(rows: Floats, weights: Floats) -> None:
    """Replace each row's values by their ranks."""
    order = np.argsort(rows, axis=1)
    weight = weights[order]
    reached = np.cumsum(weight, axis=1).ravel()
    order += np.arange(len(rows))[:, None] * rows.shape[1]
    flat, at = rows.ravel(), order.ravel()
    ordered = flat[at]
    starts, lengths = ties(ordered.reshape(rows.shape))
    middles = (reached[starts] - weight.ravel()[starts] + reached[starts + lengths - 1] + 1) / 2
    flat[at] = np.repeat(middles, lengths)
    flat[at[np.isnan(ordered)]] = np.nan


def _normal(excess: Floats, variance: Floats) -> Evidence:
    z = np.copysign(np.maximum(np.abs(excess) - 0.5, 0.0), excess) / np.sqrt(variance)
    return evidence(z, lambda: 2 * special.ndtr(-np.abs(z)))


def _chi_squared(statistic: Floats, freedom: Floats) -> Evidence:
    return evidence(statistic, lambda: special.chdtrc(freedom, statistic))
