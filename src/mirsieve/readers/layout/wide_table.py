"""A grid with a row or a column for each sample, to its values and annotations."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.readers.layout.feature_axis import describes_samples
from mirsieve.readers.layout.orientation import id_column
from mirsieve.readers.layout.sample_axis import find_samples
from mirsieve.study import limits
from mirsieve.study.cells.numerals import Numbers
from mirsieve.study.cells.text import heading_words, is_text, text_frame, unguarded
from mirsieve.study.grid import Grid
from mirsieve.study.header import stray_cells
from mirsieve.study.headings import series_of
from mirsieve.study.tables import LONG_TABLE, Caption, NotExpressionError, ReadHints, sample_name

_NUMBERINGS = ("", "x", "id", "id ref", "n", "no", "nr", "number", "1", "well")


@dataclass(frozen=True)
class Parts:
    """What a grid holds, with a row for each sample."""

    grid: Grid  # with the decisions and captions that reading it added
    numbers: Numbers
    values: pd.DataFrame
    annotations: pd.DataFrame
    has_ids: bool


def without_strays(grid: Grid) -> Grid:
    """Drop the columns beyond the last heading that are mostly empty."""
    named = [at for at, name in enumerate(grid.header) if name]
    beyond = list(range(named[-1] + 1, len(grid.header))) if named else []
    if not beyond or grid.samples:
        return grid
    is_filled = grid.text(beyond) != ""
    is_stray = 2 * is_filled.sum(axis=0) < len(grid.rows)
    if (found := np.argwhere(is_filled & is_stray)).size:
        row, column = found[0]
        grid = grid.noting(stray_cells(grid, len(found), row, grid.column(beyond[column])[row]))
    return grid.without(list(compress(beyond, is_stray))) if is_stray.any() else grid


def samples_in_rows(grid: Grid, hints: ReadHints) -> Parts:
    """Read a table whose header names the features."""
    limits.check_shape(grid.name, len(grid.rows), len(grid.header) - 1)
    header = np.array(grid.header, dtype=object)
    is_other = describes_samples(grid.header, hints)
    given = grid.require(hints.sample_column, "sample_column") if hints.sample_column else None
    if given is not None:
        is_other[given] = True
    is_mirna = np.array([looks_like_mirna(name) for name in header]) & ~is_other
    unsure = np.flatnonzero(~is_other & ~is_mirna)
    is_other[unsure] = [is_text(cells) for cells in grid.probe(unsure).T]
    columns = np.flatnonzero(~is_other)
    check_size(grid, len(grid.rows), len(columns))
    grid = grid.reaching(columns[-1])
    numbers = grid.numbers(columns, hints.decimal)
    is_other[columns] = _mostly_words(numbers, axis=0) & ~is_mirna[columns]
    is_feature = ~is_other[columns]

    described = np.flatnonzero(is_other).tolist()
    texts = dict(zip(described, grid.text(described).T, strict=True))
    others = [(header[at], cells) for at, cells in texts.items() if header[at] or any(cells)]
    if given is None:
        at = id_column(others, hints)
    else:
        at = next(at for at, (_, cells) in enumerate(others) if cells is texts[given])
    id_name, ids = ("", np.arange(1, len(grid.rows) + 1).astype(str)) if at is None else others[at]
    if at is not None and id_name not in hints.annotation_names:
        del others[at]

    values = _part(numbers, np.ones(len(ids), dtype=bool), is_feature)
    is_sample, decisions = find_samples(ids.tolist(), values, hints.sample_ids)
    grid = grid.noting(*decisions)
    if len(ids) > 1 and numbers.is_word[0, is_feature].all():
        is_sample[0] = False  # units, under the header
        grid = _captioned(grid, grid.cells.row(grid.rows[0])[columns[is_feature][0]])
    for row in np.flatnonzero(is_sample & (ids == "")).tolist():
        cells = [cell for cell in grid.cells.row(grid.rows[row]) if cell]
        if 2 * np.isfinite(values[row]).sum() >= values.shape[1]:
            raise InputError(
                f"{grid.name}, {grid.cells.where(grid.rows[row])} has no sample id. "
                "Give it one, or delete the row."
            )
        is_sample[row] = False
        grid = grid.noting(stray_cells(grid, len(cells), row, cells[0])) if cells else grid
    grid.check_words(numbers, columns, np.outer(is_sample, is_feature))

    about = np.array([cells for _, cells in others], dtype=object).reshape(len(others), len(ids)).T
    frame = pd.DataFrame(
        values if is_sample.all() else values[is_sample],
        index=pd.Index([unguarded(name) for name in ids[is_sample].tolist()], name=id_name or None),
        columns=header[~is_other],
        copy=False,
    )
    annotations = text_frame(about[is_sample], [name or "row_name" for name, _ in others])
    return Parts(grid, numbers, frame, annotations, has_ids=at is not None)


def samples_in_columns(grid: Grid, name_column: int, hints: ReadHints) -> Parts:
    """Read a table in which one column names the features."""
    if grid.merge is None:
        limits.check(grid.name, len(grid.rows), limits.MAX_FEATURES, "features")
    names = grid.column(name_column) if grid.feature_names is None else grid.feature_names
    samples = grid.samples or _numeric_columns(grid, name_column, hints)
    columns = np.array(sorted(samples), dtype=np.intp)
    is_other = describes_samples(names.tolist(), hints, grid.controls) & (names != "")
    check_size(grid, len(columns), len(set(names[~is_other]) - {""}))
    grid = grid.reaching(columns[-1])
    body = grid.keeping(~is_other)
    numbers = body.numbers(columns, hints.decimal)
    is_empty = np.isnan(numbers.values) & ~numbers.is_word
    is_label = _mostly_words(numbers, axis=1)
    is_label[is_label] = [not looks_like_mirna(name) for name in names[~is_other][is_label]]
    is_unnamed = names[~is_other] == ""
    is_feature = ~is_label & ~is_unnamed

    ids = np.array([samples[column] for column in columns], dtype=object)
    is_sample = ~((ids == "") & is_empty.all(axis=0))
    # A few remarks make no sample. A column that is full of what cannot be read is refused.
    is_remarks = numbers.is_word.any(axis=0) & np.isnan(numbers.values).all(axis=0)
    is_sample &= ~is_remarks | (2 * is_empty.sum(axis=0) < len(is_empty))
    if grid.samples is None:
        kept = {name_column, *columns[is_sample].tolist()}
        if words := [name for at, name in enumerate(grid.header) if name and at not in kept]:
            grid = grid.noting(f"Set aside what describes the miRNAs: {quoted(words)}.")
    has_own_sheet = grid.sheet is not None and grid.format != LONG_TABLE
    listed = set(ids) if has_own_sheet else hints.sample_ids
    matrix = _part(numbers, is_feature, is_sample).T
    is_kept, decisions = find_samples(ids[is_sample].tolist(), matrix, listed)
    is_sample[is_sample] = is_kept
    grid = grid.noting(*decisions)
    body.check_words(numbers, columns, np.outer(is_feature, is_sample))

    if nameless := int((is_unnamed & ~is_label & ~is_empty.all(axis=1)).sum()):
        grid = grid.noting(f"Set aside {counted(nameless, 'row')} with no name.")
    features = pd.Index(names[~is_other][is_feature])
    is_other[~is_other] = is_label
    labels = grid.keeping(is_other).text(columns[is_sample])
    is_filled = (labels != "").any(axis=1)
    headings = [name or "group" for name in names[is_other][is_filled]]
    annotations = text_frame(labels[is_filled].T, headings)
    if is_other[0] and len(units := set(labels[0])) == 1:
        grid = _captioned(grid, units.pop())

    matrix = matrix if is_kept.all() else matrix[is_kept]
    if grid.merge is not None:
        merged = pd.DataFrame(matrix.T).groupby(features, sort=False).agg(grid.merge, min_count=1)
        matrix, features = merged.to_numpy().T, merged.index
    values = pd.DataFrame(
        matrix, columns=[unguarded(name) for name in features.tolist()], copy=False
    )
    corner = grid.header[name_column]
    heading = corner if corner in hints.annotation_names else "class"
    values.index = _sample_ids(grid, ids[is_sample].tolist(), annotations, heading)
    grid = grid if grid.sheet is not None else _captioned(grid, corner)
    return Parts(grid, numbers, values, annotations, has_ids=len(values) == 1 or any(ids))


def _numeric_columns(grid: Grid, name_column: int, hints: ReadHints) -> dict[int, str]:
    """The columns that could be samples, with their names."""
    columns = [
        column
        for column in range(len(grid.header))
        if column > name_column or (column < name_column and not _numbers_the_rows(grid, column))
    ]
    numeric = {
        column: grid.header[column]
        for column, cells in zip(columns, grid.probe(columns).T, strict=True)
        # Label rows at the top of a short table could outvote the numbers.
        if not (is_text(cells) and is_text(cells[len(cells) // 2 :]))
    }
    # A column that is named like the samples is one, whatever has been typed into it.
    series = set(map(series_of, numeric.values())) - {"", *grid.header}
    return {
        column: name
        for column in columns
        if (name := grid.header[column]) in hints.sample_ids
        or column in numeric
        or series_of(name) in series
    }


def _numbers_the_rows(grid: Grid, column: int) -> bool:
    """Whether a column left of the features' names is an id of theirs, not a sample."""
    if heading_words(grid.header[column]) in _NUMBERINGS:
        return True
    return not column and list(grid.column(0)) == [str(row + 1) for row in range(len(grid.rows))]


def _captioned(grid: Grid, heading: str) -> Grid:
    return replace(grid, captions=(Caption("heading", heading), *grid.captions))


def _sample_ids(grid: Grid, ids: list[str], annotations: pd.DataFrame, heading: str) -> pd.Index:
    """Settle the ids where a header holds classes, which go to ``annotations[heading]``."""
    if ids == [""]:
        return pd.Index([sample_name(grid.path)])
    if not any(ids):
        return pd.Index([str(number + 1) for number in range(len(ids))])
    # Classes may head the columns, perhaps in merged cells, with the ids in a row below them.
    below = [str(name) for name, row in annotations.items() if row.nunique() == len(ids)]
    repeats = len(set(ids) - {""}) <= len(ids) / 2
    if repeats and below and is_text(annotations[below[0]].tolist()):
        own: list[str] = annotations[below[0]].tolist()
        annotations[below[0]] = pd.Series([name or np.nan for name in ids], dtype=object).ffill()
        is_taken = heading in annotations.columns.drop(below[0])
        renamed = {below[0]: f"{heading}_2" if is_taken else heading}
        annotations.columns = annotations.rename(columns=renamed).columns
        return pd.Index(own)
    if "" in ids:
        raise InputError(
            f"{grid.name} has a column of values with no sample name, number {ids.index('') + 1} "
            "of the samples. Name it in the header, or delete it."
        )
    return pd.Index(ids)


def _mostly_words(numbers: Numbers, axis: int) -> Mask:
    words: Ints = numbers.is_word.sum(axis=axis)
    return words > (~np.isnan(numbers.values)).sum(axis=axis) if words.any() else words > 0


def _part(numbers: Numbers, rows: Mask, columns: Mask) -> Floats:
    return numbers.values if rows.all() and columns.all() else numbers.values[np.ix_(rows, columns)]


def check_size(grid: Grid, samples: int, features: int) -> None:
    """Refuse a table that is too large, or has nothing left."""
    limits.check_shape(grid.name, samples, features)
    if not samples or not features:
        raise NotExpressionError(
            f"{grid.name} holds no expression values: its columns are {quoted(grid.header)}. "
            "Give a table of numbers with miRNAs along one side and samples along the other."
        )
