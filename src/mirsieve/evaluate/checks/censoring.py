"""A status that depends on the length of follow-up, used as classes."""

from mirsieve.evaluate.checks.base import Context, Finding
from mirsieve.study.endpoints import follow_up_advice


def run(context: Context) -> Finding | None:
    """It applies only where the sheet holds the times to go with the label."""
    cohort = context.cohort
    if cohort.label is None or (advice := follow_up_advice(cohort.sheet, cohort.label)) is None:
        return None
    return Finding("censoring", "Follow-up", "warning", advice, in_verdict=True)
