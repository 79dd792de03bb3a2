"""What every reader returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from mirsieve.core.errors import InputError
from mirsieve.core.options.words import DecimalMark, Missing, Scale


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


def several_fit(tables: Sequence[tuple[Source, pd.DataFrame]]) -> InputError:
    """The error for a file that holds more than one table that could be meant."""
    sizes = ", ".join("{} ({:,} x {:,})".format(one.name, *rows.shape) for one, rows in tables[:8])
    return InputError(
        f"{len(tables)} tables fit: {sizes}. Name the one to use, as in {tables[0][0].name}"
    )


@dataclass(frozen=True)
class ReadHints:
    """What the caller knows and a file may not say."""

    decimal: DecimalMark | None = None
    sample_ids: frozenset[str] = frozenset()  # settles orientation where names are unfamiliar
    assays: frozenset[str] = frozenset()  # so do the names in a name map
    annotation_names: frozenset[str] = frozenset()  # label, group, batch: kept as text


@dataclass(frozen=True)
class ExpressionTable:
    """Expression values as stored, with whatever the file says about its samples."""

    values: pd.DataFrame  # float64, samples x features, NaN for a gap; ids are text and may repeat
    annotations: pd.DataFrame  # text, a row per row of ``values``; may have no columns
    source: Source
    samples_in: Literal["rows", "columns"]
    has_ids: bool = True  # False: the index only numbers the rows
    scale: Scale | None = None  # where the producer declares it
    missing: Missing | None = None
    notes: tuple[str, ...] = ()  # every guess made and everything set aside, as sentences
    per_sample: bool = False  # one sample's file, which ``stack`` can put together with others
    omits_zeros: bool = False  # the producer lists only what it saw


@dataclass(frozen=True)
class SampleTable:
    """A sample sheet or clinical table, before any column is chosen as the id."""

    rows: pd.DataFrame  # text, with NaN for blanks and placeholders; row names are a column
    source: Source
    notes: tuple[str, ...] = ()
    id_column: str | None = None  # where the producer fixes which column identifies a row
