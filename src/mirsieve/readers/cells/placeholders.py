"""What people and instruments write where there is no value."""

import re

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
