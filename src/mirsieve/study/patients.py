"""Which samples come from the same patient."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mirsieve.cohort.samples.headings import names_patients
from mirsieve.cohort.samples.positive import names_controls
from mirsieve.cohort.samples.repeats import find_repeats
from mirsieve.cohort.samples.twins import twins
from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.core.wording import counted, listed, quoted
from mirsieve.study import ids as sample_ids
from mirsieve.study.columns import Texts, distinct, find_column, text_keys
from mirsieve.study.profiles import ColumnProfile, profile
from mirsieve.study.samples import Samples
from mirsieve.study.values.reading import Measured


@dataclass(frozen=True)
class Link:
    """One reason to think that samples share a patient."""

    evidence: str
    keys: Texts  # equal for a patient's samples
    group: str | None = None  # the value of that option that says the same
    sure: bool = True


@dataclass(frozen=True)
class Patients:
    """Each sample's patient, and the links that joined any samples."""

    names: list[str]
    links: tuple[Link, ...]

    def record(self, kept: Sequence[int], group: str | None, log: Log) -> None:
        """Log how the samples in use are grouped."""
        n_patients = len({self.names[row] for row in kept})
        if n_patients < len(kept):
            sizes = f"{counted(len(kept), 'sample')} of {counted(n_patients, 'patient')}"
            log.add(
                "patients",
                f"{sizes}, grouped by {listed(link.evidence for link in self.links)}.",
                option="group",
                chosen=group or self.links[0].group,
                alternatives=() if group else ("none",),
                sure=all(link.sure for link in self.links),
            )
        elif n_patients > 1 and group is None:
            log.add("patients", "Nothing shows that two samples share a patient.", option="group")


def find_patients(
    samples: Samples,
    measured: Measured,
    unique: Sequence[str],
    labels: Texts | None,
    options: LoadOptions,
    log: Log,
    *,
    by_profile: bool,
) -> Patients:
    """Follow every link between samples. ``labels`` are as written, ``unique`` the ids."""
    links = []
    if (options.group or "").casefold() != "none":
        links = list(_stated(samples, options.group, labels))
        is_settled = (
            options.group or all(samples.barcodes) or any(_repeat(one.keys) for one in links)
        )
        guesses = [Link("repeated ids", list(samples.ids))]
        if not is_settled:
            # A column that gives each sample a patient of its own overrules marks in names.
            marks = [] if any(link.group for link in links) else _marked(samples)
            shown = _shown(samples, measured, unique, options) if by_profile else []
            guesses = [*marks, *shown, *guesses]
        links += [
            link
            for link in guesses
            if _repeat(link.keys)
            and not _are_classes(link.keys, labels)
            and not _are_arms(link.keys)
        ]
    return _merged(unique, [*links, _copies(measured, unique, log)])


def _stated(samples: Samples, group: str | None, labels: Texts | None) -> Iterator[Link]:
    """What the user, the barcodes or a column's heading says."""
    if group is not None:
        values, column = samples.values_of(group, "group")
        evidence = f"the column {column!r}" if column else f"the pattern {group}"
        yield Link(evidence, _patient_ids(profile(group, values)), group)
    if any(samples.barcodes):
        yield Link("TCGA barcodes", [code[0] if code else None for code in samples.barcodes])
    columns = [
        column
        for column in samples.profiles
        if group is None and column.in_sheet and _lists_people(column, labels)
    ]
    if columns:
        fullest = max(columns, key=lambda column: (column.n_known, len(column.levels)))
        samples.refuse_disputes(fullest.name, range(len(samples.ids)))
        yield Link(f"the column {fullest.name!r}", _patient_ids(fullest), fullest.name)


def _lists_people(column: ColumnProfile, labels: Texts | None) -> bool:
    """A column headed ``patient`` may instead hold answers, species or diagnoses."""
    levels = column.levels
    if not levels or not names_patients(column.name):
        return False
    if labels is not None and _are_classes(column.values, labels):
        return False
    is_numbered = bool(re.search(r"\d", "".join(levels)))
    if any(map(names_controls, levels)) and not is_numbered:
        return False
    if len(levels) > 3 or column.n_known <= 4 * len(levels):
        return True
    if column.numbers is not None or not is_numbered:  # 0 and 1, or Y and N, are answers
        return len(levels) == 3 and (is_numbered or max(map(len, levels)) == 1)
    return len(levels) > 1


def _patient_ids(column: ColumnProfile) -> Texts:
    """Those who have no id of their own are not all one patient, called "control"."""
    shared = (level for level, size in zip(column.levels, column.sizes, strict=True) if size > 1)
    void = set(filter(names_controls, shared))
    return [None if value in void else value for value in column.values]


def _marked(samples: Samples) -> Iterator[Link]:
    """What the usual marks in names say, and the sheet's rows."""
    for place, names in samples.names():
        if stems := sample_ids.replicate_stems(names):
            yield Link(f"replicate marks in the {place}", stems)
        if stems := sample_ids.visit_stems(names):
            yield Link(f"the shared start of the {place}", stems)
    renamed = sample_ids.before_renaming(samples.ids)
    if not _are_classes(renamed, None):
        yield Link("repeated ids", renamed)
    for join in samples.joins:
        theirs = join.ids
        shared = [theirs[rows[0]] if rows else None for rows in join.rows]
        yield Link(f"shared rows of {join.table.source.name}", shared)


def _shown(
    samples: Samples, measured: Measured, unique: Sequence[str], options: LoadOptions
) -> Iterator[Link]:
    """What the profiles show."""
    named = [find_column(name, samples.sheet.columns) for name in options.outcome_columns[:1]]
    outcome = next((column for column in samples.profiles if column.name in named), None)
    batch = find_column(options.batch or "batch", samples.sheet.columns)
    columns = samples.profiles
    for found in find_repeats(measured.values, measured.scale, unique, columns, outcome, batch):
        example = f"such as {listed(map(repr, _sets(unique, found.keys)[0]), 3)}"
        if found.column is None:
            evidence = f"profiles so alike that they are one person's, {example}"
            yield Link(evidence, found.keys, sure=False)
        elif found.column.in_sheet:
            evidence = f"the column {found.column.name!r}, whose samples have like profiles"
            yield Link(evidence, found.keys, found.column.name, sure=False)
        else:
            evidence = f"{found.column.name}, whose samples have like profiles, {example}"
            yield Link(evidence, found.keys, sure=False)


def _copies(measured: Measured, unique: Sequence[str], log: Log) -> Link:
    leaders = twins(measured.values.to_numpy(), on_logs=measured.scale in ("log", "ct"))
    sets = _sets(unique, list(map(str, leaders.tolist())))
    if sets:
        named = quoted(" = ".join(members) for members in sets)
        log.add("patients", f"Identical up to a scale factor, so of one patient: {named}.")
    first = {name: members[0] for members in sets for name in members}
    return Link("identical values", [first.get(name) for name in unique])


def _sets(unique: Sequence[str], keys: Texts) -> list[list[str]]:
    """The ids that share a key, in order."""
    members = defaultdict(list)
    for name, key in zip(unique, keys, strict=True):
        members[key].append(name)
    return sorted(sorted(own) for key, own in members.items() if key is not None and len(own) > 1)


def _repeat(keys: Texts) -> bool:
    return len(distinct(keys)) < len(keys) - keys.count(None)


def _are_classes(keys: Texts, labels: Texts | None) -> bool:
    """Whether repeated names, such as ``control_rep1``, name the classes and not patients."""
    if labels is None:
        return len(distinct(keys)) <= min(4, len(keys) / 5)
    pairs = {pair for pair in zip(text_keys(keys), text_keys(labels), strict=True) if pair[1]}
    named = {label for key, label in pairs if key}
    pairs = {pair for pair in pairs if pair[1] in named}
    n_keys = len({key for key, _ in pairs})
    return len(pairs) == n_keys == len(named) and len(keys) > 2 * n_keys


def _are_arms(keys: Texts) -> bool:
    """Whether names repeat too often to be a patient's replicates, whatever the label is."""
    return len(distinct(keys)) <= min(4, (len(keys) - keys.count(None)) / 10)


def _merged(unique: Sequence[str], links: Sequence[Link]) -> Patients:
    """Name each sample's patient, following every link."""
    parent = list(range(len(unique)))

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = row = parent[parent[row]]
        return row

    used = {}
    for link in links:
        first: dict[str, int] = {}
        for row, key in enumerate(link.keys):
            if key is not None:
                ours, theirs = root(row), root(first.setdefault(key.casefold(), row))
                if ours != theirs:
                    parent[ours] = theirs
                    used[link.evidence] = link
    best: dict[int, tuple[int, str]] = {}
    namings: list[Sequence[str | None]] = [*(link.keys for link in links), unique]
    for rank, naming in enumerate(namings):
        for row, key in enumerate(naming):
            if key is not None:
                best[root(row)] = min(best.get(root(row), (rank, key)), (rank, key))
    # A sample "7" of no known patient is not patient "7".
    taken = Counter(name for _, name in best.values())
    names = {
        row: name if taken[name] == 1 or rank == 0 else f"{name} ({rank + 1})"
        for row, (rank, name) in best.items()
    }
    return Patients([names[root(row)] for row in range(len(unique))], tuple(used.values()))
