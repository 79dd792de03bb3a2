"""From scorecards to summaries over cohorts: each signature's figure, and paired differences."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
from scipy.special import expit, logit

from mirsieve.core.arrays import Ints
from mirsieve.core.estimate import UNKNOWN, Estimate, Z
from mirsieve.evaluate.benchmark.scorecard import NotScored, Scorecard
from mirsieve.evaluate.evaluation import predictions_of
from mirsieve.evaluate.meta_analysis import pool
from mirsieve.evaluate.random_signatures import correlations
from mirsieve.evaluate.signatures import one_test
from mirsieve.outcomes.intervals import inflation
from mirsieve.outcomes.predictions import Predictions

# From the best to the worst.
Conclusion = Literal[
    "holds",
    "in one cohort",
    "informative if refitted",
    "not above random",
    "above chance on average",
    "in some cohorts",
    "not shown",
    "not tested",
]

# The standard error of a log odds that rests on half a patient, the least that can be counted.
_LARGEST_ERROR = math.sqrt(2)


@dataclass(frozen=True)
class Summary:
    """A random-effects summary, on the scale of the figures themselves."""

    estimate: Estimate = UNKNOWN
    prediction: Estimate = UNKNOWN  # where a new cohort's true figure should lie
    i2: float = math.nan

    @classmethod
    def of(
        cls, terms: Sequence[tuple[float, float]], back: Callable[[float], float] = float
    ) -> Summary:
        """Pool estimates with their standard errors. ``back`` undoes their transformation."""
        estimates, errors = np.array(terms).T
        pooled = pool(estimates, errors**2)

        def interval(low: object, high: object) -> Estimate:
            values = np.array([pooled.estimate, low, high])
            if np.isnan(values).any():
                return UNKNOWN
            return Estimate(*(float(back(value)) for value in values))

        return cls(
            interval(pooled.low, pooled.high),
            interval(pooled.prediction_low, pooled.prediction_high),
            float(pooled.i2),
        )


def as_logit(figure: Estimate, n_patients: int) -> tuple[float, float]:
    """An AUC or a C-index as a logit, with its standard error by the delta method.

    A figure is kept half a patient from 0 and 1, whose logits are infinite. The error is read from
    the side of the interval that faces 0.5, which no bound cuts short.

    >>> np.round(as_logit(Estimate(0.8, 0.72, 0.88), 200), 2).tolist()
    [1.39, 0.26]
    """
    value = min(max(figure.value, 0.5 / n_patients), 1 - 0.5 / n_patients)
    reach = figure.value - figure.low if value >= 0.5 else figure.high - figure.value
    return float(logit(value)), min(reach / Z / (value * (1 - value)), _LARGEST_ERROR)


def transformed(card: Scorecard) -> tuple[float, float]:
    """The figure on the scale on which it is pooled, with its standard error.

    R squared has lost the score's direction and may be negative, so a quantity is pooled as
    Fisher's z of its correlation with the score.
    """
    if card.outcome.measure.key != "r2":
        return as_logit(card.figure, card.n_patients)
    stacked = card.stacked
    by_repeat = [stacked.take(stacked.repeats == repeat) for repeat in range(card.n_repeats)]
    correlation = np.mean(
        [correlations(card.data, part.scores[:, 0], part.rows) for part in by_repeat]
    )
    freedom = max(card.n_patients - len(np.unique(stacked.batches)) - 2, 1)
    return math.atanh(np.clip(correlation, -0.9999, 0.9999)), math.sqrt(
        inflation(stacked) / freedom
    )


def _r_squared(fisher_z: float) -> float:
    """A score that runs the wrong way explains nothing."""
    return max(math.tanh(fisher_z), 0.0) ** 2


@dataclass(frozen=True, eq=False)
class AcrossCohorts:
    """One panel or signature in every cohort.

    Attributes
    ----------
    name : str
    results : mapping of str to Scorecard or NotScored
        By cohort.
    set_aside : mapping of str to str
        For each cohort that is shown but not pooled, why.
    """

    name: str
    results: Mapping[str, Scorecard | NotScored]
    set_aside: Mapping[str, str]

    @cached_property
    def scored(self) -> dict[str, Scorecard]:
        """The cohorts in which it has a figure."""
        return {name: card for name, card in self.results.items() if isinstance(card, Scorecard)}

    @cached_property
    def independent(self) -> dict[str, Scorecard]:
        """Those of them that are pooled."""
        return {name: card for name, card in self.scored.items() if name not in self.set_aside}

    @cached_property
    def summary(self) -> Summary:
        """Over the independent cohorts; of only one, that cohort's own figure."""
        cards = list(self.independent.values())
        if len(cards) < 2:
            return Summary(cards[0].figure) if cards else Summary()
        back = _r_squared if cards[0].outcome.measure.key == "r2" else expit
        return Summary.of([transformed(card) for card in cards], back)

    def is_fair_in(self, cohort: str) -> bool:
        """Whether its figure there is honest: independent, or else from out-of-fold predictions."""
        return cohort in self.independent or self.scored[cohort].account.scoring == "out of fold"

    @property
    def n_above_chance(self) -> int:
        """The independent cohorts in which its whole interval is."""
        return sum(card.is_above_chance for card in self.independent.values())

    @property
    def n_placed(self) -> int:
        """The independent cohorts in which it was set against random signatures."""
        return sum(not math.isnan(card.among_random.p) for card in self.independent.values())

    @property
    def n_beats_random(self) -> int:
        """Those in which it beat them."""
        return sum(card.among_random.beats for card in self.independent.values())

    @property
    def is_refitted(self) -> bool:
        """Whether it had names alone, and so got other weights in each cohort."""
        return any(card.account.scoring == "cross-validated" for card in self.scored.values())

    @cached_property
    def conclusion(self) -> Conclusion:
        """What the independent cohorts show. It holds only if no scored cohort leaves that open.

        The places among random signatures are counted and never combined into one p-value: a lucky
        list of miRNAs is lucky in every cohort, so they are not independent.
        """
        if not self.independent:
            return "not tested"
        chance = next(iter(self.independent.values())).outcome.measure.chance
        is_everywhere = all(card.is_above_chance for card in self.scored.values())
        if not is_everywhere and not self.summary.prediction.low > chance:
            if len(self.independent) > 1 and self.summary.estimate.low > chance:
                return "above chance on average"
            return "in some cohorts" if self.n_above_chance else "not shown"
        if self.n_placed and 2 * self.n_beats_random <= self.n_placed:
            return "not above random"
        if self.is_refitted:
            return "informative if refitted"
        return "holds" if len(self.independent) > 1 else "in one cohort"


@dataclass(frozen=True, eq=False)
class Difference:
    """One signature's figure less another's, on the patients whom both scored.

    Attributes
    ----------
    signature, against : str
    by_cohort : mapping of str to Estimate
    n_patients : mapping of str to int
    fair : tuple of str
        The cohorts in which neither is flattered by having been derived there.
    independent : tuple of str
        Those of them that are pooled for both.
    summary : Summary
        Over those, on the scale of the differences themselves.
    """

    signature: str
    against: str
    by_cohort: Mapping[str, Estimate]
    n_patients: Mapping[str, int]
    fair: tuple[str, ...]
    independent: tuple[str, ...]
    summary: Summary

    @classmethod
    def of(cls, first: AcrossCohorts, second: AcrossCohorts) -> Difference:
        """The first less the second."""
        gaps, n_patients = {}, {}
        for name, card in first.scored.items():
            if name in second.scored:
                gap, n_shared = _paired(card, second.scored[name])
                if gap.known:
                    gaps[name], n_patients[name] = gap, n_shared
        independent = [
            name for name in gaps if name in first.independent.keys() & second.independent
        ]
        summary = Summary(gaps[independent[0]]) if independent else Summary()
        if len(independent) > 1:
            terms = [(gaps[name].value, _half_width(gaps[name]) / Z) for name in independent]
            summary = Summary.of(terms, lambda gap: min(max(gap, -1.0), 1.0))
        fair = tuple(name for name in gaps if first.is_fair_in(name) and second.is_fair_in(name))
        return cls(first.name, second.name, gaps, n_patients, fair, tuple(independent), summary)


def _half_width(estimate: Estimate) -> float:
    return max(estimate.value - estimate.low, estimate.high - estimate.value)


def _paired(first: Scorecard, second: Scorecard) -> tuple[Estimate, int]:
    """The difference on the samples that both scored, and how many patients those are.

    Two sets of folds cannot be paired fold by fold. So the difference is that of the two figures,
    and its interval is from each sample's mean scores, widened as after any cross-validation.
    """
    rows = np.flatnonzero(first.samples.isin(second.samples))
    if len(rows) < 2:
        return UNKNOWN, 0
    partners = second.samples.get_indexer(first.samples[rows])

    def as_one_test(card: Scorecard, of_card: Ints) -> Predictions:
        tested = one_test(card.mean_scores(of_card), rows)
        has_folds = first.cross_validated or second.cross_validated
        return replace(predictions_of(first.data, [tested]), after_search=has_folds)

    outcome = first.outcome.take(rows)
    paired = outcome.difference(as_one_test(first, rows), as_one_test(second, partners))
    if not paired.known:
        return UNKNOWN, 0
    gap, half_width = _figure_on(first, rows) - _figure_on(second, partners), _half_width(paired)
    estimate = Estimate(gap, max(gap - half_width, -1.0), min(gap + half_width, 1.0))
    return estimate, len(np.unique(first.data.patients[rows]))


def _figure_on(card: Scorecard, rows: Ints) -> float:
    if len(rows) == len(card.samples):
        return card.figure.value
    stacked = card.stacked.take(np.isin(card.stacked.rows, rows))
    return card.outcome.take(stacked.rows).evaluate(stacked, 0).headline.value
