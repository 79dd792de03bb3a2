"""What a fit comes to, in plain words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mirsieve.core.options.words import Conclusion
from mirsieve.core.wording import area_with_interval, counted, listed, percent
from mirsieve.workflows.confounding import confounder
from mirsieve.workflows.findings import beats_shuffling, fails_holdout

if TYPE_CHECKING:
    from mirsieve.workflows.result import Result

# Judged halfway down to the interval's lower end, so that a lucky estimate earns no strong word.
_STRENGTHS = {"very well": 0.9, "well": 0.8, "moderately well": 0.7, "better than chance": 0.0}


@dataclass(frozen=True)
class Verdict:
    """What the terminal and the report's first screen say."""

    status: Conclusion
    headline: str
    sentences: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join((self.headline, *self.sentences))


def verdict_of(result: Result) -> Verdict:
    """Weigh the interval, the permutation test, the held-out patients and the confounders."""
    classes, panel = result.panel.classes, f"panel of {counted(len(result.panel.mirnas), 'miRNA')}"
    task = f"{classes[1]} from {classes[0]}"
    if len(classes) > 2:
        task = f"{listed(classes) if len(classes) <= 4 else f'the {len(classes)} classes'} apart"
    by_interval, by_test = result.performance.auc.low > 0.5, beats_shuffling(result)
    status: Conclusion
    if not by_interval and not by_test:
        status, headline = "no evidence", f"No evidence that these miRNAs tell {task}."
    elif cause := confounder(result):
        status = "confounded"
        headline = f"Confounded: biology and {cause} cannot be told apart."
    elif not by_interval or by_test is False or fails_holdout(result):
        status, headline = "inconclusive", f"Inconclusive: these miRNAs may or may not tell {task}."
    else:
        cautious = (result.auc + result.performance.auc.low) / 2
        # A mean over classes must not hide one that the panel mostly gets wrong.
        if len(classes) > 2 and min(one.value for one in result.performance.class_accuracy) < 0.7:
            cautious = min(cautious, _STRENGTHS["well"])
        how = next(word for word, least in _STRENGTHS.items() if cautious >= least)
        status, headline = "signal", f"A {panel} tells {task} {how}."
    return Verdict(status, headline, tuple(_sentences(result, status)))


def _sentences(result: Result, status: Conclusion) -> Iterator[str]:
    checks = {check.key: check for check in result.checks}
    within = " within batches" * bool(result.batches and result.batches.within)
    yield (
        f"On patients left out of the search, the AUC{within} was "
        f"{area_with_interval(result.performance.auc)}, where 0.5 is chance and 1 is perfect."
    )
    if status == "signal" and "target" not in checks:
        yield _calls(result)
    yield checks["permutation"].finding
    by_test = beats_shuffling(result)
    if by_test is not None and by_test != (result.performance.auc.low > 0.5):
        yield (
            "The test points to a signal, but the interval still includes chance."
            if by_test
            else "The interval lies above chance, but the test does not confirm it."
        )
    yield from (checks[key].finding for key in ("holdout", "target") if key in checks)
    for key in ("batches", "technical", "haemolysis"):
        flagged = key == "technical" and result.technical.flagged
        if key in checks and (flagged or checks[key].status == "warning"):
            yield checks[key].finding
    if status == "no evidence":
        yield "Do not use this panel: its miRNAs may have been chosen by chance."
    elif status == "inconclusive":
        yield "Test the panel on more patients before relying on it."
    elif status == "confounded":
        yield "Before relying on the panel, test it on classes collected and run together."


def _calls(result: Result) -> str:
    found = result.performance
    if len(found.classes) == 2:
        return (
            f"Calls were right for {percent(found.sensitivity.value)} of {found.classes[1]} "
            f"samples (sensitivity) and {percent(found.specificity.value)} of {found.classes[0]} "
            "samples (specificity)."
        )
    shares = zip((share.value for share in found.class_accuracy), found.classes, strict=True)
    least, hardest = min(shares)
    line = (
        f"Averaged over the classes, {percent(found.balanced_accuracy.value)} of calls were right"
    )
    return (
        f"{line}."
        if least > 0.995
        else f"{line}. The hardest class was {hardest} ({percent(least)})."
    )
