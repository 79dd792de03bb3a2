"""Welch's t and Welch's ANOVA, which let classes differ in variance, and their paired forms."""

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.selection.evidence import Evidence, evidence
from mirsieve.learn.selection.moments import Moments, class_moments, ratio
from mirsieve.outcomes.classes.screening.blocks import blocks
from mirsieve.outcomes.classes.screening.f_test import f_tail, signed_root

# A class with no variance gets this share of the largest, which gives the statistic's limit.
_LEAST_VARIANCE = 1e-14


def welch(x: Floats, y: Ints, weights: Floats, n_classes: int) -> Evidence:
    """Test each column of ``x`` (samples, miRNAs) as R's ``t.test`` and ``oneway.test`` do.

    Welch (1947), Biometrika 34:28, and Welch (1951), Biometrika 38:330.

    >>> x = np.array([[1.0], [3.0], [5.0], [9.0]])
    >>> welch(x, np.array([0, 0, 1, 1]), np.ones(4), 2).statistic.round(3)
    array([2.236])
    """
    moments = class_moments(x, y, weights, n_classes)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _t_test(moments) if n_classes == 2 else _anova(moments)


def paired_t(x: Floats) -> Evidence:
    """The paired t-test on ``x`` (classes, patients, miRNAs).

    For more than two classes it is the repeated-measures ANOVA, with the correction for unequal
    variances of Greenhouse and Geisser (1959), Psychometrika 24:95.
    """
    parts, contrasts = blocks(x), len(x) - 1
    with np.errstate(divide="ignore", invalid="ignore"):
        f = parts.between / contrasts / (parts.within / parts.freedom)

    def tail() -> Floats:
        products = np.einsum("apm,bpm->abm", parts.residuals, parts.residuals)
        effective = parts.within**2 / (products**2).sum(axis=(0, 1))
        return f_tail(f, effective, effective * (parts.n_patients - 1))

    return evidence(signed_root(f, parts.effects), tail)


def _t_test(moments: Moments) -> Evidence:
    errors = moments.variances / moments.counts
    total = errors[0] + errors[1]
    t = (moments.means[1] - moments.means[0]) / np.sqrt(total)
    t[~(moments.counts.all(axis=0) & moments.freedom.any(axis=0))] = np.nan

    def tail() -> Floats:
        freedom = 1 / ((errors / total) ** 2 / _freedom(moments)).sum(axis=0)
        return f_tail(t * t, np.ones_like(t), freedom)

    return evidence(t, tail)


def _anova(moments: Moments) -> Evidence:
    variances, k = moments.variances, moments.n_classes
    largest = variances.max(axis=0)
    precision = ratio(moments.counts, np.maximum(variances, _LEAST_VARIANCE * largest))
    others = (1 - precision / precision.sum(axis=0)) * (moments.counts > 0)
    spread = (others**2 / _freedom(moments)).sum(axis=0) / (k * k - 1)
    f = moments.between(precision) / (k - 1) / (1 + 2 * (k - 2) * spread)
    f[k < 2] = np.nan
    if not largest.all():
        f[(largest == 0) & (moments.between() > 0) & moments.freedom.any(axis=0)] = np.inf
    return evidence(f, lambda: f_tail(f, k - 1, 1 / (3 * spread)))


def _freedom(moments: Moments) -> Floats:
    """A class of one patient has a borrowed variance, which is trusted as little as can be."""
    freedom = moments.freedom
    return np.where(freedom > 0, freedom, 1.0)
