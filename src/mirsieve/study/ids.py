"""What the usual marks in sample ids say about files, replicates and classes."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Floats
from mirsieve.study.columns import Texts, distinct, unified

_ARCHIVE_ID = re.compile(r"(?:GSM|[SED]RR)\d{4,}(?=[-_. ])")
_FILE_TAIL = re.compile(
    r"(?:_S\d+)?(?:_[A-Z]+)?(?:_L00\d)?_R[12]_001.*|(?:_S\d+)?_L00\d.*|[._]?Aligned\..*"
    r"|(?:[._](?:R1|trimmed|sorted|mature|counts?|fastq|fq|bam|sam|txt|tsv|csv|rcc|cel|gz))+$",
    re.IGNORECASE,
)
_START, _END = r"(?:[\W_]+|^|(?<=\d))", r"(?![a-z\d])"
_REPLICATE = re.compile(
    rf"{_START}(?:tech(?:nical)?[\W_]?)?(?:rep(?:l|licate|eat)?|dup(?:licate)?|re-?run)"
    rf"[\W_]?(?:\d+|[a-d])?{_END}\)?",
    re.IGNORECASE,
)
_RUN = re.compile(rf"{_START}(?:batch|run|lane|plate|chip|pool)[\W_]?(?:\d+|[a-z]){_END}", re.I)
_VISIT = re.compile(
    r"(.*\d)[\W_]*(?:[tn]|tumou?r|normal|pre|post|(?:visit|day|week)[\W_]?\d+)",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(.*\d)[\W_]+(?:[a-c1-3]|[rtv]\d)", re.IGNORECASE)
_BATCH = re.compile(r"(?<![a-z])batch[\W_]?(?:\d+|[a-z](?![a-z]))", re.IGNORECASE)


def without_file_marks(name: str) -> str:
    """A sample's name without the folder, lane and extensions that a pipeline gave it.

    >>> without_file_marks("bam/P7_S25_L001_R1_001.sorted.bam")
    'P7'
    """
    bare = _FILE_TAIL.sub("", name)
    bare = name if bare == name or not bare else re.split(r"[/\\]", bare)[-1]
    return found[0] if (found := _ARCHIVE_ID.match(bare)) else bare


def without_replicate_marks(name: str) -> str:
    """``P7_rep2`` as ``P7``."""
    return _REPLICATE.sub("", name)


def marks_a_visit(name: str) -> bool:
    """Whether a name ends as ``P7_N`` and ``P7_visit2`` do, and so is not the sample ``P7``."""
    return bool(_VISIT.fullmatch(name))


def replicate_stems(names: Texts) -> Texts | None:
    """Names without their marks of replicate, lane and batch; None if nothing is so marked.

    >>> replicate_stems(["S1-batch0-rep1", "S1-batch1-rep2", "S2"])
    ['S1', 'S1', None]
    """
    marked = [name for name in distinct(names) if _REPLICATE.search(name) or "_L00" in name]
    if not marked:
        return None

    def stem(name: str) -> str:
        return _RUN.sub("", _REPLICATE.sub("", _FILE_TAIL.sub("", name))).strip("-_. ")

    repeated = set(map(stem, marked)) - {""}
    return [stem(name) if name and stem(name) in repeated else None for name in names]


def visit_stems(names: Texts) -> Texts | None:
    """Names without a final visit or tissue, or a number or letter that nearly all end in.

    >>> visit_stems([f"P{n}_{tissue}" for n in range(5) for tissue in "TN"])[:3]
    ['P0', 'P0', 'P1']
    """
    for patterns, least in (((_VISIT, _NUMBERED), 0.9 * len(names)), ((_VISIT,), 0)):
        splits = (next(filter(None, (p.fullmatch(n or "") for p in patterns)), None) for n in names)
        stems: Texts = [split[1] if split else None for split in splits]
        sizes = Counter(stem for stem in stems if stem is not None)
        if len(sizes) >= 5 and sizes.total() >= least and max(sizes.values()) <= 12:
            return stems
    return None


def batch_marks(names: Texts) -> Texts | None:
    """The ``batch1`` in each name, if all have one and they differ."""
    marks: Texts = [found[0] if name and (found := _BATCH.search(name)) else None for name in names]
    return marks if all(marks) and len(set(marks)) > 1 else None


def before_renaming(ids: Sequence[str]) -> Texts:
    """Undo the ``.1`` that R and pandas add to a repeated name, and our own ``#2``."""
    present = set(ids)
    splits = (re.fullmatch(r"(.+)(?:\.[1-9]\d{0,2}|#\d+)", name) for name in ids)
    return [
        split[1] if split and split[1] in present else name
        for name, split in zip(ids, splits, strict=True)
    ]


def classes_in(ids: Sequence[str]) -> Texts | None:
    """The classes that ids such as ``AD.1`` and ``control_7`` spell out, if they do.

    >>> classes_in(["AD", "AD.1", "AD.2", "ctrl_1", "ctrl_2", "ctrl_3"])
    ['AD', 'AD', 'AD', 'ctrl', 'ctrl', 'ctrl']
    """
    numberless = (re.sub(r"[\W_]*\d+$", "", _REPLICATE.sub("", name)) or None for name in ids)
    for stems in (before_renaming(ids), list(numberless)):
        tally = Counter(stems)
        few = len(tally) <= (4 if any(re.search(r"\d", stem or "") for stem in tally) else 10)
        if few and len(tally) > 1 and None not in tally and min(tally.values()) >= 3:
            return unified(stems)
    return None


def unique_ids(ids: Sequence[str], values: Floats, sheet: pd.DataFrame) -> list[str]:
    """Number repeated ids ``id``, ``id#2``, ... in an order set by content, not by position."""
    rows = defaultdict(list)
    for row, name in enumerate(ids):
        rows[name].append(row)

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
