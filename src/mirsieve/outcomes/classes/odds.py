"""Unpenalised logistic regression on a few columns: odds ratios, and calibration as a line."""

import numpy as np
from scipy.special import expit

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.outcomes.intervals import INFLATION
from mirsieve.outcomes.predictions import Predictions

_WIDEST = 20.0  # a standard error per standard deviation that only a perfect split gives


def coefficients(
    x: Floats, positive: Mask, weights: Floats, offset: Floats | float = 0.0
) -> list[Estimate]:
    """The intercept and each column's, with Wald intervals; unknown where they have no limit."""
    spread = np.append(1.0, np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), 1.0))
    design = np.column_stack([np.ones(len(x)), x]) / spread
    found, ridge = np.zeros(len(spread)), 1e-8 * np.eye(len(spread))
    for _ in range(40):
        fitted = expit(design @ found + offset)
        covariance = np.linalg.inv((design.T * weights * fitted * (1 - fitted)) @ design + ridge)
        step = covariance @ (design.T @ (weights * (positive - fitted)) - ridge @ found)
        found += step / max(np.abs(design @ step).max() / 5, 1.0)
        if np.abs(step).max() < 1e-9:
            break
    errors = np.sqrt(covariance.diagonal())
    return [
        Estimate(
            *(float(own) for own in np.array([value, value - Z * error, value + Z * error]) / unit)
        )
        if error < _WIDEST
        else UNKNOWN
        for value, error, unit in zip(found, errors, spread, strict=True)
    ]


def odds_ratios(rows: Predictions, covariates: Floats) -> list[Estimate]:
    """Of two classes: per standard deviation of the score, and per unit of each covariate."""
    score = rows.scores[:, 1] - rows.scores[:, 0]
    deviation = np.sqrt(np.cov(score, aweights=rows.weights, ddof=0)) or 1.0
    x = np.column_stack([score / deviation, covariates])
    found = coefficients(x, rows.strata == 1, rows.weights)[1:]
    return [Estimate(*np.exp([one.value, *one.limits]).tolist()) for one in found]


def calibration_line(
    rows: Predictions, log_odds: Floats, positive: Mask, assumed: float
) -> tuple[Estimate, Estimate]:
    """The slope, ideally 1, and the intercept at that slope, ideally 0.

    ``assumed`` is the class's share that the ``log_odds`` are judged at.
    """
    observed = rows.weights[positive].sum() / rows.weights.sum()
    here = log_odds + np.log(observed / (1 - observed) * (1 - assumed) / assumed)
    weights = rows.weights / INFLATION if rows.after_search else rows.weights
    slope = coefficients(here[:, None], positive, weights)[1]
    return slope, coefficients(np.empty((len(here), 0)), positive, weights, here)[0]
