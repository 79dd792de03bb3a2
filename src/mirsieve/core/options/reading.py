"""What a user can say about how files are laid out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from mirsieve.core.errors import InputError
from mirsieve.core.options.layout import layouts_of
from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import DecimalMark, Names, Rules
from mirsieve.core.wording import quoted

# Those that Excel saves in: Western, Cyrillic, Chinese, Japanese, Central European, old Macs.
ENCODINGS = ("cp1252", "cp1251", "gbk", "cp932", "cp1250", "mac_roman")


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Checked):
    """The readers' options."""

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
