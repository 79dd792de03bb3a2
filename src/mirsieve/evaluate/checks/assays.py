"""What the bench needs of an assay panel, and whether its references can be relied on."""

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.core.wording import listed
from mirsieve.evaluate.bench import alike_members
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.learn.detection import detected, is_detected
from mirsieve.learn.references import RELIABLE_DETECTION, as_references
from mirsieve.learn.standardise import fills
from mirsieve.mirnas import assay_targets, proper_names
from mirsieve.search.dataset import Dataset
from mirsieve.study.values.units import ENOUGH_MIRNAS

_RUNNERS_UP = 5
# References whose mean differs by this many doublings, beyond chance, add that to every marker.
_MOST_DIFFERENCE, _CHANCE = 0.5, 0.01
_TYPICAL = {"counts": "typical_rpm", "ct": "typical_ct"}


def check_assays(context: Context) -> Finding | None:
    """Whether an assay panel's references change with the outcome, with tables for the bench."""
    if context.search is None or not context.panel.is_assay:
        return None
    data, units = context.data, context.cohort.units
    tables, shown = {"assays": _members(context)}, proper_names(data.names)
    names = listed((shown[name] for name in context.panel.references), 10)
    reliable = np.flatnonzero(detected(data.values, data.scale, data.missing, RELIABLE_DETECTION))
    status: Status = "note"
    if len(reliable) < ENOUGH_MIRNAS:
        line = f"The table has too few miRNAs to show how steady the references ({names}) are."
        return Finding("assays", "References", status, line, tables=tables)

    tables["references"], mean = _references(context, reliable, context.search.space.reference_pool)
    change, p_value = (float(figure[0]) for figure in _against_outcome(data, mean))
    change, noun = change * (units.to_log2 or 1), data.outcome.terms.noun
    size = f"{2**change - 1:.0%}" if units.to_log2 else f"{change:.2f} in the table's units"
    if change > _MOST_DIFFERENCE and p_value < _CHANCE:
        status = "warning"
        line = (
            f"The references ({names}) change by {size} with {noun}, so part of every marker's "
            "change is theirs. To use others, name them with `references=`."
        )
    else:
        status = "ok" if change <= _MOST_DIFFERENCE else "note"
        line = f"The references ({names}) change by {size} with {noun} (p = {p_value:.2g})."
    red_cell_references = tables["references"].query("role == 'reference' and follows_red_cells")
    if len(red_cell_references):
        status = "note" if status == "ok" else status
        line += f" In serum or plasma, haemolysis would raise {listed(red_cell_references.index)}."
    return Finding("assays", "References", status, line, tables=tables)


def check_alike(context: Context) -> Finding | None:
    """Members of an assay panel whose sequences are so close that one assay may detect both."""
    if context.search is None or not context.panel.is_assay:
        return None
    if (alike := alike_members(context.panel)).empty:
        return None
    pairs = listed(alike["first"] + " from " + alike["second"], 3)
    line = (
        f"An assay may not tell {pairs}, as their sequences are nearly the same. Test each assay "
        "on the other's synthetic RNA, or fit again with one in `exclude=`."
    )
    return Finding("alike_members", "Alike in sequence", "note", line, in_verdict=True)


def _members(context: Context) -> pd.DataFrame:
    """A row for each member: what to order, how abundant it is, and what could replace it."""
    data, panel = context.data, context.panel
    columns = [data.names.index(name) for name in panel.mirnas]
    shown, targets = proper_names(data.names), assay_targets(data.names)
    seen = is_detected(data.values, data.scale, least_share=0)[:, columns]
    run = np.ones_like(seen) if data.not_run is None else ~data.not_run[:, columns]
    values = data.values[:, columns]
    if data.scale == "counts":
        values = values / np.nansum(data.values, axis=1, keepdims=True).clip(1) * 1e6
    assays = [targets.get(name) for name in panel.mirnas]
    return pd.DataFrame(
        {
            "role": ["marker"] * len(panel.markers) + ["reference"] * len(panel.references),
            "assay": [entry and entry.name for entry in assays],
            "accession": [entry and entry.accession for entry in assays],
            "sequence": [entry and entry.sequence for entry in assays],
            _TYPICAL.get(data.scale, "typical_value"): pd.DataFrame(values)
            .where(seen)
            .median()
            .array,
            "detected": seen.sum(axis=0) / run.sum(axis=0).clip(1),
            "stand_ins": [_stand_ins(context, name, shown) for name in panel.mirnas],
        },
        pd.Index([shown[name] for name in panel.mirnas], name="mirna"),
    )


def _stand_ins(context: Context, name: str, shown: dict[str, str]) -> str | None:
    """Those that rise and fall with a marker. A sister precursor would be the same assay."""
    if context.stability is None:
        return None
    table, targets = context.stability.stand_ins, assay_targets(context.data.names)
    others = table.loc[(table["mirna"] == name) & (table["correlation"] > 0), "stand_in"]
    distinct = (
        other for other in others if name not in targets or targets.get(other) != targets[name]
    )
    return ", ".join(shown[other] for other in distinct) or None


def _references(context: Context, reliable: Ints, allowed: Ints) -> tuple[pd.DataFrame, Floats]:
    """The references and those that came next; and the references' mean in each sample."""
    data, panel, factor = context.data, context.panel, context.cohort.units.to_log2 or 1
    members = np.array([data.names.index(name) for name in panel.mirnas])
    given = data.values, data.scale, data.missing, reliable
    pool = np.intersect1d(reliable, allowed)
    enough = len(members) + _RUNNERS_UP
    ranked = as_references(*given, pool, data.names).best(enough) if len(pool) else pool
    references = members[len(panel.markers) :]
    others = ranked[~np.isin(ranked, members)][:_RUNNERS_UP]
    compared = as_references(*given, np.concatenate([references, others]), data.names)
    logs = np.where(np.isnan(compared.logs), fills(compared.logs, "impute"), compared.logs)
    change, p_value = _against_outcome(data, logs)
    shown = proper_names(data.names)
    table = pd.DataFrame(
        {
            "role": ["reference"] * len(references) + ["runner-up"] * len(others),
            "deviation": np.nanstd(compared.logs, axis=0) * factor,
            "difference": change * factor,
            "p_value": p_value,
            "follows_red_cells": compared.follow_red_cells,
        },
        pd.Index([shown[data.names[column]] for column in compared.columns], name="mirna"),
    )
    return table, logs[:, : len(references)].mean(axis=1, keepdims=True)


def _against_outcome(data: Dataset, logs: Floats) -> tuple[Floats, Floats]:
    """The largest difference between classes, or between low and high outcomes, and its p-value."""
    means = data.outcome.marker_means(logs, data.weights)
    return np.ptp(means, axis=0), data.outcome.evidence(logs, data.weights, "welch").p_value
