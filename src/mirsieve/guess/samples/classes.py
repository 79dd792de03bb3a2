"""Which class is positive, which columns could hold classes, and which classes the ids spell out.

Only unambiguous names, such as a control's, make a class positive. Other names just set
which way the scores run, which is harmless: results then claim nothing about the classes' meaning.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mirsieve.core.decisions import Log
from mirsieve.core.options.samples import LoadOptions
from mirsieve.study import tcga
from mirsieve.study.cells.columns import Texts, distinct, natural_order, text_key, text_keys, texts
from mirsieve.study.cells.text import heading_words
from mirsieve.study.samples.join import Samples
from mirsieve.study.samples.labels import CONTROL_WORD, ClassOrder, ordered_classes, stage_of
from mirsieve.study.samples.profiles import ColumnProfile

_DISEASE = re.compile(r"\b(?:tumor(?:al|ous)?|cancer(?:ous)?|\w+oma|malignant|case|diseased?)s?\b")
_ANSWERS = [
    answers.split("/")
    for answers in (
        *("0/1", "-1/1", "no/yes", "n/y", "false/true", "-/+", "negative/positive", "neg/pos"),
        *("absent/present", "early/late", "low/high", "alive/dead"),
    )
]
# "Normo-" and the initials of two words for a control, as in HC, rank as those words do.
_HEALTHY = re.compile(
    r"\b(?:normo\w+|(?!(\w)\1)[chn]{2}|n|hd|ctl|cont?|nat|vehicle|wt|wild ?type|benign|baseline"
    r"|before|pre$|living|surviv\w+|early|low|mild|stable|sensitive|good|remission|neg(?:ative)?)\b"
)
_ADVANCED = re.compile(
    r"\b(?:late|advanced|high|severe|metasta\w+|recurr\w+|relaps\w+|progr\w*|resistant|poor)\b"
)
_NEGATION = re.compile(r"\b(?:non ?|not? |no$|un|without |never )| free\b")
_ADJACENT = re.compile(r"\b(?:(?:peri|para) ?(?:tumor|cancer|carcinom)|adjacent)")

_LEAST_PER_CLASS = 3
_MOST_CLASSES = 10
_MOST_STAGES = 60  # with their substages, in several spellings
# Names that suggest an outcome, the strongest first.
_LIKELY_LABELS = (
    r"label|class|group|condition|outcome|phenotype|disease(?: state| status)?|diagnosis|status",
    r".*\b(?:stage|subtype|response|sample type)\b.*",
    r".*\b(?:diagnosis|disease|group|class|grade|status|tissue|type|treatment|source)\b.*",
)
_SELDOM_LABEL = re.compile(
    r"\b(?:fold|split|year|days|id|form|file|version|edition|system|in sheet|sex|gender|race"
    r"|ethnicity|table|batch|plate|machine|instrument|platform|site|cent(?:re|er)|hospital"
    r"|flow ?cell|run|lane|chip|slide|kit|protocol|operator|extraction|ffpe|date|tss)\b"
)
_TNM_CATEGORY = re.compile(r"\b[cp]?[tnm]\b")  # T3 is not stage III


# What is left of AD.1, as R numbers repeats, and of control_rep7.
_CLASS_PATTERNS = (
    r"^(.+?)(?:\.[1-9]\d*)?$",
    r"^(.+?)(?:[\W_]*(?i:rep(?:l|licate|eat)?[\W_]?)?\d+)?$",
)
_BATCH_PATTERN = r"(?i)(?<![a-z])batch[\W_]?(?:\d+|[a-z](?![a-z]))"


# The positive class


def guess_positive(labels: Texts) -> tuple[str | None, list[str]]:
    """Of two classes the positive one, if the names settle it; or else an order for them.

    >>> guess_positive(["Tumour", "normal"]), guess_positive(["LumB", "LumA"])
    (('Tumour', []), (None, ['LumA', 'LumB']))
    """
    classes = sorted(distinct(labels), key=natural_order)
    if len(classes) != 2:
        return None, []
    for negative, positive in (classes[::-1], classes):
        if _is_known_order(negative, positive):
            return positive, []
    return None, sorted(classes, key=_disease_rank)


def class_order(labels: Texts, positive: str | None, log: Log) -> ClassOrder:
    """Order the classes of labels that came with no study. Their sizes play no part."""
    guessed, order = guess_positive(labels)
    return ordered_classes(labels, guessed if positive is None else positive, order, log)


def _words(name: str) -> str:
    return heading_words(name).replace("tumour", "tumor")


def _is_control(text: str) -> bool:
    """Named a control, or the absence of a disease. "Non-healthy" and "poor control" are not."""
    control = CONTROL_WORD.search(text)
    if control is None:
        return bool(_DISEASE.fullmatch(_NEGATION.sub("", text)) and _NEGATION.search(text))
    before = text[: control.start()]
    return not (_NEGATION.fullmatch(before) or _ADVANCED.search(before))


def _is_known_order(negative: str, positive: str) -> bool:
    """Whether the names show that the first is the reference, and the second what is looked for."""
    first, second = _words(negative), _words(positive)
    if _is_control(first) or _is_control(second):
        return not _is_control(second)
    if first in ("benign", "n") and (second == "t" or _DISEASE.fullmatch(second)):
        return True
    # Two answers to one question, alone or among the same words: "ER-" and "ER+".
    ours, theirs = (re.findall(r"[^\W_]+|[-+]$", text_key(name)) for name in (negative, positive))
    differing = [list(pair) for pair in zip(ours, theirs, strict=False) if pair[0] != pair[1]]
    if len(ours) == len(theirs) and len(differing) == 1 and not differing[0][0].isdigit():
        return differing[0] in _ANSWERS
    return [text_key(negative), text_key(positive)] in _ANSWERS


def _disease_rank(name: str) -> int:
    """Higher for a name that sounds more like what is looked for."""
    text = re.sub(r"non ?(?:small|hodgkin|alcoholic|muscle)", "", _words(name))  # still diseases
    if CONTROL_WORD.search(text):
        return -2 if _DISEASE.search(text) else -3
    if _ADJACENT.search(text):
        return -2
    if _HEALTHY.search(text):
        return 1 if _NEGATION.match(text) else -1
    if _NEGATION.search(text):
        return -2
    if _ADVANCED.search(text):
        return 2
    return 1 if _DISEASE.search(text) else 0


# Columns that could be the label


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
    candidates = []
    for column in columns:
        if column.in_sheet and 1 < len(column.levels) <= _MOST_STAGES:
            values = column.values
            unused = tcga.not_primary(codes, values, column.name)
            tally = Counter(value for value, out in zip(values, unused, strict=True) if not out)
            candidates.append(_candidate(column.name, tally))
    return tuple(sorted(filter(None, candidates), key=_likeliest_first))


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


def _likeliest_first(candidate: LabelCandidate) -> tuple[bool, bool, int, bool, int, str]:
    """A key to sort by: technical columns and those of tiny classes last, then by heading."""
    name = heading_words(candidate.column)
    tail = heading_words(candidate.column.rpartition(".")[2])
    fits = (rank for rank, pattern in enumerate(_LIKELY_LABELS) if re.fullmatch(pattern, tail))
    sizes = candidate.counts.values()
    thin = candidate.n_missing > sum(sizes) or min(sizes) < max(_LEAST_PER_CLASS, sum(sizes) / 30)
    is_seldom = bool(_SELDOM_LABEL.search(name))
    return (
        is_seldom,
        thin,
        next(fits, len(_LIKELY_LABELS)),
        not candidate.recode,
        candidate.n_missing,
        candidate.column,
    )


# Columns that barcodes and names spell out


def guess_derived(samples: Samples, has_ids: bool, options: LoadOptions) -> LoadOptions:
    """The options, with the columns that barcodes and names give. None is used unless named."""
    derive = {}
    if _wants_barcode_types(samples, options):
        derive["sample_type"] = "barcodes"
    lacks_classes = has_ids and not samples.joins and "class" not in samples.sheet
    if lacks_classes and not any(samples.barcodes) and (pattern := _class_pattern(samples)):
        derive["class"] = pattern
    if "batch_in_name" not in samples.sheet and (pattern := _batch_pattern(samples)):
        derive["batch_in_name"] = pattern
    return replace(options, derive=derive | dict(options.derive or {}))


def _wants_barcode_types(samples: Samples, options: LoadOptions) -> bool:
    """Barcodes give the sample type, unless the sheet's says more or is asked for by its values."""
    types = distinct(tcga.sample_types(samples.barcodes))
    if not types or "sample_type" not in samples.sheet:
        return bool(types)
    in_sheet = distinct(text_keys(texts(samples.sheet["sample_type"])))
    asked = text_key(f"{options.where} {options.recode} {options.positive}")
    is_named = any(value in asked for value in in_sheet - {"tumor", "normal"})
    return not is_named and not len(types) == 1 < len(in_sheet)


def _class_pattern(samples: Samples) -> str | None:
    """The pattern that leaves a few names, each of three samples or more."""
    for pattern in _CLASS_PATTERNS:
        matches = (re.search(pattern, name) for name in samples.ids)
        sizes = Counter(match[1] if match else "" for match in matches)
        # Numbered names, such as P1 and P2, are sooner patients.
        most = 4 if any(re.search(r"\d", name) for name in sizes) else 10
        has_words = not any(name.isdigit() and name not in samples.ids for name in sizes)
        if has_words and 1 < len(sizes) <= most and min(sizes.values()) >= 3:
            return pattern
    return None


def _batch_pattern(samples: Samples) -> str | None:
    """The rule for the ``batch1`` in each name, if all have one and they differ."""
    for column, names in samples.names():
        matches = [re.search(_BATCH_PATTERN, name or "") for name in names]
        if all(matches) and len({match[0] for match in matches if match}) > 1:
            return _BATCH_PATTERN if column is None else f"{column}:{_BATCH_PATTERN}"
    return None
