"""Adding, opening, renaming and removing a study's cohorts."""

from dataclasses import replace

from mirsieve.core.errors import InputError
from mirsieve.study.file import cohort_named
from mirsieve.ui.app import panels, pickers
from mirsieve.ui.app.editing import files
from mirsieve.ui.app.editing.analysis import choose_command, set_derivations
from mirsieve.ui.app.editing.edit import Edit
from mirsieve.ui.app.paths import file_of
from mirsieve.ui.app.reading import OUTCOME_KEYS
from mirsieve.ui.app.studies import StudyDraft, empty_cohort, numbered, plain_name, sources

# A cohort of this role does not suit that command, so it opens with another.
_COMMAND_INSTEAD = {("validation", "fit"): "validate", ("development", "validate"): "fit"}


def open_cohort(draft: StudyDraft, edit: Edit) -> None:
    """Show a cohort, and with it the analysis that its role calls for."""
    draft.show(edit.value)
    command = draft.settings.command
    choose_command(draft, Edit(value=_COMMAND_INSTEAD.get((draft.section.role, command), command)))


def set_role(draft: StudyDraft, edit: Edit) -> None:
    """Development or validation."""
    draft.change_keys({"role": "validation" if edit.value == "validation" else None})
    open_cohort(draft, Edit(value=draft.settings.cohort))


def add(draft: StudyDraft, edit: Edit) -> None:
    """A cohort of an upload's files. Of another's choices it takes the outcome, and no filter."""
    first = next(iter(draft.study.cohorts.values()))
    names = numbered(plain_name(edit.name) or "cohort")
    name = next(name for name in names if name not in draft.study.cohorts)
    draft.study = draft.study.with_cohort(name, empty_cohort(draft.folder))
    draft.show(name)
    files.add(draft, edit)
    set_role(draft, edit)
    if draft.settings.command != "predict" and not OUTCOME_KEYS & draft.section.keys.keys():
        draft.change_keys(pickers.same_outcome(first, draft.section))


def rename(draft: StudyDraft, edit: Edit) -> None:
    """Reports and the manuscript print the name."""
    old, new = draft.settings.cohort, plain_name(str(edit.value))
    if not new or (new != old and new in draft.study.cohorts):
        raise InputError("Give the cohort a name that no other has.", option="cohort")
    _replace_cohort(draft, new)


def remove(draft: StudyDraft, _: Edit) -> None:
    """With the study's copies of its files."""
    if len(draft.study.cohorts) == 1:
        raise InputError("A study needs one cohort. Delete the study instead.", option="cohort")
    paths = [*sources(draft.section, "expression"), *sources(draft.section, "samples")]
    _replace_cohort(draft, None)
    files.delete_unused(draft, map(file_of, paths))


def _replace_cohort(draft: StudyDraft, new: str | None) -> None:
    """Give the cohort on show another name, or with None remove it, wherever it is named."""
    study, old = draft.study, draft.settings.cohort
    names = {name: name for name in study.cohorts if name != old} | ({old: new} if new else {})
    derived = {
        entry.name: [names[cohort] for cohort in entry.derived_from if cohort in names]
        for entry in panels.compared(study)
    }
    cohorts = {names[name]: section for name, section in study.cohorts.items() if name in names}
    draft.study = replace(study, cohorts=cohorts)
    set_derivations(draft, derived)
    if cohort_named(study, study.options("fit").get("platform")) == old:
        draft.change_options("fit", {"platform": new and f"{study.path}:{new}"})
    merges = draft.settings.merges.items()
    draft.settings.merges = {names[name]: by_label for name, by_label in merges if name in names}
    draft.show(new or next(iter(cohorts)))
