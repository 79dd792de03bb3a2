"""Paths to bytes: folders, compression and archives, all read in place."""

import bz2
import gzip
import hashlib
import io
import lzma
import tarfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

from mirsieve.core.errors import InputError
from mirsieve.core.wording import closest
from mirsieve.study import limits
from mirsieve.study.files.records import shown

_PIECE = 2**22  # bytes read at a time from a file that is only being measured
_SMALL = 2**28  # read without being measured first
_COMPRESSIONS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
# What operating systems, file servers and editors leave in folders, in lower case.
_LITTER = ("thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "__macosx", "@eadir")
_LITTER_STARTS = (".", "~$", "$recycle.bin", "system volume information")
_LITTER_ENDS = ("~", ".bak", ".tmp", ".lnk", ".url", "zone.identifier")
# What comes with a download or a pipeline's output, and is no table of miRNAs or samples.
_PAPERWORK_STARTS = ("manifest", "gdc_manifest", "readme", "licence", "license", "md5sum")
_NO_TABLE_SUFFIXES = {
    *("summary", "log", "parcel", "md", "md5", "pdf", "htm", "html", "xml", "json", "rlf"),
    *("png", "jpg", "jpeg", "doc", "docx", "py", "r", "sh", "toml"),
    *("bam", "sam", "bai", "fa", "fq", "fasta", "fastq", "gtf", "gff", "gff3", "cel"),
}


@dataclass
class UnpackedFile:
    """One file's content, unpacked."""

    name: str  # as messages show it
    path: PurePosixPath  # per-sample files are named after it
    data: bytes

    def __post_init__(self) -> None:
        self.name, self.path = shown(self.name), PurePosixPath(shown(str(self.path)))


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Report whatever another library raises as bad input. The file may well be sound."""
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"{shown(name)} cannot be opened: {error.strerror}.") from error
    except Exception as error:
        raise InputError(
            f"{shown(name)} cannot be read as {kind} ({str(error)[:120] or type(error).__name__}). "
            "If the program that wrote it still opens it, export the table from there as CSV. "
            "If not, it was cut off: download it again."
        ) from error


@contextmanager
def needing(name: str, extra: str) -> Iterator[None]:
    """Report a library that is not installed, with the extra that brings it."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"Reading {name} needs another library: pip install 'mirsieve[{extra}]'"
        ) from error


def locate(given: str) -> tuple[Path, str | None]:
    """Split ``book.xlsx:sheet`` into the path and the name of the table, if there is one."""
    with reading(given, "a path"):
        path = Path(given).expanduser()
        if given and path.exists():
            return path, None
        for colon in (position for position, mark in enumerate(given) if mark == ":"):
            start = Path(given[:colon]).expanduser()
            if colon and start.exists():
                return start, given[colon + 1 :]
        beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    advice = closest(path.name, beside) if beside else "Check the path."
    raise InputError(shown(f"{given} does not exist. {advice}"))


def _is_litter(name: str) -> bool:
    is_hidden = name.startswith(_LITTER_STARTS) and name != ".."
    return is_hidden or name in _LITTER or name.endswith(_LITTER_ENDS)


class Unpacker:
    """Walks a path, and keeps count of what it has unpacked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = shown(path.name or str(path))
        self.skipped: list[str] = []  # by their names, no tables
        self._hash = hashlib.sha256()
        self._bytes = 0
        self._files = 0

    @property
    def sha256(self) -> str:
        """Of the file as given, or of a folder's files in order of name."""
        return self._hash.hexdigest()

    def files(self) -> Iterator[UnpackedFile]:
        """Every file in or under the path that could hold a table."""
        with reading(self.name, "a folder"):
            paths = self._listing() if self.path.is_dir() else {self.name: self.path}
        for name, path in paths.items():
            with reading(name, "a file"):
                limits.check(name, path.stat().st_size, limits.MAX_BYTES, "bytes")
                with path.open("rb") as stream:
                    file = UnpackedFile(
                        name, PurePosixPath(path.absolute().as_posix()), self._read(stream)
                    )
            self._hash.update(file.data)
            yield from self._unpack(file, depth=0)

    def _listing(self) -> dict[str, Path]:
        listing = {}
        for seen, path in enumerate(self.path.rglob("*")):
            limits.check(self.name, seen, 2 * limits.MAX_FILES, "files and folders")
            inner = path.relative_to(self.path).as_posix()
            if path.is_file() and self._may_be_table(inner):
                listing[f"{self.name}:{inner}"] = path
        return dict(sorted(listing.items()))

    def _may_be_table(self, name: str) -> bool:
        path = PurePosixPath(name.casefold().removesuffix(".gz"))
        if any(map(_is_litter, path.parts)):
            return False
        is_other = (
            path.name.startswith(_PAPERWORK_STARTS)
            or path.name == "annotations.txt"  # the GDC's remarks on a file
            or path.suffix[1:] in _NO_TABLE_SUFFIXES
        )
        if is_other:
            self.skipped.append(shown(name))
        return not is_other

    def _read(self, stream: IO[bytes]) -> bytes:
        start = stream.read(_SMALL)
        self._count(len(start))
        if len(start) < _SMALL:
            return start
        del start
        stream.seek(0)
        size = self._skim(stream)
        stream.seek(0)
        return stream.read(size)

    def _count(self, more: int) -> None:
        limits.check(self.name, self._bytes + more, limits.MAX_BYTES, "bytes when unpacked")

    def _unpack(self, file: UnpackedFile, depth: int) -> Iterator[UnpackedFile]:
        limits.check(self.name, depth, limits.MAX_NESTING, "layers of packing")
        with reading(file.name, "an archive"):
            for magic, opener in _COMPRESSIONS.items():
                if file.data.startswith(magic):
                    file.data = self._read(opener(io.BytesIO(file.data)))
                    yield from self._unpack(file, depth + 1)
                    return
            members = self._members(file.data)
            if members is None:
                self._bytes += len(file.data)
                self._files += 1
                limits.check(self.name, self._files, limits.MAX_FILES, "files")
                yield file
                return
            for inner, stream in members:
                if self._may_be_table(inner):
                    member = UnpackedFile(
                        f"{file.name}:{inner}", PurePosixPath(inner), self._read(stream)
                    )
                    yield from self._unpack(member, depth + 1)

    def _skim(self, stream: IO[bytes]) -> int:
        """Measure a large stream without keeping it, so that one too large never fills memory."""
        marks: Counter[int] = Counter()
        size = 0
        for piece in iter(lambda: stream.read(_PIECE), b""):
            size += len(piece)
            self._count(size)
            marks.update({mark: piece.count(mark) for mark in b"\t;," if mark in piece})
            limits.check(self.name, max(marks.values(), default=0), limits.MAX_CELLS, "cells")
        return size

    def _members(self, data: bytes) -> Iterator[tuple[str, IO[bytes]]] | None:
        if data.startswith(b"PK\x03\x04"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            self._count(sum(member.file_size for member in archive.infolist()))
            names = sorted(name for name in archive.namelist() if not name.endswith("/"))
            is_workbook = "[Content_Types].xml" in names or "mimetype" in names
            return None if is_workbook else ((name, archive.open(name)) for name in names)
        if data[257:262] == b"ustar":
            tar = tarfile.TarFile(fileobj=io.BytesIO(data))
            members = sorted(
                (entry for entry in tar if entry.isfile()), key=lambda entry: entry.name
            )
            self._count(sum(member.size for member in members))
            return ((entry.name, stream) for entry in members if (stream := tar.extractfile(entry)))
        return None
