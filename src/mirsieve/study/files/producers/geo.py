"""The Gene Expression Omnibus: a series matrix, and a platform's annotation in a SOFT file."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.study.cells.text import text_frame
from mirsieve.study.files.delimited import split_cells
from mirsieve.study.files.grid import Grid, headed_grid
from mirsieve.study.files.records import Caption, NotExpressionError

_SERIES, _PLATFORM = "GEO series matrix", "GEO platform"


def series_matrix(name: str, lines: list[str]) -> Grid | None:
    """A sample sheet, and under it the values: none for most sequencing studies.

    People also save the ``!Sample_`` lines alone.
    """
    starts = [line.lstrip('"').partition("_")[0] for line in lines[:5]]
    if lines[0].startswith("^") or starts.count("!Series") + starts.count("!Sample") < 2:
        return None
    begin = _line_of("!series_matrix_table_begin", lines)
    described = [line for line in lines[: begin or None] if _has_tag(line, "!Sample_")]
    about = split_cells(name, described)
    fields = [about.row(row) for row in range(len(about.lines))]
    if begin or "!Series" in starts:
        return _series_values(name, lines, begin, fields)
    ids = next((row for row in fields if row[0] == "!Sample_geo_accession"), fields[0])
    sheet = _sheet(ids[0].removeprefix("!Sample_"), ids[1:], fields)
    return Grid(name, _SERIES, ids, about, np.arange(0), sheet=sheet)


def _has_tag(line: str, tag: str) -> bool:
    return line[:30].strip('"').startswith(tag)


def _line_of(tag: str, lines: list[str]) -> int:
    """The position of the first line with a tag; 0 if there is none."""
    return next((number for number, line in enumerate(lines) if _has_tag(line, tag)), 0)


def _series_values(name: str, lines: list[str], begin: int, fields: list[list[str]]) -> Grid:
    """The table that follows line ``begin``, with the samples' ``fields`` as its sheet."""
    end = _line_of("!series_matrix_table_end", lines)
    cells = split_cells(name, lines[begin + 1 : end], first_line=begin + 2)
    if not begin or not len(cells.widths):
        raise InputError(
            f"{name} has no table that ends with '!series_matrix_table_end', so it seems to be "
            "cut off. Download the series matrix again."
        )
    grid = headed_grid(name, _SERIES, cells)
    grid.check_width(cells.widths[grid.rows] > len(grid.header))
    processing = (row[1:2] for row in fields if row[0] == "!Sample_data_processing")
    return replace(
        grid,
        feature_column=0,
        samples=dict(enumerate(grid.header[1:], start=1)),
        sheet=_sheet("geo_accession", grid.header[1:], fields),
        captions=tuple(Caption("title", text) for texts in processing for text in texts),
    )


def _sheet(id_name: str, ids: list[str], fields: list[list[str]]) -> pd.DataFrame:
    """The ``!Sample_`` lines as a sheet, with a column for each key among the characteristics."""
    columns = [(id_name, ids)]
    characteristics: dict[tuple[str, str], list[str]] = {}  # by key and channel
    for tag, *written in fields:
        field, cells = tag.removeprefix("!Sample_"), (written + [""] * len(ids))[: len(ids)]
        if field.startswith("characteristics"):
            channel = field.removeprefix("characteristics")
            # A sample that lacks one characteristic has its others moved up, so go by each key.
            for sample, cell in enumerate(cells):
                key, colon, value = cell.partition(":")
                key, value = (key.strip(), value.strip()) if colon else (field, cell)
                if value:
                    known = characteristics.setdefault((key, channel), [""] * len(ids))
                    is_new = known[sample] not in ("", value)
                    known[sample] = f"{known[sample]}; {value}" if is_new else value
        elif field != id_name and not field.startswith("contact_"):
            columns.append((field, cells))
    n_channels = Counter(key for key, _ in characteristics)
    columns[2:2] = [
        (key + channel if n_channels[key] > 1 else key, cells)
        for (key, channel), cells in characteristics.items()
    ]
    table = np.array([cells for _, cells in columns], dtype=object).T
    return text_frame(table, [name for name, _ in columns])


def platform(name: str, lines: list[str]) -> Grid | None:
    """The table of a platform's probes."""
    if not lines[0].startswith(("^DATABASE", "^PLATFORM", "^Annotation")):
        return None
    marks = [number for number, line in enumerate(lines) if line.startswith(("!", "^"))]
    for begin, end in zip(marks, [*marks[1:], len(lines)], strict=True):
        if lines[begin].startswith("!platform_table_begin"):
            cells = split_cells(name, lines[begin + 1 : end], first_line=begin + 2)
            if len(cells.widths):
                return headed_grid(name, _PLATFORM, cells)
    raise NotExpressionError(
        f"{name} is a SOFT file with no table of probes. Download the platform's full table."
    )


def refuse_platform(grid: Grid) -> None:
    """It says what the probes are, and nothing of their levels."""
    if grid.format == _PLATFORM:
        raise NotExpressionError(
            f"{grid.name} is a SOFT file, of which only the platform's probes are read. "
            "Give it with `aliases=`, and the study's series matrix as the expression."
        )
