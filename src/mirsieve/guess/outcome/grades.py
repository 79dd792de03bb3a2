"""Deciding whether a quantity is numbers or grades, and the order of the grades, or asking."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import Any

from mirsieve.core.decisions import Answer, Log
from mirsieve.core.options.outcomes import quantity_rule
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import listed, quoted
from mirsieve.guess.outcome.times import unknown_codes
from mirsieve.study.cells.columns import Texts, column_numbers, distinct, text_key, unified
from mirsieve.study.cells.text import is_numeral, is_placeholder
from mirsieve.study.outcomes.reading import MOST_GRADES, outcome_column, without_unit
from mirsieve.study.samples.join import Samples

_ROMAN = ("i", "ii", "iii", "iv", "v")
_NUMBERED = re.compile(r"(?P<before>\D*?) ?(?P<number>\d|(?<![a-z])(?:iv|v|i{1,3}))(?:[a-e]\d?)?")
_SCALES = (
    {"low": 1, "intermediate": 2, "medium": 2, "moderate": 2, "high": 3},
    {"none": 0, "absent": 0, "mild": 1, "moderate": 2, "severe": 3},
    {"well": 1, "moderate": 2, "moderately": 2, "poor": 3, "poorly": 3, "undifferentiated": 4},
)
_AFTER_GRADE = re.compile(r" (?:differentiated|grade|risk)$")


def guess_quantity(
    samples: Samples, rows: Sequence[int], options: LoadOptions, log: Log
) -> Mapping[str, Any]:
    """The value of `quantity` that says how each cell becomes a number."""
    if isinstance(options.quantity, Mapping):
        return options.quantity
    rule = quantity_rule(options.quantity or "", samples.sheet.columns)
    column, cells = outcome_column(samples, rows, rule.column, "quantity")
    cells = unified(cells)
    values = without_unit([cell for cell in cells if cell and not is_placeholder(cell)])
    are_numbers = 2 * sum(is_numeral(value or "") for value in values) >= len(values)
    grades, order = rule.grades, "as given"
    if not grades and not are_numbers:
        grades, order = _guess_grades(samples, column, cells, log)

    table: dict[str, Any] = {"column": column}
    evidence = f"{column!r} holds numbers."
    if grades:
        table["grades"] = dict(sorted(grades.items(), key=lambda grade: (grade[1], grade[0])))
        evidence = f"{column!r} holds grades, whose order is {order}."
    elif codes := unknown_codes(
        column_numbers(values, column, options.sheet_decimal or options.decimal)
    ):
        table["unknown"] = codes
        evidence += f" Far outside the rest, {listed(codes)} stands for no value."
    log.add("outcome", evidence, option="quantity", chosen=table)
    return table


def _guess_grades(
    samples: Samples, column: str, cells: Texts, log: Log
) -> tuple[dict[str, int] | None, str]:
    """The place of each grade, and where their order came from."""
    if grades := _by_scale(cells) or _by_numeral(cells):
        return grades, "that of their words or numerals"
    if grades := _by_codes(samples, column):
        return grades, "that of their codes in the file"
    return _ask_for_order(column, cells, log), "yet to be confirmed"


def _by_codes(samples: Samples, column: str) -> dict[str, int]:
    """The order that the file itself stores, as an SPSS column with labelled codes does."""
    orders = (join.table.orders[column] for join in samples.joins if column in join.table.orders)
    grades = (grade for grade in next(orders, ()) if not is_placeholder(grade) or grade == "None")
    return {grade: place for place, grade in enumerate(grades, 1)}


def _by_scale(cells: Texts) -> dict[str, int] | None:
    """The places of words whose order everyone knows."""
    keys = {value: _AFTER_GRADE.sub("", text_key(value)) for value in distinct(cells)}
    for scale in _SCALES:
        places = {value: scale[key] for value, key in keys.items() if key in scale}
        if len(places) > 1 and all(map(is_placeholder, keys.keys() - places.keys())):
            return places
    return None


def _by_numeral(cells: Texts) -> dict[str, int] | None:
    """The numerals of grades such as G2, T1b or Stage IIIA, if nine in ten are such or are GX."""
    counts = Counter(cell for cell in cells if cell and not is_placeholder(cell))
    parts = {value: match for value in counts if (match := _NUMBERED.fullmatch(text_key(value)))}
    prefixes = {match["before"] for match in parts.values()} - {""}
    unassessed = {"", *prefixes}  # what is left of X or GX
    n_others = sum(
        counts[value]
        for value in counts.keys() - parts.keys()
        if text_key(value).rstrip("x ") not in unassessed
    )
    if not parts or len(prefixes) > 1 or n_others > counts.total() / 10:
        return None
    return {value: _number(match["number"]) for value, match in parts.items()}


def _number(numeral: str) -> int:
    return int(numeral) if numeral.isdigit() else _ROMAN.index(numeral) + 1


def _ask_for_order(column: str, cells: Texts, log: Log) -> dict[str, int] | None:
    """Ask about a few words. Anything else is left for the reader to refuse as no number."""
    words = sorted(value for value in distinct(cells) if not is_placeholder(value))
    if not 0 < len(words) <= 2 * MOST_GRADES or any(re.match(r"[-+.]?\d", word) for word in words):
        return None
    # Four words have 24 orders, too many to list.
    orders = permutations(words) if len(words) <= 3 else [tuple(words)]
    log.ask(
        "outcome",
        f"{column!r} holds {quoted(words, 8)}, and nothing shows their order. List them from the "
        "lowest to the highest, or predict them as classes with `label=`.",
        [
            Answer(" < ".join(order), {"quantity": f"{column}={','.join(order)}"})
            for order in orders
        ],
    )
    return {word: place for place, word in enumerate(words, 1)}
