"""A column as numbers: as written, without a unit, or as the places of ordered grades."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from mirsieve.cohort.numeric_outcomes.codes import without_codes
from mirsieve.cohort.numeric_outcomes.records import Measurements
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.words import DecimalMark
from mirsieve.core.wording import closest, quoted
from mirsieve.readers import column_numbers, is_placeholder, numbers_or_none
from mirsieve.study.columns import Texts, distinct, text_key, unified

_MOST_GRADES = 7  # whole numbers with no more values than this are shown as grades
_ROMAN = ("i", "ii", "iii", "iv", "v")
_NUMBERED = re.compile(r"(?P<before>\D*?) ?(?P<number>\d|(?<![a-z])(?:iv|v|i{1,3}))(?:[a-e]\d?)?")
_UNASSESSED = re.compile(r"(?P<before>\D*?) ?x")  # GX, Stage X
_WITH_UNIT = re.compile(r"(?P<number>[-+]?[\d.,]+) ?(?P<unit>[^\W\d]\D*|%)")
_SCALES = (
    {"low": 1, "intermediate": 2, "medium": 2, "moderate": 2, "high": 3},
    {"none": 0, "absent": 0, "mild": 1, "moderate": 2, "severe": 3},
    {"well": 1, "moderate": 2, "moderately": 2, "poor": 3, "poorly": 3, "undifferentiated": 4},
)
_FILLER = re.compile(r" (?:differentiated|grade|risk)$")


def measurements(
    values: Texts, column: str, order: Sequence[str], decimal: DecimalMark | None
) -> Measurements:
    """Each sample's number; NaN where it has none.

    >>> found = measurements(["G3", "g1", "GX", "G2", "G3"], "grade", (), None)
    >>> found.values.tolist(), found.grades
    ([3.0, 1.0, nan, 2.0, 3.0], {1.0: 'g1', 2.0: 'G2', 3.0: 'G3'})
    """
    values = unified(values)
    places = _as_ordered(values, column, order) if order else _by_scale(values)
    if places is None:
        values = [None if value is None or is_placeholder(value) else value for value in values]
        plain = _without_unit(values)
        if numbers_or_none(plain, decimal, least_share=0.5) is None:
            places = _by_numeral(values)
        if places is None:
            return _as_numbers(plain, column, decimal)
    numbers = np.array([places.get(value or "", np.nan) for value in values], dtype=np.float64)
    # Where IIA and IIB are one grade, the shortest spelling without its letter names it.
    names: dict[float, str] = {}
    for value in sorted(places, key=lambda value: (places[value], len(value), value)):
        name = value if order else re.sub(r"(?<=[\dIV])[A-Ea-e]\d?$", "", value)
        names.setdefault(float(places[value]), name)
    return Measurements(column, numbers, names)


def _as_numbers(values: Texts, column: str, decimal: DecimalMark | None) -> Measurements:
    known = sorted(distinct(values))
    if 0 < len(known) <= 2 * _MOST_GRADES and not any(map(re.compile(r"^[-+.]?\d").match, known)):
        rule = f"{column}={','.join(known)}"
        raise InputError(
            f"{column!r} holds {quoted(known, 8)}, and nothing shows their order. List them from "
            f"the lowest to the highest in `quantity=`, in the form {mention('quantity', rule)}, "
            "or predict them as classes with `label=`."
        )
    numbers = without_codes(column_numbers(values, column, decimal))
    levels = np.unique(numbers[~np.isnan(numbers)])
    is_graded = len(levels) <= min(_MOST_GRADES, len(numbers) / 3) and not (levels % 1).any()
    grades = {level: f"{level:g}" for level in levels.tolist()} if is_graded else {}
    return Measurements(column, numbers, grades)


def _as_ordered(values: Texts, column: str, order: Sequence[str]) -> dict[str, int]:
    spelled = {text_key(value): value for value in distinct(values)}
    if len(set(map(text_key, order))) < len(order):
        raise InputError(f"`quantity=` lists a grade of {column!r} twice. List each once.")
    absent = [grade for grade in order if text_key(grade) not in spelled]
    # A grade that does no harm when absent would, when mistyped, quietly lose its samples.
    unlisted = spelled.keys() - set(map(text_key, order))
    if absent and not all(map(is_placeholder, unlisted)):
        raise InputError(
            f"`quantity=` names {absent[0]!r}, which is not a value of {column!r}. "
            f"{closest(absent[0], sorted(spelled.values()))}"
        )
    places = {text_key(grade): place for place, grade in enumerate(order, 1)}
    return {value: places[key] for key, value in spelled.items() if key in places}


def _by_scale(values: Texts) -> dict[str, int] | None:
    """Words whose order everyone knows."""
    keys = {value: _FILLER.sub("", text_key(value)) for value in distinct(values)}
    for scale in _SCALES:
        places = {value: scale[key] for value, key in keys.items() if key in scale}
        if len(places) > 1 and all(map(is_placeholder, keys.keys() - places.keys())):
            return places
    return None


def _by_numeral(values: Texts) -> dict[str, int] | None:
    """Grades such as G2, T1b or Stage IIIA. A few others, such as GX, are no grade."""
    tally = Counter(value for value in values if value is not None)
    found = {value: _NUMBERED.fullmatch(text_key(value)) for value in tally}
    numbered = {value: parts for value, parts in found.items() if parts}
    prefixes = {parts["before"] for parts in numbered.values()} - {""}
    n_others = sum(
        count
        for value, count in tally.items()
        if value not in numbered and not _UNASSESSED.fullmatch(text_key(value))
    )
    if not numbered or len(prefixes) > 1 or n_others > tally.total() / 10:
        return None
    numerals = {value: parts["number"] for value, parts in numbered.items()}
    return {
        value: int(numeral) if numeral.isdigit() else _ROMAN.index(numeral) + 1
        for value, numeral in numerals.items()
    }


def _without_unit(values: Texts) -> Texts:
    """``61 years`` as ``61``, if every value has that unit."""
    found = {value: _WITH_UNIT.fullmatch(value) for value in distinct(values)}
    numbers = {value: parts["number"] for value, parts in found.items() if parts}
    units = {parts["unit"].casefold().removesuffix("s") for parts in found.values() if parts}
    if len(units) != 1 or len(numbers) < len(found):
        return values
    return [numbers.get(value or "") for value in values]
