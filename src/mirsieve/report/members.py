"""The panel's members, as the first screen lists them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from mirsieve.report.figures.names import shown
from mirsieve.report.formatting import fixed

if TYPE_CHECKING:
    from mirsieve.results.fit import Result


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
    has_weights: bool
    note: str

    @property
    def has_numbers(self) -> bool:
        """Whether the second of the headings is over numbers."""
        return self.headings[0].startswith("In ")


def members_of(result: Result) -> Members:
    """Up, down and fold changes are claimed only where the cohort's units allow it."""
    panel = result.panel
    table, form = panel.members(), panel.linear_form()
    headings, cells, tones, note = (_extremes if len(panel.classes) > 2 else _directions)(result)
    cells += [("reference",)] * len(panel.references) + [("clinical",)] * len(panel.clinical_terms)
    tones += ["quiet"] * (len(cells) - len(tones))
    names = [*shown(result.cohort, panel.mirnas), *panel.clinical_terms]
    if form is None or "weight" not in table:
        rows = list(map(Member, names, cells, tones))
        return Members(
            headings, rows, False, note if form else f"{note} This model has no weights."
        )
    own = table.loc[list(panel.mirnas), "weight"].to_numpy()
    largest = np.abs(own).max() or 1.0
    weights = np.r_[own, panel.calibration.reported(form.clinical, panel.classes)[""]]
    texts = [fixed(one, 2 if largest >= 0.1 and abs(one) >= 0.005 else 4, "+") for one in weights]
    bars = [*(own / largest), *[None] * len(panel.clinical_terms)]
    step = "doubling" if result.cohort.units.to_log2 == 1 else "unit"
    note += (
        f" A weight is the change in score per {step} with the rest held equal, so its sign may"
        " differ."
    )
    return Members(headings, list(map(Member, names, cells, tones, texts, bars)), True, note)


_Columns = tuple[tuple[str, ...], list[tuple[str, ...]], list[str], str]


def _directions(result: Result) -> _Columns:
    panel, units = result.panel, result.cohort.units
    changes = panel.training.class_means[1] - panel.training.class_means[0]
    words = {"up": "▲ up", "down": "▼ down"}
    if not units.direction_known:
        words = {"up": "higher value", "down": "lower value"}
    tones = ["up" if change >= 0 else "down" for change in changes]
    cells: list[tuple[str, ...]] = [(words[tone],) for tone in tones]
    if not panel.classes:
        is_survival = result.outcome.measure.key == "c_index"
        heading = "With shorter survival" if is_survival else f"With higher {panel.label}"
        return (heading,), cells, tones, "Direction is of each miRNA by itself."
    sizes = (fixed(change * (units.to_log2 or 1), 2, "+") for change in changes)
    cells = [(*cell, size) for cell, size in zip(cells, sizes, strict=True)]
    headings = f"In {panel.classes[1]}", "log2 fold change" if units.to_log2 else "Difference"
    return headings, cells, tones, "Direction is from class means."


def _extremes(result: Result) -> _Columns:
    means, classes = result.panel.training.class_means, result.panel.classes
    cells: list[tuple[str, ...]] = [
        (classes[own.argmax()], classes[own.argmin()]) for own in means.T
    ]
    what = "" if result.cohort.units.direction_known else " value"
    return (f"Highest{what} in", f"Lowest{what} in"), cells, [""] * len(cells), "By class means."
