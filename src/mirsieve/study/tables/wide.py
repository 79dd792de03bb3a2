"""Reading a table with a row or a column for each sample, as its layout says."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.options.layout import NONE, Layout, Places
from mirsieve.core.wording import closest, counted, quoted
from mirsieve.study import limits
from mirsieve.study.cells.numerals import Numbers
from mirsieve.study.cells.text import Texts, text_frame, unguarded, wildcard
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.header import row_numbers
from mirsieve.study.files.records import NotExpressionError, ReadHints, sample_name

_Values = TypeVar("_Values", pd.DataFrame, "pd.Series[float]")


@dataclass(frozen=True)
class Contents:
    """What a grid holds, with a row for each sample."""

    grid: Grid  # with the decisions and captions that reading it added
    numbers: Numbers
    values: pd.DataFrame
    annotations: pd.DataFrame
    has_ids: bool = True
    not_run: Mask | None = None


def samples_in_rows(grid: Grid, layout: Layout, hints: ReadHints) -> Contents:
    """Read a table whose header names the miRNAs."""
    limits.check_shape(grid.name, len(grid.rows), len(grid.header) - 1)
    id_columns = named_columns(grid, layout.sample_column, "sample_column")
    ids = (
        joined_ids(grid.text(id_columns).T)
        if id_columns
        else np.full(len(grid.rows), "", dtype=object)
    )
    is_skipped = marked_rows(grid, ids.tolist(), layout.skip_rows, hints)
    if is_skipped[0] and not ids[0]:
        grid = grid.captioned(grid.cells.row(grid.rows[0])[-1])  # a row of units
    grid = grid.keeping(~is_skipped, set_aside("row", ids[is_skipped]))
    ids = ids[~is_skipped] if id_columns else np.arange(1, len(grid.rows) + 1).astype(str)
    if (ids == "").any():
        raise InputError(
            f"{grid.name}, {grid.cells.where(grid.rows[ids == ''][0])} has no sample id. "
            "Give it one, or delete the row."
        )

    header = np.array(grid.header, dtype=object)
    is_skipped = marked_columns(grid, layout.skip, hints)
    is_annotation = marked_columns(grid, layout.annotations, hints) & ~is_skipped
    is_annotation = _as_options_say(is_annotation, grid.header, hints)
    is_mirna = ~is_skipped & ~is_annotation
    is_mirna[id_columns] = False
    if is_skipped.any():
        grid = grid.noting(set_aside("column", header[is_skipped]))
    columns = np.flatnonzero(is_mirna)
    check_size(grid, len(grid.rows), len(columns))
    grid = grid.reaching(columns)
    numbers = grid.numbers(columns, hints.decimal)
    grid.check_words(numbers, columns, hints.missing_words)

    id_name = grid.header[id_columns[0]] if len(id_columns) == 1 else ""
    index = _unguarded_index(ids.tolist()).rename(id_name or None)
    values = pd.DataFrame(numbers.values, index, header[columns], copy=False)
    headings = [name or "row_name" for name in header[is_annotation]]
    annotations = text_frame(grid.text(np.flatnonzero(is_annotation)), headings)
    return Contents(grid, numbers, values, annotations, has_ids=bool(id_columns))


def samples_in_columns(grid: Grid, layout: Layout, hints: ReadHints) -> Contents:
    """Read a table in which one column, or a separate file, names the miRNAs."""
    merge = layout.repeats or grid.merge
    if merge is None:
        limits.check(grid.name, len(grid.rows), limits.MAX_FEATURES, "features")
    name_column = mirna_column_of(grid, layout)
    names = row_names(grid, name_column)
    grid, samples = _without_skipped(grid, name_column, layout, hints)
    columns = np.array(list(samples), dtype=np.intp)

    is_id_row = row_numbers(grid.cells)[grid.rows] == layout.sample_row
    is_skipped = marked_rows(grid, names.tolist(), layout.skip_rows, hints)
    is_annotation = marked_rows(grid, names.tolist(), layout.annotations, hints) & ~is_skipped
    is_annotation = _as_options_say(is_annotation, names.tolist(), hints) & ~is_id_row
    is_other = is_id_row | is_skipped | is_annotation
    is_mirna = ~is_other & (names != "")
    mirna_names = names[is_mirna].tolist()
    n_mirnas = len(set(mirna_names))
    check_size(grid, len(columns), n_mirnas)
    grid = grid.reaching(columns)
    if is_skipped.any():
        grid = grid.noting(set_aside("row", names[is_skipped]))
    if n_unnamed := int((~is_other & ~is_mirna).sum()):
        grid = grid.noting(f"Set aside {counted(n_unnamed, 'row')} with no name.")
    body = grid.keeping(is_mirna)
    numbers = body.numbers(columns, hints.decimal)
    body.check_words(numbers, columns, hints.missing_words)

    mirnas = _unguarded_index(mirna_names)
    matrix = numbers.values
    if merge is not None and n_mirnas < len(mirnas):
        merged = combined(pd.DataFrame(matrix, mirnas), merge)
        matrix, mirnas = merged.to_numpy(), merged.index
    grid, annotations = _annotation_rows(grid, is_annotation, names, columns)

    ids, corner = list(samples.values()), "" if name_column is None else grid.header[name_column]
    if layout.sample_row is not None:
        _add_header_as_classes(annotations, ids, corner, hints)
        ids = _ids_in_row(grid, is_id_row, columns)
    if grid.sheet is None:
        grid = grid.captioned(corner)
    values = pd.DataFrame(matrix.T, _sample_ids(grid, ids), mirnas, copy=False)
    return Contents(grid, numbers, values, annotations, has_ids=len(ids) == 1 or any(ids))


def _unguarded_index(names: list[str]) -> pd.Index:
    return pd.Index(list(map(unguarded, names)) if "'" in "".join(names) else names)


def _annotation_rows(
    grid: Grid, is_annotation: Mask, names: Texts, columns: Ints
) -> tuple[Grid, pd.DataFrame]:
    """The rows that describe the samples. A first one that never varies also gives the units."""
    if not is_annotation.any():
        return grid, pd.DataFrame(np.empty((len(columns), 0), dtype=object), columns=pd.Index([]))
    cells = grid.keeping(is_annotation).text(columns)
    if is_annotation[0] and len(set(cells[0])) == 1:
        grid = grid.captioned(cells[0][0])
    return grid, text_frame(cells.T, [name or "group" for name in names[is_annotation]])


def _add_header_as_classes(
    annotations: pd.DataFrame, headings: list[str], corner: str, hints: ReadHints
) -> None:
    """Where another row holds the ids, each heading is the class of the columns up to the next."""
    name = corner if corner in hints.annotation_names else "class"
    classes = pd.Series([heading or np.nan for heading in headings], dtype=object).ffill()
    annotations.insert(0, f"{name}_2" if name in annotations else name, classes)


def _as_options_say(is_annotation: Mask, names: list[str], hints: ReadHints) -> Mask:
    """A label or a batch is an annotation, and a reference is none, whatever the layout lists."""
    for position in np.flatnonzero(is_annotation).tolist():
        is_annotation[position] = names[position] not in hints.assays
    return is_annotation | hints.are_annotations(names)


def mirna_column_of(grid: Grid, layout: Layout) -> int | None:
    """The column of miRNA names: the layout's, or else the producer's."""
    if layout.mirna_column is None or grid.sheet is not None:
        return grid.feature_column
    return next(iter(named_columns(grid, (layout.mirna_column,), "mirna_column")), None)


def row_names(grid: Grid, name_column: int | None) -> Texts:
    """The name on each row of the body. With no column of names, the rows are numbered."""
    if grid.feature_names is not None and name_column == grid.feature_column:
        return grid.feature_names
    if name_column is None:
        return np.arange(1, len(grid.rows) + 1).astype(str).astype(object)
    return grid.column(name_column)


def sample_headings(grid: Grid, name_column: int | None, measure: str | None) -> dict[int, str]:
    """The columns that can hold samples, with their ids: those of one measure, or all."""
    headings = grid.samples or {n: name for n, name in enumerate(grid.header) if n != name_column}
    if measure is None:
        return dict(sorted(headings.items()))
    pattern = wildcard(measure)
    return {n: match[1] for n, name in headings.items() if (match := pattern.fullmatch(name))}


def _without_skipped(
    grid: Grid, name_column: int | None, layout: Layout, hints: ReadHints
) -> tuple[Grid, dict[int, str]]:
    """The samples' columns, and the grid with a note of the others."""
    is_skipped = marked_columns(grid, layout.skip, hints)
    headings = sample_headings(grid, name_column, layout.measure)
    samples = {column: name for column, name in headings.items() if not is_skipped[column]}
    if layout.measure is not None:
        if not samples:
            raise InputError(
                f"No column of {grid.name} fits the measure {layout.measure!r} in `layout=`. "
                f"Its columns are {quoted(grid.header)}."
            )
        grid = grid.captioned(layout.measure.replace("*", "").strip("-._ :()"))
    unused = [n for n in range(len(grid.header)) if n != name_column and n not in samples]
    if unused and (layout.producer is None or is_skipped.any()):
        grid = grid.noting(set_aside("column", [grid.header[column] for column in unused]))
    return grid, samples


def _ids_in_row(grid: Grid, is_id_row: Mask, columns: Ints) -> list[str]:
    if not is_id_row.any():
        raise InputError(f"The sample_row of `layout=` is no row under the header of {grid.name}.")
    return list(grid.keeping(is_id_row).text(columns)[0])


def _sample_ids(grid: Grid, ids: list[str]) -> pd.Index:
    """One unnamed sample takes its file's name, and several are numbered."""
    if ids == [""]:
        return pd.Index([sample_name(grid.path)])
    if not any(ids):
        return pd.Index([str(number + 1) for number in range(len(ids))])
    if "" in ids:
        raise InputError(
            f"{grid.name} has a column of values with no sample name, number {ids.index('') + 1} "
            "of the samples. Name it in the header, or delete it."
        )
    return pd.Index(ids)


def named_columns(grid: Grid, places: Places | None, key: str) -> list[int]:
    """The columns that a key names, which must be there; none for the word "none"."""
    if places is None or (places == (NONE,) and NONE not in grid.header):
        return []
    return [grid.require(place, key) for place in places]


def joined_ids(columns: Iterable[Texts]) -> Texts:
    """The first column's cells, with those of the others appended: ``P1_tumour``."""
    ids, *others = columns
    for part in others:
        ids = np.where((ids == "") | (part == ""), ids, ids + "_" + part)
    return ids


def combined(values: _Values, how: str) -> _Values:
    """The mean, sum or maximum of the rows that share a label; NaN where all of them are."""
    groups = values.groupby(level=0, sort=False)
    return groups.mean() if how == "mean" else groups.agg(how, min_count=1)


def marked_columns(grid: Grid, places: Places | None, hints: ReadHints) -> Mask:
    """Whether each column is among these."""
    return _marked(grid, "column", grid.header, np.arange(len(grid.header)) + 1, places, hints)


def marked_rows(grid: Grid, names: list[str], places: Places | None, hints: ReadHints) -> Mask:
    """Whether each row of the body, which has one of ``names``, is among these."""
    return _marked(grid, "row", names, row_numbers(grid.cells)[grid.rows], places, hints)


def _marked(
    grid: Grid, noun: str, names: list[str], numbers: Ints, places: Places | None, hints: ReadHints
) -> Mask:
    if not places:
        return np.zeros(len(names), dtype=bool)
    wanted = set(places)
    is_marked: Mask = np.array([name in wanted for name in names], dtype=bool)
    for place in sorted(wanted.difference(compress(names, is_marked)), key=str):
        if isinstance(place, int) or place.isdecimal():
            is_place = numbers == int(place)
        else:
            is_place = np.array(list(map(bool, map(wildcard(place).fullmatch, names))), dtype=bool)
        if not is_place.any() and hints.checks_names and place not in hints.ignored:
            raise InputError(
                f"{grid.name} has no {noun} {place!r}, which `layout=` names. "
                f"{closest(str(place), names)}"
            )
        is_marked |= is_place
    return is_marked


def set_aside(noun: str, names: Sequence[str] | Texts) -> str:
    """The note for rows or columns that the layout leaves out."""
    shown = quoted(dict.fromkeys(filter(None, names)))
    return f"Set aside {counted(len(names), noun)}, as the layout says{shown and ': '}{shown}."


def check_size(grid: Grid, samples: int, features: int) -> None:
    """Refuse a table that is too large, or has nothing left."""
    limits.check_shape(grid.name, samples, features)
    if not samples or not features:
        raise NotExpressionError(
            f"{grid.name} holds no expression values: its columns are {quoted(grid.header)}. "
            "Give a table of numbers with miRNAs along one side and samples along the other."
        )
