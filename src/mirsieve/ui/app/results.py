"""A result's folder, and the note in it of how the app made it."""

from __future__ import annotations

import io
import shutil
import zipfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from mirsieve.core.wording import listed
from mirsieve.ui.app.paths import stays_inside
from mirsieve.ui.commands.briefs import Brief

RECORD_FILE = "analysis.json"
CHOICES_FILE = "choices.toml"  # the study file as it stood when the analysis began
UNKNOWN = "unknown"  # for a hash that release 0.2.0 did not keep


class Fingerprint(BaseModel, frozen=True):
    """Hashes of all that a result rests on. No path is part of them."""

    files: str
    choices: str
    panel: str

    def changes_since(self, earlier: Fingerprint) -> list[str]:
        """The names of the parts that differ."""
        return [part for part, hashed in self if hashed != getattr(earlier, part)]

    def in_words_since(self, earlier: Fingerprint) -> str:
        """A sentence on what differs; empty if nothing does.

        >>> now = Fingerprint(files="a", choices="b", panel="")
        >>> now.in_words_since(Fingerprint(files=UNKNOWN, choices="c", panel=""))
        'The choices have changed since. The files may have changed since.'
        """
        changed = self.changes_since(earlier)
        unsure = [part for part in changed if getattr(earlier, part) == UNKNOWN]
        sure = [part for part in changed if part not in unsure]
        verbs = ((sure, "has" if sure == ["panel"] else "have"), (unsure, "may have"))
        return " ".join(
            f"The {listed(parts)} {verb} changed since." for parts, verb in verbs if parts
        )


class ResultRecord(BaseModel):
    """What was asked for, and what it came to."""

    command: str
    title: str
    made: datetime
    brief: Brief
    choices: list[str]  # in words
    cohort: str  # on show when it was asked for
    panel: str | None
    also_used: list[str] = []  # the files that its options name, such as other panels
    fingerprint: Fingerprint
    command_line: str
    python: str

    def write(self, folder: Path) -> None:
        """Beside the result's other files."""
        (folder / RECORD_FILE).write_text(self.model_dump_json(indent=1), encoding="utf-8")


@dataclass(frozen=True)
class SavedResult:
    """An ordinary result folder."""

    path: Path
    record: ResultRecord

    @classmethod
    def at(cls, path: Path) -> SavedResult | None:
        """The result in this folder, if the app made one there."""
        if path.is_symlink():
            return None
        try:
            return cls(path, ResultRecord.model_validate_json((path / RECORD_FILE).read_bytes()))
        except (OSError, ValueError):
            return None

    @property
    def name(self) -> str:
        """Its folder's: a number and the command."""
        return self.path.name

    @property
    def number(self) -> str:
        """Its place among the study's results."""
        return self.name.partition("-")[0]

    @property
    def panel(self) -> str | None:
        """The folder of the panel that it made, if it made one."""
        return self.path.as_posix() if (self.path / "panel.json").is_file() else None

    def files(self) -> dict[str, Path]:
        """By their names within the folder, those at the top first. Nothing else is served."""
        visible = (path for path in self.path.rglob("[!.]*") if path.is_file())
        inside = (path for path in visible if stays_inside(path, self.path))
        ordered = sorted(inside, key=lambda path: (len(path.parts), path))
        return {path.relative_to(self.path).as_posix(): path for path in ordered}

    def zipped(self) -> io.BytesIO:
        """All of them as one archive."""
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, path in self.files().items():
                archive.write(path, f"{self.name}/{name}")
        content.seek(0)
        return content

    def delete(self) -> None:
        """For good."""
        shutil.rmtree(self.path)
