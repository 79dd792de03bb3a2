"""What a fit and its validations come to together. It never claims more than any one of them."""

from __future__ import annotations

from collections.abc import Mapping

from mirsieve.core.wording import listed
from mirsieve.evaluate.checks.verdict import Verdict
from mirsieve.evaluate.results import Result, ValidationResult

# From the most favourable status of a validation to the least.
_CLAUSES = {
    "holds": "holds in",
    "weaker": "is weaker in",
    "inconclusive": "is not shown to hold in",
    "fails": "fails in",
}


def study_verdict(fit: Result, validations: Mapping[str, ValidationResult]) -> Verdict[str]:
    """The least favourable status of the fit and its validations. No evidence is the least."""
    development = f"In development, the {fit.headline_in_words()}."
    if not validations:
        alone = "No other cohort was tested."
        return Verdict(fit.verdict.status, fit.verdict.headline, (development, alone))
    elsewhere = [
        f"In {name}, the {result.headline_in_words()}. {result.verdict.headline}"
        for name, result in validations.items()
    ]
    if fit.verdict.status != "signal":
        status: str = fit.verdict.status
        headline = fit.verdict.headline
        failed = [name for name, result in validations.items() if result.verdict.status == "fails"]
        if failed and status != "no evidence":
            status, headline = "fails", f"The panel fails in {listed(failed, 4)}."
            development += f" {fit.verdict.headline}"
        return Verdict(status, headline, (development, *elsewhere))
    statuses = [result.verdict.status for result in validations.values()]
    sentences = (f"{development} {fit.verdict.headline}", *elsewhere)
    return Verdict(max(statuses, key=list(_CLAUSES).index), _headline(fit, validations), sentences)


def _headline(fit: Result, validations: Mapping[str, ValidationResult]) -> str:
    """Where the panel holds and where it does not, with every condition that this rests on."""
    clauses = []
    for status, clause in _CLAUSES.items():
        names = [name for name, result in validations.items() if result.verdict.status == status]
        clauses += [f"{clause} {listed(names, 4)}"] if names else []
    findings = [finding for result in (fit, *validations.values()) for finding in result.checks]
    conditions = dict.fromkeys(finding.condition for finding in findings if finding.condition)
    has_calls = all(result.stacked.calls is not None for result in validations.values())
    subject = "the panel" if has_calls else "the panel's ranking"
    line = ", ".join([*conditions, f"{subject} {'; it '.join(clauses)}."])
    return line[0].upper() + line[1:]
