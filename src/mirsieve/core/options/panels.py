"""What a user can choose when a saved panel meets new samples."""

from dataclasses import dataclass

from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import File


@dataclass(frozen=True, kw_only=True)
class NewSampleOptions(Checked):
    """How a new table's miRNAs are matched to the panel's."""

    names: File | None = option(
        "Name map", "A table of two columns: your miRNA names, and the panel's.", "file"
    )
