"""A column of a sample sheet as numbers or dates."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import product

import numpy as np
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats
from mirsieve.core.decisions import Answer, Question
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import DecimalMark
from mirsieve.core.wording import counted, quoted
from mirsieve.study.cells.numerals import SEPARATOR, AmbiguousNumberError, parse_numbers
from mirsieve.study.cells.text import as_text, is_numeral, is_placeholder

Days = NDArray[np.datetime64]
_DAY = re.compile(r"(\w{1,9})[-./ ]+(\w{1,9})[-./, ]+(\d{1,4})(?:[ T](\d\d?:\d\d.*))?")


def column_numbers(
    cells: Iterable[object], name: str, decimal: DecimalMark | None = None
) -> Floats:
    """A column as numbers, with NaN for blanks and placeholders.

    Raises ``InputError`` for any other word. A ``1.705`` that the other cells do not settle is
    read by ``decimal``, or else raises a ``Question``.

    >>> column_numbers(["1,5", "[Not Available]", None, "1.234,5"], "dose").tolist()
    [1.5, nan, nan, 1234.5]
    """
    texts = _filled(cells)
    try:
        values = _parsed(texts, None)
    except AmbiguousNumberError as error:
        if decimal is None:
            raise _which_mark(name, error) from None
        values = _parsed(texts, decimal)
    if wrong := [texts[row] for row in np.flatnonzero(~np.isfinite(values)) if texts[row]]:
        raise _unreadable(name, wrong, "a number")
    return values


def _parsed(texts: list[str], decimal: DecimalMark | None) -> Floats:
    numbers = parse_numbers(
        lambda start, stop: SEPARATOR.join(texts[start:stop]),
        (len(texts), 1),
        lambda row, column: "",
        decimal,
        # Without a comma, and with no whole number in the hundreds, 1.234 is a little over one.
        delimiter="" if any("," in text for text in texts) else ",",
    )
    return numbers.values[:, 0]


def _which_mark(name: str, error: AmbiguousNumberError) -> Question:
    whole, decimals = error.cell.split(error.mark)
    return Question(
        "format",
        f"In the column {name!r}, {error.cell!r} could be {whole}{decimals} or a number with three "
        "decimals, and the other cells do not settle it.",
        [
            Answer(f"It is {whole}{decimals}", {"sheet_decimal": error.other_mark}),
            Answer("It has three decimals", {"sheet_decimal": error.mark}),
        ],
    )


def numbers_or_none(
    cells: Iterable[object], decimal: DecimalMark | None = None, least_share: float = 1
) -> Floats | None:
    """The same, or None unless ``least_share`` of the known cells are numbers. Words become NaN.

    >>> numbers_or_none(["61", "NA"]).tolist(), numbers_or_none(["61", "old"])
    ([61.0, nan], None)
    """
    texts = _filled(cells)
    numerals = [text if is_numeral(text) else "" for text in texts]
    n_known, n_numerals = (len(some) - some.count("") for some in (texts, numerals))
    if not n_numerals or n_numerals < least_share * n_known:
        return None
    try:
        return column_numbers(numerals, "", decimal)
    except InputError:
        return None


def column_dates(cells: Iterable[object], name: str) -> Days:
    """A column as days, with NaT for blanks and placeholders.

    Raises ``InputError`` for any other word, and where nothing tells the day from the month.

    >>> column_dates(["03/04/2021", "25/04/2021", "NA"], "seen").astype(str).tolist()
    ['2021-04-03', '2021-04-25', 'NaT']
    """
    texts = _filled(cells)
    possible = settled_days(dict.fromkeys(filter(None, texts)))
    if wrong := [text for text in texts if text and not possible[text]]:
        raise _unreadable(name, wrong, "a date")
    for text, days in possible.items():
        if len(days) > 1:
            raise InputError(
                f"In the column {name!r}, {text!r} could be {min(days)} or {max(days)}, and the "
                "other dates do not settle it. Write the dates as year-month-day."
            )
    return np.array([min(possible[text]) if text else None for text in texts], "datetime64[D]")


def dates_or_none(cells: Iterable[object]) -> Days | None:
    """The same, or None if the column is empty or cannot be read as dates.

    >>> dates_or_none(["3 Apr 2021"]).astype(str).tolist(), dates_or_none(["61"])
    (['2021-04-03'], None)
    """
    texts = _filled(cells)
    if not readings(next(filter(None, texts), "")):
        return None
    try:
        return column_dates(texts, "")
    except InputError:
        return None


def _filled(cells: Iterable[object]) -> list[str]:
    texts = [as_text(cell) for cell in cells]
    empty = set(filter(is_placeholder, set(texts)))
    return ["" if text in empty else text for text in texts]


def _unreadable(name: str, cells: list[str], kind: str) -> InputError:
    return InputError(
        f"The column {name!r} has {counted(len(cells), 'value')} that cannot be read as {kind}: "
        f"{quoted(dict.fromkeys(cells), 3)}. Correct each one, or leave the cell empty."
    )


def readings(cell: str) -> dict[str, date]:
    """The day that a cell names in each order of day, month and year that fits it."""
    days = {}
    if match := _DAY.fullmatch(cell):
        parts = " ".join(match.groups()[:3])
        year = "%Y" if len(match[3]) == 4 else "%y"
        orders = (
            ["%Y %m %d"]
            if len(match[1]) == 4 and match[1].isdigit()
            else [f"%d %m {year}", f"%m %d {year}"]
        )
        months = ("%b", "%B") if any(map(str.isalpha, parts)) else ("%m",)
        for order, month in product(orders, months):
            with suppress(ValueError):
                days[order.casefold()] = datetime.strptime(parts, order.replace("%m", month)).date()
    return days


def settled_days(cells: Iterable[str]) -> dict[str, set[date]]:
    """The days that each cell can name, given the order that the unambiguous ones show."""
    by_order = {cell: readings(cell) for cell in cells}
    shown = {
        order
        for cell, days in by_order.items()
        if len(days) == 1 and "%y %m %d" not in days and not any(map(str.isalpha, cell[:10]))
        for order in days
    }
    return {
        cell: {day for order, day in days.items() if order in shown} or set(days.values())
        for cell, days in by_order.items()
    }


def same_days(values: Sequence[str | None]) -> list[str | None]:
    """Give all spellings of a date one of them.

    ``03/04/2021`` joins another spelling only if just one of its readings is there for certain.

    >>> same_days(["2021-04-03", "3-Apr-2021", "03/04/2021", "05/06/2021", "06/05/2021"])
    ['2021-04-03', '2021-04-03', '2021-04-03', '05/06/2021', '06/05/2021']
    """
    possible = settled_days(sorted(value for value in set(values) if value and _is_day(value)))
    certain: dict[date, str] = {}
    for value, days in possible.items():
        if len(days) == 1:
            certain.setdefault(min(days), value)
    spelling = {}
    ambiguous: dict[tuple[int, ...], str] = {}
    for value, days in possible.items():
        if len(known := days & certain.keys()) == 1:
            spelling[value] = certain[min(known)]
        elif days:
            numbers = tuple(int(number) % 100 for number in re.findall(r"\d+", value)[:3])
            spelling[value] = ambiguous.setdefault(numbers, value)
    return [spelling.get(value or "", value) for value in values]


def _is_day(value: str) -> bool:
    """Two runs of one day differ in their time."""
    match = _DAY.fullmatch(value)
    return match is not None and not (match[4] or "").strip("0:")
