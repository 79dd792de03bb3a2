"""Fit users' names into the room that a figure has for them."""

import unicodedata
from collections.abc import Iterable, Sequence

from mirsieve.report.formatting import printable

FONT_SIZE = 8.5
_LONGEST = 200  # no figure has room for more characters


def _ems(character: str) -> float:
    if character in "iljtfrI .,:;-()/'":
        return 0.36
    if character in "mwMW%@…" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.72 if character.isupper() else 0.62


def widest(texts: Iterable[str], size: float = FONT_SIZE) -> float:
    """About how many inches the longest of these takes; asking the font is far slower."""
    return max((sum(map(_ems, text[:_LONGEST])) for text in texts), default=0.0) * size / 72


def fitted(name: object, inches: float, size: float = FONT_SIZE, head: float = 0.65) -> str:
    """A name on one line. If it is too long, a share ``head`` of what is kept is from its start."""
    whole = text = " ".join(printable(name).split())
    keep = min(len(whole), _LONGEST)
    while keep > 2 and (len(text) > _LONGEST or widest([text], size) > inches + 1e-9):
        keep -= 1
        start = round(head * keep)
        text = f"{whole[:start]}…{whole[len(whole) - keep + start :]}"
    return text


def all_fitted(names: Sequence[object], inches: float, size: float = FONT_SIZE) -> list[str]:
    """Names cut short where they stay distinct, or else numbered.

    >>> all_fitted(["tumour of the kidney, grade 3", "tumour of the kidney, grade 4"], 1.2)
    ['tumour of t…rade 3', 'tumour of t…rade 4']
    """
    for head in (1.0, 0.65, 0.3):
        texts = [fitted(name, inches, size, head) for name in names]
        if len(set(texts)) == len(texts):
            return texts
    return [fitted(f"{at}. {name}", inches, size, 1.0) for at, name in enumerate(names, 1)]
