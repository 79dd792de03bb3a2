"""A rectangle of cells, from text or typed, that gives any part of itself as text or numbers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any, Protocol

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints
from mirsieve.core.options.words import DecimalMark
from mirsieve.study.cells.numerals import SEPARATOR, Numbers, parse_numbers
from mirsieve.study.cells.text import Texts, as_text

_NEAR = 80  # columns, which are quickest to reach from the left
NameCell = Callable[[int, int], str]  # says where a row and column are, for a message


class Cells(Protocol):
    """Rows of cells, none of them blank throughout."""

    @property
    def widths(self) -> Ints:
        """How many cells each row was written with."""

    def row(self, row: int) -> list[str]:
        """One row as text."""

    def where(self, row: int) -> str:
        """The row as its owner would count it: ``line 12``."""

    def order(self, column: int) -> tuple[str, ...]:
        """A column's classes, if the file gives them an order."""

    def text(self, rows: Ints, columns: Ints) -> Texts:
        """Cells as text, empty where a row is short."""

    def numbers(
        self, rows: Ints, columns: Ints, place: NameCell, decimal: DecimalMark | None
    ) -> Numbers:
        """Cells as numbers. ``columns`` ascend."""


@dataclass(frozen=True)
class TextCells:
    """Delimited text. A row stays one string until its cells are asked for."""

    lines: list[str]  # cells joined by SEPARATOR
    line_numbers: Ints
    widths: Ints
    delimiter: str

    def row(self, row: int) -> list[str]:
        return list(map(str.strip, self.lines[row].split(SEPARATOR)))

    def where(self, row: int) -> str:
        return f"line {self.line_numbers[row]:,}"

    def order(self, column: int) -> tuple[str, ...]:
        return ()

    def text(self, rows: Ints, columns: Ints) -> Texts:
        cells = np.empty((len(rows), len(columns)), dtype=object)
        wanted = columns.tolist()
        if not wanted:
            return cells
        reach = max(wanted) + 1
        if reach <= _NEAR and (self.widths[rows] >= reach).all():
            run = _run(rows)
            lines = (
                self.lines[run] if isinstance(run, slice) else [self.lines[n] for n in run.tolist()]
            )
            if wanted == [0]:
                cells[:, 0] = [line.partition(SEPARATOR)[0].strip() for line in lines]
                return cells
            if len(wanted) == 1:
                (only,) = wanted
                cells[:, 0] = [line.split(SEPARATOR, reach)[only].strip() for line in lines]
                return cells
            parts = (line.split(SEPARATOR, reach) for line in lines)
            cells.reshape(-1)[:] = [part[column].strip() for part in parts for column in wanted]
            return cells
        cells.reshape(-1)[:] = self._from_both_ends(rows, wanted)
        return cells

    def _from_both_ends(self, rows: Ints, wanted: list[int]) -> list[str]:
        """Split only as far in from each end as is needed: text flanks thousands of numbers."""
        middle = int(self.widths.max()) // 2
        left = max((column + 1 for column in wanted if column <= middle), default=0)
        right = min((column for column in wanted if column > middle), default=None)
        picked = []
        for row, width in zip(rows.tolist(), self.widths[rows].tolist(), strict=True):
            line = self.lines[row]
            head = line.split(SEPARATOR, left)
            tail = line.rsplit(SEPARATOR, width - right) if right and right < width else []
            picked += [
                ""
                if column >= width
                else (head[column] if column < left else tail[column - width]).strip()
                for column in wanted
            ]
        return picked

    def numbers(
        self, rows: Ints, columns: Ints, place: NameCell, decimal: DecimalMark | None
    ) -> Numbers:
        first, last = int(columns[0]), int(columns[-1])
        pick = itemgetter(*columns.tolist())

        def part(row: int) -> str:
            after = int(self.widths[row]) - last - 1
            line = self.lines[row] + SEPARATOR * -after
            if last - first >= len(columns):
                return SEPARATOR.join(pick(line.split(SEPARATOR)))
            return line.split(SEPARATOR, first)[-1].rsplit(SEPARATOR, max(after, 0))[0]

        def block(start: int, stop: int) -> str:
            if len(columns) == 1:
                return SEPARATOR.join(self.text(rows[start:stop], columns)[:, 0].tolist())
            return SEPARATOR.join(map(part, rows[start:stop].tolist()))

        return parse_numbers(block, (len(rows), len(columns)), place, decimal, self.delimiter)


_as_texts = np.frompyfunc(as_text, 1, 1)
_is_number = np.frompyfunc(
    lambda cell: isinstance(cell, int | float | np.number) and not isinstance(cell, bool), 1, 1
)


@dataclass(frozen=True)
class TypedCells:
    """A worksheet, an R table or a DataFrame, whose numbers are already numbers."""

    frame: pd.DataFrame  # the index holds the row numbers that messages show

    @property
    def widths(self) -> Ints:
        return np.full(len(self.frame), self.frame.shape[1])

    def row(self, row: int) -> list[str]:
        return [as_text(cell) for cell in self.frame.iloc[[row]].to_numpy(object)[0]]

    def where(self, row: int) -> str:
        return f"row {self.frame.index[row]:,}"

    def order(self, column: int) -> tuple[str, ...]:
        kind = self._dtypes[column]
        is_ordered = isinstance(kind, pd.CategoricalDtype) and kind.ordered
        return tuple(map(as_text, kind.categories)) if is_ordered else ()

    @cached_property
    def _dtypes(self) -> list[Any]:
        return self.frame.dtypes.tolist()

    def text(self, rows: Ints, columns: Ints) -> Texts:
        return np.asarray(_as_texts(self._part(rows, columns).to_numpy(object)), dtype=object)

    def numbers(
        self, rows: Ints, columns: Ints, place: NameCell, decimal: DecimalMark | None
    ) -> Numbers:
        part = self._part(rows, columns)
        if all(dtype.kind in "fiu" for dtype in set(part.dtypes)):
            values = part.to_numpy(np.float64, copy=True)
            return Numbers(values, np.zeros(part.shape, dtype=bool))
        cells = part.to_numpy(object)
        typed = _is_number(cells).astype(bool)
        texts = np.full(cells.shape, "", dtype=object)
        texts[~typed] = [as_text(cell).replace(SEPARATOR, " ") for cell in cells[~typed]]
        stored = cells[typed].astype(np.float64)
        if any(mark in text for text in set(texts[~typed]) for mark in ".,"):
            # Where only the counts with a thousands mark stayed text, the others show what it is.
            is_whole = np.array_equal(stored, np.rint(stored), equal_nan=True)
            texts[typed] = [f"{cell:.0f}" if is_whole and cell < 1000 else "" for cell in stored]
        numbers = parse_numbers(
            lambda start, stop: SEPARATOR.join(texts[start:stop].flat), part.shape, place, decimal
        )
        numbers.values[typed] = stored
        return numbers

    def _part(self, rows: Ints, columns: Ints) -> pd.DataFrame:
        if len(rows) * self.frame.shape[1] < len(columns) * len(self.frame):
            return self.frame.iloc[_run(rows)].iloc[:, _run(columns)]
        return self.frame.iloc[:, _run(columns)].iloc[_run(rows)]


def _run(positions: Ints) -> Ints | slice:
    """Neighbours are picked without a copy."""
    is_run = len(positions) and (np.diff(positions) == 1).all()
    return slice(positions[0], positions[-1] + 1) if is_run else positions


@dataclass(frozen=True)
class SomeColumns:
    """Other cells with some of their columns hidden."""

    cells: Cells
    kept: Ints  # ascending

    @cached_property
    def widths(self) -> Ints:
        return np.searchsorted(self.kept, self.cells.widths)

    def row(self, row: int) -> list[str]:
        cells = self.cells.row(row)
        return [cells[column] for column in self.kept if column < len(cells)]

    def where(self, row: int) -> str:
        return self.cells.where(row)

    def order(self, column: int) -> tuple[str, ...]:
        return self.cells.order(int(self.kept[column]))

    def text(self, rows: Ints, columns: Ints) -> Texts:
        return self.cells.text(rows, self.kept[columns])

    def numbers(
        self, rows: Ints, columns: Ints, place: NameCell, decimal: DecimalMark | None
    ) -> Numbers:
        return self.cells.numbers(rows, self.kept[columns], place, decimal)
