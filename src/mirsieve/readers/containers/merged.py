"""Merged cells of a worksheet, whose value is stored in their first cell only."""

from collections import defaultdict
from collections.abc import Sequence

from mirsieve.readers.cells.text import Texts, as_text, is_text, mirna_share

_Cell = tuple[int, int]
Range = tuple[_Cell, _Cell]  # its first and last cells


def spread(cells: Texts, ranges: Sequence[Range], start: _Cell) -> None:
    """Repeat a merged value in the cells it stands for, unless it is a title or a banner."""
    across = defaultdict(list)
    for (top, left), (bottom, right) in ranges:
        row, column = top - start[0], left - start[1]
        if not (0 <= row < cells.shape[0] and 0 <= column < cells.shape[1]):
            continue
        if left == right:
            cells[row : row + bottom - top + 1, column] = cells[row, column]
        elif top == bottom:
            across[row].append(slice(column, column + right - left + 1))
    for row, spans in across.items():
        if all(span.start for span in spans):  # a banner covers the column of names too
            _spread_across(cells, row, spans)


def _spread_across(cells: Texts, row: int, spans: list[slice]) -> None:
    under = [tuple(map(as_text, cells[row + 1 : row + 2, span].flat)) for span in spans]
    first = under[0]
    if len(spans) > 1 and set(under) == {first} and len(set(first) - {""}) == len(first) > 1:
        # Each name has the same subheadings, such as Ct and dCt: the two rows are one header.
        tails = [f"rep{tail}" if tail.isdigit() else tail for tail in first]
        for span in spans:
            cells[row + 1, span] = [f"{as_text(cells[row, span.start])} {tail}" for tail in tails]
        is_blank = cells[row + 1] == ""
        cells[row + 1, is_blank] = cells[row, is_blank]
        cells[row] = ""
        return
    side = [as_text(cell) for cell in cells[row + 2 : row + 22, 0]]
    is_over_values = not is_text([cell for some in under for cell in some])
    is_heading = len(spans) > 1 and (is_over_values or mirna_share(side) > 0.5)
    for span in spans:
        # Under a heading for each column, it is what those samples share, such as a class.
        if is_heading or (row and (cells[row - 1, span] != "").all()):
            cells[row, span] = cells[row, span.start]
