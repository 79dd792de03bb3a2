"""A clinical variable as `read_clinical` takes it, in formulas. The tests hold the two together."""

from collections.abc import Callable
from dataclasses import dataclass

from mirsieve.learn.preprocess.clinical import Variable
from mirsieve.panel.clinical import FEWEST_FOR_MEDIAN, UNLIKE_FLAG, missing_codes, usual_medians
from mirsieve.report.workbook.cells import ROW, Constants
from mirsieve.study.clinical import BOUND_SIGNS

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
