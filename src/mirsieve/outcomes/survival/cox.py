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

_MOST_STEPS = 25
_CONVERGED = 1e-12  # twice the gain in log-likelihood that a step may still bring
_LONGEST_STEP = 2.0  # in log hazard for each standard deviation
_BLOCK = 1 << 14  # values fitted together, which then stay in the cache


@dataclass(frozen=True, eq=False)
class CoxFit:
    """Log hazard ratios. One that the data cannot tell has an infinite variance."""

    coefficients: Floats
    covariance: Floats
    log_likelihood: float
    null_log_likelihood: float

    @property
    def errors(self) -> Floats:
        """The standard errors."""
        return np.sqrt(self.covariance.diagonal())


class _Likelihood:
    """The partial likelihood, for values that are in the order of the risk sets."""

    def __init__(self, lifetimes: Lifetimes) -> None:
        self.sets = sets = lifetimes.risk_sets
        self.weights = lifetimes.weights[sets.order]
        n_tied, onward = sets.after - sets.first, sums_from(self.weights)
        # Tied events share their mean weight, and leave the risk set by equal parts.
        self.shares = (onward[sets.first] - onward[sets.after]) / n_tied
        self.gone = (sets.events - sets.first) / n_tied
        self.own = self.weights[sets.events]

    def at_risk(self, values: Floats) -> Floats:
        """For each event, the sum of ``values`` (rows, columns) over those at risk."""
        onward, sets, gone = sums_from(values), self.sets, self.gone[:, None]
        sums: Floats = (1 - gone) * onward[sets.first] + gone * onward[sets.after]
        return sums - onward[sets.end]

    def cumulative(self, values: Floats) -> Floats:
        """For each row, the sum of ``values`` (events, columns) over the events it was at risk of.

        It is the transpose of `at_risk`.
        """
        sets, gone = self.sets, self.gone[:, None]
        steps = np.zeros((len(self.weights) + 1, values.shape[1]))
        np.add.at(steps, sets.first, (1 - gone) * values)
        np.add.at(steps, sets.after, gone * values)
        np.subtract.at(steps, sets.end, values)
        return steps.cumsum(axis=0)[:-1]

    def expected(self, scores: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's risk, the total at risk of each event, and each row's expected events."""
        risks = self.risks(scores)
        totals = self.at_risk(risks).clip(1e-300)
        return risks, totals, risks * self.cumulative(self.shares[:, None] / totals)

    def risks(self, scores: Floats) -> Floats:
        """Weighted relative hazards (rows, columns)."""
        risks: Floats = self.weights[:, None] * np.exp(np.minimum(scores, 200))
        return risks

    def value(self, scores: Floats) -> float:
        totals = self.at_risk(self.risks(scores[:, None]))[:, 0]
        return float(
            self.own @ scores[self.sets.events] - self.shares @ np.log(totals.clip(1e-300))
        )

    def moments(self, x: Floats, scores: Floats) -> tuple[Floats, Floats]:
        """Each event's part in the gradient (events, p) and in the information (events, p, p)."""
        risks, (n, p) = self.risks(scores[:, None]), x.shape
        totals = self.at_risk(risks).clip(1e-300)
        means = self.at_risk(risks * x) / totals
        squares = self.at_risk(risks * (x[:, :, None] * x[:, None]).reshape(n, -1)) / totals
        spreads = squares.reshape(-1, p, p) - means[:, :, None] * means[:, None]
        gradients = self.own[:, None] * x[self.sets.events] - self.shares[:, None] * means
        return gradients, self.shares[:, None, None] * spreads


def _standardised(x: Floats, lifetimes: Lifetimes) -> tuple[Floats, Floats]:
    """``x`` in the order of the risk sets, and each column's unit."""
    ordered = x[lifetimes.risk_sets.order]
    spread = ordered.std(axis=0)
    varies = spread > 1e-12 * np.abs(ordered).max(axis=0)
    units = np.where(varies, spread, 1.0)
    return (ordered - ordered.mean(axis=0)) / units * varies, units


def cox(x: Floats, lifetimes: Lifetimes, penalty: float = 0.0) -> CoxFit:
    """Fit ``x`` (rows, terms). ``penalty`` is a prior's precision for each standard deviation.

    >>> lifetimes = Lifetimes.of(np.arange(6.0), np.ones(6, bool))
    >>> cox(np.array([[1.0], [1], [0], [1], [0], [0]]), lifetimes).coefficients.round(3)
    array([1.688])
    """
    likelihood, (z, units) = _Likelihood(lifetimes), _standardised(x, lifetimes)
    ridge = (penalty + 1e-10) * np.eye(z.shape[1])

    def objective(point: Floats) -> float:
        return likelihood.value(z @ point) - float(point @ ridge @ point) / 2

    point = np.zeros(z.shape[1])
    null = best = objective(point)
    for _ in range(_MOST_STEPS):
        gradients, spreads = likelihood.moments(z, z @ point)
        gradient, information = gradients.sum(axis=0) - ridge @ point, spreads.sum(axis=0) + ridge
        step = np.linalg.lstsq(information, gradient)[0]
        if gradient @ step < _CONVERGED:
            break
        step /= max(np.abs(step).max() / _LONGEST_STEP, 1)
        while (trial := objective(point + step)) < best - 1e-10 and np.abs(step).max() > 1e-9:
            step /= 2
        point, best = point + step, trial
    variances, axes = np.linalg.eigh(information)
    covariance = axes / variances.clip(1e-10) @ axes.T
    # A term that is constant, repeats others or orders the events perfectly has no estimate.
    untold = np.flatnonzero(covariance.diagonal() > 1e5)
    covariance[untold, untold] = np.inf
    return CoxFit(
        point / units, covariance / np.outer(units, units), likelihood.value(z @ point), null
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
        _each(likelihood, *_standardised(x[:, start : start + step], lifetimes), penalty)
        for start in range(0, x.shape[1], step)
    ]
    coefficients, errors, statistics = np.concatenate(parts, axis=1)
    return coefficients, errors, statistics


def _each(likelihood: _Likelihood, z: Floats, units: Floats, penalty: float) -> Floats:
    observed, powers = likelihood.own @ z[likelihood.sets.events], np.hstack([z**0, z, z**2])
    point, last = np.zeros((2, z.shape[1]))
    longest = np.full(z.shape[1], _LONGEST_STEP / 2)
    for number in range(2 * _MOST_STEPS):
        sums = likelihood.at_risk(np.tile(likelihood.risks(z * point), 3) * powers)
        totals, firsts, seconds = sums.reshape(len(sums), 3, z.shape[1]).swapaxes(0, 1)
        totals = np.maximum(totals, 1e-300)
        means = firsts / totals
        gradient = observed - likelihood.shares @ means - penalty * point
        information = np.maximum(likelihood.shares @ (seconds / totals - means**2) + penalty, 1e-10)
        if number == 0:
            statistics = np.where(information > 1e-9, gradient / np.sqrt(information), np.nan)
        # Newton's steps can swing about a lopsided optimum, so each turn halves their reach.
        longest /= 1 + (gradient * last < 0)
        last = np.minimum(np.maximum(gradient / information, -longest), longest)
        if (gradient * last).max() < _CONVERGED:
            break
        point += last * (gradient * last >= _CONVERGED)
    errors = np.where(information > 1e-5, 1 / np.sqrt(information), np.inf)
    return np.array([point / units, errors / units, statistics])


def adjusted_cox_of_each(x: Floats, terms: Floats, lifetimes: Lifetimes) -> tuple[Floats, Floats]:
    """Each column's log hazard ratio and standard error, in a model of its own with the ``terms``.

    The error is infinite for a column that the terms determine, or that orders events perfectly.
    """
    likelihood, (shared, shared_units) = _Likelihood(lifetimes), _standardised(terms, lifetimes)
    start = np.append(0.0, cox(terms, lifetimes).coefficients * shared_units)
    z, units = _standardised(x, lifetimes)
    step = max(4 * _BLOCK // (len(x) * len(start)), 1)
    parts = [
        _each_beside(likelihood, z[:, first : first + step], shared, start)
        for first in range(0, x.shape[1], step)
    ]
    coefficients, errors = np.concatenate(parts, axis=1) / units
    return coefficients, errors


def _each_beside(likelihood: _Likelihood, z: Floats, shared: Floats, start: Floats) -> Floats:
    """Newton's method on all the models at once, from the fit of the ``shared`` terms alone."""
    (n_rows, n_models), n_terms = z.shape, len(start)
    designs = np.empty((n_models, n_rows, n_terms))
    designs[:, :, 0], designs[:, :, 1:] = z.T, shared
    observed = likelihood.own @ designs[:, likelihood.sets.events]
    points, steps = np.tile(start, (n_models, 1)), np.zeros((n_models, n_terms))
    reach = np.full(n_models, _LONGEST_STEP / 2)
    for _ in range(2 * _MOST_STEPS):
        risks, totals, expected = likelihood.expected(z * points[:, 0] + shared @ points[:, 1:].T)
        weighted = (risks.T[:, :, None] * designs).transpose(1, 0, 2).reshape(n_rows, -1)
        means = likelihood.at_risk(weighted).reshape(-1, n_models, n_terms) / totals[:, :, None]
        means = means.transpose(1, 0, 2)
        gradients = observed - likelihood.shares @ means
        information = (designs.mT * expected.T[:, None]) @ designs
        information -= (means.mT * likelihood.shares) @ means
        covariance = np.linalg.inv(information + 1e-9 * np.eye(n_terms))
        # As in `_each`, a step that turns back halves the reach of the next.
        reach /= 1 + ((gradients * steps).sum(axis=1) < 0)
        steps = (covariance @ gradients[:, :, None])[:, :, 0]
        is_moving = (gradients * steps).sum(axis=1) >= 1e3 * _CONVERGED
        if not is_moving.any():
            break
        steps *= (is_moving / np.maximum(np.abs(steps).max(axis=1) / reach, 1))[:, None]
        points += steps
    variances = covariance[:, 0, 0]
    is_told = (variances > 0) & (variances < 1e5)
    return np.array([points[:, 0], np.sqrt(np.where(is_told, variances, np.inf))])


def martingale_residuals(x: Floats, lifetimes: Lifetimes) -> Floats:
    """Each row's events less those that a Cox regression on ``x`` (rows, terms) expects of it."""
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
    gradients, spreads = likelihood.moments(z, z @ (fit.coefficients * units))
    sets = likelihood.sets
    curve = kaplan_meier(Lifetimes.of(lifetimes.times, lifetimes.events))
    clock = 1 - curve.just_before(lifetimes.times[sets.order[sets.events]])
    clock -= clock.mean()
    plain, mixed, drifting = (np.tensordot(clock**power, spreads, 1) for power in range(3))
    variances = (drifting - mixed @ np.linalg.pinv(plain, hermitian=True) @ mixed).diagonal()
    statistics = (clock @ gradients) ** 2 / np.where(variances > 1e-9, variances, np.nan)
    return chdtrc(1, statistics)
