"""What a user can say about how files are laid out."""

from dataclasses import dataclass

from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import DecimalMark


@dataclass(frozen=True, kw_only=True)
class ReadingOptions(Checked):
    """The readers' options."""

    decimal: DecimalMark | None = option(
        "Decimal mark",
        "The decimal mark, where numbers such as 26,495 are ambiguous.",
        choices=DecimalMark,
    )
