"""Giving the studies of release 0.2.0, which kept their choices in addresses, a study file.

Each result's record has the Python that made it, from which its choices are read; nothing is run.
Files stay where they are, and a record only gains fields.
"""

import ast
import json
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from mirsieve.core.errors import InputError
from mirsieve.study.record import CohortSection, Study
from mirsieve.ui.app.paths import content_of, file_of, files_under
from mirsieve.ui.app.results import RECORD_FILE, UNKNOWN
from mirsieve.ui.app.studies import (
    CHANGING,
    FIRST_COHORT,
    SETTINGS_FILE,
    Folder,
    empty_cohort,
    marked_folders,
    new_draft,
    sources,
)
from mirsieve.ui.app.tasks import WITHHELD, Task
from mirsieve.ui.commands.catalogue import COMMANDS, INPUT

_KEYWORDS_OF_SAVE = {"mirnas": "plot"}


@dataclass(frozen=True)
class _OldResult:
    path: Path
    record: dict[str, Any]
    task: Task  # as it was run


def migrate_studies() -> None:
    """Migrate every study that has not been."""
    with CHANGING:
        for folder in marked_folders():
            if not (folder.path / SETTINGS_FILE).exists():
                try:
                    _migrate(folder)
                except (OSError, ValueError, SyntaxError, KeyError):
                    logging.getLogger("mirsieve").exception("Cannot open %s.", folder.name)


def _migrate(folder: Folder) -> None:
    """The study takes all of its files, and for each command the choices of its last result."""
    paths = folder.path.glob(f"[!.]*/{RECORD_FILE}")
    results = sorted(map(_old_result, paths), key=lambda result: result.record["made"])
    keys: dict[str, Any] = {}
    for result in results:
        _complete_record(result)
        if result.task.cohorts:
            keys = dict(result.task.study.cohorts[FIRST_COHORT].keys)
    files = _all_files(folder, CohortSection(keys=keys))
    keys = {name: value for name, value in keys.items() if name != "samples"} | files

    draft = new_draft(folder, CohortSection(keys=keys))
    for task in (result.task for result in results):
        name = task.command.name
        draft.study = draft.study.with_options(name, task.study.options(name))
        draft.settings.command = name
        if task.panel:
            draft.settings.panel, draft.settings.panel_content = task.panel, content_of(task.panel)
    try:
        draft.save()
    except InputError:  # a choice that this release would refuse
        new_draft(folder, CohortSection(keys=files)).save()


def _all_files(folder: Folder, last_run: CohortSection) -> dict[str, Any]:
    """The keys that name every upload, and in it any table that the last run picked."""
    files = dict(empty_cohort(folder).keys)
    for key in ("expression", "samples"):
        picked = {file_of(source): source for source in sources(last_run, key)}
        if uploads := folder.uploads(key):
            files[key] = [picked.get(path, path.as_posix()) for path in uploads]
    return files


def _old_result(path: Path) -> _OldResult:
    record = json.loads(path.read_bytes())
    command, given = COMMANDS[record["command"]], _arguments(record["python"])
    panel = given.pop("panel", None)
    keys = {name: given.pop(name) for name in ("expression", *INPUT) if name in given}
    for key in keys.keys() & {"expression", "samples"}:  # the study may have been renamed
        named = sources(CohortSection(keys=keys), key)
        keys[key] = [f"{path.parts[0]}/{source.partition('/')[2]}" for source in named]
    options = {name: value for name, value in given.items() if name not in WITHHELD}
    study = Study(cohorts={FIRST_COHORT: CohortSection(keys=keys)})
    task = Task(study.with_options(command.name, options), command, FIRST_COHORT, panel)
    return _OldResult(path, record, task)


def _arguments(script: str) -> dict[str, Any]:
    """The inputs and options in a result's script, by the options' names.

    >>> _arguments('result = ms.predict("a/1-fit", "x.csv", scale="ct")')
    {'panel': 'a/1-fit', 'expression': 'x.csv', 'scale': 'ct'}
    """
    positional = {"load": ("expression",), "read_literature": ("literature", "disease"), "save": ()}
    given: dict[str, Any] = {}
    for call in (node for node in ast.walk(ast.parse(script)) if isinstance(node, ast.Call)):
        function = ast.unparse(call.func).removeprefix("ms.")
        names = positional.get(function, ("panel", "expression"))
        keywords = [(keyword.arg or "", keyword.value) for keyword in call.keywords]
        for name, node in [*zip(names, call.args, strict=False), *keywords]:
            with suppress(ValueError):  # a variable
                given[_KEYWORDS_OF_SAVE.get(name, name)] = ast.literal_eval(node)
    if given.pop("absolute", True) is False:
        given["signed"] = True
    return given


def _complete_record(result: _OldResult) -> None:
    """Tie the result to today's files and panel only if they are older than it is."""
    task, made = result.task, datetime.fromisoformat(result.record["made"])
    section = task.study.cohorts[FIRST_COHORT]
    inputs = [*sources(section, "expression"), *sources(section, "samples")]
    fingerprint = dict(task.fingerprint)
    if not all(_is_as_it_was(source, result.path.parent, made) for source in inputs):
        fingerprint["files"] = UNKNOWN
    if task.panel and _panel_is_later(task.panel, made):
        fingerprint["panel"] = UNKNOWN
    added = {"cohort": FIRST_COHORT, "panel": task.panel, "fingerprint": fingerprint}
    partial = result.path.with_name(".migrating")
    partial.write_text(json.dumps(result.record | added, indent=1), encoding="utf-8")
    partial.replace(result.path)


def _is_as_it_was(source: str, result: Path, made: datetime) -> bool:
    """By the checksum where the result has one, since copying a folder may change its dates."""
    from mirsieve.study.files.inputs import open_source

    summary = result / "summary.json"
    if summary.is_file() and "sha256" in (text := summary.read_text(encoding="utf-8")):
        try:
            return open_source(source).sha256 in text
        except InputError:
            return False
    files = files_under(file_of(source))
    return bool(files) and all(file.stat().st_mtime <= made.timestamp() for file in files)


def _panel_is_later(panel: str, made: datetime) -> bool:
    """Whether the panel is gone, or is another one that took its path."""
    record = Path(panel, RECORD_FILE)
    if record.is_file():
        return datetime.fromisoformat(json.loads(record.read_bytes())["made"]) > made
    return not Path(panel).is_file() or Path(panel).stat().st_mtime > made.timestamp()
