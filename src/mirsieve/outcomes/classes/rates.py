"""What follows from two classes' scores and calls: likelihood ratios and other thresholds."""

import math
from collections.abc import Callable

import numpy as np

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import UNKNOWN, Estimate, posterior, proportion
from mirsieve.outcomes.predictions import Predictions

SPECIFICITIES = (0.9, 0.95, 0.98)
# A success rate and the number of patients behind it, to an interval.
Share = Callable[[float, float], Estimate]


def patients_for(share: float) -> float:
    """The fewest patients whose most extreme score leaves that share of others on one side.

    >>> patients_for(0.9), patients_for(0.99)
    (9, 99)
    """
    return math.inf if share == 1 else math.ceil(round(share / (1 - share), 6))


def likelihood_ratio(if_so: Estimate, if_not: Estimate) -> Estimate:
    """How many times as often the positive class gets a call as the other."""
    even = posterior(0.5, if_so, if_not)
    return Estimate(*(math.inf if p == 1 else p / (1 - p) for p in (even.value, *even.limits)))


def sensitivity_at(rows: Predictions, specificity: float, share: Share) -> Estimate:
    """Unknown with too few negative patients to place such a threshold.

    The interval adds the doubt about where the threshold lies to that about the positives.
    """
    n_negative, n_positive = rows.n_patients
    if n_negative < patients_for(specificity) or not n_positive:
        return UNKNOWN
    score, positive = rows.scores[:, 1] - rows.scores[:, 0], rows.strata == 1
    wanted = [specificity, *proportion(specificity, n_negative).limits]
    cuts = np.quantile(
        score[~positive], wanted, weights=rows.weights[~positive], method="inverted_cdf"
    )
    value, most, least = (score[positive] > cuts[:, None]) @ rows.weights[positive] / n_positive
    own = share(value, n_positive)
    low = own.value - math.hypot(own.value - own.low, value - least)
    high = own.value + math.hypot(own.high - own.value, most - value)
    return Estimate(own.value, max(low, 0.0), min(high, 1.0))


def whole_patients(confusion: Floats) -> Ints:
    """Round each row so that it still adds up to its patients.

    >>> whole_patients(np.array([[3.4, 3.3, 3.3], [0.0, 2.0, 0.0]])).tolist()
    [[4, 3, 3], [0, 2, 0]]
    """
    floors = np.floor(confusion).astype(np.intp)
    left = np.rint(confusion.sum(axis=1)) - floors.sum(axis=1)
    ranks = np.argsort(floors - confusion, axis=1, kind="stable").argsort(axis=1)
    whole: Ints = floors + (ranks < left[:, None])
    return whole
