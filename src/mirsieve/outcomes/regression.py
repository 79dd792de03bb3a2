"""The regressions and concordances that papers tabulate, for any kind of outcome.

Ratios, intervals and p-values are Wald's, as R's ``glm`` and ``coxph`` give them. Batches are
intercepts or strata, and a row's weight is its share of a patient.
"""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.learn.adjustment import indicators
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.classes.auc import Area, auc_after_search, delong, paired_difference
from mirsieve.outcomes.classes.probabilities import logistic
from mirsieve.outcomes.concordance import MeanConcordance
from mirsieve.outcomes.intervals import exponentiated, wald
from mirsieve.outcomes.numeric import NumericOutcome
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.quantity.agreement import least_squares
from mirsieve.outcomes.quantity.outcome import Quantity
from mirsieve.outcomes.survival.cox import cox
from mirsieve.outcomes.survival.outcome import Survival

_FEWEST_SPARE = 5  # patients beyond the number of terms, as in the test of added value


@dataclass(frozen=True)
class Coefficient:
    """An odds ratio, hazard ratio or slope, with its two-sided p-value."""

    estimate: Estimate = UNKNOWN
    p_value: float = math.nan

    @classmethod
    def of_ratio(cls, ratio: Estimate) -> "Coefficient":
        """With the p-value that its interval implies, from the limit on the side of 1.

        >>> round(Coefficient.of_ratio(Estimate(2.0, 1.0, 5.0)).p_value, 6)
        0.05
        """
        if not ratio.known:
            return cls()
        limit = ratio.low if ratio.value > 1 else ratio.high
        z = Z * math.log(ratio.value) / math.log(ratio.value / limit)
        return cls(ratio, float(2 * ndtr(-abs(z))))

    def columns(self, name: str) -> dict[str, float]:
        """As ``name``, ``name_low``, ``name_high`` and ``name_p``."""
        return interval_columns(name, self.estimate) | {f"{name}_p": self.p_value}


def interval_columns(name: str, estimate: Estimate) -> dict[str, float]:
    """An estimate as the columns ``name``, ``name_low`` and ``name_high``."""
    return {name: estimate.value, f"{name}_low": estimate.low, f"{name}_high": estimate.high}


def regression(
    outcome: Outcome, terms: Floats, weights: Floats, batches: Ints
) -> list[Coefficient]:
    """Each of the ``terms`` (rows, terms) in one Cox, linear or logistic regression.

    A logistic regression is of the last class that the rows hold, against the others.
    """
    n_terms = terms.shape[1]
    freedom = weights.sum() - n_terms - len(np.unique(batches))
    if freedom < _FEWEST_SPARE or not np.ptp(outcome.codes):
        return [Coefficient()] * n_terms
    if isinstance(outcome, Quantity):
        slopes, errors = least_squares(terms, outcome.values, weights, batches)
        return [_slope(slope, error, freedom) for slope, error in zip(slopes, errors, strict=True)]
    if isinstance(outcome, Survival):
        if not outcome.events.any():
            return [Coefficient()] * n_terms
        fit = cox(terms, outcome.lifetimes(weights, batches))
        slopes, errors = fit.coefficients, fit.errors
    else:
        # Centring changes no slope, and keeps a level far from zero from upsetting the solver.
        design = np.hstack([terms - terms.mean(axis=0), indicators(batches)])
        slopes, errors = logistic(design, outcome.codes == outcome.codes.max(), weights)
    logs = map(wald, slopes[:n_terms], errors[:n_terms])
    return [Coefficient.of_ratio(exponentiated(log)) for log in logs]


def _slope(slope: float, error: float, freedom: float) -> Coefficient:
    """With Student's interval and test, as R's ``lm`` gives them."""
    if not 0 < error < math.inf:
        return Coefficient()
    half_width = float(stdtrit(freedom, 0.975) * error)
    estimate = Estimate(float(slope), float(slope) - half_width, float(slope) + half_width)
    return Coefficient(estimate, float(2 * stdtr(freedom, -abs(slope) / error)))


def concordance_estimate(predictions: Predictions, outcome: Outcome) -> Estimate:
    """The AUC or C of some scores, with no other metric. ``outcome`` is of all the data's rows."""
    if not outcome.classes:
        return _mean_concordance(predictions, outcome).estimate
    area = Area.of(predictions)
    return auc_after_search(area) if predictions.after_search else delong(area)


def concordance_gain(first: Predictions, second: Predictions, outcome: Outcome) -> Estimate:
    """The first's AUC or C less the second's on the same rows, with a paired interval."""
    if outcome.classes:
        return paired_difference(first, second)
    return _mean_concordance(first, outcome).minus(_mean_concordance(second, outcome))


def _mean_concordance(predictions: Predictions, outcome: Outcome) -> MeanConcordance:
    numeric = cast("NumericOutcome", outcome.take(predictions.rows))
    lifetimes = numeric.lifetimes(predictions.weights, predictions.batches)
    return MeanConcordance.of(predictions, lifetimes)
