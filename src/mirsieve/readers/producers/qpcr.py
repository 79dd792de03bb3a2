"""qPCR panels with a column that says what each assay is for."""

import re
from dataclasses import replace

import numpy as np

from mirsieve.core.wording import quoted
from mirsieve.mirnas.names import is_control, looks_like_mirna
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.layout.measures import measure_rank

_ROLE_COLUMNS = ("assay type", "target type", "probe type")
_CONTROL = re.compile(r"(?i)spike|ipc|calib|blank|ntc|pos|neg|ligation|control")
_REFERENCE = re.compile(r"(?i)ref|housekeep|endogenous.?control|normali")


def assay_table(grid: Grid) -> Grid | None:
    """The marks tell the controls that their names do not. A reference that is a miRNA stays."""
    role = next((at for at, key in enumerate(grid.keys) if key in _ROLE_COLUMNS), None)
    if role is None or len(grid.header) < 3:
        return None
    others = [at for at in range(3) if at != role]
    at = next((at for at in others if any(map(looks_like_mirna, grid.probe([at])[:, 0]))), None)
    if at is None:
        return None
    names, kinds = grid.text([at, role]).T
    is_hidden_control = np.array(
        [
            not is_control(name)
            and (
                not looks_like_mirna(name)
                if _REFERENCE.search(kind)
                else bool(_CONTROL.search(kind))
            )
            for name, kind in zip(names, kinds, strict=True)
        ]
    )
    if len(set(names)) < len(names) / 1.5 or any(measure_rank(name) == 1 for name in grid.header):
        return None  # a row for each well
    controls = names[is_hidden_control]
    grid = replace(
        grid,
        format="assay table",
        feature_column=at,
        controls=frozenset(controls),
    )
    evidence = f"Kept as controls, going by {grid.header[role]!r}: {quoted(controls)}."
    return grid.noting(evidence) if len(controls) else grid
