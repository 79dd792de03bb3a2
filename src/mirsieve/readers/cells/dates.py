"""Dates, however they were typed."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import product

_DAY = re.compile(r"(\w{1,9})[-./ ]+(\w{1,9})[-./, ]+(\d{1,4})(?:[ T](\d\d?:\d\d.*))?")


def readings(cell: str) -> dict[str, date]:
    """The day that a cell names in each order of day, month and year that fits it."""
    days = {}
    if found := _DAY.fullmatch(cell):
        parts = " ".join(found.groups()[:3])
        year = "%Y" if len(found[3]) == 4 else "%y"
        orders = (
            ["%Y %m %d"]
            if len(found[1]) == 4 and found[1].isdigit()
            else [f"%d %m {year}", f"%m %d {year}"]
        )
        months = ("%b", "%B") if any(map(str.isalpha, parts)) else ("%m",)
        for order, month in product(orders, months):
            with suppress(ValueError):
                days[order.casefold()] = datetime.strptime(parts, order.replace("%m", month)).date()
    return days


def settled_days(cells: Iterable[str]) -> dict[str, set[date]]:
    """The days that each cell can name, given the order that the unambiguous ones show."""
    found = {cell: readings(cell) for cell in cells}
    shown = {
        order
        for cell, days in found.items()
        if len(days) == 1 and "%y %m %d" not in days and not any(map(str.isalpha, cell[:10]))
        for order in days
    }
    return {
        cell: {day for order, day in days.items() if order in shown} or set(days.values())
        for cell, days in found.items()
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
    doubtful: dict[tuple[int, ...], str] = {}
    for value, days in possible.items():
        if len(known := days & certain.keys()) == 1:
            spelling[value] = certain[min(known)]
        elif days:
            numbers = tuple(int(number) % 100 for number in re.findall(r"\d+", value)[:3])
            spelling[value] = doubtful.setdefault(numbers, value)
    return [spelling.get(value or "", value) for value in values]


def _is_day(value: str) -> bool:
    """Two runs of one day differ in their time."""
    found = _DAY.fullmatch(value)
    return found is not None and not (found[4] or "").strip("0:")
