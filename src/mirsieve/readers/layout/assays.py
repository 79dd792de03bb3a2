"""What names the assay on each row of a table with a row for each value."""

import numpy as np

from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.readers.layout.fields import Fields
from mirsieve.readers.layout.orientation import mirna_column
from mirsieve.study import headings
from mirsieve.study.cells.text import Texts
from mirsieve.study.tables import sample_name


def assay_column(fields: Fields) -> int | None:
    """The column of miRNA names, or else the one that its heading or a name map points to."""
    grid, hints, header = fields.grid, fields.hints, fields.grid.header
    if hints.mirna_column:
        return grid.require(hints.mirna_column, "mirna_column")
    free = [at for at in fields.texts if header[at] not in hints.annotation_names]
    column = mirna_column({at: fields.probes[at] for at in free})
    if column is not None or not (fields.has_measure or len(fields.measured) == 1):
        return column
    titled = [
        at
        for at in dict.fromkeys([*free, 0])
        if headings.names_features(header[at]) or hints.assays.intersection(fields.probes[at])
    ]
    # One sample's probes may go under any heading, if all else is a measure of them.
    is_one_sample = _sample_column(fields) is None and hints.annotation_names.isdisjoint(header)
    if is_one_sample and (fields.has_wells or all(map(fields.says, fields.measured))):
        titled = titled or _unassigned(fields)
    return max(titled, key=lambda at: len(set(fields.probes[at])), default=None)


def assay_of_file(fields: Fields) -> Texts | None:
    """With no such column, the miRNA that names the sheet or file. None for samples in rows."""
    grid, sample = fields.grid, _sample_column(fields)
    if sample is None or not fields.has_measure:
        return None
    names = [each.text for each in grid.captions if each.place == "sheet"]
    name = next(filter(looks_like_mirna, [*names, sample_name(grid.path)]), None)
    values, rivals = fields.choose(fields.measured, is_long=False)
    if name and not rivals:
        return np.full(len(grid.rows), name, dtype=object)
    is_repeated = 2 * len(set(grid.column(sample))) <= len(grid.rows)
    if fields.hints.value_column or (not rivals and (is_repeated or fields.has_wells)):
        cause = "has a row for each value, but no column of miRNA names."
        choices = [at for at in _unassigned(fields) if at != sample]
        raise fields.unsettled(
            cause, "mirna_column", choices, sample_column=sample, value_column=values[0]
        )
    return None


def _sample_column(fields: Fields) -> int | None:
    grid, hints = fields.grid, fields.hints
    if hints.sample_column:
        return grid.require(hints.sample_column, "sample_column")
    for at, key in enumerate(grid.keys):
        is_listed = at not in fields.measured and hints.sample_ids.intersection(fields.probes[at])
        if is_listed or headings.names_samples(grid.header[at]) or "patient" in key:
            return at
    return None


def _unassigned(fields: Fields) -> list[int]:
    """The columns of text that are not about wells, the most varied first."""
    columns = [at for at in fields.texts if not headings.is_technical(fields.grid.header[at])]
    return sorted(columns, key=lambda at: -len(set(fields.probes[at])))
