"""Receiving files: straight to disk, within the readers' limits, and all of them or none.

The files of one upload gather aside under its id, and enter a study only when the last is in.
"""

import re
import shutil
import time
from pathlib import Path
from typing import IO
from uuid import UUID

from mirsieve.core.errors import InputError
from mirsieve.study import limits
from mirsieve.study.file import study_address
from mirsieve.ui.app.paths import stays_inside

_ASIDE = Path(".uploads")
_KEPT_FREE = 2**28  # bytes of disk, for results and for everything else on the computer
_ABANDONED_AFTER = 24 * 3600  # seconds
# What some system cannot have in a name, or would take for more than a name.
_UNSAFE = re.compile(r'[\\:*?"<>|\x00-\x1f\x7f-\x9f\ud800-\udfff]|^\.|[. ]$')


def gathered(upload: UUID, shelf: str) -> Path:
    """The folder of an upload's files for one shelf. It exists once a file has arrived whole."""
    return _ASIDE / upload.hex / shelf


def receive(upload: UUID, shelf: str, name: str, size: int, content: IO[bytes]) -> None:
    """Keep ``size`` bytes under this name, which has slashes if a folder is being uploaded."""
    parts = [_UNSAFE.sub("_", part) for part in name.split("/") if part]
    path = gathered(upload, shelf).joinpath(*parts)
    if not parts or not stays_inside(path, _ASIDE):
        raise InputError(f"{name!r} is no name for a file.")
    if study_address(parts[0]):
        raise InputError(f"{name} is a study file. Give the tables that it names.")
    limits.check(name, size, limits.MAX_BYTES, "bytes")
    if size > shutil.disk_usage(Path()).free - _KEPT_FREE:
        raise InputError(f"There is not enough room on the disk for {name}.")
    partial = gathered(upload, "partial")
    try:
        if path.exists():
            raise InputError(f"Two of these files are named {name}. Add them one after the other.")
        partial.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with partial.open("wb") as file:
            shutil.copyfileobj(content, file)
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.rename(path)
    except OSError as error:
        raise InputError(f"{name[:100]} cannot be kept: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)


def discard(upload: UUID) -> None:
    """Remove whatever is left of an upload."""
    shutil.rmtree(_ASIDE / upload.hex, ignore_errors=True)


def discard_abandoned() -> None:
    """Remove the uploads that no browser came back to."""
    for path in _ASIDE.glob("*"):
        if time.time() - path.stat().st_mtime > _ABANDONED_AFTER:
            shutil.rmtree(path, ignore_errors=True)
