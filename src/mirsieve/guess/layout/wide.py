"""Guessing the layout of a wide table, which has a row or a column for each sample.

First which way round it is; then which of its rows and columns are miRNAs, ids or annotations.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Ints, Mask
from mirsieve.core.errors import mention
from mirsieve.core.options.layout import NONE
from mirsieve.core.wording import quoted
from mirsieve.guess.layout.draft import Choice, Draft, places
from mirsieve.guess.layout.fields import mirna_column
from mirsieve.guess.layout.headings import (
    is_clinical,
    is_statistic,
    is_unnamed,
    names_features,
    names_ids,
    series_of,
)
from mirsieve.guess.layout.non_samples import MOST_COMPARED, find_non_samples, other_measures
from mirsieve.guess.statistics import (
    evenly_spaced,
)
from mirsieve.mirnas.names import assay_name, is_control, looks_like_mirna
from mirsieve.study.cells.text import Texts, heading_words, is_gap, is_numeral, is_text, mirna_share
from mirsieve.study.files.grid import Grid
from mirsieve.study.files.header import (
    DIGITS,
    names_samples,
    row_numbers,
    stray_cells,
    suggests_feature,
)
from mirsieve.study.files.records import NoTableError, NotExpressionError, ReadHints
from mirsieve.study.tables.wide import (
    check_size,
    mirna_column_of,
    row_names,
    sample_headings,
)

# The headings of columns that number the miRNAs.
_NUMBERINGS = ("", "x", "id", "id ref", "n", "no", "nr", "number", "1", "well")


_MOST_CLASSES = 20  # a column with more different values holds ids
_FEWEST_CLINICAL_COLUMNS = 20  # of words, for a table to be refused as a sample sheet
_PUBLIC_ID = re.compile(r"tcga[-._]\w\w[-._]\w{4}|gsm\d+|[sed]rr\d+", re.IGNORECASE)
_SERIAL = re.compile(r"^[a-zA-Z]+\d{3,}$|\d{4}|^\D*(?<![a-zA-Z])\d")  # cand_7, P103; not FEV1
# What follows an assay's name, with a group for each step away from what was measured.
_DERIVED = re.compile(
    r"[._ (]+(?:((?:c[tq][._ ])?(?:mean|avg|average)(?:[._ ]c[tq])?)"
    r"|(-?(?:d|delta|[\u0394\u2206])[._ ]?c[tq])"
    r"|(-?(?:d|delta|[\u0394\u2206]){2}[._ ]?c[tq])"
    r"|(2[\W_]+[d\u0394\u2206]{1,2}c[tq]|rq|fc|fold(?:[._ ]change)?)"
    r"|((?:c[tq][._ ])?(?:sd|sem|cv|std?[._ ]?dev)))[.)]?$",
    re.IGNORECASE,
)


# Which way round the table is


def guess_orientation(draft: Draft) -> None:
    """Decide ``samples_in`` and, for samples in columns, ``mirna_column``."""
    grid, layout = draft.grid, draft.layout
    has_mirna_column = grid.feature_column is not None or layout.mirna_column is not None
    if has_mirna_column:
        draft.decide(samples_in="columns")
    elif layout.sample_column is not None:
        draft.decide(samples_in="rows")
    elif layout.measure is not None or layout.sample_row is not None:
        draft.decide(samples_in="columns")
    if draft.layout.samples_in != "rows" and not has_mirna_column:
        _look_for_mirnas(draft)


def _look_for_mirnas(draft: Draft) -> None:
    """Orient a table by whether its header or a column at its edge names more miRNAs."""
    grid, width = draft.grid, len(draft.grid.header)
    edges = sorted({*range(min(width, 12)), width - 1})
    probes = dict(zip(edges, grid.probe(edges).T, strict=True))
    texts = {column: cells for column, cells in probes.items() if is_text(cells)}
    down, across = max(map(mirna_share, texts.values()), default=0.0), mirna_share(grid.header)
    in_rows = across > down
    if min(across, down) > 0.5:  # samples may be named like miRNAs too, as in a knock-out
        ids = draft.hints.sample_ids
        listed = [len(ids.intersection(names)) for names in (grid.column(0), grid.header)]
        in_rows = (listed[0], width) > (listed[1], len(grid.rows))
    if in_rows and draft.layout.samples_in is None:
        draft.decide("The header names miRNAs.", samples_in="rows")
    elif (column := mirna_column(texts)) is not None:
        place = draft.place(column)
        draft.decide(f"Column {place!r} names miRNAs.", samples_in="columns", mirna_column=place)
    elif not texts and _is_bare(draft):
        _guess_bare(draft)
    else:
        _guess_without_mirnas(draft, probes, list(texts))


def _is_bare(draft: Draft) -> bool:
    """Whether the table has numbers and no names."""
    named = [name for name in draft.grid.header if name]
    are_serial = bool(named) and all(map(str.isdigit, named)) and len(set(named)) == len(named)
    if draft.layout.mirna_names is not None:
        return True
    is_listed = draft.hints.sample_ids.issuperset(draft.grid.header)
    return is_listed or (all(map(is_numeral, named)) and not are_serial)


def _guess_bare(draft: Draft) -> None:
    if draft.layout.mirna_names is None:
        numbers = quoted(draft.grid.cells.row(draft.grid.rows[0]), 3)
        raise NoTableError(
            f"{draft.grid.name} has numbers ({numbers}) "
            "but no names. Give the file that lists the miRNAs, as in "
            f"{mention('layout', 'mirna_names=names.csv')}, or add a header and a first column."
        )
    rows: Choice = ("Each row is a sample", {"samples_in": "rows"})
    if draft.layout.samples_in is None:
        draft.ask(
            "names neither its rows nor its columns.",
            [rows, ("Each column is", {"samples_in": "columns"})],
        )
    if draft.layout.samples_in == "columns":
        draft.decide(mirna_column=NONE)


def _guess_without_mirnas(draft: Draft, probes: dict[int, Texts], texts: list[int]) -> None:
    grid, hints = draft.grid, draft.hints
    width = len(grid.header)
    is_wide = width >= _FEWEST_CLINICAL_COLUMNS and hints.annotation_names.isdisjoint(grid.header)
    if is_wide and is_text(grid.probe(list(range(width))).ravel()):
        raise NotExpressionError(
            f"{grid.name} has no miRNA names and more words than numbers. If it describes the "
            "samples, give it with `samples=`, and the table of miRNA levels as the expression."
        )
    side = _column_of_row_names(grid, probes, texts)
    if draft.layout.samples_in is None:
        if sign := _sign_from_user(draft, side, texts) or _sign_from_names(grid, side, texts):
            way = "columns" if sign.in_columns else "rows"
            evidence = f"No miRNA names were recognised. Samples are in {way}, {sign.why}."
            draft.decide(evidence, samples_in=way)
        else:
            choices: list[Choice] = [
                (f"The columns: {quoted(grid.header[side + 1 :], 2)}", {"samples_in": "columns"}),
                (f"The rows: {quoted(probes[side][:2])}", {"samples_in": "rows"}),
            ]
            text = "has no miRNA names that are known. Which are its samples?"
            draft.ask(text, choices if len(grid.rows) > width else choices[::-1])
    if draft.layout.samples_in == "columns":
        draft.decide(mirna_column=draft.place(side))


def _column_of_row_names(grid: Grid, probes: dict[int, Texts], texts: list[int]) -> int:
    """A column of words, if the table starts with one; otherwise its first column."""
    first = next((n for n, cells in probes.items() if grid.header[n] or any(cells)), 0)
    if not texts or min(texts) > first + 1:
        return first
    # Names rather than classes, which repeat.
    return min(texts, key=lambda column: 2 * len(set(probes[column])) <= len(probes[column]))


class _Sign(NamedTuple):
    in_columns: bool  # whether the samples are
    why: str  # as the end of a sentence


def _sign_from_user(draft: Draft, side: int, texts: list[int]) -> _Sign | None:
    """The orientation that the sample sheet, a name map or a named column shows."""
    grid, hints = draft.grid, draft.hints
    across = len(hints.sample_ids.intersection(grid.header)) / len(grid.header)
    n_down = max(len(hints.sample_ids.intersection(grid.column(n))) for n in {side, *texts})
    if across != (down := n_down / len(grid.rows)):
        return _Sign(across > down, "where the sample sheet's ids are")
    for names, in_columns in ((grid.header, False), (grid.column(side), True)):
        if len(hints.assays.intersection(names)) > 1:
            return _Sign(in_columns, "going by the name map")
        if hints.annotation_names.intersection(names):
            return _Sign(in_columns, "to go with the label")
    return None


def _sign_from_names(grid: Grid, side: int, texts: list[int]) -> _Sign | None:
    """The orientation that the table's own names show."""
    names_down, corner = grid.column(side), grid.header[side]
    for names, in_columns in ((grid.header, True), (names_down, False)):
        if _PUBLIC_ID.match(names[-1]):
            return _Sign(in_columns, "going by their ids")
        if suggests_feature(names[len(names) // 2]) and len(names) > 2:
            return _Sign(not in_columns, "going by the features' names")
    if not any(grid.header):
        return _Sign(True, "since there is no header to name features")
    if names_features(corner) or names_samples(corner):
        return _Sign(names_features(corner), f"going by the heading {corner!r}")
    could_be_ids = len(set(names_down)) == len(names_down) and all(map(str.isdigit, names_down))
    if not texts and not could_be_ids:
        return _Sign(False, "since no column names the rows")
    return None


# Ids and annotations among the miRNAs


def id_column(columns: list[tuple[str, Texts]], hints: ReadHints) -> int | None:
    """Which of these named columns identifies the rows, if any does."""
    merits = [
        _merit_as_ids(*column, position == 0, hints) for position, column in enumerate(columns)
    ]
    return int(np.argmax(merits)) if any(merits) else None


def _merit_as_ids(heading: str, cells: Texts, is_first: bool, hints: ReadHints) -> float:
    """0 for a column that holds no ids. Only the order of the other merits matters."""
    distinct = set(cells) - {""}
    if not distinct:
        return 0
    merit = _merit_of_heading(heading, cells, hints)
    is_in_sheet = len(distinct & hints.sample_ids) > len(distinct) / 2
    if is_in_sheet and merit >= 1:
        return merit + 5
    is_key = is_first and len(distinct) == len(cells) and not is_clinical(heading)
    return 0.8 if not merit and is_in_sheet and is_key else merit  # numbers, in any language


def _merit_of_heading(heading: str, cells: Texts, hints: ReadHints) -> float:
    """From 5 for a column headed as the samples, down to 1 for any varied text."""
    distinct = set(cells) - {""}
    variety = len(distinct) / len(cells)
    # An id may repeat often, and its repeats are what must stay together.
    is_varied = variety > 0.2 or len(distinct) > _MOST_CLASSES
    if names_samples(heading) and is_varied:
        return 5
    if is_unnamed(heading):
        if all(map(is_numeral, distinct)):
            return 0.5  # most likely what is left of the row numbers
        return 4 if is_varied else 0.9
    if names_ids(heading) and is_varied:
        return 2 + variety
    return float(variety > 0.5 and is_text(cells[:50]) and heading not in hints.annotation_names)


def describes_samples(names: list[str], hints: ReadHints, controls: Collection[str] = ()) -> Mask:
    """For the names along the feature axis, whether each is a fact about the samples instead."""
    stems = {name: DIGITS.sub("", name) for name in set(names) if not looks_like_mirna(name)}
    family_sizes = Counter(stems.values())
    # Hundreds of other names, outnumbering the miRNAs, are genes or probes.
    among_mirnas = len(stems) < len(set(names)) and len(stems) <= max(100, len(names) / 2)

    def describes(name: str) -> bool:
        if name not in stems or family_sizes[stems[name]] > 20:
            return not name
        if is_control(name):
            return is_statistic(name)  # a total goes; other controls can still normalise
        if suggests_feature(name) or name in hints.assays or name in controls:
            return False
        # Probe ids and novel miRNAs are numbered in series; a lone word among miRNAs is not one.
        in_series = family_sizes[stems[name]] > 1 or _SERIAL.search(name)
        return is_unnamed(name) or is_clinical(name) or (among_mirnas and not in_series)

    others = set(filter(describes, dict.fromkeys(names)))
    is_other = np.array([name in others for name in names], dtype=bool)
    is_other |= _are_derived(names) | hints.are_annotations(names)
    return is_other


def _are_derived(names: list[str]) -> Mask:
    """Whether each is worked out from a rawer measure of the same assay: its SD, say, or dCt."""
    if not any(map(_DERIVED.search, set(names))):
        return np.zeros(len(names), dtype=bool)
    matches = [_DERIVED.search(name) for name in names]
    steps = pd.Series([match.lastindex if match else 0 for match in matches])
    assays = [assay_name(_DERIVED.sub("", name)) for name in names]
    return np.asarray(steps > steps.groupby(np.array(assays)).transform("min"), dtype=bool)


# A row for each sample


def guess_rows(draft: Draft) -> None:
    """Complete the layout of a table whose header names the miRNAs."""
    grid, hints, layout = draft.grid, draft.hints, draft.layout
    numbers = np.arange(len(grid.header)) + 1
    is_stray = _strays(draft)
    is_other = describes_samples(grid.header, hints) if any(grid.header) else is_stray.copy()
    given = draft.columns("sample_column")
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
        _guess_skipped_rows(draft, given, columns)


def _guess_skipped_rows(draft: Draft, id_columns: list[int], columns: Ints) -> None:
    """Decide the rows that hold statistics, units or stray cells."""
    grid = draft.grid
    ids = grid.column(id_columns[0]) if id_columns else np.full(len(grid.rows), "", dtype=object)
    some = evenly_spaced(columns, _n_compared(len(ids)))
    is_skipped = find_non_samples(
        draft, ids.tolist(), lambda: draft.numbers(grid, some).values, draft.hints.sample_ids
    )
    top = grid.cells.text(grid.rows[:1], some)[0]
    if len(ids) > 1 and not any(is_numeral(cell) or is_gap(cell) for cell in top):
        is_skipped[0] = True  # units, under the header
    for row in np.flatnonzero((ids == "") & ~is_skipped).tolist() if id_columns else ():
        cells = [cell for cell in grid.cells.row(grid.rows[row]) if cell]
        if 2 * sum(map(is_numeral, cells)) < len(columns):
            is_skipped[row] = True
            draft.evidence += [stray_cells(grid, len(cells), row, cells[0])] if cells else []
    if is_skipped.any():
        draft.decide(skip_rows=places(ids.tolist(), row_numbers(grid.cells)[grid.rows], is_skipped))


def _n_compared(n_samples: int) -> int:
    """How many miRNAs to judge samples by, so that large tables stay quick."""
    return max(20, min(MOST_COMPARED, 100_000 // n_samples))


# A column for each sample


def guess_columns(draft: Draft) -> None:
    """Complete the layout of a table in which one column names the miRNAs."""
    grid, layout = draft.grid, draft.layout
    name_column = mirna_column_of(grid, layout)
    names = row_names(grid, name_column)
    headings = sample_headings(grid, name_column, layout.measure)
    if layout.shape == "per_sample" and layout.value_column is not None:
        samples = dict.fromkeys(draft.columns("value_column"), "")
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
    body = replace(body, rows=evenly_spaced(body.rows, _n_compared(len(columns))))
    ids = [samples[column] for column in columns]
    is_skipped = np.zeros(len(grid.header), dtype=bool)
    is_skipped[list(headings)] = True

    is_skipped[columns] = find_non_samples(
        draft,
        ids,
        lambda: draft.numbers(body, columns).values.T,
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
    some = columns[:9] if is_unsure.sum() > MOST_COMPARED else evenly_spaced(columns, 40)
    if is_unsure.any():
        parsed = draft.numbers(grid.keeping(is_unsure), some)
        is_other[is_unsure] = parsed.is_word.sum(axis=1) > np.isfinite(parsed.values).sum(axis=1)

    labels = grid.keeping(is_other).text(columns)
    is_annotation = is_other.copy()
    is_annotation[is_other] = (labels != "").any(axis=1)
    if empty_rows := places(names.tolist(), numbers, is_other & ~is_annotation):
        draft.decide(skip_rows=empty_rows)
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
    numeric = {column for column, cells in probes.items() if not _is_text_to_the_end(cells)}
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


def _is_text_to_the_end(cells: Texts) -> bool:
    """The lower half counts too, since label rows could outvote a short table's numbers."""
    return is_text(cells) and is_text(cells[len(cells) // 2 :])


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
            draft.evidence.append(
                stray_cells(grid, len(cells), row, grid.column(beyond[column])[row])
            )
    return is_stray
