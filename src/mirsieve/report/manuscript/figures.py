"""Which figures a study has, and their legends. `report.figures` draws them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from mirsieve.core.wording import counted, listed
from mirsieve.report.content.blocks import Exhibit, exhibits_of
from mirsieve.report.content.paper import main_panels, search_exhibits
from mirsieve.report.content.sections import marker_section, subgroup_section, view_of
from mirsieve.report.figures.cohorts import cohort_forest, cohort_rocs
from mirsieve.report.figures.flow import Box, flow_diagram
from mirsieve.report.figures.survival import kaplan_meier, prognosis_of
from mirsieve.report.formatting import headcount
from mirsieve.report.manuscript.draft import Figure
from mirsieve.report.manuscript.tables import each_cohort, sample_flow
from mirsieve.report.manuscript.wording import called, figure_of, for_journal, is_survival

if TYPE_CHECKING:
    from mirsieve.evaluate.evaluation import Judged
    from mirsieve.evaluate.results import Result
    from mirsieve.workflows.run import StudyResult

_MOST_PLOTS = 4  # in one figure, which then still fits a page with its legend
_FEWEST_SETS = 5  # as in one repeat of the default cross-validation


def flow_figure(result: StudyResult) -> Figure:
    """From the samples measured to the final panel, and on to where it was tested."""
    fit, developed = result.fit, result.study.names("development")
    flows = {name: sample_flow(result, name) for name in result.as_read}
    measured = [f"{name}: {counted(flows[name][0], 'sample')}" for name in developed]
    boxes = [Box("Development: samples measured", measured)]
    excluded = [
        f"{name}: {for_journal(reason)} (n\xa0=\xa0{n:,})"
        for name in developed
        for reason, n in flows[name][1].items()
    ]
    boxes += [Box("Not used for development", excluded, aside=True)] if excluded else []
    folds = f"{fit.n_folds} folds, split by {'cohort' if fit.by_study else 'patient'}"
    boxes += [
        Box(f"Analysed: {headcount(fit.cohort)}", [outcome_summary(fit)]),
        Box("Nested cross-validation", [folds]),
        Box(f"Final panel: {counted(len(fit.panel.mirnas), 'miRNA')}"),
    ]
    for name, judged in result.judged.items():
        if judged.cross_validated:
            continue
        details = [f"Analysed: {headcount(judged.cohort)}", outcome_summary(judged)]
        if name in flows:
            n_measured, reasons = flows[name]
            details[:0] = [f"{n_measured:,} samples measured, {sum(reasons.values()):,} excluded"]
        boxes.append(Box(f"Tested in {name}", details, aside=True))
    legend = "The flow begins with the samples for which miRNA data were available."
    return Figure("Flow of samples and patients", partial(flow_diagram, boxes), legend)


def outcome_summary(judged: Judged) -> str:
    """The samples of each class, the events and follow-up, or the range of a quantity."""
    if (labels := judged.cohort.labels) is not None:
        return listed((f"{(labels == name).sum():,} {name}" for name in judged.cohort.classes), 8)
    return view_of(judged.outcome.measure.key).outcome_summary(judged)


def cohort_plots(result: StudyResult) -> list[Exhibit]:
    """The cohorts together: their ROC curves, Kaplan-Meier curves or predictions, and a forest."""
    fit, judged = result.fit, result.judged
    if len(fit.outcome.classes) > 2 and len(judged) == 1:
        plots = [_exhibits(fit)["roc"]]  # which has a curve for each class
    elif fit.outcome.classes:
        plots = [_rocs(result)]
    elif is_survival(fit):
        plots = [
            Exhibit(f"kaplan_meier_{number}", name, partial(kaplan_meier, cohort), "")
            for number, (name, cohort) in enumerate(_whole_cohorts(result).items(), 1)
            if prognosis_of(cohort).groups
        ]
    else:
        plots = [
            replace(plot, name=f"{plot.name}_{number}", title=name)
            for number, (name, cohort) in enumerate(_whole_cohorts(result).items(), 1)
            for plot in list(_exhibits(cohort).values())[:1]
        ]
    if len(judged) > (2 if fit.outcome.classes else 1):  # two ROC curves' legend has as much
        legend = "Lines are 95% intervals, and the dashed line is chance."
        title = f"{fit.outcome.measure.name} in each cohort"
        plots.append(Exhibit("cohorts", title, partial(cohort_forest, judged), legend))
    return plots


def _whole_cohorts(result: StudyResult) -> dict[str, Judged]:
    """The development data as one, and each cohort in which the final panel was tested."""
    return {
        name: judged
        for name, judged in result.judged.items()
        if judged is result.fit or not judged.cross_validated
    }


def _rocs(result: StudyResult) -> Exhibit:
    judged = each_cohort(result)
    judged = {name: cohort for name, cohort in judged.items() if cohort.performance.headline.known}
    judged = judged or _whole_cohorts(result)
    legend = (
        "Each cohort is named with its AUC (95% interval). Dashed curves pool the test folds of "
        "the cross-validation, whose AUC is the mean over folds."
    )
    if not all(cohort.cross_validated for cohort in judged.values()):
        legend += " Solid curves are of the final panel."
    if len(result.fit.outcome.classes) > 2:
        legend += " Curves are means over the classes, each against the rest."
    if any(cohort.within_batches for cohort in judged.values() if cohort is result.fit):
        legend += " Samples are compared within batches."
    return Exhibit("cohort_rocs", "ROC curves", partial(cohort_rocs, judged), legend)


def performance_figure(result: StudyResult) -> Figure:
    """The paper's main figure."""
    fit, plots = result.fit, cohort_plots(result)
    closing = ""
    if is_survival(fit):
        closing = (
            "Kaplan-Meier estimates with 95% CIs; ticks mark censoring. In development, each "
            "patient's risk group came from a panel and a cut point derived without that patient, "
            "in the first repeat of the cross-validation."
        )
        if len(_whole_cohorts(result)) > 1:
            closing += " Elsewhere the final panel's own cut point was used."
    what = "Survival by risk group" if is_survival(fit) else "Performance of the panel"
    return figure_of(what, plots or [search_exhibits(fit)["size_curve"]], closing, titled=True)


def _exhibits(judged: Judged) -> dict[str, Exhibit]:
    return exhibits_of(view_of(judged.outcome.measure.key).sections(judged))


def calibration_figure(result: StudyResult) -> Figure | None:
    """Calibration in each cohort where the panel's predictions apply."""
    plots = []
    for name, judged in each_cohort(result).items():
        exhibits = _exhibits(judged)
        if plot := exhibits.get("calibration") or exhibits.get("survival_calibration"):
            plots.append(replace(plot, title=name))
    if not plots:
        return None
    title = f"Calibration in {called(*(plot.title for plot in plots[:_MOST_PLOTS]))}"
    return figure_of(title, plots[:_MOST_PLOTS], supplementary=True, titled=True)


def subgroup_figure(fit: Result) -> Figure | None:
    """The cross-validated headline by sex, age, site and any named column."""
    if (section := subgroup_section(fit)) is None:
        return None
    plots = list(exhibits_of([section]).values())
    return figure_of("Cross-validated performance in subgroups", plots, supplementary=True)


def has_stability(fit: Result) -> bool:
    """Whether there were enough training sets to say how often a miRNA is selected."""
    return fit.check("stability") is not None and fit.n_folds * fit.n_repeats >= _FEWEST_SETS


def panel_figure(fit: Result) -> Figure:
    """The panel's members, and how often the cross-validation chose each."""
    plots = [main_panels(fit)[0]]
    if has_stability(fit):
        legend = "The miRNAs selected most often are shown."
        plots.append(replace(search_exhibits(fit)["stability"], legend=legend))
    return figure_of("The final panel", plots)


def replication_figure(result: StudyResult) -> Figure:
    """Each marker's effect in each validation cohort, beside its effect in development."""
    plots = [
        replace(plot, title=name, legend="")
        for name, validation in result.validations.items()
        for plot in exhibits_of([marker_section(validation)]).values()
    ]
    legend = (
        "Each marker's difference in mean level between the outcome groups, in standard "
        "deviations of its own cohort. Squares and their 95% CIs are from the validation cohort; "
        "rings are from development, where selection inflates the effects."
    )
    title = f"Effects of the markers in {listed(list(result.validations)[:_MOST_PLOTS])}"
    return figure_of(title, plots[:_MOST_PLOTS], legend, supplementary=True, titled=True)
