"""Taking uploads into a study, removing them, and describing a table by pointing."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mirsieve.core.errors import InputError
from mirsieve.core.options.reading import PER_TABLE
from mirsieve.core.wording import listed
from mirsieve.study.record import dependents_of
from mirsieve.ui.app import panels, preview, uploads
from mirsieve.ui.app.editing.analysis import choose_panel, start_from_the_panel, tick_signature
from mirsieve.ui.app.editing.edit import Edit
from mirsieve.ui.app.editing.options import option_named, put
from mirsieve.ui.app.paths import file_of, files_under
from mirsieve.ui.app.spelling import as_control
from mirsieve.ui.app.studies import StudyDraft, empty_cohort, sources

# What was said of one set of files need not be true of another.
_ABOUT_THE_JOIN = ("partial_join", "accept", "id_match")
_ABOUT_FILES = {
    "expression": ("layout", "sample_column", "mirna_column", "value_column", *PER_TABLE),
    "samples": tuple(sorted(dependents_of(["samples"]))),
}


def show_cells(draft: StudyDraft, edit: Edit) -> None:
    """Show the cells of one input, or with no name hide them."""
    is_input = edit.name in _ABOUT_FILES
    draft.settings.preview = (edit.name, int(edit.part), edit.value or "") if is_input else None


def point(draft: StudyDraft, edit: Edit) -> None:
    """Say what a row or a column of the table on show is."""
    if target := draft.settings.preview:
        draft.change_keys(preview.pointed(draft.section, target, edit.name, edit.value))


def add(draft: StudyDraft, edit: Edit) -> None:
    """Take in an upload's measurements and sheets."""
    for key in _ABOUT_FILES:
        if edit.upload and (gathered := uploads.gathered(edit.upload, key)).is_dir():
            added = draft.folder.shelve(gathered, key)
            _set_files(draft, key, [*sources(draft.section, key), *added])
    start_from_the_panel(draft)


def remove(draft: StudyDraft, edit: Edit) -> None:
    """Remove one of the cohort's inputs, or one file inside it."""
    key, path = edit.name, Path(str(edit.value))
    inputs = sources(draft.section, key) if key in _ABOUT_FILES else []
    remaining = [source for source in inputs if file_of(source) != path]
    if remaining != inputs:
        _set_files(draft, key, remaining)
    elif all(path not in files_under(file_of(source)) for source in inputs):
        raise InputError("That file is not here.")
    delete_unused(draft, [path])


def _set_files(draft: StudyDraft, key: str, paths: list[str]) -> None:
    void = [name for name in (*_ABOUT_FILES[key], *_ABOUT_THE_JOIN) if name in draft.section.keys]
    if void:
        controls = listed(as_control(name, None) for name in dict.fromkeys(void))
        draft.notes.append(f"The files have changed, so these are worked out afresh: {controls}.")
    value = paths[0] if len(paths) == 1 else paths or empty_cohort(draft.folder).keys.get(key)
    draft.change_keys(dict.fromkeys(void) | {key: value})
    draft.settings.preview = None


def delete_unused(draft: StudyDraft, paths: Iterable[Path]) -> None:
    """Delete the study's own copies of these files, unless a cohort still names them."""
    draft.save()
    cohorts = draft.study.cohorts.values()
    used = {
        file_of(path) for cohort in cohorts for key in _ABOUT_FILES for path in sources(cohort, key)
    }
    copies = [upload for key in _ABOUT_FILES for upload in draft.folder.uploads(key)]
    for path in set(paths) - used:
        if any(map(path.is_relative_to, copies)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
            with suppress(OSError):
                path.parent.rmdir()


def attach(draft: StudyDraft, edit: Edit) -> None:
    """Take in an upload of panels or signatures, or of the file that an option names."""
    if not (edit.upload and (gathered := uploads.gathered(edit.upload, "other")).is_dir()):
        raise InputError("No file arrived.", option=edit.name)
    if edit.name == "panel":
        choose_panel(draft, Edit(value=panels.take_in(draft.folder, gathered, edit.name)[0]))
    elif edit.name == "signature":
        for source in panels.take_in(draft.folder, gathered, edit.name):
            tick_signature(draft, Edit(value=source))
    else:
        name = option_named(draft, edit.name).name
        put(draft, name, draft.folder.shelve(gathered, "other")[0])
