"""Figures of the final panel and of the search for it: weights, size, shuffles and stability."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from mirsieve.core.errors import InputError
from mirsieve.core.wording import counted
from mirsieve.report.figures.canvas import Chart, chart, legend, styled, width_of
from mirsieve.report.figures.marks import auc_curve, bars, name_rows
from mirsieve.report.figures.style import BLUE, FAINT, INK, MUTED, RED, class_colour, text_width
from mirsieve.report.formatting import area, display_names, significant

if TYPE_CHECKING:
    from mirsieve.evaluate.results import Result


MOST_WEIGHTS = 20  # bars that fit in one plot of the main figure
_OTHERS = 10  # miRNAs outside the panel whose frequency is shown
_MOST_FREQUENCIES = 22  # likewise, of the stability plot


@styled()
def weights(result: Result, *, ax: Axes | None = None) -> Chart:
    """The change in a linear panel's score for a standard deviation of each of its terms."""
    panel = result.panel
    form = panel.linear_form()
    if form is None or len(panel.classes) > 2:
        raise InputError("This figure needs a linear panel with one score. Draw its box plots.")
    spreads = np.hstack(
        [*(variable.spread for variable in panel.clinical), panel.training.deviations]
    )
    per_unit = panel.calibration.reported(np.vstack([form.clinical, form.weights]), panel.classes)
    effects = per_unit[""] * spreads
    kept = np.argsort(-np.abs(effects), kind="stable")[:MOST_WEIGHTS]
    kept = kept[np.argsort(-effects[kept], kind="stable")]
    terms = [*panel.clinical_terms, *display_names(result.cohort, panel.markers)]
    names, effects = [terms[position] for position in kept], effects[kept]
    size = 8.5 if len(names) <= 14 else 7.5
    room = min(text_width(names, size), 0.42 * width_of(ax))
    figure, axes = chart(
        "Change in score per SD", height=0.2 * max(len(names), 3), left=room + 0.12, ax=ax
    )
    name_rows(axes, names, room, size)
    spare = max(axes.bbox.height / figure.dpi / 0.35 - len(names), 0) / 2  # so that bars stay thin
    axes.set_ylim(len(names) - 0.5 + spare, -0.5 - spare)
    axes.spines["left"].set_visible(False)
    for rows, colour in ((effects > 0, RED), (effects <= 0, BLUE)):
        bars(axes, np.flatnonzero(rows), 0, effects[rows], colour)
    axes.axvline(0, c=MUTED, lw=0.7)
    margin = 0.05 * np.abs(effects).max() or 1.0
    axes.set_xlim(effects.min(initial=0) - margin, effects.max(initial=0) + margin)
    axes.locator_params("x", nbins=5)
    return figure


@styled()
def size_curve(result: Result, *, ax: Axes | None = None) -> Chart:
    """Inner cross-validated AUC against the number of miRNAs, with the size that was chosen."""
    table = result.size_curve
    models = list(dict.fromkeys(table["model"]))
    key = [*(models if len(models) > 1 else ["mean of outer folds"]), "the panel's size"]
    figure, axes = chart(
        "miRNAs in the panel",
        f"Inner {result.outcome.terms.concordance}",
        height=2.4,
        left=0.66,
        key=key,
        ax=ax,
    )
    lines = []
    for position, model in enumerate(models):
        curve = table[table["model"] == model]
        lines.append(
            auc_curve(
                axes,
                curve["size"],
                curve["auc"],
                curve["low"],
                curve["high"],
                class_colour(position),
            )
        )
    lines.append(axes.axvline(len(result.panel.mirnas), c=INK, lw=1, ls=(0, (4, 2))))
    axes.set_xlim(0, table["size"].max() + 1)
    axes.locator_params("x", integer=True, nbins=7)
    legend(axes, lines, key)
    return figure


@styled()
def permutation(result: Result, *, ax: Axes | None = None) -> Chart:
    """The best scores that shuffled labels reached, beside that of the real labels."""
    test = result.permutation
    if test is None:
        raise InputError("This fit has no permutation test. Run it with permutations above 0.")
    key = [
        counted(test.n_permutations, "shuffle"),
        f"real outcomes: {area(test.observed)}, p = {significant(test.p_value)}",
    ]
    figure, axes = chart(
        f"Best inner {result.outcome.terms.concordance} of any candidate",
        "Shuffles",
        height=1.9,
        key=key,
        ax=ax,
    )
    null = test.null[np.isfinite(test.null)]
    low, high = null.min(initial=min(test.observed, 0.5)), null.max(initial=test.observed)
    margin = 0.04 * (high - low) + 0.005
    counts, edges = np.histogram(null, np.linspace(low - margin, high + margin, 51))
    shape = axes.fill(edges.repeat(2), np.r_[0, counts.repeat(2), 0], fc=FAINT)
    axes.set(xlim=edges[[0, -1]], ylim=(0, 1.08 * counts.max(initial=1)))
    axes.locator_params("y", integer=True)
    legend(axes, [*shape, axes.axvline(test.observed, c=RED, lw=2)], key)
    return figure


@styled()
def stability(result: Result, *, ax: Axes | None = None) -> Chart:
    """How often the outer folds chose each of the panel's markers, and the commonest others."""
    table = result.stability.frequencies
    rank_among_others = (~table["in_panel"]).cumsum()
    table = table[table["in_panel"] | (rank_among_others <= _OTHERS)]
    if ax is not None:
        table = table.head(_MOST_FREQUENCIES)
    names, in_panel = display_names(result.cohort, table.index), table["in_panel"].to_numpy()
    size = 8.0 if len(names) <= 25 else 7.0
    room, key = min(text_width(names, size), 1.7), ["in the panel", "not in it"]
    title = f"Selected, of {result.stability.n_panels} training sets"
    height = size / 52 * (len(names) + 0.5)
    figure, axes = chart(title, height=height, left=room + 0.12, right=0.24, key=key, ax=ax)
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(axis="x")
    shares = table["frequency"].to_numpy()
    groups = (in_panel, BLUE), (~in_panel, FAINT)
    legend(
        axes,
        [bars(axes, np.flatnonzero(rows), 0, shares[rows], colour) for rows, colour in groups],
        key,
    )
    name_rows(axes, names, room, size)
    for text, inside in zip(axes.texts, in_panel, strict=True):
        text.set_alpha(1 if inside else 0.7)
    return figure
