"""The options that say how files are read, and what their values and miRNA names are."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from mirsieve.core.errors import InputError, mention
from mirsieve.core.options.layout import layouts_of
from mirsieve.core.options.schema import OptionGroup, option
from mirsieve.core.options.words import DecimalMark, File, Missing, Names, Rules, Scale, split_names
from mirsieve.core.wording import counted, quoted

# Those that Excel saves in: Western, Cyrillic, Chinese, Japanese, Central European, old Macs.
ENCODINGS = ("cp1252", "cp1251", "gbk", "cp932", "cp1250", "mac_roman")


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(OptionGroup):
    """Where the ids, names and values lie in the files, and how their text is written."""

    id_column: str | Sequence[str] | None = option(
        "Ids in the sheet",
        "The sample sheet's column of sample ids; with several sheets, one for all or for each.",
        "column",
    )
    id_pattern: str | None = option(
        "Part of the ids",
        "A regular expression for the part of an id to join on: its first group, or all of it.",
    )
    sample_column: str | None = option(
        "Samples' column",
        "The expression table's column that names the samples: its heading, or its number from 1.",
    )
    mirna_column: str | None = option(
        "miRNAs' column", "The expression table's column that names the miRNAs."
    )
    value_column: str | None = option(
        "Values' column", "In a table with a row for each well or value, the column to read."
    )
    layout: Rules | Sequence[Mapping[str, object]] | None = option(
        "Table's layout",
        "KEY=VALUE: where the expression table's names and values lie, as in samples_in=rows.",
        "texts",
    )
    sheet_layout: Rules | Sequence[Mapping[str, object]] | None = option(
        "Sheet's layout",
        "KEY=VALUE: how the sample sheet is laid out, as in header_row=3.",
        "texts",
    )
    ignore_columns: Names = option(
        "Ignore columns", "Columns of any table to skip, with commas between.", "names", ()
    )
    missing_words: Names = option(
        "Words for no value",
        "Words among the expression values that stand for a missing value, such as 'b.d.'.",
        "texts",
        (),
    )
    encoding: str | None = option(
        "Text encoding",
        "The encoding of text that is not Unicode, such as cp1251 or gbk. By default cp1252.",
    )
    decimal: DecimalMark | None = option(
        "Decimal mark",
        "The decimal mark, where numbers such as 26,495 are ambiguous.",
        choices=DecimalMark,
    )
    sheet_decimal: DecimalMark | None = option(
        "Decimal mark in the sheet",
        "The sample sheet's decimal mark, where a column's numbers, such as 1.705, are ambiguous.",
        choices=DecimalMark,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        layouts_of(self.layout)
        try:
            b" ".decode(self.encoding or "ascii", errors="replace")
        except (LookupError, ValueError) as error:
            raise InputError(
                f"`encoding=` cannot be {self.encoding!r}. Give an encoding's name, such as "
                f"{quoted(ENCODINGS)}.",
                alternatives=ENCODINGS,
            ) from error
        try:
            re.compile(self.id_pattern or "")
        except re.error as error:
            raise InputError(
                f"`id_pattern=` cannot be {self.id_pattern!r}: {error}. Give a regular expression."
            ) from error


# Unsigned values are used as they stand, but higher may mean more RNA or less.
StatedScale = Literal[Scale, "unsigned-log", "unsigned-linear"]
LogBase = Literal["2", "e", "10", "unknown"]
Candidates = Literal["mirnas", "small-rnas", "all"]

BASES: dict[LogBase, float] = {"2": 2.0, "e": math.e, "10": 10.0}
PER_TABLE = ("scale", "log_base", "missing", "undetected", "species", "candidates")


@dataclass(frozen=True, kw_only=True)
class ValueOptions(OptionGroup):
    """What the values are. Those in ``PER_TABLE`` take one value, or a list with one per table."""

    scale: StatedScale | Sequence[StatedScale] | None = option(
        "Scale",
        "What the values are: ct wherever higher means less RNA, and unsigned where that is not "
        "known. By default it is told from them.",
        choices=StatedScale,
    )
    log_base: LogBase | Sequence[LogBase] | None = option(
        "Base of the logs",
        "The base of log values, for fold changes. By default it is told from them.",
        choices=LogBase,
    )
    missing: Missing | Sequence[Missing] | None = option(
        "Missing values",
        "Whether a missing value means not detected (low) or not measured (impute).",
        choices=Missing,
    )
    undetected: float | str | Sequence[float | str] | None = option(
        "Ct for not detected",
        "A Ct that the table writes for not detected, besides the customary ones, or 'none'.",
    )
    aliases: File | None = option(
        "Names of probes",
        "An array's annotation (a GPL table or SOFT file) to name its probes, or miRBase's "
        "aliases.txt to rename miRNAs.",
        "file",
    )
    species: str | Sequence[str] | None = option(
        "Species", "Whose probes to use on an array for many species: hsa, mmu and so on, or 'all'."
    )
    candidates: Candidates | Sequence[Candidates] | None = option(
        "Candidates",
        "Which columns may be markers, going by their names. Controls never are.",
        choices=Candidates,
    )
    keep: Names = option(
        "Keep as candidates",
        "Columns that would be set aside as no miRNA of the species, or 'all' of those.",
        "names",
        (),
    )
    reference_columns: Names = option(
        "Reference columns",
        "Columns that hold reference genes, against which samples are normalised, or 'none'. U6 "
        "and the like are known by name.",
        "names",
        (),
    )

    def __post_init__(self) -> None:
        for name, convert in (("log_base", _as_base), ("undetected", _as_cycle)):
            given = getattr(self, name)
            if isinstance(given, list | tuple):
                object.__setattr__(self, name, [convert(value) for value in given])
            elif given is not None:
                object.__setattr__(self, name, convert(given))
        super().__post_init__()

    @property
    def reference_names(self) -> list[str]:
        """The columns that are said to be references."""
        return [name for name in split_names(self.reference_columns) if name.casefold() != "none"]

    def per_table(self, name: str, n_tables: int) -> list[Any]:
        """One of the ``PER_TABLE`` options, as a list with a value for each table."""
        given = getattr(self, name)
        if not isinstance(given, list | tuple):
            return [given] * n_tables
        if len(given) != n_tables:
            raise InputError(
                f"{mention(name)} lists {counted(len(given), 'value')} for "
                f"{counted(n_tables, 'table')}. Give one for all, or one for each in their order."
            )
        return list(given)


def _as_base(value: object) -> object:
    """A base given as a number, such as 10, as its text."""
    return f"{value:g}" if isinstance(value, int | float) else value


def _as_cycle(value: Any) -> float | str:
    """The Ct that stands for not detected as a number, or 'none'."""
    if str(value).casefold() == "none":
        return "none"
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"`undetected=` cannot be {value!r}. Give a Ct, or 'none'.") from None
