"""A row for each sample and miRNA, as qPCR instruments and tidy R code write."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted, quoted
from mirsieve.readers import limits
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.matrices import matrix_grid
from mirsieve.readers.cells.placeholders import NO_CT_CODES
from mirsieve.readers.cells.text import Texts, is_text, mirna_share, text_frame
from mirsieve.readers.layout.axes import are_samples, id_column
from mirsieve.readers.layout.headings import says_cycles
from mirsieve.readers.producers.measures import CT, best_measure
from mirsieve.readers.table import ReadHints

_ABOUT_THE_ASSAY = re.compile(r"well|target|detector|assay|reporter|quencher|fluor|task")
_ASSAY_NAME = re.compile(r"(target|detector|assay)( name| id)?")
_REPLICATE = re.compile(r"c[tq] ?(rep ?)?\d")
# By heading, how instruments mark a well that the operator rejected or that holds no sample.
_UNUSED_WELL = {
    "omit": "true|yes",
    "include": "false|no",
    "task": "ntc|standard",
    "content": r"(ntc|nrt|std|(neg|pos) ctrl)(-\d+)?",
}


def pivoted(grid: Grid, hints: ReadHints) -> Grid | None:
    """The table with a column for each sample, if it is a long one. Repeated wells are averaged."""
    if grid.samples is not None or len(grid.header) > len(grid.keys) or not len(grid.rows):
        return None
    probes = grid.probe(list(range(len(grid.header)))).T
    numeric = {at: key for at, key in enumerate(grid.keys) if key and not is_text(probes[at])}
    value = next(iter(numeric)) if len(numeric) == 1 else best_measure(numeric)
    replicates = [at for at, key in numeric.items() if _REPLICATE.fullmatch(key)]
    columns = np.array(replicates if value is None else [value], dtype=np.intp)
    shares = [mirna_share(cells) for cells in probes]
    if not any(shares):
        shares = [float(bool(_ASSAY_NAME.fullmatch(key))) for key in grid.keys]
    if not len(columns) or not any(shares):
        return None
    value = int(columns[-1])
    feature = int(np.argmax(shares))
    has_value = grid.column(value) != ""
    names = _carried_down(grid.column(feature), has_value)
    if len(set(names)) > len(names) / 2:
        return None
    others = {
        at: grid.column(at)
        for at, key in enumerate(grid.keys)
        if at not in (feature, *columns) and not shares[at] and not _ABOUT_THE_ASSAY.match(key)
    }
    # A sample has several rows, so judge each column by its distinct cells.
    distinct = {at: pd.unique(cells) for at, cells in others.items()}
    repeated = [at for at in others if 1 < len(distinct[at]) <= len(names) / 2 or not at]
    chosen = id_column([(grid.header[at], distinct[at]) for at in repeated], hints)
    if chosen is None:
        return None
    sample = repeated[chosen]
    others[sample] = _carried_down(others[sample], has_value)
    listed = distinct[sample]
    blanks = listed[~are_samples(listed.tolist())]
    is_omitted = _omitted(grid)
    is_used = ~pd.Index(others[sample]).isin([*blanks, ""]) & (names != "") & ~is_omitted
    if not is_used.any():
        return None
    grid = grid.keeping(is_used)
    grid.check_width(grid.cells.widths[grid.rows] <= value)
    if is_omitted.any():
        n_wells = counted(is_omitted.sum(), "well")
        grid = grid.noting(f"Left out {n_wells} marked as omitted, blank or standard.")
    if len(blanks):
        grid = grid.noting(f"Set aside what is not a sample: {quoted(blanks)}.")
    ids, names = others.pop(sample)[is_used], names[is_used]
    limits.check_shape(grid.name, len(set(ids)), len(set(names)))

    numbers = grid.numbers(columns, hints.decimal)
    grid.check_words(numbers, columns)
    is_raw_ct = bool(replicates or CT.fullmatch(grid.keys[value]))
    is_ct = is_raw_ct or says_cycles(grid.header[value])
    pairs = [names.repeat(len(columns)), ids.repeat(len(columns))]
    readings = pd.Series(numbers.values.ravel())
    wells = readings.groupby(pairs, sort=False)
    is_repeated = wells.size() > 1
    notes = [f"The table has a row for each value: {grid.header[sample]!r} names the sample."]
    if is_repeated.any() and not is_ct:
        raise InputError(
            f"{grid.name} has several values for {counted(is_repeated.sum(), 'pair')} of miRNA and "
            f"sample, such as {quoted(is_repeated.index[is_repeated][0])}. Keep one row for each."
        )
    if is_repeated.any():
        notes.append("Averaged the Ct of replicate wells, leaving out those with no Ct.")
    # A number that stands for no Ct must not be averaged with a real one.
    is_code = readings.isin(NO_CT_CODES) | ((readings == 0) & is_raw_ct)
    means = readings.mask(is_code).groupby(pairs, sort=False).mean().fillna(wells.max())
    values = means.unstack().reindex(index=pd.unique(names), columns=pd.unique(ids))

    cells = np.array([others[at][is_used] for at in others], dtype=object).reshape(-1, len(ids))
    about = text_frame(cells.T, [grid.header[at] for at in others]).groupby(ids, sort=False)
    sheet = about.first().loc[:, about.nunique().max() == 1]
    wide = matrix_grid(grid.name, "long table", values, sheet)
    return replace(
        wide,
        notes=(*grid.notes, *numbers.notes, *notes),
        scale="ct" if is_ct or numbers.no_ct else None,
        missing="low" if is_ct or numbers.no_ct or numbers.not_detected else None,
    )


def _omitted(grid: Grid) -> Mask:
    is_unused = np.zeros(len(grid.rows), dtype=bool)
    for at, key in enumerate(grid.keys):
        if key in _UNUSED_WELL:
            is_unused |= pd.Index(grid.column(at)).str.fullmatch(_UNUSED_WELL[key], case=False)
    return is_unused


def _carried_down(names: Texts, has_value: Mask) -> Texts:
    """People name only the first of a run of wells. An instrument leaves few wells unnamed."""
    is_blank = names == ""
    if 3 * (is_blank & has_value).sum() <= has_value.sum():
        return names
    above = np.maximum.accumulate(np.where(is_blank, 0, np.arange(len(names))))
    return np.where(has_value, names[above], names)
