"""Where a table starts and ends among titles, comments and footnotes."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import cast

import numpy as np

from mirsieve.core.arrays import Ints
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.study.cells.cycles import spellings
from mirsieve.study.cells.rows import Cells, SomeColumns, TextCells, TypedCells
from mirsieve.study.cells.text import is_gap, is_numeral, is_text, unguarded
from mirsieve.study.files.grid import MOST_FIELDS, Grid
from mirsieve.study.files.records import Caption

DIGITS = re.compile(r"\d+")
_SAMPLE_ID = re.compile(r"(sample|specimen|library|aliquot) ?(submitter )?(ids?|names?|barcode)?s?")
_FEATURE = re.compile(
    r"novel|^mir$|_[as]t$|^[acgtun]{15,}$|(probe|feature|candidate|mir|(?<![a-z])(chr|pir|trf|sno|rn[uy]|rna[1-9])).*\d"
    r"|(?<![a-z])(trf|tdr|(t|ti|ts|pi|sn|sno|vt|y)-?rna)[-._\d]",
    re.IGNORECASE,
)
_MOST_TITLE_ROWS = 100  # the header is looked for no further down
_PROSE = re.compile(r"^[#*`!]|:( |$)| = | \S+ ")
_DATE = re.compile(r"\d{4}|\d+[-./]\d+[-./]\d+.*")


def with_header(
    grid: Grid, header_row: int, first_row: int | None = None, last_row: int | None = None
) -> Grid:
    """The table under a header. Rows are numbered as in the file, and row 0 means no header.

    Footnotes, and repeats of the header, are left out. A grid that has its header stays as it is.
    """
    if not grid.needs_header:
        return grid
    cells, numbers = grid.cells, row_numbers(grid.cells)
    if header_row and header_row not in numbers:
        raise InputError(
            f"{grid.name} has nothing in row {header_row}, which `layout=` gives as its header_row."
        )
    rows = np.flatnonzero((numbers > header_row) & (numbers >= (first_row or 0)))
    top = min(int(np.searchsorted(numbers, header_row or first_row or 0)), len(numbers) - 1)
    notes = [f"Skipped {counted(top, 'title or comment row')} above the header."] if top else []
    if header_row:
        header = [unguarded(cell) for cell in cells.row(top)]
        header[0] = header[0].lstrip("# ")
        if n_between := len(numbers) - len(rows) - top - 1:
            notes.append(f"Skipped {counted(n_between, 'row')} under the header.")
        rows = _without_repeats(cells, rows, cells.row(top))
    else:
        header = [""] * cells.widths[top]
        notes.append("There is no header row.")
    if last_row is not None:
        notes.append(f"Skipped {counted((numbers > last_row).sum(), 'row')} under the table.")
        rows = rows[numbers[rows] <= last_row]
    rows, footnotes = _without_footnotes(cells, rows, len(header))
    if footnotes:
        notes.append(f"Skipped the text below the table: {quoted(footnotes, 2)}.")

    titles = [" ".join(filter(None, cells.row(row))) for row in range(top)]
    grid = replace(
        grid,
        header=_as_wide_as_rows(header, cells, rows),
        rows=rows,
        captions=(*(Caption("title", text) for text in (*titles, *footnotes)), *grid.captions),
        needs_header=False,
    )
    return _without_spills(grid.noting(*notes))


def find_header_row(grid: Grid) -> tuple[int, int | None]:
    """The row of the header, or 0 if there is none; and then the first row, if titles precede."""
    if not grid.needs_header:
        return 0, None
    cells, widths, numbers = grid.cells, grid.cells.widths, row_numbers(grid.cells)
    top = _first_full_row(cells)
    if not _is_data([cells.row(row) for row in range(top, min(top + 30, len(widths)))]):
        return int(numbers[top]), None
    if not top:
        return 0, None
    above = cells.row(top - 1)
    is_commented_out = above[0].startswith("#") and _filled(above) == widths[top] > 1
    # R's header over a single column is one cell, as a title is.
    is_from_r = top == widths[0] == widths[top] - 1 and " " not in above[0]
    return (
        (int(numbers[top - 1]), None) if is_commented_out or is_from_r else (0, int(numbers[top]))
    )


def with_found_header(grid: Grid) -> Grid:
    """The table under the header that `find_header_row` finds."""
    return with_header(grid, *find_header_row(grid))


def row_numbers(cells: Cells) -> Ints:
    """Each row's number in its file or worksheet, from 1."""
    if isinstance(cells, SomeColumns):
        return row_numbers(cells.cells)
    if isinstance(cells, TextCells):
        return cells.line_numbers
    return cast("TypedCells", cells).frame.index.to_numpy(np.intp)


def _as_wide_as_rows(header: list[str], cells: Cells, rows: Ints) -> list[str]:
    widths = cells.widths[rows]
    beyond = (cells.row(row)[len(header) :] for row in rows[:20])
    if (widths[:20] > len(header)).all() and any(any(spill[:1]) for spill in beyond):
        return ["", *header]  # R leaves out the cell above the row names
    while len(header) > 1 and not header[-1] and (widths < len(header)).all():
        header = header[:-1]
    return header


def _without_spills(grid: Grid) -> Grid:
    """Cells beyond the header are remarks, unless they may have been pushed there."""
    width = len(grid.header)
    is_pushed = np.zeros(len(grid.rows), dtype=bool)
    strays = []
    for position in np.flatnonzero(grid.cells.widths[grid.rows] > width):
        last, *spill = grid.cells.row(grid.rows[position])[width - 1 :]
        if spill[0] and not (is_numeral(last) and is_text(spill) and _ends_in_numbers(grid)):
            is_pushed[position] = True
            break
        if any(spill):
            strays.append((int(position), next(filter(None, spill))))
    grid.check_width(is_pushed)
    return grid.noting(stray_cells(grid, len(strays), *strays[0])) if strays else grid


def _ends_in_numbers(grid: Grid) -> bool:
    return not is_text(grid.probe([len(grid.header) - 1], most=7)[:, 0])


def stray_cells(grid: Grid, count: int, row: int, cell: str) -> str:
    """The note for cells that lie outside a table, of which ``cell`` is the first."""
    return (
        f"Skipped {counted(count, 'cell')} outside the table, first {quoted([cell])} at "
        f"{grid.cells.where(grid.rows[row])}."
    )


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _is_data(head: list[list[str]]) -> bool:
    """Whether the first row is a feature's or a sample's, like those under it."""
    row, *under = head
    name, *values = [cell for cell in row if cell] or [""]
    stem = DIGITS.sub("", name)
    is_like_next = stem not in ("", name) and any(DIGITS.sub("", r[0]) == stem for r in under[:1])
    if not any(map(is_numeral, values)) or is_text(values):
        return is_like_next and _recurs(row, under)
    if looks_like_mirna(name) or is_like_next:
        return True
    # A heading such as "miR" or "miRBase_22" may stand before samples that are only numbered.
    return suggests_feature(name) and not any(looks_like_mirna(r[0]) for r in under[:1])


def _recurs(row: list[str], under: list[list[str]]) -> bool:
    """Whether a word turns up again in its own column, as a class does and a heading does not."""
    pairs = (pair for other in under if other != row for pair in zip(row, other, strict=False))
    return any(ours == theirs != "" for ours, theirs in pairs)


def _without_repeats(cells: Cells, rows: Ints, header: list[str]) -> Ints:
    """Tables that were pasted one under another each bring their header."""
    named = max(range(len(header)), key=lambda position: bool(header[position]))
    heading = header[named]
    lines = cells.lines if isinstance(cells, TextCells) and len(header) <= MOST_FIELDS else None
    if lines and len([line for line in lines if heading in line]) < 2:
        return rows  # short lines are quicker to search than to split
    is_repeat = cells.text(rows, np.array([named]))[:, 0] == heading
    is_repeat[is_repeat] = [cells.row(row) == header for row in rows[is_repeat]]
    return rows.compress(~is_repeat)


def _first_full_row(cells: Cells) -> int:
    """The first row that is about as full as the table, and neither a comment nor a title."""
    usual_width = int(np.median(cells.widths))
    # Fewer rows are looked at where they are wide, since splitting them takes time.
    n_rows = min(len(cells.widths), _MOST_TITLE_ROWS, max(12, 20_000 // usual_width))
    head = [cells.row(row) for row in range(n_rows)]
    full_rows = _full_rows(head)
    comments = [row for row in full_rows if head[row][0].startswith("#")]
    commented_headers = [
        row for row in comments if len(head[row]) == usual_width or head[row][0] == "#"
    ]
    if commented_headers == full_rows[:1]:
        return full_rows[0]  # as in "#miRNA", or "#" over the wells' numbers
    full_rows = [row for row in full_rows if row not in comments] or full_rows
    numbers = row_numbers(cells)
    for row, below in pairwise(full_rows):
        is_set_off = numbers[row + 1] > numbers[row] + 1
        if not _is_title(head[row], head[below:], is_set_off):
            return row
    return full_rows[-1]


def _full_rows(head: list[list[str]]) -> list[int]:
    """The rows with over half as many cells as the fullest, of which one may be a stray."""
    fills = sorted(map(_filled, head))
    most = fills[-2] if len(fills) > 4 and fills[-2] > 1 else fills[-1]

    def is_full(row: list[str]) -> bool:
        has_blank_corner = most == len(row) == 2 and not row[0]
        return has_blank_corner or _filled(row) > most / 2

    return [position for position, row in enumerate(head) if is_full(row)] or [0]


def _is_title(row: list[str], below: list[list[str]], is_set_off: bool) -> bool:
    """Whether a row is a title, which over a narrow table is nearly as full as a header.

    One that is as full must be set off by an empty line, and have a header under it.
    """
    under = below[0]
    is_as_full = _filled(row) >= _filled(under)
    if (is_as_full and not is_set_off) or names_samples(row[0]) or _holds_values(under):
        return False
    could_be_title = not is_as_full or any(map(DIGITS.search, row))  # "Study 12, March"
    if row[0] and could_be_title and _starts_a_sheet(below):
        return True
    if is_as_full:
        return any(map(names_samples, under))
    if not row[0] or _filled(row) >= 4:
        return False
    is_prose = any(_PROSE.search(cell) or _DATE.fullmatch(cell) for cell in row)
    return is_prose or len(row) < len(under) - 1


def _holds_values(row: list[str]) -> bool:
    return any(is_numeral(cell) or (cell and is_gap(cell)) for cell in row[1:])


def _starts_a_sheet(rows: list[list[str]]) -> bool:
    """Whether the first row is a header over numbered samples."""
    header, *body = rows
    is_numbered = [bool(DIGITS.search(row[0])) for row in rows[:3]]
    if is_numbered != [False, True, True]:
        return False
    return not looks_like_mirna(body[0][0]) and not _recurs(header, body)


def _without_footnotes(cells: Cells, rows: Ints, width: int) -> tuple[Ints, list[str]]:
    footnotes: list[str] = []
    while len(rows) > 1 and width > 1:
        row = cells.row(rows[-1])
        first, *more = [cell for cell in row if cell] or [""]
        # Commas in a sentence split it, but into fewer cells than a row of the table has.
        is_sentence = len(row) < width and (not more or is_text(more))
        if not _PROSE.search(first) or (more and not is_sentence and not first.endswith(":")):
            break
        footnotes.insert(0, first)
        rows = rows[:-1]
    return rows, footnotes


def names_samples(heading: str) -> bool:
    """Whether a column with this heading holds the samples' ids."""
    return any(map(_SAMPLE_ID.fullmatch, spellings(heading)))


def suggests_feature(name: str) -> bool:
    """Whether a name that is no known miRNA still says that it is a probe or a small RNA."""
    return _FEATURE.search(name) is not None
