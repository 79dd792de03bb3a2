"""What a benchmark comes to in a few sentences, and what its reader should be warned of."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from mirsieve.core.wording import area, counted, listed, percent, with_interval
from mirsieve.evaluate.benchmark.scorecard import NotScored, Scorecard
from mirsieve.evaluate.benchmark.summary import AcrossCohorts, Conclusion, Difference
from mirsieve.evaluate.checks.verdict import Verdict
from mirsieve.evaluate.random_signatures import LEVEL
from mirsieve.outcomes.calibration import Measure

_FEW_COHORTS = 3  # up to this many, the variation between cohorts is barely estimated
_MUCH_ABSENT = 0.25  # of a signature's weight: judged enough to change its figure
_MOST_NAMES = 4

# In words, and from the best to the worst.
CONCLUSIONS: dict[Conclusion, str] = {
    "holds": "Holds",
    "in one cohort": "Works in its one independent cohort",
    "informative if refitted": "Informative, with weights refitted in each cohort",
    "like random": "Above chance, but not shown to beat random signatures",
    "above chance on average": "Above chance on average, but not in every cohort",
    "in some cohorts": "Above chance in some cohorts only",
    "not shown": "Not shown to beat chance",
    "not tested": "Not tested in an independent cohort",
}


def best_first(signatures: Sequence[AcrossCohorts]) -> list[AcrossCohorts]:
    """By their conclusions, and then by their pooled figures."""

    def rank(signature: AcrossCohorts) -> tuple[int, float]:
        estimate = signature.summary.estimate
        return list(CONCLUSIONS).index(
            signature.conclusion
        ), -estimate.value if estimate.known else 0

    return sorted(signatures, key=rank)


def benchmark_verdict(
    signatures: Sequence[AcrossCohorts],
    reference: AcrossCohorts,
    differences: Sequence[Difference],
    measure: Measure,
    covariates: Sequence[str],
) -> Verdict[str]:
    """Describe the best signature and the ``reference``, which the others were compared with."""
    ranked = best_first(signatures)
    described = list(dict.fromkeys([ranked[0], reference]))
    sentences = [_figures(signature, measure) for signature in described]
    sentences.append(_head_to_head(reference, differences))
    sentences += [_added_value(signature, covariates) for signature in described]
    sentences += _limits(signatures, described)
    status, headline = _headline(ranked)
    return Verdict(status, headline, tuple(filter(None, sentences)))


def _headline(ranked: Sequence[AcrossCohorts]) -> tuple[str, str]:
    best = ranked[0]
    names = [signature.name for signature in ranked if signature.conclusion == best.conclusion]
    subject, ending = listed(names, _MOST_NAMES), "s" if len(names) == 1 else ""
    none = f"{best.name} is not" if len(ranked) == 1 else "No signature is"
    if best.conclusion == "holds":
        rest = len(ranked) - len(names)
        others = f"; {counted(rest, 'other is', 'others are')} not shown to" if rest else ""
        return "holds", f"{subject} hold{ending} across the independent cohorts tested{others}."
    if best.conclusion == "in one cohort":
        return "inconclusive", (
            f"{subject} work{ending} in one independent cohort, which cannot show what happens in "
            "others."
        )
    if best.conclusion == "not tested":
        return "inconclusive", f"{none} tested here in an independent cohort."
    if best.conclusion == "not shown":
        return "no evidence", f"{none} shown to beat chance in an independent cohort."
    if len(best.results) == 1:
        return "inconclusive", f"{none} shown to beat random signatures in this cohort."
    return "inconclusive", f"{none} shown to hold across these cohorts."


def _figures(signature: AcrossCohorts, measure: Measure) -> str:
    """Its pooled figure, and in how many cohorts it beats chance and random signatures."""
    summary, n_cohorts = signature.summary, len(signature.independent)
    if not n_cohorts:
        return f"{signature.name} has no figure from an independent cohort."
    subject = signature.name
    if signature.is_refitted:
        subject += ", with weights fitted by cross-validation,"
    figure = with_interval(summary.estimate)
    if n_cohorts == 1:
        [(cohort, card)] = signature.independent.items()
        place = card.among_random.in_words() if signature.n_placed else ""
        return f"In {cohort}, the {measure.name} of {subject} is {figure}. {place}".strip()
    text = f"Over {n_cohorts} cohorts, the pooled {measure.name} of {subject} is {figure}"
    if summary.prediction.known:
        low, high = map(area, summary.prediction.limits)
        text += f", with I² of {percent(summary.i2)}; a new cohort may give {low} to {high}"
    text += f". It beats chance in {signature.n_above_chance} of the {n_cohorts}"
    if signature.n_placed:
        text += f", and random signatures in {signature.n_beats_random} of {signature.n_placed}"
    return f"{text}."


def _head_to_head(reference: AcrossCohorts, differences: Sequence[Difference]) -> str:
    groups = defaultdict(list)
    for difference in differences:
        if (gap := difference.summary.estimate).known:
            relation = "ahead of" if gap.high < 0 else "not shown to differ from"
            groups["behind" if gap.low > 0 else relation].append(difference.signature)
    clauses = [f"{relation} {listed(groups[relation], _MOST_NAMES)}" for relation in sorted(groups)]
    return f"On the same patients, {reference.name} is {'; '.join(clauses)}." if clauses else ""


def _added_value(signature: AcrossCohorts, covariates: Sequence[str]) -> str:
    tests = [card.added for card in signature.independent.values() if card.added]
    n_tested, n_adds = sum(not test.reason for test in tests), sum(test.adds for test in tests)
    if not n_tested:
        return ""
    names = listed(covariates)
    if len({tuple(card.covariates) for card in signature.independent.values() if card.added}) > 1:
        names = f"those of {names} that each cohort has"
    if not n_adds:
        return f"{signature.name} is not shown to add to {names}."
    where = f" in {n_adds} of {n_tested} cohorts" if len(signature.results) > 1 else ""
    return f"{signature.name} adds to {names}{where}."


def _limits(signatures: Sequence[AcrossCohorts], described: Sequence[AcrossCohorts]) -> list[str]:
    """What was not pooled, and how little few cohorts or one winner among many can show."""
    sentences = [
        f"For {signature.name}, not pooled: "
        f"{listed(f'{cohort} ({why})' for cohort, why in signature.set_aside.items())}."
        for signature in described
        if signature.set_aside
    ]
    n_cohorts = max(len(signature.independent) for signature in described)
    if 1 < n_cohorts <= _FEW_COHORTS:
        consequence = "the pooled and prediction intervals are wide and I² is a rough guess"
        if n_cohorts == 2:
            consequence = "the pooled interval is wide and nothing is predicted of a new cohort"
        sentences.append(
            f"{n_cohorts} cohorts show little of how cohorts differ, so {consequence}."
        )
    if len(signatures) > 2:
        sentences.append(
            f"Nothing is adjusted for trying {len(signatures)} signatures: the best of them is "
            f"flattered, and 1 in {1 / LEVEL:.0f} worthless ones beats the random ones in a cohort."
        )
    return sentences


def signature_warnings(signatures: Sequence[AcrossCohorts]) -> list[str]:
    """Each thing that needs attention once, with the signatures and cohorts that it concerns."""
    cohorts_of = defaultdict(list)
    for signature in signatures:
        for cohort, result in signature.results.items():
            for warning in _warnings(result):
                cohorts_of[signature.name, warning].append(cohort)
    return [
        f"{name} in {listed(cohorts)}: {warning}" for (name, warning), cohorts in cohorts_of.items()
    ]


def _warnings(result: Scorecard | NotScored) -> Iterator[str]:
    if isinstance(result, NotScored):
        yield f"Not scored. {result.reason}"
        return
    yield from result.account.warnings
    if result.account.absent_share >= _MUCH_ABSENT:
        yield (
            f"{percent(result.account.absent_share)} of it is not measured: "
            f"{listed(result.account.absent)}."
        )
    chance = result.outcome.measure.chance
    if chance > 0 and result.figure.high < chance and not result.cross_validated:
        yield (
            "Clearly worse than chance. Check that a higher score should mean "
            f"{result.cohort.classes[-1] if result.cohort.classes else 'a higher risk'}."
        )
