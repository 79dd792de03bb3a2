"""What a fit comes to, in plain words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from mirsieve.checks.base import Context, Finding
from mirsieve.core.options.words import Conclusion
from mirsieve.core.wording import counted, listed, with_interval

_STRENGTHS = ("better than chance", "moderately well", "well", "very well")
_ADVICE: dict[Conclusion, str] = {
    "no evidence": "Do not use this panel: its miRNAs may have been chosen by chance.",
    "inconclusive": "Test the panel on more patients before relying on it.",
    "confounded": "Before relying on the panel, test it on samples collected and run together.",
}


@dataclass(frozen=True)
class Verdict:
    """What the terminal and the report's first screen say."""

    status: Conclusion
    headline: str
    sentences: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join((self.headline, *self.sentences))


def verdict_of(context: Context, findings: Sequence[Finding]) -> Verdict:
    """Weigh the interval against what the checks found."""
    outcome = context.data.outcome
    task = f"{outcome.terms.verb} {outcome.terms.aim}"
    above_chance = context.performance.headline.low > outcome.measure.chance
    votes = {found.supports for found in findings}
    causes = dict.fromkeys(cause for found in findings for cause in found.confounders)
    status: Conclusion
    if not above_chance and True not in votes:
        status, headline = "no evidence", f"No evidence that these miRNAs {task}."
    elif causes:
        status = "confounded"
        headline = f"Confounded: biology and {listed(causes, 3, 'or')} cannot be told apart."
    elif not above_chance or False in votes:
        status, headline = "inconclusive", f"Inconclusive: these miRNAs may or may not {task}."
    elif reasons := [found.leaves_open for found in findings if found.leaves_open]:
        status, headline = "inconclusive", f"Inconclusive: {reasons[0]}."
    elif doubt := next((found for found in findings if found.doubts_mirnas), None):
        status = "inconclusive"
        headline = f"Inconclusive: the model {_claim(context, findings)}, but {doubt.qualifier}."
    else:
        status, headline = "signal", _favourable(context, findings)
    return Verdict(status, headline, tuple(_sentences(context, findings, status)))


def _favourable(context: Context, findings: Sequence[Finding]) -> str:
    panel = f"a panel of {counted(len(context.panel.mirnas), 'miRNA')}"
    if context.panel.clinical:
        panel += f" with {listed((one.name for one in context.panel.clinical), 3)}"
    conditions = [found.condition for found in findings if found.condition]
    claim = ", ".join([*conditions, f"{panel} {_claim(context, findings)}"])
    line = "; ".join([claim, *(found.qualifier for found in findings if found.qualifier)])
    return f"{line[0].upper()}{line[1:]}."


def _claim(context: Context, findings: Sequence[Finding]) -> str:
    """Strength is judged by the interval's lower end, and a warning rules out the best word."""
    outcome, found = context.data.outcome, context.performance
    earned = sum(found.headline.low >= least for least in outcome.measure.strengths)
    if any(one.status == "warning" for one in findings):
        earned = min(earned, _STRENGTHS.index("well"))
    but = ""
    if earned >= _STRENGTHS.index("well") and found.exceptions:
        but = f", though it often misses {listed(found.exceptions, 3)}"
    return f"{outcome.terms.verb}s {outcome.terms.aim} {_STRENGTHS[earned]}{but}"


def _sentences(context: Context, findings: Sequence[Finding], status: Conclusion) -> Iterator[str]:
    measure, found = context.data.outcome.measure, context.performance.headline
    within = "" if context.data.batches is None else " within batches"
    whom = "whole studies" if context.search and context.search.by_study else "patients"
    yield (
        f"On {whom} left out of the search, the {measure.name}{within} was "
        f"{with_interval(found)}, where {measure.chance:g} is chance and 1 is perfect."
    )
    if status == "signal" and not any(one.replaces_calls for one in findings):
        yield context.performance.in_words()
    for one in findings:
        if one.in_verdict:
            yield one.finding
        if one.key == "permutation" and one.supports and not found.low > measure.chance:
            yield "The test points to a signal, but the interval still includes chance."
        elif one.key == "permutation" and one.supports is False and found.low > measure.chance:
            yield "The interval lies above chance, but the test does not confirm it."
    is_open = status == "inconclusive" and any(one.leaves_open for one in findings)
    if status in _ADVICE and not is_open:  # the finding gives its own remedy
        yield _ADVICE[status]
