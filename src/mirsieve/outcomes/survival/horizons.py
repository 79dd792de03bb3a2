"""Round times at which survival is predicted, and who is known to have failed by one."""

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.core.options.numeric_outcomes import DAYS_IN, TimeUnit
from mirsieve.outcomes.numeric.lifetimes import Lifetimes
from mirsieve.outcomes.survival.kaplan_meier import kaplan_meier

_YEAR, _MONTH = DAYS_IN["years"], DAYS_IN["months"]
# In days, the most usual first.
_USUAL = (5 * _YEAR, 3 * _YEAR, _YEAR, 2 * _YEAR, 10 * _YEAR, 6 * _MONTH, 3 * _MONTH, 28, 14, 7)
_MOST = 3
_LEAST_SHARE = 0.1  # of the events before a horizon, and of the patients followed beyond it
_LEAST_PATIENTS = 5


def round_times(longest: float, unit: TimeUnit | None) -> Floats:
    """Every time that could be a horizon, the most usual first."""
    if unit is not None:
        return np.array([days / DAYS_IN[unit] for days in _USUAL])
    powers = 10.0 ** (np.floor(np.log10(max(longest, 1e-9))) - np.arange(3))
    times: Floats = np.outer(powers, [5, 3, 2, 1]).ravel()
    return times


def supported(times: Floats, lifetimes: Lifetimes, share: float = 0.0) -> Floats:
    """Those of the ``times`` by which enough patients failed, with enough followed beyond."""
    weights, is_beyond = lifetimes.weights, lifetimes.times > times[:, None]
    failed, beyond = ~is_beyond @ (weights * lifetimes.events), is_beyond @ weights
    enough = failed > max(share * lifetimes.n_events, _LEAST_PATIENTS) - 1e-9
    kept: Floats = times[enough & (beyond > max(share * weights.sum(), _LEAST_PATIENTS) - 1e-9)]
    return kept


def horizons(lifetimes: Lifetimes, unit: TimeUnit | None) -> Floats:
    """Up to three usual times that the follow-up supports, rising.

    >>> horizons(Lifetimes.of(np.arange(1.0, 97), np.ones(96, bool)), "months").round(6)
    array([12., 36., 60.])
    """
    times = round_times(float(lifetimes.times.max()), unit)
    return np.sort(supported(times, lifetimes, _LEAST_SHARE)[:_MOST])


def failed_by(horizon: float, lifetimes: Lifetimes) -> Lifetimes:
    """The rows as cases and controls at a horizon, so that their C is the time-dependent AUC.

    Those censored before it pass their weight on to those followed longer.
    """
    times, events = lifetimes.times, lifetimes.events
    # Of an event and a censoring at one time, the event comes first.
    ranks = 2.0 * np.unique(times, return_inverse=True)[1] + ~events
    censoring = kaplan_meier(Lifetimes.of(ranks, ~events, lifetimes.weights))
    is_case, is_control = events & (times <= horizon), times > horizon
    followed = censoring.just_before(np.minimum(ranks, ranks[is_control].min(initial=np.inf)))
    weights = lifetimes.weights * (is_case | is_control) / np.where(followed > 0, followed, 1.0)
    return Lifetimes(is_control.astype(np.float64), is_case, weights, lifetimes.strata)
