"""qPCR exports in sections, and panels with a column that says what each assay is for."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from mirsieve.core.wording import quoted
from mirsieve.mirnas.names import is_control, looks_like_mirna
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.layout.delimited import split_cells
from mirsieve.readers.layout.header import find_header

_ROLE_COLUMNS = ("assay type", "target type", "code class", "class name", "probe type")
_CONTROL = re.compile(r"(?i)spike|ipc|calib|blank|ntc|pos|neg|ligation|control")
_REFERENCE = re.compile(r"(?i)ref|housekeep|endogenous.?control|normali")


def results(name: str, lines: list[str]) -> Grid | None:
    """Applied Biosystems puts the plate's setup and its curves around the ``[Results]``."""
    if not lines[0].startswith(("* ", "[")):
        return None
    starts = [at for at, line in enumerate(lines) if line.startswith("[")]
    for start, end in pairwise([*starts, len(lines)]):
        if lines[start].startswith("[Results]"):
            return find_header(
                name, "qPCR export", split_cells(name, lines[start + 1 : end], start + 2)
            )
    return None


def assay_table(grid: Grid) -> Grid | None:
    """Marked controls go, unless their names give them away: those can still normalise.

    A miRNA that is marked as a reference stays.
    """
    role = next((at for at, key in enumerate(grid.keys) if key in _ROLE_COLUMNS), None)
    if role is None or len(grid.header) < 3:
        return None
    others = [at for at in range(3) if at != role]
    at = next((at for at in others if any(map(looks_like_mirna, grid.probe([at])[:, 0]))), None)
    if at is None:
        return None
    names = grid.column(at)
    is_hidden_control = np.array(
        [
            not is_control(name)
            and (
                not looks_like_mirna(name)
                if _REFERENCE.search(kind)
                else bool(_CONTROL.search(kind))
            )
            for name, kind in zip(names, grid.column(role), strict=True)
        ]
    )
    if len(set(names)) < len(names) / 2:
        return None  # a row for each well
    note = (
        f"Set aside controls, going by {grid.header[role]!r}: {quoted(names[is_hidden_control])}."
    )
    return replace(grid, format="assay table", feature_column=at).keeping(~is_hidden_control, note)
