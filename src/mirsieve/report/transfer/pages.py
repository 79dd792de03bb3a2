"""The pages of a panel in another cohort: its validation, and its recalibration."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from mirsieve.core.arrays import json_bytes
from mirsieve.core.errors import Spelling
from mirsieve.core.estimate import Estimate
from mirsieve.core.writing import csv_bytes
from mirsieve.report.comparisons import clinical_section, subgroup_section
from mirsieve.report.equation import equation_of
from mirsieve.report.figures.canvas import Chart, styled
from mirsieve.report.formatting import NONE, fixed, heading, percent, with_interval
from mirsieve.report.page import page_files
from mirsieve.report.transfer.figures import both_cohorts, marker_effects
from mirsieve.report.view import Exhibit, Listing, Section, exhibits_of, view_of
from mirsieve.report.workbook import workbook_bytes

if TYPE_CHECKING:
    from mirsieve.evaluate.results import ValidationResult
    from mirsieve.workflows.recalibrate import Recalibration

_COMPARED = (
    ("sensitivity", "specificity", "balanced_accuracy"),
    ("calibration_slope", "calibration_intercept", "mean_absolute_error"),
)


@styled()
def validation_files(
    result: ValidationResult, *, command: str | None = None, spelling: Spelling | None = None
) -> dict[str, bytes]:
    """report.html, summary.json and predictions.csv."""
    first, *later = view_of(result.outcome.measure.key).sections(result)
    others = filter(None, [clinical_section(result), subgroup_section(result)])
    sections = [first, _marker_section(result), *later, *others]
    figures = {"both_cohorts": both_cohorts(result)}
    return _files("validate.html", result, sections, result.tables(), command, spelling, figures)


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
    sections = [*view.sections(result), _marker_section(result)]
    return files | _files(
        "recalibrate.html", result, sections, tables, command, spelling, {}, change=_change(result)
    )


def _files(
    template: str,
    result: ValidationResult | Recalibration,
    sections: Sequence[Section],
    tables: Mapping[str, pd.DataFrame],
    command: str | None,
    spelling: Spelling | None,
    figures: Mapping[str, Chart],
    **context: object,
) -> dict[str, bytes]:
    view = view_of(result.outcome.measure.key)
    drawn = {name: one.draw() for name, one in exhibits_of(sections).items()}
    files = {
        "predictions.csv": csv_bytes(result.predictions),
        "summary.json": json_bytes(result.summary()),
    }
    return files | page_files(
        template,
        result,
        {**figures, **drawn},
        tables,
        command,
        None,
        spelling=spelling,
        view=view,
        sections=sections,
        numbers=[one for one in view.numbers(result) if one.estimate.known],
        **context,
    )


def _marker_section(result: ValidationResult | Recalibration) -> Section:
    markers, rows = result.markers, []
    contrasts = markers["of"] + " against " + markers["against"]
    for marker, contrast in zip(markers.to_dict("records"), contrasts, strict=True):
        row = {"Marker": marker["name"]}
        is_absent = marker["match"] == "absent"
        if (markers["measured_as"].fillna(markers["name"]) != markers["name"]).any():
            row["Measured as"] = NONE if is_absent else marker["measured_as"]
        if contrasts.nunique() > 1:
            row["Contrast"] = contrast
        same = "absent" if is_absent else "yes" if marker["agrees"] else "no"
        rows.append(row | {"Weight": percent(marker["weight_share"]), "Same way": same})
    between = contrasts.iloc[0] if contrasts.nunique() == 1 else "between its two furthest classes"
    legend = (
        f"Each marker's difference in means, {between}, in standard deviations of its own "
        "cohort. Squares and their 95% intervals are this cohort; rings are the development "
        "cohort, where effects are flattered by the search that chose them."
    )
    note = "A weight is the marker's share in moving the score."
    exhibit = Exhibit(
        "marker_effects", "Effects in both cohorts", partial(marker_effects, result), legend
    )
    return Section(
        "markers", "Does each marker hold?", [exhibit, Listing("The markers", rows, note)]
    )


def _change(result: Recalibration) -> Listing:
    """What the old panel and the new one achieve on the same patients."""
    before, after = result.before.metrics(), result.performance.metrics()
    rates, others = _COMPARED
    writers = dict.fromkeys(rates, percent) | dict.fromkeys(others, fixed)

    def text(found: Estimate | None, key: str) -> str:
        return NONE if found is None else with_interval(found, writers[key])

    rows = [
        {
            "": heading(key),
            "Old panel": text(before.get(key), key),
            "New panel": text(after[key], key),
        }
        for key in writers
        if key in after
    ]
    note = (
        "The new panel's calls are cross-validated. Its calibration was fitted to these patients, "
        "so only others can test it."
    )
    if result.carried:
        note += " The old panel gives no answers on this platform."
    return Listing("What changed", rows, note)
