"""Receiving a file: straight to disk, within the readers' limits, and whole or not at all."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import IO

from mirsieve.core.errors import InputError
from mirsieve.study import limits
from mirsieve.ui.app.guards import stays_inside
from mirsieve.ui.app.studies import SHELVES, Study

_KEPT_FREE = 2**28  # bytes of disk, for results and for everything else on the computer
# What some system cannot have in a name, or would take for more than a name.
_UNSAFE = re.compile(r'[\\:*?"<>|\x00-\x1f\x7f-\x9f\ud800-\udfff]|^\.|[. ]$')


def receive(study: Study, shelf: str, name: str, size: int, content: IO[bytes]) -> Path:
    """Keep ``size`` bytes under this name, which has slashes if a folder is being uploaded."""
    parts = [_UNSAFE.sub("_", part) for part in name.split("/") if part]
    path = study.path.joinpath(SHELVES[shelf], *parts)
    if not parts or not stays_inside(path, study.path):
        raise InputError(f"{name!r} is no name for a file.")
    limits.check(name, size, limits.MAX_BYTES, "bytes")
    if size > shutil.disk_usage(study.path).free - _KEPT_FREE:
        raise InputError(f"There is not enough room on the disk for {name}.")
    try:
        if path.exists():
            raise InputError(f"This study has a {name} already. Remove that first, or rename this.")
        with tempfile.TemporaryDirectory(dir=study.path, prefix=".partial-") as staging:
            partial = Path(staging, "upload")
            with partial.open("wb") as file:
                shutil.copyfileobj(content, file)
            path.parent.mkdir(parents=True, exist_ok=True)
            partial.rename(path)
    except OSError as error:
        raise InputError(f"{name[:100]} cannot be kept: {error.strerror}.") from error
    return path
