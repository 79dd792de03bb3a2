"""A panel file that is itself patient data."""

from mirsieve.evaluate.checks.base import Context, Finding


def run(context: Context) -> Finding | None:
    """It applies to a model that keeps training samples."""
    if context.search is None or not context.panel.scorer.holds_samples:
        return None
    line = (
        "This model stores training samples' values for its miRNAs, without their ids. "
        "Share panel.json only as you would share the data."
    )
    return Finding("privacy", "Patient data in the panel", "warning", line)
