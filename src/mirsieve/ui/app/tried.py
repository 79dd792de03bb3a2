"""How many different analyses have been tried on the same measurements.

The count goes by the files' content, so deleting a result or uploading the files again does not
lower it. Only hashes are kept.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from mirsieve.ui.app.studies import Study
from mirsieve.ui.commands.analysis import Analysis

_LEDGER = Path(".tried")


def n_tried(study: Study) -> int:
    """So far."""
    return len(list(_page(study).glob("*")))


@contextmanager
def trying(study: Study, analysis: Analysis) -> Iterator[int | None]:
    """Count an analysis, unless it fails or was tried before. Yields the count with it."""
    if not analysis.command.tests_outcome:
        yield None
        return
    choices = {name: value for name, value in analysis.options.items() if name != "samples"}
    tables = [Path(source).name.partition(":")[2] for source in analysis.expression]
    asked = [analysis.command.name, analysis.panel, tables, choices, _content(study, "samples")]
    entry = _page(study) / _digest(asked)
    is_new = not entry.exists()
    entry.parent.mkdir(parents=True, exist_ok=True)
    entry.touch()
    try:
        yield n_tried(study)
    except BaseException:
        if is_new:
            entry.unlink(missing_ok=True)
        raise


def _page(study: Study) -> Path:
    return _LEDGER / _content(study, "expression")


def _content(study: Study, shelf: str) -> str:
    paths = (path for upload in study.uploads(shelf) for path in upload.files())
    return _digest(sorted(_hash_of(path.absolute(), path.stat().st_mtime_ns) for path in paths))


@lru_cache(maxsize=2**16)
def _hash_of(path: Path, _changed: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
