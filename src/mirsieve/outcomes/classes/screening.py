"""Tests of each miRNA between classes, all miRNAs at once.

There are three methods: Welch's t, limma's moderated t, and Wilcoxon's rank sum. Each has a form
for more than two classes, for paired samples, and with covariates. `RANKINGS` and
`PAIRED_RANKINGS`, at the end, list them. Missing values are left out, miRNA by miRNA.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Ranking
from mirsieve.learn.adjustment import gap_patterns, residuals
from mirsieve.learn.normalisers import ties
from mirsieve.learn.univariate import Evidence, Moments, class_moments, evidence, ratio

_LEAST_VARIANCE = 1e-14  # of the largest; a class with none gets this, giving the statistic's limit
_CACHED_VALUES = 12_000  # ranking this many at a time keeps the work in the processor's cache
_ROUNDING = 1e-20  # a share of a miRNA's sum of squares that is only rounding error


# Welch's tests, which let classes differ in variance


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
    """Welch's t, with Satterthwaite's degrees of freedom."""
    errors = moments.variances / moments.counts
    total = errors[0] + errors[1]
    t = (moments.means[1] - moments.means[0]) / np.sqrt(total)
    t[~(moments.counts.all(axis=0) & moments.freedom.any(axis=0))] = np.nan

    def tail() -> Floats:
        freedom = 1 / ((errors / total) ** 2 / _welch_freedom(moments)).sum(axis=0)
        return f_tail(t * t, np.ones_like(t), freedom)

    return evidence(t, tail)


def _anova(moments: Moments) -> Evidence:
    """Welch's F, in which each class's mean is weighted by its precision."""
    variances, n_classes = moments.variances, moments.n_classes
    largest = variances.max(axis=0)
    precision = ratio(moments.counts, np.maximum(variances, _LEAST_VARIANCE * largest))
    others = (1 - precision / precision.sum(axis=0)) * (moments.counts > 0)
    spread = (others**2 / _welch_freedom(moments)).sum(axis=0) / (n_classes * n_classes - 1)
    f = moments.between(precision) / (n_classes - 1) / (1 + 2 * (n_classes - 2) * spread)
    f[n_classes < 2] = np.nan
    if not largest.all():
        f[(largest == 0) & (moments.between() > 0) & moments.freedom.any(axis=0)] = np.inf
    return evidence(f, lambda: f_tail(f, n_classes - 1, 1 / (3 * spread)))


def _welch_freedom(moments: Moments) -> Floats:
    """Each class's degrees of freedom. A class of one patient borrows a variance, and gets 1."""
    freedom = moments.freedom
    return np.where(freedom > 0, freedom, 1.0)


# limma's moderated tests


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
    """The moderated t or F, from each miRNA's sums of squares between and within classes.

    ``contrasts`` and ``freedom`` are their degrees of freedom. Each miRNA's variance is shrunk
    towards a prior that all the miRNAs give.
    """
    varies = between + within > 0
    informs = varies & (freedom > 0)
    variance = ratio(within, freedom)
    prior, prior_freedom = _variance_prior(variance[informs], freedom[informs])
    with np.errstate(divide="ignore", invalid="ignore"):
        posterior = prior + (variance - prior) * freedom / (freedom + prior_freedom)
        f = np.where(varies, between / contrasts / posterior, np.nan)
    total_freedom = np.minimum(freedom + prior_freedom, freedom[informs].sum())
    return evidence(
        signed_root(f, means),
        lambda: f_tail(f, contrasts, total_freedom),
        perfect=informs & (within == 0),
    )


def _variance_prior(variances: Floats, freedom: Floats) -> tuple[float, float]:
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
    """The number whose trigamma is ``value``, by Newton's method on the reciprocal."""
    root = 0.5 + 1 / value
    for _ in range(50):
        trigamma, slope = float(special.zeta(2, root)), -2 * float(special.zeta(3, root))
        step = trigamma * (1 - trigamma / value) / slope
        root += step
        if abs(step) < 1e-10 * root:
            break
    return root


# Tests on ranks, by the normal approximation with corrections for ties and continuity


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
            return _chi_squared_test(between / variance, moments.n_classes - 1)
        size = moments.counts[0] * moments.counts[1] / n
        return _normal_test(size * (moments.means[1] - moments.means[0]), size * variance)


def paired_wilcoxon(x: Floats) -> Evidence:
    """Wilcoxon's signed-rank test on ``x`` (classes, patients, miRNAs), or Friedman's test."""
    n_classes = len(x)
    with np.errstate(divide="ignore", invalid="ignore"):
        if n_classes > 2:
            parts = blocks(midranks(x.reshape(n_classes, -1), np.ones(n_classes)).reshape(x.shape))
            variance = (parts.between + parts.within) / (parts.n_patients * (n_classes - 1))
            return _chi_squared_test(parts.between / variance, np.full(x.shape[2], n_classes - 1.0))
        change = x[1] - x[0]
        ranks = midranks(np.where(change == 0, np.nan, np.abs(change)), np.ones(len(change)))
        excess = np.nansum(np.sign(change) * ranks, axis=0) / 2
        return _normal_test(excess, np.nansum(ranks**2, axis=0) / 4)


def midranks(x: Floats, weights: Floats) -> Floats:
    """Rank each column, counting a row as often as its weight. Ties share; NaN stays NaN.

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
    flat, positions = rows.ravel(), order.ravel()
    ordered = flat[positions]
    starts, lengths = ties(ordered.reshape(rows.shape))
    middles = (reached[starts] - weight.ravel()[starts] + reached[starts + lengths - 1] + 1) / 2
    flat[positions] = np.repeat(middles, lengths)
    flat[positions[np.isnan(ordered)]] = np.nan


def _normal_test(excess: Floats, variance: Floats) -> Evidence:
    """The z test of a rank sum's ``excess`` over its expectation, with continuity correction."""
    z = np.copysign(np.maximum(np.abs(excess) - 0.5, 0.0), excess) / np.sqrt(variance)
    return evidence(z, lambda: 2 * special.ndtr(-np.abs(z)))


def _chi_squared_test(statistic: Floats, freedom: Floats) -> Evidence:
    return evidence(statistic, lambda: special.chdtrc(freedom, statistic))


# With covariates: a linear model of each miRNA, as R's lm and limma fit it


@dataclass(frozen=True, eq=False)
class LinearModels:
    """A least-squares fit for each miRNA; NaN where its classes cannot be compared."""

    means: Floats  # (classes, miRNAs), at the covariates' means
    covariance: Floats  # (miRNAs, classes, classes) of those, for a residual variance of 1
    between: Floats  # the sum of squares that the classes explain beyond the covariates
    within: Floats  # the residual sum of squares
    freedom: Floats  # of the residuals
    adjusted: Floats  # (samples, miRNAs): the values less the covariates' part


def linear_models(x: Floats, y: Ints, n_classes: int, nuisance: Floats) -> LinearModels:
    """Fit each column of ``x`` (samples, miRNAs) on classes and ``nuisance``, omitting NaN.

    >>> x, y = np.array([[1.0], [3], [2], [6], [8], [7]]), np.array([0, 0, 0, 1, 1, 1])
    >>> linear_models(x, y, 2, np.array([[0.0], [2], [1], [2], [4], [3]])).means.ravel().round(6)
    array([3., 6.])
    """
    n_mirnas, k = x.shape[1], n_classes
    means, covariance = np.full((k, n_mirnas), np.nan), np.full((n_mirnas, k, k), np.nan)
    between, within, freedom = np.full((3, n_mirnas), np.nan)
    adjusted = x.copy()
    for rows, columns in gap_patterns(x):
        if rows.sum() <= k:
            continue
        values, ones = x[np.ix_(rows, columns)], np.ones(rows.sum())
        basis = _centred_basis(nuisance[rows])
        design = np.hstack([np.eye(k)[y[rows]], basis])
        if len(design) <= design.shape[1] or np.linalg.matrix_rank(design, 1e-7) < design.shape[1]:
            continue
        inverse = np.linalg.inv(design.T @ design)
        slopes = inverse @ (design.T @ values)
        residual_squares = ((values - design @ slopes) ** 2).sum(axis=0)
        total = (residuals(values, np.column_stack([ones, basis]), ones) ** 2).sum(axis=0)
        varies = total > _ROUNDING * (values**2).sum(axis=0)
        means[:, columns], covariance[columns] = slopes[:k], inverse[:k, :k]
        between[columns], within[columns] = (
            (total - residual_squares).clip(0) * varies,
            residual_squares * varies,
        )
        freedom[columns] = len(design) - design.shape[1]
        adjusted[np.ix_(rows, columns)] = values - basis @ slopes[k:]
    return LinearModels(means, covariance, between, within, freedom, adjusted)


def adjusted_test(
    x: Floats, y: Ints, nuisance: Floats, fit: LinearModels, method: Ranking
) -> Evidence:
    """The t or F test of the classes in ``fit``, the `linear_models` of ``x``.

    ``"moderated"`` shares variances as limma does, and ``"wilcoxon"`` fits ranks instead (Conover
    and Iman 1982, Biometrics 38:715).
    """
    n_classes = len(fit.means)
    if method == "wilcoxon":
        fit = linear_models(midranks(x, np.ones(len(x))), y, n_classes, nuisance)
    contrasts = np.full(x.shape[1], n_classes - 1.0)
    if method == "moderated":
        return moderated_test(fit.means, fit.between, contrasts, fit.within, fit.freedom)
    with np.errstate(divide="ignore", invalid="ignore"):
        f = fit.between / contrasts / (fit.within / fit.freedom)
    return evidence(signed_root(f, fit.means), lambda: f_tail(f, contrasts, fit.freedom))


def _centred_basis(terms: Floats) -> Floats:
    """Orthonormal columns that span the centred ``terms``, so that none repeats another."""
    centred = (terms - terms.mean(axis=0)) / np.abs(terms).max(axis=0).clip(1e-300)
    axes, lengths, _ = np.linalg.svd(centred, full_matrices=False)
    return axes[:, lengths > 1e-9]


# What the tests share


@dataclass(frozen=True)
class Blocks:
    """Sums of squares of a paired design, once each patient's own level is taken out."""

    n_patients: Floats  # (miRNAs,)
    effects: Floats  # (classes, miRNAs), summing to 0 over classes
    residuals: Floats  # (classes, patients, miRNAs); 0 for a patient who is left out

    @property
    def between(self) -> Floats:
        """The sum of squares between classes."""
        squares: Floats = self.n_patients * (self.effects**2).sum(axis=0)
        return squares

    @property
    def within(self) -> Floats:
        """The residual sum of squares."""
        squares: Floats = (self.residuals**2).sum(axis=(0, 1))
        return squares

    @property
    def freedom(self) -> Floats:
        """The residual degrees of freedom."""
        return np.maximum(self.n_patients - 1, 0) * (len(self.effects) - 1)


def blocks(x: Floats) -> Blocks:
    """Decompose ``x`` (classes, patients, miRNAs). A missing value drops its patient."""
    complete = ~np.isnan(x).any(axis=0)
    n_patients = complete.sum(axis=0, dtype=np.float64)
    changes = np.where(complete, x - x[0], 0.0)
    changes -= changes.mean(axis=0)
    effects = ratio(changes.sum(axis=1), n_patients)
    return Blocks(n_patients, effects, np.where(complete, changes - effects[:, None], 0.0))


def signed_root(squared: Floats, means: Floats) -> Floats:
    """For two classes, the t or z whose square is given; for more, the statistic as it is."""
    return np.copysign(np.sqrt(squared), means[1] - means[0]) if len(means) == 2 else squared


def f_tail(f: Floats, numerator: Floats, denominator: Floats) -> Floats:
    """The chance of a larger F with these degrees of freedom."""
    return np.asarray(special.fdtrc(numerator, denominator, f), dtype=np.float64)


# The tests by name


def name_of_test(
    method: Ranking, classes: Sequence[str], *, paired: bool = False, adjusted: bool = False
) -> str:
    """The name by which a paper would cite the test."""
    return _ADJUSTED_NAMES[method] if adjusted else _NAMES[method][2 * paired + (len(classes) > 2)]


# Called with x (samples, miRNAs), class codes, frequency weights and the number of classes.
RANKINGS: dict[Ranking, Callable[[Floats, Ints, Floats, int], Evidence]] = {
    "welch": welch,
    "moderated": moderated,
    "wilcoxon": wilcoxon,
}

# Called with x (classes, patients, miRNAs).
PAIRED_RANKINGS: dict[Ranking, Callable[[Floats], Evidence]] = {
    "welch": paired_t,
    "moderated": paired_moderated,
    "wilcoxon": paired_wilcoxon,
}

# For two classes and for more; then the same for a paired design.
_NAMES: dict[Ranking, tuple[str, str, str, str]] = {
    "welch": ("Welch's t-test", "Welch's ANOVA", "Paired t-test", "Repeated-measures ANOVA"),
    "moderated": (
        "Moderated t-test",
        "Moderated F-test",
        "Paired moderated t-test",
        "Paired moderated F-test",
    ),
    "wilcoxon": (
        "Wilcoxon rank-sum test",
        "Kruskal-Wallis test",
        "Wilcoxon signed-rank test",
        "Friedman test",
    ),
}

_ADJUSTED_NAMES: dict[Ranking, str] = {
    "welch": "Linear model",
    "moderated": "Moderated linear model",
    "wilcoxon": "Linear model of ranks",
}
