"""One ranking from those of several studies, each of which was ranked alone on its own values.

A miRNA's effect is the random-effects mean over the studies that measure it. With the usual few
studies that mean's own test has almost no power, and would put first the miRNAs that only one study
has. So the order comes from the studies' tests combined, which rewards agreeing in direction.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from mirsieve.core.arrays import Floats
from mirsieve.core.estimate import Z
from mirsieve.core.wording import listed
from mirsieve.evaluate.meta_analysis import pool
from mirsieve.evaluate.studies import study_names
from mirsieve.learn.univariate import Evidence, evidence
from mirsieve.study.cohort import Cohort
from mirsieve.study.values.studies import columns_across
from mirsieve.workflows.rank_result import RankResult, ranked_table

_LEAST_P = 1e-300  # a smaller p-value, or 0, has no finite z
_Transform = Callable[[Any], Any]
# To the scale on which an effect is about normal, and back. Differences need neither.
_SCALES: dict[str, tuple[_Transform, _Transform]] = {
    "hazard_ratio": (np.log, lambda log: np.exp(np.clip(log, -700, 700))),
    "correlation": (np.arctanh, np.tanh),
}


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


def pooled_ranking(
    cohort: Cohort, rankings: Mapping[str, RankResult], remarks: list[str]
) -> RankResult:
    """Pool the ``rankings`` of a cohort's studies, over every miRNA that any of them tested."""
    effects = {ranking.effect for ranking in rankings.values()}
    effect = "difference" if "difference" in effects else effects.pop()
    own_names = columns_across(cohort.studies).rename(columns=study_names(cohort))
    by_study = pd.concat(
        _rows_of(study, ranking, own_names[study], effect) for study, ranking in rankings.items()
    )
    values = _values(cohort, rankings, own_names.loc[sorted(set(by_study["mirna"]))])
    table = _pooled_table(cohort, by_study, values, effect)
    adjustment = _how_pooled(cohort, rankings, table, effect)
    notes = [
        " ".join([f"{name}: {ranking.test}.", *ranking.notes]) for name, ranking in rankings.items()
    ]
    places = table.index.get_indexer(pd.Index(by_study["mirna"]))
    first = next(iter(rankings.values()))
    return RankResult(
        cohort=cohort,
        method=first.method,
        test="Stouffer's test over the studies",
        table=table,
        values=values,
        patients=cohort.patients.loc[values.index],
        paired=all(ranking.paired for ranking in rankings.values()),
        as_stored=first.as_stored,
        adjustment=adjustment,
        notes=(*notes, *remarks, adjustment),
        by_study=by_study.iloc[places.argsort(kind="stable")].reset_index(drop=True),
    )


def _pooled_table(
    cohort: Cohort, by_study: pd.DataFrame, values: pd.DataFrame, effect: str
) -> pd.DataFrame:
    """Each miRNA's random-effects mean, its combined test, and each study's own effect."""

    def wide(column: str) -> pd.DataFrame:
        """(studies, miRNAs), both in order of name."""
        return by_study.pivot(index="study", columns="mirna", values=column)

    estimates = wide(effect)
    forward, back = _SCALES.get(effect, (np.asarray, np.asarray))
    low, high = (forward(wide(limit).to_numpy()) for limit in ("low", "high"))
    with np.errstate(invalid="ignore"):  # a miRNA that one class lacks has no finite ratio
        pooled = pool(forward(estimates.to_numpy()), ((high - low) / (2 * Z)) ** 2)
    columns = {effect: back(pooled.estimate), "low": back(pooled.low), "high": back(pooled.high)}
    if cohort.labels is not None:
        columns |= _class_columns(cohort, values[estimates.columns], pooled.estimate, wide("auc"))
    columns |= {"n_studies": pooled.n_studies, "i2": pooled.i2}
    columns["pooled_p_value"] = np.where(pooled.n_studies > 1, pooled.p_value, np.nan)
    columns |= {f"{effect}_{study}": row.to_numpy() for study, row in estimates.iterrows()}
    tests = _combined(wide("statistic"), wide("p_value"), wide("n_patients"))
    return ranked_table(estimates.columns, tests, columns)


def _how_pooled(
    cohort: Cohort, rankings: Mapping[str, RankResult], table: pd.DataFrame, effect: str
) -> str:
    """A few sentences on what the pooled figures mean, and on which studies they rest."""
    text = (
        f"Each of {len(rankings)} studies was tested alone. p and q say whether a miRNA has an "
        "effect in these studies. Its interval is for the mean over studies like them (random "
        "effects), so it may include no effect where they are few or disagree."
    )
    if n_lone := int((table["n_studies"][table["q_value"] <= 0.05] == 1).sum()):
        text += f" Of those with q up to 0.05, one study alone is behind {n_lone:,}."
    if left_out := sorted(study_names(cohort).values() - rankings.keys()):
        text += f" Left out, as it cannot be ranked alone: {listed(left_out)}."
    if effect == "difference":
        text += " The studies share no unit, so differences are in standard deviations."
    return text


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
    return pd.DataFrame(who).join(figures, on="measured_as")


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
