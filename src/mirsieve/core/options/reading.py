"""What a user can say about how files are laid out."""

import re
from dataclasses import dataclass

from mirsieve.core.errors import InputError
from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import DecimalMark


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Checked):
    """The readers' options."""

    id_column: str | None = option(
        "Ids in the sheet",
        "The sample sheet's column of sample ids. By default, the one that joins best.",
        "column",
    )
    id_pattern: str | None = option(
        "Part of the ids",
        "A regular expression for the part of an id to join on: its first group, or all of it.",
    )
    decimal: DecimalMark | None = option(
        "Decimal mark",
        "The decimal mark, where numbers such as 26,495 are ambiguous.",
        choices=DecimalMark,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            re.compile(self.id_pattern or "")
        except re.error as error:
            raise InputError(
                f"`id_pattern=` cannot be {self.id_pattern!r}: {error}. Give a regular expression."
            ) from error
