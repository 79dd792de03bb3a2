"""From a column's values to classes, in the order that the study gives."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError, Undecided, mention
from mirsieve.core.options.samples import is_stage, parse_rules
from mirsieve.core.options.words import Rules
from mirsieve.core.wording import closest, quoted
from mirsieve.study.cells.columns import (
    Texts,
    distinct,
    known_values,
    natural_order,
    text_key,
    text_keys,
    unified,
    without_placeholders,
)
from mirsieve.study.cells.text import heading_words

# A substage (IIIA1i), then FIGO's marks of how it was found (r, p) or of its molecular class (m),
# or Ann Arbor's of spread (E, S, X). Stage IS of the testis is no stage I.
_NUMERAL = r"(?!is\b|ix\b)(iv|i{1,3}|[1-4])(?: ?[a-e]\d?i{0,2}[rpm]?)?(?:[ +]?[esx]){0,3}[ab]?"
_STAGE = re.compile(
    rf"(?:(?:ajcc|figo|uicc|tnm|clinical|patholog\w+|stage|stg|st|[ycp]{{1,2}})[\W_]*){{0,4}}{_NUMERAL}"
    rf"(?:(?:[-/+&, ]|or|and|to)+(?:stage ?)?{_NUMERAL})?"
    rf"(?:\W+(?:nos|(?!stage|iii)[a-z]{{4,}}))*\W*"
)
_SUBSTAGE = re.compile(r"(?<=[a-e]\d) ?\(i{1,2}\)")
_ASIDE = re.compile(r"[()\[\];]|\b[ycp]*t\w{1,2} ?[cp]?n\w{1,2} ?[cp]?m\w{1,2}")  # or a TNM code
MOST_CLASSES = 30  # a column with more values holds ids, numbers or free text

CONTROL_WORD = re.compile(r"\b(?:normal|control|ctrl|healthy|sham|placebo)s?\b")


def stage_of(value: str) -> str | None:
    """``early`` for stages I-II and ``late`` for III-IV, in any spelling.

    >>> [stage_of(value) for value in ("IIA", "stage iiic2", "4", "Stage IS", "Stage 0")]
    ['early', 'late', 'late', None, None]
    """
    text = _SUBSTAGE.sub("", text_key(value))
    if named := re.fullmatch(r"(early|late)(?: stage)?", text):
        return named[1]
    parts = (
        _STAGE.fullmatch(part.strip(" ,:-").removeprefix("or ")) for part in _ASIDE.split(text)
    )
    numerals = (numeral for part in parts if part for numeral in part.groups() if numeral)
    halves = {"early" if numeral in ("i", "ii", "1", "2") else "late" for numeral in numerals}
    return halves.pop() if len(halves) == 1 else None


def names_controls(value: str) -> bool:
    """Whether a value is a word such as ``control``, ``healthy donor`` or ``none``, unnumbered."""
    text = heading_words(value)
    is_control = bool(CONTROL_WORD.search(text)) or text in ("none", "non tumor", "non tumour")
    return is_control and not any(map(str.isdigit, text))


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
    if len(classes) > MOST_CLASSES:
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


@dataclass(frozen=True)
class ClassOrder:
    """The classes, with the positive one last."""

    classes: tuple[str, ...]
    positive_is_known: bool


def ordered_classes(
    labels: Texts, positive: str | None, order: Sequence[str], log: Log
) -> ClassOrder:
    """The classes with the ``positive`` one last, or else in the given ``order``."""
    tally = Counter(label for label in labels if label is not None)
    classes = sorted(tally, key=natural_order)
    is_known = positive is not None and len(classes) > 1
    if is_known and text_key(str(positive)) not in map(text_key, classes):
        raise InputError(
            f"{mention('positive', positive)} is not a class. The classes are "
            f"{quoted(classes, 10)}.",
            alternatives=classes,
        )
    if len(classes) == 2 and not is_known and not order:
        raise Undecided("positive")
    places = {
        text_key(str(name)): place for place, name in enumerate([positive] if is_known else order)
    }
    classes.sort(key=lambda name: places.get(text_key(name), -1))
    log.add("labels", f"Classes: {', '.join(f'{name!r} {tally[name]:,}' for name in classes)}.")
    if len(classes) == 2:
        first, last = classes
        evidence = f"{last!r} is the positive class, against {first!r}."
        if not is_known:
            evidence = (
                "The names do not say which class is to be detected. "
                f"Higher scores will mean {last!r}."
            )
        log.add(
            "labels", evidence, option="positive", chosen=last, alternatives=(first,), sure=is_known
        )
    return ClassOrder(tuple(classes), is_known)
