"""Which way round a table is, and which column names its rows."""

import re
from collections import Counter
from itertools import compress

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.wording import quoted
from mirsieve.mirnas.names import assay_name, is_control, looks_like_mirna
from mirsieve.readers.cells.grid import Grid
from mirsieve.readers.cells.text import Texts, heading_words, is_numeral, is_text, mirna_share
from mirsieve.readers.layout.headings import (
    is_clinical,
    is_not_a_sample,
    is_summary_of_group,
    suggests_feature,
)
from mirsieve.readers.table import NoTableError, NotExpressionError, ReadHints

_MOST_CLASSES = 20
_FEWEST_CLINICAL_COLUMNS = 20
_SAMPLE_ID = re.compile(r"(sample|specimen|library|aliquot) ?(submitter )?(ids?|names?|barcode)?s?")
_ANY_ID = re.compile(
    r"(.* )?(id|barcode|accession|name)|code|number|no"
    r"|(patient|subject|case|donor|participant) ?(id|no|number)?"
)
_FEATURE_ID = re.compile(
    r"mi ?r|micro ?rna|gene|probe|feature|id ref|assay|symbol|transcript|target|detector"
)
_DIGITS = re.compile(r"\d+")
_SERIAL = re.compile(r"^[a-zA-Z]+\d{3,}$|\d{4}|^\D*(?<![a-zA-Z])\d")  # cand_7, P103; not FEV1
_NUMBERING = re.compile(r"[\W_]*\d+$")
# What follows an assay's name, with a group for each step away from what was measured.
_DERIVED = re.compile(
    r"[._ (]+(?:((?:c[tq][._ ])?(?:mean|avg|average)(?:[._ ]c[tq])?)"
    r"|(-?(?:d|delta|[\u0394\u2206])[._ ]?c[tq])"
    r"|(-?(?:d|delta|[\u0394\u2206]){2}[._ ]?c[tq])"
    r"|(2[\W_]+[d\u0394\u2206]{1,2}c[tq]|rq|fc|fold(?:[._ ]change)?)"
    r"|((?:c[tq][._ ])?(?:sd|sem|cv|std?[._ ]?dev)))[.)]?$",
    re.IGNORECASE,
)
_PUBLIC_ID = re.compile(r"tcga[-._]\w\w[-._]\w{4}|gsm\d+|[sed]rr\d+", re.IGNORECASE)


def feature_column(grid: Grid, hints: ReadHints) -> tuple[int | None, list[str]]:
    """The column that names features, or None if samples are in rows; and a note of any guess."""
    if grid.feature_column is not None:
        return grid.feature_column, []
    width = len(grid.header)
    edges = sorted({*range(min(width, 12)), width - 1})
    probes = dict(zip(edges, grid.probe(edges).T, strict=True))
    texts = [column for column in edges if is_text(probes[column])]
    shares = {column: mirna_share(probes[column]) for column in texts}
    down, across = max(shares.values(), default=0.0), mirna_share(grid.header)
    # Samples may be named after a miRNA too, as in a knock-out.
    if width > len(grid.rows) if min(across, down) > 0.5 else across > down:
        return None, []
    if down:
        # Names rather than accessions, and mature miRNAs rather than their precursors.
        def merit(column: int) -> tuple[bool, bool]:
            names = " ".join(probes[column])
            return bool(re.search("miR|-[35]p", names)), bool(re.search("(?i)mir|let", names))

        return max((column for column in texts if shares[column] >= 0.8 * down), key=merit), []

    is_wide = width >= _FEWEST_CLINICAL_COLUMNS and hints.annotation_names.isdisjoint(grid.header)
    if is_wide and is_text(grid.probe(list(range(width))).ravel()):
        raise NotExpressionError(
            f"{grid.name} has no miRNA names and more words than numbers. If it describes the "
            "samples, give it with `samples=`, and the table of miRNA levels as the expression."
        )
    named = [name for name in grid.header if name]
    only_numbers = all(map(is_numeral, named)) and not _are_serial_numbers(named)
    if not texts and (only_numbers or hints.sample_ids.issuperset(grid.header)):
        raise NoTableError(
            f"{grid.name} has numbers ({quoted(grid.probe(edges)[0], 3)}) but no names. "
            "Add a header row and a first column that name the samples and the miRNAs."
        )
    filled = [column for column in edges if grid.header[column] or any(probes[column])] or [0]
    first = texts[0] if texts and texts[0] <= filled[0] + 1 else filled[0]
    in_columns, reason = _guess_orientation(grid, hints, first, texts)
    way = "columns" if in_columns else "rows"
    note = f"No miRNA names were recognised. Samples were taken to be in {way}, {reason}."
    return first if in_columns else None, [note]


def _are_serial_numbers(names: list[str]) -> bool:
    return bool(names) and all(map(str.isdigit, names)) and len(set(names)) == len(names)


def _guess_orientation(
    grid: Grid, hints: ReadHints, first: int, texts: list[int]
) -> tuple[bool, str]:
    header, side = grid.header, grid.column(first)
    across = len(hints.sample_ids.intersection(header)) / len(header)
    down = max(
        len(hints.sample_ids.intersection(grid.column(column))) / len(side)
        for column in {first, *texts}
    )
    if across != down:
        return across > down, "where the sample sheet's ids are"
    for names, in_columns in ((header, False), (side, True)):
        if len(hints.assays.intersection(names)) > 1:
            return in_columns, "going by the name map"
        if hints.annotation_names.intersection(names):
            return in_columns, "to go with the label"
    for names, in_columns in ((header, True), (side, False)):
        if _PUBLIC_ID.match(names[-1]):
            return in_columns, "going by their ids"
        if suggests_feature(names[len(names) // 2]) and len(names) > 2:
            return not in_columns, "going by the features' names"
    if not any(header):
        return True, "since there is no header to name features"
    corner = heading_words(header[first])
    if _FEATURE_ID.match(corner) or _SAMPLE_ID.fullmatch(corner):
        return bool(_FEATURE_ID.match(corner)), f"going by the heading {header[first]!r}"
    if not texts and corner and not _ANY_ID.fullmatch(corner):
        return False, "since no column names the rows"
    return len(side) > len(header), "since features usually outnumber samples"


def id_column(columns: list[tuple[str, Texts]], hints: ReadHints) -> int | None:
    """Which of these named columns identifies the rows, if any does."""

    def merit(at: int) -> float:
        name, cells = columns[at]
        key, distinct = heading_words(name), set(cells) - {""}
        varied = len(distinct) / max(len(cells), 1)
        if not distinct:
            return 0
        # An id may repeat often, and its repeats are what must stay together.
        is_id = varied > 0.2 or len(distinct) > _MOST_CLASSES
        if _SAMPLE_ID.fullmatch(key) and is_id:
            rank = 5.0
        elif is_unnamed(name):
            # Unnamed numbers are most likely what is left of the row numbers.
            rank = 0.5 if all(map(is_numeral, distinct)) else 4 if is_id else 0.9
        elif _ANY_ID.fullmatch(key) and is_id:
            rank = 2 + varied
        else:
            is_label = name in hints.annotation_names
            rank = float(varied > 0.5 and is_text(cells[:50]) and not is_label)
        joins = len(distinct & hints.sample_ids) > len(distinct) / 2
        return rank + 5 * (joins and rank >= 1)

    merits = [merit(at) for at in range(len(columns))]
    return int(np.argmax(merits)) if any(merits) else None


def names_samples(heading: str) -> bool:
    """Whether a column with this heading holds the samples' ids."""
    return bool(_SAMPLE_ID.fullmatch(heading_words(heading)))


def is_unnamed(name: str) -> bool:
    """Whether a heading is blank, or what pandas or R puts in place of a blank."""
    return name in ("", "Unnamed: 0", "X", "...1", "index", "row_name")


def describes_samples(names: list[str], hints: ReadHints) -> Mask:
    """For the names along the feature axis, whether each is a fact about the samples instead."""
    asked_for = {name.casefold() for name in hints.annotation_names}
    stems = {name: _DIGITS.sub("", name) for name in names if not looks_like_mirna(name)}
    family_sizes = Counter(stems.values())
    # Hundreds of other names, outnumbering the miRNAs, are genes or probes.
    among_mirnas = len(stems) < len(set(names)) and len(stems) <= max(100, len(names) / 2)

    def describes(name: str) -> bool:
        if name.casefold() in asked_for:
            return True
        if name not in stems or family_sizes[stems[name]] > 20:
            return not name
        if is_control(name):
            return is_not_a_sample(name)  # a total goes; other controls can still normalise
        if suggests_feature(name) or name in hints.assays:
            return False
        # Probe ids and novel miRNAs are numbered in series; a lone word among miRNAs is not one.
        in_series = family_sizes[stems[name]] > 1 or _SERIAL.search(name)
        return is_unnamed(name) or is_clinical(name) or (among_mirnas and not in_series)

    is_other = np.array([describes(name) for name in names], dtype=bool)
    is_other |= _are_derived(names)
    return is_other


def _are_derived(names: list[str]) -> Mask:
    """Whether each is worked out from a rawer measure of the same assay: its SD, say, or dCt."""
    found = [_DERIVED.search(name) for name in names]
    if not any(found):
        return np.zeros(len(names), dtype=bool)
    steps = pd.Series([each.lastindex if each else 0 for each in found])
    assays = [assay_name(_DERIVED.sub("", name)) for name in names]
    return np.asarray(steps > steps.groupby(np.array(assays)).transform("min"), dtype=bool)


def are_samples(names: list[str]) -> Mask:
    """For the names along the sample axis, whether each is a sample's."""
    family_sizes = Counter(_NUMBERING.sub("", name) for name in names)
    is_summary = np.array([is_summary_of_group(name) for name in names], dtype=bool)
    # SD, SD.1, SD.2 have stable disease; "P1 mean", "P2 mean" are all the samples there are.
    is_other = [
        is_not_a_sample(name)
        and (family_sizes[name] == 1 or heading_words(name).startswith("ntc") or len(name) > 3)
        for name in names
    ]
    if is_summary.sum() > len(names) / 2:
        is_summary[:] = False
    if {"logFC", "P.Value"} <= set(names):
        is_summary |= np.isin(names, ["t", "B", "F"])  # the rest of limma's table
    # A whole arm of a study may go by a statistic's initials: FDR_1 to FDR_20, NTC1 to NTC20.
    least = max(6, len(names) / 4)
    arms = {stem for stem, size in family_sizes.items() if len(stem) == 3 and size >= least}
    in_arm = np.array([_NUMBERING.sub("", name) in arms for name in names], dtype=bool)
    return np.asarray(in_arm | (np.logical_not(is_other) & ~is_summary))


def sample_columns(grid: Grid, name_column: int) -> dict[int, str]:
    """The columns of numbers that are samples, with their names."""
    columns = [
        column
        for column in range(len(grid.header))
        if column > name_column or (column < name_column and not _numbers_the_rows(grid, column))
    ]
    numeric = {
        column: grid.header[column]
        for column, cells in zip(columns, grid.probe(columns).T, strict=True)
        # Label rows at the top of a short table could outvote the numbers.
        if not (is_text(cells) and is_text(cells[len(cells) // 2 :]))
    }
    # A column that is named like the samples is one, whatever has been typed into it.
    series = {_NUMBERING.sub("", name) for name in numeric.values()} - {"", *grid.header}
    named = {
        column: grid.header[column]
        for column in columns
        if column in numeric or _NUMBERING.sub("", grid.header[column]) in series
    }
    return dict(compress(named.items(), are_samples(list(named.values()))))


def _numbers_the_rows(grid: Grid, column: int) -> bool:
    """Whether a column left of the features' names is an id of theirs, not a sample."""
    if re.fullmatch(r"(?i)|x|id( ref)?|no?|nr|number|1", heading_words(grid.header[column])):
        return True
    return not column and list(grid.column(0)) == [str(row + 1) for row in range(len(grid.rows))]
