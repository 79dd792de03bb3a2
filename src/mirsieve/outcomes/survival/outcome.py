"""Survival behind the `Outcome` protocol: how a panel is learned and calibrated.

The score is fitted by least squares to Gehan scores, and a Cox regression then puts it on the scale
of log hazards. How it is judged is in `prognosis`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.estimate import Estimate
from mirsieve.core.options.analyses import SearchOptions, ThresholdOptions
from mirsieve.core.options.outcomes import TimeUnit
from mirsieve.core.options.words import Ranking
from mirsieve.core.wording import counted, listed
from mirsieve.learn.models.scorers import Linear
from mirsieve.learn.univariate import Evidence, evidence
from mirsieve.outcomes.base import Terms
from mirsieve.outcomes.calibration import Calibration, SurvivalCalibration
from mirsieve.outcomes.concordance import Lifetimes, MeanConcordance, gehan_scores
from mirsieve.outcomes.intervals import EFFECT_INFLATION
from mirsieve.outcomes.numeric import NumericOutcome, guided, quantiles, shrunk_slope
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.survival.cox import cox, cox_of_each
from mirsieve.outcomes.survival.kaplan_meier import baseline_hazard, horizons, round_times
from mirsieve.outcomes.survival.prognosis import Prognosis, evaluate, hazard_ratios
from mirsieve.study.cohort import FollowUp

_EVENTS_PER_FOLD = 2.5  # ten for a nested search, which needs at least four folds
_FEWEST_CENSORED = 10  # to be a stratum of their own


@dataclass(frozen=True, eq=False)
class Survival(NumericOutcome):
    """Each row's follow-up time, and whether it ended in the event."""

    times: Floats
    events: Mask
    unit: TimeUnit | None

    kind = "survival"
    measure = SurvivalCalibration.measure
    tail = 0.1
    # Set by trial on the benchmark data.
    default_model = guided(
        {"guidance": 1.0, "focus": 1.0, "penalty": 25.0, "error": 0.15, "shift": 0.3}
    )

    @classmethod
    def of(cls, follow_up: FollowUp, patients: Ints) -> Self:
        """Stratify by the event, unless nearly everyone had it and too few were censored."""
        events = follow_up.events
        strata = events.astype(np.intp)
        names: tuple[str, ...] = ("censored", "with the event")
        if len(np.unique(patients[~events])) < _FEWEST_CENSORED and events.mean() > 0.7:
            strata, names = np.zeros_like(strata), ("followed up",)
        return cls(follow_up.name, strata, names, follow_up.times, events, follow_up.unit)

    @property
    def terms(self) -> Terms:
        return Terms("predict", "survival", "survival", "C-index", "Cox regression", "hazard ratio")

    @property
    def codes(self) -> Ints:
        return 2 * np.unique(self.times, return_inverse=True)[1] + self.events

    def take(self, rows: Ints) -> Self:
        return replace(
            self, strata=self.strata[rows], times=self.times[rows], events=self.events[rows]
        )

    def columns(self) -> dict[str, NDArray[Any]]:
        return {"time": self.times, "event": self.events.astype(np.intp)}

    def lifetimes(self, weights: Floats, batches: Ints | None = None) -> Lifetimes:
        return Lifetimes.of(self.times, self.events, weights, batches)

    def raw_target(self, weights: Floats) -> Floats:
        return gehan_scores(self.lifetimes(weights))

    def ends(self, weights: Floats) -> Floats:
        """By Gehan's score, so that a patient who was censored early counts at neither end."""
        ends: Floats = np.outer([-1, 1], self.raw_target(weights)).clip(0)
        return ends

    def require(self, patients: Ints, least: int) -> None:
        n_events, needed = len(np.unique(patients[self.events])), int(_EVENTS_PER_FOLD * least)
        if n_events < needed:
            raise InputError(
                f"Survival needs at least {counted(needed, 'patient')} with the event, but "
                f"{self.name} has {n_events:,}. Check which values are events (`event=`), loosen "
                "`where=`, or choose an endpoint that more patients reached."
            )
        n_censored = len(np.unique(patients[self.strata == 0]))
        if n_censored < least or not self.raw_target(np.ones(len(patients))).any():
            raise InputError(
                f"Too few patients are known to have outlived another's event in {self.name}, so "
                "there is no order to predict. Check `time=` and `event=`, or add samples."
            )

    def evidence(self, x: Floats, weights: Floats, method: Ranking) -> Evidence:
        """The score test of a Cox regression on each column, whatever the ``method``."""
        statistics = cox_of_each(x, self.lifetimes(weights))[2]
        return evidence(statistics, lambda: chdtrc(1, statistics**2))

    def regress(self, x: Floats, weights: Floats) -> Linear:
        fit = cox(x, self.lifetimes(weights), penalty=1.0)
        return Linear(weights=fit.coefficients[:, None], intercepts=np.zeros(1))

    def calibrate(
        self, scores: Floats, weights: Floats, options: ThresholdOptions
    ) -> SurvivalCalibration:
        """Fit a Cox slope to the scores, Breslow's baseline, and a cut at the median risk."""
        lifetimes, score = self.lifetimes(weights), scores[:, 0]
        slopes, errors, _ = cox_of_each(scores, lifetimes, penalty=0.5)
        slope = shrunk_slope(float(slopes[0]), float(errors[0]), float(score.std()))
        intercept = -slope * float(np.average(score, weights=weights))
        log_hazards, longest = slope * score + intercept, float(self.times.max())
        times = np.sort(round_times(longest, self.unit))
        times = times[times <= longest]
        return SurvivalCalibration(
            slope=slope,
            intercepts=np.array([intercept]),
            cut=float(quantiles(log_hazards, weights, [0.5])[0]) + 1e-9,
            unit=self.unit,
            times=times,
            hazards=baseline_hazard(log_hazards, lifetimes, times),
            horizons=times.searchsorted(horizons(lifetimes, self.unit)),
        )

    def evaluate(self, predictions: Predictions, seed: int) -> Prognosis:
        return evaluate(predictions, self._lifetimes_of(predictions), self.unit)

    def difference(self, first: Predictions, second: Predictions) -> Estimate:
        first_c = MeanConcordance.of(first, self._lifetimes_of(first))
        return first_c.minus(MeanConcordance.of(second, self._lifetimes_of(second)))

    def effects(self, predictions: Predictions, covariates: Floats) -> list[Estimate]:
        return hazard_ratios(predictions, self._lifetimes_of(predictions), covariates)

    def methods(self, search: SearchOptions, calibration: Calibration) -> Iterator[str]:
        yield (
            "The score was fitted to each patient's Gehan score (the share of patients known to "
            "have outlived them, less the share they are known to have outlived) and judged by "
            "Harrell's C."
        )
        names = cast("SurvivalCalibration", calibration).horizon_names
        baseline = f", with Breslow's baseline for survival at {listed(names)}" if names else ""
        yield (
            "A Cox regression on the inner out-of-fold scores put it on the scale of log hazards"
            f"{baseline}, and their median divided low risk from high."
        )
        yield (
            "Hazard ratios are from Cox regressions (Efron's ties) on the outer out-of-fold "
            "scores, standardised in each fold and averaged over repeats; Kaplan-Meier curves and "
            "the log-rank test use the first repeat. Both variances were multiplied by "
            f"{EFFECT_INFLATION:g} for the overlap of training sets, and by more for upper limits."
        )
        yield (
            "Time-dependent AUCs were weighted by the inverse probability of censoring, median "
            "follow-up is by reverse Kaplan-Meier, and proportional hazards were checked by a "
            "score test against Kaplan-Meier time."
        )

    def _lifetimes_of(self, predictions: Predictions) -> Lifetimes:
        return self.lifetimes(predictions.weights, predictions.batches)
