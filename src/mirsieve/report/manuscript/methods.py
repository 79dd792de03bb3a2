"""The Methods of a manuscript: what was done, with a mark wherever only the authors know."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mirsieve.core.wording import counted, listed
from mirsieve.outcomes.intervals import INFLATION, UPWARD_INFLATION
from mirsieve.report.content.standard import standard_methods
from mirsieve.report.formatting import headcount
from mirsieve.report.manuscript.draft import Draft, ForAuthors, Text
from mirsieve.report.manuscript.wording import (
    aim,
    called,
    for_journal,
    is_survival,
    measure_in_full,
)
from mirsieve.study.values.units import SCALE_WORDS

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Checked, Result
    from mirsieve.workflows.run import StudyResult

# The checks of data quality, by what each looks for.
_QUALITY = {
    "batches": "batch effects",
    "technical": "confounding by recorded variables",
    "level": "differences in overall signal",
    "gaps": "outcome-related missing values",
    "spike_ins": "differences in spike-in controls",
    "haemolysis": "haemolysis",
    "outliers": "outlying profiles",
}
# The checks whose methods have a place of their own below.
_DESCRIBED_APART = ("permutation", "covariates", "studies")


def write_methods(draft: Draft, result: StudyResult) -> None:
    """Add the Methods to the draft."""
    fit = result.fit
    draft.section("Methods")
    _design(draft, result)
    draft.subsection("Outcome")
    draft.write(*_outcome(fit), reports="outcome")
    _measurement(draft, result)
    _development(draft, result)
    _external_validation(draft, result)
    if result.benchmark is not None:
        draft.subsection("Comparison with other signatures")
        source = ForAuthors("cite each signature, and say how these were chosen.")
        draft.write(for_journal(result.benchmark.methods), source)
    _statistics(draft, result)


def _design(draft: Draft, result: StudyResult) -> None:
    def cohorts(names: list[str]) -> str:
        sizes = (f"{called(name)} ({headcount(result.as_read[name])})" for name in names)
        return listed(sizes, 30)

    verb, target = aim(result.fit)
    developed, validated = (result.study.names(role) for role in ("development", "validation"))
    tested = f"The final panel was then tested in {cohorts(validated)}." if validated else ""
    draft.subsection("Study design and participants")
    draft.write(
        f"We searched for a small panel of microRNAs (miRNAs) to {verb} {target} in "
        f"{cohorts(developed)}.",
        tested or "No independent cohort was tested.",
        ForAuthors(
            "for each cohort give its source, setting, dates, eligibility criteria and treatments, "
            "whether collection was prospective and consecutive, and how its size was decided."
        ),
        ForAuthors("give the ethics approval and the form of consent."),
        reports="aim data sources",
    )


def _outcome(fit: Result) -> list[Text]:
    classes = fit.outcome.classes
    if is_survival(fit):
        return [
            f"The outcome was {aim(fit)[1]}. Patients without the event were censored at their "
            "last follow-up.",
            ForAuthors(
                "confirm the endpoint's name; define the event and the date from which time was "
                "counted."
            ),
        ]
    if not classes:
        how = ForAuthors("say how, when and in which unit it was measured, and whether blind.")
        return [f"The outcome was {fit.outcome.name}.", how]
    positive = f", with {classes[1]} counted as positive" if len(classes) == 2 else ""
    return [
        f"Each sample was classed as {listed(classes, 30, 'or')}{positive}.",
        ForAuthors(
            "describe the reference standard, why it was chosen, who applied it and when, and "
            "whether they were blind to the miRNA results."
        ),
    ]


def _measurement(draft: Draft, result: StudyResult) -> None:
    fit = result.fit
    tables = [
        f"{SCALE_WORDS[cohort.scale]} of {counted(cohort.expression.shape[1], 'miRNA')} ({name})"
        for name, cohort in result.as_read.items()
    ]
    shared = ""
    if len(result.study.names("development")) > 1:
        n_mirnas = counted(fit.cohort.expression.shape[1], "miRNA")
        shared = f"The development cohorts were joined on {n_mirnas}."
    looked_for = [
        _QUALITY[check.key]
        for check in fit.checks
        if check.key in _QUALITY and check.status != "skipped"
    ]
    gaps = ""
    if not fit.cohort.expression.isna().any(axis=None):
        gaps = "The development data had no missing miRNA values."
        if fit.levels.isna().any(axis=None):
            gaps = "A marker that was not detected was set below its lowest level."
    draft.subsection("miRNA measurement and preprocessing")
    draft.write(
        ForAuthors(
            "describe the specimens, their storage, RNA extraction, each assay and its quality "
            "control, any earlier processing, and whether the laboratory was blind to the outcome."
        ),
        f"The data analysed were {listed(tables, 30)}.",
        shared,
        for_journal(fit.methods_parts["preparation"]),
        gaps,
        f"The development data were checked for {listed(looked_for, 9)}." if looked_for else "",
        reports="preparation candidates quality gaps",
    )


def _development(draft: Draft, result: StudyResult) -> None:
    fit = result.fit
    draft.subsection("Panel development and internal validation")
    draft.write(
        fit.methods_parts["search"],
        for_journal(fit.methods_parts["outcome"]),
        reports="search balance output" + " assumptions" * is_survival(fit),
    )
    repeated = f", repeated {fit.n_repeats} times," if fit.n_repeats > 1 else ""
    design = f"nested, stratified {fit.n_folds}-fold cross-validation{repeated}"
    if fit.by_study:
        design = f"nested cross-validation in {fit.n_folds} folds of whole cohorts,"
    draft.write(
        f"Performance was estimated by {design} with all samples of a patient in one fold.",
        "Filtering, selection, tuning and calibration were repeated within each training set, and "
        "each sample was scored by a panel developed without it.",
        "Each cohort was treated as a batch." if fit.cohort.batches_are_studies else "",
        *_permutations(fit),
        *_methods_of_checks(fit),
        f"The final panel came from the same procedure in {headcount(fit.cohort)}.",
        _analyses_tried(fit),
        reports="validation scoring" + " clusters" * (fit.cohort.batches is not None),
    )


def _permutations(fit: Result) -> Iterator[str]:
    if (test := fit.permutation) is None:
        yield "No permutation test was run."
        return
    yield (
        f"To test for any association, selection and tuning were repeated on "
        f"{counted(test.n_permutations, 'permutation')} of the outcome, with the best "
        f"cross-validated {fit.outcome.terms.concordance} as the statistic. {test.shuffling}"
    )


def _methods_of_checks(result: Checked) -> list[str]:
    return [
        for_journal(check.methods) for check in result.checks if check.key not in _DESCRIBED_APART
    ]


def _analyses_tried(fit: Result) -> Text:
    n_tried = fit.provenance.options["analyses_tried"]
    if n_tried == 1:
        return ForAuthors("say whether this analysis was prespecified, and if others were tried.")
    return (
        f"This was one of {n_tried} analyses of these data; the confidence intervals and p values "
        "do not allow for the choice among them."
    )


def _external_validation(draft: Draft, result: StudyResult) -> None:
    if not result.validations:
        return
    draft.subsection("Validation in other cohorts")
    draft.write(
        "The panel's members and weights were fixed before it was applied to another cohort.",
        "Overlap with the development patients was sought by identifier and expression profile.",
        reports="scoring testing",
    )
    cohorts_by_method: dict[str, list[str]] = {}
    for name, validation in result.validations.items():
        method = " ".join(filter(None, _methods_of_checks(validation)))
        if (
            validation.cohort.scale == "ct"
            and result.panel.is_assay
            and not validation.standardised
        ):
            method += " A marker's level was the mean Ct of the references minus its own Ct."
        cohorts_by_method.setdefault(method, []).append(name)
    for method, names in cohorts_by_method.items():
        draft.write(f"In {called(*names)}, {method[:1].lower()}{method[1:]}")


def _statistics(draft: Draft, result: StudyResult) -> None:
    fit = result.fit
    draft.subsection("Statistical analysis")
    draft.write(
        f"The primary measure was {measure_in_full(fit)}.",
        *_intervals(result),
        reports="measures",
    )
    # A validation may have covariates although the fit has none.
    compared = (analysis.check("covariates") for analysis in (fit, *result.validations.values()))
    if fit.verdict.status != "no evidence":
        added_value = next((check.methods for check in compared if check), "")
        draft.write(for_journal(added_value), for_journal(standard_methods(fit)))
    versions, digest = fit.provenance.versions, fit.panel.sha256
    draft.write(
        "No adjustment was made for multiple comparisons.",
        f"Analyses used mirsieve {versions['mirsieve']} (Python {versions['python']}), with "
        f"random seed {fit.provenance.seed}.",
        f"The file of the final panel has the SHA-256 digest {digest}." if digest else "",
        reports="software",
    )


def _intervals(result: StudyResult) -> Iterator[Text]:
    fit = result.fit
    yield "For 95% confidence intervals (CIs) of accuracy, the patient was the independent unit."
    widened = (
        f"the variance multiplied by {INFLATION:g} ({UPWARD_INFLATION:g} for the upper limit) "
        "because training sets overlap; these factors were set by simulation."
    )
    if fit.outcome.measure.key == "r2":
        yield "Cross-validated CIs were widened because training sets overlap."
    else:
        yield (
            f"The cross-validated {fit.outcome.measure.name} is the mean over test folds. Its CI "
            f"is Newcombe's score interval, with {widened}"
        )
    if fit.by_study:
        yield (
            "To allow for variation between cohorts, the overall CI was further widened by "
            "Student's interval for the mean of the left-out cohorts."
        )
    if not fit.outcome.classes:
        return
    if result.validations or fit.holdout:
        yield (
            "For the final panel, the CI is DeLong's, or from a bootstrap of patients where they "
            "gave several samples, and no narrower than the score interval in small cohorts."
        )
    yield "Proportions have Wilson CIs, which were also widened after cross-validation."
    if len(fit.outcome.classes) == 2:
        yield "Predictive values are for the prevalence that is given with them."
        if not fit.recipe.prevalence:
            yield ForAuthors("that is this study's own mix; say what it is in the intended use.")
