"""From out-of-fold scores, or a locked panel's, to a `Prognosis`."""

import math
from dataclasses import replace

import numpy as np
from scipy.special import chdtrc

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.options.numeric_outcomes import DAYS_IN, TimeUnit
from mirsieve.outcomes.classes.curves import net_benefit
from mirsieve.outcomes.classes.roc import Area
from mirsieve.outcomes.numeric.lifetimes import Lifetimes
from mirsieve.outcomes.numeric.mean_concordance import MeanConcordance
from mirsieve.outcomes.numeric.repeats import (
    EFFECT_INFLATION,
    coefficients,
    each_repeat,
    of_score,
    standard_scores,
    wald,
)
from mirsieve.outcomes.predictions import Predictions
from mirsieve.outcomes.survival.calibration import RISK_GROUPS, SurvivalCalibration, in_words
from mirsieve.outcomes.survival.cox import cox, proportional_hazards
from mirsieve.outcomes.survival.horizons import failed_by, horizons, supported
from mirsieve.outcomes.survival.kaplan_meier import kaplan_meier, log_rank, median_follow_up
from mirsieve.outcomes.survival.prognosis import Forecast, Horizon, Prognosis, RiskGroup
from mirsieve.outcomes.survival.time_units import why_times_differ

_EVENTS_PER_GROUP = 12  # of a calibration plot
_MOST_GROUPS = 5


def evaluate(predictions: Predictions, lifetimes: Lifetimes, unit: TimeUnit | None) -> Prognosis:
    """``lifetimes`` has a row for each of the predictions', with its weight and batch."""
    # Numbers at risk need whole patients: the first sample of each, as the first repeat saw it.
    order = np.lexsort((predictions.rows, predictions.repeats))
    whole = order[np.unique(predictions.patients[order], return_index=True)[1]]
    patients = replace(lifetimes.take(whole), weights=np.ones(len(whole)))
    found = Prognosis(
        unit=unit,
        n_patients=len(whole),
        n_events=round(patients.n_events),
        median_follow_up=median_follow_up(patients),
        c_index=MeanConcordance.of(predictions, lifetimes).estimate,
        hazard_ratio=hazard_ratios(predictions, lifetimes, np.empty((len(order), 0)))[0],
        proportional_hazards_p=_drift(predictions, lifetimes),
        horizons=_horizons(predictions, lifetimes, unit),
    )
    if predictions.calls is None:
        return found
    if not predictions.after_search:
        fit = cox(predictions.scores, lifetimes)
        slope = wald(fit.coefficients[0], fit.errors[0])
        found = replace(found, calibration_slope=slope, calibration_intercept=_excess(found))
    return _with_groups(found, predictions, predictions.calls[whole], patients)


def hazard_ratios(
    predictions: Predictions, lifetimes: Lifetimes, covariates: Floats
) -> list[Estimate]:
    """For a standard deviation of the score and a unit of each covariate, from one Cox model."""

    def regression(terms: Floats, rows: Ints, weights: Floats) -> tuple[Floats, Floats]:
        fit = cox(terms, replace(lifetimes.take(rows), weights=weights))
        return fit.coefficients, fit.errors

    return list(map(_ratio, coefficients(predictions, covariates, regression)))


def _ratio(log: Estimate) -> Estimate:
    if not log.high - log.low < 100:
        return UNKNOWN
    return Estimate(*np.exp(np.clip([log.value, log.low, log.high], -700, 700)).tolist())


def _excess(found: Prognosis) -> Estimate:
    """How much higher the log hazard was than predicted, by the last horizon with a prediction."""
    for horizon in reversed(found.horizons):
        predicted, observed = horizon.overall.predicted, horizon.overall.observed
        if 0 < predicted < 1 and 0 < observed.low <= observed.high < 1:
            ratios = np.log([observed.value, observed.high, observed.low]) / math.log(predicted)
            return Estimate(*np.log(ratios).tolist())
    return UNKNOWN


def _drift(predictions: Predictions, lifetimes: Lifetimes) -> float:
    """The median over repeats of the p-value of proportional hazards."""
    if not lifetimes.events.any():
        return np.nan
    scores, found = standard_scores(predictions)[:, None], []
    for rows, weights in each_repeat(predictions):
        own = replace(lifetimes.take(rows), weights=weights)
        found.append(proportional_hazards(scores[rows], own, cox(scores[rows], own))[0])
    return float(np.median(found))


def _with_groups(
    found: Prognosis, predictions: Predictions, calls: Ints, patients: Lifetimes
) -> Prognosis:
    groups = tuple(
        RiskGroup(name, kaplan_meier(patients.take(calls == code)))
        for code, name in enumerate(RISK_GROUPS)
        if (calls == code).any()
    )
    inflation = EFFECT_INFLATION if predictions.after_search else 1.0
    fit = cox(calls[:, None].astype(np.float64), patients)
    return replace(
        found,
        groups=groups,
        group_hazard_ratio=_ratio(of_score(predictions, fit.coefficients[0], fit.errors[0])),
        log_rank_p=float(chdtrc(1, log_rank(calls == 1, patients) ** 2 / inflation)),
    )


def _horizons(
    predictions: Predictions, lifetimes: Lifetimes, unit: TimeUnit | None
) -> tuple[Horizon, ...]:
    """At the panel's horizons where this follow-up reaches them, and else at its own."""
    panels = [one for one in predictions.calibrations if isinstance(one, SurvivalCalibration)]
    if predictions.calls is None:
        panels = []
    is_locked = bool(panels) and not predictions.after_search
    if is_locked and why_times_differ(panels[0], lifetimes.times, lifetimes.events, unit):
        panels = []
    to_panel = DAYS_IN[unit] / DAYS_IN[panels[0].unit] if panels and unit and panels[0].unit else 1
    times = horizons(lifetimes, unit).tolist()
    if len(panels) == 1:
        own = panels[0].times[panels[0].horizons] / to_panel
        times = supported(own, lifetimes).tolist() or times
    return tuple(
        _horizon(
            predictions, lifetimes, _predicted(predictions, panels, time * to_panel), time, unit
        )
        for time in times
    )


def _horizon(
    predictions: Predictions,
    lifetimes: Lifetimes,
    predicted: Floats,
    time: float,
    unit: TimeUnit | None,
) -> Horizon:
    cases, is_predicted = failed_by(time, lifetimes), not np.isnan(predicted).any()
    shares = cases.weights / cases.weights.sum()
    as_classes = replace(
        predictions.pooled(within_batches=True),
        scores=np.hstack([0 * predictions.scores, predictions.scores]),
        strata=cases.events.astype(np.intp),
        weights=cases.weights,
    )
    return Horizon(
        time=time,
        name=in_words(time, unit),
        auc=MeanConcordance.of(predictions, cases).estimate,
        roc=Area.of(as_classes).curve(),
        decision=net_benefit(1 - predicted, cases.events, shares) if is_predicted else None,
        overall=_forecast(predicted, lifetimes, time),
        by_risk=_by_risk(predicted, lifetimes, time) if is_predicted else (),
    )


def _predicted(predictions: Predictions, panels: list[SurvivalCalibration], time: float) -> Floats:
    """Each row's survival by the panel of its fold; NaN where that makes no prediction."""
    chances = np.full(len(predictions.folds), np.nan)
    for fold, panel in enumerate(panels):
        if np.isclose(panel.times, time).any():
            rows = predictions.folds == fold
            chances[rows] = panel.survival(predictions.scores[rows, 0], time)
    return chances


def _forecast(predicted: Floats, lifetimes: Lifetimes, time: float) -> Forecast:
    mean = float(np.average(predicted, weights=lifetimes.weights))
    return Forecast(mean, kaplan_meier(lifetimes).at(time))


def _by_risk(predicted: Floats, lifetimes: Lifetimes, time: float) -> tuple[Forecast, ...]:
    n_failed = lifetimes.weights @ (lifetimes.events & (lifetimes.times <= time))
    n_groups = int(np.clip(n_failed // _EVENTS_PER_GROUP, 2, _MOST_GROUPS))
    groups = np.quantile(predicted, np.arange(1, n_groups) / n_groups).searchsorted(predicted)
    members = (groups == group for group in np.unique(groups))
    return tuple(_forecast(predicted[rows], lifetimes.take(rows), time) for rows in members)
