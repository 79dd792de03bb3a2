"""A study's folder: its study file, the files that were uploaded, and a folder for each result."""

from __future__ import annotations

import re
import secrets
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from mirsieve.core.errors import InputError
from mirsieve.study.file import read_study, study_bytes
from mirsieve.study.files.inputs import listed_inputs
from mirsieve.study.record import CohortSection, Study
from mirsieve.ui.app.paths import MARK, check_paths
from mirsieve.ui.app.results import SavedResult

STUDY_FILE, SETTINGS_FILE = "study.toml", "app.json"
FIRST_COHORT = "main"
NO_TABLE = "FILE"  # a study file must name a table, so this stands in until there is one
# The folder that each kind of upload goes to, by the option that it serves.
SHELVES = {
    "expression": "measurements",
    "samples": "sheets",
    "signatures": "signatures",
    "other": "other",
}
CHANGING = threading.RLock()  # held while any study is changed


class Settings(BaseModel):
    """What the app remembers of a study that a study file has no key for."""

    format: int = 1
    id: str  # tells it from an earlier study of the same name
    cohort: str = FIRST_COHORT  # on show
    command: str = "fit"
    panel: str | None = None
    panel_content: str | None = None  # so that another panel at that path is not taken for it
    preview: tuple[str, int, str] | None = None  # whose cells are shown: key, input and table
    merges: dict[str, dict[str, dict[str, Any]]] = {}  # of earlier labels, by cohort and column


@dataclass
class StudyDraft:
    """A study's saved choices, to read or to change."""

    folder: Folder
    study: Study
    settings: Settings
    notes: list[str] = field(default_factory=list)  # on what an edit changed besides

    @property
    def section(self) -> CohortSection:
        """The cohort on show."""
        return self.study.cohorts[self.settings.cohort]

    def show(self, cohort: str) -> None:
        """Make this the cohort on show."""
        if cohort not in self.study.cohorts:
            raise InputError(f"The cohort {cohort!r} has been removed or renamed.")
        if cohort != self.settings.cohort:
            self.settings.cohort, self.settings.preview = cohort, None

    def change_keys(self, changes: Mapping[str, Any]) -> None:
        """Change keys of the cohort on show. None takes a key out."""
        section = self.section
        comments = {name: text for name, text in section.comments.items() if name not in changes}
        section = replace(section, keys=_changed(section.keys, changes), comments=comments)
        self.study = self.study.with_cohort(self.settings.cohort, section)

    def change_options(self, command: str, changes: Mapping[str, Any]) -> None:
        """Change options of a command. None takes an option out."""
        options = _changed(self.study.options(command), changes)
        self.study = self.study.with_options(command, options)

    def save(self) -> None:
        """Write the choices, unless they could not be read back or name a file outside."""
        place = self.folder.path
        trial = place / ".unchecked.toml"
        with CHANGING:
            try:
                trial.write_bytes(study_bytes(self.study, place))
                check_paths(read_study(trial))
                trial.replace(place / STUDY_FILE)
                trial.write_text(self.settings.model_dump_json(indent=1), encoding="utf-8")
                trial.replace(place / SETTINGS_FILE)
            finally:
                trial.unlink(missing_ok=True)


def _changed(keys: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in {**keys, **changes}.items() if value is not None}


@dataclass(frozen=True)
class Folder:
    """One study's folder."""

    name: str

    @property
    def path(self) -> Path:
        """Relative to the app's folder."""
        return Path(self.name)

    @property
    def key(self) -> str:
        """Its name in addresses, which no later study of the same name shares."""
        return f"{self.name}~{self.settings().id}"

    @property
    def changed(self) -> datetime:
        """When it was made, or last gained a result."""
        return datetime.fromtimestamp((self.path / MARK).stat().st_mtime)

    def settings(self) -> Settings:
        """As last saved."""
        return Settings.model_validate_json((self.path / SETTINGS_FILE).read_bytes())

    def open(self) -> StudyDraft:
        """The saved choices. Raises `InputError` if a hand has spoilt the study file."""
        with CHANGING:
            study, settings = read_study(self.path / STUDY_FILE), self.settings()
        check_paths(study)
        if settings.cohort not in study.cohorts:
            settings.cohort = next(iter(study.cohorts))
        return StudyDraft(self, study, settings)

    def shelve(self, upload: Path, shelf: str) -> list[str]:
        """Move one upload in, and return its paths. It has a folder of its own, so none is lost."""
        places = (self.path / name for name in numbered(SHELVES[shelf]))
        place = upload.rename(next(place for place in places if not place.exists()))
        return [path.as_posix() for path in sorted(place.iterdir())]

    def uploads(self, shelf: str) -> list[Path]:
        """The files and folders on one of the `SHELVES`."""
        paths = sorted(self.path.glob(f"{SHELVES[shelf]}*/*"))
        return [path for path in paths if not path.is_symlink()]

    def results(self) -> list[SavedResult]:
        """The latest first."""
        folders = (path for path in self.path.iterdir() if not path.name.startswith("."))
        results = filter(None, map(SavedResult.at, folders))
        return sorted(results, key=lambda result: result.record.made, reverse=True)

    def next_result(self, command: str) -> Path:
        """The folder for the next result, under a number that was never used."""
        latest = (self.path / MARK).read_text().strip()
        numbers = count(int(latest) + 1 if latest.isdecimal() else 1)
        paths = (self.path / f"{number}-{command}" for number in numbers)
        return next(path for path in paths if not path.exists())

    def keep(self, finished: Path, result: SavedResult) -> None:
        """Move a folder of finished files to the result's place."""
        with CHANGING:
            result.record.write(finished)
            (self.path / MARK).write_text(result.number)
            finished.rename(result.path)

    def delete(self) -> None:
        """With its files and results."""
        with CHANGING:
            shutil.rmtree(self.path)


def marked_folders() -> list[Folder]:
    """The folders that the app made. No other is ever shown, served or deleted."""
    paths = (mark.parent for mark in Path().glob(f"*/{MARK}"))
    return [Folder(path.name) for path in paths if not path.is_symlink()]


def studies() -> list[Folder]:
    """The latest first."""
    complete = (folder for folder in marked_folders() if (folder.path / SETTINGS_FILE).exists())
    return sorted(complete, key=lambda folder: folder.changed, reverse=True)


def new_study(title: str) -> Folder:
    """A study with no files yet, named as nearly like this as a folder can be."""
    with CHANGING:
        for name in numbered(plain_name(title) or "study"):
            with suppress(FileExistsError):
                Path(name).mkdir(mode=0o700)
                break
        Path(name, MARK).write_text("0")
        folder = Folder(name)
        new_draft(folder, empty_cohort(folder)).save()
    return folder


def new_draft(folder: Folder, section: CohortSection) -> StudyDraft:
    """The choices of a new study of one cohort."""
    return StudyDraft(
        folder, Study(cohorts={FIRST_COHORT: section}), Settings(id=secrets.token_hex(4))
    )


def empty_cohort(folder: Folder) -> CohortSection:
    """A cohort that waits for its files."""
    return CohortSection(keys={"expression": f"{folder.name}/{NO_TABLE}"})


def sources(section: CohortSection, key: str) -> list[str]:
    """A cohort's files under ``expression`` or ``samples``."""
    paths = (Path(str(source)) for source in listed_inputs(section.keys.get(key)))
    return [path.as_posix() for path in paths if path.parts[1:] != (NO_TABLE,)]


def plain_name(title: str) -> str:
    """A title as the name of a folder or a cohort."""
    return re.sub(r"\W+", "-", title)[:50].strip("-")


def numbered(stem: str) -> Iterator[str]:
    """The name, and then the same with 2, 3 and so on."""
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))
