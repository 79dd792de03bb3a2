"""A study is a folder: the files that were uploaded, and a folder for each result."""

from __future__ import annotations

import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from mirsieve.ui.app.guards import stays_inside
from mirsieve.ui.app.records import Record, SavedResult

# The folder that each kind of upload goes to, by the option that it serves.
SHELVES = {"expression": "measurements", "samples": "sheets", "other": "other"}

_MARK = ".mirsieve-study"  # holds the number of the latest result
_NUMBERING = threading.Lock()


@dataclass(frozen=True)
class Upload:
    """A file or folder that the user gave."""

    path: Path

    def files(self) -> list[Path]:
        """Itself, or all that it holds."""
        found = sorted(self.path.rglob("*")) if self.path.is_dir() else [self.path]
        return [path for path in found if path.is_file()]

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(path.stat().st_size for path in self.files())

    def delete(self) -> None:
        """For good."""
        if self.path.is_dir():
            shutil.rmtree(self.path)
        else:
            self.path.unlink()


@dataclass(frozen=True)
class Study:
    """One cohort's files, and what was made of them."""

    name: str

    @property
    def path(self) -> Path:
        """Its folder."""
        return Path(self.name)

    @property
    def changed(self) -> datetime:
        """When it was made, or last gained a result."""
        return datetime.fromtimestamp((self.path / _MARK).stat().st_mtime)

    def uploads(self, shelf: str) -> list[Upload]:
        """What is on one of the `SHELVES`, by name."""
        found = sorted((self.path / SHELVES[shelf]).glob("*"))
        return [Upload(path) for path in found if stays_inside(path, self.path)]

    def results(self) -> list[SavedResult]:
        """The latest first."""
        folders = (path for path in self.path.iterdir() if not path.name.startswith("."))
        found = filter(None, map(SavedResult.at, folders))
        return sorted(found, key=lambda one: one.record.made, reverse=True)

    def result(self, name: str) -> SavedResult | None:
        """The result of this name, if there is one."""
        return next((one for one in self.results() if one.name == name), None)

    def keep(self, finished: Path, record: Record) -> SavedResult:
        """Move a folder of finished files in, under a number that was never used."""
        with _NUMBERING:
            mark = self.path / _MARK
            latest = mark.read_text().strip()
            for number in count(int(latest) + 1 if latest.isdecimal() else 1):
                path = self.path / f"{number}-{record.command}"
                if not path.exists():
                    break
            record.write(finished)
            finished.rename(path)
            mark.write_text(str(number))
        return SavedResult(path, record)

    def delete(self) -> None:
        """With its files and results."""
        shutil.rmtree(self.path)


def studies() -> list[Study]:
    """The latest first. No other folder is ever shown, served or deleted."""
    found = (mark.parent for mark in Path().glob(f"*/{_MARK}"))
    own = (Study(path.name) for path in found if not path.is_symlink())
    return sorted(own, key=lambda study: study.changed, reverse=True)


def new_study(title: str) -> Study:
    """An empty study, named as nearly like this as a folder can be."""
    for name in _names(re.sub(r"\W+", "-", title)[:50].strip("-") or "study"):
        with suppress(FileExistsError):
            Path(name).mkdir(mode=0o700)
            break
    Path(name, _MARK).write_text("0")
    return Study(name)


def _names(stem: str) -> Iterator[str]:
    yield stem
    yield from (f"{stem}-{number}" for number in count(2))
