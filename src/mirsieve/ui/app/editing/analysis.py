"""Choosing what is to be run: the command, its panel, and the signatures to compare."""

from contextlib import suppress

from mirsieve.core.errors import InputError
from mirsieve.ui.app import panels, pickers
from mirsieve.ui.app.editing.edit import Edit
from mirsieve.ui.app.editing.options import toggled
from mirsieve.ui.app.paths import content_of
from mirsieve.ui.app.reading import OUTCOME_KEYS
from mirsieve.ui.app.studies import StudyDraft
from mirsieve.ui.app.tasks import Task
from mirsieve.ui.commands.catalogue import COMMANDS


def choose_command(draft: StudyDraft, edit: Edit) -> None:
    """The study's latest panel is taken only where none was ever chosen."""
    if edit.value not in COMMANDS:
        raise InputError(f"There is no analysis {edit.value!r}.")
    draft.settings.command = edit.value
    if COMMANDS[edit.value].takes_panel and draft.settings.panel is None:
        made = (result.panel for result in draft.folder.results())
        choose_panel(draft, Edit(value=next(filter(None, made), None)))
    start_from_the_panel(draft)


def choose_panel(draft: StudyDraft, edit: Edit) -> None:
    """Or a signature."""
    if edit.value and edit.value not in panels.on_offer(draft.folder):
        raise InputError("That panel is not here. Choose or upload one.", option="panel")
    draft.settings.panel = edit.value
    draft.settings.panel_content = edit.value and content_of(edit.value)
    start_from_the_panel(draft)


def use_panel(draft: StudyDraft, edit: Edit) -> None:
    """From a result: choose its panel and a command, and a validation cohort if there is one."""
    if draft.section.role != "validation":
        draft.show(next(iter(draft.study.names("validation")), draft.settings.cohort))
    choose_panel(draft, edit)
    choose_command(draft, Edit(value=edit.name))


def start_from_the_panel(draft: StudyDraft) -> None:
    """Give a cohort that has no outcome yet the panel's own, if it has those columns."""
    task = Task.of(draft)
    needs_outcome = task.command.name in ("validate", "recalibrate")
    if task.panel and needs_outcome and not OUTCOME_KEYS & draft.section.keys.keys():
        with suppress(InputError):
            draft.change_keys(pickers.outcome_like(task.panel, draft.section))


def tick_signature(draft: StudyDraft, edit: Edit) -> None:
    """Add a panel or signature to the benchmark, or take it out with all that was said of it."""
    if edit.value is None:
        return
    before = panels.compared(draft.study)
    sources = toggled([entry.source for entry in before], edit.value, edit.on)
    reference = draft.study.options("benchmark").get("reference")
    draft.change_options("benchmark", {"signature": list(dict.fromkeys(sources)) or None})
    # Namesakes are numbered, so one that stays may have another name now.
    names = {entry.key: entry.name for entry in panels.compared(draft.study)}
    kept = [entry for entry in before if entry.key in names]
    derived = {names[entry.key]: entry.derived_from for entry in kept if entry.derived_from}
    reference = next((names[entry.key] for entry in kept if entry.name == reference), None)
    draft.change_options("benchmark", {"derived_from": derived or None, "reference": reference})


def tick_derivation(draft: StudyDraft, edit: Edit) -> None:
    """Say that a signature was derived from a cohort, or that it was not."""
    derived = {entry.name: entry.derived_from for entry in panels.compared(draft.study)}
    if edit.name in derived and edit.value in draft.study.cohorts:
        derived[edit.name] = toggled(derived[edit.name], edit.value, edit.on)
        set_derivations(draft, derived)


def set_derivations(draft: StudyDraft, derived: dict[str, list[str]]) -> None:
    """Save the cohorts that each signature came from."""
    given = {name: cohorts for name, cohorts in derived.items() if cohorts}
    draft.change_options("benchmark", {"derived_from": given or None})
