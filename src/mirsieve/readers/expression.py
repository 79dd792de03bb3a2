"""A grid to an expression table: values, ids, annotations, and what is set aside."""

from dataclasses import replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints, Mask
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.readers import limits
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.numerals import Numbers
from mirsieve.readers.cells.text import is_text, text_frame, unguarded
from mirsieve.readers.layout.axes import (
    are_samples,
    describes_samples,
    feature_column,
    id_column,
    sample_columns,
)
from mirsieve.readers.layout.headings import says_cycles
from mirsieve.readers.layout.long_table import pivoted
from mirsieve.readers.per_sample import sample_name
from mirsieve.readers.producers import EXPRESSION
from mirsieve.readers.table import (
    ExpressionTable,
    NoTableError,
    NotExpressionError,
    ReadHints,
    Source,
)


def interpret(grid: Grid, hints: ReadHints) -> ExpressionTable:
    """Read a grid as expression values, whichever way round it is."""
    if grid.samples is None and len(grid.rows):
        known = (recognise(grid) for recognise in EXPRESSION)
        grid = next(filter(None, known), None) or pivoted(grid, hints) or grid
    if not len(grid.rows) or not grid.header:
        advice = "Give the file that holds the miRNA levels."
        if grid.sheet is not None:
            advice = (
                "Give it with `samples=`, and the study's supplementary table as the expression."
            )
        raise NoTableError(f"{grid.name} has a header but no values. {advice}")
    column, notes = feature_column(grid, hints)
    grid = grid.noting(*notes)
    if column is None:
        return _samples_in_rows(grid, hints)
    return _samples_in_columns(grid, column, hints)


def _samples_in_rows(grid: Grid, hints: ReadHints) -> ExpressionTable:
    limits.check_shape(grid.name, len(grid.rows), len(grid.header) - 1)
    header = np.array(grid.header, dtype=object)
    is_other = describes_samples(grid.header, hints)
    is_mirna = np.array([looks_like_mirna(name) for name in header]) & ~is_other
    unsure = np.flatnonzero(~is_other & ~is_mirna)
    is_other[unsure] = [is_text(cells) for cells in grid.probe(unsure).T]
    columns = np.flatnonzero(~is_other)
    _check_size(grid, len(grid.rows), len(columns))
    grid.check_width(grid.cells.widths[grid.rows] <= columns[-1])
    numbers = grid.numbers(columns, hints.decimal)
    is_other[columns] = _mostly_words(numbers, axis=0) & ~is_mirna[columns]
    is_feature = ~is_other[columns]

    others = [
        (name, cells)
        for name, cells in zip(header[is_other], grid.text(np.flatnonzero(is_other)).T, strict=True)
        if name or any(cells)
    ]
    at = id_column(others, hints)
    id_name, ids = ("", np.arange(1, len(grid.rows) + 1).astype(str)) if at is None else others[at]
    if at is not None and id_name not in hints.annotation_names:
        del others[at]
    is_sample = are_samples(ids.tolist())
    if len(ids) > 1 and numbers.is_word[0, is_feature].all():
        is_sample[0] = False  # units, under the header
    is_sample[ids == ""] &= ~np.isnan(numbers.values[ids == ""][:, is_feature]).all(axis=1)
    grid = _setting_aside(grid, "row", ids[~is_sample].tolist())
    grid.check_words(numbers, columns, np.outer(is_sample, is_feature))
    if (is_nameless := is_sample & (ids == "")).any():
        raise InputError(
            f"{grid.name}, {grid.cells.where(grid.rows[is_nameless][0])} has no sample id. "
            "Give it one, or delete the row."
        )
    cells = np.array([cells for _, cells in others], dtype=object).reshape(len(others), len(ids)).T
    annotations = text_frame(cells[is_sample], [name or "row_name" for name, _ in others])
    values = pd.DataFrame(
        _part(numbers, is_sample, is_feature),
        index=pd.Index([unguarded(name) for name in ids[is_sample].tolist()], name=id_name or None),
        columns=header[~is_other],
        copy=False,
    )
    table = _table(grid, numbers, values, annotations)
    return replace(table, samples_in="rows", has_ids=at is not None)


def _samples_in_columns(grid: Grid, name_column: int, hints: ReadHints) -> ExpressionTable:
    if grid.merge is None:
        limits.check(grid.name, len(grid.rows), limits.MAX_FEATURES, "features")
    names = grid.column(name_column) if grid.feature_names is None else grid.feature_names
    samples = grid.samples or sample_columns(grid, name_column)
    columns = np.array(sorted(samples), dtype=np.intp)
    is_other = describes_samples(names.tolist(), hints) & (names != "")
    body = grid.keeping(~is_other)
    _check_size(grid, len(columns), len(set(names[~is_other]) - {""}))
    grid.check_width(grid.cells.widths[grid.rows] <= columns[-1])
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
    body.check_words(numbers, columns, np.outer(is_feature, is_sample))

    described = [name for at, name in enumerate(grid.header) if at != name_column]
    if grid.samples is None:
        kept = set(ids[is_sample])
        grid = _setting_aside(grid, "column", [name for name in described if name not in kept])
    if nameless := int((is_unnamed & ~is_label & ~is_empty.all(axis=1)).sum()):
        grid = grid.noting(f"Set aside {counted(nameless, 'row')} with no name.")
    features = names[~is_other][is_feature]
    is_other[~is_other] = is_label
    labels = grid.keeping(is_other).text(columns[is_sample])
    is_filled = (labels != "").any(axis=1)
    annotations = text_frame(
        labels[is_filled].T, [n or "group" for n in names[is_other][is_filled]]
    )

    values = pd.DataFrame(
        _part(numbers, is_feature, is_sample).T,
        columns=[unguarded(name) for name in features],
        copy=False,
    )
    if grid.merge is not None:
        codes, distinct = pd.factorize(values.columns)
        merged = np.zeros((len(distinct), len(values)))
        grid.merge.at(merged, codes, values.to_numpy().T)
        values = pd.DataFrame(merged.T, columns=distinct)
    corner = grid.header[name_column]
    grid = replace(grid, scale="ct") if says_cycles(corner) else grid
    heading = corner if corner in hints.annotation_names else "class"
    values.index = _sample_ids(grid, ids[is_sample].tolist(), annotations, heading)
    table = _table(grid, numbers, values, annotations)
    return replace(table, per_sample=len(values) == 1, has_ids=len(values) == 1 or any(ids))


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
        renamed = {below[0]: heading + "_2" * is_taken}
        annotations.columns = annotations.rename(columns=renamed).columns
        return pd.Index(own)
    if "" in ids:
        raise InputError(
            f"{grid.name} has a column of values with no sample name, number {ids.index('') + 1} "
            "of the samples. Name it in the header, or delete it."
        )
    return pd.Index(ids)


def _table(
    grid: Grid, numbers: Numbers, values: pd.DataFrame, annotations: pd.DataFrame
) -> ExpressionTable:
    _check_size(grid, *values.shape)
    grid = grid.noting(*numbers.notes)
    if (is_total := _is_sum_of_the_rest(values.to_numpy())).any():
        grid = grid.noting(f"Set aside the sum of the samples: {quoted(values.index[is_total])}.")
        values, annotations = values[~is_total], annotations[~is_total]
    if len(annotations.columns):
        grid = grid.noting(f"Kept as annotations, not as features: {quoted(annotations.columns)}.")
    missing = grid.missing or ("low" if numbers.no_ct or numbers.not_detected else None)
    if (is_log_of_zero := np.isneginf(values.to_numpy())).any():
        values, missing = values.mask(is_log_of_zero), "low"
        grid = grid.noting("Read -Inf as not detected.")
    if np.isnan(values.to_numpy()).all():
        raise NoTableError(f"{grid.name} has names but no values. Give the table that holds them.")
    annotations.index = values.index
    if grid.sheet is not None:
        sheet = grid.sheet.set_index(grid.sheet.columns[0])
        sheet = sheet[~sheet.index.duplicated()].reindex(values.index)
        annotations = pd.concat(
            [sheet.drop(columns=annotations, errors="ignore"), annotations], axis=1
        )
    some = values.columns[:: values.shape[1] // 20 + 1]
    named_ct = sum(map(says_cycles, some)) > len(some) / 2
    return ExpressionTable(
        values,
        annotations,
        Source(grid.name, grid.format, ""),
        "columns",
        scale=grid.scale or ("ct" if numbers.no_ct or named_ct else None),
        missing=missing,
        notes=grid.notes,
        omits_zeros=grid.omits_zeros,
    )


def _is_sum_of_the_rest(values: Floats) -> Mask:
    """A total of three or more samples, under whatever name."""
    part = np.nan_to_num(values[:, :: values.shape[1] // 50 + 1], posinf=0, neginf=0)
    sums = part.sum(axis=0)
    is_evident = min(np.count_nonzero(part.any(axis=1)), np.count_nonzero(sums)) > 3
    is_total: Mask = np.isclose(2 * part, sums, rtol=1e-3).all(axis=1)
    return is_total & is_evident


def _mostly_words(numbers: Numbers, axis: int) -> Mask:
    words: Ints = numbers.is_word.sum(axis=axis)
    return words > (~np.isnan(numbers.values)).sum(axis=axis) if words.any() else words > 0


def _part(numbers: Numbers, rows: Mask, columns: Mask) -> Floats:
    return numbers.values if rows.all() and columns.all() else numbers.values[np.ix_(rows, columns)]


def _setting_aside(grid: Grid, noun: str, names: list[str]) -> Grid:
    names = [name for name in names if name]
    note = f"Set aside {counted(len(names), noun)} (not samples): {quoted(dict.fromkeys(names))}."
    return grid.noting(note) if names else grid


def _check_size(grid: Grid, samples: int, features: int) -> None:
    limits.check_shape(grid.name, samples, features)
    if not samples or not features:
        raise NotExpressionError(
            f"{grid.name} holds no expression values: its columns are {quoted(grid.header)}. "
            "Give a table of numbers with miRNAs along one side and samples along the other."
        )
