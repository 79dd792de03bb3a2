"""Which of two classes is the positive one, and whether that is known.

Only names that leave no doubt, such as a control's, support a claim. Others may lean one way, which
orders the classes and nothing more.
"""

import re
from collections import Counter
from dataclasses import dataclass

from mirsieve.core.decisions import Log
from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.wording import quoted
from mirsieve.readers import heading_words
from mirsieve.study.columns import Texts, natural_order, text_key

_CONTROL = re.compile(r"\b(?:normal|control|ctrl|healthy|sham|placebo)s?\b")
_DISEASE = re.compile(r"\b(?:tumor(?:al|ous)?|cancer(?:ous)?|\w+oma|malignant|case|diseased?)s?\b")
_ANSWERS = [
    answers.split("/")
    for answers in (
        *("0/1", "-1/1", "no/yes", "n/y", "false/true", "-/+", "negative/positive", "neg/pos"),
        *("absent/present", "early/late", "low/high", "alive/dead"),
    )
]
# "Normo-" and the initials of two words for a control, as in HC, lean as those words do.
_WELL = re.compile(
    r"\b(?:normo\w+|(?!(\w)\1)[chn]{2}|n|hd|ctl|cont?|nat|vehicle|wt|wild ?type|benign|baseline"
    r"|before|pre$|living|surviv\w+|early|low|mild|stable|sensitive|good|remission|neg(?:ative)?)\b"
)
_ADVANCED = re.compile(
    r"\b(?:late|advanced|high|severe|metasta\w+|recurr\w+|relaps\w+|progr\w*|resistant|poor)\b"
)
_DENIAL = re.compile(r"\b(?:non ?|not? |no$|un|without |never )| free\b")
_BESIDE = re.compile(r"\b(?:(?:peri|para) ?(?:tumor|cancer|carcinom)|adjacent)")


@dataclass(frozen=True)
class ClassOrder:
    """The classes, with the positive one last."""

    classes: tuple[str, ...]
    positive_is_known: bool


def class_order(labels: Texts, positive: str | None, log: Log) -> ClassOrder:
    """Order the classes. Their names alone decide, never their sizes.

    >>> class_order(["Tumour", "normal"], None, Log())
    ClassOrder(classes=('normal', 'Tumour'), positive_is_known=True)
    >>> class_order(["LumB", "LumA"], None, Log())
    ClassOrder(classes=('LumA', 'LumB'), positive_is_known=False)
    """
    tally = Counter(label for label in labels if label is not None)
    classes = sorted(tally, key=natural_order)
    is_known = False
    if positive is not None and len(classes) > 1:
        if text_key(str(positive)) not in map(text_key, classes):
            raise InputError(
                f"{mention('positive', positive)} is not a class. The classes are "
                f"{quoted(classes, 10)}.",
                alternatives=classes,
            )
        classes.sort(key=lambda name: text_key(name) == text_key(str(positive)))
        is_known = True
    elif len(classes) == 2:
        is_known = _is_plain(*classes) or _is_plain(*classes[::-1])
        if _is_plain(*classes[::-1]):
            classes.reverse()
        elif not is_known:
            classes.sort(key=_lean)
    log.add("labels", f"Classes: {', '.join(f'{name!r} {tally[name]:,}' for name in classes)}.")
    if len(classes) == 2:
        if positive is not None:
            evidence = f"{classes[1]!r} is the positive class, as asked."
        elif is_known:
            evidence = f"{classes[1]!r} is the positive class, against {classes[0]!r}."
        else:
            evidence = (
                f"The names do not say which class is to be detected. Higher scores will mean "
                f"{classes[1]!r}."
            )
        log.add(
            "labels",
            evidence,
            option="positive",
            chosen=classes[1],
            alternatives=(classes[0],),
            sure=is_known,
        )
    return ClassOrder(tuple(classes), is_known)


def names_controls(value: str) -> bool:
    """Whether a value is a word such as ``control``, ``healthy donor`` or ``none``."""
    text = _words(value)
    return not re.search(r"\d", text) and (_is_control(text) or text == "none")


def _words(name: str) -> str:
    return heading_words(name).replace("tumour", "tumor")


def _is_control(text: str) -> bool:
    """Named a control, or the absence of a disease. "Non-healthy" and "poor control" are not."""
    found = _CONTROL.search(text)
    if found is None:
        return bool(_DISEASE.fullmatch(_DENIAL.sub("", text)) and _DENIAL.search(text))
    before = text[: found.start()]
    return not (_DENIAL.fullmatch(before) or _ADVANCED.search(before))


def _is_plain(negative: str, positive: str) -> bool:
    """Whether the names leave no doubt that the first is what the second is told from."""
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


def _lean(name: str) -> int:
    """Higher for a name that sounds more like what is looked for."""
    text = re.sub(r"non ?(?:small|hodgkin|alcoholic|muscle)", "", _words(name))  # still diseases
    if _CONTROL.search(text):
        return -2 if _DISEASE.search(text) else -3
    if _BESIDE.search(text):
        return -2
    if _WELL.search(text):
        return 1 if _DENIAL.match(text) else -1
    if _DENIAL.search(text):
        return -2
    if _ADVANCED.search(text):
        return 2
    return 1 if _DISEASE.search(text) else 0


def names_a_state(value: str) -> bool:
    """Whether a value says that a sample is a control's, or diseased."""
    text = _words(value)
    return bool(_CONTROL.search(text) or _DISEASE.search(text)) or text in ("alive", "dead")
