"""Cox regression, with Efron's treatment of ties.

Importing a library for this takes over ten times as long as its fit, so it is written here and
tested against R's survival package.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from mirsieve.core.arrays import Floats
from mirsieve.outcomes.concordance import Lifetimes, sums_from
from mirsieve.outcomes.survival.kaplan_meier import kaplan_meier

_MOST_STEPS = 25  # of Newton's method
_MOST_VARIANCE = 1e5  # of a standardised coefficient; a larger one is taken to be infinite
_CONVERGED = 1e-12  # twice the gain in log-likelihood that a step may still bring
_LONGEST_STEP = 2.0  # in log hazard for each standard deviation
_BLOCK = 1 << 14  # values fitted together, which then stay in the cache


@dataclass(frozen=True, eq=False)
class CoxFit:
    """Log hazard ratios. One that the data do not identify has an infinite variance."""

    coefficients: Floats
    covariance: Floats
    log_likelihood: float
    null_log_likelihood: float

    @property
    def errors(self) -> Floats:
        """The standard errors."""
        return np.sqrt(self.covariance.diagonal())


class _Likelihood:
    """Efron's partial likelihood. Its methods take rows in the order of the risk sets."""

    def __init__(self, lifetimes: Lifetimes) -> None:
        self.sets = sets = lifetimes.risk_sets
        self.weights = lifetimes.weights[sets.order]
        n_tied, onward = sets.after - sets.first, sums_from(self.weights)
        # Tied events share their mean weight, and leave the risk set by equal parts.
        self.mean_weights = (onward[sets.first] - onward[sets.after]) / n_tied
        self.tie_fractions = (sets.events - sets.first) / n_tied
        self.event_weights = self.weights[sets.events]

    def at_risk(self, values: Floats) -> Floats:
        """For each event, the sum of ``values`` (rows, columns) over those at risk."""
        onward, sets, fractions = sums_from(values), self.sets, self.tie_fractions[:, None]
        sums: Floats = (1 - fractions) * onward[sets.first] + fractions * onward[sets.after]
        return sums - onward[sets.end]

    def cumulative(self, values: Floats) -> Floats:
        """For each row, the sum of ``values`` (events, columns) over the events it was at risk of.

        It is the transpose of `at_risk`.
        """
        sets, fractions = self.sets, self.tie_fractions[:, None]
        steps = np.zeros((len(self.weights) + 1, values.shape[1]))
        np.add.at(steps, sets.first, (1 - fractions) * values)
        np.add.at(steps, sets.after, fractions * values)
        np.subtract.at(steps, sets.end, values)
        return steps.cumsum(axis=0)[:-1]

    def expected(self, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's risk, the total at risk of each event, and each row's expected events."""
        risks = self.risks(scores)
        totals = self.at_risk(risks).clip(1e-300)
        return risks, totals, risks * self.cumulative(self.mean_weights[:, None] / totals)

    def risks(self, scores: Floats) -> Floats:
        """Weighted relative hazards (rows, columns)."""
        risks: Floats = self.weights[:, None] * np.exp(np.minimum(scores, 200))
        return risks

    def value(self, scores: Floats) -> float:
        """The log partial likelihood of these log relative hazards."""
        totals = self.at_risk(self.risks(scores[:, None]))[:, 0]
        return float(
            self.event_weights @ scores[self.sets.events]
            - self.mean_weights @ np.log(totals.clip(1e-300))
        )

    def moments(self, x: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """Each event's term of the gradient (events, p) and of the information (events, p, p)."""
        risks, (n, p) = self.risks(scores[:, None]), x.shape
        totals = self.at_risk(risks).clip(1e-300)
        means = self.at_risk(risks * x) / totals
        squares = self.at_risk(risks * (x[:, :, None] * x[:, None]).reshape(n, -1)) / totals
        informations = squares.reshape(-1, p, p) - means[:, :, None] * means[:, None]
        gradients = (
            self.event_weights[:, None] * x[self.sets.events] - self.mean_weights[:, None] * means
        )
        return gradients, self.mean_weights[:, None, None] * informations


def _standardised(x: Floats, lifetimes: Lifetimes) -> tuple[Floats, Floats]:
    """``x`` standardised and in the order of the risk sets, and each column's spread."""
    ordered = x[lifetimes.risk_sets.order]
    spread = ordered.std(axis=0)
    varies = spread > 1e-12 * np.abs(ordered).max(axis=0)
    units = np.where(varies, spread, 1.0)
    return (ordered - ordered.mean(axis=0)) / units * varies, units


def cox(x: Floats, lifetimes: Lifetimes, penalty: float = 0.0) -> CoxFit:
    """Fit a Cox regression on ``x`` (rows, terms) by Newton's method.

    ``penalty`` is a ridge penalty on the coefficients per standard deviation.

    >>> lifetimes = Lifetimes.of(np.arange(6.0), np.ones(6, bool))
    >>> cox(np.array([[1.0], [1], [0], [1], [0], [0]]), lifetimes).coefficients.round(3)
    array([1.688])
    """
    likelihood, (z, units) = _Likelihood(lifetimes), _standardised(x, lifetimes)
    ridge = (penalty + 1e-10) * np.eye(z.shape[1])

    def objective(slopes: Floats) -> float:
        return likelihood.value(z @ slopes) - float(slopes @ ridge @ slopes) / 2

    slopes = np.zeros(z.shape[1])
    null = best = objective(slopes)
    for _ in range(_MOST_STEPS):
        gradients, informations = likelihood.moments(z, z @ slopes)
        gradient, information = (
            gradients.sum(axis=0) - ridge @ slopes,
            informations.sum(axis=0) + ridge,
        )
        step = np.linalg.lstsq(information, gradient)[0]
        if gradient @ step < _CONVERGED:
            break
        # Shorten the step to the limit, then halve it until the likelihood does not fall.
        step /= max(np.abs(step).max() / _LONGEST_STEP, 1)
        while (trial := objective(slopes + step)) < best - 1e-10 and np.abs(step).max() > 1e-9:
            step /= 2
        slopes, best = slopes + step, trial
    eigenvalues, axes = np.linalg.eigh(information)
    covariance = axes / eigenvalues.clip(1e-10) @ axes.T
    # A term that is constant, repeats others or orders the events perfectly has no estimate.
    unidentified = np.flatnonzero(covariance.diagonal() > _MOST_VARIANCE)
    covariance[unidentified, unidentified] = np.inf
    return CoxFit(
        slopes / units, covariance / np.outer(units, units), likelihood.value(z @ slopes), null
    )


def cox_of_each(
    x: Floats, lifetimes: Lifetimes, penalty: float = 0.0
) -> tuple[Floats, Floats, Floats]:
    """Each column of ``x`` alone: its log hazard ratio, standard error and score statistic.

    The statistic is the signed root of the score test, which for two groups is the log-rank test.
    It is NaN for a constant column.
    """
    likelihood, step = _Likelihood(lifetimes), max(_BLOCK // len(x), 1)
    parts = [
        _fit_alone(likelihood, *_standardised(x[:, start : start + step], lifetimes), penalty)
        for start in range(0, x.shape[1], step)
    ]
    coefficients, errors, statistics = np.concatenate(parts, axis=1)
    return coefficients, errors, statistics


def _fit_alone(likelihood: _Likelihood, z: Floats, units: Floats, penalty: float) -> Floats:
    """Newton's method on one model for each column of ``z``, all at once.

    Returns (3, columns): coefficients, standard errors and score statistics.
    """
    observed, powers = (
        likelihood.event_weights @ z[likelihood.sets.events],
        np.hstack([z**0, z, z**2]),
    )
    slopes, step = np.zeros((2, z.shape[1]))
    step_limit = np.full(z.shape[1], _LONGEST_STEP / 2)
    for iteration in range(2 * _MOST_STEPS):
        sums = likelihood.at_risk(np.tile(likelihood.risks(z * slopes), 3) * powers)
        totals, first_moments, second_moments = sums.reshape(len(sums), 3, z.shape[1]).swapaxes(
            0, 1
        )
        totals = np.maximum(totals, 1e-300)
        means = first_moments / totals
        gradient = observed - likelihood.mean_weights @ means - penalty * slopes
        information = np.maximum(
            likelihood.mean_weights @ (second_moments / totals - means**2) + penalty, 1e-10
        )
        if iteration == 0:
            statistics = np.where(information > 1e-9, gradient / np.sqrt(information), np.nan)
        # Newton's steps can swing about a lopsided optimum, so each turn halves their limit.
        step_limit /= 1 + (gradient * step < 0)
        step = np.minimum(np.maximum(gradient / information, -step_limit), step_limit)
        if (gradient * step).max() < _CONVERGED:
            break
        slopes += step * (gradient * step >= _CONVERGED)
    errors = np.where(information > 1e-5, 1 / np.sqrt(information), np.inf)
    return np.array([slopes / units, errors / units, statistics])


def adjusted_cox_of_each(x: Floats, terms: Floats, lifetimes: Lifetimes) -> tuple[Floats, Floats]:
    """Each column's log hazard ratio and standard error, in a model of its own with the ``terms``.

    The error is infinite for a column that the terms determine, or that orders events perfectly.
    """
    likelihood, (shared, shared_units) = _Likelihood(lifetimes), _standardised(terms, lifetimes)
    start = np.append(0.0, cox(terms, lifetimes).coefficients * shared_units)
    z, units = _standardised(x, lifetimes)
    step = max(4 * _BLOCK // (len(x) * len(start)), 1)
    parts = [
        _fit_adjusted(likelihood, z[:, first : first + step], shared, start)
        for first in range(0, x.shape[1], step)
    ]
    coefficients, errors = np.concatenate(parts, axis=1) / units
    return coefficients, errors


def _fit_adjusted(likelihood: _Likelihood, z: Floats, shared: Floats, start: Floats) -> Floats:
    """Newton's method on one model for each column of ``z`` with the ``shared`` terms, all at once.

    Each starts from ``start``, the fit of those terms alone. Returns coefficients and errors.
    """
    (n_rows, n_models), n_terms = z.shape, len(start)
    designs = np.empty((n_models, n_rows, n_terms))
    designs[:, :, 0], designs[:, :, 1:] = z.T, shared
    observed = likelihood.event_weights @ designs[:, likelihood.sets.events]
    slopes, steps = np.tile(start, (n_models, 1)), np.zeros((n_models, n_terms))
    step_limit = np.full(n_models, _LONGEST_STEP / 2)
    for _ in range(2 * _MOST_STEPS):
        risks, totals, expected = likelihood.expected(z * slopes[:, 0] + shared @ slopes[:, 1:].T)
        weighted = (risks.T[:, :, None] * designs).transpose(1, 0, 2).reshape(n_rows, -1)
        means = likelihood.at_risk(weighted).reshape(-1, n_models, n_terms) / totals[:, :, None]
        means = means.transpose(1, 0, 2)
        gradients = observed - likelihood.mean_weights @ means
        information = (designs.mT * expected.T[:, None]) @ designs
        information -= (means.mT * likelihood.mean_weights) @ means
        covariance = np.linalg.inv(information + 1e-9 * np.eye(n_terms))
        # As in `_fit_alone`, a step that turns back halves the limit of the next.
        step_limit /= 1 + ((gradients * steps).sum(axis=1) < 0)
        steps = (covariance @ gradients[:, :, None])[:, :, 0]
        is_moving = (gradients * steps).sum(axis=1) >= 1e3 * _CONVERGED
        if not is_moving.any():
            break
        steps *= (is_moving / np.maximum(np.abs(steps).max(axis=1) / step_limit, 1))[:, None]
        slopes += steps
    variances = covariance[:, 0, 0]
    is_identified = (variances > 0) & (variances < _MOST_VARIANCE)
    return np.array([slopes[:, 0], np.sqrt(np.where(is_identified, variances, np.inf))])


def martingale_residuals(x: Floats, lifetimes: Lifetimes) -> Floats:
    """Each row's observed minus expected events, by a Cox regression on ``x`` (rows, terms)."""
    likelihood, order = _Likelihood(lifetimes), lifetimes.risk_sets.order
    slopes = cox(x, lifetimes).coefficients if x.shape[1] else np.zeros(0)
    scores: Floats = (x - x.mean(axis=0)) @ slopes
    expected = np.empty(len(x))
    expected[order] = likelihood.expected(scores[order, None])[2][:, 0]
    residuals: Floats = lifetimes.events - expected / lifetimes.weights
    return residuals


def proportional_hazards(x: Floats, lifetimes: Lifetimes, fit: CoxFit) -> Floats:
    """For each term, the p-value of a hazard ratio that drifts with time.

    It is the score test of R's ``cox.zph``, with time on the Kaplan-Meier scale.
    """
    likelihood, (z, units) = _Likelihood(lifetimes), _standardised(x, lifetimes)
    gradients, informations = likelihood.moments(z, z @ (fit.coefficients * units))
    sets = likelihood.sets
    curve = kaplan_meier(Lifetimes.of(lifetimes.times, lifetimes.events))
    km_time = 1 - curve.just_before(lifetimes.times[sets.order[sets.events]])
    km_time -= km_time.mean()
    constant_information, cross_information, drift_information = (
        np.tensordot(km_time**power, informations, 1) for power in range(3)
    )
    variances = (
        drift_information
        - cross_information
        @ np.linalg.pinv(constant_information, hermitian=True)
        @ cross_information
    ).diagonal()
    statistics = (km_time @ gradients) ** 2 / np.where(variances > 1e-9, variances, np.nan)
    return chdtrc(1, statistics)
