"""What a benchmark comes to in a few sentences, and what its reader should be warned of."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import get_args

from mirsieve.core.wording import area, counted, listed, percent, with_interval
from mirsieve.evaluate.benchmark.scorecard import NotScored, Scorecard
from mirsieve.evaluate.benchmark.summary import AcrossCohorts, Conclusion, Difference
from mirsieve.evaluate.checks.verdict import Verdict
from mirsieve.outcomes.calibration import Measure

_FEW_COHORTS = 3  # up to this many, the variation between cohorts is barely estimated
_MUCH_ABSENT = 0.25  # of a signature's weight: judged enough to change its figure
_MOST_NAMES = 4

_BEST_FIRST: tuple[Conclusion, ...] = get_args(Conclusion)


def best_first(signatures: Sequence[AcrossCohorts]) -> list[AcrossCohorts]:
    """By their conclusions, and then by their pooled figures."""

    def rank(signature: AcrossCohorts) -> tuple[int, float]:
        estimate = signature.summary.estimate
        return _BEST_FIRST.index(signature.conclusion), -estimate.value if estimate.known else 0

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
    described = [each for each in dict.fromkeys([ranked[0], reference]) if each.scored]
    sentences = [_figures(signature, measure) for signature in described]
    sentences.insert(1, _wide_interval(ranked[0], measure))
    sentences.append(_head_to_head(reference, differences))
    sentences += [_added_value(signature, covariates) for signature in described]
    sentences += [_next_cohort(ranked[0], measure), _cautions(signatures)]
    status, headline = _headline(ranked)
    return Verdict(status, headline, tuple(filter(None, sentences)))


def _headline(ranked: Sequence[AcrossCohorts]) -> tuple[str, str]:
    best = ranked[0]
    names = [signature.name for signature in ranked if signature.conclusion == best.conclusion]
    subject, ending = listed(names, _MOST_NAMES), "s" if len(names) == 1 else ""
    none = f"{best.name} is not" if len(ranked) == 1 else "No signature is"
    if best.conclusion == "holds":
        tested_once = [each.name for each in ranked if each.conclusion == "in one cohort"]
        rest = len(ranked) - len(names) - len(tested_once)
        others = ""
        if tested_once:
            verb = "works" if len(tested_once) == 1 else "work"
            others = f"; {listed(tested_once, _MOST_NAMES)} {verb} in the only one that could tell"
        others += f"; {counted(rest, 'other is', 'others are')} not shown to hold" if rest else ""
        return "holds", f"{subject} hold{ending} in the independent cohorts tested{others}."
    if best.conclusion == "not shown":
        return "no evidence", f"{none} shown to beat chance in an independent cohort."
    headlines = {
        "in one cohort": f"{subject} work{ending} in one cohort, which says little of others.",
        "informative if refitted": (
            f"The miRNAs of {subject} are informative with refitted weights, but no fixed formula "
            "is shown to work."
        ),
        "not tested": f"{none} tested here in an independent cohort.",
    }
    failed = "beat random signatures" if len(best.results) == 1 else "hold across these cohorts"
    return "inconclusive", headlines.get(best.conclusion, f"{none} shown to {failed}.")


def _figures(signature: AcrossCohorts, measure: Measure) -> str:
    """Its pooled figure, and in how many cohorts it beats chance and random signatures."""
    summary, n_cohorts = signature.summary, len(signature.independent)
    subject = f"{measure.name} of {signature.name}"
    if signature.is_refitted:
        subject += ", with weights fitted by cross-validation,"
    if n_cohorts > 1:
        text = (
            f"Over {n_cohorts} cohorts, the pooled {subject} is {with_interval(summary.estimate)}, "
            f"with I² of {percent(summary.i2)}. It beats chance in {signature.n_above_chance} of "
            f"the {n_cohorts}"
        )
        if signature.n_placed:
            text += f", and random signatures in {signature.n_beats_random} of {signature.n_placed}"
        text += "."
    else:
        cohort, card = next(iter((signature.independent or signature.scored).items()))
        unseen = "out-of-fold " if card.account.scoring == "out of fold" else ""
        text = f"In {cohort}, the {unseen}{subject} is {with_interval(card.figure)}."
        if not math.isnan(card.among_random.p):
            text += f" {card.among_random.in_words()}"
    if signature.set_aside:
        reasons = (f"{cohort} ({why})" for cohort, why in signature.set_aside.items())
        text += f" Not counted as independent: {listed(reasons)}."
    return text


def _wide_interval(best: AcrossCohorts, measure: Measure) -> str:
    """For a signature that beats chance in every cohort, but not with its pooled interval."""
    n_cohorts = len(best.independent)
    if 1 < n_cohorts == best.n_above_chance and not best.summary.estimate.low > measure.chance:
        return (
            "The pooled interval is about cohorts at large, and still includes chance: "
            "the claim is for these alone."
        )
    return ""


def _head_to_head(reference: AcrossCohorts, differences: Sequence[Difference]) -> str:
    """One is ahead if the pooled difference shows it, or every fair cohort does."""
    groups = defaultdict(list)
    for difference in differences:
        if not (gaps := [difference.by_cohort[name] for name in difference.fair]):
            continue
        pooled, relation = difference.summary.estimate, "not shown to differ overall from"
        is_pooled = len(difference.independent) > 1
        if (is_pooled and pooled.high < 0) or all(gap.high < 0 for gap in gaps):
            relation = "ahead of"
        elif (is_pooled and pooled.low > 0) or all(gap.low > 0 for gap in gaps):
            relation = "behind"
        groups[relation].append(difference.signature)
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
    adds_in = [
        name for name, card in signature.independent.items() if card.added and card.added.adds
    ]
    where = f"{n_adds} of {n_tested} cohorts" if n_tested > 1 else adds_in[0]
    return f"{signature.name} adds to {names} in {where}."


def _next_cohort(best: AcrossCohorts, measure: Measure) -> str:
    """What may be expected of the best signature elsewhere, and how little few cohorts show."""
    n_cohorts, prediction = len(best.independent), best.summary.prediction
    if n_cohorts < 2:
        return ""
    expected = "nothing is predicted of a new one"
    if prediction.known:
        low, high = map(area, prediction.limits)
        expected = f"in a new one, {best.name} may give {low} to {high}"
        expected += "" if prediction.low > measure.chance else ", which includes chance"
    if n_cohorts <= _FEW_COHORTS:
        return f"Only {n_cohorts} cohorts show little of how much cohorts differ: {expected}."
    return f"Judging by how these cohorts differ, {expected}."


def _cautions(signatures: Sequence[AcrossCohorts]) -> str:
    """What the figures take on trust, and what trying many signatures does to the best."""
    cautions = []
    scorings = {card.account.scoring for each in signatures for card in each.independent.values()}
    if scorings & {"as published", "cross-validated"}:
        cautions.append(
            "A published signature is taken to be independent of any cohort that `derived_from=` "
            "does not name."
        )
    if len(signatures) > 2:
        cautions.append(f"The best of {len(signatures)} is flattered by being picked as the best.")
    return " ".join(cautions)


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
            "Worse than chance. Check that a higher score should mean "
            f"{result.cohort.classes[-1] if result.cohort.classes else 'a higher risk'}."
        )
