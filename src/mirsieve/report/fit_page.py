"""A fit's page, with its figures and tables."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from mirsieve.core.arrays import json_bytes
from mirsieve.core.errors import InputError, Spelling, reworded
from mirsieve.core.writing import csv_bytes
from mirsieve.mirnas import proper_names
from mirsieve.report.beside import beside
from mirsieve.report.content import paper
from mirsieve.report.content.blocks import exhibits_of
from mirsieve.report.content.checklist import fit_checklist
from mirsieve.report.content.panel import equation_of, members_of
from mirsieve.report.content.sections import (
    clinical_section,
    holdout_section,
    subgroup_section,
    view_of,
)
from mirsieve.report.figures.canvas import Chart, drawn, styled
from mirsieve.report.figures.levels import box_plots, is_heat_map
from mirsieve.report.figures.panel import permutation
from mirsieve.report.rendering import compile_templates, page_files, spelling_for
from mirsieve.report.workbook.sheets import workbook_bytes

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
    fork: bool = False,
) -> dict[str, bytes]:
    """report.html, panel.json (if it can be saved), predictions.csv, summary.json, checklist.csv.

    With ``fork``, a copy of this process draws the main figure meanwhile.
    """
    panel, view = result.panel, view_of(result.outcome.measure.key)
    spelling = spelling_for(spelling, command)
    with beside(partial(paper.printed, result), fork=fork) as main_figure:
        files, tables = _plain_files(result), result.tables()
        checklist = fit_checklist(result, saved="panel.json" in files)
        files["checklist.csv"] = csv_bytes(checklist.map(reworded, spelling=spelling))
        if equation := equation_of(panel, result.cohort):
            tables["equation"] = equation.table
        first, *later = view.sections(result)
        others = holdout_section(result), clinical_section(result), subgroup_section(result)
        early = [section for section in others if section]
        exhibits = exhibits_of([first, *early, *later]) | paper.search_exhibits(result)
        if result.check("stability") is None:
            del exhibits["stability"]
        figures = {name: drawn(exhibit.draw()) for name, exhibit in exhibits.items()}
        figures["box_plots"] = drawn(box_plots(result))
        figures["flow"] = drawn(paper.flow(result))
        if result.permutation is not None:
            figures["permutation"] = drawn(permutation(result))
        main = main_figure()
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
        sections={"first": first, "early": early, "later": later},
        equation=equation,
        answers=view.answers(result),
        as_heat_map=is_heat_map(len(panel.classes) or 3, len(panel.markers)),
        saved="panel.json" in files,
        main_legend=main.legend,
        checklist=checklist,
    )
    return files | page | main.files | {"predictions.csv": page["tables/predictions.csv"]}


def warm_up() -> None:
    """Do now what would slow the first report: load miRBase, fonts, writers and templates."""
    compile_templates("layout.*", "parts.*", "report.css", "fit*", "check*")
    view_of("auc")
    proper_names(["hsa-mir-21"])
    figure = Chart(figsize=(0.1, 0.1))
    with styled():
        for weight in ("normal", "bold"):
            figure.text(0, 0, "a", weight=weight)
    figure.svg()
    paper.print_files(figure, "")


def _plain_files(result: Result) -> dict[str, bytes]:
    files = {"summary.json": json_bytes(result.summary())}
    with suppress(InputError):  # a scikit-learn classifier has no file
        files["panel.json"] = result.panel.to_json().encode()
    if result.cohort.units.direction_known and (book := workbook_bytes(result.panel)):
        files["panel.xlsx"] = book
    return files
