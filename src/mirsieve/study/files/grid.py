"""Cells under a header: the form that every file takes before it is interpreted."""

import re
import warnings
from collections.abc import Callable, Collection, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.decisions import Decision
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.layout import Place
from mirsieve.core.options.words import DecimalMark, Missing, Names, Scale, as_texts
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.study.cells.cycles import lie_among_weak_cts
from mirsieve.study.cells.numerals import Numbers
from mirsieve.study.cells.rows import Cells, SomeColumns, TypedCells
from mirsieve.study.cells.text import Texts, as_text, heading_words, text_frame, unguarded
from mirsieve.study.files.records import (
    Caption,
    ExpressionTable,
    NoTableError,
    NotExpressionError,
    ReadHints,
    Source,
    note,
)

SPACED = "space-separated table"  # in which a blank cell leaves no trace
MOST_FIELDS = 80  # no instrument or program writes more columns about one value
_MOST_MISSING_WORDS = 3  # more are likelier a column of text than codes for no value
_NO_CT = re.compile(r"(?P<beyond>(>=?|\u2265) ?[34]\d([.,]0+)?)|[^\W\d]([^\W\d]|[ ./])*")


@dataclass(frozen=True)
class Grid:
    """A header over rows of cells, and what the producer is known to mean by them."""

    name: str
    format: str
    header: list[str]
    cells: Cells
    rows: Ints  # the body, as rows of ``cells``
    path: PurePosixPath = field(default_factory=PurePosixPath)
    decisions: tuple[Decision, ...] = ()
    captions: tuple[Caption, ...] = ()
    lacks_final_newline: bool = False  # the text stops without a line end
    needs_header: bool = False  # text or a worksheet as opened, before its header is placed

    feature_column: int | None = None  # if known, samples are in columns
    feature_names: Texts | None = None  # in place of that column's cells
    samples: dict[int, str] | None = None  # by column; "" to name a sample after its file
    sheet: pd.DataFrame | None = None  # about the samples, with their ids in the first column
    scale: Scale | None = None
    missing: Missing | None = None
    merge: Literal["sum", "max"] | None = None  # combines rows that name the same feature
    controls: frozenset[str] = frozenset()  # the features that the producer marks so
    omits_zeros: bool = False
    # A last step, once the values have their names.
    amend: Callable[[ExpressionTable, ReadHints], ExpressionTable] | None = None

    @cached_property
    def keys(self) -> list[str]:
        """The start of the header in plain lower-case words, which is how producers are known."""
        return [heading_words(name) for name in self.header[:MOST_FIELDS]]

    @property
    def source(self) -> Source:
        """Its name and format. The file's checksum is added by `Opened.source`."""
        return Source(self.name, self.format, "")

    def find(self, wanted: Place) -> int | None:
        """The column that a user means by a heading, however it is spelled, or by a number."""
        if isinstance(wanted, str) and wanted in self.header:
            return self.header.index(wanted)
        if isinstance(wanted, int) or wanted.isdecimal():
            return int(wanted) - 1 if 0 < int(wanted) <= len(self.header) else None
        key = heading_words(wanted)
        return self.keys.index(key) if key and key in self.keys else None

    def require(self, wanted: Place, option: str) -> int:
        """The column that `find` gives, or an error that names the nearest headings."""
        column = self.find(wanted)
        if column is None:
            raise NotExpressionError(
                f"{self.name} has no column {wanted!r}. {closest(str(wanted), self.header)} "
                f"Choose one with {mention(option)}.",
                alternatives=[self.label(position) for position in range(len(self.keys))],
            )
        return column

    def label(self, column: int) -> str:
        """What a user would call a column, so that ``find`` finds it."""
        heading = self.header[column]
        return heading if heading and self.header.index(heading) == column else str(column + 1)

    def column(self, column: int) -> Texts:
        """One column of the body, as text."""
        return self.cells.text(self.rows, np.array([column]))[:, 0]

    def text(self, columns: Ints | list[int] | None = None) -> Texts:
        """Columns of the body, or all of them, as text."""
        wanted = range(len(self.header)) if columns is None else columns
        return self.cells.text(self.rows, np.asarray(wanted, dtype=np.intp))

    def sideways(self) -> pd.DataFrame:
        """All cells as text, turned so that the first column becomes the header."""
        cells = np.vstack([np.array(self.header, dtype=object), self.text()])
        return text_frame(cells[:, 1:].T, [name or "sample" for name in cells[:, 0]])

    def probe(self, columns: Ints | list[int], most: int = 40) -> Texts:
        """A few rows from all over the body, as text."""
        count = min(len(self.rows), max(7, min(most, 10_000 // max(len(columns), 1))))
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

    def keeping(self, keep: Mask, evidence: str = "") -> "Grid":
        """Only some rows of the body, with a note if any go."""
        if keep.all():
            return self
        names = None if self.feature_names is None else self.feature_names[keep]
        grid = replace(self, rows=self.rows[keep], feature_names=names)
        return grid.noting(evidence) if evidence else grid

    def without(self, columns: Collection[int]) -> "Grid":
        """The grid with these columns gone."""
        kept = [position for position in range(len(self.header)) if position not in columns]
        moved = {old: new for new, old in enumerate(kept)}
        samples = {
            moved[position]: name
            for position, name in (self.samples or {}).items()
            if position in moved
        }
        return replace(
            self,
            header=[self.header[position] for position in kept],
            cells=SomeColumns(self.cells, np.array(kept, dtype=np.intp)),
            feature_column=None if self.feature_column is None else moved.get(self.feature_column),
            samples=samples or None,
        )

    def noting(self, *decisions: Decision | str) -> "Grid":
        """The grid with more decisions."""
        more = (note(decision) if isinstance(decision, str) else decision for decision in decisions)
        return replace(self, decisions=(*self.decisions, *more))

    def captioned(self, heading: str) -> "Grid":
        """The grid with a heading that may say what the values are."""
        return replace(self, captions=(Caption("heading", heading), *self.captions))

    def check_words(self, numbers: Numbers, columns: Ints, missing_words: Names = ()) -> None:
        """Refuse text, or an infinite value, in ``numbers`` as read from ``columns``.

        One word that recurs among weak Cts is the instrument's for no Ct, in whatever language.
        """
        is_wrong = numbers.is_word | (numbers.values == np.inf)
        allowed = list(as_texts(missing_words))
        if allowed and is_wrong.any():
            is_missing = is_wrong & np.isin(self.text(columns), allowed)
            evidence = f"Read {quoted(allowed)} as missing, in {counted(is_missing.sum(), 'cell')}."
            numbers.decisions.append(Decision("format", evidence))
            numbers.values[is_missing] = np.nan
            is_wrong &= ~is_missing
        if not is_wrong.any():
            return
        if lie_among_weak_cts(is_wrong, numbers.values):
            word, *others = set(self.text(columns)[is_wrong])
            if not others and (match := _NO_CT.fullmatch(word)):
                evidence = f"Read {word!r} as no Ct, in {counted(is_wrong.sum(), 'cell')}."
                numbers.decisions.append(Decision("format", evidence, sure=bool(match["beyond"])))
                numbers.no_ct = True
                return
        raise self._refusal_of_words(is_wrong, columns, allowed)

    def _refusal_of_words(self, is_wrong: Mask, columns: Ints, allowed: list[str]) -> InputError:
        """Name the first cells that are no numbers, and the ways to go on."""
        first = [divmod(int(cell), len(columns)) for cell in np.flatnonzero(is_wrong)[:3]]
        cells = [self.cells.row(self.rows[row])[columns[position]] for row, position in first]
        examples = "; ".join(
            f"{quoted([cell])} at {self.place(row, columns[position])}"
            for cell, (row, position) in zip(cells, first, strict=True)
        )
        fault = (
            f"{self.name} has {counted(is_wrong.sum(), 'value')} that cannot be read as a number: "
            f"{examples}."
        )
        if all(re.fullmatch(r"-?\d+[.,]\d+", cell) for cell in cells):
            return InputError(
                f"{fault} Other cells, or `decimal=`, have the other decimal mark. "
                "Use one throughout."
            )
        advice = "Correct each one, or leave the cell empty if there is no value."
        if len(faulty := columns[is_wrong.any(axis=0)]) <= min(3, len(columns) / 2):
            skip = mention("ignore_columns", ",".join(map(self.label, faulty)))
            advice += (
                f" To go on without {'them' if len(faulty) > 1 else 'that column'}, give {skip}."
            )
        if len(words := sorted(set(self.text(columns)[is_wrong]))) <= _MOST_MISSING_WORDS:
            missing = mention("missing_words", [*allowed, *words])
            advice += f" If {quoted(words)} stands for a missing value, give {missing}."
        return InputError(f"{fault} {advice}")

    def reaching(self, columns: Ints) -> "Grid":
        """Take rows that end within ``columns`` to end in blanks, unless cells seem to be lost."""
        widths = self.cells.widths[self.rows]
        is_short = widths <= columns[-1]
        if not is_short.any():
            return self
        is_cut_off = self.lacks_final_newline and is_short[-1] and is_short.sum() == 1
        # A writer that keeps blanks at the end of some rows does not trim them from others.
        keeps_blanks = (self.column(columns[-1])[~is_short] == "").any()
        # A table's only gap seldom falls at the end of a row. Sooner, values have moved left.
        is_alone = is_short.sum() == 1 and widths[is_short][0] > columns[0]
        is_shifted = is_alone and not any("" in self.cells.row(row) for row in self.rows)
        if is_cut_off or keeps_blanks or is_shifted or self.format == SPACED:
            self.check_width(is_short)
        evidence = (
            f"Took the cells missing at the end of {counted(is_short.sum(), 'row')} as blank, "
            f"first at {self.cells.where(self.rows[is_short][0])}."
        )
        return self.noting(Decision("format", evidence, sure=False))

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


def bare_grid(name: str, format: str, cells: Cells) -> Grid:
    """Cells among which the header has yet to be placed."""
    if not len(cells.widths):
        raise NoTableError(f"{name} is empty. Check that it was saved or downloaded in full.")
    return Grid(name, format, [], cells, np.arange(len(cells.widths)), needs_header=True)


def headed_grid(
    name: str, format: str, cells: Cells, top: int = 0, header: list[str] | None = None
) -> Grid:
    """The cells under row ``top``, which is the header unless one is given."""
    body = np.arange(top + 1, len(cells.widths))
    return Grid(name, format, cells.row(top) if header is None else header, cells, body)


def without_ignored(grid: Grid, hints: ReadHints) -> Grid:
    """A grid without those of the columns in ``ignore_columns`` that it has."""
    columns = {name: grid.find(name) for name in hints.ignored}
    ignored = {name: column for name, column in columns.items() if column is not None}
    if not ignored:
        return grid
    return grid.without(list(ignored.values())).noting(
        *(Decision("format", f"Ignored the column {n!r}.", "ignore_columns", n) for n in ignored)
    )


def frame_grid(name: str, format: str, frame: pd.DataFrame) -> Grid:
    """A DataFrame as a grid. An index that does more than number the rows becomes a column."""
    if frame.columns.nlevels > 1:
        # A pivot leaves levels that hold one name. Others say more about each column.
        levels = range(frame.columns.nlevels)
        constant_levels: list[Hashable] = [
            position
            for position in levels[:-1]
            if frame.columns.get_level_values(position).nunique() == 1
        ]
        frame = frame.droplevel(constant_levels, axis=1)
    if frame.columns.nlevels > 1 == frame.index.nlevels:
        frame = frame.T
    if frame.columns.nlevels > 1:
        raise InputError(f"{name} has several levels on both axes. Drop some, with droplevel.")
    header = [unguarded(as_text(column)) for column in frame.columns]
    has_ids = any(frame.index.names) or not frame.index.equals(pd.RangeIndex(len(frame)))
    n_levels = frame.index.nlevels if has_ids else 0
    whole = frame.copy(deep=False)  # the values are shared, and never written to
    whole.index = pd.RangeIndex(1, len(frame) + 1)
    whole.columns = pd.RangeIndex(n_levels, n_levels + frame.shape[1])
    with warnings.catch_warnings(action="ignore", category=pd.errors.PerformanceWarning):
        for position in range(n_levels):
            whole.insert(position, position, frame.index.get_level_values(position))
            header.insert(position, as_text(frame.index.names[position]))
    return Grid(name, format, header, TypedCells(whole), np.arange(len(whole)))


def matrix_grid(
    name: str, format: str, values: pd.DataFrame, sheet: pd.DataFrame, id_name: str = "sample"
) -> Grid:
    """A grid of ``values`` (features x samples) with ``sheet``, which has a row for each sample."""
    grid = frame_grid(name, format, values.rename_axis(index="feature"))
    ids = grid.header[1:]
    about = frame_grid(name, format, sheet.set_axis(pd.Index(ids, name=id_name)))
    return replace(
        grid,
        feature_column=0,
        samples=dict(enumerate(ids, start=1)),
        sheet=text_frame(about.text(), about.header),
    )
