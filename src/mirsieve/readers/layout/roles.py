"""Whether a table's columns are fields, as of a well, rather than samples; and which is which."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.decisions import Decision
from mirsieve.core.mentions import mention
from mirsieve.core.wording import counted
from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.readers.layout.assays import assay_column, assay_of_file
from mirsieve.readers.layout.crossing import (
    MOST_REPLICATES,
    Crossing,
    crossings,
    is_constant_within,
    sample_columns,
    taken_apart,
)
from mirsieve.readers.layout.fields import Fields
from mirsieve.readers.layout.measures import DERIVED_CT, rough_numbers, says_ct
from mirsieve.study import headings
from mirsieve.study.cells.text import Texts, mirna_share
from mirsieve.study.grid import MOST_FIELDS, Grid
from mirsieve.study.tables import NotExpressionError, ReadHints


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
    assay = assay_column(fields)
    assays = assay_of_file(fields) if assay is None else grid.column(assay)
    if assays is None:
        return None
    is_repeated = len(set(assays)) <= len(assays) / 1.5
    if not is_repeated and not hints.value_column and fields.are_samples():
        return None
    draft = _draft(fields, assay, assays, is_repeated)
    if not hints.value_column and not _holds_fields(draft):
        return None
    values, samples = draft.values, draft.samples
    described = {at: cells for at, cells in draft.others.items() if at not in (*samples, *values)}
    return Roles(
        assay=assay,
        assays=draft.assays,
        samples=samples,
        values=values,
        others=described | samples if len(samples) > 1 else described,
        is_ct=says_ct(grid.header[values[0]]) or fields.behaviour(values[0]) == "ct",
        has_wells=fields.has_wells,
        decisions=_decisions(draft),
    )


@dataclass(frozen=True)
class _Draft:
    """The likeliest roles, supposing that the table has a row for each value."""

    fields: Fields
    assay: int | None
    assays: Texts
    is_repeated: bool  # an assay has several rows
    others: dict[int, Texts]
    candidates: list[Crossing]  # for the samples' column
    samples: dict[int, Texts]
    varying: list[int]  # the columns of numbers that belong to no sample or assay alone
    values: list[int]
    rivals: list[int]


def _draft(fields: Fields, assay: int | None, assays: Texts, is_repeated: bool) -> _Draft:
    grid = fields.grid
    unused = [at for at in range(len(grid.header)) if at != assay and not fields.says(at)]
    unused = [at for at in unused if not headings.names_wells(grid.header[at])]
    if not is_repeated:  # only what names or describes the one sample is left to find
        unused = [at for at in unused if len(set(fields.probes[at])) <= 3]
    filled = others = dict(zip(unused, grid.text(unused).T, strict=True))
    if is_repeated and any((cells == "").any() for cells in (assays, *others.values())):
        has_value = _has_value(fields)
        assays = _carried_down(assays, has_value)
        filled = {at: _carried_down(cells, has_value) for at, cells in others.items()}
    candidates = crossings(filled, grid.header, assays, fields.hints)
    samples = sample_columns(fields, candidates, filled, assays)
    is_qpcr = fields.has_wells or any(says_ct(grid.header[at]) for at in fields.measured)
    if not samples and is_qpcr and assay is not None and (halves := taken_apart(assays)):
        samples, assays = {assay: halves[0]}, halves[1]
    groups = [assays, *samples.values()] if samples and len(set(assays)) > 1 else []
    measured = [at for at in fields.measured if at not in (assay, *samples)]

    def is_fixed(column: int) -> bool:
        """As an age is, or a reference's Ct. A plain "Ct" needs no such test."""
        if fields.ranks[column] < DERIVED_CT or not groups:
            return False
        cells = others[column] if column in others else grid.column(column)
        return any(is_constant_within(cells, each) for each in groups)

    varying = [at for at in measured if not is_fixed(at)]
    values, rivals = fields.choose(varying, is_long=bool(samples))
    return _Draft(
        fields, assay, assays, is_repeated, others, candidates, samples, varying, values, rivals
    )


def _holds_fields(draft: _Draft) -> bool:
    """True for fields, False for samples side by side; and an error where neither is safe."""
    fields, values, rivals = draft.fields, draft.values, draft.rivals
    hints, sample = fields.hints, next(iter(draft.samples), None)
    is_named = bool(values) and fields.says(values[0])
    has_ids = sample is not None and (bool(hints.sample_column) or _is_id(draft, sample))
    is_export = is_named and (has_ids or (fields.has_wells and fields.ranks[values[0]] == 1))
    is_alone = bool(values) and not rivals
    if is_export or (is_alone and (is_named or draft.samples or fields.stands_out(values[0]))):
        if not draft.samples and draft.is_repeated:
            _require_replicates(draft)
        return True
    if hints.mirna_column and not hints.sample_column:
        return False

    choices = [*values, *rivals]
    if draft.is_repeated and (has_ids or (fields.has_wells and len(rivals) < 3)):
        cause = "has a row for each value, but no single column that behaves as a Ct or a count."
        raise fields.unsettled(
            cause, "value_column", choices, sample_column=sample, mirna_column=draft.assay
        )
    if draft.assay is None or fields.are_samples() or not mirna_share(draft.assays):
        return False
    is_doubtful = is_named and len(rivals) <= 3 and not any(map(fields.says, rivals))
    if is_doubtful or len(fields.strangers()) >= max(2, len(fields.measured) / 2):
        as_samples = mention("mirna_column", fields.grid.label(draft.assay))
        choices += [at for at in fields.measured if fields.behaviour(at) != "setting"]
        error = fields.unsettled(
            "has columns of numbers that seem to be facts about one sample, not several samples.",
            "value_column",
            list(dict.fromkeys(choices)),
        )
        raise NotExpressionError(
            f"{error} If each is a sample, give {as_samples} instead.",
            alternatives=error.alternatives,
        )
    return False


def _is_id(draft: _Draft, column: int) -> bool:
    return any(one.is_id for one in draft.candidates if one.column == column)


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


def _require_replicates(draft: _Draft) -> None:
    """With no sample column, an assay's rows must be one sample's, not those of many."""
    fields, assays, value = draft.fields, draft.assays, draft.values[0]
    wells = pd.DataFrame({"assay": assays, "value": rough_numbers(fields.grid.column(value))})
    wells = wells[assays != ""].assign(value=np.arcsinh(wells["value"]))
    sizes = wells.groupby("assay").size()
    repeats = int(sizes.mode().iloc[0])
    is_adjacent = (wells["assay"] != wells["assay"].shift()).sum() <= 1.5 * len(sizes)
    agree = wells.groupby("assay")["value"].std().dropna().median() < 0.05 * wells["value"].std()
    is_regular = repeats > 1 and (sizes == repeats).mean() >= 0.5
    is_few = repeats <= MOST_REPLICATES
    if (is_regular or fields.behaviour(value) == "ct") and not (agree or (is_few and is_adjacent)):
        cause = (
            f"has about {counted(round(sizes.median()), 'row')} for each miRNA, too unlike to be "
            "replicates, and no column that says whose they are. Add one if there is none."
        )
        choices = [one.column for one in draft.candidates]
        raise fields.unsettled(
            cause, "sample_column", choices, mirna_column=draft.assay, value_column=value
        )


def _decisions(draft: _Draft) -> tuple[Decision, ...]:
    fields, candidates, samples = draft.fields, draft.candidates, list(draft.samples)
    grid, hints, values, varying = fields.grid, fields.hints, draft.values, draft.varying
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
                sure=bool(hints.sample_column) or _is_id(draft, samples[0]) or not finer,
            )
        )
    if len(samples) > 1:
        label = grid.label(samples[1])
        evidence = f"Each value of {label!r} was taken as a sample of its own, not as a replicate."
        is_sure = label in hints.annotation_names
        found.append(Decision("format", evidence, "ignore_columns", None, (label,), is_sure))
    if len(values) == 1 and len(fields.numeric) > 1:
        label = grid.label(values[0])
        alternatives = tuple(grid.label(at) for at in draft.rivals or varying if at not in values)
        if fields.says(values[0]):
            is_sure = all(fields.behaviour(at) != "ct" for at in draft.rivals)
        else:  # a few distinct numbers count replicates or plates
            is_sure = sum(len(set(fields.probes[at])) > MOST_REPLICATES for at in varying) <= 1
        is_sure = is_sure or bool(hints.value_column)
        evidence = f"Read the values in the column {label!r}."
        found.append(Decision("format", evidence, "value_column", label, alternatives, is_sure))
    return tuple(found)
