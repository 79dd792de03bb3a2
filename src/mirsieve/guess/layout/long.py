"""Whether a table's columns are fields, as of a well, rather than samples; and which is which."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import pandas as pd

from mirsieve.core.options.layout import NONE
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
    mirnas: Texts
    is_repeated: bool  # a miRNA has several rows
    others: dict[int, Texts]  # what could name or describe the samples
    candidates: list[wells.Crossing]
    sample: int | None
    samples: Texts
    patterns: tuple[str, str] | None
    filled_down: list[int]
    values: list[int]
    rivals: list[int]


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
    mirna = next(
        iter(named_columns(grid, (draft.layout.mirna_column or NONE,), "mirna_column")), None
    )
    mirnas = np.full(len(grid.rows), "one", object) if mirna is None else grid.column(mirna)
    is_repeated = len(set(mirnas)) <= len(mirnas) / 1.5
    if is_told or is_repeated or not fields.are_samples():
        roles = _find_roles(draft, fields, mirna, mirnas, is_repeated)
        if roles.values and (is_told or _holds_fields(draft, fields, roles, layout.mirna_column)):
            _complete(draft, fields, roles)
            return True
    draft.layout = layout
    return False


def _guess_mirna_column(draft: Draft, fields: Fields, is_told: bool) -> bool:
    """By the names in it, its heading or a name map; or the file is named after its miRNA."""
    grid, hints, header = draft.grid, draft.hints, draft.grid.header
    if draft.layout.mirna_column is not None:
        return True
    free = [column for column in fields.texts if header[column] not in hints.annotation_names]
    column = mirna_column({column: fields.probes[column] for column in free})
    has_measure = is_told or any(map(fields.says, fields.measured))
    sample = _headed_sample_column(draft, fields)
    unassigned = [n for n in fields.texts if n != sample and not headings.is_technical(header[n])]
    unassigned.sort(key=lambda n: -len(set(fields.probes[n])))
    if column is None and (has_measure or len(fields.measured) == 1):
        titled = [
            n
            for n in dict.fromkeys([*free, 0])
            if headings.names_features(header[n]) or hints.assays.intersection(fields.probes[n])
        ]
        # One sample's probes may go under any heading, if all else is a measure of them.
        is_one_sample = sample is None and hints.annotation_names.isdisjoint(header)
        if is_one_sample and (
            is_told or fields.has_wells or all(map(fields.says, fields.measured))
        ):
            titled = titled or unassigned
        column = max(titled, key=lambda n: len(set(fields.probes[n])), default=None)
    if column is not None:
        draft.decide(mirna_column=draft.place(column))
        return True
    if not is_told and (
        sample is None or not has_measure or fields.choose(fields.measured, False)[1]
    ):
        return False
    if looks_like_mirna(assay_name_of(grid)):
        draft.decide("The file is named after its one miRNA.", mirna_column=NONE)
        return True
    is_repeated = sample is not None and 2 * len(set(grid.column(sample))) <= len(grid.rows)
    if is_told or is_repeated or fields.has_wells:
        choices = _column_choices(draft, "mirna_column", unassigned, "names the miRNAs")
        draft.ask(
            "has a row for each value, but no column of miRNA names. What names the assays?",
            [*choices, ("The file holds one assay, and is named after it", {"mirna_column": NONE})],
        )
    return draft.layout.mirna_column is not None


def _headed_sample_column(draft: Draft, fields: Fields) -> int | None:
    grid = draft.grid
    if draft.layout.sample_column is not None:
        return next(iter(named_columns(grid, draft.layout.sample_column, "sample_column")), None)
    for column, key in enumerate(grid.keys):
        is_listed = draft.hints.sample_ids.intersection(fields.probes[column])
        is_headed = names_samples(grid.header[column]) or "patient" in key
        if is_headed or (is_listed and column not in fields.measured):
            return column
    return None


def _column_choices(draft: Draft, key: str, columns: list[int], meaning: str) -> list[Choice]:
    return [
        (f"The column {draft.place(column)!r} {meaning}", {key: draft.typed(column)})
        for column in list(dict.fromkeys(columns))[:_MOST_ANSWERS]
    ]


def _find_roles(
    draft: Draft, fields: Fields, mirna: int | None, mirnas: Texts, is_repeated: bool
) -> _Roles:
    grid, layout = draft.grid, draft.layout
    given_values = named_columns(grid, layout.value_column, "value_column")
    given_samples = named_columns(grid, layout.sample_column, "sample_column")
    unused = [
        column
        for column, heading in enumerate(grid.header)
        if column not in (mirna, *given_values)
        and not (fields.says(column) or headings.names_wells(heading))
        # Where no miRNA repeats, only what names or describes the one sample is left to find.
        and (is_repeated or len(set(fields.probes[column])) <= 3)
    ]
    unused = sorted({*unused, *given_samples})
    others = dict(zip(unused, grid.text(unused).T, strict=True))
    filled = _filled_down(fields, others | ({} if mirna is None else {mirna: mirnas}), is_repeated)
    others |= filled
    mirnas = mirnas if mirna is None else others.pop(mirna, mirnas)

    candidates = wells.crossings(others, grid.header, mirnas, draft.hints)
    sample = next(iter(given_samples), None)
    if layout.sample_column is None and candidates and not candidates[0].is_technical:
        sample = candidates[0].column
    samples = np.full(len(mirnas), "one", object) if sample is None else others.get(sample, mirnas)
    patterns = None
    is_qpcr = fields.has_wells or any(says_ct(grid.header[column]) for column in fields.measured)
    if sample is None and layout.sample_column is None and is_qpcr:
        patterns = wells.patterns_apart(mirnas)
    if patterns:
        sample = mirna
        samples, mirnas = (np.array(extracted(mirnas, each, ""), object) for each in patterns)

    groups = [mirnas, samples] if sample is not None and len(set(mirnas)) > 1 else []
    varying = _varying(fields, [n for n in fields.measured if n not in (mirna, sample)], groups)
    values, rivals = (
        (given_values, []) if given_values else fields.choose(varying, sample is not None)
    )
    return _Roles(
        mirna,
        mirnas,
        is_repeated,
        others,
        candidates,
        sample,
        samples,
        patterns,
        list(filled),
        values,
        rivals,
    )


def _varying(fields: Fields, columns: list[int], groups: list[Texts]) -> list[int]:
    """Those that belong to no sample or miRNA alone, as an age or a reference's Ct does."""
    return [
        column
        for column in columns
        if fields.ranks[column] < DERIVED_CT
        or not any(wells.is_constant_within(fields.grid.column(column), each) for each in groups)
    ]


def _filled_down(fields: Fields, columns: dict[int, Texts], is_repeated: bool) -> dict[int, Texts]:
    """People name only the first of a run of wells. An instrument leaves few wells unnamed."""
    blanks = {column: cells == "" for column, cells in columns.items()}
    if not is_repeated or not any(map(np.any, blanks.values())):
        return {}
    measures = [column for column in fields.measured if fields.says(column)] or fields.measured
    has_value = (fields.grid.text(measures) != "").any(axis=1)
    return {
        column: carried_down(columns[column], has_value)
        for column, is_blank in blanks.items()
        if 3 * (is_blank & has_value).sum() > has_value.sum() and not is_blank[has_value.argmax()]
    }


def _has_ids(draft: Draft, roles: _Roles) -> bool:
    is_id = any(each.is_id for each in roles.candidates if each.column == roles.sample)
    return roles.sample is not None and (is_id or draft.layout.sample_column is not None)


def _holds_fields(draft: Draft, fields: Fields, roles: _Roles, given_mirnas: object) -> bool:
    """True for fields, and False for samples side by side. Asks where neither is known."""
    value, has_ids = roles.values[0], _has_ids(draft, roles)
    is_named = fields.says(value)
    if is_named and (has_ids or (fields.has_wells and fields.ranks[value] == WELL_CT)):
        return True
    stands_out = len(fields.measured) >= 3 and fields.behaviour(value) in ("ct", "count")
    if not roles.rivals and (is_named or roles.sample is not None or stands_out):
        return True
    if given_mirnas is not None and draft.layout.sample_column is None:
        return False
    if roles.is_repeated and (has_ids or (fields.has_wells and len(roles.rivals) < 3)):
        return True
    if roles.mirna is None or len(fields.measured) < 2:
        return False
    if fields.are_samples() or not mirna_share(roles.mirnas):
        return False
    has_few_rivals = len(roles.rivals) <= 3 and not any(map(fields.says, roles.rivals))
    # Files that list the same miRNAs under the same headings are samples, and their columns not.
    is_one_of_many = len(draft.alike) > 1 and not set(roles.mirnas).isdisjoint(
        name for name in draft.alike[-1].column(roles.mirna) if looks_like_mirna(name)
    )
    if not ((is_named and has_few_rivals) or is_one_of_many or fields.are_unrelated()):
        return False
    varied = [column for column in fields.measured if fields.behaviour(column) != "setting"]
    draft.ask(
        "has columns of numbers that may be facts about one sample, not several samples: "
        f"{quoted([draft.place(column) for column in fields.measured])}. Which is it?",
        [
            *_column_choices(
                draft, "value_column", [value, *roles.rivals, *varied], "holds the values"
            ),
            ("Each column is a sample", {"mirna_column": draft.typed(roles.mirna)}),
        ],
    )
    return True


def _complete(draft: Draft, fields: Fields, roles: _Roles) -> None:
    """Decide the keys of a table that is known to have a row for each value."""
    value = roles.values[0]
    rivals = [n for n in roles.rivals if n not in roles.values]
    if fields.says(value):
        rivals = [column for column in rivals if fields.behaviour(column) == "ct"]
    if rivals and draft.layout.value_column is None:
        draft.ask(
            "has a row for each value, but no single column that behaves as a Ct or a count.",
            _column_choices(draft, "value_column", [value, *rivals], "holds the values"),
        )
    chosen = [draft.place(column) for column in roles.values]
    draft.decide(f"The values are in {quoted(chosen)}.", value_column=chosen)

    says_so = says_ct(draft.grid.header[value])
    is_ct = says_so or fields.behaviour(value) == "ct" or _has_no_ct(fields, value)
    if roles.sample is not None:
        _guess_samples(draft, roles, is_ct)
    elif (
        roles.is_repeated
        and draft.layout.sample_column is None
        and draft.layout.shape != "per_sample"
    ):
        _require_replicates(draft, fields, roles)
    is_long = draft.layout.sample_column is not None or says_so or (is_ct and fields.has_wells)
    # In a sample's file, rows of one name are isomiRs or probes, not replicates.
    draft.decide(shape="long" if is_long else "per_sample")
    if draft.layout.shape == "per_sample":
        return
    draft.decide(sample_column=NONE, repeats="mean" if is_ct else None)
    named = named_columns(draft.grid, draft.layout.sample_column, "sample_column")
    filled = [draft.place(n) for n in roles.filled_down if n in (roles.mirna, *named)]
    if filled or 2 * ((roles.samples == "") | (roles.mirnas == "")).sum() > len(roles.mirnas):
        draft.decide(fill_down=filled)
    wells.guess_marked_wells(draft)
    unused = [
        n for n in range(len(draft.grid.header)) if n not in (roles.mirna, *named, *roles.values)
    ]
    draft.decide(skip=[draft.place(n) for n in unused if _is_of_wells(fields, n)] or None)


def _has_no_ct(fields: Fields, column: int) -> bool:
    return not _NO_CT.isdisjoint(cell.casefold() for cell in fields.probes[column])


def _is_of_wells(fields: Fields, column: int) -> bool:
    """Whether a column is another measure, a position, a mark or a setting that never changes."""
    heading = fields.grid.header[column]
    if fields.says(column) or headings.names_wells(heading):
        return True
    if not wells.MARKS.isdisjoint(spellings(heading)):
        return True
    is_of_run = (
        headings.is_technical(heading) or headings.names_features(heading) or fields.has_wells
    )
    if not is_of_run or headings.is_clinical(heading):
        return False
    return len(set(fields.grid.column(column)) - {""}) <= 1


def _guess_samples(draft: Draft, roles: _Roles, is_ct: bool) -> None:
    """Decide the column that names the samples, and any that tells one person's apart."""
    sample, layout = cast("int", roles.sample), draft.layout
    if roles.patterns:
        draft.decide(
            f"Each name in {draft.place(sample)!r} holds a sample and a miRNA.",
            sample_pattern=roles.patterns[0],
            mirna_pattern=roles.patterns[1],
        )
    n_samples = len(set(roles.samples) - {""})
    rivals = [
        each.column
        for each in roles.candidates
        if each.fits
        and each.is_regular
        and each.is_complete
        and not each.is_technical
        and each.column != sample
        # Another name for the same samples gives the same table.
        and not (
            each.n_levels <= n_samples
            and wells.is_constant_within(roles.others[each.column], roles.samples)
        )
    ]
    if layout.sample_column is None and layout.repeats is None:
        _guess_visits(draft, roles, is_ct)
    if rivals and draft.layout.sample_column is None and not _has_ids(draft, roles):
        draft.ask(
            "has a row for each value, and several columns that could name the samples.",
            _column_choices(draft, "sample_column", [sample, *rivals], "names them"),
        )
    evidence = f"The table has a row for each value: {draft.place(sample)!r} names the sample."
    draft.decide(evidence, sample_column=draft.place(sample))


def _guess_visits(draft: Draft, roles: _Roles, is_ct: bool) -> None:
    """Whether the rows of one sample and miRNA are replicates, or visits or tissues."""
    header, sample = draft.grid.header, cast("int", roles.sample)
    scatter = np.inf  # other values are never replicates
    if is_ct:
        cts = rough_numbers(draft.grid.column(roles.values[0]))
        scatter = wells.scatter_of_repeats(cts, roles.samples, roles.mirnas)
    averaged: Choice = ("They are replicates, to be averaged", {"repeats": "mean"})
    differ = f"has wells of one sample and miRNA that typically differ by {scatter:.1f} cycles"
    for each in sorted(roles.candidates, key=lambda each: each.n_levels):
        heading = header[each.column]
        is_named = heading in draft.hints.annotation_names
        if each.column == sample or (each.is_technical and not is_named):
            continue
        is_described = is_named or headings.is_clinical(heading)
        could_be_replicates = not scatter > _WITHIN_REPLICATES * (1 + each.is_positional)
        if not is_described and (could_be_replicates or (each.is_positional and not is_ct)):
            continue
        if wells.splits(roles.others[each.column], roles.samples, roles.mirnas):
            apart = {"sample_column": [draft.place(sample), draft.place(each.column)]}
            meaning = f"Each value of {heading!r} is a sample of its own"
            if is_described or scatter > _BEYOND_REPLICATES:
                draft.decide(f"{meaning}, not a replicate.", **apart)
            else:
                draft.ask(f"{differ}. Are they replicates?", [(meaning, apart), averaged])
            return
    if is_ct and scatter > _BEYOND_REPLICATES:
        finer = [each.column for each in roles.candidates if each.column != sample]
        choices: list[Choice] = [
            (
                f"{header[n]!r} tells them apart",
                {"sample_column": [draft.place(sample), draft.place(n)]},
            )
            for n in finer[:_MOST_ANSWERS]
        ]
        draft.ask(f"{differ}, too much for replicates.", [averaged, *choices])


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
        columns = [each.column for each in roles.candidates]
        draft.ask(
            f"has about {counted(round(sizes.median()), 'row')} for each miRNA, too unlike to be "
            "replicates, and no column that says whose they are. Add one if there is none.",
            [
                *_column_choices(draft, "sample_column", columns, "names the samples"),
                ("They are all one sample's", {"sample_column": NONE}),
            ],
        )
