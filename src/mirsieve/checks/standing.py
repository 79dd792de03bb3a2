"""What a validation comes to, in plain words."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from mirsieve.checks.base import Finding
from mirsieve.checks.external import Transfer, lacks_much
from mirsieve.core.estimate import Estimate
from mirsieve.core.wording import counted, listed, with_interval
from mirsieve.outcomes.calibration import Measure

Standing = Literal["holds", "weaker", "inconclusive", "fails"]

_SLIGHT = 0.1  # of the way from chance to perfect: a loss too small to matter
_MOST_LOST = 1 / 3  # of the development figure's lead over chance


@dataclass(frozen=True)
class ValidationVerdict:
    """What the terminal and the report's first screen say."""

    status: Standing
    headline: str
    sentences: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join((self.headline, *self.sentences))


def standing(found: Estimate, before: Estimate, measure: Measure, *, was_signal: bool) -> Standing:
    """The new figure against chance and against the development figure, if that is known.

    >>> auc = Measure("auc", "AUC", 0.5, (0.7, 0.8, 0.9))
    >>> news = (0.88, 0.80, 0.94), (0.74, 0.66, 0.81), (0.70, 0.48, 0.9), (0.55, 0.45, 0.65)
    >>> [standing(Estimate(*new), Estimate(0.9, 0.85, 0.94), auc, was_signal=True) for new in news]
    ['holds', 'weaker', 'inconclusive', 'fails']
    """
    chance, useful = measure.chance, measure.strengths[0]
    lead = before.value - chance if before.low > chance else 0.0
    if found.high <= chance + lead / 4:
        return "fails"
    if found.low <= chance:
        worthwhile = min(chance + lead, max(chance + lead / 2, useful))
        return "fails" if found.high < worthwhile else "inconclusive"
    loss = chance + lead - found.value
    is_slight = loss <= min(_SLIGHT * (1 - chance), lead / 2)
    if not is_slight and loss > math.hypot(before.value - before.low, found.high - found.value):
        return "weaker"
    # A panel that showed nothing at first has no result to repeat, and must stand on this one.
    stands = was_signal or (found.value + found.low) / 2 >= useful
    is_kept = found.low > chance + lead / 4 and (is_slight or loss <= _MOST_LOST * lead)
    return "holds" if stands and is_kept else "inconclusive"


def validation_verdict(transfer: Transfer, findings: Sequence[Finding]) -> ValidationVerdict:
    """The figures decide, unless the checks show that they do not speak for the panel."""
    panel, test = transfer.panel, transfer.test
    outcome, found = test.data.outcome, test.performance.headline
    was_signal = panel.validation is not None and panel.validation.verdict == "signal"
    status = standing(found, panel.development_figure, outcome.measure, was_signal=was_signal)
    verb, aim = outcome.terms.verb, outcome.terms.aim
    causes = dict.fromkeys(cause for one in findings for cause in one.confounders)
    subject = "The panel's ranking" if transfer.other_platform else "The panel"
    headline = {
        "holds": f"{subject} holds in this cohort: it {verb}s {aim}.",
        "weaker": f"{subject} is weaker in this cohort: it {verb}s {aim}, but less well.",
        "inconclusive": "Inconclusive: this cohort does not show whether the panel holds.",
        "fails": f"The panel fails in this cohort: it does not {verb} {aim} usefully.",
    }[status]
    if status == "inconclusive" and found.low > outcome.measure.chance:
        headline = "Inconclusive: the panel beats chance here, but may not do so by much."
    doubt = None
    if test.overlap.shared[test.rows].any() and status != "fails":
        doubt = f"these patients {'' if test.overlap.is_sure else 'may have '}trained the panel"
    elif status == "inconclusive" and test.overlap.sure.mean() > 0.5:
        doubt = "most of these patients trained the panel, and the others are too few"
    elif causes and status != "fails":
        doubt = f"here, biology and {listed(causes, 3, 'or')} cannot be told apart"
    elif status != "fails" and (reasons := [o.leaves_open for o in findings if o.leaves_open]):
        doubt = reasons[0]
    elif status != "fails" and (idle := [one for one in findings if one.doubts_mirnas]):
        doubt = f"here, {idle[0].qualifier}"
    elif lacks_much(transfer.markers) and status == "fails":
        doubt = "this table lacks too much of the panel to test it"
    if doubt:
        status, headline = "inconclusive", f"Inconclusive: {doubt}."
    elif status in ("holds", "weaker"):
        qualifiers = (f"; {one.qualifier}" for one in findings if one.qualifier)
        headline = f"{headline.removesuffix('.')}{''.join(qualifiers)}."
    return ValidationVerdict(status, headline, tuple(_sentences(transfer, findings, status)))


def _sentences(transfer: Transfer, findings: Sequence[Finding], status: Standing) -> Iterator[str]:
    test, before = transfer.test, transfer.panel.development_figure
    measure, found = test.data.outcome.measure, test.performance.headline
    within = "" if test.data.batches is None else " within batches"
    line = (
        f"On {counted(test.cohort.patients.nunique(), 'patient')}, the {measure.name}{within} was "
        f"{with_interval(found)}"
    )
    if before.known:
        yield f"{line}, against {with_interval(before, named=False)} in development."
    else:
        yield f"{line}. The panel holds no figure from its development to compare that with."
    if (earlier := transfer.panel.validation) and earlier.verdict != "signal":
        failed = ", and it failed its holdout" if earlier.holdout and earlier.holdout.failed else ""
        yield f"Its verdict in development was '{earlier.verdict}'{failed}."
    if transfer.other_platform is None and status in ("holds", "weaker"):
        yield test.performance.in_words()
    if measure.chance > 0 and found.high < measure.chance:
        yield (
            "That is clearly worse than chance. Check that the outcome is coded as in training, "
            "and that `scale=` is right: Ct read as log values turns every marker round."
        )
    yield from (one.finding for one in findings if one.in_verdict)
