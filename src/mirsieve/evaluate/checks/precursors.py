"""An assay panel that qPCR cannot measure as it stands."""

from mirsieve.core.wording import listed
from mirsieve.evaluate.checks.base import Context, Finding, Status
from mirsieve.mirnas import assay_targets, proper_names


def run(context: Context) -> Finding | None:
    """It applies to an assay panel that was found among precursors."""
    panel = context.panel
    if context.search is None or not (panel.is_assay and panel.precursors):
        return None
    known, shown = assay_targets(context.data.names), proper_names(context.data.names)
    unknown = [shown[name] for name in panel.mirnas if name not in known]
    line = (
        "The members are precursors, and qPCR measures mature miRNAs. The assays listed are for "
        "the arm that usually gives each one's reads, which your tissue may not follow."
    )
    if unknown:
        line += f" No such arm is known for {listed(unknown)}."
    status: Status = "warning" if unknown else "note"
    return Finding("precursors", "Precursors", status, line)
