"""Which samples come from the same patient, as the study says."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided
from mirsieve.core.options.samples import LoadOptions, parse_rules
from mirsieve.core.options.words import Rules
from mirsieve.core.wording import closest, counted, listed, quoted
from mirsieve.study.cells.columns import Texts, rows_by_value, texts
from mirsieve.study.samples.ids import people_in_ids, without_group_names
from mirsieve.study.samples.join import Samples
from mirsieve.study.samples.labels import names_controls
from mirsieve.study.samples.profiles import profile
from mirsieve.study.samples.same_sample import copies
from mirsieve.study.values.reading import Measured


@dataclass(frozen=True)
class Link:
    """One reason why samples share a patient."""

    evidence: str  # a phrase to follow "grouped by"
    keys: Texts  # equal for a patient's samples; None where it says nothing


@dataclass(frozen=True)
class Patients:
    """Each sample's patient, and the evidence of the links that joined any samples."""

    names: list[str]
    evidence: tuple[str, ...]

    def record(self, samples: Samples, kept: Sequence[int], options: LoadOptions, log: Log) -> None:
        """Log how the samples in use are grouped, once each is known to have one patient."""
        if spec := _column_or_pattern(samples, options):
            samples.required(spec, "group", kept)
        n_patients = len({self.names[row] for row in kept})
        text = "Each sample is taken as a patient of its own."
        if n_patients < len(kept):
            sizes = f"{counted(len(kept), 'sample')} of {counted(n_patients, 'patient')}"
            text = f"{sizes}, grouped by {listed(self.evidence)}."
        if len(kept) > 1:
            log.add("patients", text, option="group", chosen=options.group)


def patients_of(samples: Samples, options: LoadOptions, *more: Link) -> Patients:
    """Group the samples by every link that the options give, and by any ``more``."""
    if options.group is None:
        raise Undecided("group")
    links = [] if is_ungrouped(options) else list(_stated_links(samples, options))
    return merged(samples.unique_ids, [*links, *more])


def is_ungrouped(options: LoadOptions) -> bool:
    """Whether the user has said that all samples are independent."""
    return (options.group or "").casefold() == "none"


def _column_or_pattern(samples: Samples, options: LoadOptions) -> str | None:
    is_ids = options.group == "ids" and "ids" not in samples.sheet
    return None if is_ids or is_ungrouped(options) else options.group


def _stated_links(samples: Samples, options: LoadOptions) -> Iterator[Link]:
    if spec := _column_or_pattern(samples, options):
        values, column = samples.values_of(spec, "group")
        evidence = f"the column {column!r}" if column else f"the pattern {spec}"
        yield Link(evidence, patient_ids(values))
    if any(samples.barcodes):
        yield Link("TCGA barcodes", [code[0] if code else None for code in samples.barcodes])
    if options.same_patient:
        yield listed_patients(samples, options.same_patient)
    ids: Texts = list(samples.ids)
    if samples.ids != samples.unique_ids:
        yield Link("repeated ids", without_group_names(ids, written_labels(samples, options)))


def written_labels(samples: Samples, options: LoadOptions) -> Texts | None:
    """The label's column as it stands, if there is a label."""
    return None if options.label is None else samples.values_of(options.label, "label")[0]


def patient_ids(written: Texts) -> Texts:
    """A patient column's ids. Those who have none are not all one patient, called "control"."""
    values = profile("", written).values
    class_names = {
        name for name, n in Counter(values).items() if name and n > 1 and names_controls(name)
    }
    return [None if value in class_names else value for value in values]


def listed_patients(samples: Samples, same_patient: Rules) -> Link:
    """The link that the option ``same_patient`` spells out."""
    rules = parse_rules(same_patient, '`same_patient="PATIENT=ID,ID"`')
    patient_by_id = {name.strip(): patient for patient, names in rules for name in names}
    if unknown := sorted(patient_by_id.keys() - set(samples.unique_ids)):
        raise InputError(
            f"`same_patient=` names {unknown[0]!r}, which is no sample. "
            f"{closest(unknown[0], samples.unique_ids)}"
        )
    return Link("the lists in `same_patient=`", list(map(patient_by_id.get, samples.unique_ids)))


def copies_among(measured: Measured, ids: Sequence[str], log: Log) -> Link:
    """Samples with the same values are one patient's, whatever the study says."""
    leaders = copies(measured.values.to_numpy(), measured.scale)
    sets = sorted(sets_of(ids, list(map(str, leaders.tolist()))).values())
    if sets:
        named = quoted(" = ".join(members) for members in sets)
        log.add("patients", f"Identical up to a scale factor, so of one patient: {named}.")
    first = {name: members[0] for members in sets for name in members}
    return Link("identical values", [first.get(name) for name in ids])


def sets_of(ids: Sequence[str], keys: Sequence[str | None]) -> dict[str, list[str]]:
    """For each key that several samples share, their ids; all in order."""
    rows = rows_by_value(keys)
    shared = sorted(key for key in rows if key is not None and len(rows[key]) > 1)
    return {key: sorted(ids[row] for row in rows[key]) for key in shared}


def merged(unique: Sequence[str], links: Sequence[Link]) -> Patients:
    """Join linked samples (union-find), and name each patient by the first link that can."""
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
                    used[link.evidence] = True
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
    return Patients([names[root(row)] for row in range(len(unique))], tuple(used))


def ignored_repeats(patients: pd.Series[str], options: LoadOptions) -> str | None:
    """Where no column or pattern groups the samples, the evidence that one should, as a clause."""
    if is_ungrouped(options):
        if options.ignored_repeats is None:
            raise Undecided("ignored_repeats")
        if options.ignored_repeats != "none":
            return options.ignored_repeats
    return people_split(patients) if is_ungrouped(options) or options.group == "ids" else None


def people_split(patients: pd.Series[str]) -> str | None:
    """A clause if the ids cross people with tissues or visits, and one person is two patients."""
    ids = patients.index.tolist()
    people = people_in_ids(ids)
    if people is None:
        return None
    stated = Link("", texts(patients))
    n_people = len(set(merged(ids, [stated, Link("", people)]).names))
    if n_people >= len(set(merged(ids, [stated]).names)):
        return None
    example = next(
        members for members in sets_of(ids, people).values() if patients[members].nunique() > 1
    )
    return (
        f"{len(ids):,} samples seem to be of {counted(n_people, 'patient')}, by ids such as "
        f"{listed(map(repr, example), 3)}"
    )
