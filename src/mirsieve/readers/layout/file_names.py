"""Samples that are named only by their files."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_EXTENSIONS = re.compile(r"(\.(gz|bz2|xz|txt|[ct]sv|tab|rcc|xlsx?|ods|counts?|sf|[bs]am))+$", re.I)


def sample_name(path: PurePosixPath) -> str:
    """The name of the sample in a file: the GDC's File ID, or the file's name.

    >>> sample_name(PurePosixPath("run/P07.counts.txt.gz"))
    'P07'
    """
    if _UUID.fullmatch(path.parent.name):
        return path.parent.name
    return _EXTENSIONS.sub("", path.name) or "sample"


def names_apart(paths: Sequence[PurePosixPath], least: int) -> list[str] | None:
    """The files' names, or else those of what holds them, if at least so many differ."""
    for own in (paths, [path.parent for path in paths]):
        if len(set(names := [sample_name(path) for path in own])) >= least:
            return names
    return None
