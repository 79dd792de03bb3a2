"""The files of a validated signature. Its page shows ranking alone: no threshold or calibration."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mirsieve.core.arrays import json_bytes
from mirsieve.core.errors import Spelling
from mirsieve.core.writing import csv_bytes
from mirsieve.evaluate.signature_result import meaning_of_higher
from mirsieve.report.content.blocks import Listing, exhibits_of
from mirsieve.report.content.sections import clinical_section, subgroup_section, view_of
from mirsieve.report.figures.canvas import Chart, chart, styled
from mirsieve.report.figures.style import AMBER, BLUE
from mirsieve.report.formatting import heading, percent
from mirsieve.report.rendering import page_files

if TYPE_CHECKING:
    from mirsieve.evaluate.signature_result import SignatureResult

_BINS = 40


@styled()
def signature_files(
    result: SignatureResult, *, command: str | None = None, spelling: Spelling | None = None
) -> dict[str, bytes]:
    """report.html, summary.json and predictions.csv."""
    view = view_of(result.outcome.measure.key)
    optional = clinical_section(result), subgroup_section(result)
    sections = [view.sections(result)[0], *filter(None, optional)]
    figures = {name: exhibit.draw() for name, exhibit in exhibits_of(sections).items()}
    if len(result.random.random):
        figures["random_signatures"] = random_signatures(result)
    files = {
        "predictions.csv": csv_bytes(result.predictions),
        "summary.json": json_bytes(result.summary()),
    }
    return files | page_files(
        "signature.html",
        result,
        figures,
        result.tables(),
        command,
        None,
        spelling=spelling,
        view=view,
        sections=sections,
        numbers=[number for number in view.numbers(result) if number.estimate.known],
        members=_members(result),
    )


def random_signatures(result: SignatureResult) -> Chart:
    """A histogram of the random signatures' figures, with a line at the signature's."""
    measure, random = result.outcome.measure, result.random
    name = f"correlation with {result.outcome.name}" if measure.key == "r2" else measure.name
    figure, axes = chart(heading(name), "Random signatures", height=1.6)
    edges = np.histogram_bin_edges([*random.random, random.observed], _BINS)
    axes.stairs(*np.histogram(random.random, edges), fill=True, color=BLUE, alpha=0.55)
    axes.axvline(random.observed, color=AMBER, lw=2)
    return figure


def _members(result: SignatureResult) -> Listing:
    is_weighted = result.panel.weights is not None
    rows = []
    for name, member in zip(result.markers.index, result.markers.to_dict("records"), strict=True):
        column = "absent" if pd.isna(member["measured_as"]) else member["measured_as"]
        weights = {"Weight": f"{member['weight']:.4g}", "Share": percent(member["weight_share"])}
        rows.append({"Member": name, "Measured as": column, **(weights if is_weighted else {})})
    note = f"A higher score is taken to mean {meaning_of_higher(result)}."
    return Listing(result.panel.name, rows, note if is_weighted else "")
