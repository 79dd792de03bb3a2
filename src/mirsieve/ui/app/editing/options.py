"""Giving an option a value: picked, typed, ticked, or as the answer to a question."""

from typing import Any

from mirsieve.core.errors import InputError
from mirsieve.core.options.schema import Option
from mirsieve.core.options.words import split_names
from mirsieve.study.record import dependents_of
from mirsieve.ui.app.editing.edit import Edit
from mirsieve.ui.app.studies import StudyDraft
from mirsieve.ui.app.tasks import WITHHELD, Task
from mirsieve.ui.commands.catalogue import INPUT


def put(draft: StudyDraft, name: str, value: Any) -> None:
    """Give a key a value, or with None take it out; and drop the keys that rested on it."""
    option = option_named(draft, name)
    if value in ("", [], {}) or (value is False) or option.is_default(value):
        value = None
    if value is not None:
        option.check(value)
    if name not in INPUT:
        draft.change_options(Task.of(draft).homes[name], {name: value})
    elif value != draft.section.keys.get(name):
        _keep_merges(draft)
        draft.change_keys(dict.fromkeys(dependents_of([name])) | {name: value})
        if name == "label":
            draft.change_keys(_earlier_merges(draft))


def option_named(draft: StudyDraft, name: str) -> Option:
    """One of those that the page has a control for."""
    options = INPUT | Task.of(draft).declared
    if name not in options or name in ("samples", *WITHHELD):
        raise InputError(f"There is no control {name!r} here.")
    return options[name]


def set_value(draft: StudyDraft, edit: Edit) -> None:
    """As it was picked from a list."""
    put(draft, edit.name, edit.value)


def type_value(draft: StudyDraft, edit: Edit) -> None:
    """As it was typed."""
    put(draft, edit.name, _typed_value(option_named(draft, edit.name), str(edit.value)))


def _typed_value(option: Option, text: str) -> Any:
    """What typed text stands for. What is no number stays text, for the option to refuse."""
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if not lines:
        return None
    if option.kind in ("whole", "number") or option.name == "holdout":
        return typed_number(lines[0], is_whole=option.kind == "whole")
    if option.name == "prevalence" and isinstance(share := typed_number(lines[0]), float):
        return share
    if option.kind == "names" or option.name == "leave_out":
        return split_names(",".join(lines))
    if option.kind == "table":
        pairs = (line.partition("=") for line in lines)
        return {name.strip(): value.strip() for name, _, value in pairs}
    return lines if option.kind in ("texts", "columns") else lines[0]


def typed_number(text: str, *, is_whole: bool = False) -> float | str:
    """As people type it.

    >>> [typed_number(text) for text in ("0,9", "25 %", "many")]
    [0.9, 0.25, 'many']
    """
    try:
        if is_whole:
            return int(text)
        number = float(text.removesuffix("%").replace(",", "."))
    except ValueError:
        return text
    return number / 100 if text.endswith("%") else number


def tick(draft: StudyDraft, edit: Edit) -> None:
    """Add an entry to an option's list, or take it out."""
    if edit.value is not None:
        put(draft, edit.name, toggled(Task.of(draft).chosen.get(edit.name), edit.value, edit.on))


def toggled(entries: Any, entry: Any, on: bool) -> list[Any]:
    """The entries with this one at the end, or without it."""
    entries = entries if isinstance(entries, list) else [entries] if entries else []
    return [other for other in entries if other != entry] + [entry] * on


def answer(draft: StudyDraft, edit: Edit) -> None:
    """Give several options at once, as flags on the command line would."""
    given = {name: value for name, value in dict(edit.value).items() if name not in WITHHELD}
    for name, value in given.items():
        option = option_named(draft, name)
        if value is not None:
            option.check(value)
    keys = {name: value for name, value in given.items() if name in INPUT}
    if "leave_out" in keys:  # beside those that were left out already
        earlier = draft.section.keys.get("leave_out", ())
        keys["leave_out"] = split_names(earlier) + split_names(keys["leave_out"])
    _keep_merges(draft)
    draft.study = draft.study.with_cohort(draft.settings.cohort, draft.section.overridden(keys))
    draft.change_keys({name: None for name, value in keys.items() if value is None})
    if "label" in keys and ("recode" in _earlier_merges(draft) or len(keys) == 1):
        draft.change_keys(_earlier_merges(draft))
    for name in given.keys() - keys.keys():
        put(draft, name, given[name])


def _keep_merges(draft: StudyDraft) -> None:
    """Remember how the label's classes are merged, for when that label is chosen again."""
    keys = draft.section.keys
    if "label" in keys:
        by_label = draft.settings.merges.setdefault(draft.settings.cohort, {})
        by_label[keys["label"]] = {
            name: keys[name] for name in ("recode", "positive") if name in keys
        }


def _earlier_merges(draft: StudyDraft) -> dict[str, Any]:
    by_label = draft.settings.merges.get(draft.settings.cohort, {})
    return by_label.get(draft.section.keys.get("label", ""), {})
