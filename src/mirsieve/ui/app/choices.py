"""From the state of a study's form to an analysis.

A field is named after its option, except that ``class:VALUE`` holds the class that a value joins,
and ``keep:COLUMN`` the values to keep of each column in ``filter``.
 The form lives in the page's address, so tabs share nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from os.path import isfile
from pathlib import Path
from typing import Any

from werkzeug.datastructures import MultiDict

from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.schema import Option
from mirsieve.core.options.words import split_names
from mirsieve.ui.app.guards import stays_inside
from mirsieve.ui.app.studies import Study, studies
from mirsieve.ui.commands.analysis import Analysis
from mirsieve.ui.commands.catalogue import COMMANDS, INPUT, PANEL, Command

# A browser must not make the server reach another host, and the count is the app's to keep.
WITHHELD = ("scheduler", "jobs", "analyses_tried")
# The options of each kind of outcome. The page shows, and the analysis takes, one kind's.
OUTCOMES = {
    "classes": ("label", "recode", "positive"),
    "survival": ("time", "event", "time_unit"),
    "quantity": ("quantity",),
}
OUTCOME_OPTIONS = tuple(name for names in OUTCOMES.values() for name in names)


@dataclass(frozen=True)
class Choices:
    """What a form asks for, and which of its fields cannot be understood."""

    analysis: Analysis
    outcome: str  # among `OUTCOMES`
    errors: list[InputError]


def offered(command: Command) -> dict[str, Option]:
    """The options that have a control. The input's stay on the page whatever the command."""
    options = INPUT | command.options()
    if command.takes_panel:
        options[PANEL.name] = PANEL
    return {name: one for name, one in options.items() if name not in ("samples", *WITHHELD)}


def files_for(study: Study, option: Option) -> dict[str, str]:
    """The only paths that a file option may take, with their names in a list."""
    own = {upload.path.as_posix(): upload.path.name for upload in study.uploads("other")}
    others = [other for other in studies() if other != study]
    if option.name == PANEL.name:
        made = {
            result.path.as_posix(): f"{result.path.as_posix()}: {result.record.brief.headline}"
            for one in (study, *others)
            for result in one.results()
            if result.has_panel
        }
        return made | {path: name for path, name in own.items() if name.endswith(".json")}
    if option.name == "platform":
        for other in others:
            for upload in other.uploads("expression"):
                own[upload.path.as_posix()] = f"{other.name}: {upload.path.name}"
    return own


def read_choices(study: Study, form: MultiDict[str, str]) -> Choices:
    """Options that cannot be understood are left out, each with its error."""
    command = COMMANDS.get(form.get("analysis", ""), COMMANDS["fit"])
    options: dict[str, Any] = {"samples": _sources(study, "samples", form)}
    outcome = form["outcome"] if form.get("outcome") in OUTCOMES else "classes"
    errors = []
    for name, option in offered(command).items():
        if name in OUTCOME_OPTIONS and name not in OUTCOMES[outcome]:
            continue
        try:
            options[name] = _value(study, option, _texts(name, form))
        except InputError as error:
            errors.append(error)
    panel = options.pop(PANEL.name, None)
    given = {name: value for name, value in options.items() if value is not None and value != []}
    expression = _sources(study, "expression", form)
    return Choices(Analysis(command, expression, panel, given), outcome, errors)


def _sources(study: Study, shelf: str, form: MultiDict[str, str]) -> list[str]:
    """A shelf's uploads, each with any table that was picked in it."""
    picked = {}
    for name, _, table in (text.partition(":") for text in form.getlist(shelf)):
        if table and ".." not in Path(table.replace("\\", "/")).parts:
            picked[name] = f":{table}"
    return [one.path.as_posix() + picked.get(one.path.name, "") for one in study.uploads(shelf)]


def _texts(name: str, form: MultiDict[str, str]) -> list[str]:
    texts = [line.strip() for text in form.getlist(name) for line in text.splitlines()]
    if name == "where":
        kept = {column: form.getlist(f"keep:{column}") for column in form.getlist("filter")}
        texts += [f"{column}={','.join(values)}" for column, values in kept.items() if values]
    if name == "recode" and not any(texts):
        keys = (key for key in form if key.startswith("class:"))
        texts = _merging({key.removeprefix("class:"): form[key] for key in keys})
    return list(dict.fromkeys(filter(None, texts)))


def _merging(classes: Mapping[str, str]) -> list[str]:
    if all(value == name.strip() for value, name in classes.items()):
        return []
    members = defaultdict(list)
    for value, name in classes.items():
        members[name.strip()].append(value)
    if members.pop("", None) and not members:
        raise InputError("Every class is blank, so no sample is left.", option="recode")
    if awkward := [name for name in members if "=" in name]:
        raise InputError(f"Name the class {awkward[0]!r} without an equals sign.", option="recode")
    return [f"{name}={','.join(values)}" for name, values in members.items()]


def _value(study: Study, option: Option, texts: list[str]) -> object:
    if not texts:
        return None
    if option.kind in ("file", "files"):
        if not files_for(study, option).keys() >= set(texts):
            raise InputError("That file is not here. Choose or upload one.", option=option.name)
        return texts if option.kind == "files" else texts[0]
    if option.kind in ("column", "columns"):
        return texts if option.kind == "columns" else texts[0]
    if option.kind == "flag":
        return True
    if option.kind in ("whole", "number"):
        number = _number(texts[0], whole=option.kind == "whole")
        option.check(number)
        return number
    if option.kind == "names":
        texts = split_names(",".join(texts))
    # Some options take a file in place of a list, which is not for a browser to choose.
    if any(not stays_inside(text) or isfile(text) for text in texts):  # noqa: PTH113 (long text)
        raise InputError(f"{mention(option.name)} takes names, not the path of a file.")
    if option.kind == "text":
        option.check(texts[0])
        return texts[0]
    return texts


def _number(text: str, *, whole: bool) -> object:
    """As people type it. What is no number is left as text, for the option to refuse.

    >>> [_number(text, whole=False) for text in ("0,9", "90 %", "many")]
    [0.9, 0.9, 'many']
    """
    try:
        if whole:
            return int(text)
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return text
    return number / 100 if text.endswith("%") else number
