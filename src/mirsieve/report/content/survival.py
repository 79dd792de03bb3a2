"""What a report shows of survival: the `sections.View` of that outcome."""

from __future__ import annotations

import math
from functools import partial
from typing import cast

from mirsieve.core.wording import counted, listed
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.results import Result
from mirsieve.outcomes.calibration import SurvivalCalibration
from mirsieve.outcomes.survival.prognosis import Prognosis
from mirsieve.report.content.blocks import Exhibit, Listing, Number, ReportSection
from mirsieve.report.figures.survival import (
    adjusted_ratios,
    hazard_ratios,
    holds_clinical,
    kaplan_meier,
    prognosis_of,
    survival_calibration,
)
from mirsieve.report.formatting import (
    NONE,
    TimeAxis,
    fixed,
    p_value,
    percent,
    ratio,
    significant,
    with_interval,
)
from mirsieve.study.cohort import FollowUp

MAIN_FIGURE: tuple[str, ...] = ("kaplan_meier", "survival_calibration", "hazard_ratios")


def subject(judged: Judged) -> str:
    """``survival``, with the name of the event's column."""
    return f"survival ({judged.outcome.name})"


def outcome_summary(judged: Judged) -> str:
    """Events and the median follow-up."""
    prognosis = prognosis_of(judged)
    events = counted(prognosis.n_events, "event")
    if math.isnan(prognosis.median_follow_up):
        return events
    return f"{events}, median follow-up {_time_in_words(prognosis.median_follow_up, judged)}"


def numbers(judged: Judged) -> list[Number]:
    """C, the hazard ratio, and the AUC at the last horizon."""
    prognosis = prognosis_of(judged)
    return [
        Number("C-index", prognosis.c_index),
        Number("Hazard ratio per SD", prognosis.hazard_ratio, ratio),
        *(Number(f"AUC at {horizon.name}", horizon.auc) for horizon in prognosis.horizons[-1:]),
    ]


def sections(judged: Judged) -> list[ReportSection]:
    """Risk groups and hazard ratios, and then survival at the horizons."""
    prognosis = prognosis_of(judged)
    blocks: list[Exhibit | Listing] = [_kaplan_meier(judged)] if prognosis.groups else []
    blocks += [_hazard_ratios(judged)] if prognosis.hazard_ratio.known else []
    blocks += [_risk_group_listing(judged)] if prognosis.groups else []
    first = ReportSection("performance", "How well it works", blocks, gist="Risk groups")
    if not prognosis.horizons:
        return [first]
    blocks, text = [_horizon_listing(prognosis)], ""
    if any(horizon.by_risk for horizon in prognosis.horizons):
        legend = (
            "Patients are grouped by predicted survival. Points are each group's Kaplan-Meier "
            "estimate, with its 95% interval; the diagonal is ideal."
        )
        draw = partial(survival_calibration, judged)
        blocks.insert(0, Exhibit("survival_calibration", "Calibration", draw, legend))
    elif prognosis.groups and prognosis.unit is None:
        text = "To check the panel's predictions of survival, name the unit with `time_unit=`."
    gist = "AUC and calibration"
    return [first, ReportSection("horizons", "Survival at set times", blocks, text, gist=gist)]


def _time_in_words(time: float, judged: Judged) -> str:
    """A time, in the unit that this cohort's figures use."""
    follow_up = cast("FollowUp", judged.cohort.numeric)
    return TimeAxis.of(float(follow_up.times.max()), follow_up.unit).written(time)


def _kaplan_meier(judged: Judged) -> Exhibit:
    legend = "Kaplan-Meier estimates with 95% bands; ticks mark censoring. "
    if judged.cross_validated:
        legend += (
            "Each patient was put in a group by a panel, and a cut point, learned without them, in "
            "the first repeat. The log-rank test allows for the overlap of training sets."
        )
    else:
        legend += "The cut point is the panel's own, from its training patients."
    return Exhibit("kaplan_meier", "Survival by risk group", partial(kaplan_meier, judged), legend)


def _hazard_ratios(judged: Judged) -> Exhibit:
    prognosis = prognosis_of(judged)
    unseen = "out-of-fold " if judged.cross_validated else ""
    legend = f"Cox regressions on the {unseen}score, with 95% intervals. SD is a standard deviation"
    legend += ", and high risk is against low." if prognosis.groups else "."
    if adjusted_ratios(judged):
        legend += " A number's ratio is for one unit, and a category's against the commonest."
        if holds_clinical(judged):
            legend += " The score holds the clinical variables; the miRNAs are its other part."
    legend += f" {_proportional_hazards_in_words(prognosis)}"
    return Exhibit("hazard_ratios", "Hazard ratios", partial(hazard_ratios, judged), legend)


def _proportional_hazards_in_words(prognosis: Prognosis) -> str:
    """What the test of proportional hazards found, in a sentence."""
    p = prognosis.proportional_hazards_p
    if math.isnan(p):
        return "There were too few events to check that hazards are proportional."
    if p < 0.05:
        return (
            f"The score's hazard ratio changes with time ({p_value(p)}), so it is an average over "
            "the follow-up; the figures at set times say more."
        )
    return f"There is no sign that the score's hazard ratio changes with time ({p_value(p)})."


def _risk_group_listing(judged: Judged) -> Listing:
    """The size, events and survival of each risk group."""
    prognosis = prognosis_of(judged)
    rows = {"Patients": [f"{group.n_patients:,}" for group in prognosis.groups]}
    rows["Events"] = [f"{group.n_events:,}" for group in prognosis.groups]
    rows["Median survival"] = [
        _time_in_words(group.curve.median, judged) for group in prognosis.groups
    ]
    for horizon in prognosis.horizons:
        estimates = (group.curve.at(horizon.time) for group in prognosis.groups)
        rows[f"Survival at {horizon.name}"] = [
            with_interval(estimate, percent) for estimate in estimates
        ]
    names = [f"{group.name.capitalize()} risk" for group in prognosis.groups]
    cells = [{"": title, **dict(zip(names, row, strict=True))} for title, row in rows.items()]
    return Listing("Risk groups", cells, "Survival is the share free of the event.")


def _horizon_listing(prognosis: Prognosis) -> Listing:
    """The AUC, and predicted against observed survival, at each horizon."""
    rows = [
        {
            "Time": horizon.name,
            "AUC": with_interval(horizon.auc),
            "Predicted": percent(horizon.overall.predicted) if horizon.by_risk else NONE,
            "Observed": with_interval(horizon.overall.observed, percent),
        }
        for horizon in prognosis.horizons
    ]
    note = (
        "The AUC sets those who had the event by that time against those who had not, weighted for "
        "censoring. Predicted and observed are the survival of all patients."
    )
    return Listing("Accuracy at each time", rows, note)


def answers(result: Result) -> dict[str, str]:
    """Sentences for the checklist, by fact, and under ``score`` how to read the equation."""
    prognosis = prognosis_of(result)
    follow_up = cast("FollowUp", result.cohort.numeric)
    calibration = cast("SurvivalCalibration", result.panel.calibration)
    names = calibration.horizon_names
    at_horizons = f", and survival at {listed(names)}" if names else ""
    score = (
        f"The score is a log hazard ratio, and the risk is high above {fixed(calibration.cut, 4)}."
    )
    if names:
        hazards = calibration.hazards[calibration.horizons]
        constants = listed(
            f"{significant(hazard, 4)} at {name}"
            for hazard, name in zip(hazards, names, strict=True)
        )
        score += (
            f" Survival is exp(\N{MINUS SIGN}H \N{MULTIPLICATION SIGN} exp(score)), where H is "
            f"{constants}."
        )
    estimates = [f"C-index {with_interval(prognosis.c_index)}"]
    estimates += [
        f"AUC at {horizon.name} {with_interval(horizon.auc)}" for horizon in prognosis.horizons
    ]
    per_sd = with_interval(prognosis.hazard_ratio, ratio)
    between_groups = with_interval(prognosis.group_hazard_ratio, ratio)
    facts = {
        "outcome": (
            f"Time to the event in {follow_up.name}, from {listed(follow_up.columns[:-1])}; those "
            "without it are censored at their last follow-up."
        ),
        "measures": (
            "Harrell's C, time-dependent AUCs, hazard ratios, Kaplan-Meier curves and calibration."
        ),
        "output": (
            f"A log hazard ratio, a risk group{at_horizons}. The cut point is the median of "
            "training patients' inner out-of-fold scores."
        ),
        "performance": f"Out of fold, with 95% intervals: {'; '.join(estimates)}.",
        "score": score,
        "follow_up": f"{counted(prognosis.n_patients, 'patient')}, {outcome_summary(result)}.",
        "univariable": (
            f"Hazard ratio {per_sd} per standard deviation of the score, and {between_groups} for "
            f"high against low risk (log-rank {p_value(prognosis.log_rank_p)})."
        ),
        "assumptions": _proportional_hazards_in_words(prognosis),
    }
    if adjusted := adjusted_ratios(result):
        ratios = (f"{term} {with_interval(effect, ratio)}" for term, effect in adjusted.items())
        facts["multivariable"] = f"Hazard ratios in one Cox model: {'; '.join(ratios)}."
    return facts
