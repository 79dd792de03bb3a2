"""Random-effects meta-analysis: the mean of several studies' estimates, and how much they differ.

The variance between studies is estimated by restricted maximum likelihood (REML). The interval is
Hartung and Knapp's, with its variance never below the usual one, since a few studies that agree by
chance would otherwise give an interval narrower than their patients allow (Roever, Knapp and Friede
2015, BMC Medical Research Methodology 15:99). The prediction interval has two degrees of freedom
fewer than there are studies (Higgins, Thompson and Spiegelhalter 2009, JRSS A 172:137).

In R that is ``predict(metafor::rma(y, v, test = "adhoc"), pi.type = "riley")``.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr, stdtrit

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import Z

# The likelihood may have two peaks, so it is first read at these shares of the largest tau squared.
_GRID = np.append(0.0, np.geomspace(1e-8, 1.0, 60))
_HALVINGS = 40  # of the step of that grid around the highest peak


@dataclass(frozen=True, eq=False)
class Pooled:
    """A random-effects summary. Each field has a value for every column that was pooled.

    A column with one study has that study's estimate and normal interval. What a column has too few
    studies for is NaN.
    """

    n_studies: Ints
    estimate: Floats  # the mean over studies
    error: Floats  # its standard error
    low: Floats  # its 95% interval
    high: Floats
    p_value: Floats  # two-sided, against a mean of zero
    tau2: Floats  # the variance between the studies' true values; takes two studies
    i2: Floats  # that as a share, from 0 to 1, of the variance of a typical study's estimate
    prediction_low: Floats  # the 95% interval for a new study's true value; takes three studies
    prediction_high: Floats


def pool(estimates: ArrayLike, variances: ArrayLike) -> Pooled:
    """Pool ``estimates`` (studies,) or (studies, columns), each column by itself.

    A study is left out of a column where its estimate is not finite, or its variance is not finite
    and positive.

    >>> pooled = pool([0.2, 0.5, 1.1], [0.01, 0.02, 0.04])
    >>> [round(float(value), 2) for value in (pooled.estimate, pooled.i2)]
    [0.58, 0.9]
    """
    values, within = np.asarray(estimates, np.float64), np.asarray(variances, np.float64)
    is_known = np.isfinite(values) & np.isfinite(within) & (within > 0)
    # An infinite variance gives a study no weight.
    values, within = np.where(is_known, values, 0.0), np.where(is_known, within, np.inf)
    n_studies = is_known.sum(axis=0)
    is_several = n_studies > 1
    with np.errstate(divide="ignore", invalid="ignore"):
        tau2 = np.where(is_several, _between_variance(values, within), 0.0)
        weights, mean = _weighted_mean(values, within + tau2)
        scatter = (weights * (values - mean) ** 2).sum(axis=0) / (n_studies - 1)
        variance = np.where(is_several, np.maximum(scatter, 1.0), 1.0) / weights.sum(axis=0)
        error = np.where(n_studies > 0, np.sqrt(variance), np.nan)
        i2 = tau2 / (tau2 + _typical_variance(within, n_studies))
    half_width = error * np.where(is_several, stdtrit(n_studies - 1, 0.975), Z)
    statistic = -np.abs(mean) / error
    reach = np.sqrt(tau2 + error**2) * stdtrit(n_studies - 2, 0.975)
    return Pooled(
        n_studies=n_studies,
        estimate=mean,
        error=error,
        low=mean - half_width,
        high=mean + half_width,
        p_value=2 * np.where(is_several, stdtr(n_studies - 1, statistic), ndtr(statistic)),
        tau2=np.where(is_several, tau2, np.nan),
        i2=np.where(is_several, i2, np.nan),
        prediction_low=mean - reach,
        prediction_high=mean + reach,
    )


def _weighted_mean(values: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The inverse-variance weights, and the mean over studies under them."""
    weights = 1 / variances
    return weights, (weights * values).sum(axis=0) / weights.sum(axis=0)


def _between_variance(values: Floats, within: Floats) -> Floats:
    """The tau squared with the highest restricted likelihood."""
    _, mean = _weighted_mean(values, within)
    is_known = np.isfinite(within)
    # Ample: the variance between studies is of the size of their mean squared deviation.
    largest = 8 * np.where(is_known, (values - mean) ** 2, 0.0).sum(axis=0)
    likelihoods = [_restricted_likelihood(values, within + share * largest) for share in _GRID]
    best = np.argmax(likelihoods, axis=0)
    low = _GRID[np.maximum(best - 1, 0)] * largest
    high = _GRID[np.minimum(best + 1, len(_GRID) - 1)] * largest
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        is_rising = _likelihood_slope(values, within + middle) > 0
        low, high = np.where(is_rising, middle, low), np.where(is_rising, high, middle)
    tau2: Floats = low
    return tau2


def _restricted_likelihood(values: Floats, variances: Floats) -> Floats:
    """Twice its logarithm, up to a constant."""
    weights, mean = _weighted_mean(values, variances)
    log_weights = np.where(weights > 0, np.log(weights), 0.0)
    by_study = log_weights - weights * (values - mean) ** 2
    likelihood: Floats = by_study.sum(axis=0) - np.log(weights.sum(axis=0))
    return likelihood


def _likelihood_slope(values: Floats, variances: Floats) -> Floats:
    """The derivative of `_restricted_likelihood` in tau squared."""
    weights, mean = _weighted_mean(values, variances)
    total = weights.sum(axis=0)
    slope: Floats = (weights**2 * ((values - mean) ** 2 + 1 / total)).sum(axis=0) - total
    return slope


def _typical_variance(within: Floats, n_studies: Ints) -> Floats:
    """A typical study's variance: Higgins and Thompson (2002), Statistics in Medicine 21:1539."""
    weights = 1 / within
    total = weights.sum(axis=0)
    typical: Floats = (n_studies - 1) * total / (total**2 - (weights**2).sum(axis=0))
    return typical
