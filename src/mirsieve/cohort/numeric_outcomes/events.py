"""Which values of a status column are events, and which are censored."""

import re
from collections.abc import Sequence

from mirsieve.core.errors import InputError
from mirsieve.core.mentions import mention
from mirsieve.core.wording import closest, quoted
from mirsieve.readers import heading_words, is_placeholder
from mirsieve.study.columns import Texts, distinct, known_values, text_key

_CODE = re.compile(r"([01]) ?[:=] ?[^\W\d].*")  # cBioPortal's "1:DECEASED"
_ANSWERS = dict.fromkeys(("1", "yes", "y", "true", "t"), True) | dict.fromkeys(
    ("0", "no", "n", "false", "f"), False
)
_CENSORED = re.compile(
    r"\b(?:alive|living|live|surviv\w+|censor\w*|lost|ned|awd|free|remission|no|not|non\w*|without)\b"
)
_EVENT = re.compile(
    r"\b(?:dead|deceased|died|death|dod|expired|event|uncensored|recur\w+|relaps\w+|progress\w+)\b"
)
_REVERSIBLE = re.compile(
    r"\b(?:cens\w*|cnsr|alive|living|surviv(?:ed|or|ors|ing)|free$|survival$)\b"
)


def spelled_out(value: str) -> bool | None:
    """Whether a value is an event by its own words; None if they do not say.

    >>> [spelled_out(value) for value in ("Dead", "0:LIVING", "no recurrence", "1")]
    [True, False, False, None]
    """
    text = text_key(value)
    if code := _CODE.fullmatch(text):
        return code[1] == "1"
    is_event, is_censored = bool(_EVENT.search(text)), bool(_CENSORED.search(text))
    if is_event and is_censored:  # "no recurrence" is clear; "dead, tumour free" is not
        negated = re.fullmatch(r"(?:no|not|non|without) \w+|\w+ free", text)
        return False if negated else None
    return is_event if text not in _ANSWERS and (is_event or is_censored) else None


def known_statuses(values: Texts) -> list[str]:
    """The distinct values, without placeholders."""
    return sorted(value for value in distinct(values) if not is_placeholder(value))


def is_coded(statuses: Sequence[str]) -> bool:
    """Whether all are 0 and 1, or yes and no."""
    return all(text_key(value) in _ANSWERS for value in statuses)


def is_reversible(column: str) -> bool:
    """Whether under this heading 1 or yes is as often the censored as those with the event."""
    return _REVERSIBLE.search(heading_words(column)) is not None


def meanings(values: Texts, column: str, named: Sequence[str] = ()) -> dict[str, bool]:
    """For each value that is not a placeholder, whether it is an event.

    >>> meanings(["Alive", "Dead", "[Not Available]"], "vital_status")
    {'Alive': False, 'Dead': True}
    """
    statuses = known_statuses(values)
    if named:
        keys, absent = known_values(named, values)
        if absent:
            raise InputError(
                f"`event=` names {absent[0]!r}, which is not a value of {column!r}. "
                f"{closest(absent[0], statuses)}"
            )
        return {value: text_key(value) in keys for value in statuses}
    found = {}
    for value in statuses:
        meaning = spelled_out(value)
        if meaning is None and not is_reversible(column):
            meaning = _ANSWERS.get(text_key(value))
        if meaning is None:
            raise _ask(column, statuses)
        found[value] = meaning
    return found


def _ask(column: str, statuses: Sequence[str]) -> InputError:
    spellings = sorted({text_key(value): value for value in statuses}.values(), reverse=True)
    if len(spellings) > 8:
        return InputError(
            f"{column!r} has {len(spellings):,} different values, such as "
            f"{quoted(statuses, 3)}. For `event=`, name the column that says who had the event."
        )
    spellings.sort(key=lambda value: not spelled_out(value))
    rules = [f"{column}={value}" for value in spellings]
    return InputError(
        f"{column!r} holds {quoted(sorted(spellings), 8)}, and nothing shows which of them is the "
        f"event. Name it, as in {mention('event', rules[0])}; the others are then censored.",
        alternatives=rules,
    )
