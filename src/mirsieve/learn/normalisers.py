"""The normalisation methods. Each learns a reference from training rows, and treats a row alone.

Totals and means: divide by a sample's total, or subtract the mean of some of its logs.

TMM, the trimmed mean of M-values: Robinson and Oshlack (2010), Genome Biology 11:R25. On the
training samples the result is edgeR's ``cpm(calcNormFactors(...))`` divided by one constant: edgeR
makes the factors multiply to 1, whereas here the reference sample's factor is 1.

Median of ratios: Anders and Huber (2010), Genome Biology 11:R106. On the training samples the
result is DESeq2's normalised counts times a million over the sum of the reference. DESeq2 uses the
miRNAs detected in every sample and stops if there are none. Here, with fewer than ten such miRNAs,
the most widely detected ones are used, without their zeros.

Quantiles: Bolstad and others (2003), Bioinformatics 19:185. On the training samples the result
equals limma's ``normalizeQuantiles``. A new sample is given the training samples' mean
distribution, as by preprocessCore's ``normalize.quantiles.use.target``.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask

_RATIO_TRIM, _ABUNDANCE_TRIM = 0.3, 0.05  # edgeR's logratioTrim and sumTrim
_LEAST_MIRNAS = 10  # for a median of ratios


@dataclass(frozen=True)
class Method:
    """One way to make samples comparable.

    ``learn(values)`` returns the columns to normalise over and one reference number for each.
    ``apply(baseline, reference, wanted)`` normalises the values in ``wanted``, given the same
    samples' ``baseline`` values in those columns. Each row is treated alone; no value is missing.
    """

    learn: Callable[[Floats], tuple[Ints, Floats]]
    apply: Callable[[Floats, Floats, Floats], Floats]
    on_logs: bool  # False: takes abundances and returns them per million


def _learn_total(values: Floats) -> tuple[Ints, Floats]:
    columns = np.flatnonzero(values.any(axis=0))
    return columns, np.empty(0)


def _per_million(baseline: Floats, _reference: Floats, wanted: Floats) -> Floats:
    totals = np.ascontiguousarray(baseline).sum(axis=1, keepdims=True)
    per_million: Floats = wanted * (1e6 / np.where(totals > 0, totals, 1.0))
    return per_million


def _learn_all(values: Floats) -> tuple[Ints, Floats]:
    return np.arange(values.shape[1]), np.empty(0)


def _minus_mean(baseline: Floats, _reference: Floats, wanted: Floats) -> Floats:
    centred: Floats = wanted - np.ascontiguousarray(baseline).mean(axis=1, keepdims=True)
    return centred


TOTAL = Method(learn=_learn_total, apply=_per_million, on_logs=False)
MEAN = Method(learn=_learn_all, apply=_minus_mean, on_logs=True)
NONE = Method(
    learn=lambda _values: (np.empty(0, np.intp), np.empty(0)),
    apply=lambda _baseline, _reference, wanted: wanted,
    on_logs=True,
)


def _learn_tmm(values: Floats) -> tuple[Ints, Floats]:
    """The reference is the sample whose upper quartile, as a share of its total, is typical."""
    columns = np.flatnonzero(values.any(axis=0))
    libraries = values[values.any(axis=1)][:, columns]
    if not columns.size:
        return columns, np.empty(0)
    quartiles = np.quantile(libraries, 0.75, axis=1) / libraries.sum(axis=1)
    breadth = np.sqrt(libraries).sum(axis=1)
    if np.median(quartiles) == 0:
        return columns, libraries[breadth.argmax()]
    return columns, libraries[np.lexsort((-breadth, np.abs(quartiles - quartiles.mean())))[0]]


def _apply_tmm(baseline: Floats, reference: Floats, wanted: Floats) -> Floats:
    totals = np.ascontiguousarray(baseline).sum(axis=1, keepdims=True)
    totals[totals == 0] = 1.0
    seen = np.flatnonzero(reference)
    if seen.size:
        totals *= _tmm_factors(baseline.take(seen, axis=1), totals, reference[seen])
    per_million: Floats = wanted * (1e6 / totals)
    return per_million


def _tmm_factors(values: Floats, totals: Floats, reference: Floats) -> Floats:
    """Each row's factor, (samples, 1); 1 where too little is shared with the reference."""
    values = np.where(values > 0, values, np.nan)
    whole = reference.sum()
    shares, reference_shares = values / totals, reference / whole
    ratios = np.log2(shares / reference_shares)
    abundances = np.log2(shares) + np.log2(reference_shares)
    variances = (1 - shares) / values + (1 - reference_shares) / reference
    used = _middle(ratios, _RATIO_TRIM) & _middle(abundances, _ABUNDANCE_TRIM) & (variances > 0)
    weights = 1 / np.where(used, variances, np.inf)
    weight = weights.sum(axis=1, keepdims=True)
    weighted = np.where(used, ratios * weights, 0.0).sum(axis=1, keepdims=True)
    factors: Floats = np.exp2(weighted / np.where(weight > 0, weight, 1.0))
    return factors


def _middle(values: Floats, trim: float) -> Mask:
    """What stays of each row once a share is cut from both ends. Ties go by their mean rank."""
    ordered = np.sort(values, axis=1)
    n = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
    cut = np.floor(n * trim).astype(np.intp)
    low = np.take_along_axis(ordered, cut, axis=1)
    high = np.take_along_axis(ordered, n - 1 - cut, axis=1)

    def mean_rank(edge: Floats) -> Floats:
        below = np.count_nonzero(ordered < edge, axis=1, keepdims=True)
        rank: Floats = (below + 1 + np.count_nonzero(ordered <= edge, axis=1, keepdims=True)) / 2
        return rank

    low = np.where(mean_rank(low) >= cut + 1, low, np.nextafter(low, np.inf))
    high = np.where(mean_rank(high) <= n - cut, high, np.nextafter(high, -np.inf))
    return (values >= low) & (values <= high)


TMM = Method(learn=_learn_tmm, apply=_apply_tmm, on_logs=False)


def _learn_geometric_means(values: Floats) -> tuple[Ints, Floats]:
    """The widely detected miRNAs, and the geometric mean of each over the samples that have it."""
    detected = values > 0
    n_detected = detected.sum(axis=0)
    # Go far enough down the list to have ten miRNAs, and one in each sample that has any.
    widest_in_sample = (detected * n_detected).max(axis=1)
    tenth = np.sort(n_detected)[-_LEAST_MIRNAS:][0]
    least = widest_in_sample.min(where=widest_in_sample > 0, initial=tenth)
    columns = np.flatnonzero(n_detected >= max(least, 1))
    logs = np.log(np.where(detected[:, columns], values[:, columns], 1.0))
    return columns, np.exp(logs.sum(axis=0) / n_detected[columns])


def _apply_median_of_ratios(baseline: Floats, reference: Floats, wanted: Floats) -> Floats:
    if not reference.size:
        return wanted.copy()
    ratios = np.sort(np.where(baseline > 0, baseline / reference, np.inf), axis=1)
    n = np.count_nonzero(baseline > 0, axis=1, keepdims=True)
    lower = np.take_along_axis(ratios, (n - 1) // 2, axis=1)
    upper = np.take_along_axis(ratios, n // 2, axis=1)
    # The median is taken of logs. A sample with none of the miRNAs is left at the typical depth.
    sizes = np.where(n > 0, np.sqrt(lower * upper), 1.0)
    per_million: Floats = wanted * (1e6 / reference.sum() / sizes)
    return per_million


MEDIAN_OF_RATIOS = Method(
    learn=_learn_geometric_means, apply=_apply_median_of_ratios, on_logs=False
)


def ties(ordered: Floats) -> tuple[Ints, Ints]:
    """Where each run of equal values in sorted rows starts, as a flat index, and its length."""
    starts_tie = np.ones(ordered.shape, dtype=np.bool_)
    np.not_equal(ordered[:, 1:], ordered[:, :-1], out=starts_tie[:, 1:])
    starts = np.flatnonzero(starts_tie)
    return starts, np.diff(starts, append=ordered.size)


def _learn_quantiles(values: Floats) -> tuple[Ints, Floats]:
    return np.arange(values.shape[1]), np.sort(values, axis=1).mean(axis=0)


def _apply_quantiles(baseline: Floats, reference: Floats, wanted: Floats) -> Floats:
    ordered = np.sort(np.ascontiguousarray(baseline), axis=1)
    # Tied values all take the reference at their mean rank, which may lie between two ranks.
    starts, lengths = ties(ordered)
    first = starts % len(reference)
    middles = (reference[first + (lengths - 1) // 2] + reference[first + lengths // 2]) / 2
    targets = np.repeat(middles, lengths).reshape(ordered.shape)
    normalised = np.empty(wanted.shape)
    # Looking values up in rising order is several times as fast as in any order.
    for row, rising in enumerate(np.argsort(wanted, axis=1)):
        normalised[row, rising] = np.interp(wanted[row, rising], ordered[row], targets[row])
    return normalised


QUANTILE = Method(learn=_learn_quantiles, apply=_apply_quantiles, on_logs=True)
