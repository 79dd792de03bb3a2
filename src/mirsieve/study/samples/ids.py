"""What the usual marks in sample ids say about files, replicates, visits and tissues."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.study.cells.columns import Texts, rows_by_value, text_keys
from mirsieve.study.samples.labels import names_controls

_ARCHIVE_ID = re.compile(r"(?:GSM|[SED]RR)\d{4,}(?=[-_. ])")
FILE_TAIL = re.compile(
    r"(?:_S\d+)?(?:_[A-Z]+)?(?:_L00\d)?_R[12]_001.*|(?:_S\d+)?_L00\d.*|[._]?Aligned\..*"
    r"|(?:[._](?:R1|trimmed|sorted|mature|counts?|fastq|fq|bam|sam|txt|tsv|csv|rcc|cel|gz))+$",
    re.IGNORECASE,
)
_START, _END = r"(?:[\W_]+|^|(?<=\d))", r"(?![a-z\d])"
REPLICATE = re.compile(
    rf"{_START}(?:tech(?:nical)?[\W_]?)?(?:rep(?:l|licate|eat)?|dup(?:licate)?|re-?run)"
    rf"[\W_]?(?:\d+|[a-d])?{_END}\)?",
    re.IGNORECASE,
)
_VISIT = re.compile(
    r"(.*\d)[\W_]*(?:[tn]|tumou?r|normal|pre|post|(?:visit|day|week)[\W_]?\d+)",
    re.IGNORECASE,
)
# A numbered or named person, an ending that holds a letter, and perhaps the sequencer's number.
_PERSON_AND_ENDING = re.compile(
    r"(.*?\d[a-z]?|[^\W\d_]+(?=\D+$))[\W_]+(?!S\d+$)(\d*[^\W\d_]\D*?\d*)(?:_S\d+)?", re.IGNORECASE
)
# Fewer sets than this, or larger ones, are as likely to be the arms or plates of an experiment.
FEWEST_PEOPLE, MOST_PER_PERSON = 5, 12


def without_file_marks(name: str) -> str:
    """A sample's name without the folder, lane and extensions that a pipeline gave it.

    >>> without_file_marks("bam/P7_S25_L001_R1_001.sorted.bam")
    'P7'
    """
    bare = FILE_TAIL.sub("", name)
    bare = name if bare == name or not bare else re.split(r"[/\\]", bare)[-1]
    return accession[0] if (accession := _ARCHIVE_ID.match(bare)) else bare


def without_replicate_marks(name: str) -> str:
    """``P7_rep2`` as ``P7``."""
    return REPLICATE.sub("", name)


def marks_a_visit(name: str) -> bool:
    """Whether a name ends as ``P7_N`` and ``P7_visit2`` do, and so is not the sample ``P7``."""
    return bool(_VISIT.fullmatch(name))


def people_in_ids(names: Texts) -> Texts | None:
    """The person in each name, where names cross people with tissues or visits; else None.

    A name ends in a usual word for a visit or tissue, or in any ending that many people share.

    >>> people_in_ids([f"case{n}_{fluid}" for n in range(5) for fluid in ("serum", "urine")])[:3]
    ['case0', 'case0', 'case1']
    """
    bare = [without_file_marks(name or "") for name in names]
    splits = [_PERSON_AND_ENDING.fullmatch(name) for name in bare]
    in_design = _in_design([(split[1], split[2]) for split in splits if split], len(names))
    people: Texts = []
    for name, split in zip(bare, splits, strict=True):
        match = _VISIT.fullmatch(name) or (split if split and split.groups() in in_design else None)
        people.append(match[1] if match else None)
    return people if could_be_people(people) else None


def _in_design(pairs: list[tuple[str, str]], n_names: int) -> set[tuple[str, str]]:
    """The (start, ending) pairs that are a person and a tissue or visit, whatever the words.

    That shows where most names have a shared ending, or where many people have several.
    """
    endings = _tissues_or_visits(set(pairs))
    n_endings = Counter(start for start, ending in set(pairs) if ending in endings)
    repeated = {start for start, n in n_endings.items() if n > 1}
    is_usual = 2 * sum(ending in endings for _, ending in pairs) > n_names
    if not is_usual and len(repeated) < FEWEST_PEOPLE:
        return set()
    return {(start, ending) for start, ending in pairs if ending in endings or start in repeated}


def _tissues_or_visits(pairs: set[tuple[str, str]]) -> set[str]:
    """Of (start, ending) pairs, the endings that many starts share, unless they only count."""
    n_starts = Counter(ending for _, ending in pairs)
    shared = {ending for ending, n in n_starts.items() if n >= FEWEST_PEOPLE and len(ending) > 1}
    # In Diet2_mouse1 the ending counts within a group, and in 1_control the start does.
    word = min(shared, default="").rstrip("0123456789")
    numbers = {ending.removeprefix(word).lstrip("0") for ending in shared}
    endings_count = numbers == {str(n + 1) for n in range(len(shared))}
    starts_count = all(start.isdigit() for start, _ in pairs) and any(map(names_controls, shared))
    return set() if endings_count or starts_count else shared


def could_be_people(keys: Texts) -> bool:
    """Whether the keys make enough sets, and small enough, to be people."""
    sizes = Counter(filter(None, keys))
    return len(sizes) >= FEWEST_PEOPLE and max(sizes.values()) <= MOST_PER_PERSON


def without_group_names(keys: Texts, labels: Texts | None) -> Texts:
    """Blank the repeated names that stand for a class or an arm, such as ``control``.

    Such a name covers a whole class of three or more, or a quarter of the cohort.

    >>> without_group_names(["ctrl", "ctrl", "ctrl", "P1", "P1", "P2"], list("aaabbb"))
    [None, None, None, 'P1', 'P1', 'P2']
    """
    sizes = Counter(filter(None, keys))
    # Labels show the small classes up, so that only large sets need be judged by their size.
    fewest = max(len(keys) / 4, 5 if labels is None else 10)
    groups = {key for key, size in sizes.items() if size >= fewest}
    keys_by_class = defaultdict(list)
    for key, label in zip(keys, text_keys(labels or []), strict=False):
        keys_by_class[label].append(key)
    for label, members in keys_by_class.items():
        if label is not None and len(members) > 2 and len(set(members)) == 1:
            groups.update(filter(None, members))
    return [None if key in groups else key for key in keys]


def unique_ids(ids: Sequence[str], values: Floats, sheet: pd.DataFrame) -> list[str]:
    """Number repeated ids ``id``, ``id#2``, ... in an order set by content, not by position."""
    rows = rows_by_value(ids)

    def content(row: int) -> tuple[bytes, list[str]]:
        numbers = np.sort(np.nan_to_num(values[row]).astype(np.float32))
        return hashlib.sha256(numbers.tobytes()).digest(), sorted(map(str, sheet.iloc[row]))

    unique = list(ids)
    for name, repeats in rows.items():
        if len(repeats) > 1:
            free = (f"{name}#{n}" for n in range(2, len(ids) + 2) if f"{name}#{n}" not in rows)
            for row in sorted(repeats, key=content)[1:]:
                unique[row] = next(free)
    return unique
