"""What each column of the sheet, and each part of the samples' names, holds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.study.cells.columns import (
    Texts,
    dates_or_none,
    days_since_1970,
    distinct,
    numbers_or_none,
    repeats,
    texts,
    unified,
    without_placeholders,
)

Kind = Literal["constant", "number", "date", "names", "levels"]

_MOST_RESPELLED = 2000  # more values than this were not typed by hand
_MOST_PARTS = 10  # words and numbers in a name; more are a hash or free text
_PART = re.compile(r"([^\W\d_]+|\d+)")
_WORDY = re.compile(r"[^\W\d_]|\d[-_]\d")


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """A column with its spellings unified and its placeholders taken out."""

    name: str  # of the column; for a part of a name, a phrase such as "the start of the ids"
    codes: Ints  # each sample's place in ``levels``; -1 where it has no value
    levels: tuple[str, ...]  # sorted as text; each occurs
    in_sheet: bool = True  # False for a part of a name
    is_spare: bool = False  # a part without which the names would still tell all samples apart

    @property
    def values(self) -> Texts:
        """Each sample's value."""
        lookup = [*self.levels, None]
        return [lookup[code] for code in self.codes.tolist()]

    @cached_property
    def sizes(self) -> Ints:
        """The number of samples with each level."""
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.levels))

    @property
    def n_known(self) -> int:
        """The number of samples with a value."""
        return int(self.sizes.sum())

    @cached_property
    def numbers(self) -> Floats | None:
        """Each sample's number, or NaN, if nearly all values are numbers."""
        return self._by_sample(numbers_or_none(self.levels, least_share=0.9))

    @cached_property
    def days(self) -> Floats | None:
        """Each sample's date in days from 1970, or NaN, if the values are dates."""
        dates = dates_or_none(self.levels)
        return None if dates is None else self._by_sample(days_since_1970(dates))

    @property
    def kind(self) -> Kind:
        """``names`` where most samples have a text of their own, and ``levels`` for other text."""
        if len(self.levels) < 2:
            return "constant"
        if self.days is not None:
            return "date"
        if self.numbers is not None:
            return "number"
        return "names" if 2 * len(self.levels) > self.n_known else "levels"

    @property
    def grouping(self) -> bytes:
        """Equal for two profiles that divide the samples alike."""
        return pd.factorize(self.codes)[0].tobytes()

    def take(self, rows: Ints | Mask) -> ColumnProfile:
        """The profile of only these samples."""
        codes = self.codes[rows]
        present = np.unique(codes[codes >= 0])
        levels = tuple(self.levels[code] for code in present.tolist())
        return replace(
            self, codes=np.where(codes < 0, -1, present.searchsorted(codes)), levels=levels
        )

    def _by_sample(self, by_level: Floats | None) -> Floats | None:
        return None if by_level is None else np.append(by_level, np.nan)[self.codes]


def profile(name: str, values: Texts) -> ColumnProfile:
    """Profile a value for each sample.

    >>> site = profile("site", ["Leeds", "leeds", "unknown", "York", "Leeds"])
    >>> site.kind, site.levels, site.sizes.tolist()
    ('levels', ('Leeds', 'York'), [3, 1])
    """
    values = without_placeholders(values)
    return _coded(name, unified(values) if len(set(values)) <= _MOST_RESPELLED else values)


def _coded(name: str, values: Texts) -> ColumnProfile:
    codes, levels = pd.factorize(np.array(values, dtype=object), sort=True)
    return ColumnProfile(name, codes, tuple(levels))


def profiles_of(ids: Sequence[str], sheet: pd.DataFrame, *, parts: bool) -> list[ColumnProfile]:
    """Every column; with ``parts``, also each new way in which a part of a name groups samples."""
    columns = [profile(name, texts(sheet[name])) for name in sorted(sheet.columns)]
    if not parts:
        return columns
    names: dict[str, Texts] = {"the ids": list(ids)}
    for column in columns:
        holds_names = 2 * len(column.levels) > len(ids) and _WORDY.search(column.levels[-1])
        if holds_names and column.values not in names.values() and column.days is None:
            names[f"the column {column.name!r}"] = column.values
    seen = {column.grouping for column in columns}
    for place, values in names.items():
        for part in _parts(place, values):
            if part.grouping not in seen:
                seen.add(part.grouping)
                columns.append(part)
    return columns


def _parts(place: str, names: Texts) -> Iterator[ColumnProfile]:
    """Names are cut between words and numbers: their starts, their ends and each single part."""
    # Words and numbers are at the odd places, with what lies between them at the even ones.
    split = [_PART.split(name or "") for name in names]
    lengths = sorted(map(len, split))
    if len(set(lengths)) > _MOST_PARTS:
        return
    for where, cut in _cuts(lengths):
        keys: Texts = ["".join(parts[cut]) or None for parts in split]
        if len(distinct(keys)) > 1 and repeats(keys):
            is_spare = _are_unique(_without(parts, cut) for parts in split)
            yield replace(_coded(f"{where} of {place}", keys), in_sheet=False, is_spare=is_spare)


def _cuts(lengths: list[int]) -> Iterator[tuple[str, slice]]:
    """Each different way to cut split names of these sorted lengths, and what it is called."""
    steps = range(2, 2 * min(_MOST_PARTS, lengths[len(lengths) // 2] // 2), 2)
    cuts = [("the start", slice(step)) for step in steps]
    cuts += [("the start", slice(-step - 2)) for step in steps]
    cuts += [("the end", slice(-step, None)) for step in steps]
    cuts += [("a part", slice(step + 1, step + 2)) for step in steps]
    cuts += [("a part", slice(-step - 2, -step - 1)) for step in steps]
    # Where names are all of one length, cuts counted from either end are the same.
    different_lengths, seen = set(lengths), set()
    for where, cut in cuts:
        if (bounds := tuple(map(cut.indices, different_lengths))) not in seen:
            seen.add(bounds)
            yield where, cut


def _are_unique(names: Iterable[str]) -> bool:
    """Stops at the first repeat, which mostly comes early."""
    seen = set()
    for name in names:
        if name in seen:
            return False
        seen.add(name)
    return True


def _without(parts: list[str], cut: slice) -> str:
    start, stop, _ = cut.indices(len(parts))
    return "".join(parts[:start] + parts[stop:])
