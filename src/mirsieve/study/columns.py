"""Finding a column, and a value in it, however they were typed."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from mirsieve.core.errors import InputError, mention
from mirsieve.core.wording import closest, quoted
from mirsieve.study.cells.text import heading_words, is_placeholder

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
    void = {
        value
        for value in known
        if (is_placeholder(value) or _NO_ANSWER.fullmatch(value)) and value.casefold() != "none"
    }
    if "+" in known:
        void.discard("-")
    # 999 is a code only beside smaller numbers: it may be a patient, or a number of days.
    if nines := set(filter(_NINES.fullmatch, known)):
        has_hundreds = any(re.match(r"\d{3}", value) for value in known - nines)
        void |= {value for value in nines if value[0] == "-" or not has_hundreds}
    return [None if value in void else value for value in values]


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
    """Fold the wanted values; also return those that the column lacks.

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
