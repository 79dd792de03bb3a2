"""The files of a fit: its page, with the figures and tables that `content` gives it."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from mirsieve.core.arrays import json_bytes
from mirsieve.core.errors import InputError, Spelling, reworded
from mirsieve.core.writing import csv_bytes
from mirsieve.mirnas import proper_names
from mirsieve.report.content import paper
from mirsieve.report.content.blocks import exhibits_of
from mirsieve.report.content.checklist import fit_checklist
from mirsieve.report.content.panel import equation_of, members_of
from mirsieve.report.content.sections import (
    fit_sections,
    view_of,
)
from mirsieve.report.figures.canvas import Chart, as_drawing, print_files, styled
from mirsieve.report.figures.levels import SCORE_THIRDS, box_plots, is_heat_map
from mirsieve.report.figures.panel import permutation
from mirsieve.report.rendering import compile_templates, page_files, spelling_for

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result
    from mirsieve.workflows.literature import Literature


@styled()
def fit_files(
    result: Result,
    *,
    command: str | None = None,
    literature: Literature | None = None,
    spelling: Spelling | None = None,
    wait_for_main: Callable[[], paper.MainFigure] | None = None,
) -> dict[str, bytes]:
    """report.html, panel.json (if it can be saved), predictions.csv, summary.json, checklist.csv.

    ``wait_for_main`` gives the main figure, if another process is drawing that meanwhile.
    """
    panel, view = result.panel, view_of(result.outcome.measure.key)
    spelling = spelling_for(spelling, command)

    files = {"summary.json": json_bytes(result.summary()), **panel_files(result)}
    is_saved = "panel.json" in files
    checklist = fit_checklist(result, saved=is_saved)
    files["checklist.csv"] = csv_bytes(checklist.map(reworded, spelling=spelling))

    tables = result.tables()
    if equation := equation_of(panel, result.cohort):
        tables["equation"] = equation.table

    sections = fit_sections(result)
    exhibits = exhibits_of(sections.in_order()) | paper.search_exhibits(result)
    if result.check("stability") is None:
        del exhibits["stability"]
    figures = {name: as_drawing(exhibit.draw()) for name, exhibit in exhibits.items()}
    figures["box_plots"] = as_drawing(box_plots(result))
    figures["flow"] = as_drawing(paper.flow(result))
    if result.permutation is not None:
        figures["permutation"] = as_drawing(permutation(result))
    main = wait_for_main() if wait_for_main else paper.finished_main_figure(result)

    page = page_files(
        "fit.html",
        result,
        figures | {"main": main.drawing},
        tables,
        command,
        literature,
        spelling=spelling,
        view=view,
        exhibits=exhibits,
        members=members_of(result),
        sections=sections,
        equation=equation,
        answers=view.answers(result),
        as_heat_map=is_heat_map(len(panel.classes or SCORE_THIRDS), len(panel.markers)),
        saved=is_saved,
        checklist=checklist,
    )
    return files | page | main.files | {"predictions.csv": csv_bytes(result.predictions)}


def warm_up() -> None:
    """Do now what would slow the first report: load miRBase, fonts, writers and templates."""
    compile_templates("layout.*", "parts.*", "report.css", "fit*", "check*")
    proper_names(["hsa-mir-21"])
    figure = Chart(figsize=(0.1, 0.1))
    with styled():
        for weight in ("normal", "bold"):
            figure.text(0, 0, "a", weight=weight)
    figure.svg()
    print_files(figure, "")


def panel_files(result: Result) -> dict[str, bytes]:
    """panel.json and panel.xlsx, for a panel that can have them."""
    files = {}
    with suppress(InputError):  # a scikit-learn classifier has no file
        files["panel.json"] = result.panel.to_json().encode()
    if result.panel.is_assay and result.cohort.units.direction_known:
        from mirsieve.report.workbook.sheets import workbook_bytes  # slow to import

        if book := workbook_bytes(result.panel):
            files["panel.xlsx"] = book
    return files
