"""Whether the amount of RNA read, or the share of miRNAs detected, follows the outcome."""

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.options.words import FEW_MIRNAS, LEAST_TYPICAL_CT
from mirsieve.core.wording import listed
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.evaluate.checks.factors import Screen, examine_level, following
from mirsieve.learn.preprocess.filter import found
from mirsieve.search.dataset import Dataset

_FEWEST_FOR_MEDIAN = 10
_MOST_MIRNAS = 300
_LEAST_SHIFT = 0.5  # of a miRNA's own spread: less is what any normalisation leaves
_LEAST_DETECTION_SPREAD = 0.01


def run(context: Context) -> Finding | None:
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
    columns = np.argsort(-seen.sum(axis=0), kind="stable")[:_MOST_MIRNAS]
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
