"""Guessing the layout of a long table, with a row for each value, or of one sample's file.

Supposing that the table is such, find the likeliest column for each role; judge whether the
columns really are fields, and not samples side by side; then write the roles into the layout.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from mirsieve.core.options.layout import NONE, Layout, Place
from mirsieve.core.wording import counted, quoted
from mirsieve.guess.layout import headings, wells
from mirsieve.guess.layout.draft import Choice, Draft, rough_numbers
from mirsieve.guess.layout.fields import Fields, mirna_column
from mirsieve.guess.layout.headings import DERIVED_CT, WELL_CT
from mirsieve.mirnas.names import looks_like_mirna
from mirsieve.study.cells.cycles import says_ct, spellings
from mirsieve.study.cells.text import NO_CT, Texts, mirna_share
from mirsieve.study.files.grid import MOST_FIELDS
from mirsieve.study.files.header import names_samples
from mirsieve.study.tables.long import assay_name_of, carried_down, extracted
from mirsieve.study.tables.wide import named_columns

# Standard deviations, in cycles. Technical replicates are expected to lie within the first, and
# wells that differ by more than the second are twofold apart.
_WITHIN_REPLICATES, _BEYOND_REPLICATES = 0.25, 1.0
_MOST_ANSWERS = 6
_NO_CT = frozenset(word.casefold() for word in NO_CT)


@dataclass
class _Roles:
    """The likeliest columns, supposing that the table has a row for each value."""

    mirna: int | None  # None where the file is named after its one miRNA
    mirnas: Texts  # each row's
    is_repeated: bool  # a miRNA has several rows
    sample: int | None = None
    samples: Texts = field(init=False)  # each row's
    patterns: tuple[str, str] | None = None  # for the sample and the miRNA, if one cell holds both
    others: dict[int, Texts] = field(default_factory=dict)  # what could name or describe samples
    crossings: list[wells.Crossing] = field(default_factory=list)  # of those, the likeliest first
    filled_down: list[int] = field(default_factory=list)
    values: list[int] = field(default_factory=list)  # one column, or several of replicates
    rivals: list[int] = field(default_factory=list)  # those that could as well hold the values

    def __post_init__(self) -> None:
        self.samples = np.full(len(self.mirnas), "one", object)


def guess_long(draft: Draft) -> bool:
    """Complete the layout of a long table or a sample's file. False if the table is neither."""
    grid, layout = draft.grid, draft.layout
    is_told = layout.value_column is not None or layout.shape is not None
    if len(grid.header) > MOST_FIELDS and not is_told:
        return False
    fields = Fields(grid, draft.hints)
    if not is_told and any(looks_like_mirna(grid.header[column]) for column in fields.numeric):
        return False
    if not _guess_mirna_column(draft, fields, is_told):
        return False
    roles = _rows_of_mirnas(draft)
    if is_told or roles.is_repeated or not fields.are_samples():
        _find_sample(draft, fields, roles)
        _find_values(draft, fields, roles)
        if roles.values and (is_told or _holds_fields(draft, fields, roles, layout)):
            _complete(draft, fields, roles)
            return True
    draft.layout = layout
    return False


# The likeliest column for each role


def _guess_mirna_column(draft: Draft, fields: Fields, is_told: bool) -> bool:
    """Decide ``mirna_column``. False if no column names miRNAs, and the table need not be long."""
    if draft.layout.mirna_column is not None:
        return True
    grid, sample = draft.grid, _headed_sample_column(draft, fields)
    if (column := _column_of_assays(draft, fields, sample, is_told)) is not None:
        draft.decide(mirna_column=draft.place(column))
        return True
    if not is_told and (sample is None or not _has_one_measure(fields)):
        return False
    is_repeated = sample is not None and 2 * len(set(grid.column(sample))) <= len(grid.rows)
    if looks_like_mirna(assay_name_of(grid)):
        draft.decide("The file is named after its one miRNA.", mirna_column=NONE)
    elif is_told or is_repeated or fields.has_wells:
        columns = _spare_texts(fields, sample)
        draft.ask(
            "has a row for each value, but no column of miRNA names. What names the assays?",
            [
                *_column_choices(draft, "mirna_column", columns, "names the miRNAs"),
                ("The file holds one assay, and is named after it", {"mirna_column": NONE}),
            ],
        )
    return draft.layout.mirna_column is not None


def _column_of_assays(
    draft: Draft, fields: Fields, sample: int | None, is_told: bool
) -> int | None:
    """The column that names the assays, by the names in it, its heading or a name map."""
    hints, header = draft.hints, draft.grid.header
    free = {n: fields.probes[n] for n in fields.texts if header[n] not in hints.annotation_names}
    if (column := mirna_column(free)) is not None:
        return column
    are_measures = list(map(fields.is_measure, fields.measured))
    if not (is_told or any(are_measures) or len(are_measures) == 1):
        return None
    columns = [
        n
        for n in dict.fromkeys([*free, 0])
        if headings.names_features(header[n]) or hints.assays.intersection(fields.probes[n])
    ]
    # One sample's probes may go under any heading, if all else is a measure of them.
    is_one_sample = sample is None and hints.annotation_names.isdisjoint(header)
    if not columns and is_one_sample and any((is_told, fields.has_wells, all(are_measures))):
        columns = _spare_texts(fields, sample)
    return max(columns, key=fields.n_distinct, default=None)


def _spare_texts(fields: Fields, sample: int | None) -> list[int]:
    """The columns of words that name neither samples nor wells, the most varied first."""
    header = fields.grid.header
    columns = [n for n in fields.texts if n != sample and not headings.is_technical(header[n])]
    return sorted(columns, key=fields.n_distinct, reverse=True)


def _has_one_measure(fields: Fields) -> bool:
    """Whether a heading names a measure, and no other column could be a second sample's."""
    return (
        any(map(fields.is_measure, fields.measured))
        and not fields.choose(fields.measured, False)[1]
    )


def _headed_sample_column(draft: Draft, fields: Fields) -> int | None:
    """The first column that is given or headed as the samples', or holds ids of the sheet."""
    grid = draft.grid
    if draft.layout.sample_column is not None:
        return next(iter(draft.columns("sample_column")), None)
    for column, key in enumerate(grid.keys):
        is_listed = draft.hints.sample_ids.intersection(fields.probes[column])
        is_headed = names_samples(grid.header[column]) or "patient" in key
        if is_headed or (is_listed and column not in fields.measured):
            return column
    return None


def _rows_of_mirnas(draft: Draft) -> _Roles:
    """The roles as far as the layout's ``mirna_column`` tells them."""
    grid = draft.grid
    named = named_columns(grid, (draft.layout.mirna_column or NONE,), "mirna_column")
    mirnas = grid.column(named[0]) if named else np.full(len(grid.rows), "one", object)
    is_repeated = len(set(mirnas)) <= len(mirnas) / 1.5
    return _Roles(named[0] if named else None, mirnas, is_repeated)


def _find_sample(draft: Draft, fields: Fields, roles: _Roles) -> None:
    """Find whose each row is: from a column that crosses the miRNAs, or from the wells' names."""
    grid = draft.grid
    _read_other_columns(draft, fields, roles)
    roles.crossings = wells.crossings(roles.others, grid.header, roles.mirnas, draft.hints)
    is_qpcr = fields.has_wells or any(says_ct(grid.header[column]) for column in fields.measured)
    if draft.layout.sample_column is not None:
        roles.sample = next(iter(draft.columns("sample_column")), None)
    elif roles.crossings and not roles.crossings[0].is_technical:
        roles.sample = roles.crossings[0].column
    elif is_qpcr:
        roles.patterns = wells.patterns_apart(roles.mirnas)

    if roles.patterns:
        roles.sample = roles.mirna
        roles.samples, roles.mirnas = (
            np.array(extracted(roles.mirnas, pattern, ""), object) for pattern in roles.patterns
        )
    elif roles.sample is not None:
        roles.samples = roles.others.get(roles.sample, roles.mirnas)


def _read_other_columns(draft: Draft, fields: Fields, roles: _Roles) -> None:
    """Read the columns that could name or describe samples, with runs of blanks filled down."""
    grid, taken = draft.grid, (roles.mirna, *draft.columns("value_column"))
    unused = {
        column
        for column, heading in enumerate(grid.header)
        if column not in taken and not (fields.is_measure(column) or headings.names_wells(heading))
        # Where no miRNA repeats, only what names or describes the one sample is left to find.
        if roles.is_repeated or fields.n_distinct(column) <= 3
    }
    columns = sorted(unused.union(draft.columns("sample_column")))
    roles.others = dict(zip(columns, grid.text(columns).T, strict=True))
    if roles.is_repeated:
        names = {} if roles.mirna is None else {roles.mirna: roles.mirnas}
        filled = _filled_down(fields, roles.others | names)
        roles.filled_down = list(filled)
        roles.others |= filled
    if roles.mirna is not None:
        roles.mirnas = roles.others.pop(roles.mirna, roles.mirnas)


def _find_values(draft: Draft, fields: Fields, roles: _Roles) -> None:
    """Find the column of values. It is not fixed for a sample or a miRNA, as an age is."""
    if given := draft.columns("value_column"):
        roles.values = given
        return
    is_crossed = roles.sample is not None and len(set(roles.mirnas)) > 1

    def is_fixed(column: int) -> bool:
        groupings = (roles.mirnas, roles.samples) if is_crossed else ()
        return any(wells.is_constant_within(draft.grid.column(column), by) for by in groupings)

    columns = [
        column
        for column in fields.measured
        if column not in (roles.mirna, roles.sample)
        if fields.ranks[column] < DERIVED_CT or not is_fixed(column)
    ]
    roles.values, roles.rivals = fields.choose(columns, is_long=roles.sample is not None)


def _filled_down(fields: Fields, columns: dict[int, Texts]) -> dict[int, Texts]:
    """The columns in which only the first of a run of wells is named, with the rest filled in."""
    blanks = {column: cells == "" for column, cells in columns.items()}
    if not any(map(np.any, blanks.values())):
        return {}
    measures = [
        column for column in fields.measured if fields.is_measure(column)
    ] or fields.measured
    has_value = (fields.grid.text(measures) != "").any(axis=1)
    return {
        column: carried_down(columns[column], has_value)
        for column, is_blank in blanks.items()
        if 3 * (is_blank & has_value).sum() > has_value.sum() and not is_blank[has_value.argmax()]
    }


# Fields, or samples side by side


def _has_ids(draft: Draft, roles: _Roles) -> bool:
    """Whether the samples' column is known for what it is, and does not merely fit."""
    is_id = any(crossing.is_id for crossing in roles.crossings if crossing.column == roles.sample)
    return roles.sample is not None and (is_id or draft.layout.sample_column is not None)


def _holds_fields(draft: Draft, fields: Fields, roles: _Roles, given: Layout) -> bool:
    """True for fields, and False for samples side by side. Asks where neither is known."""
    has_ids = _has_ids(draft, roles)
    if _has_clear_values(fields, roles, has_ids):
        return True
    if given.mirna_column is not None and given.sample_column is None:
        return False  # as the answer "Each column is a sample" says
    if roles.is_repeated and (has_ids or (fields.has_wells and len(roles.rivals) < 3)):
        return True
    if roles.mirna is None or not _may_be_one_sample(draft, fields, roles, roles.mirna):
        return False
    varied = [column for column in fields.measured if fields.behaviour(column) != "setting"]
    columns = [roles.values[0], *roles.rivals, *varied]
    draft.ask(
        "has columns of numbers that may be facts about one sample, not several samples: "
        f"{quoted(map(draft.place, fields.measured))}. Which is it?",
        [
            *_column_choices(draft, "value_column", columns, "holds the values"),
            ("Each column is a sample", {"mirna_column": draft.place_in_flag(roles.mirna)}),
        ],
    )
    return True


def _has_clear_values(fields: Fields, roles: _Roles, has_ids: bool) -> bool:
    """Whether one column is plainly that of the values, by its heading or by having no rival."""
    value = roles.values[0]
    if fields.is_measure(value):
        is_well_ct = fields.has_wells and fields.ranks[value] == WELL_CT
        return has_ids or is_well_ct or not roles.rivals
    stands_out = len(fields.measured) >= 3 and fields.behaviour(value) in ("ct", "count")
    return not roles.rivals and (roles.sample is not None or stands_out)


def _may_be_one_sample(draft: Draft, fields: Fields, roles: _Roles, mirna: int) -> bool:
    """Whether several columns of numbers beside miRNAs' names could all describe one sample."""
    if len(fields.measured) < 2 or fields.are_samples() or not mirna_share(roles.mirnas):
        return False
    has_few_rivals = len(roles.rivals) <= 3 and not any(map(fields.is_measure, roles.rivals))
    # Files that list the same miRNAs under the same headings are samples, and their columns not.
    is_one_of_many = len(draft.alike) > 1 and not set(roles.mirnas).isdisjoint(
        name for name in draft.alike[-1].column(mirna) if looks_like_mirna(name)
    )
    is_named = fields.is_measure(roles.values[0])
    return (is_named and has_few_rivals) or is_one_of_many or fields.are_unrelated()


# The keys of the layout


def _complete(draft: Draft, fields: Fields, roles: _Roles) -> None:
    """Decide the keys of a table that is known to have a row for each value."""
    _guess_value_column(draft, fields, roles)
    value = roles.values[0]
    is_headed_ct = says_ct(draft.grid.header[value])
    has_undetermined = not _NO_CT.isdisjoint(map(str.casefold, fields.probes[value]))
    is_ct = is_headed_ct or fields.behaviour(value) == "ct" or has_undetermined
    is_open = draft.layout.sample_column is None and draft.layout.shape != "per_sample"
    if roles.sample is not None:
        _guess_samples(draft, roles, roles.sample, is_ct)
    elif roles.is_repeated and is_open:
        _require_replicates(draft, fields, roles)
    # In a sample's file, rows of one name are isomiRs or probes, not replicates.
    is_long = draft.layout.sample_column is not None or is_headed_ct or (is_ct and fields.has_wells)
    draft.decide(shape="long" if is_long else "per_sample")
    if draft.layout.shape != "per_sample":
        draft.decide(sample_column=NONE, repeats="mean" if is_ct else None)
        wells.guess_marked_wells(draft)
        _guess_other_columns(draft, fields, roles)


def _guess_value_column(draft: Draft, fields: Fields, roles: _Roles) -> None:
    value = roles.values[0]
    rivals = [column for column in roles.rivals if column not in roles.values]
    if fields.is_measure(value):
        rivals = [column for column in rivals if fields.behaviour(column) == "ct"]
    if rivals and draft.layout.value_column is None:
        draft.ask(
            "has a row for each value, but no single column that behaves as a Ct or a count.",
            _column_choices(draft, "value_column", [value, *rivals], "holds the values"),
        )
    chosen = [draft.place(column) for column in roles.values]
    draft.decide(f"The values are in {quoted(chosen)}.", value_column=chosen)


def _guess_other_columns(draft: Draft, fields: Fields, roles: _Roles) -> None:
    """Decide which columns of names are filled down, and which say nothing of the samples."""
    names = (roles.mirna, *draft.columns("sample_column"))
    filled = [draft.place(column) for column in roles.filled_down if column in names]
    n_unnamed = np.count_nonzero((roles.samples == "") | (roles.mirnas == ""))
    if filled or 2 * n_unnamed > len(roles.mirnas):
        draft.decide(fill_down=filled)
    unused = [n for n in range(len(draft.grid.header)) if n not in (*names, *roles.values)]
    draft.decide(skip=[draft.place(n) for n in unused if _is_of_wells(fields, n)] or None)


def _is_of_wells(fields: Fields, column: int) -> bool:
    """Whether a column is another measure, a position, a mark or a setting that never changes."""
    heading = fields.grid.header[column]
    if fields.is_measure(column) or headings.names_wells(heading):
        return True
    if not wells.MARKS.isdisjoint(spellings(heading)):
        return True
    is_of_run = (
        headings.is_technical(heading) or headings.names_features(heading) or fields.has_wells
    )
    if not is_of_run or headings.is_clinical(heading):
        return False
    return len(set(fields.grid.column(column)) - {""}) <= 1


def _guess_samples(draft: Draft, roles: _Roles, sample: int, is_ct: bool) -> None:
    """Decide the column that names the samples, and any that tells one person's apart."""
    if roles.patterns:
        draft.decide(
            f"Each name in {draft.place(sample)!r} holds a sample and a miRNA.",
            sample_pattern=roles.patterns[0],
            mirna_pattern=roles.patterns[1],
        )
    if draft.layout.sample_column is None and draft.layout.repeats is None:
        _guess_visits(draft, roles, sample, is_ct)
    is_open = draft.layout.sample_column is None and not _has_ids(draft, roles)
    if is_open and (rivals := _other_sample_columns(roles)):
        draft.ask(
            "has a row for each value, and several columns that could name the samples.",
            _column_choices(draft, "sample_column", [sample, *rivals], "names them"),
        )
    evidence = f"The table has a row for each value: {draft.place(sample)!r} names the sample."
    draft.decide(evidence, sample_column=draft.place(sample))


def _other_sample_columns(roles: _Roles) -> list[int]:
    """The other columns that cross the miRNAs as samples do, and would give another table."""
    n_samples = len(set(roles.samples) - {""})
    columns = []
    for crossing in roles.crossings:
        is_like_samples = crossing.fits and crossing.is_regular and crossing.is_complete
        if not is_like_samples or crossing.is_technical or crossing.column == roles.sample:
            continue
        cells = roles.others[crossing.column]
        if crossing.n_levels > n_samples or not wells.is_constant_within(cells, roles.samples):
            columns.append(crossing.column)
    return columns


def _guess_visits(draft: Draft, roles: _Roles, sample: int, is_ct: bool) -> None:
    """Decide whether the rows of one sample and miRNA are replicates, or visits or tissues."""
    header = draft.grid.header
    scatter = np.inf  # other values are never replicates
    if is_ct:
        cts = rough_numbers(draft.grid.column(roles.values[0]))
        scatter = wells.scatter_of_repeats(cts, roles.samples, roles.mirnas)

    def apart_by(column: int) -> dict[str, list[Place]]:
        return {"sample_column": [draft.place(sample), draft.place(column)]}

    averaged: Choice = ("They are replicates, to be averaged", {"repeats": "mean"})
    differ = f"has wells of one sample and miRNA that typically differ by {scatter:.1f} cycles"
    visit = _visit_column(draft, roles, scatter, is_ct)
    if visit is not None:
        meaning = f"Each value of {header[visit]!r} is a sample of its own"
        if _describes_samples(draft, visit) or scatter > _BEYOND_REPLICATES:
            draft.decide(f"{meaning}, not a replicate.", **apart_by(visit))
        else:
            draft.ask(f"{differ}. Are they replicates?", [(meaning, apart_by(visit)), averaged])
    elif is_ct and scatter > _BEYOND_REPLICATES:
        columns = [crossing.column for crossing in roles.crossings if crossing.column != sample]
        choices = [
            (f"{header[n]!r} tells them apart", apart_by(n)) for n in columns[:_MOST_ANSWERS]
        ]
        draft.ask(f"{differ}, too much for replicates.", [averaged, *choices])


def _visit_column(draft: Draft, roles: _Roles, scatter: float, is_ct: bool) -> int | None:
    """The column of fewest values that splits each sample's rows, and numbers no replicates."""
    for crossing in sorted(roles.crossings, key=lambda crossing: crossing.n_levels):
        column = crossing.column
        is_named = draft.grid.header[column] in draft.hints.annotation_names
        if column == roles.sample or (crossing.is_technical and not is_named):
            continue
        is_scattered = scatter > _WITHIN_REPLICATES * (2 if crossing.is_positional else 1)
        numbers_replicates = not is_scattered or (crossing.is_positional and not is_ct)
        if numbers_replicates and not _describes_samples(draft, column):
            continue
        if wells.splits(roles.others[column], roles.samples, roles.mirnas):
            return column
    return None


def _describes_samples(draft: Draft, column: int) -> bool:
    heading = draft.grid.header[column]
    return heading in draft.hints.annotation_names or headings.is_clinical(heading)


def _require_replicates(draft: Draft, fields: Fields, roles: _Roles) -> None:
    """With no sample column, a miRNA's rows must be one sample's, not those of many."""
    value = roles.values[0]
    logs = np.arcsinh(rough_numbers(draft.grid.column(value)))
    rows = pd.DataFrame({"mirna": roles.mirnas, "value": logs})[roles.mirnas != ""]
    sizes = rows.groupby("mirna").size()
    if sizes.empty:
        return
    repeats = int(sizes.mode().iloc[0])
    is_regular = repeats > 1 and (sizes == repeats).mean() >= 0.5
    are_adjacent = (rows["mirna"] != rows["mirna"].shift()).sum() <= 1.5 * len(sizes)
    agree = rows.groupby("mirna")["value"].std().dropna().median() < 0.05 * rows["value"].std()
    are_replicates = agree or (are_adjacent and repeats <= wells.MOST_REPLICATES)
    if (is_regular or fields.behaviour(value) == "ct") and not are_replicates:
        columns = [crossing.column for crossing in roles.crossings]
        draft.ask(
            f"has about {counted(round(sizes.median()), 'row')} for each miRNA, too unlike to be "
            "replicates, and no column that says whose they are. Add one if there is none.",
            [
                *_column_choices(draft, "sample_column", columns, "names the samples"),
                ("They are all one sample's", {"sample_column": NONE}),
            ],
        )


def _column_choices(draft: Draft, key: str, columns: list[int], meaning: str) -> list[Choice]:
    return [
        (f"The column {draft.place(column)!r} {meaning}", {key: draft.place_in_flag(column)})
        for column in list(dict.fromkeys(columns))[:_MOST_ANSWERS]
    ]
