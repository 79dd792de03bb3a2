"""LoadOptions within sentences, so that each interface can word them in its own way.

A sentence names an option as Python spells it, between backticks: `scale="ct"`, or `label=` with
no value. The command line rewords that as a flag, and the app as a control.
"""

import json
import re
import shlex
from collections.abc import Callable

_TEXT = r'"(?:[^"\\]|\\.)*"'
_MENTION = re.compile(rf"`([a-z][a-z_]*)=(|True|-?[\d.e+-]+|{_TEXT}|\[{_TEXT}(?:, {_TEXT})*\])`")

Spelling = Callable[[str, object], str]  # of an option and its value, which is None if it has none


def mention(option: str, value: object = None) -> str:
    """An option, with any value, as part of a sentence.

    >>> print(mention("scale", "ct"), mention("label"), mention("assay", True))
    `scale="ct"` `label=` `assay=True`
    """
    if value is None or value is True:
        return f"`{option}={value or ''}`"
    return f"`{option}={json.dumps(value, ensure_ascii=False, default=str)}`"


def mentioned(sentence: str) -> list[tuple[str, object]]:
    """The options that a sentence names, in order, with their values."""
    return [(option, _value(text)) for option, text in _MENTION.findall(sentence)]


def reworded(sentence: str, spelling: Spelling) -> str:
    """A sentence with each option spelled another way.

    >>> reworded('Give `scale="ct"`, or raise `max_size=`.', as_flag)
    'Give --scale ct, or raise --max-size.'
    """
    return _MENTION.sub(lambda found: spelling(found[1], _value(found[2])), sentence)


def as_flag(option: str, value: object) -> str:
    """An option as it is typed in a POSIX shell."""
    flag = "--" + option.replace("_", "-")
    if value is None or value is True:
        return flag
    texts = map(str, value if isinstance(value, list | tuple) else [value])
    return " ".join(flag + ("=" if text[:1] == "-" else " ") + shlex.quote(text) for text in texts)


def _value(text: str) -> object:
    if text in ("", "True"):
        return bool(text) or None
    try:
        return json.loads(text)
    except ValueError:  # a user's own text that only looks like a mention
        return text
