"""How well a score foretold survival in patients it had not seen.

Whether a cohort's follow-up can be set against the times that a panel predicts for.

From out-of-fold scores, or a locked panel's, to a `Prognosis`.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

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
    each_repeat,
    of_score,
    standard_scores,
    wald,
)
from mirsieve.outcomes.predictions import Predictions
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


@dataclass(frozen=True, eq=False)
class RiskGroup:
    """The patients on one side of the cut."""

    name: str
    curve: Curve

    @property
    def n_patients(self) -> int:
        return int(self.curve.at_risk[0])

    @property
    def n_events(self) -> int:
        return int(self.curve.events.sum())


@dataclass(frozen=True)
class Forecast:
    """Some patients' mean predicted survival at a horizon, and their Kaplan-Meier estimate."""

    predicted: float
    observed: Estimate


@dataclass(frozen=True)
class Horizon:
    """The score's worth at one time."""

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
    """Each patient counts once. What cannot be measured is NaN, or not ``known``.

    C, the AUCs, hazard ratios and tests compare within batches; curves and forecasts do not.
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
            **{f"auc_at_{one.name.replace(' ', '_')}": one.auc for one in self.horizons},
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
            (one.name, name, own.predicted, own.observed.value, own.observed.low, own.observed.high)
            for one in self.horizons
            for name, own in [("all", one.overall), *enumerate(one.by_risk, 1)]
            if one.by_risk
        ]
        if forecasts:
            columns = ["horizon", "group", "predicted_survival", "observed_survival", "low", "high"]
            tables["calibration"] = pd.DataFrame(forecasts, columns=columns).set_index("horizon")
        return tables


def _curve_table(curve: Curve) -> pd.DataFrame:
    low, high = curve.band
    columns = {name: getattr(curve, name) for name in ("at_risk", "events", "censored", "survival")}
    return pd.DataFrame(columns | {"low": low, "high": high}, pd.Index(curve.times, name="time"))


# Years and months differ twelvefold, and days and weeks sevenfold. A sicker or healthier cohort may
# differ fourfold in its rate of events, but seldom with a much shorter or longer follow-up too.
_OTHER_RATE, _OTHER_LENGTH = 4.0, 2.0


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
    if not (len(panel.times) and panel.hazards[-1] > 0 and events.any()):
        return None
    # The panel's last round time is at least half of its longest follow-up.
    last, longest = float(panel.times[-1]), float(times.max())
    rate = events.sum() / times.sum() / np.median((panel.hazards / panel.times)[panel.hazards > 0])
    is_shorter = rate > _OTHER_RATE and longest < last / _OTHER_LENGTH
    is_longer = rate < 1 / _OTHER_RATE and longest > last * _OTHER_LENGTH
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

    return list(map(_ratio, adjusted_effects(predictions, covariates, regression)))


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
