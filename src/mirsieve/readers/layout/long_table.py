"""A row for each well or value, as qPCR instruments and tidy R code write, turned wide."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.decisions import Decision
from mirsieve.core.errors import InputError
from mirsieve.core.options.words import LEAST_TYPICAL_CT
from mirsieve.core.wording import counted, quoted
from mirsieve.readers.layout.crossing import scatter_of_repeats
from mirsieve.readers.layout.measures import is_replicate, says_ct
from mirsieve.readers.layout.roles import Roles
from mirsieve.study import limits
from mirsieve.study.cells.text import NO_CT_CODES, Texts, text_frame
from mirsieve.study.grid import Grid, matrix_grid
from mirsieve.study.headings import is_clinical, is_technical, names_features, spellings
from mirsieve.study.tables import LONG_TABLE, Caption, ExpressionTable, ReadHints, sample_name

# By heading, how instruments mark a well that was rejected, and one that holds no sample.
_REJECTING = frozenset(("omit", "omitted", "exclude", "excluded", "outlier"))
_ACCEPTING = frozenset(("include", "included"))
_TASKS = frozenset(("task", "content", "sample type"))
_YES, _NO = "true|yes|y|x|1|checked", "false|no|n|0|unchecked"
_NO_SAMPLE = r"(ntc|nrt|blank|std|standard|(neg|pos) ctrl)(-\d+)?"


def pivoted(grid: Grid, roles: Roles, hints: ReadHints) -> Grid:
    """The table with a column for each sample. Replicate wells are averaged."""
    measure = grid.header[roles.values[0]]
    is_ct = says_ct(measure) or is_replicate(measure)
    grid = replace(
        grid.noting(*roles.decisions),
        captions=(Caption("heading", measure), *grid.captions),
        scale="ct" if is_ct else None,
    )
    if not (roles.samples or is_ct or (roles.is_ct and roles.has_wells)):
        # Rows of one name are isomiRs or probes, not replicates.
        return replace(
            grid,
            feature_column=roles.assay,
            feature_names=roles.assays,
            samples={roles.values[0]: ""},
        )

    ids = _sample_ids(grid, roles)
    is_other, is_rejected = np.zeros((2, len(ids)), dtype=bool)
    for at, heading in enumerate(grid.header):
        if _TASKS.intersection(keys := spellings(heading)):
            is_other |= _say(grid.column(at), _NO_SAMPLE)
        elif _REJECTING.intersection(keys):
            is_rejected |= _exceptions(grid.column(at), _YES, usual=_NO)
        elif _ACCEPTING.intersection(keys):
            is_rejected |= _exceptions(grid.column(at), _NO, usual=_YES)
    is_well = (ids != "") & (roles.assays != "") & ~is_other
    is_used = is_well & ~is_rejected
    if not is_used.any():
        raise InputError(f"{grid.name} has no well with a sample and a miRNA that is not omitted.")
    if n_left_out := int((is_other | (is_well & ~is_used)).sum()):
        grid = grid.noting(
            f"Left out {counted(n_left_out, 'well')} marked as omitted, blank or standard."
        )
    sample_codes, all_ids = pd.factorize(ids[is_well])
    assay_codes, all_assays = pd.factorize(roles.assays[is_well])
    limits.check_shape(grid.name, len(all_ids), len(all_assays))
    grid = grid.keeping(is_used).reaching(roles.values[-1])
    columns = np.array(roles.values, dtype=np.intp)
    numbers = grid.numbers(columns, hints.decimal)
    grid.check_words(numbers, columns)

    shape = (len(all_assays), len(all_ids))
    cells = (assay_codes * len(all_ids) + sample_codes)[is_used[is_well]]
    readings = pd.Series(numbers.values.ravel(), cells.repeat(len(columns)))
    if readings.index.has_duplicates:
        if not (roles.is_ct or numbers.no_ct):
            repeated = readings.index[readings.index.duplicated()].unique()
            assay, sample = divmod(repeated[0], len(all_ids))
            example = quoted([all_assays[assay], all_ids[sample]])
            raise InputError(
                f"{grid.name} has several values for {counted(len(repeated), 'pair')} of miRNA and "
                f"sample, such as {example}. Keep one row for each, or name the column "
                "that tells the samples apart with `sample_column=`."
            )
        scatter = scatter_of_repeats(numbers.values.ravel(), readings.index.to_numpy())
        # A card that repeats only its reference says little of its samples.
        if scatter > 1 and readings.index.duplicated(keep=False).mean() > 0.5:
            evidence = (
                f"The wells of one sample and miRNA typically differ by {scatter:.1f} cycles, too "
                "much for replicates. If a column tells them apart, name it with `sample_column=`."
            )
            grid = grid.noting(Decision("format", evidence, sure=False))
        readings = mean_ct(readings)
        grid = grid.noting("Averaged the Ct of replicate wells, leaving out those with no Ct.")
    matrix, was_run = np.full(shape, np.nan), np.zeros(shape, dtype=bool)
    matrix.flat[readings.index], was_run.flat[readings.index] = readings.to_numpy(), True
    values = pd.DataFrame(matrix, all_assays, all_ids)
    is_ct = is_ct or numbers.no_ct
    if not (roles.is_ct or is_ct) and (readings % 1 == 0).all() and readings.all():
        was_run[:] = True  # a list of counts with no zeros leaves them out

    sheet = _about_samples(grid, roles, ids, is_used, hints).reindex(all_ids)
    has_marks = not {*_REJECTING, *_ACCEPTING, "task"}.isdisjoint(grid.keys)
    is_plate = roles.has_wells or has_marks or roles.assay is None
    id_name = "sample_id" if "sample" in sheet else "sample"
    return replace(
        matrix_grid(grid.name, LONG_TABLE, values, sheet, id_name).noting(
            *grid.decisions, *numbers.decisions
        ),
        captions=grid.captions,
        samples=None,
        scale="ct" if is_ct else None,
        missing="low" if roles.is_ct or is_ct or numbers.not_detected else None,
        amend=partial(_with_wells, pd.DataFrame(was_run.T, all_ids, all_assays), is_plate),
    )


def mean_ct(readings: "pd.Series[float]") -> "pd.Series[float]":
    """The mean for each label of the index. A number that stands for no Ct is not averaged in."""
    levels = list(range(readings.index.nlevels))
    is_code = readings.isin(NO_CT_CODES)
    if readings[~is_code & (readings != 0)].dropna().median() >= LEAST_TYPICAL_CT:
        is_code |= readings == 0  # which a difference of Cts can be, and a Ct cannot
    means = readings.mask(is_code).groupby(level=levels, sort=False).mean()
    return means.fillna(readings.groupby(level=levels, sort=False).max())


def _sample_ids(grid: Grid, roles: Roles) -> Texts:
    if not roles.samples:
        return np.full(len(grid.rows), sample_name(grid.path), dtype=object)
    ids, *parts = roles.samples.values()
    for part in parts:
        ids = np.where((ids == "") | (part == ""), ids, ids + "_" + part)
    return ids


def _say(cells: Texts, pattern: str) -> Mask:
    codes, distinct = pd.factorize(cells)
    return np.asarray(pd.Index(distinct).str.fullmatch(pattern, case=False))[codes]


def _exceptions(cells: Texts, unusual: str, usual: str) -> Mask:
    """The cells of a yes-or-no column that say so; in other words, those unlike most."""
    is_marked = _say(cells, unusual)
    if is_marked.any():
        return is_marked
    is_rare = (cells != pd.Series(cells).mode()[0]) & (cells != "")
    return np.asarray(is_rare & ~_say(cells, usual))


def _about_samples(
    grid: Grid, roles: Roles, ids: Texts, is_used: Mask, hints: ReadHints
) -> pd.DataFrame:
    """The columns that have one value for each sample, and say something of it."""
    names = {at: grid.header[at] or f"column_{at + 1}" for at in roles.others}
    cells = np.array([roles.others[at][is_used] for at in names], dtype=object)
    rows = text_frame(cells.reshape(-1, is_used.sum()).T, list(names.values()))
    about = rows.groupby(ids[is_used], sort=False)
    sheet = about.first().loc[:, about.nunique().max() == 1]

    def is_setting(name: str) -> bool:
        is_of_well = is_technical(name) or names_features(name) or roles.has_wells
        is_idle = sheet[name].nunique() == 1 and not is_clinical(name)
        return name not in hints.annotation_names and is_of_well and is_idle

    return sheet.drop(columns=[name for name in sheet.columns if is_setting(name)])


def _with_wells(
    was_run: pd.DataFrame, is_plate: bool, table: ExpressionTable, hints: ReadHints
) -> ExpressionTable:
    not_run = ~was_run.reindex_like(table.values).to_numpy(bool)
    return replace(table, not_run=not_run if not_run.any() else None, is_plate=is_plate)
