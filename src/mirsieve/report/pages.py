"""The files of every other result that has a page, as bytes by name.

The same result gives the same bytes. ``command`` is the line that repeats the run, for the page to
quote. ``spelling`` is how the page names options; see `rendering.spelling_for`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from mirsieve.core.arrays import json_bytes
from mirsieve.core.errors import Spelling
from mirsieve.core.writing import csv_bytes
from mirsieve.report import plot
from mirsieve.report.content.blocks import ReportSection, exhibits_of
from mirsieve.report.content.panel import equation_of
from mirsieve.report.content.sections import (
    marker_section,
    recalibration_changes,
    validation_sections,
    view_of,
)
from mirsieve.report.content.studies import ranked_studies_section
from mirsieve.report.figures.canvas import Chart, styled
from mirsieve.report.figures.forest import both_cohorts
from mirsieve.report.figures.ranking import FALSE_DISCOVERY_RATE, effects
from mirsieve.report.rendering import page_files
from mirsieve.report.workbook.sheets import workbook_bytes

if TYPE_CHECKING:
    from mirsieve.evaluate.results import ValidationResult
    from mirsieve.workflows.compare import Comparison
    from mirsieve.workflows.explore import Exploration
    from mirsieve.workflows.literature import Literature
    from mirsieve.workflows.rank_result import RankResult
    from mirsieve.workflows.recalibrate import Recalibration


@styled()
def validation_files(
    result: ValidationResult, *, command: str | None = None, spelling: Spelling | None = None
) -> dict[str, bytes]:
    """report.html, summary.json and predictions.csv."""
    sections = validation_sections(result)
    figures = {"both_cohorts": both_cohorts(result)}
    return _other_cohort_files(
        "validate.html", result, sections, result.tables(), command, spelling, figures
    )


@styled()
def recalibration_files(
    result: Recalibration, *, command: str | None = None, spelling: Spelling | None = None
) -> dict[str, bytes]:
    """The new panel.json, report.html, summary.json and predictions.csv."""
    panel, view = result.panel, view_of(result.outcome.measure.key)
    files = {"panel.json": panel.to_json().encode()}
    if development := panel.development():
        files |= development.files(panel)
    if panel.direction_known and (book := workbook_bytes(panel)):
        files["panel.xlsx"] = book
    tables = result.tables()
    if equation := equation_of(panel, result.cohort):
        tables["equation"] = equation.table
    sections = [*view.sections(result), marker_section(result)]
    return files | _other_cohort_files(
        "recalibrate.html",
        result,
        sections,
        tables,
        command,
        spelling,
        {},
        change=recalibration_changes(result),
    )


def _other_cohort_files(
    template: str,
    result: ValidationResult | Recalibration,
    sections: Sequence[ReportSection],
    tables: Mapping[str, pd.DataFrame],
    command: str | None,
    spelling: Spelling | None,
    figures: Mapping[str, Chart],
    **context: object,
) -> dict[str, bytes]:
    """What a validation and a recalibration both write."""
    view = view_of(result.outcome.measure.key)
    charts = {name: exhibit.draw() for name, exhibit in exhibits_of(sections).items()}
    files = {
        "predictions.csv": csv_bytes(result.predictions),
        "summary.json": json_bytes(result.summary()),
    }
    return files | page_files(
        template,
        result,
        {**figures, **charts},
        tables,
        command,
        None,
        spelling=spelling,
        view=view,
        sections=sections,
        numbers=[number for number in view.numbers(result) if number.estimate.known],
        **context,
    )


def rank_files(
    result: RankResult,
    *,
    mirnas: Sequence[str] = (),
    command: str | None = None,
    literature: Literature | None = None,
    spelling: Spelling | None = None,
) -> dict[str, bytes]:
    """ranking.csv, and report.html with box plots of the top miRNAs or of the ``mirnas`` named."""
    figures = {"volcano": plot.volcano(result)}
    if result.cohort.classes:
        figures["box_plots"] = plot.box_plots(result, mirnas)
    else:
        figures["effects"] = effects(result, mirnas)
    if studies := ranked_studies_section(result):
        figures |= {name: exhibit.draw() for name, exhibit in exhibits_of([studies]).items()}
    return {"ranking.csv": csv_bytes(result.table)} | page_files(
        "rank.html",
        result,
        figures,
        {} if result.by_study is None else {"by_study": result.by_study},
        command,
        literature,
        spelling=spelling,
        mirnas=mirnas,
        studies=studies,
        as_heat_map="box_plots" in figures and not figures["box_plots"].in_strips,
        rate=FALSE_DISCOVERY_RATE,
    )


def explore_files(
    result: Exploration, *, command: str | None = None, spelling: Spelling | None = None
) -> dict[str, bytes]:
    """report.html, with the tables behind its figures."""
    plots = [plot.heat_map, plot.most_expressed, plot.variation, plot.depth]
    figures = {draw.__name__: draw(result) for draw in plots}
    for by in ("class", "batch"):
        if by in result.samples:
            figures[f"pca_by_{by}"] = plot.pca(result, by)
    tables = {
        "samples": result.samples.rename_axis("sample"),
        "components": result.components.rename_axis("component"),
        "heat_map": result.heat_map,
        "most_expressed": result.most_expressed_by_class,
        "variation": result.variation.to_frame(),
    }
    return page_files("explore.html", result, figures, tables, command, None, spelling=spelling)


def compare_files(
    result: Comparison,
    *,
    command: str | None = None,
    literature: Literature | None = None,
    spelling: Spelling | None = None,
) -> dict[str, bytes]:
    """report.html, compare.csv and summary.json."""
    figures, tables = {"ladder": plot.ladder(result)}, {}
    for name, model in result.rungs.items():
        figures[f"{name}_confusion"] = plot.confusion(model)
        if model.tuning is not None:
            figures[f"{name}_tuning"], tables[f"{name}_tuning"] = plot.tuning(model), model.tuning
    table, nested = result.table(), result.nested_auc
    summary = {
        "n_samples": len(result.cohort.patients),
        "n_patients": result.cohort.patients.nunique(),
        "classes": result.cohort.classes,
        "verdict": result.verdict,
        "best": result.best.name,
        "nested_auc": nested.value,
        "nested_auc_interval": [nested.low, nested.high],
        "folds": result.n_folds,
        "repeats": result.n_repeats,
        "seed": result.seed,
        "models": table.to_dict("index"),
    }
    files = {"compare.csv": csv_bytes(table), "summary.json": json_bytes(summary)}
    return files | page_files(
        "compare.html", result, figures, tables, command, literature, spelling=spelling
    )
