"""The final panel in words and numbers: the table of its members, and its equation."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mirsieve.core.wording import counted, listed
from mirsieve.report.formatting import MINUS, display_names, fixed

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result
    from mirsieve.panel import Panel
    from mirsieve.study.cohort import Cohort


_DIGITS = 5  # significant, of a printed weight; tables/equation.csv has them all


@dataclass(frozen=True)
class Member:
    """One row of the table. ``bar`` is its weight as a share of the largest, with its sign."""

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
    """The table of the panel's members. It claims up or down only where the units allow it."""
    panel, form = result.panel, result.panel.linear_form()
    markers = _extremes(result) if len(panel.classes) > 2 else _directions(result)
    rows = [
        *markers.rows,
        *(Member(name, ("reference",)) for name in display_names(result.cohort, panel.references)),
        *(Member(name, ("clinical",)) for name in panel.clinical_terms),
    ]
    if form is None:
        return replace(markers, rows=rows, note=f"{markers.note} This model has no weights.")
    if len(panel.classes) > 2:
        return replace(markers, rows=rows)
    mirna_weights = panel.members().loc[list(panel.mirnas), "weight"].to_numpy()
    weights = np.r_[mirna_weights, panel.calibration.reported(form.clinical, panel.classes)[""]]
    bars = [
        *(mirna_weights / (np.abs(mirna_weights).max() or 1.0)),
        *[None] * len(panel.clinical_terms),
    ]
    rows = [
        replace(row, weight=fixed(weight, 2 if abs(weight) >= 0.015 else 4, "+"), bar=bar)
        for row, weight, bar in zip(rows, weights, bars, strict=True)
    ]
    step = "doubling" if result.cohort.units.to_log2 == 1 else "unit"
    note = (
        f"{markers.note} A miRNA's weight is the change in score per {step}, with the rest held "
        "equal, so its sign may differ."
    )
    return replace(markers, rows=rows, note=note, has_weights=True)


def _directions(result: Result) -> Members:
    """Whether each marker goes up or down with an outcome that has one score."""
    panel, units = result.panel, result.cohort.units
    words = {"up": "▲ up", "down": "▼ down"}
    if not units.direction_known:
        words = {"up": "higher value", "down": "lower value"}
    low, high = panel.training.class_means
    rows = []
    for name, change in zip(display_names(result.cohort, panel.markers), high - low, strict=True):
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
    """The classes in which each marker is highest and lowest, of more than two."""
    panel, classes = result.panel, result.panel.classes
    means = zip(
        display_names(result.cohort, panel.markers), panel.training.class_means.T, strict=True
    )
    rows = [
        Member(name, (classes[class_means.argmax()], classes[class_means.argmin()]), "")
        for name, class_means in means
    ]
    what = "" if result.cohort.units.direction_known else " value"
    return Members((f"Highest{what} in", f"Lowest{what} in"), rows, "By class means.")


@dataclass(frozen=True, eq=False)
class Equation:
    """``table`` has a row for each term: its weights, and the limits and fill of its value."""

    table: pd.DataFrame
    lines: list[str]  # one for each score
    terms: str  # what they stand for, in sentences


def equation_of(panel: Panel, cohort: Cohort) -> Equation | None:
    """A linear panel written out so that a reader can compute its score; None for any other."""
    if (form := panel.linear_form()) is None:
        return None
    names = ["intercept", *panel.clinical_terms, *display_names(cohort, panel.markers)]
    weights = np.vstack([form.intercepts, form.clinical, form.weights])
    scores = panel.calibration.reported(weights, panel.classes)
    table = pd.DataFrame(
        {f"weight{ending}": score_weights for ending, score_weights in scores.items()}
    )
    standardiser, blank = panel.standardiser, np.full(1 + len(panel.clinical_terms), np.nan)
    fill = standardiser.fill
    if standardiser.limits:
        fill = fill.clip(*standardiser.limits)
        table["lowest"], table["highest"] = (np.r_[blank, end] for end in standardiser.limits)
    means = [centre for variable in panel.clinical for centre in variable.centre]
    table["if_missing"] = np.r_[np.nan, means, fill]
    lines = [
        _line(f"score{ending}", score_weights, names) for ending, score_weights in scores.items()
    ]
    return Equation(table.set_axis(pd.Index(names, name="term")), lines, _terms(panel, cohort))


def _line(score: str, weights: np.ndarray, names: list[str]) -> str:
    """One score's equation. Spaces within a term do not break, so a term stays on one line."""
    parts = [f"{score} = {MINUS if weights[0] < 0 else ''}{_number(weights[0])}"]
    for weight, name in zip(weights[1:], names[1:], strict=True):
        term = f"[{name}]" if " " in name else name
        sign = MINUS if weight < 0 else "+"
        parts.append(f"{sign}\xa0{_number(weight)}\xa0\N{MULTIPLICATION SIGN}\xa0{term}")
    return " ".join(parts)


def _number(weight: float) -> str:
    return np.format_float_positional(abs(weight), _DIGITS, fractional=False, trim="-")


def _terms(panel: Panel, cohort: Cohort) -> str:
    """What the equation's terms stand for, in sentences."""
    text = f"Each miRNA stands for {_level(panel, cohort)}."
    if panel.standardiser.limits:
        text += " It is first truncated to its lowest and highest value."
    if any(variable.categories for variable in panel.clinical):
        text += " A category counts as 1 where it holds, and otherwise as 0."
    return text


def _level(panel: Panel, cohort: Cohort) -> str:
    """How a miRNA's value is normalised before it enters the equation, in words."""
    normaliser = panel.normaliser
    scale, method = normaliser.scale, normaliser.method
    added = f" + {normaliser.pseudocount:g}" if normaliser.pseudocount else ""
    logs = {"ct": "minus its Ct", "log": "its value in the table"}
    value = logs.get(scale, f"log2(its value{added})")
    over = f"the {counted(len(normaliser.over), 'miRNA')} listed in the panel's file"
    if method == "none":
        return value
    if method in ("reference", "global-mean"):
        names = listed(display_names(cohort, panel.references), 30) or over
        return f"{value}, less the mean of the same for {names}"
    if method == "total":
        return f"log2(its level per million{added}), where the million is of {over}"
    return f"its log level after {method.replace('-', ' ')} normalisation over {over}"
