"""Which of the tables in a folder, archive or workbook are meant.

They may be versions of one table, parts of one, or neither.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations, compress
from pathlib import PurePosixPath

import numpy as np
import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.options.layout import NONE, Layout
from mirsieve.core.wording import counted, quoted
from mirsieve.guess.layout.draft import Choice, Draft
from mirsieve.guess.layout.headings import NO_MEASURE, measure_rank, names_wells
from mirsieve.guess.layout.sheets import NAME_COLUMNS, holds_expression
from mirsieve.guess.layout.wells import MARKS
from mirsieve.mirnas import match_mirnas
from mirsieve.mirnas.names import main_species
from mirsieve.study.cells.cycles import are_raw_cts
from mirsieve.study.cells.text import mirna_share
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.inputs import Opened, matching
from mirsieve.study.files.records import (
    LONG_TABLE,
    ExpressionTable,
    NoTableError,
    NotExpressionError,
    ReadHints,
)
from mirsieve.study.tables.layout import read_member, stacked_members

_MOST_ANSWERS = 8


@dataclass
class TableSearch:
    """One input, and what has become of its tables so far."""

    opened: Opened
    given: Layout
    hints: ReadHints
    grids: dict[str, Grid] = field(default_factory=dict)  # under their headers
    drafts: dict[str, Draft] = field(default_factory=dict)
    errors: dict[str, InputError] = field(default_factory=dict)
    evidence: list[str] = field(default_factory=list)
    questions: list[tuple[str, list[Choice]]] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A table of an input, or several put together, as read with its guessed layout."""

    names: list[str]
    table: ExpressionTable
    draft: Draft
    path: PurePosixPath | None = None  # of its one file


def choose_tables(search: TableSearch, is_meant: Callable[[ExpressionTable], bool]) -> list[str]:
    """The names of the tables that together are the one that is meant."""
    candidates = _read_all(search)
    faulty = [name for name in search.errors if _is_faulty(search, name)]
    if faulty and not any(map(_share_of_mirnas, candidates)):
        raise search.errors[faulty[0]]
    if not candidates:
        raise search.opened.nothing_fits(list(search.errors.values()))
    if search.given.tables is not None:
        if search.errors:
            raise next(iter(search.errors.values()))
        return _names(candidates)

    candidates = _without_versions(_with_most_mirnas(search, candidates), search.evidence)
    candidates = _with_parts_stacked(search, candidates)
    candidates.sort(key=lambda candidate: -candidate.table.values.size)
    if len(candidates) > 1:
        candidates = _narrowed(search, candidates, is_meant)
    for name in faulty:
        _account_for_fault(search, name, candidates)
    return candidates[0].names


def _names(candidates: list[Candidate]) -> list[str]:
    return [name for candidate in candidates for name in candidate.names]


def _share_of_mirnas(candidate: Candidate) -> float:
    return mirna_share(candidate.table.values.columns.to_numpy())


def _read_all(search: TableSearch) -> list[Candidate]:
    candidates = []
    hints = replace(search.hints, checks_names=False)
    for name in [name for name in search.opened.names if name in search.drafts]:
        try:
            table = read_member(search.opened, name, search.drafts[name].layout, hints)
        except InputError as error:
            search.errors[name] = error
        else:
            candidates.append(
                Candidate([name], table, search.drafts[name], search.grids[name].path)
            )
    return candidates


def _is_faulty(search: TableSearch, name: str) -> bool:
    """Whether a table that could not be read is one of miRNA levels."""
    is_other_kind = isinstance(search.errors[name], NoTableError)
    return not is_other_kind and name in search.grids and holds_expression(search.grids[name])


def _with_most_mirnas(search: TableSearch, candidates: list[Candidate]) -> list[Candidate]:
    """Tables that name miRNAs come before those that do not, unless those are samples' files."""
    shares = np.array(list(map(_share_of_mirnas, candidates)))
    has_many = shares >= shares.max() / 2
    named, others = list(compress(candidates, has_many)), list(compress(candidates, ~has_many))
    samples = _names([other for other in others if other.table.per_sample])
    if len(named) == 1 and len(samples) > 2:  # perhaps arrays, beside a list of their probes
        text = (
            f"In {search.opened.name}, {quoted(named[0].names)} names miRNAs, and {len(samples):,} "
            "tables of one sample each name none. Which are meant?"
        )
        search.questions.append((text, [_choice(search, named[0].names), _choice(search, samples)]))
    elif others:
        search.evidence.append(f"Few or no miRNAs are named in {quoted(_names(others))}.")
    return named


def _with_parts_stacked(search: TableSearch, candidates: list[Candidate]) -> list[Candidate]:
    """Samples' files, plates and cards as one candidate of each kind."""
    parts = [part for part in candidates if part.table.per_sample or _is_plate(part)]
    if len(candidates) > 1 and belong_together([part.table for part in candidates]):
        parts = candidates
    if parts:
        _check_none_lost(search, _names(parts))
    if len(parts) < 2:
        return candidates
    kinds = _by_kind(parts) if all(part.table.per_sample for part in parts) else [parts]
    rest = [candidate for candidate in candidates if candidate not in parts]
    return _without_versions([*rest, *(_stacked(search, kind) for kind in kinds)], search.evidence)


def _stacked(search: TableSearch, parts: list[Candidate]) -> Candidate:
    table = stacked_members(search.opened, [part.table for part in parts])
    return Candidate(_names(parts), table, parts[0].draft)


def _narrowed(
    search: TableSearch, candidates: list[Candidate], is_meant: Callable[[ExpressionTable], bool]
) -> list[Candidate]:
    """Those that have the outcome or join the sheet, if any does. Asks if several are left."""
    meant = [candidate for candidate in candidates if is_meant(candidate.table)] or candidates
    if len(meant) > 1:
        return _ask_which(search, meant)
    search.evidence.append(f"Only {quoted(meant[0].names, 2)} has the outcome or joins the sheet.")
    return meant


def _check_none_lost(search: TableSearch, names: list[str]) -> None:
    """Refuse a folder in which what looks like one more sample's or plate's file is unreadable."""
    endings = {PurePosixPath(name).suffix for name in names} - {""}
    headers = {tuple(search.grids[name].header) for name in names}
    for name, error in search.errors.items():
        has_ending = PurePosixPath(name).suffix in endings
        has_header = name in search.drafts and tuple(search.grids[name].header) in headers
        if has_header or (has_ending and not isinstance(error, NotExpressionError)):
            raise error


def _ask_which(search: TableSearch, candidates: list[Candidate]) -> list[Candidate]:
    """Ask, and return the candidates with that of the first answer first."""
    offered = candidates[:_MOST_ANSWERS]
    choices = [_choice(search, candidate.names) for candidate in offered]
    tables = [candidate.table for candidate in offered]
    sizes = ", ".join(
        "{} ({:,} x {:,})".format(table.source.name, *table.values.shape) for table in tables
    )
    text = f"{len(candidates)} tables fit: {sizes}. Which is meant?"
    if len({candidate.table.source.format for candidate in candidates}) == 1:
        if _hold_other_samples(candidates):
            meaning = "All: each holds other samples, and the column 'source' will name its table"
            choices.insert(0, _choice(search, _names(candidates), meaning))
            candidates = [_stacked(search, candidates), *candidates]
        else:
            choices.append(_choice(search, _names(candidates), "Read them all, as one table"))
    search.questions.append((text, choices))
    return candidates


def _hold_other_samples(candidates: list[Candidate]) -> bool:
    """Whether wide tables share miRNAs and no sample, as with a worksheet for each class."""
    tables = [candidate.table.values for candidate in candidates]
    ids = [name for table in tables for name in set(table.index)]
    return (
        all(len(one.names) == 1 and one.draft.layout.shape == "wide" for one in candidates)
        and len(set(ids)) == len(ids)
        and all(table.columns.isin(tables[0].columns).mean() > 0.5 for table in tables)
    )


def _account_for_fault(search: TableSearch, name: str, candidates: list[Candidate]) -> None:
    """A sound table stands in for a faulty one unasked only if that is a copy of it, or a scrap."""
    grid, error, chosen = search.grids[name], search.errors[name], candidates[0]
    side = max(grid.text(list(range(min(NAME_COLUMNS, len(grid.header))))).T, key=mirna_share)
    names, values = {*grid.header, *side} - {""}, chosen.table.values
    lacked = names.difference(values.index, values.columns, chosen.table.annotations)
    is_copy = len(lacked) <= 1 + len(names) / 20
    is_scrap = 2 * len(grid.rows) * len(grid.header) < values.size and len(chosen.names) == 1
    # An instrument's workbook holds its curves and its summaries beside the wells.
    is_of_run = _is_plate(chosen) and any(search.grids[n].path == grid.path for n in chosen.names)
    if is_copy or is_scrap or (is_of_run and grid.header != chosen.draft.grid.header):
        search.evidence.append(f"Passed over a table that cannot be read. {error}")
    elif len(candidates) == 1:
        choice = _choice(search, chosen.names, f"Read {quoted(chosen.names, 2)} without it")
        search.questions.append((f"{error} Or is another table meant?", [choice]))


def _choice(search: TableSearch, names: list[str], meaning: str = "") -> Choice:
    """The answer that reads these tables and no other."""
    keys = {"tables": table_patterns(search.opened, names), "skip_tables": ["*"]}
    return meaning or f"Read {quoted(names, 2)}", keys


def table_patterns(opened: Opened, names: Sequence[str]) -> list[str]:
    """Many tables' names as one pattern, if that fits them and no other."""
    if len(names) <= 2:
        return list(names)
    start = os.path.commonprefix(list(names))  # noqa: RUF071
    end = os.path.commonprefix([name[len(start) :][::-1] for name in names])[::-1]  # noqa: RUF071
    for pattern in ("*", f"*{PurePosixPath(end).suffix}", f"*{end}", f"{start}*{end}"):
        if set(matching(opened, [pattern])) == set(names):
            return [pattern]
    return list(names)


def _is_plate(candidate: Candidate) -> bool:
    """Whether a table is an instrument's export, of which a study may fill several."""
    grid, layout = candidate.draft.grid, candidate.draft.layout
    has_fields = any(map(names_wells, grid.header)) or not MARKS.isdisjoint(grid.keys)
    return layout.shape == "long" and (has_fields or layout.mirna_column == NONE)


def _without_versions(candidates: list[Candidate], evidence: list[str]) -> list[Candidate]:
    """Of tables with the same samples and miRNAs, keep the first of equals, or the rawest."""
    if (
        len({id(candidate.draft) for candidate in candidates}) == 1
        and candidates[0].draft.is_one_sample
    ):
        return candidates
    kept: list[Candidate] = []
    needless: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)
    for candidate in sorted(candidates, key=_derivation_rank):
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


def _by_kind(parts: list[Candidate]) -> list[list[Candidate]]:
    """Samples' files apart by kind, where each sample has several: counts and RPM, say."""
    kinds: defaultdict[tuple[object, ...], list[Candidate]] = defaultdict(list)
    in_first = set(parts[0].table.values.columns)
    for part in parts:
        if part.draft.layout.shape == "long":
            return [parts]
        shares_mirnas = not in_first.isdisjoint(part.table.values.columns.to_numpy())
        kinds[*_derivation_rank(part), shares_mirnas].append(part)
    sizes = set(map(len, kinds.values()))
    return list(kinds.values()) if len(sizes) == 1 and min(sizes) > 1 else [parts]


def _derivation_rank(candidate: Candidate) -> tuple[int, bool]:
    """Lowest for the measure that others are computed from: a well's Ct, or whole counts."""
    headings = candidate.draft.layout.value_column or ()
    rank = min((measure_rank(str(heading)) for heading in headings), default=NO_MEASURE)
    return rank, bool((np.nan_to_num(candidate.table.values.to_numpy()) % 1).any())


def _why_needless(candidate: Candidate, other: Candidate) -> str:
    """How a table only repeats another, which is at least as raw; or nothing."""
    ours, theirs = candidate.table.values, other.table.values
    is_same_file = candidate.path == other.path
    # Two samples' files may hold equal values, and neither is needless. Only another kind of
    # table in the same file can repeat a sample's.
    is_another_sample = candidate.draft is other.draft or not is_same_file
    if candidate.table.per_sample and is_another_sample:
        return ""
    rank, has_fractions = _derivation_rank(candidate)
    other_rank, other_has_fractions = _derivation_rank(other)
    if is_same_file and _is_plate(other) and rank > other_rank:
        return _relation_to_plate(candidate, theirs)
    if set(ours.index) != set(theirs.index) or set(ours.columns) != set(theirs.columns):
        return ""
    if _have_equal_values(ours, theirs):
        return "has the same values as"
    is_later_measure = rank != NO_MEASURE and rank > other_rank  # as RQ is, beside Ct
    is_normalised = has_fractions and not other_has_fractions  # as RPM are, beside counts
    if is_later_measure or is_normalised:
        return "has the same samples and miRNAs as the rawer"
    return ""


def _relation_to_plate(candidate: Candidate, wells: pd.DataFrame) -> str:
    """What another sheet of an instrument's workbook is to its wells; or nothing."""
    if _derivation_rank(candidate)[0] == NO_MEASURE and any(
        map(names_wells, candidate.draft.grid.header)
    ):
        return "holds the curves or the setup of"
    # A summary may list the controls too, or leave out the reference.
    values = candidate.table.values
    shared = min(values.index.isin(wells.index).mean(), values.columns.isin(wells.columns).mean())
    return "summarises the wells of" if shared > 0.5 else ""


def _have_equal_values(*tables: pd.DataFrame) -> bool:
    """Whether two tables differ only in the order of their rows and columns."""
    first, second = (
        table.sort_index(kind="stable").sort_index(axis=1, kind="stable") for table in tables
    )
    return first.shape == second.shape and np.allclose(first, second, atol=0, equal_nan=True)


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
