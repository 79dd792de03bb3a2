"""What a user can say about the numbers and the miRNAs' names."""

from dataclasses import dataclass

from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import File, Missing, Scale


@dataclass(frozen=True, kw_only=True)
class ValueOptions(Checked):
    """What the values are."""

    scale: Scale | None = option(
        "Scale", "What the values are. By default it is told from them.", choices=Scale
    )
    missing: Missing | None = option(
        "Gaps", "Whether a gap means not detected (low) or not measured (impute).", choices=Missing
    )
    aliases: File | None = option(
        "miRNA aliases", "miRBase's aliases.txt, to map accessions and old names.", "file"
    )
