"""Which values were detected, and which miRNAs are worth considering."""

import numpy as np

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.options.words import Missing, Scale

USUAL_DETECTION = 0.3
_LEAST_PRESENT = 0.5  # of a miRNA whose gaps are imputed


def found(values: Floats, scale: Scale, least_share: float = 1e-6) -> Mask:
    """Which ``values`` (samples, miRNAs) were detected.

    An abundance is detected above ``least_share`` of its sample, and any other value above the
    weakest in the table, on which tables pile up what they did not detect.
    """
    if scale in ("counts", "linear"):
        totals = values.sum(axis=1, keepdims=True)
        if np.isnan(totals).any():
            totals = np.nansum(values, axis=1, keepdims=True)
        return np.asarray(values > totals * least_share)
    weakest = values == (np.fmax if scale == "ct" else np.fmin).reduce(values, axis=None)
    # A single weakest value is a measurement like any other.
    seen: Mask = ~(weakest & (np.count_nonzero(weakest) > 1)) & ~np.isnan(values)
    return seen


def least_detection(rarest: float) -> float:
    """The share of samples to ask for, since a marker may be in the ``rarest`` class alone."""
    return min(USUAL_DETECTION, 0.6 * rarest)


def detected(
    values: Floats, scale: Scale, missing: Missing, share: float = USUAL_DETECTION
) -> Mask:
    """The miRNAs of ``values`` (samples, miRNAs) that are found in ``share`` of the samples."""
    seen = found(values, scale)
    enough: Mask = seen.sum(axis=0, dtype=np.int32) >= max(share * len(values), 1)
    if missing == "impute":
        enough &= np.isnan(values).mean(axis=0) <= 1 - _LEAST_PRESENT
    return enough


def coefficient_of_variation(values: Floats) -> Floats:
    """Each miRNA's standard deviation over its mean, omitting gaps; NaN where the mean is 0.

    >>> coefficient_of_variation(np.array([[1.0, 5.0], [3.0, 5.0]])).round(3)
    array([0.707, 0.   ])
    """
    n = np.count_nonzero(~np.isnan(values), axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        means = np.nansum(values, axis=0) / n
        variation: Floats = np.sqrt(np.nansum((values - means) ** 2, axis=0) / (n - 1)) / abs(means)
    return variation
