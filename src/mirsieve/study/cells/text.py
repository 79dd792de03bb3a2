"""Cells as text, and what people and instruments write where there is no value."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.mirnas.names import looks_like_mirna

NO_CT = (
    *("Undetermined", "Undet.", "Undet", "Und", "No Ct", "NoCt", "No Cq", "No Amp"),
    *(f">{space}{cycle}" for cycle in (35, 40, 45) for space in ("", " ")),
)
NO_CT_CODES = (40.0, 45.0, 50.0, 99.0, 999.0)  # the last cycle, or a stand-in
NOT_DETECTED = ("ND", "N.D.", "N/D", "Not detected", "Undetected", "<LOD", "< LOD", "<LOQ", "BDL")
_BLANKS = ("", "NA", "N/A", "N.A.", "#N/A", "#NA", "<NA>", "NaN", "null", "--", "'--")
# In a column of text these could be a class: "None", or "-" against "+".
GAPS = (*_BLANKS, "None", "-", "\N{EN DASH}", "\N{EM DASH}", ".", "?", "missing")

_NO_TEXT = frozenset(word.casefold() for word in _BLANKS) - {"na"}
_NO_VALUE = frozenset(word.casefold() for word in GAPS)
_NO_LEVEL = frozenset(word.casefold() for word in (*NO_CT, *NOT_DETECTED))
_NOT_KNOWN = re.compile(
    r"not (available|applicable|evaluated|reported|known|recorded|done|assessed|determined"
    r"|specified)|n[/.]a\.?|unknown|unk|discrepancy|pending|tbd",
    re.IGNORECASE,
)


def is_blank(cell: str) -> bool:
    """Whether a cell says nothing even among text, as ``#N/A`` and ``[Not Available]`` do."""
    is_bracketed = cell.startswith("[") and _NOT_KNOWN.fullmatch(cell[1:-1]) is not None
    return is_bracketed or cell.casefold() in _NO_TEXT or cell.casefold() == "[completed]"


def is_placeholder(cell: str) -> bool:
    """Whether a cell among numbers or dates says that there is none.

    >>> [is_placeholder(cell) for cell in ("NA", "[Not Available]", "unknown", "-", "0", "high")]
    [True, True, True, True, False, False]
    """
    return cell.casefold() in _NO_VALUE or is_blank(cell) or bool(_NOT_KNOWN.fullmatch(cell))


def is_gap(cell: str) -> bool:
    """Whether a cell among miRNA levels says that there is none, or that none was detected."""
    return cell.casefold() in _NO_LEVEL or is_placeholder(cell)


Texts = NDArray[np.object_]

_NUMERAL = re.compile(r"[-+\u2212]?([.,]?\d[\d.,\uff0e'\u2019\s]*(e[-+]?\d+)?|inf)", re.IGNORECASE)

_HUMP = re.compile(r"[A-Z](?<=[a-z][a-z\d].)")
_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=4096)  # the files of a folder share their headings
def heading_words(name: str) -> str:
    """A header in lower-case words.

    >>> heading_words("baseMean"), heading_words("Sample_ID")
    ('base mean', 'sample id')
    """
    return " ".join(_WORD.findall(_HUMP.sub(r" \g<0>", name))).casefold()


def wildcard(pattern: str) -> re.Pattern[str]:
    """A pattern in which ``*`` stands for any text, as an expression with a group for each."""
    return re.compile("(.*)".join(map(re.escape, pattern.split("*"))))


def is_numeral(cell: str) -> bool:
    """Whether a cell is written like a number, in any country."""
    return _NUMERAL.fullmatch(cell) is not None


def is_text(cells: Sequence[str] | Texts) -> bool:
    """Whether words outnumber numbers."""
    return sum(-1 if is_numeral(cell) else not is_gap(cell) for cell in cells) > 0


def mirna_share(names: Sequence[str] | Texts) -> float:
    """The share of names that are miRNAs', judged from a few hundred spread among them."""
    some = [name for name in names[:: len(names) // 200 + 1] if name]
    return sum(map(looks_like_mirna, some)) / max(len(some), 1)


def as_text(value: object) -> str:
    """A typed cell as a person would write it: ``1``, not ``1.0``."""
    if isinstance(value, str):
        return value.strip()
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def unguarded(cell: str) -> str:
    """Drop the apostrophe that keeps a spreadsheet from taking text for a formula."""
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def text_frame(cells: Texts, names: Sequence[str]) -> pd.DataFrame:
    """Cells (rows x names) as text, with NaN for placeholders and a distinct name a column."""
    columns: dict[str, Texts] = {}
    for name, column in zip(names, cells.T, strict=True):
        codes, distinct = pd.factorize(column)
        # NA is a gap, except as one code among others of its kind (EU, AS, NA).
        others = [cell for cell in distinct if cell not in ("NA", "")]
        is_code = len(others) > 1 and all(re.fullmatch("[A-Z]{2}", cell) for cell in others)
        texts = [
            np.nan if is_blank(cell) or (cell == "NA" and not is_code) else unguarded(cell)
            for cell in distinct
        ]
        unique, copy = name, 1
        while unique in columns:
            copy += 1
            unique = f"{name}_{copy}"
        columns[unique] = np.array(texts, dtype=object)[codes]
    return pd.DataFrame(columns, index=pd.RangeIndex(len(cells)), dtype=object)
