"""Which values were detected, which miRNAs are worth considering, and how well each is measured.

Nothing here looks at labels.
"""

import numpy as np

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.options.words import FEW_MIRNAS, Missing, Scale
from mirsieve.learn.standardise import fills

USUAL_DETECTION = 0.3  # the share of samples in which a candidate must be detected
_LEAST_PRESENT = 0.5  # of a miRNA whose missing values are imputed
_DOUBLINGS = 19  # from one read in a million to a sample's most abundant miRNA
# The next two were set by trial on the benchmark data.
_WORST = 0.1  # the quality of the least abundant miRNA
_AMPLE = 0.3  # the most abundant share, among which more is no better


def is_detected(values: Floats, scale: Scale, least_share: float = 1e-6) -> Mask:
    """Which ``values`` (samples, miRNAs) were detected.

    An abundance is detected above ``least_share`` of its sample, and any other value above the
    weakest in the table, on which tables pile up what they did not detect. Unless ``least_share``
    is 0, a log must also be clear of the table's floor.
    """
    if scale in ("counts", "linear"):
        totals = values.sum(axis=1, keepdims=True)
        if np.isnan(totals).any():
            totals = np.nansum(values, axis=1, keepdims=True)
        return np.asarray(values > totals * least_share)
    weaker = np.fmax if scale == "ct" else np.fmin
    weakest_by_sample, is_seen = weaker.reduce(values, axis=1), ~np.isnan(values)
    n_present = int(np.count_nonzero(is_seen))
    weakest = values == weaker.reduce(weakest_by_sample)
    if np.count_nonzero(weakest) > 1:  # a single weakest value is a measurement like any other
        is_seen &= ~weakest
    if scale == "log" and least_share and values.shape[1] >= FEW_MIRNAS and n_present:
        is_seen &= _above_floor(values, weakest_by_sample, n_present)
    return is_seen


def _above_floor(logs: Floats, lows: Floats, n_present: int) -> Mask:
    """Which logs are about one read in a million or more, or on an array above the background.

    After a pseudocount that is the lowest nineteenth of the range, in any base. It is a floor only
    if values crowd there: a table that has been filtered already has none.
    """
    tops = np.fmax.reduce(logs, axis=1)
    low, top = np.nanmedian(lows), np.nanmedian(tops)
    floor = low + (top - low) / _DOUBLINGS
    if np.count_nonzero(logs <= floor) < 2 / _DOUBLINGS * n_present:
        floor = -np.inf
    return np.asarray(logs > np.maximum(floor, tops - _DOUBLINGS)[:, None])


def least_detection(rarest: float) -> float:
    """The share of samples to ask for, since a marker may be in the ``rarest`` class alone."""
    return min(USUAL_DETECTION, 0.6 * rarest)


def detected(
    values: Floats, scale: Scale, missing: Missing, share: float = USUAL_DETECTION
) -> Mask:
    """The miRNAs of ``values`` (samples, miRNAs) that are detected in ``share`` of the samples."""
    is_seen = is_detected(values, scale)
    enough: Mask = is_seen.sum(axis=0, dtype=np.int32) >= max(share * len(values), 1)
    if missing == "impute":
        enough &= np.isnan(values).mean(axis=0) <= 1 - _LEAST_PRESENT
    return enough


def impute_not_run(
    logs: Floats, not_run: Mask | None, missing: Missing, centre: Floats | None = None
) -> Floats:
    """Give the ``logs`` (samples, miRNAs) of wells that were never run a neutral value, in place.

    That is the training rows' ``centre`` or, if these are the training rows, the mean of the wells
    that were run, with other missing values counted as ``missing`` says. Those stay NaN.

    >>> logs = np.array([[4.0], [8.0], [np.nan], [np.nan]])
    >>> impute_not_run(logs, np.array([[False], [False], [False], [True]]), "low").T
    array([[ 4.,  8., nan,  5.]])
    """
    if not_run is None or not not_run.any():
        return logs
    if centre is None:
        run = np.where(np.isnan(logs), fills(logs, missing), logs) * ~not_run
        centre = run.sum(axis=0) / (~not_run).sum(axis=0).clip(1)
    np.copyto(logs, centre, where=not_run)
    return logs


def coefficient_of_variation(values: Floats) -> Floats:
    """Each miRNA's standard deviation over its mean, without missing values; NaN if that is 0.

    >>> coefficient_of_variation(np.array([[1.0, 5.0], [3.0, 5.0]])).round(3)
    array([0.707, 0.   ])
    """
    n = np.count_nonzero(~np.isnan(values), axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = np.nansum(values, axis=0) / n
        variation: Floats = np.sqrt(np.nansum((values - means) ** 2, axis=0) / (n - 1)) / abs(means)
    return variation


def abundance_ranks(levels: Floats, spreads: Floats) -> Floats:
    """How many miRNAs have a higher mean log than each.

    All are 0 in a short table, whose assays someone has chosen, and where the ``levels`` differ by
    less than the usual spread, as when each miRNA was centred.
    """
    n = len(levels)
    deviations = levels - levels.sum() / max(n, 1)
    if n < FEW_MIRNAS or deviations @ deviations <= spreads @ spreads:
        return np.zeros(n)
    order, ranks = levels.argsort(), np.empty(n)
    rising = levels[order]
    ranks[order] = n - rising.searchsorted(rising, side="right")
    return ranks


def abundance_quality(ranks: Floats) -> Floats:
    """Quality by rank, from 1 down to 0.1, since faint miRNAs are the first lost in noise."""
    quality: Floats = np.interp(ranks / len(ranks), [_AMPLE, 1], [1, _WORST])
    return quality
