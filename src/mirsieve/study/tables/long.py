"""Reading a table with a row for each well or value, as qPCR instruments and tidy R code write."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.layout import NONE, Layout, Places
from mirsieve.core.options.words import LEAST_TYPICAL_CT
from mirsieve.core.wording import counted, quoted
from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.study import limits
from mirsieve.study.cells.cycles import are_raw_cts, says_ct
from mirsieve.study.cells.text import NO_CT_CODES, Texts, as_text, heading_words, text_frame
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.records import LONG_TABLE, ReadHints, sample_name
from mirsieve.study.tables.wide import (
    Contents,
    combined,
    joined_ids,
    marked_columns,
    named_columns,
    set_aside,
)


def read_long(grid: Grid, layout: Layout, hints: ReadHints) -> Contents:
    """Turn a long table into one with a row for each sample."""
    value_columns = np.array(sorted(named_columns(grid, layout.value_column, "value_column")))
    ids, mirnas = well_names(grid, layout)
    is_named = (ids != "") & (mirnas != "")
    grid, is_used = _wells_in_use(grid, layout, ids, is_named)
    grid = grid.keeping(is_used).reaching(value_columns)
    numbers = grid.numbers(value_columns, hints.decimal)
    grid.check_words(numbers, value_columns, hints.missing_words)
    measure = grid.header[value_columns[0]]
    looks_like_ct = are_raw_cts(numbers.values)
    is_cycle = looks_like_ct and heading_words(measure) in ("cycle", "cycles")
    is_declared_ct = says_ct(measure) or numbers.no_ct or is_cycle
    is_ct = is_declared_ct or looks_like_ct

    sample_codes, all_ids = pd.factorize(ids[is_used])
    mirna_codes, all_mirnas = pd.factorize(mirnas[is_named])  # one with no well left was not run
    shape = (len(all_ids), len(all_mirnas))
    limits.check_shape(grid.name, *shape)
    cells = sample_codes * len(all_mirnas) + mirna_codes[is_used[is_named]]
    readings = pd.Series(numbers.values.ravel(), cells.repeat(len(value_columns)))
    if readings.index.has_duplicates:
        if layout.repeats is None:
            raise _repeated(grid, readings.index, all_ids, all_mirnas)
        readings, evidence = _combined(readings, layout.repeats, is_ct)
        grid = grid.noting(evidence)
    matrix, was_run = np.full(shape, np.nan), np.zeros(shape, dtype=bool)
    filled = readings.index.to_numpy(np.intp)
    matrix.reshape(-1)[filled], was_run.reshape(-1)[filled] = readings.to_numpy(), True
    if not is_ct and (readings % 1 == 0).all() and readings.all():
        was_run[:] = True  # a list of counts with no zeros leaves them out

    grid, annotations = _about_samples(grid, layout, hints, sample_codes)
    grid = replace(
        grid.captioned(measure),
        format=LONG_TABLE,
        scale="ct" if is_declared_ct else None,
        missing="low" if is_ct else None,
    )
    values = pd.DataFrame(matrix, pd.Index(all_ids), pd.Index(all_mirnas))
    return _without_names(Contents(grid, numbers, values, annotations, not_run=~was_run), layout)


def well_names(grid: Grid, layout: Layout) -> tuple[Texts, Texts]:
    """The sample and the miRNA of each row. What no column names, the sheet or file does."""
    filled_down = named_columns(grid, layout.fill_down, "layout")

    def cells_of(column: int) -> Texts:
        cells = grid.column(column)
        if column not in filled_down:
            return cells
        values = grid.text(named_columns(grid, layout.value_column, "value_column"))
        return carried_down(cells, (values != "").any(axis=1))

    def names(places: Places, key: str, pattern: str | None, otherwise: str) -> Texts:
        columns = named_columns(grid, places, key)
        parts = list(map(cells_of, columns)) or [np.full(len(grid.rows), otherwise, object)]
        codes, distinct = pd.factorize(joined_ids(parts))
        return np.array(extracted(distinct, pattern, grid.name), dtype=object)[codes]

    samples, mirnas = layout.sample_column or (NONE,), (layout.mirna_column or NONE,)
    return (
        names(samples, "sample_column", layout.sample_pattern, sample_name(grid.path)),
        names(mirnas, "mirna_column", layout.mirna_pattern, assay_name_of(grid)),
    )


def assay_name_of(grid: Grid) -> str:
    """The name of a table of one assay: its worksheet's if that is a miRNA's, else its file's."""
    sheets = (caption.text for caption in grid.captions if caption.place == "sheet")
    return next(filter(looks_like_mirna, sheets), sample_name(grid.path))


def carried_down(names: Texts, has_value: Mask) -> Texts:
    """Give each unnamed row that has a value the nearest name above it."""
    above = np.maximum.accumulate(np.where(names == "", 0, np.arange(len(names))))
    return np.where(has_value, names[above], names)


def extracted(names: Iterable[str], pattern: str | None, source: str) -> list[str]:
    """The part of each name that a pattern finds: its first group, or all of it.

    A name in which it finds nothing, such as a control's, stays whole.

    >>> extracted(["run1_P07.bam", "blank"], "_(P[0-9]+)", "counts.csv")
    ['P07', 'blank']
    """
    names = list(names)
    if pattern is None:
        return names
    matches = [re.search(pattern, name) for name in names]
    if not any(matches):
        raise InputError(
            f"The pattern {pattern!r} in `layout=` finds nothing in {source}: {quoted(names, 3)}."
        )
    return [
        (match[min(match.re.groups, 1)] or name) if match else name
        for name, match in zip(names, matches, strict=True)
    ]


def _marked_wells(grid: Grid, layout: Layout) -> Mask:
    is_marked = np.zeros(len(grid.rows), dtype=bool)
    for rule in layout.skip_where or ():
        heading, _, value = rule.partition("=")
        cells = pd.Index(grid.column(grid.require(heading.strip(), "layout")))
        is_marked |= cells.str.casefold() == value.strip().casefold()
    return is_marked


def _wells_in_use(grid: Grid, layout: Layout, ids: Texts, is_named: Mask) -> tuple[Grid, Mask]:
    """The grid with a note of the wells that are left out, and which the others are."""
    is_marked = _marked_wells(grid, layout)
    is_used = is_named & ~is_marked
    if not is_used.any():
        raise InputError(f"{grid.name} has no well with a sample and a miRNA that is not omitted.")
    if n_marked := int(is_marked.sum()):
        grid = grid.noting(
            f"Left out {counted(n_marked, 'well')} marked as omitted, blank or standard."
        )
    if lost := sorted(set(ids[is_marked]) - set(ids[is_used]) - {""}):
        grid = grid.noting(f"That leaves no well of {quoted(lost)}.")
    if n_unnamed := int((~is_named & ~is_marked).sum()):
        grid = grid.noting(f"Set aside {counted(n_unnamed, 'row')} with no sample or no miRNA.")
    return grid, is_used


def _repeated(grid: Grid, cells: pd.Index, ids: Texts, mirnas: Texts) -> InputError:
    repeated = cells[cells.duplicated()].unique()
    sample, mirna = divmod(repeated[0], len(mirnas))
    return InputError(
        f"{grid.name} has several values for {counted(len(repeated), 'pair')} of miRNA and sample, "
        f"such as {quoted([mirnas[mirna], ids[sample]])}. Name the column that tells the samples "
        f"apart with `sample_column=`, or combine them, as in {mention('layout', 'repeats=sum')}."
    )


def _combined(
    readings: "pd.Series[float]", how: str, is_ct: bool
) -> tuple["pd.Series[float]", str]:
    """One value for each sample and miRNA, and a note of how."""
    if how == "mean" and is_ct:
        evidence = "Averaged the Ct of replicate wells, leaving out those with no Ct."
        return mean_ct(readings), evidence
    return combined(readings, how), f"Took the {how} of the rows of one sample and miRNA."


def mean_ct(readings: "pd.Series[float]") -> "pd.Series[float]":
    """The mean for each label of the index. A number that stands for no Ct is not averaged in."""
    levels = list(range(readings.index.nlevels))
    is_code = readings.isin(NO_CT_CODES)
    if readings[~is_code & (readings != 0)].dropna().median() >= LEAST_TYPICAL_CT:
        is_code |= readings == 0  # which a difference of Cts can be, and a Ct cannot
    means = readings.mask(is_code).groupby(level=levels, sort=False).mean()
    return means.fillna(readings.groupby(level=levels, sort=False).max())


def _about_samples(
    grid: Grid, layout: Layout, hints: ReadHints, samples: Ints
) -> tuple[Grid, pd.DataFrame]:
    """The other columns that have one value for each sample, and a note of the rest."""
    id_columns = named_columns(grid, layout.sample_column, "sample_column")
    used = named_columns(grid, layout.value_column, "value_column")
    used += id_columns if len(id_columns) == 1 else []
    used += named_columns(grid, (layout.mirna_column or NONE,), "mirna_column")
    is_skipped = marked_columns(grid, layout.skip, hints) & ~hints.are_annotations(grid.header)
    others = [n for n in range(len(grid.header)) if n not in used and not is_skipped[n]]
    rows = text_frame(grid.text(others), [grid.header[n] or f"column_{n + 1}" for n in others])
    by_sample = rows.groupby(samples)
    is_constant = by_sample.nunique().max() == 1
    if is_skipped.any():
        grid = grid.noting(set_aside("column", np.array(grid.header, dtype=object)[is_skipped]))
    if varying := list(rows.columns[~is_constant.to_numpy(bool)]):
        grid = grid.noting(
            f"Set aside {counted(len(varying), 'column')} without one value for each sample: "
            f"{quoted(varying)}."
        )
    return grid, by_sample.first().loc[:, is_constant]


def _without_names(contents: Contents, layout: Layout) -> Contents:
    """Leave out the samples and miRNAs in ``skip_rows``, and move ``annotations`` to theirs."""
    values, grid, annotations = contents.values, contents.grid, contents.annotations
    skipped = [str(name) for name in layout.skip_rows or ()]
    described = values.columns.intersection(list(map(str, layout.annotations or ())), sort=False)
    is_sample = ~values.index.isin(skipped)
    is_mirna = ~values.columns.isin([*skipped, *described])
    if names := [name for name in skipped if name in values.index or name in values.columns]:
        grid = grid.noting(set_aside("name", names))
    for name in described:
        annotations[name] = pd.Series([as_text(cell) or np.nan for cell in values[name]], dtype="O")
    return replace(
        contents,
        grid=grid,
        values=values.loc[is_sample, is_mirna],
        annotations=annotations.loc[is_sample],
        not_run=None if contents.not_run is None else contents.not_run[is_sample][:, is_mirna],
    )
