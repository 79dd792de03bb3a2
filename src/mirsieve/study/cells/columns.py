"""A column of a sample sheet: finding it, comparing its values, and reading numbers or dates.

Headings and values are matched however they were typed: in any case, spacing or punctuation.
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import product
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mirsieve.core.arrays import Floats
from mirsieve.core.decisions import Answer, Question
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.words import DecimalMark
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.study.cells.numerals import SEPARATOR, AmbiguousNumberError, parse_numbers
from mirsieve.study.cells.text import as_text, heading_words, is_numeral, is_placeholder

_Value = TypeVar("_Value", bound=Hashable)
Texts = list[str | None]  # one value per sample; None where it is not known

_LOOSE_SPACE = re.compile(r"(?<!\d)[ _]+|[ _]+(?!\d)")  # "batch 1" is "batch1"; "1 1" is not "11"
_ABBREVIATED = ("yes", "no", "male", "female")
_NO_ANSWER = re.compile(r"\[\D*\]")  # [0,5] is a range
_NINES = re.compile(r"-?999+(?:\.0+)?")
_PATTERN_MARKS = re.compile(r"[\\\[(^$*+?]")


def texts(column: pd.Series[str] | pd.Index[str]) -> Texts:
    """A column as a plain list."""
    return [value.strip() or None if isinstance(value, str) else None for value in column.tolist()]


def text_key(value: str) -> str:
    """What is left of a value when its spelling is ignored.

    >>> text_key(" Non-Tumour "), text_key("1.0"), text_key("ER-")
    ('non tumor', '1', 'er-')
    """
    text = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    text = re.sub(r"(?<=[a-z])[-_ ]+(?=[a-z])", " ", text)
    text = re.sub(r"(?<=[^\W\d]{2})[.,;]$", "", text)
    return re.sub(r"^(-?\d+)\.0+$", r"\1", text).replace("tumour", "tumor")


def text_keys(values: Texts) -> Texts:
    """``text_key`` over a column."""
    keys = {value: text_key(value) for value in set(values) if value is not None}
    return [None if value is None else keys[value] for value in values]


def unified(values: Texts) -> Texts:
    """Give all spellings of a value its commonest one."""
    tally = Counter(value for value in values if value is not None)
    keys = {value: _LOOSE_SPACE.sub("", text_key(value)) for value in tally}
    written_out = {key[0]: key for key in _ABBREVIATED if key in keys.values()}
    keys = {value: written_out.get(key, key) for value, key in keys.items()}
    best: dict[str, str] = {}
    for value in sorted(tally, key=lambda value: (-tally[value], value.isupper(), value)):
        best.setdefault(keys[value], value)
    return [None if value is None else best[keys[value]] for value in values]


def without_placeholders(values: Texts) -> Texts:
    """``Unknown`` and its like are no value, though ``None`` may be one, and ``-`` beside ``+``."""
    known = distinct(values)
    placeholders = {
        value
        for value in known
        if (is_placeholder(value) or _NO_ANSWER.fullmatch(value)) and value.casefold() != "none"
    }
    if "+" in known:
        placeholders.discard("-")
    # 999 is a code only beside smaller numbers: it may be a patient, or a number of days.
    if nines := set(filter(_NINES.fullmatch, known)):
        has_hundreds = any(re.match(r"\d{3}", value) for value in known - nines)
        placeholders |= {value for value in nines if value[0] == "-" or not has_hundreds}
    return [None if value in placeholders else value for value in values]


def natural_order(name: str) -> list[tuple[float, str]]:
    """A key that sorts ``G2`` before ``G10``."""
    parts = re.findall(r"(^-?\d+\.?\d*|\d+)|(\D+)", text_key(name))
    return [(float(number), "") if number else (float("inf"), text) for number, text in parts]


def distinct(values: Iterable[str | None]) -> set[str]:
    """The known values."""
    return {value for value in values if value is not None}


def repeats(values: Texts) -> bool:
    """Whether any known value occurs twice."""
    return len(distinct(values)) < len(values) - values.count(None)


def rows_by_value(values: Iterable[_Value]) -> dict[_Value, list[int]]:
    """The positions at which each value stands.

    >>> rows_by_value("aba")
    {'a': [0, 2], 'b': [1]}
    """
    rows = defaultdict(list)
    for row, value in enumerate(values):
        rows[value].append(row)
    return dict(rows)


def find_column(wanted: str, columns: Iterable[str]) -> str | None:
    """The one column of this name: exactly, in another spelling, or behind a dotted prefix."""
    names = list(columns)
    if wanted in names:
        return wanted
    key = heading_words(wanted).replace(" ", "")
    for spelled in (names, [name.rpartition(".")[2] for name in names]):
        same = [
            name
            for name, text in zip(names, spelled, strict=True)
            if heading_words(text).replace(" ", "") == key
        ]
        if same:
            return same[0] if len(same) == 1 else None
    return None


def required_column(wanted: str, sheet: pd.DataFrame, place: str, option: str) -> str:
    """A column's name as the sheet spells it, or an error with the nearest."""
    column = find_column(wanted, sheet.columns)
    if column is None:
        raise no_column(wanted, list(sheet.columns), place, option)
    return column


def no_column(wanted: str, columns: Sequence[str], place: str, option: str) -> InputError:
    """The error for a column that is not there."""
    place = f"T{place[1:]}" if place.startswith("the ") else place
    if not columns:
        return InputError(
            f"{place} has no column {wanted!r}, nor any other that describes the samples. "
            "Give a sample sheet with `samples=`."
        )
    return InputError(
        f"{place} has no column {wanted!r}. {closest(wanted, columns)}\nChoose one with "
        f"{mention(option)}."
    )


def column_or_pattern(
    spec: str, ids: Sequence[str], sheet: pd.DataFrame, place: str, option: str
) -> tuple[Texts, str | None]:
    """Values per sample from ``COLUMN``, ``COLUMN:PATTERN``, or a pattern over ids or titles.

    Returns the values, and the column's name where ``spec`` is simply a column.
    """
    columns = list(sheet.columns)
    is_pattern = _PATTERN_MARKS.search(spec)
    if (name := find_column(spec, columns)) and (name == spec or not {"\\", "^"} & set(spec)):
        return texts(sheet[name]), name
    prefix, _, pattern = spec.partition(":")
    targets: list[Texts]
    if pattern and not _PATTERN_MARKS.search(prefix) and (name := find_column(prefix, columns)):
        targets = [texts(sheet[name])]
    elif is_pattern:
        title = find_column("title", columns)
        targets = [list(ids), *([texts(sheet[title])] if title else [])]
        pattern = pattern if prefix.casefold() in ("id", "sample") else spec
    else:
        raise no_column(spec, columns, place, option)
    try:
        compiled = re.compile(pattern)
    except re.error as error:
        raise InputError(
            f"{mention(option, spec)} is no column and no valid pattern: {error}."
        ) from None
    best = min(
        ([_extract(compiled, text) for text in target] for target in targets),
        key=lambda values: values.count(None),
    )
    if not distinct(best):
        hint = closest(spec, columns) if columns else "Change it."
        raise InputError(
            f"{mention(option, spec)} is no column of {place}, and as a pattern it matches nothing "
            "in "
            f"{quoted(sorted(distinct(targets[-1])), 3)}. {hint}"
        )
    return best, None


def _extract(pattern: re.Pattern[str], text: str | None) -> str | None:
    match = pattern.search(text) if text else None
    return ("-".join(filter(None, match.groups())) or match[0] or None) if match else None


def known_values(wanted: Sequence[str], values: Texts) -> tuple[set[str], list[str]]:
    """The `text_key` of each wanted value that the column has, and the values that it lacks.

    A value that holds commas was split with the list, and is put together again here.
    """
    present, keys, absent = distinct(text_keys(values)), set(), []
    start = 0
    while start < len(wanted):
        runs = (
            (end, text_key(",".join(wanted[start:end]))) for end in range(len(wanted), start, -1)
        )
        end, key = next((run for run in runs if run[1] in present), (start + 1, None))
        if key is None:
            absent.append(wanted[start].strip())
        else:
            keys.add(key)
        start = end
    return keys, absent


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
    """A column as numbers, with NaN for words; None unless ``least_share`` of it are numbers.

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
    """A column as days; None if it is empty or cannot be read as dates.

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


def days_since_1970(dates: Days) -> Floats:
    """Dates as numbers that can be subtracted, with NaN for NaT."""
    return np.asarray((dates - np.datetime64(0, "D")) / np.timedelta64(1, "D"))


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
