"""The edits that a page's controls send. Each changes a draft, which is then checked and saved.

Headings and values arrive as data, so no character in them has a meaning.
"""

from __future__ import annotations

import shutil
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import UUID

from pydantic import BaseModel

import mirsieve as ms
from mirsieve.core.errors import InputError
from mirsieve.core.options.analyses import analysis_options
from mirsieve.core.options.reading import PER_TABLE
from mirsieve.core.options.schema import Option
from mirsieve.core.options.words import split_names
from mirsieve.core.wording import listed
from mirsieve.study.record import dependents_of
from mirsieve.ui.app import pickers, preview, uploads
from mirsieve.ui.app.paths import content_of, file_of, files_under
from mirsieve.ui.app.reading import OUTCOME_KEYS
from mirsieve.ui.app.spelling import as_control
from mirsieve.ui.app.studies import (
    Draft,
    Folder,
    empty_cohort,
    numbered,
    plain_name,
    sources,
)
from mirsieve.ui.app.tasks import WITHHELD, Task, panels
from mirsieve.ui.commands.catalogue import COMMANDS, INPUT

_ONE_AT_A_TIME = threading.Lock()
# What was said of one set of files need not be true of another.
_ABOUT_THE_JOIN = ("partial_join", "accept", "id_match")
_ABOUT_FILES = {
    "expression": ("layout", "sample_column", "mirna_column", "value_column", *PER_TABLE),
    "samples": tuple(sorted(dependents_of(["samples"]))),
}


class Edit(BaseModel):
    """One change, with the cohort and the command that the page showed."""

    action: str
    cohort: str | None = None
    command: str | None = None
    name: str = ""  # of the option, column, value or file
    value: Any = None
    part: str | int = ""  # of that, such as one limit of a range
    on: bool = True
    upload: UUID | None = None


def apply(folder: Folder, edit: Edit) -> list[str]:
    """Make the edit and save the study. Returns notes on what else it changed."""
    if edit.action not in _ACTIONS:
        raise InputError(f"There is no edit {edit.action!r}.")
    with _ONE_AT_A_TIME:
        draft = folder.open()
        if edit.cohort is not None:
            _show_cohort(folder, draft, Edit(action="cohort", value=edit.cohort))
        if edit.command is not None and edit.command in COMMANDS:
            draft.settings.command = edit.command
        _ACTIONS[edit.action](folder, draft, edit)
        folder.save(draft)
    return draft.notes


def _put(draft: Draft, name: str, value: Any) -> None:
    """Give a key a value, or with None take it out; and drop the keys that rested on it."""
    option, command = _option(draft, name), draft.settings.command
    if value in ("", [], {}) or (value is False) or option.is_default(value):
        value = None
    if value is not None:
        option.check(value)
    if name in INPUT:
        if value != draft.section.keys.get(name):
            _keep_merges(draft)
            _change_keys(draft, dict.fromkeys(dependents_of([name])) | {name: value})
        if name == "label":
            _change_keys(draft, draft.settings.merges.get(f"{draft.settings.cohort}:{value}", {}))
    else:
        options = draft.study.options(command) | {name: value}
        given = {key: item for key, item in options.items() if item is not None}
        draft.study = draft.study.with_options(command, given)


def _option(draft: Draft, name: str) -> Option:
    options = INPUT | analysis_options(draft.settings.command)
    if name not in options or name in ("samples", *WITHHELD):
        raise InputError(f"There is no control {name!r} here.")
    return options[name]


def _value(draft: Draft, name: str) -> Any:
    return {**draft.section.keys, **draft.study.options(draft.settings.command)}.get(name)


def _change_keys(draft: Draft, changes: Mapping[str, Any]) -> None:
    """Change keys of the cohort on show. None takes a key out."""
    section = draft.section
    keys = {name: value for name, value in {**section.keys, **changes}.items() if value is not None}
    comments = {name: text for name, text in section.comments.items() if name not in changes}
    section = replace(section, keys=keys, comments=comments)
    draft.study = draft.study.with_cohort(draft.settings.cohort, section)


def _keep_merges(draft: Draft) -> None:
    """Remember how the label's classes are merged, for when that label is chosen again."""
    keys = draft.section.keys
    if "label" in keys:
        merges = {name: keys[name] for name in ("recode", "positive") if name in keys}
        draft.settings.merges[f"{draft.settings.cohort}:{keys['label']}"] = merges


def _set(_: Folder, draft: Draft, edit: Edit) -> None:
    _put(draft, edit.name, edit.value)


def _type(_: Folder, draft: Draft, edit: Edit) -> None:
    _put(draft, edit.name, typed_value(_option(draft, edit.name), str(edit.value)))


def typed_value(option: Option, text: str) -> Any:
    """What typed text stands for. What is no number stays text, for the option to refuse."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if not lines:
        return None
    if option.kind in ("whole", "number") or option.name == "holdout":
        return _number(lines[0], is_whole=option.kind == "whole")
    if option.name == "prevalence" and isinstance(share := _number(lines[0]), float):
        return share
    if option.kind == "names" or option.name == "leave_out":
        return split_names(",".join(lines))
    if option.kind == "table":
        pairs = (line.partition("=") for line in lines)
        return {name.strip(): value.strip() for name, _, value in pairs}
    return lines if option.kind in ("texts", "columns") else lines[0]


def _number(text: str, *, is_whole: bool = False) -> float | str:
    """As people type it.

    >>> [_number(text) for text in ("0,9", "25 %", "many")]
    [0.9, 0.25, 'many']
    """
    try:
        if is_whole:
            return int(text)
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return text
    return number / 100 if text.endswith("%") else number


def _tick(_: Folder, draft: Draft, edit: Edit) -> None:
    """Add an entry to an option's list, or take it out."""
    _put(draft, edit.name, _toggled(_value(draft, edit.name), edit.value, edit.on))


def _toggled(entries: Any, entry: Any, on: bool) -> list[Any]:
    entries = entries if isinstance(entries, list) else [entries] if entries else []
    return [other for other in entries if other != entry] + [entry] * on


def _answer(_: Folder, draft: Draft, edit: Edit) -> None:
    """Give several options at once, as flags on the command line would."""
    given = {name: value for name, value in dict(edit.value).items() if name not in WITHHELD}
    for name, value in given.items():
        if value is not None:
            _option(draft, name).check(value)
    _keep_merges(draft)
    keys = {name: value for name, value in given.items() if name in INPUT}
    draft.study = draft.study.with_cohort(draft.settings.cohort, draft.section.overridden(keys))
    _change_keys(draft, {})
    if "label" in keys:
        earlier = draft.settings.merges.get(f"{draft.settings.cohort}:{keys['label']}", {})
        _change_keys(draft, earlier if "recode" in earlier or len(keys) == 1 else {})
    for name in given.keys() - keys.keys():
        _put(draft, name, given[name])


def _merge(_: Folder, draft: Draft, edit: Edit) -> None:
    """Put one value of the label's column in a class, or with a blank in none."""
    classes = pickers.class_of_each_value(draft.section) | {edit.name: str(edit.value).strip()}
    members: dict[str, list[str]] = {}
    for value, name in classes.items():
        if name:
            members.setdefault(name, []).append(value)
    if not members:
        raise InputError("Every class would be blank, and no sample left.", option="recode")
    is_unchanged = all(value == name for value, name in classes.items())
    _put(draft, "recode", None if is_unchanged else members)


def _filter(_: Folder, draft: Draft, edit: Edit) -> None:
    """Set what is kept of a column; or change one of its values, or one limit of its range."""
    where, wanted = pickers.filters_of(draft.section), edit.value
    earlier = where.get(edit.name)
    if edit.part == "value":
        wanted = sorted(_toggled(earlier if isinstance(earlier, list) else [], wanted, edit.on))
    elif edit.part:
        limit = _number(str(wanted).strip())
        if limit != "" and isinstance(limit, str):
            raise InputError(f"{limit!r} is no number.", option="where")
        limits = (earlier if isinstance(earlier, dict) else {}) | {edit.part: limit}
        wanted = {name: number for name, number in limits.items() if number != ""}
    where[edit.name] = wanted
    _put(draft, "where", {column: kept for column, kept in where.items() if kept})


def _preview(_: Folder, draft: Draft, edit: Edit) -> None:
    """Show the cells of one input, or with no name hide them."""
    is_input = edit.name in _ABOUT_FILES
    draft.settings.preview = (edit.name, int(edit.part), edit.value or "") if is_input else None


def _point(_: Folder, draft: Draft, edit: Edit) -> None:
    """Say what a row or a column of the table on show is."""
    if draft.settings.preview:
        changes = preview.pointed(draft.section, draft.settings.preview, edit.name, edit.value)
        _change_keys(draft, changes)


def _show_cohort(_: Folder, draft: Draft, edit: Edit) -> None:
    if edit.value not in draft.study.cohorts:
        raise InputError(f"The cohort {edit.value!r} has been removed.")
    if edit.value != draft.settings.cohort:
        draft.settings.cohort, draft.settings.preview = edit.value, None


def _open_cohort(folder: Folder, draft: Draft, edit: Edit) -> None:
    """Show a cohort, and with it the analysis that its role calls for."""
    _show_cohort(folder, draft, edit)
    role, command = draft.section.role, draft.settings.command
    if (role, command) == ("validation", "fit"):
        command = "validate"
    elif (role, command) == ("development", "validate"):
        command = "fit"
    _choose_command(folder, draft, Edit(action="command", value=command))


def _set_role(folder: Folder, draft: Draft, edit: Edit) -> None:
    _change_keys(draft, {"role": "validation" if edit.value == "validation" else None})
    _open_cohort(folder, draft, Edit(action="cohort", value=draft.settings.cohort))


def _choose_command(folder: Folder, draft: Draft, edit: Edit) -> None:
    """The study's latest panel is taken only where none was ever chosen."""
    if edit.value not in COMMANDS:
        raise InputError(f"There is no analysis {edit.value!r}.")
    draft.settings.command = edit.value
    if COMMANDS[edit.value].takes_panel and draft.settings.panel is None:
        made = (result.panel for result in folder.results())
        _choose_panel(folder, draft, Edit(action="panel", value=next(filter(None, made), None)))
    _start_from_the_panel(draft)


def _choose_panel(folder: Folder, draft: Draft, edit: Edit) -> None:
    if edit.value and edit.value not in panels(folder):
        raise InputError("That panel is not here. Choose or upload one.", option="panel")
    draft.settings.panel = edit.value
    draft.settings.panel_content = edit.value and content_of(edit.value)
    _start_from_the_panel(draft)


def _use_panel(folder: Folder, draft: Draft, edit: Edit) -> None:
    """From a result: choose its panel and a command, and a validation cohort if there is one."""
    draft.settings.cohort = next(iter(draft.study.names("validation")), draft.settings.cohort)
    _choose_panel(folder, draft, edit)
    _choose_command(folder, draft, Edit(action="command", value=edit.name))


def _start_from_the_panel(draft: Draft) -> None:
    """Give a cohort that has no outcome yet the panel's own, if it has those columns."""
    task = Task.of(draft)
    needs_outcome = task.command.name in ("validate", "recalibrate")
    if task.panel and needs_outcome and not OUTCOME_KEYS & draft.section.keys.keys():
        with suppress(InputError):
            _change_keys(draft, pickers.outcome_like(task.panel, draft.section))


def _add_cohort(folder: Folder, draft: Draft, edit: Edit) -> None:
    names = numbered(plain_name(edit.name) or "cohort")
    name = next(name for name in names if name not in draft.study.cohorts)
    draft.study = draft.study.with_cohort(name, empty_cohort(folder))
    draft.settings.cohort, draft.settings.preview = name, None
    _add_files(folder, draft, edit)
    _set_role(folder, draft, edit)


def _remove_cohort(folder: Folder, draft: Draft, _: Edit) -> None:
    removed, cohorts = draft.section, dict(draft.study.cohorts)
    if len(cohorts) == 1:
        raise InputError("A study needs one cohort. Delete the study instead.")
    del cohorts[draft.settings.cohort]
    draft.study = replace(draft.study, cohorts=cohorts)
    draft.settings.cohort, draft.settings.preview = next(iter(cohorts)), None
    paths = [*sources(removed, "expression"), *sources(removed, "samples")]
    _delete_unused(folder, draft, map(file_of, paths))


def _add_files(folder: Folder, draft: Draft, edit: Edit) -> None:
    """Take in an upload's measurements and sheets."""
    for key in _ABOUT_FILES:
        if edit.upload and (gathered := uploads.gathered(edit.upload, key)).is_dir():
            added = folder.shelve(gathered, key)
            _set_files(folder, draft, key, [*sources(draft.section, key), *added])
    _start_from_the_panel(draft)


def _remove_file(folder: Folder, draft: Draft, edit: Edit) -> None:
    """Remove one of the cohort's inputs, or one file inside it."""
    key, path = edit.name, Path(str(edit.value))
    inputs = sources(draft.section, key) if key in _ABOUT_FILES else []
    remaining = [source for source in inputs if file_of(source) != path]
    if remaining != inputs:
        _set_files(folder, draft, key, remaining)
    elif all(path not in files_under(file_of(source)) for source in inputs):
        raise InputError("That file is not here.")
    _delete_unused(folder, draft, [path])


def _set_files(folder: Folder, draft: Draft, key: str, paths: list[str]) -> None:
    void = [name for name in (*_ABOUT_FILES[key], *_ABOUT_THE_JOIN) if name in draft.section.keys]
    if void:
        controls = listed(as_control(name, None) for name in dict.fromkeys(void))
        draft.notes.append(f"The files have changed, so these are worked out afresh: {controls}.")
    value = paths[0] if len(paths) == 1 else paths or empty_cohort(folder).keys.get(key)
    _change_keys(draft, dict.fromkeys(void) | {key: value})
    draft.settings.preview = None


def _delete_unused(folder: Folder, draft: Draft, paths: Iterable[Path]) -> None:
    """Delete the study's own copies of these files, unless a cohort still names them."""
    folder.save(draft)
    cohorts = draft.study.cohorts.values()
    used = {
        file_of(path) for cohort in cohorts for key in _ABOUT_FILES for path in sources(cohort, key)
    }
    copies = [upload for key in _ABOUT_FILES for upload in folder.uploads(key)]
    for path in set(paths) - used:
        if any(map(path.is_relative_to, copies)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            with suppress(OSError):
                path.parent.rmdir()


def _attach(folder: Folder, draft: Draft, edit: Edit) -> None:
    """Take in an upload for the panel, or for an option that names files."""
    if not (edit.upload and (gathered := uploads.gathered(edit.upload, "other")).is_dir()):
        raise InputError("No file arrived.", option=edit.name)
    if edit.name == "panel":
        _check_panel(gathered)
    paths = folder.shelve(gathered, "other")
    if edit.name == "panel":
        path = next(path for path in paths if path.casefold().endswith(".json"))
        _choose_panel(folder, draft, Edit(action="panel", value=path))
    elif _option(draft, edit.name).kind == "files":
        for path in (path for path in paths if not path.endswith(".npz")):  # a panel's samples
            _tick(folder, draft, Edit(action="tick", name=edit.name, value=path))
    else:
        _put(draft, edit.name, paths[0])


def _check_panel(upload: Path) -> None:
    candidates = [path for path in upload.iterdir() if path.suffix.casefold() == ".json"]
    if len(candidates) != 1:
        raise InputError("Give one panel.json, with its training_samples.npz.", option="panel")
    try:
        ms.Panel.load(candidates[0])
    except InputError as error:
        message = str(error).replace(str(candidates[0]), candidates[0].name)
        raise InputError(message, option="panel") from error


_ACTIONS: dict[str, Callable[[Folder, Draft, Edit], None]] = {
    "set": _set,
    "type": _type,
    "tick": _tick,
    "answer": _answer,
    "merge": _merge,
    "filter": _filter,
    "preview": _preview,
    "point": _point,
    "cohort": _open_cohort,
    "role": _set_role,
    "command": _choose_command,
    "panel": _choose_panel,
    "use_panel": _use_panel,
    "add_cohort": _add_cohort,
    "remove_cohort": _remove_cohort,
    "add_files": _add_files,
    "remove_file": _remove_file,
    "attach": _attach,
}
