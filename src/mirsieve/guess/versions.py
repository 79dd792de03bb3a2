"""How several expression tables stand to each other: versions of one, parts of one, or neither."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from mirsieve.core.options.layout import NONE
from mirsieve.core.wording import counted, quoted
from mirsieve.guess.draft import Draft
from mirsieve.guess.fields import NO_MEASURE, measure_rank
from mirsieve.guess.headings import names_wells
from mirsieve.guess.wells import MARKS
from mirsieve.mirnas import match_mirnas
from mirsieve.mirnas.names import main_species
from mirsieve.study.cells.cycles import are_raw_cts
from mirsieve.study.files.records import LONG_TABLE, ExpressionTable


@dataclass(frozen=True, eq=False)
class Candidate:
    """A table of an input, or several put together, as read with its guessed layout."""

    names: list[str]
    table: ExpressionTable
    draft: Draft
    path: PurePosixPath | None = None  # of its one file


def is_plate(candidate: Candidate) -> bool:
    """Whether a table is an instrument's export, of which a study may fill several."""
    grid, layout = candidate.draft.grid, candidate.draft.layout
    has_fields = any(map(names_wells, grid.header)) or not MARKS.isdisjoint(grid.keys)
    return layout.shape == "long" and (has_fields or layout.mirna_column == NONE)


def without_versions(candidates: list[Candidate], evidence: list[str]) -> list[Candidate]:
    """Of tables with the same samples and miRNAs, keep the first of equals, or the rawest."""
    if len({id(each.draft) for each in candidates}) == 1 and candidates[0].draft.is_one_sample:
        return candidates
    kept: list[Candidate] = []
    needless: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for candidate in sorted(candidates, key=_rawness):
        for other in kept:
            if reason := _why_needless(candidate, other):
                needless[reason].append((quoted(candidate.names, 2), quoted(other.names, 2)))
                break
        else:
            kept.append(candidate)
    for reason, ((name, other_name), *more) in needless.items():
        likewise = f" Likewise {counted(len(more), 'other table')}." if more else ""
        evidence.append(f"{name} {reason} {other_name}.{likewise}")
    return [candidate for candidate in candidates if candidate in kept]


def by_kind(parts: list[Candidate]) -> list[list[Candidate]]:
    """Samples' files apart by kind, where each sample has several: counts and RPM, say."""
    kinds: defaultdict[tuple[object, ...], list[Candidate]] = defaultdict(list)
    for part in parts:
        if part.draft.layout.shape == "long":
            return [parts]
        shares_mirnas = part.table.values.columns.isin(parts[0].table.values.columns).any()
        kinds[*_rawness(part), shares_mirnas].append(part)
    sizes = set(map(len, kinds.values()))
    return list(kinds.values()) if len(sizes) == 1 and min(sizes) > 1 else [parts]


def _rawness(candidate: Candidate) -> tuple[int, bool]:
    """Lowest for the measure that others are computed from: a well's Ct, or whole counts."""
    headings = candidate.draft.layout.value_column or ()
    rank = min((measure_rank(str(heading)) for heading in headings), default=NO_MEASURE)
    return rank, bool((np.nan_to_num(candidate.table.values.to_numpy()) % 1).any())


def _why_needless(candidate: Candidate, other: Candidate) -> str:
    """How a table only repeats another, which is at least as raw; or nothing."""
    ours, theirs = candidate.table.values, other.table.values
    is_same_file = candidate.path == other.path
    if candidate.table.per_sample and (candidate.draft is other.draft or not is_same_file):
        return ""
    rank, has_fractions = _rawness(candidate)
    other_rank, other_has_fractions = _rawness(other)
    if is_same_file and is_plate(other) and rank > other_rank:
        if rank == NO_MEASURE and any(map(names_wells, candidate.draft.grid.header)):
            return "holds the curves or the setup of"
        # Its summaries may list the controls too, or leave out the reference.
        shared = min(ours.index.isin(theirs.index).mean(), ours.columns.isin(theirs.columns).mean())
        return "summarises the wells of" if shared > 0.5 else ""
    if set(ours.index) != set(theirs.index) or set(ours.columns) != set(theirs.columns):
        return ""
    if ours.shape == theirs.shape and np.allclose(
        _sorted(ours), _sorted(theirs), atol=0, equal_nan=True
    ):
        return "has the same values as"
    is_derived = other_rank < rank < NO_MEASURE or (has_fractions and not other_has_fractions)
    return "has the same samples and miRNAs as the rawer" if is_derived else ""


def _sorted(values: pd.DataFrame) -> pd.DataFrame:
    return values.sort_index(kind="stable").sort_index(axis=1, kind="stable")


def belong_together(tables: Sequence[ExpressionTable]) -> bool:
    """Whether tables given one by one are parts of one, rather than cohorts of their own.

    They are if each is one sample's, or if the same samples' assays are spread over them.
    """
    if all(table.per_sample for table in tables):
        return True
    pairs = combinations([table.values for table in tables], 2)
    if all(table.source.format == LONG_TABLE for table in tables):
        return any(_share_samples_not_assays(*pair) for pair in pairs)
    return all(table.has_ids for table in tables) and all(_are_cards(*pair) for pair in pairs)


def _share_samples_not_assays(first: pd.DataFrame, other: pd.DataFrame) -> bool:
    n_shared = len(set(first.columns).intersection(other.columns))
    fewest = min(first.shape[1], other.shape[1])
    return n_shared < 0.8 * fewest and bool(first.index.isin(other.index).any())


def _are_cards(first: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Wide tables may be stages or species of a study, so more is asked of them."""
    return (
        set(first.index) == set(other.index)
        and are_raw_cts(first.to_numpy())
        and are_raw_cts(other.to_numpy())
        and main_species(first.columns) == main_species(other.columns)
        and 4 * len(match_mirnas(first.columns, other.columns))
        < min(first.shape[1], other.shape[1])
    )
