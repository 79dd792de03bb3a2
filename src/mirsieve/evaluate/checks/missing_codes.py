"""Numbers such as 999 that were read as "not known" in a clinical variable."""

from mirsieve.evaluate.checks.base import Context, Finding
from mirsieve.study.clinical import missing_code_notes


def run(context: Context) -> Finding | None:
    """It applies where a variable of the panel, or a covariate, has such a code."""
    names = [*context.data.clinical, *context.covariates]
    if not (line := " ".join(missing_code_notes(context.cohort, names))):
        return None
    title = "Codes for not known"
    return Finding("missing_codes", title, "note", line, in_verdict=True, methods=line)
