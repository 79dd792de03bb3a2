"""The columns that could serve as a label."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mirsieve.cohort.samples.headings import names_handling
from mirsieve.readers import heading_words
from mirsieve.study import tcga
from mirsieve.study.labels import stage_of
from mirsieve.study.profiles import ColumnProfile

_LEAST_PER_CLASS = 3
_MOST_CLASSES = 10
_MOST_STAGES = 60  # with their substages, in several spellings
# Names that suggest an outcome, the strongest first.
_LIKELY = (
    r"label|class|group|condition|outcome|phenotype|disease(?: state| status)?|diagnosis|status",
    r".*\b(?:stage|subtype|response|sample type)\b.*",
    r".*\b(?:diagnosis|disease|group|class|grade|status|tissue|type|treatment|source)\b.*",
)
_SELDOM = re.compile(
    r"\b(?:fold|split|year|days|id|form|file|version|edition|system|in sheet|sex|gender|race"
    r"|ethnicity|table)\b"
)
_TNM_CATEGORY = re.compile(r"\b[cp]?[tnm]\b")  # T3 is not stage III


@dataclass(frozen=True)
class LabelCandidate:
    """A column that could serve as the label."""

    column: str
    counts: Mapping[str, int]  # samples per class, after ``recode``
    n_missing: int
    recode: str | None = None  # "stage" where the column holds stages

    def __str__(self) -> str:
        counts = [f"{name} {count:,}" for name, count in self.counts.items()]
        none = f"; {self.n_missing:,} with none" if self.n_missing else ""
        return ", ".join(counts) + none + (' (with `recode="stage"`)' if self.recode else "")


def label_candidates(
    columns: Sequence[ColumnProfile], codes: Sequence[tcga.Barcode]
) -> tuple[LabelCandidate, ...]:
    """The columns that put the samples into a few classes, the likeliest label first."""
    found = []
    for column in columns:
        if column.in_sheet and 1 < len(column.levels) <= _MOST_STAGES:
            values = column.values
            unused = tcga.not_primary(codes, values, column.name)
            tally = Counter(value for value, out in zip(values, unused, strict=True) if not out)
            found.append(_candidate(column.name, tally))
    return tuple(sorted(filter(None, found), key=_unlikeliness))


def _candidate(column: str, tally: Counter[str | None]) -> LabelCandidate | None:
    counts = {value: count for value, count in tally.items() if value is not None}
    recode = None
    is_stage = len(counts) > 2 and "stag" in f"{column} {min(counts)} {max(counts)}".casefold()
    if is_stage and not _TNM_CATEGORY.search(heading_words(column)):
        halves = {
            half: sum(count for value, count in counts.items() if stage_of(value) == half)
            for half in ("early", "late")
        }
        if min(halves.values()) >= _LEAST_PER_CLASS:
            counts, recode = halves, "stage"
    usable = [count for count in counts.values() if count >= _LEAST_PER_CLASS]
    if len(usable) < 2 or len(counts) > _MOST_CLASSES or 10 * sum(usable) < tally.total():
        return None
    n_missing = tally.total() - sum(counts.values())
    return LabelCandidate(column, dict(sorted(counts.items())), n_missing, recode)


def _unlikeliness(one: LabelCandidate) -> tuple[bool, bool, int, bool, int, str]:
    name = heading_words(one.column)
    tail = heading_words(one.column.rpartition(".")[2])
    fits = (at for at, pattern in enumerate(_LIKELY) if re.fullmatch(pattern, tail))
    sizes = one.counts.values()
    thin = one.n_missing > sum(sizes) or min(sizes) < max(_LEAST_PER_CLASS, sum(sizes) / 30)
    is_seldom = names_handling(one.column) or bool(_SELDOM.search(name))
    return is_seldom, thin, next(fits, len(_LIKELY)), not one.recode, one.n_missing, one.column
