"""Reading signatures from a table: a row for each member, or a row for each whole signature."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.panel.formula import direction_of, member_name, names_a_mirna, parse_signatures
from mirsieve.panel.signature import Signature
from mirsieve.study.cells.columns import column_numbers
from mirsieve.study.cells.text import heading_words, is_gap
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.header import row_numbers, with_header
from mirsieve.study.files.inputs import open_source

# Whole headings, as `heading_words` gives them. Of several columns, the first kind here is used.
# A bare B is not among them: it is a coefficient in SPSS, but the log odds of a change in limma.
_WEIGHT_HEADINGS = {
    "coefficient": r"((cox|lasso|regression) )?(coef+(icients?)?|beta|\u03b2|weights?|estimate)"
    r"( (beta|\u03b2|b))?|(log|ln) (hr|or)",
    "ratio": r"hr|or|(hazard|odds) ratio|exp (coef|b|\u03b2)",
    "direction": r"direction|sign|regulation",
}
_SIGNATURE_HEADING = r"signatures?( name| id)?"
_INTERCEPT = re.compile(r"\(?(intercept|constant)\)?", re.IGNORECASE)
_AFTER_NUMBER = re.compile(r"(?<=\d)\s*(?:\([^()]*\)|\[[^\[\]]*\])?\**$")  # an interval, or stars


def signatures_in_tables(source: str | Path | pd.DataFrame, name: str) -> list[Signature]:
    """The signatures of each table that names miRNAs. Several tables go by their own names."""
    opened = open_source(source)
    signatures = []
    for table_name in opened.names:
        own_name = name if len(opened.names) == 1 else table_name
        signatures += _from_grid(opened.grid(table_name), own_name)
    if not signatures:
        raise InputError(
            f"{opened.name} is not a panel or a signature: no row names a miRNA. A table of "
            "signatures has the columns mirna and, if known, coefficient and signature."
        )
    return signatures


def _from_grid(grid: Grid, name: str) -> list[Signature]:
    """The header is the row above the first miRNA or intercept. Without one, rows are text."""
    if not grid.needs_header:
        return _from_table(grid, name) if any(map(names_a_mirna, grid.text().ravel())) else []
    for row in grid.rows:
        cells = grid.cells.row(row)
        if not any(names_a_mirna(cell) or _INTERCEPT.fullmatch(cell) for cell in cells):
            continue
        if row:
            header_row = int(row_numbers(grid.cells)[row - 1])
            return _from_table(with_header(grid, header_row, None, None), name)
        lines = ("\t".join(grid.cells.row(row)) for row in grid.rows)
        return parse_signatures("\n".join(lines), grid.name, name)
    return []


def _from_table(grid: Grid, name: str) -> list[Signature]:
    cells = grid.text()
    of_signature = _headed(grid, _SIGNATURE_HEADING)
    n_names = [sum(map(names_a_mirna, column)) for column in cells.T]
    of_mirna = max(set(range(len(n_names))) - {of_signature}, key=n_names.__getitem__, default=0)
    weights, of_weight, remarks = _table_weights(grid, of_mirna)
    used = (of_signature, of_mirna, of_weight)
    unused = [text for column, text in enumerate(grid.header) if text and column not in used]
    if unused and of_weight is None:
        raise InputError(
            f"{grid.name} has {quoted(unused)} beside its miRNAs, and no column headed "
            "coefficient, hazard ratio or direction. Rename the one that holds the weights, or "
            "remove them all."
        )
    if unused:
        remarks.append(f"Not used in {grid.name}: {quoted(unused)}.")
    if of_signature is None:
        _refuse_groups(grid, [column for column in range(of_mirna) if column != of_weight])
    members: dict[str, list[tuple[str, float]]] = {}
    for row, weight in zip(cells, weights, strict=True):
        if of_signature is not None:
            name = row[of_signature] or name  # a merged cell names the rows below it too
        if row[of_mirna] or not math.isnan(weight):
            members.setdefault(name, []).append((row[of_mirna], weight))
    return [_from_rows(grid.name, *entry, remarks) for entry in members.items()]


def _headed(grid: Grid, headings: str) -> int | None:
    """The one column with such a heading, if any."""
    columns = [
        column
        for column, heading in enumerate(grid.header)
        if re.fullmatch(rf"(?:{headings})( 95 ci| se)?", heading_words(heading))
    ]
    if len(columns) > 1:
        rivals = quoted(grid.header[column] for column in columns)
        raise InputError(f"{grid.name} has the columns {rivals}, of which only one can be used.")
    return columns[0] if columns else None


def _refuse_groups(grid: Grid, columns: list[int]) -> None:
    """A column before the miRNAs that sorts them into groups may name several signatures."""
    for column in columns:
        cells = grid.text()[:, column].tolist()
        if 1 < len(set(filter(None, cells))) < len(cells):
            raise InputError(
                f"In {grid.name}, {grid.header[column]!r} sorts the miRNAs into groups. If each is "
                "a signature, head that column signature; otherwise remove it."
            )


def _table_weights(grid: Grid, of_mirna: int) -> tuple[list[float], int | None, list[str]]:
    """Each row's weight or NaN, their column, and any remark. Other such columns must agree."""
    cells = grid.text()
    headed = {kind: _headed(grid, headings) for kind, headings in _WEIGHT_HEADINGS.items()}
    columns = {kind: column for kind, column in headed.items() if column is not None}
    if not columns:
        return [math.nan] * len(cells), None, []
    (kind, column), *others = columns.items()
    weights = _weights(cells[:, column].tolist(), kind, grid.header[column])
    for other_kind, other in others:
        rivals = _weights(cells[:, other].tolist(), other_kind, grid.header[other])
        if (is_opposed := weights * rivals < 0).any():
            raise InputError(
                f"In {grid.name}, {grid.header[column]!r} and {grid.header[other]!r} give opposite "
                f"directions for {quoted(cells[is_opposed, of_mirna])}. Keep only the column that "
                "holds the signed weights."
            )
    logged = ["The coefficients are the natural logs of the table's ratios."]
    return weights.tolist(), column, logged if kind == "ratio" else []


def _weights(cells: list[str], kind: str, heading: str) -> Floats:
    """A column's coefficients, from numbers, ratios or words such as up. NaN where it is blank."""
    cells = [member_name(cell) for cell in cells]
    # Without a plus beside it, a dash is a blank.
    marks = {"+": "1", "-": "-1"} if "+" in cells or kind == "direction" else {"-": ""}
    numerals = []
    for cell in cells:
        if sign := direction_of(cell):
            numerals.append(f"{sign:.0f}")
        elif cell in marks or is_gap(cell):
            numerals.append(marks.get(cell, ""))
        else:
            numerals.append(_AFTER_NUMBER.sub("", cell).replace("- ", "-"))
    has_comma = any("," in numeral for numeral in numerals)
    numbers = column_numbers(numerals, heading, "," if has_comma else ".")
    if kind == "direction" and len(odd := numbers[np.isfinite(numbers) & (abs(numbers) != 1)]):
        raise InputError(f"{heading} holds {odd[0]:g}, but a direction is up, down, 1 or -1.")
    if kind == "ratio" and (numbers <= 0).any():
        raise InputError(f"{heading} holds {np.nanmin(numbers):g}, but a ratio is above 0.")
    return np.log(numbers) if kind == "ratio" else numbers


def _from_rows(
    source: str, name: str, rows: list[tuple[str, float]], remarks: list[str]
) -> Signature:
    if len(rows) == 1 and math.isnan(rows[0][1]):  # the cell holds a whole formula or list
        whole, *others = parse_signatures(rows[0][0], f"{name!r} in {source}", name)
        if not others:
            return replace(whole, name=name)
    members = [(member, weight) for member, weight in rows if not _INTERCEPT.fullmatch(member)]
    intercept = np.nansum([weight for member, weight in rows if _INTERCEPT.fullmatch(member)])
    if strays := [member for member, _ in members if not _is_one_name(member)]:
        raise InputError(
            f"{source} lists {quoted(strays)} in {name!r}, but a row of a signature names one "
            "miRNA or the intercept. Mend or remove that row."
        )
    unweighted = [member for member, weight in members if math.isnan(weight)]
    if len(unweighted) == len(members):
        return Signature(name, tuple(map(member_name, unweighted)), remarks=tuple(remarks))
    if unweighted:
        raise InputError(
            f"{source} gives no coefficient or direction for {quoted(unweighted)} in {name!r}, as "
            "it does for others. Give one to all or none."
        )
    # A lasso's table lists every candidate, most of them at 0.
    kept = [(member_name(member), weight) for member, weight in members if weight] or members
    if n_zero := len(members) - len(kept):
        remarks = [*remarks, f"Left out for a coefficient of 0: {counted(n_zero, 'miRNA')}."]
    names, weights = zip(*kept, strict=True)
    return Signature(name, names, weights, float(intercept), remarks=tuple(remarks))


def _is_one_name(cell: str) -> bool:
    try:
        [signature] = parse_signatures(cell, "", "")
    except ValueError:
        return False
    return signature.mirnas == (member_name(cell),) and signature.weights is None
