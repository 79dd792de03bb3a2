"""One ranking from those of several studies, each of which was ranked alone on its own values.

A miRNA's effect is the random-effects mean over the studies that measure it. With the usual few
studies that mean's own test has almost no power, and would put first the miRNAs that only one study
has. So the order comes from the studies' tests combined, which rewards agreeing in direction.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import Z
from mirsieve.evaluate.meta_analysis import pool
from mirsieve.evaluate.studies import study_names
from mirsieve.learn.univariate import Evidence, evidence
from mirsieve.study.cohort import Cohort
from mirsieve.study.values.studies import columns_across

if TYPE_CHECKING:
    from mirsieve.workflows.rank import RankResult

_LEAST_P = 1e-300  # a smaller p-value, or 0, has no finite z
_Transform = Callable[[Any], Any]
# To the scale on which an effect is about normal, and back. Differences need neither.
_SCALES: dict[str, tuple[_Transform, _Transform]] = {
    "hazard_ratio": (np.log, lambda log: np.exp(np.clip(log, -700, 700))),
    "correlation": (np.arctanh, np.tanh),
}


@dataclass(frozen=True, eq=False)
class PooledRanking:
    """What a `RankResult` of several studies is made of."""

    names: pd.Index
    tests: Evidence
    columns: dict[str, Any]  # of the table, each in the order of ``names``
    by_study: pd.DataFrame  # a row for each miRNA in each study that tested it
    values: pd.DataFrame
    in_deviations: bool  # whether effects are in standard deviations, for want of a common unit


def studies_apart(cohort: Cohort) -> dict[str, Cohort]:
    """Each study by its short name, with its own values.

    A patient who is in several stays in the largest only.
    """
    short_name = study_names(cohort)
    studies = {short_name[name]: study for name, study in cohort.each_study().items()}
    seen: set[str] = set()
    for name in sorted(studies, key=lambda name: -len(studies[name].patients)):
        studies[name] = studies[name].take(~studies[name].patients.isin(seen).to_numpy())
        seen |= set(studies[name].patients)
    return {name: study for name, study in studies.items() if len(study.patients)}


def pooled_ranking(cohort: Cohort, rankings: Mapping[str, RankResult]) -> PooledRanking:
    """Pool the ``rankings`` of a cohort's studies, over every miRNA that any of them tested."""
    effects = {ranking.effect for ranking in rankings.values()}
    in_deviations = "difference" in effects
    effect = "difference" if in_deviations else effects.pop()
    own_names = columns_across(cohort.studies).rename(columns=study_names(cohort))
    by_study = pd.concat(
        _rows_of(study, ranking, own_names[study], effect) for study, ranking in rankings.items()
    )

    def wide(column: str) -> pd.DataFrame:
        """(studies, miRNAs)"""
        return by_study.pivot(index="study", columns="mirna", values=column)

    estimates = wide(effect)
    forward, back = _SCALES.get(effect, (np.asarray, np.asarray))
    low, high = (forward(wide(limit).to_numpy()) for limit in ("low", "high"))
    with np.errstate(invalid="ignore"):  # a miRNA that one class lacks has no finite ratio
        pooled = pool(forward(estimates.to_numpy()), ((high - low) / (2 * Z)) ** 2)
    columns = {effect: back(pooled.estimate), "low": back(pooled.low), "high": back(pooled.high)}
    values = _values(cohort, rankings, own_names.loc[estimates.columns])
    if cohort.labels is not None:
        columns |= _class_columns(cohort, values, pooled.estimate, wide("auc"))
    columns |= {"n_studies": pooled.n_studies, "i2": pooled.i2}
    columns["pooled_p_value"] = np.where(pooled.n_studies > 1, pooled.p_value, np.nan)
    columns |= {f"{effect}_{study}": row.to_numpy() for study, row in estimates.iterrows()}
    tests = _combined(wide("statistic"), wide("p_value"), wide("n_patients"))
    return PooledRanking(estimates.columns, tests, columns, by_study, values, in_deviations)


def _rows_of(
    study: str, ranking: RankResult, own_names: pd.Series[str], effect: str
) -> pd.DataFrame:
    """A study's figures for each miRNA that it tested, under the name that all studies share."""
    table = ranking.table.rename(columns={ranking.effect: effect}).dropna(subset="p_value")
    figures = table.filter([effect, "low", "high", "auc", "statistic", "p_value"])
    if effect == "difference":
        log2_per_step = 1.0 if ranking.as_stored else ranking.cohort.units.to_log2 or 1.0
        values = ranking.values[table.index]
        within_classes = values - values.groupby(ranking.cohort.labels).transform("mean")
        spreads = within_classes.std(ddof=2) * log2_per_step
        figures[[effect, "low", "high"]] = figures[[effect, "low", "high"]].div(spreads, axis=0)
    tested = own_names[own_names.isin(table.index)]
    who = {
        "mirna": tested.index,
        "study": study,
        "measured_as": tested.to_numpy(),
        "n_patients": ranking.patients.nunique(),
    }
    return pd.concat([pd.DataFrame(who), figures.loc[tested].reset_index(drop=True)], axis=1)


def _combined(statistics: pd.DataFrame, p_values: pd.DataFrame, sizes: pd.DataFrame) -> Evidence:
    """Stouffer's test: the sum of the studies' signed z, each weighted by the root of its size."""
    signed = np.sign(statistics.to_numpy()) * -ndtri(p_values.to_numpy().clip(_LEAST_P) / 2)
    n_patients = sizes.to_numpy(dtype=np.float64)
    z = np.nansum(np.sqrt(n_patients) * signed, axis=0) / np.sqrt(np.nansum(n_patients, axis=0))
    return evidence(z, lambda: 2 * ndtr(-np.abs(z)))


def _values(
    cohort: Cohort, rankings: Mapping[str, RankResult], own_names: pd.DataFrame
) -> pd.DataFrame:
    """The values that were tested, NaN where a study lacks a miRNA.

    Unless they are as stored, each study is shifted to the studies' mean level. Its level is midway
    between its classes, so that its mix of classes does not move it.
    """
    tables = [
        ranking.values.reindex(columns=own_names[study]).set_axis(own_names.index, axis=1)
        for study, ranking in rankings.items()
    ]
    if any(ranking.as_stored for ranking in rankings.values()):
        return pd.concat(tables)
    labels = cohort.labels
    levels = [
        (table if labels is None else table.groupby(labels).mean()).mean() for table in tables
    ]
    common = pd.DataFrame(levels).mean()
    return pd.concat(table - level + common for table, level in zip(tables, levels, strict=True))


def _class_columns(
    cohort: Cohort, values: pd.DataFrame, changes: Floats, aucs: pd.DataFrame
) -> dict[str, Any]:
    """The mean of the studies' AUCs, the class with more RNA, and the classes' means."""
    first, last = cohort.classes
    means = values.groupby(cohort.labels).mean()
    return {
        "auc": aucs.mean().to_numpy(),
        "highest_in": np.where(changes > 0, last, np.where(changes < 0, first, np.array(None))),
        **{f"mean_{name}": means.loc[name].to_numpy() for name in cohort.classes},
    }
