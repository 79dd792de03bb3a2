"""Reading signatures from wherever they were written: typed text, a text file, or a table."""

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
from mirsieve.panel.formula import names_a_mirna, parse_signatures
from mirsieve.panel.signature import Signature
from mirsieve.panel.signature_tables import signatures_in_tables
from mirsieve.study.files.archives import locate
from mirsieve.study.files.inputs import open_source, plain_text
from mirsieve.study.files.records import NoTableError

SignatureSource = (
    Signature | str | os.PathLike[str] | pd.DataFrame | Sequence[str] | Mapping[str, float]
)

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
    if isinstance(source, pd.Index | pd.Series | np.ndarray) and all(
        isinstance(value, str) and names_a_mirna(value) for value in source
    ):
        source = list(source)
    if isinstance(source, Mapping | pd.Series):
        source = pd.DataFrame(source.items(), columns=["mirna", "coefficient"])
    if isinstance(source, pd.DataFrame):
        return signatures_in_tables(source, "signature")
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
        return signatures_in_tables(given, wanted)
    if text is not None and not names_a_mirna(text):
        raise InputError(f"{path.name} is not a panel or a signature: it names no miRNA.")
    if text is None or _starts_with_header(text):
        signatures = signatures_in_tables(path, path.stem)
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
    if not n_before or _FORMULA_MARK.search(header := lines[n_before - 1]):
        return False
    return bool(re.search(r"[,;\t]", header)) or not _FORMULA_MARK.search(lines[n_before])


def _without_title(text: str) -> str:
    """Blank a first line of mere words above a formula. Lines keep their numbers."""
    title = re.match(r"\s*(?:[^\W\d]| )+\r?(?=\n)", text)
    return "\n" * title[0].count("\n") + text[title.end() :] if title else text
