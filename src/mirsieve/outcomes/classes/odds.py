"""Unpenalised logistic regression on a few columns: odds ratios, and calibration as a line."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.estimate import Estimate
from mirsieve.learn.preprocess.adjustment import indicators
from mirsieve.outcomes.intervals import INFLATION
from mirsieve.outcomes.numeric import repeats
from mirsieve.outcomes.predictions import Predictions

_WIDEST = 20.0  # a standard error per standard deviation that only a perfect split gives


def logistic(
    design: Floats, positive: Mask, weights: Floats, offset: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Each column's coefficient and standard error, which is infinite where it has no limit."""
    spread = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), 1.0)
    scaled = design / spread
    slopes, ridge = np.zeros(len(spread)), 1e-8 * np.eye(len(spread))
    for _ in range(40):
        fitted = expit(scaled @ slopes + offset)
        covariance = np.linalg.inv((scaled.T * weights * fitted * (1 - fitted)) @ scaled + ridge)
        step = covariance @ (scaled.T @ (weights * (positive - fitted)) - ridge @ slopes)
        slopes += step / max(np.abs(scaled @ step).max() / 5, 1.0)
        if np.abs(step).max() < 1e-9:
            break
    errors = np.sqrt(covariance.diagonal())
    return slopes / spread, np.where(errors < _WIDEST, errors, np.inf) / spread


def coefficients(
    x: Floats, positive: Mask, weights: Floats, offset: Floats | float = 0.0
) -> list[Estimate]:
    """The intercept and each column's, with Wald intervals; unknown where they have no limit."""
    design = np.column_stack([np.ones(len(x)), x])
    return list(map(repeats.wald, *logistic(design, positive, weights, offset)))


def odds_ratios(predictions: Predictions, covariates: Floats) -> list[Estimate]:
    """Of two classes, within batches: per standard deviation of the score, and per unit of each
    covariate.
    """

    def regression(terms: Floats, rows: Ints, weights: Floats) -> tuple[Floats, Floats]:
        design = np.hstack([terms, indicators(predictions.batches[rows])])
        slopes, errors = logistic(design, predictions.strata[rows] == 1, weights)
        return slopes[: terms.shape[1]], errors[: terms.shape[1]]

    log_odds = replace(predictions, scores=np.diff(predictions.scores, axis=1))
    logs = repeats.coefficients(log_odds, covariates, regression)
    return [Estimate(*np.exp(np.minimum([log.value, *log.limits], 700)).tolist()) for log in logs]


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
