"""Intervals after a cross-validated search, for a difference in AUC, and on a held-out set."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import UNKNOWN, Estimate, Z, proportion
from mirsieve.outcomes.base import mean_concordance
from mirsieve.outcomes.classes.auc import concordance
from mirsieve.outcomes.classes.roc import Area
from mirsieve.outcomes.intervals import (
    FEWEST_FOR_NORMAL,
    INFLATION,
    after_search,
    score_limits,
    variance_shape,
)
from mirsieve.outcomes.predictions import Predictions, totals

_RATE_UPWARD_INFLATION = 3.0  # a better panel and a luckier threshold; set by simulation
_RESAMPLES = 500


def paired_difference(first: Predictions, second: Predictions) -> Estimate:
    """The first's AUC less the second's, on the same rows.

    The variance is DeLong's for paired curves, by patient, inflated as for one AUC. Half a
    patient's worth of doubt is added, since two perfect results do not prove two models equal.
    """
    a, b = Area.of(first), Area.of(second)
    gap = a.value - b.value
    if math.isnan(gap):
        return UNKNOWN
    variance = a.rows.variance(a.influence() - b.influence())
    inflation = INFLATION if first.after_search else 1.0
    reach = Z * math.sqrt(inflation * variance + (_patient_shares(a).max() / 2) ** 2)
    return Estimate(gap, max(gap - reach, -1.0), min(gap + reach, 1.0))


def auc_after_search(area: Area) -> Estimate:
    """The mean over outer folds, with an interval for the final panel's true AUC."""
    if math.isnan(area.value):
        return UNKNOWN
    return after_search(area.value, _variance_scale(area), _per_pair(area))


def share_after_search(value: float, n: float) -> Estimate:
    """Wilson's interval for a success rate among ``n`` patients, widened for the search."""
    share = proportion(value, n / INFLATION)
    return Estimate(share.value, share.low, proportion(value, n / _RATE_UPWARD_INFLATION).high)


def of_fixed_panel(areas: Sequence[Area], seed: int) -> list[Estimate]:
    """On a held-out set, for the whole AUC followed by any classes' own.

    The variance is DeLong's, or a bootstrap's if any patient has several rows. Where a normal
    approximation fails, at 0 or 1 or with few patients, it is widened to the score interval.
    """
    rows = areas[0].rows
    if np.bincount(rows.patients).max() == 1:
        variances = [rows.variance(area.influence()) for area in areas]
    else:
        variances = _bootstrap_variances(rows, seed)[: len(areas)]
    return [_normal(area, variance) for area, variance in zip(areas, variances, strict=True)]


def _normal(area: Area, variance: float) -> Estimate:
    if math.isnan(value := area.value):
        return UNKNOWN
    low, high = value - Z * math.sqrt(variance), value + Z * math.sqrt(variance)
    few = _patient_shares(area).max() > 1 / FEWEST_FOR_NORMAL + 1e-9
    if few or low <= 0 or high >= 1 or high - low < 1e-6:
        least, most = score_limits(value, _variance_scale(area), _per_pair(area))
        low, high = min(low, least), max(high, most)
    return Estimate(value, max(low, 0.0), min(high, 1.0))


def _bootstrap_variances(rows: Predictions, seed: int) -> list[float]:
    """Patients are redrawn among those with samples in the same classes."""
    held = np.zeros((rows.patients.max() + 1, rows.scores.shape[1]), bool)
    held[rows.patients, rows.strata] = True
    kinds = np.unique(held, axis=0, return_inverse=True)[1].ravel()
    line, sizes = np.argsort(kinds, kind="stable"), np.bincount(kinds)
    starts, rng = (sizes.cumsum() - sizes)[kinds], np.random.default_rng([seed, 5])
    aucs = []
    for _ in range(_RESAMPLES):
        drawn = line[starts + (rng.random(len(kinds)) * sizes[kinds]).astype(np.intp)]
        weights = rows.weights * np.bincount(drawn, minlength=len(kinds))[rows.patients]
        wins, pairs = concordance(rows.scores, rows.strata, weights, rows.batches)
        aucs.append([mean_concordance(wins, pairs), *wins / np.where(pairs > 0, pairs, np.nan)])
    defined = (own[~np.isnan(own)] for own in np.transpose(aucs))
    return [float(own.var()) if len(own) else 0.0 for own in defined]


def _patient_shares(area: Area) -> Floats:
    """How much of the AUC rests on each patient in each class: 1 / m, of m against one class.

    A patient is a rival of every other class, but cannot be on the wrong side of them all at
    once, so these shares are averaged rather than added.
    """
    rows = area.rows
    n_others = max(sum(part.compared.any() for part in area.parts) - 1, 1)
    shares = np.zeros(len(rows.strata))
    for part, own in zip(area.parts, area.shares, strict=True):
        shares += np.where(part.positive, own, own / n_others)
    return totals(rows.patients * rows.scores.shape[1] + rows.strata, shares)


def _variance_scale(area: Area) -> float:
    """1 / m + 1 / n, or more if a few misplaced patients make DeLong's variance the larger."""
    observed = area.rows.by_patient(area.influence()).sum(axis=0)
    shares = _patient_shares(area)
    return float(max(shares @ shares, observed @ observed / max(variance_shape(area.value), 1e-9)))


def _per_pair(area: Area) -> float:
    """1 / mn, of m patients against n."""
    total = 0.0
    for part, shares in zip(area.parts, area.shares, strict=True):
        if shares.any():
            sides = (
                totals(area.rows.patients, shares * side)
                for side in (part.positive, ~part.positive)
            )
            total += math.prod(side @ side / side.sum() for side in sides)
    return total
