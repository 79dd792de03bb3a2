"""A prognostic score beside the clinical variables: how it goes with each, and within stage."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.special import chdtrc, stdtr

from mirsieve.core.arrays import Floats, Ints
from mirsieve.evaluate.evaluation import Judged
from mirsieve.evaluate.subgroups import groups_of, is_measurement
from mirsieve.outcomes.predictions import Predictions, standard_scores, totals
from mirsieve.outcomes.regression import interval_columns
from mirsieve.outcomes.survival.outcome import Survival
from mirsieve.outcomes.survival.prognosis import RiskGroups, first_rows, risk_groups

_FEWEST_FOR_TEST = 5  # patients
_SUBSTAGE = re.compile(r"((?:stage\W*)?(?:IV|I{1,3}|[1-4]))[abc][1-3]?", re.IGNORECASE)


def main_stages(stages: pd.Series[Any]) -> pd.Series[Any]:
    """Each substage as its stage, by which papers give their results. Other values stay.

    >>> main_stages(pd.Series(["Stage IIIA", "Stage III", "Stage IA2", "T1a"])).tolist()
    ['Stage III', 'Stage III', 'Stage I', 'T1a']
    """
    matches = {stage: _SUBSTAGE.fullmatch(str(stage)) for stage in stages.dropna().unique()}
    return stages.replace({stage: match[1] for stage, match in matches.items() if match})


# The score against each clinical variable


@dataclass(frozen=True, eq=False)
class Association:
    """How the score goes with one clinical variable. Each patient has one score."""

    variable: str
    scores: dict[str, Floats]  # by group; a measurement is split at its median
    test: str  # "Spearman" for a measurement, and otherwise "Kruskal-Wallis"
    correlation: float  # Spearman's, or NaN
    p_value: float

    def lines(self) -> list[dict[str, Any]]:
        """For each group, its patients and the quartiles of their scores, and the test."""
        test = {"test": self.test, "correlation": self.correlation, "p_value": self.p_value}
        lines = []
        for group, scores in self.scores.items():
            lower, median, upper = np.quantile(scores, [0.25, 0.5, 0.75])
            quartiles = {"median": median, "lower_quartile": lower, "upper_quartile": upper}
            names = {"variable": self.variable, "group": group}
            lines.append({**names, "n_patients": len(scores), **quartiles, **test})
        return lines


def associations(score: Predictions, columns: pd.DataFrame) -> list[Association]:
    """Test the score, in SD and averaged over a patient's samples and repeats, against each column.

    ``columns`` has a row for each of the data's.
    """
    rows = first_rows(score)
    patients = score.patients[rows]
    sums = totals(score.patients, score.weights * standard_scores(score)[:, 0])
    scores = sums[patients] / totals(score.patients, score.weights)[patients]
    results = []
    for name, values in columns.iloc[score.rows[rows]].items():
        known = values.notna().to_numpy()
        groups = {group: scores[members] for group, members in groups_of(values, most=None)}
        if len(groups) < 2 or known.sum() < _FEWEST_FOR_TEST or not np.ptp(scores[known]):
            continue
        if is_measurement(values):
            test = "Spearman", *_spearman(scores[known], values.to_numpy()[known])
        else:
            codes = pd.factorize(values[known])[0]
            test = "Kruskal-Wallis", math.nan, _kruskal_wallis(scores[known], codes)
        results.append(Association(str(name), groups, *test))
    return results


# These two are a few lines each, and importing scipy.stats for them would take as long as a fit.


def _spearman(first: Floats, second: Floats) -> tuple[float, float]:
    """The correlation of ranks, and its p-value by Student's t."""
    correlation = float(np.corrcoef(_ranks(first), _ranks(second))[0, 1])
    freedom = len(first) - 2
    t = abs(correlation) * math.sqrt(freedom / max(1 - correlation**2, 1e-300))
    return correlation, float(2 * stdtr(freedom, -t))


def _kruskal_wallis(values: Floats, codes: Ints) -> float:
    """The p-value of H, which is n - 1 times the share of the ranks' variance between groups."""
    deviations = _ranks(values) - (len(values) + 1) / 2
    between = (totals(codes, deviations) ** 2 / np.bincount(codes)).sum()
    statistic = (len(values) - 1) * between / (deviations @ deviations)
    return float(chdtrc(codes.max(), statistic))


def _ranks(values: Floats) -> Floats:
    return np.asarray(pd.Series(values).rank(), np.float64)


# Survival by risk group, within each stage


@dataclass(frozen=True, eq=False)
class Stratum:
    """The low- and high-risk groups among the patients of one stage, or of any other group."""

    column: str
    group: str
    risk: RiskGroups

    @property
    def n_patients(self) -> int:
        return sum(group.n_patients for group in self.risk.groups)

    def line(self) -> dict[str, Any]:
        """Its patients and events by risk group, their hazard ratio and the log-rank test."""
        line: dict[str, Any] = {"column": self.column, "group": self.group}
        line |= dict.fromkeys(["n_low", "events_low", "n_high", "events_high"], 0)
        for group in self.risk.groups:
            line |= {f"n_{group.name}": group.n_patients, f"events_{group.name}": group.n_events}
        ratio = interval_columns("hazard_ratio", self.risk.hazard_ratio)
        return line | ratio | {"log_rank_p": self.risk.log_rank_p}


def strata(judged: Judged, columns: pd.DataFrame) -> list[Stratum]:
    """The panel's own risk groups within each group of the ``columns``, with no new cut point."""
    predictions, results = judged.stacked, []
    if predictions.calls is None:
        return []
    for name, values in columns.items():
        for group, members in groups_of(values, most=None):
            within = predictions.take(members[predictions.rows])
            outcome = cast("Survival", judged.outcome.take(within.rows))
            lifetimes = outcome.lifetimes(within.weights, within.batches)
            results.append(Stratum(str(name), group, risk_groups(within, lifetimes)))
    return results
