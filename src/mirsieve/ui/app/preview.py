"""A table's cells as they lie in the file, and its layout as said by pointing at them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mirsieve.core.errors import InputError
from mirsieve.core.options.layout import Layout, layouts_of
from mirsieve.study.files.header import row_numbers
from mirsieve.study.record import CohortSection
from mirsieve.ui.app.pickers import completed
from mirsieve.ui.app.reading import READING, files_of
from mirsieve.ui.app.studies import sources

if TYPE_CHECKING:
    from mirsieve.study.files.inputs import Opened

Target = tuple[str, int, str]  # expression or samples, which of its inputs, and the table in that

_MOST_ROWS, _MOST_COLUMNS, _MOST_TABLES = 60, 40, 200
_LAYOUT_KEYS = {"expression": "layout", "samples": "sheet_layout"}
# What a column can be said to hold, by the layout's keys.
_ROLES = {
    "expression": {
        "mirna_column": "miRNA names",
        "sample_column": "Sample ids",
        "value_column": "Values to read",
        "skip": "Skip",
    },
    "samples": {"id_column": "Sample ids", "skip": "Skip"},
}
_NAMING_ROLES = ("mirna_column", "sample_column", "value_column")
# What follows from having columns of just these roles.
_SHAPES: dict[tuple[str, ...], dict[str, str]] = {
    ("mirna_column",): {"shape": "wide", "samples_in": "columns"},
    ("sample_column",): {"shape": "wide", "samples_in": "rows"},
    ("mirna_column", "value_column"): {"shape": "per_sample"},
    ("mirna_column", "sample_column"): {"shape": "long"},
    _NAMING_ROLES: {"shape": "long"},
}


@dataclass(frozen=True)
class Preview:
    """The corner of one table."""

    target: Target
    file: str
    tables: list[str]  # all that the file holds
    rows: dict[int, list[str]]  # by their numbers in the file
    header_row: int | None  # None where the format has a header of its own
    roles: list[str]  # of each column; blank for the usual
    choices: dict[str, str]
    is_described: bool  # by the user


def preview_of(section: CohortSection, target: Target) -> Preview:
    """The table's first cells, with what has been said or guessed of them."""
    key, index, table = target
    with READING:
        opened = _opened(section, target)
        given = _given(section, target)
        picked = [name for name in (table, *(given.tables or ())) if name in opened.names]
        table = next(iter(picked), opened.names[0])
        grid = opened.grid(table)
        layout = given.completed(**vars(_guessed(section, target)))
        if grid.needs_header:
            numbers = row_numbers(grid.cells)[:_MOST_ROWS].tolist()
            rows = {number: grid.cells.row(row) for row, number in enumerate(numbers)}
            header = rows.get(layout.header_row or 0, [])
        else:
            body = (grid.cells.row(row) for row in grid.rows[:_MOST_ROWS])
            header, rows = grid.header, dict(enumerate([grid.header, *body], start=1))
    width = min(max(map(len, rows.values()), default=0), _MOST_COLUMNS)
    places = {**vars(layout), "id_column": _id_columns(section)[index] if key == "samples" else ""}
    return Preview(
        target=(key, index, table),
        file=Path(sources(section, key)[index]).name,
        tables=opened.names[:_MOST_TABLES],
        rows={number: (cells + [""] * width)[:width] for number, cells in rows.items()},
        header_row=(layout.header_row or 0) if grid.needs_header else None,
        roles=[_role(number, header, places, key) for number in range(1, width + 1)],
        choices=_ROLES[key],
        is_described=bool(given.plain()),
    )


def pointed(section: CohortSection, target: Target, what: str, place: Any) -> dict[str, Any]:
    """The cohort's changed keys, once a table, a header row or a column's role is pointed at."""
    key, index, _ = target
    shown, layout = preview_of(section, target), _given(section, target)
    changes: dict[str, Any] = {}
    if what == "reset":
        layout = Layout()
    elif what == "table":
        layout = Layout(tables=(shown.target[2],))
    elif what == "header_row":
        producer = "none" if key == "samples" else None  # a sheet's would move the header again
        layout = Layout(tables=layout.tables, header_row=int(place), producer=producer)
    elif what == "id_column":
        names = _id_columns(section)
        names[index] = shown.rows.get(shown.header_row or 1, [""] * place)[place - 1]
        changes["id_column"] = names if len(names) > 1 else names[0]
    else:
        # A role passes from one column to another, but many may be skipped.
        roles = ["" if role == what != "skip" else role for role in shown.roles]
        roles[int(place) - 1] = what
        layout = _with_roles(layout, roles, shown.header_row, key)
    layouts = layouts_of(section.keys.get(_LAYOUT_KEYS[key]), len(sources(section, key)))
    layouts[index] = layout
    plain = [layout.plain() for layout in layouts]
    value = plain[0] if len(plain) == 1 else plain
    return changes | {_LAYOUT_KEYS[key]: value if any(plain) else None}


def _with_roles(layout: Layout, roles: list[str], header_row: int | None, key: str) -> Layout:
    """The layout that these roles of the columns amount to. Its shape follows from them."""
    places = {
        role: [number for number, other in enumerate(roles, start=1) if other == role]
        for role in _ROLES[key]
    }
    keys: dict[str, Any] = {
        role: places[role] for role in ("skip", *_NAMING_ROLES) if places.get(role)
    }
    if key == "expression":
        keys |= _SHAPES.get(tuple(role for role in _NAMING_ROLES if role in keys), {})
    return replace(
        Layout.of(keys),
        tables=layout.tables,
        producer=layout.producer,
        header_row=header_row or layout.header_row,
    )


def _role(number: int, header: list[str], places: dict[str, Any], key: str) -> str:
    names = {number, str(number), *filter(None, header[number - 1 : number])}
    for role in _ROLES[key]:
        named = places[role] if isinstance(places[role], tuple) else (places[role],)
        if names.intersection(named):
            return role
    return ""


def _opened(section: CohortSection, target: Target) -> Opened:
    key, index, _ = target
    files, encoding = files_of(section), section.keys.get("encoding")
    inputs = files.open_samples(encoding) if key == "samples" else files.open_expression(encoding)
    if not 0 <= index < len(inputs):
        raise InputError("That file has been removed.")
    return inputs[index]


def _given(section: CohortSection, target: Target) -> Layout:
    key, index, _ = target
    return layouts_of(section.keys.get(_LAYOUT_KEYS[key]), len(sources(section, key)))[index]


def _guessed(section: CohortSection, target: Target) -> Layout:
    return _given(completed(section), target)


def _id_columns(section: CohortSection) -> list[str]:
    """The column of ids in each sheet; blank where it is not known."""
    names = completed(section).keys.get("id_column") or ""
    n_sheets = len(sources(section, "samples"))
    return [names] * n_sheets if isinstance(names, str) else [*names, *[""] * n_sheets][:n_sheets]
