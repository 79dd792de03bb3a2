"""Figures of a comparison of classifiers."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from mirsieve.core.errors import InputError
from mirsieve.report.figures.canvas import Chart, chart, legend, styled
from mirsieve.report.figures.marks import CHANCE, auc_curve, log_ticks, name_columns, name_rows
from mirsieve.report.figures.style import AMOUNT, BLUE, DARK, INK, MUTED, RED, text_width
from mirsieve.report.formatting import area, fixed, significant

if TYPE_CHECKING:
    from mirsieve.workflows.compare import ComparedModel, Comparison

# The axis title of each thing that a model tunes.
_TUNED = {"size": "Number of miRNAs", "reg_param": "Regularisation", "C": "C"}


@styled()
def ladder(result: Comparison, *, ax: Axes | None = None) -> Chart:
    """Each model's held-out AUC with its interval, and the AUC of choosing among them."""
    names = [*(model.title for model in result.rungs.values()), "Choosing among them"]
    aucs = [*(model.performance.auc for model in result.rungs.values()), result.nested_auc]
    room = text_width(names)
    figure, axes = chart(
        "Held-out AUC with 95% interval",
        height=0.29 * len(names),
        left=room + 0.1,
        right=0.5,
        ax=ax,
    )
    name_rows(axes, names, room)
    axes.set_xlim(min(0.47, *(auc.low - 0.02 for auc in aucs)), 1.005)
    axes.axvline(0.5, **CHANCE)
    axes.axhline(len(names) - 1.5, c=MUTED, lw=0.5)
    for row, auc in enumerate(aucs):
        last = row == len(aucs) - 1
        colour, weight = (RED, "bold") if last else (BLUE, "normal")
        axes.plot(
            [auc.low, auc.value, auc.high],
            [row] * 3,
            "o-",
            markevery=[1],
            c=colour,
            ms=6.5,
            clip_on=False,
        )
        axes.text(
            1.04,
            row,
            area(auc.value),
            transform=axes.get_yaxis_transform(),
            va="center",
            weight=weight,
        )
    return figure


@styled()
def tuning(model: ComparedModel) -> Chart:
    """A model's inner AUC over what it tunes: a curve for one thing, a heat map for C and gamma."""
    table = model.tuning
    if table is None:
        raise InputError(f"{model.title} tunes nothing, so it has no tuning figure.")
    if table.index.nlevels == 2:
        return _tuning_heat_map(table)
    table, tuned = table.sort_index(), str(table.index.name)
    key = ["mean of outer folds", "chosen in a fold"]
    figure, axes = chart(_TUNED.get(tuned, tuned), "Inner AUC", height=2.3, left=0.66, key=key)
    line = auc_curve(axes, table.index, table["auc"], table["lowest"], table["highest"], BLUE)
    chosen = table[table["n_chosen"] > 0]
    legend(axes, [line, *axes.plot(chosen.index, chosen["auc"], "o", c=RED, ms=5)], key)
    if tuned == "C":
        log_ticks(axes)
    elif tuned == "size":
        axes.locator_params("x", integer=True)
    return figure


def _tuning_heat_map(table: pd.DataFrame) -> Chart:
    """Inner AUC over C and gamma, with a star where some fold chose that setting."""
    aucs, chosen = (table[name].unstack().iloc[::-1] for name in ("auc", "n_chosen"))
    values = aucs.to_numpy()
    figure, axes = chart(
        "Gamma, relative to 1 / (miRNAs \N{MULTIPLICATION SIGN} variance)", "C", height=2.48
    )
    axes.spines[["left", "bottom"]].set_visible(False)
    high = np.nanmax(values)
    low = min(np.nanmin(values), high - 0.05)  # so that trifling differences look trifling
    rows, columns = (np.arange(n + 1) - 0.5 for n in values.shape)
    axes.pcolormesh(columns, rows, values, cmap=AMOUNT, vmin=low, vmax=high, ec="white", lw=1)
    name_rows(axes, list(map(significant, aucs.index)), 0.4)
    name_columns(axes, list(map(significant, aucs.columns.astype(float))), 0)
    for (row, column), value in np.ndenumerate(values):
        colour = "white" if value - low > DARK * (high - low) else INK
        text = fixed(value) + "*" * bool(chosen.to_numpy()[row, column])
        axes.text(column, row, text, color=colour, ha="center", va="center", size=8)
    return figure
