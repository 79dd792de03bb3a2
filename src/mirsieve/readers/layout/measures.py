"""What a column of numbers measures, by how it behaves and by its heading."""

import re
from typing import Literal

import numpy as np

from mirsieve.core.arrays import Floats
from mirsieve.readers.layout.sample_axis import FEWEST_TO_JUDGE
from mirsieve.study.cells.columns import numbers_or_none
from mirsieve.study.cells.text import Texts, is_gap
from mirsieve.study.cycles import are_raw_cts, says_cycles
from mirsieve.study.headings import spellings

# A setting is constant, a flag, or counts the rows. Too few values show nothing.
Behaviour = Literal["ct", "count", "setting", "other"]

# Some of Applied Biosystems' software writes the t of Ct in Cyrillic.
_CT = r"(c ?[tqp\u0442]|crt)"
COUNTS = r"((raw|read|umi|expected|est|num) ?)?(counts?|reads|umis?)|raw"
LEVELS = r"(log ?2? ?)?(rpm|cpm|tpm|[rf]pkm)|norm(ali[sz]ed)?( counts?| expression| reads)?"
_RAWEST_FIRST = (
    re.compile(COUNTS),
    re.compile(rf"{_CT}( value)?"),
    re.compile(rf"(mean|avg) {_CT}|{_CT} mean"),
    re.compile(
        rf"({LEVELS}|reads per million|unique reads|read count)( [a-z]+)*"
        r"|(log ?2? ?)?(values?|expression|expr|(avg )?signal|intensity|level|abundance)"
    ),
)
_ABOUT_CT = frozenset(("sd", "se", "sem", "dev", "threshold", "conf", "confidence", "quality"))
_REPLICATE = re.compile(rf"{_CT} ?(rep ?)?\d")
DERIVED_CT = len(_RAWEST_FIRST)
NO_MEASURE = DERIVED_CT + 1


def measure_rank(heading: str) -> int:
    """From 0 for the rawest measure that a heading can name, to ``NO_MEASURE``.

    >>> [measure_rank(name) for name in ("reads", "ThroughHole.Ct", "Ct Mean", "dCt", "Ct SD")]
    [0, 1, 2, 4, 5]
    """
    whole, last = spellings(heading)
    for words in (whole, last):
        for rank, pattern in enumerate(_RAWEST_FIRST):
            if pattern.fullmatch(words) and (words == whole or "delta" not in whole):
                return rank
    return (
        DERIVED_CT if says_cycles(heading) and _ABOUT_CT.isdisjoint(whole.split()) else NO_MEASURE
    )


def says_ct(heading: str) -> bool:
    """Whether a value column's heading names Ct, or a difference of Cts."""
    return measure_rank(heading) in (1, 2) or says_cycles(heading)


def is_replicate(heading: str) -> bool:
    """Whether a heading is like ``Ct2``."""
    return _REPLICATE.fullmatch(spellings(heading)[0]) is not None


def rough_numbers(cells: Texts) -> Floats:
    """Cells as numbers that are good enough to judge a column by, with NaN for all else."""
    known = ["" if is_gap(cell) else cell for cell in cells]
    numbers = numbers_or_none(known, least_share=0.5)
    if numbers is None:  # 26,495 is then as good a Ct as a count
        numbers = numbers_or_none(known, ",", least_share=0.5)
    return np.full(len(cells), np.nan) if numbers is None else numbers


def behaviour(numbers: Floats) -> Behaviour:
    """What some values from all over a column look like.

    >>> behaviour(np.linspace(18.2, 33, 9)), behaviour(3.0 ** np.arange(9)), behaviour(np.ones(9))
    ('ct', 'count', 'setting')
    """
    if len(numbers) < FEWEST_TO_JUDGE:
        return "other"
    known = numbers[np.isfinite(numbers)]
    is_whole = not (known % 1).any()
    steps = np.diff(known)
    if len(set(known)) <= 2 or (is_whole and (steps > 0).all() and np.ptp(steps) <= 1):
        return "setting"
    if is_whole:
        return "count" if known.min() >= 0 and known.std() > 0.8 * known.mean() else "other"
    return "ct" if are_raw_cts(known) else "other"
