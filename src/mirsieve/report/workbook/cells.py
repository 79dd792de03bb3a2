"""Writing cells so that text stays text, and referring to them from formulas."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

ROW = "{row}"  # in a formula, stands for the number of the sample's row


@dataclass(frozen=True)
class Column:
    """A heading over one formula for every sample."""

    heading: str
    formula: str


def in_row(column: int, last: int | None = None, sheet: str = "") -> str:
    """A sample's cell, or its cells up to the ``last`` column.

    >>> in_row(1, 3, "Working")
    'Working!B{row}:D{row}'
    """
    cells = ":".join(xl_col_to_name(at) + ROW for at in (column, last) if at is not None)
    return f"{sheet}!{cells}" if sheet else cells


class Constants:
    """The sheet of the panel's numbers and names. No user's text is ever part of a formula."""

    def __init__(self, sheet: Any) -> None:
        self._sheet, self._n_rows = sheet, 0

    def row(self, title: str, values: Iterable[float | str]) -> list[str]:
        """Write a titled row, and return a reference to each of its values."""
        row, cells = self._n_rows, []
        self._n_rows += 1
        self._sheet.write_string(row, 0, title)
        for column, value in enumerate(values, start=1):
            write = self._sheet.write_string if isinstance(value, str) else self._sheet.write_number
            write(row, column, value)
            cells.append(f"{self._sheet.name}!{xl_rowcol_to_cell(row, column, True, True)}")
        return cells

    def one(self, title: str, value: float | str) -> str:
        """Write one value, and return a reference to it."""
        return self.row(title, [value])[0]

    def span(self, title: str, values: Iterable[float | str]) -> str:
        """Write a row, and return a reference to all of it."""
        return spanned(self.row(title, values))


def spanned(cells: list[str]) -> str:
    """The range from the first to the last of some neighbouring cells."""
    return f"{cells[0]}:{cells[-1].rpartition('!')[2]}"
