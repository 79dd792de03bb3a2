"""The edits that a page's controls send. Each changes a draft, which is then checked and saved.

Headings and values arrive as data, so no character in them has a meaning.
"""

import threading
from collections.abc import Callable

from mirsieve.core.errors import InputError
from mirsieve.ui.app.editing import analysis, cohorts, files, options, samples
from mirsieve.ui.app.editing.edit import Edit
from mirsieve.ui.app.studies import Folder, StudyDraft
from mirsieve.ui.commands.catalogue import COMMANDS

__all__ = ["Edit", "apply"]

_ONE_AT_A_TIME = threading.Lock()
_ACTIONS: dict[str, Callable[[StudyDraft, Edit], None]] = {
    "set": options.set_value,
    "type": options.type_value,
    "tick": options.tick,
    "answer": options.answer,
    "merge": samples.merge,
    "filter": samples.set_filter,
    "column_role": samples.set_column_role,
    "preview": files.show_cells,
    "point": files.point,
    "add_files": files.add,
    "remove_file": files.remove,
    "attach": files.attach,
    "cohort": cohorts.open_cohort,
    "role": cohorts.set_role,
    "add_cohort": cohorts.add,
    "rename_cohort": cohorts.rename,
    "remove_cohort": cohorts.remove,
    "command": analysis.choose_command,
    "panel": analysis.choose_panel,
    "use_panel": analysis.use_panel,
    "signature": analysis.tick_signature,
    "derived_from": analysis.tick_derivation,
}


def apply(folder: Folder, edit: Edit) -> list[str]:
    """Make the edit and save the study. Returns notes on what else it changed."""
    if edit.action not in _ACTIONS:
        raise InputError(f"There is no edit {edit.action!r}.")
    with _ONE_AT_A_TIME:
        draft = folder.open()
        if edit.cohort is not None:
            draft.show(edit.cohort)
        if edit.command is not None and edit.command in COMMANDS:
            draft.settings.command = edit.command
        _ACTIONS[edit.action](draft, edit)
        draft.save()
    return draft.notes
