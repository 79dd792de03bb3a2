"""limma's moderated t and F, which pull each miRNA's variance towards that of all miRNAs."""

import numpy as np
from scipy import special

from mirsieve.core.arrays import Floats, Ints
from mirsieve.learn.selection.evidence import Evidence, evidence
from mirsieve.learn.selection.moments import class_moments, ratio
from mirsieve.outcomes.classes.screening.blocks import blocks
from mirsieve.outcomes.classes.screening.f_test import f_tail, signed_root


def moderated(x: Floats, y: Ints, weights: Floats, n_classes: int) -> Evidence:
    """Test each column of ``x`` (samples, miRNAs) as limma's ``lmFit`` and ``eBayes`` do.

    Constant miRNAs take no part in the prior, as if filtered out beforehand.
    Smyth (2004), Statistical Applications in Genetics and Molecular Biology 3:3.

    >>> x = np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 1.0], [7.0, 3.0]])
    >>> moderated(x, np.array([0, 0, 1, 1]), np.ones(4), 2).statistic.round(3)
    array([ 2.828, -0.707])
    """
    moments = class_moments(x, y, weights, n_classes)
    within, freedom = moments.squares.sum(axis=0), moments.freedom.sum(axis=0)
    return moderated_test(moments.means, moments.between(), moments.n_classes - 1, within, freedom)


def paired_moderated(x: Floats) -> Evidence:
    """The same on ``x`` (classes, patients, miRNAs), with a term for each patient."""
    parts = blocks(x)
    contrasts = np.where(parts.n_patients > 0, len(x) - 1.0, 0.0)
    return moderated_test(parts.effects, parts.between, contrasts, parts.within, parts.freedom)


def moderated_test(
    means: Floats, between: Floats, contrasts: Floats, within: Floats, freedom: Floats
) -> Evidence:
    """From each miRNA's sums of squares between and within classes, and their freedoms."""
    varies = between + within > 0
    informs = varies & (freedom > 0)
    variance = ratio(within, freedom)
    prior, prior_freedom = _prior(variance[informs], freedom[informs])
    with np.errstate(divide="ignore", invalid="ignore"):
        posterior = prior + (variance - prior) * freedom / (freedom + prior_freedom)
        f = np.where(varies, between / contrasts / posterior, np.nan)
    total_freedom = np.minimum(freedom + prior_freedom, freedom[informs].sum())
    return evidence(
        signed_root(f, means),
        lambda: f_tail(f, contrasts, total_freedom),
        perfect=informs & (within == 0),
    )


def _prior(variances: Floats, freedom: Floats) -> tuple[float, float]:
    """The prior variance and its degrees of freedom, from the moments of the log variances."""
    if len(variances) < 2:
        return 0.0, 0.0
    variances = np.maximum(variances, 1e-5 * (np.median(variances) or 1.0))
    halves, which = np.unique(freedom / 2, return_inverse=True)
    logs = np.log(variances) + (np.log(halves) - special.digamma(halves))[which]
    excess = float(logs.var(ddof=1) - special.zeta(2, halves)[which].mean())
    if excess <= 0:
        return float(variances.mean()), np.inf
    half = _inverse_trigamma(excess)
    return float(np.exp(logs.mean() + special.digamma(half) - np.log(half))), 2 * half


def _inverse_trigamma(value: float) -> float:
    """Newton's method on the reciprocal, which is nearly straight, so it converges from above."""
    root = 0.5 + 1 / value
    for _ in range(50):
        trigamma, slope = float(special.zeta(2, root)), -2 * float(special.zeta(3, root))
        step = trigamma * (1 - trigamma / value) / slope
        root += step
        if abs(step) < 1e-10 * root:
            break
    return root
