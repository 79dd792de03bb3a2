"""Whether a score says more of an outcome than clinical covariates do.

The test is a score test of the score's adjusted effect. The outcome and the score are each
regressed on the covariates, their residuals are multiplied and summed, and the variance of that sum
is taken between patients (Shah and Peters 2020, Annals of Statistics 48:1514). Unlike a Wald test
it still works where the score separates the classes.

Out-of-fold scores are not independent: each patient trains the others' panels, so every pair of
patients counts twice and the plain test is too liberal (Hoefling and Tibshirani 2008, Annals of
Applied Statistics 2:643). So after a search the variance is doubled. benchmarks/added_value.py
counts how often miRNAs that only echo stage are then said to add.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtr

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.learn.adjustment import Design, indicators, residuals
from mirsieve.learn.clinical import Clinical
from mirsieve.outcomes.base import Outcome
from mirsieve.outcomes.classes.probabilities import logistic
from mirsieve.outcomes.predictions import Predictions, standard_scores, totals
from mirsieve.outcomes.survival.cox import martingale_residuals
from mirsieve.outcomes.survival.outcome import Survival

SCORE = "miRNA score, per SD"
ALPHA = 0.05  # two-sided, as the effect's 95% interval is
OUT_OF_FOLD = 2.0  # the variance's multiple when each pair of patients counts twice
# A number is adjusted for by its levels if it has no more than a clinical scale does, and if
# patients share them; a measurement has few distinct values only because the patients are few.
_MOST_LEVELS, _PATIENTS_PER_LEVEL = 10, 3
_FEWEST_SPARE = 5  # patients beyond the number of terms, for a test
_SEPARATED = 1e-3  # covariates that leave this share of the residuals separate the outcomes


@dataclass(frozen=True)
class Effect:
    """An odds ratio, hazard ratio or slope; or the reason why there is none."""

    term: str
    estimate: Estimate
    reason: str = ""


@dataclass(frozen=True, eq=False)
class AddedValue:
    """A score's effect with covariates and batches held equal."""

    z: float  # positive where the score points the right way; NaN where there is no test
    reason: str  # why there is no test, or nothing
    alone: Effect | None  # the score's, unadjusted; None for more than two classes
    adjusted: tuple[Effect, ...]  # the score's and then each term's; for more classes, no score's
    n_patients: int  # with every covariate known
    n_left_out: int  # without

    @property
    def effect(self) -> Estimate:
        """The score's adjusted effect; unknown for more than two classes."""
        has_score = self.adjusted and self.adjusted[0].term == SCORE
        return self.adjusted[0].estimate if has_score else UNKNOWN

    @property
    def p_value(self) -> float:
        """The two-sided p-value of ``z``."""
        return float(2 * ndtr(-abs(self.z)))

    @property
    def adds(self) -> bool:
        """Whether the score is shown to add to the covariates."""
        return self.z > 0 and self.p_value < ALPHA


def added_value(predictions: Predictions, outcome: Outcome, covariates: Clinical) -> AddedValue:
    """Test whether scores add to covariates, among the patients for whom all of those are known.

    Parameters
    ----------
    predictions
        Out-of-fold scores, or those of a locked panel or a signature.
    outcome, covariates
        Of all rows of the data, to which ``predictions.rows`` refer.
    """
    rows = predictions.rows
    stacked = {
        name: by_levels(values[rows], predictions.patients) for name, values in covariates.items()
    }
    design = Design.of(stacked, len(rows), predictions.batches)
    complete = predictions.take(design.complete)
    complete_outcome = outcome.take(complete.rows)
    n_patients = len(np.unique(complete.patients))
    n_left_out = len(np.unique(predictions.patients)) - n_patients
    unadjusted = outcome.take(rows).effects(predictions, np.empty((len(rows), 0)))
    alone = _effect(SCORE, unadjusted[0]) if unadjusted else None

    n_terms = len(design.names) + len(np.unique(complete.batches))
    if n_patients < n_terms + _FEWEST_SPARE or not _varies(complete_outcome, complete):
        reason = "too few patients of each outcome have every covariate"
        return AddedValue(math.nan, reason, alone, (), n_patients, n_left_out)
    correction = n_patients / (n_patients - n_terms)
    z, reason = _score_test(complete, complete_outcome, design.values, correction)
    estimates = outcome.take(rows).effects(predictions, with_gaps(design))
    adjusted = list(map(_effect, (SCORE, *design.names), estimates))
    adjusted += [
        Effect(term, UNKNOWN, "collinear with the other covariates or the batches")
        for term in design.redundant
    ]
    return AddedValue(z, reason, alone, tuple(adjusted), n_patients, n_left_out)


def with_gaps(design: Design) -> Floats:
    """The terms of every row, with NaN in the rows that lack a covariate."""
    terms = np.full((len(design.complete), len(design.names)), np.nan)
    terms[design.complete] = design.values
    return terms


def by_levels(values: NDArray[Any], patients: Ints) -> NDArray[Any]:
    """A numeric covariate with few distinct values as categories; any other as it is.

    The steps of a stage typed as 1 to 4 are uneven. One linear term would leave part of its effect
    unexplained, and miRNAs that only follow stage would be credited with that part.
    """
    if values.dtype.kind != "f":
        return values
    is_known = ~np.isnan(values)
    levels = np.unique(values[is_known])
    most_levels = min(_MOST_LEVELS, len(np.unique(patients[is_known])) / _PATIENTS_PER_LEVEL)
    if not 2 < len(levels) <= most_levels:  # a line fits two levels exactly
        return values
    categories = np.full(len(values), None, object)
    for level in levels:
        categories[values == level] = np.format_float_positional(level, trim="-")
    return categories


def _effect(term: str, estimate: Estimate) -> Effect:
    reason = "the outcomes are separated completely, so the estimate has no limit"
    return Effect(term, estimate, "" if estimate.known else reason)


def _varies(outcome: Outcome, predictions: Predictions) -> bool:
    """Whether any two of the patients have outcomes that can be put in order."""
    pairs = outcome.concordance(predictions.scores, predictions.weights, predictions.batches)[1]
    return bool(pairs.any())


def _score_test(
    predictions: Predictions, outcome: Outcome, terms: Floats, correction: float
) -> tuple[float, str]:
    """The z statistic, or NaN with a reason.

    ``correction`` multiplies the variance, for the degrees of freedom that the ``terms`` used.
    """
    weights = predictions.weights
    outcome_residuals = _outcome_residuals(predictions, outcome, terms)
    unadjusted = _outcome_residuals(predictions, outcome, terms[:, :0])
    if np.abs(outcome_residuals).mean() <= _SEPARATED * np.abs(unadjusted).mean():
        return math.nan, "the covariates alone separate the outcomes, and leave nothing to add to"

    scores = standard_scores(predictions)
    # Each fold's scores were centred on its own patients, so folds are held equal too.
    design = np.hstack([terms, indicators(predictions.batches), indicators(predictions.folds)])
    score_residuals = residuals(scores, design, weights)
    if np.abs(score_residuals).max() < 1e-6:
        return math.nan, "the score does not vary among patients with the same covariates"

    products = (outcome_residuals * score_residuals).sum(axis=1)
    by_patient = totals(predictions.patients, weights * products)
    variance = correction * float(by_patient @ by_patient)
    if predictions.after_search:
        variance *= OUT_OF_FOLD
    return float(by_patient.sum()) / math.sqrt(variance or math.inf), ""


def _outcome_residuals(predictions: Predictions, outcome: Outcome, terms: Floats) -> Floats:
    """(rows, scores): observed minus expected, by the outcome's usual regression within batches."""
    # A sample has a row in every repeat, and is fitted once.
    _, first_rows, sample_of_row = np.unique(
        predictions.rows, return_index=True, return_inverse=True
    )
    outcome, terms = outcome.take(first_rows), terms[first_rows]
    batches = predictions.batches[first_rows]
    weights = totals(sample_of_row, predictions.weights)
    if isinstance(outcome, Survival):
        return martingale_residuals(terms, outcome.lifetimes(weights, batches))[sample_of_row, None]
    design, targets = np.hstack([terms, indicators(batches)]), outcome.targets(weights)
    if not outcome.classes:
        return residuals(targets, design, weights)[sample_of_row]
    slopes = np.column_stack([logistic(design, target > 0, weights)[0] for target in targets.T])
    differences: Floats = targets - expit(design @ slopes)
    return differences[sample_of_row]
