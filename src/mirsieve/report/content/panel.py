"""The panel's members, as the first screen lists them.

A linear panel, written out so that a reader can compute its score.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mirsieve.core.wording import counted, listed
from mirsieve.report.formatting import MINUS, fixed, shown

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result
    from mirsieve.panel import Panel
    from mirsieve.study.cohort import Cohort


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


_DIGITS = 5


@dataclass(frozen=True, eq=False)
class Equation:
    """``table`` has a row for each term: its weights, and the limits and fill of its value."""

    table: pd.DataFrame
    lines: list[str]  # one for each score
    terms: str  # what they stand for, in sentences


def equation_of(panel: Panel, cohort: Cohort) -> Equation | None:
    """None if the model has no weights."""
    if (form := panel.linear_form()) is None:
        return None
    names = ["intercept", *panel.clinical_terms, *shown(cohort, panel.markers)]
    weights = np.vstack([form.intercepts, form.clinical, form.weights])
    scores = panel.calibration.reported(weights, panel.classes)
    table = pd.DataFrame({f"weight{ending}": own for ending, own in scores.items()})
    standardiser, blank = panel.standardiser, np.full(1 + len(panel.clinical_terms), np.nan)
    if standardiser.limits:
        table["lowest"], table["highest"] = (np.r_[blank, end] for end in standardiser.limits)
    means = [centre for variable in panel.clinical for centre in variable.centre]
    fill = (
        standardiser.fill.clip(*standardiser.limits) if standardiser.limits else standardiser.fill
    )
    table["if_missing"] = np.r_[np.nan, means, fill]
    lines = [_line(f"score{ending}", own, names) for ending, own in scores.items()]
    return Equation(table.set_axis(pd.Index(names, name="term")), lines, _terms(panel, cohort))


def _line(score: str, weights: np.ndarray, names: list[str]) -> str:
    parts = [f"{score} = {MINUS if weights[0] < 0 else ''}{_number(weights[0])}"]
    for weight, name in zip(weights[1:], names[1:], strict=True):
        term = f"[{name}]" if " " in name else name
        sign = MINUS if weight < 0 else "+"
        parts.append(f"{sign}\xa0{_number(weight)}\xa0\N{MULTIPLICATION SIGN}\xa0{term}")
    return " ".join(parts)


def _number(weight: float) -> str:
    return np.format_float_positional(abs(weight), _DIGITS, fractional=False, trim="-")


def _terms(panel: Panel, cohort: Cohort) -> str:
    text = f"Each miRNA stands for {_level(panel, cohort)}, as in tables/levels.csv."
    if panel.standardiser.limits:
        text += " It is first brought within its lowest and highest value."
    if any(variable.categories for variable in panel.clinical):
        text += " A category counts as 1 where it holds, and otherwise as 0."
    return text


def _level(panel: Panel, cohort: Cohort) -> str:
    normaliser = panel.normaliser
    scale, method, added = normaliser.scale, normaliser.method, f"{normaliser.pseudocount:g}"
    logs = {"ct": "minus its Ct", "log": "its value in the table"}
    value = logs.get(scale, f"log2(its value + {added})")
    over = f"the {counted(len(normaliser.over), 'miRNA')} that panel.json lists"
    if method == "none":
        return value
    if method in ("reference", "global-mean"):
        names = listed(shown(cohort, panel.references), 30) or over
        return f"{value}, less the mean of the same for {names}"
    if method == "total":
        return f"log2(its level per million + {added}), where the million is of {over}"
    return f"its log level after {method.replace('-', ' ')} normalisation over {over}"
