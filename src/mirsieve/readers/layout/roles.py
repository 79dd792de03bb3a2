"""Whether a table's columns are fields, as of a well, rather than samples; and which is which."""

from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.decisions import Decision
from mirsieve.core.wording import counted
from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.readers.cells.grid import MOST_FIELDS, Grid
from mirsieve.readers.cells.text import Texts, mirna_share
from mirsieve.readers.layout import headings
from mirsieve.readers.layout.crossing import (
    MOST_REPLICATES,
    Crossing,
    crossings,
    is_constant_within,
    splitting,
)
from mirsieve.readers.layout.fields import Fields
from mirsieve.readers.layout.file_names import sample_name
from mirsieve.readers.layout.measures import rough_numbers, says_ct
from mirsieve.readers.layout.orientation import mirna_column
from mirsieve.readers.table import ReadHints


@dataclass(frozen=True)
class Roles:
    """The columns of a table with a row for each value."""

    assay: int | None  # None where the file is named after its one assay
    assays: Texts  # for each row
    samples: dict[int, Texts]  # the column that names them, then any that splits them; or none
    values: list[int]  # several for replicates side by side
    others: dict[int, Texts]  # what may describe the samples
    is_ct: bool  # by its heading or its behaviour
    has_wells: bool
    decisions: tuple[Decision, ...]


def find_roles(grid: Grid, hints: ReadHints) -> Roles | None:
    """The columns' roles, or None if the samples lie side by side or in rows."""
    if len(grid.header) > MOST_FIELDS and not hints.value_column:
        return None
    fields = Fields(grid, hints)
    if not hints.value_column and any(looks_like_mirna(grid.header[at]) for at in fields.numeric):
        return None
    assay, assays = _assays(fields)
    if assays is None:
        return None
    n_assays = len(set(assays))
    is_repeated = n_assays <= len(assays) / 1.5
    if not is_repeated and not hints.value_column and fields.are_samples():
        return None

    unused = [at for at in range(len(grid.header)) if at != assay and not fields.says(at)]
    if not is_repeated:  # only what names or describes the one sample is left to find
        unused = [at for at in unused if len(set(fields.probes[at])) <= 3]
    others = dict(zip(unused, grid.text(unused).T, strict=True))
    filled = others
    if is_repeated and any((cells == "").any() for cells in (assays, *others.values())):
        has_value = _has_value(fields)
        assays = _carried_down(assays, has_value)
        filled = {at: _carried_down(cells, has_value) for at, cells in others.items()}
    candidates = crossings(filled, grid.header, assays, hints)
    samples = _samples(fields, candidates, filled, assays)
    sample = next(iter(samples), None)

    groups = [assays, *samples.values()] if n_assays > 1 and samples else []
    measured = [at for at in fields.measured if at != assay and at not in samples]
    varying = [
        at
        for at in measured
        if at not in others or not any(is_constant_within(others[at], each) for each in groups)
    ]
    values, rivals = fields.choose(varying, is_long=bool(samples))
    has_wells = any(map(headings.names_wells, grid.header))
    if not hints.value_column:
        is_named = bool(values) and fields.says(values[0])
        is_long = sample is not None and (bool(hints.sample_column) or candidates[0].is_id)
        is_export = is_named and (is_long or (has_wells and fields.ranks[values[0]] == 1))
        is_alone = bool(values) and (is_named or bool(samples) or fields.stands_out(values[0]))
        if not (is_export or (is_alone and not rivals)):
            if is_repeated and (is_long or (has_wells and not fields.are_samples())):
                cause = "has a row for each value, but no one column that behaves as a Ct or count."
                choices = [*values, *rivals]
                raise fields.unsettled(
                    cause, "value_column", choices, sample_column=sample, mirna_column=assay
                )
            _refuse_fields_as_samples(fields, assay, [*values, *rivals], assays)
            return None
        if not samples and is_repeated:
            _require_replicates(fields, assay, assays, values[0], candidates)

    decisions = _decisions(fields, candidates, list(samples), values, rivals, varying)
    is_ct = says_ct(grid.header[values[0]]) or fields.behaviour(values[0]) == "ct"
    rest = {at: cells for at, cells in others.items() if at not in (sample, *values)}
    if len(samples) > 1:
        rest |= samples
    return Roles(assay, assays, samples, values, rest, is_ct, has_wells, decisions)


def _assays(fields: Fields) -> tuple[int | None, Texts | None]:
    """The column that names the assays, if any does, and each row's assay, if anything tells."""
    grid, hints, header = fields.grid, fields.hints, fields.grid.header
    free = [at for at in fields.texts if header[at] not in hints.annotation_names]
    if hints.mirna_column:
        column: int | None = grid.require(hints.mirna_column, "mirna_column")
    else:
        column = mirna_column({at: fields.probes[at] for at in free})
    if column is None and (fields.has_measure or len(fields.measured) == 1 or hints.value_column):
        titled = [
            at
            for at in dict.fromkeys([*free, 0])
            if headings.names_features(header[at]) or hints.assays.intersection(fields.probes[at])
        ]
        column = max(titled, key=lambda at: len(set(fields.probes[at])), default=None)
    if column is not None:
        return column, grid.column(column)
    if not fields.has_measure and not hints.value_column:
        return None, None

    def names_rows(at: int) -> bool:
        is_listed = not hints.sample_ids.isdisjoint(fields.probes[at])
        return is_listed or headings.names_samples(header[at]) or "patient" in grid.keys[at]

    sample = next(filter(names_rows, range(len(grid.keys))), None)
    rest = [at for at in free if at != sample and not headings.is_technical(header[at])]
    rest.sort(key=lambda at: -len(set(fields.probes[at])))
    own_name = sample_name(PurePosixPath(grid.name.rpartition(":")[2]))
    if sample is None:
        is_lone = bool(rest) and hints.annotation_names.isdisjoint(header)
        return (rest[0], grid.column(rest[0])) if is_lone else (None, None)
    if looks_like_mirna(own_name):
        return None, np.full(len(grid.rows), own_name, dtype=object)
    is_repeated = 2 * len(set(grid.column(sample))) <= len(grid.rows)
    if hints.value_column or is_repeated or any(map(headings.names_wells, header)):
        cause = "has a row for each value, but no column of miRNA names."
        value = next(iter(fields.choose(fields.measured)[0]), None)
        raise fields.unsettled(
            cause, "mirna_column", rest, sample_column=sample, value_column=value
        )
    return None, None


def _has_value(fields: Fields) -> Mask:
    said = [at for at in fields.measured if fields.says(at)]
    has_value: Mask = (fields.grid.text(said or fields.measured) != "").any(axis=1)
    return has_value


def _carried_down(names: Texts, has_value: Mask) -> Texts:
    """People name only the first of a run of wells. An instrument leaves few wells unnamed."""
    is_blank = names == ""
    if 3 * (is_blank & has_value).sum() <= has_value.sum() or is_blank[has_value.argmax()]:
        return names
    above = np.maximum.accumulate(np.where(is_blank, 0, np.arange(len(names))))
    return np.where(has_value, names[above], names)


def _samples(
    fields: Fields, candidates: list[Crossing], columns: dict[int, Texts], assays: Texts
) -> dict[int, Texts]:
    grid, hints = fields.grid, fields.hints
    if hints.sample_column:
        first = grid.require(hints.sample_column, "sample_column")
    elif candidates and not candidates[0].is_technical:
        first = candidates[0].column
    else:
        return {}
    samples = {first: columns[first] if first in columns else grid.column(first)}

    def may_split(one: Crossing) -> bool:
        heading = grid.header[one.column]
        is_fact = not one.is_positional or headings.is_clinical(heading)
        return heading in hints.annotation_names or (is_fact and not one.is_technical)

    parts = sorted(filter(may_split, candidates), key=lambda one: one.n_levels)
    others = {one.column: columns[one.column] for one in parts if one.column != first}
    if (second := splitting(samples[first], assays, others)) is not None:
        samples[second] = columns[second]
    return samples


def _refuse_fields_as_samples(
    fields: Fields, assay: int | None, values: list[int], assays: Texts
) -> None:
    strangers = fields.strangers() if mirna_share(assays) and not fields.are_samples() else []
    if len(strangers) >= max(2, len(fields.measured) / 2):
        cause = "has columns of numbers that are too unlike each other to be samples."
        varied = [at for at in fields.measured if fields.behaviour(at) != "setting"]
        choices = list(dict.fromkeys([*values, *varied]))
        raise fields.unsettled(cause, "value_column", choices, mirna_column=assay)


def _require_replicates(
    fields: Fields, assay: int | None, assays: Texts, value: int, candidates: list[Crossing]
) -> None:
    """With no sample column, an assay's rows must be one sample's, not those of many."""
    wells = pd.DataFrame({"assay": assays, "value": rough_numbers(fields.grid.column(value))})
    wells = wells[assays != ""].assign(value=np.arcsinh(wells["value"]))
    sizes = wells.groupby("assay").size()
    repeats = int(sizes.mode().iloc[0])
    is_adjacent = (wells["assay"] != wells["assay"].shift()).sum() <= 1.5 * len(sizes)
    agree = wells.groupby("assay")["value"].std().median() < 0.05 * wells["value"].std()
    is_regular = repeats > 1 and (sizes == repeats).mean() >= 0.5
    is_few = repeats <= MOST_REPLICATES
    if (is_regular or fields.behaviour(value) == "ct") and not (agree or (is_few and is_adjacent)):
        cause = (
            f"has about {counted(round(sizes.median()), 'row')} for each miRNA, too unlike to be "
            "replicates, and no column that says whose they are. Add one if there is none."
        )
        choices = [one.column for one in candidates]
        raise fields.unsettled(
            cause, "sample_column", choices, mirna_column=assay, value_column=value
        )


def _decisions(
    fields: Fields,
    candidates: list[Crossing],
    samples: list[int],
    values: list[int],
    rivals: list[int],
    varying: list[int],
) -> tuple[Decision, ...]:
    grid, hints = fields.grid, fields.hints
    found = []
    if samples:
        others = [one for one in candidates if one.column not in samples and one.crosses]
        finer = [one for one in others if not one.is_technical and one.repeats <= MOST_REPLICATES]
        found.append(
            Decision(
                "format",
                f"The table has a row for each value: {grid.label(samples[0])!r} names the sample.",
                "sample_column",
                grid.label(samples[0]),
                tuple(grid.label(one.column) for one in others),
                sure=bool(hints.sample_column) or candidates[0].is_id or not finer,
            )
        )
    if len(samples) > 1:
        evidence = f"Each value of {grid.label(samples[1])!r} was taken as a sample of its own."
        found.append(Decision("format", evidence, sure=False))
    if len(values) == 1 and len(fields.numeric) > 1:
        label = grid.label(values[0])
        alternatives = tuple(grid.label(at) for at in (rivals or varying) if at not in values)
        is_sure = bool(hints.value_column) or fields.says(values[0]) or len(varying) == 1
        evidence = f"Read the values in the column {label!r}."
        found.append(Decision("format", evidence, "value_column", label, alternatives, is_sure))
    return tuple(found)
