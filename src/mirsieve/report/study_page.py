"""The files of a whole study: one page, the manuscript, the panel, and every figure and table."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from mirsieve.core.arrays import json_bytes
from mirsieve.core.errors import Spelling
from mirsieve.core.writing import csv_bytes
from mirsieve.report.content.benchmark import (
    added_value_section,
    cohort_listing,
    comparison_section,
    forest_exhibit,
)
from mirsieve.report.content.blocks import Exhibit, Listing, ReportSection, exhibits_of
from mirsieve.report.content.panel import equation_of
from mirsieve.report.content.paper import main_panels, search_exhibits
from mirsieve.report.content.sections import fit_sections, validation_sections, view_of
from mirsieve.report.figures.canvas import print_files, styled
from mirsieve.report.fit_page import panel_files
from mirsieve.report.formatting import cell, display_names, with_interval
from mirsieve.report.manuscript.claims import signature_claims
from mirsieve.report.manuscript.draft import Draft, Figure, Table
from mirsieve.report.manuscript.figures import cohort_plots
from mirsieve.report.manuscript.paper import manuscript
from mirsieve.report.manuscript.tables import characteristics_table, performance_table
from mirsieve.report.manuscript.word import word_file
from mirsieve.report.rendering import page_files

if TYPE_CHECKING:
    from mirsieve.workflows.run import StudyResult

_LONGEST_FOLDER = 40  # characters of a cohort's name in that of its folder


@styled()
def study_files(
    result: StudyResult, *, command: str | None = None, spelling: Spelling | None = None
) -> dict[str, bytes]:
    """report.html, manuscript.docx, checklist.csv, the panel, summary.json and predictions.csv."""
    fit = result.fit
    draft, checklist = manuscript(result)
    files = _manuscript_files(draft) | panel_files(fit)
    if "panel.json" in files and (development := fit.panel.development()):
        files |= development.files(fit.panel)
    files["checklist.csv"] = csv_bytes(checklist)
    files["summary.json"] = json_bytes(result.summary())
    files["predictions.csv"] = csv_bytes(fit.predictions)

    plots, sections = cohort_plots(result), _sections(result)
    exhibits = exhibits_of(section for group in sections.values() for section in group)
    exhibits |= {plot.name: plot for plot in plots}
    return files | page_files(
        "study.html",
        result,
        {name: exhibit.draw() for name, exhibit in exhibits.items()},
        _tables(result),
        command,
        None,
        spelling=spelling,
        subject=view_of(fit.outcome.measure.key).subject(fit),
        overview=_overview(result),
        against_others=signature_claims(result.benchmark) if result.benchmark else [],
        markers=display_names(fit.cohort, fit.panel.markers),
        references=display_names(fit.cohort, fit.panel.references),
        plots=plots,
        sections=sections,
        checked={"Development": fit, **result.validations},
        characteristics=_listing(characteristics_table(result)),
        performance=_listing(performance_table(result)),
    )


def _manuscript_files(draft: Draft) -> dict[str, bytes]:
    """manuscript.docx, and each of its figures as the PDF and PNG files that journals ask for."""
    files: dict[str, bytes] = {}
    pictures = {}
    for exhibit, label in draft.exhibits.items():
        if isinstance(exhibit, Figure):
            name = label.replace(" ", "_")
            files |= print_files(exhibit.draw(), name)
            pictures[exhibit] = files[f"figures/{name}.png"]
    return {"manuscript.docx": word_file(draft, pictures), **files}


def _folders(result: StudyResult) -> dict[str, str]:
    """For each validation cohort, a name that is safe and distinct on any file system."""
    return {
        name: f"validation_{number}_{re.sub('[^A-Za-z0-9]+', '_', name)[:_LONGEST_FOLDER]}"
        for number, name in enumerate(result.validations, 1)
    }


def _tables(result: StudyResult) -> dict[str, pd.DataFrame]:
    """The fit's tables under their usual names, and the others' in a folder each."""
    fit = result.fit
    tables = fit.tables() | {"cohorts": result.table}
    if len(result.characteristics):
        tables["characteristics"] = result.characteristics
    if equation := equation_of(fit.panel, fit.cohort):
        tables["equation"] = equation.table
    for name, folder in _folders(result).items():
        validation = result.validations[name]
        cohort_tables = validation.tables() | {"input_rows": validation.cohort.rows}
        cohort_tables["predictions"] = validation.predictions
        tables |= {f"{folder}/{key}": table for key, table in cohort_tables.items()}
    if result.benchmark is not None:
        compared = result.benchmark.tables() | {"predictions": result.benchmark.predictions}
        tables |= {f"benchmark/{key}": table for key, table in compared.items()}
    return tables


def _sections(result: StudyResult) -> dict[str, list[ReportSection]]:
    """What the separate commands' pages show, under the title of each one's fold."""
    fit = result.fit
    search = search_exhibits(fit)
    if fit.check("stability") is None:
        del search["stability"]
    panel = ReportSection("panel", "The panel", [main_panels(fit)[0], *search.values()])
    sections = {"Development": [*fit_sections(fit).in_order(), panel]}
    for name, folder in _folders(result).items():
        sections[name] = _prefixed(validation_sections(result.validations[name]), folder)
    if (benchmark := result.benchmark) is not None:
        headline = benchmark.verdict.headline
        text = " ".join([*benchmark.verdict.sentences, *benchmark.warnings])
        by_cohort = [
            replace(cohort_listing(benchmark, signature), title=name)
            for name, signature in benchmark.results.items()
        ]
        blocks: list[Exhibit | Listing] = [forest_exhibit(benchmark), *by_cohort]
        first = ReportSection("signatures", "In each cohort", blocks, text, gist=headline)
        others = comparison_section(benchmark), added_value_section(benchmark)
        sections["Other signatures"] = _prefixed([first, *filter(None, others)], "benchmark")
    return sections


def _prefixed(sections: Sequence[ReportSection], folder: str) -> list[ReportSection]:
    """The sections with anchors and figure files that no other cohort's have."""
    return [
        replace(
            section,
            key=f"{folder}_{section.key}",
            blocks=[
                replace(block, name=f"{folder}/{block.name}")
                if isinstance(block, Exhibit)
                else block
                for block in section.blocks
            ],
        )
        for section in sections
    ]


def _overview(result: StudyResult) -> Listing:
    """Each cohort's headline."""
    rows = [
        {
            "Cohort": name + "*" * judged.cross_validated,
            "Patients": cell(judged.n_patients),
            judged.outcome.measure.name: with_interval(judged.performance.headline),
        }
        for name, judged in result.judged.items()
    ]
    return Listing("How well", rows, "With 95% intervals. *Development, cross-validated.")


def _listing(table: Table) -> Listing:
    """A table of the manuscript, for the page."""
    rows = [dict(zip(table.headings, row, strict=False)) for row in table.rows]
    return Listing(table.title, rows, table.note)
