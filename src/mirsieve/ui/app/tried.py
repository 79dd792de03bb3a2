"""How many different analyses have been tried on the same measurements.

The ledger has a folder for each content of a cohort's measurements, and in it an empty file for
each analysis whose verdict was shown. Deleting a result, or uploading the files again, does not
lower the count. Only hashes are kept.
"""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from mirsieve.study.record import CohortSection
from mirsieve.ui.app.paths import content_of, digest, file_hash, file_of, files_under
from mirsieve.ui.app.reading import read_for
from mirsieve.ui.app.studies import Folder, sources
from mirsieve.ui.app.tasks import Task
from mirsieve.ui.commands.catalogue import COMMANDS

if TYPE_CHECKING:
    from mirsieve.study.cohort import Cohort

_LEDGER = Path(".tried")
_FOR_SHOW = ("plot", "literature", "disease")  # options that change only the report


@dataclass(frozen=True)
class Try:
    """An analysis that is about to run."""

    entries: list[Path]  # to make in the ledger; none if it does not count
    total: int  # of the analyses tried, with this one

    def count(self) -> None:
        """Once its verdict can be seen."""
        for entry in self.entries:
            entry.parent.mkdir(parents=True, exist_ok=True)
            entry.touch()


def n_tried(task: Task) -> int:
    """So far, on the measurements that the task reads."""
    return len(_entries(_as_counted(task)))


def new_try(folder: Folder, task: Task) -> Try:
    """What running the task adds to the ledger."""
    task = _as_counted(task)
    is_repeat = any(
        (result.record.command, result.record.fingerprint) == (task.command.name, task.fingerprint)
        for result in folder.results()
    )
    if is_repeat or not task.command.tests_outcome:
        return Try([], n_tried(task))
    identity = _identity(task)
    return Try([page / identity for page in _pages(task)], len(_entries(task) | {identity}))


def _as_counted(task: Task) -> Task:
    """A whole study counts as the fit that it makes."""
    if task.command.name != "run":
        return task
    development = task.study.names("development") or [task.cohort]
    return replace(task, command=COMMANDS["fit"], cohort=development[0])


def _entries(task: Task) -> set[str]:
    return {entry.name for page in _pages(task) for entry in page.glob("*")}


def _pages(task: Task) -> list[Path]:
    names = task.cohorts or [task.cohort]
    return [_LEDGER / _measurements(task.study.cohorts[name]) for name in names]


def _measurements(section: CohortSection) -> str:
    uploads = map(file_of, sources(section, "expression"))
    return digest(sorted(file_hash(path) for upload in uploads for path in files_under(upload)))


def _identity(task: Task) -> str:
    """It goes by the cohorts as read, so that confirming a guess makes no new analysis."""
    cohorts = [
        [
            _described(read_for(task, name).cohort),
            sorted(map(content_of, sources(task.study.cohorts[name], "samples"))),
        ]
        for name in task.cohorts
    ]
    options = [
        {name: value for name, value in (files | choices).items() if name not in _FOR_SHOW}
        for files, choices in task.options()
    ]
    return digest([task.command.name, task.fingerprint.panel, cohorts, options])


def _described(cohort: Cohort | None) -> object:
    """All of a cohort that can change a result, as plain data."""
    if cohort is None:
        return None
    by_sample = (cohort.labels, cohort.patients, cohort.batches)
    numeric = vars(cohort.numeric).values() if cohort.numeric else ()
    return [
        hashlib.sha256(cohort.expression.to_numpy().tobytes()).hexdigest(),
        [None if values is None else values.factorize()[0].tolist() for values in by_sample],
        [part.tolist() for part in numeric if hasattr(part, "tolist")],
        [cohort.scale, cohort.missing, cohort.options.reference_names],
    ]
