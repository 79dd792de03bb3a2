"""The files that each analysis writes, as bytes by name. The same result gives the same bytes.

``command`` is the line that repeats the run, for the page to quote.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from mirsieve.core.errors import InputError
from mirsieve.core.plain import json_bytes
from mirsieve.core.writing import csv_bytes
from mirsieve.panel.members import spreadsheet_formula
from mirsieve.report import plot
from mirsieve.report.figures.ranking import FALSE_DISCOVERY_RATE
from mirsieve.report.page import page_files

if TYPE_CHECKING:
    from mirsieve.results.fit import Result
    from mirsieve.workflows.compare import Comparison
    from mirsieve.workflows.explore import Exploration
    from mirsieve.workflows.literature import Literature
    from mirsieve.workflows.rank import RankResult


def fit_files(
    result: Result, *, command: str | None = None, literature: Literature | None = None
) -> dict[str, bytes]:
    """report.html, panel.json (if the panel can be saved), predictions.csv and summary.json."""
    drawn: list[Any] = [
        plot.roc,
        plot.confusion,
        plot.size_curve,
        plot.box_plots,
        plot.probabilities,
    ]
    drawn += [plot.calibration, plot.precision_recall, plot.decision_curve, plot.stability]
    if result.permutation is not None:
        drawn.append(plot.permutation)
    figures = {draw.__name__: draw(result) for draw in drawn}
    holdout: Any = result.holdout
    if holdout is not None:
        figures["holdout_confusion"] = plot.confusion(holdout)
        if holdout.performance.headline.known:
            figures["holdout_roc"] = plot.roc(holdout)
    panel = result.panel
    files = {
        "predictions.csv": csv_bytes(result.predictions),
        "summary.json": json_bytes(result.summary()),
    }
    with suppress(InputError):  # a scikit-learn classifier has no file
        files["panel.json"] = panel.to_json().encode()
    scales = dict.fromkeys([panel.normaliser.scale, "ct"])
    formulas = {scale: spreadsheet_formula(panel, for_ct=scale == "ct") for scale in scales}
    return files | page_files(
        "fit.html",
        result,
        figures,
        result.tables(),
        command,
        literature,
        formulas={scale: formula for scale, formula in formulas.items() if formula},
        saved="panel.json" in files,
    )


def rank_files(
    result: RankResult,
    *,
    mirnas: Sequence[str] = (),
    command: str | None = None,
    literature: Literature | None = None,
) -> dict[str, bytes]:
    """ranking.csv, and report.html with box plots of the top miRNAs or of the ``mirnas`` named."""
    figures = {"volcano": plot.volcano(result), "box_plots": plot.box_plots(result, mirnas)}
    return {"ranking.csv": csv_bytes(result.table)} | page_files(
        "rank.html",
        result,
        figures,
        {},
        command,
        literature,
        mirnas=mirnas,
        rate=FALSE_DISCOVERY_RATE,
    )


def explore_files(result: Exploration, *, command: str | None = None) -> dict[str, bytes]:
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
    return page_files("explore.html", result, figures, tables, command, None)


def compare_files(
    result: Comparison, *, command: str | None = None, literature: Literature | None = None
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
        "rungs": table.to_dict("index"),
    }
    files = {"compare.csv": csv_bytes(table), "summary.json": json_bytes(summary)}
    return files | page_files("compare.html", result, figures, tables, command, literature)
