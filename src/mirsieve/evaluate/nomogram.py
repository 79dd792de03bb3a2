"""A nomogram: a Cox model of the miRNAs' score and the clinical variables, written as points."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.evaluate.markers import design_of
from mirsieve.evaluate.regression_table import VariableTerms, variable_terms
from mirsieve.learn.clinical import Clinical
from mirsieve.outcomes.predictions import Predictions, each_repeat
from mirsieve.outcomes.survival.cox import cox
from mirsieve.outcomes.survival.kaplan_meier import baseline_hazard
from mirsieve.outcomes.survival.outcome import Survival
from mirsieve.outcomes.survival.prognosis import Horizon
from mirsieve.search.dataset import Dataset

SCORE_AXIS = "miRNA score"
FULL_SCALE = 100  # points, of the variable with the widest effect, as in Harrell's nomograms
_MOST_TICKS = 10


@dataclass(frozen=True)
class Scale:
    """One variable's line of a nomogram: the points for each of its marked values."""

    variable: str
    points: dict[str, float]


@dataclass(frozen=True, eq=False)
class Nomogram:
    """Survival at a horizon is exp(-hazard * exp(total points * ``log_hazard_per_point``))."""

    scales: tuple[Scale, ...]
    log_hazard_per_point: float
    hazards: dict[str, float]  # cumulative at a total of no points, by the horizon's name
    totals: Floats  # round totals that span these patients'
    n_patients: int
    left_out: tuple[str, ...]  # categories with no event, whose hazard has no estimate

    def survival(self, totals: Floats, horizon: str) -> Floats:
        """The chance of no event by the horizon, for each of the ``totals`` of points."""
        chances: Floats = np.exp(
            -self.hazards[horizon] * np.exp(totals * self.log_hazard_per_point)
        )
        return chances

    def total_for(self, survival: Floats, horizon: str) -> Floats:
        """The total points that give each chance of ``survival``."""
        logs: Floats = np.log(-np.log(survival) / self.hazards[horizon])
        return logs / self.log_hazard_per_point

    def points_table(self) -> pd.DataFrame:
        """The ``points`` for each ``value`` of each ``variable``."""
        lines = [(scale.variable, *pair) for scale in self.scales for pair in scale.points.items()]
        return pd.DataFrame(lines, columns=["variable", "value", "points"])

    def survival_table(self) -> pd.DataFrame:
        """Survival at each horizon, by ``total_points``."""
        chances = {
            f"survival_at_{name.replace(' ', '_')}": self.survival(self.totals, name)
            for name in self.hazards
        }
        return pd.DataFrame({"total_points": self.totals, **chances})


def nomogram(
    data: Dataset, score: Predictions, clinical: Clinical, horizons: Sequence[Horizon]
) -> Nomogram | None:
    """Fit the model to the patients for whom every variable is known, and scale it to points.

    The score keeps its own unit, and coefficients and baselines are means over any repeats. None if
    a term has no estimate.
    """
    clinical, left_out = _without_eventless(data, clinical)
    variables, design = variable_terms(data, clinical)
    variables = [variable for variable in variables if set(variable.terms) & set(design.names)]
    score = score.take(design.complete[score.rows])
    outcome = cast("Survival", data.outcome.take(score.rows))
    if not (variables and horizons and outcome.events.any()):
        return None
    clinical_terms = design.values[(design.complete.cumsum() - 1)[score.rows]]
    terms = np.hstack([score.scores, clinical_terms])
    lifetimes = outcome.lifetimes(score.weights, score.batches)
    repeats = [
        (rows, replace(lifetimes.take(rows), weights=weights))
        for rows, weights in each_repeat(score)
    ]
    fits = [cox(terms[rows], repeat) for rows, repeat in repeats]
    if not np.isfinite([fit.errors for fit in fits]).all():
        return None
    slopes = np.mean([fit.coefficients for fit in fits], axis=0)
    scales, per_point, least = _scales(score, variables, slopes, design.names)

    above_least = terms @ slopes - least
    times = np.array([horizon.time for horizon in horizons])
    baselines = [baseline_hazard(above_least[rows], repeat, times) for rows, repeat in repeats]
    hazards = zip(horizons, np.mean(baselines, axis=0).tolist(), strict=True)
    return Nomogram(
        scales=scales,
        log_hazard_per_point=per_point,
        hazards={horizon.name: hazard for horizon, hazard in hazards if hazard > 0},
        totals=round_values(max(above_least.min(), 0) / per_point, above_least.max() / per_point),
        n_patients=len(np.unique(score.patients)),
        left_out=left_out,
    )


def _scales(
    score: Predictions, variables: Sequence[VariableTerms], slopes: Floats, terms: Sequence[str]
) -> tuple[tuple[Scale, ...], float, float]:
    """Each variable's line, the log hazard of one point, and the log hazard of no points.

    ``slopes`` are the score's and then those of the clinical ``terms``.
    """
    ticks = round_values(score.scores.min(), score.scores.max())
    log_hazards = {SCORE_AXIS: {f"{tick:g}": slopes[0] * tick for tick in ticks}}
    slope_of = dict(zip(terms, slopes[1:].tolist(), strict=True))
    for variable in variables:
        log_hazards[variable.name] = _log_hazards(variable, score, slope_of)
    least = {name: min(line.values()) for name, line in log_hazards.items()}
    per_point = max(np.ptp(list(line.values())) for line in log_hazards.values()) / FULL_SCALE
    scales = tuple(
        Scale(name, {value: (log - least[name]) / per_point for value, log in line.items()})
        for name, line in log_hazards.items()
    )
    return scales, float(per_point), sum(least.values())


def _without_eventless(data: Dataset, clinical: Clinical) -> tuple[Clinical, tuple[str, ...]]:
    """The variables with gaps for each category in which nobody had the event, and its name."""
    variables, design = design_of(data, clinical)
    has_event = cast("Survival", data.outcome).events & design.complete
    kept, left_out = dict(variables), []
    for name, values in variables.items():
        if values.dtype.kind != "f":
            for category in sorted(set(values[design.complete]) - set(values[has_event])):
                kept[name] = np.where(values == category, np.array(None), kept[name])
                left_out.append(f"{name} = {category}")
    return kept, tuple(left_out)


def _log_hazards(
    variable: VariableTerms, score: Predictions, slope_of: dict[str, float]
) -> dict[str, float]:
    """What each category, or each of a few round values, adds to the log hazard."""
    if variable.levels:
        is_present = variable.values[score.rows].sum(axis=0) > 0
        named = zip(variable.levels, variable.terms, is_present, strict=True)
        # A category that the other variables determine has no term, as their points cover it.
        effects = {level: slope_of.get(term, 0.0) for level, term, present in named if present}
        return dict(sorted({variable.reference: 0.0, **effects}.items()))
    values, slope = variable.values[score.rows, 0], slope_of[variable.terms[0]]
    ticks = np.unique(values)
    if len(ticks) > 2:
        ticks = round_values(ticks[0], ticks[-1], least_step=1 if variable.is_logged else 0)
    marks = np.exp2(ticks) if variable.is_logged else ticks
    return {f"{mark:.10g}": slope * tick for mark, tick in zip(marks, ticks, strict=True)}


def round_values(low: float, high: float, least_step: float = 0.0) -> Floats:
    """Evenly spaced round numbers, from ``low`` or just below to ``high`` or just above.

    >>> round_values(26, 88).tolist()
    [20.0, 30.0, 40.0, 50.0, 60.0, 70.0, 80.0, 90.0]
    """
    rough = max((high - low) / _MOST_TICKS, least_step, 1e-12)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
    return step * np.arange(math.floor(low / step), math.ceil(high / step) + 1, dtype=np.float64)
