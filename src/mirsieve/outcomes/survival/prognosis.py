"""How well a score foretold survival in patients it had not seen."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.estimate import UNKNOWN, Estimate
from mirsieve.core.options.numeric_outcomes import TimeUnit
from mirsieve.core.wording import percent
from mirsieve.outcomes.classes.curves import NetBenefit
from mirsieve.outcomes.classes.roc import Roc
from mirsieve.outcomes.survival.kaplan_meier import Curve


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
