"""In a table with a row for each value, the column that crosses the miRNAs names the samples."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats, Ints
from mirsieve.readers.layout.fields import Fields
from mirsieve.readers.layout.measures import rough_numbers
from mirsieve.study.cells.text import Texts, is_text, mirna_share
from mirsieve.study.headings import is_clinical, is_technical, names_samples, names_something
from mirsieve.study.tables import ReadHints

MOST_REPLICATES = 4
_FEWEST_JOINED = 5  # samples, lest replicates or arms be taken for them
_WITHIN_REPLICATES, _BEYOND_REPLICATES = 0.25, 0.5  # standard deviations, in cycles
_POSITION = re.compile(r"[A-P]\d\d?|\d{1,3}")


@dataclass(frozen=True)
class Crossing:
    """How a column's values lie across the assays."""

    column: int
    n_levels: int
    crosses: bool  # an assay goes with several of its values, and a value with most assays
    repeats: int  # the commonest number of rows for a value and an assay
    is_regular: bool  # nearly all have that many
    says_samples: bool  # its heading does
    is_id: bool  # by its heading, or since the sample sheet lists its values
    is_technical: bool  # by its heading
    is_positional: bool  # its values could be wells, or count replicates
    is_text: bool

    @property
    def merit(self) -> tuple[int, ...]:
        """Among columns that cross the assays as samples would, the heading decides."""
        fits = self.crosses and self.repeats <= MOST_REPLICATES
        return (
            not self.is_technical,
            fits and self.is_id,
            self.says_samples and self.repeats <= 2 * MOST_REPLICATES,  # else a kind of sample
            fits and self.is_regular,
            self.says_samples,
            self.is_id or not self.is_positional,
            self.n_levels,
            self.is_text,
        )


def crossings(
    columns: Mapping[int, Texts], header: list[str], assays: Texts, hints: ReadHints
) -> list[Crossing]:
    """The columns that could name the samples, the likeliest first."""
    codes = _codes(assays)
    found = (_crossing(at, header[at], cells, codes, hints) for at, cells in columns.items())
    fitting = [one for one in found if one and (one.crosses or one.says_samples)]
    return sorted(fitting, key=lambda one: one.merit, reverse=True)


def _codes(cells: Texts) -> Ints:
    """Each cell's number among the distinct ones, or -1 for a blank."""
    codes, distinct = pd.factorize(cells)
    is_known = distinct != ""
    numbers: Ints = np.where(is_known, is_known.cumsum() - 1, -1)
    return numbers[codes]


def _crossing(
    column: int, heading: str, cells: Texts, assays: Ints, hints: ReadHints
) -> Crossing | None:
    codes, n_assays = _codes(cells), int(assays.max()) + 1
    is_known = (codes >= 0) & (assays >= 0)
    if not is_known.any() or codes.max() + 1 > is_known.sum() / min(n_assays, 1.5):
        return None
    pairs, sizes = np.unique(codes[is_known] * n_assays + assays[is_known], return_counts=True)
    _, assays_of_level = np.unique(pairs // n_assays, return_counts=True)
    typical = np.quantile(assays_of_level, 0.5, method="lower")
    levels = pd.unique(cells[is_known])
    says_samples = names_samples(heading)
    is_listed = 2 * len(hints.sample_ids.intersection(levels)) > len(levels)
    is_id = says_samples or is_listed or names_something(heading)
    if n_assays == 1 and not is_id and not is_text(levels[:50]):  # any numbers would cross it
        return None
    least = min(2, n_assays) if is_id else max(min(2, n_assays), n_assays / 2)
    repeats = int(np.bincount(sizes).argmax())
    return Crossing(
        column=column,
        n_levels=len(levels),
        crosses=bool(len(pairs) >= 1.5 * n_assays and typical >= least),
        repeats=repeats,
        is_regular=bool(np.mean(sizes == repeats) >= 0.8),
        says_samples=says_samples,
        is_id=is_id,
        is_technical=is_technical(heading) and not says_samples and not is_listed,
        is_positional=all(map(_POSITION.fullmatch, levels)),
        is_text=is_text(levels[:50]),
    )


def sample_columns(
    fields: Fields, candidates: list[Crossing], columns: dict[int, Texts], assays: Texts
) -> dict[int, Texts]:
    """The column that names the samples, then any that splits them; or none."""
    grid, hints = fields.grid, fields.hints
    if hints.sample_column:
        first = grid.require(hints.sample_column, "sample_column")
    elif candidates and not candidates[0].is_technical:
        first = candidates[0].column
    else:
        return {}
    samples = {first: columns[first] if first in columns else grid.column(first)}

    cts = [at for at in fields.measured if fields.behaviour(at) == "ct"]

    @cache
    def scatter() -> float:
        best = min(cts, key=fields.ranks.__getitem__)
        return scatter_of_repeats(rough_numbers(grid.column(best)), samples[first], assays)

    def may_split(one: Crossing) -> bool:
        heading = grid.header[one.column]
        if heading in hints.annotation_names or one.is_technical or one.column == first:
            return heading in hints.annotation_names
        if is_clinical(heading) or not cts:
            return is_clinical(heading) or not one.is_positional
        # Under an unknown heading, the Cts tell replicates from visits.
        return scatter() > (_BEYOND_REPLICATES if one.is_positional else _WITHIN_REPLICATES)

    parts = sorted(filter(may_split, candidates), key=lambda one: one.n_levels)
    others = {one.column: columns[one.column] for one in parts if one.column != first}
    if (second := _splitting(samples[first], assays, others)) is not None:
        samples[second] = columns[second]
    return samples


def _splitting(sample: Texts, assays: Texts, others: Mapping[int, Texts]) -> int | None:
    """The column, such as a tissue or a day, for each of whose values a sample has its assays."""
    rows = pd.DataFrame({"sample": _codes(sample), "assay": _codes(assays)})
    pairs = rows.drop_duplicates()
    if len(pairs) > 0.75 * len(rows):
        return None
    for column, cells in others.items():
        triples = rows.assign(level=_codes(cells)).drop_duplicates()
        parts = triples[triples["level"] >= 0].groupby(["sample", "level"]).size()
        n_assays = pairs.groupby("sample").size()
        is_whole = parts.div(n_assays, level="sample") >= 0.8
        is_shared = parts.index.get_level_values("level").nunique() <= len(parts) / 2
        if (
            is_shared
            and is_whole.mean() >= 0.9
            and (is_whole.groupby("sample").sum() > 1).mean() >= 1 / 3
        ):
            return column
    return None


def scatter_of_repeats(values: Floats, *keys: Texts | Ints) -> float:
    """The typical standard deviation of the values that share their keys; NaN if none do."""
    deviations = pd.Series(values).groupby(list(keys), sort=False).std().dropna()
    return float(deviations.median())


def taken_apart(names: Texts) -> tuple[Texts, Texts] | None:
    """The samples and the assays, where each well's one name holds both: ``P07 miR-21``."""
    codes, distinct = pd.factorize(names)
    for mark in " _":
        for cut in (str.partition, str.rpartition):
            halves = np.array([cut(name, mark)[::2] for name in distinct], dtype=object).T
            samples, assays = sorted(halves, key=mirna_share)
            n_samples, n_assays = (len(set(half) - {""}) for half in (samples, assays))
            is_crossed = n_samples >= _FEWEST_JOINED and len(distinct) > 0.7 * n_samples * n_assays
            if is_crossed and n_assays > 1 and not mirna_share(samples):
                return samples[codes], assays[codes]
    return None


def is_constant_within(cells: Texts, groups: Texts) -> bool:
    """Whether each group has one value, blanks aside, although some group has several rows."""
    codes, members = _codes(cells), _codes(groups)
    is_known = (codes >= 0) & (members >= 0)
    codes, members = codes[is_known], members[is_known]
    of_group = np.full(members.max(initial=0) + 1, -1)
    of_group[members] = codes
    return bool((of_group[members] == codes).all() and (of_group >= 0).sum() <= len(codes) / 2)
