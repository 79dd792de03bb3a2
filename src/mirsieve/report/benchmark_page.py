"""A benchmark's files, as bytes by name."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from mirsieve.core.arrays import json_bytes
from mirsieve.core.errors import Spelling
from mirsieve.core.writing import csv_bytes
from mirsieve.report.content import benchmark as content
from mirsieve.report.content.blocks import exhibits_of
from mirsieve.report.figures.benchmark import pooled_forest, ranked
from mirsieve.report.figures.canvas import styled
from mirsieve.report.rendering import page_files

if TYPE_CHECKING:
    from mirsieve.evaluate.benchmark.result import Benchmark


@styled()
def benchmark_files(
    result: Benchmark, *, command: str | None = None, spelling: Spelling | None = None
) -> dict[str, bytes]:
    """report.html, summary.json and predictions.csv, with the figures and tables."""
    forest = content.forest_exhibit(result)
    sections = content.benchmark_sections(result)
    charts = {name: exhibit.draw() for name, exhibit in exhibits_of(sections).items()}
    charts |= {forest.name: forest.draw(), "pooled": pooled_forest(result)}
    page = page_files(
        "benchmark.html",
        result,
        charts,
        result.tables(),
        command,
        None,
        spelling=spelling,
        forest=forest,
        sections=sections,
        ranked=ranked(result),
        cohort_listing=partial(content.cohort_listing, result),
        how_applied=content.how_applied,
    )
    rows = pd.concat(
        {name: cohort.rows for name, cohort in result.cohorts.items()}, names=["cohort"]
    )
    return page | {
        "predictions.csv": csv_bytes(result.predictions),
        "summary.json": json_bytes(result.summary()),
        "tables/input_rows.csv": csv_bytes(rows.droplevel(1)),
    }
