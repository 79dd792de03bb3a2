"""Which files a study may name, and what those files hold."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from os.path import expanduser, isfile, lexists, realpath
from pathlib import Path
from typing import Any

from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.analyses import analysis_options
from mirsieve.core.options.layout import Layout, layouts_of
from mirsieve.core.options.schema import Option
from mirsieve.study.file import cohort_named, study_address
from mirsieve.study.record import Study
from mirsieve.ui.commands.catalogue import EXPRESSION, INPUT

MARK = ".mirsieve-study"  # in each study's folder; it holds the number of the latest result
COHORT_OPTIONS = {EXPRESSION.name: EXPRESSION, **INPUT}


def stays_inside(text: str | Path, folder: Path = Path()) -> bool:
    """Whether this, read as a path, lies in the folder once links are followed."""
    if "\0" in str(text):
        return False
    return Path(realpath(expanduser(text))).is_relative_to(realpath(folder))  # noqa: PTH111


def check_paths(study: Study) -> None:
    """Refuse a study that could make the library read a file outside the studies."""
    sections = [(cohort.keys, COHORT_OPTIONS) for cohort in study.cohorts.values()]
    sections += [(study.options(name), analysis_options(name)) for name in study.analyses]
    for keys, options in sections:
        for name, paths in named_files(keys, options).items():
            if not all(cohort_named(study, path) or _is_in_a_study(path) for path in paths):
                raise InputError("That file is not here. Choose or upload one.", option=name)
    for cohort in study.cohorts.values():
        # The library takes these for a file if there is one, and else for ids.
        if any(isfile(str(entry)) for entry in _entries(cohort.keys.get("leave_out"))):  # noqa: PTH113
            raise InputError(f"{mention('leave_out')} takes ids, not the path of a file.")
        for key in ("layout", "sheet_layout"):
            for layout in layouts_of(cohort.keys.get(key)):
                if not all(map(_is_beside_the_table, _files_of(layout))):
                    raise InputError(f"{mention(key)} can name only files beside the table.")


def named_files(keys: Mapping[str, Any], options: Mapping[str, Option]) -> dict[str, list[str]]:
    """The paths among a section's keys, by key."""
    return {
        name: [Path(path).as_posix() for path in _entries(value)]
        for name, value in keys.items()
        if name in options and options[name].kind in ("file", "files")
    }


def _entries(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | Mapping):
        return list(value)
    return [] if value is None else [value]


def _is_in_a_study(source: str) -> bool:
    """Or in one that has been deleted. It is no study file, which could name any other file."""
    study = Path(*Path(source).parts[:1])
    is_deleted = re.fullmatch(r"[\w-]+", str(study)) and not lexists(study)
    if not (stays_inside(study) and (is_deleted or isfile(study / MARK))):  # noqa: PTH113
        return False
    is_inside = all(stays_inside(path, study) for path in (source, file_of(source)))
    return is_inside and study_address(source) is None


def _files_of(layout: Layout) -> Iterator[str]:
    yield from filter(None, (layout.mirna_names, layout.sample_names))
    yield from layout.annotation_files or ()
    for part in layout.parts or ():
        yield from _files_of(part)


def _is_beside_the_table(name: str) -> bool:
    """A name that is not beside the table is looked for in the app's folder, so none may be."""
    parts = name.replace("\\", "/").replace(":", "/").split("/")
    is_downward = ".." not in parts and not Path(name).anchor and stays_inside(name)
    return is_downward and realpath(parts[0]) not in map(realpath, Path().iterdir())


def file_of(source: str) -> Path:
    """The file in ``book.xlsx:sheet``. No upload has a colon in its name."""
    return Path(source.partition(":")[0])


def upload_title(path: Path, name: str = "") -> str:
    """A file's name or another, with the number of its upload if that was not the first.

    >>> upload_title(Path("a/other/panel.json")), upload_title(Path("a/other-2/panel.json"))
    ('panel.json', 'panel.json (upload 2)')
    """
    number = path.parent.name.partition("-")[2]
    return (name or path.name) + (f" (upload {number})" if number else "")


def files_under(path: Path) -> list[Path]:
    """The file, or all that the folder holds; none if it is gone."""
    paths = sorted(path.rglob("*")) if path.is_dir() else [path]
    return [inner for inner in paths if inner.is_file()]


def content_of(source: str) -> str:
    """A hash of what a source holds, wherever it lies. A result's folder stands for its panel."""
    path = file_of(source)
    if (path / "panel.json").is_file():
        path /= "panel.json"
    files = [(file.relative_to(path).as_posix(), file_hash(file)) for file in files_under(path)]
    return digest([files, source.partition(":")[2]])


def file_hash(path: Path) -> str:
    """The file's SHA-256, computed again only once it has been written to."""
    status = path.stat()
    return _hash(path.absolute(), status.st_mtime_ns, status.st_ctime_ns, status.st_size)


@lru_cache(maxsize=2**16)
def _hash(path: Path, *_version: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest(value: object) -> str:
    """A short hash of plain data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:32]
