"""The panels and published signatures that a study can test, and what was understood of each."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import mirsieve as ms
from mirsieve.core.errors import InputError
from mirsieve.core.options.analyses import analysis_options
from mirsieve.study.record import Study
from mirsieve.ui.app.paths import content_of, file_of, named_files, upload_title
from mirsieve.ui.app.reading import READING
from mirsieve.ui.app.studies import Folder, studies


@dataclass(frozen=True)
class Compared:
    """One panel or signature of the study's benchmark."""

    source: str  # as the study file names it; a file may hold several
    name: str  # as the benchmark will print it
    understood: str  # blank if it is gone
    derived_from: list[str]

    @property
    def is_signature(self) -> bool:
        """A panel knows by itself whom it was trained on."""
        path = file_of(self.source)
        return path.is_file() and not _panels([path])

    @property
    def key(self) -> tuple[str, str]:
        """What stays the same when others come and go."""
        return self.source, self.understood


def on_offer(folder: Folder, *, with_signatures: bool = True) -> dict[str, str]:
    """Each one's source and its words in a list: this study's first, the latest first."""
    others = [other for other in studies() if other != folder]
    made = {
        result.panel: f"{owner.name}, analysis {result.number}: {result.record.brief.headline}"
        for owner in (folder, *others)
        for result in owner.results()
        if result.panel
    }
    uploaded = {path.as_posix(): upload_title(path) for path in _panels(folder.uploads("other"))}
    signatures: dict[str, str] = {}
    for path in folder.uploads("signatures") if with_signatures else ():
        with suppress(InputError):
            signatures |= _signatures_in(path)
    return made | uploaded | signatures


def take_in(folder: Folder, upload: Path, option: str) -> list[str]:
    """Shelve an upload of panels or of signatures, unless one is not understood; their sources."""
    paths = sorted(upload.iterdir())
    try:
        for path in _panels(paths) or paths:
            if path.suffix == ".npz":
                raise InputError(f"Give {path.name} together with its panel.json.")
            _understood((path.as_posix(),))
    except InputError as error:
        raise InputError(str(error).replace(f"{upload}/", ""), option=option) from error
    if _panels(paths):
        return [
            path.as_posix() for path in _panels(list(map(Path, folder.shelve(upload, "other"))))
        ]
    shelved = folder.shelve(upload, "signatures")
    return [source for path in shelved for source in _signatures_in(Path(path))]


def compared(study: Study) -> list[Compared]:
    """What the study's benchmark lists, in order."""
    options = study.options("benchmark")
    sources = named_files(options, analysis_options("benchmark")).get("signature", [])
    if not sources:
        return []
    n_held = dict.fromkeys(sources, 0)
    for source in sources:
        with suppress(InputError):
            n_held[source] = len(_understood((source,)))
    readable = tuple(source for source in n_held if n_held[source])
    entries = _understood(readable)
    derived = _derivations(study, list(entries))
    owners = [source for source in readable for _ in range(n_held[source])]
    return [
        Compared(source, name, understood, derived.get(name, []))
        for source, (name, understood) in zip(owners, entries.items(), strict=True)
    ] + [Compared(source, source, "", []) for source in n_held if source not in readable]


def understood(source: str) -> str:
    """A signature's formula, or a panel's miRNAs; blank if it cannot be read."""
    with suppress(InputError):
        return next(iter(_understood((source,)).values()))
    return ""


def _derivations(study: Study, names: list[str]) -> dict[str, list[str]]:
    from mirsieve.workflows.benchmark_inputs import derivations

    given = study.options("benchmark").get("derived_from", ())
    if isinstance(given, dict):
        given = {name: cohorts for name, cohorts in given.items() if name in names}
    with suppress(InputError):  # the benchmark says what is wrong with them
        derived = derivations(given, names, list(study.cohorts)) if names else {}
        return {name: sorted(cohorts) for name, cohorts in derived.items()}
    return {}


def _panels(paths: list[Path]) -> list[Path]:
    return [path for path in paths if path.suffix.casefold() == ".json"]


def _signatures_in(path: Path) -> dict[str, str]:
    """The source of each signature in a file, and its words in a list."""
    names = list(_understood((path.as_posix(),)))
    if len(names) == 1:
        return {path.as_posix(): f"Signature: {upload_title(path, names[0])}"}
    return {f"{path.as_posix()}:{name}": f"Signature: {upload_title(path, name)}" for name in names}


def _understood(sources: tuple[str, ...]) -> dict[str, str]:
    if gone := [source for source in sources if not file_of(source).exists()]:
        raise InputError(f"{gone[0]} has been deleted.")
    with READING:
        return _read(sources, tuple(map(content_of, sources)))


@lru_cache(maxsize=256)
def _read(sources: tuple[str, ...], _contents: object) -> dict[str, str]:
    from mirsieve.mirnas import proper_names
    from mirsieve.workflows.benchmark_inputs import named_entries

    return {
        name: entry.formula()
        if isinstance(entry, ms.Signature)
        else ", ".join(proper_names(list(entry.panel.mirnas)).values())
        for name, entry in named_entries(sources, None).items()
    }
