"""The errors that bad input raises, and how a message names the option that would mend it.

A sentence names an option as Python spells it, between backticks: `scale="ct"`, or `label=` with
no value. The command line rewords that as a flag, and the app as a control.
"""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from subprocess import list2cmdline

_TEXT = r'"(?:[^"\\]|\\.)*"'
_COLLECTION = rf'[\[{{](?:{_TEXT}|[^"`])*'
_MENTION = re.compile(rf"`([a-z][a-z_]*)=(|True|-?[\d.e+-]+|{_TEXT}|{_COLLECTION})`")

_NEEDS_NO_QUOTES = re.compile(r"[\w@+=:,./-]+")
# What sh, bash or cmd.exe would still act on between double quotes.
_ACTIVE_IN_QUOTES = re.compile(r'["`!\n]|\$(?![)|]|$)|\\(?:[\\$]|$)|%.*%')

Spelling = Callable[[str, object], str]  # of an option and its value, which is None if it has none


class InputError(ValueError):
    """Bad input. The message names the place, the cause and the remedy.

    Attributes
    ----------
    evidence : str
        The message.
    option : str or None
        The option that would mend it, if any: by default the first that the message names.
    alternatives : tuple
        Values of that option to choose among, the likeliest first.
    """

    def __init__(
        self, evidence: str, *, option: str | None = None, alternatives: Iterable[object] = ()
    ) -> None:
        super().__init__(evidence)
        named = mentioned(evidence)
        self.evidence = evidence
        self.option = option or next((name for name, _ in named), None)
        proposed = (value for name, value in named if name == self.option and value is not None)
        self.alternatives = tuple(alternatives) or tuple(proposed)

    def at(self, places: Mapping[str, str]) -> "InputError":
        """The same error, led by the place where its option was written, if that is known."""
        if self.option is None or self.option not in places:
            return self
        return InputError(
            f"{places[self.option]}: {self.evidence}",
            option=self.option,
            alternatives=self.alternatives,
        )


class Undecided(InputError):
    """The reader needs an option that the study leaves out, so the guesser has to be called."""

    def __init__(self, option: str) -> None:
        super().__init__(f"The study does not say {mention(option)}.", option=option)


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
    return _MENTION.sub(lambda match: spelling(match[1], _value(match[2])), sentence)


def as_flag(option: str, value: object) -> str:
    """An option as it is typed. A list repeats the flag, and a mapping gives NAME=VALUE rules.

    >>> print(as_flag("where", {"path stage": ["I", "II"], "sex": "f"}))
    --where "path stage=I,II" --where sex=f
    """
    flag = "--" + option.replace("_", "-")
    if value is None or value is True:
        return flag
    if isinstance(value, Mapping):
        texts = [f"{name}={','.join(_texts(values))}" for name, values in value.items()]
    else:
        texts = _texts(value)
    return " ".join(flag + ("=" if text[:1] == "-" else " ") + shell_word(text) for text in texts)


def shell_word(text: str) -> str:
    """Text as one argument, in a form that both a POSIX shell and cmd.exe read, if there is one.

    >>> print(shell_word("stage"), shell_word("Dead (any cause)"), shell_word(r"P(\\d+)$"))
    stage "Dead (any cause)" "P(\\d+)$"
    """
    if _NEEDS_NO_QUOTES.fullmatch(text):
        return text
    if not _ACTIVE_IN_QUOTES.search(text):
        return f'"{text}"'
    if os.name != "nt":
        return shlex.quote(text)
    word = list2cmdline([text])
    return word if word.startswith('"') else f'"{word}"'


def shell_path(path: object) -> str:
    """A path as an argument that cannot be taken for a flag."""
    return shell_word(f"./{path}" if str(path).startswith("-") else str(path))


def _texts(value: object) -> list[str]:
    return list(map(str, value if isinstance(value, list | tuple) else [value]))


def _value(text: str) -> object:
    if text in ("", "True"):
        return bool(text) or None
    try:
        return json.loads(text)
    except ValueError:  # a user's own text that only looks like a mention
        return text
