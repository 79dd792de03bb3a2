"""From a column's values to classes, and which of them is the positive one."""

import re
from collections import Counter
from collections.abc import Mapping

from mirsieve.cohort.rules import is_stage, parse_rules
from mirsieve.cohort.samples.columns import (
    Texts,
    distinct,
    known_values,
    text_key,
    text_keys,
    unified,
)
from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.options.words import Rules
from mirsieve.core.wording import closest, quoted

_NUMERAL = r"(iv|i{1,3}|[1-4])(?: ?[a-e]\d?(?:i{1,2})?)?"
_STAGE = re.compile(
    rf"(?:(?:ajcc|figo|uicc|tnm|clinical|patholog\w+|stage|stg|st|[ycp]{{1,2}})[\W_]*){{0,4}}{_NUMERAL}"
    rf"(?:(?:[-/+&, ]|or|and|to)+(?:stage ?)?{_NUMERAL})?"
    rf"(?:\W+(?:nos|(?!stage|iii)[a-z]{{4,}}))*\W*"
)
_ASIDE = re.compile(r"[()\[\];]|\b[ycp]*t\w{1,2} ?[cp]?n\w{1,2} ?[cp]?m\w{1,2}")  # or a TNM code
# The first rule that fits a class places it; of two classes, the higher is positive.
_PLACES = (
    (-4, r"normals?|controls?|ctrls?|ctl|con|cont|healthy|hc|nc|adjacent|nat|sham|placebo|vehicle"),
    (-3, r"no|non\w*|not|without|never|free|un(?:affected|treated|infected|exposed)"),
    (-2, r"neg|negative|false|absent|n|wt|wild ?type|baseline|pre|before|benign|alive|living|hd"),
    (-1, r"early|low|mild|locali[sz]ed|stable|indolent|sensitive|good|remission"),
    (2, r"late|advanced|high|severe|metasta\w+|recurr\w+|relaps\w+|progr\w*|resistant|poor"),
    (1, r"tumors?|t|cancers?|\w+omas?|malignant|cases?|diseased?|patients?|affected|infected"),
    (1, r"pos|positive|yes|y|true|present|dead|deceased|mut\w*|treated|post|after|responders?"),
)
_MOST_CLASSES = 30
_PLACEHOLDER = re.compile(
    r"\[.*\]|unknown|unk|missing|n[/.]a\.?|nan|tbd|pending|[?.]|-?999+"
    r"|not (?:available|applicable|reported|evaluated|assessed|known|determined|specified)"
)


def without_placeholders(values: Texts) -> Texts:
    """``Unknown`` and its like are no class, though ``None`` and ``-`` may be."""
    known = distinct(values)
    void = {value for value in known if _PLACEHOLDER.fullmatch(text_key(value))}
    void = {value for value in void if not re.search(r"\[.*\d", value)}  # [0,5] is a range
    void |= set() if "+" in known else {"-"}
    return [None if value in void else value for value in values]


def names_controls(value: str) -> bool:
    """Whether a value is a word such as ``control``, ``healthy donor`` or ``none``."""
    return bool(re.fullmatch(r"\D{4,}", value)) and (
        _place(value) == -4 or text_key(value) == "none"
    )


def stage_of(value: str) -> str | None:
    """``early`` for stages I-II and ``late`` for III-IV, in any spelling.

    >>> [stage_of(value) for value in ("IIA", "stage iiic2", "4", "Stage IS", "Stage 0")]
    ['early', 'late', 'late', None, None]
    """
    text = text_key(value)
    if found := re.fullmatch(r"(early|late)(?: stage)?", text):
        return found[1]
    parts = (
        _STAGE.fullmatch(part.strip(" ,:-").removeprefix("or ")) for part in _ASIDE.split(text)
    )
    numerals = (numeral for part in parts if part for numeral in part.groups() if numeral)
    halves = {"early" if numeral in ("i", "ii", "1", "2") else "late" for numeral in numerals}
    return halves.pop() if len(halves) == 1 else None


def recoded(values: Texts, column: str, recode: Rules | None, log: Log) -> Texts:
    """Each sample's class; None where it has none."""
    if not recode:
        return _as_written(values, column, log)
    if is_stage(recode):
        classes = {key: stage_of(key) for key in distinct(text_keys(values))}
        if not any(classes.values()):
            raise InputError(
                f'`recode="stage"` finds no stage I to IV in {column!r}, which holds '
                f'{quoted(sorted(distinct(values)))}. Use `recode="NAME=VALUE,VALUE"`.'
            )
    else:
        classes = dict(_classes_by_rule(values, column, recode))
    members: dict[str, list[str]] = {}
    for value in sorted(distinct(unified(values))):
        if name := classes.get(text_key(value)):
            members.setdefault(name, []).append(value)
    made = "; ".join(f"{name!r} is {quoted(members[name], 12)}" for name in sorted(members))
    log.add("labels", f"Recoded {column!r}: {made}.")
    return [classes.get(key or "") for key in text_keys(values)]


def _as_written(values: Texts, column: str, log: Log) -> Texts:
    values = without_placeholders(values)
    labels = unified(values)
    classes = distinct(labels)
    if len(classes) > _MOST_CLASSES:
        raise InputError(
            f"{column!r} has {len(classes):,} different values, such as "
            f"{quoted(sorted(classes)[:3])}, which is too many for classes. "
            'Choose another `label=`, or merge values with `recode="NAME=VALUE,VALUE"`.'
        )
    changes = {(old, new) for old, new in zip(values, labels, strict=True) if old != new}
    if changes:
        read = ", ".join(f"{old!r} as {new!r}" for old, new in sorted(changes))
        log.add("labels", f"Read {read}.")
    return labels


def _classes_by_rule(values: Texts, column: str, recode: Rules) -> dict[str, str]:
    rules = parse_rules(recode, '`recode="NAME=VALUE,VALUE"` or `recode="stage"`')
    present = distinct(text_keys(values))
    if isinstance(recode, Mapping) and all(len(wanted) == 1 for _, wanted in rules):
        as_keys = sum(text_key(name) in present for name, _ in rules)
        if as_keys > sum(text_key(wanted[0]) in present for _, wanted in rules):
            rules = [(wanted[0], [name]) for name, wanted in rules]  # as for pandas' replace
    classes: dict[str, str] = {}
    absent = []
    for name, wanted in rules:
        keys, unknown = known_values(wanted, values)
        absent += unknown
        for key in sorted(keys):
            if classes.setdefault(key, name) != name:
                raise InputError(f"`recode=` puts {key!r} in both {classes[key]!r} and {name!r}.")
    # A value that does no harm when absent would, when mistyped, quietly lose its samples.
    if absent and present - classes.keys():
        raise InputError(
            f"`recode=` names {absent[0]!r}, which is not a value of {column!r}. "
            f"{closest(absent[0], sorted(distinct(values)))}"
        )
    return classes


def _place(name: str) -> int:
    text = re.sub(r"non ?(?:small|hodgkin|alcoholic|muscle)", "", text_key(name))  # still diseases
    if text.endswith(("+", "-")):
        return 1 if text.endswith("+") else -2
    tokens = re.findall(r"wild ?type|[a-z]+", text)
    for place, pattern in _PLACES:
        # A lone letter means something only as the whole name: "T", but not "T cell" or "N1".
        if any(re.fullmatch(pattern, word) and (len(word) > 1 or word == text) for word in tokens):
            return place
    return 0


def _natural(name: str) -> list[tuple[float, str]]:
    parts = re.findall(r"(^-?\d+\.?\d*|\d+)|(\D+)", text_key(name))
    return [(float(number), "") if number else (float("inf"), text) for number, text in parts]


def ordered_classes(labels: Texts, positive: str | None, log: Log) -> tuple[str, ...]:
    """The classes, with the positive one last. Their names alone decide, never their sizes.

    >>> ordered_classes(["Tumour", "normal"], None, Log())
    ('normal', 'Tumour')
    """
    tally = Counter(label for label in labels if label is not None)
    classes = sorted(tally, key=_natural)
    why = "it sorts last; `positive=` chooses another"
    if len(classes) == 2 and _place(classes[0]) != _place(classes[1]):
        classes.sort(key=_place)
        why = "of what the names mean; `positive=` chooses another"
    if positive is not None and len(classes) > 1:
        if text_key(str(positive)) not in map(text_key, classes):
            raise InputError(
                f"{mention('positive', positive)} is not a class. The classes are "
                f"{quoted(classes, 10)}."
            )
        classes.sort(key=lambda name: text_key(name) == text_key(str(positive)))
        why = "of `positive=`"
    log.add("labels", f"Classes: {', '.join(f'{name!r} {tally[name]:,}' for name in classes)}.")
    if len(classes) == 2:
        log.add("labels", f"{classes[-1]!r} is the positive class because {why}.")
    return tuple(classes)
