"""Which way round a table is, and which column names its rows."""

import re

import numpy as np

from mirsieve.core.decisions import Decision
from mirsieve.core.wording import quoted
from mirsieve.study.cells.text import Texts, is_numeral, is_text, mirna_share
from mirsieve.study.grid import Grid
from mirsieve.study.headings import (
    is_clinical,
    is_unnamed,
    names_features,
    names_samples,
    names_something,
    suggests_feature,
)
from mirsieve.study.tables import NoTableError, NotExpressionError, ReadHints

_NO_NAMES = "since no column names the rows"
_BY_SHAPE = "since features usually outnumber samples"
_MOST_CLASSES = 20
_FEWEST_CLINICAL_COLUMNS = 20
_PUBLIC_ID = re.compile(r"tcga[-._]\w\w[-._]\w{4}|gsm\d+|[sed]rr\d+", re.IGNORECASE)


def feature_column(grid: Grid, hints: ReadHints) -> tuple[int | None, list[Decision]]:
    """The column that names features, or None if samples are in rows; and a note of any guess."""
    if hints.mirna_column and grid.sheet is None:
        return grid.require(hints.mirna_column, "mirna_column"), []
    if grid.feature_column is not None or hints.sample_column:
        return grid.feature_column, []
    width = len(grid.header)
    edges = sorted({*range(min(width, 12)), width - 1})
    probes = dict(zip(edges, grid.probe(edges).T, strict=True))
    texts = [column for column in edges if is_text(probes[column])]
    down = max((mirna_share(probes[column]) for column in texts), default=0.0)
    across = mirna_share(grid.header)
    if min(across, down) > 0.5:  # samples may be named like miRNAs too, as in a knock-out
        listed = [len(hints.sample_ids.intersection(ids)) for ids in (grid.column(0), grid.header)]
        in_rows = (listed[0], width) > (listed[1], len(grid.rows))
    else:
        in_rows = across > down
    if in_rows:
        return None, []
    if down:
        return mirna_column({column: probes[column] for column in texts}), []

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
    # Names rather than classes, which repeat.
    texts.sort(key=lambda column: 2 * len(set(probes[column])) <= len(probes[column]))
    first = texts[0] if texts and min(texts) <= filled[0] + 1 else filled[0]
    in_columns, reason = _guess_orientation(grid, hints, first, texts)
    way = "columns" if in_columns else "rows"
    evidence = f"No miRNA names were recognised. Samples were taken to be in {way}, {reason}."
    other = "sample_column" if in_columns else "mirna_column"
    decision = Decision(
        "format",
        evidence,
        other,
        None,
        (grid.label(first),),
        sure=reason not in (_NO_NAMES, _BY_SHAPE),
    )
    return first if in_columns else None, [decision]


def mirna_column(probes: dict[int, Texts]) -> int | None:
    """The column that holds miRNAs: names rather than accessions, mature rather than precursors."""
    shares = {column: mirna_share(cells) for column, cells in probes.items()}

    def merit(column: int) -> tuple[bool, bool]:
        names = " ".join(probes[column])
        return bool(re.search("miR|-[35]p", names)), bool(re.search("(?i)mir|let", names))

    least = 0.8 * max(shares.values(), default=0)
    return max((at for at, share in shares.items() if share >= least > 0), key=merit, default=None)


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
    corner = header[first]
    if names_features(corner) or names_samples(corner):
        return names_features(corner), f"going by the heading {corner!r}"
    if not texts and corner and not names_something(corner):
        return False, _NO_NAMES
    return len(side) > len(header), _BY_SHAPE


def id_column(columns: list[tuple[str, Texts]], hints: ReadHints) -> int | None:
    """Which of these named columns identifies the rows, if any does."""

    def merit(at: int) -> float:
        name, cells = columns[at]
        distinct = set(cells) - {""}
        varied = len(distinct) / max(len(cells), 1)
        if not distinct:
            return 0
        # An id may repeat often, and its repeats are what must stay together.
        is_id = varied > 0.2 or len(distinct) > _MOST_CLASSES
        if names_samples(name) and is_id:
            rank = 5.0
        elif is_unnamed(name):
            # Unnamed numbers are most likely what is left of the row numbers.
            rank = 0.5 if all(map(is_numeral, distinct)) else 4 if is_id else 0.9
        elif names_something(name) and is_id:
            rank = 2 + varied
        else:
            is_label = name in hints.annotation_names
            rank = float(varied > 0.5 and is_text(cells[:50]) and not is_label)
        joins = len(distinct & hints.sample_ids) > len(distinct) / 2
        if not rank and not at and joins and varied == 1 and not is_clinical(name):
            return 0.8  # numbers, under a heading in any language
        return rank + 5 * (joins and rank >= 1)

    merits = [merit(at) for at in range(len(columns))]
    return int(np.argmax(merits)) if any(merits) else None
