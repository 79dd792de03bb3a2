"""Writing results so that a crash, a kill, a full disk or an open file never leaves half of one.

The new files are written in a hidden folder beside their places. The old ones are then moved into
that folder, and only when all have gone do the new ones take their places. The hidden folder's
contents show how far this got, so the next write finishes or undoes one that was killed.
"""

from __future__ import annotations

import json
import os
import re
import secrets
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mirsieve.core.errors import InputError
from mirsieve.core.wording import quoted

if TYPE_CHECKING:
    import pandas as pd

# Text that a spreadsheet would run as a formula; signed numbers and a lone sign are harmless.
_FORMULA = re.compile(r"(?![+-]?[\d.]*(?:[eE][+-]?\d+)?$)[=+\-@\t\r]")
_STAGING = ".partial-"
# In the hidden folder: the new files, the old ones, and the new ones' name once the old have gone.
_NEW, _OLD, _READY = "new", "old", "ready"


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A table as CSV, with its index if that is named. Text stays text in a spreadsheet."""

    def guard(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    flat = table.reset_index(drop=not any(table.index.names), allow_duplicates=True)
    for position, kind in enumerate(flat.dtypes):
        if kind.kind == "O":
            cells = flat.iloc[:, position]
            if any(guard(cell) is not cell for cell in cells.unique()):
                flat.isetitem(position, cells.map(guard).to_numpy())
    return flat.rename(columns=guard).to_csv(index=False, lineterminator="\n").encode()


def check_writable(folder: Path, names: Iterable[str], *, force: bool) -> None:
    """Refuse now, before any work, what `write_files` would refuse afterwards."""
    taken = [name for name in names if os.path.lexists(folder / name)]
    if taken and not force:
        raise InputError(
            f"{folder} already holds {quoted(taken)}. Choose another `out=`, or replace the "
            "earlier result with `force=True`."
        )
    with _os_errors_explained(folder):
        if blocking := [name for name in taken if (folder / name).is_dir()]:
            raise IsADirectoryError(0, f"{quoted(blocking)} is a folder")
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        tempfile.TemporaryFile(dir=nearest).close()


def write_files(
    folder: Path, files: Mapping[str, bytes], *, force: bool, manifest: str | None = None
) -> None:
    """Write all of the files or none, and touch nothing else in the folder.

    With a ``manifest``, the names are also listed in a file of that name, so that replacing the
    result removes those of its files that the new one lacks.
    """
    with _os_errors_explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with _sole_writer(folder):
            _recover_abandoned(folder)
            check_writable(folder, files, force=force)
            stale = _listed(folder, manifest) - set(files) if manifest and force else set()
            if manifest:
                files = {**files, manifest: json.dumps(sorted(files), indent=1).encode()}
            _stage_and_exchange(folder, files, stale)


def _stage_and_exchange(folder: Path, files: Mapping[str, bytes], stale: set[str]) -> None:
    """Write the files to a hidden folder, then move them into place without interruption."""
    staging = folder / _staging_name()
    staging.mkdir()
    with ExitStack() as until_settled:
        try:
            with (staging / "in-use").open("wb"):  # on Windows, keeps other writers off
                _stage(staging / _NEW, files)
                until_settled.enter_context(_uninterrupted())
                _exchange(folder, staging, files, stale)
        finally:
            _finish_or_undo(folder, staging)


def _staging_name() -> str:
    return _STAGING + secrets.token_hex(4)


def _stage(place: Path, files: Mapping[str, bytes]) -> None:
    """Write the files, and wait until they are on the disk."""
    place.mkdir()
    for name, content in files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        with (place / name).open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def _exchange(folder: Path, staging: Path, names: Collection[str], stale: set[str]) -> None:
    """Put the staged files in place of the old. On failure, take them out again."""
    name, placed = "", []
    try:
        if len(names) > 1 or stale:  # a lone file is replaced in one step
            for name in [*names, *sorted(stale)]:
                if os.path.lexists(folder / name):
                    _move(name, folder, staging / _OLD)
        (staging / _NEW).replace(staging / _READY)
        for name in names:
            _move(name, staging / _READY, folder)
            placed.append(name)
    except OSError as error:
        for new_name in placed:
            _move(new_name, folder, staging / _READY)
        if (staging / _READY).exists():
            (staging / _READY).replace(staging / _NEW)
        raise InputError(
            f"Cannot replace {folder / name}: {error.strerror or error}. Nothing was changed. If "
            "it is open in a program such as Excel, close it; or choose another `out=`."
        ) from error


def _finish_or_undo(folder: Path, staging: Path) -> None:
    """Complete the new result if the old has gone, else restore the old. Overwrites nothing."""
    source = staging / (_READY if (staging / _READY).exists() else _OLD)
    for path in sorted(source.rglob("*")):
        name = path.relative_to(source).as_posix()
        if not path.is_dir() and not os.path.lexists(folder / name):
            _move(name, source, folder)
    # The old files go first: left alone by a kill, they would pass for ones to restore.
    shutil.rmtree(staging / _OLD, ignore_errors=True)
    if not (staging / _OLD).exists():
        shutil.rmtree(staging, ignore_errors=True)


def _recover_abandoned(folder: Path) -> None:
    """Finish or undo the writes of any process that was killed."""
    for staging in sorted(folder.glob(_STAGING + "?" * 8)):
        if staging.is_dir() and not staging.is_symlink():
            # Windows refuses to rename a folder in which a running writer holds a file open.
            with suppress(PermissionError):
                _finish_or_undo(folder, staging.replace(folder / _staging_name()))


def _move(name: str, source: Path, target: Path) -> None:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).replace(target / name)


def _listed(folder: Path, manifest: str) -> set[str]:
    """The files inside the folder that its manifest lists."""
    with suppress(OSError, ValueError, TypeError):
        names = json.loads((folder / manifest).read_bytes())
        inside = (name for name in names if folder.resolve() in (folder / name).resolve().parents)
        plain = (name for name in inside if not Path(name).anchor and ".." not in Path(name).parts)
        return {name for name in plain if (folder / name).is_file()}
    return set()


@contextmanager
def _sole_writer(folder: Path) -> Iterator[None]:
    """Wait for other writers to the folder. The system drops the lock of one that is killed."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # some network drives have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _os_errors_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Choose another place with `out=`."
        ) from error


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and termination for the moment that the renames take."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda caught, _frame: received.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for caught in received:
            signal.raise_signal(caught)
