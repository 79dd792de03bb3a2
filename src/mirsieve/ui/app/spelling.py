"""Options as the app words them: by the titles of their controls."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import cast

from mirsieve.core.errors import reworded
from mirsieve.core.options.samples import parse_roles
from mirsieve.core.options.schema import Option
from mirsieve.core.options.words import Rules
from mirsieve.ui.commands.catalogue import COMMANDS, EXPRESSION, PANEL

_OPTIONS: dict[str, Option] = {EXPRESSION.name: EXPRESSION, PANEL.name: PANEL} | {
    name: option
    for command in reversed(COMMANDS.values())
    for name, option in command.options().items()
}
# Where the word that is typed would not explain itself in a list.
_WORDS: dict[str, dict[object, str]] = {
    "scale": {
        "counts": "Read counts",
        "linear": "Linear, as RPM",
        "log": "Logs, higher is more",
        "ct": "Ct, higher is less",
        "unsigned-log": "Logs, direction unknown",
        "unsigned-linear": "Linear, direction unknown",
    },
    "missing": {"low": "Not detected", "impute": "Not measured"},
    "decimal": {".": "Point, as in 26.5", ",": "Comma, as in 26,5"},
    "recode": {"stage": "Early against late stage"},
    "candidates": {"mirnas": "miRNAs", "small-rnas": "Small RNAs", "all": "All columns"},
    "group": {"ids": "Linked by ids alone", "none": "All are independent"},
}
ROLE_WORDS = {
    "disease": "Describes the outcome",
    "handling": "Handling of samples",
    "patient": "Trait of the patient",
}
# Where the help speaks of ways to type a value, which a list has no need of.
_HELP = {
    "label": "Any column of the sheet.",
    "time": "The time to the event or to last follow-up. Add a second column if those are apart, "
    "or choose columns of dates, the starting date among them.",
    "event": "The column that says who had the event, such as death or relapse.",
    "quantity": "Any column of numbers or of ordered grades.",
    "leave_out": "The ids of samples or patients, on lines of their own or with commas.",
    "holdout": "Patients to set aside first and score once: a share such as 25%, or a group such "
    "as site=Leeds.",
    "columns": "For a column that goes with the outcome. Handling, or a trait such as age, can "
    "confound a panel; a column that describes the outcome cannot.",
    "layout": "Where the table's names and values lie.",
    "sheet_layout": "Where the sheet's header and ids lie.",
    "panel": "One found in any study here, or an uploaded panel.json with its "
    "training_samples.npz.",
    "signature": "Panels found here, and published signatures to set beside them.",
}
_TITLES = {name: command.title for name, command in COMMANDS.items()}
_TITLES["inspect"] = "What was understood"
_COMMAND = re.compile(f"`({'|'.join(_TITLES)})`")
_PLACEHOLDER = re.compile(r"\b(NAME|COLUMN|CLASS|VALUE|LOWEST|PATTERN|FILE|KEY)\b")


def value_words(option: str, value: object) -> str:
    """One of an option's values, as a list of choices shows it.

    >>> value_words("where", {"site": ["A", "B"], "age": {"from": 40.0}})
    'site: A, B; age: from 40'
    """
    if isinstance(value, list | tuple):
        return ", ".join(value_words(option, item) for item in value)
    if isinstance(value, Mapping):
        return "; ".join(_entry_words(key, item) for key, item in value.items() if item != [])
    if option in _OPTIONS and _OPTIONS[option].kind in ("file", "files") and option != "panel":
        return PurePath(str(value)).name.rpartition(":")[2]
    return _WORDS.get(option, {}).get(value, f"{value:g}" if type(value) is float else str(value))


def _entry_words(key: str, value: object) -> str:
    words = value_words("", value)
    if key == "column":
        return words
    return f"{key} {words}" if key in ("from", "to", "above", "below") else f"{key}: {words}"


def setting_words(option: str, value: object) -> str:
    """A control's title, with a value if there is one."""
    title = _OPTIONS[option].title if option in _OPTIONS else option.replace("_", " ")
    if value is None or value is True or is_placeholder(value):
        return title
    if option == "columns":
        roles = parse_roles(cast("Rules", value)).items()
        return "; ".join(f"{column}: {ROLE_WORDS[role]}" for column, role in roles)
    return f"{title}: {value_words(option, value)}"


def as_control(option: str, value: object) -> str:
    """An option as a sentence names it.

    >>> as_control("max_size", None), as_control("missing", "low")
    ('“Largest panel”', '“Missing values: Not detected”')
    """
    return f"“{setting_words(option, value)}”"


def help_for(option: Option) -> str:
    """What is said beside its control."""
    return in_words(_HELP.get(option.name, option.help))


def is_placeholder(value: object) -> bool:
    """Whether it only shows how a value is typed, as ``NAME=VALUE`` does."""
    return bool(_PLACEHOLDER.search(str(value)))


def in_words(sentence: str) -> str:
    """A message of the library, naming controls and buttons where it named keywords and commands.

    >>> in_words("Test it with `validate`, or raise `max_size=`.")
    'Test it with “Validate a panel”, or raise “Largest panel”.'
    """
    return _COMMAND.sub(lambda name: f"“{_TITLES[name[1]]}”", reworded(sentence, as_control))


def choices_in_words(options: Mapping[str, object]) -> list[str]:
    """Each choice with its control's title."""
    return [setting_words(name, value) for name, value in options.items()]
