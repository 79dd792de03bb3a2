"""In a table with a row or a column for each sample: what is a sample, a miRNA, or neither."""

from dataclasses import replace

import numpy as np

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.options.layout import NONE
from mirsieve.guess.axes import describes_samples, id_column
from mirsieve.guess.draft import Draft, places
from mirsieve.guess.headings import series_of
from mirsieve.guess.measures import other_measures
from mirsieve.guess.sample_axis import MOST_COMPARED, find_non_samples
from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.study.cells.text import Texts, heading_words, is_gap, is_numeral, is_text
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.header import row_numbers, stray_cells
from mirsieve.study.tables.wide import (
    check_size,
    mirna_column_of,
    named_columns,
    row_names,
    sample_headings,
)

_NUMBERINGS = ("", "x", "id", "id ref", "n", "no", "nr", "number", "1", "well")


def guess_rows(draft: Draft) -> None:
    """Complete the layout of a table whose header names the miRNAs."""
    grid, hints, layout = draft.grid, draft.hints, draft.layout
    numbers = np.arange(len(grid.header)) + 1
    is_stray = _strays(draft)
    is_other = describes_samples(grid.header, hints) if any(grid.header) else is_stray.copy()
    given = named_columns(grid, layout.sample_column, "sample_column")
    is_other[given] = True
    unsure = [n for n in np.flatnonzero(~is_other).tolist() if not looks_like_mirna(grid.header[n])]
    is_other[unsure] = [is_text(cells) for cells in grid.probe(unsure).T]
    columns = np.flatnonzero(~is_other)
    check_size(grid, len(grid.rows), len(columns))

    described = np.flatnonzero(is_other & ~is_stray).tolist()
    texts = dict(zip(described, grid.text(described).T, strict=True))
    for column in [n for n in described if not grid.header[n] and not any(texts[n])]:
        is_stray[column] = True
        del texts[column]
    if layout.sample_column is None:
        best = id_column([(grid.header[n], cells) for n, cells in texts.items()], hints)
        given = [] if best is None else [list(texts)[best]]
        draft.decide(sample_column=[draft.place(column) for column in given] or NONE)
    is_other[given] = False
    draft.decide(
        annotations=places(grid.header, numbers, is_other & ~is_stray),
        skip=places(grid.header, numbers, is_stray),
    )
    if layout.skip_rows is None:
        ids = grid.column(given[0]) if given else np.full(len(grid.rows), "", dtype=object)
        _guess_skipped_rows(draft, ids, columns, has_ids=bool(given))


def _guess_skipped_rows(draft: Draft, ids: Texts, columns: Ints, has_ids: bool) -> None:
    grid = draft.grid
    some = columns[:: len(columns) // _n_compared(len(ids)) + 1]
    is_skipped = find_non_samples(
        draft, ids.tolist(), lambda: draft.numbers(grid, some).values, draft.hints.sample_ids
    )
    top = grid.cells.text(grid.rows[:1], some)[0]
    if len(ids) > 1 and not any(is_numeral(cell) or is_gap(cell) for cell in top):
        is_skipped[0] = True  # units, under the header
    for row in np.flatnonzero((ids == "") & ~is_skipped).tolist() if has_ids else ():
        cells = [cell for cell in grid.cells.row(grid.rows[row]) if cell]
        if 2 * sum(map(is_numeral, cells)) < len(columns):
            is_skipped[row] = True
            draft.evidence += [stray_cells(grid, len(cells), row, cells[0])] if cells else []
    if is_skipped.any():
        draft.decide(skip_rows=places(ids.tolist(), row_numbers(grid.cells)[grid.rows], is_skipped))


def _n_compared(n_samples: int) -> int:
    """How many miRNAs to judge samples by, so that large tables stay quick."""
    return max(20, min(MOST_COMPARED, 100_000 // n_samples))


def guess_columns(draft: Draft) -> None:
    """Complete the layout of a table in which one column names the miRNAs."""
    grid, layout = draft.grid, draft.layout
    name_column = mirna_column_of(grid, layout)
    names = row_names(grid, name_column)
    headings = sample_headings(grid, name_column, layout.measure)
    if layout.shape == "per_sample" and layout.value_column is not None:
        samples = dict.fromkeys(named_columns(grid, layout.value_column, "value_column"), "")
    else:
        samples = grid.samples or _numeric_columns(draft, headings, name_column)
    check_size(grid, len(samples), len(set(names) - {""}))
    columns = np.array(sorted(samples), dtype=np.intp)

    draft.is_one_sample = len(samples) == 1
    is_other = np.zeros(len(names), dtype=bool)
    if name_column is not None:
        is_other = _guess_annotation_rows(draft, names, columns, [samples[n] for n in columns])
    if layout.shape == "per_sample" or layout.skip is not None:
        return
    body = grid.keeping(~is_other & (names != ""))
    step = len(body.rows) // _n_compared(len(columns)) + 1
    ids = [samples[column] for column in columns]
    is_skipped = np.zeros(len(grid.header), dtype=bool)
    is_skipped[list(headings)] = True

    is_skipped[columns] = find_non_samples(
        draft,
        ids,
        lambda: draft.numbers(replace(body, rows=body.rows[::step]), columns).values.T,
        draft.hints.sample_ids if grid.sheet is None else ids,
    )
    skipped = places(grid.header, np.arange(len(grid.header)) + 1, is_skipped)
    draft.decide(skip=[*other_measures(grid.header, layout.measure), *skipped])


def _guess_annotation_rows(draft: Draft, names: Texts, columns: Ints, ids: list[str]) -> Mask:
    """Decide the rows that describe the samples, or hold their ids; and say which those are."""
    grid = draft.grid
    numbers = row_numbers(grid.cells)[grid.rows]
    is_other: Mask = describes_samples(names.tolist(), draft.hints, grid.controls) & (names != "")
    unknown = {name for name in set(names[~is_other]) if not looks_like_mirna(name)}
    is_unsure = np.array([name in unknown for name in names], dtype=bool)
    some = columns[:9] if is_unsure.sum() > MOST_COMPARED else columns[:: len(columns) // 40 + 1]
    if is_unsure.any():
        parsed = draft.numbers(grid.keeping(is_unsure), some)
        is_other[is_unsure] = parsed.is_word.sum(axis=1) > np.isfinite(parsed.values).sum(axis=1)

    labels = grid.keeping(is_other).text(columns)
    is_annotation = is_other.copy()
    is_annotation[is_other] = (labels != "").any(axis=1)
    if is_empty := places(names.tolist(), numbers, is_other & ~is_annotation):
        draft.decide(skip_rows=is_empty)
    # Classes may head the columns, perhaps in merged cells, with the ids in a row below them.
    distinct = [n for n, row in enumerate(labels) if len(set(row) - {""}) == len(ids)]
    if distinct and 0 < len(set(ids) - {""}) <= len(ids) / 2 and is_text(labels[distinct[0]]):
        row = np.flatnonzero(is_other)[distinct[0]]
        is_annotation[row] = False
        draft.decide("The header holds classes, over a row of ids.", sample_row=numbers[row])
    draft.decide(annotations=places(names.tolist(), numbers, is_annotation))
    return is_other


def _numeric_columns(
    draft: Draft, headings: dict[int, str], name_column: int | None
) -> dict[int, str]:
    """The columns that could be samples, with their ids."""
    grid, is_stray = draft.grid, _strays(draft)
    columns = [
        column
        for column in headings
        if not is_stray[column]
        and (name_column is None or column > name_column or not _numbers_the_rows(grid, column))
    ]
    probes = dict(zip(columns, grid.probe(columns).T, strict=True))
    # Label rows at the top of a short table could outvote the numbers.
    numeric = {
        n
        for n, cells in probes.items()
        if not (is_text(cells) and is_text(cells[len(cells) // 2 :]))
    }
    # A column that is named like the samples is one, whatever has been typed into it.
    series = {series_of(headings[column]) for column in numeric} - {"", *grid.header}
    return {
        column: name
        for column in columns
        if (name := headings[column]) in draft.hints.sample_ids
        or column in numeric
        or series_of(name) in series
        if any(map(is_numeral, probes[column])) or not _holds_remarks(grid, column)
    }


def _holds_remarks(grid: Grid, column: int) -> bool:
    """Whether a column has a few words and no number, or has neither a heading nor a cell."""
    cells = [cell for cell in grid.column(column) if not is_gap(cell)]
    if not cells:
        return not grid.header[column]
    return 2 * len(cells) <= len(grid.rows) and not any(map(is_numeral, cells))


def _numbers_the_rows(grid: Grid, column: int) -> bool:
    """Whether a column left of the miRNAs' names is an id of theirs, not a sample."""
    if heading_words(grid.header[column]) in _NUMBERINGS:
        return True
    return not column and list(grid.column(0)) == [str(row + 1) for row in range(len(grid.rows))]


def _strays(draft: Draft) -> Mask:
    """Whether each column lies beyond the last heading and is mostly empty."""
    grid = draft.grid
    is_stray = np.zeros(len(grid.header), dtype=bool)
    named = [column for column, name in enumerate(grid.header) if name]
    beyond = list(range(named[-1] + 1, len(grid.header))) if named else []
    if beyond:
        is_filled = grid.text(beyond) != ""
        is_stray[beyond] = 2 * is_filled.sum(axis=0) < len(grid.rows)
        if (cells := np.argwhere(is_filled & is_stray[beyond])).size:
            row, column = cells[0]
            draft.decide(stray_cells(grid, len(cells), row, grid.column(beyond[column])[row]))
    return is_stray
