"""Samples that the analyst declared independent, although they seem to share patients."""

from mirsieve.evaluate.checks.base import Context, Finding


def run(context: Context) -> Finding | None:
    """Only the analyst can know, so the claim has to carry the condition."""
    if (evidence := context.cohort.ignored_repeats) is None:
        return None
    harm = "the interval is too narrow"
    if context.judged.cross_validated:
        harm = "a patient was on both sides of a split, and the accuracy is too high"
    return Finding(
        "repeats",
        "Repeated patients",
        "warning",
        f"The samples were taken as independent, as asked, though {evidence}. If so, {harm}.",
        in_verdict=True,
        condition="if each sample is of another patient",
        methods="Each sample was treated as a patient of its own.",
    )
