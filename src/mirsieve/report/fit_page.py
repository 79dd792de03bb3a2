"""A fit's page, with its figures and tables."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from mirsieve.core.errors import InputError
from mirsieve.core.mentions import Spelling
from mirsieve.core.plain import json_bytes
from mirsieve.core.writing import csv_bytes
from mirsieve.report import paper
from mirsieve.report.beside import beside
from mirsieve.report.checklist.answers import fit_checklist
from mirsieve.report.comparisons import clinical_section, subgroup_section
from mirsieve.report.equation import equation_of
from mirsieve.report.figures import search
from mirsieve.report.figures.canvas import Chart, styled
from mirsieve.report.figures.composite import composite
from mirsieve.report.figures.levels import box_plots, is_heat_map
from mirsieve.report.figures.names import headcount
from mirsieve.report.members import members_of
from mirsieve.report.page import page_files, speaker
from mirsieve.report.view import Exhibit, Section, exhibits_of, view_of
from mirsieve.report.workbook import workbook_bytes

if TYPE_CHECKING:
    from mirsieve.results.fit import Result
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

    With ``fork``, a copy of this process prints the main figure meanwhile: see `beside`.
    """
    panels = paper.main_panels(result)
    main = composite([exhibit.draw for exhibit in panels])
    with beside(partial(paper.print_files, main, "main"), fork=fork) as printed:
        legend = paper.main_legend(result, panels)
        files = _page(result, main, legend, command, literature, spelling)
        return files | printed() | {"figures/main_legend.txt": f"{legend}\n".encode()}


def _page(
    result: Result,
    main: Chart,
    legend: str,
    command: str | None,
    literature: Literature | None,
    spelling: Spelling | None,
) -> dict[str, bytes]:
    panel, view = result.panel, view_of(result.outcome.measure.key)
    files = {
        "predictions.csv": csv_bytes(result.predictions),
        "summary.json": json_bytes(result.summary()),
    }
    with suppress(InputError):  # a scikit-learn classifier has no file
        files["panel.json"] = panel.to_json().encode()
    if result.cohort.units.direction_known and (book := workbook_bytes(panel)):
        files["panel.xlsx"] = book
    checklist = fit_checklist(result, saved="panel.json" in files)
    files["checklist.csv"] = csv_bytes(checklist.map(speaker(spelling, command)))

    first, *later = view.sections(result)
    held = _holdout_section(result)
    early = [one for one in (held, clinical_section(result), subgroup_section(result)) if one]
    exhibits = exhibits_of([first, *early, *later]) | paper.search_exhibits(result)
    if result.check("stability") is None:
        del exhibits["stability"]
    figures = {name: one.draw() for name, one in exhibits.items()}
    figures |= {draw.__name__: draw(result) for draw in _generic_figures(result)}
    tables, equation = result.tables(), equation_of(panel, result.cohort)
    if equation:
        tables["equation"] = equation.table
    return files | page_files(
        "fit.html",
        result,
        figures | {"main": main},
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
        main_legend=legend,
        checklist=checklist,
    )


def _generic_figures(result: Result) -> Iterable[Callable[[Result], Chart]]:
    yield from (box_plots, paper.flow)
    if result.permutation is not None:
        yield search.permutation


def _holdout_section(result: Result) -> Section | None:
    if (held := result.holdout) is None:
        return None
    view = view_of(result.outcome.measure.key)
    blocks = [
        replace(one, name=f"holdout_{one.name}") if isinstance(one, Exhibit) else one
        for one in view.sections(held)[0].blocks
    ]
    text = (
        f"{headcount(held.cohort)} ({view.census(held)}) were set aside before anything was "
        "learned, and scored once by the final panel."
    )
    return Section("holdout", "On the holdout", blocks, text, view.numbers(held))
