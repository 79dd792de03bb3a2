"""Guessing which samples come from the same patient.

The evidence is looked at in this order, and the first that links any samples ends the search:

1. TCGA barcodes, and a column whose whole heading means a patient.
2. Marks in the samples' names, shared rows of a sheet, and similar profiles, all together.

Without the first, a person's code may also recur after several words. That is asked about.

A false link costs a little precision, while a missed one inflates the accuracy. What is
found becomes ``group``, a column or a pattern, or else the lists of ``same_patient``.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from mirsieve.core.decisions import Answer, Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import counted, listed
from mirsieve.guess.samples.similar_profiles import Repeats, find_repeats
from mirsieve.study.cells.columns import Texts, distinct, find_column, repeats, text_keys
from mirsieve.study.cells.text import heading_words
from mirsieve.study.samples.ids import (
    FILE_TAIL,
    MOST_PER_PERSON,
    REPLICATE,
    could_be_people,
    people_in_ids,
    without_group_names,
)
from mirsieve.study.samples.join import Samples
from mirsieve.study.samples.labels import names_controls
from mirsieve.study.samples.patients import (
    Link,
    is_ungrouped,
    listed_patients,
    merged,
    patient_ids,
    sets_of,
    written_labels,
)
from mirsieve.study.samples.profiles import ColumnProfile
from mirsieve.study.values.reading import Measured

_PERSON = "patient|subject|participant|proband|donor|individual|person|animal|mouse|pair"
_PATIENT_HEADING = re.compile(
    rf"(?:.* )?(?:{_PERSON}) ?(?:id|no|nr|num|number|code|barcode|name|identifier|uuid)(?: ch1)?"
    rf"|(?:characteristics )?(?:{_PERSON}|mrn)(?: ch1)?"
    r"|(?:cases? |pt |pat |p|u?subj ?|indiv )(?:submitter )?id|case(?: no| number)?"
)
_RUN = re.compile(
    r"(?:[\W_]+|^|(?<=\d))(?:batch|run|lane|plate|chip|pool)[\W_]?(?:\d+|[a-z])(?![a-z\d])", re.I
)
_NUMBERED = re.compile(r"(.*\d)[\W_]+(?:[a-c1-3]|[rtv]\d)", re.IGNORECASE)
_RENAMED = re.compile(r"(.+)(?:\.[1-9]\d{0,2}|#\d+)")  # by R or pandas, or by us
_FEWEST_RECURRING = 4  # codes; fewer are as likely to count the replicates of an experiment
_OCCASION_FIRST = re.compile(
    r"((?:(?:day|week|month|visit|time)[\W_]?\d+|\d+ ?h)[\W_]+"
    r"|(?:base(?:line)?|pre|post|before|after|serum|plasma|blood|urine|saliva|csf)(?![a-z])[\W_]*"
    r"|[^\W\d_]+[\W_]+(?!s\d)(?=[a-z]+\d+$))"  # any word, before a code such as HP01
    r"(.*\d.*)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Links:
    """What links samples: a column of the sheet, if one does, and whatever else."""

    column: str | None = None
    by_column: Link | None = None
    others: Sequence[Link] = ()  # those that only a pattern or a list can state
    by_profile: Sequence[Link] = ()  # of all these, those that rest on profiles

    @property
    def every(self) -> list[Link]:
        return [*([self.by_column] if self.by_column else []), *self.others]


def guess_patients(
    samples: Samples, measured: Measured | None, options: LoadOptions, log: Log
) -> LoadOptions:
    """The options, with ``group`` and ``same_patient``. Without ``measured``, names alone count."""
    if options.group is not None:
        return options
    links = _find_links(samples, measured, options)
    each_id = "^.+$" if "ids" in samples.sheet else "ids"
    options = replace(options, group=links.column or each_id)
    if links.by_column is not None and links.by_column in links.by_profile:
        text = f"Samples are linked by {links.by_column.evidence}."
        log.add("patients", text, option="group", chosen=links.column, always=True)
    if links.others:
        options = _written_down(samples, links, options, log)
    is_stated = links.column or options.same_patient or any(samples.barcodes)
    return options if measured is None or is_stated else _with_recurring(samples, options, log)


def note_ignored_repeats(
    samples: Samples, measured: Measured | None, kept: Sequence[int], options: LoadOptions, log: Log
) -> LoadOptions:
    """Where the user takes all samples as independent, the options with any evidence against it."""
    if not is_ungrouped(options) or options.ignored_repeats is not None:
        return options
    links = [
        _by_barcode(samples),
        *_find_links(samples, measured, options).every,
        Link(
            "repeated ids", without_group_names(list(samples.ids), written_labels(samples, options))
        ),
    ]
    patients = merged(samples.unique_ids, links)
    n_patients = len({patients.names[row] for row in kept})
    if n_patients == len(kept):
        return replace(options, ignored_repeats="none")
    sizes = f"{len(kept):,} samples seem to be of {counted(n_patients, 'patient')}"
    return replace(options, ignored_repeats=f"{sizes}, by {listed(patients.evidence)}")


def _find_links(samples: Samples, measured: Measured | None, options: LoadOptions) -> _Links:
    """The links that the study must state, beside the barcodes, which the reader always uses."""
    labels = written_labels(samples, options)
    stated, by_barcode = _Links(), _by_barcode(samples)
    if (column := _patient_column(samples, labels)) is not None:
        stated = _Links(
            column.name, Link(f"the column {column.name!r}", patient_ids(column.values))
        )
    if all(samples.barcodes):
        # Barcodes name every patient, so a column matters only if it joins some of them.
        together = merged(samples.unique_ids, [by_barcode, *stated.every]).names
        adds_links = len(set(together)) < len(set(by_barcode.keys))
        return stated if adds_links else _Links()
    if any(repeats(link.keys) for link in (by_barcode, *stated.every)):
        return stated  # repeats that are written down need no weaker evidence
    # A column that gives each sample a patient of its own overrules marks in the names.
    marks = [] if column else [_without_classes(link, labels) for link in _marks(samples)]
    links = replace(stated, others=[link for link in marks if repeats(link.keys)])
    return links if measured is None else _with_profiles(links, samples, measured, options)


def _without_classes(link: Link, labels: Texts | None) -> Link:
    """``control`` and ``control.1`` share a class, not a patient."""
    return replace(link, keys=without_group_names(link.keys, labels))


# 1. Barcodes, and a column that says so


def _by_barcode(samples: Samples) -> Link:
    return Link("TCGA barcodes", [code[0] if code else None for code in samples.barcodes])


def _patient_column(samples: Samples, labels: Texts | None) -> ColumnProfile | None:
    """The fullest of the columns that are headed as patients and hold ids."""
    columns = [
        column
        for column in samples.profiles
        if column.in_sheet and _PATIENT_HEADING.fullmatch(heading_words(column.name))
        if _holds_people(column, labels)
    ]
    return max(columns, key=lambda column: (column.n_known, len(column.levels)), default=None)


def _holds_people(column: ColumnProfile, labels: Texts | None) -> bool:
    """A column headed ``patient`` may instead hold answers, species or diagnoses."""
    levels = column.levels
    if not levels or (labels is not None and _is_the_label(column, labels)):
        return False
    is_numbered = any(map(str.isdigit, "".join(levels)))
    if any(map(names_controls, levels)) and not is_numbered:
        return False
    if len(levels) > 3 or column.n_known <= 4 * len(levels):
        return True
    if column.numbers is not None or not is_numbered:  # 0 and 1, or Y and N, are answers
        return len(levels) == 3 and (is_numbered or max(map(len, levels)) == 1)
    return len(levels) > 1


def _is_the_label(column: ColumnProfile, labels: Texts) -> bool:
    """Whether each value stands for one class, and each class for one value."""
    pairs = {pair for pair in zip(column.values, text_keys(labels), strict=True) if all(pair)}
    n_values, n_classes = (len({pair[side] for pair in pairs}) for side in (0, 1))
    return len(pairs) == n_values == n_classes and len(labels) > 2 * n_values


# 2. Marks in names, and profiles


def _marks(samples: Samples) -> Iterator[Link]:
    """What the usual marks in names say, and the sheets' rows."""
    for column, names in samples.names():
        place = "the ids" if column is None else f"the column {column!r}"
        if stems := _without_replicates(names):
            yield Link(f"replicate marks in {place}", stems)
        if stems := _without_visits(names):
            yield Link(f"the shared start of {place}", stems)
    present = set(samples.ids)
    splits = zip(samples.ids, map(_RENAMED.fullmatch, samples.ids), strict=True)
    originals: Texts = [
        split[1] if split and split[1] in present else name for name, split in splits
    ]
    if originals != samples.ids:
        yield Link("repeated ids", originals)
    for join in samples.joins:
        theirs = join.ids
        shared = [theirs[rows[0]] if rows else None for rows in join.rows]
        yield Link(f"shared rows of {join.table.source.name}", shared)


def _without_replicates(names: Texts) -> Texts | None:
    """Names without their marks of replicate, lane and batch; None if nothing is so marked.

    >>> _without_replicates(["S1-batch0-rep1", "S1-batch1-rep2", "S2"])
    ['S1', 'S1', None]
    """

    def stem(name: str) -> str:
        return _RUN.sub("", REPLICATE.sub("", FILE_TAIL.sub("", name))).strip("-_. ")

    marked = {stem(name) for name in distinct(names) if REPLICATE.search(name) or "_L00" in name}
    if not marked:
        return None
    return [stem(name) or None if name and stem(name) in marked else None for name in names]


def _without_visits(names: Texts) -> Texts | None:
    """Names without a final visit or tissue, or a number or letter that nearly all end in."""
    people = people_in_ids(names)
    splits = (_NUMBERED.fullmatch(name or "") for name in names)
    stems: Texts = [split[1] if split else None for split in splits]
    if people is not None:
        stems = [person or stem for person, stem in zip(people, stems, strict=True)]
    return stems if stems.count(None) <= len(names) / 10 and could_be_people(stems) else people


def _with_profiles(
    links: _Links, samples: Samples, measured: Measured, options: LoadOptions
) -> _Links:
    """Add what the profiles show. A column of the sheet that says the same becomes the group."""
    ids, columns, labels = samples.unique_ids, samples.profiles, written_labels(samples, options)
    named = [find_column(name, samples.sheet.columns) for name in options.outcome_columns[:1]]
    outcome = next((column for column in columns if column.name in named), None)
    batch = find_column(options.batch or "batch", samples.sheet.columns)
    for sets in find_repeats(measured.values, measured.scale, ids, columns, outcome, batch):
        link = _without_classes(Link(_described(sets, ids), sets.keys), labels)
        if sets.column is not None and sets.column.in_sheet and link.keys == sets.keys:
            links = replace(links, column=sets.column.name, by_column=link)
        elif repeats(link.keys):
            links = replace(links, others=[*links.others, link])
        links = replace(links, by_profile=[*links.by_profile, link])
    return links


def _described(sets: Repeats, ids: Sequence[str]) -> str:
    """A phrase to follow "linked by"."""
    example = f"such as {listed(map(repr, min(sets_of(ids, sets.keys).values())), 3)}"
    if sets.column is None:
        return f"profiles so alike that they are one person's, {example}"
    if sets.column.in_sheet:
        return f"the column {sets.column.name!r}, whose samples have like profiles"
    return f"{sets.column.name}, whose samples have like profiles, {example}"


def _written_down(samples: Samples, links: _Links, options: LoadOptions, log: Log) -> LoadOptions:
    """State links that no column holds: as a pattern, which also fits new samples, or as lists."""
    given = [listed_patients(samples, options.same_patient)] if options.same_patient else []
    patients = merged(samples.unique_ids, [*given, *links.others])
    are_only_links = links.column is None and not given
    pattern = _pattern_for(samples.ids, patients.names) if are_only_links else None
    key = "same_patient" if pattern is None else "group"
    lists = defaultdict(list)
    for patient, name in sorted(zip(patients.names, samples.unique_ids, strict=True)):
        lists[patient].append(name)
    chosen = pattern or {patient: ids for patient, ids in lists.items() if ids != [patient]}
    text = f"Samples are linked by {listed(patients.evidence)}."
    is_inferred = any(link.evidence in patients.evidence for link in links.by_profile)
    log.add("patients", text, option=key, chosen=chosen, always=is_inferred)
    return replace(options, **{key: chosen})  # type: ignore[arg-type]


def _pattern_for(ids: Sequence[str], patients: Sequence[str]) -> str | None:
    """The pattern that takes each id to its patient by dropping one of a few endings, if any."""
    endings = {name.removeprefix(patient) for name, patient in zip(ids, patients, strict=True)}
    if not endings - {""} or len(endings) > MOST_PER_PERSON:
        return None
    pattern = f"^(.+?)(?:{'|'.join(map(re.escape, sorted(endings - {''})))})?$"
    matches = (re.search(pattern, name) for name in ids)
    return pattern if [match and match[1] for match in matches] == list(patients) else None


# 3. What only the user knows


def _with_recurring(samples: Samples, options: LoadOptions, log: Log) -> LoadOptions:
    """``Day2_3`` and ``Day9_3`` may be one person, or the third of each day's.

    That is asked if there is an outcome. Without one they are linked, which is the safe reading.
    """
    so_far = options.group if options.group and "(" in options.group else "^(.+)$"
    people = {re.sub(so_far, r"\1", name) for name in samples.ids}
    starts_by_rest = defaultdict(set)
    for split in filter(None, map(_OCCASION_FIRST.fullmatch, people)):
        if not REPLICATE.fullmatch(split[2]):
            starts_by_rest[split[2]].add(split[1])
    recurring = {rest: starts for rest, starts in starts_by_rest.items() if len(starts) > 1}
    if len(recurring) < _FEWEST_RECURRING:
        return options
    starts = sorted(set().union(*recurring.values()), key=lambda start: (-len(start), start))
    pattern = f"^(?:{'|'.join(map(re.escape, starts))})?{so_far.removeprefix('^')}"
    n_people = len({re.sub(pattern, r"\1", name) for name in samples.ids})
    rest = min(recurring)
    example = listed((repr(start + rest) for start in sorted(recurring[rest])), 4)
    if options.outcome_columns:
        log.ask(
            "patients",
            f"Are {example} one person? The ids suggest it, and the profiles do not tell.",
            [
                Answer(f"Yes, there are {n_people:,} people", {"group": pattern}),
                Answer(f"No, there are {len(people):,}", {"group": options.group}),
            ],
        )
    else:
        text = f"To be safe, {example} are taken as one person, and so are the like."
        log.add("patients", text, option="group", chosen=pattern, sure=False)
    return replace(options, group=pattern)
