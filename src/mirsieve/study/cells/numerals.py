"""Text to numbers, with the decimal mark settled by the evidence of the whole table.

Cells come in blocks, joined by ``SEPARATOR``. pandas parses a block as one long column, which
spares its cost per column and keeps a stray word from slowing more than its own block.
"""

import io
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Mask
from mirsieve.core.decisions import Decision
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.words import DecimalMark
from mirsieve.study.cells.text import GAPS, NO_CT, NOT_DETECTED, is_gap

SEPARATOR = "\x1f"
_BLOCK_CELLS = 100_000  # large enough to hide the cost of a call to pandas
_FEW_BYTES = 50_000  # up to here, as in one sample's file, that call outweighs the parsing
_PLAIN_DECIMALS = f"0123456789.-{SEPARATOR}".encode()
_ENOUGH_CELLS = 10  # so many whole measurements among decimal ones do not come by chance
# From 3.1 pandas reads every digit by default.
_ALL_DIGITS: dict[str, Any] = (
    {}
    if tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
    else {"float_precision": "round_trip"}
)
_OTHER: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
_SPACE_IN_NUMBER = re.compile(r"[ '\u2019\xa0\u202f\u2009](?<=\d.)(?=\d{3}(?!\d))")
_TYPOGRAPHIC = {0x2212: "-"} | {wide: chr(wide - 0xFEE0) for wide in range(0xFF0B, 0xFF1A)}


def _cell(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"{SEPARATOR} *[-+\u2212]?({pattern}) *(?={SEPARATOR})")


def _proof(mark: str, other: str) -> re.Pattern[str]:
    """Matches a number that can be read only with ``mark`` as the decimal mark."""
    return _cell(
        rf"(?![1-9]\d{{0,2}}[{mark}]\d{{3}} *{SEPARATOR})\d*[{mark}]\d+(?:[eE][-+]?\d+)?"
        rf"|\d{{1,3}}(?:[{other} '\u2019\xa0\u202f]\d{{3}})+[{mark}]\d+"
        rf"|\d{{1,3}}(?:[{other}]\d{{3}}){{2,}}"
    )


_PROOFS = {mark: _proof(mark, other) for mark, other in _OTHER.items()}
_EITHER_WAY = _cell(r"[1-9]\d{0,2}[.,]\d{3}")
_WHOLE = _cell(r"\d+")
_NOT_GROUPING = {
    mark: re.compile(rf"\{mark}(?:(?!\d{{3}}(?!\d))|(?<!\d.)|(?<=\d{{4}}.)|(?<=\D0.))")
    for mark in _OTHER
}


class AmbiguousNumberError(InputError):
    """A number such as 26,495 whose mark could be the decimal one or could group thousands."""

    def __init__(self, place: str, cell: str) -> None:
        self.cell = cell
        self.mark: DecimalMark = "." if "." in cell else ","
        self.other_mark = _OTHER[self.mark]
        super().__init__(
            f"{place}: {cell!r} could be {cell.replace(self.mark, '')} or a number with three "
            f"decimals, and nothing in the table settles it. Give "
            f"{mention('decimal', self.other_mark)} for the first or "
            f"{mention('decimal', self.mark)} for the second."
        )


@dataclass
class Numbers:
    """Cells read as numbers."""

    values: Floats  # NaN for a gap or a word
    is_word: Mask
    no_ct: bool = False  # some cell says "Undetermined" or the like
    not_detected: bool = False
    decisions: list[Decision] = field(default_factory=list)


def parse_numbers(
    block: Callable[[int, int], str],
    shape: tuple[int, int],
    place: Callable[[int, int], str],
    decimal: DecimalMark | None,
    delimiter: str = "",
) -> Numbers:
    """Parse a table of cells, where ``block(start, stop)`` joins those of a run of rows."""
    height, width = shape
    numbers = Numbers(np.empty(shape), np.zeros(shape, dtype=bool))
    step = max(1, _BLOCK_CELLS // max(width, 1))

    def text_from(start: int) -> str:
        return f"{SEPARATOR}{block(start, start + step)}{SEPARATOR}"

    undecided = []
    for start in range(0, height if width else 0, step):
        text = text_from(start)
        decimal = decimal or _evident_mark(text, delimiter)
        if decimal is None and _has_mark(text):
            undecided.append(start)
        else:
            _fill(numbers, slice(start, start + step), text, decimal or ".")

    if decimal is None and undecided:
        decimal, ambiguous = _likely_mark(map(text_from, undecided), delimiter)
        if decimal is None:
            _refuse_ambiguous(ambiguous, undecided, text_from, width, place)
        elif _OTHER[decimal] in ambiguous:
            whole = ambiguous.replace(_OTHER[decimal], "")
            evidence = f"Read {ambiguous} as {whole}, since the other values are whole."
            numbers.decisions.append(_decision(evidence, decimal))
    for start in undecided:
        _fill(numbers, slice(start, start + step), text_from(start), decimal or ".")
    if decimal == ",":
        numbers.decisions.append(_decision("Numbers were read with a decimal comma.", decimal))
    return numbers


def _refuse_ambiguous(
    number: str,
    starts: list[int],
    text_from: Callable[[int], str],
    width: int,
    place: Callable[[int, int], str],
) -> None:
    """Name the first cell that holds this number, in the blocks that start at these rows."""
    for start in starts:
        if (position := _position_of(number, text_from(start))) is not None:
            row, column = divmod(position, width)
            raise AmbiguousNumberError(place(start + row, column), number)


def _has_mark(text: str) -> bool:
    return "." in text or "," in text


def _position_of(number: str, text: str) -> int | None:
    """The first cell of a block that holds this number, with any sign."""
    cells = [cell.strip(" +-\u2212") for cell in text.split(SEPARATOR)[1:]]
    return cells.index(number) if number in cells else None


def _decision(evidence: str, decimal: DecimalMark) -> Decision:
    return Decision("format", evidence, "decimal", decimal, (_OTHER[decimal],))


def _evident_mark(text: str, delimiter: str) -> DecimalMark | None:
    """The mark that a block shows to be the decimal one. Its start nearly always settles it."""
    if not _has_mark(text):
        return None
    start = text[: text.rfind(SEPARATOR, 0, 20_000) + 1]
    for part in (start, text):
        # Whichever proof comes first counts.
        dot = _PROOFS["."].search(part)
        if _PROOFS[","].search(part, 0, dot.start() + 1 if dot else len(part)):
            return ","
        if dot:
            return "."
        if (
            part.count(".") > 1000
            and _likely_mark([start], delimiter)[0] == "."
            and "," not in part
        ):
            return "."
    return None


def _likely_mark(texts: Iterable[str], delimiter: str) -> tuple[DecimalMark | None, str]:
    """Judge a table in which every number with a mark is like 26,495. Also gives one of those."""
    ambiguous: list[str] = []
    whole: set[str] = set()
    has_ct = False
    for text in texts:
        ambiguous += _EITHER_WAY.findall(text)
        whole.update(_WHOLE.findall(text))
        has_ct = has_ct or _mentions(text, NO_CT)
        if len(ambiguous) > 10_000:
            break
    if not ambiguous:
        return ".", ""
    example = ambiguous[0]
    mark: DecimalMark = "." if "." in example else ","
    if any(mark not in cell for cell in ambiguous):
        return None, example
    # No Ct is in the thousands, and a table that groups digits would have grouped 1234 too.
    if has_ct or any(len(cell) > 3 for cell in whole):
        return mark, example
    # Measurements to three decimals are hardly ever whole, bar a stand-in such as 0 or 40.
    if min(len(whole), len(ambiguous)) >= _ENOUGH_CELLS:
        return _OTHER[mark], example
    return (mark if mark == "." and _dot_is_decimal(whole, delimiter) else None), example


def _dot_is_decimal(whole: set[str], delimiter: str) -> bool:
    """Whether a table's few whole numbers, and its delimiter, rule out a dot for thousands."""
    # Counts that run into the thousands pass through the hundreds. 999 is Fluidigm's stand-in.
    if any(len(cell) == 3 for cell in whole - {"999"}):
        return False
    has_one_stand_in = delimiter != ";" and len(whole - {"0"}) <= 1
    return delimiter == "," or has_one_stand_in


def _mentions(text: str, words: tuple[str, ...]) -> bool:
    lower = text.lower().replace(" ", "")
    cells = {f"{SEPARATOR}{word.lower().replace(' ', '')}{SEPARATOR}" for word in words}
    return any(cell in lower for cell in cells)


def _fill(numbers: Numbers, rows: slice, text: str, decimal: DecimalMark) -> None:
    """Parse a block into these rows: quickly if it holds only numbers and usual gaps."""
    values, is_word = numbers.values[rows].reshape(-1), numbers.is_word[rows].reshape(-1)
    grouping = _OTHER[decimal]
    if grouping in text and not _NOT_GROUPING[grouping].search(text):
        text = text.replace(grouping, "")
    has_seen_words = numbers.no_ct or numbers.not_detected
    for gaps in (GAPS, (*GAPS, *NO_CT, *NOT_DETECTED))[has_seen_words:]:
        try:
            values[:] = _parse_column(text, decimal, gaps)
        except ValueError:
            continue
        break
    else:
        values[:], is_word[:] = _parse_untidy(text, decimal)
    if gaps is not GAPS and not numbers.no_ct:
        numbers.no_ct = _mentions(text, NO_CT)
        numbers.not_detected = numbers.not_detected or _mentions(text, NOT_DETECTED)


def _parse_column(text: str, decimal: DecimalMark, gaps: tuple[str, ...]) -> Floats:
    data = text.encode(errors="replace")
    if (counts := _parse_counts(data)) is not None:
        return counts
    if decimal == "." and len(data) < _FEW_BYTES and not data.translate(None, _PLAIN_DECIMALS):
        with suppress(ValueError):  # for a blank cell, say
            return np.array(data[1:-1].split(SEPARATOR.encode()), dtype=np.float64)
    column = pd.read_csv(
        io.BytesIO(data),
        sep="\0",
        lineterminator=SEPARATOR,
        names=["value"],
        decimal=decimal,
        quoting=3,
        skip_blank_lines=False,
        na_values=list(gaps),
        keep_default_na=False,
        low_memory=False,
        **(_ALL_DIGITS if _ALL_DIGITS and _has_long_cell(data) else {}),
    )["value"]
    if column.dtype.kind not in "fiu":
        raise ValueError
    return np.asarray(column, dtype=np.float64)[1:]


def _has_long_cell(data: bytes) -> bool:
    """The fast parser rounds up to 15 digits correctly. More take twice as long."""
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord(SEPARATOR))
    return bool(np.diff(ends).max(initial=0) > 17)


def _parse_counts(data: bytes) -> Floats | None:
    """NumPy reads a block of nothing but whole numbers in under half of pandas's time."""
    if b"." in data:
        return None
    codes = np.frombuffer(data, np.uint8)
    is_end = codes == ord(SEPARATOR)
    is_digit = (codes >= ord("0")) & (codes <= ord("9"))
    if not (is_end | is_digit).all() or (is_end[1:] & is_end[:-1]).any():
        return None
    counts = np.fromstring(data[1:-1], dtype=np.int64, sep=SEPARATOR)
    return counts.astype(np.float64) if counts.max() < 2**62 else None


def _parse_untidy(text: str, decimal: DecimalMark) -> tuple[Floats, Mask]:
    """The slow way, for a block with words, spaces in numbers or typographic signs."""
    text = _SPACE_IN_NUMBER.sub("", text).translate(_TYPOGRAPHIC)
    codes, distinct = pd.factorize(np.array(text.split(SEPARATOR)[1:-1], dtype=object))
    grouping = _OTHER[decimal]
    cells = [cell.strip() for cell in distinct]
    standard = [
        "word"
        if grouping in cell and _NOT_GROUPING[grouping].search(f" {cell}")
        else cell.replace(grouping, "").replace(decimal, ".").removeprefix("'")
        for cell in cells
    ]
    values = pd.to_numeric(pd.Series(standard, dtype=object), errors="coerce").to_numpy(np.float64)
    is_word = np.isnan(values)
    is_word[is_word] = [not is_gap(cells[index]) for index in np.flatnonzero(is_word)]
    return values[codes], is_word[codes]
