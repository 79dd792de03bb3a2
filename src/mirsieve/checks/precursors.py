"""An assay panel that qPCR cannot measure as it stands."""

from mirsieve.checks.base import Context, Finding


def run(context: Context) -> Finding | None:
    """It applies to an assay panel that was found among precursors."""
    if context.search is None or not (context.panel.is_assay and context.panel.precursors):
        return None
    line = (
        "The members are precursors, which miRNA qPCR does not measure. Find which mature arm "
        "gives each one's reads before ordering assays, or fit on a table of mature miRNAs."
    )
    return Finding("precursors", "Precursors", "warning", line)
