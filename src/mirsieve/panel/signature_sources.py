"""Reading signatures from wherever they were written: typed text, a text file, or a table."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.options.words import SignatureScale
from mirsieve.core.wording import closest, quoted
from mirsieve.panel.formula import direction_of, member_name, names_a_mirna, parse_signatures
from mirsieve.panel.signature import Signature
from mirsieve.study.cells.columns import column_numbers
from mirsieve.study.cells.text import heading_words, is_gap
from mirsieve.study.files.archives import locate
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.header import row_numbers, with_header
from mirsieve.study.files.inputs import open_source, plain_text
from mirsieve.study.files.records import NoTableError

SignatureSource = (
    Signature | str | os.PathLike[str] | pd.DataFrame | Sequence[str] | Mapping[str, float]
)

# Whole headings, as `heading_words` gives them. Of several columns, the first kind here is used.
_WEIGHT_HEADINGS = {
    "coefficient": r"((cox|lasso|regression) )?(coef+(icients?)?|beta|\u03b2|b|weights?|estimate)"
    r"( (beta|\u03b2|b))?|(log|ln) (hr|or)",
    "ratio": r"hr|or|(hazard|odds) ratio|exp (coef|b|\u03b2)",
    "direction": r"direction|sign|regulation",
}
_SIGNATURE_HEADING = r"signatures?( name| id)?"
_INTERCEPT = re.compile(r"\(?(intercept|constant)\)?", re.IGNORECASE)
_FORMULA_MARK = re.compile(r"[=:\u00d7]|\d\)? ?\* ?[(\w]| \+ ")
_FILE_NAME = re.compile(r"\.(json|txt|csv|tsv|xlsx?|md|gz|zip)(:.*)?$", re.IGNORECASE)


def read_signatures(
    source: SignatureSource, scale: SignatureScale | None = None
) -> dict[str, Signature]:
    """Read published signatures. A formula is parsed, and never run.

    Parameters
    ----------
    source : str, path, DataFrame, list of names, or dict of weights
        A formula or a list, or a text file of them; or a table with the columns ``mirna`` and, if
        known, ``coefficient`` and ``signature``. ``FILE:NAME`` picks one signature of a file.
    scale : {"log2", "log10", "ln", "linear", "ct", "standardised"}, optional
        What the weights multiply, where a signature does not say so itself.

    Returns
    -------
    dict of str to Signature
        By name, in the order given.

    Raises
    ------
    InputError
        With the place of anything that is not understood.

    Examples
    --------
    >>> read_signatures("risk = 0.4 x expression of miR-21 - 0.3 x miR-126")
    {'risk': <Signature 'risk': 0.4 * log2(miR-21) - 0.3 * log2(miR-126)>}
    """
    if scale not in (None, *get_args(SignatureScale)):
        raise InputError(
            f"{scale!r} is no scale. Give one of {quoted(get_args(SignatureScale), 6)}."
        )
    signatures = _read(source)
    names = [signature.name for signature in signatures]
    if twice := {name for name in names if names.count(name) > 1}:
        raise InputError(f"Several signatures are called {quoted(twice)}. Give each its own name.")
    return {signature.name: _on_scale(signature, scale) for signature in signatures}


def is_panel_path(source: object) -> bool:
    """Whether this is meant as a saved panel: a folder, or JSON by its name or its content."""
    if not isinstance(source, str | os.PathLike):
        return False
    if _is_there(source, Path.is_dir) or os.fspath(source).lower().endswith(".json"):
        return True
    if not _is_there(source, Path.is_file) or not os.access(source, os.R_OK):
        return False
    with Path(source).expanduser().open("rb") as file:
        return bool(re.match(rb'\W*\{\s*"', file.read(64)))


def _is_there(given: str | os.PathLike[str], is_kind: Callable[[Path], bool]) -> bool:
    try:
        return bool(os.fspath(given)) and is_kind(Path(given).expanduser())
    except (OSError, RuntimeError):  # a formula can be too long for a path
        return False


def _on_scale(signature: Signature, scale: SignatureScale | None) -> Signature:
    if scale is None or signature.weights is None:
        return signature
    if signature.stated_scale not in (None, scale):
        raise InputError(
            f"The signature {signature.name!r} says its own scale: {signature.formula()}. "
            "Leave out `signature_scale=`."
        )
    return replace(signature, stated_scale=scale)


def _read(source: SignatureSource) -> list[Signature]:
    if isinstance(source, Signature):
        return [source]
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(source.items(), columns=["mirna", "coefficient"])
    if isinstance(source, pd.DataFrame):
        return _from_tables(source, "signature")
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _is_path(source)):
        return _from_file(os.fspath(source))
    if not isinstance(source, Sequence) or not all(isinstance(part, str) for part in source):
        raise InputError(
            f"Expected a panel, a signature or a path, not {type(source).__name__}. Of what fit "
            "returned, give its attribute panel."
        )
    text = source if isinstance(source, str) else ", ".join(source)
    return parse_signatures(text, "The signature", "signature")


def _is_path(text: str) -> bool:
    exists = any(_is_there(path, Path.is_file) for path in (text, text.rpartition(":")[0]))
    is_no_formula = not (names_a_mirna(text) or _FORMULA_MARK.search(text)) and bool(text.strip())
    return exists or bool(_FILE_NAME.search(text)) or is_no_formula


def _from_file(given: str) -> list[Signature]:
    """What follows a colon is a worksheet's name if there is one, and else a signature's."""
    path, wanted = locate(given)
    try:
        text = plain_text(path)
    except NoTableError:  # a workbook, or another file that is no text
        text = None
    if text is None and wanted in open_source(path).names:
        return _from_tables(given, wanted)
    if text is None or _starts_with_header(text):
        signatures = _from_tables(path, path.stem)
    else:
        signatures = parse_signatures(_without_title(text), path.name, path.stem)
        if len(signatures) == 1 and wanted is None:  # "Risk score" tells less than a file's name
            return [replace(signatures[0], name=path.stem)]
    chosen = [signature for signature in signatures if wanted in (None, signature.name)]
    if not chosen:
        nearest = closest(str(wanted), (signature.name for signature in signatures))
        raise InputError(f"{path.name} has no signature {wanted!r}. {nearest}")
    return chosen


def _starts_with_header(text: str) -> bool:
    """Whether the last line before the first miRNA is neither a comment nor part of a formula."""
    lines = [line.strip() for line in text.splitlines() if line.strip()[:1] not in ("", "#")]
    n_before = next((number for number, line in enumerate(lines) if names_a_mirna(line)), 0)
    return n_before > 0 and not any(
        _FORMULA_MARK.search(line) for line in lines[n_before - 1 : n_before + 1]
    )


def _without_title(text: str) -> str:
    """Blank a first line of mere words above a formula. Lines keep their numbers."""
    title = re.match(r"\s*(?:[^\W\d]| )+\r?(?=\n)", text)
    return "\n" * title[0].count("\n") + text[title.end() :] if title else text


def _from_tables(source: str | Path | pd.DataFrame, name: str) -> list[Signature]:
    """The signatures of each table that names miRNAs. Several tables go by their own names."""
    opened = open_source(source)
    signatures = []
    for table_name in opened.names:
        grid = _under_header(opened.grid(table_name))
        if grid is not None:
            signatures += _from_table(grid, name if len(opened.names) == 1 else table_name)
    if not signatures:
        raise InputError(
            f"{opened.name} names no miRNA under a header. A table of signatures has the columns "
            "mirna and, if known, coefficient and signature."
        )
    return signatures


def _under_header(grid: Grid) -> Grid | None:
    """The header is the row above the first miRNA or intercept. None if no miRNA is named."""
    if not grid.needs_header:
        return grid if any(map(names_a_mirna, grid.text().ravel())) else None
    for row in grid.rows:
        cells = grid.cells.row(row)
        if any(map(names_a_mirna, cells)) or any(map(_INTERCEPT.fullmatch, cells)):
            header_row = int(row_numbers(grid.cells)[row - 1])
            return with_header(grid, header_row, None, None) if row else None
    return None


def _from_table(grid: Grid, name: str) -> list[Signature]:
    cells = grid.text()
    of_signature = _headed(grid, _SIGNATURE_HEADING)
    n_names = [sum(map(names_a_mirna, column)) for column in cells.T]
    of_mirna = max(set(range(len(n_names))) - {of_signature}, key=n_names.__getitem__, default=0)
    kinds = {kind: _headed(grid, headings) for kind, headings in _WEIGHT_HEADINGS.items()}
    kind, of_weight = next((pair for pair in kinds.items() if pair[1] is not None), ("", None))
    unused = [
        heading
        for column, heading in enumerate(grid.header)
        if heading and column not in (of_signature, of_mirna, of_weight)
    ]
    if unused and of_weight is None:
        raise InputError(
            f"{grid.name} has {quoted(unused)} beside its miRNAs, and no column headed "
            "coefficient, hazard ratio or direction. Rename the one that holds the weights, or "
            "remove them all."
        )
    remarks = [f"Not used in {grid.name}: {quoted(unused)}."] if unused else []
    weights = [math.nan] * len(cells)
    if of_weight is not None:
        weights = _weights(cells[:, of_weight].tolist(), kind, grid.header[of_weight])
    if kind == "ratio":
        remarks.append("The coefficients are the natural logs of the table's ratios.")
    members: dict[str, list[tuple[str, float]]] = {}
    for row, weight in zip(cells, weights, strict=True):
        if of_signature is not None:
            name = row[of_signature] or name  # a merged cell names the rows below it too
        if row[of_mirna] or not math.isnan(weight):
            members.setdefault(name, []).append((row[of_mirna], weight))
    return [_from_rows(grid.name, *entry, tuple(remarks)) for entry in members.items()]


def _headed(grid: Grid, headings: str) -> int | None:
    """The one column with such a heading, if any."""
    columns = [
        column
        for column, heading in enumerate(grid.header)
        if re.fullmatch(headings, heading_words(heading))
    ]
    if len(columns) > 1:
        rivals = quoted(grid.header[column] for column in columns)
        raise InputError(f"{grid.name} has the columns {rivals}, of which only one can be used.")
    return columns[0] if columns else None


def _weights(cells: list[str], kind: str, heading: str) -> list[float]:
    """A column's coefficients, from numbers, ratios or words such as up. NaN where it is blank."""
    signs = [{"+": 1.0, "-": -1.0}.get(member_name(cell)) or direction_of(cell) for cell in cells]
    numerals = [
        "" if sign or is_gap(cell) else member_name(cell)
        for cell, sign in zip(cells, signs, strict=True)
    ]
    has_comma = any("," in numeral for numeral in numerals)
    numbers = column_numbers(numerals, heading, "," if has_comma else ".")
    if kind == "ratio":
        if (numbers <= 0).any():
            raise InputError(f"{heading} holds {np.nanmin(numbers):g}, but a ratio is above 0.")
        numbers = np.log(numbers)
    return [sign or number for sign, number in zip(signs, numbers.tolist(), strict=True)]


def _from_rows(
    source: str, name: str, rows: list[tuple[str, float]], remarks: tuple[str, ...]
) -> Signature:
    members = [(member, weight) for member, weight in rows if not _INTERCEPT.fullmatch(member)]
    intercept = sum(weight for member, weight in rows if _INTERCEPT.fullmatch(member))
    if others := [member for member, _ in members if not _is_one_name(member)]:
        raise InputError(
            f"{source} lists {quoted(others)} in {name!r}, but a row of a signature names one "
            "miRNA or the intercept. Mend or remove that row."
        )
    names = tuple(member_name(member) for member, _ in members)
    unweighted = [member for member, weight in members if math.isnan(weight)]
    if len(unweighted) == len(members):
        return Signature(name, names, remarks=remarks)
    if unweighted:
        raise InputError(
            f"{source} gives no coefficient or direction for {quoted(unweighted)} in {name!r}, as "
            "it does for others. Give one to all or none."
        )
    weights = tuple(weight for _, weight in members)
    return Signature(name, names, weights, float(intercept), remarks=remarks)


def _is_one_name(cell: str) -> bool:
    try:
        [signature] = parse_signatures(cell, "", "")
    except ValueError:
        return False
    return signature.mirnas == (member_name(cell),) and signature.weights is None
