"""The workbook's formulas: from pasted Cts to scores, and from scores to what `predict` gives.

They repeat the arithmetic of `LockedModel` and of each `Calibration` in columns that a user can
follow. The tests hold the two together.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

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


SAMPLES, WORKING = "Samples", "Working"  # the sheets that formulas refer to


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
    cells = ":".join(xl_col_to_name(end) + ROW for end in (column, last) if end is not None)
    return f"{sheet}!{cells}" if sheet else cells


class Constants:
    """The sheet of the panel's numbers and names. No user's text is ever part of a formula."""

    def __init__(self, sheet: Worksheet) -> None:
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

    def cell(self, title: str, value: float | str) -> str:
        """Write one value, and return a reference to it."""
        return self.row(title, [value])[0]

    def span(self, title: str, values: Iterable[float | str]) -> str:
        """Write a row, and return a reference to all of it."""
        return spanned(self.row(title, values))


def spanned(cells: list[str]) -> str:
    """The range from the first to the last of some neighbouring cells."""
    return f"{cells[0]}:{cells[-1].rpartition('!')[2]}"


class WorkingSheet:
    """The columns of the working sheet, as they are added."""

    def __init__(self) -> None:
        self.columns: list[Column] = []

    def add(self, heading: str, formula: str, only_if: str = "") -> str:
        """Add a column, blank unless the cell ``only_if`` is true; return a sample's cell in it."""
        self.columns.append(Column(heading, f'IF({only_if},{formula},"")' if only_if else formula))
        return in_row(len(self.columns) - 1, sheet=WORKING)


@dataclass(frozen=True)
class Working:
    """The columns of the working sheet, and the cells of it that the answers are made of."""

    columns: list[Column]
    is_scored: str
    is_answered: str  # whether it gets more than a score
    scores: list[str]  # as `Calibration.rescaled` gives them
    flag: str  # a formula for the sample's warnings


@dataclass(frozen=True)
class ClinicalFormulas:
    """The formulas of one clinical variable."""

    terms: dict[str, str]  # by name, its `Variable.raw`, or the training mean if it is not known
    is_unlike: str  # whether it rules out a call
    flag: str  # any warning, after "; "


@dataclass(frozen=True)
class _CtCells:
    """A sample's cells, once its pasted Cts have been read."""

    pasted: str  # the range that the user fills
    markers: list[str]  # each a number, or blank if it was not detected
    references: list[str]
    n_unread: str  # how many cells hold something that is no Ct
    is_scored: str


def working(
    panel: LockedModel, form: LinearForm, names: list[str], constants: Constants
) -> Working:
    """The formulas from a sample's pasted values to its scores and its flag.

    The samples' sheet has an id, a column for each of ``names`` (the markers, then the references)
    and one for each clinical variable.
    """
    sheet, n_markers = WorkingSheet(), np.count_nonzero(panel.measured)
    marker_names, reference_names = names[:n_markers], names[n_markers:]
    cts = _read_cts(panel, names, sheet, constants)
    baseline = _mean_reference_ct(panel, reference_names, cts, sheet, constants)
    variables = [
        _clinical_formulas(variable, in_row(column, sheet=SAMPLES), sheet, constants)
        for column, variable in enumerate(panel.clinical, start=len(names) + 1)
    ]
    clinical_terms = [
        sheet.add(name, formula, cts.is_scored)
        for variable in variables
        for name, formula in variable.terms.items()
    ]
    levels = _marker_levels(panel, marker_names, cts, baseline, sheet, constants)
    distance = _distance_from_training(panel, cts, levels, sheet, constants)

    constants.row("Term", [*panel.clinical_terms, *marker_names])
    weights = np.vstack([form.clinical, form.weights[np.flatnonzero(panel.measured)]])
    terms, scores = spanned([*clinical_terms, *levels]), []
    for column, name in enumerate(panel.classes or (panel.label,)):
        weight_cells = constants.span(f"Its weight for {name}", weights[:, column])
        intercept = constants.cell(f"Intercept for {name}", form.intercepts[column])
        formula = f"{intercept}+SUMPRODUCT({terms},{weight_cells})"
        scores.append(sheet.add(f"Sum for {name}", formula, cts.is_scored))

    is_answered, warnings = "FALSE", []
    if panel.normaliser.scale == "ct":
        reach = constants.cell("The furthest usual distance", panel.training.reach)
        formula = f"IF({cts.is_scored},{distance}<={reach},FALSE)"
        is_near = sheet.add("Is like the training data", formula)
        warnings.append(f'IF({is_near},"","; far outside the training data")')
        others = "".join(f",NOT({variable.is_unlike})" for variable in variables)
        is_answered = f"AND({is_near}{others})"
    warnings += [variable.flag for variable in variables]
    return Working(sheet.columns, cts.is_scored, is_answered, scores, _flag(cts, warnings))


def _read_cts(
    panel: LockedModel, names: list[str], sheet: WorkingSheet, constants: Constants
) -> _CtCells:
    """Add a column for each Ct, and those that say whether the sample can be scored."""
    codes, least = _undetected_codes(panel)
    undetected = constants.span("Cts that mean not detected", codes)
    cts = []
    for column, name in enumerate(names, start=1):
        cell = in_row(column, sheet=SAMPLES)
        formula = f'IF(ISNUMBER({cell}),IF(COUNTIF({undetected},{cell}),"",{cell}),"")'
        cts.append(sheet.add(f"Ct of {name}", formula))
    n_markers, pasted = np.count_nonzero(panel.measured), in_row(1, len(names), SAMPLES)
    markers, references = cts[:n_markers], cts[n_markers:]
    # A number that arrives as text, as with the other decimal mark, must not pass for undetected.
    n_unread = sheet.add(
        "Cells that are no Ct",
        f"SUMPRODUCT(ISTEXT({pasted})*ISNUMBER(-LEFT(TRIM({pasted}),1)))"
        f'+COUNTIF({spanned(cts)},">{MOST_CYCLES}")+COUNTIF({spanned(cts)},"<{least}")',
    )
    needs = [f"{n_unread}=0", f"COUNT({spanned(references)})>0"]
    if panel.normaliser.missing == "impute":
        needs.append(f"COUNT({spanned(markers)})>0")
    is_scored = sheet.add("Can be scored", f"AND({','.join(needs)})")
    return _CtCells(pasted, markers, references, n_unread, is_scored)


def _undetected_codes(panel: LockedModel) -> tuple[list[float], int]:
    """The Cts that mean "not detected", and the least that a Ct can be."""
    codes = {*NO_CT_CODES, *panel.normaliser.undetected}
    if panel.normaliser.scale == "ct" and 0 not in codes:  # trained on differences of Ct
        return sorted(codes), -MOST_CYCLES
    return sorted({*codes, 0.0}), 0


def _mean_reference_ct(
    panel: LockedModel, names: list[str], cts: _CtCells, sheet: WorkingSheet, constants: Constants
) -> str:
    """Add the references' mean Ct. One not detected lies at its usual distance from the others."""
    normaliser, references = panel.normaliser, spanned(cts.references)
    constants.row("Reference", names)
    usual = np.empty(len(panel.references))
    usual[normaliser.over - len(panel.markers)] = normaliser.typical.mean() - normaliser.typical
    offsets = constants.span("Its usual Ct, less the references' mean", usual)
    return sheet.add(
        "The references' mean Ct",
        f"(SUM({references})-SUMPRODUCT(ISNUMBER({references})*{offsets}))/COUNT({references})",
        cts.is_scored,
    )


def _marker_levels(
    panel: LockedModel,
    names: list[str],
    cts: _CtCells,
    baseline: str,
    sheet: WorkingSheet,
    constants: Constants,
) -> list[str]:
    """Add each marker's level: the ``baseline`` less its Ct, filled in if missing, winsorised."""
    standardiser = panel.standardiser.take(np.flatnonzero(panel.measured))
    constants.row("Marker", names)
    fills = constants.row("Its level if not detected", standardiser.fill)
    formulas = [
        f"IF(ISNUMBER({ct}),{baseline}-{ct},{fill})"
        for ct, fill in zip(cts.markers, fills, strict=True)
    ]
    if limits := standardiser.limits:
        lows, highs = constants.row("Lowest", limits[0]), constants.row("Highest", limits[1])
        formulas = [
            f"MEDIAN({formula},{low},{high})"
            for formula, low, high in zip(formulas, lows, highs, strict=True)
        ]
    return [
        sheet.add(f"Level of {name}", formula, cts.is_scored)
        for name, formula in zip(names, formulas, strict=True)
    ]


def _distance_from_training(
    panel: LockedModel, cts: _CtCells, levels: list[str], sheet: WorkingSheet, constants: Constants
) -> str:
    """Add the root mean square of the markers' z-scores, in which an undetected one counts as 0."""
    measured = np.flatnonzero(panel.measured)
    means = constants.span("Its mean level in training", panel.standardiser.take(measured).centre)
    deviations = constants.span("Its deviation in training", panel.training.deviations[measured])
    z_scores = f"(({spanned(levels)}-{means})/{deviations})"
    squares = f"SUMPRODUCT(ISNUMBER({spanned(cts.markers)})*{z_scores}^2)"
    formula = f"SQRT({squares}/{len(panel.markers)})"
    return sheet.add("Distance from training", formula, cts.is_scored)


def _flag(cts: _CtCells, warnings: list[str]) -> str:
    """A formula for why a sample has no score, or else its warnings, which each start with "; "."""
    all_cts = [*cts.markers, *cts.references]
    n_cts, n_detected = len(all_cts), f"COUNT({spanned(all_cts)})"
    undetected = f'IF({n_detected}<{n_cts},"; "&{n_cts}-{n_detected}&" undetected","")'
    joined = "&".join([undetected, *warnings])
    return (
        f'IF({cts.is_scored},MID({joined},3,1000),IF({cts.n_unread},"a cell is no Ct",'
        f'IF(COUNTA({cts.pasted}),"too little measured to score","")))'
    )


def _clinical_formulas(
    variable: Variable, cell: str, sheet: WorkingSheet, constants: Constants
) -> ClinicalFormulas:
    """The terms and flag of the clinical variable that was pasted in ``cell``."""
    name = constants.cell("Variable", variable.name)
    if variable.categories:
        categories = constants.row("Its categories", variable.categories)
        matches = [f'(LOWER({category})=LOWER(TRIM({cell}&"")))' for category in categories]
        is_known = is_given = f"OR({','.join(matches)})"
        values, is_unlike = [f"--{match}" for match in matches[1:]], "FALSE"
    else:
        written = _number(variable.name, cell, sheet)
        codes = constants.span("Numbers that mean not known", missing_codes(variable) or [""])
        value = sheet.add(
            f"{variable.name}, if known",
            f'IF(ISNUMBER({written}),IF(COUNTIF({codes},{written}),"",{written}),"")',
        )
        is_given, is_known, values = f"ISNUMBER({written})", f"ISNUMBER({value})", [value]
        if variable.floor:
            values = [f"LOG(MAX({value},{constants.cell('Its floor', variable.floor)}),2)"]
        low, high = constants.row("Its plausible range", variable.limits)
        other_unit = _other_unit(variable, _whole_column(value), (low, high), constants)
        is_unlike = sheet.add(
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


def _number(name: str, cell: str, sheet: WorkingSheet) -> str:
    """A cell for the number that was written: ``<5`` is 5, ``90+`` 90 and ``>1,000`` 1000."""
    bare = cell
    for sign in BOUND_SIGNS:
        bare = f'SUBSTITUTE({bare},"{sign}","")'
    text = sheet.add(f"{name} as text", f'IF(ISTEXT({cell}),{bare},"")')
    digits = f'LEFT({text},LEN({text})-(RIGHT({text},1)="+"))'
    # A comma marks thousands if three digits follow it, and no lone zero is before it.
    comma = f'IFERROR(FIND(",",{text}),0)'
    thousands = f'OR(ISNUMBER(FIND(".",{text})),AND(LEN({digits})-{comma}=3,LEFT({text},1)<>"0"))'
    plain = f'SUBSTITUTE({digits},",",IF({thousands},"","."))'
    return sheet.add(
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


def answers(panel: LockedModel, work: Working, constants: Constants) -> list[Column]:
    """What `predict` gives for Cts: only the scores, unless the panel was calibrated on Cts."""
    calibration, scores, columns = panel.calibration, work.scores, []
    if panel.normaliser.scale == "ct":
        columns = [
            Column(column.heading, f'IF({work.is_answered},{column.formula},"")')
            for column in _calibrated_answers(panel, scores, constants)
        ]
    for ending, weights in calibration.reported(np.eye(len(scores)), panel.classes).items():
        pairs = zip(weights.tolist(), scores, strict=True)
        terms = "".join(f"{weight:+}*{score}" for weight, score in pairs)
        columns.append(Column(f"score{ending}", f'IF({work.is_scored},{terms},"")'))
    return columns


def _calibrated_answers(
    panel: LockedModel, scores: list[str], constants: Constants
) -> list[Column]:
    """The columns that the panel's kind of `Calibration` makes of its scores."""
    calibration = panel.calibration
    if isinstance(calibration, ClassCalibration):
        return _class_answers(calibration, panel.classes, scores, constants)
    if isinstance(calibration, SurvivalCalibration):
        return _survival_answers(calibration, scores, constants)
    if isinstance(calibration, QuantityCalibration):
        return _quantity_answers(calibration, scores, constants)
    raise TypeError(f"The workbook has no formulas for a {type(calibration).__name__}.")


def _class_answers(
    calibration: ClassCalibration, classes: Sequence[str], scores: list[str], constants: Constants
) -> list[Column]:
    """The call, and each class's probability: its share of the sum of prevalence * exp(score)."""
    names, all_scores = constants.row("Class", classes), spanned(scores)
    prevalence = constants.row("Its prevalence", calibration.prevalence)
    if len(classes) == 2:
        threshold = constants.cell("Threshold", calibration.threshold)
        call = f"IF({scores[1]}-{scores[0]}>={threshold},{names[1]},{names[0]})"
    else:
        call = f"INDEX({spanned(names)},MATCH(MAX({all_scores}),{all_scores},0))"
    total = f"SUMPRODUCT({spanned(prevalence)}*EXP({all_scores}-MAX({all_scores})))"
    chances = (
        Column(f"p_{name}", f"{share}*EXP({score}-MAX({all_scores}))/{total}")
        for name, share, score in zip(classes, prevalence, scores, strict=True)
    )
    return [Column("predicted", call), *chances]


def _survival_answers(
    calibration: SurvivalCalibration,
    scores: list[str],
    constants: Constants,
) -> list[Column]:
    """The risk group, and survival at each horizon: exp(-cumulative hazard * exp(score))."""
    low, high = RISK_GROUPS
    cut = constants.cell("Score above which the risk is high", calibration.cut)
    columns = [Column("risk_group", f'IF({scores[0]}>{cut},"{high}","{low}")')]
    hazards = calibration.hazards[calibration.horizons]
    for name, value in zip(calibration.horizon_names, hazards, strict=True):
        hazard = constants.cell(f"Cumulative hazard by {name}", value)
        # The limits keep EXP from overflowing, which a spreadsheet shows as an error.
        formula = f"EXP(-MIN({hazard}*EXP(MIN({scores[0]},50)),700))"
        columns.append(Column(f"survival_{name.replace(' ', '_')}", formula))
    return columns


def _quantity_answers(
    calibration: QuantityCalibration,
    scores: list[str],
    constants: Constants,
) -> list[Column]:
    """The predicted value with its 95% range, and any nearest grade."""
    margin = constants.cell("Margin that holds 95% of errors", calibration.margin)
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
