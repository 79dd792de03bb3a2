"""The one table in a file of several ``[Sections]``, as Applied Biosystems and Illumina write."""

import re
from collections.abc import Sequence

_MOST_TITLE_LINES = 200
_MARK = re.compile(r'"?\[([\w ]+)\]"?[\s,;"]*')


def table_section(lines: Sequence[str]) -> slice:
    """The lines of ``[Results]`` or ``[Data]``, or all where there is no such section.

    >>> table_section(["[Setup]", "a", "[Results],,", "b", "c", "[Melt Curve]", "d"])
    slice(3, 5, None)
    """
    if any(map(_MARK.fullmatch, lines[:_MOST_TITLE_LINES])):
        marks = {at: found[1] for at, found in enumerate(map(_MARK.fullmatch, lines)) if found}
        for start, end in zip(marks, [*list(marks)[1:], len(lines)], strict=True):
            if marks[start].rpartition("_")[2].casefold() in ("data", "results"):
                return slice(start + 1, end)
    return slice(0, len(lines))
