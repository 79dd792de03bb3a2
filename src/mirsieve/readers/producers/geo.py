"""The Gene Expression Omnibus's series matrix: a sample sheet, and under it the values."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.text import text_frame
from mirsieve.readers.layout.delimited import split_cells


def series_matrix(name: str, lines: list[str]) -> Grid | None:
    """The table may be empty, as it is for most sequencing studies."""
    if not any(line.lstrip('"').startswith(("!Series_", "!Sample_")) for line in lines[:5]):
        return None
    tags = [line[:30].strip('"') for line in lines]
    begin, end = (
        next((at for at, tag in enumerate(tags) if tag.startswith(f"!series_matrix_table_{x}")), 0)
        for x in ("begin", "end")
    )
    cells = split_cells(name, lines[begin + 1 : end], first_line=begin + 2)
    if not begin or not len(cells.widths):
        raise InputError(
            f"{name} has no table that ends with '!series_matrix_table_end', so it seems to be "
            "cut off. Download the series matrix again."
        )
    header = cells.row(0)
    about = split_cells(name, [lines[at] for at in range(begin) if tags[at].startswith("!Sample_")])
    fields = [
        (about.row(row) + [""] * len(header))[: len(header)] for row in range(len(about.lines))
    ]
    grid = Grid(name, "GEO series matrix", header, cells, np.arange(1, len(cells.widths)))
    grid.check_width(cells.widths[grid.rows] > len(header))
    return replace(
        grid,
        feature_column=0,
        samples=dict(enumerate(header[1:], start=1)),
        sheet=_sheet(header[1:], fields),
    )


def _sheet(ids: list[str], fields: list[list[str]]) -> pd.DataFrame:
    columns = [("geo_accession", ids)]
    characteristics: dict[str, list[str]] = {}
    for tag, *cells in fields:
        field = tag.removeprefix("!Sample_")
        if field.startswith("characteristics"):
            # A sample that lacks one characteristic has its others moved up, so go by each key.
            for sample, cell in enumerate(cells):
                key, colon, value = cell.partition(":")
                key, value = (key.strip(), value.strip()) if colon else (field, cell)
                if value:
                    known = characteristics.setdefault(key, [""] * len(ids))
                    is_new = known[sample] not in ("", value)
                    known[sample] = f"{known[sample]}; {value}" if is_new else value
        elif field != "geo_accession" and not field.startswith("contact_"):
            columns.append((field, cells))
    columns[2:2] = characteristics.items()
    table = np.array([cells for _, cells in columns], dtype=object).T
    return text_frame(table, [name for name, _ in columns])
