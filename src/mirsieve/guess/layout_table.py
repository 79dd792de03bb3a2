"""Guessing the layout of one table."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

from mirsieve.core.arrays import Floats
from mirsieve.core.options.layout import Layout
from mirsieve.guess.axes import describes_samples, guess_orientation
from mirsieve.guess.draft import Draft
from mirsieve.guess.long import guess_long
from mirsieve.guess.sample_axis import find_non_samples
from mirsieve.guess.wide import guess_columns, guess_measure, guess_rows
from mirsieve.study.grid import Grid
from mirsieve.study.header import find_header_row
from mirsieve.study.long import read_long, well_names
from mirsieve.study.producers import as_produced, producer_of
from mirsieve.study.tables import ReadHints


def with_header_row(grid: Grid, layout: Layout) -> Layout:
    """A layout that says where the header of a table is, if its format does not."""
    if not grid.needs_header or layout.header_row is not None:
        return layout
    header_row, first_row = find_header_row(grid)
    return layout.completed(header_row=header_row, first_row=first_row)


def draft_layout(grid: Grid, layout: Layout, hints: ReadHints, alike: Sequence[Grid] = ()) -> Draft:
    """Complete the layout of a grid under its header, and of the ``alike`` with that header."""
    draft = Draft(grid, layout, hints, alike)
    is_described = layout.value_column is not None and grid.sheet is None
    if not is_described and layout.shape != "long":
        if grid.samples is None and layout.producer is None and (producer := producer_of(grid)):
            draft.decide(f"The fields are those that {producer} writes.", producer=producer)
        if draft.layout.producer is not None:
            draft.grid = as_produced(grid, draft.layout.producer)
    is_known = draft.layout.producer is not None or grid.samples is not None
    if not is_known and not is_described and layout.shape in (None, "wide"):
        guess_measure(draft)

    wide_keys = (draft.layout.measure, layout.samples_in, layout.sample_row, layout.mirna_names)
    is_wide = layout.shape == "wide" or (layout.shape is None and any(wide_keys))
    if (is_known and not is_described) or is_wide or not guess_long(draft):
        draft.decide(shape="wide")
        guess_orientation(draft)
    if draft.layout.shape == "long":
        _guess_other_names(draft)
    elif draft.layout.samples_in == "rows":
        guess_rows(draft)
    else:
        guess_columns(draft)
    return draft


def _guess_other_names(draft: Draft) -> None:
    """In a long table, decide the ids that are blanks, and the assays that describe samples."""
    hints = replace(draft.hints, checks_names=False)
    skipped: dict[str, None] = {}
    mirnas: dict[str, None] = {}
    for grid in (draft.grid, *draft.alike):
        ids, names = (
            list(dict.fromkeys(filter(None, each))) for each in well_names(grid, draft.layout)
        )
        mirnas |= dict.fromkeys(names)

        def values(grid: Grid = grid, ids: list[str] = ids) -> Floats:
            return read_long(grid, draft.layout, hints).values.reindex(ids).to_numpy()

        if len(ids) > 1 and draft.layout.skip_rows is None:
            is_skipped = find_non_samples(draft, ids, values, hints.sample_ids)
            skipped |= dict.fromkeys(compress(ids, is_skipped))
    described = (
        list(compress(mirnas, describes_samples(list(mirnas), hints))) if len(mirnas) > 1 else []
    )
    draft.decide(skip_rows=list(skipped) or None, annotations=described or None)
