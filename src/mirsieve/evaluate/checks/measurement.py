"""Whether the amount of RNA read, or the share of miRNAs detected, follows the outcome.

Whether it is where the values are missing, and not what they are, that follows the outcome.

Whether what was added to every sample in one amount was read as one amount.

Samples unlike the rest of their class, such as failed libraries. None is ever dropped.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.options.words import FEW_MIRNAS, LEAST_TYPICAL_CT
from mirsieve.core.wording import counted, listed
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.evaluate.checks.factors import (
    FALSE_ALARMS,
    Association,
    Factor,
    Screen,
    binned,
    examine,
    examine_level,
    following,
)
from mirsieve.evaluate.stability import Levels
from mirsieve.learn.detection import found
from mirsieve.mirnas.names import is_spike_in
from mirsieve.search.dataset import Dataset

_FEWEST_FOR_MEDIAN = 10
_MOST_FOR_LEVEL = 300
_LEAST_SHIFT = 0.5  # of a miRNA's own spread: less is what any normalisation leaves
_LEAST_DETECTION_SPREAD = 0.01


def check_level(context: Context) -> Finding | None:
    """It does not apply to a few normalised markers, nor to studies put on another's platform."""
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
    serious = [one for one in flagged if one.explains_panel]
    status: Status = "ok"
    line = f"There is no clear link between {terms.noun} and {listed(measures, joiner='or')}."
    if flagged:
        worst = min(serious or flagged, key=lambda factor: factor.auc_within or 0.0)
        status = "warning" if serious or worst.weakens_panel else "note"
        line = f"The samples' {listed(one.name for one in flagged)} "
        line += f"{'go' if flagged[1:] else 'goes'} with {terms.noun}. {worst.in_words(terms)}"
    screen = Screen(tuple(factors), tuple(flagged), tuple(serious))
    return Finding(
        "level",
        "Depth and detection",
        status,
        line,
        in_verdict=status == "warning",
        confounders=tuple(one.name for one in serious),
        summary=screen.figures(),
        tables={"level": pd.DataFrame(screen.figures())},
        details=screen,
    )


def _measures(data: Dataset, is_raw: bool) -> dict[str, Floats | None]:
    """Each that applies, by name; None for one that hardly differs between samples."""
    measures: dict[str, Floats | None] = {}
    n_mirnas = len(data.names)
    seen = found(data.values, data.scale, least_share=0)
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


_FEWEST_GAPS = 3


def check_gaps(context: Context) -> Finding | None:
    """Wells that were not measured, in any miRNA; and those not detected, in the panel's."""
    data, terms = context.data, context.data.outcome.terms
    gaps = np.isnan(data.values)
    unmeasured = gaps if data.missing == "impute" else data.not_run
    is_marker = np.isin(data.names, context.panel.markers)
    undetected = gaps & is_marker if unmeasured is None else gaps & is_marker & ~unmeasured
    if not undetected.any() and (unmeasured is None or not unmeasured.any()):
        return None
    parts, serious, p_values = [], False, {}
    status: Status = "ok"
    if unmeasured is not None and unmeasured.any():
        p_values = _gaps_following_outcome(data, unmeasured)
        share = examine("the share of values missing", binned(unmeasured.mean(axis=1)), context)
        if p_values or share.follows_outcome(FALSE_ALARMS):
            status = "warning"
            which = f", in {counted(len(p_values), 'miRNA')} ({listed(p_values, 3)})"
            parts.append(f"Missing values go with {terms.noun}{which if p_values else ''}.")
            parts.append("Those were not measured, and were filled in with a neutral value.")
            members = [name for name in p_values if name in context.panel.markers]
            if members:
                parts.append(f"In the panel: {listed(members)}.")
                factor = _gap_in(members[0], unmeasured, context)
                serious = factor.accounts_for_panel and factor.explains_panel
    if absent := _gaps_following_outcome(data, undetected):
        factor = _gap_in(next(iter(absent)), undetected, context)
        if factor.accounts_for_panel:
            status = "warning"
        elif status == "ok":
            status = "note"
        parts.append(
            f"Gaps in the panel's {listed(absent, 3)} go with {terms.noun}, and count as not "
            'detected. If those wells were not run, give `missing="impute"`.'
        )
    rows = [(name, "not measured", p) for name, p in p_values.items()]
    rows += [(name, "not detected", p) for name, p in absent.items()]
    table = pd.DataFrame(rows, columns=["mirna", "gaps", "p_value"]).set_index("mirna")
    return Finding(
        "gaps",
        "Missing values",
        status,
        " ".join(parts) or f"There is no clear link between {terms.noun} and the gaps.",
        in_verdict=status == "warning",
        confounders=("the gaps",) if serious else (),
        summary={"not_measured": list(p_values), "not_detected": list(absent)},
        tables={"gaps": table} if rows else {},
    )


def _gaps_following_outcome(data: Dataset, gaps: Mask) -> dict[str, float]:
    """The miRNAs whose gaps follow the outcome, with their p-values, the clearest first."""
    n_gaps, test = gaps.sum(axis=0), Association.of(data)
    columns = np.flatnonzero(np.minimum(n_gaps, len(gaps) - n_gaps) >= _FEWEST_GAPS)
    found = [(test.p_value(gaps[:, at].astype(np.intp)), data.names[at]) for at in columns]
    return {name: p for p, name in sorted(found) if p < FALSE_ALARMS / len(found)}


def _gap_in(name: str, gaps: Mask, context: Context) -> Factor:
    has_gap = gaps[:, context.data.names.index(name)]
    return examine(name, pd.Categorical(np.where(has_gap, "gap", "value")), context)


_SPIKE_DEVIATIONS, _LEAST_DEPARTURE = 3.5, 2.0  # the latter in cycles, or doublings
_MOST_SPREAD = 1.0
_LEAST_COUNT, _LAST_CYCLE = 100, 33  # beyond these a probe reads background: nothing was added
_MANY = 0.05


def check_spike_ins(context: Context) -> Finding | None:
    """Spike-ins that vary widely, fail in some samples, or follow the outcome."""
    logs = _spike_in_logs(context)
    if logs.columns.empty:
        return None
    terms, departures = context.data.outcome.terms, logs - logs.median()
    spreads = 1.4826 * departures.abs().median()
    is_far = departures.abs() > np.maximum(_SPIKE_DEVIATIONS * spreads, _LEAST_DEPARTURE)
    failed = is_far | (logs.isna() & (context.data.missing == "low"))
    samples = sorted(logs.index[failed.any(axis=1)])
    loose = list(spreads.index[spreads > _MOST_SPREAD])
    factors = [
        examine_level(name, logs[name].to_numpy(), context)
        for name in logs.columns
        if logs[name].nunique() > 1
    ]
    flagged = following(factors)
    parts = []
    if flagged:
        names = listed((one.name for one in flagged), 3)
        parts.append(f"What was read of {names}, added in one amount, goes with {terms.noun}.")
        parts.append(flagged[0].in_words(terms))
    if loose:
        parts.append(f"Samples commonly differ more than twofold in {listed(loose, 3)}.")
    if samples:
        parts.append(
            f"A spike-in is missing or far from its usual level in "
            f"{counted(len(samples), 'sample')} ({listed(samples, 3)}): check their extraction."
        )
    status: Status = "note" if parts else "ok"
    if any(one.weakens_panel for one in flagged) or len(samples) > _MANY * len(logs):
        status = "warning"
    table = pd.DataFrame({"spread": spreads, "samples_off": failed.sum()}).rename_axis("spike_in")
    table["p_value"] = pd.Series({one.name: one.p_value for one in factors}, dtype=float)
    return Finding(
        "spike_ins",
        "Spike-ins",
        status,
        " ".join(parts) or f"Steady in every sample: {listed(logs.columns, 3)}.",
        in_verdict=status == "warning",
        confounders=("the spike-ins",) if any(one.explains_panel for one in flagged) else (),
        summary={"samples": samples, "varying": loose, "following": [one.name for one in flagged]},
        tables={"spike_ins": table},
    )


def _spike_in_logs(context: Context) -> pd.DataFrame:
    """In log2 where the base is known, of the spike-ins that most samples clearly hold."""
    cohort, data = context.cohort, context.data
    controls = pd.DataFrame() if cohort.controls is None else cohort.controls.iloc[data.origin]
    values = controls[sorted(filter(is_spike_in, controls.columns))]
    values = values.loc[:, values.notna().mean() > 0.5]
    if values.columns.empty:
        return values
    own, of_mirnas = values.median(), cohort.expression.mean()
    if data.scale == "ct":
        return values.loc[:, own <= _LAST_CYCLE]
    if data.scale == "log":
        return values.loc[:, own >= of_mirnas.quantile(0.25)] * math.log2(
            cohort.units.log_base or 2
        )
    values = values.loc[:, own >= min(_LEAST_COUNT, of_mirnas.quantile(0.9))]
    logs = pd.DataFrame(np.log2(values.where(values > 0)))
    if data.scale == "counts":  # a deeper library reads more of everything
        return logs.sub(np.log2(np.nansum(data.values, axis=1) / 1e6), axis=0)
    return logs


_MOST_FOR_PROFILE = 200  # the most abundant, whose levels depend least on depth
_FEWEST_FOR_PROFILE = 10
_OUTLIER_DEVIATIONS = 4.0
_LEAST_RATIO = 2.0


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
    """It does not apply to a table of a few miRNAs."""
    if (found := find_outliers(context.data, context.levels, context.samples)) is None:
        return None
    status: Status = "ok"
    line = "No sample's profile lies far from the others'."
    if samples := found.samples:
        status = "warning" if len(samples) > _MANY * len(found.table) else "note"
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
        tables={"outliers": found.table},
        details=found,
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
    spread = 1.4826 * np.median(np.abs(np.log(distances)))
    limit = max(_LEAST_RATIO, float(np.exp(_OUTLIER_DEVIATIONS * spread)))
    labels = np.array(data.outcome.stratum_names, dtype=object)[data.outcome.strata]
    columns = {"label": labels, "distance": distances, "outlying": distances > limit}
    return Outliers(pd.DataFrame(columns, index=samples), limit)
