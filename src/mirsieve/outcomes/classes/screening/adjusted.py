"""A linear model of each miRNA on the classes and covariates, as R's lm and limma fit it."""

from dataclasses import dataclass

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.options.words import Ranking
from mirsieve.learn.preprocess.adjustment import gap_patterns, residuals
from mirsieve.learn.selection.evidence import Evidence, evidence
from mirsieve.outcomes.classes.screening.f_test import f_tail, signed_root
from mirsieve.outcomes.classes.screening.moderated import moderated_test
from mirsieve.outcomes.classes.screening.wilcoxon import midranks

_ROUNDING = 1e-20  # of a miRNA's sum of squares


@dataclass(frozen=True, eq=False)
class LinearModels:
    """One for each miRNA. Where its classes cannot be compared, its figures are NaN."""

    means: Floats  # (classes, miRNAs), at the covariates' means
    covariance: Floats  # (miRNAs, classes, classes) of those, for a residual variance of 1
    between: Floats  # the sum of squares that the classes explain beyond the covariates
    within: Floats  # the residual sum of squares
    freedom: Floats  # of the residuals
    adjusted: Floats  # (samples, miRNAs): the values less the covariates' part


def linear_models(x: Floats, y: Ints, n_classes: int, nuisance: Floats) -> LinearModels:
    """Fit each column of ``x`` (samples, miRNAs) on classes and ``nuisance``, omitting its gaps.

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
        left = ((values - design @ slopes) ** 2).sum(axis=0)
        total = (residuals(values, np.column_stack([ones, basis]), ones) ** 2).sum(axis=0)
        varies = total > _ROUNDING * (values**2).sum(axis=0)
        means[:, columns], covariance[columns] = slopes[:k], inverse[:k, :k]
        between[columns], within[columns] = (total - left).clip(0) * varies, left * varies
        freedom[columns] = len(design) - design.shape[1]
        adjusted[np.ix_(rows, columns)] = values - basis @ slopes[k:]
    return LinearModels(means, covariance, between, within, freedom, adjusted)


def _centred_basis(terms: Floats) -> Floats:
    """Orthonormal columns that span the centred ``terms``, so that none repeats another."""
    centred = (terms - terms.mean(axis=0)) / np.abs(terms).max(axis=0).clip(1e-300)
    axes, lengths, _ = np.linalg.svd(centred, full_matrices=False)
    return axes[:, lengths > 1e-9]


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
