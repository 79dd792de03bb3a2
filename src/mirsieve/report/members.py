"""The panel's members, as the first screen lists them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from mirsieve.report.figures.names import shown
from mirsieve.report.formatting import fixed

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result


@dataclass(frozen=True)
class Member:
    """A row. ``bar`` is its weight as a share of the largest, with its sign."""

    name: str
    cells: tuple[str, ...]  # under `Members.headings`; one alone spans them all
    tone: str = "quiet"
    weight: str = ""
    bar: float | None = None


@dataclass(frozen=True)
class Members:
    """The markers, then any references and clinical terms."""

    headings: tuple[str, ...]
    rows: list[Member]
    note: str
    has_numbers: bool = False  # under the second heading
    has_weights: bool = False


def members_of(result: Result) -> Members:
    """Up, down and fold changes are claimed only where the cohort's units allow it."""
    panel, form = result.panel, result.panel.linear_form()
    found = _extremes(result) if len(panel.classes) > 2 else _directions(result)
    rows = [
        *found.rows,
        *(Member(name, ("reference",)) for name in shown(result.cohort, panel.references)),
        *(Member(name, ("clinical",)) for name in panel.clinical_terms),
    ]
    if form is None:
        return replace(found, rows=rows, note=f"{found.note} This model has no weights.")
    if len(panel.classes) > 2:
        return replace(found, rows=rows)
    own = panel.members().loc[list(panel.mirnas), "weight"].to_numpy()
    weights = np.r_[own, panel.calibration.reported(form.clinical, panel.classes)[""]]
    bars = [*(own / (np.abs(own).max() or 1.0)), *[None] * len(panel.clinical_terms)]
    rows = [
        replace(row, weight=fixed(weight, 2 if abs(weight) >= 0.015 else 4, "+"), bar=bar)
        for row, weight, bar in zip(rows, weights, bars, strict=True)
    ]
    step = "doubling" if result.cohort.units.to_log2 == 1 else "unit"
    note = f" A miRNA's weight is the change in score per {step}, with the rest held equal, so its"
    return replace(found, rows=rows, note=f"{found.note}{note} sign may differ.", has_weights=True)


def _directions(result: Result) -> Members:
    panel, units = result.panel, result.cohort.units
    words = {"up": "▲ up", "down": "▼ down"}
    if not units.direction_known:
        words = {"up": "higher value", "down": "lower value"}
    low, high = panel.training.class_means
    rows = []
    for name, change in zip(shown(result.cohort, panel.markers), high - low, strict=True):
        tone = "up" if change >= 0 else "down"
        size = [fixed(change * (units.to_log2 or 1), 2, "+")] if panel.classes else []
        rows.append(Member(name, (words[tone], *size), tone))
    if panel.classes:
        headings = f"In {panel.classes[1]}", "log2 fold change" if units.to_log2 else "Difference"
        return Members(headings, rows, "Direction is from class means.", has_numbers=True)
    is_survival = result.outcome.measure.key == "c_index"
    heading = "With shorter survival" if is_survival else f"With higher {panel.label}"
    return Members((heading,), rows, "Direction is of each miRNA by itself.")


def _extremes(result: Result) -> Members:
    panel, classes = result.panel, result.panel.classes
    means = zip(shown(result.cohort, panel.markers), panel.training.class_means.T, strict=True)
    rows = [Member(name, (classes[own.argmax()], classes[own.argmin()]), "") for name, own in means]
    what = "" if result.cohort.units.direction_known else " value"
    return Members((f"Highest{what} in", f"Lowest{what} in"), rows, "By class means.")
