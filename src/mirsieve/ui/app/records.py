"""A result's folder, and the note in it of how the app made it."""

from __future__ import annotations

import io
import shutil
import zipfile
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel

from mirsieve.ui.app.guards import stays_inside
from mirsieve.ui.app.spelling import choices_in_words
from mirsieve.ui.commands.analysis import Analysis
from mirsieve.ui.commands.briefs import Brief

_RECORD = "analysis.json"
_OUT = "results"  # where the quoted command and script write


class Record(BaseModel):
    """What was asked for, and what it came to."""

    command: str
    title: str
    made: datetime
    brief: Brief
    choices: list[str]  # in words
    form: list[tuple[str, str]]  # the controls as they stood, to set them so again
    command_line: str
    python: str

    @classmethod
    def of(cls, analysis: Analysis, brief: Brief, form: list[tuple[str, str]]) -> Record:
        """For an analysis that has just finished."""
        panel = {"panel": analysis.panel} if analysis.panel else {}
        return cls(
            command=analysis.command.name,
            title=analysis.command.title,
            made=datetime.now(),
            brief=brief,
            choices=choices_in_words({**panel, **analysis.options}),
            form=form,
            command_line=analysis.command_line(_OUT),
            python=analysis.python(_OUT),
        )

    def write(self, folder: Path) -> None:
        """Beside the result's other files."""
        (folder / _RECORD).write_text(self.model_dump_json(indent=1), encoding="utf-8")


@dataclass(frozen=True)
class SavedResult:
    """An ordinary result folder."""

    path: Path
    record: Record

    @classmethod
    def at(cls, path: Path) -> SavedResult | None:
        """The result in this folder, if the app made one there."""
        if path.is_symlink():
            return None
        try:
            return cls(path, Record.model_validate_json((path / _RECORD).read_bytes()))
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
    def has_panel(self) -> bool:
        """Whether there is a panel in it to use on other samples."""
        return (self.path / "panel.json").is_file()

    def files(self) -> dict[str, Path]:
        """By their names within the folder, those at the top first. Nothing else is served."""
        found = (path for path in self.path.rglob("[!.]*") if path.is_file())
        inside = (path for path in found if stays_inside(path, self.path))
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
