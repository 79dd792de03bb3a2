"""The files that each analysis writes, as bytes by name. The same result gives the same bytes.

``command`` is the line that repeats the run, for the page to quote. ``spelling`` is how the page
names options; see `page.spelling_for`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mirsieve.core.arrays import json_bytes
from mirsieve.core.errors import Spelling
from mirsieve.core.writing import csv_bytes
from mirsieve.report import plot
from mirsieve.report.figures.ranking import FALSE_DISCOVERY_RATE, effects
from mirsieve.report.fit_page import fit_files
from mirsieve.report.page import page_files

if TYPE_CHECKING:
    from mirsieve.workflows.compare import Comparison
    from mirsieve.workflows.explore import Exploration
    from mirsieve.workflows.literature import Literature
    from mirsieve.workflows.rank import RankResult

__all__ = ["compare_files", "explore_files", "fit_files", "rank_files"]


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
    return {"ranking.csv": csv_bytes(result.table)} | page_files(
        "rank.html",
        result,
        figures,
        {},
        command,
        literature,
        spelling=spelling,
        mirnas=mirnas,
        as_heat_map="box_plots" in figures and not figures["box_plots"].in_strips,
        rate=FALSE_DISCOVERY_RATE,
    )


def explore_files(
    result: Exploration, *, command: str | None = None, spelling: Spelling | None = None
) -> dict[str, bytes]:
    """report.html, with the tables behind its figures."""
    drawn = [plot.heat_map, plot.most_expressed, plot.variation, plot.depth]
    figures = {draw.__name__: draw(result) for draw in drawn}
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
    for name, rung in result.rungs.items():
        figures[f"{name}_confusion"] = plot.confusion(rung)
        if rung.tuning is not None:
            figures[f"{name}_tuning"], tables[f"{name}_tuning"] = plot.tuning(rung), rung.tuning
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
