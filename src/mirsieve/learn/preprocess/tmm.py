"""Trimmed mean of M-values. Robinson and Oshlack (2010), Genome Biology 11:R25.

On the training samples the result is edgeR's ``cpm(calcNormFactors(...))`` divided by one
constant: edgeR makes the factors multiply to 1, whereas here the reference sample's factor is 1,
so that a new sample needs no others.
"""

import numpy as np

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.learn.preprocess.method import Method

_RATIO_TRIM, _ABUNDANCE_TRIM = 0.3, 0.05


def _learn(values: Floats) -> tuple[Ints, Floats]:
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


def _apply(over: Floats, reference: Floats, wanted: Floats) -> Floats:
    totals = np.ascontiguousarray(over).sum(axis=1, keepdims=True)
    totals[totals == 0] = 1.0
    seen = np.flatnonzero(reference)
    if seen.size:
        totals *= _factors(over.take(seen, axis=1), totals, reference[seen])
    per_million: Floats = wanted * (1e6 / totals)
    return per_million


def _factors(values: Floats, totals: Floats, reference: Floats) -> Floats:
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


TMM = Method(learn=_learn, apply=_apply, on_logs=False)
