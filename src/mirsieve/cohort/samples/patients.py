"""Which samples come from the same patient, and which from the same batch."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from mirsieve.cohort.samples import ids as sample_ids
from mirsieve.cohort.samples.columns import (
    Texts,
    distinct,
    find_column,
    text_keys,
    texts,
    unified,
    without_placeholders,
)
from mirsieve.cohort.samples.positive import names_controls
from mirsieve.cohort.samples.sheet import Samples
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.wording import counted, quoted
from mirsieve.readers import heading_words, same_days

Link = tuple[str, Texts]  # the evidence in words, and a key that a patient's samples share

_PATIENT_COLUMN = re.compile(
    r"(?:.* )?(?:patient|subject|participant|proband|donor|individual|person|animal|pair)"
    r" ?(?:id|no|nr|num|number|code|barcode|name|identifier|uuid)(?: ch1)?"
    r"|(?:characteristics )?(?:patient|subject|participant|proband|donor|individual|person|animal"
    r"|mouse|pair|mrn)"
    r"(?: ch1)?|(?:cases? |mouse |pt |pat |p|u?subj ?|indiv )(?:submitter )?id|case(?: no| number)?"
)


def patient_columns(samples: Samples) -> list[str]:
    """Columns that name the patient, fullest first. One of answers or diagnoses does not."""
    found = []
    for name in samples.sheet.columns:
        if _PATIENT_COLUMN.fullmatch(heading_words(name)):
            values = text_keys(texts(samples.sheet[name]))
            n_known, n_distinct = len(values) - values.count(None), len(distinct(values))
            known = distinct(values)
            is_diagnosis = any(map(names_controls, known)) and not re.search(r"\d", "".join(known))
            if not is_diagnosis and (n_distinct > 3 or 0 < n_known <= 4 * n_distinct):
                found.append((-n_known, -n_distinct, name))
    return [name for *_, name in sorted(found)]


def _patient_ids(values: Texts) -> Texts:
    """Those who have no id of their own are not all one patient, called "-" or "control"."""
    ids = unified(without_placeholders(values))
    void = set(filter(names_controls, distinct(ids)))
    return [None if value in void else value for value in ids]


def _are_classes(keys: Texts, labels: Texts | None) -> bool:
    """Whether repeated names, such as ``control_rep1``, name the classes and not patients."""
    if labels is None:
        return len(distinct(keys)) <= min(4, len(keys) / 5)
    pairs = {
        pair for pair in zip(text_keys(keys), text_keys(labels), strict=True) if None not in pair
    }
    n_keys, n_classes = (len({pair[side] for pair in pairs}) for side in (0, 1))
    return len(pairs) == n_keys == n_classes and len(keys) > 2 * n_keys


def _are_arms(keys: Texts) -> bool:
    """Whether names repeat too often to be a patient's replicates, whatever the label is."""
    return len(distinct(keys)) <= min(4, (len(keys) - keys.count(None)) / 10)


def links(samples: Samples, group: str | None, labels: Texts | None) -> Iterator[Link]:
    """Every reason to think that two samples share a patient, the best for naming them first."""
    if group is not None and group.casefold() == "none":
        return
    if group is not None:
        yield mention("group", group), _patient_ids(samples.values_of(group, "group")[0])
    if any(samples.barcodes):
        yield "TCGA barcodes", [code[0] if code else None for code in samples.barcodes]
    columns = [] if group else patient_columns(samples)
    if labels is not None:
        columns = [name for name in columns if not _are_classes(texts(samples.sheet[name]), labels)]
    for name in columns[:1]:
        samples.refuse_disputes(name, range(len(samples.ids)))
        yield f"the column {name!r}", _patient_ids(texts(samples.sheet[name]))
    guesses: list[tuple[str, Texts | None]] = []
    if not group and not columns and not all(samples.barcodes):
        for place, names in samples.names():
            guesses.append((f"replicate marks in the {place}", sample_ids.replicate_stems(names)))
            guesses.append((f"the shared start of the {place}", sample_ids.visit_stems(names)))
        renamed = sample_ids.before_renaming(samples.ids)
        if not _are_classes(renamed, None):
            guesses.append(("repeated ids", renamed))
        for join in samples.joins:
            theirs = join.ids
            shared = [theirs[rows[0]] if rows else None for rows in join.rows]
            guesses.append((f"shared rows of {join.table.source.name}", shared))
    guesses.append(("repeated ids", list(samples.ids)))
    for evidence, keys in guesses:
        if keys is None or len(distinct(keys)) == len(keys) - keys.count(None):
            continue
        if not _are_classes(keys, labels) and not _are_arms(keys):
            yield evidence, keys


def merge(unique: Sequence[str], evidence: Sequence[Link]) -> tuple[list[str], list[str]]:
    """Name each sample's patient, following every link; also list the links that mattered."""
    parent = list(range(len(unique)))

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = row = parent[parent[row]]
        return row

    used = []
    for why, keys in evidence:
        first: dict[str, int] = {}
        for row, key in enumerate(keys):
            if key is not None:
                ours, theirs = root(row), root(first.setdefault(key.casefold(), row))
                if ours != theirs:
                    parent[ours] = theirs
                    used.append(why)
    best: dict[int, tuple[int, str]] = {}
    namings: list[Sequence[str | None]] = [*(keys for _, keys in evidence), unique]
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
    return [names[root(row)] for row in range(len(unique))], list(dict.fromkeys(used))


def require_match(values: Texts, ids: Sequence[str], option: str) -> None:
    """Refuse a pattern that misses some samples: they would silently go ungrouped."""
    if missed := sorted(name for name, value in zip(ids, values, strict=True) if value is None):
        raise InputError(
            f"The pattern of {mention(option)} does not match {counted(len(missed), 'sample')}: "
            f"{quoted(missed)}. Change it, or leave them out with `leave_out=`."
        )


def batches_of(
    samples: Samples, kept: Sequence[int], batch: str | None, label: str | None, log: Log
) -> list[str] | None:
    """The batch of each kept sample, from ``batch`` or else a column of that name."""
    spec = batch or find_column("batch", samples.sheet.columns)
    if spec is None or spec.casefold() == "none" or (batch is None and spec == label):
        return None
    everyone, column = samples.values_of(spec, "batch")
    values = same_days(unified([everyone[row] for row in kept]))
    if column is None:
        require_match(values, [samples.ids[row] for row in kept], "batch")
    samples.refuse_conflicts(column, kept)
    if batch is None and not 1 < len(distinct(values)) < len(values):
        log.add("batches", f"The column {spec!r} does not divide the samples into batches.")
        return None
    how = (
        mention("batch", spec) if batch else f'the column {spec!r} (`batch="none"` turns this off)'
    )
    log.add("batches", f"{counted(len(set(values)), 'batch', 'batches')}, from {how}.")
    if n_unknown := values.count(None):
        log.add("batches", f"The batch 'unknown' holds {counted(n_unknown, 'sample')} with none.")
    return [value or "unknown" for value in values]
