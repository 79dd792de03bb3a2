"""Writing cells so that text stays text, and referring to them from formulas.

A clinical variable as `read_clinical` takes it, in formulas. The tests hold the two together.

From pasted Cts to scores, as `LockedModel` computes them, in columns that a user can follow.

Each outcome's `Calibration.columns` as formulas. The tests hold the two together.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from mirsieve.learn.clinical import Variable
from mirsieve.outcomes.calibration import (
    RISK_GROUPS,
    ClassCalibration,
    QuantityCalibration,
    SurvivalCalibration,
)
from mirsieve.panel.clinical import FEWEST_FOR_MEDIAN, UNLIKE_FLAG, missing_codes, usual_medians
from mirsieve.panel.model import LinearForm, LockedModel
from mirsieve.study.cells.text import NO_CT_CODES
from mirsieve.study.clinical import BOUND_SIGNS
from mirsieve.study.values.units import MOST_CYCLES

ROW = "{row}"  # in a formula, stands for the number of the sample's row


@dataclass(frozen=True)
class Column:
    """A heading over one formula for every sample."""

    heading: str
    formula: str


def in_row(column: int, last: int | None = None, sheet: str = "") -> str:
    """A sample's cell, or its cells up to the ``last`` column.

    >>> in_row(1, 3, "Working")
    'Working!B{row}:D{row}'
    """
    cells = ":".join(xl_col_to_name(at) + ROW for at in (column, last) if at is not None)
    return f"{sheet}!{cells}" if sheet else cells


class Constants:
    """The sheet of the panel's numbers and names. No user's text is ever part of a formula."""

    def __init__(self, sheet: Any) -> None:
        self._sheet, self._n_rows = sheet, 0

    def row(self, title: str, values: Iterable[float | str]) -> list[str]:
        """Write a titled row, and return a reference to each of its values."""
        row, cells = self._n_rows, []
        self._n_rows += 1
        self._sheet.write_string(row, 0, title)
        for column, value in enumerate(values, start=1):
            write = self._sheet.write_string if isinstance(value, str) else self._sheet.write_number
            write(row, column, value)
            cells.append(f"{self._sheet.name}!{xl_rowcol_to_cell(row, column, True, True)}")
        return cells

    def one(self, title: str, value: float | str) -> str:
        """Write one value, and return a reference to it."""
        return self.row(title, [value])[0]

    def span(self, title: str, values: Iterable[float | str]) -> str:
        """Write a row, and return a reference to all of it."""
        return spanned(self.row(title, values))


def spanned(cells: list[str]) -> str:
    """The range from the first to the last of some neighbouring cells."""
    return f"{cells[0]}:{cells[-1].rpartition('!')[2]}"


# Adds a column with this heading and formula to the working sheet, and gives a sample's cell in it.
AddColumn = Callable[[str, str], str]


@dataclass(frozen=True)
class ClinicalFormulas:
    """One variable of one sample."""

    terms: dict[str, str]  # by name, its `Variable.raw`, or the training mean if it is not known
    is_unlike: str  # whether it rules out a call
    flag: str  # any cause for doubt, after "; "


def clinical_formulas(
    variable: Variable, cell: str, add: AddColumn, constants: Constants
) -> ClinicalFormulas:
    """From the ``cell`` in which the variable was pasted."""
    name = constants.one("Variable", variable.name)
    if variable.categories:
        categories = constants.row("Its categories", variable.categories)
        matches = [f'(LOWER({category})=LOWER(TRIM({cell}&"")))' for category in categories]
        is_known = is_given = f"OR({','.join(matches)})"
        values, is_unlike = [f"--{match}" for match in matches[1:]], "FALSE"
    else:
        written = _number(variable.name, cell, add)
        codes = constants.span("Numbers that mean not known", missing_codes(variable) or [""])
        value = add(
            f"{variable.name}, if known",
            f'IF(ISNUMBER({written}),IF(COUNTIF({codes},{written}),"",{written}),"")',
        )
        is_given, is_known, values = f"ISNUMBER({written})", f"ISNUMBER({value})", [value]
        if variable.floor:
            values = [f"LOG(MAX({value},{constants.one('Its floor', variable.floor)}),2)"]
        low, high = constants.row("Its plausible range", variable.limits)
        other_unit = _other_unit(variable, _whole_column(value), (low, high), constants)
        is_unlike = add(
            f"{variable.name} is {UNLIKE_FLAG}",
            f"OR(IF({is_given},OR({written}<{low},{written}>{high}),FALSE),{other_unit})",
        )
    means = constants.row("Its mean in training", variable.centre)
    terms = {
        term: f"IF({is_known},{raw},{mean})"
        for term, raw, mean in zip(variable.terms, values, means, strict=True)
    }
    flag = f'IF({is_given},"","; not known: "&{name})&IF({is_unlike},"; {UNLIKE_FLAG}: "&{name},"")'
    return ClinicalFormulas(terms, is_unlike, flag)


def _number(name: str, cell: str, add: AddColumn) -> str:
    """A cell for the number that was written: ``<5`` is 5, ``90+`` 90 and ``>1,000`` 1000."""
    bare = cell
    for sign in BOUND_SIGNS:
        bare = f'SUBSTITUTE({bare},"{sign}","")'
    text = add(f"{name} as text", f'IF(ISTEXT({cell}),{bare},"")')
    digits = f'LEFT({text},LEN({text})-(RIGHT({text},1)="+"))'
    # A comma marks thousands if three digits follow it, and no lone zero is before it.
    comma = f'IFERROR(FIND(",",{text}),0)'
    thousands = f'OR(ISNUMBER(FIND(".",{text})),AND(LEN({digits})-{comma}=3,LEFT({text},1)<>"0"))'
    plain = f'SUBSTITUTE({digits},",",IF({thousands},"","."))'
    return add(
        f"{name} as a number",
        f'IF(ISNUMBER({cell}),{cell},IFERROR(IF({digits}="","",_xlfn.NUMBERVALUE({plain},".")),""))',
    )


def _other_unit(
    variable: Variable, column: str, limits: tuple[str, str], constants: Constants
) -> str:
    """Whether the whole ``column`` has another unit or coding than in training."""
    if variable.known_codes:
        codes = constants.row("Its codes", variable.known_codes)
        counts = [f"COUNTIF({column},{code})" for code in codes]
        return f"AND({'+'.join(counts)}<COUNT({column}),{counts[0]}*{counts[-1]}=0)"
    low, high = constants.row("The range of its median", usual_medians(variable))
    is_far = f"OR(MEDIAN({column})<{low},MEDIAN({column})>{high})"
    n_outside = f'COUNTIF({column},"<"&{limits[0]})+COUNTIF({column},">"&{limits[1]})'
    return (
        f"OR(IF(COUNT({column})>={FEWEST_FOR_MEDIAN},{is_far},FALSE),"
        f"2*({n_outside})>COUNT({column}))"
    )


def _whole_column(cell: str) -> str:
    """So that rows which the user adds count too.

    >>> _whole_column("Working!F{row}")
    'Working!F:F'
    """
    sheet, letters = cell.removesuffix(ROW).split("!")
    return f"{sheet}!{letters}:{letters}"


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


def answers(panel: LockedModel, work: Working, constants: Constants) -> list[Column]:
    """What `predict` gives for Cts: only the scores, unless the panel was calibrated on Cts."""
    calibration, scores, columns = panel.calibration, work.scores, []
    if panel.normaliser.scale == "ct":
        own = _ANSWERS[calibration.kind](calibration, panel.classes, scores, constants)
        columns = [Column(one.heading, f'IF({work.is_answered},{one.formula},"")') for one in own]
    for ending, weights in calibration.reported(np.eye(len(scores)), panel.classes).items():
        terms = "".join(f"{w:+}*{s}" for w, s in zip(weights.tolist(), scores, strict=True))
        columns.append(Column(f"score{ending}", f'IF({work.is_scored},{terms},"")'))
    return columns


def _of_classes(
    calibration: ClassCalibration, classes: Sequence[str], scores: list[str], constants: Constants
) -> list[Column]:
    names, every = constants.row("Class", classes), spanned(scores)
    prevalence = constants.row("Its prevalence", calibration.prevalence)
    if len(classes) == 2:
        threshold = constants.one("Threshold", calibration.threshold)
        call = f"IF({scores[1]}-{scores[0]}>={threshold},{names[1]},{names[0]})"
    else:
        call = f"INDEX({spanned(names)},MATCH(MAX({every}),{every},0))"
    total = f"SUMPRODUCT({spanned(prevalence)}*EXP({every}-MAX({every})))"
    chances = (
        Column(f"p_{name}", f"{share}*EXP({score}-MAX({every}))/{total}")
        for name, share, score in zip(classes, prevalence, scores, strict=True)
    )
    return [Column("predicted", call), *chances]


def _of_survival(
    calibration: SurvivalCalibration,
    _classes: Sequence[str],
    scores: list[str],
    constants: Constants,
) -> list[Column]:
    low, high = RISK_GROUPS
    cut = constants.one("Score above which the risk is high", calibration.cut)
    columns = [Column("risk_group", f'IF({scores[0]}>{cut},"{high}","{low}")')]
    hazards = calibration.hazards[calibration.horizons]
    for name, value in zip(calibration.horizon_names, hazards, strict=True):
        hazard = constants.one(f"Cumulative hazard by {name}", value)
        formula = f"EXP(-MIN({hazard}*EXP(MIN({scores[0]},50)),700))"
        columns.append(Column(f"survival_{name.replace(' ', '_')}", formula))
    return columns


def _of_quantity(
    calibration: QuantityCalibration,
    _classes: Sequence[str],
    scores: list[str],
    constants: Constants,
) -> list[Column]:
    margin = constants.one("Margin that holds 95% of errors", calibration.margin)
    columns = [
        Column("predicted", scores[0]),
        Column("predicted_low", f"{scores[0]}-{margin}"),
        Column("predicted_high", f"{scores[0]}+{margin}"),
    ]
    if calibration.grades:
        values = calibration.grade_values
        grades = constants.span("Grade", calibration.grades)
        between = constants.span("Up to", (values[1:] + values[:-1]) / 2)
        columns.append(
            Column("nearest_grade", f"INDEX({grades},1+SUMPRODUCT(--({between}<{scores[0]})))")
        )
    return columns


_ANSWERS: dict[str, Callable[[Any, Sequence[str], list[str], Constants], list[Column]]] = {
    "classes": _of_classes,
    "survival": _of_survival,
    "quantity": _of_quantity,
}
