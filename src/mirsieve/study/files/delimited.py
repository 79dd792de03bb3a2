"""Lines of text to cells: the section that holds the table, the delimiter and the quotes."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, compress

import numpy as np

from mirsieve.core.arrays import Ints
from mirsieve.core.errors import InputError
from mirsieve.study import limits
from mirsieve.study.cells.numerals import SEPARATOR
from mirsieve.study.cells.rows import TextCells

_MOST_TITLE_LINES = 200  # the first mark of a section is looked for no further down
_MARK = re.compile(r'"?\[([\w ]+)\]"?[\s,;"]*')
_LONG_LINE = 1000  # from here, translate and NumPy outrun replace and count
_QUOTED = re.compile(r'"[^"]*"')


def split_lines(name: str, text: str) -> list[str]:
    """Split at any system's line ends. The last item is empty if the text ends with one."""
    end = "\n" if "\n" in text else "\r"
    lines = text.replace(SEPARATOR, " ").split(end, limits.MAX_LINES + 1)
    limits.check(name, len(lines) - 1, limits.MAX_LINES, "lines")
    return lines


def split_cells(name: str, lines: list[str], first_line: int = 1) -> TextCells:
    """Split lines into cells, leaving out blank rows. Empties ``lines`` to save memory."""
    delimiter = _find_delimiter(lines)
    are_short = max(map(len, lines), default=0) <= _LONG_LINE
    if are_short and delimiter != " " and '"' not in "".join(lines):
        rows = [line.rstrip("\r").replace(delimiter, SEPARATOR) for line in lines]
        numbers = np.arange(len(lines)) + first_line
        widths = np.array([row.count(SEPARATOR) for row in rows], dtype=np.intp) + 1
        lines.clear()
    else:
        rows, numbers = _split_one_by_one(name, lines, first_line, delimiter)
        widths = np.array([_count(row, SEPARATOR) for row in rows], dtype=np.intp) + 1
    # SEPARATOR is white space, and DOS ends a file with 1A.
    is_filled = np.array([row.lstrip() not in ("", "\x1a") for row in rows], dtype=bool)
    widths = widths[is_filled]
    limits.check(name, int(widths.max(initial=0)), 2 * limits.MAX_FEATURES, "columns")
    limits.check(name, int(widths.sum()), limits.MAX_CELLS, "cells")
    return TextCells(
        list(compress(rows, is_filled.tolist())), numbers[is_filled], widths, delimiter
    )


def _split_one_by_one(
    name: str, lines: list[str], first_line: int, delimiter: str
) -> tuple[list[str], Ints]:
    """The rows, and the line on which each starts: a quoted cell may run over several."""
    last_line = first_line + len(lines) - 1

    def consumed() -> Iterator[str]:
        lines.reverse()
        while lines:
            yield lines.pop().rstrip("\r")

    rows, numbers = [], []
    source = consumed()
    for line in source:
        numbers.append(last_line - len(lines))
        try:
            rows.append(_split(line, source, delimiter))
        except csv.Error as error:
            raise InputError(
                f"{name}, line {numbers[-1]:,}: a quotation mark is out of place or never closed, "
                f"in {line[:60]!r}. Correct it, or fetch the file again if it was cut off."
            ) from error
    return rows, np.array(numbers, dtype=np.intp)


def _find_delimiter(lines: list[str]) -> str:
    """The mark that most lines have equally often. R's header may have one fewer."""
    some = lines[:20] + lines[20 :: len(lines) // 20 + 1]
    some = [_QUOTED.sub("q", line) for line in some if line.strip()]
    some = [line for line in some if not line.startswith("#")] or some

    def agreement(mark: str) -> int:
        counts = Counter(filter(None, (_count(line, mark) for line in some)))
        return max((n + min(counts[count - 1], 1) for count, n in counts.items()), default=0)

    best = max("\t;,|", key=agreement)
    if agreement(best) > len(some) / 3:
        return best
    return " " if agreement(" ") > len(some) / 2 or not agreement(best) else best


def _split(line: str, following: Iterator[str], delimiter: str) -> str:
    if delimiter == " ":
        line = line.strip()
        if '"' not in line:
            return SEPARATOR.join(line.split())
    if '"' in line and not (line.startswith("#") and delimiter not in line.partition('"')[0]):
        end = line.rfind('"') + 1
        parts = line[:end].split('"')
        opening = line.count(f'{delimiter}"', 0, end) + line.startswith('"')
        if len(parts) != 2 * opening + 1 or delimiter in "".join(parts[1::2]):
            # The quotes matter: they hold a delimiter, a quote or a line end.
            rest = (f" {more}" for more in following)
            reader = csv.reader(
                chain([line.rstrip(" ")], rest),
                delimiter=delimiter,
                skipinitialspace=True,
                strict=True,
            )
            return SEPARATOR.join(next(reader))
        line = "".join([*parts, line[end:]])
    if len(line) > _LONG_LINE and line.isascii():
        return line.translate({ord(delimiter): SEPARATOR})
    return line.replace(delimiter, SEPARATOR)


def _count(line: str, mark: str) -> int:
    if len(line) <= _LONG_LINE:
        return line.count(mark)
    return int(np.count_nonzero(np.frombuffer(line.encode(), np.uint8) == ord(mark)))


def table_section(lines: Sequence[str]) -> slice:
    """The lines of ``[Results]`` or ``[Data]``, or all where there is no such section.

    >>> table_section(["[Setup]", "a", "[Results],,", "b", "c", "[Melt Curve]", "d"])
    slice(3, 5, None)
    """
    if any(map(_MARK.fullmatch, lines[:_MOST_TITLE_LINES])):
        marks = {
            number: match[1] for number, match in enumerate(map(_MARK.fullmatch, lines)) if match
        }
        for start, end in zip(marks, [*list(marks)[1:], len(lines)], strict=True):
            if marks[start].rpartition("_")[2].casefold() in ("data", "results"):
                return slice(start + 1, end)
    return slice(0, len(lines))
