"""What a fit gives to a paper: the flow of patients, and one main figure with its legend."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from string import ascii_uppercase
from typing import TYPE_CHECKING, NamedTuple

from mirsieve.core.wording import counted
from mirsieve.report.content.blocks import Exhibit, exhibits_of
from mirsieve.report.content.sections import view_of
from mirsieve.report.figures.canvas import Chart, Drawing, as_drawing, composite, print_files
from mirsieve.report.figures.flow import Box, flow_diagram
from mirsieve.report.figures.levels import MOST_IN_A_CELL, marker_heat_map
from mirsieve.report.figures.panel import MOST_WEIGHTS, size_curve, stability, weights
from mirsieve.report.formatting import headcount

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result
    from mirsieve.study.cohort import Cohort

_MOST_REASONS = 5  # lines in the box of exclusions; rarer reasons are pooled


def exclusions(cohort: Cohort) -> dict[str, int]:
    """How many of the samples with expression values were left out, by reason."""
    rows = cohort.rows
    reasons = rows.loc[(rows["kind"] == "sample") & ~rows["used"], "reason"]
    return {str(reason): int(n) for reason, n in reasons.value_counts().items()}


def flow_boxes(result: Result) -> list[Box]:
    """The boxes of the flow diagram, in order. Every sample that was read ends in one of them."""
    cohort, view = result.cohort, view_of(result.outcome.measure.key)
    n_read = int((cohort.rows["kind"] == "sample").sum())
    measured = counted(cohort.expression.shape[1], "miRNA")
    kept_whole = "study" if result.by_study else "patient"
    repeats = f", {result.n_repeats} times over" if result.n_repeats > 1 else ""
    final = [f"{result.panel.model}, fitted to all who were analysed"]
    if result.holdout:
        final.append("and tested once on those held out")
    return [
        Box(f"{counted(n_read, 'sample')} measured", [measured]),
        *_exclusion_boxes(cohort),
        *_holdout_boxes(result),
        Box(f"Analysed: {headcount(cohort)}", [view.outcome_summary(result)]),
        Box("Nested cross-validation", [f"{result.n_folds} folds, split by {kept_whole}{repeats}"]),
        Box(f"Final panel: {counted(len(result.panel.mirnas), 'miRNA')}", final),
    ]


def _exclusion_boxes(cohort: Cohort) -> list[Box]:
    reasons = exclusions(cohort)
    if not reasons:
        return []
    counts = list(reasons.values())
    lines = [f"{reason} (n\xa0=\xa0{n:,})" for reason, n in reasons.items()]
    if len(lines) > _MOST_REASONS:
        n_named = _MOST_REASONS - 1
        lines[n_named:] = [f"other reasons (n = {sum(counts[n_named:]):,})"]
    return [Box(f"Left out: {counted(sum(counts), 'sample')}", lines, aside=True)]


def _holdout_boxes(result: Result) -> list[Box]:
    if (held := result.holdout) is None:
        return []
    details = [held.rule, view_of(result.outcome.measure.key).outcome_summary(held)]
    boxes = [Box(f"Held out: {headcount(held.cohort)}", details, aside=True)]
    if held.n_dropped:
        why = ["other samples of the patients held out"]
        boxes.append(Box(f"Not used: {counted(held.n_dropped, 'sample')}", why, aside=True))
    if held.n_unscored:
        why = ["held out, with too little measured"]
        boxes.append(Box(f"Not scored: {counted(held.n_unscored, 'sample')}", why, aside=True))
    return boxes


def flow(result: Result) -> Chart:
    """The flow of samples and patients, from those measured to the final panel."""
    return flow_diagram(flow_boxes(result))


def main_panels(result: Result) -> list[Exhibit]:
    """The main figure's four plots: the members, then the outcome's figures or the search's."""
    view, members = view_of(result.outcome.measure.key), _members_exhibit(result)
    exhibits = exhibits_of(view.sections(result))
    of_outcome = [exhibits[name] for name in view.MAIN_FIGURE if name in exhibits]
    return [members, *of_outcome, *search_exhibits(result).values()][:4]


def search_exhibits(result: Result) -> dict[str, Exhibit]:
    """The figures of the search that every fit has."""
    inner = (
        "Scored on training rows to choose the size, so it is no estimate of accuracy. The band "
        "holds the middle 80% of outer folds."
    )
    seldom = "A miRNA that is seldom chosen may be chance, or one of several that act alike."
    exhibits = (
        Exhibit("size_curve", "Score against panel size", partial(size_curve, result), inner),
        Exhibit("stability", "How often each miRNA was chosen", partial(stability, result), seldom),
    )
    return {exhibit.name: exhibit for exhibit in exhibits}


def _members_exhibit(result: Result) -> Exhibit:
    """The weights of a linear panel with one score, or else a heat map of the markers."""
    panel = result.panel
    if panel.linear_form() and len(panel.classes) <= 2:
        n_terms = len(panel.markers) + len(panel.clinical_terms)
        legend = "The change in score for one standard deviation (SD), with the others fixed."
        if n_terms > MOST_WEIGHTS:
            legend += f" The {MOST_WEIGHTS} largest of {n_terms} are shown."
        return Exhibit("weights", "Weights of the final panel", partial(weights, result), legend)
    legend = (
        "Each group's median, in standard deviations (SD) from the miRNA's mean, in the samples on "
        "which the miRNAs were chosen."
    )
    if len(panel.markers) > MOST_IN_A_CELL:
        legend += f" The first {MOST_IN_A_CELL} of {len(panel.markers)} are shown."
    draw = partial(marker_heat_map, result)
    return Exhibit("markers", "The final panel's markers", draw, legend)


def main_figure(result: Result) -> Chart:
    """A paper's figure, 180 mm wide: the panel's members, and how it did on unseen patients."""
    return composite([exhibit.draw for exhibit in main_panels(result)])


def main_legend(result: Result, panels: Sequence[Exhibit]) -> str:
    """A legend that stands alone. It says so if the result is not one to rely on."""
    view = view_of(result.outcome.measure.key)
    title = f"A panel of {counted(len(result.panel.mirnas), 'miRNA')} for {view.subject(result)}."
    if result.verdict.status != "signal":
        title += f" {result.verdict.headline}"
    parts = (
        f"({letter}) {exhibit.title}. {exhibit.legend}"
        for letter, exhibit in zip(ascii_uppercase, panels, strict=False)
    )
    return (
        f"{title} Performance is out of fold, from nested {result.n_folds}-fold cross-validation "
        f"in {headcount(result.cohort)} ({view.outcome_summary(result)}), with 95% intervals. "
        + " ".join(parts)
    )


class MainFigure(NamedTuple):
    """The main figure for the page, and its other files."""

    drawing: Drawing
    legend: str
    files: dict[str, bytes]


def finished_main_figure(result: Result) -> MainFigure:
    """Lay the main figure out once, and write it in each format."""
    panels = main_panels(result)
    figure, legend = composite([exhibit.draw for exhibit in panels]), main_legend(result, panels)
    files = print_files(figure, "main") | {"figures/main_legend.txt": f"{legend}\n".encode()}
    return MainFigure(as_drawing(figure), legend, files)
