"""What a user can say about the numbers and the miRNAs' names."""

from dataclasses import dataclass
from typing import Literal

from mirsieve.core.options.schema import Checked, option
from mirsieve.core.options.words import File, Missing, Names, Scale

LogBase = Literal["2", "e", "10"]


@dataclass(frozen=True, kw_only=True)
class ValueOptions(Checked):
    """What the values are."""

    scale: Scale | None = option(
        "Scale",
        "What the values are; ct wherever higher means less RNA. By default it is told from them.",
        choices=Scale,
    )
    log_base: LogBase | None = option(
        "Base of the logs",
        "The base of log values, for fold changes. By default it is told from them.",
        choices=LogBase,
    )
    missing: Missing | None = option(
        "Gaps", "Whether a gap means not detected (low) or not measured (impute).", choices=Missing
    )
    aliases: File | None = option(
        "Names of probes",
        "An array's annotation (a GPL table or SOFT file) to name its probes, or miRBase's "
        "aliases.txt to rename miRNAs.",
        "file",
    )
    species: str | None = option(
        "Species", "Whose probes to use on an array for many species: hsa, mmu, rno and so on."
    )
    keep: Names = option(
        "Keep as candidates",
        "Columns that would be set aside as no miRNA of the species, or 'all' of those.",
        "names",
        (),
    )

    def __post_init__(self) -> None:
        if isinstance(self.log_base, int | float):  # log_base=10 is what anyone would write
            object.__setattr__(self, "log_base", f"{self.log_base:g}")
        super().__post_init__()
