"""Options as the app words them: by the titles of their controls."""

import re
from collections.abc import Mapping

from mirsieve.core.errors import reworded
from mirsieve.core.options.schema import Option
from mirsieve.ui.commands.catalogue import COMMANDS, EXPRESSION, PANEL

_OPTIONS: dict[str, Option] = {EXPRESSION.name: EXPRESSION, PANEL.name: PANEL} | {
    name: one for command in reversed(COMMANDS.values()) for name, one in command.options().items()
}
# Where the word that is typed would not explain itself in a list.
_WORDS: dict[str, dict[object, str]] = {
    "scale": {
        "counts": "Read counts",
        "linear": "Linear, as RPM",
        "log": "Logs, higher is more",
        "ct": "Ct, higher is less",
    },
    "missing": {"low": "Not detected", "impute": "Not measured"},
    "decimal": {".": "Point, as in 26.5", ",": "Comma, as in 26,5"},
    "recode": {"stage": "Early against late stage"},
}
# Where the help speaks of ways to type a value, which a list has no need of.
_HELP = {
    "label": "Any column of the sheet.",
    "time": "The time to the event or to last follow-up. Add a second column if those are apart, "
    "or choose columns of dates, the starting date among them.",
    "event": "The column that says who had the event, such as death or relapse.",
    "quantity": "Any column of numbers or of ordered grades.",
    "leave_out": "The ids of samples or patients, on lines of their own or with commas.",
    "panel": "One that was found here, in any study, or a panel.json from elsewhere.",
}
_PLACEHOLDER = re.compile(r"\b(NAME|COLUMN|CLASS|VALUE|LOWEST)\b")


def value_words(option: str, value: object) -> str:
    """One of an option's values, as a list of choices shows it."""
    if isinstance(value, list | tuple):
        return ", ".join(value_words(option, one) for one in value)
    return _WORDS.get(option, {}).get(value, str(value))


def as_control(option: str, value: object) -> str:
    """An option as the user sees it on the page.

    >>> as_control("max_size", None), as_control("missing", "low")
    ('“Largest panel”', '“Gaps: Not detected”')
    """
    title = _OPTIONS[option].title if option in _OPTIONS else option.replace("_", " ")
    if value is None or value is True or is_placeholder(value):
        return f"“{title}”"
    return f"“{title}: {value_words(option, value)}”"


def help_for(option: Option) -> str:
    """What is said beside its control."""
    return in_words(_HELP.get(option.name, option.help))


def is_placeholder(value: object) -> bool:
    """Whether it only shows how a value is typed, as ``NAME=VALUE`` does."""
    return bool(_PLACEHOLDER.search(str(value)))


def in_words(sentence: str) -> str:
    """A message of the library, naming controls where it named keywords."""
    return reworded(sentence, as_control)


def choices_in_words(options: Mapping[str, object]) -> list[str]:
    """What tells one analysis from another of the same files."""
    chosen = (pair for pair in options.items() if pair[0] not in ("samples", "analyses_tried"))
    return [as_control(name, value)[1:-1] for name, value in chosen]
