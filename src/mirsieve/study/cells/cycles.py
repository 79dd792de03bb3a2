"""What shows that numbers are qPCR cycles: their range, and the words around them."""

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.options.words import LEAST_TYPICAL_CT, Scale
from mirsieve.study.cells.text import NO_CT_CODES, heading_words

# Alone, Cp and Crt mean too much else.
_CYCLES = re.compile(
    r"(?:(?<![a-z])|(?=delta))(?P<delta>(?:(?:d|delta|[\u0394\u2206])[-._ ]?){1,2})?"
    r"(?:c[tq]\d?|cycle.threshold|threshold.cycles?|(?(delta)c(?:p|rt)|(?!)))(?![a-z\d])",
    re.IGNORECASE,
)
# What stands just before it in 2^-dCt, and in -dCt or 40-Ct. A dash between words is no minus.
_POWER = re.compile(r"(?:\^[\W_]*|(?:^x?|[\s(_.])2[\W_]*(?=[d\u0394\u2206]))", re.I)
_MINUS = re.compile(
    r"(?:(?:^|[\s(_.=])[-\u2212]\(?|^[-\u2212] |(?:^x?|[\s(_.])(?:35|40|45) ?[-.\u2212] ?"
    r"|(?:neg(?:ative)?|minus)[\W_]*)",
    re.IGNORECASE,
)
# Some of Applied Biosystems' software writes the t of Ct in Cyrillic.
CT = r"(c ?[tqp\u0442]|crt)"
_CT_FIELD = re.compile(rf"{CT}( value)?")
_CT_SUMMARY_OR_REPLICATE = re.compile(rf"(mean|avg) {CT}|{CT} mean|{CT} ?(rep ?)?\d")


def spellings(heading: str) -> tuple[str, str]:
    """A heading's words, and those after its last dot, as in ``SampleInfo.SampleID``."""
    return heading_words(heading), heading_words(heading.rpartition(".")[2])


def names_ct(heading: str) -> bool:
    """Whether a heading is an instrument's field for a well's own Ct, such as ``Hole.Cq``."""
    return any(map(_CT_FIELD.fullmatch, spellings(heading)))


def says_ct(heading: str) -> bool:
    """Whether a value column's heading names Ct, a mean of Cts or a difference of them."""
    is_summary = any(map(_CT_SUMMARY_OR_REPLICATE.fullmatch, spellings(heading)))
    return names_ct(heading) or is_summary or says_cycles(heading)


@lru_cache(maxsize=4096)  # the files of a folder share their names
def scale_said(text: str) -> Scale | None:
    """The scale of values that are headed so, going by its first mention of Ct.

    >>> [scale_said(text) for text in ("Table 1 - dCt (Ct - Ct U6)", "-dCt", "2^-ddCt", "cohort")]
    ['ct', 'log', 'linear', None]
    """
    match = _CYCLES.search(text)
    if match is None:
        return None
    if any(power.end() == match.start() for power in _POWER.finditer(text)):
        return "linear"
    return "log" if any(sign.end() == match.start() for sign in _MINUS.finditer(text)) else "ct"


def says_cycles(text: str) -> bool:
    """Whether a heading speaks of Ct or its differences, which fall as RNA rises."""
    return scale_said(text) == "ct"


def says_difference(text: str) -> bool:
    """Whether such a heading speaks of a difference of Cts."""
    match = _CYCLES.search(text)
    return match is not None and match["delta"] is not None


def measured_cts(numbers: Floats) -> Floats:
    """The finite numbers, without those that instruments write for no Ct."""
    return numbers[np.isfinite(numbers) & ~np.isin(numbers, (0, *NO_CT_CODES))]


def are_raw_cts(numbers: Floats) -> bool:
    """Whether the bulk of some numbers has the range and the decimals of Cts.

    >>> are_raw_cts(np.array([21.4, 0, 30.2, 999])), are_raw_cts(np.array([1.4, 30.2]))
    (True, False)
    """
    cts = measured_cts(numbers)
    if not (cts % 1).any():
        return False
    low, middle, high = np.quantile(cts, [0.05, 0.5, 0.95])
    return bool(low >= 5 and middle >= LEAST_TYPICAL_CT and high <= 45)


def lie_among_weak_cts(cells: Mask, numbers: Floats) -> bool:
    """Whether several cells lie in the rows or columns of high Cts, or in a lone column of Cts."""
    if cells.sum() < 3 or not are_raw_cts(numbers):
        return False
    table = pd.DataFrame(numbers - np.nanmean(numbers))
    rows, columns = np.nonzero(cells)
    levels = [table.mean(axis=1).iloc[rows].median(), table.mean().iloc[columns].median()]
    return numbers.shape[1] == 1 or any(level > 1.5 for level in levels)
