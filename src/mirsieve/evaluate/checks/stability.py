"""Whether other patients give the same miRNAs."""

from mirsieve.core.wording import counted
from mirsieve.evaluate.checks.base import Context, Finding, Status

_STABLE, _UNSTABLE = 0.75, 0.4


def run(context: Context) -> Finding | None:
    """It does not apply where there was no choice of miRNAs."""
    if (found := context.stability) is None or found.index is None:
        return None
    frequencies = found.frequencies.loc[list(context.panel.markers), "frequency"]
    line = (
        f"{(frequencies >= 0.5).sum()} of the panel's {counted(len(frequencies), 'marker')} "
        f"came up in at least half of the {found.n_panels} validation searches "
        f"(stability index {found.index:.2f}: 1 if always the same, 0 by chance)."
    )
    if found.index < _UNSTABLE:
        line += " Other patients would give a largely different list."
    status: Status = "ok" if found.index >= _STABLE else "note"
    return Finding("stability", "Stability", status, line)
