"""The tables that have a column for each cohort, and that of the panel's members."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from mirsieve.core.estimate import Estimate
from mirsieve.evaluate.tables import MEDIAN, MISSING, OTHERS
from mirsieve.report.content.classes import by_class
from mirsieve.report.content.panel import equation_of
from mirsieve.report.content.paper import exclusions
from mirsieve.report.content.sections import view_of
from mirsieve.report.figures.classes import performance_of
from mirsieve.report.figures.survival import prognosis_of
from mirsieve.report.formatting import (
    NONE,
    TimeAxis,
    area,
    cell,
    fixed,
    heading,
    p_value,
    percent,
    ratio,
    significant,
    with_interval,
)
from mirsieve.report.manuscript.draft import Table
from mirsieve.report.manuscript.wording import called, for_journal, is_survival, sentence_case
from mirsieve.study.cohort import FollowUp

if TYPE_CHECKING:
    from mirsieve.evaluate.evaluation import Judged
    from mirsieve.evaluate.results import Result
    from mirsieve.study.cohort import Cohort
    from mirsieve.workflows.run import StudyResult

# The metrics of the table of performance, in order: each one's title, and how it is written.
_METRICS: dict[str, tuple[str, Callable[[float], str]]] = {
    "sensitivity": ("Sensitivity", percent),
    "specificity": ("Specificity", percent),
    "ppv": ("Positive predictive value", percent),
    "npv": ("Negative predictive value", percent),
    "balanced_accuracy": ("Balanced accuracy", percent),
    "mean_absolute_error": ("Mean absolute error", lambda error: significant(error, 3)),
    "rank_correlation": ("Rank correlation", fixed),
    "calibration_slope": ("Calibration slope", fixed),
    "calibration_intercept": ("Calibration intercept", fixed),
    "brier": ("Brier score", significant),
}
_LEVELS = {MEDIAN: "Median (IQR)", MISSING: "Missing", OTHERS: "Other"}


def _side_by_side(columns: Mapping[str, Mapping[str, str]], blank: str = NONE) -> list[list[str]]:
    """Rows from each cohort's cells by title. A row in which nothing is known is dropped."""
    titles = dict.fromkeys(
        title for cells in columns.values() for title, text in cells.items() if text != NONE
    )
    return [[title, *(cells.get(title, blank) for cells in columns.values())] for title in titles]


def each_cohort(result: StudyResult) -> dict[str, Judged]:
    """Each cohort's record, without that of several development cohorts together.

    Rates and calibration over cohorts with different mixes of patients describe none of them.
    """
    apart = {name: judged for name, judged in result.judged.items() if name in result.analysed}
    return apart if any(judged.cross_validated for judged in apart.values()) else result.judged


def _headings(result: StudyResult, names: Mapping[str, object]) -> list[str]:
    return [f"{name} ({result.role(name)})" for name in names]


def characteristics_table(result: StudyResult) -> Table:
    """Table 1: the patients of each cohort, their outcomes and their characteristics."""
    counts = {
        name: _counts(cohort) | _outcomes(cohort, result.judged.get(name))
        for name, cohort in result.analysed.items()
    }
    if all(cells["Samples"] == cells["Patients"] for cells in counts.values()):
        for cells in counts.values():
            del cells["Samples"]
    rows = _side_by_side(counts)
    for name, levels in result.characteristics.groupby(level=0, sort=False):
        rows.append([heading(name)])
        for (_, level), *texts in levels.itertuples():
            rows.append([_LEVELS.get(level, level), *(text or NONE for text in texts)])
    note = ""
    if len(result.characteristics):
        note = (
            "Characteristics are numbers (%) of patients, or the median and interquartile range "
            "(IQR)."
        )
    if any(NONE in row for row in rows):
        note += " A dash means not available."
    headings = ["Characteristic", *_headings(result, counts)]
    return Table("Characteristics of the cohorts", headings, rows, note.strip())


def _counts(cohort: Cohort) -> dict[str, str]:
    return {"Patients": cell(cohort.patients.nunique()), "Samples": cell(len(cohort.patients))}


def _outcomes(cohort: Cohort, judged: Judged | None) -> dict[str, str]:
    """The samples of each class; the events and follow-up; or the quantity's range."""
    if cohort.labels is not None:
        is_of = {name: cohort.labels == name for name in cohort.classes}
        return {
            f"{sentence_case(name)} samples": f"{cell(rows.sum())} ({percent(rows.mean())})"
            for name, rows in is_of.items()
        }
    if judged is None:
        return {}
    if not isinstance(cohort.numeric, FollowUp):
        observed = judged.predictions["observed"]
        title = f"{heading(judged.outcome.name)}, range"
        return {title: f"{cell(observed.min())} to {cell(observed.max())}"}
    prognosis = prognosis_of(judged)
    axis = TimeAxis.of(float(cohort.numeric.times.max()), cohort.numeric.unit)
    share = percent(prognosis.n_events / prognosis.n_patients)
    return {
        "Events": f"{cell(prognosis.n_events)} ({share})",
        "Median follow-up": axis.written(prognosis.median_follow_up),
    }


def flow_table(result: StudyResult) -> Table:
    """What became of every sample that was measured, in each cohort."""
    columns = {name: sample_flow(result, name) for name in result.as_read}
    measured = {name: {"Samples measured": cell(flow[0])} for name, flow in columns.items()}
    excluded = {
        name: {f"Not used: {for_journal(reason)}": cell(n) for reason, n in flow[1].items()}
        for name, flow in columns.items()
    }
    analysed = {
        name: {f"{title} analysed": n for title, n in reversed(_counts(cohort).items())}
        for name, cohort in result.analysed.items()
        if name in columns
    }
    rows = [*_side_by_side(measured), *_side_by_side(excluded, "0"), *_side_by_side(analysed)]
    headings = ["Number", *_headings(result, columns)]
    return Table("Flow of samples and patients", headings, rows, supplementary=True)


def sample_flow(result: StudyResult, name: str) -> tuple[int, dict[str, int]]:
    """How many of a cohort's samples were measured, and how many were not analysed, by reason."""
    as_read, reasons = result.as_read[name], exclusions(result.as_read[name])
    n_measured = len(as_read.patients) + sum(reasons.values())
    n_analysed = len(result.analysed[name].patients) if name in result.analysed else 0
    if n_others := len(as_read.patients) - n_analysed:
        why = "from a development patient, or too incomplete to score"
        if name not in result.validations:
            why = "from a patient who was held out" if result.fit.holdout else "not usable"
        reasons[why] = n_others
    return n_measured, reasons


def performance_table(result: StudyResult) -> Table:
    """Every cohort's estimates with their intervals."""
    fit, measure = result.fit, result.fit.outcome.measure.name
    columns = {name: _performance(judged) for name, judged in result.judged.items()}
    apart = each_cohort(result)
    for name in columns.keys() - apart.keys():
        columns[name] = {title: columns[name][title] for title in ("Patients", measure)}
    headings = [
        f"{name} ({'cross-validated' if judged.cross_validated else result.role(name)})"
        for name, judged in result.judged.items()
    ]
    rows = _side_by_side(columns)
    notes = ["Values in brackets are 95% confidence intervals."]
    if len(apart) < len(columns):
        notes.append(f"Only the {measure} is given for the development cohorts together.")
    if others := [name for name, judged in result.judged.items() if judged.stacked.calls is None]:
        notes.append(
            f"Only the ranking of patients could be assessed in {called(*others)}, as the "
            "panel's threshold and calibration do not carry over to another platform."
        )
    if any(NONE in row for row in rows):
        notes.append("A dash means not estimated.")
    if is_survival(fit):
        notes.append(
            "AUC, time-dependent area under the curve; HR, hazard ratio; SD, standard deviation."
        )
    elif fit.outcome.classes:
        notes.append("AUC, area under the receiver operating characteristic curve.")
    return Table("Performance of the panel", ["Measure", *headings], rows, " ".join(notes))


def _performance(judged: Judged) -> dict[str, str]:
    performance = judged.performance
    cells = {
        "Patients": cell(judged.n_patients),
        judged.outcome.measure.name: with_interval(performance.headline, area),
    }
    if is_survival(judged):
        prognosis = prognosis_of(judged)
        cells["HR per SD of the score"] = with_interval(prognosis.hazard_ratio, ratio)
        cells["HR, high versus low risk"] = with_interval(prognosis.group_hazard_ratio, ratio)
        if prognosis.group_hazard_ratio.known:
            cells["Log-rank test"] = p_value(prognosis.log_rank_p)
        for horizon in prognosis.horizons:
            cells[f"AUC at {horizon.name}"] = with_interval(horizon.auc)
    metrics = performance.metrics()
    for key, (title, write) in _METRICS.items():
        estimate = metrics.get(key)
        cells[title] = with_interval(estimate, write) if isinstance(estimate, Estimate) else NONE
        if key == "npv" and estimate is not None:
            cells["Prevalence assumed"] = percent(performance_of(judged).prevalence[1])
    return cells


def class_table(result: StudyResult) -> Table | None:
    """Of more than two classes, each against the rest in each cohort."""
    if len(result.fit.outcome.classes) <= 2:
        return None
    listings = {
        name: by_class(performance_of(judged, calls=False))
        for name, judged in each_cohort(result).items()
    }
    headings = list(dict.fromkeys(key for each in listings.values() for key in each.rows[0]))
    rows = []
    for name, listing in listings.items():
        rows += [[name], *([row.get(key, NONE) for key in headings] for row in listing.rows)]
    note = "Values in brackets are 95% confidence intervals. Predictive values are positive ones."
    return Table("Performance for each class versus the rest", headings, rows, note)


def cross_tabulation(result: StudyResult) -> Table | None:
    """The panel's calls against the true classes, wherever it made calls."""
    classes, rows = result.fit.outcome.classes, []
    for name, judged in each_cohort(result).items():
        if classes and (performance := performance_of(judged, calls=False)).has_calls:
            rows.append([name])
            for true_class, counts in zip(classes, performance.confusion, strict=True):
                rows.append([sentence_case(true_class), *map(cell, counts)])
    if not rows:
        return None
    note = "Each patient counts once in a class."
    if result.fit.n_repeats > 1:
        note += " Cross-validated counts are means over the repeats, rounded to whole patients."
    headings = ["Reference standard", *(f"Classified as {name}" for name in classes)]
    return Table("Classification against the reference standard", headings, rows, note, True)


def equation_table(fit: Result) -> Table | None:
    """The constants from which a reader can compute the score; None unless the model is linear."""
    if (equation := equation_of(fit.panel, fit.cohort)) is None:
        return None
    table = equation.table
    headings = ["Term", *map(heading, table.columns)]
    rows = [
        [sentence_case(term), *(significant(value, 5) for value in values)]
        for term, *values in table.itertuples()
    ]
    reading = view_of(fit.outcome.measure.key).answers(fit)["score"]
    note = f"The score is the sum of each term times its weight. {equation.terms} {reading}"
    return Table("Equation of the final panel", headings, rows, note, supplementary=True)
