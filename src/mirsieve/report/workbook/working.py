"""From pasted Cts to scores, as `LockedModel` computes them, in columns that a user can follow."""

from dataclasses import dataclass

import numpy as np

from mirsieve.panel.model import LinearForm, LockedModel
from mirsieve.report.workbook.cells import Column, Constants, in_row, spanned
from mirsieve.report.workbook.clinical import clinical_formulas
from mirsieve.study.cells.text import NO_CT_CODES
from mirsieve.study.units import MOST_CYCLES

SAMPLES, WORKING = "Samples", "Working"


@dataclass(frozen=True)
class Working:
    """The columns of the working sheet, and the cells of it that the answers are made of."""

    columns: list[Column]
    is_scored: str
    is_answered: str  # whether it gets more than a score
    scores: list[str]  # as `Calibration.rescaled` gives them
    flag: str  # a formula for any cause for doubt


def working(
    panel: LockedModel, form: LinearForm, names: list[str], constants: Constants
) -> Working:
    """The samples' sheet has an id, then a column for each of ``names`` and each clinical value."""
    columns: list[Column] = []

    def add(heading: str, formula: str) -> str:
        columns.append(Column(heading, formula))
        return in_row(len(columns) - 1, sheet=WORKING)

    measured = np.flatnonzero(panel.measured)
    standardiser = panel.standardiser.take(measured)
    n_markers, pasted = len(measured), in_row(1, len(names), SAMPLES)
    codes, least = _codes(panel)
    no_ct = constants.span("Cts that mean not detected", codes)
    cts = []
    for at, name in enumerate(names):
        cell = in_row(at + 1, sheet=SAMPLES)
        cts.append(
            add(f"Ct of {name}", f'IF(ISNUMBER({cell}),IF(COUNTIF({no_ct},{cell}),"",{cell}),"")')
        )
    every, markers, references = spanned(cts), spanned(cts[:n_markers]), spanned(cts[n_markers:])
    # A number that arrives as text, as with the other decimal mark, must not pass for undetected.
    unread = add(
        "Cells that are no Ct",
        f"SUMPRODUCT(ISTEXT({pasted})*ISNUMBER(-LEFT(TRIM({pasted}),1)))"
        f'+COUNTIF({every},">{MOST_CYCLES}")+COUNTIF({every},"<{least}")',
    )
    needed = f",COUNT({markers})>0" if panel.normaliser.missing == "impute" else ""
    is_scored = add("Can be scored", f"AND({unread}=0,COUNT({references})>0{needed})")

    def if_scored(heading: str, formula: str) -> str:
        return add(heading, f'IF({is_scored},{formula},"")')

    # A reference that is not detected is taken to lie at its usual distance from the others.
    constants.row("Reference", names[n_markers:])
    usual = np.empty(len(panel.references))
    usual[panel.normaliser.over - len(panel.markers)] = (
        panel.normaliser.typical.mean() - panel.normaliser.typical
    )
    offsets = constants.span("Its usual Ct, less the references' mean", usual)
    baseline = if_scored(
        "The references' mean Ct",
        f"(SUM({references})-SUMPRODUCT(ISNUMBER({references})*{offsets}))/COUNT({references})",
    )

    variables = [
        clinical_formulas(variable, in_row(at, sheet=SAMPLES), add, constants)
        for at, variable in enumerate(panel.clinical, start=len(names) + 1)
    ]
    clinical = [if_scored(*term) for variable in variables for term in variable.terms.items()]
    constants.row("Marker", names[:n_markers])
    fills = constants.row("Its level if not detected", standardiser.fill)
    formulas = [
        f"IF(ISNUMBER({ct}),{baseline}-{ct},{fill})" for ct, fill in zip(cts, fills, strict=False)
    ]
    if limits := standardiser.limits:
        lows, highs = constants.row("Lowest", limits[0]), constants.row("Highest", limits[1])
        formulas = [
            f"MEDIAN({','.join(parts)})" for parts in zip(formulas, lows, highs, strict=True)
        ]
    levels = [
        if_scored(f"Level of {name}", one) for name, one in zip(names, formulas, strict=False)
    ]
    centre = constants.span("Its mean level in training", standardiser.centre)
    deviations = constants.span("Its deviation in training", panel.training.deviations[measured])
    squares = f"SUMPRODUCT(ISNUMBER({markers})*(({spanned(levels)}-{centre})/{deviations})^2)"
    distance = if_scored("Distance from training", f"SQRT({squares}/{len(panel.markers)})")

    constants.row("Term", [*panel.clinical_terms, *names[:n_markers]])
    weights, terms = (
        np.vstack([form.clinical, form.weights[measured]]),
        spanned([*clinical, *levels]),
    )
    scores = []
    for at, name in enumerate(panel.classes or (panel.label,)):
        own = constants.span(f"Its weight for {name}", weights[:, at])
        intercept = constants.one(f"Intercept for {name}", form.intercepts[at])
        scores.append(if_scored(f"Sum for {name}", f"{intercept}+SUMPRODUCT({terms},{own})"))

    doubts = [f'IF(COUNT({every})<{len(names)},"; "&{len(names)}-COUNT({every})&" undetected","")']
    is_answered = "FALSE"
    if panel.normaliser.scale == "ct":
        reach = constants.one("The furthest usual distance", panel.training.reach)
        is_near = add("Is like the training data", f"IF({is_scored},{distance}<={reach},FALSE)")
        doubts.append(f'IF({is_near},"","; far outside the training data")')
        others = "".join(f",NOT({variable.is_unlike})" for variable in variables)
        is_answered = f"AND({is_near}{others})"
    doubts += [variable.flag for variable in variables]
    flag = (
        f'IF({is_scored},MID({"&".join(doubts)},3,1000),IF({unread},"a cell is no Ct",'
        f'IF(COUNTA({pasted}),"too little measured to score","")))'
    )
    return Working(columns, is_scored, is_answered, scores, flag)


def _codes(panel: LockedModel) -> tuple[list[float], int]:
    """The Cts that mean "not detected", and the least that a Ct can be."""
    codes = {*NO_CT_CODES, *panel.normaliser.undetected}
    if panel.normaliser.scale == "ct" and 0 not in codes:  # trained on differences of Ct
        return sorted(codes), -MOST_CYCLES
    return sorted({*codes, 0.0}), 0
