"""Survival without a regression: Kaplan-Meier curves, the log-rank test, and horizons.

A horizon is a round time, such as five years, at which survival is predicted and judged.
"""

from dataclasses import dataclass, replace

import numpy as np

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.core.options.outcomes import DAYS_IN, TimeUnit
from mirsieve.outcomes.concordance import Lifetimes, sums_from


@dataclass(frozen=True, eq=False)
class Curve:
    """A Kaplan-Meier curve: survival from each distinct time until the next."""

    times: Floats
    at_risk: Floats
    events: Floats
    censored: Floats
    survival: Floats
    errors: Floats  # Greenwood's, of the log of survival

    @property
    def band(self) -> tuple[Floats, Floats]:
        """The 95% limits, on the log-log scale, which stays between 0 and 1."""
        inside = (self.survival > 0) & (self.survival < 1)
        logs = np.log(np.where(inside, self.survival, 0.5))
        power = np.exp(np.where(inside, -Z * self.errors / logs, 0.0))
        return self.survival**power, self.survival ** (1 / power)

    def just_before(self, times: Floats) -> Floats:
        """Survival up to these times, without the events at them."""
        return np.append(1.0, self.survival)[self.times.searchsorted(times)]

    def n_at_risk(self, times: Floats) -> Floats:
        """How many were followed until these times."""
        return np.append(self.at_risk, 0.0)[self.times.searchsorted(times)]

    def at(self, time: float) -> Estimate:
        """Survival at a time; unknown if all were censored before it."""
        if not len(self.times) or (time > self.times[-1] and self.survival[-1] > 0):
            return UNKNOWN
        step = int(self.times.searchsorted(time, "right")) - 1
        value = float(self.survival[step]) if step >= 0 else 1.0
        if 0 < value < 1:
            return Estimate(value, *(float(limit[step]) for limit in self.band))
        # With none or all failed Greenwood's error says nothing, and a binomial's limit serves.
        n = float(self.n_at_risk(np.array(time))) if value else float(self.events.sum())
        edge = 0.025 ** (1 / n)
        return Estimate(value, edge, 1.0) if value else Estimate(value, 0.0, 1 - edge)

    @property
    def median(self) -> float:
        """When half have failed (the middle of any stretch at a half); NaN if not reached."""
        reached = self.times[self.survival < 0.5 + 1e-9]
        passed = self.times[self.survival < 0.5 - 1e-9]
        if not len(reached):
            return np.nan
        return float(reached[0] + passed[0]) / 2 if len(passed) else float(reached[0])


def kaplan_meier(lifetimes: Lifetimes) -> Curve:
    """The product-limit estimate of survival, of all rows together whatever their strata.

    >>> curve = kaplan_meier(Lifetimes.of(np.arange(1.0, 5), np.array([True, False, True, False])))
    >>> curve.survival, curve.median
    (array([0.75 , 0.75 , 0.375, 0.375]), 3.0)
    """
    times, step = np.unique(lifetimes.times, return_inverse=True)
    leaving = np.bincount(step, lifetimes.weights).astype(np.float64)
    events = np.bincount(step, lifetimes.weights * lifetimes.events).astype(np.float64)
    at_risk = sums_from(leaving)[:-1]
    survivors = (at_risk - events).clip(0)
    errors = np.sqrt((events / (at_risk * np.where(survivors > 0, survivors, np.nan))).cumsum())
    return Curve(times, at_risk, events, leaving - events, (survivors / at_risk).cumprod(), errors)


def median_follow_up(lifetimes: Lifetimes) -> float:
    """The median by the reverse Kaplan-Meier method, in which an event censors the follow-up."""
    return kaplan_meier(replace(lifetimes, events=~lifetimes.events)).median


def log_rank(group: Mask, lifetimes: Lifetimes) -> float:
    """The log-rank z of one group against the rest, within strata; positive if it has more events.

    Its square is the usual chi-squared. Weights are ignored. NaN if nothing is compared.
    """
    sets = lifetimes.risk_sets
    member = group[sets.order].astype(np.float64)
    onward, n_at_risk, n_tied = sums_from(member), sets.end - sets.first, sets.after - sets.first
    share = (onward[sets.first] - onward[sets.end]) / n_at_risk
    variance = float((share * (1 - share)) @ ((n_at_risk - n_tied) / np.maximum(n_at_risk - 1, 1)))
    return float((member[sets.events] - share).sum()) / variance**0.5 if variance > 0 else np.nan


def baseline_hazard(scores: Floats, lifetimes: Lifetimes, times: Floats) -> Floats:
    """Breslow's cumulative hazard at ``times``, for a log relative hazard of 0."""
    order = np.argsort(lifetimes.times)
    sorted_times, weights = lifetimes.times[order], lifetimes.weights[order]
    at_risk = sums_from(weights * np.exp(scores[order]))[sorted_times.searchsorted(sorted_times)]
    hazard = np.append(0.0, (weights * lifetimes.events[order] / at_risk).cumsum())
    return hazard[sorted_times.searchsorted(times, "right")]


_YEAR, _MONTH = DAYS_IN["years"], DAYS_IN["months"]
# In days, in the order of preference: those that clinical papers quote most come first.
_USUAL_HORIZONS = (
    5 * _YEAR,
    3 * _YEAR,
    _YEAR,
    2 * _YEAR,
    10 * _YEAR,
    6 * _MONTH,
    3 * _MONTH,
    28,
    14,
    7,
)
_MOST_HORIZONS = 3
_LEAST_SHARE = 0.1  # of the events before a horizon, and of the patients followed beyond it
_LEAST_PATIENTS = 5


def round_times(longest: float, unit: TimeUnit | None) -> Floats:
    """Every time that could be a horizon, the most usual first."""
    if unit is not None:
        return np.array([days / DAYS_IN[unit] for days in _USUAL_HORIZONS])
    powers = 10.0 ** (np.floor(np.log10(max(longest, 1e-9))) - np.arange(3))
    times: Floats = np.outer(powers, [5, 3, 2, 1]).ravel()
    return times


def supported(times: Floats, lifetimes: Lifetimes, share: float = 0.0) -> Floats:
    """Those of the ``times`` by which enough patients failed, with enough followed beyond.

    Enough is five patients, or that ``share`` of the events and of the patients if it is more.
    """
    weights, is_beyond = lifetimes.weights, lifetimes.times > times[:, None]
    n_failed, n_beyond = ~is_beyond @ (weights * lifetimes.events), is_beyond @ weights
    enough_failed = n_failed > max(share * lifetimes.n_events, _LEAST_PATIENTS) - 1e-9
    enough_beyond = n_beyond > max(share * weights.sum(), _LEAST_PATIENTS) - 1e-9
    kept: Floats = times[enough_failed & enough_beyond]
    return kept


def horizons(lifetimes: Lifetimes, unit: TimeUnit | None) -> Floats:
    """Up to three usual times that the follow-up supports, rising.

    >>> horizons(Lifetimes.of(np.arange(1.0, 97), np.ones(96, bool)), "months").round(6)
    array([12., 36., 60.])
    """
    times = round_times(float(lifetimes.times.max()), unit)
    return np.sort(supported(times, lifetimes, _LEAST_SHARE)[:_MOST_HORIZONS])


def failed_by(horizon: float, lifetimes: Lifetimes) -> Lifetimes:
    """The rows as cases and controls at a horizon, so that their C is the time-dependent AUC.

    Rows are weighted by the inverse probability of being uncensored: those censored before the
    horizon pass their weight on to those followed longer.
    """
    times, events = lifetimes.times, lifetimes.events
    # Of an event and a censoring at one time, the event comes first.
    ranks = 2.0 * np.unique(times, return_inverse=True)[1] + ~events
    censoring = kaplan_meier(Lifetimes.of(ranks, ~events, lifetimes.weights))
    is_case, is_control = events & (times <= horizon), times > horizon
    uncensored = censoring.just_before(np.minimum(ranks, ranks[is_control].min(initial=np.inf)))
    weights = lifetimes.weights * (is_case | is_control) / np.where(uncensored > 0, uncensored, 1.0)
    return Lifetimes(is_control.astype(np.float64), is_case, weights, lifetimes.strata)
