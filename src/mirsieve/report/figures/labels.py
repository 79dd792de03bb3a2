"""The figures' font, and users' names fitted into the room that a figure has for them."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font, LoadFlags

from mirsieve.report.formatting import printable

FAMILY, FONT_SIZE = "Mirsieve Sans", 9.0  # as wide as Arial and Helvetica, which journals ask for
_FILES = {
    bold: Path(__file__).parent / "fonts" / name
    for bold, name in enumerate(["regular.ttf", "bold.ttf"])
}
_LONGEST = 200  # no figure has room for more characters

for _file in _FILES.values():
    fontManager.addfont(_file)


@cache
def _fonts(bold: bool) -> list[FT2Font]:
    fallback = fontManager.findfont("DejaVu Sans:bold" if bold else "DejaVu Sans")
    return [FT2Font(str(_FILES[bold])), FT2Font(fallback)]


@cache
def _ems(character: str, bold: bool) -> float:
    for font in _fonts(bold):
        if font.get_char_index(ord(character)):
            glyph = font.load_char(ord(character), LoadFlags.NO_SCALE)
            return glyph.horiAdvance / font.units_per_EM
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else 0.6


def widest(texts: Iterable[str], size: float = FONT_SIZE, *, bold: bool = False) -> float:
    """How many inches the longest of these takes."""
    ems = (sum(_ems(character, bold) for character in text[:_LONGEST]) for text in texts)
    return max(ems, default=0.0) * size / 72


def fitted(
    name: object, inches: float, size: float = FONT_SIZE, head: float = 0.65, *, bold: bool = False
) -> str:
    """A name on one line. If it is too long, a share ``head`` of what is kept is from its start."""
    whole = text = " ".join(printable(name).split())
    keep = min(len(whole), _LONGEST)
    while keep > 2 and (len(text) > _LONGEST or widest([text], size, bold=bold) > inches + 1e-9):
        keep -= 1
        start = round(head * keep)
        text = f"{whole[:start]}…{whole[len(whole) - keep + start :]}"
    return text


def all_fitted(
    names: Sequence[object], inches: float, size: float = FONT_SIZE, *, bold: bool = False
) -> list[str]:
    """Names cut short where they stay distinct, or else numbered.

    >>> all_fitted(["tumour of the kidney, grade 3", "tumour of the kidney, grade 4"], 1.2)
    ['tumour of th…rade 3', 'tumour of th…rade 4']
    """
    for head in (1.0, 0.65, 0.3):
        texts = [fitted(name, inches, size, head, bold=bold) for name in names]
        if len(set(texts)) == len(set(names)):
            return texts
    numbered = (f"{at}. {name}" for at, name in enumerate(names, 1))
    return [fitted(name, inches, size, 1.0, bold=bold) for name in numbered]
