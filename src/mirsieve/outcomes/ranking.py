"""The table that ``rank`` gives: each miRNA alone against the outcome, with its effect size.

For classes that is a test from `classes.screening`, a fold change and an AUC. For survival it is a
hazard ratio, and for a quantity a correlation. Covariates go into each miRNA's own model.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, stdtrit

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Z
from mirsieve.core.options.words import Ranking, Scale
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.learn.adjustment import gap_patterns, indicators
from mirsieve.learn.univariate import Evidence, Moments, class_moments, rounded
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.classes.auc import concordance
from mirsieve.outcomes.classes.screening import (
    PAIRED_RANKINGS,
    RANKINGS,
    adjusted_test,
    linear_models,
)
from mirsieve.outcomes.concordance import Lifetimes
from mirsieve.outcomes.quantity.agreement import partial_correlations
from mirsieve.outcomes.survival.cox import adjusted_cox_of_each, cox_of_each
from mirsieve.outcomes.survival.outcome import Survival

_LEAST_PAIRS = 3  # patients with every class, for a paired test
_FEWEST_VALUES = 3  # of a miRNA, beyond one for each term of its model

Columns = dict[str, NDArray[np.generic]]


def best_first(evidence: Evidence, names: NDArray[np.generic]) -> Ints:
    """The columns in order of p-value. Names settle ties, so that the columns' order does not."""
    return np.lexsort((names, -evidence.strength, rounded(evidence.p_value)))


# Classes: the design


def contrast_of(classes: Sequence[str]) -> str | None:
    """What "up" and "down" compare, in words; None for more than two classes."""
    return f"{classes[1]} against {classes[0]}" if len(classes) == 2 else None


def require_testable(codes: Ints, classes: Sequence[Any], method: str, unit: str) -> None:
    """Refuse classes that the ``method`` cannot test."""
    if method not in RANKINGS:
        raise InputError(f"There is no ranking method {method!r}. {closest(str(method), RANKINGS)}")
    if len(classes) < 2:
        raise InputError(f"Ranking needs two classes, but every sample is {quoted(classes)}.")
    sizes = np.bincount(codes, minlength=len(classes))
    if small := [name for name, size in zip(classes, sizes, strict=True) if size < 2]:
        raise InputError(
            f"Ranking needs at least 2 {unit}s in each class, and there are fewer in "
            f"{quoted(small)}. Leave such a class out, or merge it with another."
        )


def paired_patients(
    labels: pd.Series[str], patients: pd.Series[str], nuisance: pd.DataFrame
) -> tuple[pd.Index | None, list[str]]:
    """The patients of a paired test, or None if the design is not paired; and what to say of it.

    Pairing removes a batch or a covariate only where each pair shares it.
    """
    classes_per_patient = labels.groupby(patients).nunique()
    complete = classes_per_patient.index[classes_per_patient == labels.nunique()]
    pairs_share_nuisance = (nuisance.groupby(patients).nunique().loc[complete] <= 1).all(axis=None)
    if pairs_share_nuisance and len(complete) >= max(_LEAST_PAIRS, len(classes_per_patient) / 2):
        note = f"The test is paired, within the {len(complete):,} patients who have every class."
        if n_incomplete := len(classes_per_patient) - len(complete):
            note += f" Left out for lacking a class: {counted(n_incomplete, 'patient')}."
        return complete, [note]
    if not (n_in_several := int((classes_per_patient > 1).sum())):
        return None, []
    return None, [
        f"Samples in more than one class come from {n_in_several:,} of "
        f"{len(classes_per_patient):,} patients. A paired test needs half to have every class, "
        "each within one batch. Classes were compared as independent groups, which errs on the "
        "side of caution."
    ]


# Classes: tests and effect sizes


def differences(
    x: Floats, y: Ints, classes: Sequence[object], method: Ranking, scale: Scale, *, paired: bool
) -> tuple[Evidence, Columns]:
    """Test each column of ``x`` between classes, and give its fold change, AUC and means.

    If ``paired``, each class lists the same patients in turn.
    """
    n_classes, weights, blocks = len(classes), np.ones(len(y)), None
    x = -x if scale == "ct" else x
    if paired:
        blocks = np.stack([x[y == code] for code in range(n_classes)])
        blocks[:, np.isnan(blocks).any(axis=0)] = np.nan
        x, y = np.concatenate(blocks), np.sort(y)
        evidence = PAIRED_RANKINGS[method](blocks)
    else:
        evidence = RANKINGS[method](x, y, weights, n_classes)
    moments = class_moments(x, y, weights, n_classes)
    means = np.where(moments.counts > 0, moments.means, np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        change, slopes = _fold_change(means, scale)
        half_width = _half_width(
            *_fold_change_variance(moments, _compared_classes(means), slopes, blocks), n_classes
        )
        return evidence, _columns(change, half_width, _auc(x, y, n_classes), means, classes, scale)


def adjusted_differences(
    x: Floats, y: Ints, classes: Sequence[object], method: Ranking, scale: Scale, nuisance: Floats
) -> tuple[Evidence, Columns, Floats]:
    """As `differences`, from a linear model of each column with the ``nuisance`` terms.

    Means, fold changes and AUCs are those at the terms' means, as are the values returned last.
    """
    n_classes, sign = len(classes), -1.0 if scale == "ct" else 1.0
    fit = linear_models(sign * x, y, n_classes, nuisance)
    evidence = adjusted_test(sign * x, y, nuisance, fit, method)
    first, second = _compared_classes(fit.means)
    mirnas = np.arange(x.shape[1])
    with np.errstate(divide="ignore", invalid="ignore"):
        change, slopes = _fold_change(fit.means, scale)
        gradients = np.zeros((len(mirnas), n_classes))
        gradients[mirnas, first] -= slopes[0]
        gradients[mirnas, second] += slopes[1]
        unscaled = np.einsum("mi,mij,mj->m", gradients, fit.covariance, gradients)
        half_width = _half_width(unscaled * fit.within / fit.freedom, fit.freedom, n_classes)
        auc = np.where(np.isnan(fit.freedom), np.nan, _auc(fit.adjusted, y, n_classes))
    return (
        evidence,
        _columns(change, half_width, auc, fit.means, classes, scale),
        sign * fit.adjusted,
    )


def _columns(
    change: Floats,
    half_width: Floats,
    auc: Floats,
    means: Floats,
    classes: Sequence[object],
    scale: Scale,
) -> Columns:
    """The table's columns of effect sizes, with means on the scale that was given."""
    highest = np.array(classes, dtype=object)[np.nan_to_num(means, nan=-np.inf).argmax(axis=0)]
    differs = np.fmax.reduce(means) > np.fmin.reduce(means)
    as_given = -means if scale == "ct" else means
    return {
        "log2_fold_change": change,
        "low": change - half_width,
        "high": change + half_width,
        "auc": auc,
        "highest_in": np.where(differs, highest, np.array(None)),
        **{f"mean_{name}": mean for name, mean in zip(classes, as_given, strict=True)},
    }


def _compared_classes(means: Floats) -> Ints:
    """(2, miRNAs): the classes compared. Of more than two, they are the lowest and the highest."""
    if len(means) == 2:
        return np.repeat([[0], [1]], means.shape[1], axis=1)
    lowest = np.nan_to_num(means, nan=np.inf).argmin(axis=0)
    return np.array([lowest, np.nan_to_num(means, nan=-np.inf).argmax(axis=0)])


def _fold_change(means: Floats, scale: Scale) -> tuple[Floats, Floats]:
    """The log2 fold change, and the size of its derivative in each compared class's mean."""
    sides = np.take_along_axis(means, _compared_classes(means), axis=0)
    if scale in ("log", "ct"):
        return sides[1] - sides[0], np.ones_like(sides)
    return np.log2(sides[1] / sides[0]), 1 / (sides * np.log(2))


def _fold_change_variance(
    moments: Moments, sides: Ints, slopes: Floats, blocks: Floats | None
) -> tuple[Floats, Floats]:
    """A fold change's variance and degrees of freedom: Welch's or paired, by the delta method."""
    columns = np.arange(sides.shape[1])
    counts, means = moments.counts[sides, columns], moments.means[sides, columns]
    if blocks is not None:
        deviations = (blocks[sides, :, columns] - means[:, :, None]) * slopes[:, :, None]
        squares = np.nansum((deviations[1] - deviations[0]) ** 2, axis=1)
        return squares / (counts[0] - 1) / counts[0], counts[0] - 1
    parts = slopes**2 * moments.variances[sides, columns] / counts
    variance = parts.sum(axis=0)
    return variance, variance**2 / (parts**2 / (counts - 1)).sum(axis=0)


def _half_width(variance: Floats, freedom: Floats, n_classes: int) -> Floats:
    """Half a 95% interval. Bonferroni's correction allows for picking the extremes of classes."""
    quantiles = stdtrit(freedom, 1 - 0.05 / (n_classes * (n_classes - 1)))
    return np.asarray(quantiles * np.sqrt(variance), np.float64)


def _auc(x: Floats, y: Ints, n_classes: int) -> Floats:
    """Each miRNA's AUC for the last class against the first, leaving out its missing values.

    For more classes it is the mean over pairs of classes, each taken in its better direction.
    """
    by_pair = []
    for first, later in combinations(range(n_classes), 2):
        rows = np.flatnonzero((y == first) | (y == later))
        side, scores = (y[rows] == later).astype(np.intp), np.zeros((x.shape[1], len(rows), 2))
        scores[..., 1] = x[rows].T
        aucs = np.divide(*concordance(scores, side, np.ones(len(rows))))[:, 0]
        for mirna in np.flatnonzero(np.isnan(aucs)):
            if (known := ~np.isnan(scores[mirna, :, 1])).any():
                counts = concordance(scores[mirna, known], side[known], np.ones(known.sum()))
                aucs[mirna] = np.divide(*counts)[0]
        by_pair.append(aucs if n_classes == 2 else np.maximum(aucs, 1 - aucs))
    mean: Floats = np.nansum(by_pair, axis=0) / np.isfinite(by_pair).sum(axis=0)
    return mean


# Survival and quantities


def associations(
    x: Floats, outcome: Outcome, weights: Floats, terms: Floats, batches: Ints
) -> dict[str, Floats]:
    """Each column's effect on survival or a quantity, with its interval and test.

    The effect is a ``hazard_ratio`` per standard deviation, with batches as strata, or a partial
    ``correlation``. Missing values are left out of a column's model. What cannot be estimated is
    NaN.
    """
    figures = np.full((5, x.shape[1]), np.nan)
    for known, columns in gap_patterns(x):
        rows = np.flatnonzero(known)
        if len(rows) < terms.shape[1] + _FEWEST_VALUES:
            continue
        values, known_outcome = x[np.ix_(rows, columns)], outcome.take(rows)
        if not isinstance(known_outcome, Survival):
            design = np.hstack([terms[rows], indicators(batches[rows])])
            target = known_outcome.targets(weights[rows])
            figures[:, columns] = partial_correlations(values, target, weights[rows], design)
        elif known_outcome.events.any():
            lifetimes = known_outcome.lifetimes(weights[rows], batches[rows])
            figures[:, columns] = _hazard_ratios(values, lifetimes, terms[rows])
    effect = "hazard_ratio" if isinstance(outcome, Survival) else "correlation"
    return dict(zip((effect, "low", "high", "statistic", "p_value"), figures, strict=True))


def _hazard_ratios(x: Floats, lifetimes: Lifetimes, terms: Floats) -> Floats:
    """(5, columns): hazard ratios per standard deviation, their limits, z and p-values.

    The test is the score test without ``terms``, and Wald's with them, as R's coxph prints.
    """
    if terms.shape[1]:
        slopes, errors = adjusted_cox_of_each(x, terms, lifetimes)
        slopes = np.where(errors < np.inf, slopes, np.nan)
        statistics = slopes / errors
    else:
        slopes, errors, statistics = cox_of_each(x, lifetimes)
    weights = lifetimes.weights
    spreads = np.sqrt(weights @ (x - np.average(x, 0, weights)) ** 2 / max(weights.sum() - 1, 1))
    half_width = Z * np.where(errors < np.inf, errors, np.nan)
    logs = spreads * np.array([slopes, slopes - half_width, slopes + half_width])
    return np.vstack([np.exp(logs.clip(-700, 700)), statistics, 2 * ndtr(-np.abs(statistics))])
