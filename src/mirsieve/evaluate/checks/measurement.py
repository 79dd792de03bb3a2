"""Checks of how the samples were measured.

Whether depth, detection rate, missing values or spike-ins follow the outcome, and which samples
are unlike the rest of their class. No sample is ever dropped.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.options.words import FEW_MIRNAS, LEAST_TYPICAL_CT
from mirsieve.core.wording import counted, listed
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.evaluate.checks.factors import (
    FALSE_ALARMS,
    MAD_TO_DEVIATION,
    Association,
    Factor,
    Screen,
    binned,
    examine,
    examine_level,
    following,
)
from mirsieve.evaluate.stability import Levels
from mirsieve.learn.detection import is_detected
from mirsieve.mirnas.names import is_spike_in
from mirsieve.outcomes.base import Terms
from mirsieve.search.dataset import Dataset

# These limits are judgements, made so that a clean cohort is seldom flagged.
_FEWEST_FOR_MEDIAN = 10  # miRNAs, for a sample's overall level
_MOST_FOR_LEVEL = 300  # the most often detected miRNAs, which bounds the time
_LEAST_SHIFT = 0.5  # of a miRNA's own spread: less is what any normalisation leaves
_LEAST_DETECTION_SPREAD = 0.01  # a standard deviation of the share detected
_FEWEST_GAPS = 3  # samples with a miRNA missing, and with it present, to test that

# A spike-in has failed in a sample if it is this many robust deviations off, and this many cycles.
_SPIKE_DEVIATIONS, _LEAST_DEPARTURE = 3.5, 2.0
_MOST_SPREAD = 1.0  # a robust deviation of a spike-in, in doublings
_LEAST_COUNT, _LAST_CYCLE = 100, 33  # beyond these a probe reads background: nothing was added

_FEWEST_FOR_PROFILE = 10  # miRNAs
_MOST_FOR_PROFILE = 200  # the most abundant, whose levels depend least on depth
_OUTLIER_DEVIATIONS, _LEAST_RATIO = 4.0, 2.0  # see `find_outliers`
_MANY = 0.05  # of the samples: more that failed or lie far out make a warning


def check_level(context: Context) -> Finding | None:
    """Whether the amount of RNA read, or the share of miRNAs detected, follows the outcome.

    It does not apply to a few normalised markers, nor to studies put on another's platform.
    """
    data, terms = context.data, context.data.outcome.terms
    if data.anchored is not None:
        return None
    measures = _measures(data, is_raw=context.panel.normaliser.method == "none")
    if not measures:
        return None
    factors = [
        examine_level(name, values, context)
        for name, values in measures.items()
        if values is not None
    ]
    flagged = following(factors)
    serious = [factor for factor in flagged if factor.explains_panel]
    status: Status = "ok"
    line = f"There is no clear link between {terms.noun} and {listed(measures, joiner='or')}."
    if flagged:
        worst = min(serious or flagged, key=lambda factor: factor.auc_within or 0.0)
        status = "warning" if serious or worst.weakens_panel else "note"
        line = f"The samples' {listed(factor.name for factor in flagged)} "
        line += f"{'go' if flagged[1:] else 'goes'} with {terms.noun}. {worst.in_words(terms)}"
    screen = Screen(tuple(factors), tuple(flagged), tuple(serious))
    return Finding(
        "level",
        "Depth and detection",
        status,
        line,
        in_verdict=status == "warning",
        confounders=tuple(factor.name for factor in serious),
        summary=screen.figures(),
        tables={"level": pd.DataFrame(screen.figures())},
        details=screen,
    )


def _measures(data: Dataset, is_raw: bool) -> dict[str, Floats | None]:
    """The samples' depth or level, and detection rate; None for one that hardly varies."""
    measures: dict[str, Floats | None] = {}
    n_mirnas = len(data.names)
    seen = is_detected(data.values, data.scale, least_share=0)
    if data.scale == "counts" and n_mirnas >= _FEWEST_FOR_MEDIAN:
        depth = data.values.sum(axis=1, where=seen)
        logs = np.log2(depth.clip(1))
        measures["sequencing depth"] = logs if logs.std() > 0.01 else None
    elif n_mirnas >= _FEWEST_FOR_MEDIAN or (is_raw and n_mirnas > 2 and _are_raw_cts(data)):
        name = "overall Ct level" if data.scale == "ct" else "overall level"
        measures[name] = _overall_level(data, seen)
    if n_mirnas >= FEW_MIRNAS:
        # Where a gap means "not measured", it says nothing of detection.
        unmeasured = np.isnan(data.values) if data.missing == "impute" else data.not_run
        n_measured = n_mirnas - (0 if unmeasured is None else unmeasured.sum(axis=1))
        rate = 100 * seen.sum(axis=1) / np.maximum(n_measured, 1)
        measures["detection rate"] = rate if rate.std() > 100 * _LEAST_DETECTION_SPREAD else None
    return measures


def _are_raw_cts(data: Dataset) -> bool:
    return data.scale == "ct" and bool(np.nanmedian(data.values) >= LEAST_TYPICAL_CT)


def _overall_level(data: Dataset, seen: Mask) -> Floats | None:
    """The median departure from the usual level, which a few true markers do not move."""
    columns = np.argsort(-seen.sum(axis=0), kind="stable")[:_MOST_FOR_LEVEL]
    columns = columns[seen[:, columns].mean(axis=0) >= 0.5]
    if not len(columns):
        return None
    levels = pd.DataFrame(data.values[:, columns]).where(seen[:, columns])
    logs = pd.DataFrame(np.log2(levels)) if data.scale in ("counts", "linear") else levels
    departures = logs - logs.mean()
    level = departures.median(axis=1)
    if level.std() < _LEAST_SHIFT * departures.sub(level, axis=0).std().median():
        return None
    return level.to_numpy(dtype=np.float64)


@dataclass(frozen=True)
class _MissingValues:
    """What one kind of missing value has to do with the outcome."""

    p_values: dict[str, float] = field(default_factory=dict)  # of the miRNAs that follow it
    status: Status = "ok"
    sentences: tuple[str, ...] = ()
    confounds: bool = False


def check_gaps(context: Context) -> Finding | None:
    """Whether it is where the values are missing, and not what they are, that follows the outcome.

    It looks at wells that were not measured, in any miRNA; and those not detected, in the panel's.
    """
    data, noun = context.data, context.data.outcome.terms.noun
    is_missing = np.isnan(data.values)
    is_unmeasured = is_missing if data.missing == "impute" else data.not_run
    if is_unmeasured is None:
        is_unmeasured = np.zeros_like(is_missing)
    is_marker = np.isin(data.names, context.panel.markers)
    is_undetected = is_missing & is_marker & ~is_unmeasured
    if not (is_undetected.any() or is_unmeasured.any()):
        return None
    unmeasured = _not_measured(is_unmeasured, context)
    undetected = _not_detected(is_undetected, context)
    status = undetected.status if unmeasured.status == "ok" else unmeasured.status
    rows = [(name, "not measured", p) for name, p in unmeasured.p_values.items()]
    rows += [(name, "not detected", p) for name, p in undetected.p_values.items()]
    table = pd.DataFrame(rows, columns=["mirna", "gaps", "p_value"]).set_index("mirna")
    line = " ".join(unmeasured.sentences + undetected.sentences)
    return Finding(
        "gaps",
        "Missing values",
        status,
        line or f"There is no clear link between {noun} and the gaps.",
        in_verdict=status == "warning",
        confounders=("the gaps",) if unmeasured.confounds else (),
        summary={
            "not_measured": list(unmeasured.p_values),
            "not_detected": list(undetected.p_values),
        },
        tables={"gaps": table} if rows else {},
    )


def _not_measured(wells: Mask, context: Context) -> _MissingValues:
    """A warning if the wells that were not run follow the outcome, by miRNA or in their share."""
    if not wells.any():
        return _MissingValues()
    p_values = _gaps_following_outcome(context.data, wells)
    share = examine("the share of values missing", binned(wells.mean(axis=1)), context)
    if not p_values and not share.follows_outcome(FALSE_ALARMS):
        return _MissingValues()
    which = f", in {counted(len(p_values), 'miRNA')} ({listed(p_values, 3)})" if p_values else ""
    sentences = [
        f"Missing values go with {context.data.outcome.terms.noun}{which}.",
        "Those were not measured, and were filled in with a neutral value.",
    ]
    confounds = False
    if members := [name for name in p_values if name in context.panel.markers]:
        sentences.append(f"In the panel: {listed(members)}.")
        factor = _gap_in(members[0], wells, context)
        confounds = factor.accounts_for_panel and factor.explains_panel
    return _MissingValues(p_values, "warning", tuple(sentences), confounds)


def _not_detected(wells: Mask, context: Context) -> _MissingValues:
    """A marker's detection may truly follow the outcome, so it warns only if that is the panel."""
    p_values = _gaps_following_outcome(context.data, wells)
    if not p_values:
        return _MissingValues()
    clearest = _gap_in(next(iter(p_values)), wells, context)
    sentence = (
        f"Gaps in the panel's {listed(p_values, 3)} go with {context.data.outcome.terms.noun}, "
        'and count as not detected. If those wells were not run, give `missing="impute"`.'
    )
    status: Status = "warning" if clearest.accounts_for_panel else "note"
    return _MissingValues(p_values, status, (sentence,))


def _gaps_following_outcome(data: Dataset, gaps: Mask) -> dict[str, float]:
    """The miRNAs whose gaps follow the outcome, with their p-values, the clearest first."""
    n_gaps, test = gaps.sum(axis=0), Association.of(data)
    columns = np.flatnonzero(np.minimum(n_gaps, len(gaps) - n_gaps) >= _FEWEST_GAPS)
    tests = [
        (test.p_value(gaps[:, column].astype(np.intp)), data.names[column]) for column in columns
    ]
    return {name: p for p, name in sorted(tests) if p < FALSE_ALARMS / len(tests)}


def _gap_in(name: str, gaps: Mask, context: Context) -> Factor:
    has_gap = gaps[:, context.data.names.index(name)]
    return examine(name, pd.Categorical(np.where(has_gap, "gap", "value")), context)


def check_spike_ins(context: Context) -> Finding | None:
    """Spike-ins that vary widely, fail in some samples, or follow the outcome."""
    logs = _spike_in_logs(context)
    if logs.columns.empty:
        return None
    terms, departures = context.data.outcome.terms, logs - logs.median()
    spreads = MAD_TO_DEVIATION * departures.abs().median()
    is_far = departures.abs() > np.maximum(_SPIKE_DEVIATIONS * spreads, _LEAST_DEPARTURE)
    failed = is_far | (logs.isna() & (context.data.missing == "low"))
    samples = sorted(logs.index[failed.any(axis=1)])
    varying = list(spreads.index[spreads > _MOST_SPREAD])
    factors = [
        examine_level(name, logs[name].to_numpy(), context)
        for name in logs.columns
        if logs[name].nunique() > 1
    ]
    flagged = following(factors)
    parts = list(_spike_in_sentences(flagged, varying, samples, terms))
    status: Status = "note" if parts else "ok"
    if any(factor.weakens_panel for factor in flagged) or len(samples) > _MANY * len(logs):
        status = "warning"
    table = pd.DataFrame({"spread": spreads, "samples_off": failed.sum()}).rename_axis("spike_in")
    table["p_value"] = pd.Series({factor.name: factor.p_value for factor in factors}, dtype=float)
    return Finding(
        "spike_ins",
        "Spike-ins",
        status,
        " ".join(parts) or f"Steady in every sample: {listed(logs.columns, 3)}.",
        in_verdict=status == "warning",
        confounders=("the spike-ins",) if any(factor.explains_panel for factor in flagged) else (),
        summary={
            "samples": samples,
            "varying": varying,
            "following": [factor.name for factor in flagged],
        },
        tables={"spike_ins": table},
    )


def _spike_in_sentences(
    flagged: list[Factor], varying: list[str], failed_samples: list[str], terms: Terms
) -> Iterator[str]:
    if flagged:
        names = listed((factor.name for factor in flagged), 3)
        yield f"What was read of {names}, added in one amount, goes with {terms.noun}."
        yield flagged[0].in_words(terms)
    if varying:
        yield f"Samples commonly differ more than twofold in {listed(varying, 3)}."
    if failed_samples:
        which = f"{counted(len(failed_samples), 'sample')} ({listed(failed_samples, 3)})"
        yield (
            f"A spike-in is missing or far from its usual level in {which}: check their extraction."
        )


def _spike_in_logs(context: Context) -> pd.DataFrame:
    """In log2 where the base is known, of the spike-ins that most samples clearly hold."""
    cohort, data = context.cohort, context.data
    controls = pd.DataFrame() if cohort.controls is None else cohort.controls.iloc[data.origin]
    values = controls[sorted(filter(is_spike_in, controls.columns))]
    values = values.loc[:, values.notna().mean() > 0.5]
    if values.columns.empty:
        return values
    medians, of_mirnas = values.median(), cohort.expression.mean()
    if data.scale == "ct":
        return values.loc[:, medians <= _LAST_CYCLE]
    if data.scale == "log":
        return values.loc[:, medians >= of_mirnas.quantile(0.25)] * math.log2(
            cohort.units.log_base or 2
        )
    values = values.loc[:, medians >= min(_LEAST_COUNT, of_mirnas.quantile(0.9))]
    logs = pd.DataFrame(np.log2(values.where(values > 0)))
    if data.scale == "counts":  # a deeper library reads more of everything
        return logs.sub(np.log2(np.nansum(data.values, axis=1) / 1e6), axis=0)
    return logs


@dataclass(frozen=True, eq=False)
class Outliers:
    """How far each sample's profile lies from its class's."""

    table: pd.DataFrame  # by ``sample``: ``label``, ``distance`` (1 is usual) and ``outlying``
    limit: float  # the distance from which a sample is outlying

    @property
    def samples(self) -> tuple[str, ...]:
        """The outlying samples, furthest first."""
        distances = self.table.loc[self.table["outlying"], "distance"]
        return tuple(distances.sort_values(ascending=False, kind="stable").index)


def check_outliers(context: Context) -> Finding | None:
    """Samples unlike the rest of their class, such as failed libraries."""
    if (outliers := find_outliers(context.data, context.levels, context.samples)) is None:
        return None
    status: Status = "ok"
    line = "No sample's profile lies far from the others'."
    if samples := outliers.samples:
        status = "warning" if len(samples) > _MANY * len(outliers.table) else "note"
        line = (
            f"Far from the others: {counted(len(samples), 'sample')} ({listed(samples, 3)}). "
            "None was left out: check their quality and labels."
        )
    return Finding(
        "outliers",
        "Outlying samples",
        status,
        line,
        summary=samples,
        tables={"outliers": outliers.table},
        details=outliers,
    )


def find_outliers(data: Dataset, levels: Levels, samples: pd.Index) -> Outliers | None:
    """Flag distances at least twice the class's usual, and four robust deviations above it.

    A distance is the root mean square of a sample's deviations from its class's median profile.
    None where there are too few miRNAs to speak of a profile.
    """
    if len(levels.columns) < _FEWEST_FOR_PROFILE:
        return None
    abundant = np.argsort(-levels.logs.mean(axis=0), kind="stable")[:_MOST_FOR_PROFILE]
    residuals = levels.logs[:, abundant]
    classes = [data.outcome.strata == code for code in np.unique(data.outcome.strata)]
    for rows in classes:
        residuals[rows] -= np.median(residuals[rows], axis=0)
    # A shift of the whole profile is only the amount loaded.
    residuals -= np.median(residuals, axis=1, keepdims=True)
    residuals /= np.abs(residuals).mean(axis=0).clip(1e-6)
    distances = np.sqrt((residuals**2).mean(axis=1)).clip(1e-6)
    overall = np.median(distances)
    for rows in classes:
        # A small class's own median lies too close to its samples to say what is usual.
        distances[rows] /= max(np.median(distances[rows]), overall)
    spread = MAD_TO_DEVIATION * np.median(np.abs(np.log(distances)))
    limit = max(_LEAST_RATIO, float(np.exp(_OUTLIER_DEVIATIONS * spread)))
    labels = np.array(data.outcome.stratum_names, dtype=object)[data.outcome.strata]
    columns = {"label": labels, "distance": distances, "outlying": distances > limit}
    return Outliers(pd.DataFrame(columns, index=samples), limit)
