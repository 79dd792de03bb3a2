"""The figures' colours and font, and how text is measured and shortened to fit.

The colours are from Okabe and Ito's palette, and stay apart for colour-blind readers. Lengths
throughout `figures` are in inches and font sizes in points; they were set by eye.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from matplotlib.colors import LinearSegmentedColormap
from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font, LoadFlags

from mirsieve.report.formatting import printable

INK, MUTED, FAINT, RULE = "#1c2733", "#566372", "#a9b3be", "#e3e7ec"
BLUE, RED, GREEN, AMBER = "#0072b2", "#d55e00", "#009e73", "#e69f00"

_CLASSES = (BLUE, RED, GREEN, "#cc79a7", AMBER, "#56b4e9", "#3d4650")
_MARKERS = "o^sDvP"

AMOUNT = LinearSegmentedColormap.from_list(
    "amount", [(0, "#f5f9fc"), (0.45, "#8fc3e3"), (0.7, "#1c76ab"), (1, "#00436a")]
)
DARK = 0.61  # from where on that scale text must be white
# In hues that no class has.
DEVIATION = LinearSegmentedColormap.from_list(
    "deviation", ["#4d5208", "#b3b556", "#f8f8f6", "#9d85c9", "#3c1a73"]
).with_extremes(bad=FAINT)


FAMILY, FONT_SIZE = "Mirsieve Sans", 9.0  # as wide as Arial and Helvetica, which journals ask for
_FONTS = Path(__file__).parent / "fonts"
_FILES = {False: _FONTS / "regular.ttf", True: _FONTS / "bold.ttf"}  # by whether it is bold
_LONGEST = 200  # no figure has room for more characters


for _file in _FILES.values():
    fontManager.addfont(_file)


def class_colour(position: int) -> str:
    """Of two classes, the first is blue and the positive one red."""
    return _CLASSES[position % len(_CLASSES)]


def class_marker(position: int) -> str:
    """A shape that tells classes apart without colour; no pair of the two repeats below 42."""
    return _MARKERS[position % len(_MARKERS)]


def has_colour_each(n_classes: int) -> bool:
    """Whether colour alone can name this many classes."""
    return n_classes <= len(_CLASSES)


@cache
def _fonts(bold: bool) -> list[FT2Font]:
    fallback = fontManager.findfont("DejaVu Sans:bold" if bold else "DejaVu Sans")
    return [FT2Font(str(_FILES[bold])), FT2Font(fallback)]


@cache
def _ems(character: str, bold: bool) -> float:
    """A character's width as a share of the font size; an estimate if no font has it."""
    for font in _fonts(bold):
        if font.get_char_index(ord(character)):
            glyph = font.load_char(ord(character), LoadFlags.NO_SCALE)
            return glyph.horiAdvance / font.units_per_EM
    return 1.0 if unicodedata.east_asian_width(character) in "WF" else 0.6


def text_width(texts: Iterable[str], size: float = FONT_SIZE, *, bold: bool = False) -> float:
    """The width in inches of the longest of these texts."""
    ems = (sum(_ems(character, bold) for character in text[:_LONGEST]) for text in texts)
    return max(ems, default=0.0) * size / 72


def shortened(
    name: object, inches: float, size: float = FONT_SIZE, head: float = 0.65, *, bold: bool = False
) -> str:
    """A name on one line of at most ``inches``, with "…" for what is cut from its middle.

    A share ``head`` of the characters kept are from its start.
    """
    whole = text = " ".join(printable(name).split())
    keep = min(len(whole), _LONGEST)
    while keep > 2 and (
        len(text) > _LONGEST or text_width([text], size, bold=bold) > inches + 1e-9
    ):
        keep -= 1
        start = round(head * keep)
        text = f"{whole[:start]}…{whole[len(whole) - keep + start :]}"
    return text


def all_shortened(
    names: Sequence[object], inches: float, size: float = FONT_SIZE, *, bold: bool = False
) -> list[str]:
    """Names cut short where they stay distinct, or else numbered.

    >>> all_shortened(["tumour of the kidney, grade 3", "tumour of the kidney, grade 4"], 1.2)
    ['tumour of th…rade 3', 'tumour of th…rade 4']
    """
    for head in (1.0, 0.65, 0.3):
        texts = [shortened(name, inches, size, head, bold=bold) for name in names]
        if len(set(texts)) == len(set(names)):
            return texts
    numbered = (f"{number}. {name}" for number, name in enumerate(names, 1))
    return [shortened(name, inches, size, 1.0, bold=bold) for name in numbered]
