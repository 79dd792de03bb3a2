"""Writing results so that a crash, a kill or a full disk never leaves half of one."""

from __future__ import annotations

import json
import os
import re
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from mirsieve.core.errors import InputError
from mirsieve.core.wording import quoted

if TYPE_CHECKING:
    import pandas as pd

# Text that a spreadsheet would run as a formula; signed numbers and a lone sign are harmless.
_FORMULA = re.compile(r"(?![+-]?[\d.]*(?:[eE][+-]?\d+)?$)[=+\-@\t\r]")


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
    with _explained(folder):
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
    check_writable(folder, files, force=force)
    stale: set[str] = set()
    if manifest:
        stale = _listed(folder, manifest) - set(files) if force else set()
        files = {**files, manifest: json.dumps(sorted(files), indent=1).encode()}
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as staging:
            staged = {name: Path(staging, str(number)) for number, name in enumerate(files)}
            for name, path in staged.items():
                with path.open("wb") as file:
                    file.write(files[name])
                    file.flush()
                    os.fsync(file.fileno())
            for name in staged:
                (folder / name).parent.mkdir(exist_ok=True)
            with _uninterrupted():
                for name, path in staged.items():
                    path.replace(folder / name)
                for name in stale:
                    (folder / name).unlink(missing_ok=True)


def _listed(folder: Path, manifest: str) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        names = json.loads((folder / manifest).read_bytes())
        return {name for name in names if folder.resolve() in (folder / name).resolve().parents}
    return set()


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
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
