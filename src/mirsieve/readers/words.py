"""To be deleted once nothing imports it."""

from mirsieve.readers.cells.placeholders import NO_CT_CODES
from mirsieve.readers.cells.text import heading_words as plain

__all__ = ["NO_CT_CODES", "plain"]
