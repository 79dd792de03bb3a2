"""The Results of a manuscript. Each number is formatted from the record that the report reads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from mirsieve.core.wording import counted, listed
from mirsieve.report.content.sections import view_of
from mirsieve.report.content.standard import marker_listing
from mirsieve.report.figures.classes import performance_of
from mirsieve.report.figures.survival import prognosis_of
from mirsieve.report.formatting import (
    display_names,
    fixed,
    headcount,
    p_value,
    percent,
    ratio,
    with_ci,
)
from mirsieve.report.manuscript import figures, tables
from mirsieve.report.manuscript.claims import (
    concerns,
    development_claim,
    validation_claim,
    warnings_by_cohort,
)
from mirsieve.report.manuscript.draft import Draft, ForAuthors
from mirsieve.report.manuscript.signatures import write_signature_results
from mirsieve.report.manuscript.standard import write_clinical_results, write_marker_results
from mirsieve.report.manuscript.wording import (
    called,
    for_journal,
    is_survival,
    sentence_case,
    table_of,
)

if TYPE_CHECKING:
    from mirsieve.evaluate.evaluation import Judged
    from mirsieve.evaluate.results import Result, ValidationResult
    from mirsieve.workflows.run import StudyResult


def write_results(draft: Draft, result: StudyResult) -> None:
    """Add the Results to the draft, with the tables and figures that they cite."""
    fit = result.fit
    draft.section("Results")
    _participants(draft, result)
    performance = _development(draft, result)
    _panel(draft, fit)
    if fit.verdict.status != "no evidence":
        write_marker_results(draft, fit)
    if result.validations:
        draft.subsection("Validation in other cohorts")
        for name, validation in result.validations.items():
            _validation(draft, name, validation, performance)
        shown = draft.cite(figures.replication_figure(result))
        draft.write(f"{shown} compares each marker's effect with its effect in development.")
    write_clinical_results(draft, result)
    if result.benchmark is not None:
        write_signature_results(draft, result.benchmark, fit)
    _data_checks(draft, result)


def headline(judged: Judged) -> str:
    """``the AUC was 0.75 (95% CI 0.70 to 0.79)``."""
    within = " within batches" if judged.within_batches else ""
    if judged.within_batches and judged.cohort.batches_are_studies:
        within = " within cohorts"
    return f"the {judged.outcome.measure.name}{within} was {with_ci(judged.performance.headline)}"


def holdout_headline(fit: Result) -> str:
    """A sentence with the final panel's headline in any held-out patients."""
    if (held := fit.holdout) is None:
        return ""
    return f"In the {counted(held.n_patients, 'held-out patient')}, {headline(held)}."


def headline_by_cohort(result: StudyResult) -> str:
    """A sentence with the headline in each of several development cohorts; otherwise nothing."""
    by_cohort = [
        f"{with_ci(judged.performance.headline)} in {name}"
        for name, judged in result.judged.items()
        if judged.cross_validated and judged is not result.fit
    ]
    how = "each cohort left out in turn" if result.fit.by_study else "the same predictions"
    return f"With {how}, it was {listed(by_cohort, 30)}." if by_cohort else ""


def _participants(draft: Draft, result: StudyResult) -> None:
    def described(judged: Judged) -> str:
        return f"{headcount(judged.cohort)} ({figures.outcome_summary(judged)})"

    tested = [f"{described(part)} in {called(name)}" for name, part in result.validations.items()]
    if result.fit.holdout:
        tested.insert(0, f"{described(result.fit.holdout)} who had been held out")
    n_excluded = sum(sum(tables.sample_flow(result, name)[1].values()) for name in result.as_read)
    if result.fit.holdout:
        n_excluded -= len(result.fit.holdout.cohort.patients)
    flow = draft.cite(figures.flow_figure(result), "flow exclusions")
    excluded = f"No sample with miRNA data was excluded ({flow})."
    if n_excluded:
        reasons = draft.cite(tables.flow_table(result), "flow exclusions")
        excluded = f"We excluded {counted(n_excluded, 'sample')} ({flow}, {reasons})."
    facts = "characteristics data" + " cohorts" * bool(tested)
    first_table = draft.cite(tables.characteristics_table(result), facts)
    draft.subsection("Participants")
    draft.write(
        f"Development used {described(result.fit)}.",
        f"The final panel was tested on {listed(tested, 30)}." if tested else "",
        excluded,
        f"{first_table} describes the patients.",
        "" if len(result.characteristics) else ForAuthors("add age, sex and stage to it."),
        ForAuthors("add those who were screened but never assayed, and any adverse events."),
        reports="numbers follow_up",
    )


def _development(draft: Draft, result: StudyResult) -> str:
    """Write how the search did in cross-validation, and return where performance is shown."""
    fit = result.fit
    has_signal = fit.verdict.status != "no evidence"
    table = draft.cite(tables.performance_table(result), "performance precision univariable")
    shown = f"{table}, {draft.cite(figures.performance_figure(result), 'univariable')}"
    test = "" if fit.permutation_p is None else f"; permutation {p_value(fit.permutation_p)}"
    by_study = headline_by_cohort(result)
    details = [
        f"In {name}, {clause}." if by_study else f"{sentence_case(clause)}."
        for name, judged in tables.each_cohort(result).items()
        if judged.cross_validated
        for clause in _beside_headline(judged)
    ]
    draft.subsection("Performance in development")
    draft.write(
        f"In nested cross-validation, {headline(fit)}{test} ({shown}).",
        by_study,
        development_claim(fit),
        *(details if has_signal else ()),
        reports="verdict" + " clusters" * bool(by_study) + " assumptions" * is_survival(fit),
    )
    draft.write(holdout_headline(fit))
    further = []
    if has_signal and (classes := tables.class_table(result)):
        further.append(f"{draft.cite(classes, 'performance')} gives the results for each class.")
    if counts := tables.cross_tabulation(result):
        label = draft.cite(counts, "cross_tabulation")
        further.append(f"{label} cross-tabulates the classifications with the reference standard.")
    if has_signal and (calibration := figures.calibration_figure(result)):
        further.append(f"{draft.cite(calibration)} shows calibration.")
    if has_signal and (subgroups := figures.subgroup_figure(fit)):
        further.append(f"{draft.cite(subgroups, 'subgroups')} shows performance in subgroups.")
    draft.write(*further)
    return shown


def _beside_headline(judged: Judged) -> Iterator[str]:
    """Clauses on what follows the AUC or C-index: rates or hazard ratios, and calibration."""
    if is_survival(judged):
        yield from _hazards(judged)
        return
    classes = judged.outcome.classes
    if len(classes) == 2 and judged.stacked.calls is not None:
        rates = performance_of(judged)
        yield (
            f"sensitivity was {with_ci(rates.sensitivity, percent)} and specificity "
            f"{with_ci(rates.specificity, percent)} at the panel's threshold"
        )
    elif len(classes) != 2:
        for number in view_of(judged.outcome.measure.key).numbers(judged)[1:]:
            if number.estimate.known:
                yield f"the {number.title.lower()} was {with_ci(number.estimate, number.write)}"
    metrics = judged.performance.metrics()
    calibration = [
        f"{term} was {with_ci(estimate, fixed)}"
        for term in ("slope", "intercept")
        if (estimate := metrics.get(f"calibration_{term}")) and estimate.known
    ]
    if calibration:
        yield f"the calibration {' and the '.join(calibration)}"


def _hazards(judged: Judged) -> Iterator[str]:
    prognosis = prognosis_of(judged)
    if not prognosis.hazard_ratio.known:
        return
    groups = ""
    if prognosis.group_hazard_ratio.known:
        groups = (
            f", and {with_ci(prognosis.group_hazard_ratio, ratio)} for the high-risk versus the "
            f"low-risk group (log-rank {p_value(prognosis.log_rank_p)})"
        )
    per_sd = with_ci(prognosis.hazard_ratio, ratio)
    yield f"the hazard ratio was {per_sd} per standard deviation (SD) of the score{groups}"
    p = prognosis.proportional_hazards_p
    if p < 0.05:
        yield f"hazards were not proportional ({p_value(p)}), so each ratio is an average"
    elif p >= 0.05:  # and not NaN
        yield f"there was no evidence against proportional hazards ({p_value(p)})"


def _panel(draft: Draft, fit: Result) -> None:
    panel = fit.panel
    markers, references = (
        listed(display_names(fit.cohort, names), 60) for names in (panel.markers, panel.references)
    )
    members = markers + (f", measured against {references}" if references else "")
    if panel.clinical:
        members += f", together with {listed((column.name for column in panel.clinical), 30)}"
    size = counted(len(panel.mirnas), "miRNA")
    if fit.verdict.status == "no evidence":
        draft.write(
            f"The search returned {size} ({members}). A search does so even in random data; they "
            "are listed only for completeness.",
            reports="members",
        )
        return
    equation = tables.equation_table(fit)
    draft.subsection("The panel")
    draft.write(
        f"The final panel comprised {size}: {members} ({draft.cite(figures.panel_figure(fit))}).",
        f"Its equation is given in {draft.cite(equation, 'model needs')}." if equation else "",
        _stability(fit) if figures.has_stability(fit) else "",
        reports="members",
    )


def _stability(fit: Result) -> str:
    frequencies = fit.stability.frequencies["frequency"].reindex(list(fit.panel.markers))
    n_often = int((frequencies >= 0.5).sum())
    return (
        f"Of its {counted(len(frequencies), 'marker')}, {n_often or 'none'} "
        f"{'was' if n_often < 2 else 'were'} selected in at least half of the cross-validation's "
        f"{fit.n_folds * fit.n_repeats} training sets."
    )


def _validation(draft: Draft, name: str, validation: ValidationResult, shown: str) -> None:
    markers, is_favourable = validation.markers, validation.verdict.status in ("holds", "weaker")
    absent = markers[markers["match"] == "absent"]
    how = ", with each marker restandardised within the cohort" if validation.standardised else ""
    lacking = ""
    if len(absent):
        lacking = (
            f"This cohort did not measure {listed(absent['name'], 50)}, which carried "
            f"{percent(absent['weight_share'].sum())} of the panel's weight."
        )
    overlap = "No patient was found to be shared with development."
    if not validation.external or validation.test.overlap.shared.any():
        overlap = for_journal(validation.test.independence)
    title = f"Association of each marker with the outcome, in {called(name)}"
    each_marker = table_of(marker_listing(validation), title, supplementary=True)
    platform, secondary = validation.check("platform"), ""
    if platform and (other_way := platform.summary.get("restandardised")):
        secondary = (
            "In a secondary analysis with each marker restandardised within the cohort, which "
            f"alters the equation, it was {with_ci(other_way)}."
        )
    draft.write(
        f"In {called(name)}{how}, {headline(validation)} ({shown}).",
        secondary,
        validation_claim(validation, name),
        *(f"{sentence_case(clause)}." for clause in _beside_headline(validation) if is_favourable),
        lacking,
        f"The direction of association was as in development for {int(markers['agrees'].sum())} "
        f"of the {counted(len(markers) - len(absent), 'marker')} measured.",
        overlap,
        f"{draft.cite(each_marker)} gives each marker's association." if is_favourable else "",
        reports="verdict",
    )


def _data_checks(draft: Draft, result: StudyResult) -> None:
    """Every warning: what it is about in the text, and what it found in a mark for the authors."""
    for position, (place, warnings) in enumerate(warnings_by_cohort(result).items()):
        if position == 0:
            draft.subsection("Checks of the data and the model")
        findings = " ".join(for_journal(warning.finding) for warning in warnings)
        draft.write(
            f"In {place}, checks raised concern about {concerns(warnings)}.",
            ForAuthors(f"resolve these findings, or report them in your own words. {findings}"),
        )
