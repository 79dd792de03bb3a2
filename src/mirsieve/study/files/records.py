"""What reading a file gives (expression tables and sample sheets), and names made from paths."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Literal, Self

import numpy as np
import pandas as pd

from mirsieve.core.arrays import Mask
from mirsieve.core.decisions import Decision, Log
from mirsieve.core.errors import InputError
from mirsieve.core.options.reading import ReadingOptions
from mirsieve.core.options.words import Missing, Scale, split_names

_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_EXTENSIONS = re.compile(r"(\.(gz|bz2|xz|txt|[ct]sv|tab|rcc|xlsx?|ods|counts?|sf|[bs]am))+$", re.I)
LONG_TABLE = "long table"


class NoTableError(InputError):
    """The input is not the kind of table asked for, so a search through several may pass it by."""


class NotExpressionError(NoTableError):
    """The input is a sound table, but of something else."""


@dataclass(frozen=True)
class Source:
    """Where a table came from."""

    name: str  # as messages show it: "counts.csv", "data.RData:expr"
    format: str  # in words: "GEO series matrix"
    sha256: str  # of the file as given; empty for a DataFrame


@dataclass(frozen=True)
class Caption:
    """Words around a table that may say what its numbers are."""

    place: Literal["heading", "title", "sheet", "file"]
    text: str


def several_fit(tables: Sequence[tuple[Source, pd.DataFrame]], option: str) -> InputError:
    """The error for a file that holds more than one table that ``option`` could mean."""
    sizes = ", ".join(
        "{} ({:,} x {:,})".format(source.name, *rows.shape) for source, rows in tables[:8]
    )
    return InputError(
        f"{len(tables)} tables fit: {sizes}. Name the one to use, as in {tables[0][0].name}",
        option=option,
        alternatives=[source.name for source, _ in tables],
    )


def note(evidence: str) -> Decision:
    """Something done in reading that no option changes."""
    return Decision("format", evidence)


def shown(name: str) -> str:
    """A file's name as text that can be written anywhere, whatever bytes it holds."""
    return os.fsencode(name).decode(errors="backslashreplace")


@dataclass(frozen=True, kw_only=True)
class ReadHints(ReadingOptions):
    """What the caller knows and a file may not say."""

    sample_ids: frozenset[str] = frozenset()  # what the sample sheet lists is a sample
    assays: frozenset[str] = frozenset()  # and what a name map lists is a feature
    annotation_names: frozenset[str] = frozenset()  # label, group, batch: kept as text
    checks_names: bool = True  # False where a layout is another file's, whose rows may differ

    @property
    def ignored(self) -> list[str]:
        """The columns to skip in any table."""
        return split_names(self.ignore_columns)

    def are_annotations(self, names: Sequence[str]) -> Mask:
        """Whether an option names each as a fact about the samples."""
        wanted = {name.casefold() for name in self.annotation_names}
        if not wanted:
            return np.zeros(len(names), dtype=bool)
        return np.array([name.casefold() in wanted for name in names], dtype=bool)


@dataclass(frozen=True)
class ExpressionTable:
    """Expression values as stored, with whatever the file says about its samples."""

    values: pd.DataFrame  # float64, samples x features, NaN for a gap; ids are text and may repeat
    annotations: pd.DataFrame  # text, a row per row of ``values``; may have no columns
    source: Source
    samples_in: Literal["rows", "columns"]
    has_ids: bool = True  # False: the index only numbers the rows
    scale: Scale | None = None  # where the producer, or the values' own heading, declares it
    missing: Missing | None = None  # what the gaps mean, other than those in ``not_run``
    not_run: Mask | None = None  # like ``values``: the gaps that are known to be unmeasured
    controls: pd.DataFrame | None = None  # probes that the producer marks so; not in ``values``
    captions: tuple[Caption, ...] = ()
    decisions: tuple[Decision, ...] = ()  # every guess made and everything set aside
    per_sample: bool = False  # one sample's file, which ``stack`` can put together with others
    omits_zeros: bool = False  # the producer lists only what it saw

    def record(self, log: Log, *, named: bool = False) -> None:
        """Log how the table was read; if ``named``, with its name before each decision."""
        way = "" if self.source.format == LONG_TABLE else f", samples in {self.samples_in}"
        log.add("format", f"Read {self.source.name}: {self.source.format}{way}.")
        _record(self.decisions, log, f"{self.source.name}: " if named else "")

    def noting(self, *evidence: str) -> Self:
        """The table with more notes of how it was read."""
        return replace(self, decisions=(*self.decisions, *map(note, evidence)))


@dataclass(frozen=True)
class SampleTable:
    """A sample sheet or clinical table, before any column is chosen as the id."""

    rows: pd.DataFrame  # text, with NaN for blanks and placeholders; row names are a column
    source: Source
    id_column: str | None = None  # where the producer or the user says which column is the id
    decisions: tuple[Decision, ...] = ()
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of classes, by column
    name_in_file: str = ""  # its worksheet, or its path in an archive

    def noting(self, evidence: str) -> Self:
        """The table with one more note of how it was read."""
        return replace(self, decisions=(*self.decisions, note(evidence)))

    def record(self, log: Log) -> None:
        """Log how the table was read."""
        if self.source.format != "DataFrame":
            log.add("format", f"Read {self.source.name}: {self.source.format}.")
        _record(self.decisions, log, "")


@dataclass(frozen=True)
class Tables:
    """The inputs as read."""

    expression: list[ExpressionTable]
    sheets: list[list[SampleTable]]  # for each file, the tables in it that could be meant


def _record(decisions: Sequence[Decision], log: Log, prefix: str) -> None:
    for decision in decisions:
        log.add(**vars(replace(decision, evidence=prefix + decision.evidence)))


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
    for places in (paths, [path.parent for path in paths]):
        if len(set(names := [sample_name(path) for path in places])) >= least:
            return names
    return None
