"""Cells under a header: the form that every file takes before it is interpreted."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import DecimalMark, Missing, Scale
from mirsieve.core.wording import counted, quoted
from mirsieve.readers.cells.numerals import Numbers
from mirsieve.readers.cells.rows import Cells, TypedCells
from mirsieve.readers.cells.text import Texts, as_text, heading_words, text_frame, unguarded


@dataclass(frozen=True)
class Grid:
    """A header over rows of cells, and what the producer is known to mean by them."""

    name: str
    format: str
    header: list[str]
    cells: Cells
    rows: Ints  # the body, as rows of ``cells``
    path: PurePosixPath = field(default_factory=PurePosixPath)
    notes: tuple[str, ...] = ()
    unfinished: bool = False  # the text stops without a line end

    feature_column: int | None = None  # if known, samples are in columns
    feature_names: Texts | None = None  # in place of that column's cells
    samples: dict[int, str] | None = None  # by column; "" to name a sample after its file
    sheet: pd.DataFrame | None = None  # about the samples, with their ids in the first column
    scale: Scale | None = None
    missing: Missing | None = None
    merge: np.ufunc | None = None  # combines rows that name the same feature
    omits_zeros: bool = False

    @cached_property
    def keys(self) -> list[str]:
        """The start of the header in plain lower-case words, which is how producers are known."""
        return [heading_words(name) for name in self.header[:40]]

    def column(self, column: int) -> Texts:
        """One column of the body, as text."""
        return self.cells.text(self.rows, np.array([column]))[:, 0]

    def text(self, columns: Ints | list[int]) -> Texts:
        """Columns of the body, as text."""
        return self.cells.text(self.rows, np.asarray(columns, dtype=np.intp))

    def sideways(self) -> pd.DataFrame:
        """All cells as text, turned so that the first column becomes the header."""
        cells = np.vstack(
            [np.array(self.header, dtype=object), self.text(np.arange(len(self.header)))]
        )
        return text_frame(cells[:, 1:].T, [name or "sample" for name in cells[:, 0]])

    def probe(self, columns: Ints | list[int]) -> Texts:
        """A few rows from all over the body, as text."""
        count = min(len(self.rows), max(7, min(40, 10_000 // max(len(columns), 1))))
        some = self.rows[np.linspace(0, len(self.rows) - 1, count).astype(np.intp)]
        return self.cells.text(some, np.asarray(columns, dtype=np.intp))

    def numbers(self, columns: Ints, decimal: DecimalMark | None) -> Numbers:
        """Columns of the body, as numbers."""
        return self.cells.numbers(
            self.rows,
            columns,
            lambda row, column: f"{self.name}, {self.place(row, columns[column])}",
            decimal,
        )

    def place(self, row: int, column: int) -> str:
        """Where a cell of the body is, for a message."""
        name = quoted([self.header[column]]) if self.header[column] else column + 1
        return f"{self.cells.where(self.rows[row])}, column {name}"

    def keeping(self, keep: Mask, note: str = "") -> "Grid":
        """Only some rows of the body, with a note if any go."""
        if keep.all():
            return self
        names = None if self.feature_names is None else self.feature_names[keep]
        notes = (*self.notes, note) if note else self.notes
        return replace(self, rows=self.rows[keep], feature_names=names, notes=notes)

    def noting(self, *notes: str) -> "Grid":
        """The same with more notes."""
        return replace(self, notes=(*self.notes, *notes))

    def check_words(self, numbers: Numbers, columns: Ints, among: Mask | bool = True) -> None:
        """Refuse text, or an infinite value, in ``numbers`` as read from ``columns``."""
        is_wrong = (numbers.is_word | (numbers.values == np.inf)) & among
        if not is_wrong.any():
            return
        first = [divmod(int(cell), len(columns)) for cell in np.flatnonzero(is_wrong)[:3]]
        cells = [self.cells.row(self.rows[row])[columns[at]] for row, at in first]
        examples = "; ".join(
            f"{quoted([cell])} at {self.place(row, columns[at])}"
            for cell, (row, at) in zip(cells, first, strict=True)
        )
        advice = "Correct each one, or leave the cell empty if there is no value."
        if all(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in cells):
            advice = "Other cells, or `decimal=`, have the other decimal mark. Use one throughout."
        raise InputError(
            f"{self.name} has {counted(is_wrong.sum(), 'value')} that cannot be read as a number: "
            f"{examples}. {advice}"
        )

    def check_width(self, wrong: Mask) -> None:
        """Refuse the first of the marked rows for not matching the header."""
        if not wrong.any():
            return
        row = self.rows[wrong][0]
        cells = self.cells.row(row)
        if len(cells) > len(self.header):
            advice = "Put quotes around any cell that contains the delimiter."
        elif row == self.rows[-1]:
            advice = "The file seems to be cut off: download or save it again."
        else:
            advice = "Give every row a cell for each column, even if it is empty."
        raise InputError(
            f"{self.name}, {self.cells.where(row)} has {counted(len(cells), 'cell')} "
            f"({quoted(cells, 3)}) where the header has {len(self.header):,}. {advice}"
        )


def frame_grid(name: str, format: str, frame: pd.DataFrame) -> Grid:
    """A DataFrame as a grid. An index that does more than number the rows becomes a column."""
    if frame.columns.nlevels > 1:
        # A pivot leaves levels that hold one name. Others say more about each column.
        levels = range(frame.columns.nlevels)
        idle: list[Hashable] = [
            at for at in levels[:-1] if frame.columns.get_level_values(at).nunique() == 1
        ]
        frame = frame.droplevel(idle, axis=1)
    if frame.columns.nlevels > 1 == frame.index.nlevels:
        frame = frame.T
    if frame.columns.nlevels > 1:
        raise InputError(f"{name} has several levels on both axes. Drop some, with droplevel.")
    header = [unguarded(as_text(column)) for column in frame.columns]
    parts = [frame.reset_index(drop=True)]
    if any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame))):
        header = [as_text(level) for level in frame.index.names] + header
        parts.insert(0, frame.index.set_names([None] * frame.index.nlevels).to_frame(index=False))
    whole = pd.concat(parts, axis=1, ignore_index=True)
    whole.index = pd.RangeIndex(1, len(whole) + 1)
    return Grid(name, format, header, TypedCells(whole), np.arange(len(whole)))
