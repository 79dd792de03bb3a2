"""What judged predictions and their checks come to, in plain words.

A fit is weighed against chance, and a validation against the panel's development figure as well.
No check is known here by name: each `Finding` says what it does to the verdict.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from mirsieve.core.estimate import Estimate
from mirsieve.core.options.words import Conclusion, Tone
from mirsieve.core.wording import area, counted, listed, with_interval
from mirsieve.evaluate.checks.base import Finding
from mirsieve.evaluate.evaluation import Judged
from mirsieve.outcomes.calibration import Measure
from mirsieve.panel import Panel

Replication = Literal["holds", "weaker", "inconclusive", "fails"]
Status_co = TypeVar("Status_co", bound=str, covariant=True)
_Status = TypeVar("_Status", bound=str)

_TONES: dict[str, Tone] = {
    "signal": "good",
    "holds": "good",
    "weaker": "warn",
    "inconclusive": "warn",
}
_STRENGTHS = ("better than chance", "moderately well", "well", "very well")
# Where the last three begin, as shares of the way from chance to perfect. For an AUC they are
# Hosmer and Lemeshow's customary 0.7, 0.8 and 0.9; one scale serves every measure.
_LEAST_LEADS = (0.4, 0.6, 0.8)
_ADVICE: dict[Conclusion, str] = {
    "no evidence": "Do not use this panel: its miRNAs may have been chosen by chance.",
    "inconclusive": "Test the panel on more patients before relying on it.",
    "confounded": "Before relying on the panel, test it on samples collected and run together.",
}
_SLIGHT = 0.1  # of the way from chance to perfect: a loss too small to matter
_MOST_LOST = 1 / 3  # of the development figure's lead over chance


@dataclass(frozen=True)
class Verdict(Generic[Status_co]):
    """What the figures and the checks come to, for the terminal and the report's first screen.

    Attributes
    ----------
    status : str
        Of a fit: signal, inconclusive, confounded or no evidence. Of a validation: holds, weaker,
        inconclusive or fails.
    headline : str
        The conclusion, in one sentence.
    sentences : tuple of str
        The figures and findings behind it.
    reason : str
        If it is inconclusive or confounded, the headline's clause that says why.
    """

    status: Status_co  # a `Conclusion` of a fit, or a `Replication` of a validation
    headline: str
    sentences: tuple[str, ...]
    reason: str = ""

    @property
    def tone(self) -> Tone:
        """The colour in which it is shown."""
        return _TONES.get(self.status, "bad")

    def __str__(self) -> str:
        return " ".join((self.headline, *self.sentences))


def verdict_of(
    judged: Judged, panel: Panel, findings: Sequence[Finding], *, by_study: bool = False
) -> Verdict[Conclusion]:
    """Of a fit: weigh the cross-validated interval against what the checks found."""
    status, words = _conclusion(judged, panel, findings)
    whom = "whole studies" if by_study else "patients"
    sentences = [
        f"On {whom} left out of the search, the {judged.headline_in_words()}, "
        f"where {judged.outcome.measure.chance:g} is chance and 1 is perfect."
    ]
    sentences += _evidence(judged, findings, with_calls=status == "signal")
    # A finding that leaves the verdict open gives its own remedy.
    is_open = status == "inconclusive" and any(finding.leaves_open for finding in findings)
    if status in _ADVICE and not is_open:
        sentences.append(_ADVICE[status])
    return _verdict(status, words, sentences)


def _verdict(status: _Status, words: str, sentences: Sequence[str]) -> Verdict[_Status]:
    """``words`` are the reason for a status that is left open, and otherwise the headline."""
    if status in ("inconclusive", "confounded"):
        return Verdict(status, f"{status.capitalize()}: {words}.", tuple(sentences), words)
    return Verdict(status, words, tuple(sentences))


def _conclusion(
    judged: Judged, panel: Panel, findings: Sequence[Finding]
) -> tuple[Conclusion, str]:
    """A fit's status, and its words for `_verdict`. The gravest objection is looked for first."""
    outcome = judged.outcome
    task = f"{outcome.terms.verb} {outcome.terms.aim}"
    above_chance = judged.performance.headline.low > outcome.measure.chance
    above_chance |= any(finding.beats_chance for finding in findings)
    votes = {finding.supports for finding in findings}
    if not above_chance and True not in votes:
        return "no evidence", f"No evidence that these miRNAs {task}."
    if confounding := _confounding(findings):
        return "confounded", confounding
    if not above_chance or False in votes:
        return "inconclusive", f"these miRNAs may or may not {task}"
    if reasons := [finding.leaves_open for finding in findings if finding.leaves_open]:
        return "inconclusive", reasons[0]
    claim = _claim(judged)
    if reasons := [finding.qualifier for finding in findings if finding.mirnas_unproven]:
        return "inconclusive", f"the model {claim}, but {reasons[0]}"
    subject = f"a panel of {counted(len(panel.mirnas), 'miRNA')}"
    if panel.clinical:
        subject += f" with {listed((variable.name for variable in panel.clinical), 3)}"
    return "signal", _qualified(f"{subject} {claim}", findings)


def _claim(judged: Judged) -> str:
    """The adjective follows the estimate alone, so a higher figure never gets a fainter word.

    An interval that reaches two adjectives lower, or down to chance, is mentioned beside it.
    """
    outcome, performance = judged.outcome, judged.performance
    measure, headline = outcome.measure, performance.headline
    earned = strength(headline.value, measure.chance)
    claim = f"{outcome.terms.verb}s {outcome.terms.aim} {_STRENGTHS[earned]}"
    reservations = []
    if earned - strength(headline.low, measure.chance) >= 2 or headline.low <= measure.chance:
        reservations.append(f"its {measure.name} may be as low as {area(headline.low)}")
    if earned >= _STRENGTHS.index("well") and performance.exceptions:
        reservations.append(f"it often misses {listed(performance.exceptions, 3)}")
    return f"{claim}, though {' and '.join(reservations)}" if reservations else claim


def strength(figure: float, chance: float) -> int:
    """Which adjective a figure earns as it is printed, from 0 (better than chance) to 3.

    >>> [strength(auc, 0.5) for auc in (0.69, 0.7, 0.894, 0.897, 0.995)]
    [0, 1, 2, 3, 3]
    """
    return sum(round(figure, 2) >= round(chance + lead * (1 - chance), 2) for lead in _LEAST_LEADS)


def replication(
    new: Estimate, before: Estimate, measure: Measure, *, was_signal: bool
) -> Replication:
    """The new figure against chance and against the development figure, if that is known.

    >>> from mirsieve.outcomes.calibration import ClassCalibration
    >>> auc, old = ClassCalibration.measure, Estimate(0.9, 0.85, 0.94)
    >>> news = (0.88, 0.80, 0.94), (0.74, 0.66, 0.81), (0.70, 0.48, 0.9), (0.55, 0.45, 0.65)
    >>> [replication(Estimate(*new), old, auc, was_signal=True) for new in news]
    ['holds', 'weaker', 'inconclusive', 'fails']
    """
    chance, useful = measure.chance, measure.useful
    lead = before.value - chance if before.low > chance else 0.0
    if new.high <= chance + lead / 4:
        return "fails"
    if new.low <= chance:
        worthwhile = min(chance + lead, max(chance + lead / 2, useful))
        return "fails" if new.high < worthwhile else "inconclusive"
    loss = chance + lead - new.value
    is_slight = loss <= min(_SLIGHT * (1 - chance), lead / 2)
    if not is_slight and loss > math.hypot(before.value - before.low, new.high - new.value):
        return "weaker"
    # A panel that showed nothing at first has no result to repeat, so this one must suffice.
    is_convincing = was_signal or (new.value + new.low) / 2 >= useful
    is_kept = new.low > chance + lead / 4 and (is_slight or loss <= _MOST_LOST * lead)
    return "holds" if is_convincing and is_kept else "inconclusive"


def validation_verdict(
    judged: Judged, panel: Panel, findings: Sequence[Finding]
) -> Verdict[Replication]:
    """The figures decide, unless the checks show that they do not speak for the panel."""
    outcome, headline = judged.outcome, judged.performance.headline
    was_signal = panel.validation is not None and panel.validation.verdict == "signal"
    status = replication(headline, panel.development_figure, outcome.measure, was_signal=was_signal)
    has_calls = judged.stacked.calls is not None
    subject = "the panel" if has_calls else "the panel's ranking"
    verb, aim = outcome.terms.verb, outcome.terms.aim
    if reasons := _reasons_to_withhold(status, findings):
        status, line = "inconclusive", reasons[0]
    elif status == "holds":
        line = _qualified(f"{subject} holds in this cohort: it {verb}s {aim}", findings)
    elif status == "weaker":
        claim = f"{subject} is weaker in this cohort: it {verb}s {aim}, but less well"
        line = _qualified(claim, findings)
    elif status == "fails":
        line = f"The panel fails in this cohort: it does not {verb} {aim} usefully."
    elif headline.low > outcome.measure.chance:
        line = "the panel beats chance here, but may not do so by much"
    else:
        line = "this cohort does not show whether the panel holds"
    with_calls = has_calls and status in ("holds", "weaker")
    evidence = _evidence(judged, findings, with_calls=with_calls)
    return _verdict(status, line, (*_beside_development(judged, panel), *evidence))


def signature_verdict(judged: Judged, findings: Sequence[Finding]) -> Verdict[Replication]:
    """Of a typed signature, which has no development figure: it has to beat chance here."""
    outcome, headline = judged.outcome, judged.performance.headline
    measure, verb, aim = outcome.measure, outcome.terms.verb, outcome.terms.aim
    subject = "these miRNAs" if judged.cross_validated else "the signature"
    status: Replication = "holds" if headline.low > measure.chance else "inconclusive"
    if status != "holds" and headline.high < measure.useful:
        status = "fails"
    if reasons := _reasons_to_withhold(status, findings):
        status, line = "inconclusive", reasons[0]
    elif status == "holds":
        scorer = "a cross-validated score of these miRNAs" if judged.cross_validated else subject
        line = _qualified(f"{scorer} {_claim(judged)} in this cohort", findings)
    elif status == "fails":
        line = f"The signature fails in this cohort: it does not {verb} {aim} usefully."
    else:
        line = f"this cohort does not show whether {subject} can {verb} {aim}"
    how = ", with weights cross-validated here" if judged.cross_validated else ""
    sentences = [
        f"On {counted(judged.n_patients, 'patient')}{how}, the {judged.headline_in_words()}, "
        f"where {measure.chance:g} is chance.",
        *_evidence(judged, findings, with_calls=False),
    ]
    return _verdict(status, line, sentences)


def _reasons_to_withhold(status: Replication, findings: Sequence[Finding]) -> list[str]:
    """Why a validation with this status by its figures is inconclusive, the gravest first."""
    if status == "fails":
        return [finding.excuses_failure for finding in findings if finding.excuses_failure]
    reasons = [finding.leaves_open for finding in findings]
    if status == "inconclusive":
        reasons += [finding.explains_inconclusive for finding in findings]
    if confounding := _confounding(findings):
        reasons.append(f"here, {confounding}")
    reasons += [f"here, {finding.qualifier}" for finding in findings if finding.mirnas_unproven]
    return [reason for reason in reasons if reason]


def _beside_development(judged: Judged, panel: Panel) -> Iterator[str]:
    before, measure = panel.development_figure, judged.outcome.measure
    line = f"On {counted(judged.n_patients, 'patient')}, the {judged.headline_in_words()}"
    if before.known:
        yield f"{line}, against {with_interval(before, named=False)} in development."
    else:
        yield f"{line}. The panel holds no figure from its development to compare that with."
    if (earlier := panel.validation) and earlier.verdict != "signal":
        failed = ", and it failed its holdout" if earlier.holdout and earlier.holdout.failed else ""
        yield f"Its verdict in development was '{earlier.verdict}'{failed}."
    if measure.chance > 0 and judged.performance.headline.high < measure.chance:
        yield (
            "That is clearly worse than chance. Check that the outcome is coded as in training, "
            "and that `scale=` is right: Ct read as log values turns every marker round."
        )


def _evidence(judged: Judged, findings: Sequence[Finding], *, with_calls: bool) -> Iterator[str]:
    """How the calls fell, and then the findings that ask to be repeated."""
    if with_calls and not any(finding.replaces_calls for finding in findings):
        yield judged.calls_in_words()
    yield from (finding.finding for finding in findings if finding.in_verdict)


def _confounding(findings: Sequence[Finding]) -> str:
    causes = dict.fromkeys(cause for finding in findings for cause in finding.confounders)
    return f"biology and {listed(causes, 3, 'or')} cannot be told apart" if causes else ""


def _qualified(claim: str, findings: Sequence[Finding]) -> str:
    """A favourable headline, with the findings' conditions before it and qualifiers after it."""
    conditions = [finding.condition for finding in findings if finding.condition]
    qualifiers = [finding.qualifier for finding in findings if finding.qualifier]
    line = "; ".join([", ".join([*conditions, claim]), *qualifiers])
    return f"{line[0].upper()}{line[1:]}."
