"""One day, however it was typed."""

import re
from contextlib import suppress
from datetime import date, datetime

from mirsieve.cohort.samples.columns import Texts, distinct

_DAY = re.compile(r"(\w{1,9})[-./ ]+(\w{1,9})[-./, ]+(\d{1,4})(?:[ T]0?0:00(?::00)?)?")
_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y")
_FORMATS = [order.replace("%m", month) for order in _ORDERS for month in ("%m", "%b", "%B")]


def _readings(value: str) -> frozenset[date]:
    days = set()
    if found := _DAY.fullmatch(value):
        for form in _FORMATS:
            with suppress(ValueError):
                days.add(datetime.strptime(" ".join(found.groups()), form).date())
    return frozenset(days)


def same_days(values: Texts) -> Texts:
    """Give all spellings of a date one of them.

    ``03/04/2021`` joins another spelling only if just one of its readings is there for certain.

    >>> same_days(["2021-04-03", "3-Apr-2021", "03/04/2021", "05/06/2021", "06/05/2021"])
    ['2021-04-03', '2021-04-03', '2021-04-03', '05/06/2021', '06/05/2021']
    """
    readings = {value: _readings(value) for value in sorted(distinct(values))}
    certain: dict[date, str] = {}
    for value, days in readings.items():
        if len(days) == 1:
            certain.setdefault(min(days), value)
    spelling = {}
    doubtful: dict[tuple[int, ...], str] = {}
    for value, days in readings.items():
        if len(known := days & certain.keys()) == 1:
            spelling[value] = certain[min(known)]
        elif days:
            numbers = tuple(int(number) % 100 for number in re.findall(r"\d+", value)[:3])
            spelling[value] = doubtful.setdefault(numbers, value)
    return [spelling.get(value or "", value) for value in values]
