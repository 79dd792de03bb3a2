"""NanoString nCounter RCC files, one for each sample."""

from dataclasses import replace

import numpy as np

from mirsieve.core.errors import InputError
from mirsieve.core.wording import quoted
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.layout.delimited import split_cells
from mirsieve.readers.layout.header import find_header


def rcc(name: str, lines: list[str]) -> Grid | None:
    """The counts as stored, for the endogenous probes."""
    if not lines[0].startswith("<Header>"):
        return None
    tags = [line.strip(", \r") for line in lines]
    is_whole = "<Code_Summary>" in tags and "</Code_Summary>" in tags
    if is_whole:
        begin, end = tags.index("<Code_Summary>") + 1, tags.index("</Code_Summary>")
        grid = find_header(name, "NanoString RCC", split_cells(name, lines[begin:end], begin + 1))
    if not is_whole or not {"CodeClass", "Name", "Count"} <= set(grid.header):
        raise InputError(
            f"{name} has no complete <Code_Summary> section, so it seems to be cut off or damaged. "
            "Copy it again."
        )
    column = grid.header.index
    classes = grid.column(column("CodeClass"))
    is_endogenous = np.array([kind.startswith("Endogenous") for kind in classes], dtype=bool)
    names = [probe.partition("|")[0] for probe in grid.column(column("Name"))]
    grid = replace(
        grid,
        feature_column=column("Name"),
        feature_names=np.array(names, dtype=object),
        samples={column("Count"): ""},
        scale="counts",
    )
    others = quoted(sorted(set(classes[~is_endogenous])), most=8)
    return grid.keeping(is_endogenous, f"Set aside the probes of the classes {others}.")
