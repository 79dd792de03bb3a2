"""Any program's table in which each sample has a column for each measure, such as count and RPM.

Such columns are one sample twice, and read as two would put it on both sides of a split.
"""

import re
from collections import defaultdict
from dataclasses import replace

from mirsieve.readers.layout.measures import COUNTS, LEVELS, measure_rank
from mirsieve.study.cells.text import heading_words, mirna_share
from mirsieve.study.grid import Grid
from mirsieve.study.headings import is_statistic
from mirsieve.study.tables import Caption

_OF_ARRAYS = r"(avg )?signal|detection( ?p ?val(ue)?)?"
_WORD = rf"({COUNTS}|{LEVELS}|{_OF_ARRAYS})".replace(" ", "[ ._]")
_SUFFIXED = re.compile(rf"(?P<sample>.+?)[-._ (]+(?P<measure>{_WORD})[.)]?", re.IGNORECASE)
_PREFIXED = re.compile(rf"(?P<measure>{_WORD})[-._ :]+(?P<sample>.+)", re.IGNORECASE)


def several_measures(grid: Grid) -> Grid | None:
    """Each sample has a column for each measure: ``A(raw)``, ``A(norm)``."""
    if mirna_share(grid.header) > 0.5:
        return None
    for pattern in (_SUFFIXED, _PREFIXED):
        columns: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for at, name in enumerate(grid.header):
            if (found := pattern.fullmatch(name)) and not is_statistic(found["sample"]):
                columns[heading_words(found["measure"])][at] = found["sample"]
        names = {frozenset(samples.values()) for samples in columns.values()}
        if len(columns) > 1 and len(names) == 1:
            best = min(columns, key=measure_rank)
            note = f"Each sample has {len(columns)} columns; the one for {best!r} was read."
            captions = (Caption("heading", best), *grid.captions)
            return replace(grid, samples=columns[best], captions=captions).noting(note)
    return None
