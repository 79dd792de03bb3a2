"""A linear panel, written out so that a reader can compute its score."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mirsieve.core.wording import counted, listed
from mirsieve.report.figures.names import shown
from mirsieve.report.formatting import MINUS

if TYPE_CHECKING:
    from mirsieve.panel import Panel
    from mirsieve.study.cohort import Cohort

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
