"""Rows of values that were worked out from the samples', under whatever name."""

import numpy as np

from mirsieve.core.arrays import Floats, Mask

FEWEST_TO_MATCH = 5  # features, for equal values to be no chance
_MOST_AT_AN_END = 6


def are_sums(part: Floats, rest: Mask) -> Mask:
    """Whether each row is the sum of three or more others, under whatever name."""
    filled = np.nan_to_num(part)
    total = filled[rest].sum(axis=0)
    n_others = np.count_nonzero(filled[rest].any(axis=1)) - rest
    is_sum = np.isclose(filled * (1 + rest[:, None]), total, rtol=1e-3, atol=0).all(axis=1)
    return np.asarray(is_sum & (n_others >= 3) & (np.count_nonzero(total) >= 4))


def are_blends(rows: Floats, usual: Floats) -> Mask:
    """Whether each is the sum or the mean of some of the samples, such as one class."""
    is_full = np.isfinite(usual).all(axis=0) & (np.ptp(usual, axis=0) > 0)
    if is_full.sum() < len(usual) + 5:
        return np.zeros(len(rows), dtype=bool)
    scatter = usual[:, is_full].std(axis=0)
    basis, targets = usual[:, is_full] / scatter, np.nan_to_num(rows[:, is_full]) / scatter
    weights = np.linalg.lstsq(basis.T, targets.T)[0].T
    is_exact = np.abs(targets - weights @ basis).max(axis=1) < 0.02
    are_blends: Mask = is_exact & ((weights > weights.max(axis=1)[:, None] / 2).sum(axis=1) > 1)
    return are_blends


def could_be_statistics(rows: Floats, usual: Floats) -> Mask:
    """Whether each row equals a statistic of the samples. A copy of one may be their extreme."""
    picked = [kind(usual, axis=0) for kind in (np.nanmedian, np.nanmin, np.nanmax)]
    return np.asarray(_are_moments(rows, usual) | _equal_any(rows, picked, usual))


def are_statistics(rows: Floats, usual: Floats) -> Mask:
    """The same beyond doubt: a median or an extreme counts only beside a sum, mean or deviation."""
    if rows.shape[1] >= FEWEST_TO_MATCH and _are_moments(rows, usual).any():
        return could_be_statistics(rows, usual)
    return np.zeros(len(rows), dtype=bool)


def statistics_at_ends(part: Floats, rest: Mask) -> Mask:
    """Where no name shows which are the samples, their statistics still lie before or after."""
    found, rows = np.zeros_like(rest), np.flatnonzero(rest)
    part = part[:, :: part.shape[1] // 30 + 1]
    for order in (rows, rows[::-1]):
        for n_ends in range(1, min(_MOST_AT_AN_END, len(rows) - 3) + 1):
            ends, others = order[:n_ends], order[n_ends:]
            found[ends] |= are_statistics(part[ends], part[others])
    return found


def _are_moments(rows: Floats, usual: Floats) -> Mask:
    deviations = [np.nanstd(usual, axis=0, ddof=ddof) for ddof in (0, 1)]
    sums = [np.nansum(usual, axis=0), np.nanmean(usual, axis=0)]
    return _equal_any(rows, [*sums, *deviations], usual)


def _equal_any(rows: Floats, statistics: list[Floats], usual: Floats) -> Mask:
    """Whether each row is one of these, but for rounding."""
    scatter = np.nanstd(usual, axis=0)
    matches = np.zeros(len(rows), dtype=bool)
    for statistic in statistics:
        telling = (scatter > 0) & (statistic != 0)  # a shallow sample has the minimum's zeros
        is_near = np.abs(rows - statistic) <= 0.03 * np.fmin(scatter, np.abs(statistic))
        if telling.sum() >= min(FEWEST_TO_MATCH, len(telling)):
            matches |= is_near[:, telling].mean(axis=1) >= 0.9
    return matches
