"""How a survival panel is judged, from out-of-fold scores or from a locked panel's.

`evaluate` fills a `Prognosis` with:

- discrimination: Harrell's C, and the hazard ratio per standard deviation of the score;
- at each horizon: the time-dependent AUC, and predicted against Kaplan-Meier survival;
- the low- and high-risk groups: their curves, hazard ratio and log-rank test;
- for a locked panel: the calibration slope and intercept.
"""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.options.outcomes import DAYS_IN, TimeUnit
from mirsieve.core.wording import percent
from mirsieve.outcomes.calibration import RISK_GROUPS, Calibration, SurvivalCalibration, in_words
from mirsieve.outcomes.classes.auc import Area, Roc
from mirsieve.outcomes.classes.probabilities import NetBenefit, net_benefit
from mirsieve.outcomes.concordance import Lifetimes, MeanConcordance
from mirsieve.outcomes.intervals import (
    EFFECT_INFLATION,
    adjusted_effects,
    exponentiated,
    score_effect,
    wald,
)
from mirsieve.outcomes.predictions import Predictions, each_repeat, standard_scores
from mirsieve.outcomes.survival.cox import cox, proportional_hazards
from mirsieve.outcomes.survival.kaplan_meier import (
    Curve,
    failed_by,
    horizons,
    kaplan_meier,
    log_rank,
    median_follow_up,
    supported,
)
from mirsieve.study.cohort import Cohort, FollowUp

# A calibration plot has from two to five groups, as many as have a dozen events each.
_EVENTS_PER_GROUP, _MOST_GROUPS = 12, 5

# Years and months differ twelvefold, and days and weeks sevenfold. A sicker or healthier cohort may
# differ fourfold in its rate of events, but seldom with a much shorter or longer follow-up too.
_RATE_RATIO, _LENGTH_RATIO = 4.0, 2.0


@dataclass(frozen=True, eq=False)
class RiskGroup:
    """The patients on one side of the panel's cut between low and high risk."""

    name: str
    curve: Curve

    @property
    def n_patients(self) -> int:
        return int(self.curve.at_risk[0])

    @property
    def n_events(self) -> int:
        return int(self.curve.events.sum())


class RiskGroups(NamedTuple):
    """The risk groups that have patients, the lower first, and the high one against the low."""

    groups: tuple[RiskGroup, ...]
    hazard_ratio: Estimate
    log_rank_p: float


@dataclass(frozen=True)
class Forecast:
    """Some patients' mean predicted survival at a horizon, and their Kaplan-Meier estimate."""

    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Horizon:
    """Discrimination and calibration at one time, such as five years."""

    time: float
    name: str  # "5 years"
    auc: Estimate  # of those who failed by then against those who had not
    roc: Roc  # of the folds pooled; that AUC is their mean
    decision: NetBenefit | None  # of acting on the predicted risk, where there is one
    overall: Forecast  # its prediction is NaN where the panel makes none
    by_risk: tuple[Forecast, ...]  # of groups of equal size, the lowest survival first

    @property
    def prevalence(self) -> float:
        """The share of patients who had the event by then."""
        return 1 - self.overall.observed.value


@dataclass(frozen=True, eq=False)
class Prognosis:
    """How well a score predicted survival in patients it had not seen.

    Each patient counts once. What cannot be measured is NaN, or not ``known``. C, the AUCs, hazard
    ratios and tests compare within batches; curves and forecasts do not.
    """

    unit: TimeUnit | None
    n_patients: int
    n_events: int
    median_follow_up: float
    c_index: Estimate
    hazard_ratio: Estimate  # for a standard deviation of the score
    proportional_hazards_p: float  # small where that ratio drifts with time
    horizons: tuple[Horizon, ...]
    groups: tuple[RiskGroup, ...] = ()  # those that have patients, the lower risk first
    group_hazard_ratio: Estimate = UNKNOWN  # high against low
    log_rank_p: float = np.nan
    calibration_slope: Estimate = UNKNOWN  # of a locked panel: 1 if its log hazards are to scale
    # Its observed less its predicted log cumulative hazard, at the last horizon.
    calibration_intercept: Estimate = UNKNOWN

    exceptions = ()

    @property
    def headline(self) -> Estimate:
        """Harrell's C."""
        return self.c_index

    def in_words(self) -> str:
        """Survival in the risk groups at the latest horizon that both reached."""
        ratio = self.hazard_ratio
        line = ""
        if ratio.known:
            line = (
                f"The hazard was {ratio.value:.2f} times as high for each standard deviation of "
                f"the score (95% interval {ratio.low:.2f} to {ratio.high:.2f})."
            )
        for horizon in reversed(self.horizons if len(self.groups) == 2 else ()):
            low, high = (group.curve.at(horizon.time) for group in self.groups)
            if low.known and high.known:
                return (
                    f"At {horizon.name}, {percent(high.value)} of the high-risk group and "
                    f"{percent(low.value)} of the low-risk group were free of the event. {line}"
                ).strip()
        return line or "There were too few events to estimate a hazard ratio."

    def metrics(self) -> dict[str, Any]:
        """Every known figure."""
        named = {
            "c_index": self.c_index,
            "hazard_ratio_per_sd": self.hazard_ratio,
            "hazard_ratio_high_against_low": self.group_hazard_ratio,
            "calibration_slope": self.calibration_slope,
            "calibration_intercept": self.calibration_intercept,
            **{
                f"auc_at_{horizon.name.replace(' ', '_')}": horizon.auc for horizon in self.horizons
            },
        }
        return {name: estimate for name, estimate in named.items() if estimate.known}

    def tables(self) -> dict[str, pd.DataFrame]:
        """Follow-up and tests, the Kaplan-Meier curves, and calibration at the horizons."""
        facts = ["n_patients", "n_events", "median_follow_up", "unit"]
        facts += ["log_rank_p", "proportional_hazards_p"]
        follow_up = pd.Series({name: getattr(self, name) for name in facts}, name="value")
        tables = {"follow_up": follow_up.rename_axis("figure").to_frame()}
        if self.groups:
            curves = {group.name: _curve_table(group.curve) for group in self.groups}
            tables["kaplan_meier"] = pd.concat(curves, names=["risk_group"]).reset_index("time")
        forecasts = [
            (
                horizon.name,
                group,
                forecast.predicted,
                forecast.observed.value,
                *forecast.observed.limits,
            )
            for horizon in self.horizons
            if horizon.by_risk
            for group, forecast in [("all", horizon.overall), *enumerate(horizon.by_risk, 1)]
        ]
        if forecasts:
            columns = ["horizon", "group", "predicted_survival", "observed_survival", "low", "high"]
            tables["calibration"] = pd.DataFrame(forecasts, columns=columns).set_index("horizon")
        return tables


def _curve_table(curve: Curve) -> pd.DataFrame:
    low, high = curve.band
    columns = {name: getattr(curve, name) for name in ("at_risk", "events", "censored", "survival")}
    return pd.DataFrame(columns | {"low": low, "high": high}, pd.Index(curve.times, name="time"))


# Judging the scores


def evaluate(predictions: Predictions, lifetimes: Lifetimes, unit: TimeUnit | None) -> Prognosis:
    """Judge the scores. ``lifetimes`` has the predictions' rows, with their weights and batches.

    Without calls only the order of the scores is judged: no risk groups, and no calibration.
    """
    rows, no_covariates = first_rows(predictions), np.empty((len(predictions.rows), 0))
    patients = replace(lifetimes.take(rows), weights=np.ones(len(rows)))
    prognosis = Prognosis(
        unit=unit,
        n_patients=len(rows),
        n_events=round(patients.n_events),
        median_follow_up=median_follow_up(patients),
        c_index=MeanConcordance.of(predictions, lifetimes).estimate,
        hazard_ratio=UNKNOWN,
        proportional_hazards_p=math.nan,
        horizons=(),
    )
    if predictions.headline_only:
        return prognosis
    prognosis = replace(
        prognosis,
        hazard_ratio=hazard_ratios(predictions, lifetimes, no_covariates)[0],
        proportional_hazards_p=_proportional_hazards_p(predictions, lifetimes),
        horizons=_horizons(predictions, lifetimes, unit),
    )
    if predictions.calls is None:
        return prognosis
    if not predictions.after_search:
        fit = cox(predictions.scores, lifetimes)
        slope = wald(fit.coefficients[0], fit.errors[0])
        prognosis = replace(
            prognosis,
            calibration_slope=slope,
            calibration_intercept=_calibration_intercept(prognosis),
        )
    groups, hazard_ratio, log_rank_p = risk_groups(predictions, lifetimes)
    return replace(prognosis, groups=groups, group_hazard_ratio=hazard_ratio, log_rank_p=log_rank_p)


def hazard_ratios(
    predictions: Predictions, lifetimes: Lifetimes, covariates: Floats
) -> list[Estimate]:
    """For a standard deviation of the score and a unit of each covariate, from one Cox model."""

    def regression(terms: Floats, rows: Ints, weights: Floats) -> tuple[Floats, Floats]:
        fit = cox(terms, replace(lifetimes.take(rows), weights=weights))
        return fit.coefficients, fit.errors

    return list(map(_hazard_ratio, adjusted_effects(predictions, covariates, regression)))


def _hazard_ratio(log: Estimate) -> Estimate:
    """The ratio from its logarithm; unknown where the interval is practically unbounded."""
    if not log.high - log.low < 100:
        return UNKNOWN
    return exponentiated(log)


def _proportional_hazards_p(predictions: Predictions, lifetimes: Lifetimes) -> float:
    """The median over repeats of the p-value of proportional hazards."""
    if not lifetimes.events.any():
        return np.nan
    scores, p_values = standard_scores(predictions), []
    for rows, weights in each_repeat(predictions):
        repeat = replace(lifetimes.take(rows), weights=weights)
        p_values.append(proportional_hazards(scores[rows], repeat, cox(scores[rows], repeat))[0])
    return float(np.median(p_values))


def _calibration_intercept(prognosis: Prognosis) -> Estimate:
    """log(observed / predicted cumulative hazard), at the last horizon that has both."""
    for horizon in reversed(prognosis.horizons):
        predicted, observed = horizon.overall.predicted, horizon.overall.observed
        if 0 < predicted < 1 and 0 < observed.low <= observed.high < 1:
            ratios = np.log([observed.value, observed.high, observed.low]) / math.log(predicted)
            return Estimate(*np.log(ratios).tolist())
    return UNKNOWN


def first_rows(predictions: Predictions) -> Ints:
    """One row for each patient: their first sample, as the first repeat saw it."""
    order = np.lexsort((predictions.rows, predictions.repeats))
    rows: Ints = order[np.unique(predictions.patients[order], return_index=True)[1]]
    return rows


def risk_groups(predictions: Predictions, lifetimes: Lifetimes) -> RiskGroups:
    """Each risk group's curve, and the hazard ratio and log-rank test between the two."""
    rows = first_rows(predictions)  # numbers at risk need whole patients
    calls = np.asarray(predictions.calls)[rows]
    patients = replace(lifetimes.take(rows), weights=np.ones(len(rows)))
    groups = tuple(
        RiskGroup(name, kaplan_meier(patients.take(calls == code)))
        for code, name in enumerate(RISK_GROUPS)
        if (calls == code).any()
    )
    if len(groups) < 2 or not patients.events.any():
        return RiskGroups(groups, UNKNOWN, np.nan)
    inflation = EFFECT_INFLATION if predictions.after_search else 1.0
    fit = cox(calls[:, None].astype(np.float64), patients)
    return RiskGroups(
        groups,
        _hazard_ratio(score_effect(predictions, fit.coefficients[0], fit.errors[0])),
        float(chdtrc(1, log_rank(calls == 1, patients) ** 2 / inflation)),
    )


# Judging them at horizons


def _horizons(
    predictions: Predictions, lifetimes: Lifetimes, unit: TimeUnit | None
) -> tuple[Horizon, ...]:
    """Judge at a single panel's horizons if this follow-up reaches any, and else at its own."""
    panels = _usable_calibrations(predictions, lifetimes, unit)
    to_panel_unit = 1.0
    if panels and unit and panels[0].unit:
        to_panel_unit = DAYS_IN[unit] / DAYS_IN[panels[0].unit]
    times = horizons(lifetimes, unit).tolist()
    if len(panels) == 1:
        panel_horizons = panels[0].times[panels[0].horizons] / to_panel_unit
        times = supported(panel_horizons, lifetimes).tolist() or times
    judged = []
    for time in times:
        predicted = _predicted_survival(predictions, panels, time * to_panel_unit)
        judged.append(_horizon(predictions, lifetimes, predicted, time, unit))
    return tuple(judged)


def _usable_calibrations(
    predictions: Predictions, lifetimes: Lifetimes, unit: TimeUnit | None
) -> list[SurvivalCalibration]:
    """Each fold's calibration; none if predicted survival cannot be set against this follow-up."""
    panels = [fold for fold in predictions.calibrations if isinstance(fold, SurvivalCalibration)]
    if predictions.calls is None or not panels:
        return []
    is_locked = not predictions.after_search
    if is_locked and why_times_differ(panels[0], lifetimes.times, lifetimes.events, unit):
        return []
    return panels


def _predicted_survival(
    predictions: Predictions, panels: list[SurvivalCalibration], time: float
) -> Floats:
    """Each row's survival by the panel of its fold; NaN where that makes no prediction."""
    chances = np.full(len(predictions.folds), np.nan)
    for fold, panel in enumerate(panels):
        if np.isclose(panel.times, time).any():
            rows = predictions.folds == fold
            chances[rows] = panel.survival(predictions.scores[rows, 0], time)
    return chances


def _horizon(
    predictions: Predictions,
    lifetimes: Lifetimes,
    predicted: Floats,
    time: float,
    unit: TimeUnit | None,
) -> Horizon:
    """Judge the scores, and each row's ``predicted`` survival, at one ``time``."""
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
        by_risk=_forecasts_by_risk(predicted, lifetimes, time) if is_predicted else (),
    )


def _forecast(predicted: Floats, lifetimes: Lifetimes, time: float) -> Forecast:
    mean = float(np.average(predicted, weights=lifetimes.weights))
    return Forecast(mean, kaplan_meier(lifetimes).at(time))


def _forecasts_by_risk(
    predicted: Floats, lifetimes: Lifetimes, time: float
) -> tuple[Forecast, ...]:
    """The points of a calibration plot: forecasts in quantile groups of predicted survival."""
    n_failed = lifetimes.weights @ (lifetimes.events & (lifetimes.times <= time))
    n_groups = int(np.clip(n_failed // _EVENTS_PER_GROUP, 2, _MOST_GROUPS))
    groups = np.quantile(predicted, np.arange(1, n_groups) / n_groups).searchsorted(predicted)
    members = (groups == group for group in np.unique(groups))
    return tuple(_forecast(predicted[rows], lifetimes.take(rows), time) for rows in members)


# Whether a cohort's follow-up is in the panel's unit of time


def why_times_differ(
    panel: SurvivalCalibration, times: Floats, events: Mask, unit: TimeUnit | None
) -> str | None:
    """Why these times may not be the panel's, to follow "since"; None if they can be compared.

    Known units are converted. If neither is known they are taken to be one, unless both the rate
    of events and the length of follow-up say otherwise.
    """
    if panel.unit and unit:
        return None
    if panel.unit:
        return f"the panel was trained in {panel.unit}, and the unit of this follow-up is not known"
    if unit:
        return f"this follow-up is in {unit}, and the unit of the panel's is not known"
    return _sign_of_another_unit(panel, times, events)


def _sign_of_another_unit(panel: SurvivalCalibration, times: Floats, events: Mask) -> str | None:
    """Say so if both the rate of events and the length of follow-up are far from the panel's."""
    if not (len(panel.times) and panel.hazards[-1] > 0 and events.any()):
        return None
    # The panel's last round time is at least half of its longest follow-up.
    last, longest = float(panel.times[-1]), float(times.max())
    training_rate = np.median((panel.hazards / panel.times)[panel.hazards > 0])
    rate = events.sum() / times.sum() / training_rate
    is_shorter = rate > _RATE_RATIO and longest < last / _LENGTH_RATIO
    is_longer = rate < 1 / _RATE_RATIO and longest > last * _LENGTH_RATIO
    if not (is_shorter or is_longer):
        return None
    example = "years against months" if is_shorter else "months against years"
    return (
        f"follow-up here runs to {longest:.4g} and in training to {last:g} or a little more, with "
        f"events about {max(rate, 1 / rate):.0f} times as {'fast' if is_shorter else 'slow'}: that "
        f"is likely a difference of unit, such as {example}"
    )


def time_unit_note(panel: Calibration, cohort: Cohort) -> str | None:
    """What to tell a user whose follow-up could not be set against the panel's, if it could not."""
    follow_up = cohort.numeric
    if not isinstance(panel, SurvivalCalibration) or not isinstance(follow_up, FollowUp):
        return None
    if not (cause := why_times_differ(panel, follow_up.times, follow_up.events, follow_up.unit)):
        return None
    remedy = "Say what it is with `time_unit=`."
    if panel.unit is None:
        remedy = "Fit the panel again with `time_unit=`, and give that option here too."
    return (
        f"Predicted survival was not compared with what happened, since {cause}. The C-index and "
        f"hazard ratios do not depend on the unit. {remedy}"
    )
