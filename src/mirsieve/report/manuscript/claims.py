"""The sentences of a manuscript that claim something. Each follows from a verdict's status."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mirsieve.core.wording import listed
from mirsieve.report.figures.clinical import covariates_of
from mirsieve.report.manuscript.draft import ForAuthors, Text
from mirsieve.report.manuscript.wording import aim, called, panel_in_words, sentence_case
from mirsieve.workflows.run import PANEL

if TYPE_CHECKING:
    from mirsieve.evaluate.benchmark.result import Benchmark
    from mirsieve.evaluate.checks.base import Finding
    from mirsieve.evaluate.results import Checked, Result, ValidationResult
    from mirsieve.workflows.run import StudyResult

_PAST = {"distinguish": "distinguished", "predict": "predicted"}
# What a check's warning is about. Any other goes by the check's own title.
_CONCERNS = {
    "batches": "batch effects",
    "technical": "confounding by other recorded variables",
    "level": "differences in overall signal",
    "gaps": "missing values that follow the outcome",
    "studies": "differences between the cohorts",
    "brier": "the predicted probabilities",
    "target": "the threshold",
    "censoring": "unequal follow-up",
    "repeats": "repeated samples of one patient",
    "holdout": "performance in the held-out patients",
    "independence": "overlap with the development patients",
    "coverage": "markers that were not measured",
    "directions": "markers that changed direction",
    "stability": "the stability of the selection",
    "assays": "the reference miRNAs",
    "class_calls": "classes that were often assigned wrongly",
    "outliers": "outlying samples",
}


def title(result: StudyResult) -> list[Text]:
    """A title that names the kind of study, and a panel only if there is a signal."""
    fit, (verb, target) = result.fit, aim(result.fit)
    population = ForAuthors("add the population and the specimen.")
    if fit.verdict.status != "signal":
        return [f"A search for a microRNA panel to {verb} {target}", population]
    tested = "internal validation"
    if result.validations:
        is_external = all(validation.external for validation in result.validations.values())
        tested = "external evaluation" if is_external else "evaluation"
    size = panel_in_words(fit.panel, "microRNA")
    return [f"Development and {tested} of a panel of {size} to {verb} {target}", population]


def development_claim(fit: Result) -> str:
    """What the cross-validation shows."""
    verb, target = aim(fit)
    if fit.verdict.status == "no evidence":
        return f"There was no evidence that miRNA levels {verb} {target} in these data."
    if fit.verdict.status != "signal":
        return f"The result in development was {fit.verdict.status}: {fit.verdict.reason}."
    claim = f"the panel {_PAST[verb]} {target} better than chance in cross-validation"
    if fit.by_study and fit.performance.headline.low <= fit.outcome.measure.chance:
        claim = (
            f"the panel {_PAST[verb]} {target} better than chance in each left-out cohort, "
            "although these were too few or too unlike to estimate its mean performance in others"
        )
    return _qualified(claim, fit)


def validation_claim(validation: ValidationResult, *names: str) -> str:
    """What a validation shows of the cohorts named. Without calls, only how patients are ranked."""
    status, name = validation.verdict.status, called(*names)
    if status == "inconclusive":
        return f"The result in {name} was inconclusive: {validation.verdict.reason}."
    if status == "fails":
        return f"The panel failed to validate in {name}."
    what = "performance" if validation.stacked.calls is not None else "discrimination"
    claim = f"the panel's {what} was maintained in {name}"
    if status == "weaker":
        claim = (
            f"in {name}, the panel's {what} was better than chance but lower than in development"
        )
    return _qualified(claim, validation)


def signature_claims(benchmark: Benchmark) -> list[str]:
    """Which signatures the reference is shown to beat or trail, where, and any exception."""
    names_by_finding: dict[tuple[tuple[str, ...], str, str], list[str]] = {}
    for difference in benchmark.paired:
        name = "the panel" if difference.signature == PANEL else difference.signature
        if (gap := difference.summary.estimate).known:
            relation = "performed better than" if gap.high < 0 else "was not shown to differ from"
            relation = "performed worse than" if gap.low > 0 else relation
            behind = [cohort for cohort, each in difference.by_cohort.items() if each.low > 0]
            but = ""
            if behind and gap.low <= 0:
                but = f"; it performed worse in {called(*behind)}"
                if not set(behind) & set(difference.independent):
                    but += ", where the comparison was not independent"
            names_by_finding.setdefault((difference.independent, relation, but), []).append(name)
    reference = benchmark.reference
    subject = "the panel" if reference == PANEL else f"the signature {reference}"
    claims = [
        f"{'Over' if len(cohorts) > 1 else 'In'} {called(*cohorts)}, {subject} {relation} "
        f"{listed(names, 8)}{but}."
        for (cohorts, relation, but), names in names_by_finding.items()
    ]
    if benchmark.results[PANEL].conclusion == "not above random":
        claims.append("The panel was not shown to outperform random signatures.")
    return claims


def conclusions(result: StudyResult) -> list[str]:
    """Every claim of the study, and what is still needed before the panel could be used."""
    claims = [development_claim(result.fit)]
    alike: dict[str, list[str]] = {}  # the cohorts of which the same is claimed
    for name, validation in result.validations.items():
        alike.setdefault(validation_claim(validation, ""), []).append(name)
    claims += [validation_claim(result.validations[names[0]], *names) for names in alike.values()]
    if result.fit.verdict.status == "no evidence":
        return [*claims, "The selected miRNAs should not be regarded as biomarkers."]
    if result.benchmark is not None:
        claims += signature_claims(result.benchmark)
    if not result.validations:
        return [*claims, "The panel has not been tested in an independent cohort."]
    return claims


def analyses(result: StudyResult) -> dict[str, Checked]:
    """The fit and each validation, by the words that follow "in"."""
    validations = {called(name): validation for name, validation in result.validations.items()}
    return {"development": result.fit, **validations}


def warnings_by_cohort(result: StudyResult) -> dict[str, list[Finding]]:
    """The warnings of each analysis that has any. The permutation test is reported by itself."""
    warnings = {
        place: [c for c in part.checks if c.status == "warning" and c.key != "permutation"]
        for place, part in analyses(result).items()
    }
    return {place: findings for place, findings in warnings.items() if findings}


def concerns(warnings: Sequence[Finding]) -> str:
    """What some warnings are about."""
    return listed((_CONCERNS.get(check.key, check.title.lower()) for check in warnings), 20)


def limitations(result: StudyResult) -> list[str]:
    """What this design cannot show, whatever its figures."""
    ranked_only, guided = [], []
    for name, validation in result.validations.items():
        ranked_only += [name] if validation.stacked.calls is None else []
        guided += [name] if validation.test.overlap.guided.any() else []
    sentences = [
        f"The results in {place} are qualified by concern about {concerns(warnings)}."
        for place, warnings in warnings_by_cohort(result).items()
    ]
    if ranked_only:
        sentences.append(
            f"The panel's threshold and calibration were not tested in {called(*ranked_only)}, "
            "and would have to be set afresh on that platform."
        )
    if guided:
        sentences.append(
            f"The miRNA levels of {called(*guided)}, though not the outcomes, guided the choice "
            "of candidates, so the panel may suit those data better than others."
        )
    if any(check.key == "technical" and check.status == "skipped" for check in result.fit.checks):
        sentences.append("Batches were not recorded, so their effects could not be excluded.")
    parts = analyses(result)
    if unadjusted := [place for place, part in parts.items() if not part.check("covariates")]:
        where = f" in {listed(unadjusted, 30)}" if len(unadjusted) < len(parts) else ""
        sentences.append(f"The panel was not compared with clinical variables{where}.")
    return sentences


def added_value_claim(result: Checked) -> str:
    """A clause on the clinical variables. An association is not yet a gain in accuracy."""
    models = covariates_of(result)
    names = listed(models.names, 30)
    if not models.added.adds:
        return f"the miRNAs were not shown to add to {names}"
    modest = "" if models.gain.low > 0 else ", though a gain in accuracy was not established"
    return f"the miRNAs carried information beyond {names}{modest}"


def _qualified(claim: str, result: Checked) -> str:
    """A favourable claim with the conditions and qualifiers that its verdict has."""
    conditions = [check.condition for check in result.checks if check.condition]
    qualifiers = [_qualifier(check, result) for check in result.checks if check.qualifier]
    return sentence_case("; ".join([", ".join([*conditions, claim]), *qualifiers])) + "."


def _qualifier(check: Finding, result: Checked) -> str:
    if check.key == "covariates":
        return added_value_claim(result)
    if check.key == "class_calls":
        return f"most samples classified as {listed(check.summary, 8, 'or')} were of another class"
    return check.qualifier
